r"""What decides a trial: the set of ``lam`` at which the witness succeeds, for many draws at once.

With true signs :math:`z` and noise level :math:`\sigma`, the candidate on the support is
``signal + σ·error − lam·shrinkage`` and the dual vector off it is ``d + σ·c/lam``. Both are simple
in ``lam``, so a draw gives a window of penalties and no lasso is solved.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from .._support.arrays import Floats, Mask

# Without noise a coefficient can vanish exactly at lam. This close to that point the sign is lost,
# whichever way the point was rounded.
EDGE = 1e-9


class Outcome(IntEnum):
    """How a trial ends. A failure is filed under the first cause that applies."""

    RECOVERED = 0
    RANK = 1
    LOST_SIGN = 2
    FALSE_INCLUSION = 3
    TIE = 4


def indicators(outcomes: NDArray[np.integer]) -> Floats:
    """Return one row for each trial, with a 1 in the column of its outcome."""
    return np.take(np.eye(len(Outcome)), outcomes, axis=0)


@dataclass(frozen=True)
class Draws:
    """The witness's ingredients at unit noise, one row a trial. Ties are exact in ``c``, ``d``."""

    full_rank: Mask
    error: Floats
    shrinkage: Floats
    c: Floats
    d: Floats


@dataclass(frozen=True)
class Windows:
    """For each trial, the open interval of ``lam`` that keeps the signs and the feasible one."""

    full_rank: Mask
    sign_lower: Floats
    sign_upper: Floats
    dual_lower: Floats
    dual_upper: Floats
    tied: Mask

    def recovering(self) -> tuple[Floats, Floats]:
        """Return the ends of each trial's window; it is empty unless ``lower < upper``."""
        upper = np.minimum(self.sign_upper, self.dual_upper)
        upper[self.tied | ~self.full_rank] = 0.0
        return np.maximum(self.sign_lower, self.dual_lower), upper

    def outcomes(self, lam: float | None) -> NDArray[np.integer]:
        """Decide each trial at ``lam``, or at the trial's own best penalty if that is None."""
        if lam is None:
            keeps_signs = self.sign_lower < self.sign_upper
            lower = np.maximum(self.sign_lower, self.dual_lower)
            feasible = lower < np.minimum(self.sign_upper, self.dual_upper)
        else:
            below, above = lam * (1 - EDGE), lam * (1 + EDGE)
            keeps_signs = (self.sign_lower < below) & (above < self.sign_upper)
            feasible = (self.dual_lower < lam) & (lam < self.dual_upper)
        return np.select(
            [~self.full_rank, ~keeps_signs, ~feasible, self.tied],
            [Outcome.RANK, Outcome.LOST_SIGN, Outcome.FALSE_INCLUSION, Outcome.TIE],
            Outcome.RECOVERED,
        )


def find_windows(draws: Draws, signal: Floats, noise: float) -> Windows:
    """Intersect the conditions on ``lam``: one for each sign and two for each other column."""
    signs = np.sign(signal)
    size, pull = np.abs(signal) + noise * signs * draws.error, signs * draws.shrinkage
    c = noise * draws.c
    # Flip each column so that its noise term pushes the dual coordinate upward.
    push, d = np.abs(c), np.where(c == 0, np.abs(draws.d), draws.d * np.sign(c))
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        crossing = size / pull
        sign_lower = np.where(pull < 0, crossing, 0.0).max(axis=1, initial=0.0)
        unbounded = np.where((size > 0) | (pull < 0), np.inf, 0.0)
        sign_upper = np.where(pull > 0, crossing, unbounded).min(axis=1)
        tied = (push == 0) & (d == 1)
        dual_lower = np.where(d < 1, push / (1 - d), np.where(tied, 0.0, np.inf))
        dual_upper = np.where(d < -1, push / (-1 - d), np.inf)
    return Windows(
        draws.full_rank,
        sign_lower,
        sign_upper,
        dual_lower.max(axis=1, initial=0.0),
        dual_upper.min(axis=1, initial=np.inf),
        tied.any(axis=1),
    )


@dataclass(frozen=True)
class Population:
    """What the design's second moments say about a signed support.

    ``irrepresentable`` is the largest ``|d|`` off the support, and ``column`` attains it. Where
    the support's columns are dependent it is NaN, and ``column`` is one of them.
    """

    irrepresentable: float = 0.0
    column: int | None = None
    variance: float = 1.0  # typical of the support's columns; it sets the units of lam

    @classmethod
    def worst_of(cls, d: Floats, columns: NDArray[np.integer], variance: float) -> "Population":
        """Summarise the noiseless dual coordinates ``d`` of ``columns``."""
        if len(d) == 0:
            return cls(variance=variance)
        worst = int(np.argmax(np.abs(d)))
        return cls(abs(float(d[worst])), int(columns[worst]), variance)


class Sampler(ABC):
    """Draws trials for one design and one signal. It is pickled and sent to the workers."""

    signal: Floats
    population: Population

    @abstractmethod
    def width(self, n: int, lam: float | None) -> int:
        """Return about how many numbers a trial holds in memory."""

    @abstractmethod
    def draw(self, n: int, count: int, rng: np.random.Generator) -> Draws:
        """Draw ``count`` trials of ``n ≥ k`` rows; call it only where not `hopeless`."""

    def hopeless(self, n: int) -> bool:
        """Say whether the support's columns are dependent in every draw."""
        return n < len(self.signal) or bool(np.isnan(self.population.irrepresentable))

    def windows(self, n: int, noise: float, count: int, rng: np.random.Generator) -> Windows:
        """Return the windows of ``count`` trials."""
        return find_windows(self.draw(n, count, rng), self.signal, noise)

    def averages(self, lam: float | None) -> bool:
        """Say whether `shares` returns conditional probabilities rather than 0 or 1."""
        return False

    def shares(
        self, n: int, noise: float, lam: float | None, count: int, rng: np.random.Generator
    ) -> Floats:
        """Return each trial's probability of each outcome, shape (count, 5)."""
        return indicators(self.windows(n, noise, count, rng).outcomes(lam))
