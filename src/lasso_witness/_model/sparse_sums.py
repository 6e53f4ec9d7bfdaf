"""Sums over the columns of a CSC matrix that SciPy offers only slowly or through copies. (F5)."""

from typing import Any

from .._support.arrays import Floats
from .jit import InIndices, InRows, InVector, OutSpaced, OutVector, kernel, unsigned
from .lanes import DOUBLES, first, load, pick, prefetch, spread, total

_AHEAD = 400  # so many entries are on their way from memory while a column is summed
_STEP = 8  # with fewer entries at once, the processor often guesses wrong where a column ends


@kernel()
def survey(
    values: InVector,
    rows: InRows,
    starts: InIndices,
    weights: InVector,
    vector: InVector,
    squares: OutVector,
    products: OutVector,
) -> None:
    """Fill in each column's weighted sum of squares and its plain product with a vector.

    Empty weights stand for ones, and empty ``squares`` are not wanted.
    """
    # A step takes in entries of the next column too, so the last few columns go entry by entry.
    in_lanes = len(products)
    while in_lanes and starts[in_lanes] + _STEP > len(values):
        in_lanes -= 1
    for j in range(unsigned(in_lanes)):
        column = values, rows, starts[j], starts[j + unsigned(1)]
        # Each case is compiled by itself, so no choice is left inside its loop.
        if not len(squares):
            products[j] = _in_lanes(column, weights, vector, False)[1]
        elif len(weights):
            squares[j], products[j] = _in_lanes(column, weights, vector, True)
        else:
            squares[j], products[j] = _in_lanes(column, weights, vector, False)
    for j in range(in_lanes, len(products)):
        product = square = 0.0
        for entry in range(unsigned(starts[j]), unsigned(starts[j + 1])):
            value, row = values[entry], unsigned(rows[entry])
            square += value * value * weights[row] if len(weights) else value * value
            product += value * vector[row]
        products[j] = product
        if len(squares):
            squares[j] = square


@kernel(inner=True)
def _in_lanes(
    column: tuple[Floats, Any, int, int], weights: Floats, vector: Floats, weighted: bool
) -> tuple[float, float]:
    values, rows, start, stop = column
    product_sums = square_sums = spread(0.0)
    for step in range(start, stop, _STEP):
        prefetch(values, step + _AHEAD)
        prefetch(rows, step + _AHEAD)
        for lane in range(0, _STEP, DOUBLES):
            entry = step + lane
            own = load(values, entry)
            weight = pick(weights, rows, entry) if weighted else spread(1.0)
            product_sums = product_sums + first(own * pick(vector, rows, entry), stop - entry)
            square_sums = square_sums + first(own * own * weight, stop - entry)
    return total(square_sums), total(product_sums)


@kernel()
def add_crossings(
    values: InVector,
    rows: InIndices,
    starts: InIndices,
    other_values: InVector,
    others: InIndices,
    row_starts: InIndices,
    out: OutSpaced,
) -> None:
    """Add the products of some columns with some others, whose entries are listed row by row."""
    for j in range(len(starts) - 1):
        for entry in range(unsigned(starts[j]), unsigned(starts[j + 1])):
            value, row = values[entry], rows[entry]
            for other in range(unsigned(row_starts[row]), unsigned(row_starts[row + 1])):
                out[j, unsigned(others[other])] += value * other_values[other]
