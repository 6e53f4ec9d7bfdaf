"""Cholesky factorisation of part of a Gram matrix, in place and in a known order of operations.

Having our own spares the proof any assumption about LAPACK's algorithm, and spares the copies
that NumPy's wrapper makes, which at our sizes cost as much as the arithmetic.
"""

import math

from ..._model.jit import Count, InIndices, InMatrix, InVector, OutMatrix, aligned, kernel, unsigned
from ..._model.jit import multiply_add as mad
from ..._model.operators import LINE_FLOATS
from ..._support.arrays import Floats, Indices

_PANEL = 16  # rows computed for each reading of the finished ones; a constant compiles best
_LEAST_SPARE, _MOST_SPARE = 32, 256  # rows of room, so that a growing matrix is seldom copied
_ROWS_A_CALL = 256  # returning to Python lets an interrupt through


def square_buffer(size: int) -> Floats:
    """Return room for a square matrix, with each row starting a cache line."""
    # An odd number of lines in a row keeps a column's entries from sharing cache sets.
    size = LINE_FLOATS * (-(-size // LINE_FLOATS) | 1)
    buffer: Floats = aligned(size * size).reshape(size, size)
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
    padded = -(-k // LINE_FLOATS) * LINE_FLOATS
    for first in range(0, padded, _ROWS_A_CALL):
        _factor_rows(gram, places, diagonal, least, out, padded, first, first + _ROWS_A_CALL)
    return out.diagonal()[:k]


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
    k, end = len(places), unsigned(padded)
    for top in range(first, min(last, padded), _PANEL):
        bottom, start = min(top + _PANEL, padded), unsigned(top)
        for i in range(top, bottom):
            for j in range(start, end):
                out[i, j] = 0.0
            if i < k:
                for j in range(unsigned(i), unsigned(k)):
                    out[i, j] = gram[unsigned(places[i]), unsigned(places[j])]
                out[i, i] = diagonal[i]
        for source in range(0, bottom, 4):
            for i in range(max(source, top), source + 4):
                for above in range(source, i):
                    multiple = out[above, i]
                    for j in range(start, end):
                        out[i, j] -= multiple * out[above, j]
                scale = 1 / math.sqrt(out[i, i]) if i < k and out[i, i] > least[i] else 0.0
                for j in range(start, end):
                    out[i, j] *= scale
            for target in range(max(source + 4, top), bottom, 4):
                _subtract_four(out, source, target, start, end)


@kernel(inner=True)
def _subtract_four(out: Floats, source: int, i: int, start: int, end: int) -> None:
    """Take four finished rows out of four later ones, with the multiples held in registers."""
    a, b, c, d = out[source], out[source + 1], out[source + 2], out[source + 3]
    x0, x1, x2, x3 = out[i], out[i + 1], out[i + 2], out[i + 3]
    a0, a1, a2, a3 = -a[i], -a[i + 1], -a[i + 2], -a[i + 3]
    b0, b1, b2, b3 = -b[i], -b[i + 1], -b[i + 2], -b[i + 3]
    c0, c1, c2, c3 = -c[i], -c[i + 1], -c[i + 2], -c[i + 3]
    d0, d1, d2, d3 = -d[i], -d[i + 1], -d[i + 2], -d[i + 3]
    for j in range(start, end):
        aj, bj, cj, dj = a[j], b[j], c[j], d[j]
        x0[j] = mad(a0, aj, mad(b0, bj, mad(c0, cj, mad(d0, dj, x0[j]))))
        x1[j] = mad(a1, aj, mad(b1, bj, mad(c1, cj, mad(d1, dj, x1[j]))))
        x2[j] = mad(a2, aj, mad(b2, bj, mad(c2, cj, mad(d2, dj, x2[j]))))
        x3[j] = mad(a3, aj, mad(b3, bj, mad(c3, cj, mad(d3, dj, x3[j]))))
