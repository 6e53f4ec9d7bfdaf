"""A sparse simplex tableau in rational arithmetic."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from flint import fmpq

from .budget import Budget, TooCoarseError

UPDATE_COST = 400


@dataclass
class Tableau:
    """The polyhedron ``x_i + Σ rows[i][j]·x_j = values[i]``, with ``x ≥ 0`` unless ``free``.

    ``banned`` variables stay at zero. The first values may be approximate, within ``errors``;
    a pivot whose feasibility that leaves in doubt raises ``TooCoarseError``.
    """

    rows: dict[int, dict[int, fmpq]]
    values: dict[int, fmpq]
    free: set[int]
    errors: Mapping[int, fmpq]
    budget: Budget
    banned: set[int] = field(default_factory=set)

    def value(self, j: int) -> fmpq:
        """Return a variable's value at the current vertex."""
        return self.values.get(j, fmpq(0))

    def error(self, i: int) -> fmpq:
        """Bound a value's error: the row's own entries say how it mixes the first values."""
        if i not in self.rows or not self.errors:
            return fmpq(0)
        terms = [(i, fmpq(1)), *self.rows[i].items()]
        return sum((abs(entry) * self.errors.get(j, 0) for j, entry in terms), fmpq(0))

    def require_clear_sign(self, i: int) -> None:
        """Raise unless a variable's true value has the sign of the one held here."""
        error = self.error(i)
        if error > 0 and abs(self.values[i]) <= error:
            raise TooCoarseError

    def minimise(self, cost: Mapping[int, int]) -> dict[int, fmpq]:
        """Pivot to a minimum by Bland's rule, which cannot cycle.

        If there is no minimum, return how fast each variable moves along a ray of endless descent.
        """
        while True:
            self.budget.spend(UPDATE_COST * (len(cost) + len(self.rows) // 4))
            slopes = {j: fmpq(weight) for j, weight in cost.items() if j not in self.rows}
            for i in cost.keys() & self.rows.keys():
                self.budget.spend(UPDATE_COST * len(self.rows[i]))
                for j, entry in self.rows[i].items():
                    slopes[j] = slopes.get(j, 0) - cost[i] * entry
            useful = [
                j
                for j, slope in slopes.items()
                if j not in self.banned and (slope < 0 or (slope > 0 and j in self.free))
            ]
            if not useful:
                return {}
            entering = min(useful)
            direction = 1 if slopes[entering] < 0 else -1
            rates = {
                i: direction * row[entering] for i, row in self.rows.items() if entering in row
            }
            ratios = [
                (self.values[i] / r, i) for i, r in rates.items() if r > 0 and i not in self.free
            ]
            if not ratios:
                return {entering: fmpq(direction)} | {i: -rate for i, rate in rates.items()}
            self.pivot(min(ratios)[1], entering)

    def pivot(self, leaving: int, entering: int) -> None:
        """Exchange a basic variable for another."""
        changed = [i for i, row in self.rows.items() if entering in row and i != leaving]
        self.budget.spend(UPDATE_COST * len(self.rows[leaving]) * (len(changed) + 1))
        old = self.rows.pop(leaving)
        pivot = old.pop(entering)
        new = {j: entry / pivot for j, entry in old.items()} | {leaving: 1 / pivot}
        self.rows[entering], self.values[entering] = new, self.values.pop(leaving) / pivot
        for i in changed:
            row = self.rows[i]
            multiple = row.pop(entering)
            self.values[i] -= multiple * self.values[entering]
            for j, entry in new.items():
                row[j] = row.get(j, 0) - multiple * entry
                if not row[j]:
                    del row[j]
        for i in {entering, *changed} - self.free:
            self.require_clear_sign(i)

    def always_zero(self) -> list[int]:
        """List the signed variables that are zero throughout the polyhedron.

        Only the rows at zero can hold a variable there, so this searches their cone for rays.
        A variable that some ray lifts has room to fall as well, and from then on counts as free.
        """
        rows = {i: dict(r) for i, r in self.rows.items() if not (self.values[i] or i in self.free)}
        values = dict.fromkeys(rows, fmpq(0))
        cone = Tableau(rows, values, set(self.free), {}, self.budget, self.banned)
        stuck = set(rows).union(*rows.values()) - self.free
        while lifted := cone.minimise(dict.fromkeys(stuck, -1)):
            cone.free |= lifted.keys()
            for i in cone.free & rows.keys():
                del rows[i]
            stuck = set(rows).union(*rows.values()) - cone.free
        return sorted(stuck)
