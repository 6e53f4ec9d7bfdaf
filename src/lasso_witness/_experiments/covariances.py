"""Covariances of Gaussian designs, and each one's law given the columns of a support.

A covariance's ``_mix`` is the linear map that turns ``_shocks(p)`` independent standard normals
into a row. It may overwrite them.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from .._model.rounding import EPS
from .._support.arrays import Floats, Indices, MatrixLike
from .._support.matrices import correlations, read_covariance
from .._support.results import public
from .._support.scalars import read_number
from .trials import Population

# A trial holds several numbers for each column that it draws: about 0.5 GB at this limit.
MAX_DRAWN_COLUMNS = 10**7
# A covariance holds squares, so it fixes the columns behind it only to about √eps.
_COLUMN_ERROR = 1e-7


def other_columns(p: int, support: Indices) -> Indices:
    """Return the columns off the support, for designs that must draw every one."""
    require_drawable(p)
    return np.delete(np.arange(p), support)


def require_drawable(p: int) -> None:
    """Refuse a design that is too wide to draw column by column."""
    if p > MAX_DRAWN_COLUMNS:
        msg = (
            f"p is {p}, but this design draws every column and is limited to {MAX_DRAWN_COLUMNS}. "
            "Independent and positively equicorrelated Gaussian designs take any p."
        )
        raise ValueError(msg)


class Split(ABC):
    """A covariance split at a signed support, in terms of a matrix A with ``AᵀA = Σ_SS⁻¹``."""

    direction: Floats  # A·signs
    mean: Floats | float  # Σ_{SᶜS} Σ_SS⁻¹ signs
    others: int  # p − k
    population: Population

    @abstractmethod
    def unwhiten(self, rows: Floats) -> Floats:
        """Return ``rows @ A``."""

    @abstractmethod
    def residuals(self, count: int, rng: np.random.Generator) -> Floats:
        """Draw ``count`` rows of the other columns, less their regression on the support."""


@public("lasso_witness.designs")
@dataclass(frozen=True)
class Equicorrelated:
    r"""Unit variances and one correlation between all pairs: :math:`\Sigma_{ij} = \rho`.

    No p × p matrix is built. For :math:`\rho \ge 0` a trial's cost does not depend on p.

    Parameters
    ----------
    rho : float
        The correlation, strictly between ``-1/(p - 1)`` and 1.

    Examples
    --------
    >>> from lasso_witness import designs
    >>> designs.Gaussian(10**9, covariance=designs.Equicorrelated(0.3))
    Gaussian(p=1000000000, covariance=Equicorrelated(rho=0.3))
    """

    rho: float

    def __post_init__(self) -> None:
        object.__setattr__(self, "rho", _read_correlation(self.rho))

    def _shocks(self, p: int) -> int:
        return p

    def _mix(self, shocks: Floats) -> Floats:
        return _mix_exchangeably(shocks, 1 - self.rho, self.rho)

    def _split(self, p: int, support: Indices, signs: Floats) -> Split:
        return ExchangeableSplit(self.rho, p, support, signs)


@public("lasso_witness.designs")
@dataclass(frozen=True)
class AR1:
    r"""Unit variances and correlations that fade with distance: :math:`\rho^{|i - j|}`.

    No p × p matrix is built; a trial costs time and memory in proportion to p at most.

    Parameters
    ----------
    rho : float
        The correlation of neighbouring columns, strictly between −1 and 1.

    Examples
    --------
    >>> from lasso_witness import designs
    >>> designs.Gaussian(200, covariance=designs.AR1(0.9))
    Gaussian(p=200, covariance=AR1(rho=0.9))
    """

    rho: float

    def __post_init__(self) -> None:
        object.__setattr__(self, "rho", _read_correlation(self.rho))

    def _shocks(self, p: int) -> int:
        return p

    def _mix(self, shocks: Floats) -> Floats:
        from scipy.signal import lfilter  # slow to import, and only this design needs it

        shocks[:, 1:] *= math.sqrt(1 - self.rho**2)
        rows: Floats = lfilter([1.0], [1.0, -self.rho], shocks, axis=1)
        return rows

    def _split(self, p: int, support: Indices, signs: Floats) -> Split:
        if self.rho == 0:
            return ExchangeableSplit(0.0, p, support, signs)
        return ChainSplit(self, p, support, signs)


@public("lasso_witness.designs")
class FullCovariance:
    """A user's matrix, kept as each column's deviation and a square root of the correlations."""

    def __init__(self, covariance: MatrixLike, p: int) -> None:
        matrix, self.names = read_covariance(covariance, "covariance")
        if matrix.shape != (p, p):
            msg = f"covariance has shape {matrix.shape}, but p is {p}; it must be ({p}, {p})."
            raise ValueError(msg)
        self.deviations = np.sqrt(matrix.diagonal())
        values, vectors = np.linalg.eigh(correlations(matrix))
        kept = values > 4 * p * EPS * values[-1]
        self.root: Floats = vectors[:, kept] * np.sqrt(values[kept])

    def __repr__(self) -> str:
        return f"<{len(self.root)} x {len(self.root)} matrix>"

    def _shocks(self, p: int) -> int:
        return int(self.root.shape[1])

    def _mix(self, shocks: Floats) -> Floats:
        return (shocks @ self.root.T) * self.deviations

    def _split(self, p: int, support: Indices, signs: Floats) -> Split:
        return _FullSplit(self, support, signs)


class ExchangeableSplit(Split):
    """Given the support, the others have covariance ``own·I + shared·11ᵀ`` and one mean."""

    def __init__(self, rho: float, p: int, support: Indices, signs: Floats) -> None:
        if rho < 0:
            require_drawable(p)
        k = len(support)
        self.others = p - k
        self.along = 1 - rho + k * rho  # the eigenvalue of Σ_SS along the ones
        self.own, self.shared = 1 - rho, rho * (1 - rho) / self.along
        self.direction = self.unwhiten(signs[None])[0]
        self.mean = rho * float(signs.sum()) / self.along
        first = np.setdiff1d(np.arange(min(k + 1, p)), support)[:1]
        self.population = Population.worst_of(np.full(len(first), self.mean), first, 1.0)

    def unwhiten(self, rows: Floats) -> Floats:
        """Apply the symmetric inverse square root."""
        if self.shared == 0:
            return rows
        level: Floats = rows.mean(axis=1, keepdims=True)
        return (rows - level) / math.sqrt(self.own) + level / math.sqrt(self.along)

    def residuals(self, count: int, rng: np.random.Generator) -> Floats:
        """Draw every other column."""
        return _mix_exchangeably(rng.standard_normal((count, self.others)), self.own, self.shared)


class ChainSplit(Split):
    """In a Markov chain a column depends only on the nearest support column on each side."""

    mean: Floats

    def __init__(self, chain: AR1, p: int, support: Indices, signs: Floats) -> None:
        self.chain, self.p, self.support = chain, p, support
        self.columns = other_columns(p, support)
        k, self.others = len(support), len(self.columns)
        order = np.argsort(support)
        places = support[order]

        # Along the support, a column less `link` times the one before it is independent noise.
        link = np.append(0.0, chain.rho ** np.diff(places))
        weights = np.append(np.ones(k), -link) / np.tile(np.sqrt(1 - link**2), 2)
        entries = np.tile(np.arange(k), 2), np.append(order, np.roll(order, 1))
        self.whitener = csr_array((weights, entries), shape=(k, k))

        # Each other column is regressed on its two neighbours in the support.
        after = np.searchsorted(places, self.columns)
        before, beyond = np.maximum(after - 1, 0), np.minimum(after, k - 1)
        left = np.where(after > 0, chain.rho ** np.abs(self.columns - places[before]), 0.0)
        right = np.where(after < k, chain.rho ** np.abs(places[beyond] - self.columns), 0.0)
        weights = np.append(left * (1 - right**2), right * (1 - left**2))
        weights /= np.tile(1 - (left * right) ** 2, 2)
        entries = np.tile(np.arange(self.others), 2), order[np.append(before, beyond)]
        regression = csr_array((weights, entries), shape=(self.others, k))
        # Far from the support, the regression is too small to change a rounded residual.
        self.near = np.flatnonzero(np.maximum(np.abs(left), np.abs(right)) > EPS**2)
        self.regression = regression[self.near]
        self.deviations = np.sqrt((1 - left**2) * (1 - right**2) / (1 - (left * right) ** 2))

        self.direction = self.whitener @ signs
        self.mean = mean = regression @ signs
        self.population = Population.worst_of(mean, self.columns, 1.0)

    def unwhiten(self, rows: Floats) -> Floats:
        """Apply the sparse whitener."""
        result: Floats = rows @ self.whitener
        return result

    def residuals(self, count: int, rng: np.random.Generator) -> Floats:
        """Draw the whole chain."""
        return self._less_regression(self.chain._mix(rng.standard_normal((count, self.p))))

    def residuals_given(self, places: Indices, scores: Floats, rng: np.random.Generator) -> Floats:
        """Draw rows of `residuals`, each given its entry at one place, in that one's deviations."""
        rows, deviations = self.residuals(len(places), rng), self.deviations[places]
        distances = np.abs(np.arange(self.p) - self.columns[places, None])
        covariances = self._less_regression(self._correlations[distances])
        missing = scores * deviations - rows[np.arange(len(places)), places]
        covariances *= (missing / deviations**2)[:, None]
        rows += covariances
        return rows

    @cached_property
    def _correlations(self) -> Floats:
        with np.errstate(under="ignore"):
            powers = self.chain.rho ** np.arange(self.p)
        return np.where(np.abs(powers) > EPS**2, powers, 0.0)

    def _less_regression(self, rows: Floats) -> Floats:
        result: Floats = rows.take(self.columns, axis=1)
        result[:, self.near] -= (self.regression @ rows[:, self.support].T).T
        return result


class _FullSplit(Split):
    def __init__(self, covariance: FullCovariance, support: Indices, signs: Floats) -> None:
        root, deviations = covariance.root, covariance.deviations
        columns = other_columns(len(root), support)
        self.others = len(columns)
        basis, triangle = np.linalg.qr(root[support].T)
        pivots = np.append(np.abs(np.diag(triangle)), 0.0)
        dependent = int(np.argmax(pivots <= _COLUMN_ERROR))
        if dependent < len(support):
            self.population = Population(math.nan, int(support[dependent]))
            return
        self.whitener: Floats = np.linalg.inv(triangle).T / deviations[support]
        self.direction = self.whitener @ signs
        explained = root[columns] @ basis
        unexplained = root[columns] - explained @ basis.T
        mean = deviations[columns] * (explained @ self.direction)
        # A singular covariance can hold copies of support columns, and those tie exactly.
        unexplained[np.linalg.norm(unexplained, axis=1) <= _COLUMN_ERROR] = 0.0
        self.mean = mean = np.where(np.abs(np.abs(mean) - 1) <= _COLUMN_ERROR, np.sign(mean), mean)
        self.root: Floats = unexplained.T * deviations[columns]
        self.population = Population.worst_of(mean, columns, np.median(deviations[support]) ** 2)

    def unwhiten(self, rows: Floats) -> Floats:
        return rows @ self.whitener

    def residuals(self, count: int, rng: np.random.Generator) -> Floats:
        return rng.standard_normal((count, len(self.root))) @ self.root


def _mix_exchangeably(rows: Floats, own: float, shared: float) -> Floats:
    p = rows.shape[1]
    if shared != 0 and p > 0:
        level = rows.mean(axis=1, keepdims=True)
        rows -= level
        rows *= math.sqrt(own)
        rows += level * math.sqrt(max(own + p * shared, 0.0))
    return rows


def _read_correlation(value: object) -> float:
    rho = read_number(value, "rho")
    if not -1 < rho < 1:
        msg = f"rho is a correlation and must lie strictly between -1 and 1, got {rho}."
        raise ValueError(msg)
    return rho
