"""The search for a smooth loss. All penalties here are in scaled units."""

import warnings
from collections.abc import Iterator

import numpy as np

from .._model.problem import Problem
from .._proof.floating.working_set import WorkingSet
from .._support.arrays import Floats
from .newton import Objective, minimise
from .search import Candidates


class SmoothSearch:
    """Solves one problem at any number of penalties."""

    def __init__(self, problem: Problem, working_set: WorkingSet) -> None:
        self._problem, self._working_set = problem, working_set

    def one(self, lam: float, start: object = None, position: int = 0) -> Candidates:
        """Solve at one penalty."""
        penalty, working_set = self._problem.penalty, self._working_set
        columns = np.flatnonzero(~penalty.excluded)
        with warnings.catch_warnings(action="ignore"):
            coef = minimise(Objective.of(self._problem, lam, columns)).coef
        places = working_set.include(columns[coef != 0])
        coefs = np.zeros((1, len(working_set)))
        coefs[0, places] = coef[coef != 0]
        point = working_set.evaluate(np.array([lam]), coefs)
        return Candidates(np.array([position]), point, coefs != 0, 2.0**-6)

    def many(self, lams: Floats) -> Iterator[Candidates]:
        """Solve at decreasing penalties."""
        return (self.one(lam, None, position) for position, lam in enumerate(lams.tolist()))
