"""The Gram matrix of columns that are rounded to 16-bit integers, a strip of rows at a time. (C1).

The processor multiplies such integers several times as fast as floats, and adds them exactly.
"""

import math
from typing import Annotated, Any, TypeAlias

import numpy as np

from .._support.arrays import Floats
from .jit import (
    Count,
    InMatrix,
    InVector,
    OutMatrix,
    OutVector,
    add_product,
    aligned,
    array,
    kernel,
    unsigned,
)
from .lanes import DOUBLES, SHORTS, SUM_ROWS, Lanes, add_pairs, load, spread, store_codes, total

OutCodes: TypeAlias = Annotated[Any, array(np.int16, 2, writable=True)]
Four: TypeAlias = tuple[Lanes, Lanes, Lanes, Lanes]

# The norm of a coded column. So an entry fits 16 bits, and a sum of products fits 32.
LEVELS = 32_000
STRIP = 1024  # rows that share a unit; the rounding grows with the root of their number
_LEAST_SHARE = 2.0**-30  # a strip's norm counts as at least this share of its column's
_PANEL = 128  # coded columns that stay in the cache while the others pass by


def coding_error(n: int) -> float:
    """Bound how far coding moves a column of n rows, relative to the bound on its norm."""
    return 0.51 * math.sqrt(min(n, STRIP)) / LEVELS


def add_coded_gram(block: Floats, roots: Floats, norm: Floats, out: Floats) -> None:
    """Add the products of a block's coded columns to the lower triangle of ``out``.

    ``roots`` are those of the rows' weights, and ``norm`` bounds the whole columns' norms.
    ``out`` must have room for the block's columns in whole fours. Above the diagonal it is scratch.
    """
    size, length = -(-len(block) // 4) * 4, min(STRIP, -(-len(roots) // SHORTS) * SHORTS)
    if block.shape != (len(norm), len(roots)) or size > min(out.shape):
        msg = "The block does not match its weights, its norms or the room for its products."
        raise ValueError(msg)
    # A spare register keeps the columns from sharing cache sets.
    codes = aligned(size * (length + SHORTS), np.int16).reshape(size, length + SHORTS)
    codes[len(block) :] = 0
    block, line, units = np.ascontiguousarray(block), np.empty(length), np.zeros(size)
    for top in range(0, len(roots), STRIP):
        used = _encode(block, top, roots[top : top + STRIP], norm, line, codes, units)
        _add_products(codes, used, units, out)


@kernel()
def _encode(
    block: InMatrix,
    top: Count,
    roots: InVector,
    norm: InVector,
    line: OutVector,
    codes: OutCodes,
    units: OutVector,
) -> int:
    """Code the strip from row ``top`` on; return its length with the zeros that fill a register."""
    used = -(-len(roots) // SHORTS) * SHORTS
    for i in range(len(roots), used):
        line[i] = 0.0
    for j in range(len(block)):
        entries, squares = block[j, top:], 0.0
        for i in range(len(roots)):
            line[i] = entry = entries[i] * roots[i]
            squares = add_product(entry, entry, squares)
        units[j] = max(math.sqrt(squares), _LEAST_SHARE * norm[j]) / LEVELS
        for i in range(0, used, DOUBLES):
            store_codes(codes, (j, i), load(line, i) * spread(1 / units[j]))
    return used


@kernel()
def _add_products(codes: OutCodes, length: Count, units: InVector, out: OutMatrix) -> None:
    for panel in range(0, len(codes), _PANEL):
        for i in range(panel, len(codes), 4):
            for j in range(panel, min(panel + _PANEL, i + 4), 4):
                for top in range(i, i + 4, SUM_ROWS):
                    _add_tile(codes, length, units, top, j, out)


@kernel(inner=True)
def _add_tile(codes: Any, length: int, units: Floats, i: int, j: int, out: Floats) -> None:
    zero = spread(np.int32(0))
    first = second = third = fourth = (zero, zero, zero, zero)
    for row in range(0, length, SHORTS):
        others = _load_four(codes, j, row)
        first = _add_four(first, load(codes, (i, row)), others)
        second = _add_four(second, load(codes, (i + 1, row)), others)
        if SUM_ROWS == 4:
            third = _add_four(third, load(codes, (i + 2, row)), others)
            fourth = _add_four(fourth, load(codes, (i + 3, row)), others)
    _finish_four(first, units, i, j, out)
    _finish_four(second, units, i + 1, j, out)
    if SUM_ROWS == 4:
        _finish_four(third, units, i + 2, j, out)
        _finish_four(fourth, units, i + 3, j, out)


@kernel(inner=True)
def _load_four(codes: Any, j: int, row: int) -> Four:
    a, b = load(codes, (j, row)), load(codes, (j + 1, row))
    return a, b, load(codes, (j + 2, row)), load(codes, (j + 3, row))


@kernel(inner=True)
def _add_four(sums: Four, own: Lanes, others: Four) -> Four:
    (s, t, u, v), (a, b, c, d) = sums, others
    return add_pairs(own, a, s), add_pairs(own, b, t), add_pairs(own, c, u), add_pairs(own, d, v)


@kernel(inner=True)
def _finish_four(sums: Four, units: Floats, i: int, j: int, out: Floats) -> None:
    whole = total(sums[0]), total(sums[1]), total(sums[2]), total(sums[3])
    for step in range(4):
        row, column = unsigned(i), unsigned(j + step)
        out[row, column] += whole[step] * units[row] * units[column]
