"""The solver's side of the exact tier: what to do with a candidate that tier 1 leaves open."""

from dataclasses import replace

import numpy as np

from .._proof.exact.budget import Budget
from .._proof.exact.dependence import Dependence, Findings
from .._proof.exact.rational import RationalProblem, exact, nearest
from .._proof.exact.solution_set import SolutionSet
from .._proof.floating.enclosure import Enclosure, dual_bounds
from .._proof.floating.working_set import Evaluation, WorkingSet
from .._proof.solution import Minimiser
from .._support.arrays import Floats, Indices, Mask
from .pivoting import pivot


class TieBreaker:
    """Exact arithmetic for one problem, with the conversions kept between penalties."""

    def __init__(self, problem, working_set: WorkingSet) -> None:
        self.working_set, self.floats = working_set, working_set.floats
        self.rational = RationalProblem(problem)
        self._dependence = Dependence(self.rational, working_set)

    def examine(
        self, point: Evaluation, basis: Mask, lam: float, enclosure: Enclosure, budget: Budget
    ) -> Findings | None:
        """Decide the borderline columns from their dependence on the basis, if that is enough."""
        if not enclosure.signs_hold[0]:
            return None
        radius = float(enclosure.dual_radius[0])
        upper = dual_bounds(self.floats, point, radius)
        upper[point.columns[basis]] = 0.0
        borderline = np.flatnonzero(upper >= 1)
        findings = self._dependence.decide(point, basis, lam, radius, borderline, budget)
        if findings is not None:
            findings.margin = min(findings.margin, 1 - upper.max(where=upper < 1, initial=0.0))
        return findings

    def describe(self, found: Minimiser, findings: Findings, budget: Budget) -> Minimiser:
        """Add the other minimisers to a candidate whose only borderline columns are ties."""
        assert found.errors is not None
        found.dual[list(findings.duals)] = list(findings.duals.values())
        sources = {i for row in findings.combinations.values() for i in row} - {self.floats.p}
        signs = {
            i: int(np.sign(found.coef[i])) * int(self.floats.penalty.penalised[i]) for i in sources
        }
        known = {i: exact(found.coef[i]) for i in sources}
        errors = {i: exact(found.errors[i]) for i in sources}
        others = SolutionSet(signs | findings.ties, findings.combinations, known, errors, budget)
        return replace(found, margin=float(findings.margin), ties=findings.ties, others=others)

    def swap(self, point: Evaluation, findings: Findings) -> tuple[Indices, Floats]:
        """Let each violator replace a column that it copies, a gain too small for floats to see."""
        floats = self.floats
        coef = np.zeros(floats.width)
        coef[point.columns] = point.coefs[0]
        for j, sign in findings.violations.items():
            # The search puts unpenalised coefficients right by itself.
            shares = {
                i: a for i, a in findings.combinations[j].items() if floats.penalty.penalised[i]
            }
            sources = np.array(list(shares), dtype=np.intp)
            exponents = floats.units.coef_exponents(np.append(sources, j))
            change = np.array([-sign * nearest(share) for share in shares.values()])
            change = np.ldexp(change, exponents[-1] - exponents[:-1])
            steps = np.where(coef[sources] * change < 0, -coef[sources] / change, np.inf)
            if coef[sources].all() and steps.min(initial=np.inf) < np.inf:
                coef[sources] += steps.min() * change
                coef[sources[steps.argmin()]], coef[j] = 0.0, sign * steps.min()
        return coef.nonzero()[0], coef[coef != 0]

    def pivot(self, lam: float, coef: Floats, budget: Budget) -> Minimiser:
        """Solve exactly, starting from the given coefficients."""
        start = dict.fromkeys(self.floats.penalty.unpenalised.tolist(), 0.0)
        usable = np.flatnonzero(np.isfinite(coef) & (coef != 0))
        start |= zip(usable.tolist(), coef[usable].tolist(), strict=True)
        return pivot(self.rational, self.working_set, lam, start, budget)
