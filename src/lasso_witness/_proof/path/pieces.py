"""Pieces of the path in exact arithmetic, for the knots that floating point cannot prove. (P11)."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import NamedTuple

import numpy as np
from flint import fmpq, fmpq_mat

from ..._model.rounding import GROW
from ..._model.units import LARGEST_LAM
from ..._support.arrays import Floats
from ..exact.budget import Budget
from ..exact.integers import exact, nearest, round_up
from ..exact.rational import RationalProblem, Y
from ..floating.enclosure import dual_bounds, residual_error
from ..floating.working_set import WorkingSet
from .claims import out_of_range

Pattern = Mapping[int, int]

# The search for a piece's end first examines so many columns, and then twice as many each time.
_FIRST_BATCH = 16
# Beside its solve, a piece costs this much, and each of its conditions this share of the solve.
_PIECE_COST, _CONDITION_SHARE = 10**6, 500


class Condition(NamedTuple):
    """The requirement ``at_zero + lam·slope ≥ 0``, on one sign of one column."""

    column: int
    sign: int
    at_zero: fmpq
    slope: fmpq


@dataclass(frozen=True, eq=False)
class End:
    """The lower end of a piece, at which its restricted solution is proved to be a minimiser.

    Attributes
    ----------
    lam
        The exact penalty, in the user's units.
    coefs, coef_error
        The coefficients on the basis, rounded with their signs kept, and a bound on the rounding.
    tight
        The signed columns whose dual is on its boundary, with the sign there, if ``lam > 0``.
    ties
        The columns off the basis that are on their boundary for every penalty.
    """

    lam: fmpq
    coefs: Mapping[int, float]
    coef_error: float
    tight: Pattern
    ties: Pattern

    def fits(self, pattern: Pattern) -> bool:
        """Say whether a pattern with the same free columns describes this minimiser too. (P1)."""
        return all(self.tight.get(j) == sign for j, sign in pattern.items() if sign) and all(
            j in pattern for j, value in self.coefs.items() if value
        )


class Pieces:
    """Solves patterns exactly, and remembers the pieces' ends."""

    def __init__(self, rational: RationalProblem, working_set: WorkingSet) -> None:
        self.rational, self.working_set = rational, working_set
        self._ends: dict[tuple[frozenset[tuple[int, int]], float], End | None] = {}
        self._latest: Piece | None = None

    def solve(self, pattern: Pattern, budget: Budget) -> "Piece":
        """Solve for every penalty. Raises ZeroDivisionError if the columns are dependent."""
        if self._latest is None or self._latest.pattern != pattern:
            self._latest = Piece(self, pattern, budget)
        return self._latest

    def require(self, patterns: Iterable[Pattern], lam_min: float, budget: Budget) -> None:
        """Refuse now, and not after minutes, if so many solves are out of reach."""
        total = 0
        for pattern in patterns:
            if (frozenset(pattern.items()), lam_min) not in self._ends:
                self.rational.columns(list(pattern), budget)
                total += self.rational.solve_cost(list(pattern), 2)
                budget.require(total)

    def end(self, pattern: Pattern, lam_min: float, budget: Budget) -> End | None:
        """Find the least penalty from ``lam_min`` up at which a pattern is optimal, if any."""
        key = frozenset(pattern.items()), lam_min
        if key not in self._ends:
            try:
                self._ends[key] = self.solve(pattern, budget).end(exact(lam_min), budget)
            except ZeroDivisionError:
                self._ends[key] = None
        return self._ends[key]


class Piece:
    """The restricted solution ``u = (a + lam·b)/denominator`` of one pattern, for every lam."""

    def __init__(self, pieces: Pieces, pattern: Pattern, budget: Budget) -> None:
        self._pieces, self._rational = pieces, pieces.rational
        self.pattern = MappingProxyType(dict(pattern))
        rational, basis = pieces.rational, list(pattern)
        rational.columns(basis, budget)
        self._cost = rational.solve_cost(basis, 2)
        budget.spend(self._cost + _PIECE_COST)
        hessian, right = rational.gram(basis, basis, budget), fmpq_mat(len(basis), 2)
        with_y = rational.gram(basis, [Y], budget)
        for place, j in enumerate(basis):
            hessian[place, place] += rational.ridge(j)
            right[place, 0] = with_y[place, 0]
            right[place, 1] = -pattern[j] * rational.threshold(j, 1.0)
        # One common denominator spares a greatest common divisor in every later operation.
        numerators, self._denominator = (hessian.solve(right) if basis else right).numer_denom()
        self._numerators = fmpq_mat(numerators)
        self._lines = dict(zip(basis, self._numerators.tolist(), strict=True))

    def conditions(self, columns: Sequence[int], budget: Budget) -> list[Condition]:
        """Return the optimality conditions that concern some columns, none of them excluded."""
        rational, pattern = self._rational, self.pattern
        budget.spend(len(columns) * (self._cost // _CONDITION_SHARE))
        found = [
            Condition(j, sign, sign * self._lines[j][0], sign * self._lines[j][1])
            for j in columns
            if (sign := pattern.get(j, 0))
        ]
        outside = [j for j in columns if j not in pattern]
        with_y = self._rational.gram(outside, [Y], budget).entries()
        explained = self._rational.gram(outside, list(pattern), budget) * self._numerators
        for j, total, (fixed, moving) in zip(outside, with_y, explained.tolist(), strict=True):
            product = total * self._denominator - fixed
            bound = rational.threshold(j, 1.0) * self._denominator
            signs = (1,) if rational.problem.penalty.is_positive(j) else (1, -1)
            found += [Condition(j, sign, -sign * product, bound + sign * moving) for sign in signs]
        return found

    def values(self, lam: fmpq) -> dict[int, fmpq]:
        """Return the coefficients in the user's units."""
        denominator = self._denominator * lam.q
        return {
            j: (a * lam.q + b * lam.p) * self._rational.unit(j) / denominator
            for j, (a, b) in self._lines.items()
        }

    def end(self, lam: fmpq, budget: Budget) -> End | None:
        """Raise ``lam`` until every condition holds; return None if that never happens."""
        examined, batch = set(self.pattern), _FIRST_BATCH
        conditions = newest = self.conditions(list(self.pattern), budget)
        values = None
        while True:
            for each in newest:
                if _value(each, lam) < 0:
                    if each.slope <= 0:
                        return None
                    lam, values = -each.at_zero / each.slope, None
            if values is None:
                values = self.values(lam)
                suspects = borderline_columns(self._pieces, lam, values, fmpq(0))
            fresh = [j for j in suspects if j not in examined][:batch]
            if not fresh:
                return self._state(lam, values, conditions)
            newest = self.conditions(fresh, budget)
            conditions, batch = conditions + newest, 2 * batch
            examined.update(fresh)

    def _state(self, lam: fmpq, values: Mapping[int, fmpq], found: list[Condition]) -> End | None:
        penalty, p = self._rational.problem.penalty, self._rational.problem.p
        tight = {j: sign for j, sign in self.pattern.items() if sign}
        ties = {}
        for each in found:
            value, j = _value(each, lam), each.column
            if value < 0:
                return None
            if value == 0 and j not in self.pattern:
                if penalty.signed[j]:
                    tight[j] = each.sign
                if each.slope == 0:
                    ties[j] = each.sign if penalty.signed[j] else 0
        coefs = {j: nearest(value) for j, value in values.items()}
        if np.isinf(list(coefs.values())).any():
            raise out_of_range("coefficients")
        errors = (round_up(abs(exact(coefs[j]) - values[j])) for j in values if j < p)
        frozen, error = MappingProxyType, max(errors, default=0.0)
        return End(lam, frozen(coefs), error, frozen(tight), frozen(ties))


def _value(condition: Condition, lam: fmpq) -> fmpq:
    """Return a positive multiple of a condition's left side."""
    return condition.at_zero * lam.q + condition.slope * lam.p


def borderline_columns(
    pieces: Pieces, lam: fmpq, values: Mapping[int, fmpq], distance: fmpq
) -> list[int]:
    """List the columns that floating point cannot clear at a point, the worst first. (P11).

    The point's residual is within ``distance`` of that of ``values``, in scaled units.
    """
    working_set, scaled = pieces.working_set, pieces.working_set.scaled
    places = working_set.include(np.array(list(values), dtype=np.intp))
    coefs = np.zeros((1, len(working_set)))
    coefs[0, places] = rounded_scaled(pieces.rational, values)
    scaled_lam = min(nearest(lam / fmpq(2) ** scaled.units.lam), LARGEST_LAM)
    point = working_set.evaluate(np.array([scaled_lam or 1.0]), coefs)
    # Rounding the coefficients and lam are two of the spare roundings.
    radius = residual_error(scaled, point) + scaled.product_error * point.residual_norm
    upper = dual_bounds(scaled, point, (radius + round_up(distance)) * GROW)
    clear = np.where(scaled.penalty.penalised, upper < (1 if lam else 0), upper == 0)
    borderline = np.flatnonzero(~clear)
    return [int(j) for j in borderline[np.argsort(-upper[borderline], kind="stable")]]


def rounded_scaled(rational: RationalProblem, values: Mapping[int, fmpq]) -> Floats:
    """Convert exact coefficients from the user's units to the scaled ones, and round each once."""
    scaled = rational.problem.scaled
    converted = {j: w * rational.to_scaled(j) / rational.unit(j) for j, w in values.items()}
    if scaled.shift is not None:
        moved = sum(exact(scaled.shift[j]) * w for j, w in converted.items() if j < scaled.p)
        converted[scaled.p] += moved - exact(scaled.y_shift)
    return np.array([nearest(value) for value in converted.values()])
