"""The floating-point search: grow a working set until no column outside it wants to enter.

All penalties here are in scaled units.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from .._proof.claims import Claims
from .._proof.floating.working_set import Evaluation, WorkingSet
from .._support.arrays import Floats, Indices, Mask
from . import preview, sketch
from .active_set import ActiveSet
from .scout import scout
from .shortlist import dual_sizes, most_promising

# Duals this close to 1 are left to the proof: they are usually exact copies of selected columns.
VIOLATION = 1 + 2.0**-40
# Columns this near the boundary join the violators, which often saves a pass over X.
_NEAR = 0.95
# The working set may always grow by this much, and by this many times the violators.
_LEAST_ROOM, _LEAST_TIGHT_ROOM, _ROOM_A_VIOLATOR = 64, 16, 3
# Below this many operations, the whole Gram matrix costs less than a second round of the search.
WHOLE_GRAM = 2**21
# On a smaller X, the Gram matrix of a few wrong guesses costs less than scouting.
SCOUT_ENTRIES = 2**17
# If half of a tall X's duals at zero are above this, lam is deep enough to select much of it.
_DEEP = 20
# A batch of penalties has at most this many residual entries.
_BATCH_ENTRIES = 2**21
# The verifier gets at most this many sketched answers at once. It gets fewer where their products
# with X take more than this many operations, so that a slow path shows its progress.
_SKETCHED_BATCH, _SKETCHED_WORK = 128, 2**30
# Extrapolating along the path for more than this many of the last step is mere noise.
_FARTHEST_AHEAD = 50.0
# Far below lam_max, a wide X is solved at penalties that fall by steps of this ratio.
_FIRST_STAGE, _STAGE_RATIO, _MAX_STAGES = 1000, 3, 10


class TooWideError(Exception):
    """The support has outgrown ``Search.widest``, and another search should take over."""


@dataclass(frozen=True, eq=False)
class Candidates:
    """Answers for the penalties at some positions, as good as floating point can make them."""

    positions: Indices
    point: Evaluation
    support: Mask
    conditioning: float

    def claims(self, lams: Floats) -> Claims:
        """Put the answers to the verifier, as solutions at these penalties in the user's units."""
        columns, coefs = self.point.columns, self.point.coefs
        return Claims(lams, columns, self.support, coefs, coefs, self.conditioning)

    def take(self, rows: Indices) -> "Candidates":
        """Keep some of the answers."""
        point = self.point.take(rows)
        return Candidates(self.positions[rows], point, self.support[rows], self.conditioning)


class PathSearch(ABC):
    """What the searches share: solving along a path, in batches.

    A batch has at most ``_batch`` penalties, and spans at most the ratio ``_batch_span``.
    """

    _batch: int
    _batch_span: float

    def __init__(self, working_set: WorkingSet) -> None:
        self._scaled, self._working_set = working_set.scaled, working_set

    @abstractmethod
    def one(self, lam: float) -> Candidates:
        """Solve at one penalty."""

    def many(self, lams: Floats) -> Iterator[Candidates]:
        """Solve at decreasing penalties, checking a batch in each pass over X."""
        scaled, dual_size = self._scaled, self._scaled.penalty.dual_size
        # With fewer entries than columns, a pass costs less than the duals that it makes.
        duals = scaled.p if scaled.X.fill * scaled.n < 1 else scaled.p // 4
        widest = max(1, min(self._batch, _BATCH_ENTRIES // max(scaled.n, duals)))
        # The two least penalties so far, each with lam times its dual vector. That product is
        # linear in lam between knots, so it predicts which columns the next batch will want.
        solved = [(np.inf, np.zeros(0)), (lams[0], self._products() * scaled.inverse_l1_weight)]
        first = 0
        while first < len(lams):
            (before, older), (latest, newer) = solved
            count = np.count_nonzero(lams[first : first + widest] >= self._batch_span * latest)
            batch = np.arange(first, first + max(1, int(count)))
            first, last = batch[-1] + 1, lams[batch[-1]]
            if len(older):
                ahead = (latest - last) / (before - latest) if before > latest else 0.0
                ahead = min(ahead, _FARTHEST_AHEAD)
                self._expect(dual_size(newer * ((1 + ahead) / last) - older * (ahead / last)))
            elif self._batch_span * dual_size(newer).max() > latest:
                self.one(latest)  # a path that starts far below lam_max gains from the scout
            else:
                self._expect(dual_size(newer) / last)
            for found in self._until_feasible(batch, lams[batch]):
                for row in (found.positions >= first - 2).nonzero()[0]:
                    lam = found.point.lams[row]
                    solved.append((lam, found.point.dual[row] * lam))
                yield found
            solved = sorted(solved, key=lambda entry: -entry[0])[-2:]

    @abstractmethod
    def _products(self) -> Floats:
        """Return the columns' products with the residual that the search starts from."""

    @abstractmethod
    def _expect(self, size: Floats) -> None:
        """Get ready for the columns whose dual sizes are predicted to be large."""

    @abstractmethod
    def _until_feasible(self, positions: Indices, lams: Floats) -> Iterator[Candidates]:
        """Yield answers as they come clean, adding the columns that the others violate."""


class Search(PathSearch):
    """Solves one problem with the squared loss at any number of penalties, reusing its work."""

    _batch, _batch_span = 24, 0.45

    def __init__(self, working_set: WorkingSet) -> None:
        super().__init__(working_set)
        self._solver = ActiveSet()
        self.widest = np.inf
        # The columns and coefficients of the last answer, if the solver has yet to hear of it.
        self.resume: tuple[Indices, Floats] | None = None

    def first_guess(self, lam: float) -> tuple[Indices, Floats] | None:
        """Return columns and coefficients to start from, if the first penalty is worth scouting."""
        scaled = self._scaled
        if not self._is_fresh() or self._is_small() or sketch.suits_one(scaled):
            return None
        if not scaled.X.tall:
            return self._approach(lam)
        size = dual_sizes(scaled, scaled.with_y, lam)
        if preview.suits(scaled, size):
            return preview.solve_sample(scaled, lam)
        deep = 2 * np.count_nonzero(size > _DEEP) > scaled.width
        return (np.arange(scaled.width), np.zeros(scaled.width)) if deep else None

    def one(self, lam: float, start: tuple[Indices, Floats] | None = None) -> Candidates:
        """Solve at one penalty, from the given columns and coefficients or the last answer."""
        scaled, positions, lams = self._scaled, np.array([0]), np.array([lam])
        start, self.resume = start or self.resume or self.first_guess(lam), None
        if start is not None:
            self._start_from(*start)
        elif self._is_fresh():
            if self._is_small():
                self._working_set.add(np.arange(scaled.p))
            elif sketch.suits_one(scaled):
                ahead = sketch.Sketch(scaled)
                return next(self._check(ahead, ahead.reach(lam), positions, lams))
            else:
                self._grow(dual_sizes(scaled, scaled.with_y, lam))
        return next(self._until_feasible(positions, lams))

    def many(self, lams: Floats) -> Iterator[Candidates]:
        """Solve at decreasing penalties, in a few large batches where a sketch can run ahead."""
        scaled = self._scaled
        if not sketch.suits(scaled, lams):
            yield from super().many(lams)
            return
        ahead = sketch.Sketch(scaled)
        most = min(_SKETCHED_BATCH, max(self._batch, _SKETCHED_WORK // (scaled.n * scaled.p)))
        widest = max(1, min(most, _BATCH_ENTRIES // max(scaled.n, scaled.p // 4)))
        for first in range(0, len(lams), widest):
            positions = np.arange(first, min(first + widest, len(lams)))
            yield from self._check(ahead, ahead.follow(lams[positions]), positions, lams[positions])

    def _check(
        self,
        ahead: sketch.Sketch,
        stretches: list[sketch.Stretch],
        positions: Indices,
        lams: Floats,
    ) -> Iterator[Candidates]:
        """Yield a sketch's answers that no column violates, and then mend the others."""
        penalty, working_set = self._scaled.penalty, self._working_set
        working_set.add(ahead.selected(stretches))
        coefs, support = ahead.lay_out(stretches, len(lams), working_set.columns)
        point = working_set.evaluate(lams, coefs)
        found = Candidates(positions, point, support, ahead.solver.conditioning())
        failed = (point.outside > VIOLATION) | ((point.inside > VIOLATION) & ~support).any(axis=1)
        if not failed.any():
            self.resume = point.columns, coefs[-1]
            yield found
            return
        wanted = penalty.dual_size(point.dual[failed]).max(axis=0)
        if not failed.all():
            # The verifier has the duals, so they need not be copied here too.
            lean = replace(found, point=replace(point, dual=point.dual[:, :0]))
            yield lean.take((~failed).nonzero()[0])
        self._grow(wanted)
        self._start_from(point.columns, coefs[failed.argmax()])
        yield from self._until_feasible(positions[failed], lams[failed])

    def _is_fresh(self) -> bool:
        at_first = len(self._scaled.penalty.unpenalised)
        return self.resume is None and len(self._working_set) == at_first

    def _is_small(self) -> bool:
        return max(self._scaled.n, self._scaled.p) * self._scaled.p**2 < WHOLE_GRAM

    def _start_from(self, columns: Indices, values: Floats) -> None:
        if np.count_nonzero(values) > self.widest:
            raise TooWideError
        places = self._working_set.include(columns)
        coef = np.zeros(len(self._working_set))
        coef[places] = values
        if self._catch_up():
            self._solver.restart(coef)

    def _products(self) -> Floats:
        return self._scaled.with_y

    def _expect(self, size: Floats) -> None:
        self._grow(size)

    def _solve(self, lams: Floats) -> tuple[Evaluation, Mask]:
        """Solve on the working set, and check the answers against all columns."""
        self._catch_up()
        coefs, support = self._solver.solve_many(lams)
        # Where a pass computes every column, the operator's own products find the violators first.
        while self._scaled.X.computed and self._grow_by_guessing(lams, coefs):
            known = coefs.shape[1]
            self._catch_up()
            coefs, support = self._solver.solve_many(lams)
            if not coefs[:, known:].any():
                break
        return self._working_set.evaluate(lams, coefs), support

    def _grow_by_guessing(self, lams: Floats, coefs: Floats) -> bool:
        """Add the columns that seem to want to enter, and say whether there were any."""
        scaled, working_set = self._scaled, self._working_set
        products = scaled.guess(working_set.residuals(coefs)) / lams[:, None]
        size = dual_sizes(scaled, products, 1.0).max(axis=0)
        size[working_set.columns] = 0.0
        if not size.max() > VIOLATION:
            return False
        self._grow(size)
        return True

    def _approach(self, lam: float) -> tuple[Indices, Floats] | None:
        """Return a start for a first penalty, or leave the solver near it."""
        scaled = self._scaled
        size = dual_sizes(scaled, scaled.with_y, lam)
        stage, large = lam * size.max() / _FIRST_STAGE, scaled.n * scaled.p >= SCOUT_ENTRIES
        if scaled.n > scaled.p or not _STAGE_RATIO * lam < stage < np.inf:
            return scout(scaled, lam, size, self.widest) if large else None
        # With the support about to fill every row, descent crawls: come down in stages.
        self.one(stage, scout(scaled, stage, size * (lam / stage), self.widest))
        for _ in range(_MAX_STAGES):
            stage /= _STAGE_RATIO
            if stage > 2 * lam:
                self.one(stage)
        return None

    def _until_feasible(self, positions: Indices, lams: Floats) -> Iterator[Candidates]:
        known = None
        while True:
            point, support = self._solve(lams)
            failed = point.outside > VIOLATION
            # If no newcomer entered, the violations were rounding noise, as at a tiny lam.
            if known is not None and not point.coefs[:, known:].any():
                failed[:] = False
            known = len(point.columns)
            failures = np.count_nonzero(failed)
            if failures < len(lams):
                found = Candidates(positions, point, support, self._solver.conditioning())
                if not failures:
                    yield found
                    return
            wanted = self._scaled.penalty.dual_size(point.dual[failed]).max(axis=0)
            self._grow(wanted, padded=len(lams) > 1)
            if failures < len(lams):
                yield found.take((~failed).nonzero()[0])
            positions, lams = positions[failed], lams[failed]

    def _grow(self, size: Floats, *, padded: bool = True) -> None:
        """Add the columns with the largest duals, at most doubling the support."""
        size[self._working_set.columns] = 0.0
        selected = int(np.count_nonzero(self._solver.coef))
        if selected > self.widest:
            raise TooWideError
        room = max(_LEAST_ROOM, selected)
        if not padded:
            violators = int(np.count_nonzero(size > 1))
            room = min(room, _LEAST_TIGHT_ROOM + _ROOM_A_VIOLATOR * violators)
        self._working_set.add(most_promising(self._scaled, size, _NEAR, room))

    def _catch_up(self) -> int:
        """Tell the solver of new columns, and return how many there are in all."""
        working_set = self._working_set
        if len(working_set) > len(self._solver.coef):
            linear = self._scaled.with_y[working_set.columns]
            self._solver.extend_on(self._scaled, working_set.columns, working_set.gram, linear)
        return len(working_set)
