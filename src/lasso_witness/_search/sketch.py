"""Run ahead of the verifier on a few columns, and exchange idle ones for those about to enter.

Along a path the sketch looks at all of X only at the end of each stretch of penalties, with one
residual, and the verifier then judges many penalties at once. So the sketch can miss a column that
comes and goes within a stretch, which the search then finds. Penalties are in scaled units.
"""

from bisect import bisect_right
from typing import NamedTuple

import numpy as np

from .._model.scaled import ScaledProblem
from .._proof.floating.cholesky import enlarge
from .._support.arrays import Floats, Indices, Mask
from . import coded, sketch_kernels
from .active_set import ActiveSet
from .shortlist import most_promising

# A stretch spans at most this ratio of penalties. Where the support is large, solving again costs
# more than a pass over X, and the stretches are shorter.
_LONG_SPAN, _SHORT_SPAN, _LARGE_SUPPORT = 0.58, 0.82, 100
# On the way to a single penalty, the stages fall by this ratio, but there are at most so many.
_STAGE_RATIO, _MAX_STAGES = 0.3, 12
# With more rows than this, the scout's sweeps cost less than the sketch's Gram matrices.
SHORT_ROWS = 128
# Columns are kept at hand if their dual size is, or is about to be, above this.
_NEAR = 0.92
# Besides those in use there is room for this many columns, and this share of the support.
_LEAST_ROOM, _ROOM_A_COLUMN = 60, 0.3
# Up to this many columns, holding them all costs less than choosing among them.
_FEW_COLUMNS = 256
# The penalties must start within this ratio of the top, and fall by no more at each step.
_LONGEST_STEP = 0.44
# A violation smaller than this may be rounding, and is left to the search.
_CLEAR_VIOLATION = 1 + 2.0**-30
# With more violators than the first of these a stretch is solved again, at most the second's times.
_FEW_VIOLATORS, _MAX_RETURNS = 8, 8
# The sketch may copy most of a tall X, so it takes one of at most 128 MiB.
_MOST_TALL_ENTRIES = 2**24
# A shorter grid has too few batches for a sketch to save any.
_LEAST_PENALTIES = 8


class Stretch(NamedTuple):
    """Answers at consecutive penalties, one to a row, from the position ``first`` on."""

    first: int
    columns: Indices  # all that the sketch held
    coefs: Floats
    support: Mask
    used: Mask  # the columns that are in some support


def suits(scaled: ScaledProblem, lams: Floats) -> bool:
    """Say whether X is quick to copy from, and the penalties fall from the top in short steps.

    A ridge is left out because its support, and so the sketch's Gram matrix, can outgrow X.
    """
    X = scaled.X
    if not isinstance(X.stored, np.ndarray) or (X.tall and X.n * X.p > _MOST_TALL_ENTRIES):
        return False
    if scaled.ridge is not None or len(lams) < _LEAST_PENALTIES:
        return False
    top = scaled.penalty.dual_size(scaled.with_y * scaled.inverse_l1_weight).max()
    return bool(lams[0] > _LONGEST_STEP * top and (lams[1:] > _LONGEST_STEP * lams[:-1]).all())


def suits_one(scaled: ScaledProblem) -> bool:
    """Say whether X is an array with so few rows that no support is costly to solve on."""
    return scaled.n <= SHORT_ROWS and scaled.ridge is None and coded.suits(scaled)


class Sketch:
    """Guesses the solutions for the squared loss at decreasing penalties."""

    def __init__(self, scaled: ScaledProblem) -> None:
        self._scaled, self.solver, penalty = scaled, ActiveSet(), scaled.penalty
        self._columns, self._size = np.empty(scaled.width, np.intp), 0
        self._place_of, self._sizes = np.full(scaled.width, -1), np.empty(scaled.width)
        self._block, self._gram = np.empty((0, scaled.n)), np.empty((0, 0))
        self._mirror: Floats = np.full(scaled.width, -1.0)
        if penalty.positive is not None:
            self._mirror[penalty.positive] = 0.0
        # The latest penalty with lam times its dual vector, and the same for the one before it.
        self._pull = scaled.with_y * scaled.inverse_l1_weight
        self._lam = float(penalty.dual_size(self._pull).max())
        self._before = np.inf, self._pull
        self._complete, first = scaled.p <= _FEW_COLUMNS, penalty.unpenalised
        if self._complete:
            first = np.concatenate([first, penalty.penalised.nonzero()[0]])
        else:
            self._pulls = coded.pulls(scaled)
        self._take_in(first.copy(), np.empty(0, dtype=bool))

    def reach(self, lam: float) -> list[Stretch]:
        """Solve at one penalty, coming down to it in stages that need not be right."""
        if self._complete:
            return [self._solve(np.array([lam]), 0)]
        stages = np.ceil(np.log(lam / self._lam) / np.log(_STAGE_RATIO))
        stages = int(min(stages, _MAX_STAGES)) if stages > 1 else 1
        ratio = (self._lam / lam) ** (1 / stages)
        for left in range(stages - 1, -_MAX_RETURNS, -1):
            stage = lam * ratio ** max(left, 0)
            self._prepare(stage, self.solver.factored)
            self.solver.solve(stage)
            self._look_around(stage)
            if left <= 0 and not self._violators():
                break
        coef, support = self.solver.coef, self.solver.factored
        return [Stretch(0, self._columns[: self._size], coef[None], support[None], support)]

    def follow(self, lams: Floats) -> list[Stretch]:
        """Solve at the next penalties. Where stretches overlap, the later one is better."""
        if self._complete:
            return [self._solve(lams, 0)]
        stretches: list[Stretch] = []
        used, end, returns, negated = self.solver.factored, 0, 0, (-lams).tolist()
        while True:
            # A few violators are dealt with on the way, where they cost no pass of their own.
            tolerated = _FEW_VIOLATORS if end < len(lams) else 0
            if stretches and returns < _MAX_RETURNS and self._violators() > tolerated:
                returns += 1
            elif end < len(lams):
                span = _LONG_SPAN if self.solver.k < _LARGE_SUPPORT else _SHORT_SPAN
                end, returns = max(end + 1, bisect_right(negated, -span * self._lam)), 0
            else:
                return stretches
            new, products = self._prepare(lams[end - 1], used)
            start = self._first_mistake(stretches[-1], lams, new, products) if stretches else 0
            if start < end:
                stretches.append(self._solve(lams[:end], start))
                used = stretches[-1].used
                self._look_around(lams[end - 1])
            else:
                returns = _MAX_RETURNS  # the violations were rounding noise

    def selected(self, stretches: list[Stretch]) -> Indices:
        """List in order the columns that are in some support."""
        marks = np.zeros(self._scaled.width, dtype=bool)
        for stretch in stretches:
            marks[stretch.columns[stretch.used]] = True
        return marks.nonzero()[0]

    def lay_out(
        self, stretches: list[Stretch], count: int, columns: Indices
    ) -> tuple[Floats, Mask]:
        """Return so many rows of coefficients and supports, on columns that hold the selected."""
        coefs, support = np.zeros((count, len(columns))), np.zeros((count, len(columns)), bool)
        places = np.empty(self._scaled.width, np.intp)
        places[columns] = np.arange(len(columns))
        for first, held, its_coefs, its_support, _ in stretches:
            answers = its_coefs, its_support, coefs[first:], support[first:]
            sketch_kernels.copy_answers(held, places, *answers)
        return coefs, support

    def _solve(self, lams: Floats, first: int) -> Stretch:
        coefs, support = self.solver.solve_many(lams[first:])
        columns = self._columns[: self._size].copy()
        return Stretch(first, columns, coefs, support, np.logical_or.reduce(support))

    def _look_around(self, lam: float) -> None:
        """Find every column's dual at the latest answer, in one pass over X."""
        if lam < self._lam:
            self._before = self._lam, self._pull
        residual = self._scaled.y - self.solver.coef @ self._block[: self._size]
        self._lam, self._pull = lam, self._pulls(residual)

    def _violators(self) -> int:
        limit = _CLEAR_VIOLATION * self._lam
        return sketch_kernels.count_violators(self._pull, self._mirror, self._place_of, limit)

    def _prepare(self, lam: float, used: Mask) -> tuple[Indices, Floats]:
        """Bring in the columns that may enter down to a penalty, and leave the used ones alone."""
        size, pulls = self._sizes, (self._pull, self._before[1], self._mirror)
        ahead = max(self._lam - lam, 0.0) / (self._before[0] - self._lam)
        sketch_kernels.predict(*pulls, ahead, max(self._lam, lam), lam, self._columns, used, size)
        room = int(_LEAST_ROOM + _ROOM_A_COLUMN * self.solver.k)
        return self._take_in(most_promising(self._scaled, size, _NEAR, room), used)

    def _take_in(self, wanted: Indices, used: Mask) -> tuple[Indices, Floats]:
        """Hold some more columns; return the newcomers, and their products with all now held."""
        scaled, old, places = self._scaled, self._size, np.empty(len(wanted), np.intp)
        held = old, np.empty(old, dtype=bool), self._columns, self._place_of
        fixed = len(scaled.penalty.unpenalised)
        count, size = sketch_kernels.exchange(wanted, used, fixed, *held, places)
        new, places, self._size = wanted[:count], places[:count], size
        if not count:
            return new, np.empty((0, size))
        if size > len(self._gram):
            self._gram = enlarge(self._gram, old, size if self._complete else size + _LEAST_ROOM)
            kept, self._block = self._block[:old], np.empty((len(self._gram), scaled.n))
            self._block[:old] = kept
        self._block[places] = gathered = scaled.gather(new)
        if old:
            products = scaled.weigh(gathered) @ self._block[:size].T
            sketch_kernels.install(products, places, self._gram)
        else:
            products = np.matmul(scaled.weigh(gathered), gathered.T, out=self._gram[:size, :size])
        columns = self._columns[:size]
        self.solver.extend_on(scaled, columns, self._gram, scaled.with_y[columns], exchanged=places)
        return new, products

    def _first_mistake(self, stretch: Stretch, lams: Floats, new: Indices, products: Floats) -> int:
        """Return the first position in a stretch that a newcomer violates, or else its end."""
        scaled, fitted = self._scaled, stretch.coefs @ products[:, : len(stretch.columns)].T
        per_column = scaled.with_y, scaled.inverse_l1_weight, self._mirror
        limits = lams[stretch.first :], _CLEAR_VIOLATION
        return stretch.first + sketch_kernels.first_violation(fitted, new, *per_column, *limits)
