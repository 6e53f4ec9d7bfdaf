"""Tier 1 with a rough Gram matrix, which is enough for a large support that is well conditioned.

Labels such as (C2) refer to the documentation page "The proof".
"""

import math

import numpy as np

from ..._model.coded_gram import STRIP, add_coded_gram, coding_error
from ..._model.dense_sums import mirror
from ..._model.operators import ALL_ROWS, BLOCK_ENTRIES, slices
from ..._model.rounding import GROW
from ..._support.arrays import Indices, to_dense
from ..claims import Vetted
from .basis import eigenvalue_bound
from .enclosure import Enclosure, enclose
from .working_set import WorkingSet


class RoughSet(WorkingSet):
    """A working set whose Gram matrix is that of coded columns. Evaluations use the true ones."""

    def _fill_gram(self, old: int) -> int:
        """Compute all of the matrix afresh, so that every entry comes from the same codes. (C1)."""
        scaled, size = self.scaled, len(self)
        roots, norm = np.sqrt(scaled.weigh(np.ones(scaled.n))), scaled.norm[self.columns]
        self._gram[: size + 3, : size + 3] = 0.0
        if scaled.X.tall:
            height = STRIP * max(1, BLOCK_ENTRIES // (STRIP * size))
            blocks = (
                (scaled.gather(self.columns, rows), rows) for rows in slices(scaled.n, height)
            )
        else:
            self._blocks = [scaled.gather(self.columns)]
            blocks = ((block, ALL_ROWS) for block in self._blocks)
        for block, rows in blocks:
            add_coded_gram(to_dense(block), roots[rows], norm, self._gram)
        mirror(self._gram, size)
        return 0


def least_eigenvalue(n: int, k: int) -> float:
    """Return the eigenvalue of k coded columns below which `rough_bound` shows nothing."""
    return 4 * k * coding_error(n) ** 2


def rough_bound(working_set: RoughSet, places: Indices, guess: float) -> float:
    """Bound the smallest eigenvalue of ``D⁻¹HD⁻¹`` from the coded columns; 0 if we cannot. (C2)."""
    n, k = working_set.scaled.n, len(places)
    least = least_eigenvalue(n, k)
    of_codes = eigenvalue_bound(working_set, places, max(guess, 2 * least))
    if not of_codes > least:
        return 0.0
    return (math.sqrt(of_codes) - math.sqrt(k) * coding_error(n)) ** 2 / GROW


def enclose_roughly(working_set: RoughSet, claim: Vetted) -> Enclosure:
    """Enclose the restricted solution of one claim that was vetted on this set."""
    sigma = rough_bound(working_set, claim.support[0].nonzero()[0], claim.conditioning)
    return enclose(working_set.scaled, claim, np.array([sigma]))
