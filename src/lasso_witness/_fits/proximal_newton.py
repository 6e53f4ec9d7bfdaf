"""The ℓ1 problem for any smooth convex loss, by a sequence of weighted lassos."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .._model.arithmetic import standard_arithmetic
from .._model.coefficients import Coefficients
from .._model.losses import SQUARED, Loss, Poisson
from .._model.problem import read_problem
from .._search.newton import MAX_STEPS, Objective, minimise
from .._support.arrays import Floats, MatrixLike, Names
from .._support.results import Table, public
from .._support.scalars import read_count, read_lam
from .._support.warnings import ConvergenceWarning, warn

# A fit whose dual vector is further than this from the subdifferential has not converged, even if
# rounding is to blame.
_DUAL_TOLERANCE = 1e-3


@public("lasso_witness.solvers")
@dataclass(frozen=True, eq=False, repr=False)
class NewtonFit(Coefficients):
    """A floating-point minimiser of ``loss + lam·‖w‖₁``. It carries no certificate.

    It is true or false as ``converged`` is.

    Attributes
    ----------
    coef : ndarray, shape (p,)
        With exact zeros off the support.
    intercept, lam, objective : float
    dual : ndarray, shape (p,)
        The loss's negative gradient over ``lam``.
    converged : bool
        Whether the optimality conditions hold to within their rounding error, and ``dual`` is
        within 0.001 of the subdifferential at ``coef``.
    history : ndarray, shape (steps + 1,)
        The objective at the start and after each Newton step.
    loss : str
        The name of the loss.
    feature_names : tuple of str or None
    """

    coef: Floats
    intercept: float
    lam: float
    objective: float
    dual: Floats
    converged: bool
    history: Floats
    loss: str
    feature_names: Names

    def __bool__(self) -> bool:
        return self.converged

    def _table(self) -> Table:
        facts = [
            ("lam", self.lam),
            ("objective", self.objective),
            ("intercept", self.intercept),
            ("steps", len(self.history) - 1),
            ("converged", self.converged),
        ]
        title = f"Proximal Newton fit, {self.loss} loss (floating point)"
        return self._coefficient_table(title, facts)


@standard_arithmetic
def proximal_newton(
    X: MatrixLike,
    y: ArrayLike,
    lam: float,
    *,
    loss: Loss = SQUARED,
    intercept: bool = False,
    max_steps: int = MAX_STEPS,
) -> NewtonFit:
    r"""Minimise a smooth convex loss with an ℓ1 penalty.

    .. math:: \min_{w, b}\; \frac1n \sum_i f(x_i^\top w + b,\, y_i) + \lambda\|w\|_1

    Each step solves the lasso for the loss's quadratic model, on the support and the columns
    that most violate optimality, then backtracks until the objective falls. The solver stops when
    the optimality conditions hold to within rounding, so there is no tolerance to choose. The
    result is floating point; for squared loss, `lasso` also proves its answer.

    Separable classes are no obstacle: for ``lam > 0`` the penalty keeps the solution finite.

    Parameters
    ----------
    X : array_like or sparse matrix, shape (n, p)
        Sparse input stays sparse.
    y : array_like, shape (n,)
    lam : float
        Positive.
    loss : Loss, default Squared()
        One of `lasso_witness.losses`, or your own.
    intercept : bool, default False
        Whether to fit an unpenalised :math:`b`.
    max_steps : int, default 500

    Returns
    -------
    NewtonFit

    Warns
    -----
    ConvergenceWarning
        If it stops short, or ``lam`` is so small that rounding hides the dual vector.
        ``converged`` is then False.

    Examples
    --------
    >>> import lasso_witness as lw
    >>> X, y = [[1, 0.5], [-1, 0.5]], [1, 0]
    >>> fit = lw.solvers.proximal_newton(X, y, 0.25, loss=lw.losses.Logistic())
    >>> fit.coef.round(6)  # log 3, and an exact zero
    array([1.098612, 0.      ])
    """
    problem = read_problem(X, y, loss=loss, intercept=intercept)
    lam, max_steps = read_lam(lam), read_count(max_steps, "max_steps")
    problem.require_in_range()
    if problem.options.intercept and isinstance(loss, Poisson) and not problem.y.any():
        msg = "y is all zeros, so the Poisson intercept has no finite value; use intercept=False."
        raise ValueError(msg)
    scaled, p = problem.scaled, problem.p
    columns = np.arange(scaled.width)
    objective = Objective.of(problem, scaled.units.scale_lam(lam), columns)
    found = minimise(objective, max_steps)
    resolved = found.dual_error <= _DUAL_TOLERANCE
    if found.stationary and not resolved:
        msg = (
            f"At lam={lam:g}, rounding error hides the optimality conditions: the dual vector is "
            f"off by up to {found.dual_error:.2g}, so the signs may be wrong. Use a larger lam."
        )
        warn(msg, ConvergenceWarning)
    coefs, intercepts = scaled.user_coefs(columns, found.coef[None])
    history = scaled.user_objectives(np.array(found.history))
    return NewtonFit(
        coef=coefs[0, :p],
        intercept=float(intercepts[0]),
        lam=lam,
        objective=float(history[-1]),
        dual=-objective.gradient(found.coef)[:p] / objective.price[:p],
        converged=found.stationary and resolved,
        history=history,
        loss=objective.loss.name,
        feature_names=problem.names,
    )
