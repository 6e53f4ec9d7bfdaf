"""Sums over the columns of a CSC matrix that SciPy offers only through copies."""

from typing import Any

from .._support.arrays import Floats
from .jit import kernel, unsigned


@kernel()
def survey(
    values: Floats,
    rows: Any,
    starts: Any,
    weights: Floats | None,
    vector: Floats,
    squares: Floats,
    products: Floats,
) -> None:
    """Fill in each column's weighted sum of squares and its plain product with a vector."""
    for j in range(len(squares)):
        total = product = 0.0
        for entry in range(unsigned(starts[j]), unsigned(starts[j + 1])):
            value, row = values[entry], unsigned(rows[entry])
            total += value * value if weights is None else value * value * weights[row]
            product += value * vector[row]
        squares[j], products[j] = total, product
