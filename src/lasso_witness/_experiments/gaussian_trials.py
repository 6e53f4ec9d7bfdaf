r"""Gaussian trials, drawn from the exact law of the witness without drawing X.

Let :math:`W = X_S^\top X_S`. Given :math:`X_S` and the noise, the dual coordinates off the support
are Gaussian, so a trial needs only :math:`W^{-1}z`, :math:`W^{-1}X_S^\top\varepsilon` and the
length of the residual. Their joint law takes 2k normal and five other numbers, whatever n is.
"""

import math

import numpy as np
from scipy.special import ndtr

from .._support.arrays import Floats, Mask
from .covariances import ExchangeableSplit, Split
from .trials import SCALARS_IN_A_TRIAL, Draws, Outcome, Sampler, Windows, find_windows

# How many columns stand for all the others; `outermost_points` bounds the error.
OUTERMOST = 512
# A larger ratio of noise to lam makes recovery no less hopeless, and could overflow.
LARGEST_RATIO = 1e150
_JUST_BELOW_ONE = 1 - 2.0**-53


class GaussianSampler(Sampler):
    """Any covariance: a trial draws two numbers for each column."""

    def __init__(self, split: Split, signal: Floats) -> None:
        self.split, self.signal, self.population = split, signal, split.population

    def width(self, n: int, lam: float | None) -> int:
        """Count two numbers for each column."""
        return 2 * (len(self.signal) + self.split.others)

    def windows(
        self, n: int, noise: float, lam: float | None, count: int, rng: np.random.Generator
    ) -> Windows:
        """Find the windows; no Gaussian trial needs a second look."""
        return find_windows(self._draw(n, count, rng), self.signal, noise)

    def _draw(self, n: int, count: int, rng: np.random.Generator) -> Draws:
        """Draw the support's part, then the other columns given it."""
        error, shrinkage, d_spread, c_spread = self._on_support(n, count, rng)
        first, second = self._others(count, rng)
        d, c = self._means() + d_spread[:, None] * first, c_spread[:, None] * second
        return Draws(np.ones(count, dtype=bool), error, shrinkage, c, d)

    def _means(self) -> Floats | float:
        """Return the mean of ``d`` for the columns that `_others` draws."""
        return self.split.mean

    def _others(self, count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        return self.split.residuals(count, rng), self.split.residuals(count, rng)

    def _at_penalty(
        self, n: int, noise: float, lam: float, count: int, rng: np.random.Generator
    ) -> tuple[Mask, Floats]:
        """Draw whether the support keeps its signs, and the factor that spreads the other duals."""
        error, shrinkage, d_spread, c_spread = self._on_support(n, count, rng)
        coef = self.signal + noise * error - lam * shrinkage
        keeps_signs = np.asarray((coef * np.sign(self.signal) > 0).all(axis=1))
        return keeps_signs, np.hypot(d_spread, min(noise / lam, LARGEST_RATIO) * c_spread)

    def _on_support(
        self, n: int, count: int, rng: np.random.Generator
    ) -> tuple[Floats, Floats, Floats, Floats]:
        """Return the error, the shrinkage, and the factors that spread ``d`` and ``c``.

        Whiten the support and rotate the signs onto its first column. Regress that column, and the
        noise, on the other k − 1: the first leaves a squared residual χ²(n − k + 1), and the two
        coefficient vectors are normal over the Bartlett factor of a 2 × 2 Wishart(n − k + 3).
        Inverting W by blocks gives the rest.
        """
        k = len(self.signal)
        length = math.hypot(*self.split.direction)
        axis = self.split.direction / length
        freedom = n - k + np.arange(4.0)[:, None, None]
        residual, lead, second, first = np.sqrt(
            2 * rng.standard_gamma(freedom / 2, size=(4, count, 1))
        )
        along, mixing = rng.standard_normal((2, count, 1))
        across = rng.standard_normal((2, count, k))
        # einsum, unlike BLAS, adds in one order however many threads a worker has.
        across -= np.einsum("ijk,k->ij", across, axis)[..., None] * axis
        of_column = across[0] / second
        of_noise = (across[1] - mixing * of_column) / first
        tilted = (axis - of_column) / lead
        return (
            self.split.unwhiten(along * tilted + of_noise),
            self.split.unwhiten(tilted * (n * length / lead)),
            length / lead[:, 0],
            residual[:, 0] / n,
        )


class ExchangeableSampler(GaussianSampler):
    """Independent or positively equicorrelated columns: the cost does not depend on p.

    Given the support and one shared normal, the other columns' dual coordinates are i.i.d.
    """

    split: ExchangeableSplit

    def width(self, n: int, lam: float | None) -> int:
        """Count the support, and the outermost columns if a window is needed."""
        return 2 * len(self.signal) + SCALARS_IN_A_TRIAL + (2 * OUTERMOST if lam is None else 0)

    def averages(self, lam: float | None) -> bool:
        """At a fixed ``lam`` the other columns are integrated out."""
        return lam is not None

    def shares(
        self, n: int, noise: float, lam: float | None, count: int, rng: np.random.Generator
    ) -> Floats:
        """Return each trial's probability of each outcome, given its support columns and noise."""
        if lam is None:
            return super().shares(n, noise, lam, count, rng)
        keeps_signs, spread = self._at_penalty(n, noise, lam, count, rng)
        shared = math.sqrt(self.split.shared) * rng.standard_normal(count)
        mean, deviation = self.split.mean + spread * shared, spread * math.sqrt(self.split.own)
        escapes = ndtr((mean - 1) / deviation) + ndtr((-1 - mean) / deviation)
        none_escapes = np.exp(self.split.others * np.log1p(-np.minimum(escapes, _JUST_BELOW_ONE)))
        shares = np.zeros((count, len(Outcome)))
        shares[:, Outcome.RECOVERED] = np.where(keeps_signs, none_escapes, 0.0)
        shares[:, Outcome.LOST_SIGN] = ~keeps_signs
        shares[:, Outcome.FALSE_INCLUSION] = np.where(keeps_signs, 1 - none_escapes, 0.0)
        return shares

    def _others(self, count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        points = outermost_points(self.split.others, count, rng)
        if self.split.shared:
            points *= math.sqrt(self.split.own)
            points += math.sqrt(self.split.shared) * rng.standard_normal((2, count, 1))
        return points[0], points[1]


def outermost_points(columns: int, count: int, rng: np.random.Generator) -> Floats:
    """Draw, of so many independent normal points ``(d, c)``, those farthest from the centre.

    At each ``lam`` the feasible points form a strip, so only the convex hull matters. The
    K outermost radii are order statistics of exponentials. Their hull holds all the other
    points except with probability at most ``K(1 − q)^(K − 1)``, where q is the share of such
    points beyond a tangent to the inner disc: under 1e-12 at p = 1e9 and 1e-7 at p = 1e18.
    """
    if columns <= OUTERMOST:
        return rng.standard_normal((2, count, columns))
    arrivals = rng.standard_exponential((count, OUTERMOST)).cumsum(axis=1)
    rest = rng.standard_gamma(columns + 1.0 - OUTERMOST, size=(count, 1))
    points = rng.standard_normal((2, count, OUTERMOST))
    squared_radii = -2 * np.log(arrivals / (arrivals[:, -1:] + rest))
    points *= np.sqrt(squared_radii / (points[0] ** 2 + points[1] ** 2))
    return points
