"""How the columns off a support lean on those in it, from a design or a covariance matrix."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack, solve_triangular

from .._model.operators import as_operator
from .._model.rounding import rounding_level
from .._support.arrays import Floats, Indices, Matrix, Names, to_dense
from .._support.results import describe
from .restricted import DependentColumnsError, factor, smallest_eigenvalue


@dataclass(frozen=True, eq=False)
class Geometry:
    """With ``G`` the Gram or covariance matrix on the support, and ``A`` its rows off it."""

    support: Indices
    off: Indices
    eigenvalue: float  # the smallest of G
    inverse: Floats  # G⁻¹
    regression: Floats  # A G⁻¹: each row regresses a column off the support on those in it
    error: Floats  # an estimate of the rounding error of each such row's ℓ1 norm

    @property
    def row_sums(self) -> Floats:
        """The ℓ1 norm of each row of ``regression``."""
        sums: Floats = np.abs(self.regression).sum(axis=1)
        return sums

    @property
    def incoherent(self) -> bool:
        """Whether mutual incoherence holds by more than rounding."""
        return bool(np.all(self.row_sums + self.error < 1))


def geometry(matrix: Matrix, support: Indices, *, covariance: bool = False) -> Geometry:
    """Measure a validated design or covariance matrix, or raise DependentColumnsError."""
    n, k = matrix.shape[0], len(support)
    off = np.delete(np.arange(matrix.shape[1]), support)
    if covariance:
        lengths, level = np.sqrt(matrix.diagonal()), rounding_level(k, k)
        root = _inverse_root(matrix[np.ix_(support, support)], support)
        regression = matrix[np.ix_(off, support)] @ root @ root.T
    else:
        lengths, level = as_operator(matrix).norms() / np.sqrt(n), rounding_level(n, k)
        Q, root = factor(to_dense(matrix[:, support]), support)
        regression, root = (matrix.T @ (Q @ root.T))[off], root * np.sqrt(n)
    inverse, own = root @ root.T, lengths[support]
    error = level * (lengths[off] + np.abs(regression) @ own) * (np.abs(inverse) @ own).sum()
    return Geometry(support, off, smallest_eigenvalue(root), inverse, regression, error)


def require_geometry(
    matrix: Matrix, support: Indices, names: Names, *, covariance: bool = False
) -> Geometry:
    """Return `geometry`, or explain to the user why it is undefined."""
    try:
        return geometry(matrix, support, covariance=covariance)
    except DependentColumnsError as error:
        msg = (
            f"On the support, {describe(names, error.column)} is zero or depends on the columns "
            "before it, so their Gram matrix has no inverse; drop the dependent columns."
        )
        raise ValueError(msg) from None


def _inverse_root(block: Floats, support: Indices) -> Floats:
    """Return ``R⁻¹`` for the Cholesky factor ``R`` of a covariance block."""
    k = len(block)
    if k == 0:
        return block
    lengths = np.sqrt(block.diagonal())
    lengths[lengths == 0] = 1.0
    R, failed_at = lapack.dpotrf(block / np.outer(lengths, lengths))
    good = failed_at - 1 if failed_at else k
    inverse = solve_triangular(R[:good, :good], np.eye(good)) if good else np.zeros((0, 0))
    sound = np.abs(inverse).sum(axis=0) ** 2 * 8 * rounding_level(k, k) < 1
    if failed_at or not sound.all():
        raise DependentColumnsError(int(support[np.argmin(np.append(sound, False))]))
    root: Floats = inverse / lengths[:, None]
    return root
