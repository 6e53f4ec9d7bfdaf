"""The hot loops of the search for a logistic, Poisson or Huber loss. Nothing here is trusted.

The objective is ``Σ weight_i·loss(prediction_i, y_i) + Σ threshold_j·|w_j| + ½ Σ ridge_j·w_j²``.
Columns come as in a CSC matrix, where empty ``rows`` mean that they are dense. A *residual* is
minus the loss's slope, and ``gradient`` is minus the derivative of the loss and the ridge.

Steps are judged by slopes alone. The objective itself would hide a small decrease behind a large
constant, such as the loss of a gross outlier.
"""

import math
from typing import Any

from .._model.jit import (
    Count,
    InIndices,
    InMatrix,
    InRows,
    InVector,
    OutMatrix,
    OutSingles,
    OutVector,
    Real,
    kernel,
    unsigned,
)
from .._support.arrays import Floats, Indices
from .triangular import backward, forward

LOGISTIC, POISSON, HUBER = range(3)
# Why `advance` stopped: at the minimum; at the minimum for this support, which a column wants to
# join; because the signs should change; or because the Hessian is out of date.
SOLVED, SOLVED_INSIDE, NEW_SIGNS, STALE, _GO_ON = range(5)
# The kernels share two tables. One has these fields for each row of X, ending with scratch space.
ROW_FIELDS, COLUMN_FIELDS = 7, 8
Y, WEIGHT, PREDICTION, RESIDUAL, CURVATURE, _CHANGE, _WEIGHTED = range(ROW_FIELDS)
# The other has these for each column. LOWEST is 0 for a column held positive, and −∞ for any other.
THRESHOLD, RIDGE, LOWEST, NORM, COEF, GRADIENT, STEP, _EARLIER = range(COLUMN_FIELDS)

_LARGEST_EXPONENT = 340.0  # the square of its exponential is still finite
# A line search ends when the slope is this share of the first. Huber's slope can jump.
_FLAT, _FLAT_FOR_HUBER = 0.25, 0.01
_MAX_TRIALS = 100
_STRETCH = 4.0  # a trial is at most this many times as long as the one before
# Moving a prediction this far changes its curvature by a factor of up to e.
_FAR = 1.0
# The columns at zero are looked at after this many steps, and then only at the end.
_WATCHED_STEPS = 2
_LEAST_SINGLE = 1e-30
_INVERSE_ITERATIONS = 4


@kernel(reorder=True)
def advance(
    values: InVector,
    rows: InRows,
    starts: InIndices,
    kind: Count,
    delta: Real,
    by_row: OutMatrix,
    by_column: OutMatrix,
    factor: InMatrix,
    support: InIndices,
    work: OutVector,
    accuracy: Real,
    patience: Count,
) -> tuple[int, float, int]:
    """Search along ``STEP``, then take conjugate gradient steps while the signs stay as they are.

    ``factor`` is the Cholesky factor of a recent Hessian on ``support``, and preconditions those
    steps; there are at most ``patience`` of them. If it is negative, the gradient is left out too.
    Return why the steps stopped, the first one's length, and how many followed.
    """
    weighted = by_row[_WEIGHTED]
    first_length, decrement, count = 0.0, math.inf, 0
    noise = accuracy * _rounding_scale(kind, by_row)
    while True:
        _predict(values, rows, starts, by_column[STEP], by_row[_CHANGE])
        length, reach = _search_line(kind, delta, by_row, by_column, noise, count > 0)
        first_length = first_length if count else length
        if patience < 0:
            return STALE, first_length, count
        for i in range(len(weighted)):
            weighted[i] = by_row[WEIGHT, i] * by_row[RESIDUAL, i]
        noise = accuracy * _rounding_scale(kind, by_row)

        inside = _violation(values, rows, starts, weighted, by_column, True)
        same_support = _is_support(by_column, support)
        outcome = _GO_ON
        if same_support and inside <= noise:
            outcome = SOLVED
        elif length == 0 or count == patience or (kind != HUBER and reach > _FAR):
            outcome = STALE
        elif not same_support:
            outcome = NEW_SIGNS
        if outcome != _GO_ON or count < _WATCHED_STEPS:
            outside = _violation(values, rows, starts, weighted, by_column, False)
            if outcome == SOLVED and outside > noise:
                outcome = SOLVED_INSIDE
            elif outcome == _GO_ON and outside > inside:
                outcome = NEW_SIGNS
        if outcome != _GO_ON:
            return outcome, first_length, count
        decrement = _conjugate_step(by_column, factor, support, work, decrement)
        count += 1


@kernel(reorder=True)
def single_precision_model(
    values: InVector,
    rows: InRows,
    starts: InIndices,
    root: InVector,
    by_row: InMatrix,
    by_column: InMatrix,
    singles: OutSingles,
    residual: OutSingles,
    model: OutMatrix,
) -> None:
    """Write the quadratic model as a sum of squares, whose columns and residual have norm 1.

    ``root`` is the root of each row's weighted curvature. The rows of ``model`` get what `sweeps`
    calls the unit, threshold and ridge, and then the factor that converts a coefficient.
    """
    squares = top = 0.0
    for i in range(len(root)):
        if root[i] > 0:
            squares += (by_row[WEIGHT, i] * by_row[RESIDUAL, i] / root[i]) ** 2
            top = max(top, root[i])
    size = math.sqrt(squares)
    for i in range(len(root)):
        residual[i] = by_row[WEIGHT, i] * by_row[RESIDUAL, i] / (root[i] * size) if root[i] else 0
    for j in range(model.shape[1]):
        start, count = unsigned(starts[j]), unsigned(starts[j + 1] - starts[j])
        squares, shrink = 0.0, 1 / (by_column[NORM, j] * top)
        if len(rows):
            for i in range(count):
                entry = values[start + i] * root[unsigned(rows[start + i])] * shrink
                singles[start + i], squares = entry, squares + entry * entry
        else:
            for i in range(count):
                entry = values[start + i] * root[i] * shrink
                singles[start + i], squares = entry, squares + entry * entry
        length = max(math.sqrt(squares + by_column[RIDGE, j] * shrink**2), _LEAST_SINGLE)
        norm = length / shrink
        model[0, j], model[1, j] = 1 / length, by_column[THRESHOLD, j] / (norm * size)
        model[2, j], model[3, j] = by_column[RIDGE, j] / norm**2, norm / size


@kernel(reorder=True)
def smallest_eigenvalue(factor: InMatrix, norm: InVector, work: OutVector) -> float:
    """Estimate from above the least eigenvalue of ``factorᵀfactor``, for columns of norm 1."""
    k, length = len(norm), 1.0
    for i in range(k):
        work[i] = math.sin(1.0 + i * i)  # any start will do that has no pattern
    for _ in range(_INVERSE_ITERATIONS):
        for i in range(k):
            work[i] *= norm[i] / length
        forward(factor, k, work)
        backward(factor, k, work)
        squares = 0.0
        for i in range(k):
            work[i] *= norm[i]
            squares += work[i] * work[i]
        length = math.sqrt(squares)
    return 1 / length


@kernel(reorder=True, inner=True)
def _violation(
    values: Floats, rows: Any, starts: Indices, weighted: Floats, by_column: Floats, selected: bool
) -> float:
    """Compute the gradient of the columns that are selected or free, or else of the others.

    Return their largest distance from optimality, for a column of norm 1.
    """
    largest = 0.0
    for j in range(by_column.shape[1]):
        coef = by_column[COEF, j]
        if (coef != 0 or _is_free(by_column, j)) != selected:
            continue
        gradient = _product(values, rows, starts, j, weighted) - by_column[RIDGE, j] * coef
        by_column[GRADIENT, j] = gradient
        if selected:
            distance = abs(_excess(by_column, j))
        else:
            distance = abs(max(gradient, by_column[LOWEST, j])) - by_column[THRESHOLD, j]
        largest = max(largest, distance / by_column[NORM, j])
    return largest


@kernel(reorder=True, inner=True)
def _is_support(by_column: Floats, support: Indices) -> bool:
    """Say whether just these columns are non-zero, though a free one may also be zero."""
    others = 0
    for j in range(by_column.shape[1]):
        others += by_column[COEF, j] != 0
    for j in support:
        if by_column[COEF, j] != 0:
            others -= 1
        elif not _is_free(by_column, j):
            return False
    return others == 0


@kernel(reorder=True, inner=True)
def _is_free(by_column: Floats, j: int) -> bool:
    return bool(by_column[THRESHOLD, j] == 0 and by_column[LOWEST, j] != 0)


@kernel(reorder=True, inner=True)
def _excess(by_column: Floats, j: int) -> float:
    """Return what stationarity has yet to cancel in a selected column."""
    excess: float = by_column[GRADIENT, j]
    return excess - math.copysign(by_column[THRESHOLD, j], by_column[COEF, j])


@kernel(reorder=True, inner=True)
def _conjugate_step(
    by_column: Floats, factor: Floats, support: Indices, work: Floats, last: float
) -> float:
    """Set the next step by Polak and Ribière's rule; return the squared Newton decrement."""
    step, earlier = by_column[STEP], by_column[_EARLIER]
    k = len(support)
    for i in range(k):
        work[i] = _excess(by_column, support[i])
    forward(factor, k, work)
    decrement = overlap = 0.0
    for i in range(k):
        decrement += work[i] * work[i]
        overlap += work[i] * earlier[i]
        earlier[i] = work[i]
    backward(factor, k, work)
    share = (decrement - overlap) / last
    for j in range(len(step)):
        step[j] = share * step[j] if share > 0 else 0.0
    for i in range(k):
        step[support[i]] += work[i]
    return decrement


@kernel(reorder=True, inner=True)
def _search_line(
    kind: int, delta: float, by_row: Floats, by_column: Floats, noise: float, rescale: bool
) -> tuple[float, float]:
    """Move to near the minimum along the step; return its length, and the largest row's move.

    The first trial is the step itself, or with ``rescale`` a Newton step along it. Up to length 1
    the penalty is replaced by its chord, and beyond that no coefficient may pass zero.
    """
    coef, step, change = by_column[COEF], by_column[STEP], by_row[_CHANGE]
    penalty_slope = ridge_bend = level = 0.0
    longest = math.inf
    for j in range(len(coef)):
        if step[j] == 0:
            continue
        rise = step[j] * math.copysign(1.0, coef[j] if coef[j] != 0 else step[j])
        if rise < 0 and not _is_free(by_column, j):
            longest = min(longest, -coef[j] / step[j])
            if not rescale and -rise > abs(coef[j]):
                rise = -rise - 2 * abs(coef[j])
        penalty_slope += by_column[THRESHOLD, j] * rise + by_column[RIDGE, j] * coef[j] * step[j]
        ridge_bend += by_column[RIDGE, j] * step[j] * step[j]
        level += noise * by_column[NORM, j] * abs(step[j])
    longest = longest if rescale else max(longest, 1.0)

    low, high, length = 0.0, math.inf, 0.0
    for trial in range(_MAX_TRIALS + 1):
        if trial:
            _evaluate(kind, delta, by_row, length)
        slope, bend = penalty_slope + length * ridge_bend, ridge_bend
        for i in range(len(change)):
            weighted = by_row[WEIGHT, i] * change[i]
            slope -= weighted * by_row[RESIDUAL, i]
            bend += weighted * change[i] * by_row[CURVATURE, i]
        newton = length - slope / bend
        if trial == 0:
            level -= min(slope, 0.0) * (_FLAT_FOR_HUBER if kind == HUBER else _FLAT)
            length = min(newton if rescale and 0 < newton < _STRETCH else 1.0, longest)
            if not slope <= level:
                return 0.0, 0.0
            continue
        if abs(slope) <= level or (slope < 0 and length == longest) or trial == _MAX_TRIALS:
            break
        if slope < 0:
            low = length
        else:
            high = length
        if trial == _MAX_TRIALS - 1:
            length = low
        elif high == math.inf:
            length = min(max(newton, 2 * length), _STRETCH * length, longest)
        elif trial % 2 and low < newton < high:
            length = newton
        else:
            length = (low + high) / 2 if low > 0 else high / (1 << min(trial, 30))

    reach = 0.0
    for i in range(len(change)):
        by_row[PREDICTION, i] += length * change[i]
        reach = max(reach, abs(change[i]))
    for j in range(len(coef)):
        if step[j] != 0:
            coef[j] = 0.0 if length == -coef[j] / step[j] else coef[j] + length * step[j]
    return length, length * reach


@kernel(reorder=True, inner=True)
def _evaluate(kind: int, delta: float, by_row: Floats, length: float) -> None:
    """Set the residuals and curvatures to those at some length along the change."""
    y, residual, curvature = by_row[Y], by_row[RESIDUAL], by_row[CURVATURE]
    for i in range(len(y)):
        prediction = by_row[PREDICTION, i] + length * by_row[_CHANGE, i]
        if by_row[WEIGHT, i] == 0:
            residual[i] = curvature[i] = 0.0
        elif kind == LOGISTIC:
            odds, label = math.exp(-abs(prediction)), 2 * y[i] - 1
            likely = 1 / (1 + odds)
            residual[i] = label * likely * (odds if label * prediction > 0 else 1.0)
            curvature[i] = odds * likely * likely
        elif kind == POISSON:
            curvature[i] = math.exp(min(prediction, _LARGEST_EXPONENT))
            residual[i] = y[i] - curvature[i]
        else:
            residual[i] = min(max(y[i] - prediction, -delta), delta)
            curvature[i] = abs(y[i] - prediction) <= delta


@kernel(reorder=True, inner=True)
def _rounding_scale(kind: int, by_row: Floats) -> float:
    """Return what the rounding error of a product with a column of norm 1 is relative to."""
    own = 0.0 if kind == HUBER else 1.0  # an exponential has an error of its own
    squares = 0.0
    for i in range(by_row.shape[1]):
        moved = by_row[CURVATURE, i] * (abs(by_row[PREDICTION, i]) + own)
        squares += by_row[WEIGHT, i] * (by_row[RESIDUAL, i] ** 2 + moved * moved)
    return math.sqrt(squares)


@kernel(reorder=True, inner=True)
def _predict(values: Floats, rows: Any, starts: Indices, coef: Floats, out: Floats) -> None:
    for i in range(len(out)):
        out[i] = 0.0
    # Going backwards meets first the columns that the gradient left in the cache.
    for j in range(len(coef) - 1, -1, -1):
        start, count, value = unsigned(starts[j]), unsigned(starts[j + 1] - starts[j]), coef[j]
        if value == 0:
            continue
        if len(rows):
            for i in range(count):
                out[unsigned(rows[start + i])] += value * values[start + i]
        else:
            for i in range(count):
                out[i] += value * values[start + i]


@kernel(reorder=True, inner=True)
def _product(values: Floats, rows: Any, starts: Indices, j: int, vector: Floats) -> float:
    start, count, product = unsigned(starts[j]), unsigned(starts[j + 1] - starts[j]), 0.0
    if len(rows):
        for i in range(count):
            product += values[start + i] * vector[unsigned(rows[start + i])]
    else:
        for i in range(count):
            product += values[start + i] * vector[i]
    return product
