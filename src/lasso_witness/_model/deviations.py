"""Weighted standard deviations, with the same bits for every way of storing X.

Sums are carried in two floats each, so columns that are permutations, shifts or reflections of
one another get one value, and their ties survive ``standardize``. Zeros are skipped in dense
columns too: dense and sparse X then go through the very same operations.
"""

import math
from typing import Any

import numpy as np

from .._support.arrays import Floats
from .jit import Count, InIndices, InRows, InVector, OutVector, Real, fused_multiply_add, kernel
from .operators import Operator
from .units import exponent_of

Pair = tuple[float, float]


def deviations(X: Operator, weights: Floats | None) -> Floats:
    """Return each column's standard deviation; 0 where the rows that count are all equal.

    A deviation that is too small to compute accurately is NaN.
    """
    n, p = X.n, X.p
    given = np.ones(n) if weights is None else weights
    # Scaling must not lose a row: the least weight still decides whether a column is constant.
    weights = np.maximum(np.ldexp(given, -exponent_of(given)), math.ulp(0) * (given > 0))
    high = math.fsum(weights.tolist())
    low = math.fsum([*weights.tolist(), -high])
    counted = int(np.count_nonzero(weights))
    result = np.empty(p)
    for part, values, rows, starts in X.compressed():
        _columns(values, rows, starts, weights, high, low, counted, result[part])
    return result


@kernel(inner=True)
def _add(a: Pair, b: Pair) -> Pair:
    high = a[0] + b[0]
    part = high - a[0]
    return high, a[1] + (((a[0] - (high - part)) + (b[0] - part)) + b[1])


@kernel(inner=True)
def _times(a: Pair, b: Pair) -> Pair:
    high = a[0] * b[0]
    return high, fused_multiply_add(a[0], b[0], -high) + (a[0] * b[1] + a[1] * b[0])


@kernel(inner=True)
def _over(a: Pair, b: Pair) -> Pair:
    high = (a[0] + a[1]) / b[0]
    left = _add(a, _times((-high, 0.0), b))
    return high, (left[0] + left[1]) / b[0]


@kernel(inner=True)
def _weight_of_zeros(values: Floats, rows: Any, start: int, end: int, weights: Floats) -> Pair:
    total, entry = (0.0, 0.0), start
    for row in range(len(weights)):
        stored = entry < end and rows[entry] == row
        if not stored or values[entry] == 0:
            total = _add(total, (weights[row], 0.0))
        entry += stored
    return total


@kernel()
def _columns(
    values: InVector,
    rows: InRows,
    starts: InIndices,
    weights: InVector,
    total_high: Real,
    total_low: Real,
    counted: Count,
    out: OutVector,
) -> None:
    total = (total_high, total_low)
    for j in range(len(out)):
        start, end = int(starts[j]), int(starts[j + 1])
        low, high, seen, mass, heaviest, origin = math.inf, -math.inf, 0, 0.0, 0.0, 0.0
        for entry in range(start, end):
            value, weight = values[entry], weights[rows[entry]]
            if value != 0 and weight > 0:
                low, high, seen, mass = min(low, value), max(high, value), seen + 1, mass + weight
                if weight > heaviest:
                    heaviest, origin = weight, value
        if seen == 0 or (seen == counted and low == high):
            out[j] = 0.0
            continue
        # Scale so that squares stay in range. Measure from a value that carries real weight, so
        # that little cancels: from zero where it does, which lets the sums skip the zeros.
        scale = math.ldexp(1.0, min(1000, -math.frexp(max(high, -low))[1]))
        origin = origin * scale if mass > (1 - 2.0**-20) * total[0] else 0.0
        first, second = (0.0, 0.0), (0.0, 0.0)
        if origin != 0 and seen < counted:
            first = _times((-origin, 0.0), _weight_of_zeros(values, rows, start, end, weights))
            second = _times(first, (-origin, 0.0))
        for entry in range(start, end):
            if values[entry] != 0 and weights[rows[entry]] > 0:
                gap = _add((values[entry] * scale, 0.0), (-origin, 0.0))
                weighted = _times(gap, (weights[rows[entry]], 0.0))
                first, second = _add(first, weighted), _add(second, _times(weighted, gap))
        mean = _over(first, total)
        variance = _add(_over(second, total), _times((-mean[0], -mean[1]), mean))
        root = np.sqrt(variance[0] + variance[1])
        left = _add(variance, _times((-root, 0.0), (root, 0.0)))
        deviation = (root + (left[0] + left[1]) / (2 * root)) / scale
        out[j] = deviation if deviation > 0 and root > 2.0**-480 else math.nan
