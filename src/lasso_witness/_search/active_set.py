"""Minimise ``½wᵀGw − linearᵀw + Σ threshold_j·|w_j|`` to rounding error, with exact zeros.

Coordinate descent lets columns in; Newton steps on a Cholesky factor, updated as columns come and
go, reach the minimum for the current signs. Both lower the objective, so no signs recur.
"""

import math

import numpy as np

from .._model.jit import LINE_FLOATS, aligned
from .._model.scaled import ScaledProblem
from .._proof.floating.cholesky import cholesky, enlarge, guess_eigenvalue, square_buffer
from .._support.arrays import Floats, Indices, Mask
from . import kernels
from .triangular import work_vector

_LEAST_ROUNDS = 100
_NOISE = 2.0**-48  # a gradient's rounding error, relative to the norms of its column and y
_LOOKS_DEPENDENT = 1e-8
# One call of the kernel covers about this many Gram entries; returning lets an interrupt through.
_ENTRIES_A_CALL = 2**22


class ActiveSet:
    """The solver's state, which carries over as columns are added and thresholds change.

    ``factor[:k, :k]`` is the upper Cholesky factor of G on the columns ``order[:k]``, which
    ``factored`` marks.
    """

    def __init__(self) -> None:
        self.coef: Floats = np.empty(0)
        self.factored: Mask = np.empty(0, dtype=bool)
        self.factor: Floats = np.empty((0, 0))
        self.order: Indices = np.empty(0, dtype=np.intp)
        self.k = 0
        self._penalty = self._work = self.coef
        self._marks = self.factored
        self.gram = self._scratch = self._per_column = self.factor
        self._record, self._restarted = np.zeros(kernels.RECORD_FIELDS), False
        self._knows_gradient = False

    def extend(
        self, gram: Floats, linear: Floats, penalty: Floats, lowest: Floats, size_of_y: float
    ) -> None:
        """Take in new columns at zero. The free ones must all come in the first call.

        ``gram`` lies in a `square_buffer`. ``lowest`` is 0 for a column held positive, and −∞ for
        any other.
        """
        old, size = len(self.coef), len(linear)
        self.gram, self.linear, self._lowest = gram, linear, lowest
        self._noise_level, self._knows_gradient = _NOISE * size_of_y, False
        if size + LINE_FLOATS > len(self.order):
            self._make_room(2 * LINE_FLOATS * (size // LINE_FLOATS + 1))
        if size > old:
            self.coef, self._penalty = self._per_column[0, :size], self._per_column[1, :size]
            self.factored, self._penalty[old:] = self._marks[:size], penalty[old:]
        if old:
            return
        unpenalised = size - int(np.count_nonzero(penalty))
        self.factor = enlarge(self.factor, 0, max(unpenalised, min(size, kernels.MANY_NEWCOMERS)))
        if unpenalised:
            # Factor the free columns first, which shuts out dependent ones for good.
            self._descend(np.ones(1), 0)
            self._penalty[self._scratch[0, :size] == math.inf] = math.inf

    def extend_on(
        self,
        scaled: ScaledProblem,
        columns: Indices,
        gram: Floats,
        linear: Floats,
        exchanged: Indices | None = None,
    ) -> None:
        """Extend to the given columns of a problem, with their penalties and allowed signs.

        The ``exchanged`` places are new or were at zero and penalised, and hold other columns now.
        """
        penalty = scaled.l1_weight[columns]
        penalty[scaled.penalty.excluded[columns]] = math.inf
        known = len(self.coef)
        self.extend(gram, linear, penalty, scaled.penalty.lowest(columns), scaled.y_norm)
        if known and exchanged is not None:
            self._penalty[exchanged] = penalty[exchanged]

    def restart(self, coef: Floats) -> None:
        """Continue from other coefficients, or after ``linear`` has changed."""
        usable = np.isfinite(coef) & (self._penalty < math.inf) & (coef > self._lowest)
        usable &= self.gram.diagonal()[: len(coef)] > 0
        self.coef[:] = np.where(usable, coef, 0.0)
        self._restarted, self._knows_gradient = True, False

    def correct(self, gradient: Floats) -> None:
        """Shift ``linear`` so that the gradient at the present coefficients is the given one."""
        size = len(self.coef)
        known = self._scratch[2, :size]
        if not self._knows_gradient:
            known = self.linear - self.gram[:size, :size] @ self.coef
        self.linear, self._knows_gradient = self.linear + (gradient - known), False

    def solve(self, lam: float) -> None:
        """Minimise with ``threshold = lam · penalty``, leaving the answer in ``coef``."""
        self.solve_many(np.array([lam]))

    def solve_many(self, lams: Floats) -> tuple[Floats, Mask]:
        """Minimise at each penalty in turn; return the coefficients and supports, one to a row."""
        # Nearly dependent columns can make the descent crawl for ever; the exact tier takes over.
        return self._descend(lams, _LEAST_ROUNDS + 2 * len(self.coef))

    def conditioning(self) -> float:
        """Guess the smallest eigenvalue of the active Gram matrix, scaled to a unit diagonal."""
        k = self.k
        return guess_eigenvalue(self.factor.diagonal()[:k], self.gram.diagonal()[self.order[:k]])

    def _make_room(self, room: int) -> None:
        """Move to longer arrays, of which the ones in use are the beginnings."""
        size, order = len(self.coef), np.arange(room)
        self._per_column, self._marks = np.zeros((2, room)), np.zeros(room, dtype=bool)
        if size:
            self._per_column[:, :size] = self.coef, self._penalty
            self._marks[:size] = self.factored
            order[: len(self.order)] = self.order
        self._scratch = aligned(kernels.SCRATCH_ROWS * room).reshape(-1, room)
        self.order, self._work = order, work_vector(room)

    def _descend(self, lams: Floats, rounds: int) -> tuple[Floats, Mask]:
        """Run the kernel, and see to the factor whenever it asks."""
        size, row = len(self.coef), 0
        coefs, supports = np.empty((len(lams), size)), np.empty((len(lams), size), dtype=bool)
        while size and row < len(lams):
            rows = slice(row, row + 1 + _ENTRIES_A_CALL // size**2)
            done, self.k, needed, afresh = kernels.descend(
                self.gram,
                self.linear,
                self._penalty,
                self._lowest,
                self._noise_level,
                lams[rows],
                coefs[rows],
                supports[rows],
                self.coef,
                self.factor,
                self.order,
                self.factored,
                self.k,
                self._scratch,
                self._work,
                self._record,
                rounds,
                self._restarted,
            )
            row, self._restarted, self._knows_gradient = row + done, False, True
            self.factor = enlarge(self.factor, self.k, needed)
            if afresh:
                self._refactor()
        return coefs, supports

    def _refactor(self) -> None:
        """Factor afresh, leaving columns that look dependent for the kernel to deal with."""
        threshold, noise = self._scratch[:2, : len(self.coef)]
        active = ((self.coef != 0) | (threshold == 0)).nonzero()[0]
        # Small coefficients are the likeliest to leave, and the last columns the cheapest to drop.
        size = np.abs(self.coef[active]) * noise[active]
        active = active[np.lexsort((-size, threshold[active] > 0))]
        diagonal = self.gram.diagonal()[active]
        least = _LOOKS_DEPENDENT * diagonal * (threshold[active] > 0)
        kept = (cholesky(self.gram, active, diagonal, least, self.factor) > 0).nonzero()[0]
        k = self.k = len(kept)
        if k < len(active):
            self.factor[:k, :k] = self.factor[kept][:, kept]
        self.order[:k] = active[kept]
        self.factored[:] = False
        self.factored[active[kept]] = True


def zero_gram(size: int) -> Floats:
    """Return a `square_buffer` of zeros."""
    gram = square_buffer(size)
    gram[:] = 0.0
    return gram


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
        padded = zero_gram(len(gram))
        padded[: len(gram), : len(gram)] = gram
        solver.extend(padded, np.array(linear), penalty, lowest, size_of_y)
        if start is not None:
            solver.restart(start)
        solver.solve(1.0)
    return solver.coef + 0.0
