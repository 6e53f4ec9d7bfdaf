"""Laws for the rows of X."""

from __future__ import annotations

import math
from functools import cached_property
from typing import Self

import numpy as np

from .._model.operators import as_operator
from .._support.arrays import Floats, Indices, Matrix, MatrixLike
from .._support.inputs import read_matrix
from .._support.results import public
from .base_design import Condensed, Design
from .base_design import Sample as Sample  # pickles of version 0.1.0 look for it here
from .chain_trials import LongChainSampler, is_long
from .covariances import AR1, ChainSplit, Equicorrelated, ExchangeableSplit, FullCovariance
from .discrete_trials import RademacherSampler, ResampledSampler, random_signs
from .gaussian_trials import ExchangeableSampler, GaussianSampler
from .pilots import ShrunkCorrelation
from .settings import read_size
from .trials import Sampler

# A correlation matrix that was computed in single precision still has unit variances.
_UNIT_TOLERANCE = 1e-6


@public("lasso_witness.designs")
class Rademacher(Design):
    """Independent entries, each +1 or −1 with equal probability.

    Columns can coincide, and dual coordinates can equal ±1 exactly. The experiments decide for each
    such tie whether the solution is still unique, and report in how many trials it was not.

    Parameters
    ----------
    p : int
        The number of columns.

    Examples
    --------
    >>> from lasso_witness import designs
    >>> X, y, truth = designs.Rademacher(1000).draw(100, [1, -1, 1], rng=0)
    >>> sorted(set(X.ravel().tolist()))
    [-1.0, 1.0]
    """

    def __init__(self, p: int) -> None:
        self.p = read_size(p, "p")

    def __repr__(self) -> str:
        return f"Rademacher(p={self.p})"

    def _exchangeable(self) -> bool:
        return True

    def _rows(self, n: int, rng: np.random.Generator) -> Floats:
        return random_signs((n, self.p), rng)

    def _sampler(self, signal: Floats, support: Indices) -> Sampler:
        return RademacherSampler(self.p, signal)


@public("lasso_witness.designs")
class Gaussian(Design):
    r"""Rows drawn from :math:`N(0, \Sigma)`.

    Every column has variance 1 unless you give a matrix, so a coefficient is the effect of one
    standard deviation. To estimate the correlations from data, use `from_pilot`.

    Experiments on exact sign recovery never draw X for this design, so their cost does not depend
    on n. For independent or positively equicorrelated columns it does not depend on p either.

    Parameters
    ----------
    p : int
        The number of columns.
    covariance : AR1, Equicorrelated or array_like of shape (p, p), optional
        By default the identity. A matrix must be symmetric and positive semidefinite; it may be
        singular. A data frame's column names can be used in ``support``.

    Examples
    --------
    >>> import numpy as np
    >>> from lasso_witness import designs
    >>> design = designs.Gaussian(2, covariance=[[1.0, 0.8], [0.8, 1.0]])
    >>> X = design.draw(100_000, [1.0], rng=0).X
    >>> round(float(np.corrcoef(X.T)[0, 1]), 2)
    0.8
    """

    def __init__(self, p: int, covariance: AR1 | Equicorrelated | MatrixLike = None) -> None:
        self.p = read_size(p, "p")
        self._law: AR1 | Equicorrelated | FullCovariance | ShrunkCorrelation
        if covariance is None:
            self._law = Equicorrelated(0.0)
        elif isinstance(covariance, AR1 | Equicorrelated):
            self._law = covariance
        elif np.isscalar(covariance):
            msg = (
                f"covariance must be a matrix, got {covariance!r}; for one correlation use "
                "designs.AR1(rho) or designs.Equicorrelated(rho)."
            )
            raise TypeError(msg)
        else:
            self._law = FullCovariance(covariance, self.p)
            self.feature_names = self._law.names
        if isinstance(covariance, Equicorrelated) and covariance.rho * (self.p - 1) <= -1:
            msg = (
                f"The covariance {covariance} is not positive definite for p = {self.p}; "
                f"rho must be above -1/(p - 1) = {-1 / (self.p - 1):.3g}."
            )
            raise ValueError(msg)

    @classmethod
    def from_pilot(cls, X: MatrixLike, *, shrinkage: float | None = None) -> Self:
        r"""Return a design with the correlations of pilot data, shrunk towards none.

        A small pilot shows many correlations by chance, and with fewer rows than columns its
        correlation matrix :math:`R` is singular. The design has the covariance
        :math:`(1 - a)R + aI`, which is not. No p × p matrix is built for a wide pilot.

        **The columns have variance 1, whatever the pilot's units.** So the design describes a lasso
        on standardised columns, and an effect per unit of a column must be multiplied by that
        column's standard deviation to become an entry of ``signal``.

        Parameters
        ----------
        X : array_like, data frame or sparse matrix of shape (m, p)
            The pilot data, with at least three rows. A frame's column names can be used in
            ``signal`` and ``support``. A constant column keeps its place, and is taken to be
            uncorrelated with the others.
        shrinkage : float, optional
            The weight :math:`a`, above 0 and at most 1. By default it is Ledoit and Wolf's estimate
            for the standardised columns. Shrinking weakens real correlations too, which flatters
            a plan, so also try a smaller value.

        Returns
        -------
        Gaussian

        Examples
        --------
        >>> import lasso_witness as lw
        >>> lw.designs.Gaussian.from_pilot(lw.datasets.load_diabetes().X)
        Gaussian(p=10, covariance=<pilot of 442 rows, shrinkage 0.0209>)
        """
        law = ShrunkCorrelation(X, shrinkage)
        design = cls(len(law.own))
        design._law, design.feature_names = law, law.names
        return design

    def __repr__(self) -> str:
        law = "" if self._law == Equicorrelated(0.0) else f", covariance={self._law}"
        return f"Gaussian(p={self.p}{law})"

    def _label(self) -> str:
        if isinstance(self._law, FullCovariance):
            return "Gaussian, given covariance"
        if isinstance(self._law, ShrunkCorrelation):
            return f"Gaussian, from a pilot of {self._law.pilot_rows} rows"
        if self._law.rho == 0:
            return "Gaussian"
        return f"Gaussian, {type(self._law).__name__}({self._law.rho:g})"

    def _caveats(self, n: int) -> tuple[str, ...]:
        return self._law.caveats() if isinstance(self._law, ShrunkCorrelation) else ()

    def _exchangeable(self) -> bool:
        return isinstance(self._law, Equicorrelated) or self._law == AR1(0.0)

    def _deviations(self) -> Floats | None:
        if not isinstance(self._law, FullCovariance):
            return None
        unit = (np.abs(self._law.deviations - 1) <= _UNIT_TOLERANCE).all()
        return None if unit else self._law.deviations

    def _rows(self, n: int, rng: np.random.Generator) -> Floats:
        return self._law._mix(rng.standard_normal((n, self._law._shocks(self.p))))

    def _condensed_rows(self, n: int) -> int:
        return min(n, self._law._shocks(self.p) + 1)

    def _condensed(self, n: int, rng: np.random.Generator) -> Condensed:
        """The lasso sees only inner products, so a tall draw is replaced by its Bartlett factor."""
        rows = self._condensed_rows(n)
        if rows == n:
            return super()._condensed(n, rng)
        factor = np.triu(rng.standard_normal((rows, rows)))
        np.fill_diagonal(factor, np.sqrt(rng.chisquare(n - np.arange(rows))))
        factor *= math.sqrt(rows / n)
        return Condensed(self._law._mix(factor[:, :-1].copy()), factor[:, -1])

    def _sampler(self, signal: Floats, support: Indices) -> Sampler:
        split = self._law._split(self.p, support, np.sign(signal))
        if isinstance(split, ExchangeableSplit) and split.shared >= 0:
            return ExchangeableSampler(split, signal)
        if isinstance(split, ChainSplit) and is_long(split):
            return LongChainSampler(split, signal)
        return GaussianSampler(split, signal)


@public("lasso_witness.designs")
class Resampled(Design):
    """Rows drawn with replacement from pilot data.

    This keeps the pilot's units, correlations, rare categories and duplicated columns. The
    experiments fit no intercept and scale nothing, so centre and scale the pilot as you will the
    real data.

    **Resampling cannot see past the pilot's own rank.** However large n is, a resample has no
    direction that the pilot lacks: columns that are dependent in the pilot stay dependent, and the
    pilot's chance correlations never average out, as they would with new rows. For n above the
    pilot's size, and most of all for a pilot with fewer rows than columns, the answer describes
    the pilot and not the population behind it. Then prefer `Gaussian.from_pilot`.

    Parameters
    ----------
    X : array_like, data frame or sparse matrix of shape (m, p)
        The pilot data. It is copied, and sparse data stay sparse.

    Examples
    --------
    >>> from lasso_witness import designs
    >>> design = designs.Resampled([[1.0, 0.0], [0.0, 2.0], [1.0, 1.0]])
    >>> design.draw(50, [1.0], rng=0).X.shape
    (50, 2)
    """

    def __init__(self, X: MatrixLike) -> None:
        pilot, self.feature_names = read_matrix(X)
        # Trials pick rows. The reader stores a sparse matrix by columns, so it gets the transpose.
        transpose, _ = read_matrix(pilot.T, check_finite=False)
        self._pilot = transpose.T.copy()
        self.p = int(pilot.shape[1])

    def __repr__(self) -> str:
        return f"Resampled(<{self._pilot.shape[0]} x {self.p} pilot>)"

    def _entries_in_a_row(self) -> float:
        return float(max(self._pilot.size / self._pilot.shape[0], 1.0))

    def _deviations(self) -> Floats:
        return self._sizes

    @cached_property
    def _sizes(self) -> Floats:
        return as_operator(self._pilot).norms() / math.sqrt(self._pilot.shape[0])

    def _condensed_rows(self, n: int) -> int:
        return min(n, int(self._pilot.shape[0]))

    def _condensed(self, n: int, rng: np.random.Generator) -> Condensed:
        """A row that was drawn m times is one row of weight m, with the mean of m errors."""
        rows = self._condensed_rows(n)
        if rows == n:
            return super()._condensed(n, rng)
        counts = rng.multinomial(n, np.full(rows, 1 / rows))
        drawn = np.flatnonzero(counts)
        noise = rng.standard_normal(len(drawn)) / np.sqrt(counts[drawn])
        return Condensed(self._pilot[drawn], noise, counts[drawn])

    def _caveats(self, n: int) -> tuple[str, ...]:
        rows = self._pilot.shape[0]
        if n <= rows:
            return ()
        return (
            f"The pilot has only {rows} rows. A larger resample keeps its rank and its chance "
            "correlations, so it cannot show what new rows would add.",
        )

    def _rows(self, n: int, rng: np.random.Generator) -> Matrix:
        return self._pilot[rng.integers(self._pilot.shape[0], size=n)]

    def _sampler(self, signal: Floats, support: Indices) -> Sampler:
        return ResampledSampler(self._pilot, support, signal)
