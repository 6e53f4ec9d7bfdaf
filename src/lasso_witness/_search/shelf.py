"""Copies of the columns that a search is working on, laid out for its kernels."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np

from .._model.jit import aligned
from .._model.operators import Dense
from .._model.scaled import ScaledProblem
from .._proof.floating.working_set import LEAST_STRIP
from .._support.arrays import Floats, Indices, Mask, Matrix
from .active_set import zero_gram

NO_ROWS = np.empty(0, np.int32)


class Packed(NamedTuple):
    """Columns as in a CSC matrix; ``rows`` is empty if they are dense."""

    values: Any
    rows: Any
    starts: Any

    @classmethod
    def of_sparse(cls, block: Any, values: Any) -> "Packed":
        """Give other values to the entries of a sparse block."""
        return cls(values, block.indices.astype(np.int32, copy=False), block.indptr.astype(np.intp))


class Shelf(ABC):
    """A changing choice of columns, of which only the newcomers are read from X.

    Attributes
    ----------
    columns, block, packed
        Their indices, and two views of their entries.
    """

    block: Matrix
    packed: Packed

    def __init__(self, scaled: ScaledProblem) -> None:
        self._scaled = scaled
        self.columns: Indices = np.empty(0, dtype=np.intp)

    def replace(self, kept: Mask, new: Indices) -> Indices:
        """Keep some columns and append others; return the places that the kept ones had.

        The last of them move into the gaps, and the rest stay where they are.
        """
        places = np.arange(np.count_nonzero(kept))
        gaps = (~kept[: len(places)]).nonzero()[0]
        places[gaps] = len(places) + kept[len(places) :].nonzero()[0]
        self.columns = np.concatenate([self.columns[places], new])
        self._rearrange(places, gaps, new)
        return places

    @abstractmethod
    def gram(self, weights: Floats) -> Floats:
        """Return the columns' products with each other, under row weights, in a buffer."""

    @abstractmethod
    def _rearrange(self, places: Indices, gaps: Indices, new: Indices) -> None:
        """Bring the entries into line with ``columns``."""


class _DenseShelf(Shelf):
    def __init__(self, scaled: ScaledProblem) -> None:
        super().__init__(scaled)
        self._room: Floats = np.empty((0, scaled.n))

    def gram(self, weights: Floats) -> Floats:
        X, size, root = self._scaled.X, len(self.columns), np.sqrt(weights)
        gram = zero_gram(size)
        for rows in X.strips(size, LEAST_STRIP if X.tall else X.n):
            strip = self.block[:, rows] * root[rows]
            gram[:size, :size] += strip @ strip.T
        return gram

    def _rearrange(self, places: Indices, gaps: Indices, new: Indices) -> None:
        scaled, room, kept, size = self._scaled, self._room, len(places), len(self.columns)
        room[gaps] = room[places[gaps]]
        if size > len(room):
            # Memory that is never written costs nothing, so the room can be generous.
            self._room = aligned(min(3 * size, scaled.width) * scaled.n).reshape(-1, scaled.n)
            self._room[:kept] = room[:kept]
        self.block = self._room[:size]
        for part, rows in scaled.X.tiles(len(new)):
            self.block[kept:][part, rows] = scaled.gather(new[part], rows)
        self.packed = Packed(self.block.ravel(), NO_ROWS, scaled.n * np.arange(size + 1))


class _SparseShelf(Shelf):
    def gram(self, weights: Floats) -> Floats:
        size = len(self.columns)
        gram = zero_gram(size)
        self._scaled.X.cross(self.block * weights, self.block, gram[:size, :size])
        return gram

    def _rearrange(self, places: Indices, gaps: Indices, new: Indices) -> None:
        block = self._scaled.gather(new)
        self.block = self._scaled.X.join([self.block[places], block]) if len(places) else block
        self.packed = Packed.of_sparse(self.block, self.block.data)


def empty_shelf(scaled: ScaledProblem) -> Shelf:
    """Return the kind of shelf that suits X."""
    return (_DenseShelf if isinstance(scaled.X, Dense) else _SparseShelf)(scaled)
