"""Newton's method on the groups' lengths, for problems on which descent crawls.

As ``‖U_g‖`` is the least value of ``(‖U_g‖²/t_g + t_g)/2``, fixing lengths t leaves a ridge
regression, in which group g has the *stiffness* ``lam/t_g``. Its least value, divided by lam, is a
smooth convex function of ``t ≥ 0``. With the duals ``z = pulls/lam``, the gradient of that function
is ``(1 − ‖z_g‖²)/2``, and a move from t to t' changes it by exactly
``Σ (t' − t)·(1 − z_g·z'_g)/2``. Neither correlated columns nor their units slow the method down.
"""

from abc import ABC, abstractmethod

import numpy as np
import scipy

from ..._model.rounding import FLOOR
from ..._proof.floating.working_set import MAX_COLUMNS
from ..._support.arrays import Floats, Indices, to_dense
from ..active_set import solve_quadratic
from .restriction import Restriction

_MAX_STEPS, _MAX_HALVINGS = 100, 30
_SUFFICIENT = 1e-4  # the share of the promised decrease that a step must deliver
_STEEP = 0.1  # the share of the slope for unrelated groups that a direction must have
# Within this multiple of the tolerance, steps that bring no progress are put down to rounding.
_NEARLY, _MAX_STALLS = 1e4, 2
# The equations in the rows pay from this many columns for each row. They lose as many digits as
# their trace has, so past the limit they are used only if the columns are too many.
_WIDE, _MOST_TRACE, _MANY_COLUMNS = 1.5, 1e11, 4000
# Shares of the diagonal to add to a matrix that rounding has left indefinite.
_JITTERS = 0.0, 1e-14, 1e-11, 1e-8, 1e-4


def factorise(matrix: Floats, extra: Floats | float) -> Floats:
    """Return the Cholesky factor of a matrix with more on its diagonal; NaN if there is none."""
    diagonal = matrix.diagonal() + extra
    for jitter in _JITTERS:
        shifted = matrix.copy()
        np.fill_diagonal(shifted, diagonal * (1 + jitter))
        factor, failed = scipy.linalg.lapack.dpotrf(
            shifted.T, lower=True, overwrite_a=True, clean=False
        )
        if not failed:
            return np.asarray(factor)
    return np.full_like(matrix, np.nan)


def solve(factor: Floats, vectors: Floats) -> Floats:
    """Solve the factored equations for each row."""
    if not vectors.size:
        return vectors
    return np.asarray(scipy.linalg.lapack.dpotrs(factor, vectors.T, lower=True)[0].T)


class _Ridge(ABC):
    """The ridge regression for some lengths, with its coefficients and duals."""

    coefs: Floats
    duals: Floats

    def __init__(self, part: Restriction, lam: float, lengths: Floats) -> None:
        self._part, self._lam, self.lengths = part, lam, lengths
        self._stiffness = part.spread(lam / lengths, 0.0)
        self._moving = (self._stiffness < np.inf).nonzero()[0]

    @abstractmethod
    def hessian(self, groups: Indices) -> Floats:
        """Return the second derivatives with respect to some groups' lengths."""


class _ByColumns(_Ridge):
    """Solves one equation for each column."""

    def __init__(self, part: Restriction, lam: float, lengths: Floats) -> None:
        super().__init__(part, lam, lengths)
        moving = self._moving
        self._resting = (self._stiffness == np.inf).nonzero()[0]
        rows = part.gram.take(moving, axis=0)
        self._across = rows.take(self._resting, axis=1)
        self._factor = factorise(rows.take(moving, axis=1), self._stiffness[moving])
        self.coefs = np.zeros_like(part.linear)
        self.coefs[:, moving], pulls = self._regress(part.linear)
        self.duals = pulls / lam

    def hessian(self, groups: Indices) -> Floats:
        part, duals = self._part, self.duals
        if len(duals) == 1:
            pulls = self._regress(part.combine(duals[0], part.gram)[groups])[1]
            hessian = part.sums(pulls * duals)[:, groups]
        else:
            terms = self._regress(part.gram)[1] * (duals.T @ duals)
            hessian = part.sums(part.sums(terms).T).T[np.ix_(groups, groups)]
        # The pulls of resting columns are differences, so their mirror images are more accurate.
        resting = self.lengths[groups] == 0
        hessian[:, resting] = hessian[resting].T
        return (hessian + hessian.T) / (2 * self._lam)

    def _regress(self, products: Floats) -> tuple[Floats, Floats]:
        """Fit responses, given as products with the columns; return coefficients and pulls."""
        coefs = solve(self._factor, products.take(self._moving, axis=1))
        pulls = np.empty_like(products)
        pulls[:, self._moving] = coefs * self._stiffness[self._moving]
        pulls[:, self._resting] = products[:, self._resting] - coefs @ self._across
        return coefs, pulls


class _ByRows(_Ridge):
    """Solves one equation for each row, for the residual of a single task."""

    def __init__(self, part: Restriction, lam: float, lengths: Floats) -> None:
        super().__init__(part, lam, lengths)
        free, block, moving = part.free, part.block, self._moving[part.free :]
        softness = 1 / (self._stiffness + part.ridge)
        softness[:free] = 0.0
        self._unshrunk = 1 - softness * part.ridge
        soft = block[moving] * np.sqrt(softness[moving, None])
        self._factor = factorise(to_dense(soft.T @ soft), 1.0)
        self._free = to_dense(block[:free])
        self._free_residuals = solve(self._factor, self._free)
        self._free_factor = factorise(self._free @ self._free_residuals.T, part.ridge[:free])
        self.coefs, products = np.zeros_like(part.linear), np.zeros_like(part.linear)
        residual = np.zeros_like(part.y)
        for _ in range(2):  # the second round corrects the first one's rounding errors
            free_coefs, change = self._regress(part.residuals(self.coefs) - residual)
            more = change @ block.T
            residual += change
            products += more
            self.coefs += softness * more
            self.coefs[:, :free] += free_coefs
        self.duals = products * self._unshrunk / lam

    def hessian(self, groups: Indices) -> Floats:
        part, duals = self._part, self.duals[0]
        fits = to_dense(part.combine(duals * self._unshrunk, part.block)[groups])
        hessian = fits @ self._regress(fits)[1].T
        hessian += np.diag(part.sums(duals**2 * part.ridge * self._unshrunk)[groups])
        return (hessian + hessian.T) / (2 * self._lam)

    def _regress(self, responses: Floats) -> tuple[Floats, Floats]:
        """Fit responses; return the free columns' coefficients and the residuals."""
        residuals = solve(self._factor, responses)
        free_coefs = solve(self._free_factor, residuals @ self._free.T)
        return free_coefs, residuals - free_coefs @ self._free_residuals


def _fit(part: Restriction, lam: float, lengths: Floats) -> _Ridge:
    """Solve the ridge regression in the way that costs less."""
    columns = part.sizes @ (lengths > 0)
    if len(part.y) == 1 and columns > _WIDE * part.scaled.n and part.scaled.n <= MAX_COLUMNS:
        trace = part.sums(part.norm**2) @ lengths / lam
        if trace < _MOST_TRACE or columns > _MANY_COLUMNS:
            return _ByRows(part, lam, lengths)
    return _ByColumns(part, lam, lengths)


def newton(part: Restriction, coefs: Floats, lam: float, slack: float) -> Floats:
    """Improve coefficients until the duals' lengths are right to within ``slack`` and rounding."""
    # No group is so long that its penalty exceeds the objective at zero.
    fit = _fit(part, lam, np.minimum(part.lengths(coefs), part.scaled.y_norm**2 / (2 * lam)))
    least_error, stalls = np.inf, 0
    for _ in range(_MAX_STEPS):
        sizes = part.lengths(fit.duals)
        noise = part.noise(fit.coefs, lam) / lam
        excess = np.where((fit.lengths > 0) | (sizes > 1), np.abs(1 - 1 / (sizes + FLOOR)), 0.0)
        error = (part.spread(excess, 0.0) * np.abs(fit.duals) / (noise + slack)).max()
        if not np.isfinite(error + fit.coefs.sum()):
            break
        stalls += least_error < _NEARLY and error > least_error / 2
        if error < least_error or least_error >= _NEARLY:
            coefs, least_error = fit.coefs, error
        if error <= 1 or stalls == _MAX_STALLS:
            break
        better = _search_line(
            part, lam, fit, _direction(fit, sizes), part.lengths(fit.duals * noise)
        )
        if better is None:
            break
        fit = better
    return coefs


def _direction(fit: _Ridge, sizes: Floats) -> Floats:
    """Return the move to the minimum of a quadratic model, over lengths that are not negative."""
    groups = ((fit.lengths > 0) | (sizes > 1)).nonzero()[0]
    hessian, lengths, sizes = fit.hessian(groups), fit.lengths[groups], sizes[groups]
    downhill, half = (sizes**2 - 1) / 2, np.full(len(groups), 0.5)
    move = np.zeros(len(fit.lengths))
    # No entry of ``downhill`` is a smaller share of the first push than 1/(2·size).
    least_share = _STEEP / (2 * sizes.max(initial=1.0))
    # The equations 1/size = 1 are nearly linear, so their step is tried first. It may lead uphill,
    # or so nearly along a contour that ever shorter steps come to a halt far from the minimum.
    for push in (sizes**2 * (sizes - 1), downhill):
        linear = hessian @ lengths + push + half
        move[groups] = solve_quadratic(hessian, linear, half, lengths, half > 0) - lengths
        if downhill @ move[groups] > least_share * (push @ move[groups]):
            break
    return move


def _search_line(
    part: Restriction, lam: float, fit: _Ridge, move: Floats, noise: Floats
) -> _Ridge | None:
    """Halve a move until it lowers the objective enough; return None if it never does."""
    gradient = (1 - part.lengths(fit.duals) ** 2) / 2
    for _ in range(_MAX_HALVINGS if move.any() else 0):
        trial = _fit(part, lam, np.maximum(fit.lengths + move, 0.0))
        change = move @ (1 - part.sums((fit.duals * trial.duals).sum(axis=0))) / 2
        if change <= _SUFFICIENT * (gradient @ move) + np.abs(move) @ noise:
            return trial
        move = move / 2
    return None
