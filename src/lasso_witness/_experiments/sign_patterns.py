"""Rademacher trials with many rows and few true columns, drawn by counting the rows' patterns.

Flipping a whole row changes no law, so the support shows one of 2^(k − 1) patterns of signs in each
row. The solve on the support needs only each pattern's count and its sum of noise. One more row,
of zeros, carries the length of the noise that is left, whose direction is uniform.
"""

import numpy as np

from .._support.arrays import Floats, Indices, Mask
from .rare_columns import any_violates, log_ceiling
from .ties import Supports


def count_patterns(k: int) -> int:
    """Return how many patterns k signs have, up to a flip of them all."""
    return 1 << (k - 1)


class PatternCounts(Supports):
    """A batch of trials. ``on_support`` and ``noise`` have the inner products of the n rows."""

    def __init__(self, n: int, k: int, count: int, rng: np.random.Generator) -> None:
        size = count_patterns(k)
        self._n, self._patterns = n, 1.0 - 2 * (np.arange(size)[:, None] >> np.arange(k) & 1)
        self._counts = rng.multinomial(n, np.full(size, 1 / size), size=count)
        self.on_support = np.zeros((count, k, size + 1))
        self.on_support[..., :-1] = self._patterns.T * np.sqrt(self._counts[:, None])
        seen = self._counts > 0
        left = np.sqrt(rng.chisquare(n - seen.sum(axis=1)))
        self.noise = np.column_stack([rng.standard_normal((count, size)) * seen, left])

    def support(self, trial: int) -> tuple[Floats, Indices]:
        """Return the patterns, and how often each was drawn."""
        return self._patterns, self._counts[trial]

    def any_violates(
        self, trials: Indices, weights: Floats, columns: int, rng: np.random.Generator
    ) -> Mask:
        """Do as `rare_columns.any_violates`, but spell out only the trials with a suspect."""
        ceiling = log_ceiling(weights)
        suspects = rng.binomial(columns, np.exp(ceiling))
        violated = np.zeros(len(trials), dtype=bool)
        for i in np.flatnonzero(suspects):
            by_row = self.spell_out(trials[i], weights[i], rng)
            [violated[i]] = any_violates(by_row[None], suspects[i], rng, among=ceiling[i])
        return violated

    def spell_out(self, trial: int, vector: Floats, rng: np.random.Generator) -> Floats:
        """Turn a combination of a trial's columns and noise into its n entries, by pattern."""
        seen = self._counts[trial] > 0
        counts, entries = self._counts[trial, seen], rng.standard_normal(self._n)
        entries -= np.repeat(np.add.reduceat(entries, counts.cumsum() - counts) / counts, counts)
        # einsum, unlike BLAS, adds in one order however many threads a worker has.
        entries *= vector[-1] / np.sqrt(np.einsum("i,i", entries, entries))
        entries += np.repeat(vector[:-1][seen] / np.sqrt(counts), counts)
        return entries
