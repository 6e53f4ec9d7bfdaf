"""A growing set of columns with their Gram matrix, shared by the solver and the proof.

Only this module writes the Gram matrix and the evaluations, so the proof can rely on them.
"""

from dataclasses import dataclass

import numpy as np

from ..._model.scaled import ScaledProblem
from ..._support.arrays import Floats, Indices, Matrix, to_dense
from .cholesky import square_buffer

MAX_COLUMNS = 20_000
_MERGE_ENTRIES = 2**17


def enlarge(matrix: Floats, used: int, needed: int) -> Floats:
    """Return a square buffer with room for ``needed`` rows, keeping the part in use."""
    if needed <= len(matrix):
        return matrix
    larger = square_buffer(needed + min(needed // 4, 256) + 32)
    larger[:used, :used] = matrix[:used, :used]
    return larger


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Candidate coefficients checked against all the data; each array has one row a candidate.

    ``coefs`` and ``products`` cover the working set's ``columns``, and ``dual`` every column.
    """

    columns: Indices
    lams: Floats
    coefs: Floats
    residuals: Floats
    residual_norm: Floats  # an upper bound
    products: Floats
    dual: Floats
    outside: Floats  # the largest |dual| outside the working set

    def take(self, rows: Indices) -> "Evaluation":
        """Keep some of the candidates."""
        return Evaluation(self.columns, *(value[rows] for value in list(vars(self).values())[1:]))


class WorkingSet:
    """Columns of A in the order added, with ``gram = AᵀA + ridge``.

    For tall X, a ``stride`` above 1 sums the Gram matrix over only that share of the rows. It is
    then of no use to a solver, but its eigenvalues still bound the full one's from below.
    """

    def __init__(self, floats: ScaledProblem, stride: int = 1) -> None:
        self.floats, self._stride = floats, stride
        self.columns: Indices = np.empty(0, dtype=np.intp)
        self.gram: Floats = np.empty((0, 0))
        self._blocks: list[Matrix] = []

    def __len__(self) -> int:
        return len(self.columns)

    def add(self, columns: Indices) -> None:
        """Append columns that are not yet in the set."""
        floats, old = self.floats, len(self)
        size = old + len(columns)
        if size == old:
            return
        if size > MAX_COLUMNS:
            msg = (
                f"The fit needs more than {MAX_COLUMNS} columns at once, the solver's limit; "
                "use a larger lam."
            )
            raise ValueError(msg)
        self.gram = enlarge(self.gram, old, size)
        self.columns = np.concatenate([self.columns, columns])
        (self._stream_products if floats.X.tall else self._store_products)(old)  # (F3)
        self.gram[:old, old:size] = self.gram[old:size, :old].T
        if floats.ridge is not None:
            diagonal = np.arange(old, size)
            self.gram[diagonal, diagonal] += floats.ridge[columns]

    def include(self, columns: Indices) -> Indices:
        """Add those of some distinct columns that are missing, and return the places of all."""
        self.add(np.sort(columns[~np.isin(columns, self.columns, kind="table")]))
        order = self.columns.argsort()
        return order[self.columns.searchsorted(columns, sorter=order)]

    def evaluate(self, lams: Floats, coefs: Floats) -> Evaluation:
        """Compute the candidates' residuals (F4) and duals (F2), in one pass over X.

        Columns added since the coefficients were found count as outside the set.
        """
        floats, size = self.floats, coefs.shape[1]
        columns = self.columns[:size]
        residuals = floats.y[None].repeat(len(lams), axis=0)
        if floats.X.tall:
            residuals -= floats.combine(columns, coefs)
        first = 0
        for block in self._blocks:
            part = coefs[:, first : (first := first + block.shape[0])]
            if part.size:
                residuals -= part @ (block if first <= size else block[: part.shape[1]])
        dual = floats.correlate(residuals)
        products = dual[:, columns]
        dual *= floats.inverse_l1_weight
        dual *= 1 / lams[:, None]
        inside = dual[:, columns]
        dual[:, columns] = 0.0
        outside = np.maximum(dual.max(axis=1), -dual.min(axis=1))
        dual[:, columns] = inside
        norms = floats.bound_norms(residuals)
        return Evaluation(columns, lams, coefs, residuals, norms, products, dual, outside)

    def _store_products(self, old: int) -> None:
        """Fill the new rows of the Gram matrix, and keep the new columns."""
        floats, blocks = self.floats, self._blocks
        blocks.append(floats.gather(self.columns[old:]))
        weighted, first = floats.weigh(blocks[-1]), 0
        for block in blocks:
            target = self.gram[old : len(self), first : (first := first + block.shape[0])]
            if isinstance(floats.X.matrix, np.ndarray):
                np.matmul(weighted, block.T, out=target)
            else:
                target[:] = to_dense(weighted @ block.T)
        # Join small blocks while that is cheaper than a product with each.
        if len(blocks) > 1 and blocks[-2].size + blocks[-1].size <= _MERGE_ENTRIES:
            if isinstance(floats.X.matrix, np.ndarray):
                blocks[-2:] = [np.concatenate(blocks[-2:])]
            else:
                from scipy.sparse import vstack

                blocks[-2:] = [vstack(blocks[-2:], format="csr")]

    def _stream_products(self, old: int) -> None:
        """Fill the new rows of the Gram matrix for tall X, where the set may be most of X."""
        floats, size = self.floats, len(self)
        total = np.zeros((size - old, size))
        for rows in list(floats.X.strips(size, 512))[:: self._stride]:
            strip = floats.gather(self.columns, rows)
            total += floats.weigh(strip[old:], rows) @ strip.T
        self.gram[old:size, :size] = total
