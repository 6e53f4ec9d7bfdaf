"""Minimise ``½wᵀGw − linearᵀw + Σ threshold_j·|w_j|`` to rounding error, with exact zeros.

Coordinate descent lets columns in; Newton steps on a Cholesky factor, updated as columns come and
go, reach the minimum for the current signs. Both lower the objective, so no signs recur.
"""

import math

import numpy as np

from .._model.jit import aligned
from .._proof.floating.cholesky import cholesky
from .._proof.floating.working_set import enlarge
from .._support.arrays import Floats, Indices, Mask
from . import kernels

_MAX_STALLS = 8
_TINY = 1e-300


class ActiveSet:
    """The solver's state, which carries over as columns are added and thresholds change."""

    def __init__(self) -> None:
        self.gram: Floats = np.empty((0, 0))
        self.linear: Floats = np.empty(0)
        self.coef: Floats = np.empty(0)
        self.factored: Mask = np.empty(0, dtype=bool)
        self._penalty: Floats = np.empty(0)
        self._factor: Floats = np.empty((0, 0))
        self._order: Indices = np.empty(0, dtype=np.intp)
        self._k = self._free = 0
        self._restarted = False

    def extend(self, gram: Floats, linear: Floats, penalty: Floats, size_of_y: float) -> None:
        """Take in new columns at zero. The unpenalised ones must all come in the first call."""
        old, size = len(self.coef), len(linear)
        self.gram, self.linear = gram, linear
        self._penalty = np.concatenate([self._penalty, penalty[old:]])
        self.coef = np.concatenate([self.coef, np.zeros(size - old)])
        self.factored = np.concatenate([self.factored, np.zeros(size - old, dtype=bool)])
        self._order = np.concatenate([self._order, np.arange(old, size)])
        self._gradient, self._work = aligned(size), aligned(size)
        self._gradient[:] = 0.0
        # A violation within the gradient's rounding error lets no column in: it may be a tie.
        self._noise = (2.0**-48 * size_of_y) * np.sqrt(gram.diagonal()[:size])
        self._penalty[self._noise == 0] = math.inf
        if old == 0:
            self._free = size - int(np.count_nonzero(self._penalty))
            if self._free:
                # Factor the unpenalised columns first, which shuts out dependent ones for good.
                self._settle(self._penalty, 0)
        self._least_lam = _TINY / self._penalty.min(where=self._penalty > 0, initial=1.0)
        kernels.refresh(gram, linear, self._penalty, self.coef, self._gradient)

    def restart(self, coef: Floats) -> None:
        """Continue from other coefficients, or after ``linear`` has changed."""
        self.coef[:] = np.where(np.isfinite(coef) & (self._penalty < math.inf), coef, 0.0)
        kernels.refresh(self.gram, self.linear, self._penalty, self.coef, self._gradient)
        self._restarted = True

    def solve(self, lam: float) -> None:
        """Minimise with ``threshold = lam · penalty``, leaving the answer in ``coef``."""
        threshold = lam * self._penalty
        if lam < self._least_lam:
            # The kernels know an unpenalised column by its zero threshold, so none may underflow.
            scaled = max(lam, math.ulp(0)) * self._penalty
            threshold = np.maximum(scaled, _TINY * (self._penalty > 0))
        state = (self.gram, threshold, self._noise, self.coef, self._gradient)
        active = self._k
        if self._restarted:
            self._restarted = False
            active = kernels.let_in(*state) or int(np.count_nonzero(self.coef))
        best, stalls = self._settle(threshold, active), 0
        # Nearly dependent columns can make the descent crawl for ever; the exact tier takes over.
        for _ in range(100 + 2 * len(threshold)):
            if stalls == _MAX_STALLS or not (active := kernels.let_in(*state)):
                break
            objective = self._settle(threshold, active)
            if objective < best:
                best = objective
            else:
                stalls += 1

    def conditioning(self) -> float:
        """Guess the smallest eigenvalue of the active Gram matrix, scaled to a unit diagonal."""
        k = self._k
        pivots = self._factor.diagonal()[:k] ** 2 / self.gram.diagonal()[self._order[:k]]
        return float(pivots.min(initial=1.0)) / (2 * math.sqrt(k + 1))

    def _settle(self, threshold: Floats, active: int) -> float:
        # Unpenalised columns hold a place in the factor even at zero.
        if active + self._free > len(self._factor):
            self._factor = enlarge(self._factor, self._k, active + self._free)
        if active - self._k > 32 + self._k // 12:
            self._refactor(threshold)
        self._k, objective = kernels.settle(
            self.gram,
            self.linear,
            threshold,
            self._noise,
            self.coef,
            self._gradient,
            self._factor,
            self._order,
            self.factored,
            self._k,
            self._work,
        )
        return objective

    def _refactor(self, threshold: Floats) -> None:
        """Factor afresh, leaving columns that look dependent for ``settle`` to deal with."""
        active = np.flatnonzero((self.coef != 0) | (threshold == 0))
        # Small coefficients are the likeliest to leave, and the last columns the cheapest to drop.
        size = np.abs(self.coef[active]) * self._noise[active]
        active = active[np.lexsort((-size, threshold[active] > 0))]
        diagonal = self.gram.diagonal()[active]
        least = 1e-8 * diagonal * (threshold[active] > 0)
        kept = np.flatnonzero(cholesky(self.gram, active, diagonal, least, self._factor) > 0)
        k = self._k = len(kept)
        if k < len(active):
            self._factor[:k, :k] = self._factor[kept][:, kept]
        self._order[:k] = active[kept]
        self.factored[:] = False
        self.factored[active[kept]] = True


def solve_quadratic(
    gram: Floats, linear: Floats, penalty: Floats, start: Floats | None = None
) -> Floats:
    """Minimise ``½wᵀ·gram·w − linearᵀw + Σ penalty_j·|w_j|`` in floating point."""
    solver, roots = ActiveSet(), np.sqrt(gram.diagonal())
    with np.errstate(all="ignore"):
        size_of_y = np.abs(linear[roots > 0] / roots[roots > 0]).max(initial=0.0)
        solver.extend(np.array(gram, order="C"), np.array(linear), penalty, size_of_y)
        if start is not None:
            solver.restart(start)
        solver.solve(1.0)
    return solver.coef + 0.0
