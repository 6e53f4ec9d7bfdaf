r"""Deciding the trials that land exactly on a boundary, as a discrete design's often do.

There are three kinds of tie.

1. *A dual coordinate is ±1 at every lam.* The true signs then solve the lasso, and the question is
   whether anything else does. All solutions share their fit and their ℓ₁ norm, and use only the
   support and the tied columns. So the solution is unique exactly when basis pursuit on those
   columns recovers it. `rivalled` decides that. With noise, a column stays tied only if it lies in
   the span of the support, and then it can always replace a part of it.
2. *A coefficient vanishes at the given lam,* or within rounding of it. `settle_signs` decides that
   in rational arithmetic.
3. *The window is a single point.* That has positive probability only if the two columns that close
   it differ from the span of the support in opposite directions. Together they can replace a part
   of the support, so the trial fails; see `trials.Windows`.
"""

from abc import ABC, abstractmethod
from collections import Counter
from dataclasses import replace

import numpy as np
from flint import fmpq_mat

from .._proof.exact.integers import exact
from .._support.arrays import Floats, Indices, Mask, Matrix, to_dense
from .pursuit_trials import pursuit_outcome
from .trials import SAME_LAM, Draws, Outcome, Windows

# The most entries of X that one trial may hold as an array: 0.8 GB.
MAX_TRIAL_ENTRIES = 10**8
# Tied columns join the test in doubling numbers, from this one. Where there are very many, the
# first few nearly always give a second solution, and the rest are never unpacked.
_FIRST_COLUMNS = 32


class Supports(ABC):
    """The true columns behind a batch of trials, from which a tied trial fetches what it needs."""

    @abstractmethod
    def support(self, trial: int) -> tuple[Floats, Indices]:
        """Return the drawn rows of the support's columns, and how often each row was drawn."""


class Matrices(Supports):
    """The same, with the other columns too."""

    @abstractmethod
    def others(self, trial: int, positions: Indices) -> Matrix:
        """Return the same rows of some other columns, which are numbered as in `Draws`."""


def rivalled(windows: Windows, draws: Draws, signs: Floats, matrices: Matrices) -> Mask:
    """Mark the noiseless trials in which the true signs solve the lasso, but not uniquely."""
    result = windows.rivalled & windows.full_rank & (windows.dual_lower < np.inf)
    trials = np.flatnonzero(result)
    tied = np.abs(draws.d[trials]) == 1
    # `c` is a column's product with a random vector orthogonal to the support, so it is zero just
    # for columns in the support's span. If it has one sign on all the tied columns, each signed by
    # its dual, then no positive combination of them lies in that span. Most ties end here.
    leaning = draws.d[trials] * draws.c[trials]
    in_span = (tied & (leaning == 0)).any(axis=1)
    two_sided = (tied & (leaning > 0)).any(axis=1) & (tied & (leaning < 0)).any(axis=1)
    result[trials] = in_span
    for i in np.flatnonzero(two_sided & ~in_span):
        result[trials[i]] = _has_rival(matrices, int(trials[i]), np.flatnonzero(tied[i]), signs)
    return result


def _has_rival(matrices: Matrices, trial: int, tied: Indices, signs: Floats) -> bool:
    # Repeating a row changes no solution of Xw = y, so the rows' counts play no part.
    on_support, _ = matrices.support(trial)
    size = _FIRST_COLUMNS
    while True:
        if len(on_support) * len(tied[:size]) > MAX_TRIAL_ENTRIES:
            msg = (
                f"A noiseless trial has {len(tied)} tied columns of {len(on_support)} rows, and "
                f"deciding it is limited to {MAX_TRIAL_ENTRIES} entries; use a smaller n or p, or "
                "a positive noise."
            )
            raise ValueError(msg)
        X = np.hstack([on_support, to_dense(matrices.others(trial, tied[:size]))])
        if pursuit_outcome(X, np.arange(len(signs)), signs) != Outcome.RECOVERED:
            return True
        if size >= len(tied):
            return False
        size *= 2


def settle_signs(
    windows: Windows, draws: Draws, signal: Floats, noise: float, lam: float, matrices: Supports
) -> Windows:
    """Move each end of the signs' interval that is within rounding of ``lam`` to its true side."""
    upper = windows.sign_upper.copy()
    for trial in np.flatnonzero(windows.full_rank & (np.abs(upper - lam) <= SAME_LAM * lam)):
        rows, counts = matrices.support(int(trial))
        kept = _keeps_signs(rows, counts, signal, noise * draws.error[trial], lam)
        upper[trial] = np.nextafter(lam, np.inf) if kept else lam
    return replace(windows, sign_upper=upper)


def _keeps_signs(rows: Floats, counts: Indices, signal: Floats, error: Floats, lam: float) -> bool:
    """Say whether ``signal + error − lam·shrinkage`` has the true signs, without rounding."""
    occurrences: Counter[tuple[float, ...]] = Counter()
    for row, count in zip(rows.tolist(), counts.tolist(), strict=True):
        occurrences[tuple(row)] += count
    distinct = [[exact(entry) for entry in row] for row in occurrences]
    weighted = [
        [count * entry for entry in row]
        for row, count in zip(distinct, occurrences.values(), strict=True)
    ]
    gram = fmpq_mat(distinct).transpose() * fmpq_mat(weighted) / occurrences.total()
    signs = np.sign(signal).astype(int).tolist()
    shrinkage = gram.solve(fmpq_mat(len(signs), 1, signs)).entries()
    return all(
        sign * (exact(value) + exact(off) - exact(lam) * pull) > 0
        for sign, value, off, pull in zip(signs, signal, error, shrinkage, strict=True)
    )
