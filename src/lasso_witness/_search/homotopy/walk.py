"""Walk down the lasso path from knot to knot, in units where every column has norm near 1."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import qr

from ..._model.operators import as_operator
from ..._support.arrays import Floats, Indices, Matrix
from ..._support.warnings import ConvergenceWarning, warn
from .segment import ROUNDING, Segment

MAX_KNOTS = 50_000
# Crossings further apart than this, relatively, are never taken for a tie.
_WIDEST_TIE = 1e-11
_LOST = 1e-9
_LOOK_AHEAD = 8
_ULP = 2.0**-52
_RESCALE = "beyond the range of floating-point numbers; rescale X or y"


class Knot(NamedTuple):
    """A point of the scaled path, with the residual's slope and limit on the piece above it."""

    lam: float
    columns: Indices
    coef: Floats
    direction: Floats
    distance: float


class ScaledProblem:
    """The lasso with y and each column scaled by a power of two, which changes no digit.

    The columns' units move into ``weights``, so every tolerance is free of units.
    """

    def __init__(self, X: Matrix, y: Floats) -> None:
        self.X, column_powers = _normalise(X)
        scaled_y, y_power = _normalise(y[:, None])
        self.y: Floats = scaled_y[:, 0]
        middle = int(column_powers.min() + column_powers.max()) // 2
        if np.ptp(column_powers) > 1800:
            raise ValueError(f"The ratio of the norms of X's columns is {_RESCALE}.")
        self.weights: Floats = np.ldexp(float(len(y)), middle - column_powers)
        self.x_power = middle
        self._lam_power = middle + int(y_power[0])
        self._coef_powers = int(y_power[0]) - column_powers

    def compress(self) -> None:
        """Rotate a tall dense problem into p + 1 rows, which leaves its path unchanged."""
        n, p = self.X.shape
        if isinstance(self.X, np.ndarray) and n >= max(3 * p, 200):
            both = np.empty((n, p + 1), order="F")
            both[:, :p], both[:, p] = self.X, self.y
            R = qr(both, mode="raw", overwrite_a=True, check_finite=False)[1]
            self.X, self.y = np.asfortranarray(R[:, :p]), R[:, p].copy()

    def scaled_lam(self, lam: float) -> float:
        """Convert a penalty from the user's units."""
        with np.errstate(over="ignore"):
            return float(np.ldexp(lam, -self._lam_power))

    def lam(self, knot: Knot) -> float:
        """Return a knot's penalty in the user's units."""
        if knot.lam and not -1021 <= math.frexp(knot.lam)[1] + self._lam_power <= 1024:
            raise ValueError(f"The penalties on the path are {_RESCALE}.")
        return math.ldexp(knot.lam, self._lam_power)

    def coefs(self, knots: Sequence[Knot]) -> Floats:
        """Return the coefficients in the user's units, one row for each knot."""
        rows = np.repeat(np.arange(len(knots)), [len(knot.coef) for knot in knots])
        columns = np.concatenate([knot.columns for knot in knots])
        with np.errstate(over="ignore"):
            values = np.ldexp(np.concatenate([k.coef for k in knots]), self._coef_powers[columns])
        if not (np.isfinite(values).all() and values.all()):
            raise ValueError(f"The coefficients are {_RESCALE}.")
        coefs = np.zeros((len(knots), len(self.weights)))
        coefs[rows, columns] = values
        return coefs


def _normalise(X: Matrix) -> tuple[Matrix, Indices]:
    """Return a copy with column norms in [1/2, 1), and the powers of two divided out."""
    powers = np.zeros(X.shape[1], dtype=np.intp)
    squares = _column_squares(X)
    if not 1e-200 < squares.min() <= squares.max() < 1e200:
        # Squares may have overflowed or vanished: divide by the largest entries first.
        peaks = as_operator(X).maxima()
        powers += np.maximum(np.frexp(peaks)[1], -1021)
        X = _divide_columns(X, powers)
        squares = _column_squares(X)
    rest = np.frexp(np.sqrt(squares))[1]
    powers += rest
    powers[squares == 0] = powers[np.argmax(squares)]
    return _divide_columns(X, rest), powers


def _column_squares(X: Matrix) -> Floats:
    with np.errstate(over="ignore"):
        dense = isinstance(X, np.ndarray)
        squares: Floats = np.einsum("ij,ij->j", X, X) if dense else (X * X).sum(axis=0)
    return squares


def _divide_columns(X: Matrix, powers: Indices) -> Matrix:
    scales = np.ldexp(1.0, -powers)
    return np.multiply(X, scales, order="F") if isinstance(X, np.ndarray) else (X * scales).tocsc()


def walk(problem: ScaledProblem, floor: float = 0.0) -> Iterator[Knot]:
    """Yield the knots from lam_max down, and last the point at ``floor``.

    Where several columns tie, the next direction solves a least-squares problem with a sign
    constraint on each of them. It is found without leaving the knot, by adding or dropping the
    offending column of least index until none offends (Murty's rule, which cannot cycle in
    exact arithmetic).
    """
    segment = Segment(problem.X, problem.y, problem.weights)
    # Even a floor above lam_max must not hide where the path starts.
    lam, column = _next_pivot(segment, math.inf, 0.0, 1.0, set())
    yield _settle_knot(segment, lam, None)
    if lam <= floor:
        return
    pace, least_step = 0.1, _ULP  # the usual and the least relative distance to the next knot
    for _ in range(MAX_KNOTS - 1):
        crossing, column, leaving = _resolve_knot(segment, lam, floor, _LOOK_AHEAD * pace, column)
        # If rounding keeps producing knots at one lam, ever longer steps get past them.
        step = 1 - crossing / lam
        least_step = min(1.25 * least_step, 0.5) if step <= least_step else _ULP
        pace += (step - pace) / 4
        lam = max(min(crossing, lam * (1 - least_step)), floor)
        above = segment.columns
        yield _settle_knot(segment, lam, leaving)
        if lam == floor:
            return
        if segment.columns is not above:
            column = None
    msg = (
        f"The path has more than {MAX_KNOTS:,} knots, which is the limit; "
        "use lasso or lasso_path, whose work does not depend on the knots."
    )
    raise ValueError(msg)


def _resolve_knot(
    segment: Segment, lam: float, floor: float, reach: float, column: int | None
) -> tuple[float, int | None, int | None]:
    """Pivot at lam, first on ``column`` if given, until the segment holds below it.

    Return where the segment ends, the column that ends it, and its place if it is active.
    """
    entered: set[int] = set()  # at this knot, so their coefficients are still zero
    tried: set[tuple[int, frozenset[int]]] = set()
    crossing = lam
    if column is None:
        crossing, column = _next_pivot(segment, lam, floor, reach, entered)
    while column is not None:
        position = segment.position(column)
        if position is not None and column not in entered:
            return crossing, column, segment.first_to_leave(position)
        state = column, frozenset(entered)
        if crossing < lam or state in tried:
            return crossing, column, position
        tried.add(state)
        entered ^= {column}
        if position is None:
            segment.add(column)
        else:
            segment.drop(position)
        crossing, column = _next_pivot(segment, lam, floor, reach, entered)
    return floor, None, None


def _settle_knot(segment: Segment, lam: float, leaving: int | None) -> Knot:
    """Solve at a knot on the columns active on both sides, the best conditioned choice."""
    remainder, direction, distance = segment.remainder, segment.direction, segment.distance
    if leaving is not None:
        segment.drop(leaving)
    coef = segment.prune(lam)
    if segment.remainder is not remainder:
        # The true path's residual is continuous, so only a jump calls for a pass over X.
        jump = segment.remainder - remainder + lam * (segment.direction - direction)
        if not jump @ jump <= _LOST**2 and not segment.violation(lam) <= _LOST:
            msg = (
                "The homotopy lost accuracy, because columns of X are nearly but not exactly "
                "dependent. Drop such columns, or use lasso or lasso_path."
            )
            warn(msg, ConvergenceWarning)
    return Knot(lam, segment.columns, coef, direction, distance)


def _next_pivot(
    segment: Segment, lam: float, floor: float, reach: float, entered: set[int]
) -> tuple[float, int | None]:
    """Return the next crossing (lam itself for a tie) and its column, or None at the floor.

    The search looks a fraction ``reach`` of lam ahead, and further if it finds nothing.
    """
    reach = max(reach, 1e-4)
    while True:
        horizon = max(lam * (1 - reach), floor) if reach < 1 else floor
        crossings = segment.crossings(horizon)
        for column in entered:
            if crossings[column] > 0:
                crossings[column] = lam
        if pivot := _highest_crossing(segment, crossings, lam, horizon):
            return pivot
        if horizon == floor:
            return floor, None
        reach *= 8


def _highest_crossing(
    segment: Segment, crossings: Floats, lam: float, horizon: float
) -> tuple[float, int] | None:
    """Pick the pivot, striking out the crossings that prove to be rounding errors."""
    while True:
        column = int(crossings.argmax())
        highest = float(crossings[column])
        if highest == 0 or highest < horizon:
            return None
        if highest >= lam * (1 - _WIDEST_TIE):
            for tied in (crossings >= lam * (1 - _WIDEST_TIE)).nonzero()[0].tolist():
                doubt = segment.doubt(tied)
                if doubt >= 1:
                    crossings[tied] = 0.0
                elif crossings[tied] >= lam * (1 - doubt):
                    return lam, tied
            if crossings[column] > 0:
                return highest, column
        elif segment.doubt(column) < 1:
            # Of columns that differ by rounding alone, such as duplicates, take the first.
            first = int((crossings >= highest * (1 - ROUNDING)).argmax())
            return highest, first if first != column and segment.doubt(first) < 1 else column
        else:
            crossings[column] = 0.0
