"""Take the search's candidates to a proof, by the cheapest route that works."""

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from .._model.problem import Problem
from .._proof.exact.budget import Budget, WorkLimitError
from .._proof.floating import enclosure as rounding
from .._proof.floating.working_set import Evaluation, WorkingSet
from .._proof.solution import Minimiser, in_user_units, require_representable
from .._support.arrays import Floats, Indices, Mask
from . import tall
from .search import Candidates, Search

if TYPE_CHECKING:
    from .ties import TieBreaker

# Below this eigenvalue the normal equations lose digits that refinement can win back.
ILL_CONDITIONED = 2.0**-22
_MAX_SWAP_ROUNDS = 16


class Prover:
    """Solves one problem exactly. Use it under ``np.errstate(all="ignore")``."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.floats = problem, problem.scaled
        self.search = Search(self.floats)
        self.working_set = self.search.working_set

    @cached_property
    def ties(self) -> "TieBreaker":
        """Return the exact tier, which most problems never load."""
        from .ties import TieBreaker

        return TieBreaker(self.problem, self.working_set)

    def minimise(self, lam: float) -> Minimiser:
        """Solve at one penalty."""
        floats, start = self.floats, None
        lams = floats.units.scale_lams(np.array([lam]))
        if tall.suits(floats, lams[0]):
            columns, coef, conditioning = tall.solve(floats, lams[0])
            if conditioning and (found := self._prove_tall(lams, columns, coef, conditioning)):
                return found
            start = columns, coef
        return self.finish(lam, self.search.one(lams[0], start))

    def finish(self, lam: float, found: Candidates) -> Minimiser:
        """Prove one candidate, mending it where it is wrong."""
        budget = Budget()
        try:
            for _ in range(_MAX_SWAP_ROUNDS):
                point, basis = found.point, found.bases[0]
                signs = np.sign(point.coefs[0])
                point, enclosure = self.enclose(point, basis, signs, found.conditioning)
                if enclosure.proved[0]:
                    return self._round(point, basis, enclosure)
                findings = self.ties.examine(point, basis, lam, enclosure, budget)
                if findings is None:
                    break
                if not findings.violations:
                    return self.ties.describe(
                        self._round(point, basis, enclosure), findings, budget
                    )
                found = self.search.one(point.lams[0], self.ties.swap(point, findings))
                if np.array_equal(found.point.columns[found.bases[0]], point.columns[basis]):
                    break
            return self.ties.pivot(lam, self.guess(point).coef, budget)
        except WorkLimitError:
            guess = self.guess(point)
            require_representable(self.problem, guess.coef)
            return guess

    def enclose(
        self, point: Evaluation, basis: Mask, signs: Floats, conditioning: float
    ) -> tuple[Evaluation, rounding.Enclosure]:
        """Run tier 1 on one candidate, first refining it if that may help."""
        sigma = np.array([rounding.smallest_eigenvalue(self.working_set, basis, conditioning)])
        if 0 < sigma[0] < ILL_CONDITIONED:
            point = self.refine(self.refine(point, basis, signs), basis, signs)
        return point, rounding.enclose(self.floats, point, basis[None], signs[None], sigma)

    def refine(self, point: Evaluation, basis: Mask, signs: Floats) -> Evaluation:
        """Take a Newton step from the true residual, on a basis shown to be independent."""
        places = np.flatnonzero(basis)
        norm = self.floats.norm[point.columns[places]]
        excess = rounding.stationarity(self.floats, point, basis[None], signs[None])[0][0]
        gram = self.working_set.gram[np.ix_(places, places)] / norm / norm[:, None]
        coefs = point.coefs.copy()
        coefs[0, places] += np.linalg.solve(gram, excess[places] / norm) / norm
        return self.working_set.evaluate(point.lams, coefs)

    def guess(self, point: Evaluation) -> Minimiser:
        """Convert a candidate to the user's units, claiming nothing about it."""
        coefs = np.zeros((1, self.problem.p))
        intercepts, objectives, duals = in_user_units(self.floats, point, coefs, np.array([0]))
        return Minimiser(coefs[0], float(intercepts[0]), float(objectives[0]), duals[0], None)

    def _prove_tall(
        self, lams: Floats, columns: Indices, coef: Floats, conditioning: float
    ) -> Minimiser | None:
        """Try tier 1 with an eigenvalue bound from some of the rows, which is far cheaper."""
        stride = max(1, self.floats.n // (8 * len(columns) + 1))
        sample, basis = WorkingSet(self.floats, stride), np.ones(len(columns), dtype=bool)
        sample.add(columns)
        sigma = np.array([rounding.smallest_eigenvalue(sample, basis, conditioning / stride)])
        point = sample.evaluate(lams, coef[None])
        enclosure = rounding.enclose(self.floats, point, basis[None], np.sign(point.coefs), sigma)
        return self._round(point, basis, enclosure) if enclosure.proved[0] else None

    def _round(self, point: Evaluation, basis: Mask, enclosure: rounding.Enclosure) -> Minimiser:
        errors = np.zeros(self.floats.width)
        columns = point.columns[basis]
        errors[columns] = rounding.coef_errors(self.floats, columns, enclosure.coef_radius)[0]
        margin = max(0.0, float(enclosure.margin[0]))
        return replace(self.guess(point), errors=errors[: self.problem.p], margin=margin)
