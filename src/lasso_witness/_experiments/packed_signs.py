"""Products with a matrix of signs that is stored one bit an entry."""

from typing import Annotated, Any

import numpy as np

from .._model.jit import OutMatrix, array, kernel
from .._support.arrays import Floats


@kernel()
def add_products(
    packed: Annotated[Any, array(np.uint8, 3)],
    probes: Annotated[Floats, array(np.float64, 3)],
    products: Annotated[Floats, array(np.float64, 3, writable=True)],
    table: OutMatrix,
) -> None:
    """Add to ``products[t, j]`` the products of trial t's column j with its two probes.

    Bit b of ``packed[t, g, j]`` is the sign in row ``8g + b``. The 256 signed sums of eight rows
    go once into ``table``, a work space of shape (256, 2), and then serve every column.
    """
    for trial in range(packed.shape[0]):
        for group in range(packed.shape[1]):
            table[0, 0] = table[0, 1] = 0.0
            for bit in range(8):
                row, filled = 8 * group + bit, 1 << bit
                inside = row < probes.shape[2]
                first = probes[trial, 0, row] if inside else 0.0
                second = probes[trial, 1, row] if inside else 0.0
                for low in range(filled):
                    table[filled + low, 0] = table[low, 0] + first
                    table[filled + low, 1] = table[low, 1] + second
                    table[low, 0] -= first
                    table[low, 1] -= second
            for column in range(packed.shape[2]):
                pattern = packed[trial, group, column]
                products[trial, column, 0] += table[pattern, 0]
                products[trial, column, 1] += table[pattern, 1]
