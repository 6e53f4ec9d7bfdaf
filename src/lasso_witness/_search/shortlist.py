"""Choose the columns that are most likely to enter, from their products with a residual."""

import math

import numpy as np

from .._model.jit import Count, InSpaced, InVector, OutIndices, OutVector, Real, kernel, unsigned
from .._model.scaled import ScaledProblem
from .._support.arrays import Floats, Indices

_MAX_HALVINGS = 40


def dual_sizes(scaled: ScaledProblem, products: Floats, lam: float) -> Floats:
    """Turn the columns' products with a residual into the sizes of their duals."""
    size = scaled.penalty.dual_size(products)
    size *= scaled.inverse_l1_weight
    size *= 1 / lam
    return size


def most_promising(scaled: ScaledProblem, size: Floats, level: float, room: int) -> Indices:
    """List in order the columns whose dual size is above a level, as many as there is room for."""
    wanted, gains = np.empty(len(size) + 1, np.intp), np.empty(len(size))
    count = _shortlist(size, scaled.l1_weight, scaled.norm, level, room, wanted, gains)
    return wanted[:count].copy()


@kernel(reorder=True)
def _shortlist(
    size: InVector,
    weight: InSpaced,
    norm: InVector,
    level: Real,
    room: Count,
    wanted: OutIndices,
    gains: OutVector,
) -> int:
    count = 0
    for j in range(len(size)):
        wanted[unsigned(count)] = j
        count += size[j] > level
    if count <= room:
        return count
    # What a column alone would take off the objective grows with its gain.
    low, high = math.inf, -math.inf
    for place in range(count):
        j = unsigned(wanted[place])
        gain = gains[place] = min((size[j] - 1) * weight[j] / norm[j], 1e300)
        low, high = min(low, gain), max(high, gain)
    # Halving the range takes no branch that the processor could guess wrong, as a sort would.
    above = 0
    for _ in range(_MAX_HALVINGS):
        middle, more = (low + high) / 2, 0
        for place in range(count):
            more += gains[place] > middle
        if more > room:
            low = middle
        else:
            high, above = middle, more
        if above == room:
            break
    kept, undecided = 0, room - above
    for place in range(count):
        tied = (gains[place] >= low) & (gains[place] <= high) & (undecided > 0)
        wanted[unsigned(kept)] = wanted[place]
        kept, undecided = kept + (tied | (gains[place] > high)), undecided - tied
    return kept
