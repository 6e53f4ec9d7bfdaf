"""The exact solution restricted to a basis and signs, and its optimality in the whole problem."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from flint import fmpq, fmpq_mat

from ..._model.rounding import GROW
from ..._support.arrays import Floats
from ..floating.enclosure import dual_bounds, residual_error
from ..floating.working_set import WorkingSet
from ..solution import Minimiser, require_representable
from .budget import Budget
from .rational import RationalProblem, exact, nearest, reduce_columns, round_up
from .solution_set import SolutionSet


class Restricted:
    """The stationary point with the given signs (0: unpenalised) on the given columns.

    Raises ZeroDivisionError if the columns are dependent.
    """

    def __init__(
        self, rational: RationalProblem, signs: Mapping[int, int], lam: float, budget: Budget
    ) -> None:
        self.rational, self.signs, self.lam, self._budget = rational, dict(signs), lam, budget
        basis = list(signs)
        hessian = rational.hessian(basis, budget)
        self._vectors = rational.columns(basis, budget)
        self._right = rational.products(self._vectors, [rational.y], budget)
        for place, j in enumerate(basis):
            self._right[place, 0] -= signs[j] * rational.threshold(j, lam)
        budget.spend(rational.solve_cost(basis, 1))
        self._solution = hessian.solve(self._right) if basis else fmpq_mat(0, 1)
        self.values = {j: self._solution[i, 0] * rational.unit(j) for i, j in enumerate(basis)}

    def products(self, columns: Sequence[int]) -> list[fmpq]:
        """Return the exact products of columns with the residual, in the integers' units."""
        rational, budget = self.rational, self._budget
        vectors = rational.columns(columns, budget)
        budget.spend(len(columns) * (rational.solve_cost(list(self.signs), 1) // 2000 + 5000))
        total = rational.products(vectors, [rational.y], budget)
        total -= rational.products(vectors, self._vectors, budget) * self._solution
        return list(total.entries())

    def screen(self, working_set: WorkingSet) -> tuple[Floats, Floats]:
        """Return every dual in floating point, and an upper bound on the exact one's size."""
        floats = working_set.floats
        basis = np.array(list(self.values), dtype=np.intp)
        working_set.include(basis)
        exponents = floats.units.coef_exponents(basis).tolist()
        scaled = {
            j: value / fmpq(2) ** exponent
            for (j, value), exponent in zip(self.values.items(), exponents, strict=True)
        }
        if floats.shift is not None:
            moved = sum(exact(floats.shift[j]) * w for j, w in scaled.items() if j < floats.p)
            scaled[floats.p] += moved - exact(floats.y_shift)
        coefs = np.array([[nearest(scaled.get(j, fmpq(0))) for j in working_set.columns.tolist()]])
        point = working_set.evaluate(floats.units.scale_lams(np.array([self.lam])), coefs)
        # Rounding the coefficients is one of the spare roundings in the residual's bound.
        radius = residual_error(floats, point) + floats.product_error * point.residual_norm
        upper = dual_bounds(floats, point, float(radius[0]) * GROW)
        upper[basis] = 0.0
        return point.dual[0], upper

    def objective(self) -> float:
        """Return the objective's value, which stationarity makes linear in the solution."""
        rational = self.rational
        squares = rational.products([rational.y], [rational.y], self._budget)[0, 0]
        explained = (self._right.transpose() * self._solution)[0, 0]
        return nearest((squares - explained) * rational.y.scale**2 / (2 * rational.total))


def check(
    point: Restricted, working_set: WorkingSet, budget: Budget
) -> Minimiser | tuple[int, int]:
    """Prove a restricted solution optimal, or return a violating column and its dual's sign."""
    rational, floats, p = point.rational, working_set.floats, point.rational.problem.p
    if any(sign * point.values[j] <= 0 for j, sign in point.signs.items() if sign):
        msg = "Only a restricted solution that has its own signs can be checked."
        raise ValueError(msg)
    dual, upper = point.screen(working_set)
    margin = 1 - float(upper.max(where=upper < 1, initial=0.0))
    unsure = np.flatnonzero(upper >= 1)
    unsure = unsure[np.argsort(-np.abs(dual[unsure]), kind="stable")].tolist()
    ties: dict[int, int] = {}
    # The likeliest violators go first, so a point that is not optimal is turned away cheaply.
    for columns in filter(None, (unsure[:64], unsure[64:])):
        worst: tuple[fmpq, int, int] | None = None
        for j, product in zip(columns, point.products(columns), strict=True):
            threshold, sign = rational.threshold(j, point.lam), (product > 0) - (product < 0)
            slack = threshold - abs(product)
            if slack < 0:
                ratio = threshold / abs(product)
                worst = (ratio, j, sign) if worst is None else min(worst, (ratio, j, sign))
            elif slack == 0:
                ties[j] = sign
            dual[j] = nearest(product / threshold) if threshold else 0.0
            if threshold:
                margin = min(margin, math.nextafter(nearest(slack / threshold), 0.0))
        if worst is not None:
            return worst[1:]

    values = {j: value for j, value in point.values.items() if j < p}
    coef, errors = np.zeros(p), np.zeros(p)
    coef[list(values)] = [nearest(value) for value in values.values()]
    require_representable(rational.problem, coef)
    errors[list(values)] = [round_up(abs(exact(coef[j]) - value)) for j, value in values.items()]
    dual[~floats.penalty.penalised] = 0.0
    dual[list(point.signs)] = list(point.signs.values())
    others = None
    if ties:
        # Unpenalised ties go first, so that they depend on no penalised tie.
        tied = sorted(ties, key=lambda j: (floats.penalty.penalised[j], j))
        relations = reduce_columns(rational, [*point.signs, *tied], budget)[1]
        signs = {j: sign for j, sign in (point.signs | ties).items() if j < p}
        others = SolutionSet(signs, relations, values, {}, budget)
    intercept = nearest(point.values.get(p, fmpq(0)))
    objective = point.objective()
    return Minimiser(
        coef, intercept, objective, dual[:p], errors, margin, exact=True, ties=ties, others=others
    )
