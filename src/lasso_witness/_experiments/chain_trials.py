r"""Trials for an AR(1) chain that is much longer than the reach of its support.

At one penalty a column is a false inclusion if its dual coordinate leaves by either *side* of
[−1, 1]. Let the sides have probabilities :math:`q_e`, and let N of them be crossed. Then

.. math:: P(N \ge 1) = \sum_e q_e \, E[1/N \mid e \text{ is crossed}].

So where :math:`\sum q_e < 1`, suspect side e with probability :math:`q_e`, draw the chain given
that it crosses there, and accept with probability 1/N. That has exactly the right law, and a trial
with no suspect draws no chain.
"""

import math
from functools import cached_property

import numpy as np
from scipy.special import ndtr, ndtri

from .._support.arrays import Floats, Indices, Mask
from .covariances import ChainSplit
from .gaussian_trials import OUTERMOST, GaussianSampler, outermost_points
from .trials import SCALARS_IN_A_TRIAL, Outcome, Sampler, indicators

# A column is distant if its correlation with every true column is below this.
_FAINT = 1e-3
# With fewer distant columns than this, drawing them all costs no more.
_MANY_DISTANT = 2048
# Sides whose heights agree to about this share are suspected as one group, and then thinned.
_GROUP_WIDTH = 0.01
# A stand-in is matched at the level that so many of the distant columns are expected to pass.
_TELLING_CROSSINGS = 0.2
# Whole chains are drawn in pieces of about this many numbers, which fit the cache.
_NUMBERS_AT_ONCE = 2**16
# About one trial in so many draws a chain, where a goal is nearly met.
_TRIALS_FOR_A_CHAIN = 16


def is_long(split: ChainSplit) -> bool:
    """Say whether `LongChainSampler` repays its preparation."""
    distant = split.p - _shortened(split)[0]
    return distant >= _MANY_DISTANT and split.population.irrepresentable < 1


def _shortened(split: ChainSplit) -> tuple[int, Indices]:
    """Return the length and the support of the chain without its distant columns."""
    reach = math.ceil(math.log(_FAINT) / math.log(abs(split.chain.rho)))
    order = np.argsort(split.support)
    gaps = np.diff(split.support[order], prepend=-1, append=split.p) - 1
    gaps[[0, -1]] = np.minimum(gaps[[0, -1]], reach)
    places = np.cumsum(np.minimum(gaps, 2 * reach) + 1) - 1
    return int(places[-1]), places[np.argsort(order)]


class _Sides:
    """Each column's two sides, from the lowest up. A height is in the column's own deviations."""

    def __init__(self, split: ChainSplit) -> None:
        heights = (np.stack([1 - split.mean, 1 + split.mean]) / split.deviations).ravel()
        order = np.argsort(heights, kind="stable")
        self.heights, self.columns = heights[order], order % split.others
        self.signs = np.where(order < split.others, 1.0, -1.0)
        _, self.starts, self.sizes = np.unique(
            np.log(self.heights) // _GROUP_WIDTH, return_index=True, return_counts=True
        )


class LongChainSampler(GaussianSampler):
    """Draws the whole chain only for a window, or where a false inclusion is suspected."""

    split: ChainSplit

    @cached_property
    def _sides(self) -> _Sides:
        return _Sides(self.split)

    def width(self, n: int, lam: float | None) -> int:
        """At one penalty, count the support, the groups of sides and a share of a chain."""
        if lam is None:
            return super().width(n, lam)
        held = 2 * len(self.signal) + SCALARS_IN_A_TRIAL + len(self._sides.starts)
        return held + self.split.others // _TRIALS_FOR_A_CHAIN

    def stand_in(self, n: int) -> Sampler:
        """Replace the distant columns by independent ones, as many as they have clumps."""
        length, support = _shortened(self.split)
        near = ChainSplit(self.split.chain, length, support, np.sign(self.signal))
        return _ClumpedSampler(near, self.signal, _clumps(self.split.p - length, near.chain.rho))

    def shares(
        self, n: int, noise: float, lam: float | None, count: int, rng: np.random.Generator
    ) -> Floats:
        """Decide each trial; at one penalty the duals off the support are a single chain."""
        if lam is None:
            return super().shares(n, noise, lam, count, rng)
        keeps_signs, spread = self._at_penalty(n, noise, lam, count, rng)
        outcomes = np.where(keeps_signs, Outcome.RECOVERED, Outcome.LOST_SIGN)
        kept = np.flatnonzero(keeps_signs)
        outcomes[kept[self.any_crosses(spread[kept], rng)]] = Outcome.FALSE_INCLUSION
        return indicators(outcomes)

    def any_crosses(self, spread: Floats, rng: np.random.Generator) -> Mask:
        """Draw, for each spread, whether any ``|mean + spread·residual|`` is 1 or more."""
        sides, crossed = self._sides, np.zeros(len(spread), dtype=bool)
        tails = ndtr(-sides.heights[sides.starts] / spread[:, None])
        bounds = np.cumsum(tails * sides.sizes, axis=1)
        common = bounds[:, -1] >= 1
        for trials in self._pieces(np.flatnonzero(common)):
            residuals = self.split.residuals(len(trials), rng)
            crossed[trials] = self._crossings(residuals, spread[trials]).any(axis=1)
        groups = np.count_nonzero(bounds <= rng.random((len(spread), 1)), axis=1)
        for trials in self._pieces(np.flatnonzero(~common & (groups < len(sides.starts)))):
            group = groups[trials]
            side = sides.starts[group] + rng.integers(sides.sizes[group])
            beyond = -ndtri(tails[trials, group] * (1 - rng.random(len(trials))))
            columns = sides.columns[side]
            residuals = self.split.residuals_given(columns, sides.signs[side] * beyond, rng)
            crossings = self._crossings(residuals, spread[trials]).sum(axis=1)
            # Passing the lowest side of its group need not take a suspect past its own.
            genuine = beyond * spread[trials] >= sides.heights[side]
            crossed[trials] = genuine & (crossings * rng.random(len(trials)) < 1)
        return crossed

    def _crossings(self, residuals: Floats, spread: Floats) -> Mask:
        residuals *= spread[:, None]
        residuals += self.split.mean
        return np.abs(residuals, out=residuals) >= 1

    def _pieces(self, trials: Indices) -> list[Indices]:
        step = max(1, _NUMBERS_AT_ONCE // self.split.p)
        return [trials[first : first + step] for first in range(0, len(trials), step)]


def _clumps(columns: int, rho: float) -> int:
    """Return how many independent columns have about the same maximum as so many of a chain.

    Past a high level the chain is a random walk that drifts back. The share of crossings that
    are the last of their clump is then ``x²ν(x)/2``, with Siegmund's ν in its usual closed form.
    """
    clumps = float(columns)
    for _ in range(3):  # the level hardly depends on the count
        level = -ndtri(_TELLING_CROSSINGS / (2 * clumps))
        half = level * math.sqrt((1 - abs(rho)) / (1 + abs(rho)))
        below, density = ndtr(half), math.exp(-(half**2) / 2) / math.sqrt(2 * math.pi)
        clumps = max(1.0, columns * half * (2 * below - 1) / (half * below + density))
    return round(clumps)


class _ClumpedSampler(GaussianSampler):
    """A short chain, and some more columns that are independent of all others."""

    def __init__(self, split: ChainSplit, signal: Floats, independent: int) -> None:
        super().__init__(split, signal)
        self._independent = independent

    def width(self, n: int, lam: float | None) -> int:
        """Count the short chain and the outermost of the other columns."""
        return super().width(n, lam) + 2 * OUTERMOST

    def _means(self) -> Floats:
        return np.append(self.split.mean, np.zeros(min(self._independent, OUTERMOST)))

    def _others(self, count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        near, distant = super()._others(count, rng), outermost_points(self._independent, count, rng)
        return np.hstack([near[0], distant[0]]), np.hstack([near[1], distant[1]])
