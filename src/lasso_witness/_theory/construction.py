"""The numbers behind the witness: a restricted solution, its dual vector, and their rounding."""

from dataclasses import dataclass

import numpy as np

from .._model.checked_loss import CheckedLoss
from .._model.operators import as_operator
from .._model.penalty import shrink
from .._model.rounding import rounding_level
from .._support.arrays import Floats, Indices, Matrix, to_dense
from .restricted import (
    DependentColumnsError,
    Rows,
    factor,
    signed_rows,
    smallest_eigenvalue,
)


@dataclass(frozen=True, eq=False)
class Construction:
    """Steps 1 to 4. The coefficients are those on the support; the dual vector has length p."""

    eigenvalue: float  # the smallest of the restricted Hessian
    dependent: int | None  # a column that makes X[:, support] rank deficient
    flat: int | None  # a column along which the loss, nonetheless, has no curvature
    coef: Floats
    coef_error: Floats
    dual: Floats
    dual_error: Floats
    converged: bool = True


def for_squared_loss(
    X: Matrix, loss: CheckedLoss, lam: float, support: Indices, signs: Floats
) -> Construction:
    """Solve the restricted lasso, trying the true signs before the solver."""
    columns = to_dense(X[:, support])
    eigenvalue, dependent = _curvature(columns, support)

    def construction(rows: Rows, coef: Floats) -> Construction:
        coef_error = np.zeros(len(support))
        coef_error[coef != 0] = rows.a_error + lam * rows.b_error
        dual_error = rows.d_error + rows.c_error / lam
        return Construction(
            eigenvalue, dependent, None, coef, coef_error, rows.dual(lam), dual_error
        )

    if dependent is None:
        rows = signed_rows(X, loss.y, support, signs)
        if np.all(signs * rows.coef(lam) > rows.a_error + lam * rows.b_error):
            return construction(rows, rows.coef(lam))
    from .._fits.lasso import lasso

    coef = lasso(columns, loss.y, lam).coef
    try:
        rows = signed_rows(X, loss.y, support[coef != 0], np.sign(coef[coef != 0]))
    except DependentColumnsError:
        return _assess(X, loss, lam, support, coef, converged=True)
    return construction(rows, coef)


def for_any_loss(X: Matrix, loss: CheckedLoss, lam: float, support: Indices) -> Construction:
    """Solve the restricted problem by proximal Newton steps."""
    from .._fits.proximal_newton import minimise

    coef, _, converged = minimise(to_dense(X[:, support]), loss, np.full(len(support), lam))
    return _assess(X, loss, lam, support, coef, converged=converged)


def _assess(
    X: Matrix, loss: CheckedLoss, lam: float, support: Indices, coef: Floats, *, converged: bool
) -> Construction:
    """Estimate, to first order, how far a computed restricted solution is from an exact one."""
    n, columns = X.shape[0], to_dense(X[:, support])
    prediction, reach = columns @ coef, np.abs(columns) @ np.abs(coef)
    slopes, hessian = loss.gradient(prediction), loss.hessian(prediction)
    level = rounding_level(n, len(support))
    gradient = X.T @ slopes / n
    rounding = level * (abs(X).T @ loss.gradient_scale(slopes, hessian, reach)) / n
    own = gradient[support]
    residual = np.abs(np.where(coef == 0, shrink(own, lam), own + np.copysign(lam, coef)))

    # Strong convexity: a stationarity residual r moves the solution by at most ‖r‖ in the norm of
    # the inverse Hessian. Flat directions leave the gradient as it is, so they are left out.
    spread = _inverse_diagonal(_weighted(columns, hessian) / np.sqrt(n))
    energy = float(spread @ (residual + rounding[support]))
    coef_error = spread * energy

    # Curvature counts only if it survives that error: a Huber residual may sit on its kink.
    shift = np.abs(columns) @ coef_error + level * reach
    least = most = hessian
    if hessian.ndim == 1 and converged:
        nearby = [hessian, loss.hessian(prediction - shift), loss.hessian(prediction + shift)]
        least, most = np.min(nearby, axis=0), np.max(nearby, axis=0)
    dependent = _curvature(columns, support)[1]
    eigenvalue, flat = _curvature(_weighted(columns, least), support)
    dual_error = (rounding + energy * as_operator(_weighted(X, most)).norms() / np.sqrt(n)) / lam
    return Construction(
        eigenvalue, dependent, flat, coef, coef_error, -gradient / lam, dual_error, converged
    )


def _weighted(X: Matrix, hessian: Floats) -> Matrix:
    """Return ``B`` with ``BᵀB = XᵀHX``."""
    if hessian.ndim == 1:
        return X * np.sqrt(hessian)[:, None]
    values, vectors = np.linalg.eigh(hessian)
    values[values <= rounding_level(len(values), 0) * values[-1]] = 0.0
    return (vectors * np.sqrt(values)).T @ X


def _curvature(columns: Floats, support: Indices) -> tuple[float, int | None]:
    """Return the smallest eigenvalue of ``columnsᵀ·columns/n``, and a column that makes it 0."""
    try:
        return smallest_eigenvalue(factor(columns, support)[1]) / len(columns), None
    except DependentColumnsError as error:
        return 0.0, error.column


def _inverse_diagonal(columns: Floats) -> Floats:
    """Return the root of the inverse Gram matrix's diagonal, with 0 for dependent columns."""
    kept, spread = np.arange(columns.shape[1]), np.zeros(columns.shape[1])
    while True:
        try:
            spread[kept] = np.linalg.norm(factor(columns[:, kept], kept)[1], axis=1)
        except DependentColumnsError as error:
            kept = kept[kept != error.column]
        else:
            return spread
