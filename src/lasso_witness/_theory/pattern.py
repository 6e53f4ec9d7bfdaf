"""What true signs ask of each column under a problem's options, and how a condition is judged."""

from typing import NamedTuple

import numpy as np

from .._model.options import Options
from .._model.penalty import L1
from .._support.arrays import Floats, Indices, Mask, Names
from .._support.results import describe

# What the results of version 0.1.0 were about, since their functions took no options.
NO_OPTIONS = Options()


class Verdict(NamedTuple):
    """Whether some slacks are all positive by more than their rounding errors."""

    unmet: Mask  # not positive by more than the error
    broken: Mask  # negative by more than the error
    ranking: Floats

    @property
    def worst(self) -> int:
        """The position to name: the worst that is broken, or else unmet, or else the closest."""
        return int(np.argmin(self.ranking))

    @property
    def holds(self) -> bool:
        """Whether every condition is met."""
        return not self.unmet.any()

    @property
    def tie(self) -> bool:
        """Whether the only failures are on the boundary, to within rounding."""
        return not (self.holds or self.broken.any())


def judge(slack: Floats, error: Floats) -> Verdict:
    """Decide between holds, tie and fails for the conditions ``slack > 0``."""
    unmet, broken = ~(slack > error), slack < -error
    if broken.any():
        ranking = np.where(broken, slack, np.inf)
    else:
        ranking = slack - error if unmet.any() else slack
    return Verdict(unmet, broken, ranking)


class Pattern:
    """The columns, sorted by what a vector of signs asks of them. The intercept is column p.

    A column's dual is its product with the residual over its penalty. For an unpenalised column
    the divisor is ``lam`` alone, and the dual's limit is 0 instead of 1.

    Attributes
    ----------
    free
        The intercept and the columns that are neither penalised nor held positive. They are always
        in the restricted problem, and their signs are not judged.
    support, off
        The other columns that may move, with a sign and without one.
    columns, signs
        The columns of the restricted problem, ``free`` first, and their signs, 0 for ``free``.
    positive
        Marks the columns that are held at or above zero, whose dual has no lower limit.
    forbidden
        The first column whose sign the options rule out, if there is one.
    """

    def __init__(self, penalty: L1, signs: Floats) -> None:
        padded = np.zeros(len(penalty.signed))
        padded[: len(signs)] = signs
        self.penalty = penalty
        self.free = penalty.unpenalised[~penalty.signed[penalty.unpenalised]]
        self.support = np.flatnonzero(penalty.signed & (padded != 0))
        self.off = np.flatnonzero(penalty.signed & (padded == 0))
        self.columns = np.concatenate([self.free, self.support])
        self.signs = np.concatenate([np.zeros(len(self.free)), padded[self.support]])
        self.judged = slice(len(self.free), None)  # where ``support`` lies in ``columns``
        unconstrained = np.zeros_like(penalty.signed)
        self.positive = unconstrained if penalty.positive is None else penalty.positive
        allowed = penalty.allows(padded)
        self.forbidden = None if allowed.all() else int(np.argmin(allowed))

    def divisors(self, l1_weight: Floats) -> Floats:
        """Return what, besides ``lam``, each column's dual is divided by."""
        return np.where(self.penalty.penalised, l1_weight, 1.0)

    def limits(self, columns: Indices) -> Floats:
        """Return the value that each of these columns' duals must stay below."""
        return np.where(self.penalty.penalised[columns], 1.0, 0.0)

    def sizes(self, duals: Floats, columns: Indices) -> Floats:
        """Return what must stay below the limit for these columns to rest at zero."""
        return np.where(self.positive[columns], duals, np.abs(duals))

    def judge_off(self, sizes: Floats, errors: Floats) -> tuple[float, Verdict]:
        """Judge the sizes of the duals off the support; return the largest, or 0, and the verdict.

        An unpenalised column gets the size that it would have as its penalty fell to zero:
        infinite, with the sign of its dual, or 1 for a tie.
        """
        penalised = self.penalty.penalised[self.off]
        unlimited = np.where(np.abs(sizes) > errors, np.copysign(np.inf, sizes), 1.0)
        sizes = np.where(penalised, sizes, unlimited)
        return float(sizes.max(initial=0.0)), judge(1 - sizes, np.where(penalised, errors, 0.0))

    def why_none_off(self) -> str:
        """Say why there is no dual coordinate to test."""
        if self.penalty.excluded.any() or len(self.free):
            return "There is no column off the support that could enter it."
        return "There is no column off the support."

    def why_dependent(self, column: int, names: Names) -> str:
        """Begin a sentence about a column that makes the restricted problem singular."""
        fact = f"{describe(names, column)} is zero or depends on the columns before it"
        if len(self.free) == 0:
            return f"On the support, {fact}"
        return f"In the restricted problem, {fact} (those without a penalty come first)"

    def why_forbidden(self, names: Names) -> str:
        """Say why no solution has the sign that ``forbidden`` should have."""
        assert self.forbidden is not None
        column, scale = describe(names, self.forbidden), self.penalty.scale
        if not self.penalty.excluded[self.forbidden]:
            return f"The truth is negative in {column}, which positive holds at or above zero."
        if scale is not None and scale[self.forbidden] == 0:
            return f"The truth needs {column}, which is constant, so standardize holds it at zero."
        return f"The truth needs {column}, which an infinite penalty_weight holds at zero."
