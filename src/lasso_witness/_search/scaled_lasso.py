"""Sun and Zhang's scaled lasso, whose penalty is a fixed multiple of its own residual's size.

It minimises a convex function of the coefficients and the noise level together, so it can be solved
on a working set that grows, as the lasso is. Nothing here is proved.
"""

import math

import numpy as np
import scipy

from .._model.scaled import ScaledProblem
from .._model.units import times_power
from .._proof.floating.working_set import Evaluation, WorkingSet
from .._support.arrays import Floats, Mask
from .search import Candidates, Search
from .shortlist import dual_sizes, most_promising

# The residual's square is found by subtraction, so it is all rounding error not far below this
# share of the response. A closer fit counts as this close.
LEAST_RESIDUAL = 1e-6
_SAME_PENALTY = 1e-9
# Halving the bracket's logarithm this often is enough, even if no Newton step is ever taken.
_MAX_STEPS = 40
# The search starts from so many columns, if their dual sizes are above this at the highest penalty.
_FIRST_COLUMNS, _FIRST_LEVEL = 48, 0.5


class ScaledLasso(Search):
    """Finds the fit whose ``lam`` is ``level`` times the root mean square of its residual."""

    def __init__(self, scaled: ScaledProblem, level: float) -> None:
        super().__init__(WorkingSet(scaled))
        units = scaled.units
        self._ratio = float(times_power(level / math.sqrt(scaled.total), units.y - units.lam))
        self._squares = float(scaled.weigh(scaled.y) @ scaled.y)
        self._highest = self._lam = self._ratio * math.sqrt(self._squares)

    def run(self) -> Candidates:
        """Solve the problem, whose y must not be zero. The answer is in scaled units."""
        # The penalty is not known in advance, so neither the scout nor the sketch can aim at it.
        size = dual_sizes(self._scaled, self._scaled.with_y, self._lam)
        self._working_set.add(most_promising(self._scaled, size, _FIRST_LEVEL, _FIRST_COLUMNS))
        return next(self._until_feasible(np.array([0]), np.array([self._lam])))

    def _solve(self, lams: Floats) -> tuple[Evaluation, Mask]:
        self._catch_up()
        lowest = LEAST_RESIDUAL * self._highest
        low, high, lam = lowest / 2, 2 * self._highest, self._lam
        for _ in range(_MAX_STEPS):
            self._lam = lam
            coefs, support = self._solver.solve_many(np.array([lam]))
            wanted, newton = self._next_penalties(lam, coefs[0])
            if abs(max(wanted, lowest) - lam) <= _SAME_PENALTY * lam:
                break
            low, high = (low, lam) if wanted < lam else (lam, high)
            newton = max(newton, lowest)
            lam = newton if low < newton < high else max(math.sqrt(low) * math.sqrt(high), lowest)
        return self._working_set.evaluate(np.array([self._lam]), coefs), support

    def _next_penalties(self, lam: float, coef: Floats) -> tuple[float, float]:
        """Return the penalty that this residual asks for, and the answer if the signs persist.

        While they do, the residual's square is that of least squares plus a multiple of lam².
        """
        solver = self._solver
        if not solver.k:
            return self._highest, self._highest
        places = solver.order[: solver.k]
        pull = self._scaled.l1_weight[self._working_set.columns[places]] * np.sign(coef[places])
        squares = float(self._squares - coef @ solver.linear - lam * (pull @ coef[places]))
        wanted = self._ratio * math.sqrt(max(squares, 0.0))
        shrinkage = scipy.linalg.blas.dtrsv(solver.factor[: solver.k, : solver.k], pull, trans=1)
        slope = self._ratio**2 * (shrinkage @ shrinkage)
        if not slope < 1:
            return wanted, math.inf
        return wanted, math.sqrt(max(wanted**2 - slope * lam**2, 0.0) / (1 - slope))
