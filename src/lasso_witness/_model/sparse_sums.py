"""Sums over the columns of a CSC matrix that SciPy offers only slowly or through copies. (F5)."""

from .jit import InIndices, InRows, InVector, OutSpaced, OutVector, kernel, unsigned
from .lanes import DOUBLES, first, load, pick, prefetch, spread, total

_AHEAD = 400  # so many entries are on their way from memory while a column is summed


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
    for j in range(len(products)):
        start, stop = starts[j], starts[j + 1]
        # A register takes in entries of the next column too, so the last few go one by one.
        in_lanes = stop if stop + DOUBLES <= len(values) else start
        product_sums = square_sums = spread(0.0)
        for entry in range(start, in_lanes, DOUBLES):
            prefetch(values, entry + _AHEAD)
            prefetch(rows, entry + _AHEAD)
            own = load(values, entry)
            product_sums = product_sums + first(own * pick(vector, rows, entry), stop - entry)
            if len(squares):
                weight = pick(weights, rows, entry) if len(weights) else spread(1.0)
                square_sums = square_sums + first(own * own * weight, stop - entry)
        product, square = total(product_sums), total(square_sums)
        for entry in range(unsigned(in_lanes), unsigned(stop)):
            value, row = values[entry], unsigned(rows[entry])
            square += value * value * weights[row] if len(weights) else value * value
            product += value * vector[row]
        products[j] = product
        if len(squares):
            squares[j] = square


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
