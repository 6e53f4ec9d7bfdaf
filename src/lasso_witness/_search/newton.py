"""Proximal Newton steps for a smooth convex loss with the ℓ1 penalty.

Each step minimises the penalty plus a quadratic model of the loss, on the support and the columns
that most violate optimality, and then backtracks until the objective falls.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy

from .._model.checked_loss import CheckedLoss, weighted_gram
from .._model.penalty import shrink
from .._model.problem import Problem
from .._model.rounding import EPS, rounding_level
from .._model.units import LARGEST_LAM
from .._support.arrays import Floats, Indices, Mask, Matrix
from .._support.warnings import ConvergenceWarning, warn
from .active_set import solve_quadratic

MAX_STEPS = 500
# The working set may double at each step, and always has room for this many new columns.
_MIN_NEWCOMERS = 20
# The curvature added to the model, as a share of the loss's own. It falls after a full step.
_FIRST_DAMPING, _MIN_DAMPING, _MAX_DAMPING = 1e-4, 1e-10, 1e10
# A step must achieve this share of the decrease that the model promises.
_SUFFICIENT_DECREASE = 0.1
_SHORTEST_STEP = 2.0**-200
# The estimate of the gradient's rounding is cautious, and may exceed a tiny penalty. The steps
# then go on until the dual vector is this accurate, or so many in a row fail to halve its error.
_DUAL_AIM = 1e-6
_MAX_STALLS = 8


@dataclass(frozen=True, eq=False)
class Objective:
    """``mean(loss(matrix·w)) + Σ price_j·|w_j| + ½ Σ ridge_j·w_j²``, in scaled units."""

    loss: CheckedLoss
    matrix: Matrix
    price: Floats
    ridge: Floats
    positive: Mask

    @classmethod
    def of(cls, problem: Problem, lam: float, columns: Indices) -> "Objective":
        """Restrict a problem to some columns, none of them excluded. ``lam`` is already scaled."""
        scaled, positive, k = problem.scaled, problem.penalty.positive, len(columns)
        return cls(
            CheckedLoss(scaled.loss, scaled.y, scaled.row_weight, scaled.offset),
            scaled.gather(columns).T,
            np.minimum(lam * (scaled.l1_weight[columns] / scaled.total), LARGEST_LAM),
            np.zeros(k) if scaled.ridge is None else scaled.ridge[columns] / scaled.total,
            np.zeros(k, dtype=bool) if positive is None else positive[columns],
        )

    def part(self, kept: Indices) -> "Objective":
        """Hold all but some of the coefficients at zero."""
        price, ridge, positive = self.price[kept], self.ridge[kept], self.positive[kept]
        return Objective(self.loss, self.matrix[:, kept], price, ridge, positive)

    def value(self, coef: Floats) -> float:
        """Return the objective, which may be infinite far from the solution."""
        penalty = self.price @ np.abs(coef) + (self.ridge * coef) @ coef / 2
        return float(self.loss.values(self.matrix @ coef).mean() + penalty)

    def gradient(self, coef: Floats, slopes: Floats | None = None) -> Floats:
        """Return the gradient of the loss and the ridge; pass the rows' ``slopes`` if known."""
        if slopes is None:
            slopes = self.loss.gradient(self.matrix @ coef)
        gradient: Floats = self.matrix.T @ slopes / len(slopes) + self.ridge * coef
        return gradient

    def violation(self, coef: Floats, gradient: Floats) -> Floats:
        """Return each column's distance from its optimality condition."""
        at_zero = shrink(np.where(self.positive, np.minimum(gradient, 0), gradient), self.price)
        return np.abs(np.where(coef == 0, at_zero, gradient + np.copysign(self.price, coef)))


class Descent(NamedTuple):
    """Where the steps ended, and the objective at the start and after each of them."""

    coef: Floats
    history: list[float]
    stationary: bool  # whether the optimality conditions hold to within rounding
    dual_error: float  # the largest violation in a penalised column, over that column's penalty


def minimise(
    objective: Objective, max_steps: int = MAX_STEPS, start: Floats | None = None
) -> Descent:
    """Descend from ``start`` or zero, and warn if the steps end short of a stationary point."""
    loss, (n, p) = objective.loss, objective.matrix.shape
    magnitudes, penalised = abs(objective.matrix), objective.price > 0
    aim = np.where(penalised, _DUAL_AIM * objective.price, np.inf)
    coef = np.zeros(p) if start is None else start.copy()
    prediction, damping = objective.matrix @ coef, _FIRST_DAMPING
    history, least_error, stalls = [objective.value(coef)], np.inf, 0
    if not np.isfinite(history[0]):
        msg = f"{loss.name}.value is not finite at coef = 0; rescale y, or correct the loss."
        raise ValueError(msg)
    while True:
        slopes, hessian = loss.gradient(prediction), loss.hessian(prediction)
        gradient, active = objective.gradient(coef, slopes), np.flatnonzero(coef)
        terms = magnitudes[:, active] @ np.abs(coef[active])
        scale = magnitudes.T @ loss.gradient_scale(slopes, hessian, terms) / n
        rounding = 4 * rounding_level(n, len(active)) * (scale + objective.ridge * np.abs(coef))
        violation = objective.violation(coef, gradient)
        stationary = bool(np.all(violation <= rounding))
        dual_error = float((violation[penalised] / objective.price[penalised]).max(initial=0.0))
        if stationary:
            stalls = 0 if dual_error < least_error / 2 else stalls + 1
            least_error = min(least_error, dual_error)
            if dual_error <= _DUAL_AIM or stalls == _MAX_STALLS:
                return Descent(coef, history, stationary, dual_error)
        if len(history) > max_steps:
            cause = f"did not converge in {max_steps} steps"
            break

        newcomers = np.flatnonzero((violation > np.minimum(rounding, aim)) & (coef == 0))
        ranking = np.argsort(-violation[newcomers] / scale[newcomers], kind="stable")
        chosen = newcomers[ranking[: max(_MIN_NEWCOMERS, len(active))]]
        working = np.union1d(np.union1d(active, chosen), np.flatnonzero(~penalised))
        part, start = objective.part(working), coef[working]
        gram = weighted_gram(part.matrix, _damped(loss, prediction, slopes, hessian, damping))
        gram += np.diag(part.ridge)
        linear = gram @ start - gradient[working]
        target = solve_quadratic(gram, linear, part.price, start, part.positive)

        noise = 8 * EPS * (np.abs(slopes) @ terms / n + np.abs(loss.values(prediction)).mean())
        line = _Line(part, start, target)
        length = line.backtrack(gradient[working], history[-1], noise)
        if length == 0:
            cause = "found no step that lowers the objective"
            break
        coef[working] = line.point(length)
        prediction = part.matrix @ coef[working]
        history.append(line.value(length))
        damping = damping / 10 if length == 1 else damping / length
        damping = min(max(damping, _MIN_DAMPING), _MAX_DAMPING)
    if not stationary:
        amount = f"; the dual vector is off by up to {dual_error:.2g}" if dual_error else ""
        warn(
            f"The proximal Newton solver {cause}{amount}. With your own loss, check that its "
            "gradient and hessian are the derivatives of its value.",
            ConvergenceWarning,
        )
    return Descent(coef, history, stationary, dual_error)


@dataclass(frozen=True, eq=False)
class _Line:
    """The segment from the current coefficients to the quadratic model's minimiser."""

    objective: Objective
    start: Floats
    target: Floats

    def point(self, length: float) -> Floats:
        return self.target if length == 1 else self.start + length * (self.target - self.start)

    def value(self, length: float) -> float:
        return self.objective.value(self.point(length))

    def backtrack(self, gradient: Floats, current: float, noise: float) -> float:
        """Halve the step until it lowers the objective enough; return its length, or 0."""
        promised = gradient @ (self.target - self.start)
        promised += self.objective.price @ (np.abs(self.target) - np.abs(self.start))
        # Near the solution the decrease is below the objective's rounding, and must not be judged.
        allowed, length = current + noise + 8 * EPS * abs(current), 1.0
        while length > _SHORTEST_STEP and not np.array_equal(self.point(length), self.start):
            if self.value(length) <= allowed + _SUFFICIENT_DECREASE * length * promised:
                return length if length == 1 else self._refine(length)
            length /= 2
        return 0.0

    def _refine(self, length: float) -> float:
        """Find the minimum along the step. It puts a Huber residual where it has curvature."""
        best = scipy.optimize.minimize_scalar(
            self.value, bounds=(0, 2 * length), options={"xatol": 1e-8 * length}
        )
        return float(best.x) if best.fun < self.value(length) else length


def _damped(
    loss: CheckedLoss, prediction: Floats, slopes: Floats, hessian: Floats, damping: float
) -> Floats:
    """Add curvature to every row, in the loss's own units, so that the model has a minimum."""
    typical = float((hessian if hessian.ndim == 1 else hessian.diagonal()).mean())
    if typical == 0:
        size = float(np.abs(loss.values(prediction)).mean())
        typical = float(slopes @ slopes) / len(slopes) / size if size > 0 else 1.0
    added = damping * typical * loss.weight
    return hessian + (added if hessian.ndim == 1 else np.diag(added))
