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
# A smaller share of one column in another is rounding error.
_NO_SHARE = 1e-13


class Dependences(NamedTuple):
    """Some columns of the scaled problem, each written in terms of an independent few of them.

    Column j, less ``means[j]`` and divided by ``lengths[j]``, is the combination ``shares[:, j]``
    of those few. Without an intercept the means are zeros.
    """

    shares: Floats
    lengths: Floats
    means: Floats


def find_dependences(scaled: ScaledProblem, columns: Indices) -> Dependences:
    """Work from the Gram matrix if that is accurate enough, so that sparse columns stay sparse."""
    block, weights = scaled.gather(columns), scaled.weigh(np.ones(scaled.n))
    gram = to_dense(scaled.weigh(block) @ block.T)
    lengths = np.sqrt(gram.diagonal())
    lengths[lengths == 0] = 1.0
    means, shifts = np.zeros(len(columns)), np.zeros(len(columns))
    if scaled.shift is not None:
        # Shifting leaves a mean no larger than the spread, so little cancels in removing it.
        means, shifts = block @ weights / scaled.total, scaled.shift[columns]
    gram = (gram - scaled.total * np.outer(means, means)) / lengths / lengths[:, None]

    factor, order, rank, _ = linalg.lapack.dpstrf(gram, tol=_GRAM_RESOLUTION)
    if gram.diagonal().max() <= _GRAM_RESOLUTION:  # LAPACK accepts any positive first pivot
        rank = 0
    order -= 1
    shares = _shares(factor, order, rank)

    # Each dependent column, less its combination of the others, should leave nothing.
    differences = np.eye(len(columns))[order[rank:]]
    differences[:, order[:rank]] = -shares[:, order[rank:]].T
    allowed = _DEPENDENT * np.abs(differences).sum(axis=1)
    differences /= lengths
    left_over = differences @ block - (differences @ means)[:, None]
    if np.any(left_over**2 @ weights > allowed**2):
        # Some columns are only nearly dependent. QR is slower, but sees twice as many digits.
        centred = (to_dense(block) - means[:, None]) * np.sqrt(weights)
        factor, order = linalg.qr(centred.T / lengths, mode="r", pivoting=True)
        shares = _shares(factor, order, int(np.sum(np.abs(factor.diagonal()) > _DEPENDENT)))
    return Dependences(shares, lengths, means + shifts)


def _shares(factor: Floats, order: Indices, rank: int) -> Floats:
    """Write every column in terms of the first ``rank`` of a pivoted triangular factor."""
    shares = np.empty((rank, len(order)))
    shares[:, order[:rank]] = np.eye(rank)
    shares[:, order[rank:]] = linalg.solve_triangular(factor[:rank, :rank], factor[:rank, rank:])
    shares[np.abs(shares) < _NO_SHARE] = 0.0
    return shares
