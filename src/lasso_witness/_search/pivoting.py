"""The active-set method in rational arithmetic, for what floating point cannot settle."""

from collections.abc import Mapping

import numpy as np
from flint import fmpq

from .._model.problem import Problem
from .._proof.claims import Claims, Objection
from .._proof.exact.budget import Budget
from .._proof.exact.integers import exact, sign_of
from .._proof.exact.rational import reduce_columns
from .._proof.solution import Solution
from .._proof.verifier import Verifier


def pivot(verifier: Verifier, start: Claims, budget: Budget) -> Solution:
    """Descend from any claim to an exact minimiser with independent selected columns.

    Each restricted minimum has a lower objective than the last, so the descent ends.
    """
    signed, lam = verifier.problem.penalty.signed, start.lams.item()
    point = feasible_point(verifier.problem, start)
    signs = {j: sign_of(value) if signed[j] else 0 for j, value in point.items()}
    newcomer = None
    while True:
        try:
            target = verifier.exact.solve(signs, lam, budget).values
        except ZeroDivisionError:
            independent, relations = reduce_columns(verifier.exact.rational, list(signs), budget)
            if newcomer is None:
                signs = {j: signs[j] for j in independent}
            else:
                # The fit stays as it is and the penalty falls, until a coefficient is zero.
                j, sign = newcomer
                direction = {i: -sign * share for i, share in relations[j].items()}
                advance(point, signs, direction | {j: fmpq(sign)}, None)
            newcomer = None
            continue
        newcomer = None
        if not advance(point, signs, {j: target[j] - point[j] for j in signs}, fmpq(1)):
            outcome = verifier.decide_exactly(lam, signs, budget)
            if not isinstance(outcome, Objection):
                return outcome
            j, sign = newcomer = next(iter(outcome.violations.items()))
            point[j], signs[j] = fmpq(0), sign if signed[j] else 0


def feasible_point(problem: Problem, claim: Claims) -> dict[int, fmpq]:
    """Return the free columns at zero, and those of a claim's coefficients that are allowed."""
    penalty, columns = problem.penalty, claim.columns
    coef = problem.scaled.user_coefs(columns, claim.coefs)[0][0]
    usable = np.isfinite(coef) & (coef != 0) & penalty.allows(coef, columns)
    point = {j: fmpq(0) for j in penalty.unpenalised.tolist() if not penalty.signed[j]}
    return point | dict(zip(columns[usable].tolist(), map(exact, coef[usable]), strict=True))


def advance(
    point: dict[int, fmpq], signs: dict[int, int], direction: Mapping[int, fmpq], most: fmpq | None
) -> bool:
    """Move until a signed coefficient is zero, drop it, and say whether one was dropped."""
    steps = [-point[j] / change for j, change in direction.items() if signs[j] * change < 0]
    step = min(steps if most is None else [*steps, most])
    for j, change in direction.items():
        point[j] += step * change
    dropped = [j for j, sign in signs.items() if sign and not point[j]]
    for j in dropped:
        del signs[j]
    return bool(dropped)
