"""One linear piece of the lasso path, held as a QR factorisation of its active columns."""

import math

import numpy as np
from scipy.linalg import qr_delete
from scipy.linalg.blas import dnrm2
from scipy.linalg.lapack import dtrtrs

from ..._support.arrays import Floats, Indices
from .normalised import Normalised

# Quantities below this fraction of the terms that make them up are taken for rounding errors.
NOISE = 2.0**-46
# Ill conditioning may magnify that allowance only this much, which bounds what is ignored.
_MAGNIFICATION = 256.0
# The most numbers in the factorisation, or in a path's coefficients: 2 GiB.
MAX_ENTRIES = 2**28
# The factorisation starts with room for so many columns, and then doubles.
_FIRST_CAPACITY = 64
# Updated vectors are recomputed after so many updates, or once they have shrunk by this factor.
_MOST_UPDATES, _MOST_SHRINKAGE = 64, 8
_TINY = np.finfo(np.float64).tiny


def _magnified(coef: Floats) -> float:
    """Return how much cancellation in a combination of columns enlarges rounding errors."""
    return min(1 + float(np.abs(coef).sum()), _MAGNIFICATION)


class Segment:
    r"""The solution of ``min ‖y − Xw‖²/2 + lam·Σ weights·|w|`` with given signs, for every lam.

    The columns of X, and y, have norms near 1. With ``X_S = QR`` the coefficients solve
    ``R w = Qᵀy − lam·t``, where ``Rᵀt = weights·signs``, and the residual is
    ``remainder + lam·direction``: the least-squares residual, and ``Qt``. Adding or dropping a
    column moves both along one vector.
    """

    def __init__(self, problem: Normalised, close_enough: float = 0.0) -> None:
        """No column enters once y is within ``close_enough`` of the span of the active ones."""
        self._problem, self._y, self._weights = problem, problem.y, problem.weights
        self._close_enough = close_enough
        self.columns: Indices = np.empty(0, dtype=np.intp)
        self.signs: Floats = np.empty(0)
        self._active = np.zeros(problem.width, dtype=bool)
        self._Q = np.empty((len(problem.y), 0), order="F")
        self._R = np.empty((0, 0), order="F")
        self._t = np.empty(0)
        self._last_split: tuple[int, tuple[Floats, Floats, float]] | None = None
        self._last_sizes = np.empty(0)  # the coefficients' sizes at the last knot
        self._refresh()
        self._settle()

    def coef(self, lam: float) -> Floats:
        """Return the active coefficients."""
        return self._solve(self._projection - lam * self._t)

    def crossings(self, horizon: float) -> Floats:
        """Return, for each column, the lam below which it breaks optimality (0 for never).

        Each condition is linear in lam and holds now, so it fails later only if it fails at
        lam = 0. A column in the span of the active ones is orthogonal to the remainder, so it
        never enters and the active columns stay independent. Crossings below ``horizon`` may
        be reported as 0.
        """
        problem, lams = self._problem, np.zeros(len(self._weights))
        if self.distance > max(self._noise, self._close_enough):
            residual = self.remainder + horizon * self.direction
            near = problem.near_bound(residual, horizon, self.columns)
            correlation, slope = problem.correlate([self.remainder, self.direction], near)
            size = np.abs(correlation)
            if problem.positive is not None:
                np.copyto(size, correlation, where=problem.positive[near])
            size[(size <= NOISE * self.distance) | ~problem.may_enter[near]] = 0.0
            closing = self._weights[near] - np.sign(correlation) * slope
            lams[near] = size / np.maximum(closing, _TINY)
        overshoot = np.maximum(-self.signs * self._least_squares, 0.0)
        lams[self.columns] = overshoot / np.maximum(self._fall, _TINY)
        return lams

    def is_independent(self, column: int) -> bool:
        """Say whether a column lies outside the span of the active ones by more than rounding."""
        inside, _, length = self._split(column)
        return length > NOISE * _magnified(self._solve(inside))

    def outside_part(self, column: int) -> Floats:
        """Return the part of a column that is orthogonal to the active ones."""
        return self._split(column)[1]

    def doubt(self, column: int) -> float:
        """Estimate the relative error of a column's crossing; from 1 up it is mere rounding.

        The crossing is proportional to the part of y that only this column can explain.
        """
        if (position := self.position(column)) is None:
            inside, outside, length = self._split(column)
            if length == 0:
                return math.inf
            explained = abs(float(outside @ self.remainder)) / length
            leverage = _magnified(self._solve(inside)) / length
        else:
            axis = self._axis(position)[0]
            explained = abs(float(axis @ self._projection))
            leverage = _magnified(self._solve(axis))
        noise = self._noise + NOISE * leverage * math.hypot(self.distance, explained)
        return noise / explained if explained else math.inf

    def first_to_leave(self, default: int) -> int:
        """Return the place of the first coefficient to fall from the last knot to zero.

        Two nearly equal columns change places within a few floats of lam. The coefficients'
        relative speeds still order such events when their crossings cannot.
        """
        speed = np.zeros(len(self.columns))
        np.divide(self._fall, self._last_sizes, out=speed, where=self._last_sizes > 0)
        return int(speed.argmax()) if speed.max() > 0 else default

    def position(self, column: int) -> int | None:
        """Return a column's place among the active ones, or None."""
        return self.columns.tolist().index(column) if self._active[column] else None

    def add(self, column: int, sign: float | None = None) -> None:
        """Activate a column, by default with the sign of its correlation; a free one has sign 0."""
        k = len(self.columns)
        inside, outside, length = self._split(column)
        if k == self._Q.shape[1]:
            self._grow()
        q = outside / length
        explained = float(q @ self.remainder)
        if sign is None:
            sign = math.copysign(1.0, explained)
        t = (sign * self._weights[column] - inside @ self._t) / length
        self._active[column] = True
        self._Q[:, k], self._R[:k, k], self._R[k, k] = q, inside, length
        self.columns = np.concatenate((self.columns, [column]))
        self.signs = np.concatenate((self.signs, [sign]))
        self._t = np.concatenate((self._t, [t]))
        self._last_sizes = np.concatenate((self._last_sizes, [0.0]))
        self._projection: Floats = np.concatenate((self._projection, [explained]))
        self._move(q, -explained, t)

    def drop(self, position: int) -> None:
        """Deactivate the column at this place."""
        k = len(self.columns)
        axis = self._axis(position)[0]
        q = self._Q[:, :k] @ axis
        explained, t = float(axis @ self._projection), float(axis @ self._t)
        if position < k - 1:
            Q, R = self._Q[:, :k], self._R[:k, :k]
            Q, R = qr_delete(Q, R, position, which="col", overwrite_qr=True, check_finite=False)
            self._Q[:, : k - 1], self._R[: k - 1, : k - 1] = Q[:, : k - 1], R[: k - 1]
        self._R[k - 1, :k] = 0.0
        self._active[self.columns[position]] = False
        kept = np.arange(k) != position
        self.columns, self.signs, self._last_sizes = (
            self.columns[kept],
            self.signs[kept],
            self._last_sizes[kept],
        )
        self._t = self._solve(self.signs * self._weights[self.columns], transposed=True)
        self._projection = self._y @ self._Q[:, : k - 1]
        self._move(q, explained, -t)

    def prune(self, lam: float) -> Floats:
        """Drop the columns whose coefficients vanish at lam; return the other coefficients."""
        while True:
            coef = self.coef(lam)
            size = self.signs * coef
            noise = NOISE * (1 + np.abs(coef).sum())
            suspects = ((size <= noise / math.sqrt(NOISE)) & (self.signs != 0)).nonzero()[0]
            if len(suspects) > 1:
                # Go in the order in which they reached zero on the way from the last knot.
                last = self._last_sizes[suspects]
                suspects = suspects[np.argsort(size[suspects] / (last + noise))]
            for position in suspects:
                # A coefficient's error grows as its column nears the span of the others.
                if size[position] <= noise * self._axis(position)[1]:
                    self.drop(position)
                    break
            else:
                self._last_sizes = size
                return coef

    def _solve(self, vector: Floats, *, transposed: bool = False) -> Floats:
        if len(vector) == 0:
            return vector
        solution: Floats = dtrtrs(self._R[:, : len(vector)], vector, trans=transposed)[0]
        return solution

    def _axis(self, position: int) -> tuple[Floats, float]:
        """Return, in Q's coordinates, the unit normal to the other active columns.

        The second value is the reciprocal of this column's distance from their span.
        """
        unit = np.zeros(len(self.columns))
        unit[position] = 1.0
        row = self._solve(unit, transposed=True)
        length = math.sqrt(row @ row)
        return row / length, length

    def _split(self, column: int) -> tuple[Floats, Floats, float]:
        """Return a column's coordinates in Q, its part outside Q, and that part's norm."""
        if self._last_split is not None and self._last_split[0] == column:
            return self._last_split[1]
        Q = self._Q[:, : len(self.columns)]
        x, inside = self._problem.column(column, Q)
        outside = x - Q @ inside
        # Gram–Schmidt needs a second round when the first cancels much of the column.
        if outside @ outside < inside @ inside:
            correction = outside @ Q
            inside, outside = inside + correction, outside - Q @ correction
        self._last_split = column, (inside, outside, math.sqrt(outside @ outside))
        return self._last_split[1]

    def _grow(self) -> None:
        n, k = self._Q.shape
        capacity = min(max(2 * k, _FIRST_CAPACITY), n, self._problem.width, MAX_ENTRIES // n)
        if capacity <= k:
            msg = (
                f"The path needs more than {k} active columns of {n} rows, past the limit of "
                f"{MAX_ENTRIES:,} stored numbers; use lasso or lasso_path at this size."
            )
            raise ValueError(msg)
        Q, R = np.empty((n, capacity), order="F"), np.zeros((capacity, capacity), order="F")
        Q[:, :k], R[:k, :k] = self._Q, self._R
        self._Q, self._R = Q, R

    def _move(self, q: Floats, remainder_step: float, direction_step: float) -> None:
        self.remainder: Floats = self.remainder + remainder_step * q
        self.direction: Floats = self.direction + direction_step * q
        self.distance: float = math.sqrt(self.remainder @ self.remainder)
        steepness = dnrm2(self.direction)
        self._peak_distance: float = max(self._peak_distance, self.distance)
        self._peak_steepness: float = max(self._peak_steepness, steepness)
        self._updates += 1
        # Updates keep the rounding errors of the largest values that they passed through.
        if (
            _MOST_SHRINKAGE * self.distance < self._peak_distance
            or _MOST_SHRINKAGE * steepness < self._peak_steepness
            or self._updates >= _MOST_UPDATES
        ):
            self._refresh()
        self._settle()

    def _refresh(self) -> None:
        Q = self._Q[:, : len(self.columns)]
        self._projection = self._y @ Q
        remainder = self._y - Q @ self._projection
        self.remainder = remainder - Q @ (remainder @ Q)
        self.direction = Q @ self._t
        self.distance = self._peak_distance = math.sqrt(self.remainder @ self.remainder)
        self._peak_steepness = dnrm2(self.direction)
        self._updates: int = 0

    def _settle(self) -> None:
        self._last_split = None
        self._least_squares = self._solve(self._projection)
        self._fall = -self.signs * self._solve(self._t)  # how fast each size falls with lam
        self._noise = NOISE * (_magnified(self._least_squares) + float(self._last_sizes.sum()))
