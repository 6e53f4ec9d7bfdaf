"""The numbers behind the witness: a restricted solution, its dual vector, and their rounding."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .._fits.lasso import lasso
from .._model.problem import Problem
from .._model.rounding import rounding_level
from .._search.newton import Objective, minimise
from .._support.arrays import Floats, Matrix, to_dense
from .pattern import Pattern
from .restricted import (
    DependentColumnsError,
    InverseHessian,
    LeastSquares,
    Stationary,
    factor,
    factor_independent,
    solve_stationary,
    with_ridge,
)

# Where an unpenalised coefficient runs off to infinity, as it does for classes that its column
# separates, the curvature falls by a factor of e or more within the solution's estimated error.
_VANISHING_CURVATURE = 2.0


@dataclass(frozen=True, eq=False)
class Construction:
    """Steps 1 to 4, in scaled units, with coefficients for the pattern's columns and every dual."""

    objective: Objective  # of the restricted problem
    eigenvalue: float  # the smallest of the restricted Hessian, in the user's units
    dependent: int | None  # a column that makes the restricted design rank deficient
    flat: int | None  # a column along which the loss, nonetheless, has no curvature
    coef: Floats
    coef_error: Floats
    dual: Floats
    dual_error: Floats
    converged: bool = True


def construct(problem: Problem, pattern: Pattern, lam: float) -> Construction:
    """Solve the problem restricted to the pattern's columns, for a scaled ``lam``."""
    objective = Objective.of(problem, lam, pattern.columns)
    if problem.squared:
        return _for_squared_loss(problem, pattern, objective, lam)
    found = minimise(objective)
    return _assess(problem, pattern, objective, lam, found.coef, converged=found.stationary)


def _for_squared_loss(
    problem: Problem, pattern: Pattern, objective: Objective, lam: float
) -> Construction:
    """Try the true signs in the closed form, and turn to the solver only if they are wrong."""
    scaled, columns = problem.scaled, pattern.columns
    system, eigenvalue, dependent = LeastSquares(scaled, columns), 0.0, None

    def construction(point: Stationary, coef: Floats) -> Construction:
        errors = np.zeros(scaled.width)
        errors[point.pattern.columns] = point.coef_error(lam)
        dual, dual_error = point.dual(lam), point.dual_error(lam)
        return Construction(
            objective, eigenvalue, dependent, None, coef, errors[columns], dual, dual_error
        )

    try:
        Q, inverse = system.factor()
    except DependentColumnsError as error:
        dependent = error.column
    else:
        eigenvalue = InverseHessian.of(
            problem, pattern, inverse * scaled.total**0.5
        ).least_curvature
        point = solve_stationary(system, pattern, (Q, inverse))
        if pattern.penalty.allows(pattern.signs, columns).all() and np.all(
            point.sign_slack(lam) > 0
        ):
            return construction(point, point.coef(lam))

    weight = scaled.l1_weight[columns] / len(system.matrix)
    coef = lasso(
        system.matrix, system.response, lam, penalty_weight=weight, positive=objective.positive
    ).coef
    signs = np.zeros(scaled.width)
    signs[columns] = np.sign(coef)
    active = Pattern(problem.penalty, signs)
    try:
        point = solve_stationary(LeastSquares(scaled, active.columns), active)
    except DependentColumnsError:
        return _assess(problem, pattern, objective, lam, coef, converged=True)
    return construction(point, coef)


def _assess(
    problem: Problem,
    pattern: Pattern,
    objective: Objective,
    lam: float,
    coef: Floats,
    *,
    converged: bool,
) -> Construction:
    """Estimate, to first order, how far a computed restricted solution is from an exact one."""
    scaled, loss, columns = problem.scaled, objective.loss, pattern.columns
    matrix, level = to_dense(objective.matrix), rounding_level(scaled.n, len(columns))
    prediction, terms = matrix @ coef, np.abs(matrix) @ np.abs(coef)
    slopes, hessian = loss.gradient(prediction), loss.hessian(prediction)
    slope_errors = level * loss.gradient_scale(slopes, hessian, terms) / scaled.n
    gradient = objective.gradient(coef, slopes)
    rounding = slope_errors @ np.abs(matrix) + level * objective.ridge * np.abs(coef)

    def hessian_root(curvature: Floats) -> Floats:
        return with_ridge(_root_of(curvature)(matrix), objective.ridge)

    # Strong convexity: a stationarity residual r moves the solution by at most ‖r‖ in the norm of
    # the inverse Hessian. Flat directions leave the gradient as it is, so they are left out.
    sensitivity = _sensitivity(hessian_root(hessian))
    distance = float(sensitivity @ (objective.violation(coef, gradient) + rounding))
    coef_error = sensitivity * distance

    # Curvature counts only if it survives that error: a Huber residual may sit on its kink.
    shift = np.abs(matrix) @ coef_error + level * loss.prediction_scale(terms)
    least = most = hessian
    if hessian.ndim == 1 and converged:
        nearby = [hessian, loss.hessian(prediction - shift), loss.hessian(prediction + shift)]
        least, most = np.min(nearby, axis=0), np.max(nearby, axis=0)
    eigenvalue, flat = _least_curvature(problem, pattern, hessian_root(least), sensitivity)

    dual, dual_error = np.zeros((2, scaled.width))
    weigh = _root_of(most)
    for part in scaled.X.blocks(np.flatnonzero(problem.penalty.signed)):
        block = scaled.gather(part)
        weighted = weigh(block.T)
        lengths = np.sqrt((weighted * weighted).sum(axis=0))
        dual[part] = -(block @ slopes) / scaled.n
        dual_error[part] = abs(block) @ slope_errors + distance * lengths
    dual[columns] = -gradient
    dual_error[columns] += objective.ridge * coef_error
    penalties = lam * (pattern.divisors(scaled.l1_weight) / scaled.total)
    return Construction(
        objective,
        eigenvalue,
        _dependent_column(LeastSquares(scaled, columns)),
        flat,
        coef,
        coef_error,
        dual / penalties,
        dual_error / penalties,
        converged,
    )


def _root_of(hessian: Floats) -> Callable[[Matrix], Matrix]:
    """Return the map from ``X`` to a ``B`` with ``BᵀB = XᵀHX/n``."""
    n = len(hessian)
    if hessian.ndim == 1:
        return lambda X: X * np.sqrt(hessian / n)[:, None]
    values, vectors = np.linalg.eigh(hessian)
    values[values <= rounding_level(n, 0) * values[-1]] = 0.0
    return lambda X: (vectors * np.sqrt(values / n)).T @ X


def _sensitivity(hessian_root: Floats) -> Floats:
    """Return the root of the inverse Hessian's diagonal, with 0 for dependent columns."""
    kept, _, inverse = factor_independent(hessian_root)
    sensitivity = np.zeros(hessian_root.shape[1])
    sensitivity[kept] = np.linalg.norm(inverse, axis=1)
    return sensitivity


def _least_curvature(
    problem: Problem, pattern: Pattern, hessian_root: Floats, sensitivity: Floats
) -> tuple[float, int | None]:
    """Return the smallest eigenvalue of the least Hessian nearby, and a column that makes it 0.

    ``sensitivity`` is that of the Hessian at the computed solution itself.
    """
    try:
        inverse = factor(hessian_root, pattern.columns)[1]
    except DependentColumnsError as error:
        return 0.0, error.column
    vanishing = (inverse**2).sum(axis=1) > _VANISHING_CURVATURE * sensitivity**2
    runaways = pattern.columns[vanishing & ~problem.penalty.penalised[pattern.columns]]
    if len(runaways):
        return 0.0, int(runaways[-1])  # the intercept comes first, and is named only if alone
    return InverseHessian.of(problem, pattern, inverse).least_curvature, None


def _dependent_column(system: LeastSquares) -> int | None:
    try:
        system.factor()
    except DependentColumnsError as error:
        return error.column
    return None
