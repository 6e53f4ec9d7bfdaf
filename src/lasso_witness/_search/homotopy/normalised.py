"""The walk's own copy of a problem, as plain least squares in which every norm is near 1."""

import numpy as np
from scipy.linalg import qr
from scipy.linalg.blas import dnrm2

from ..._model.operators import as_operator
from ..._model.scaled import ScaledProblem
from ..._model.units import exponent_of, times_power
from ..._support.arrays import Floats, Indices, Matrix, to_dense

# Below this many entries, a pass over X costs less than the bookkeeping of a coarse one.
_WORTH_SCREENING = 2**16
# A screen that keeps more than this share of the columns saves nothing.
_USEFUL_SHARE = 0.25
_SINGLE_EPS = 2.0**-23
# A QR factorisation pays for itself with so many rows, and so many rows to a column.
_TALL_ROWS, _TALL_RATIO = 200, 3
_EVERY = slice(None)


class Normalised:
    """``min ‖y − Xw‖²/2 + lam·Σ weights·|w|``, with y and the columns scaled by powers of two.

    The columns' units move into ``weights``, so every tolerance of the walk is free of units.
    Rows are multiplied by the roots of their weights, and a ridge adds one row for each column.
    Both round, which does no harm because nothing is proved about this copy.

    Attributes
    ----------
    free
        The columns that may take either sign at no cost, the intercept first.
    floored
        The columns that cost nothing but may not fall below zero.
    may_enter
        Marks the columns that enter and leave: those that are penalised or floored.
    """

    def __init__(self, scaled: ScaledProblem, *, rotate: bool = True) -> None:
        penalty, self.width = scaled.penalty, scaled.width
        self.positive, self.may_enter = penalty.positive, penalty.signed
        signed = penalty.signed[penalty.unpenalised]
        self.free, self.floored = penalty.unpenalised[~signed], penalty.unpenalised[signed]
        self._exponents = np.frexp(scaled.norm)[1]
        self._y_exponent = exponent_of(np.array([scaled.y_norm]))
        factors = np.ldexp(1.0, -self._exponents)
        self.weights: Floats = scaled.l1_weight * factors

        self._full = scaled.X.fill == 1
        block = _copy_columns(scaled, factors, full=self._full)
        y = times_power(scaled.y, -self._y_exponent)
        if scaled.row_weight is not None:
            y *= np.sqrt(scaled.row_weight)
        if rotate and self._full and scaled.n >= max(_TALL_RATIO * self.width, _TALL_ROWS):
            block, y = _rotate(block, y)
        self._block, self._X, self.n = block, as_operator(block.T), len(y)
        self._ridge_root = None if scaled.ridge is None else np.sqrt(scaled.ridge) * factors
        self.y: Floats = y if scaled.ridge is None else np.pad(y, (0, self.width))

        self._coarse = None
        if self._full and block.size >= _WORTH_SCREENING and penalty.penalised.any():
            # In the coarse copy all penalised columns have the same bound.
            self._least_weight = float(self.weights[penalty.penalised].min())
            shrink = np.where(penalty.penalised, self._least_weight / self.weights, 0.0)
            self._coarse = block.astype(np.float32)
            self._coarse *= shrink.astype(np.float32)[:, None]

    def from_scaled_lam(self, lam: float) -> float:
        """Convert a penalty from the units of the scaled problem."""
        return float(times_power(lam, -self._y_exponent))

    def to_scaled(self, values: Floats | float) -> Floats:
        """Convert penalties, or a residual, to the units of the scaled problem."""
        return times_power(values, self._y_exponent)

    def scaled_coefs(self, columns: Indices, coefs: Floats) -> Floats:
        """Convert coefficients of some columns to the units of the scaled problem."""
        return times_power(coefs, self._y_exponent - self._exponents[columns])

    def column(self, j: int, basis: Floats) -> tuple[Floats, Floats]:
        """Return a column, and its products with the columns of a matrix."""
        rows, entries = self._X.column(j)
        if self._full and self._ridge_root is None:
            return entries, entries @ basis
        x = np.zeros(len(self.y))
        x[rows] = entries
        if self._ridge_root is not None:
            x[self.n + j] = self._ridge_root[j]
            rows = np.append(rows, self.n + j)
        return x, x @ basis if self._full else x[rows] @ basis[rows]

    def correlate(self, vectors: list[Floats], columns: Indices | slice = _EVERY) -> list[Floats]:
        """Return the products of some inactive columns with vectors that the active ones span.

        Such vectors, and residuals, are zero in the rows that the ridge adds for those columns.
        """
        block = self._block if isinstance(columns, slice) else self._block[columns]
        return [block @ vector[: self.n] for vector in vectors]

    def near_bound(self, residual: Floats, lam: float, active: Indices) -> Indices | slice:
        """Return inactive columns that include all whose product with a residual is too large.

        The pass over X is most of a step's cost, and single precision halves it. The margin
        covers its rounding errors, so the path is the same as without it.
        """
        if self._coarse is None or lam == 0:
            return _EVERY
        residual = residual[: self.n]
        length = dnrm2(residual)
        if not length > 0:
            return _EVERY
        correlation = self._coarse @ (residual / length).astype(np.float32)
        size = np.abs(correlation)
        if self.positive is not None:
            np.copyto(size, correlation, where=self.positive)
        near = size >= lam / length * self._least_weight - (self.n + 4) * _SINGLE_EPS
        near[self.floored] = True
        near[active] = False
        found = near.nonzero()[0]
        return found if len(found) < _USEFUL_SHARE * self.width else _EVERY


def _copy_columns(scaled: ScaledProblem, factors: Floats, *, full: bool) -> Matrix:
    """Return a block of all the columns, times their factors and the roots of the weights."""
    block = scaled.gather(np.arange(scaled.width))
    roots = None if scaled.row_weight is None else np.sqrt(scaled.row_weight)
    if not full:
        return as_operator(block.T).rescaled(np.frexp(factors)[1] - 1, roots).matrix.T
    # Multiplying the copy in place is several times faster than ``rescaled``.
    block = np.ascontiguousarray(to_dense(block))
    if roots is not None:
        block *= roots
    block *= factors[:, None]
    return block


def _rotate(block: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Rotate a tall problem into one row more than it has columns, which keeps its path."""
    R = qr(np.vstack([block, y]).T, mode="raw", overwrite_a=True, check_finite=False)[1]
    return np.ascontiguousarray(R[:, :-1].T), R[:, -1].copy()
