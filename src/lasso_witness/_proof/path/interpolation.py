"""Points between two knots, with the signs of their piece whatever the rounding. (P14)."""

import math
from typing import NamedTuple

import numpy as np

from ..._model.problem import Problem
from ..._model.rounding import EPS, GROW
from ..._support.arrays import Floats
from ..certificate import Certificate
from . import verdicts
from .claims import Path


class Position(NamedTuple):
    """A knot, or a point strictly between two neighbouring knots with its weights on them."""

    upper: int
    lower: int
    upper_share: float
    lower_share: float

    @classmethod
    def at_knot(cls, knot: int) -> "Position":
        """Return the position of a knot."""
        return cls(knot, knot, 1.0, 0.0)

    def blend(self, rows: Floats) -> Floats:
        """Interpolate values that are given at the knots. Underflow loses no sign."""
        upper, lower = rows[self.upper], rows[self.lower]
        mixed = self.upper_share * upper + self.lower_share * lower
        specks: Floats = np.sign(np.sign(upper) + np.sign(lower)) * math.ulp(0)
        return np.where(mixed == 0, specks, mixed)


def locate(rising: Floats, value: float) -> Position:
    """Find where a quantity that is linear between knots first reaches a value, or else the end."""
    reached = rising >= value
    i = int(reached.argmax()) if reached.any() else len(rising) - 1
    if i == 0 or rising[i] <= value:
        return Position.at_knot(i)
    # Each weight is formed from its own difference, so that a tiny one has full precision.
    length = rising[i] - rising[i - 1]
    return Position(i - 1, i, (rising[i] - value) / length, (value - rising[i - 1]) / length)


def certify_on_path(problem: Problem, path: Path, position: Position, coef: Floats) -> Certificate:
    """Prove the signs of a point of a proved path, at a penalty that need not be a float. (P14)."""
    ends = np.zeros((2, problem.p))
    ends[:, path.columns] = path.coefs[[position.upper, position.lower]]
    penalty = problem.penalty
    fixed = (penalty.signed | penalty.excluded)[: problem.p]
    if not (
        0 <= position.upper <= position.lower <= position.upper + 1
        and path.knots[position.lower] >= path.proved_down_to  # infinite unless proved
        and np.array_equal(np.sign(coef)[fixed], np.sign(np.sign(ends).sum(axis=0))[fixed])
    ):
        return verdicts.undecided_path(problem)
    share = min(max(position.lower_share, 0.0), 1.0)
    distance = np.abs(coef - ((1 - share) * ends[0] + share * ends[1])).max()
    error = (distance + 4 * EPS * np.abs(ends).max() + path.certificate.coef_error) * GROW
    if not error < math.inf:
        return verdicts.undecided_path(problem)
    return verdicts.proved_on_path(problem, path.certificate.unique, float(error) + math.ulp(0))
