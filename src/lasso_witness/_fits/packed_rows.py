"""A path's coefficients and duals, kept without most of their zeros.

A packed row is plain data, so that its pickle names no private class.
"""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import TypeAlias

import numpy as np

from .._support.arrays import Floats, Indices, read_only

# A value, or one for each task, for every column; or the number of columns, some of them and their
# values, with zeros in all the others.
Row: TypeAlias = Floats | tuple[int, Indices, Floats]
# Several rows: listed, or packed on the same columns with one row of values for each.
Batch: TypeAlias = Floats | list[Row] | tuple[int, Indices, Floats]


class Batches(Sequence[Row]):
    """Rows that stay in their batches until they are read. ``places`` counts through them all."""

    def __init__(self, batches: Sequence[Batch], places: Sequence[int]) -> None:
        self._batches, self._places = batches, places
        sizes = (len(batch[2] if isinstance(batch, tuple) else batch) for batch in batches)
        self._starts = list(accumulate(sizes, initial=0))

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, index: int) -> Row:  # type: ignore[override]
        number = bisect_right(self._starts, self._places[index]) - 1
        batch, row = self._batches[number], self._places[index] - self._starts[number]
        return (batch[0], batch[1], batch[2][row]) if isinstance(batch, tuple) else batch[row]


def pack(values: Floats) -> Row:
    """Leave out the zeros if that saves memory, although each index takes as much as a value."""
    used = values != 0 if values.ndim == 1 else values.any(axis=1)
    if 2 * np.count_nonzero(used) >= len(values):
        return values
    columns = np.flatnonzero(used)
    return len(values), columns, values[columns]


def unpack(row: Row) -> Floats:
    """Return the values of every column."""
    if not isinstance(row, tuple):
        return row
    length, columns, values = row
    whole = np.zeros((length, *values.shape[1:]))
    whole[columns] = values
    return read_only(whole)


def stack(rows: Sequence[Row]) -> Floats:
    """Return the rows as one array, without writing the zeros that were left out."""
    whole = np.zeros((len(rows), *unpack(rows[0]).shape))
    for out, row in zip(whole, rows, strict=True):
        if isinstance(row, tuple):
            out[row[1]] = row[2]
        else:
            out[:] = row
    return read_only(whole)
