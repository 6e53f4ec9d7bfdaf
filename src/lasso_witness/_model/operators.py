"""X as the rest of the package sees it. Only this module knows how its entries are stored.

A *block* holds some columns, one to a row. It is an array if X is dense and a sparse matrix if X
is sparse, so callers use only what both have: ``@``, ``*``, ``.T``, slicing and ``to_dense``.
"""

import copy
from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import scipy

from .._support.arrays import Floats, Indices, Mask, Matrix, read_only, to_dense
from .._support.streams import RescaledStream, Stream
from . import dense_sums, sparse_sums
from .jit import LINE_FLOATS

# A piece of X with this many entries stays in the processor's cache while it is used.
BLOCK_ENTRIES = 2**17
ALL_ROWS = slice(None)
# Below this many entries, a copy of a tall X costs less than reading it in strips.
_TALL_ENTRIES = 2**20
_TALL_RATIO = 8
# The BLAS runs at half its speed on the Gram matrix of so few columns, if they are long.
_SMALL_GRAM, _LEAST_GRAM_ENTRIES = 128, 2**14
_FEW_USED = 4  # in rows, picking out the entries pays if fewer than one in so many are needed
_RUN = 2**16  # sparse columns whose indices are converted at once
_STREAMED_RUN = 2**19  # entries of a stream that are laid out by columns at once
_MOST_SPARSE_ROWS = 2**31  # kernels number the rows with 32 bits


def slices(length: int, size: int) -> Iterator[slice]:
    """Cut a range into runs of about the given size."""
    size = max(4, size)
    return (slice(first, first + size) for first in range(0, length, size))


class Operator(ABC):
    """A validated matrix with n rows and p columns, which is never changed.

    Attributes
    ----------
    matrix
        The entries, for textbook code that needs only ``@`` and ``.T``. If X is streamed, asking
        for them makes a float64 copy.
    stored
        The entries as `read_matrix` gave them, for choosing rows or columns without that copy.
    computed
        Whether a pass over X computes every column, which takes far longer than `guess` does.
    fill
        The share of the entries that are stored.
    tall
        Whether a working set of columns would be a copy of much of a large X.
    """

    fill: float
    tall: bool
    computed = False
    _column_cost: int  # the numbers that one gathered column takes

    def __init__(self, matrix: Matrix) -> None:
        self.matrix, self._transpose = matrix, matrix.T
        self.stored = matrix
        self.n: int = matrix.shape[0]
        self.p: int = matrix.shape[1]

    def blocks(self, columns: Indices) -> Iterator[Indices]:
        """Split columns into groups that are small enough to gather."""
        return (columns[part] for part in slices(len(columns), BLOCK_ENTRIES // self._column_cost))

    def strips(self, width: int, least: int) -> Iterator[slice]:
        """Split the rows into runs that are small enough to gather for so many columns."""
        return slices(self.n, max(least, BLOCK_ENTRIES // max(width, 1)))

    def tiles(self, width: int) -> Iterator[tuple[slice, slice]]:
        """Split so many columns, and the rows, into pieces that follow the order of storage."""
        return ((part, ALL_ROWS) for part in slices(width, BLOCK_ENTRIES // self._column_cost))

    def maxima(self) -> Floats:
        """Return the largest absolute entry of each column."""
        highest, lowest = to_dense(self.matrix.max(axis=0)), to_dense(self.matrix.min(axis=0))
        largest: Floats = np.maximum(highest, -lowest).ravel() + 0.0
        return largest

    def combine(self, coefs: Floats) -> Floats:
        """Return ``X·coef`` for each row of coefficients."""
        fitted: Floats = coefs @ self._transpose
        return fitted

    def combine_shifted(self, columns: Indices, shift: Floats, coefs: Floats) -> Floats:
        """Return ``coefs @ gather(columns, shift)`` for distinct columns, without a large copy."""
        strips = self.strips(len(columns), 256) if self.tall else [ALL_ROWS]
        return np.hstack([coefs @ self.gather(columns, shift, rows) for rows in strips])

    def guess(self, vectors: Floats) -> Floats:
        """Do as `correlate` for a search, in the quickest way and with no bound on the error."""
        return self.correlate(vectors)

    @abstractmethod
    def correlate(self, vectors: Floats) -> Floats:
        """Return the products of each vector (a row) with every column."""

    @abstractmethod
    def norms(self) -> Floats:
        """Return the Euclidean norm of each column; the squares must not overflow."""

    @abstractmethod
    def survey(self, weights: Floats | None, vector: Floats) -> tuple[Floats, Floats]:
        """Return the columns' weighted sums of squares and plain products with a vector.

        X is read from memory once. Squaring comes before weighing, so that a huge entry shows even
        in a row of no weight. The weighing avoids the BLAS, whose threads may read a subnormal
        weight as zero.
        """

    @abstractmethod
    def gather(self, columns: Indices, shift: Floats | None, rows: slice = ALL_ROWS) -> Matrix:
        """Return a block of ``X[:, j] − shift[j]``. With a shift, column p is all ones.

        ``rows`` must come from `tiles`, or from `strips` if X is tall.
        """

    @abstractmethod
    def cross(self, left: Matrix, right: Matrix, out: Floats) -> None:
        """Write the products of the columns in two blocks into ``out``."""

    @abstractmethod
    def join(self, blocks: list[Matrix]) -> Matrix:
        """Make one block of several."""

    @abstractmethod
    def column(self, j: int) -> tuple[Indices, Floats]:
        """Return the rows in which a column has stored entries, in order, and those entries."""

    @abstractmethod
    def compressed(self) -> Iterator[tuple[slice, Floats, Any, Any]]:
        """Yield runs of columns, each with its entries, their rows and the columns' starts."""

    @abstractmethod
    def rescaled(self, exponents: Indices | None = None, rows: Floats | None = None) -> "Operator":
        """Return a copy with row i times ``rows[i]``, then column j times ``2**exponents[j]``."""

    @abstractmethod
    def worth_shifting(self, mean_is_large: Mask) -> Mask | bool:
        """Say which columns to centre, given those whose mean exceeds their spread."""

    @abstractmethod
    def may_be_non_zero(self) -> Mask | bool:
        """Mark the columns that have stored entries."""


class Dense(Operator):
    """A contiguous array, in either order."""

    def __init__(self, matrix: Floats) -> None:
        super().__init__(read_only(matrix.view()))
        self.fill, self._column_cost = 1.0, self.n
        self.tall = self.n >= _TALL_RATIO * self.p and matrix.size > _TALL_ENTRIES
        self._by_columns = bool(matrix.flags.f_contiguous)

    def tiles(self, width: int) -> Iterator[tuple[slice, slice]]:
        if self._by_columns:
            return super().tiles(width)
        return ((slice(width), rows) for rows in self.strips(width, LINE_FLOATS))

    def combine(self, coefs: Floats) -> Floats:
        one = coefs.shape == (1, self.p)
        if one and (self._by_columns or _FEW_USED * np.count_nonzero(coefs) < self.p):
            return self._combine_one(np.zeros(self.p), coefs[0].astype(np.float64))
        return super().combine(coefs)

    def combine_shifted(self, columns: Indices, shift: Floats, coefs: Floats) -> Floats:
        if coefs.shape != (1, len(columns)):
            return super().combine_shifted(columns, shift, coefs)
        coef = np.zeros(self.p + 1)
        coef[columns] = coefs[0]
        fitted: Floats = self._combine_one(shift, coef[:-1]) + coef[-1]
        return fitted

    def correlate(self, vectors: Floats) -> Floats:
        products: Floats = vectors @ self.matrix
        return products

    def norms(self) -> Floats:
        lengths: Floats = np.sqrt(np.einsum("ij,ij->j", self.matrix, self.matrix))
        return lengths

    def survey(self, weights: Floats | None, vector: Floats) -> tuple[Floats, Floats]:
        squares, products = np.zeros(self.p), np.zeros(self.p)
        weights = np.ones(self.n) if weights is None else np.ascontiguousarray(weights)
        arrays = weights, np.ascontiguousarray(vector), squares, products
        if self._by_columns:
            dense_sums.survey_columns(self._transpose, *arrays)
        else:
            dense_sums.survey_rows(self.matrix, *arrays)
        return squares, products

    def gather(self, columns: Indices, shift: Floats | None, rows: slice = ALL_ROWS) -> Floats:
        source = columns if shift is None else np.where(columns == self.p, 0, columns)
        block = self._copy_out(source, rows)
        if shift is not None:
            block -= shift[source, None]
            block[columns == self.p] = 1.0
        return block

    def cross(self, left: Floats, right: Floats, out: Floats) -> None:
        size = len(left)
        suits = size <= _SMALL_GRAM and left.size >= _LEAST_GRAM_ENTRIES
        if suits and left is right:
            gram = np.zeros((size + 3, size + 3))
            dense_sums.fill_gram(np.ascontiguousarray(left), gram)
            dense_sums.mirror(gram, size)
            out[:] = gram[:size, :size]
        else:
            np.matmul(left, right.T, out=out)

    def join(self, blocks: list[Floats]) -> Floats:
        return np.concatenate(blocks)

    def column(self, j: int) -> tuple[Indices, Floats]:
        return np.arange(self.n), self.matrix[:, j]

    def compressed(self) -> Iterator[tuple[slice, Floats, Any, Any]]:
        width = min(self.p, max(LINE_FLOATS, BLOCK_ENTRIES // self.n))
        rows, starts = (
            np.tile(np.arange(self.n, dtype=np.int32), width),
            self.n * np.arange(width + 1),
        )
        for part in slices(self.p, width):
            yield part, self.matrix[:, part].flatten("F"), rows, starts

    def rescaled(self, exponents: Indices | None = None, rows: Floats | None = None) -> "Dense":
        new = self.matrix.copy(order="K") if rows is None else self.matrix * rows[:, None]
        return Dense(new if exponents is None else np.ldexp(new, exponents, out=new))

    def worth_shifting(self, mean_is_large: Mask) -> bool:
        return True

    def may_be_non_zero(self) -> bool:
        return True

    @cached_property
    def _numbers(self) -> Indices:
        return read_only(np.arange(self.p))

    def _combine_one(self, shift: Floats, coef: Floats) -> Floats:
        used, fitted = np.flatnonzero(coef), np.zeros((1, self.n))
        if self._by_columns:
            dense_sums.add_columns(self._transpose, used, shift, coef, fitted[0])
        else:
            dense_sums.combine_in_rows(self.matrix, used, shift, coef, fitted[0])
        return fitted

    def _copy_out(self, columns: Indices, rows: slice) -> Floats:
        strip = self.matrix[rows]
        if self._by_columns:
            block: Floats = strip.T[columns]
        else:
            # Indexing checks the columns' numbers, which a kernel does not.
            block, checked = np.empty((len(columns), len(strip))), self._numbers[columns]
            dense_sums.copy_columns(strip, checked, block)
        return block


class Streamed(Dense):
    """A dense matrix whose float64 entries are made a tile at a time. (S1)."""

    def __init__(self, stream: Stream) -> None:
        self.stored, (self.n, self.p) = stream, stream.shape
        self.fill, self._column_cost = 1.0, self.n
        self._by_columns, self.computed = stream.by_columns, stream.computed
        # Every strip of rows would compute the columns again.
        self.tall = self.n >= _TALL_RATIO * self.p and not stream.computed

    @cached_property
    def matrix(self) -> Floats:
        whole: Floats = read_only(self.stored.toarray())
        return whole

    def maxima(self) -> Floats:
        largest = np.zeros(self.p)
        for _, columns, tile in self.stored.tiles():
            largest[columns] = np.maximum(largest[columns], np.abs(tile).max(axis=0))
        return largest

    def combine(self, coefs: Floats) -> Floats:
        used = np.flatnonzero(np.atleast_2d(coefs).any(axis=0))
        stream = self.stored if len(used) == self.p else self.stored[:, used]
        return np.ascontiguousarray((stream @ coefs[..., used].T).T)

    combine_shifted = Operator.combine_shifted  # the kernels need the whole array

    def guess(self, vectors: Floats) -> Floats:
        products = self.stored.adjoint(vectors) if self.computed else None
        return self.correlate(vectors) if products is None else products

    def correlate(self, vectors: Floats) -> Floats:
        products = np.zeros((*vectors.shape[:-1], self.p))
        for rows, columns, tile in self.stored.tiles():
            products[..., columns] += vectors[..., rows] @ tile
        return products

    def norms(self) -> Floats:
        return np.sqrt(self.survey(None, np.zeros(self.n))[0])

    def survey(self, weights: Floats | None, vector: Floats) -> tuple[Floats, Floats]:
        squares, products = np.zeros(self.p), np.zeros(self.p)
        for rows, columns, tile in self.stored.tiles():
            products[columns] += vector[rows] @ tile
            if weights is None:
                squares[columns] += np.einsum("ij,ij->j", tile, tile)
            else:
                squares[columns] += np.einsum("ij,i->j", tile**2, weights[rows])
        return squares, products

    def column(self, j: int) -> tuple[Indices, Floats]:
        return np.arange(self.n), self._copy_out(np.array([j]), ALL_ROWS)[0]

    def compressed(self) -> Iterator[tuple[slice, Floats, Any, Any]]:
        width = min(self.p, max(1, _STREAMED_RUN // self.n))
        rows = np.tile(np.arange(self.n, dtype=np.int32), width)
        starts = self.n * np.arange(width + 1)
        for first in range(0, self.p, width):
            part = slice(first, first + width)
            yield part, self.stored.read(ALL_ROWS, part).flatten("F"), rows, starts

    def rescaled(self, exponents: Indices | None = None, rows: Floats | None = None) -> "Streamed":
        return Streamed(RescaledStream(self.stored, exponents, rows))

    def _copy_out(self, columns: Indices, rows: slice) -> Floats:
        block: Floats = self.stored.read(rows, columns).T
        return block


class Sparse(Operator):
    """A CSC matrix with sorted rows and no repeated entries. Nothing here makes it dense."""

    def __init__(self, matrix: Any) -> None:
        matrix = copy.copy(matrix)  # shallow, so the entries are shared and not copied
        matrix.data = read_only(matrix.data.view())
        super().__init__(matrix)
        if self.n >= _MOST_SPARSE_ROWS:
            msg = f"X has {self.n:,} rows, but a sparse matrix is limited to 2**31 - 1."
            raise ValueError(msg)
        self.fill, self.tall = matrix.nnz / (self.n * self.p), False
        # Allow for the few columns that centring fills in.
        self._column_cost = 1 + matrix.nnz // self.p + self.n // 16

    def correlate(self, vectors: Floats) -> Floats:
        if vectors.shape != (1, self.n):
            return np.ascontiguousarray((self._transpose @ vectors.T).T)
        return self._sums(None, vectors[0].astype(np.float64), np.empty(0))[None]

    def norms(self) -> Floats:
        lengths: Floats = np.sqrt(self.matrix.power(2).sum(axis=0))
        return lengths

    def survey(self, weights: Floats | None, vector: Floats) -> tuple[Floats, Floats]:
        squares = np.empty(self.p)
        return squares, self._sums(weights, vector, squares)

    def gather(self, columns: Indices, shift: Floats | None, rows: slice = ALL_ROWS) -> Any:
        if shift is None:
            return self._transpose[columns]
        ones = columns == self.p
        source = np.where(ones, 0, columns)
        block, shift = self._transpose[source], np.where(ones, -1.0, shift[source])
        if not shift.any():
            return block
        block.data[np.repeat(ones, np.diff(block.indptr))] = 0.0
        # With sorted rows on both sides SciPy merges them, and the result is sorted too.
        filled, starts = shift[shift != 0], self.n * np.append(0, np.cumsum(shift != 0))
        entries = filled.repeat(self.n), np.tile(np.arange(self.n), len(filled)), starts
        return block - scipy.sparse.csr_array(entries, shape=block.shape)

    def cross(self, left: Any, right: Any, out: Floats) -> None:
        if (left.shape[1], out.shape) != (right.shape[1], (left.shape[0], right.shape[0])):
            msg = "The blocks do not match each other, or the room for their products."
            raise ValueError(msg)
        out[:] = 0.0
        sparse_sums.add_crossings(*_arrays_of(left.tocsr()), *_arrays_of(right.tocsc()), out)

    def join(self, blocks: list[Any]) -> Any:
        return scipy.sparse.vstack(blocks, format="csr")

    def column(self, j: int) -> tuple[Indices, Floats]:
        stored = slice(self.matrix.indptr[j], self.matrix.indptr[j + 1])
        return self.matrix.indices[stored], self.matrix.data[stored]

    def compressed(self) -> Iterator[tuple[slice, Floats, Any, Any]]:
        for part in slices(self.p, _RUN):
            starts = self.matrix.indptr[part.start : part.stop + 1].astype(np.intp)
            stored = slice(starts[0], starts[-1])
            values = np.ascontiguousarray(self.matrix.data[stored])
            rows = np.ascontiguousarray(self.matrix.indices[stored], dtype=np.int32)
            yield part, values, rows, starts - starts[0]

    def rescaled(self, exponents: Indices | None = None, rows: Floats | None = None) -> "Sparse":
        new = self.matrix.copy()
        if rows is not None:
            new.data *= rows[new.indices]
        if exponents is not None:
            new.data = np.ldexp(new.data, np.repeat(exponents, np.diff(new.indptr)))
        return Sparse(new)

    def worth_shifting(self, mean_is_large: Mask) -> Mask:
        return mean_is_large  # shifting fills a column in

    def may_be_non_zero(self) -> Mask:
        stored: Mask = self.matrix.indptr[1:] > self.matrix.indptr[:-1]
        return stored

    def _sums(self, weights: Floats | None, vector: Floats, squares: Floats) -> Floats:
        products, weights = np.empty(self.p), np.empty(0) if weights is None else weights
        for part, values, rows, starts in self.compressed():
            sparse_sums.survey(values, rows, starts, weights, vector, squares[part], products[part])
        return products


def _arrays_of(matrix: Any) -> tuple[Floats, Indices, Indices]:
    values = np.ascontiguousarray(matrix.data, dtype=np.float64)
    return values, matrix.indices.astype(np.intp), matrix.indptr.astype(np.intp)


def as_operator(matrix: Matrix) -> Operator:
    """Wrap a validated matrix. This is the one choice among the kinds of storage."""
    if isinstance(matrix, Stream):
        return Streamed(matrix)
    return Dense(matrix) if isinstance(matrix, np.ndarray) else Sparse(matrix)
