"""The hot loops of the active-set solver, for ``½wᵀGw − linearᵀw + Σ threshold_j·|w_j|``.

Shared arguments: ``gradient`` is ``linear − Gw``, and ``noise`` is its rounding error.
``lowest`` is 0 for a column held positive, and −∞ for any other.
``factor[:k, :k]`` is the upper Cholesky factor of G on the columns ``order[:k]``, and ``factored``
marks those columns. Both matrices and the gradient have room to spare, so loops go on to the end
of a register. Nothing here is trusted: the proof checks whatever comes out.
"""

import math

from .._model.jit import (
    Count,
    Flag,
    InMatrix,
    InVector,
    OutIndices,
    OutMask,
    OutMasks,
    OutMatrix,
    OutVector,
    Real,
    kernel,
)
from .._model.lanes import DOUBLES, load, prefetch, spread, store
from .._model.lanes import add_products as add
from .._support.arrays import Floats, Indices, Mask
from .triangular import append, backward, forward, remove

_MAX_SWEEPS = 30
# Sweeps start if more signs than the first of these changed, and stop at the second.
_CROWD, _SETTLED = 8, 2
# A violation below this share of the round's worst waits for the next round.
_WORTH_A_TURN = 0.3
_MAX_STALLS = 8
# What `descend` records about the penalty in hand, so that it can go on after an early stop.
# The last is the penalty that the coefficients solve, if any.
_ROUNDS, _STALLS, _BEST, _SOLVED = range(RECORD_FIELDS := 4)
SCRATCH_ROWS = 5
_EVEN_STEP, _FARTHEST_AHEAD = 1.001, 2.0
# Factoring k columns afresh costs as much as k/12 updates, plus a fixed number.
_UPDATES_A_FACTOR, MANY_NEWCOMERS = 12, 64
_LEAST_LAM = math.ulp(0)  # zero would turn an infinite penalty into NaN
_TINY = 1e-300


@kernel(reorder=True)
def descend(
    gram: InMatrix,
    linear: InVector,
    penalty: InVector,
    lowest: InVector,
    noise_level: Real,
    lams: InVector,
    coefs: OutMatrix,
    supports: OutMasks,
    coef: OutVector,
    factor: OutMatrix,
    order: OutIndices,
    factored: OutMask,
    k: Count,
    scratch: OutMatrix,
    work: OutVector,
    record: OutVector,
    rounds: Count,
    restarted: Flag,
) -> tuple[int, int, int, bool]:
    """Solve at each penalty in turn, into the rows of ``coefs`` and ``supports``.

    Stop early if the factor needs more room, or is better computed afresh. Return how many rows
    are done, the factor's size, the room that it needs, and whether to compute it afresh.
    """
    threshold, noise, gradient = scratch[0], scratch[1], scratch[2]
    size = len(coef)
    for j in range(size):
        # A violation within the gradient's rounding error lets no column in: it may be a tie.
        noise[j] = noise_level * math.sqrt(gram[j, j])
        gradient[j] = linear[j]
    for j in range(size):
        if coef[j] != 0:
            _subtract_row(gram, gradient, size, j, coef[j])
    # The penalties of the two latest answers, where this call has them.
    before, latest, record[_SOLVED] = math.nan, math.nan if restarted else record[_SOLVED], math.nan
    for row in range(len(lams)):
        for j in range(size):
            # A free column is known by its zero threshold, so no other may have one.
            least = _TINY if penalty[j] > 0 or lowest[j] == 0 else 0.0
            price = max(max(lams[row], _LEAST_LAM) * penalty[j], least)
            threshold[j] = price if noise[j] != 0 else math.inf
        ahead = (lams[row] - latest) / (latest - before)
        guessed = 0 < ahead < _FARTHEST_AHEAD
        ahead = ahead if guessed else 0.0
        bent = _extrapolate(gram, threshold, coef, gradient, scratch[3], scratch[4], ahead)
        while True:
            if not (restarted or guessed):
                k = _settle(
                    gram, threshold, noise, coef, gradient, factor, order, factored, k, work
                )
                objective = _refresh(gram, linear, threshold, coef, gradient, order[:k])
                record[_ROUNDS] += 1
                if record[_ROUNDS] == 1 or objective < record[_BEST]:
                    record[_BEST] = objective
                else:
                    record[_STALLS] += 1
                if record[_STALLS] == _MAX_STALLS or record[_ROUNDS] > rounds:
                    break
            entered = _let_in(gram, threshold, noise, lowest, coef, gradient, work, restarted)
            # With no knot since the answer before last, the guess is the answer. Only ever longer
            # steps would blow up its rounding.
            if not (entered or (guessed and (bent or ahead > _EVEN_STEP))):
                break
            restarted, guessed, active = False, False, 0
            for j in range(size):
                active += coef[j] != 0 or threshold[j] == 0
            crowded = active - k > MANY_NEWCOMERS + k // _UPDATES_A_FACTOR
            if crowded or active > len(factor):
                return row, k, active, crowded
        record[_ROUNDS] = record[_STALLS] = 0
        before, latest = latest, lams[row]
        for j in range(size):
            coefs[row, j] = coef[j]
        for j in range(size):
            supports[row, j] = factored[j]
    record[_SOLVED] = latest
    return len(lams), k, k, False


@kernel(reorder=True, inner=True)
def _extrapolate(
    gram: Floats,
    threshold: Floats,
    coef: Floats,
    gradient: Floats,
    older_coef: Floats,
    older_gradient: Floats,
    ahead: float,
) -> bool:
    """Go on along the line through the last two answers, so many steps ahead.

    The gradient is linear in the coefficients, so this shows who is about to enter at no cost.
    Return whether a sign changes on the way from the older answer.
    """
    changes = 0
    for j in range(len(coef)):
        was, slope = coef[j], gradient[j]
        if ahead:
            coef[j] += ahead * (was - older_coef[j])
            gradient[j] += ahead * (slope - older_gradient[j])
            changes += (coef[j] != 0) & (not min(was * older_coef[j], was * coef[j]) > 0)
            changes += (coef[j] == 0) & (was != 0)
        older_coef[j], older_gradient[j] = was, slope
    for j in range(len(coef) if changes else 0):
        if (coef[j] != 0) & (not coef[j] * older_coef[j] > 0) & (threshold[j] != 0):
            _move(gram, coef, gradient, j, 0.0)
    return changes > 0


@kernel(reorder=True, inner=True)
def _let_in(
    gram: Floats,
    threshold: Floats,
    noise: Floats,
    lowest: Floats,
    coef: Floats,
    gradient: Floats,
    excess: Floats,
    crowded: bool,
) -> bool:
    """Minimise over violating coordinates, one at a time; say whether to settle again.

    The worst goes first, which often satisfies the columns that resemble it. A crowd of newcomers
    is let in by full sweeps instead, and thinned by more, which cost less than updating the factor.
    """
    size, changes, bar = len(coef), 0, 0.0
    while not crowded:
        # Usually nobody violates, and counting that takes no branches.
        violators, worst, most = 0, 0, bar
        for j in range(size):
            violation = abs(max(gradient[j], lowest[j])) - threshold[j] - noise[j]
            excess[j] = violation = violation if coef[j] == 0 else 0.0
            violators += violation > bar * noise[j]
        if not violators:
            return changes > 0
        for j in range(size):
            if excess[j] > most * noise[j]:
                worst, most = j, excess[j] / noise[j]
        _minimise_one(gram, threshold, lowest, coef, gradient, worst)
        bar = bar if changes else _WORTH_A_TURN * most
        changes += 1
        crowded = changes > 2 * _CROWD
    for sweep in range(_MAX_SWEEPS):
        for j in range(size):
            old = coef[j]
            violates = abs(max(gradient[j], lowest[j])) > threshold[j] + noise[j]
            if violates if old == 0 else sweep > 0:
                _minimise_one(gram, threshold, lowest, coef, gradient, j)
                changes += old * coef[j] <= 0
        if changes <= (_SETTLED if sweep else _CROWD):
            break
        changes = 0
    return True


@kernel(reorder=True, inner=True)
def _minimise_one(
    gram: Floats, threshold: Floats, lowest: Floats, coef: Floats, gradient: Floats, j: int
) -> None:
    pull = max(gradient[j] + gram[j, j] * coef[j], lowest[j])
    best = math.copysign(max(abs(pull) - threshold[j], 0.0), pull) / gram[j, j]
    _move(gram, coef, gradient, j, best)


@kernel(reorder=True, inner=True)
def _move(gram: Floats, coef: Floats, gradient: Floats, j: int, value: float) -> None:
    step, coef[j] = value - coef[j], value
    _subtract_row(gram, gradient, len(coef), j, step)


@kernel(reorder=True, inner=True)
def _subtract_row(gram: Floats, gradient: Floats, size: int, j: int, times: float) -> None:
    for i in range(0, size, DOUBLES):
        store(gradient, i, add(spread(-times), load(gram, (j, i)), load(gradient, i)))


@kernel(reorder=True, inner=True)
def _settle(
    gram: Floats,
    threshold: Floats,
    noise: Floats,
    coef: Floats,
    gradient: Floats,
    factor: Floats,
    order: Indices,
    factored: Mask,
    k: int,
    work: Floats,
) -> int:
    """Reach the minimum over the current signs, dropping columns that get to zero.

    Return the factor's new size, and spoil the gradient. An unpenalised column that depends on
    earlier ones is shut out, by an infinite threshold.
    """
    size = len(coef)
    excess = gradient  # from here on, what stationarity has yet to cancel
    waiting = 0
    for j in range(size):
        excess[j] -= math.copysign(threshold[j], coef[j])
        waiting += (not factored[j]) & ((coef[j] != 0) | (threshold[j] == 0))
    column, share = 0 if waiting else size, 1.0
    while True:
        k = _drop_zeros(threshold, coef, factor, order, factored, k)
        while column < size:
            if not factored[column] and (coef[column] != 0 or threshold[column] == 0):
                order[k] = column
                if not append(gram, factor, order, k, work):
                    break
                factored[column] = True
                k, waiting = k + 1, waiting - 1
            column = column + 1 if waiting else size
        if column == size:
            for i in range(k):
                work[i] = share * excess[order[i]]
            forward(factor, k, work)
            backward(factor, k, work)
            step = _advance(threshold, coef, order, k, work, 1.0)
            share *= 1 - step
            if step == 1:
                break
        elif threshold[column] == 0:
            threshold[column], coef[column] = math.inf, 0.0
        else:
            # Trading a dependent column against the others leaves the fit as it is. Go downhill;
            # on level ground, towards dropping the newcomer, which makes ties deterministic.
            work[k], slope = -1.0, 0.0
            for i in range(k + 1):
                slope += excess[order[i]] * work[i]
            way = math.copysign(1.0, slope if abs(slope) > noise[column] else coef[column])
            for i in range(k + 1):
                work[i] *= way
            if _advance(threshold, coef, order, k + 1, work, math.inf) == math.inf:
                coef[column] = 0.0
    return _drop_zeros(threshold, coef, factor, order, factored, k)


@kernel(reorder=True, inner=True)
def _refresh(
    gram: Floats, linear: Floats, threshold: Floats, coef: Floats, gradient: Floats, used: Indices
) -> float:
    """Recompute the gradient from the coefficients in use; return the objective."""
    size, count = len(coef), len(used)
    for i in range(size):
        gradient[i] = linear[i]
    # Reading four rows at once keeps more of them on their way from memory.
    for first in range(0, count - 3, 4):
        a, b, c, d = used[first], used[first + 1], used[first + 2], used[first + 3]
        wa, wb, wc, wd = spread(coef[a]), spread(coef[b]), spread(coef[c]), spread(coef[d])
        coming = min(first + 4, count - 4)
        e, f, g, h = used[coming], used[coming + 1], used[coming + 2], used[coming + 3]
        for i in range(0, size, DOUBLES):
            for row in (e, f, g, h):
                prefetch(gram, (row, i))
            one = add(wa, load(gram, (a, i)), wb * load(gram, (b, i)))
            other = add(wc, load(gram, (c, i)), wd * load(gram, (d, i)))
            store(gradient, i, load(gradient, i) - (one + other))
    for place in range(count - count % 4, count):
        _subtract_row(gram, gradient, size, used[place], coef[used[place]])
    objective = 0.0
    for j in range(size):
        term = threshold[j] * abs(coef[j]) - coef[j] * (linear[j] + gradient[j]) / 2
        objective += term if coef[j] != 0 else 0.0
    return objective


@kernel(reorder=True, inner=True)
def _drop_zeros(
    threshold: Floats, coef: Floats, factor: Floats, order: Indices, factored: Mask, k: int
) -> int:
    """Remove from the factor the penalised columns that are at zero; return its new size."""
    for place in range(k - 1, -1, -1):
        if coef[order[place]] != 0 or threshold[order[place]] == 0:
            continue
        factored[order[place]] = False
        k -= 1
        remove(factor, order, k, place)
    return k


@kernel(reorder=True, inner=True)
def _advance(
    threshold: Floats, coef: Floats, order: Indices, k: int, direction: Floats, longest: float
) -> float:
    """Move along the direction until a penalised coefficient is zero; return the step taken."""
    step, blocker = longest, -1
    for i in range(k):
        j = order[i]
        if abs(coef[j]) < -step * direction[i] * math.copysign(1.0, coef[j]) and threshold[j] != 0:
            step, blocker = abs(coef[j] / direction[i]), j
    if step < math.inf:
        for i in range(k):
            j = order[i]
            moved = coef[j] + step * direction[i]
            crossed = threshold[j] != 0 and (moved > 0) != (coef[j] > 0)
            coef[j] = 0.0 if j == blocker or crossed else moved
    return step
