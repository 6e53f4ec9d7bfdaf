"""Exact inner products of two lists of integer vectors, a block of rows at a time. (R5)."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from flint import fmpz_mat

from ..._support.arrays import Floats, Indices
from .budget import Budget
from .integers import ENTRY_COST, IntegerVector, from_digits, to_digits

_FLOAT_BITS = 53  # a float holds every integer of so many bits
_BLOCK_ENTRIES = 2**20
# More rows in a block would shorten the digits, and push them out of the processor's cache.
_BLOCK_ROWS = 2**13 - 1
# At one price, work on arrays of digits is at least so many times quicker than on whole integers.
_DIGITS_ADVANTAGE = 2

_Vectors = Sequence[IntegerVector]


def weighted_products(
    left: _Vectors, right: _Vectors, weights: IntegerVector | None, rows: Indices, budget: Budget
) -> fmpz_mat:
    """Sum ``weights · a · b`` over the sorted rows, for each a on the left and b on the right.

    Digits in floating point serve many rows best, and whole integers serve few or very long ones.
    """
    total = fmpz_mat(len(left), len(right))
    if not (left and right and len(rows)):
        return total
    factors = [left, right] if weights is None else [left, right, [weights]]
    bits = [max(vector.bits for vector in vectors) for vectors in factors]
    entries, products = len(left) + len(right), len(left) * len(right)
    step = min(len(rows), _BLOCK_ROWS, max(64, _BLOCK_ENTRIES // entries))
    blocks = [rows[first : first + step] for first in range(0, len(rows), step)]
    widths = _share_bits(_FLOAT_BITS - step.bit_length(), bits)

    counts = [math.ceil(length / width) for length, width in zip(bits, widths, strict=True)]
    cuts = sum(len(vectors) * (count - 1) for vectors, count in zip(factors, counts, strict=True))
    sums = products * math.prod(counts)
    array_cost = len(rows) * (entries + 2 * cuts + sums // 64)
    joining_cost = len(blocks) * ENTRY_COST * (sums - products)
    whole_cost = len(rows) * (ENTRY_COST * entries + products * sum(bits) // 256)
    can_cut = all(vector.odd.dtype != object for vectors in factors for vector in vectors)
    by_digits = can_cut and array_cost // _DIGITS_ADVANTAGE + joining_cost <= whole_cost
    cost = min(array_cost + joining_cost, whole_cost) if by_digits else whole_cost
    budget.spend(cost + ENTRY_COST * products)

    for block in blocks:
        total += _by_digits(factors, block, widths) if by_digits else _whole(factors, block)
    return total


def integer_matrix(table: Any) -> fmpz_mat:
    """Hand a table of integers to FLINT."""
    return fmpz_mat(len(table), int(table.shape[1]), table.ravel().tolist())


def tabulate(vectors: _Vectors, rows: Indices, field: str = "entries") -> Any:
    """Lay a field of the vectors out, one vector to a row, on the given sorted positions."""
    start, stop = rows[0], rows[-1] + 1
    small = all(getattr(vector, field).dtype != object for vector in vectors)
    table = np.zeros((len(vectors), stop - start), dtype=np.int64 if small else object)
    for line, vector in zip(table, vectors, strict=True):
        part = slice(*np.searchsorted(vector.rows, (start, stop)))
        line[vector.rows[part] - start] = getattr(vector, field)[part]
    return table if len(rows) == stop - start else table.take(rows - start, axis=1)


def _share_bits(room: int, bits: Sequence[int]) -> list[int]:
    """Give each factor's digits a share of the room. A short factor leaves more to the others."""
    widths = [0] * len(bits)
    for served, factor in enumerate(sorted(range(len(bits)), key=bits.__getitem__)):
        widths[factor] = min(bits[factor], (room - sum(widths)) // (len(bits) - served))
    return widths


def _by_digits(factors: Sequence[_Vectors], rows: Indices, widths: Sequence[int]) -> fmpz_mat:
    """Multiply digits so short that every partial sum is an integer that a float holds."""
    left, right, *weights = map(_digit_table, factors, [rows] * len(factors), widths)

    def multiply(weighted: Floats) -> Any:
        sums = weighted.reshape(-1, len(rows)) @ right.reshape(-1, len(rows)).T
        by_digit = sums.astype(np.int64).reshape(*left.shape[:2], *right.shape[:2])
        return from_digits(from_digits(by_digit, widths[0]).swapaxes(0, 1), widths[1])

    if not weights:
        return integer_matrix(multiply(left))
    return integer_matrix(from_digits([multiply(left * digit) for digit in weights[0]], widths[2]))


def _digit_table(vectors: _Vectors, rows: Indices, width: int) -> Floats:
    """Return floats indexed by digit, vector and row."""
    bits = max(vector.bits for vector in vectors)
    if bits <= width:
        return np.array([tabulate(vectors, rows)], dtype=np.float64)
    odd, shifts = tabulate(vectors, rows, "odd"), tabulate(vectors, rows, "shifts")
    return np.array(to_digits(odd, shifts, bits, width), dtype=np.float64)


def _whole(factors: Sequence[_Vectors], rows: Indices) -> fmpz_mat:
    left, right, *weights = (tabulate(vectors, rows) for vectors in factors)
    weighted = left.astype(object) * weights[0].astype(object) if weights else left
    return integer_matrix(weighted) * integer_matrix(right.T)
