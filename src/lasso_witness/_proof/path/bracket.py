"""Prove a knot of a large basis between two floats, by refinement with exact residuals. (P10)."""

import math
import sys
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
from flint import fmpq

from ..exact.budget import Budget
from ..exact.findings import Findings
from ..exact.integers import exact, nearest, round_up
from ..exact.refinement import Equations
from ..exact.stationary import Refined
from ..exact.tiers import ExactTiers
from ..floating.basis import Basis
from .enclosure import KnotEnclosure
from .pieces import borderline_columns

# A second penalty this much larger gives the slope from which the knot is estimated, after so
# many steps of refinement.
_SECANT, _SECANT_STEPS = 1 + 2.0**-16, 2
# A column that is still open after so many steps of refinement is probably a true tie.
_STEPS = 3


class Bracket(NamedTuple):
    """Penalties around an exact knot, and a bound on the claimed coefficients' error there."""

    low: float
    high: float
    coef_error: float
    tied: bool


def bracket(tiers: ExactTiers, bounds: KnotEnclosure, row: int, budget: Budget) -> Bracket | None:
    """Prove a simple knot, or a point that is no knot, on the basis that its patterns share."""
    line, lam = _Line(tiers, bounds, row, budget), float(bounds.points.lams[row])
    wanted: list[dict[int, int]]
    if not bounds.points.is_knot[row]:
        ends, wanted = [lam], [{}]
    else:
        place = bounds.place[row]
        column, sign = int(bounds.claims.point.columns[place]), int(bounds.signs[row, place])
        root = line.crossing(column, sign, lam)
        if not 2 * sys.float_info.min < root < sys.float_info.max / 2:
            return None
        ends = [math.nextafter(root, 0), math.nextafter(root, math.inf)]
        # The column must break its bound on the side where it is selected, and only there.
        wanted = [{column: sign}, {}] if bounds.points.below[row, place] else [{}, {column: sign}]

    errors, tied = [], False
    for end, violations in zip(ends, wanted, strict=True):
        if (outcome := line.judge(end)) is None:
            return None
        findings, error = outcome
        if findings.violations != violations or findings.ties.keys() - findings.combinations.keys():
            return None
        errors.append(error)
        tied |= bool(findings.ties)
    return Bracket(ends[0], ends[-1], max(errors), tied)


class _Line:
    """The restricted solution of one pattern, refined at any penalty."""

    def __init__(self, tiers: ExactTiers, bounds: KnotEnclosure, row: int, budget: Budget) -> None:
        self._tiers, self._budget, point = tiers, budget, bounds.claims.point
        places = np.flatnonzero(bounds.kept[row] | bounds.points.free)
        self._basis = Basis(tiers.working_set, places, float(bounds.sigma[row]))
        columns = self._basis.columns
        signs = bounds.signs[row, places].astype(int).tolist()
        self._pattern = dict(zip(columns.tolist(), signs, strict=True))
        self._start, self._residual = point.coefs[row, places], point.residuals[row]
        self._claimed = tiers.problem.scaled.user_coefs(columns, self._start[None])[0][0]
        self._equations = Equations(tiers.rational, self._basis, budget)

    def crossing(self, column: int, sign: int, lam: float) -> float:
        """Estimate where a column reaches its bound; NaN if there is no estimate."""
        lams, slacks = (lam, min(lam * _SECANT, sys.float_info.max)), []
        for each in lams:
            for point in list(islice(self._points(each), _SECANT_STEPS))[-1:]:
                product = point.products([column])[0][0]
                slacks.append(self._tiers.rational.threshold(column, each) - sign * product)
        if len(slacks) < len(lams) or slacks[0] == slacks[1]:
            return math.nan
        return nearest(exact(lam) + exact(lams[1] - lam) * slacks[0] / (slacks[0] - slacks[1]))

    def judge(self, lam: float) -> tuple[Findings, float] | None:
        """Decide every column off the basis, if the signs hold; bound the claimed values' error."""
        tiers, pattern = self._tiers, self._pattern
        signs = np.array(list(pattern.values()))
        if not (np.isfinite(self._claimed) & ((signs * self._start > 0) | (signs == 0))).all():
            return None
        for point in islice(self._points(lam), _STEPS):
            errors = point.errors
            if any(z * point.values[j] <= errors.get(j, 0) for j, z in pattern.items() if z):
                continue
            found = borderline_columns(tiers.pieces, exact(lam), point.values, point.distance)
            columns, findings = (
                [j for j in found if j not in pattern],
                Findings(tiers.rational, lam),
            )
            for j, (product, error) in zip(columns, point.products(columns), strict=True):
                findings.record(j, product, error)
            if still_open := [j for j in columns if j not in findings.duals]:
                unknown = self._residual, math.inf  # so only exact combinations are used
                tiers.dependence.settle(
                    still_open, self._basis, pattern, unknown, findings, self._budget
                )
            if len(findings.duals) == len(columns):
                return findings, self._claimed_error(point)
        return None

    def _points(self, lam: float) -> Iterator[Refined]:
        return Refined.approach(self._equations, self._pattern, lam, self._start)

    def _claimed_error(self, point: Refined) -> float:
        gaps = (
            abs(exact(claimed) - point.values[j]) + point.errors.get(j, 0)
            for j, claimed in zip(self._pattern, self._claimed.tolist(), strict=True)
            if j < self._tiers.problem.p
        )
        return round_up(max(gaps, default=fmpq(0)))
