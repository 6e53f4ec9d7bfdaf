"""Minimise ``½wᵀGw − linearᵀw + Σ threshold_j·|w_j|`` to rounding error, with exact zeros.

Coordinate descent lets columns in; Newton steps on a Cholesky factor, updated as columns come and
go, reach the minimum for the current signs. Both lower the objective, so no signs recur.
"""

import math

import numpy as np

from .._model.jit import aligned
from .._model.scaled import ScaledProblem
from .._proof.floating.cholesky import cholesky, enlarge, guess_eigenvalue
from .._support.arrays import Floats, Indices, Mask
from . import kernels

_MAX_STALLS = 8
_LEAST_ROUNDS = 100
_NOISE = 2.0**-48  # a gradient's rounding error, relative to the norms of its column and y
# Factoring k columns afresh costs as much as k/12 updates, plus a fixed number.
_UPDATES_A_FACTOR, _MANY_NEWCOMERS = 12, 32
_LOOKS_DEPENDENT = 1e-8
_TINY = 1e-300
_LEAST_LAM = math.ulp(0)  # zero would turn an infinite penalty into NaN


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

    def extend(
        self, gram: Floats, linear: Floats, penalty: Floats, lowest: Floats, size_of_y: float
    ) -> None:
        """Take in new columns at zero. The free ones must all come in the first call.

        ``lowest`` is 0 for a column held positive, and −∞ for any other.
        """
        old, size = len(self.coef), len(linear)
        self.gram, self.linear, self._lowest = gram, linear, lowest
        self._penalty = np.concatenate([self._penalty, penalty[old:]])
        self.coef = np.concatenate([self.coef, np.zeros(size - old)])
        self.factored = np.concatenate([self.factored, np.zeros(size - old, dtype=bool)])
        self._order = np.concatenate([self._order, np.arange(old, size)])
        self._gradient, self._work = aligned(size), aligned(size)
        self._gradient[:] = 0.0
        # A violation within the gradient's rounding error lets no column in: it may be a tie.
        self._noise = (_NOISE * size_of_y) * np.sqrt(gram.diagonal()[:size])
        self._penalty[self._noise == 0] = math.inf
        # The kernels know a free column by its zero threshold, so no other may have one.
        self._least_threshold = np.where((self._penalty > 0) | (lowest == 0), _TINY, 0.0)
        if old == 0:
            self._free = size - int(np.count_nonzero(self._least_threshold))
            if self._free:
                # Factor the free columns first, which shuts out dependent ones for good.
                threshold = np.maximum(self._penalty, self._least_threshold)
                self._settle(threshold, 0)
                self._penalty[threshold == math.inf] = math.inf
        kernels.refresh(gram, linear, self._penalty, self.coef, self._gradient)

    def extend_on(
        self, scaled: ScaledProblem, columns: Indices, gram: Floats, linear: Floats
    ) -> None:
        """Extend to the given columns of a problem, with their penalties and allowed signs."""
        penalty = np.where(scaled.penalty.excluded[columns], math.inf, scaled.l1_weight[columns])
        self.extend(gram, linear, penalty, scaled.penalty.lowest(columns), scaled.y_norm)

    def restart(self, coef: Floats) -> None:
        """Continue from other coefficients, or after ``linear`` has changed."""
        usable = np.isfinite(coef) & (self._penalty < math.inf) & (coef > self._lowest)
        self.coef[:] = np.where(usable, coef, 0.0)
        kernels.refresh(self.gram, self.linear, self._penalty, self.coef, self._gradient)
        self._restarted = True

    def solve(self, lam: float) -> None:
        """Minimise with ``threshold = lam · penalty``, leaving the answer in ``coef``."""
        threshold = np.maximum(max(lam, _LEAST_LAM) * self._penalty, self._least_threshold)
        state = (self.gram, threshold, self._noise, self._lowest, self.coef, self._gradient)
        active = self._k
        if self._restarted:
            self._restarted = False
            active = kernels.let_in(*state) or int(np.count_nonzero(self.coef))
        best, stalls = self._settle(threshold, active), 0
        # Nearly dependent columns can make the descent crawl for ever; the exact tier takes over.
        for _ in range(_LEAST_ROUNDS + 2 * len(threshold)):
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
        return guess_eigenvalue(self._factor.diagonal()[:k], self.gram.diagonal()[self._order[:k]])

    def _settle(self, threshold: Floats, active: int) -> float:
        # Unpenalised columns hold a place in the factor even at zero.
        if active + self._free > len(self._factor):
            self._factor = enlarge(self._factor, self._k, active + self._free)
        if active - self._k > _MANY_NEWCOMERS + self._k // _UPDATES_A_FACTOR:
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
        least = _LOOKS_DEPENDENT * diagonal * (threshold[active] > 0)
        kept = np.flatnonzero(cholesky(self.gram, active, diagonal, least, self._factor) > 0)
        k = self._k = len(kept)
        if k < len(active):
            self._factor[:k, :k] = self._factor[kept][:, kept]
        self._order[:k] = active[kept]
        self.factored[:] = False
        self.factored[active[kept]] = True


def solve_quadratic(
    gram: Floats,
    linear: Floats,
    penalty: Floats,
    start: Floats | None = None,
    positive: Mask | None = None,
) -> Floats:
    """Minimise ``½wᵀ·gram·w − linearᵀw + Σ penalty_j·|w_j|`` in floating point."""
    solver, roots = ActiveSet(), np.sqrt(gram.diagonal())
    with np.errstate(all="ignore"):
        size_of_y = np.abs(linear[roots > 0] / roots[roots > 0]).max(initial=0.0)
        lowest = np.full(len(linear), -math.inf)
        if positive is not None:
            lowest[positive] = 0.0
        solver.extend(np.array(gram, order="C"), np.array(linear), penalty, lowest, size_of_y)
        if start is not None:
            solver.restart(start)
        solver.solve(1.0)
    return solver.coef + 0.0
