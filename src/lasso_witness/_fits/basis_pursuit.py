"""Basis pursuit: the exact fit of least ℓ1 norm, found as the end of the lasso path."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .._model.arithmetic import standard_arithmetic
from .._model.coefficients import Coefficients
from .._model.operators import Operator, as_operator
from .._model.problem import read_problem
from .._model.rounding import EPS
from .._model.units import times_power
from .._proof.path.claims import out_of_range
from .._search.homotopy.normalised import Normalised
from .._search.homotopy.segment import NOISE
from .._search.homotopy.walk import walk
from .._support.arrays import Floats, Indices, Mask, MatrixLike, Names, to_dense
from .._support.inputs import read_data
from .._support.results import Table, public
from .._support.warnings import ConvergenceWarning, warn

# The relative residual that still counts as an exact fit, and the gap that counts as closed.
_EXACT_FIT, _CLOSED_GAP = 1e-9, 1e-6
# A later dual vector replaces an earlier one unless its bound is lower by more than this share.
_SAME_BOUND = 64 * NOISE
# A sine at an angle up to 2πp is off by about p roundings, so each column allows this much noise.
_NOISE_A_COLUMN = 16 * EPS
# A row above this share of the next larger one might be an equation in units of 1e-12.
_SURELY_NOISE = 2.0**-42
# Rounding leaves nothing this small but zero, so such a row was scaled on purpose.
_BELOW_NOISE = 2.0**-64
# A row that balancing leaves this much too small has lost digits that matter.
_HIDDEN = 2.0**10
# The least exponent of a float with all its digits.
_LEAST_EXPONENT = -1021


@public("lasso_witness")
@dataclass(frozen=True, eq=False, repr=False)
class BasisPursuit(Coefficients):
    """An exact fit of least ℓ1 norm, with the dual vector that shows it optimal.

    Attributes
    ----------
    coef : ndarray of shape (p,)
        The solution, with exact zeros off its support.
    dual : ndarray of shape (p,)
        ``X.T @ multiplier``: at most 1 in size, and equal to the signs on the support.
    multiplier : ndarray of shape (n,)
        The solution of the dual problem; ``y @ multiplier`` equals the ℓ1 norm of `coef`.
    feature_names : tuple of str or None
        The column names of X.
    """

    coef: Floats
    dual: Floats
    multiplier: Floats
    feature_names: Names

    @property
    def l1_norm(self) -> float:
        """The least ℓ1 norm of an exact fit."""
        return float(np.abs(self.coef).sum())

    def _table(self) -> Table:
        return self._coefficient_table(
            "Basis pursuit (floating point)", [("l1 norm", self.l1_norm)]
        )


@standard_arithmetic
def basis_pursuit(X: MatrixLike, y: ArrayLike) -> BasisPursuit:
    r"""Minimise :math:`\|w\|_1` subject to :math:`Xw = y`.

    The answer is the limit of the lasso as :math:`\lambda \to 0`, and the scaled residual
    :math:`(y - Xw)/(n\lambda)` tends to a vector :math:`v` with :math:`\|X^\top v\|_\infty \le 1`
    and :math:`y^\top v = \|\hat w\|_1`. That shows :math:`\hat w` optimal, since every exact fit
    has :math:`\|w\|_1 \ge w^\top X^\top v = y^\top v`.

    Parameters
    ----------
    X : array, data frame or sparse matrix of shape (n, p)
        The design. Its rows and columns may be in any units.
    y : array of shape (n,)
        The response, which must be a combination of the columns.

    Returns
    -------
    BasisPursuit
        One solution, whose active columns are independent, and the dual solution.

    Raises
    ------
    ValueError
        If no ``w`` fits y to a relative error of :math:`10^{-9}` (with the rows brought to
        a common size), or past the limits of `homotopy` on knots and active columns.

    Notes
    -----
    This is a floating-point result, not a proof. A row that is nothing but rounding noise, such
    as the sines of multiples of :math:`\pi` in a Fourier matrix, is read as :math:`0 = 0`. Such a
    row is below about :math:`10^{-13}` of the next larger ones, and of the columns that it
    touches, and so is its entry of y.

    Examples
    --------
    >>> import lasso_witness as lw
    >>> fit = lw.basis_pursuit([[1, 0, 1], [0, 1, 1]], [2, 2])
    >>> fit.coef.round(12)
    array([0., 0., 2.])
    >>> fit.dual.round(12)
    array([0.5, 0.5, 1. ])
    """
    matrix, response, names = read_data(X, y)
    design = as_operator(matrix)
    level = _NOISE_A_COLUMN * design.p
    noise, sure = _noise_rows(design, response, level)
    found = None
    if noise.any():
        rest = design.rescaled(rows=np.where(noise, 0.0, 1.0))
        coef, multiplier = _pursue(rest, np.where(noise, 0.0, response), level)
        # Rows that might be real equations are left out only if the others single out a sparse fit.
        if sure or not _spans_the_columns(rest, coef):
            found = coef, np.where(noise, 0.0, multiplier)
    coef, multiplier = found or _pursue(design, response, level)
    return BasisPursuit(coef, multiplier @ matrix, multiplier, names)


def _pursue(X: Operator, y: Floats, level: float) -> tuple[Floats, Floats]:
    """Bring the equations to a common size and solve them; return coef and the multiplier."""
    scales = _row_scales(X.rescaled(-_exponents(X.maxima())))
    found = _follow(X, y, scales, level)
    # Balancing the columns first hides a small row that has columns of its own.
    plain = _row_scales(X)
    hidden = plain / scales > _HIDDEN * (plain / scales)[y != 0].min(initial=np.inf)
    if (hidden & _misfits(X, y, found[0])).any():
        with suppress(ValueError):
            other = _follow(X, y, plain, level)
            return found if _misfits(X, y, other[0]).any() else other
    return found


def _misfits(X: Operator, y: Floats, coef: Floats) -> Mask:
    """Mark the equations that do not hold, each measured by the size of its own terms."""
    terms: Floats = np.abs(y) + abs(X.matrix) @ np.abs(coef)
    misfit: Floats = np.abs(y - X.combine(coef[None])[0])
    return misfit > _EXACT_FIT * terms


def _follow(X: Operator, y: Floats, row_scales: Floats, level: float) -> tuple[Floats, Floats]:
    """Follow the path of the scaled equations to its end; return coef and the multiplier."""
    problem = read_problem(X.rescaled(rows=row_scales).matrix, y * row_scales)
    problem.require_in_range()
    scaled, normalised = problem.scaled, Normalised(problem.scaled, rotate=False)
    size = float(np.linalg.norm(normalised.y))

    # Parts of y near rounding can spoil the last pieces' dual vectors, so keep the best one.
    direction, bound = np.zeros(X.n), 0.0
    for knot in walk(normalised, close_enough=min(level, _EXACT_FIT) * size):
        if knot.distance <= _EXACT_FIT * size:
            candidate = _lower_bound(normalised, knot.direction)
            if candidate >= bound * (1 - _SAME_BOUND):
                direction, bound = knot.direction, max(bound, candidate)
    if knot.distance > _EXACT_FIT * size:
        msg = (
            "y is not in the range of X: no coefficients fit it exactly (the best fit leaves a "
            f"relative residual of {knot.distance / size:.2g}). For noisy data use lasso or "
            "constrained_lasso."
        )
        raise ValueError(msg)
    norm = float(normalised.weights[knot.columns] @ np.abs(knot.coef))
    if bound < norm * (1 - _CLOSED_GAP):
        msg = (
            f"basis_pursuit could not close the duality gap ({1 - bound / norm:.2g} of the l1 "
            "norm): the columns of X are too nearly dependent, or too different in size, "
            "for floating point."
        )
        warn(msg, ConvergenceWarning)
    values = normalised.scaled_coefs(knot.columns, knot.coef)
    coef = np.zeros(X.p)
    coef[knot.columns] = scaled.units.unscale_coefs(knot.columns, values)
    if not (np.isfinite(coef).all() and coef[knot.columns].all()):
        raise out_of_range("coefficients")
    return coef, times_power(direction / X.n, scaled.units.y - scaled.units.lam) * row_scales


def _noise_rows(X: Operator, y: Floats, level: float) -> tuple[Mask, bool]:
    """Mark the equations that look like rounding noise, and say whether nothing else looks so."""
    peaks = as_operator(X.matrix.T).maxima()
    ladder = np.unique(peaks[peaks > 0])
    steps = ladder[:-1] / ladder[1:]
    gaps = np.flatnonzero((steps <= level) & (steps > _BELOW_NOISE))
    if not gaps.size:
        return np.zeros(X.n, dtype=bool), True
    small = (peaks > 0) & (peaks <= ladder[gaps[0]])
    # A small row is all that a small column has, so it must be small within its columns too.
    sizes = abs(X.rescaled(-_exponents(X.maxima())).matrix)
    faint = 2 * (sizes > level).sum(axis=1) < (sizes > 0).sum(axis=1)
    # Noise in y follows the size of y where X has the size that the noise came from.
    quiet = np.abs(y) <= level * np.abs(y[~small]).max()
    return small & faint & quiet, bool(steps[gaps[0]] <= _SURELY_NOISE)


def _spans_the_columns(X: Operator, coef: Floats) -> bool:
    """Say whether the selected columns span the others, as they do unless a fit is sparse."""
    probe = X.combine(np.random.default_rng(0).standard_normal((1, X.p)))[0]
    selected = to_dense(X.gather(np.flatnonzero(coef), None)).T
    left = probe - selected @ np.linalg.lstsq(selected, probe)[0]
    return bool(np.linalg.norm(left) <= _EXACT_FIT * np.linalg.norm(probe))


def _exponents(peaks: Floats) -> Indices:
    return np.maximum(np.frexp(peaks)[1], _LEAST_EXPONENT).astype(np.intp)


def _row_scales(X: Operator) -> Floats:
    """Return powers of two that bring the equations to a common size, keeping their solutions."""
    return times_power(1.0, -_exponents(as_operator(X.matrix.T).maxima()))


def _lower_bound(problem: Normalised, direction: Floats) -> float:
    """Return the dual objective of a vector shrunk until it is feasible up to rounding."""
    correlation = np.abs(problem.correlate([direction])[0]) - NOISE * np.abs(direction).sum()
    return float(problem.y @ direction) / max(1.0, float((correlation / problem.weights).max()))
