"""The floating-point search: grow a working set until no column outside it wants to enter."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .._model.scaled import ScaledProblem
from .._proof.floating.working_set import Evaluation, WorkingSet
from .._support.arrays import Floats, Indices, Mask
from .active_set import ActiveSet
from .scout import dual_sizes, most_promising, scout

# Duals this close to 1 are left to the proof: they are usually exact copies of selected columns.
_TIE = 1 + 2.0**-40
# Columns this near the boundary join the violators, which often saves a pass over X.
_NEAR = 0.95
_LEAST_ROOM = 64
_SCOUT_ENTRIES = 2**17
_BATCH, _BATCH_ENTRIES = 24, 2**21


@dataclass(frozen=True, eq=False)
class Candidates:
    """Answers for some penalties, as good as floating point can make them."""

    positions: Indices
    point: Evaluation
    bases: Mask
    conditioning: float

    def take(self, rows: Indices) -> "Candidates":
        """Keep some of the answers."""
        point = self.point.take(rows)
        return Candidates(self.positions[rows], point, self.bases[rows], self.conditioning)


class Search:
    """Solves one problem at any number of scaled penalties, reusing its work."""

    def __init__(self, floats: ScaledProblem) -> None:
        self.floats, self.working_set, self._solver = floats, WorkingSet(floats), ActiveSet()
        self.working_set.add(floats.penalty.unpenalised)

    def one(self, lam: float, start: tuple[Indices, Floats] | None = None) -> Candidates:
        """Solve at one penalty, from the given columns and coefficients or the last answer."""
        floats, working_set = self.floats, self.working_set
        if start is None and len(working_set) == len(floats.penalty.unpenalised):
            if floats.X.tall or floats.n * floats.p < _SCOUT_ENTRIES:
                self._grow(dual_sizes(floats, floats.with_y.copy(), lam))
            else:
                start = self._approach(lam)
        if start is not None:
            places = working_set.include(start[0])
            coef = np.zeros(len(working_set))
            coef[places] = start[1]
            if self._catch_up():
                self._solver.restart(coef)
        return next(self._until_feasible(np.array([0]), np.array([lam])))

    def many(self, lams: Floats) -> Iterator[Candidates]:
        """Solve at decreasing penalties, checking a batch in each pass over X."""
        widest = max(1, min(_BATCH, _BATCH_ENTRIES // max(self.floats.n, self.floats.p // 4)))
        # The two latest penalties, each with its ``lam·dual``.
        trail = [
            (np.inf, np.zeros(0)),
            (lams[0], self.floats.with_y * self.floats.inverse_l1_weight),
        ]
        first = 0
        while first < len(lams):
            (before, older), (latest, newer) = trail
            count = np.count_nonzero(lams[first : first + widest] >= 0.45 * latest)
            batch = np.arange(first, first := first + max(1, int(count)))
            last = lams[first - 1]
            if len(older):
                # Products with the residual are linear in lam between knots: look ahead.
                ahead = min((latest - last) / (before - latest), 50.0) if before > latest else 0.0
                self._grow(np.abs(newer + ahead * (newer - older)) / last)
            elif 0.45 * np.abs(newer).max() > latest:
                self.one(latest)  # a path that starts far below lam_max gains from the scout
            else:
                self._grow(np.abs(newer) / last)
            for found in self._until_feasible(batch, lams[batch]):
                for row in (found.positions >= first - 2).nonzero()[0]:
                    lam = found.point.lams[row]
                    trail.append((lam, found.point.dual[row] * lam))
                yield found
            trail = sorted(trail, key=lambda entry: -entry[0])[-2:]

    def solve(self, positions: Indices, lams: Floats) -> Candidates:
        """Solve on the working set as it is, and check the answers against all columns."""
        solver, size = self._solver, self._catch_up()
        coefs, bases = np.empty((len(lams), size)), np.empty((len(lams), size), dtype=bool)
        for row, lam in enumerate(lams.tolist() if size else ()):
            solver.solve(lam)
            coefs[row], bases[row] = solver.coef, solver.factored
        point = self.working_set.evaluate(lams, coefs)
        return Candidates(positions, point, bases, solver.conditioning())

    def _approach(self, lam: float) -> tuple[Indices, Floats] | None:
        """Return a start for a first penalty, or leave the solver near it."""
        floats = self.floats
        size = dual_sizes(floats, floats.with_y.copy(), lam)
        stage = lam * size.max() / 1000
        if floats.n > floats.p or not 3 * lam < stage < np.inf:
            return scout(floats, lam, size)
        # With the support about to fill every row, descent crawls: come down in stages.
        self.one(stage, scout(floats, stage, size * (lam / stage)))
        for _ in range(10):
            if (stage := stage / 3) > 2 * lam:
                self.one(stage)
        return None

    def _until_feasible(self, positions: Indices, lams: Floats) -> Iterator[Candidates]:
        """Yield answers as they come clean, adding the columns that the others violate."""
        known = None
        while True:
            found = self.solve(positions, lams)
            point = found.point
            failed = point.outside > _TIE
            # If no newcomer entered, the violations were rounding noise, as at a tiny lam.
            if known is not None and not point.coefs[:, known:].any():
                failed[:] = False
            known = len(point.columns)
            if not failed.any():
                yield found
                return
            self._grow(np.abs(point.dual[failed]).max(axis=0), padded=len(lams) > 1)
            if not failed.all():
                yield found.take((~failed).nonzero()[0])
            positions, lams = positions[failed], lams[failed]

    def _grow(self, size: Floats, *, padded: bool = True) -> None:
        """Add the columns with the largest duals, at most doubling the support."""
        size[self.working_set.columns] = 0.0
        room = max(_LEAST_ROOM, int(np.count_nonzero(self._solver.coef)))
        if not padded:
            room = min(room, 16 + 3 * int(np.count_nonzero(size > 1)))
        self.working_set.add(most_promising(self.floats, size, _NEAR, room))

    def _catch_up(self) -> int:
        """Tell the solver of new columns, and return how many there are in all."""
        working_set, floats = self.working_set, self.floats
        if len(working_set) > len(self._solver.coef):
            penalty = np.where(
                floats.penalty.excluded[working_set.columns],
                np.inf,
                floats.l1_weight[working_set.columns],
            )
            linear = floats.with_y[working_set.columns]
            self._solver.extend(working_set.gram, linear, penalty, floats.y_norm)
        return len(working_set)
