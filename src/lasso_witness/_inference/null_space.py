"""The linear dependences among some columns, found in floating point."""

from typing import NamedTuple

import numpy as np
from scipy import linalg

from .._model.scaled import ScaledProblem
from .._support.arrays import Floats, Indices, to_dense

# All of these apply to columns of length 1.
# A Gram matrix shows squared distances, so it cannot resolve a smaller one than this.
_GRAM_RESOLUTION = 1e-11
# A column this close to the span of others depends on them.
_DEPENDENT = 1e-12


class Dependences(NamedTuple):
    """The changes to some scaled coefficients that the intercept can undo, if there is one.

    Each column of ``vectors`` is one such change. ``means`` are the means of the columns of X,
    or zeros if there is no intercept.
    """

    vectors: Floats
    means: Floats


def find_dependences(scaled: ScaledProblem, columns: Indices) -> Dependences:
    """Find a basis of the columns' null space. Sparse columns are made dense only if need be."""
    block = scaled.gather(columns)
    gram = to_dense(scaled.weigh(block) @ block.T)
    lengths = np.sqrt(gram.diagonal())
    lengths[lengths == 0] = 1.0
    means, shifts = np.zeros(len(columns)), np.zeros(len(columns))
    if scaled.shift is not None:
        # Shifting leaves a mean no larger than the spread, so little cancels in removing it.
        means, shifts = (
            block @ scaled.weigh(np.ones(scaled.n)) / scaled.total,
            scaled.shift[columns],
        )
    gram = (gram - scaled.total * np.outer(means, means)) / lengths / lengths[:, None]
    roots = np.sqrt(scaled.weigh(np.ones(scaled.n)))

    vectors = _from_gram(gram)
    combinations = vectors.T / lengths
    left_over = (combinations @ block - (combinations @ means)[:, None]) * roots
    allowed = _DEPENDENT * np.abs(vectors).sum(axis=0)
    if np.any(np.linalg.norm(left_over, axis=1) > allowed):
        # Some columns are only nearly dependent. QR is slower, but sees twice as many digits.
        vectors = _from_columns((to_dense(block) - means[:, None]).T * roots[:, None] / lengths)
    return Dependences(vectors / lengths[:, None], means + shifts)


def _from_gram(gram: Floats) -> Floats:
    if gram.diagonal().max() <= _GRAM_RESOLUTION:  # LAPACK would accept any positive first pivot
        return np.eye(len(gram))
    factor, order, rank, _ = linalg.lapack.dpstrf(gram, tol=_GRAM_RESOLUTION)
    return _null_vectors(factor, order - 1, rank)


def _from_columns(matrix: Floats) -> Floats:
    factor, order = linalg.qr(matrix, mode="r", pivoting=True)
    return _null_vectors(factor, order, int(np.sum(np.abs(factor.diagonal()) > _DEPENDENT)))


def _null_vectors(factor: Floats, order: Indices, rank: int) -> Floats:
    """Write each column after the first ``rank`` of a pivoted factor in terms of those."""
    shares = linalg.solve_triangular(factor[:rank, :rank], factor[:rank, rank:])
    vectors = np.empty((len(order), len(order) - rank))
    vectors[order] = np.vstack([-shares, np.eye(len(order) - rank)])
    return vectors
