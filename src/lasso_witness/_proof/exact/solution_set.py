"""All minimisers at one penalty, as a polyhedron.

Minimisers share their fit and their dual vector. So they are the points that use only columns with
``|dual| = 1``, with the dual's signs, and that differ from a known one by a null vector of X.
"""

import copy
import math
from collections.abc import Collection, Mapping, Set
from dataclasses import replace

from flint import fmpq

from .budget import Budget, TooCoarseError
from .integers import exact, nearest, round_up
from .simplex import UPDATE_COST, Tableau

# The first slide towards the inside goes 8**-17 of the way, about one rounding error.
_SLIDES = 17


class SolutionSet:
    """The minimisers, in ``x_j = sign_j·w_j``, on the columns that are in some linear dependence.

    Parameters
    ----------
    signs
        The dual's sign in each column that a minimiser may use; 0 if it may have any.
    relations
        Each dependent column as a combination of independent ones.
    known, errors
        A minimiser that is zero on the dependent columns, and bounds on its entries' errors.
    hidden
        Signed variables that constrain the others, but are no coefficients and are never reported.
    """

    def __init__(
        self,
        signs: Mapping[int, int],
        relations: Mapping[int, Mapping[int, fmpq]],
        known: Mapping[int, fmpq],
        errors: Mapping[int, fmpq],
        budget: Budget,
        hidden: Set[int] = frozenset(),
    ) -> None:
        self._flip = flip = {j: sign or 1 for j, sign in signs.items()}
        rows: dict[int, dict[int, fmpq]] = {}
        for j, combination in relations.items():
            # The intercept has no sign: it follows the others and constrains nothing.
            for i in filter(signs.__contains__, combination):
                rows.setdefault(i, {})[j] = combination[i] * flip[i] * flip[j]
        values = {i: flip[i] * known.get(i, fmpq(0)) for i in rows}
        variables = {*rows, *relations}
        self.columns, self._hidden = sorted(variables - hidden), variables & hidden
        free = {j for j in self.columns if signs[j] == 0}
        self._tableau = Tableau(rows, values, free, errors, budget)
        self.ban(self._tableau.always_zero())
        self.groups = self._connected()
        self.single = variables <= self._tableau.rows.keys() | self._tableau.banned

    def copy(self) -> "SolutionSet":
        """Return a copy with a budget of its own, for a question that narrows the set."""
        twin, old = copy.copy(self), self._tableau
        rows = {i: dict(row) for i, row in old.rows.items()}
        twin._tableau = replace(
            old, rows=rows, values=dict(old.values), banned=set(old.banned), budget=Budget()
        )
        return twin

    def bounds(self, j: int) -> tuple[float, float]:
        """Return a coefficient's least and greatest value. Their signs are exact."""
        tableau, ends = self._tableau, []
        for direction in (1, -1):
            if tableau.minimise({j: direction * self._flip[j]}):
                ends.append(-direction * math.inf)
            else:
                tableau.require_clear_sign(j)
                ends.append(nearest(self._flip[j] * tableau.value(j)))
        return ends[0], ends[1]

    def ban(self, columns: Collection[int]) -> list[int]:
        """Hold signed columns at zero; if no minimiser allows it, list those that resist."""
        tableau = self._tableau
        tableau.minimise(dict.fromkeys(columns, 1))
        if resisting := [j for j in columns if tableau.value(j) > 0]:
            return resisting
        tableau.banned.update(columns)
        for i in columns:
            if movable := [j for j in tableau.rows.get(i, ()) if j not in tableau.banned]:
                tableau.pivot(i, min(movable))
        return []

    def stuck(self) -> list[int]:
        """List the signed columns that are not banned, but that no minimiser left can use."""
        exempt = self._tableau.banned | self._hidden
        return [j for j in self._tableau.always_zero() if j not in exempt]

    def distance(self, target: Mapping[int, float]) -> float:
        """Bound the distance to a minimiser that uses every signed column not banned or stuck."""
        tableau = self._tableau
        used = [j for j in self.columns if j not in tableau.free and j not in tableau.banned]
        wanted = {j: self._flip[j] * exact(target[j]) for j in self.columns}
        wanted |= {j: tableau.value(j) for j in self._hidden}
        if (distance := self._distance(wanted, wanted, used)) is not None:
            return round_up(distance)
        # The target's own values break a sign, so slide from them towards a point inside.
        inside = self._inside(used)
        for power in range(_SLIDES, -1, -1):
            between = {j: x + (inside[j] - x) / 8**power for j, x in wanted.items()}
            if (distance := self._distance(between, wanted, used)) is not None:
                return round_up(distance)
        raise TooCoarseError

    def _distance(
        self, start: Mapping[int, fmpq], wanted: Mapping[int, fmpq], used: list[int]
    ) -> fmpq | None:
        """Solve for the basic variables; if the used ones are positive, measure to ``wanted``."""
        tableau = self._tableau
        tableau.budget.spend(UPDATE_COST * sum(map(len, tableau.rows.values())))
        point = {j: start[j] for j in start.keys() - tableau.rows.keys() - tableau.banned}
        point |= {
            i: tableau.values[i] - sum(entry * point.get(j, 0) for j, entry in row.items())
            for i, row in tableau.rows.items()
        }
        if not all(point[j] > tableau.error(j) for j in used):
            return None
        if any(point.pop(j, 0) < tableau.error(j) for j in self._hidden):
            return None
        gaps = (abs(x - wanted[j]) + tableau.error(j) for j, x in point.items())
        return max(gaps, default=fmpq(0))

    def _inside(self, used: list[int]) -> dict[int, fmpq]:
        """Average points until each of the used columns has been positive in one."""
        tableau, visits = self._tableau, 0
        total = dict.fromkeys([*self.columns, *self._hidden], fmpq(0))
        while used or not visits:
            # Columns that are positive but unpenalised can grow without end, along a ray.
            ray = tableau.minimise(dict.fromkeys(used, -1))
            visits += 1
            for i, value in [*tableau.values.items(), *ray.items()]:
                total[i] += value
            used = [j for j in used if not total[j]]
        return {j: value / visits for j, value in total.items()}

    def _connected(self) -> tuple[tuple[int, ...], ...]:
        """Group the columns that vary: two share a group if weight can move between them."""
        rows, banned = self._tableau.rows, self._tableau.banned
        variables = [*self.columns, *self._hidden]
        group = {j: {j} for j in variables if j not in rows and j not in banned}
        for i, row in rows.items():
            linked = {id(group[j]): group[j] for j in row if j not in banned}
            # A hidden variable matters only where it joins two groups.
            if len(linked) > 1 or (linked and i not in self._hidden):
                merged = {i}.union(*linked.values())
                group.update(dict.fromkeys(merged, merged))
        distinct = {id(members): members for members in group.values()}
        shown = (members - self._hidden for members in distinct.values())
        return tuple(sorted(tuple(sorted(members)) for members in shown if members))
