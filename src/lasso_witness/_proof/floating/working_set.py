"""A growing set of columns with their Gram matrix, which the verifier lends to the search.

All that leaves this module is read-only, and every request is checked, so the proof can rely on
the Gram matrix and the evaluations whatever the search does with them.
"""

from dataclasses import dataclass

import numpy as np

from ..._model.operators import BLOCK_ENTRIES
from ..._model.scaled import ScaledProblem
from ..._support.arrays import Floats, Indices, Matrix, read_only
from ..._support.memory import require_memory
from .cholesky import enlarge
from .loops import NO_COLUMNS, divide_by_penalties

MAX_COLUMNS = 20_000
# Strips of fewer rows than this make poor use of the matrix product.
LEAST_STRIP = 512
_NO_GRAM: Floats = read_only(np.empty((0, 0)))


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Coefficients checked against all the data; each array has one row for each vector of them.

    ``coefs`` and ``products`` cover ``columns``, and ``dual`` covers every column. All are in
    scaled units.
    """

    columns: Indices
    lams: Floats
    coefs: Floats
    predictions: Floats  # left empty for the squared loss
    residuals: Floats
    residual_norm: Floats  # an upper bound
    products: Floats
    dual: Floats
    inside: Floats  # the dual sizes on ``columns``
    outside: Floats  # the largest dual size outside them, and at least 0

    def take(self, rows: Indices) -> "Evaluation":
        """Keep some of the rows."""
        return Evaluation(self.columns, *(value[rows] for value in list(vars(self).values())[1:]))


class WorkingSet:
    """Distinct columns of A, the unpenalised ones first, with ``gram = AᵀA + ridge``."""

    def __init__(self, scaled: ScaledProblem) -> None:
        self.scaled = scaled
        self.columns: Indices = np.empty(0, dtype=np.intp)
        # A square buffer whose top left corner is the Gram matrix, and a read-only view of it.
        self._gram = self.gram = _NO_GRAM
        self._rank = np.zeros(scaled.width, np.intp)  # a column's place plus 1, or else 0
        self._blocks: list[Matrix] = []
        self._latest: Evaluation | None = None
        self.add(scaled.penalty.unpenalised)

    def __len__(self) -> int:
        return len(self.columns)

    def add(self, columns: Indices) -> None:
        """Append those of the columns that are not yet in the set."""
        scaled, old, columns = self.scaled, len(self), np.asarray(columns)
        if not len(columns):
            return
        if not 0 <= columns.min() <= columns.max() < scaled.width:
            msg = f"The columns are numbered from 0 to {scaled.width - 1}."
            raise IndexError(msg)
        new = columns[self._rank.take(columns) == 0].astype(np.intp)
        if np.count_nonzero(new[1:] <= new[:-1]):
            new = np.fromiter(dict.fromkeys(new.tolist()), np.intp)
        if not len(new):
            return
        self._require_room(old + len(new))
        self._rank[new] = np.arange(old + 1, old + len(new) + 1)
        self.columns = read_only(np.concatenate([self.columns, new]))
        try:
            self._take_in(old)
        except BaseException:
            vars(self).clear()  # a set that is half filled must never serve a proof
            raise

    def has_room_for(self, columns: Indices) -> bool:
        """Say whether the columns can be added within the limit."""
        return len(np.union1d(self.columns, columns)) <= MAX_COLUMNS

    def include(self, columns: Indices) -> Indices:
        """Add the columns that are missing, and return the places of all."""
        self.add(np.sort(columns))
        return self._rank.take(np.asarray(columns)) - 1

    def locate(self, columns: Indices) -> tuple[Indices | None, int]:
        """Return the columns' places, and how many places span them and the unpenalised ones.

        The places are None if the columns fill just that span, in order.
        """
        least, size = len(self.scaled.penalty.unpenalised), len(columns)
        if columns is self.columns or (
            size >= least and np.array_equal(columns, self.columns[:size])
        ):
            return None, size
        places = self.include(columns)
        return places, max(int(places.max(initial=-1)) + 1, least)

    def evaluate(self, lams: Floats, coefs: Floats) -> Evaluation:
        """Compute residuals (F4) and duals (F2) for coefficients on the set's first columns.

        This takes one pass over X, however many rows of coefficients there are.
        """
        scaled, (lams, coefs) = self.scaled, self._own_copies(lams, coefs)
        columns = self.columns if coefs.shape[1] == len(self) else self.columns[: coefs.shape[1]]
        residuals, predictions = self._residuals(coefs)
        dual = np.ascontiguousarray(scaled.correlate(residuals))
        (products, inside), outside = np.empty((2, *coefs.shape)), np.empty(len(lams))
        inverse, positive = scaled.inverse_l1_weight, scaled.penalty.positive
        per_column = (
            inverse[:1] if inverse.strides == (0,) else inverse,
            NO_COLUMNS if positive is None else positive,
        )
        divide_by_penalties(dual, lams, *per_column, columns, products, inside, outside)
        norms, inside = scaled.bound_norms(residuals), scaled.penalty.dual_size(inside, columns)
        arrays = lams, coefs, predictions, residuals, norms, products, dual, inside, outside
        self._latest = Evaluation(columns, *map(read_only, arrays))
        return self._latest

    def recall(self, lams: Floats, coefs: Floats) -> Evaluation:
        """Evaluate, without a pass over X if the latest evaluation has the same numbers. (V2)."""
        latest, (lams, coefs) = self._latest, self._own_copies(lams, coefs)
        if latest is not None and latest.coefs.shape[1] == coefs.shape[1]:
            if latest.lams.tobytes() != lams.tobytes():
                latest = latest.take((latest.lams == lams[:, None]).argmax(axis=1))
            if latest.lams.tobytes() == lams.tobytes() and (latest.coefs == coefs).all():
                return latest
        return self.evaluate(lams, coefs)

    def residuals(self, coefs: Floats) -> Floats:
        """Return the residuals alone, with no pass over X. No proof will use them."""
        return self._residuals(coefs)[0]

    def products(self, coef: Floats) -> Floats:
        """Return the products of one residual with the set's own columns. No proof uses them."""
        scaled, residual = self.scaled, self.residuals(coef[None])
        parts = [block @ scaled.weigh(residual[0]) for block in self._blocks]
        return np.concatenate([scaled.guess(residual)[0, self.columns]] if scaled.X.tall else parts)

    def hand_over(self, point: Evaluation) -> Floats:
        """Give up an evaluation's duals for a result to keep and to change, without a copy."""
        if point is self._latest:
            self._latest = None
        point.dual.flags.writeable = True
        return point.dual

    def _own_copies(self, lams: Floats, coefs: Floats) -> tuple[Floats, Floats]:
        """Copy a request into plain arrays, which neither broadcast nor hide any entry."""
        lams, coefs = np.array(lams, np.float64), np.array(coefs, np.float64, order="C")
        if coefs.ndim != 2 or lams.shape != coefs.shape[:1] or coefs.shape[1] > len(self):
            msg = "Give one penalty for each row of coefficients, on columns that are in the set."
            raise ValueError(msg)
        return lams, coefs

    def _require_room(self, size: int) -> None:
        if size > MAX_COLUMNS:
            msg = (
                f"The fit needs more than {MAX_COLUMNS} columns at once, the solver's limit; "
                "use a larger lam."
            )
            raise ValueError(msg)
        # The Gram matrix, and at least half of each of two factors.
        require_memory(2 * size**2, f"A fit on {size} columns", "use a larger lam")

    def _take_in(self, old: int) -> None:
        """Extend the Gram matrix by the columns from this place on. (F3)."""
        scaled, size = self.scaled, len(self)
        self._gram = gram = enlarge(self._gram, old, size)
        self.gram = read_only(gram.view())
        first = self._fill_gram(old)
        if scaled.ridge is not None:
            diagonal = np.arange(first, size)
            gram[diagonal, diagonal] += scaled.ridge[self.columns[first:]]

    def _fill_gram(self, old: int) -> int:
        """Fill in the products of the new columns; return the first place that was computed."""
        (self._stream_products if self.scaled.X.tall else self._store_products)(old)
        self._gram[:old, old : len(self)] = self._gram[old : len(self), :old].T
        return old

    def _residuals(self, coefs: Floats) -> tuple[Floats, Floats]:
        """Return the residuals, and the predictions if the loss needs them."""
        residuals = self.scaled.y[None].repeat(len(coefs), axis=0)
        self._subtract_fit(residuals, coefs)
        return residuals, np.empty((len(coefs), 0))

    def _subtract_fit(self, out: Floats, coefs: Floats) -> None:
        size, first = coefs.shape[1], 0
        if self.scaled.X.tall:
            out -= self.scaled.combine(self.columns[:size], coefs)
        for block in self._blocks:
            part = coefs[:, first : first + block.shape[0]]
            first += block.shape[0]
            if part.size:
                out -= part @ (block if first <= size else block[: part.shape[1]])

    def _keep(self, block: Matrix) -> None:
        """Keep new columns, joining small blocks while that is cheaper than a product with each."""
        blocks = self._blocks
        blocks.append(block)
        if len(blocks) > 1 and blocks[-2].size + blocks[-1].size <= BLOCK_ENTRIES:
            blocks[-2:] = [self.scaled.X.join(blocks[-2:])]

    def _store_products(self, old: int) -> None:
        """Fill the new rows of the Gram matrix, and keep the new columns."""
        scaled, new = self.scaled, self.scaled.gather(self.columns[old:])
        weighted, first = scaled.weigh(new), 0
        for block in [*self._blocks, new]:
            last = first + block.shape[0]
            scaled.X.cross(weighted, block, self._gram[old : len(self), first:last])
            first = last
        self._keep(new)

    def _stream_products(self, old: int) -> None:
        """Fill the new rows of the Gram matrix for tall X, where the set may be most of X."""
        scaled, size = self.scaled, len(self)
        # A block times itself takes half the work, which pays for repeating a few old rows.
        first = 0 if 2 * old <= size and scaled.row_weight is None else old
        total, part = np.zeros((2, size - first, size))
        for rows in scaled.X.strips(size, LEAST_STRIP):
            strip = scaled.gather(self.columns, rows)
            scaled.X.cross(scaled.weigh(strip[first:] if first else strip, rows), strip, part)
            total += part
        self._gram[old:size, :size] = total[old - first :]
