"""Loops over a dense matrix that NumPy offers only through copies or several passes. (F5).

Most take four lines of the matrix at once, which keeps more of it on its way from memory and shares
the other loads. Past the last line they take that line again, and count it only once.
"""

from typing import TypeAlias

from .._support.arrays import Floats
from .jit import (
    LINE_FLOATS,
    Count,
    InIndices,
    InMatrix,
    InVector,
    OutMatrix,
    OutVector,
    kernel,
    unsigned,
)
from .jit import add_product as add
from .lanes import SUM_ROWS, prefetch

Four: TypeAlias = tuple[float, float, float, float]

_ZEROS = (0.0, 0.0, 0.0, 0.0)
_BAND = 16  # rows that fill two cache lines of each copied column
_RUN = 512  # eight runs of this many floats fit in the fastest cache


@kernel()
def survey_columns(
    columns: InMatrix, weights: InVector, vector: InVector, squares: OutVector, products: OutVector
) -> None:
    """Fill in each column's weighted sum of squares and its plain product with a vector."""
    for first in range((len(columns) + 3) // 4):
        four = four_apart(first, len(columns))
        square_sums = product_sums = _ZEROS
        for i in range(len(vector)):
            a, b, c, d = _entries(columns, four, i)
            square_sums = _add_four(square_sums, weights[i], (a * a, b * b, c * c, d * d))
            product_sums = _add_four(product_sums, vector[i], (a, b, c, d))
        for place in range(4):
            squares[four[place]], products[four[place]] = square_sums[place], product_sums[place]


@kernel()
def survey_rows(
    rows: InMatrix, weights: InVector, vector: InVector, squares: OutVector, products: OutVector
) -> None:
    """Do as `survey_columns` for a matrix that is stored by rows, adding to the last two arrays."""
    whole = len(rows) - len(rows) % 4
    for i in range(whole // 4):
        four = four_apart(i, whole)
        wa, wb, wc, wd = weights[four[0]], weights[four[1]], weights[four[2]], weights[four[3]]
        va, vb, vc, vd = vector[four[0]], vector[four[1]], vector[four[2]], vector[four[3]]
        for j in range(len(squares)):
            a, b, c, d = _entries(rows, four, j)
            squares[j] += a * a * wa + b * b * wb + c * c * wc + d * d * wd
            products[j] += a * va + b * vb + c * vc + d * vd
    for i in range(whole, len(rows)):
        for j in range(len(squares)):
            squares[j] += rows[i, j] * rows[i, j] * weights[i]
            products[j] += rows[i, j] * vector[i]


@kernel()
def add_columns(
    columns: InMatrix, used: InIndices, shift: InVector, coef: InVector, out: OutVector
) -> None:
    """Add some of the columns to ``out``, each less its shift and times its entry of ``coef``."""
    whole = len(used) - len(used) % 4
    for first in range(0, whole, 4):
        a, b, c, d = used[first], used[first + 1], used[first + 2], used[first + 3]
        wa, wb, wc, wd = coef[a], coef[b], coef[c], coef[d]
        sa, sb, sc, sd = shift[a], shift[b], shift[c], shift[d]
        for i in range(len(out)):
            xa, xb, xc, xd = _entries(columns, (a, b, c, d), i)
            out[i] += wa * (xa - sa) + wb * (xb - sb) + wc * (xc - sc) + wd * (xd - sd)
    for place in range(whole, len(used)):
        j = used[place]
        for i in range(len(out)):
            out[i] += coef[j] * (columns[j, i] - shift[j])


@kernel()
def combine_in_rows(
    rows: InMatrix, used: InIndices, shift: InVector, coef: InVector, out: OutVector
) -> None:
    """Fill in what `add_columns` would add, for a matrix that is stored by rows."""
    for i in range(len(out)):
        total = 0.0
        for place in range(len(used)):
            j = unsigned(used[place])
            prefetch(rows, (i + _BAND, j))
            total += coef[j] * (rows[i, j] - shift[j])
        out[i] = total


@kernel()
def copy_columns(rows: InMatrix, columns: InIndices, out: OutMatrix) -> None:
    """Copy columns of a matrix that is stored by rows into rows of ``out``, a band at a time."""
    whole = len(rows) - len(rows) % _BAND
    # The next band is fetched meanwhile: in order if most of its cache lines are needed.
    lines = -(-_BAND * rows.shape[1] // (LINE_FLOATS * max(len(columns), 1)))
    for top in range(0, whole, _BAND):
        for place in range(len(columns)):
            j = unsigned(columns[place])
            if lines <= _BAND:
                for line in range(lines):
                    prefetch(rows, (top + _BAND, LINE_FLOATS * (place * lines + line)))
            else:
                for step in range(_BAND):
                    prefetch(rows, (top + _BAND + step, j))
            for step in range(_BAND):
                out[place, unsigned(top + step)] = rows[unsigned(top + step), j]
    for i in range(whole, len(rows)):
        for place in range(len(columns)):
            out[place, i] = rows[i, unsigned(columns[place])]


@kernel()
def fill_gram(block: InMatrix, out: OutMatrix) -> None:
    """Add the products of a block's rows to a lower triangle with three spare rows and columns."""
    size, length = block.shape
    for start in range(0, length, _RUN):
        for top in range(0, size, SUM_ROWS):
            upper = _four_from(top, size)
            for left in range(0, top + 1, 4):
                lower = _four_from(left, size)
                first = second = third = fourth = _ZEROS
                for i in range(unsigned(start), unsigned(min(start + _RUN, length))):
                    a, b, c, d = _entries(block, upper, i)
                    others = _entries(block, lower, i)
                    first, second = _add_four(first, a, others), _add_four(second, b, others)
                    if SUM_ROWS == 4:
                        third, fourth = _add_four(third, c, others), _add_four(fourth, d, others)
                for step in range(4):
                    out[top, left + step] += first[step]
                    out[top + 1, left + step] += second[step]
                    if SUM_ROWS == 4:
                        out[top + 2, left + step] += third[step]
                        out[top + 3, left + step] += fourth[step]


@kernel()
def mirror(gram: OutMatrix, size: Count) -> None:
    """Copy the lower triangle of a matrix's top left corner into the upper one."""
    for top in range(0, size, _BAND):
        bottom = min(top + _BAND, size)
        for column in range(bottom):
            for row in range(unsigned(max(top, column + 1)), unsigned(bottom)):
                gram[unsigned(column), row] = gram[row, unsigned(column)]


@kernel(inner=True)
def four_apart(first: int, count: int) -> tuple[int, int, int, int]:
    """Take a line from each quarter. Memory serves four long streams faster than short ones."""
    step, last = (count + 3) // 4, count - 1
    return first, min(first + step, last), min(first + 2 * step, last), min(first + 3 * step, last)


@kernel(inner=True)
def _four_from(first: int, count: int) -> tuple[int, int, int, int]:
    last = count - 1
    return first, min(first + 1, last), min(first + 2, last), min(first + 3, last)


@kernel(inner=True)
def _entries(matrix: Floats, lines: tuple[int, int, int, int], i: int) -> Four:
    a, b, c, d = lines
    return matrix[a, i], matrix[b, i], matrix[c, i], matrix[d, i]


@kernel(inner=True)
def _add_four(sums: Four, factor: float, terms: Four) -> Four:
    (s, t, u, v), (a, b, c, d) = sums, terms
    return add(factor, a, s), add(factor, b, t), add(factor, c, u), add(factor, d, v)
