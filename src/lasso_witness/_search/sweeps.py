"""Coordinate descent on the residual in single precision, for columns of norm 1."""

import math
from typing import Annotated, Any, TypeAlias

import numpy as np

from .._model.coded_gram import LEVELS
from .._model.jit import (
    InIndices,
    InRows,
    InSingles,
    InVector,
    OutIndices,
    OutSingles,
    OutVector,
    Real,
    array,
    kernel,
    unsigned,
)
from .._model.lanes import SINGLES, load, load_codes, spread, store, total
from .._model.lanes import add_products as add
from .._support.arrays import Floats

InCodes: TypeAlias = Annotated[Any, array(np.int16, 2)]

_MAX_SWEEPS = 41
_FULL_SWEEP = 4  # one sweep in this many also visits the coefficients that are zero
_OVERSHOOT = 1.4
_TOLERANCE = 0.01
# Rounds on coded columns are cheap and many, and each begins by visiting the zeros anyway.
_CODED_FULL_SWEEP, _MAX_CODED_SWEEPS, _CODED_PROGRESS = 6, 31, 0.05
# A fuller support is worse conditioned, and gains from overshooting further.
_LEAST_OVERSHOOT, _OVERSHOOT_TO_FILL = 1.2, 0.3
_SHORT = 256  # with fewer rows than this, sweeps are cheap enough to run to the tolerance


@kernel(reorder=True)
def sweeps(
    values: InSingles,
    rows: InRows,
    starts: InIndices,
    unit: InVector,
    threshold: InVector,
    ridge: InVector,
    lowest: InVector,
    coef: OutVector,
    residual: OutSingles,
    products: OutVector,
) -> None:
    """Sweep until steps are small beside the thresholds or the first sweep's.

    A column has norm 1 once it is multiplied by its ``unit``, and the other arrays assume that.
    """
    enough = 0.0
    for sweep in range(_MAX_SWEEPS):
        moved = scale = 0.0
        for j in range(len(coef)):
            if coef[j] == 0 and sweep % _FULL_SWEEP:
                continue
            start, count = unsigned(starts[j]), unsigned(starts[j + 1] - starts[j])
            product = np.float32(0)
            if len(rows):
                for i in range(count):
                    product += values[start + i] * residual[unsigned(rows[start + i])]
            else:
                for i in range(count):
                    product += values[start + i] * residual[i]
            products[j] = product * unit[j]
            change = _minimise_along(j, products[j], threshold, ridge, lowest, coef, _OVERSHOOT)
            if change == 0:
                continue
            step = np.float32(change * unit[j])
            moved, scale = moved + change**2, scale + threshold[j] ** 2
            if len(rows):
                for i in range(count):
                    residual[unsigned(rows[start + i])] -= step * values[start + i]
            else:
                for i in range(count):
                    residual[i] -= step * values[start + i]
        if sweep == 0 and len(residual) > _SHORT:
            enough = moved * _TOLERANCE
        if sweep % _FULL_SWEEP == 0 and not moved > max(enough, _TOLERANCE**2 * scale):
            break


@kernel(reorder=True)
def sweep_pairs(
    codes: InCodes,
    columns: InIndices,
    threshold: InVector,
    ridge: InVector,
    lowest: InVector,
    fill: Real,
    coef: OutVector,
    residual: OutSingles,
    visited: OutIndices,
) -> None:
    """Do as `sweeps` on some coded columns, two at a time so that neither waits for the other.

    ``fill`` is the share of the rows that the support fills so far.
    """
    enough, unit, overshoot = 0.0, 1 / LEVELS, _LEAST_OVERSHOOT + _OVERSHOOT_TO_FILL * fill
    for sweep in range(_MAX_CODED_SWEEPS):
        moved, scale, count, everyone = 0.0, 0.0, 0, sweep % _CODED_FULL_SWEEP == 0
        for j in range(len(coef)):
            visited[unsigned(count)] = j
            count += (coef[j] != 0) | everyone
        for turn in range(0, count, 2):
            j, k = unsigned(visited[turn]), unsigned(visited[min(turn + 1, count - 1)])
            first, second = columns[j], columns[k]
            with_first, with_second, overlap = _pair_products(codes, first, second, residual)
            step = _minimise_along(j, with_first * unit, threshold, ridge, lowest, coef, overshoot)
            product = (with_second - overlap * unit * step) * unit
            next_step = _minimise_along(k, product, threshold, ridge, lowest, coef, overshoot)
            if (step == 0) & (next_step == 0):
                continue
            moved += step**2 + next_step**2
            scale += (step != 0) * threshold[j] ** 2 + (next_step != 0) * threshold[k] ** 2
            a, b = spread(np.float32(-step * unit)), spread(np.float32(-next_step * unit))
            for i in range(0, len(residual), SINGLES):
                rest = add(a, load_codes(codes, (first, i)), load(residual, i))
                store(residual, i, add(b, load_codes(codes, (second, i)), rest))
        if sweep == 0:
            enough = moved * _CODED_PROGRESS
        if everyone and not moved > max(enough, _TOLERANCE**2 * scale):
            break


@kernel(inner=True)
def _pair_products(codes: Any, first: int, second: int, residual: Any) -> tuple[Any, Any, Any]:
    """Return two columns' products with the residual and with each other."""
    # Each sum is split in two, so that an addition seldom waits for the one before.
    with_a = with_b = overlap = also_a = also_b = also_both = spread(np.float32(0))
    for i in range(0, len(residual), SINGLES):
        a, b = load_codes(codes, (first, i)), load_codes(codes, (second, i))
        part = load(residual, i)
        with_a, also_a = also_a, add(a, part, with_a)
        with_b, also_b = also_b, add(b, part, with_b)
        overlap, also_both = also_both, add(a, b, overlap)
    return total(with_a + also_a), total(with_b + also_b), total(overlap + also_both)


@kernel(reorder=True, inner=True)
def _minimise_along(
    j: int,
    product: Any,
    threshold: Floats,
    ridge: Floats,
    lowest: Floats,
    coef: Floats,
    overshoot: float,
) -> float:
    """Move one coefficient, given its column's product with the residual; return the change."""
    old = coef[j]
    pull = product + (1 - ridge[j]) * old
    new = max(math.copysign(max(abs(pull) - threshold[j], 0.0), pull), lowest[j])
    # Overshooting speeds up coordinate descent on correlated columns.
    further = old + overshoot * (new - old)
    coef[j] = further if (new * further > 0) & (old != 0) else new
    return float(coef[j] - old)
