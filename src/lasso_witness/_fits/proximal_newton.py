"""The ℓ1 problem for any smooth convex loss, by a sequence of weighted lassos."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.optimize import minimize_scalar

from .._model.checked_loss import CheckedLoss, read_response, weighted_gram
from .._model.losses import SQUARED, Loss, Poisson
from .._model.operators import as_operator
from .._model.penalty import shrink
from .._model.rounding import EPS, rounding_level
from .._model.units import times_power
from .._search.active_set import solve_quadratic
from .._support.arrays import Floats, Indices, Matrix, MatrixLike, Names
from .._support.inputs import read_data
from .._support.results import Result, Table, label, public
from .._support.scalars import read_count, read_lam, read_switch
from .._support.warnings import ConvergenceWarning, warn

# Data within 2**±60 of one can be squared and inverted as they are.
_SAFE_EXPONENT = 60
MAX_STEPS = 500
_MIN_NEWCOMERS = 20
_MIN_DAMPING, _MAX_DAMPING = 1e-10, 1e10
_SUFFICIENT_DECREASE = 0.1
_SHORTEST_STEP = 2.0**-200


@public("lasso_witness.solvers")
@dataclass(frozen=True, eq=False, repr=False)
class NewtonFit(Result):
    """A floating-point minimiser of ``loss + lam·‖w‖₁``. It carries no certificate.

    Attributes
    ----------
    coef : ndarray, shape (p,)
        With exact zeros off the support.
    intercept, lam, objective : float
    dual : ndarray, shape (p,)
        The loss's negative gradient over ``lam``.
    converged : bool
        Whether the optimality conditions hold to within their rounding error.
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

    @property
    def support(self) -> Indices:
        """The columns with non-zero coefficients."""
        return np.flatnonzero(self.coef)

    @property
    def signs(self) -> Indices:
        """The sign of every coefficient."""
        return np.sign(self.coef).astype(np.intp)

    def _table(self) -> Table:
        return Table(
            f"Proximal Newton fit, {self.loss} loss (floating point)",
            facts=[
                ("lam", self.lam),
                ("objective", self.objective),
                ("intercept", self.intercept),
                ("selected", f"{len(self.support)} of {len(self.coef)}"),
                ("steps", len(self.history) - 1),
                ("converged", self.converged),
            ],
            header=("column", "coef"),
            rows=[(label(self.feature_names, j), self.coef[j]) for j in self.support],
        )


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
        If it stops short; ``converged`` is then False.

    Examples
    --------
    >>> import lasso_witness as lw
    >>> X, y = [[1, 0.5], [-1, 0.5]], [1, 0]
    >>> fit = lw.solvers.proximal_newton(X, y, 0.25, loss=lw.losses.Logistic())
    >>> fit.coef.round(6)  # log 3, and an exact zero
    array([1.098612, 0.      ])
    """
    X, response, names = read_data(X, y)
    lam, intercept = read_lam(lam), read_switch(intercept, "intercept")
    max_steps = read_count(max_steps, "max_steps")
    bound = CheckedLoss(loss, read_response(loss, response))
    if intercept and isinstance(loss, Poisson) and not response.any():
        msg = "y is all zeros, so the Poisson intercept has no finite value; use intercept=False."
        raise ValueError(msg)
    (n, p), (X, units) = X.shape, rescale(X)
    scaled_lam = rescale_lam(lam, units)
    penalty = np.full(p, scaled_lam)
    if intercept:
        X, means = _with_ones(X)
        penalty = np.append(penalty, 0.0)
    coef, history, converged = minimise(X, bound, penalty, max_steps)
    return NewtonFit(
        coef=times_power(coef[:p], -units),
        intercept=float(coef[p] - means @ coef[:p]) if intercept else 0.0,
        lam=lam,
        objective=history[-1],
        dual=-(X.T @ bound.gradient(X @ coef))[:p] / (n * scaled_lam),
        converged=converged,
        history=np.array(history),
        loss=bound.name,
        feature_names=names,
    )


def minimise(
    X: Matrix, loss: CheckedLoss, penalty: Floats, max_steps: int = MAX_STEPS
) -> tuple[Floats, list[float], bool]:
    """Return the coefficients, the objective after each step, and whether they converged."""
    n, p = X.shape
    magnitudes, coef, prediction = abs(X), np.zeros(p), np.zeros(n)
    history, damping = [float(loss.values(prediction).mean())], 1e-4
    if not np.isfinite(history[0]):
        msg = f"{loss.name}.value is not finite at coef = 0; rescale y, or correct the loss."
        raise ValueError(msg)
    while True:
        slopes, hessian = loss.gradient(prediction), loss.hessian(prediction)
        gradient, active = X.T @ slopes / n, np.flatnonzero(coef)
        reach = magnitudes[:, active] @ np.abs(coef[active])
        scale = magnitudes.T @ loss.gradient_scale(slopes, hessian, reach) / n
        violation = np.abs(
            np.where(coef == 0, shrink(gradient, penalty), gradient + np.copysign(penalty, coef))
        )
        violated = violation > 4 * rounding_level(n, len(active)) * scale
        if not violated.any():
            return coef, history, True
        if len(history) > max_steps:
            cause = f"did not converge in {max_steps} steps"
            break

        newcomers = np.flatnonzero(violated & (coef == 0))
        ranking = np.argsort(-violation[newcomers] / scale[newcomers], kind="stable")
        chosen = newcomers[ranking[: max(_MIN_NEWCOMERS, len(active))]]
        working = np.union1d(np.union1d(active, chosen), np.flatnonzero(penalty == 0))
        columns, start = X[:, working], coef[working]
        gram = weighted_gram(columns, _damped(loss, prediction, slopes, hessian, damping))
        target = solve_quadratic(gram, gram @ start - gradient[working], penalty[working], start)

        noise = 8 * EPS * (np.abs(slopes) @ reach / n + np.abs(loss.values(prediction)).mean())
        step = _Step(loss, columns, penalty[working], start, target)
        length = step.backtrack(gradient[working], history[-1], noise)
        if length == 0:
            cause = "found no step that lowers the objective"
            break
        coef[working] = step.point(length)
        prediction = columns @ coef[working]
        history.append(step.objective(length))
        damping = float(
            np.clip(damping / 10 if length == 1 else damping / length, _MIN_DAMPING, _MAX_DAMPING)
        )
    warn(
        f"The proximal Newton solver {cause}; optimality is violated by up to "
        f"{violation.max() / penalty.max():.2g} times lam. With your own loss, check that its "
        "gradient and hessian are the derivatives of its value.",
        ConvergenceWarning,
    )
    return coef, history, False


@dataclass(frozen=True, eq=False)
class _Step:
    """The segment from the current coefficients to the quadratic model's minimiser."""

    loss: CheckedLoss
    columns: Matrix
    penalty: Floats
    start: Floats
    target: Floats

    def point(self, length: float) -> Floats:
        return self.target if length == 1 else self.start + length * (self.target - self.start)

    def objective(self, length: float) -> float:
        coef = self.point(length)
        with np.errstate(all="ignore"):
            return float(self.loss.values(self.columns @ coef).mean() + self.penalty @ np.abs(coef))

    def backtrack(self, gradient: Floats, current: float, noise: float) -> float:
        """Halve the step until it lowers the objective enough; return its length, or 0."""
        promised = gradient @ (self.target - self.start)
        promised += self.penalty @ (np.abs(self.target) - np.abs(self.start))
        # Near the solution the decrease is below the objective's rounding, and must not be judged.
        allowed, length = current + noise + 8 * EPS * abs(current), 1.0
        while length > _SHORTEST_STEP and not np.array_equal(self.point(length), self.start):
            if self.objective(length) <= allowed + _SUFFICIENT_DECREASE * length * promised:
                return length if length == 1 else self._refine(length)
            length /= 2
        return 0.0

    def _refine(self, length: float) -> float:
        """Find the minimum along the step. It puts a Huber residual where it has curvature."""
        with np.errstate(all="ignore"):
            best = minimize_scalar(
                self.objective, bounds=(0, 2 * length), options={"xatol": 1e-8 * length}
            )
        return float(best.x) if best.fun < self.objective(length) else length


def _damped(
    loss: CheckedLoss, prediction: Floats, slopes: Floats, hessian: Floats, damping: float
) -> Floats:
    """Add curvature to every row, in the loss's own units, so that the model has a minimum."""
    typical = float((hessian if hessian.ndim == 1 else hessian.diagonal()).mean())
    if typical == 0:
        size = float(np.abs(loss.values(prediction)).mean())
        typical = float(slopes @ slopes) / len(slopes) / size if size > 0 else 1.0
    identity = 1.0 if hessian.ndim == 1 else np.eye(len(hessian))
    return hessian + damping * typical * identity


def _with_ones(X: Matrix) -> tuple[Matrix, Floats]:
    """Centre the columns, so that large means cost no accuracy, and append a column of ones."""
    ones, means = np.ones((X.shape[0], 1)), X.mean(axis=0)
    if isinstance(X, np.ndarray):
        return np.hstack([X - means, ones]), means
    # A column that is at least half zeros has a mean no larger than its spread.
    means[np.diff(X.indptr) <= X.shape[0] / 2] = 0.0
    ones = sparse.csc_array(ones)
    return sparse.hstack([X - ones @ sparse.csc_array(means[None]), ones], format="csc"), means


def rescale(X: Matrix) -> tuple[Matrix, int]:
    """Return ``X / 2**exponent`` and the exponent, which is 0 unless the units are extreme."""
    sizes = as_operator(X if X.ndim == 2 else X[:, None]).maxima()
    exponents = np.frexp(sizes[sizes > 0])[1]
    if np.abs(exponents).max(initial=0) <= _SAFE_EXPONENT:
        return X, 0
    exponent = int(exponents.min() + exponents.max()) // 2
    return X * 2.0 ** -(exponent // 2) * 2.0 ** (exponent // 2 - exponent), exponent


def rescale_lam(lam: float, exponent: int) -> float:
    """Return ``lam / 2**exponent``, kept within a range beyond which nothing changes."""
    return float(np.clip(times_power(lam, -exponent), 2.0**-600, 2.0**600))
