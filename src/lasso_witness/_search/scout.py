"""A cheap guess at a large support, so that the Gram matrix is formed once and on few columns.

The scout runs coordinate descent on the residual in single precision, with y and the columns
scaled to unit norm. A poor guess costs time and nothing else.
"""

import math
from typing import Any

import numpy as np

from .._model.jit import aligned, kernel, unsigned
from .._model.scaled import ScaledProblem
from .._support.arrays import Floats, Indices

_MAX_ROUNDS = 12
_MAX_SWEEPS = 41
_OVERSHOOT = 1.4
_TOLERANCE = 0.01
_SHORT = 256  # with fewer rows than this, sweeps are cheap enough to run to the tolerance


def dual_sizes(floats: ScaledProblem, products: Floats, lam: float) -> Floats:
    """Turn products with a residual into ``|dual|``, in place."""
    np.abs(products, out=products)
    products *= floats.inverse_l1_weight
    products *= 1 / lam
    return products


def most_promising(floats: ScaledProblem, size: Floats, level: float, room: int) -> Indices:
    """List columns whose ``|dual|`` is above a level, as many as there is room for."""
    wanted = (size > level).nonzero()[0]
    if len(wanted) > room:
        gain = (1 - size[wanted]) * floats.l1_weight[wanted] / floats.norm[wanted]
        wanted = np.sort(wanted[gain.argpartition(room)[:room]])
    return wanted


def scout(floats: ScaledProblem, lam: float, size: Floats) -> tuple[Indices, Floats]:
    """Return the columns worth solving on, and rough coefficients for them.

    ``size`` is each column's ``|dual|`` at zero, and is overwritten.
    """
    root: Any = np.float64(1.0) if floats.row_weight is None else np.sqrt(floats.row_weight)
    # Columns are padded with zeros to whole cache lines.
    n, length = floats.n, -(-floats.n // 16) * 16
    residual = aligned(length, np.float32)
    residual[:n], residual[n:] = floats.y * root / floats.y_norm, 0.0
    columns = kept = floats.penalty.unpenalised[:0]
    coef, dense = np.empty(0), np.empty((0, length), dtype=np.float32)
    violators = int(np.count_nonzero(size > 1))
    for _ in range(_MAX_ROUNDS):
        if violators <= len(kept) // 7:
            break
        # Sweeping this many newcomers costs about as much as a pass over X.
        room = max(int(5 * math.sqrt(floats.p)), len(kept))
        new = most_promising(
            floats, size, 0.8 if isinstance(floats.X.matrix, np.ndarray) else 0.6, room
        )
        if not len(columns):
            new = np.concatenate([floats.penalty.unpenalised, new])
        columns = np.concatenate([columns[kept], new])
        coef = np.concatenate([coef[kept], np.zeros(len(new))])
        norm = floats.norm[columns]
        if isinstance(floats.X.matrix, np.ndarray):
            dense = _restock(floats, dense, kept, new, root)
            stored = (dense.ravel(), None, length * np.arange(len(dense) + 1))
        else:
            block = floats.gather(columns)
            values = block.data / np.repeat(norm, np.diff(block.indptr))
            values *= root if floats.row_weight is None else root[block.indices]
            stored = (values.astype(np.float32), block.indices, block.indptr)
        threshold = lam * floats.l1_weight[columns] / (norm * floats.y_norm)
        ridge = 0 * norm if floats.ridge is None else floats.ridge[columns] / norm**2
        products = np.empty(len(columns))
        _sweeps(*stored, threshold, ridge, coef, residual, products)
        kept = ((coef != 0) | (threshold == 0)).nonzero()[0]
        if not isinstance(floats.X.matrix, np.ndarray) and violators < min(room, len(kept) // 2):
            # Sparse columns barely interact: every violator has had its turn, so none is left.
            size[columns], violators = np.abs(products) / threshold, 0
        else:
            plain = residual[:n] * (floats.y_norm / np.where(root > 0, root, np.inf))
            size = dual_sizes(floats, floats.correlate(plain[None])[0], lam)
        size[columns[kept]] = 0.0
        violators = violators and int(np.count_nonzero(size > 1))
    # Sparse columns cost little in the Gram matrix, and their duals move in larger jumps.
    level, spare = (
        (0.9, 2 * violators) if isinstance(floats.X.matrix, np.ndarray) else (0.7, len(kept) // 3)
    )
    near = most_promising(floats, size, level, 32 + min(spare, len(kept)))
    values = coef[kept] * floats.y_norm / floats.norm[columns[kept]]
    return np.concatenate([columns[kept], near]), np.concatenate([values, np.zeros(len(near))])


def _restock(floats: ScaledProblem, old: Any, kept: Indices, new: Indices, root: Any) -> Any:
    """Keep some single-precision columns and add new ones."""
    shape = (len(kept) + len(new), old.shape[1])
    stock = aligned(math.prod(shape), np.float32).reshape(shape)
    stock[len(kept) :, floats.n :] = 0.0
    old.take(kept, axis=0, out=stock[: len(kept)], mode="clip")
    fresh = stock[len(kept) :, : floats.n]
    # Read X along its storage order, a cache-sized piece at a time.
    if floats.X.matrix.flags.f_contiguous:
        for part in floats.X.blocks(np.arange(len(new))):
            fresh[part[0] : part[-1] + 1] = floats.gather(new[part])
    else:
        for rows in floats.X.strips(len(new), 8):
            fresh[:, rows] = floats.gather(new, rows)
    fresh *= (1 / floats.norm[new, None]).clip(max=1e37).astype(np.float32)
    if floats.row_weight is not None:
        fresh *= root.astype(np.float32)
    return stock


@kernel(reorder=True)
def _sweeps(
    values: Any,
    rows: Any,
    starts: Any,
    threshold: Floats,
    ridge: Floats,
    coef: Floats,
    residual: Any,
    products: Floats,
) -> None:
    """Sweep until steps are small beside the thresholds or the first sweep's.

    The columns come as in a CSC matrix, without ``rows`` if they are dense.
    """
    enough = 0.0
    for sweep in range(_MAX_SWEEPS):
        moved = scale = 0.0
        for j in range(len(coef)):
            old = coef[j]
            if old == 0 and sweep % 4:
                continue
            start, count = unsigned(starts[j]), unsigned(starts[j + 1] - starts[j])
            product = np.float32(0)
            for i in range(count):
                row = i if rows is None else unsigned(rows[start + i])
                product += values[start + i] * residual[row]
            products[j] = product
            pull = product + (1 - ridge[j]) * old
            new = math.copysign(max(abs(pull) - threshold[j], 0.0), pull)
            # Overshooting speeds up coordinate descent on correlated columns.
            further = old + _OVERSHOOT * (new - old)
            if new * further > 0 and old != 0:
                new = further
            if new != old:
                coef[j], step = new, np.float32(new - old)
                moved, scale = moved + (new - old) ** 2, scale + threshold[j] ** 2
                for i in range(count):
                    row = i if rows is None else unsigned(rows[start + i])
                    residual[row] -= step * values[start + i]
        if sweep == 0 and len(residual) > _SHORT:
            enough = moved / 100
        if sweep % 4 == 0 and not moved > max(enough, _TOLERANCE**2 * scale):
            break
