"""The lasso with a budget on the ℓ1 norm in place of a penalty."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .._proof.certificate import Certificate, Status
from .._search.homotopy.segment import ROUNDING
from .._search.homotopy.walk import ScaledProblem, walk
from .._support.arrays import Floats, Indices, Matrix, MatrixLike, Names
from .._support.inputs import read_data
from .._support.results import Result, Table, label, public
from .._support.scalars import read_non_negative
from .._support.warnings import ConvergenceWarning, warn
from .certify import certify
from .homotopy import mixture
from .lasso import lam_max, lasso


@public("lasso_witness")
@dataclass(frozen=True, eq=False, repr=False)
class ConstrainedFit(Result):
    """A least-squares fit within an ℓ1 ball, and the penalty that gives the same fit.

    Attributes
    ----------
    coef : ndarray of shape (p,)
        The solution. Its ℓ1 norm, summed in floating point, never exceeds `radius`.
    radius : float
        The budget.
    lam : float
        The equivalent penalty, rounded; 0 if the budget suffices for least squares.
    certificate : Certificate or None
        The verdict on the signs of `coef` in the penalised problem at `lam`; None if that is 0.
    feature_names : tuple of str or None
        The column names of X.
    """

    coef: Floats
    radius: float
    lam: float
    certificate: Certificate | None
    feature_names: Names

    @property
    def binding(self) -> bool:
        """Whether a larger budget would fit better, which is when `lam` is positive."""
        return self.lam > 0

    @property
    def support(self) -> Indices:
        """The indices of the non-zero coefficients."""
        return np.flatnonzero(self.coef)

    def _table(self) -> Table:
        facts: list[tuple[str, object]] = [
            ("radius", self.radius),
            ("binding", self.binding),
            ("lam", self.lam),
        ]
        if self.certificate is None:
            norm = np.abs(self.coef).sum()
            notes = [f"A least-squares solution of least ℓ1 norm ({norm:.6g}), in floating point."]
        else:
            facts += self.certificate._facts()
            notes = [] if self.certificate.unique else [self.certificate.reason]
        rows = [(label(self.feature_names, j), self.coef[j]) for j in self.support]
        title = f"Constrained lasso: {len(rows)} of {len(self.coef)} columns selected"
        return Table(title, facts, ("column", "coef"), rows, notes)


def constrained_lasso(X: MatrixLike, y: ArrayLike, radius: float) -> ConstrainedFit:
    r"""Minimise :math:`\|y - Xw\|_2^2` subject to :math:`\|w\|_1 \le` ``radius``.

    A solution also solves the penalised lasso at :math:`\lambda = \|X^\top(y - Xw)\|_\infty/n`.
    With :math:`t_0` the least ℓ1 norm of a least-squares solution:

    ===========================  ========================  ===============================
    radius                       ``lam``                   ``coef``
    ===========================  ========================  ===============================
    0                            ``lam_max``               zero
    between 0 and :math:`t_0`    the one matching penalty  a solution of that ℓ1 norm
    :math:`t_0` or more          0                         least squares, of least ℓ1 norm
    ===========================  ========================  ===============================

    Parameters
    ----------
    X : array, data frame or sparse matrix of shape (n, p)
        The design. There is no intercept: centre X and y to have one.
    y : array of shape (n,)
        The response.
    radius : float
        The budget, from 0 to infinity.

    Returns
    -------
    ConstrainedFit
        The certificate is about the penalised problem at the rounded ``lam``. That the
        penalty matches the radius is a floating-point result, found by following
        :func:`homotopy` (within its limits) until the budget is spent. If nearly dependent
        columns defeat that, a ``ConvergenceWarning`` comes with the unproved fit.

    Examples
    --------
    >>> import lasso_witness as lw
    >>> fit = lw.constrained_lasso([[2, 0], [0, 2]], [6, -2], radius=3)
    >>> fit.coef, fit.lam, fit.binding
    (array([ 2.5, -0.5]), 1.0, True)
    >>> print(fit.certificate.status)
    proved
    >>> lw.constrained_lasso([[2, 0], [0, 2]], [6, -2], radius=10).binding
    False
    """
    matrix, response, names = read_data(X, y)
    unlimited = isinstance(radius, float | np.floating) and radius == math.inf
    radius = math.inf if unlimited else read_non_negative(radius, "radius")
    if radius == 0:
        lam, coef = lam_max(matrix, response), np.zeros(matrix.shape[1])
    else:
        lam, coef = _spend(matrix, response, radius)
    if lam == 0:
        return ConstrainedFit(coef, radius, 0.0, None, names)

    # X itself goes to the proof so that its reasons can name the columns.
    certificate = certify(X, y, lam, coef)
    # Within rounding of a knot, lam can land on the other side of it from the coefficients.
    for nudge in (-ROUNDING, ROUNDING):
        if certificate.status is Status.REFUTED:
            nearby = certify(X, y, lam * (1 + nudge), coef)
            if nearby.status is Status.PROVED:
                return ConstrainedFit(coef, radius, lam * (1 + nudge), nearby, names)
    if certificate.status is Status.REFUTED:
        exact = lasso(matrix, response, lam).coef
        if math.isclose(np.abs(exact).sum(), radius, rel_tol=1e-9):
            coef = _into_ball(exact, radius)
            certificate = certify(X, y, lam, coef)
        else:
            msg = (
                f"The fit at radius={radius:g} is not proved: the ℓ1 norm changes too fast near "
                f"lam={lam:g} for floating point. Drop columns of X that are nearly dependent."
            )
            warn(msg, ConvergenceWarning)
    return ConstrainedFit(coef, radius, lam, certificate, names)


def _spend(X: Matrix, y: Floats, radius: float) -> tuple[float, Floats]:
    """Follow the path until its ℓ1 norm reaches a positive radius; return lam and coef there."""
    problem = ScaledProblem(X, y)
    problem.compress()
    knots = walk(problem)
    upper, upper_norm = next(knots), 0.0
    for lower in knots:
        lower_norm = float(np.abs(problem.coefs([lower])).sum())
        if lower_norm >= radius:
            if lower_norm * (1 - ROUNDING) > radius:
                shares = mixture(upper_norm, lower_norm, radius)
                lam = float(shares @ [problem.lam(upper), problem.lam(lower)])
                return lam, _into_ball(shares @ problem.coefs([upper, lower]), radius)
            upper = lower
            break
        upper, upper_norm = lower, lower_norm
    return problem.lam(upper), _into_ball(problem.coefs([upper])[0], radius)


def _into_ball(coef: Floats, radius: float) -> Floats:
    """Remove the rounding by which coefficients overspend, keeping their signs."""
    while (norm := np.abs(coef).sum()) > radius:
        coef = np.nextafter(coef * (radius / norm), 0)
    return coef
