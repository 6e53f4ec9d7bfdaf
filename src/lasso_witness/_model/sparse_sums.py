"""Sums over the columns of a CSC matrix that SciPy offers only through copies."""

from .jit import InIndices, InRows, InVector, OutVector, kernel, unsigned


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

    Empty weights stand for ones.
    """
    for j in range(len(squares)):
        total = product = 0.0
        for entry in range(unsigned(starts[j]), unsigned(starts[j + 1])):
            value, row = values[entry], unsigned(rows[entry])
            total += value * value * weights[row] if len(weights) else value * value
            product += value * vector[row]
        squares[j], products[j] = total, product
