"""Basis pursuit: the exact fit of least ℓ1 norm, found as the end of the lasso path."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .._model.operators import as_operator
from .._search.homotopy.segment import ROUNDING
from .._search.homotopy.walk import ScaledProblem, walk
from .._support.arrays import Floats, Indices, Matrix, MatrixLike, Names
from .._support.inputs import read_data
from .._support.results import Result, Table, label, public
from .._support.warnings import ConvergenceWarning, warn

# The relative residual that still counts as an exact fit, and the gap that counts as closed.
_TOLERANCE = 1e-9


@public("lasso_witness")
@dataclass(frozen=True, eq=False, repr=False)
class BasisPursuit(Result):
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
    def support(self) -> Indices:
        """The indices of the non-zero coefficients."""
        return np.flatnonzero(self.coef)

    @property
    def l1_norm(self) -> float:
        """The least ℓ1 norm of an exact fit."""
        return float(np.abs(self.coef).sum())

    def _table(self) -> Table:
        return Table(
            "Basis pursuit (floating point)",
            facts=[
                ("ℓ1 norm", self.l1_norm),
                ("selected", f"{len(self.support)} of {len(self.coef)}"),
            ],
            header=("column", "coef"),
            rows=[(label(self.feature_names, j), self.coef[j]) for j in self.support],
        )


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
    This is a floating-point result, not a proof.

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
    row_scales = _row_scales(matrix)
    balanced = matrix * row_scales[:, None]
    problem = ScaledProblem(
        balanced if isinstance(matrix, np.ndarray) else balanced.tocsc(), response * row_scales
    )
    size = float(np.linalg.norm(problem.y))

    # Parts of y near rounding can spoil the last pieces' dual vectors, so keep the best one.
    direction, bound = np.zeros(len(response)), 0.0
    for knot in walk(problem):
        if knot.distance <= _TOLERANCE * size:
            candidate = _lower_bound(problem, knot.direction)
            if candidate >= bound * (1 - 64 * ROUNDING):
                direction, bound = knot.direction, max(bound, candidate)
    if knot.distance > _TOLERANCE * size:
        msg = (
            "y is not in the range of X: no coefficients fit it exactly (the best fit leaves a "
            f"relative residual of {knot.distance / size:.2g}). For noisy data use lasso or "
            "constrained_lasso."
        )
        raise ValueError(msg)
    norm = float(problem.weights[knot.columns] @ np.abs(knot.coef))
    if bound < norm * (1 - 1e-6):
        msg = (
            f"basis_pursuit could not close the duality gap ({1 - bound / norm:.2g} of the ℓ1 "
            "norm): the columns of X are too nearly dependent, or too different in size, "
            "for floating point."
        )
        warn(msg, ConvergenceWarning)
    multiplier = np.ldexp(direction / len(response), -problem.x_power) * row_scales
    return BasisPursuit(problem.coefs([knot])[0], multiplier @ matrix, multiplier, names)


def _row_scales(X: Matrix) -> Floats:
    """Return powers of two that bring the equations to a common size, keeping their solutions."""
    column_powers = np.maximum(np.frexp(as_operator(X).maxima())[1], -1021)
    peaks = as_operator((X * np.ldexp(1.0, -column_powers)).T).maxima()
    scales: Floats = np.ldexp(1.0, -np.maximum(np.frexp(peaks)[1], -1021))
    return scales


def _lower_bound(problem: ScaledProblem, direction: Floats) -> float:
    """Return the dual objective of a vector shrunk until it is feasible up to rounding."""
    correlation = np.abs(direction @ problem.X) - ROUNDING * np.abs(direction).sum()
    return float(problem.y @ direction) / max(1.0, float((correlation / problem.weights).max()))
