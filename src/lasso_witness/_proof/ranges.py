"""Each coefficient's least and greatest value over all the minimisers."""

from typing import NamedTuple

import numpy as np

from .._support.arrays import Floats
from .exact.budget import TooCoarseError
from .solution import Evidence, Solution


class Ranges(NamedTuple):
    """The ends have exact signs. Weight moves only within each of the groups."""

    lower: Floats
    upper: Floats
    groups: tuple[tuple[int, ...], ...]
    only_intercept_varies: bool


def measure_ranges(known: Solution, evidence: Evidence) -> Ranges:
    """Solve a linear program for each end that is not the known minimiser's own value."""
    # The certificate does not cover a free coefficient's sign, but the ranges do.
    unsure = (evidence.errors > 0) & (np.abs(known.coef) <= evidence.errors)
    if unsure.any() and not evidence.exact:
        raise TooCoarseError
    lower, upper = known.coef.copy(), known.coef.copy()
    if evidence.others is not None:
        others = evidence.others.copy()
        for group in others.groups:
            for j in group:
                lower[j], upper[j] = others.bounds(j)
    return Ranges(lower, upper, evidence.groups, not (evidence.unique or evidence.groups))
