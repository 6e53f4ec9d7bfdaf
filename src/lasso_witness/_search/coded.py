"""All columns of A in 16-bit integers, which the scout reads four times as fast as it could X.

Each column is weighted and scaled to a norm of about ``LEVELS``, so no entry overflows. The
rounding moves a column of n rows by about ``√n / 100,000`` of its norm. No proof sees these codes.
"""

from collections.abc import Callable
from typing import Annotated, Any, TypeAlias

import numpy as np

from .._model.coded_gram import LEVELS, OutCodes
from .._model.dense_sums import four_apart
from .._model.jit import (
    InMatrix,
    InSingles,
    InVector,
    OutVector,
    aligned,
    array,
    kernel,
    unsigned,
)
from .._model.lanes import (
    DOUBLES,
    SINGLES,
    add_products,
    load,
    load_codes,
    prefetch,
    spread,
    store_codes,
    total,
)
from .._model.scaled import ScaledProblem
from .._support.arrays import Floats
from .sweeps import InCodes

OutWords: TypeAlias = Annotated[Any, array(np.int64, 2, writable=True)]

_MOST_ENTRIES = 2**26  # the codes take at most 128 MiB
_LINE = 16  # single-precision numbers in a cache line
_BAND = 32  # codes in a cache line
_RUN = 256  # columns of a band that are turned round at once


def suits(scaled: ScaledProblem) -> bool:
    """Say whether X is an array in memory that is small enough to be coded."""
    return isinstance(scaled.X.stored, np.ndarray) and scaled.n * scaled.p <= _MOST_ENTRIES


def padded(n: int) -> int:
    """Return the length of a coded column, or of a residual in single precision."""
    return -(-n // _LINE) * _LINE


def pulls(scaled: ScaledProblem) -> Callable[[Floats], Floats]:
    """Return the quickest way to find lam times the dual vector for one residual after another."""
    if not suits(scaled):
        return lambda residual: scaled.guess(residual[None])[0] * scaled.inverse_l1_weight
    codes, single = encode(scaled), np.zeros(padded(scaled.n), np.float32)
    root = np.sqrt(scaled.weigh(np.ones(scaled.n))) / scaled.y_norm
    unit = scaled.norm * scaled.inverse_l1_weight * (scaled.y_norm / LEVELS)

    def from_codes(residual: Floats) -> Floats:
        single[: len(root)] = residual * root
        return correlate(codes, single, unit)

    return from_codes


def correlate(codes: Any, residual: Any, unit: Floats) -> Floats:
    """Return the product of each coded column with a padded residual, times the column's unit."""
    products = np.empty(len(codes))
    _correlate(codes, residual, unit, products)
    return products


def encode(scaled: ScaledProblem) -> Any:
    """Return the columns, one to a row, padded with zeros."""
    X, n, p, length = scaled.X.matrix, scaled.n, scaled.p, padded(scaled.n)
    codes = aligned(scaled.width * length, np.int16).reshape(scaled.width, length)
    shift, scale = np.zeros(p) if scaled.shift is None else scaled.shift, LEVELS / scaled.norm
    roots = np.zeros(length)
    roots[:n] = 1.0 if scaled.row_weight is None else np.sqrt(scaled.row_weight)
    if X.flags.f_contiguous:
        _encode_columns(X.T, shift, scale, roots, codes)
    else:
        band = np.empty((_BAND // 4, _RUN), np.int64)
        _encode_rows(X, shift, scale, roots, band, codes.view(np.int64))
    if scaled.width > p:
        codes[p] = np.rint(roots * scale[p])
    return codes


@kernel()
def _encode_columns(
    columns: InMatrix, shift: InVector, scale: InVector, roots: InVector, codes: OutCodes
) -> None:
    p, n = columns.shape
    for first in range((p + 3) // 4):
        four = four_apart(first, p)
        for j in four:
            for i in range(len(roots) - _LINE, len(roots), DOUBLES):
                store_codes(codes, (j, i), spread(0.0))
        for i in range(0, n - DOUBLES + 1, DOUBLES):
            for j in four:
                centred = load(columns, (j, i)) - spread(shift[unsigned(j)])
                store_codes(codes, (j, i), centred * load(roots, i) * spread(scale[unsigned(j)]))
        for j in four:
            for i in range(unsigned(n - n % DOUBLES), unsigned(n)):
                codes[j, i] = _code(columns[j, i], shift[j], roots[i], scale[j])


@kernel()
def _encode_rows(
    rows: InMatrix,
    shift: InVector,
    scale: InVector,
    roots: InVector,
    band: OutWords,
    words: OutWords,
) -> None:
    """Encode a matrix that is stored by rows. Four codes to a word make turning it round cheap."""
    n, p = rows.shape
    for top in range(0, len(roots), _BAND):
        height = min(_BAND, len(roots) - top) // 4
        for left in range(0, p, _RUN):
            width = unsigned(min(_RUN, p - left))
            for line in range(height):
                for i in range(top + 4 * line, top + 4 * line + 4):
                    for j in range(left + _RUN, left + 2 * _RUN, _LINE // 2):
                        prefetch(rows, (i, j))
                for place in range(width):
                    j, word = unsigned(left) + place, np.int64(0)
                    for step in range(4):
                        i = top + 4 * line + step
                        code = _code(rows[unsigned(min(i, n - 1)), j], shift[j], roots[i], scale[j])
                        word |= (np.int64(code) & 0xFFFF) << (16 * step)
                    band[line, place] = word
            for place in range(width):
                for line in range(height):
                    words[unsigned(left) + place, unsigned(top // 4 + line)] = band[line, place]


@kernel(inner=True)
def _code(entry: float, shift: float, root: float, scale: float) -> Any:
    return np.int32(np.rint((entry - shift) * root * scale))


@kernel()
def _correlate(codes: InCodes, residual: InSingles, unit: InVector, products: OutVector) -> None:
    for first in range((len(codes) + 3) // 4):
        a, b, c, d = four = four_apart(first, len(codes))
        with_a = with_b = with_c = with_d = spread(np.float32(0))
        for i in range(0, len(residual), SINGLES):
            part = load(residual, i)
            with_a = add_products(load_codes(codes, (a, i)), part, with_a)
            with_b = add_products(load_codes(codes, (b, i)), part, with_b)
            with_c = add_products(load_codes(codes, (c, i)), part, with_c)
            with_d = add_products(load_codes(codes, (d, i)), part, with_d)
        sums = total(with_a), total(with_b), total(with_c), total(with_d)
        for line in range(4):
            products[unsigned(four[line])] = sums[line] * unit[unsigned(four[line])]
