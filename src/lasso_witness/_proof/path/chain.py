"""Join the proofs of the knots into the proof of a path, and state it."""

import math
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np

from ..._model.problem import Problem
from ..._model.rounding import EPS, GROW
from ..._support.arrays import Floats
from ..certificate import Certificate
from ..exact.budget import Budget, WorkLimitError
from ..floating.working_set import WorkingSet
from . import verdicts
from .claims import Gap, Path, PathClaims, out_of_range, piece_signs, require_piecewise_linear
from .knots import Knots, prove_knots

if TYPE_CHECKING:
    from ..exact.tiers import ExactTiers
    from .pieces import End

# Up to so many selected columns and entries of X, exact arithmetic on a piece takes
# milliseconds, so it is used wherever floating point stops short of 0 or leaves a knot rough.
_SMALL_BASIS, _SMALL_DESIGN, _ROUGH = 32, 2**13, 2.0**-24
# An exact solve that could only extend a proof may take one part in so many of the budget.
_TRIAL_PART = 64


def check_path(
    problem: Problem,
    claims: PathClaims,
    working_set: WorkingSet,
    tiers: Callable[[], "ExactTiers"],
    budget: Budget,
) -> Path | Gap:
    """Prove a path, or say which of its pieces need no repair. Raises WorkLimitError."""
    require_piecewise_linear(problem)
    m = len(claims.lams)
    found = Knots.unproved(m)
    if not claims.well_formed(problem):
        return Gap(found.proved)
    if m > 1 and claims.signs.any():
        found = prove_knots(claims, working_set, tiers, budget)
    if problem.n * problem.p <= _SMALL_DESIGN:
        rough = found.high > found.low * (1 + _ROUGH)
        rough[-1] = found.low[-1] > claims.lams[-1]
        found.proved &= ~rough | (np.count_nonzero(claims.signs, axis=1) > _SMALL_BASIS)
    if found.proved[-1] and found.low[-1] > claims.lams[-1] and _has_few_digits(problem.y):
        # Such data were probably never rounded, so the last piece may well reach 0 exactly.
        with suppress(WorkLimitError):
            end = tiers().pieces.end(claims.pattern(problem, m - 1), 0.0, budget.share(_TRIAL_PART))
            found.proved[-1] = end is None or end.lam > 0
    chain = _Chain(problem, claims, found, tiers, budget)
    path = chain.state() if chain.holds() else None
    return Gap(found.proved) if path is None else path


def unproved_path(problem: Problem, claims: PathClaims) -> Path:
    """Convert claims to the user's units, and vouch for nothing."""
    coefs, intercepts = problem.scaled.user_coefs(claims.columns, claims.coefs)
    verdict = verdicts.undecided_path(problem)
    errors = np.full(len(claims.lams), math.inf)
    return _path(problem, claims, claims.lams, errors, coefs, intercepts, math.inf, verdict)


class _Chain:
    """The lower end of every piece: enclosed by floating point where possible, else exact."""

    def __init__(
        self,
        problem: Problem,
        claims: PathClaims,
        found: Knots,
        tiers: Callable[[], "ExactTiers"],
        budget: Budget,
    ) -> None:
        self._problem, self._claims, self._found = problem, claims, found
        self._tiers, self._budget = tiers, budget
        self._lam_min, self._last = float(claims.lams[-1]), len(claims.lams) - 1
        self._low, self._high = found.low.copy(), found.high.copy()
        self._exact: dict[int, End] = {}

    def holds(self) -> bool:
        """Prove that each piece joins the next, and that the joins are in order. (P2)."""
        pending = np.flatnonzero(~self._found.proved).tolist()
        if pending:
            patterns = (self._claims.pattern(self._problem, piece) for piece in pending)
            self._tiers().pieces.require(patterns, self._lam_min, self._budget)
        while True:
            if not all(map(self._solve_end, pending)):
                return False
            overlaps = np.flatnonzero(~(self._low[:-1] > self._high[1:])).tolist()
            pending = sorted({*overlaps, *(i + 1 for i in overlaps)} - self._exact.keys())
            if not pending:
                return all(self._exact[i].lam > self._exact[i + 1].lam for i in overlaps)

    def state(self) -> Path | None:
        """Write down a chain that holds, unless its coefficients would not show its signs."""
        problem, claims, last = self._problem, self._claims, self._last
        coefs, intercepts, errors = self._rows()
        if not self._shows_the_patterns(coefs):
            return None
        lowest = float(self._high[last])
        stops_short = lowest > self._lam_min
        if stops_short and last > 0:
            # The last row becomes the claimed continuation to 0, of which only the signs matter.
            coefs[last], intercepts[last] = (each[last] for each in self._claimed())
            errors[last] = 0.0
            if last in self._exact:  # the end is a knot, at which a coefficient may vanish
                lowest = math.nextafter(lowest, math.inf)
            if not self._shows_the_patterns(coefs):
                return None

        knots = np.append(
            np.clip(claims.lams, self._low, self._high)[:-1], min(self._lam_min, lowest)
        )
        _separate(knots)
        distance = np.maximum(self._high - knots, knots - self._low)
        knot_error = np.where(distance > 0, distance / knots * GROW + 2 * EPS, 0.0)
        if stops_short:
            knot_error[last] = 0.0
        verdict = verdicts.proved_path(
            problem, self._unique(), float(errors.max()), lowest if stops_short else None
        )
        return _path(problem, claims, knots, knot_error, coefs, intercepts, lowest, verdict)

    def _claimed(self) -> tuple[Floats, Floats]:
        """Return the claimed coefficients and intercepts, with zeros where a sign changes."""
        claims = self._claims
        below = np.concatenate([claims.signs[1:], claims.signs[-1:]])
        free = ~self._problem.penalty.signed[claims.columns]
        kept = ((claims.signs != 0) & (claims.signs == below)) | free
        return self._problem.scaled.user_coefs(claims.columns, np.where(kept, claims.coefs, 0))

    def _rows(self) -> tuple[Floats, Floats, Floats]:
        """Return coefficients with the exact signs at every end, their intercepts and errors."""
        (coefs, intercepts), errors = self._claimed(), self._found.coef_errors.copy()
        if self._high[-1] > self._lam_min:
            # Floating point proved the whole pattern at a rung, whatever the claim at 0 is.
            coefs[-1] = self._claims.signs[-1]
        for i, end in self._exact.items():
            coefs[i] = [end.coefs.get(j, 0.0) for j in self._claims.columns.tolist()]
            intercepts[i], errors[i] = end.coefs.get(self._problem.p, 0.0), end.coef_error
        return coefs, intercepts, errors

    def _shows_the_patterns(self, coefs: Floats) -> bool:
        """Say whether each sign of each piece is strict at one end and not reversed. (P12)."""
        signed = self._problem.penalty.signed[self._claims.columns]
        return np.array_equal(piece_signs(coefs[:, signed]), self._claims.signs[:, signed])

    def _solve_end(self, piece: int) -> bool:
        """Find the lower end of a piece exactly, and check that the path goes on from there."""
        from ..exact.integers import round_up  # most paths never load exact arithmetic

        problem, claims = self._problem, self._claims
        # A path of one piece reports where that piece really ends, which is lam_max.
        lam_min = self._lam_min if self._last else 0.0
        end = self._tiers().pieces.end(claims.pattern(problem, piece), lam_min, self._budget)
        if end is None:
            return False
        high = round_up(end.lam)
        if piece == self._last:
            joins = high <= (self._lam_min or claims.floor)
        else:
            joins = end.fits(claims.pattern(problem, piece + 1))
        if joins:
            if high != self._lam_min and end.lam and not sys.float_info.min < high < math.inf:
                raise out_of_range("penalties on the path")
            is_float = high.as_integer_ratio() == (int(end.lam.p), int(end.lam.q))
            self._exact[piece], self._high[piece] = end, high
            self._low[piece] = high if is_float else math.nextafter(high, 0)
        return joins

    def _unique(self) -> bool | None:
        """Decide whether every penalty has one minimiser, from the ties on whole pieces. (P13)."""
        if self._found.tied:
            return False
        with suppress(WorkLimitError):
            return not any(self._weight_can_move(i) for i, end in self._exact.items() if end.ties)
        return None

    def _weight_can_move(self, piece: int) -> bool:
        from ..exact.integers import exact
        from ..exact.solution_set import SolutionSet

        pattern, ties = self._claims.pattern(self._problem, piece), self._exact[piece].ties
        relations = self._tiers().dependence.relations(list(pattern), list(ties), self._budget)
        signs = {j: sign for j, sign in {**pattern, **ties}.items() if j < self._problem.p}
        # Only the signs of the known minimiser bear on whether there is another.
        inside = {j: exact(sign) for j, sign in pattern.items()}
        return bool(SolutionSet(signs, relations, inside, {}, self._budget).groups)


def _has_few_digits(values: Floats) -> bool:
    fractions = np.frexp(values)[0]
    return np.array_equal(fractions, fractions.astype(np.float16))


def _separate(knots: Floats) -> None:
    """Raise knots that fall on one float to the next floats, so that every piece is listed."""
    if not (knots[:-1] > knots[1:]).all():
        for i in reversed(range(len(knots) - 1)):
            knots[i] = max(knots[i], math.nextafter(knots[i + 1], math.inf))


def _path(
    problem: Problem,
    claims: PathClaims,
    knots: Floats,
    knot_error: Floats,
    coefs: Floats,
    intercepts: Floats,
    lowest: float,
    verdict: Certificate,
) -> Path:
    if not (np.isfinite(coefs).all() and np.isfinite(intercepts).all()):
        raise out_of_range("coefficients")
    real = claims.columns < problem.p
    return Path(
        knots, knot_error, claims.columns[real], coefs[:, real], intercepts, lowest, verdict
    )
