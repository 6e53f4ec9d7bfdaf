"""Trials for designs with finitely many possible rows, in which exact ties really occur.

Every quantity that is within its rounding error of a tie is set to the tie before it is used.
`ties` then decides the tied trials.
"""

import math
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from .._model.operators import as_operator
from .._model.rounding import rounding_level
from .._support.arrays import Floats, Indices, Mask, Matrix, to_dense
from .._support.memory import require_room_to_factor
from .._theory.restricted import DependentColumnsError, factor
from .covariances import ExchangeableSplit, other_columns, require_drawable
from .gaussian_trials import LARGEST_RATIO, ExchangeableSampler
from .rare_columns import any_violates
from .sign_patterns import PatternCounts, count_patterns
from .ties import MAX_TRIAL_ENTRIES, Matrices, rivalled, settle_signs
from .trials import Draws, Outcome, Population, Sampler, Windows, find_windows, indicators

# The packed signs of a batch are drawn in pieces of about this size, which fit the cache.
_BYTES_AT_ONCE = 2**22
# Above this smallest eigenvalue of the support's correlations, normal equations lose few digits.
_WELL_CONDITIONED = 1e-3
# With a few times more rows than true columns, the smallest eigenvalue is above this.
_USUAL_EIGENVALUE = 0.125
# With this many rows, and so many for each true column, a column of signs ties with a probability
# of about exp(−100), and the tails that decide a trial are within a few percent of Gaussian ones.
_MANY_ROWS, _MANY_ROWS_A_COLUMN = 2048, 200
# Counting the patterns of signs on the support pays once each has this many rows.
_ROWS_A_PATTERN = 4
# Noise leaves only the ties of a column in the span of the support, which with this many more rows
# than true columns has a probability below 2**-128. It must move a dual by this much, far more
# than rounding does.
_SPARE_ROWS, _FELT_NOISE = 128, 1e-3
# Listing the drawn rows is quicker than counting every row while the pilot is this much longer.
_LISTING_RATIO = 4


@dataclass(frozen=True)
class _SupportFit:
    """The restricted solves of a batch. A column's products with two vectors are its d and c."""

    full_rank: Mask
    error: Floats
    shrinkage: Floats
    vectors: Floats  # (count, 2, rows)
    rounding: Floats  # (count, 2): the error of each product, for a column with entries of size 1

    def draws(self, products: Floats, sizes: Floats | float) -> Draws:
        """Complete the batch, given the other columns' products and their largest entries."""
        d, c = products[:, 0].copy(), products[:, 1].copy()
        tied = np.abs(np.abs(d) - 1) <= self.rounding[:, :1] * sizes
        d[tied] = np.sign(d[tied])
        c[np.abs(c) <= self.rounding[:, 1:] * sizes] = 0.0
        return Draws(self.full_rank, self.error, self.shrinkage, c, d)


def fit_support(columns: Floats, signs: Floats, noise: Floats, n: int) -> _SupportFit:
    """Solve on the support; ``columns`` has shape (count, k, rows) and ``noise`` (count, rows).

    The well-conditioned trials share one call on their normal equations, which is many times
    quicker than a `factor` for each.
    """
    count, k, rows = columns.shape
    gram = columns @ columns.mT
    lengths = np.sqrt(np.einsum("ijj->ij", gram))[..., None]
    lengths[lengths == 0] = 1.0
    gram /= lengths * lengths.mT
    least, greatest = _eigenvalue_range(gram)
    easy = least > _WELL_CONDITIONED
    gram[~easy] = np.eye(k)
    right = np.empty((count, k, 2))
    right[..., 0], right[..., 1:] = signs, columns @ noise[..., None]
    solved = (np.linalg.solve(gram, right / lengths) / lengths).mT
    vectors = solved @ columns
    condition = greatest / np.maximum(least, _WELL_CONDITIONED)
    full_rank = np.ones(count, dtype=bool)
    for trial in np.flatnonzero(~easy):
        try:
            basis, inverse = factor(columns[trial].T, np.arange(k))
        except DependentColumnsError:
            full_rank[trial] = False
            continue
        inner = np.stack([signs @ inverse, noise[trial] @ basis])
        solved[trial], vectors[trial] = inner @ inverse.T, inner @ basis.T
        condition[trial] = np.linalg.norm(inverse * lengths[trial], axis=1).sum()
    squares = np.vecdot(vectors[:, 0], vectors[:, 0]), np.vecdot(noise, noise) / n**2
    sizes = np.sqrt(squares).T
    vectors[:, 1] = (noise - vectors[:, 1]) / n
    rounding = 4 * rounding_level(rows, k) * math.sqrt(n) * condition[:, None] * sizes
    return _SupportFit(full_rank, solved[:, 1], n * solved[:, 0], vectors, rounding)


def _eigenvalue_range(correlations: Floats) -> tuple[Floats, Floats]:
    """Bound each matrix's eigenvalues. Usually a factorisation does, at a tenth of their cost."""
    count, k, _ = correlations.shape
    try:
        np.linalg.cholesky(correlations - _USUAL_EIGENVALUE * np.eye(k))
    except np.linalg.LinAlgError:
        spectrum = np.linalg.eigvalsh(correlations).astype(np.float64)
        return spectrum[:, 0], spectrum[:, -1]
    return np.full(count, _USUAL_EIGENVALUE), np.abs(correlations).sum(axis=1).max(axis=1)


def _random_bytes(count: int, rng: np.random.Generator) -> NDArray[np.uint8]:
    return rng.integers(2**64, size=math.ceil(count / 8), dtype="<u8").view(np.uint8)[:count]


def _as_signs(bits: NDArray[np.uint8]) -> Floats:
    return (2 * bits.view(np.int8) - 1).astype(np.float64)


def random_signs(shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
    """Draw independent entries ±1, at one random bit each."""
    size = math.prod(shape)
    bits = np.unpackbits(_random_bytes(math.ceil(size / 8), rng), count=size)
    return _as_signs(bits).reshape(shape)


class DiscreteSampler(Sampler):
    """Draws the matrices themselves, and goes back to them to decide ties."""

    @abstractmethod
    def draw(self, n: int, count: int, rng: np.random.Generator) -> tuple[Draws, Matrices]:
        """Draw ``count`` trials of ``n`` rows."""

    def windows(
        self, n: int, noise: float, lam: float | None, count: int, rng: np.random.Generator
    ) -> Windows:
        """Find the windows in floating point, then look again at the tied trials."""
        draws, matrices = self.draw(n, count, rng)
        windows = find_windows(draws, self.signal, noise)
        if noise == 0 and windows.rivalled.any():
            decided = rivalled(windows, draws, np.sign(self.signal), matrices)
            windows = replace(windows, rivalled=decided)
        if lam is None:
            return windows
        return settle_signs(windows, draws, self.signal, noise, lam, matrices)


class _SignMatrices(Matrices):
    """A batch of Rademacher matrices. The columns off the support stay packed, a bit an entry."""

    def __init__(self, n: int, k: int, others: int, count: int, rng: np.random.Generator) -> None:
        self.on_support = random_signs((count, k, n), rng)
        self.noise = rng.standard_normal((count, n))
        self._n, self._count, self._others = n, count, others
        self._step = 8 * max(1, _BYTES_AT_ONCE // max(1, count * others))
        self._rng, self._state = rng, rng.bit_generator.state
        self._whole: NDArray[np.uint8] | None = None

    def pieces(self) -> Iterator[tuple[slice, NDArray[np.uint8]]]:
        """Yield runs of rows with their packed signs, as `add_products` takes them.

        A batch of several pieces is not kept. The generator is wound back to draw them again, and
        so ends in the same state however often that happens.
        """
        if self._whole is not None:
            yield slice(self._n), self._whole
            return
        self._rng.bit_generator.state = self._state
        for start in range(0, self._n, self._step):
            shape = self._count, math.ceil(min(self._step, self._n - start) / 8), self._others
            packed = _random_bytes(math.prod(shape), self._rng).reshape(shape)
            self._whole = packed if self._n <= self._step else None
            yield slice(start, start + self._step), packed

    def support(self, trial: int) -> tuple[Floats, Indices]:
        return self.on_support[trial].T, np.ones(self._n, dtype=np.intp)

    def others(self, trial: int, positions: Indices) -> Floats:
        packed = np.vstack([piece[trial][:, positions] for _, piece in self.pieces()])
        return _as_signs(np.unpackbits(packed, axis=0, count=self._n, bitorder="little"))


class RademacherSampler(DiscreteSampler):
    """Independent signs."""

    def __init__(self, p: int, signal: Floats) -> None:
        require_drawable(p)
        self.others, self.signal, self.population = p - len(signal), signal, Population()

    def width(self, n: int, lam: float | None) -> int:
        """Count the support's columns, three more vectors and two numbers for each other column."""
        if n * len(self.signal) > MAX_TRIAL_ENTRIES:
            msg = (
                f"n * k is {n * len(self.signal)}, but a Rademacher trial holds that many numbers "
                f"and is limited to {MAX_TRIAL_ENTRIES}. A Gaussian design takes any n."
            )
            raise ValueError(msg)
        if lam is not None and self._repeats_patterns(n):
            patterns = count_patterns(len(self.signal))
            return patterns * (len(self.signal) + 3) + n // _ROWS_A_PATTERN
        held = n * (len(self.signal) + 3) + 2 * self.others
        # Trials that may skip the other columns are so quick that a batch must be twice as long
        # to repay its fixed costs.
        return held // 2 if lam is not None and n >= len(self.signal) + _SPARE_ROWS else held

    def draw(self, n: int, count: int, rng: np.random.Generator) -> tuple[Draws, Matrices]:
        """Solve on the support, then multiply the other columns into the two vectors."""
        from .packed_signs import add_products  # only this design needs the compiled kernel

        matrices = _SignMatrices(n, len(self.signal), self.others, count, rng)
        fit = fit_support(matrices.on_support, np.sign(self.signal), matrices.noise, n)
        products = np.zeros((count, self.others, 2))
        for rows, packed in matrices.pieces():
            add_products(packed, fit.vectors[..., rows], products)
        return fit.draws(products.mT, 1.0), matrices

    def shares(
        self, n: int, noise: float, lam: float | None, count: int, rng: np.random.Generator
    ) -> Floats:
        """At one penalty, draw only the columns that may be false inclusions, if none can tie."""
        if lam is None or not (self._has_many_rows(n) or self._noise_breaks_ties(n, noise, lam)):
            return super().shares(n, noise, lam, count, rng)
        matrices: PatternCounts | _SignMatrices
        if self._repeats_patterns(n):
            matrices = PatternCounts(n, len(self.signal), count, rng)
        else:
            matrices = _SignMatrices(n, len(self.signal), 0, count, rng)
        fit = fit_support(matrices.on_support, np.sign(self.signal), matrices.noise, n)
        draws = fit.draws(np.empty((count, 2, 0)), 1.0)
        windows = find_windows(draws, self.signal, noise)
        outcomes = settle_signs(windows, draws, self.signal, noise, lam, matrices).outcomes(lam)
        kept = np.flatnonzero(outcomes == Outcome.RECOVERED.value)
        weights = np.array([1.0, min(noise / lam, LARGEST_RATIO)]) @ fit.vectors[kept]
        if isinstance(matrices, PatternCounts):
            violated = matrices.any_violates(kept, weights, self.others, rng)
        else:
            violated = any_violates(weights, self.others, rng)
        outcomes[kept[violated]] = Outcome.FALSE_INCLUSION
        return indicators(outcomes)

    def stand_in(self, n: int) -> Sampler:
        """With many rows, sums of signs are all but Gaussian."""
        if not self._has_many_rows(n):
            return self
        k = len(self.signal)
        split = ExchangeableSplit(0.0, k + self.others, np.arange(k), np.sign(self.signal))
        return ExchangeableSampler(split, self.signal)

    def _noise_breaks_ties(self, n: int, noise: float, lam: float) -> bool:
        return n >= len(self.signal) + _SPARE_ROWS and noise > _FELT_NOISE * lam * math.sqrt(n)

    def _has_many_rows(self, n: int) -> bool:
        return n >= max(_MANY_ROWS, _MANY_ROWS_A_COLUMN * len(self.signal))

    def _repeats_patterns(self, n: int) -> bool:
        return self._has_many_rows(n) and n >= _ROWS_A_PATTERN * count_patterns(len(self.signal))


@dataclass(frozen=True)
class _Resamples(Matrices):
    """In trial t, the pilot's row ``rows[t, i]`` was drawn ``counts[t, i]`` times."""

    sampler: "ResampledSampler"
    rows: Indices
    counts: Indices

    def _drawn(self, trial: int) -> Indices:
        drawn: Indices = self.rows[trial, self.counts[trial] > 0]
        return drawn

    def support(self, trial: int) -> tuple[Floats, Indices]:
        counts = self.counts[trial]
        return self.sampler.on_support[self._drawn(trial)], counts[counts > 0]

    def others(self, trial: int, positions: Indices) -> Matrix:
        return self.sampler.pilot[np.ix_(self._drawn(trial), self.sampler.columns[positions])]


class ResampledSampler(DiscreteSampler):
    """A row drawn m times acts as one row scaled by √m, so the cost stops growing with n."""

    def __init__(self, pilot: Matrix, support: Indices, signal: Floats) -> None:
        require_room_to_factor(pilot.shape[0], len(support))
        self.pilot, self.signal = pilot, signal
        self.columns = other_columns(pilot.shape[1], support)
        self.on_support = np.ascontiguousarray(to_dense(pilot[:, support]))
        self.sizes = as_operator(pilot).maxima()[self.columns]
        rows = len(self.on_support)
        try:
            factor(self.on_support, support)
        except DependentColumnsError as dependent:
            self.population = Population(math.nan, dependent.column)
            return
        fit = fit_support(self.on_support.T[None], np.sign(signal), np.zeros((1, rows)), rows)
        d = fit.draws((fit.vectors[0] @ pilot)[None][..., self.columns], self.sizes).d[0]
        variance = float(np.median(as_operator(self.on_support).norms())) ** 2 / rows
        self.population = Population.worst_of(d, self.columns, variance)

    def _rows(self, n: int) -> int:
        return n if _LISTING_RATIO * n < len(self.on_support) else len(self.on_support)

    def width(self, n: int, lam: float | None) -> int:
        """Count the support's columns, three more vectors and two numbers for each column."""
        return self._rows(n) * (len(self.signal) + 3) + 2 * int(self.pilot.shape[1])

    def draw(self, n: int, count: int, rng: np.random.Generator) -> tuple[Draws, Matrices]:
        """Draw the rows by number if they are few, and otherwise how often each one occurs."""
        total, rows, signs = len(self.on_support), self._rows(n), np.sign(self.signal)
        noise = rng.standard_normal((count, rows))
        if rows < total:
            chosen = rng.integers(total, size=(count, n))
            counts = np.broadcast_to(1, chosen.shape)
            fit = fit_support(self.on_support[chosen].mT, signs, noise, n)
            layout = np.repeat(chosen, 2, axis=0).ravel(), n * np.arange(2 * count + 1)
            vectors = csr_array((fit.vectors.ravel(), *layout), shape=(2 * count, total))
        else:
            counts = rng.multinomial(n, np.full(total, 1 / total), size=count)
            chosen = np.broadcast_to(np.arange(total), counts.shape)
            weights = np.sqrt(counts[:, None])
            fit = fit_support(self.on_support.T * weights, signs, noise, n)
            vectors = (fit.vectors * weights).reshape(2 * count, total)
        products = to_dense(vectors @ self.pilot).reshape(count, 2, -1)
        return fit.draws(products[..., self.columns], self.sizes), _Resamples(self, chosen, counts)
