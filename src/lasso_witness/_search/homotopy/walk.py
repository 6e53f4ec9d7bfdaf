"""Walk down the lasso path from knot to knot in floating point, proving nothing.

This is the homotopy of the chapter "Algorithms", with a rule for ties.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import scipy

from ..._model.rounding import EPS
from ..._support.arrays import Floats, Indices
from .normalised import Normalised
from .segment import NOISE, Segment

MAX_KNOTS = 50_000
# Crossings further apart than this, relatively, are never taken for a tie.
_WIDEST_TIE = 1e-11
# The search for the next knot looks ahead by this many usual steps, and then that much further.
_LOOK_AHEAD = 8
_LEAST_REACH = 1e-4
# The usual relative step is a running mean, which starts here and gives a new step this weight.
_FIRST_PACE, _PACE_WEIGHT = 0.1, 0.25
# Where rounding keeps producing knots at one lam, the least step grows by this factor, up to half.
_ESCAPE_GROWTH, _LONGEST_ESCAPE = 1.25, 0.5


class Knot(NamedTuple):
    """A point of the normalised path, with the residual's slope and limit on the piece above."""

    lam: float
    columns: Indices
    coef: Floats
    direction: Floats
    distance: float


def too_many_knots() -> ValueError:
    """Return the error for a path that passes `MAX_KNOTS`."""
    return ValueError(
        f"The path has more than {MAX_KNOTS:,} knots, which is the limit; "
        "use lasso or lasso_path, whose work does not depend on the knots."
    )


def walk(problem: Normalised, floor: float = 0.0, close_enough: float = 0.0) -> Iterator[Knot]:
    """Yield the knots from lam_max down, and last the point at ``floor``.

    Where several columns tie, the next direction solves a least-squares problem with a sign
    constraint on each of them. It is found without leaving the knot, by adding or dropping the
    offending column of least index until none offends (Murty's rule, which cannot cycle in
    exact arithmetic). No column enters once y is within ``close_enough`` of the active ones' span.
    """
    segment = Segment(problem, close_enough)
    _fit_unpenalised(problem, segment)
    # Even a floor above lam_max must not hide where the path starts.
    lam, column = _next_pivot(segment, math.inf, 0.0, 1.0, set())
    yield _settle_knot(segment, lam, None)
    if lam <= floor:
        return
    pace, least_step = _FIRST_PACE, EPS  # the usual and the least relative step
    for _ in range(MAX_KNOTS - 1):
        crossing, column, leaving = _resolve_knot(segment, lam, floor, _LOOK_AHEAD * pace, column)
        step = 1 - crossing / lam
        stuck = step <= least_step
        least_step = min(_ESCAPE_GROWTH * least_step, _LONGEST_ESCAPE) if stuck else EPS
        pace += _PACE_WEIGHT * (step - pace)
        lam = max(min(crossing, lam * (1 - least_step)), floor)
        above = segment.columns
        yield _settle_knot(segment, lam, leaving)
        if lam == floor:
            return
        if segment.columns is not above:
            column = None
    raise too_many_knots()


def _fit_unpenalised(problem: Normalised, segment: Segment) -> None:
    """Activate the columns that are in the fit however large lam is."""
    for column in problem.free.tolist():
        if segment.is_independent(column):
            segment.add(column, 0.0)
    floored = [j for j in problem.floored.tolist() if segment.is_independent(j)]
    if floored:
        parts = np.array([segment.outside_part(j) for j in floored]).T
        sizes = scipy.optimize.nnls(parts, segment.remainder, maxiter=MAX_KNOTS)[0]
        for column, size in zip(floored, sizes, strict=True):
            if size > NOISE and segment.is_independent(column):
                segment.add(column, 1.0)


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
    direction, distance = segment.direction, segment.distance
    if leaving is not None:
        segment.drop(leaving)
    coef = segment.prune(lam)
    return Knot(lam, segment.columns, coef, direction, distance)


def _next_pivot(
    segment: Segment, lam: float, floor: float, reach: float, entered: set[int]
) -> tuple[float, int | None]:
    """Return the next crossing (lam itself for a tie) and its column, or None at the floor.

    The search looks a fraction ``reach`` of lam ahead, and further if it finds nothing.
    """
    reach = max(reach, _LEAST_REACH)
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
        reach *= _LOOK_AHEAD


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
            first = int((crossings >= highest * (1 - NOISE)).argmax())
            return highest, first if first != column and segment.doubt(first) < 1 else column
        else:
            crossings[column] = 0.0
