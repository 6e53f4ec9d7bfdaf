"""Take the search's candidates to the verifier, and mend them until it is satisfied."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, cast

import numpy as np

from .._model.losses import Huber
from .._model.problem import Problem
from .._proof.claims import Claims, Objection
from .._proof.exact.budget import Budget, WorkLimitError
from .._proof.solution import Solution, Solutions
from .._proof.verifier import Verifier
from .._support.arrays import Floats
from . import rough, wide
from .repair import repair
from .search import Search, TooWideError
from .smooth import SmoothSearch

if TYPE_CHECKING:
    from .._proof.groups.claims import Finding
    from .groups.solver import GroupSolver

# Repairs usually end in a round or two. Past this many, the exact descent is the better bet.
_MAX_REPAIRS = 32


class Solver:
    """Solves one problem at any number of penalties. Only the verifier vouches for the answers."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.verifier = problem, Verifier(problem)
        working_set = self.verifier.working_set
        self._groups = _group_solver(self.verifier) if problem.grouped else None
        if self._groups is None:
            self._search = Search(working_set) if problem.squared else SmoothSearch(working_set)
            if isinstance(self._search, Search):
                self._search.widest = wide.widest_support(problem.scaled)
        # The largest penalty at which the support was too wide for a Gram matrix, and its search.
        self._wide_from = 0.0
        self._wide: wide.WideSearch | None = None

    def solve(self, lam: float) -> Solution:
        """Solve at one penalty. Past the work limit the solution is a guess, and says so."""
        if self._groups is not None:
            return self._groups.solve(lam)
        if self._wide is None or lam > self._wide_from:
            with suppress(TooWideError):
                return self._solve_narrow(lam)
        return self._solve_wide(lam)

    def solve_many(self, lams: Floats) -> Iterator[Solutions | Solution]:
        """Solve at strictly decreasing penalties, in batches and in no promised order."""
        if self._groups is not None:
            yield from map(self._groups.solve, lams.tolist())
            return
        waiting = np.ones(len(lams), dtype=bool)
        try:
            for found in self._search.many(self.problem.scaled.units.scale_lams(lams)):
                claims = found.claims(lams[found.positions])
                proved = self.verifier.check(claims)
                waiting[found.positions] = False
                yield proved
                if len(proved.lams) < len(claims.lams):
                    for row in np.flatnonzero(~np.isin(claims.lams, proved.lams)).tolist():
                        yield self.finish(claims.take([row]))
        except TooWideError:
            yield from map(self._solve_wide, lams[waiting].tolist())

    def lam_max(self) -> float:
        """Return the least float penalty at which nothing penalised is selected."""
        if self._groups is not None:
            return self._groups.lam_max()
        return self.verifier.lam_max(self.solve(sys.float_info.max))

    def evidence_on_groups(self, lam: float, claimed: Floats) -> "Iterator[Finding]":
        """Yield what the verifier needs in order to judge the groups of anyone's coefficients."""
        if self._groups is not None:
            yield from self._groups.evidence(lam, claimed)

    def finish(self, claim: Claims) -> Solution:
        """Have one claim proved, mending it where it is wrong."""
        verifier, budget, first, tried = self.verifier, Budget(), claim, set()
        try:
            for _ in range(_MAX_REPAIRS):
                outcome = verifier.decide(claim, budget)
                if isinstance(outcome, Solution):
                    return outcome
                if not isinstance(outcome, Objection):
                    break
                # Changing all the columns at once is quick but can cycle; one by one rarely does.
                state = frozenset(claim.columns[claim.support[0]].tolist())
                claim = repair(verifier, claim, outcome, cautious=state in tried)
                tried.add(state)
            if type(self.problem.loss) is Huber and self.problem.scaled.in_range:
                from .huber_pivoting import pivot_huber  # it needs the exact tiers

                return pivot_huber(verifier, first, budget)
            if not self.problem.squared:
                # Exactly at lam_max a claim with a speck of a coefficient is a tie that only the
                # empty claim can settle.
                empty = first.support & ~self.problem.penalty.penalised[first.columns]
                outcome = verifier.decide(replace(first, support=empty), budget)
                return outcome if isinstance(outcome, Solution) else verifier.leave_undecided(first)
            from .pivoting import pivot  # it needs the exact tiers

            return pivot(verifier, first, budget)
        except WorkLimitError:
            return verifier.leave_undecided(first)

    def _solve_narrow(self, lam: float) -> Solution:
        scaled, lams, search = self.problem.scaled, np.array([lam]), self._search
        scaled_lam = scaled.units.scale_lams(lams)[0]
        if not isinstance(search, Search):
            return self.finish(search.one(scaled_lam).claims(lams))
        start = search.first_guess(scaled_lam)
        if start is not None and rough.suits(scaled, start[0]):
            try:
                found = rough.RoughSearch(self.verifier.rough_set).one(scaled_lam, start)
                search.resume = start = found.point.columns, found.point.coefs[0]
                if (solution := self.verifier.check_roughly(found.claims(lams))) is not None:
                    return solution
            except rough.TooRoughError as error:
                start = error.start
        return self.finish(search.one(scaled_lam, start).claims(lams))

    def _solve_wide(self, lam: float) -> Solution:
        """Solve with no Gram matrix. Only a near tie needs one after all, if there is room."""
        scaled, lams, search = self.problem.scaled, np.array([lam]), cast("Search", self._search)
        scaled_lam = scaled.units.scale_lams(lams)[0]
        self._wide = self._wide or wide.WideSearch(scaled, cast("Floats", scaled.ridge))
        self._wide_from = max(self._wide_from, lam)
        if (start := self._wide.one(scaled_lam)) is not None:
            claim = Claims.of(lams, start[0], start[1][None])
            if (solution := self.verifier.check_by_ridge(claim)) is not None:
                return solution
            if not self.verifier.working_set.has_room_for(claim.columns):
                return self.verifier.leave_undecided(claim)
        widest, search.widest = search.widest, np.inf
        found = search.one(scaled_lam, start)
        search.widest = widest
        return self.finish(found.claims(lams))


def _group_solver(verifier: Verifier) -> "GroupSolver":
    from .groups.solver import GroupSolver  # single columns never wait for its kernels

    return GroupSolver(verifier)
