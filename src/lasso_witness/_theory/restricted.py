"""The lasso restricted to a signed support, for every ``lam`` at once.

Without options, and with ``G = X_SᵀX_S/n`` invertible, stationarity on S with the signs z gives the
coefficients ``a − lam·b`` and the dual vector ``d + c/lam``, where

    a = X_S⁺ y,    b = G⁻¹ z,    c = Xᵀ(y − X_S a)/n,    d = Xᵀ X_S b/n.

The options leave this form as it is. Rows are multiplied by the roots of their weights, the ridge
adds one row for each column, and z is multiplied by each column's penalty, which may be zero.

Each number comes with a first-order estimate of its rounding error, so that a tie is reported as a
tie whichever way it rounds. The estimates scale with each column's units. They are not proofs.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import norm, qr, solve_triangular

from .._model.operators import as_operator
from .._model.problem import Problem
from .._model.rounding import FLOOR, rounding_level
from .._model.scaled import ScaledProblem
from .._model.units import times_power
from .._support.arrays import Floats, Indices, to_dense
from .._support.memory import require_room_to_factor
from .pattern import Pattern

# A column counts as dependent if it is within so many rounding errors of the others' span.
DEPENDENT = 8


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
    limit = DEPENDENT * rounding_level(n, k)
    pivots = np.abs(np.diag(R))
    if k > n or pivots.min() <= limit:
        raise DependentColumnsError(int(support[np.argmax(np.append(pivots, 0.0) <= limit)]))
    inverse = solve_triangular(R, np.eye(k), check_finite=False)
    growth = np.abs(inverse).sum(axis=0)
    if not growth.max() * limit < 1:
        raise DependentColumnsError(int(support[np.argmin(growth * limit < 1)]))
    return Q, inverse / lengths[:, None]


def factor_independent(columns: Floats) -> tuple[Indices, Floats, Floats]:
    """Drop each column that depends on those before it; return the rest, with their `factor`."""
    kept = np.arange(columns.shape[1])
    while True:
        try:
            return kept, *factor(columns[:, kept], kept)
        except DependentColumnsError as error:
            kept = kept[kept != error.column]


def with_ridge(rows: Floats, ridge: Floats) -> Floats:
    """Append the rows that add ``ridge`` to the diagonal of the Gram matrix."""
    return np.vstack([rows, np.diag(np.sqrt(ridge))]) if ridge.any() else rows


def half_lines(u: Floats, v: Floats) -> tuple[Floats, Floats]:
    """Return the ends of ``{lam > 0 : u + lam*v > 0}`` entry by entry; (0, 0) if it is empty.

    ``u`` and ``v`` may have any shapes that broadcast, such as one row for each trial.
    """
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        root = -u / v
    lowers = np.where((u < 0) & (v > 0), root, 0.0)
    uppers = np.where((u > 0) & (v < 0), root, np.inf)
    return lowers, np.where((u > 0) | (v > 0), uppers, 0.0)


@dataclass(frozen=True, eq=False)
class InverseHessian:
    """The inverse of a restricted Hessian in the user's units: ``root·rootᵀ·4**exponent``.

    The exponent is kept apart, since squaring extreme units would overflow.
    """

    root: Floats
    exponent: int = 0

    @classmethod
    def of(cls, problem: Problem, pattern: Pattern, root: Floats) -> "InverseHessian":
        """Convert ``R⁻¹``, where ``RᵀR`` is the scaled Hessian on the pattern's columns.

        Leaving out the rows of the free columns minimises over them. Under ``standardize``, each
        coefficient is measured in its column's standard deviations.
        """
        support, scale, units = pattern.support, problem.penalty.scale, problem.scaled.units
        fractions, powers = np.frexp(np.ones(len(support)) if scale is None else scale[support])
        exponents = powers + units.coef_exponents(support) - units.y
        common = int(exponents.max()) if len(support) else 0
        return cls(
            root[pattern.judged] * times_power(fractions, exponents - common)[:, None], common
        )

    @property
    def least_curvature(self) -> float:
        """The Hessian's smallest eigenvalue. The inverse gives it accurately in any units."""
        if len(self.root) == 0:
            return np.inf
        return float(times_power(np.linalg.norm(self.root, 2) ** -2, -2 * self.exponent))


class LeastSquares:
    """Some columns of a scaled problem, as plain least squares on ``matrix`` and ``response``."""

    def __init__(self, scaled: ScaledProblem, columns: Indices) -> None:
        require_room_to_factor(scaled.n, len(columns))
        self.scaled, self.columns = scaled, columns
        self.level = max(rounding_level(scaled.n, len(columns)), scaled.product_error)
        # The proof's norms have a floor, but a column of zeros has no rounding error at all.
        self.lengths = np.where(scaled.norm > FLOOR, scaled.norm, 0.0)
        self.roots = np.ones(scaled.n) if scaled.row_weight is None else np.sqrt(scaled.row_weight)
        self.matrix = (to_dense(scaled.gather(columns)) * self.roots).T
        if scaled.ridge is not None:
            self.matrix = with_ridge(self.matrix, scaled.ridge[columns])
        self.response = np.zeros(len(self.matrix))
        self.response[: scaled.n] = scaled.y * self.roots

    def factor(self) -> tuple[Floats, Floats]:
        """Return ``Q`` and ``R⁻¹``, or raise DependentColumnsError."""
        return factor(self.matrix, self.columns)

    def correlate(self, vectors: Floats) -> Floats:
        """Return the products of vectors (rows as long as ``response``) with the other columns.

        The rows of the ridge are zero in those columns. The entries for ``columns`` are not valid.
        """
        unweighted = vectors[:, : self.scaled.n] / np.where(self.roots > 0, self.roots, 1.0)
        return self.scaled.correlate(unweighted)


@dataclass(frozen=True, eq=False)
class Stationary:
    """``a`` and ``b`` for each of the pattern's columns, and ``c`` and ``d`` for every column."""

    pattern: Pattern
    a: Floats
    b: Floats
    c: Floats
    d: Floats
    a_error: Floats
    b_error: Floats
    c_error: Floats
    d_error: Floats

    def coef(self, lam: float) -> Floats:
        """Return the stationary coefficients; their signs may be wrong."""
        return self.a - lam * self.b

    def coef_error(self, lam: float) -> Floats:
        """Estimate the rounding error of `coef`."""
        return self.a_error + lam * self.b_error

    def dual(self, lam: float) -> Floats:
        """Return the dual vector."""
        return self.d + self.c / lam

    def dual_error(self, lam: float) -> Floats:
        """Estimate the rounding error of `dual`."""
        return self.d_error + self.c_error / lam

    def sign_slack(self, lam: float) -> Floats:
        """Return by how much more than rounding each coefficient on the support has its sign."""
        return (self.pattern.signs * self.coef(lam) - self.coef_error(lam))[self.pattern.judged]


def solve_stationary(
    system: LeastSquares, pattern: Pattern, factors: tuple[Floats, Floats] | None = None
) -> Stationary:
    """Solve the stationarity equations with the pattern's signs, or raise DependentColumnsError."""
    scaled, columns, y = system.scaled, pattern.columns, system.response
    Q, inverse = factors or system.factor()
    projected, pulled = Q.T @ y, inverse.T @ (scaled.l1_weight[columns] * pattern.signs)
    a, b = inverse @ projected, inverse @ pulled
    residual, direction = y - Q @ projected, Q @ pulled
    divisors = pattern.divisors(scaled.l1_weight)
    c, d = system.correlate(np.array([residual, direction])) / divisors
    c[columns], d[columns] = 0.0, pattern.signs * scaled.penalty.penalised[columns]

    # The effect, to first order, of moving y and each column by `level` times its length.
    level, lengths = system.level, system.lengths
    own, sensitivity = lengths[columns], np.linalg.norm(inverse, axis=1)
    coupling, condition = np.abs(inverse @ inverse.T) @ own, 1 + sensitivity @ own
    fit_size, slope_size = np.linalg.norm(y) + own @ np.abs(a), own @ np.abs(b)
    # SciPy's norm does not square its entries, which carry the penalty's weights.
    residual_size, direction_size = np.linalg.norm(residual), norm(direction, check_finite=False)
    return Stationary(
        pattern,
        a,
        b,
        c,
        d,
        a_error=level * (sensitivity * fit_size + coupling * residual_size),
        b_error=level * (sensitivity * slope_size + coupling * direction_size),
        c_error=level * lengths * (fit_size + condition * residual_size) / divisors,
        d_error=level * lengths * (slope_size + condition * direction_size) / divisors,
    )
