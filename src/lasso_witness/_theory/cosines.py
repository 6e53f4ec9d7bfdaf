"""The two columns that are most alike, found in blocks of bounded size."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._model.operators import slices
from .._model.problem import Problem
from .._model.rounding import rounding_level
from .._support.arrays import Floats, Indices, to_dense
from .._support.progress import progress
from .geometry import Covariance, Source, inverse_root, pattern_on
from .restricted import DEPENDENT, DependentColumnsError, LeastSquares, factor_independent

_BLOCK_ENTRIES = 2**22
# A column whose length shrinks by more than this factor is projected before it is multiplied,
# since subtracting afterwards would lose too many digits.
_CANCELLATION = 2.0**8


class Pair(NamedTuple):
    """The largest absolute cosine, an estimate of its rounding error, and its two columns."""

    cosine: float
    error: float
    first: int
    second: int


class _Columns(NamedTuple):
    """The columns to compare, and what is needed to project the free columns out of them."""

    indices: Indices
    products: Callable[[slice, slice], Floats]  # before the projection
    squares: Floats  # likewise, and with the ridge
    shadows: Floats  # each column's coordinates in an orthonormal basis of the free columns
    level: float


def closest_pair(source: Source) -> Pair:
    """Compare the columns whose signs are judged, with the free columns projected out."""
    free = pattern_on(source, np.arange(0)).free
    columns = (
        _of_covariance(source, free) if isinstance(source, Covariance) else _of_design(source, free)
    )
    indices, shadows, count = columns.indices, columns.shadows, len(columns.indices)
    remaining = columns.squares - (shadows**2).sum(axis=1)
    # An infinite length gives a column that is zero, to within rounding, no cosine with any other.
    remaining[remaining <= DEPENDENT * columns.level * columns.squares] = np.inf
    lengths = np.sqrt(remaining)
    error = columns.level * float((columns.squares / remaining).max(initial=1.0))
    best = Pair(0.0, error, 0, 0)
    with progress(count, "coherence") as advance:
        for block in slices(count, _BLOCK_ENTRIES // max(count, 1)):
            rest = slice(block.start, None)
            products = columns.products(block, rest)
            if len(free):
                products -= shadows[block] @ shadows[rest].T
            cosines = np.abs(products) / np.outer(lengths[block], lengths[rest])
            np.fill_diagonal(cosines, 0.0)
            place = np.unravel_index(np.argmax(cosines), cosines.shape)
            if (largest := min(float(cosines[place]), 1.0)) > best.cosine:
                best = Pair(largest, error, *sorted(int(indices[rest][i]) for i in place))
            advance(len(cosines))
    return best


def _of_design(problem: Problem, free: Indices) -> _Columns:
    scaled, indices = problem.scaled, np.flatnonzero(problem.penalty.signed)
    system = LeastSquares(scaled, free)
    Q = factor_independent(system.matrix)[1]
    block = scaled.gather(indices)
    if scaled.row_weight is not None:
        block = scaled.X.join([block * system.roots])  # joining restores a block's own format
    shadows, squares = block @ Q[: scaled.n], (block * block).sum(axis=1)
    if scaled.ridge is not None:
        # The ridge gives each column a row of its own, which no projection touches.
        squares += scaled.ridge[indices]
    elif (close := squares > _CANCELLATION**2 * (squares - (shadows**2).sum(axis=1))).any():
        projected = to_dense(block[close]) - shadows[close] @ Q.T
        left = (projected**2).sum(axis=1)
        alive = left > (DEPENDENT * system.level) ** 2 * squares[close]
        block = scaled.X.join([block[~close], projected[alive]])
        indices = np.concatenate([indices[~close], indices[close][alive]])
        shadows = block @ Q
        squares = np.concatenate([squares[~close], left[alive]])
    return _Columns(
        indices,
        lambda rows, rest: to_dense(block[rows] @ block[rest].T),
        squares,
        shadows,
        system.level,
    )


def _of_covariance(source: Covariance, free: Indices) -> _Columns:
    matrix, indices = source.matrix, np.flatnonzero(source.penalty.signed)
    while True:
        try:
            root = inverse_root(matrix[np.ix_(free, free)], free)
            break
        except DependentColumnsError as error:
            free = free[free != error.column]  # the others span as much
    return _Columns(
        indices,
        lambda rows, rest: matrix[np.ix_(indices[rows], indices[rest])],
        matrix.diagonal()[indices],
        matrix[np.ix_(indices, free)] @ root,
        rounding_level(source.p, 0),
    )
