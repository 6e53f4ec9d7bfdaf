"""The least penalty at which nothing penalised is selected."""

import math
from dataclasses import replace

import numpy as np
from flint import fmpq

from .._model.rounding import GROW
from .claims import vet
from .exact.budget import Budget, WorkLimitError
from .exact.integers import round_up
from .exact.stationary import Solved
from .exact.tiers import ExactTiers
from .floating.basis import eigenvalue_bounds
from .floating.enclosure import FEW_ROUNDINGS, dual_bounds, enclose
from .solution import Solution

# Duals are compared with each other here, not with 1, so only underflow needs an allowance.
_UNDERFLOW = 2.0**-1000
_TOO_LARGE = "lam_max is too large for a float; rescale X or y."


def least_empty_lam(tiers: ExactTiers, empty: Solution) -> float:
    """Find the largest dual at ``lam = 1`` exactly, from a solution that selects nothing.

    Such a solution fits the unpenalised columns alone, so it does not depend on ``lam``.
    """
    problem, rational, working_set = tiers.problem, tiers.rational, tiers.working_set
    scaled, penalised = problem.scaled, problem.penalty.penalised
    if empty.evidence is None:
        msg = (
            "The unpenalised columns are too many and too nearly dependent for lam_max; "
            "drop the redundant ones, or choose the penalties yourself."
        )
        raise ValueError(msg)
    claim = vet(empty.evidence.claim.claims(), working_set)
    if penalised[list(claim.signed_support())].any():
        raise OverflowError(_TOO_LARGE)
    weights = problem.options.sample_weight
    counted = problem.y if weights is None else problem.y[weights > 0]
    if (counted == (counted[0] if problem.options.intercept else 0)).all():
        return 0.0

    # A scaled penalty of 1 keeps the duals in range whatever the units.
    claim = replace(claim, point=working_set.evaluate(np.ones(1), claim.point.coefs))
    sigma = eigenvalue_bounds(working_set, claim.support, claim.conditioning)
    radius = enclose(scaled, claim, sigma).dual_radius
    upper = np.where(penalised, dual_bounds(scaled, claim.point, radius, _UNDERFLOW), 0.0)
    # The leader's dual is at least this, so columns that cannot reach it are out of the race.
    lower = 2 * problem.penalty.dual_size(claim.point.dual[0]) - upper * GROW
    leader = lower.max(initial=0, where=penalised & (upper < math.inf))
    rivals = np.flatnonzero(penalised & ~(upper * GROW < leader / GROW)).tolist()
    try:
        products = Solved(rational, claim.signed_support(), 1.0, Budget()).products(rivals)
        duals = [
            rational.size(j, product) / rational.threshold(j, 1.0)
            for j, (product, _) in zip(rivals, products, strict=True)
        ]
        lam = round_up(max([fmpq(0), *duals]))
    except WorkLimitError:
        bound = upper.max(initial=0.0) * (1 + FEW_ROUNDINGS)
        lam = math.nextafter(float(scaled.units.unscale_lams(bound)), math.inf)
    if lam == math.inf:
        raise OverflowError(_TOO_LARGE)
    return lam
