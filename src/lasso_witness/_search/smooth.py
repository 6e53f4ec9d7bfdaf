"""The search for a logistic, Poisson or Huber loss. All penalties here are in scaled units.

Every Hessian is formed anew, so the search keeps to the support and the columns that may soon join
it. The verifier's working set hears only of columns that were selected.
"""

from collections.abc import Iterator

import numpy as np

from .._proof.floating.working_set import Evaluation, WorkingSet
from .._support.arrays import Floats, Indices, Mask
from .descent import Descent
from .scout import newcomers
from .search import VIOLATION, Candidates, PathSearch
from .shortlist import dual_sizes, most_promising

# The aim for the optimality conditions, relative to the terms that cancel. Along a path each digit
# costs a step at every penalty, so the aim is only about the proof's own allowance for rounding.
_ACCURACY, _PATH_ACCURACY = 2.0**-46, 2.0**-40
# The rough phase has at most this many passes over X, and this many steps after each.
_MAX_PASSES, _ROUGH_STEPS = 12, 2
# It ends with a step this small, and at most one violator for this many selected columns.
_SMALL_STEP, _FEW_VIOLATORS = 0.3, 7
# The dual sizes from which a column takes part in rough steps, and in exact ones.
_ROUGH_LEVEL, _NEAR = 0.8, 0.9
# Rough steps on this many times √p newcomers cost about as much as a pass over X.
_NEWCOMERS = 5
_LEAST_ROOM = 32
# A batch shares one Hessian, and each step that its age adds reads every row. With few rows, a
# batch's fixed cost matters more.
_FEW_ROWS, _LONG_BATCH, _SHORT_BATCH = 128, (24, 0.33), (12, 0.55)


class SmoothSearch(PathSearch):
    """Solves one problem at any number of penalties, each from the answer before."""

    def __init__(self, working_set: WorkingSet) -> None:
        super().__init__(working_set)
        self._descent = Descent(working_set.scaled)
        few_rows = working_set.scaled.n < _FEW_ROWS
        self._batch, self._batch_span = _LONG_BATCH if few_rows else _SHORT_BATCH

    def one(self, lam: float) -> Candidates:
        """Solve at one penalty."""
        self._expect(self._come_near(lam))
        return next(self._until_feasible(np.array([0]), np.array([lam])))

    def _products(self) -> Floats:
        products: Floats = self._scaled.guess(self._descent.residuals[None])[0]
        return products

    def _expect(self, size: Floats) -> None:
        self._choose(size, _NEAR, _LEAST_ROOM + self._selected() // 2)

    def _until_feasible(self, positions: Indices, lams: Floats) -> Iterator[Candidates]:
        descent, known = self._descent, None
        accuracy = _ACCURACY if len(lams) == 1 else _PATH_ACCURACY
        while True:
            coefs = np.empty((len(lams), len(descent.columns)))
            support = np.empty(coefs.shape, dtype=bool)
            for row, lam in enumerate(lams.tolist()):
                support[row] = descent.solve(lam, accuracy)
                coefs[row] = descent.coef
            point, claimed = self._evaluate(lams, coefs, support)
            found = Candidates(positions, point, claimed, descent.conditioning())
            failed = self._violated(point)
            # If no newcomer entered, the violations were rounding noise, as at a tiny lam.
            if not failed.any() or (known is not None and not coefs[:, known:].any()):
                yield found
                return
            known = len(descent.columns)
            descent.coef[:] = coefs[failed.argmax()]
            size = self._scaled.penalty.dual_size(point.dual[failed]).max(axis=0)
            size[descent.columns] = 0.0
            new = most_promising(self._scaled, size, _NEAR, _LEAST_ROOM + known)
            descent.replace(np.ones(known, dtype=bool), new)
            if not failed.all():
                yield found.take((~failed).nonzero()[0])
            positions, lams = positions[failed], lams[failed]

    def _violated(self, point: Evaluation) -> Mask:
        """Mark the answers that a column outside the descent wants to join."""
        # The evaluation passes over the verifier's columns, but the descent has dropped some.
        dropped = np.ones(self._scaled.width, dtype=bool)
        dropped[self._descent.columns] = False
        columns = point.columns[dropped[point.columns]]
        size = self._scaled.penalty.dual_size(point.dual[:, columns], columns)
        violated: Mask = np.maximum(point.outside, size.max(axis=1, initial=0.0)) > VIOLATION
        return violated

    def _come_near(self, lam: float) -> Floats:
        """Approach the solution by rough steps; return each column's dual size there."""
        scaled, descent, step = self._scaled, self._descent, 0.0
        for _ in range(_MAX_PASSES):
            size, selected = dual_sizes(scaled, self._products(), lam), self._selected()
            size[descent.columns[descent.coef != 0]] = 0.0
            few = np.count_nonzero(size > 1) <= selected // _FEW_VIOLATORS
            if few and not step > _SMALL_STEP:
                break
            room = max(newcomers(scaled, _NEWCOMERS), selected)
            self._choose(size.copy(), _ROUGH_LEVEL, room)
            for _ in range(_ROUGH_STEPS):
                step = descent.rough_step(lam)
                if not step > _SMALL_STEP:
                    break
        return size

    def _selected(self) -> int:
        return int(np.count_nonzero(self._descent.coef))

    def _choose(self, size: Floats, level: float, room: int) -> None:
        """Keep the support, and replace the other columns by those with the largest duals."""
        descent = self._descent
        kept = descent.coef != 0
        kept[: len(self._scaled.penalty.unpenalised)] = True
        size[descent.columns[kept]] = 0.0
        descent.replace(kept, most_promising(self._scaled, size, level, room))

    def _evaluate(self, lams: Floats, coefs: Floats, support: Mask) -> tuple[Evaluation, Mask]:
        """Move answers to their places in the verifier's working set, and check all columns."""
        working_set, used = self._working_set, support.any(axis=0)
        places = working_set.include(self._descent.columns[used])
        values = np.zeros((len(lams), len(working_set)))
        claimed = np.zeros(values.shape, dtype=bool)
        values[:, places] = np.where(support, coefs, 0.0)[:, used]
        claimed[:, places] = support[:, used]
        return working_set.evaluate(lams, values), claimed
