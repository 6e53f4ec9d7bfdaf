"""The least penalty at which nothing penalised is selected."""

import math

import numpy as np
from flint import fmpq

from .._model.rounding import GROW
from .._proof.exact.budget import Budget, WorkLimitError
from .._proof.exact.rational import reduce_columns, round_up
from .._proof.exact.stationary import Restricted
from .._proof.floating import enclosure as rounding
from .._search.solver import Prover


def least_empty_lam(prover: Prover) -> float:
    """Fit the unpenalised columns, then find the largest dual at ``lam = 1`` exactly."""
    floats, rational, budget = prover.floats, prover.ties.rational, Budget()
    y, weights = prover.problem.y, prover.problem.options.sample_weight
    counted = y if weights is None else y[weights > 0]
    if (counted == (counted[0] if prover.problem.options.intercept else 0)).all():
        return 0.0
    # A scaled penalty of 1 keeps the duals in range whatever the units.
    found = prover.search.solve(np.array([0]), np.ones(1))
    point, basis = found.point, found.bases[0]
    point, enclosure = prover.enclose(point, basis, np.zeros(len(basis)), found.conditioning)
    upper = rounding.dual_bounds(
        floats, point, float(enclosure.dual_radius[0]), allowance=2.0**-1000
    )
    try:
        free = floats.penalty.unpenalised.tolist()
        if enclosure.free_left_out[0] or not enclosure.signs_hold[0]:
            free = reduce_columns(rational, free, budget)[0]
            if len(free) != np.count_nonzero(basis) or not enclosure.signs_hold[0]:
                upper[:] = math.inf
        upper[~floats.penalty.penalised] = 0.0
        # The leader's dual is at least this, so columns that cannot reach it are out of the race.
        lower = (2 * np.abs(point.dual[0]) - upper * GROW).max(initial=0, where=upper < math.inf)
        rivals = np.flatnonzero(floats.penalty.penalised & ~(upper * GROW < lower / GROW)).tolist()
        products = Restricted(rational, dict.fromkeys(free, 0), 1.0, budget).products(rivals)
        duals = (abs(g) / rational.threshold(j, 1.0) for j, g in zip(rivals, products, strict=True))
        lam = round_up(max(duals, default=fmpq(0)))
    except WorkLimitError:
        bound = upper.max(where=floats.penalty.penalised, initial=0.0) * (
            1 + rounding.DUAL_ROUNDING
        )
        lam = math.nextafter(float(np.ldexp(bound, floats.units.lam)), math.inf)
        if enclosure.free_left_out[0] or lam == math.inf:
            msg = (
                "The unpenalised columns are too many and too nearly dependent for lam_max; "
                "drop the redundant ones, or choose the penalties yourself."
            )
            raise ValueError(msg) from None
    if lam == math.inf:
        msg = "lam_max is too large for a float; rescale X or y."
        raise OverflowError(msg)
    return lam
