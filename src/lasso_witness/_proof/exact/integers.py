"""Floats as the integers that they are, and exact products of a large matrix with a vector."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import scipy
from flint import fmpq

from ..._support.arrays import Floats, Indices
from .budget import Budget

# An array of Python integers or of FLINT's fractions, which NumPy applies operators to one by one.
Numbers: TypeAlias = Any

ENTRY_COST = 30  # of making one Python integer
_MANTISSA = 53
_WORD = 62  # the bits of an int64 that sums may use


def exact(value: float) -> fmpq:
    """Read a float as the fraction that it is."""
    return fmpq(*float(value).as_integer_ratio())


def nearest(value: fmpq) -> float:
    """Round to a float, but never a non-zero number to zero."""
    try:
        return int(value.p) / int(value.q) or sign_of(value) * math.ulp(0.0)
    except OverflowError:
        return sign_of(value) * math.inf


def round_up(value: fmpq) -> float:
    """Return the least float that is not below a non-negative value."""
    rounded = nearest(value)
    enough = rounded == math.inf or exact(rounded) >= value
    return rounded if enough else math.nextafter(rounded, math.inf)


def sign_of(value: fmpq) -> int:
    """Return −1, 0 or 1."""
    return (value > 0) - (value < 0)


def numbers(values: Sequence[fmpq | int]) -> Numbers:
    """Put exact numbers in an array."""
    return np.fromiter(values, dtype=object, count=len(values))


def over_one_denominator(values: Numbers) -> tuple[Numbers, int]:
    """Write fractions as Python integers over their least common denominator."""
    denominator = math.lcm(*{int(value.q) for value in values})
    return numbers([int(value.p) for value in values * denominator]), denominator


@dataclass(frozen=True, eq=False)
class IntegerVector:
    """A vector equal to ``scale · (odd << shifts)`` on ``rows``, and to zero elsewhere."""

    rows: Indices
    odd: Any
    shifts: Any
    scale: fmpq
    bits: int  # every integer is below 2**bits in size

    @classmethod
    def of(cls, values: Floats, rows: Indices | None = None) -> "IntegerVector":
        """Convert floats, given on all rows or on the listed ones."""
        kept = np.flatnonzero(values)
        rows = kept if rows is None else rows[kept]
        if not kept.size:
            return cls(rows, kept.astype(np.int64), kept, fmpq(1), 1)
        fraction, top = np.frexp(values[kept])
        mantissa = np.ldexp(fraction, _MANTISSA).astype(np.int64)
        trailing = np.frexp(mantissa & -mantissa)[1] - 1
        bottom = top - _MANTISSA + trailing
        lowest = int(bottom.min())
        bits = int(top.max()) - lowest
        return cls(rows, mantissa >> trailing, bottom - lowest, fmpq(2) ** lowest, bits)

    def minus(self, other: "IntegerVector", n: int) -> "IntegerVector":
        """Subtract exactly, giving a vector like those of `of_integers`."""
        scale = min(self.scale, other.scale)
        full = self.spread(n) * int(self.scale / scale) - other.spread(n) * int(other.scale / scale)
        return replace(self.of_integers(full), scale=scale)

    @classmethod
    def of_integers(cls, full: Numbers) -> "IntegerVector":
        """Wrap Python integers. They can be multiplied, but not put in an `IntegerMatrix`."""
        rows = np.flatnonzero(full)
        bits = int(np.abs(full).max()).bit_length() or 1
        return cls(rows, full[rows].astype(_kind_for(bits)), np.zeros_like(rows), fmpq(1), bits)

    @cached_property
    def entries(self) -> Any:
        """The integers: int64 where they fit, and else Python's."""
        kind = _kind_for(self.bits)
        return self.odd.astype(kind) << self.shifts.astype(kind)

    def spread(self, n: int) -> Numbers:
        """Return the integers on all n rows."""
        full = np.zeros(n, dtype=object)
        full[self.rows] = self.entries
        return full

    def multiple_of(self, other: "IntegerVector") -> int:
        """Return 1 or −1 if the integers are the other's or their negatives, and else 0."""
        if np.array_equal(self.rows, other.rows) and np.array_equal(self.shifts, other.shifts):
            for sign in (1, -1):
                if np.array_equal(self.odd, sign * other.odd):
                    return sign
        return 0


class IntegerMatrix:
    """Integer columns, cut into digits so short that sums of their products fit an int64. (R1).

    A product with a vector then costs a few sparse products, with no rounding at all.
    """

    def __init__(self, columns: Sequence[IntegerVector], n: int, budget: Budget) -> None:
        self._budget, self._entries = budget, sum(len(column.rows) for column in columns)
        bits = max((column.bits for column in columns), default=1)
        room = _WORD - max(n, len(columns)).bit_length()
        self._digit_bits = width = min(bits, room // 2)
        self._vector_bits = room - width
        budget.spend(self._entries * math.ceil(bits / width) * ENTRY_COST // 4)

        def joined(name: str) -> Any:
            return np.concatenate([np.empty(0, np.int32), *(getattr(c, name) for c in columns)])

        rows, odd, shifts = joined("rows"), joined("odd").astype(np.int64), joined("shifts")
        starts = np.cumsum([0, *(len(column.rows) for column in columns)])
        digits, shape = to_digits(odd, shifts, bits, width), (n, len(columns))
        self._digits = [scipy.sparse.csc_array((d, rows, starts), shape=shape) for d in digits]

    def times(self, vector: Numbers) -> Numbers:
        """Return the combination of the columns with these integer coefficients."""
        return self._multiply(self._digits, vector)

    def products(self, vector: Numbers) -> Numbers:
        """Return each column's product with a vector of integers."""
        return self._multiply([digits.T for digits in self._digits], vector)

    def _multiply(self, matrices: list[Any], vector: Numbers) -> Numbers:
        width = self._vector_bits
        count = int(np.abs(vector).max(initial=0)).bit_length() // width + 1
        conversions = sum(matrices[0].shape) * (ENTRY_COST + count // 4)
        self._budget.spend(len(matrices) * count * (self._entries // 2 + conversions))
        pieces = np.empty((len(vector), count), dtype=np.int64)
        for place in range(count - 1):
            pieces[:, place], vector = vector & (2**width - 1), vector >> width
        pieces[:, -1] = vector  # the last digit carries the sign
        parts = [from_digits((matrix @ pieces).T, width) for matrix in matrices]
        return from_digits(parts, self._digit_bits)


def to_digits(odd: Any, shifts: Any, bits: int, width: int) -> list[Any]:
    """Cut ``odd << shifts`` into signed digits below ``2**width`` in size, the lowest first.

    Each integer must be below ``2**bits`` in size, and ``odd`` must be int64.
    """
    if bits <= width:
        return [odd << shifts]
    sizes, signs = np.abs(odd), np.sign(odd)
    return [signs * _digit(sizes, shifts - offset, width) for offset in range(0, bits, width)]


def from_digits(digits: Any, width: int) -> Numbers:
    """Add up arrays of integers, each worth ``2**width`` times the last, in Python's integers."""
    total = digits[-1].astype(object)
    for digit in reversed(digits[:-1]):
        total = (total << width) + digit.astype(object)
    return total


def _kind_for(bits: int) -> type:
    return np.int64 if bits <= _WORD else object


def _digit(sizes: Any, shifts: Any, width: int) -> Any:
    """Return the lowest ``width`` bits of the whole part of ``sizes · 2**shifts``."""
    mask = 2**width - 1
    kept = (sizes >> np.clip(-shifts, 0, _WORD)) & mask
    return (kept << np.clip(shifts, 0, width)) & mask
