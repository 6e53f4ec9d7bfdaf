"""The proof's front door. Whatever it is told, what it returns is true.

The search may use the working set, and may call any method here with any claims. Labels such as
(V1) refer to the documentation page "The proof".
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from .._model.arithmetic import require_standard_arithmetic
from .._model.losses import has_proof
from .._model.problem import Problem
from .._support.arrays import Floats, Mask
from . import certificate
from .certificate import Certificate
from .claims import Claims, Objection, Vetted, vet
from .comparison import compare, explain_objection, refute_forbidden
from .exact.budget import Budget, TooCoarseError, WorkLimitError
from .floating.enclosure import Enclosure, coef_errors, objection
from .floating.ridge import RidgeSet, enclose_by_ridge
from .floating.rough import RoughSet, enclose_roughly
from .floating.squared import SquaredTier
from .floating.tier import FloatingTier
from .floating.working_set import WorkingSet
from .graph.verifier import GraphVerifier as GraphVerifier  # a graph is not a loss of Xw
from .path import chain, interpolation
from .path.claims import Gap, Path, PathClaims
from .ranges import Ranges, measure_ranges
from .solution import Evidence, Solution, Solutions, in_user_units, require_representable

if TYPE_CHECKING:
    from flint import fmpq

    from .exact.tiers import ExactTiers
    from .groups.claims import Finding
    from .groups.tiers import GroupTiers

Answer = TypeVar("Answer")


class Verifier:
    """Judges claims about one problem. Use it under ``standard_arithmetic``."""

    def __init__(self, problem: Problem) -> None:
        require_standard_arithmetic()
        self.problem, self._scaled = problem, problem.scaled
        self._floating = _floating_tier(problem)
        self.working_set, self.plain_set = self._floating.working_set, self._floating.plain_set

    @cached_property
    def rough_set(self) -> RoughSet:
        """The columns of `check_roughly`, which a search may use as it does the working set."""
        return RoughSet(self._scaled)

    @cached_property
    def exact(self) -> "ExactTiers":
        """The second and third tiers, which most problems never load."""
        from .exact.tiers import ExactTiers

        return ExactTiers(self.problem, self._floating)

    @cached_property
    def groups(self) -> "GroupTiers":
        """The tiers for a problem with groups or tasks, which the methods for signs refuse."""
        from .groups.tiers import GroupTiers

        return GroupTiers(self.problem, self.working_set)

    def check(self, claims: Claims) -> Solutions:
        """Return those of many claims that tier 1 proves as they stand, in one pass over X."""
        vetted = vet(claims, self.working_set)
        sigma, enclosure = self._floating.enclose(vetted)
        proved = enclosure.proved & self._floating.is_accurate(sigma)
        return self._state(self.working_set, vetted, enclosure, proved)[0]

    def check_roughly(self, claim: Claims) -> Solution | None:
        """Try tier 1 on one claim about the squared loss, with the rough Gram matrix."""
        vetted = vet(claim, self.rough_set)
        enclosure = enclose_roughly(self.rough_set, vetted)
        if not (self.problem.squared and enclosure.proved[0]):
            return None
        return self._state_one(self.rough_set, vetted, enclosure)

    def check_by_ridge(self, claim: Claims) -> Solution | None:
        """Try tier 1 on one claim of any size about an elastic net, with no Gram matrix."""
        working_set = RidgeSet(self._scaled)
        vetted = vet(claim, working_set)
        enclosure = enclose_by_ridge(working_set, vetted)
        if not (enclosure.proved[0] and self.problem.squared):
            return None
        return self._state_one(working_set, vetted, enclosure)

    def decide(self, claim: Claims, budget: Budget) -> Solution | Objection | None:
        """Take one claim through the tiers; None if none of them applies or reaches a verdict.

        Where the restricted solution is exactly zero in some columns, the solution leaves them
        out. Raises WorkLimitError.
        """
        return next(self._outcomes(claim, budget), None)

    def decide_exactly(
        self, lam: float, signs: Mapping[int, int], budget: Budget
    ) -> Solution | Objection:
        """Judge a signed support for the squared loss by an exact solve, however ill conditioned.

        Raises ZeroDivisionError if its columns are dependent, and WorkLimitError.
        """
        return self.exact.decide_by_solving(self._vet_signs(lam, signs), budget)

    def decide_fractions(
        self, lam: float, signs: Mapping[int, int], coefs: "Mapping[int, fmpq]", budget: Budget
    ) -> Solution | Objection:
        """Judge exact coefficients for Huber's loss, given in the integers' units.

        An objection is to this point alone, as the support may have other stationary points.
        Raises ValueError unless the point is a corner of those, and WorkLimitError.
        """
        return self.exact.decide_fractions(self._vet_signs(lam, signs), coefs, budget)

    def leave_undecided(self, claim: Claims) -> Solution:
        """Convert one claim to the user's units, and vouch for nothing."""
        working_set = self.working_set
        if self.problem.squared and not working_set.has_room_for(claim.columns):
            working_set = RidgeSet(self._scaled)
        vetted = vet(claim, working_set)
        unproved = certificate.undecided(self.problem, int(np.count_nonzero(vetted.signs)))
        guess = in_user_units(working_set, vetted, [unproved]).only(None)
        require_representable(self.problem, guess.coef)
        return guess

    def certify(self, solution: Solution, claimed: Floats) -> Certificate:
        """Prove or refute the signs of anyone's coefficients, at the penalty of a solution."""

        def question(known: Solution, evidence: Evidence) -> Certificate:
            return compare(self.problem, known, evidence, claimed)

        if (verdict := refute_forbidden(self.problem, claimed)) is not None:
            return verdict
        if (verdict := self._ask(solution, question)) is not None:
            return verdict
        # The witness on the claimed signs may be clear even though the search's answer is not.
        outcome = self._witness(solution.lam, claimed)
        if isinstance(outcome, Objection):
            return certificate.refuted(self.problem, explain_objection(self.problem, outcome))
        if outcome is not None and (verdict := self._ask(outcome, question)) is not None:
            return verdict
        return certificate.undecided(self.problem, int(np.count_nonzero(solution.coef)))

    def certify_groups(
        self, lam: float, findings: "Iterable[Finding]", claimed: Floats
    ) -> Certificate:
        """Prove or refute the groups of anyone's coefficients, from what `groups` decided."""
        from .groups.comparison import compare as compare_groups

        sizes = np.abs(claimed).reshape(self.problem.p, -1).max(axis=1)
        if (verdict := refute_forbidden(self.problem, sizes)) is not None:
            return verdict
        for known in findings:
            verdict = compare_groups(self.problem, known, claimed) if known.lam == lam else None
            if verdict is not None:
                return verdict
        return certificate.undecided(self.problem, int(np.count_nonzero(sizes)))

    def ranges(self, solution: Solution) -> Ranges | None:
        """Return each coefficient's range over all minimisers; None past the work limit."""
        return self._ask(solution, measure_ranges)

    def lam_max(self, solution: Solution) -> float:
        """Return the least float penalty that selects nothing, given a solution at a huge one."""
        from .lam_max import least_empty_lam  # it needs the exact tiers

        return least_empty_lam(self.exact, solution)

    def check_path(self, claims: PathClaims, budget: Budget) -> Path | Gap:
        """Prove a sequence of sign patterns, or say where it has gaps. Raises WorkLimitError."""
        return chain.check_path(self.problem, claims, self.working_set, lambda: self.exact, budget)

    def leave_path_undecided(self, claims: PathClaims) -> Path:
        """Convert a claimed path to the user's units, and vouch for nothing."""
        return chain.unproved_path(self.problem, claims)

    def certify_on_path(
        self, path: Path, position: interpolation.Position, coef: Floats
    ) -> Certificate:
        """Prove the signs of a point on a path from `check_path`, whatever its penalty is."""
        return interpolation.certify_on_path(self.problem, path, position, coef)

    def _vet_signs(self, lam: float, signs: Mapping[int, int]) -> Vetted:
        columns, wanted = np.array(list(signs), dtype=np.intp), np.array([[*signs.values()]])
        claim = Claims.of(np.array([lam]), columns, np.zeros(wanted.shape), signs=wanted)
        return vet(claim, self.working_set)

    def _outcomes(self, claim: Claims, budget: Budget) -> Iterator[Solution | Objection]:
        """Yield the verdict on one claim, again and again with ever sharper evidence."""
        vetted, basis, enclosure = self._floating.prepare(vet(claim, self.working_set))
        if basis is None:
            return
        if enclosure.proved[0]:
            yield self._state_one(self.working_set, vetted, enclosure)
        elif (found := objection(self._scaled, vetted, enclosure)) is not None:
            yield found
        yield from self.exact.outcomes(vetted, basis, enclosure, budget)

    def _state(
        self, working_set: WorkingSet, claims: Vetted, enclosure: Enclosure, proved: Mask
    ) -> tuple[Solutions, Floats]:
        """Return the claims that tier 1 proved, and the errors of their coefficients."""
        if not proved.all():
            claims = claims.take(proved.nonzero()[0])
        columns = claims.point.columns
        errors = coef_errors(self._scaled, columns, enclosure.coef_radius[proved])
        errors = np.where(claims.support & (columns < self.problem.p), errors, 0.0)
        largest, margins = errors.max(axis=1, initial=0.0), enclosure.margin[proved]
        bounds = zip(largest.tolist(), margins.tolist(), strict=True)
        certificates = certificate.proved_strictly(bounds, self.problem.penalty.scale)
        return in_user_units(working_set, claims, certificates), errors

    def _state_one(self, working_set: WorkingSet, claim: Vetted, enclosure: Enclosure) -> Solution:
        solutions, errors = self._state(working_set, claim, enclosure, enclosure.proved)
        every = np.zeros(self._scaled.width)
        every[claim.point.columns] = errors[0]
        return solutions.only(Evidence(claim, every[: self.problem.p]))

    def _witness(self, lam: float, claimed: Floats) -> Solution | Objection | None:
        """Decide the claim that is made by the signs of some coefficients."""
        penalty = self.problem.penalty
        signs = np.sign(np.append(claimed, 0.0))
        columns = np.union1d(np.flatnonzero(signs), penalty.unpenalised)
        if not self.working_set.has_room_for(columns):
            return None
        zeros = np.zeros((1, len(columns)))
        claim = Claims.of(np.array([lam]), columns, zeros, signs=signs[None, columns])
        try:
            return self.decide(claim, Budget())
        except WorkLimitError:
            return None

    def _ask(
        self, solution: Solution, question: Callable[[Solution, Evidence], Answer]
    ) -> Answer | None:
        """Answer a question about all minimisers, sharpening the evidence until it is enough."""
        try:
            for known in self._ever_sharper(solution):
                if isinstance(known, Solution) and known.evidence is not None:
                    with suppress(TooCoarseError):
                        return question(known, known.evidence)
        except WorkLimitError:
            pass
        return None

    def _ever_sharper(self, solution: Solution) -> Iterator[Solution | Objection]:
        yield solution
        if solution.evidence is not None:
            yield from self._outcomes(solution.evidence.claim.claims(), Budget())


def _floating_tier(problem: Problem) -> FloatingTier:
    if problem.squared:
        return SquaredTier(problem.scaled)
    if not has_proof(problem.loss):
        msg = (
            f"Nothing can be proved for the loss {type(problem.loss).__name__}, which has no "
            "rigorous bounds; use Squared, Logistic, Poisson or Huber from lasso_witness.losses."
        )
        raise ValueError(msg)
    from .floating.smooth import SmoothTier  # it loads FLINT

    return SmoothTier(problem.scaled)
