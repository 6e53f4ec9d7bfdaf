"""Settle what floating point leaves open, by the cheapest exact argument that works."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np
from flint import fmpq

from ..._model.problem import Problem
from ..._model.rounding import GROW
from ..._support.arrays import Floats
from ..certificate import proved_exactly
from ..claims import Objection, Vetted
from ..floating.basis import Basis
from ..floating.enclosure import Enclosure, coef_errors, dual_bounds
from ..floating.smooth import CurvedBasis
from ..floating.tier import FloatingTier
from ..floating.working_set import Evaluation
from ..path.pieces import Pieces
from ..solution import Evidence, Solution, in_user_units, require_representable
from . import budget as limits
from .budget import Budget, WorkLimitError
from .dependence import Dependence
from .findings import Findings
from .huber import HuberPoint, HuberRows
from .integers import exact, nearest, round_up
from .rational import RationalProblem
from .refinement import Equations
from .smooth import Baseline, SmoothEquations
from .solution_set import SolutionSet
from .stationary import Refined, Solved, Stationary

# The first look for copies may take one part in this many of the budget.
_FIRST_LOOK = 16
# A column that is still open after so many steps of refinement is probably a true tie.
_STEPS_TO_A_TIE = 2
# The likeliest violators go first, so that a point that is not optimal is turned away cheaply.
_FIRST_BATCH = 64


class ExactTiers:
    """Exact arithmetic for one problem, with the conversions kept between penalties."""

    def __init__(self, problem: Problem, floating: FloatingTier) -> None:
        self.problem, self.floating, self._scaled = problem, floating, problem.scaled
        self.working_set, self.rational = floating.working_set, RationalProblem(problem)
        self.dependence = Dependence(self.rational, floating.plain_set)
        self.pieces = Pieces(self.rational, floating.plain_set)
        self._latest: Solved | None = None

    def solve(self, signs: Mapping[int, int], lam: float, budget: Budget) -> Solved:
        """Solve exactly on a signed support, unless that is what was solved last."""
        latest = self._latest
        if latest is None or latest.lam != lam or latest.signs != signs:
            latest = self._latest = Solved(self.rational, signs, lam, budget)
        return latest

    def decide_by_solving(self, claim: Vetted, budget: Budget) -> Solution | Objection:
        """Judge one claim by its exact restricted solution."""
        point = self.solve(claim.signed_support(), claim.lams.item(), budget)
        return self._judge_exact(point, claim, budget)

    def decide_fractions(
        self, claim: Vetted, coefs: Mapping[int, fmpq], budget: Budget
    ) -> Solution | Objection:
        """Judge one claim about Huber's loss by a stationary point that comes with it."""
        rows = HuberRows(self.rational, budget)
        point = HuberPoint(rows, claim.signed_support(), coefs, claim.lams.item())
        return self._judge_exact(point, claim, budget)

    def dual_radius(self, point: Stationary, evaluated: Evaluation) -> Floats:
        """Bound the errors of the products that were computed from a point's rounded values."""
        # Rounding the coefficients is one of the spare roundings in the residual's bound.
        radius = self.floating.residual_error(evaluated)
        radius += self._scaled.product_error * evaluated.residual_norm
        return (radius + round_up(point.distance)) * GROW

    def outcomes(
        self, claim: Vetted, basis: Basis, enclosure: Enclosure, budget: Budget
    ) -> Iterator[Solution | Objection]:
        """Yield the verdict on one claim from each argument that reaches one, cheapest first."""
        signs, lam = claim.signed_support(), claim.lams.item()
        findings = Findings(self.rational, lam)
        residual = claim.point.residuals[0], float(enclosure.dual_radius[0])
        if enclosure.signs_hold[0] and not enclosure.proved[0]:
            upper = dual_bounds(self._scaled, claim.point, enclosure.dual_radius)
            borderline = _borderline(upper, signs, findings)
            with suppress(WorkLimitError):
                share = budget.share(_FIRST_LOOK)
                self.dependence.settle(borderline, basis, signs, residual, findings, share)
            if findings.violations:
                yield findings.objection()
            elif findings.duals.keys() >= set(borderline):
                yield self._state_enclosed(claim, enclosure, upper, findings, budget)

        looked = False
        for step, point in enumerate(self.points(claim, basis, enclosure, lam, budget), start=1):
            outcome = self._judge(point, claim, findings, budget)
            if isinstance(outcome, list) and outcome and step >= _STEPS_TO_A_TIE and not looked:
                looked = True
                with suppress(WorkLimitError):
                    share = budget.share(2)
                    self.dependence.settle(outcome, basis, signs, residual, findings, share)
                outcome = self._judge(point, claim, findings, budget)
            if not isinstance(outcome, list):
                yield outcome

    def points(
        self, claim: Vetted, basis: Basis | None, enclosure: Enclosure, lam: float, budget: Budget
    ) -> Iterator[Stationary]:
        """Yield a claim's restricted solution, ever more precisely, as `prepare` left it."""
        rational, signs = self.rational, claim.signed_support()
        rational.columns(list(signs), budget)
        start = claim.point.coefs[0, claim.support[0]]
        if self.problem.squared:
            if basis is not None and rational.solve_cost(list(signs), 1) > limits.SMALL_SOLVE:
                yield from Refined.approach(Equations(rational, basis, budget), signs, lam, start)
            yield self.solve(signs, lam, budget)
        elif isinstance(basis, CurvedBasis):
            mean, radius = basis.working_set.loss.mean_at_zero(), enclosure.dual_radius[0]
            bare = self._scaled.offset is None and signs.keys() <= {self.problem.p}
            if bare and mean is not None and radius < np.inf:
                values = dict(zip(signs, map(exact, start), strict=True))
                yield Baseline(rational, mean, values, exact(radius), lam, budget)
            else:
                equations = SmoothEquations(rational, basis, budget)
                yield from Refined.approach(equations, signs, lam, start)

    def _judge_exact(
        self, point: Stationary, claim: Vetted, budget: Budget
    ) -> Solution | Objection:
        outcome = self._judge(point, claim, Findings(self.rational, point.lam), budget)
        assert not isinstance(outcome, list), "an exact point leaves no column open"
        return outcome

    def _judge(
        self, point: Stationary, claim: Vetted, findings: Findings, budget: Budget
    ) -> Solution | Objection | list[int]:
        """Prove a stationary point optimal, object to it, or list the open columns off it. (E4)."""
        signed = {j: sign * point.values[j] for j, sign in point.signs.items() if sign}
        if wrong := [j for j, size in signed.items() if size < -point.errors.get(j, 0)]:
            return Objection(sorted(wrong, key=signed.__getitem__), {})
        if point.errors and any(size <= point.errors[j] for j, size in signed.items()):
            return []
        claim, upper = self._screen(point, claim)
        borderline = _borderline(upper, point.signs, findings)
        borderline.sort(key=lambda j: -abs(claim.point.dual[0, j]))
        for columns in (borderline[:_FIRST_BATCH], borderline[_FIRST_BATCH:]):
            if columns and not findings.violations:
                for j, (product, error) in zip(columns, point.products(columns), strict=True):
                    findings.record(j, product, error)
        if findings.violations:
            return findings.objection()
        if still_open := [j for j in borderline if j not in findings.duals]:
            return still_open
        return self._state(point, claim, upper, findings, budget)

    def _screen(self, point: Stationary, claim: Vetted) -> tuple[Vetted, Floats]:
        """Evaluate a point in floating point, and bound the size of every dual of w*. (E5)."""
        scaled, columns = self._scaled, claim.point.columns
        exponents = dict(
            zip(columns.tolist(), scaled.units.coef_exponents(columns).tolist(), strict=True)
        )
        values = {j: value / fmpq(2) ** exponents[j] for j, value in point.values.items()}
        if scaled.shift is not None:
            moved = sum(exact(scaled.shift[j]) * w for j, w in values.items() if j < scaled.p)
            values[scaled.p] += moved - exact(scaled.y_shift if self.problem.squared else 0)
        coefs = np.array([[nearest(values[j]) if j in values else 0.0 for j in exponents]])
        evaluated = self.working_set.evaluate(claim.point.lams, coefs)
        radius = self.dual_radius(point, evaluated)
        return replace(claim, point=evaluated), dual_bounds(scaled, evaluated, radius)

    def _state_enclosed(
        self, claim: Vetted, enclosure: Enclosure, upper: Floats, findings: Findings, budget: Budget
    ) -> Solution:
        """State the proof for a claim that tier 1 encloses and whose borderline columns copy."""
        p, signs = self.problem.p, claim.signed_support()
        selected = claim.point.columns[claim.support[0]]
        errors = np.zeros(self._scaled.width)
        errors[selected] = coef_errors(self._scaled, selected, enclosure.coef_radius)[0]
        coef = np.zeros(self._scaled.width)
        coef[claim.point.columns] = self._scaled.user_coefs(claim.point.columns, claim.point.coefs)[
            0
        ]
        sources = {i for row in findings.combinations.values() for i in row} - {p}
        others = SolutionSet(
            {i: signs[i] for i in sources} | findings.ties,
            findings.combinations,
            {i: exact(coef[i]) for i in sources},
            {i: exact(errors[i]) for i in sources},
            budget,
        )
        margin = _margin(upper, signs, findings)
        evidence = Evidence(claim, errors[:p], ties=dict(findings.ties), others=others)
        certificate = proved_exactly(
            self.problem, float(errors[:p].max()), margin, others.groups, unique=others.single
        )
        solution = in_user_units(self.working_set, claim, [certificate]).only(evidence)
        dual = solution.dual.copy()
        dual[list(findings.duals)] = list(findings.duals.values())
        return replace(solution, dual=dual)

    def _state(
        self, point: Stationary, claim: Vetted, upper: Floats, findings: Findings, budget: Budget
    ) -> Solution | list[int]:
        """State the proof for a stationary point at which every condition is known to hold."""
        problem, p, penalised = self.problem, self.problem.p, self.problem.penalty.penalised
        values = {j: value for j, value in point.values.items() if j < p}
        coef, errors = np.zeros(p), np.zeros(p)
        for j, value in values.items():
            coef[j] = nearest(value)
        require_representable(problem, coef)
        for j, value in values.items():
            errors[j] = round_up(abs(exact(coef[j]) - value) + point.errors.get(j, 0))

        # A coefficient that is exactly zero is a tie like any other.
        vanished = {j: sign for j, sign in point.signs.items() if sign and not point.values[j]}
        ties, others = findings.ties | vanished, None
        margin = 0.0 if penalised[list(ties)].any() else _margin(upper, point.signs, findings)
        corner = point if isinstance(point, HuberPoint) else None
        if corner is not None:
            others = corner.minimisers(ties)
        elif ties:
            relations = findings.combinations
            if not point.errors:
                selected = [j for j in point.signs if j not in vanished]
                relations = self.dependence.relations(selected, list(ties), budget)
                independent = [j for j in {**point.signs, **ties} if j not in relations]
                if not self.floating.is_curved(claim.point, np.array(independent, dtype=np.intp)):
                    return list(ties)
            signs = {j: sign for j, sign in {**point.signs, **ties}.items() if j < p}
            doubts = {j: error for j, error in point.errors.items() if j < p}
            others = SolutionSet(signs, relations, values, doubts, budget)
        evidence = Evidence(claim, errors, not point.errors, ties, others, corner)
        certificate = proved_exactly(
            problem, float(errors.max()), margin, evidence.groups, unique=evidence.unique
        )

        dual = claim.point.dual[0].copy()
        dual[list(findings.duals)] = list(findings.duals.values())
        dual[list(point.signs)] = list(point.signs.values())
        dual[~penalised] = 0.0
        if (total := point.objective()) is None:
            rounded = in_user_units(self.working_set, claim, [certificate]).only(None)
            intercept, objective = rounded.intercept, rounded.objective
        else:
            intercept = nearest(point.values.get(p, fmpq(0)))
            objective = nearest(total * self.rational.y.scale**2 / self.rational.total)
        return Solution(point.lam, coef, intercept, objective, dual[:p], certificate, evidence)


def _borderline(upper: Floats, support: Mapping[int, int], findings: Findings) -> list[int]:
    """List the columns left out that neither their bound nor an earlier finding decides."""
    unsure = np.flatnonzero(upper >= 1).tolist()
    return [j for j in unsure if j not in support and j not in findings.duals]


def _margin(upper: Floats, support: Mapping[int, int], findings: Findings) -> float:
    clear = upper < 1
    clear[list(support)] = False
    return min(findings.margin, 1 - float(upper.max(where=clear, initial=0.0)))
