"""The inner loops of block coordinate ascent on the graphical lasso's dual.

The method is that of Friedman, Hastie and Tibshirani (2008): each variable's row of the covariance
estimate comes from a lasso on the other rows. Here that lasso is solved exactly, by an active set,
which costs the same however strongly the variables are correlated.
"""

import math

from ..._model.covariance import LARGEST_PENALTY
from ..._model.jit import (
    LINE_FLOATS,
    Count,
    InMatrix,
    InVector,
    OutIndices,
    OutMasks,
    OutMatrix,
    Real,
    kernel,
    unsigned,
)
from ..._model.lanes import prefetch
from ..._model.rounding import EPS
from ..._support.arrays import Floats, Indices

SCRATCH_ROWS = 8
# About a twentieth of a second of arithmetic. Returning to Python lets an interrupt through.
_WORK_A_CALL = 1e8
# Rounding can make an active set cycle. The next sweep takes up a lasso that was left unfinished.
_MOST_ROUNDS = 50
# Going this much past each row's optimum about halves the sweeps on correlated data.
_OVERSHOOT = 0.4
# Along a chain the entries decay into subnormal numbers, on which arithmetic is slow.
_NEGLIGIBLE = 2.0**-400


@kernel(reorder=True)
def update_rows(
    matrix: InMatrix,
    weights: InVector,
    lam: Real,
    allowed: OutMasks,
    estimate: OutMatrix,
    coefs: OutMatrix,
    first: Count,
    factor: OutMatrix,
    active: OutIndices,
    scratch: OutMatrix,
) -> tuple[int, float, int]:
    """Update rows from ``first`` on, until enough work is done or the factor is too small.

    ``coefs`` holds each variable's regression on the others, with the variance that is left on the
    diagonal. An empty ``allowed`` allows every edge. Returns the next row, the largest squared
    change of a row, and the size that the factor needs if it has run out of room.
    """
    p = len(matrix)
    signs, values, trial, fitted = scratch[0], scratch[1], scratch[2], scratch[3]
    penalties, excess = scratch[4], scratch[5]
    work, change = 0.0, 0.0
    for j in range(first, p):
        if work > _WORK_A_CALL:
            return j, change, 0
        target, row = matrix[j], coefs[j]
        for i in range(unsigned(p)):
            penalties[i] = min(lam * (weights[i] * weights[j]), LARGEST_PENALTY)
        for i in range(len(allowed)):
            if not allowed[j, i]:
                penalties[i] = math.inf
        penalties[j] = math.inf
        k = 0
        for i in range(p):
            if i % LINE_FLOATS == 0:
                # Large matrices are not in the cache, so the coming rows are fetched meanwhile.
                prefetch(matrix, (j + 1, i))
                prefetch(coefs, (j + 1, i))
                prefetch(estimate, (j + 2, i))
                prefetch(estimate, (i + j % LINE_FLOATS, j + LINE_FLOATS))
            if row[i] != 0 and i != j:
                active[k], values[k], signs[k] = i, row[i], math.copysign(1.0, row[i])
                k += 1

        factored = 0
        for round_ in range(_MOST_ROUNDS + 1):
            if k > len(factor):
                return j, change, k
            work += (k - factored + 1.0) * k * k / 3 + (k + 8.0) * p
            k = _extend_factor(estimate, active, signs, values, factor, factored, k)
            k = _descend(target, penalties, active, signs, values, trial, factor, k, scratch)
            factored = k
            _combine_rows(estimate, active, values, k, fitted)
            if round_ < _MOST_ROUNDS:
                k = _add_violators(target, penalties, fitted, excess, active, signs, values, k)
            if k == factored:
                break

        moved = _store_row(target, penalties, fitted, active, signs, values, k, j, row, estimate)
        change = max(change, _move_row(target, penalties, fitted, j, moved, estimate))
    return p, change, 0


@kernel(reorder=True, inner=True)
def _extend_factor(
    estimate: Floats,
    active: Indices,
    signs: Floats,
    values: Floats,
    factor: Floats,
    done: int,
    k: int,
) -> int:
    """Add rows to a lower Cholesky factor, leaving out dependent ones. Its diagonal is inverted."""
    size = done
    for a in range(done, k):
        source, new = estimate[active[a]], factor[size]
        pivot = source[active[a]]
        for b in range(size):
            earlier, total = factor[b], source[unsigned(active[b])]
            for c in range(unsigned(b)):
                total -= new[c] * earlier[c]
            new[b] = total * earlier[b]
            pivot -= new[b] * new[b]
        if pivot > EPS:
            new[size] = 1 / math.sqrt(pivot)
            active[size], signs[size], values[size] = active[a], signs[a], values[a]
            size += 1
    return size


@kernel(reorder=True, inner=True)
def _descend(
    target: Floats,
    penalties: Floats,
    active: Indices,
    signs: Floats,
    values: Floats,
    trial: Floats,
    factor: Floats,
    k: int,
    scratch: Floats,
) -> int:
    """Move to the minimiser on the active set, dropping each coefficient that reaches zero."""
    while True:
        for a in range(k):
            total = target[active[a]] - signs[a] * penalties[active[a]]
            for b in range(unsigned(a)):
                total -= factor[a, b] * trial[b]
            trial[a] = total * factor[a, a]
        for a in range(k - 1, -1, -1):
            solved = trial[a] * factor[a, a]
            trial[a] = solved
            for b in range(unsigned(a)):
                trial[b] -= solved * factor[a, b]
        step, blocking = 1.0, -1
        for a in range(k):
            if trial[a] * signs[a] <= 0:
                reach = values[a] / (values[a] - trial[a]) if values[a] * signs[a] > 0 else 0.0
                if reach <= step:
                    step, blocking = reach, a
        if blocking < 0:
            for a in range(k):
                values[a] = trial[a]
            return k
        for a in range(k):
            values[a] += step * (trial[a] - values[a])
        _delete_row(factor, blocking, k, scratch[6], scratch[7])
        k -= 1
        for a in range(blocking, k):
            active[a], signs[a], values[a] = active[a + 1], signs[a + 1], values[a + 1]


@kernel(reorder=True, inner=True)
def _delete_row(factor: Floats, gone: int, k: int, cosines: Floats, sines: Floats) -> None:
    """Take one variable out of the factor, and make it triangular again by rotations."""
    for a in range(gone, k - 1):
        old, new = factor[a + 1], factor[a]
        for b in range(unsigned(gone)):
            new[b] = old[b]
        carried = old[gone]
        for b in range(gone, a):
            new[b] = cosines[b] * carried + sines[b] * old[b + 1]
            carried = cosines[b] * old[b + 1] - sines[b] * carried
        diagonal = 1 / old[a + 1]
        new[a] = 1 / math.sqrt(carried * carried + diagonal * diagonal)
        cosines[a], sines[a] = carried * new[a], diagonal * new[a]


@kernel(reorder=True, inner=True)
def _combine_rows(estimate: Floats, active: Indices, values: Floats, k: int, out: Floats) -> None:
    """Add up the active rows times their coefficients, four at a time."""
    p, whole = unsigned(len(out)), k - k % 4
    for i in range(p):
        out[i] = 0.0
    for a in range(0, whole, 4):
        r0, r1 = estimate[active[a]], estimate[active[a + 1]]
        r2, r3 = estimate[active[a + 2]], estimate[active[a + 3]]
        v0, v1, v2, v3 = values[a], values[a + 1], values[a + 2], values[a + 3]
        for i in range(p):
            out[i] += v0 * r0[i] + v1 * r1[i] + v2 * r2[i] + v3 * r3[i]
    for a in range(whole, k):
        r0, v0 = estimate[active[a]], values[a]
        for i in range(p):
            out[i] += v0 * r0[i]


@kernel(reorder=True, inner=True)
def _add_violators(
    target: Floats,
    penalties: Floats,
    fitted: Floats,
    excess: Floats,
    active: Indices,
    signs: Floats,
    values: Floats,
    k: int,
) -> int:
    """Append some of the variables that break the optimality conditions most."""
    p, noise = len(target), 0.0
    for i in range(unsigned(p)):
        excess[i] = abs(target[i] - fitted[i]) - penalties[i]
    for a in range(k):
        excess[active[a]] = 0.0
        noise += EPS * abs(values[a])
    count = 0
    for i in range(unsigned(p)):
        count += excess[i] > noise
    if count == 0:
        return k
    # Growing by a share of the size takes few rounds, and wastes little on those that drop out.
    for _ in range(min(count, 2 + k // 2)):
        worst = 0
        for i in range(p):
            if excess[i] > excess[worst]:
                worst = i
        if not excess[worst] > noise:
            break
        active[k], values[k], excess[worst] = worst, 0.0, 0.0
        signs[k] = math.copysign(1.0, target[worst] - fitted[worst])
        k += 1
    return k


@kernel(reorder=True, inner=True)
def _store_row(
    target: Floats,
    penalties: Floats,
    fitted: Floats,
    active: Indices,
    signs: Floats,
    values: Floats,
    k: int,
    j: int,
    row: Floats,
    estimate: Floats,
) -> bool:
    """Keep a regression, and put its edges on their bounds. Say if any was not there before."""
    left, moved = target[j], False
    for i in range(unsigned(len(row))):
        row[i] = 0.0
    for a in range(k):
        i = active[a]
        row[i], fitted[i] = values[a], target[i] - signs[a] * penalties[i]
        left -= values[a] * fitted[i]
        moved |= fitted[i] != estimate[j, i]
    row[j], fitted[j] = left, target[j]
    return moved


@kernel(reorder=True, inner=True)
def _move_row(
    target: Floats, penalties: Floats, fitted: Floats, j: int, moved: bool, estimate: Floats
) -> float:
    """Set a row and its column, and return the squared change.

    Overshooting still raises the determinant if no edge's entry moves and no bound is crossed.
    """
    p, row = unsigned(len(target)), estimate[j]
    change, crossed = 0.0, 0
    for i in range(p):
        step = fitted[i] - row[i]
        change += step * step
        crossed += (step != 0) & (abs(fitted[i] + _OVERSHOOT * step - target[i]) > penalties[i])
    beyond = 0.0 if moved or crossed > 0 else _OVERSHOOT
    for i in range(p):
        value = fitted[i] + beyond * (fitted[i] - row[i])
        row[i] = 0.0 if abs(value) < _NEGLIGIBLE else value
    for i in range(p):
        estimate[i, j] = row[i]
    return change


@kernel()
def to_precision(coefs: OutMatrix) -> None:
    """Turn the regressions into a symmetric precision matrix, with the edges that both ends see."""
    p = len(coefs)
    for j in range(p):
        coefs[j, j] = 1 / coefs[j, j]
        for i in range(j):
            ours, theirs = coefs[j, i] * coefs[j, j], coefs[i, j] * coefs[i, i]
            agreed = (ours > 0 and theirs > 0) or (ours < 0 and theirs < 0)
            coefs[i, j] = coefs[j, i] = -(ours + theirs) / 2 if agreed else 0.0
