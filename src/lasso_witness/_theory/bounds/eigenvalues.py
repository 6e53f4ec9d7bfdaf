"""Extreme eigenvalues, and enclosures of them that need only row sums."""

from dataclasses import dataclass

import numpy as np

from ..._support.arrays import Floats, MatrixLike, Names, to_dense
from ..._support.matrices import read_square
from ..._support.results import Result, Table, label, public

# Up to this size a full decomposition beats an iterative one, even for a sparse matrix.
_DENSE_SIZE = 1000


@public("lasso_witness.bounds")
@dataclass(frozen=True, eq=False, repr=False)
class Gershgorin(Result):
    """Discs in the complex plane whose union holds every eigenvalue, in floating point.

    Attributes
    ----------
    centers, radii : ndarray, shape (k,)
        Each row's diagonal entry, and the sum of its other absolute entries.
    feature_names : tuple of str or None
    """

    centers: Floats
    radii: Floats
    feature_names: Names

    @property
    def lower(self) -> float:
        """A lower bound on the real part of every eigenvalue."""
        return float((self.centers - self.radii).min())

    @property
    def upper(self) -> float:
        """An upper bound on the real part of every eigenvalue."""
        return float((self.centers + self.radii).max())

    def _table(self) -> Table:
        discs = enumerate(zip(self.centers, self.radii, strict=True))
        return Table(
            "Gershgorin discs",
            facts=[("lower", self.lower), ("upper", self.upper)],
            header=("row", "center", "radius"),
            rows=[(label(self.feature_names, i), *disc) for i, disc in discs],
        )


def extreme_eigenvalues(matrix: MatrixLike) -> tuple[float, float]:
    r"""Return :math:`\phi_{\min}` and :math:`\phi_{\max}` of a symmetric matrix.

    They are the extremes of :math:`a^\top A a` over unit vectors. Both are accurate to rounding
    relative to the matrix's norm.

    Parameters
    ----------
    matrix : array_like or sparse matrix, shape (k, k)
        A large sparse matrix stays sparse.

    Examples
    --------
    >>> from lasso_witness import bounds
    >>> bounds.extreme_eigenvalues([[2, 1], [1, 2]])
    (1.0, 3.0)
    """
    A, _ = read_square(matrix, "matrix", symmetric=True)
    k = A.shape[0]
    if isinstance(A, np.ndarray) or k <= _DENSE_SIZE:
        values = np.linalg.eigvalsh(to_dense(A))
        return float(values[0]), float(values[-1])
    from scipy.sparse import eye_array
    from scipy.sparse.linalg import eigsh

    size = float(abs(A).sum(axis=1).max())
    if size == 0:
        return 0.0, 0.0
    # ARPACK's test is relative to the eigenvalue, so shift the spectrum away from zero.
    start = np.random.default_rng(0).standard_normal(k)
    shifted = A / size + 2 * eye_array(k)
    values = eigsh(shifted, 2, which="BE", v0=start, ncv=60, return_eigenvectors=False)
    return size * float(values.min() - 2), size * float(values.max() - 2)


def gershgorin(matrix: MatrixLike) -> Gershgorin:
    r"""Enclose the eigenvalues of a square matrix in discs around its diagonal entries.

    Every eigenvalue :math:`\phi` has :math:`|\phi - A_{ii}| \le \sum_{j \ne i} |A_{ij}|` for some
    row :math:`i`. For the Gram matrix of :math:`k` unit columns with coherence :math:`\mu`, this
    gives :math:`\phi_{\min} \ge 1 - (k - 1)\mu`.

    Parameters
    ----------
    matrix : array_like or sparse matrix, shape (k, k)

    Returns
    -------
    Gershgorin

    Examples
    --------
    >>> from lasso_witness import bounds
    >>> discs = bounds.gershgorin([[4, 1], [1, 2]])
    >>> discs.lower, discs.upper
    (1.0, 5.0)
    """
    from scipy.sparse import diags_array

    A, names = read_square(matrix, "matrix", symmetric=False)
    centers = A.diagonal()
    return Gershgorin(centers, abs(A - diags_array(centers)).sum(axis=1), names)
