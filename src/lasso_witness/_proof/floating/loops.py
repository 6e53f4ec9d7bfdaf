"""Tier 1's loops over claims, one to a row, and over the columns in them.

A place is a position in ``columns``. Each loop does the operations that the page "The proof" counts
and no others, and a NaN is never lost from a sum or a maximum.
"""

import math
from typing import Any

import numpy as np

from ..._model.jit import (
    InIndices,
    InMask,
    InMasks,
    InMatrix,
    InSpaced,
    InVector,
    OutMask,
    OutMasks,
    OutMatrix,
    OutVector,
    Real,
    kernel,
    unsigned,
)
from ..._model.rounding import GROW
from ..._support.arrays import Mask, read_only

NO_COLUMNS: Mask = read_only(np.empty(0, dtype=bool))


@kernel()
def force_form(
    columns: InIndices,
    signed: InMask,
    excluded: InMask,
    positive: InMask,
    support: OutMasks,
    signs: OutMatrix,
    coefs: OutMatrix,
) -> None:
    """Drop from each support what may not be in it, and leave signs of 0 or ±1. (V1).

    Only signed columns in a support keep a sign, and only those in it keep a coefficient. An empty
    ``positive`` marks none.
    """
    for row in range(len(support)):
        for place, j in enumerate(columns):
            j = unsigned(j)
            up, down = signs[row, place] > 0, signs[row, place] < 0
            if len(positive):
                down &= not positive[j]
            kept = support[row, place] & (not excluded[j]) & (up | down | (not signed[j]))
            support[row, place], coefs[row, place] = kept, coefs[row, place] if kept else 0.0
            signs[row, place] = (1.0 if up else -1.0) if kept & signed[j] else 0.0


@kernel()
def divide_by_penalties(
    dual: OutMatrix,
    lams: InVector,
    inverse_weight: InVector,
    positive: InMask,
    columns: InIndices,
    products: OutMatrix,
    inside: OutMatrix,
    outside: OutVector,
) -> None:
    """Turn products into duals, keeping those of ``columns`` in both forms.

    ``outside`` gets the largest dual size of the other columns, or 0 if that is larger. A single
    inverse weight serves every column, and an empty ``positive`` marks none.
    """
    for row in range(len(lams)):
        for place, j in enumerate(columns):
            products[row, place], dual[row, unsigned(j)] = dual[row, unsigned(j)], 0.0
        line, per_lam, shared = dual[row], 1 / lams[row], inverse_weight[0]
        if len(inverse_weight) > 1:
            shared = 1.0
            for j in range(len(line)):
                line[j] *= inverse_weight[j]
        # Floats without a sign are ordered as their bits are, with NaN above infinity.
        largest = np.int64(0)
        for j in range(len(line)):
            line[j] = value = line[j] * shared * per_lam
            largest = max(largest, _bits(abs(value)))
        if len(positive):
            largest = np.int64(0)
            for j in range(len(line)):
                harmless = positive[j] & (line[j] < 0) & (line[j] > -math.inf)
                largest = max(largest, _bits(0.0 if harmless else abs(line[j])))
        outside[row] = np.int64(largest).view(np.float64)
        for place, j in enumerate(columns):
            weight = inverse_weight[j] if len(inverse_weight) > 1 else shared
            inside[row, place] = line[unsigned(j)] = products[row, place] * weight * per_lam


@kernel(inner=True)
def _bits(value: float) -> Any:
    return np.float64(value).view(np.int64)


@kernel()
def measure_fits(
    coefs: InMatrix, columns: InIndices, norm: InVector, counts: OutVector, sizes: OutVector
) -> None:
    """Count each row's non-zero coefficients, and add up their sizes times their norms. (F4)."""
    for row in range(len(coefs)):
        count, size = 0, 0.0
        for place, j in enumerate(columns):
            count += coefs[row, place] != 0
            size += abs(coefs[row, place]) * norm[unsigned(j)]
        counts[row], sizes[row] = count, size


@kernel()
def measure_stationarity(
    lams: InVector,
    columns: InIndices,
    support: InMasks,
    signs: InMatrix,
    coefs: InMatrix,
    products: InMatrix,
    weight: InSpaced,
    ridge: InVector,
    norm: InVector,
    few_roundings: Real,
    product_error: InVector,
    excess: OutMatrix,
    penalties: OutMatrix,
    rho: OutVector,
) -> None:
    """Fill in each stationarity residual, the size of its penalties, and its bound. (T2).

    The two matrices must hold zeros, which stay off the support. An empty ridge stands for none.
    """
    for row in range(len(lams)):
        count, squares = 0, 0.0
        for place, j in enumerate(columns):
            if support[row, place]:
                pull = lams[row] * (weight[j] * signs[row, place])
                shrink = ridge[j] * coefs[row, place] if len(ridge) else 0.0
                left = excess[row, place] = products[row, place] - (pull + shrink)
                paid = penalties[row, place] = abs(pull) + abs(shrink)
                size = (abs(left) + few_roundings * paid) / norm[j]
                count, squares = count + 1, squares + size * size
        hidden = math.sqrt(count) * product_error[row]
        rho[row] = (math.sqrt(squares) + hidden) * GROW


@kernel()
def judge_places(
    support: InMasks,
    signs: InMatrix,
    coefs: InMatrix,
    dual_sizes: InMatrix,
    norm: InVector,
    leverage: InVector,
    exponents: InIndices,
    coef_radius: InVector,
    spread: InVector,
    signs_hold: OutMask,
    largest: OutVector,
) -> None:
    """Test the signs on each support, and raise ``largest`` to the duals' bounds off it.

    ``norm``, ``leverage`` and ``exponents`` have an entry for each place. The last convert
    coefficients to the user's units.
    """
    for row in range(len(support)):
        radius, most = coef_radius[row], largest[row]
        holds = radius < math.inf
        for place in range(len(norm)):
            if support[row, place]:
                coef, sign = coefs[row, place], signs[row, place]
                holds &= (sign == 0) | (sign * coef * norm[place] > radius * GROW)  # (T4)
                # An enclosure that is not finite in the user's units is of no use.
                farthest = abs(coef) + 2 * radius / norm[place]
                if exponents[place]:
                    farthest = np.ldexp(farthest, exponents[place])
                holds &= farthest < math.inf
            else:
                bound = dual_sizes[row, place] + spread[row] * leverage[place]  # (T5)
                most = bound if bound > most or math.isnan(bound) else most
        signs_hold[row], largest[row] = holds, most


@kernel()
def put_signs(columns: InIndices, penalised: InMask, signs: InMatrix, duals: OutMatrix) -> None:
    """Give each penalised column in a support its exact dual, which is its sign."""
    for row in range(len(signs)):
        for place, j in enumerate(columns):
            if signs[row, place] != 0 and penalised[unsigned(j)]:
                duals[row, unsigned(j)] = signs[row, place]
