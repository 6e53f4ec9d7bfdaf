"""Tier 3 for Huber's loss, which may be flat in some direction at its minimum. (S7).

It is the squared loss with one more coefficient for each row, the *overshoot* of the row's gap
``y − prediction`` beyond ``delta``. Here the overshoot of the i-th row that has weight is column
``p + 1 + i``.
"""

from collections.abc import Mapping, Sequence
from types import MappingProxyType

import numpy as np
from flint import fmpq, fmpq_mat

from ..._model.losses import Huber
from .budget import Budget
from .integers import (
    ENTRY_COST,
    IntegerMatrix,
    Numbers,
    exact,
    numbers,
    over_one_denominator,
    sign_of,
)
from .rational import RationalProblem
from .solution_set import SolutionSet
from .stationary import Stationary

_FRACTION_COST = 100 * ENTRY_COST  # of the arithmetic on one row's gap, if its digits are few
_COST_A_BIT = 40  # and for each bit of its denominator


class HuberRows:
    """The rows that have weight, in the integers' units."""

    def __init__(self, rational: RationalProblem, budget: Budget) -> None:
        scaled = rational.problem.scaled
        if type(scaled.loss) is not Huber or not scaled.in_range:
            msg = "Only Huber's loss, scaled without rounding, has overshoots."
            raise ValueError(msg)
        self.rational, self.budget, self._rows = rational, budget, rational.weights.rows
        self.first, self._delta = scaled.p + 1, exact(scaled.loss.delta)
        budget.spend(_FRACTION_COST * len(self._rows))
        self.weights: Numbers = rational.weights.entries.astype(object)
        self._target = numbers([exact(value) for value in scaled.y[self._rows].tolist()])
        if scaled.offset is not None:
            self._target -= numbers([exact(value) for value in scaled.offset[self._rows].tolist()])

    def table(self, columns: Sequence[int]) -> Numbers:
        """Return the integers of some columns, one column to a row."""
        vectors, n = self.rational.columns(columns, self.budget), self.rational.problem.n
        self.budget.spend(ENTRY_COST * n * len(columns))
        lines = [vector.spread(n)[self._rows] for vector in vectors]
        return np.array(lines, dtype=object).reshape(len(columns), len(self._rows))

    def predict(self, coefs: Mapping[int, fmpq]) -> Numbers:
        """Return the combination of some columns."""
        whole, denominator = over_one_denominator(numbers(list(coefs.values())))
        each = _FRACTION_COST + _COST_A_BIT * denominator.bit_length()
        self.budget.spend(each * len(self._rows))
        return self._matrix(list(coefs)).times(whole)[self._rows] * fmpq(1, denominator)

    def split(self, coefs: Mapping[int, fmpq]) -> tuple[Numbers, Numbers]:
        """Split each row's gap into its residual and its overshoot."""
        gaps = self._target - self.predict(coefs)
        residuals = numbers([max(-self._delta, min(self._delta, gap)) for gap in gaps])
        return residuals, gaps - residuals

    def products(self, columns: Sequence[int], residuals: Numbers) -> Numbers:
        """Return the columns' weighted products with the residuals."""
        weighted = np.zeros(self.rational.problem.n, dtype=object)
        weighted[self._rows], denominator = over_one_denominator(self.weights * residuals)
        return self._matrix(columns).products(weighted) * fmpq(1, denominator)

    def excess(
        self, signs: Mapping[int, int], coefs: Mapping[int, fmpq], lam: float, residuals: Numbers
    ) -> Numbers:
        """Return the stationarity residual on a signed support."""
        rational, products = self.rational, self.products(list(signs), residuals)
        pull = [
            z * rational.threshold(j, lam) + rational.ridge(j) * coefs[j] for j, z in signs.items()
        ]
        return products - numbers(pull)

    def kinks(self, residuals: Numbers) -> dict[int, int]:
        """Map the overshoots that a minimiser with these residuals may use to their signs."""
        return {
            self.first + i: sign_of(r) for i, r in enumerate(residuals) if abs(r) == self._delta
        }

    def _matrix(self, columns: Sequence[int]) -> IntegerMatrix:
        rational = self.rational
        return IntegerMatrix(
            rational.columns(columns, self.budget), rational.problem.n, self.budget
        )


class HuberPoint(Stationary):
    """Anyone's fractions, in the integers' units. Raises ValueError unless they are stationary."""

    def __init__(
        self, rows: HuberRows, signs: Mapping[int, int], coefs: Mapping[int, fmpq], lam: float
    ) -> None:
        coefs = {j: fmpq(coefs.get(j, 0)) for j in signs}
        self._rows, (self._residuals, self._overshoots) = rows, rows.split(coefs)
        if rows.excess(signs, coefs, lam, self._residuals).any():
            msg = "The coefficients are not stationary on their support."
            raise ValueError(msg)
        self.lam, self.signs = lam, MappingProxyType(dict(signs))
        self.values = MappingProxyType({j: u * rows.rational.unit(j) for j, u in coefs.items()})
        self.errors, self.distance = {}, fmpq(0)

    def products(self, columns: Sequence[int]) -> list[tuple[fmpq, fmpq]]:
        return [(product, fmpq(0)) for product in self._rows.products(columns, self._residuals)]

    def minimisers(self, ties: Mapping[int, int]) -> SolutionSet:
        """Describe all the minimisers, given that this is one and which columns it leaves tied.

        Raises ValueError unless the selected columns and the non-zero overshoots are independent.
        """
        rows, problem = self._rows, self._rows.rational.problem
        selected = [j for j in self.signs if j not in ties]
        # As in (E3), a free tie must depend on no tie that has a sign.
        columns = [*selected, *sorted(ties, key=lambda j: (problem.penalty.signed[j], j))]
        if problem.options.ridge:  # it leaves only the intercept room to move
            selected = columns = [j for j in selected if j == problem.p]
        kinks = rows.kinks(self._residuals)
        overshoots = {j: self._overshoots[j - rows.first] for j in kinks}
        relations = self._relations(columns, overshoots)
        if not relations.keys().isdisjoint(selected):
            msg = "The selected columns are dependent on the rows that do not overshoot."
            raise ValueError(msg)
        signs = {j: sign for j, sign in {**self.signs, **ties}.items() if j < problem.p}
        known = {**self.values, **overshoots}
        return SolutionSet(signs | kinks, relations, known, {}, rows.budget, hidden=kinks.keys())

    def _relations(
        self, columns: list[int], overshoots: Mapping[int, fmpq]
    ) -> dict[int, dict[int, fmpq]]:
        """Write each column or zero overshoot that depends on earlier ones as their combination.

        A non-zero overshoot takes up whatever is left in its row, so it comes before them all.
        """
        rows, rational = self._rows, self._rows.rational
        table, inside = rows.table(columns), self._overshoots == 0
        resting = [j for j, size in overshoots.items() if not size]
        rows.budget.spend(ENTRY_COST * len(inside) * len(resting))
        alone = np.equal.outer(resting, rows.first + np.flatnonzero(inside)).astype(int)
        matrix = np.vstack([table[:, inside], alone.astype(object)]).T
        rows.budget.spend(rational.solve_cost(columns, len(resting)))
        rows.budget.spend(ENTRY_COST * matrix.size * (len(columns) + 1))
        echelon, rank = fmpq_mat(len(matrix), int(matrix.shape[1]), matrix.ravel().tolist()).rref()
        lines, every = echelon.tolist()[:rank], [*columns, *resting]
        kept = [every[next(place for place, entry in enumerate(line) if entry)] for line in lines]

        unit = {j: rational.unit(j) for j in columns}
        relations = {}
        for place, j in enumerate(every):
            if j not in kept:
                shares = {i: line[place] for i, line in zip(kept, lines, strict=True)}
                null = {i: -share for i, share in shares.items()} | {j: fmpq(1)}
                left = rows.predict({i: null[i] for i in columns if i in null})
                shares |= {i: left[i - rows.first] for i, size in overshoots.items() if size}
                relations[j] = {
                    i: share * unit.get(i, 1) / unit.get(j, 1)
                    for i, share in shares.items()
                    if share
                }
        return relations
