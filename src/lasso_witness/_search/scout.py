"""A cheap guess at a large support, so that the Gram matrix is formed once and on few columns.

The scout runs coordinate descent on the residual in single precision, with y and the columns
scaled to unit norm. A poor guess costs time and nothing else.
"""

import math
from abc import ABC, abstractmethod
from typing import TypeAlias

import numpy as np

from .._model.coded_gram import LEVELS
from .._model.jit import aligned
from .._model.operators import Dense, Streamed
from .._model.scaled import ScaledProblem
from .._support.arrays import Floats, Indices
from . import coded
from .shelf import NO_ROWS, Packed
from .shortlist import dual_sizes, most_promising
from .sweeps import sweep_pairs, sweeps

# Each column's threshold, ridge and least coefficient, for columns and a response of norm 1.
Prices: TypeAlias = tuple[Floats, Floats, Floats]

_MAX_ROUNDS = 12
# Sweeping this many times √p newcomers costs about as much as a pass over X.
_NEWCOMERS = 5
_LEAST_SPARE = 32
# Single-precision copies of one column in this many add 3% to an X of single bytes.
_STREAMED_SHARE = 128
# A coded copy has too few passes to repay it unless lam_max is this many times lam.
CODED_DEPTH = 8


class _Stock(ABC):
    """The columns as the sweeps read them, and the residual that the sweeps keep up to date."""

    # The dual sizes from which a column is swept, and from which it is handed on as a spare.
    sweep_level, spare_level = 0.8, 0.9
    # The scout stops when there is one violator for this many selected columns.
    few_violators = 7

    def __init__(self, scaled: ScaledProblem) -> None:
        self._scaled, self._length = scaled, coded.padded(scaled.n)
        self._root = None if scaled.row_weight is None else np.sqrt(scaled.row_weight)
        self._residual = aligned(self._length, np.float32)
        weighted = scaled.y if self._root is None else scaled.y * self._root
        self._residual[: scaled.n], self._residual[scaled.n :] = weighted / scaled.y_norm, 0

    @abstractmethod
    def sweep(self, columns: Indices, kept: Indices, prices: Prices, coef: Floats) -> None:
        """Improve ``coef`` on columns, the first of which were at the places ``kept`` last time."""

    def products(self) -> Floats:
        """Return the residual's products with every column."""
        plain = self._residual[: self._scaled.n].astype(np.float64) * self._scaled.y_norm
        if self._root is not None:
            plain /= np.where(self._root > 0, self._root, np.inf)
        products: Floats = self._scaled.guess(plain[None])[0]
        return products

    def final_products(self, violators: int, room: int, selected: int) -> Floats | None:
        """Return the swept columns' products, if it is safe to assume that no other violates."""
        return None

    def spares(self, violators: int, selected: int) -> int:
        """Return how many unselected columns are worth a place in the Gram matrix."""
        return min(2 * violators, selected)

    def _sweep_packed(self, packed: Packed, columns: Indices, prices: Prices, coef: Floats) -> None:
        unit, self._swept = 1 / self._scaled.norm[columns], np.empty(len(columns))
        sweeps(*packed, unit, *prices, coef, self._residual, self._swept)


class _CodedStock(_Stock):
    """A coarse copy of all of a dense X, which makes the later passes cheap."""

    sweep_level, spare_level, few_violators = 0.9, 0.94, 40

    def __init__(self, scaled: ScaledProblem) -> None:
        super().__init__(scaled)
        self._codes = coded.encode(scaled)
        self._unit = scaled.norm * (scaled.y_norm / LEVELS)

    def sweep(self, columns: Indices, kept: Indices, prices: Prices, coef: Floats) -> None:
        fill, visited = min(1.0, len(kept) / self._scaled.n), np.empty_like(columns)
        sweep_pairs(self._codes, columns, *prices, fill, coef, self._residual, visited)

    def products(self) -> Floats:
        return coded.correlate(self._codes, self._residual, self._unit)

    def spares(self, violators: int, selected: int) -> int:
        # One column too few would cost a second rough Gram matrix, whole.
        return super().spares(violators, selected) + selected // 16


class _DenseStock(_Stock):
    """Single-precision copies of the swept columns, padded with zeros to whole cache lines."""

    def __init__(self, scaled: ScaledProblem) -> None:
        super().__init__(scaled)
        self._stock = np.empty((0, self._length), dtype=np.float32)

    def sweep(self, columns: Indices, kept: Indices, prices: Prices, coef: Floats) -> None:
        self._sweep_packed(self._pack(columns, kept), columns, prices, coef)

    def _pack(self, columns: Indices, kept: Indices) -> Packed:
        scaled, new, length = self._scaled, columns[len(kept) :], self._length
        stock = aligned(len(columns) * length, np.float32).reshape(len(columns), length)
        stock[len(kept) :, scaled.n :] = 0.0
        self._stock.take(kept, axis=0, out=stock[: len(kept)], mode="clip")
        fresh = stock[len(kept) :, : scaled.n]
        for places, rows in scaled.X.tiles(len(new)):
            fresh[places, rows] = scaled.gather(new[places], rows)
        if self._root is not None:
            fresh *= self._root.astype(np.float32)
        self._stock = stock
        return Packed(stock.ravel(), NO_ROWS, length * np.arange(len(stock) + 1))


class _SparseStock(_Stock):
    """Sparse columns cost little in the Gram matrix, and their duals move in larger jumps."""

    sweep_level, spare_level = 0.6, 0.85

    def sweep(self, columns: Indices, kept: Indices, prices: Prices, coef: Floats) -> None:
        block = self._scaled.gather(columns)
        values = block.data if self._root is None else block.data * self._root[block.indices]
        packed = Packed.of_sparse(block, values.astype(np.float32))
        self._sweep_packed(packed, columns, prices, coef)

    def final_products(self, violators: int, room: int, selected: int) -> Floats | None:
        # Sparse columns barely interact: if every violator has had its turn, none is left.
        return self._swept if violators < min(room, selected // 2) else None

    def spares(self, violators: int, selected: int) -> int:
        return selected // 3


def _stock_for(scaled: ScaledProblem, size: Floats) -> _Stock:
    if not isinstance(scaled.X, Dense):
        return _SparseStock(scaled)
    repaid = coded.suits(scaled) and size.max() > CODED_DEPTH
    return _CodedStock(scaled) if repaid else _DenseStock(scaled)


def scout(
    scaled: ScaledProblem, lam: float, size: Floats, widest: float = math.inf
) -> tuple[Indices, Floats]:
    """Return the columns worth solving on, and rough coefficients for them.

    ``size`` is each column's dual size at zero, and is overwritten. The scout gives up once it
    has selected more than ``widest`` columns.
    """
    stock = _stock_for(scaled, size)
    columns = kept = np.empty(0, dtype=np.intp)
    coef, violators = np.empty(0), int(np.count_nonzero(size > 1))
    for _ in range(_MAX_ROUNDS):
        if violators <= len(kept) // stock.few_violators or np.count_nonzero(coef) > widest:
            break
        room = max(newcomers(scaled), len(kept))
        new = most_promising(scaled, size, stock.sweep_level, room)
        if not len(columns):
            new = np.concatenate([scaled.penalty.unpenalised, new])
        columns = np.concatenate([columns[kept], new])
        coef = np.concatenate([coef[kept], np.zeros(len(new))])
        unit = 1 / scaled.norm[columns]
        threshold = lam / scaled.y_norm * scaled.l1_weight[columns] * unit
        ridge = np.zeros(len(unit)) if scaled.ridge is None else scaled.ridge[columns] * unit**2
        stock.sweep(columns, kept, (threshold, ridge, scaled.penalty.lowest(columns)), coef)
        kept = ((coef != 0) | (threshold == 0)).nonzero()[0]
        if (products := stock.final_products(violators, room, len(kept))) is not None:
            size[columns], violators = scaled.penalty.dual_size(products, columns) / threshold, 0
        else:
            size = dual_sizes(scaled, stock.products(), lam)
        size[columns[kept]] = 0.0
        violators = violators and int(np.count_nonzero(size > 1))
    room = _LEAST_SPARE + stock.spares(violators, len(kept))
    near = most_promising(scaled, size, stock.spare_level, room)
    values = coef[kept] * scaled.y_norm / scaled.norm[columns[kept]]
    return np.concatenate([columns[kept], near]), np.concatenate([values, np.zeros(len(near))])


def newcomers(scaled: ScaledProblem, factor: float = _NEWCOMERS) -> int:
    """Return how many columns may join the sweeps at once, however few are selected."""
    count = int(factor * math.sqrt(scaled.p))
    if isinstance(scaled.X, Streamed):
        return min(count, max(_LEAST_SPARE, scaled.p // _STREAMED_SHARE))
    return count
