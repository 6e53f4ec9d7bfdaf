"""Cholesky factorisation of part of a Gram matrix, in place and in a known order of operations.

Having our own spares the proof any assumption about LAPACK's algorithm, and spares the copies
that NumPy's wrapper makes, which at our sizes cost as much as the arithmetic.
"""

import math

from ..._model.jit import (
    LINE_FLOATS,
    Count,
    InIndices,
    InMatrix,
    InVector,
    OutMatrix,
    aligned,
    kernel,
    unsigned,
)
from ..._model.lanes import DOUBLES, Lanes, load, spread, store
from ..._model.lanes import add_products as add
from ..._support.arrays import Floats, Indices

_TILE = 2 * DOUBLES  # four rows of this many columns stay in registers
# A panel of rows is computed for each reading of the finished ones, which come so many at a time.
_PANEL, _DEPTH = 64, 32
_LEAST_SPARE, _MOST_SPARE = 32, 256  # rows of room, so that a growing matrix is seldom copied
_ROWS_A_CALL = 256  # returning to Python lets an interrupt through


def square_buffer(size: int) -> Floats:
    """Return room for a square matrix, with each row starting a cache line."""
    # An odd number of lines in a row keeps a column's entries from sharing cache sets.
    rows = _in_whole_tiles(size)
    buffer: Floats = aligned(rows * (rows + LINE_FLOATS)).reshape(rows, rows + LINE_FLOATS)
    return buffer


def enlarge(matrix: Floats, used: int, needed: int) -> Floats:
    """Return a square buffer with room for ``needed`` rows, keeping the part in use."""
    if needed <= len(matrix):
        return matrix
    larger = square_buffer(needed + min(needed // 4, _MOST_SPARE) + _LEAST_SPARE)
    larger[:used, :used] = matrix[:used, :used]
    return larger


def independent_places(gram: Floats, places: Indices, tolerance: float) -> tuple[Indices, float]:
    """Guess which places are independent of those before them, and their smallest eigenvalue."""
    diagonal = gram.diagonal()[places]
    pivots = cholesky(gram, places, diagonal, tolerance * diagonal, square_buffer(len(places)))
    kept = pivots > 0
    return places[kept], guess_eigenvalue(pivots[kept], diagonal[kept])


def guess_eigenvalue(pivots: Floats, diagonal: Floats) -> float:
    """Guess, from its factor's diagonal, the smallest eigenvalue of a matrix of correlations."""
    return float((pivots**2 / diagonal).min(initial=1.0)) / (2 * math.sqrt(len(pivots) + 1))


def cholesky(gram: Floats, places: Indices, diagonal: Floats, least: Floats, out: Floats) -> Floats:
    """Factor ``gram[places][:, places]`` with another diagonal; return the factor's diagonal.

    The upper factor goes to ``out``, a ``square_buffer``. A row whose pivot is not above ``least``
    becomes zero, which leaves the factor of the other rows and columns.
    """
    k = len(places)
    padded = _in_whole_tiles(k)
    if padded > min(out.shape):
        msg = f"A buffer of shape {out.shape} has no room for a factor of {k} rows."
        raise ValueError(msg)
    for first in range(0, k, _ROWS_A_CALL):
        _factor_rows(gram, places, diagonal, least, out, padded, first, first + _ROWS_A_CALL)
    return out.diagonal()[:k]


def _in_whole_tiles(size: int) -> int:
    return -(-size // (2 * LINE_FLOATS)) * 2 * LINE_FLOATS


@kernel()
def _factor_rows(
    gram: InMatrix,
    places: InIndices,
    diagonal: InVector,
    least: InVector,
    out: OutMatrix,
    padded: Count,
    first: Count,
    last: Count,
) -> None:
    """Compute some rows from those above. Entries left of the diagonal are scratch."""
    k = len(places)
    for top in range(first, min(last, k), _PANEL):
        bottom = min(top + _PANEL, (k + 3) // 4 * 4)
        for i in range(top, bottom):
            for j in range(i - i % _TILE, padded, DOUBLES):
                store(out, (i, j), spread(0.0))
            if i < k:
                for j in range(unsigned(i), unsigned(k)):
                    out[i, j] = gram[unsigned(places[i]), unsigned(places[j])]
                out[i, i] = diagonal[i]
        for source in range(0, top, _DEPTH):
            for j in range(top, padded, _TILE):
                for i in range(top, min(bottom, j + _TILE), 4):
                    _subtract_from_tile(out, source, source + _DEPTH, i, j)
        for four in range(top, bottom, 4):
            start = four - four % _TILE
            for j in range(start, padded, _TILE):
                _subtract_from_tile(out, top, four, four, j)
            for i in range(four, four + 4):
                for above in range(four, i):
                    multiple = spread(-out[above, i])
                    for j in range(start, padded, DOUBLES):
                        store(out, (i, j), add(multiple, load(out, (above, j)), load(out, (i, j))))
                scale = 1 / math.sqrt(out[i, i]) if i < k and out[i, i] > least[i] else 0.0
                for j in range(start, padded, DOUBLES):
                    store(out, (i, j), load(out, (i, j)) * spread(scale))


@kernel(inner=True)
def _subtract_from_tile(out: Floats, first: int, last: int, i: int, j: int) -> None:
    """Take finished rows out of the four rows from i on, in the columns of the tile at j."""
    a0 = a1 = b0 = b1 = c0 = c1 = d0 = d1 = spread(0.0)
    for row in range(unsigned(first), unsigned(last)):
        left, right = load(out, (row, j)), load(out, (row, j + DOUBLES))
        a, b = spread(out[row, unsigned(i)]), spread(out[row, unsigned(i + 1)])
        c, d = spread(out[row, unsigned(i + 2)]), spread(out[row, unsigned(i + 3)])
        a0, a1, b0, b1 = add(a, left, a0), add(a, right, a1), add(b, left, b0), add(b, right, b1)
        c0, c1, d0, d1 = add(c, left, c0), add(c, right, c1), add(d, left, d0), add(d, right, d1)
    _subtract(out, i, j, a0, a1)
    _subtract(out, i + 1, j, b0, b1)
    _subtract(out, i + 2, j, c0, c1)
    _subtract(out, i + 3, j, d0, d1)


@kernel(inner=True)
def _subtract(out: Floats, i: int, j: int, left: Lanes, right: Lanes) -> None:
    store(out, (i, j), load(out, (i, j)) - left)
    store(out, (i, j + DOUBLES), load(out, (i, j + DOUBLES)) - right)
