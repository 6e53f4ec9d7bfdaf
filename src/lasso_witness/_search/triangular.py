"""Solve with an upper Cholesky factor, four rows at a time, and add or remove a column.

The factor lies in a `square_buffer`, and the vector comes from `work_vector`, so whole registers
can be read past the k-th entry. What stands there has no effect.
"""

import math
from typing import Any

from .._model.jit import aligned, kernel, unsigned
from .._model.lanes import DOUBLES, first, load, spread, store, total
from .._model.lanes import add_products as add
from .._support.arrays import Floats, Indices

# A column counts as dependent if its squared distance from the others' span is below this,
# relative to the terms that cancel.
_DEPENDENT = 1e-13
# A pivot above this share of its diagonal entry is too large for cancellation to explain.
_CLEAR_PIVOT = 1e-5


def work_vector(size: int) -> Floats:
    """Return room for a right-hand side of up to this size."""
    vector: Floats = aligned(size + DOUBLES)
    return vector


@kernel(reorder=True, inner=True)
def forward(factor: Floats, k: int, vector: Floats) -> None:
    """Overwrite the vector with the solution of ``factorᵀ x = vector``."""
    for top in range(0, k, 4):
        a, b, c, d = _four(top)
        # A division would wait for the row above, but the inverse of a pivot need not.
        xa = vector[a] * (1 / factor[a, a])
        xb = (vector[b] - xa * factor[a, b]) * (1 / factor[b, b])
        xc = (vector[c] - xa * factor[a, c] - xb * factor[b, c]) * (1 / factor[c, c])
        xd = vector[d] - xa * factor[a, d] - xb * factor[b, d] - xc * factor[c, d]
        xd *= 1 / factor[d, d]
        for j in range((top + 4) // DOUBLES * DOUBLES, k if top + 4 < k else 0, DOUBLES):
            rest = add(spread(-xa), load(factor, (a, j)), load(vector, j))
            rest = add(spread(-xb), load(factor, (b, j)), rest)
            rest = add(spread(-xc), load(factor, (c, j)), rest)
            store(vector, j, add(spread(-xd), load(factor, (d, j)), rest))
        vector[a], vector[b], vector[c], vector[d] = xa, xb, xc, xd


@kernel(reorder=True, inner=True)
def backward(factor: Floats, k: int, vector: Floats) -> None:
    """Overwrite the vector with the solution of ``factor x = vector``."""
    whole = k - k % 4
    for i in range(k - 1, whole - 1, -1):
        x = vector[unsigned(i)] = vector[unsigned(i)] / factor[unsigned(i), unsigned(i)]
        for above in range(unsigned(whole), unsigned(i)):
            vector[above] -= x * factor[above, unsigned(i)]
    for top in range(whole - 4, -1, -4):
        a, b, c, d = _four(top)
        # The newest entries are read one by one, since a register would wait for their stores.
        newest = min(-(-(top + 8) // DOUBLES) * DOUBLES, k)
        sa = sb = sc = sd = spread(0.0)
        for j in range(newest, k, DOUBLES):
            part, left = load(vector, j), k - j
            sa = sa + first(part * load(factor, (a, j)), left)
            sb = sb + first(part * load(factor, (b, j)), left)
            sc = sc + first(part * load(factor, (c, j)), left)
            sd = sd + first(part * load(factor, (d, j)), left)
        xa, xb = vector[a] - total(sa), vector[b] - total(sb)
        xc, xd = vector[c] - total(sc), vector[d] - total(sd)
        for j in range(newest - 1, top + 3, -1):
            j = unsigned(j)
            xa, xb = xa - vector[j] * factor[a, j], xb - vector[j] * factor[b, j]
            xc, xd = xc - vector[j] * factor[c, j], xd - vector[j] * factor[d, j]
        xd *= 1 / factor[d, d]
        xc = (xc - xd * factor[c, d]) * (1 / factor[c, c])
        xb = (xb - xd * factor[b, d] - xc * factor[b, c]) * (1 / factor[b, b])
        xa = (xa - xd * factor[a, d] - xc * factor[a, c] - xb * factor[a, b]) * (1 / factor[a, a])
        vector[a], vector[b], vector[c], vector[d] = xa, xb, xc, xd


@kernel(reorder=True, inner=True)
def append(gram: Floats, factor: Floats, order: Indices, k: int, work: Floats) -> bool:
    """Extend the factor by column ``order[k]``, unless it depends on the others.

    In that case ``work`` is left holding the combination of them that equals it.
    """
    j = order[k]
    for i in range(k):
        work[i] = gram[j, order[i]]
    forward(factor, k, work)
    pivot = cancelled = gram[j, j]
    for i in range(k):
        factor[i, k] = work[i]
        pivot -= work[i] * work[i]
    factor[k, k] = math.sqrt(max(pivot, 0.0))
    if not pivot > _CLEAR_PIVOT * cancelled:
        backward(factor, k, work)
        for i in range(k):
            cancelled += work[i] * work[i] * gram[order[i], order[i]]
    return bool(pivot > _DEPENDENT * cancelled)


@kernel(reorder=True, inner=True)
def remove(factor: Floats, order: Indices, k: int, place: int) -> None:
    """Take the column at a place out of the factor, which leaves k columns."""
    for i in range(place + 1):
        for j in range(place, k, DOUBLES):
            store(factor, (i, j), load(factor, (i, j + 1)))
    for top in range(place, k):
        # Shifting the next row too would leave an entry below the diagonal: rotate it away.
        i, order[top] = top + 1, order[top + 1]
        diagonal, below = factor[unsigned(top), unsigned(top)], factor[unsigned(i), unsigned(i)]
        per_length = 1 / math.sqrt(diagonal * diagonal + below * below)
        cos, sin = spread(diagonal * per_length), spread(below * per_length)
        for j in range(top - top % DOUBLES, k, DOUBLES):
            upper, lower = load(factor, (top, j)), load(factor, (i, j + 1))
            store(factor, (top, j), add(cos, upper, sin * lower))
            store(factor, (i, j), cos * lower - sin * upper)


@kernel(inner=True)
def _four(top: int) -> tuple[Any, Any, Any, Any]:
    return unsigned(top), unsigned(top + 1), unsigned(top + 2), unsigned(top + 3)
