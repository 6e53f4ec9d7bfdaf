"""The problem on some of the groups, in units in which the penalty has no weights.

A column is divided by its ``l1_weight`` and a row is multiplied by the root of its weight, which
leaves ``½‖Y − BU‖² + ½ Σ ridge_j·‖U_j‖² + lam·Σ ‖U_g‖``. Coefficients have a row for each task.
A column's *pull* is its product with the residual, less the ridge's share: at the solution the
pulls of a selected group are ``lam·U_g/‖U_g‖``, and those of any other are no longer than lam.
"""

import functools

import numpy as np
import scipy

from ..._model.jit import LINE_FLOATS, aligned
from ..._model.operators import Dense
from ..._model.scaled import ScaledProblem
from ..._proof.floating.working_set import WorkingSet
from ..._proof.groups.claims import groups_of, penalised_columns
from ..._support.arrays import Floats, Indices, Mask, Matrix
from ..shelf import NO_ROWS, Packed
from .kernels import copy_scaled

# A pull's rounding error, relative to the norms of its column and of the terms of the residual.
_NOISE = 2.0**-46
# Up to this many columns for each task, the sweeps soon earn back the cost of a Gram matrix,
# provided that there are at least two rows for each column.
_GRAM_COLUMNS = 200


def padded(length: int) -> int:
    """Round a vector's length up to whole cache lines, over which loops run fastest."""
    return -(-length // LINE_FLOATS) * LINE_FLOATS


def _padded_rows(count: int, length: int) -> Floats:
    """Return room for vectors, each followed by zeros up to the end of a cache line."""
    room: Floats = aligned(count * padded(length)).reshape(count, padded(length))
    room[:, length:] = 0.0
    return room


def _gram_pays(scaled: ScaledProblem, columns: int) -> bool:
    if scaled.X.tall:
        return True
    most = min(_GRAM_COLUMNS * len(scaled.tasks), scaled.n // 2)
    return isinstance(scaled.X, Dense) and columns <= most


class Restriction:
    """The free columns, followed by the columns of some groups, one group after another.

    Attributes
    ----------
    groups, sizes
        The groups' numbers, in increasing order, and how many columns each has here.
    bounds
        Where the free columns start, where each group does, and where the last one ends.
    by_gram
        Whether to work with the Gram matrix of the columns rather than with the residual.
    unit
        What each column of A is multiplied by. A free column gets norm 1.
    linear
        The columns' products with each task.
    """

    def __init__(
        self, working_set: WorkingSet, with_y: Floats, free: Indices, chosen: Mask
    ) -> None:
        self._working_set = working_set
        self.scaled = scaled = working_set.scaled
        groups, members = groups_of(scaled), penalised_columns(scaled, chosen)
        self.groups: Indices = chosen.nonzero()[0]
        self.sizes: Indices = np.bincount(groups.of[members], minlength=len(groups))[self.groups]
        self.free, self.columns = len(free), np.concatenate([free, members])
        self.bounds: Indices = np.concatenate([[0, self.free], self.sizes]).cumsum()
        self.by_gram = _gram_pays(scaled, len(self.columns))
        self.unit = np.concatenate([1 / scaled.norm[free], scaled.inverse_l1_weight[members]])
        self.norm = scaled.norm[self.columns] * self.unit
        self.linear = with_y.take(self.columns, axis=1) * self.unit
        self.ridge = np.zeros(len(self.columns))
        if scaled.ridge is not None:
            self.ridge = scaled.ridge[self.columns] * self.unit * self.unit
        self._root = None if scaled.row_weight is None else np.sqrt(scaled.row_weight)
        self.y = scaled.tasks if self._root is None else scaled.tasks * self._root

    @functools.cached_property
    def block(self) -> Matrix:
        """The columns of B, one to a row. For tall X this would be a copy of much of it."""
        if isinstance(self.scaled.X, Dense):
            return self._padded_block[:, : self.scaled.n]
        block = self.scaled.gather(self.columns)
        block.data *= np.repeat(self.unit, np.diff(block.indptr))
        if self._root is not None:
            block.data *= self._root[block.indices]
        return block

    @property
    def gram(self) -> Floats:
        """``BᵀB + ridge``, from the working set."""
        return self._padded_gram[:, : len(self.columns)]

    @property
    def packed(self) -> Packed:
        """The Gram matrix or the columns, laid out for the kernels."""
        if not (self.by_gram or isinstance(self.scaled.X, Dense)):
            return Packed.of_sparse(self.block, self.block.data)
        rows = self._padded_gram if self.by_gram else self._padded_block
        return Packed(rows.ravel(), NO_ROWS, rows.shape[1] * np.arange(len(rows) + 1))

    @functools.cached_property
    def _padded_block(self) -> Floats:
        scaled = self.scaled
        room = _padded_rows(len(self.columns), scaled.n)
        block = room[:, : scaled.n]
        for places, rows in scaled.X.tiles(len(self.columns)):
            tile = scaled.gather(self.columns[places], rows)
            np.multiply(tile, self.unit[places, None], out=block[places, rows])
        if self._root is not None:
            block *= self._root
        return room

    @functools.cached_property
    def _padded_gram(self) -> Floats:
        places = self._working_set.include(self.columns)
        room = _padded_rows(len(places), len(places))
        copy_scaled(self._working_set.gram, places, self.unit, room)
        return room

    def sums(self, values: Floats) -> Floats:
        """Add up the last axis, which runs over the columns, within each group."""
        if self.free + len(self.groups) == len(self.columns):
            return values[..., self.free :]
        return np.add.reduceat(values, self.bounds[1:-1], axis=-1)

    def lengths(self, vectors: Floats) -> Floats:
        """Return each group's length in an array with a row for each task."""
        return np.sqrt(self.sums(np.einsum("tj,tj->j", vectors, vectors)))

    def spread(self, values: Floats, free: float) -> Floats:
        """Give each column its group's value, and the free columns another."""
        return np.concatenate([np.full(self.free, free), values.repeat(self.sizes)])

    def combine(self, weights: Floats, rows: Matrix) -> Matrix:
        """Add up, within each group, the weighted rows of a matrix with one for each column."""
        k = len(self.columns)
        entries = weights[self.free :], np.arange(self.free, k), self.bounds[1:] - self.free
        return scipy.sparse.csr_array(entries, shape=(len(self.groups), k)) @ rows

    def residuals(self, coefs: Floats) -> Floats:
        """Return ``Y − BU``, with a row for each task."""
        residuals: Floats = self.y - coefs @ self.block
        return residuals

    def predictions(self, coefs: Floats) -> Floats:
        """Return ``AW``, with a row for each task. Rows of no weight may be left at zero."""
        if self.scaled.X.tall:
            return self.scaled.combine(self.columns, coefs * self.unit)
        if self.by_gram:
            used = coefs.any(axis=0)
            return np.asarray((coefs * self.unit)[:, used] @ self.scaled.gather(self.columns[used]))
        fitted: Floats = coefs @ self.block
        return fitted if self._root is None else fitted / np.where(self._root > 0, self._root, 1.0)

    def pulls(self, coefs: Floats) -> Floats:
        """Return the columns' pulls, with a row for each task."""
        if self.by_gram:
            return self.linear - coefs @ self.gram
        pulls: Floats = self.residuals(coefs) @ self.block.T - self.ridge * coefs
        return pulls

    def size_of_fit(self, coefs: Floats) -> float:
        """Return the size of the terms that make up the residual."""
        return self.scaled.y_norm + float(np.linalg.norm(coefs * self.norm))

    def noise(self, coefs: Floats, lam: float) -> Floats:
        """Return the rounding error to expect in each column's pull."""
        terms = self.norm * self.size_of_fit(coefs)
        terms[self.free :] += lam
        return np.asarray(_NOISE * terms)
