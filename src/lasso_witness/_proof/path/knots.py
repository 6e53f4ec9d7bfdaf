"""Prove the points of a path by floating point, with exact help for the borderline columns."""

import math
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ..._model.operators import slices
from ..._support.arrays import Floats, Indices, Mask
from ..exact.budget import Budget, WorkLimitError
from ..floating.basis import eigenvalue_bounds
from ..floating.working_set import WorkingSet
from .claims import PathClaims
from .enclosure import KnotEnclosure, Points

if TYPE_CHECKING:
    from ..exact.tiers import ExactTiers

# Points are evaluated in batches of about so many numbers, and of at least so many points.
_BATCH_ENTRIES, _LEAST_BATCH = 2**19, 32
# So many neighbouring points share a bound on the eigenvalue.
_SHARING = 16
# The guess at an eigenvalue is this many times the last one, since eigenvalues also recover.
_RECOVERY = 2
# A path to 0 is also checked at these shares of its last knot, in case 0 itself is out of reach.
_RUNGS = 2.0 ** -np.arange(6, 60, 4)
# A dual that is exactly on its boundary is computed within this share of its error bound, and
# for a large basis, where a look for copies is dear, within the second.
_LOOKS_TIED, _SURELY_TIED = 0.25, 2.0**-8
# A knot that is known less well than this, relatively, is worth a factorisation.
_ROUGH = 2.0**-12
# The look for copies may take one part in so many of the budget: at a point that is needed, at
# 0, and at a rung that only lowers the end of the proof.
_NEEDED_PART, _ZERO_PART, _RUNG_PART = 64, 256, 2**14
# At 0 it is made only for so many columns, or as many as are selected.
_FEW_BORDERLINE = 64
# From so many selected columns up, refinement is much cheaper than an exact solve.
_LARGE_BASIS = 96


@dataclass(eq=False)
class Knots:
    """What was proved about the lower end of each piece without solving any exactly.

    Attributes
    ----------
    proved
        Where this is False, the other entries mean nothing.
    low, high
        Bounds on each exact knot, in the user's units. Their last entry is the penalty down to
        which the last piece is proved.
    coef_errors
        Bounds on the distance from the claimed coefficients to the minimiser there.
    tied
        Whether a column left out is a tied combination of selected ones on a whole piece.
    """

    proved: Mask
    low: Floats
    high: Floats
    coef_errors: Floats
    tied: bool = False

    @classmethod
    def unproved(cls, count: int) -> "Knots":
        """Return a record in which nothing is proved yet."""
        low, high, coef_errors = np.full((3, count), math.nan)
        return cls(np.zeros(count, dtype=bool), low, high, coef_errors)


def prove_knots(
    claims: PathClaims, working_set: WorkingSet, tiers: Callable[[], "ExactTiers"], budget: Budget
) -> Knots:
    """Try every point of well-formed claims that have a knot."""
    scaled, m = working_set.scaled, len(claims.lams)
    (points, rows), found = _points(claims, working_set), Knots.unproved(m)
    end = int(rows[-1])
    sigma = _eigenvalues(working_set, points.supports[: end + 1])
    sigma = np.append(sigma, np.full(len(points.lams) - len(sigma), sigma[-1]))
    for part in slices(m - 1, max(_LEAST_BATCH, _BATCH_ENTRIES // max(scaled.n, scaled.width))):
        # Each batch has one more point at each end, as a neighbour.
        run = slice(rows[part.start] - 1, None if part.stop >= m - 1 else rows[part.stop] + 1)
        batch = points.take(run, max(1, len(scaled.penalty.unpenalised)))
        judge = _Judge(KnotEnclosure(working_set, batch, sigma[run]), found, tiers, budget)
        for piece in range(m - 1)[part]:
            judge.prove(rows[piece] - run.start, piece)
    judge.prove_end(end - run.start)
    found.proved[:-1] &= found.low[:-1] > claims.lams[-1]
    return found


def _points(claims: PathClaims, working_set: WorkingSet) -> tuple[Points, Indices]:
    """List a point above the first knot, the claimed points and any rungs; locate the claimed."""
    working_set.add(claims.columns)
    places, m, width = working_set.include(claims.columns), len(claims.lams), len(working_set)
    rungs = _RUNGS if claims.lams[-1] == 0 else np.empty(0)
    top, last_knot = min(2 * float(claims.lams[0]), sys.float_info.max), float(claims.lams[-2])
    lams = np.concatenate([[top], claims.lams, np.maximum(last_knot * rungs, math.ulp(0))])
    between = np.outer(rungs, claims.coefs[-2]) + np.outer(1 - rungs, claims.coefs[-1])
    coefs, signs = np.zeros((len(lams), width)), np.zeros((m, width), dtype=np.int8)
    coefs[:, places] = np.vstack([claims.coefs[:1], claims.coefs, between])
    signs[:, places] = claims.signs
    free = np.zeros(width, dtype=bool)
    free[places] = ~working_set.scaled.penalty.signed[claims.columns]
    index = np.arange(len(lams))
    above, below = signs[np.clip(index - 1, 0, m - 1)], signs[np.minimum(index, m - 1)]

    leaves, enters = (above != 0) & (above != below), (above == 0) & (below != 0)
    handover = (leaves.sum(axis=1) == 1) & enters.any(axis=1)
    source = np.repeat(index, 1 + handover)
    rows = source.searchsorted(index)
    first, second = rows[handover], rows[handover] + 1
    above, below, is_knot = above[source], below[source], (source > 0) & (source < m)
    below[first] *= ~enters[handover]
    above[second], is_knot[second] = below[second], False
    kinds = is_knot, is_knot & handover[source]
    points = Points(lams[source], *kinds, above, below, coefs[source], free, last_knot)
    return points, rows[1 : m + 1]


def _eigenvalues(working_set: WorkingSet, supports: Mask) -> Floats:
    """Bound the smallest eigenvalue for consecutive supports, each guess from the last. (T1)."""
    bounds, guess = [], 0.5
    for part in slices(len(supports), _SHARING):
        bounds.append(eigenvalue_bounds(working_set, supports[part], guess))
        guess = _RECOVERY * float(bounds[-1].max()) or guess
    return np.concatenate(bounds)


class _Judge:
    """Takes the points of one batch through ever dearer arguments."""

    def __init__(
        self, bounds: KnotEnclosure, found: Knots, tiers: Callable[[], "ExactTiers"], budget: Budget
    ) -> None:
        self._bounds, self._found, self._tiers, self._budget = bounds, found, tiers, budget
        self._violated: set[int] = set()  # the rows at which a column surely breaks its bound

    def prove(self, row: int, piece: int) -> None:
        """Record whether a point is proved, as the lower end of a piece."""
        bounds, found = self._bounds, self._found
        if bounds.high[row] > bounds.low[row] * (1 + _ROUGH):
            bounds.sharpen(row)
        if self._holds(row, _NEEDED_PART):
            ends = bounds.low[row], bounds.high[row], bounds.coef_errors[row]
        elif (refined := self._refine(row)) is not None:
            ends = refined
        else:
            return
        found.proved[piece] = True
        found.low[piece], found.high[piece], found.coef_errors[piece] = ends

    def prove_end(self, end: int) -> None:
        """Record how far down the last pattern is proved. (P9)."""
        lams, found = self._bounds.points.lams, self._found
        if lams[end] > 0:
            self.prove(end, -1)
            return
        # The first rung is needed even if 0 is proved, as only a positive penalty shows the ties.
        self.prove(end + 1, -1)
        if found.proved[-1] and self._holds(end, _ZERO_PART):
            found.low[-1] = found.high[-1] = 0.0
            found.coef_errors[-1] = self._bounds.coef_errors[end]
        elif found.proved[-1]:
            for rung in range(end + 2, len(lams)):
                if not self._holds(rung, _RUNG_PART):
                    break
                found.low[-1] = found.high[-1] = lams[rung]

    def _holds(self, row: int, parts: int) -> bool:
        """Say whether both patterns of a point are optimal at its exact penalty. (P7)."""
        bounds = self._bounds
        if bounds.signs_hold[row] and bounds.duals_hold[row] and not bounds.points.is_handover[row]:
            return True
        large = bounds.kept[row].sum() >= _LARGE_BASIS
        if self._holds_by_column(row, parts, _SURELY_TIED if large else _LOOKS_TIED):
            return True
        if row in self._violated or (bounds.points.lams[row] == 0 and bounds.signs_hold[row]):
            return False
        bounds.sharpen(row)
        return self._holds_by_column(row, parts, _LOOKS_TIED)

    def _holds_by_column(self, row: int, parts: int, largest_offset: float) -> bool:
        bounds = self._bounds
        if not bounds.signs_hold[row]:
            return False
        basis = bounds.basis(row)
        scaled, at_zero = basis.working_set.scaled, bounds.points.lams[row] == 0
        rows = scaled.n if scaled.row_weight is None else np.count_nonzero(scaled.row_weight)
        if at_zero and scaled.ridge is None and len(basis.places) == rows:
            return True  # independent columns that fill the rows leave no residual (P9)
        columns, offsets = bounds.borderline(row)
        if not len(columns):
            return not bounds.points.is_handover[row]
        crowded = at_zero and len(columns) > max(_FEW_BORDERLINE, len(basis.places))
        if not crowded and (offsets <= largest_offset).all():
            with suppress(WorkLimitError):
                return self._settle(row, columns.tolist(), self._budget.share(parts))
        return False

    def _settle(self, row: int, columns: list[int], budget: Budget) -> bool:
        """Decide columns that depend on selected ones, at both ends of the enclosure. (P8)."""
        from ..exact.findings import Findings  # most paths never load exact arithmetic

        tiers, bounds, basis = self._tiers(), self._bounds, self._bounds.basis(row)
        signs = bounds.signs[row, basis.places].astype(int).tolist()
        pattern = dict(zip(basis.columns.tolist(), signs, strict=True))
        residual = bounds.claims.point.residuals[row], float(bounds.radius[row])
        for lam in {float(bounds.low[row]), float(bounds.high[row])}:
            findings = Findings(tiers.rational, lam)
            tiers.dependence.settle(columns, basis, pattern, residual, findings, budget)
            if findings.violations:
                self._violated.add(row)
            if findings.violations or len(findings.duals) < len(columns):
                return False
        if bounds.points.is_handover[row]:
            # The newcomers must be tied, with their signs, for the next pattern to fit here.
            after = bounds.points.above[row + 1]
            new = np.flatnonzero(after != bounds.points.below[row])
            newcomers = zip(bounds.claims.point.columns[new].tolist(), after[new], strict=True)
            if any(findings.ties.get(j) != sign for j, sign in newcomers):
                return False
        self._found.tied |= lam > 0 and bool(findings.ties)
        return True

    def _refine(self, row: int) -> tuple[float, float, float] | None:
        """Bracket a point of a large basis by refinement, where an exact solve would be dear."""
        bounds = self._bounds
        points = bounds.points
        is_plain = not points.is_knot[row] or (bounds.simple[row] and not points.is_handover[row])
        large = bounds.sigma[row] > 0 and bounds.kept[row].sum() >= _LARGE_BASIS
        if not (is_plain and large) or row in self._violated:
            return None
        from .bracket import bracket  # most paths never load exact arithmetic

        outcome = bracket(self._tiers(), bounds, row, self._budget)
        if outcome is None:
            return None
        self._found.tied |= outcome.tied
        return outcome.low, outcome.high, outcome.coef_error
