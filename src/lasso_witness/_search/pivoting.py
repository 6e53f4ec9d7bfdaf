"""The active-set method in rational arithmetic, for what floating point cannot settle."""

from collections.abc import Mapping

from flint import fmpq

from .._proof.exact.budget import Budget
from .._proof.exact.rational import RationalProblem, exact, reduce_columns
from .._proof.exact.stationary import Restricted, check
from .._proof.floating.working_set import WorkingSet
from .._proof.solution import Minimiser


def pivot(
    rational: RationalProblem,
    working_set: WorkingSet,
    lam: float,
    start: Mapping[int, float],
    budget: Budget,
) -> Minimiser:
    """Descend from any start to an exact minimiser with independent active columns.

    Each restricted minimum has a lower objective than the last, so the descent ends.
    """
    penalised = working_set.floats.penalty.penalised
    point = {j: exact(value) for j, value in start.items() if value or not penalised[j]}
    signs = {j: (1 if value > 0 else -1) * int(penalised[j]) for j, value in point.items()}
    newcomer = None
    while True:
        try:
            target = Restricted(rational, signs, lam, budget)
        except ZeroDivisionError:
            independent, relations = reduce_columns(rational, list(signs), budget)
            if newcomer is None:
                signs = {j: signs[j] for j in independent}
            else:
                # The fit stays as it is and the penalty falls, until a coefficient is zero.
                j, sign = newcomer
                direction = {i: -sign * share for i, share in relations[j].items()}
                _advance(point, signs, direction | {j: fmpq(sign)}, None)
            newcomer = None
            continue
        newcomer = None
        if not _advance(point, signs, {j: target.values[j] - point[j] for j in signs}, fmpq(1)):
            outcome = check(target, working_set, budget)
            if isinstance(outcome, Minimiser):
                return outcome
            j, sign = newcomer = outcome
            point[j], signs[j] = fmpq(0), sign * int(penalised[j])


def _advance(
    point: dict[int, fmpq], signs: dict[int, int], direction: Mapping[int, fmpq], most: fmpq | None
) -> bool:
    """Move until a penalised coefficient is zero, drop it, and say whether one was dropped."""
    steps = [-point[j] / change for j, change in direction.items() if signs[j] * change < 0]
    step = min(steps if most is None else [*steps, most])
    for j, change in direction.items():
        point[j] += step * change
    dropped = [j for j, sign in signs.items() if sign and not point[j]]
    for j in dropped:
        del signs[j]
    return bool(dropped)
