"""The active-set method in rational arithmetic for Huber's loss, where it is flat or at a kink.

The rows' overshoots beyond ``delta`` are signed coefficients like any other. All numbers are in the
integers' units.
"""

import math

import numpy as np
from flint import fmpq, fmpq_mat, fmpz_mat

from .._proof.claims import Claims, Objection
from .._proof.exact.budget import Budget
from .._proof.exact.huber import HuberRows
from .._proof.exact.integers import ENTRY_COST, Numbers, exact, numbers, sign_of
from .._proof.solution import Solution
from .._proof.verifier import Verifier
from .pivoting import advance, feasible_point


def pivot_huber(verifier: Verifier, start: Claims, budget: Budget) -> Solution:
    """Descend from any claim to a corner of the set of minimisers.

    Each restricted minimum has a lower objective than the last, so the descent ends.
    """
    problem, rational, lam = verifier.problem, verifier.exact.rational, start.lams.item()
    rows, signed = HuberRows(rational, budget), problem.penalty.signed
    point = feasible_point(problem, start)
    if problem.options.intercept:
        intercept = problem.scaled.user_coefs(start.columns, start.coefs)[1].item()
        point[problem.p] = exact(intercept if math.isfinite(intercept) else 0.0)
    rational.columns(list(point), budget)
    point = {j: value / rational.unit(j) for j, value in point.items()}
    signs = {j: sign_of(value) if signed[j] else 0 for j, value in point.items()}
    while True:
        if _descend(rows, point, signs, lam):
            outcome = verifier.decide_fractions(lam, signs, point, budget)
            if not isinstance(outcome, Objection):
                return outcome
            j, sign = next(iter(outcome.violations.items()))
            point[j], signs[j] = fmpq(0), sign if signed[j] else 0


def _descend(rows: HuberRows, point: dict[int, fmpq], signs: dict[int, int], lam: float) -> bool:
    """Minimise while no new row may overshoot; say whether none wants to at the end."""
    residuals, overshoots = rows.split({j: point[j] for j in signs})
    used = {rows.first + i: size for i, size in enumerate(overshoots) if size}
    point |= used
    signs |= {j: sign_of(size) for j, size in used.items()}
    while _step(rows, point, signs, lam, residuals):
        pass
    wanted = rows.split({j: point[j] for j in signs if j < rows.first})[1]
    allowed = [signs.pop(j) for j in used if j in signs]
    return bool(np.count_nonzero(wanted) == len(allowed))


def _step(
    rows: HuberRows, point: dict[int, fmpq], signs: dict[int, int], lam: float, residuals: Numbers
) -> bool:
    """Move towards the restricted minimum, updating the residuals; say if it is still ahead."""
    # With the free columns first, the first dependence is among them alone if they have any.
    columns = sorted((j for j in signs if j < rows.first), key=lambda j: (abs(signs[j]), -j))
    inside = np.array([rows.first + i not in signs for i in range(len(residuals))])
    excess = rows.excess({j: signs[j] for j in columns}, point, lam, residuals)
    change, most = _direction(rows, columns, inside, excess)
    moves = rows.predict(change)
    direction = change | {rows.first + i: -moves[i] for i in np.flatnonzero(~inside).tolist()}
    if most is None and not any(signs[j] * rate < 0 for j, rate in direction.items()):
        if any(signs[j] * rate for j, rate in direction.items()):  # the objective is flat here
            direction = {j: -rate for j, rate in direction.items()}
        else:  # a free column repeats others
            spare = [j for j in columns if change[j]][-1]
            amount = point[spare] / change[spare]
            point |= {j: point[j] - amount * rate for j, rate in change.items()}
            del signs[spare]
            return True
    before = {j: point[j] for j in columns}
    dropped = advance(point, signs, direction, most)
    residuals[inside] -= rows.predict({j: point[j] - before[j] for j in columns})[inside]
    return dropped


def _direction(
    rows: HuberRows, columns: list[int], inside: Numbers, excess: Numbers
) -> tuple[dict[int, fmpq], fmpq | None]:
    """Return Newton's step and 1, or else a level or downhill direction of no curvature."""
    rational, table, k = rows.rational, rows.table(columns)[:, inside], len(columns)
    rows.budget.spend(ENTRY_COST * table.size * (2 + k // 16) + rational.solve_cost(columns, 1))
    plain, weighted = (
        fmpz_mat(k, int(inside.sum()), part.ravel().tolist())
        for part in (table, table * rows.weights[inside])
    )
    hessian = fmpq_mat(weighted * plain.transpose())
    for place, j in enumerate(columns):
        hessian[place, place] += rational.ridge(j)
    if hessian.rank() == k:
        step = hessian.solve(fmpq_mat(k, 1, excess.tolist())).entries() if k else []
        return dict(zip(columns, step, strict=True)), fmpq(1)
    echelon = hessian.rref()[0]
    last = next(place for place in range(k) if not echelon[place, place])
    null = numbers([-echelon[place, last] for place in range(k)])
    null[last] = fmpq(1)
    return dict(zip(columns, null if excess @ null >= 0 else -null, strict=True)), None
