"""Any sparse matrix as one CSC matrix with sorted rows and no repeated entries."""

from typing import Any

import numpy as np
import scipy

from .arrays import Matrix


def canonical_csc(X: Any) -> Matrix:
    """Return the matrix that ``X.toarray()`` gives, sharing X's memory where possible.

    SciPy caches whether a matrix is sorted and free of repeats, and code that edits the arrays
    leaves that answer stale. So only the arrays are taken from X, into a new object.
    """
    if X.format in ("csc", "csr"):
        _require_indices_in_range(X)
        compressed = getattr(scipy.sparse, f"{X.format}_array")
        matrix = compressed((X.data, X.indices, X.indptr), shape=X.shape).tocsc()
        if _is_canonical(matrix):
            matrix.has_canonical_format = True
            return matrix.astype(np.float64, copy=False)
    entries = X.tocoo(copy=False)
    matrix = scipy.sparse.csc_array((entries.data, entries.coords), shape=X.shape)
    if matrix.nnz < entries.nnz:
        # SciPy has added the repeats in no fixed order; toarray adds them as they are stored.
        places = np.ravel_multi_index(entries.coords, X.shape, order="F")
        matrix.data[:] = 0
        np.add.at(matrix.data, np.unique(places, return_inverse=True)[1], entries.data)
    return matrix.astype(np.float64, copy=False)


def _require_indices_in_range(X: Any) -> None:
    """Check what SciPy's constructor does not, since compiled loops would read outside X."""
    starts, limit = X.indptr, X.shape[X.format == "csr"]
    # Read without a sign, a negative index is a huge one.
    indices = X.indices[: starts[-1]].view(f"u{X.indices.itemsize}")
    if (len(indices) and indices.max() >= limit) or (starts[1:] < starts[:-1]).any():
        msg = (
            f"The sparse matrix is damaged: its indices must be from 0 to {limit - 1}, "
            "and its indptr must never fall."
        )
        raise ValueError(msg)


def _is_canonical(matrix: Any) -> bool:
    """Say whether the rows rise strictly in each column, several times as fast as SciPy does."""
    rows, starts = matrix.indices, matrix.indptr
    rising = np.ones(len(rows) + 1, dtype=bool)
    np.greater(rows[1:], rows[:-1], out=rising[1:-1])
    rising[starts] = True
    return bool(rising.all())
