r"""The lasso restricted to a signed support, for every ``lam`` at once.

With :math:`G = X_S^\top X_S/n` invertible and signs :math:`z`, stationarity on :math:`S` gives the
coefficients ``a - lam*b`` and the dual vector ``d + c/lam``, where

    a = X_S⁺ y,    b = G⁻¹ z,    c = Xᵀ(y − X_S a)/n,    d = Xᵀ X_S b/n.

Each comes with a first-order estimate of its rounding error, so that a tie is reported as a tie
whichever way it rounds. The estimates scale with each column's units. They are not proofs.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import qr, solve_triangular

from .._model.operators import as_operator
from .._model.rounding import rounding_level
from .._support.arrays import Floats, Indices, Matrix, to_dense


class DependentColumnsError(np.linalg.LinAlgError):
    """``X[:, support]`` is rank deficient, to within rounding."""

    def __init__(self, column: int) -> None:
        super().__init__(column)
        self.column = column  # in the span of the columns before it


def factor(columns: Floats, support: Indices) -> tuple[Floats, Floats]:
    """Return ``Q`` and ``R⁻¹`` of ``columns = X[:, support]``, or raise DependentColumnsError."""
    n, k = columns.shape
    if k == 0:
        return np.zeros((n, 0)), np.zeros((0, 0))
    lengths = as_operator(columns).norms()
    lengths[lengths == 0] = 1.0
    Q, R = qr(columns / lengths, mode="economic", check_finite=False)
    limit = 8 * rounding_level(n, k)
    pivots = np.abs(np.diag(R))
    if k > n or pivots.min() <= limit:
        raise DependentColumnsError(int(support[np.argmax(np.append(pivots, 0.0) <= limit)]))
    inverse = solve_triangular(R, np.eye(k), check_finite=False)
    growth = np.abs(inverse).sum(axis=0)
    if not growth.max() * limit < 1:
        raise DependentColumnsError(int(support[np.argmin(growth * limit < 1)]))
    return Q, inverse / lengths[:, None]


def smallest_eigenvalue(inverse: Floats) -> float:
    """Return the smallest eigenvalue of ``RᵀR`` from ``R⁻¹``; it is accurate in mixed units."""
    return float(np.linalg.norm(inverse, 2) ** -2) if len(inverse) else np.inf


@dataclass(frozen=True)
class Interval:
    """The values of ``lam`` at which a signed support solves the lasso.

    ``lower`` and ``upper`` treat what is zero to within rounding as zero. Strictly between
    ``safe_lower`` and ``safe_upper`` every condition holds by more than its rounding error, so the
    solution there is also unique. A column is None where the end is 0 or infinity for no column's
    sake. A column that fails or ties at every ``lam`` makes ``upper`` zero.
    """

    lower: float
    upper: float
    lower_column: int | None
    upper_column: int | None
    lower_closed: bool  # an end is open if it is 0 or infinity, or a coefficient vanishes there
    upper_closed: bool
    safe_lower: float
    safe_upper: float
    tied: Indices  # columns on their boundary at every lam

    @property
    def empty(self) -> bool:
        """Whether no ``lam`` recovers the signs by more than rounding."""
        return not self.safe_lower < self.safe_upper

    def __contains__(self, lam: float) -> bool:
        return self.safe_lower < lam < self.safe_upper


@dataclass(frozen=True, eq=False)
class Rows:
    """``a`` and ``b``, one entry for each of ``support``; ``c`` and ``d``, one for each column."""

    support: Indices
    signs: Floats
    a: Floats
    b: Floats
    c: Floats
    d: Floats
    a_error: Floats
    b_error: Floats
    c_error: Floats
    d_error: Floats

    def coef(self, lam: float) -> Floats:
        """Return the stationary coefficients on the support; their signs may be wrong."""
        return self.a - lam * self.b

    def dual(self, lam: float) -> Floats:
        """Return the dual vector, of length p."""
        return self.d + self.c / lam

    def interval(self) -> Interval:
        """Intersect the conditions ``u + lam*v > 0``: one for each sign, two for other columns."""
        off = np.delete(np.arange(len(self.c)), self.support)
        columns = np.concatenate([self.support, off, off])
        u = np.concatenate([self.signs * self.a, -self.c[off], self.c[off]])
        v = np.concatenate([-self.signs * self.b, 1 - self.d[off], 1 + self.d[off]])
        u_error = np.concatenate([self.a_error, self.c_error[off], self.c_error[off]])
        v_error = np.concatenate([self.b_error, self.d_error[off], self.d_error[off]])
        safe_lowers, safe_uppers = half_lines(u - u_error, v - v_error)
        u[np.abs(u) <= u_error] = 0.0
        v[np.abs(v) <= v_error] = 0.0
        lowers, uppers = half_lines(u, v)
        tied = (u == 0) & (v == 0)
        # An outright failure is a better explanation than a tie.
        first, last = int(np.argmax(lowers)), int(np.argmin(np.where(tied, 5e-324, uppers)))

        def closed(end: float) -> bool:
            if not 0 < end < np.inf:
                return False
            return bool(np.all(self.signs * self.coef(end) > self.a_error + end * self.b_error))

        def blamed(row: int, end: float) -> int:
            """Where a coefficient vanishes just as a column enters, name the coefficient."""
            if row < len(self.support) or closed(end) or end == 0 or not safe_lower < safe_upper:
                return int(columns[row])
            slack = self.signs * self.coef(end) - self.a_error - end * self.b_error
            return int(self.support[np.argmin(slack)])

        safe_lower, safe_upper = float(safe_lowers.max()), float(safe_uppers.min())
        return Interval(
            lower=float(lowers[first]),
            upper=float(uppers[last]),
            lower_column=blamed(first, lowers[first]) if lowers[first] > 0 else None,
            upper_column=blamed(last, uppers[last]) if uppers[last] < np.inf else None,
            lower_closed=closed(lowers[first]),
            upper_closed=closed(uppers[last]),
            safe_lower=safe_lower,
            safe_upper=safe_upper,
            tied=np.unique(columns[tied]),
        )


def half_lines(u: Floats, v: Floats) -> tuple[Floats, Floats]:
    """Return the ends of ``{lam > 0 : u + lam*v > 0}`` entry by entry; (0, 0) if it is empty.

    ``u`` and ``v`` may have any shapes that broadcast, such as one row for each trial.
    """
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        root = -u / v
    lowers = np.where((u < 0) & (v > 0), root, 0.0)
    uppers = np.where((u > 0) & (v < 0), root, np.inf)
    return lowers, np.where((u > 0) | (v > 0), uppers, 0.0)


def signed_rows(X: Matrix, y: Floats, support: Indices, signs: Floats) -> Rows:
    """Solve the stationarity equations on ``support``, with one of ``signs`` for each column.

    ``X`` and ``y`` are validated, and passed through `rescale` if their units may be extreme.
    Raises DependentColumnsError if ``X[:, support]`` is rank deficient.
    """
    n = X.shape[0]
    Q, inverse = factor(to_dense(X[:, support]), support)
    projected, pulled = Q.T @ y, inverse.T @ signs
    a, b = inverse @ projected, n * (inverse @ pulled)
    residual, direction = y - Q @ projected, Q @ pulled
    c, d = (X.T @ np.column_stack([residual / n, direction])).T
    c[support], d[support] = 0.0, signs

    # The effect, to first order, of moving y and each column by `level` times its length.
    level = rounding_level(n, len(support))
    lengths = as_operator(X).norms()
    own, reach = lengths[support], np.linalg.norm(inverse, axis=1)
    coupling, condition = np.abs(inverse @ inverse.T) @ own, 1 + reach @ own
    fit_size, slope_size = np.linalg.norm(y) + own @ np.abs(a), own @ np.abs(b)
    residual_size, direction_size = np.linalg.norm(residual), np.linalg.norm(direction)
    return Rows(
        support,
        signs,
        a,
        b,
        c,
        d,
        a_error=level * (reach * fit_size + coupling * residual_size),
        b_error=level * (reach * slope_size + coupling * n * direction_size),
        c_error=level * lengths * (fit_size + condition * residual_size) / n,
        d_error=level * lengths * (slope_size / n + condition * direction_size),
    )
