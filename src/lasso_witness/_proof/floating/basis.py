"""Show that columns are independent, by a lower bound on their smallest eigenvalue. (T1)."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import scipy

from ..._model.rounding import GROW, rounding_bound
from ..._support.arrays import Floats, Indices, Mask
from .cholesky import cholesky, square_buffer
from .working_set import WorkingSet

# A shift that fails is divided by this before the next try.
_RETREAT = 16
# Supports share their union's bound unless it is this much below the guess.
_WORST_SHARED = 1024
# A union of more than a few columns that fills this share of the rows is worse than the guess.
_CROWDED, _FEW = 0.88, 16


def eigenvalue_bound(working_set: WorkingSet, places: Indices, guess: float) -> float:
    """Bound the smallest eigenvalue of ``D⁻¹HD⁻¹`` on some places from below; 0 if we cannot."""
    scaled, k = working_set.scaled, len(places)
    if not scaled.in_range or (k > scaled.n and scaled.ridge is None):
        return 0.0
    if k == 0:
        return 1.0
    squares = scaled.norm[working_set.columns[places]] ** 2
    rounding = gram_rounding(scaled.n, k)
    return shifted_bound(working_set.gram, places, squares, rounding, min(guess, 0.5))


def gram_rounding(n: int, k: int) -> float:
    """Bound what rounding in a Gram matrix and its factor adds to an eigenvalue, relatively."""
    return float(k * (rounding_bound(n) + rounding_bound(k))) * GROW


def shifted_bound(
    gram: Floats, places: Indices, squares: Floats, rounding: float, guess: float
) -> float:
    """Find a ``c`` for which ``gram − c·diag(squares)`` can be factored; return c less rounding."""
    diagonal, shift = gram.diagonal()[places], guess if guess > 4 * rounding else 4 * rounding
    scratch, zeros = square_buffer(len(places)), np.zeros(len(places))
    while shift > 2 * rounding:
        if cholesky(gram, places, diagonal - shift * squares, zeros, scratch).min() > 0:
            return (shift - rounding) / GROW
        shift /= _RETREAT
    return 0.0


def eigenvalue_bounds(working_set: WorkingSet, supports: Mask, guess: float) -> Floats:
    """Bound the eigenvalue for several supports, in one factorisation where their union allows."""
    if len(supports) == 1:
        return np.array([eigenvalue_bound(working_set, supports[0].nonzero()[0], guess)])
    union = np.logical_or.reduce(supports).nonzero()[0]
    if len(union) <= working_set.scaled.n:
        crowded = len(union) > max(_CROWDED * working_set.scaled.n, _FEW)
        sigma = eigenvalue_bound(working_set, union, guess / _RETREAT if crowded else guess)
        if sigma > guess / _WORST_SHARED:
            return np.full(len(supports), sigma)
    halves = supports[: len(supports) // 2], supports[len(supports) // 2 :]
    return np.concatenate([eigenvalue_bounds(working_set, half, guess) for half in halves])


@dataclass(frozen=True, eq=False)
class Basis:
    """Independent places in a working set. In the proof, ``sigma`` is their eigenvalue bound."""

    working_set: WorkingSet
    places: Indices
    sigma: float

    @property
    def columns(self) -> Indices:
        return self.working_set.columns[self.places]

    @property
    def norm(self) -> Floats:
        """The diagonal of D."""
        return self.working_set.scaled.norm[self.columns]

    def solve(self, right: Floats) -> Floats:
        """Multiply by the inverse of ``D⁻¹HD⁻¹`` in floating point. No bound rests on this."""
        if not len(right):
            return right
        solution: Floats = scipy.linalg.lapack.dpotrs(self._factor, right)[0]
        return solution

    @cached_property
    def _factor(self) -> Any:
        hessian = self._hessian()
        hessian /= self.norm
        hessian /= self.norm[:, None]
        return scipy.linalg.lapack.dpotrf(hessian.T, overwrite_a=True, clean=False)[0]

    def _hessian(self) -> Floats:
        return self.working_set.gram[np.ix_(self.places, self.places)]
