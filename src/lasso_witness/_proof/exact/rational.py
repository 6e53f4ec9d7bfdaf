"""The user's own numbers as integers, and exact linear algebra on a few columns.

Each column, y and the weights are a vector of integers times a power of two. In those integers
the objective is ``½‖Y − Zu‖² + Σ threshold_j·|u_j| + ½ Σ ridge_j·u_j²``, with ``w_j = unit_j·u_j``.
Nothing here is centred or rounded. For a smooth loss, its sum takes the place of the first term.
"""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat

from ..._model.problem import Problem
from .budget import Budget
from .integers import ENTRY_COST, IntegerVector, Numbers, exact
from .products import integer_matrix, tabulate, weighted_products

Y = -1  # stands for y among the columns of `RationalProblem.gram`
# Rows of the Gram matrix that lack no more than so many entries are completed together.
_FEW_MISSING = 4
_COLUMN_OVERHEAD = 300  # converting any column costs as much as this many entries
_RIDGE_BITS = 26  # what a ridge on the diagonal adds to the length of an entry, in effect


def _remember(method: Callable[[Any, int], fmpq]) -> Callable[[Any, int], fmpq]:
    """Keep a column's number for the next penalty, for no longer than the problem lives."""

    @wraps(method)
    def remembered(self: "RationalProblem", j: int) -> fmpq:
        key = method.__name__, j
        if key not in self._remembered:
            self._remembered[key] = method(self, j)
        return self._remembered[key]

    return remembered


class RationalProblem:
    """Exact access to a problem. Columns are converted when first used."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        units, offset = problem.scaled.units, problem.options.offset
        self.y = IntegerVector.of(problem.y.ravel())
        if problem.squared and offset is not None:
            self.y = self.y.minus(IntegerVector.of(offset.ravel()), offset.size)
        # The user's prediction and residual for an integer 1. A smooth loss keeps its scaled ones.
        self.prediction_unit = self.y.scale if problem.squared else fmpq(2) ** units.y
        self.residual_unit = self.y.scale if problem.squared else fmpq(2) ** units.residual
        weights = problem.options.sample_weight
        self.weights = IntegerVector.of(np.ones(problem.n) if weights is None else weights)
        self.total = sum(self.weights.entries.tolist())
        self._columns: dict[int, IntegerVector] = {}
        # The factor by which the scaled problem's objective exceeds this one's.
        user_unit = self.prediction_unit * self.residual_unit * self.weights.scale
        self.objective_to_scaled = user_unit / fmpq(2) ** (
            units.row_weight + units.y + units.residual
        )
        self._remembered: dict[tuple[str, int], fmpq] = {}
        self._gram: dict[int, dict[int, fmpq]] = {}

    def columns(self, indices: Sequence[int], budget: Budget) -> list[IntegerVector]:
        """Return columns of X, or the intercept's column of ones at index p.

        The methods that take one column's index need it to have been returned here.
        """
        X = self.problem.X
        missing = [j for j in indices if j not in self._columns]
        budget.spend(len(missing) * ENTRY_COST * (int(X.fill * X.n) + _COLUMN_OVERHEAD))
        for j in missing:
            rows, values = (None, np.ones(X.n)) if j == X.p else X.column(j)
            self._columns[j] = IntegerVector.of(values, rows)
        return [self._columns[j] for j in indices]

    def unit(self, j: int) -> fmpq:
        """Return the user's coefficient for ``u_j = 1``."""
        return self.prediction_unit / self._columns[j].scale

    def threshold(self, j: int, lam: float) -> fmpq:
        """Return the weight of ``|u_j|``."""
        return exact(lam) * self._l1_weight(j)

    def squared_threshold(self, j: int, lam: float) -> fmpq:
        """Return the square of that weight, in which a group's default weight is exactly √size."""
        problem, square = self.problem, self.threshold(j, lam) ** 2
        groups, weight = problem.penalty.groups, problem.penalty.weight
        if square and groups and weight is not None and problem.options.penalty_weight is None:
            square *= int(groups.sizes[groups.of[j]]) / exact(weight[j]) ** 2
        return square

    def ridge(self, j: int) -> fmpq:
        """Return the weight of ``u_j²/2``."""
        ridge = self.problem.options.ridge
        if not ridge:
            return fmpq(0)
        in_units = exact(ridge) * self.prediction_unit / self.residual_unit
        return self.total * in_units * self._factor(j) ** 2

    def size(self, j: int, product: fmpq) -> fmpq:
        """Return what must not pass the threshold, if a column with this product is to stay out."""
        return product if self.problem.penalty.is_positive(j) else abs(product)

    def weigh(self, vector: Numbers) -> Numbers:
        """Multiply a vector of n integers by the rows' weights."""
        if self.problem.options.sample_weight is None:
            return vector
        return vector * self.weights.spread(self.problem.n)

    def products(
        self, left: Sequence[IntegerVector], right: Sequence[IntegerVector], budget: Budget
    ) -> fmpq_mat:
        """Return the weighted inner products of two lists of vectors."""
        used = self._touched(left) & self._touched(right) & self._touched([self.weights])
        weights = None if self.problem.options.sample_weight is None else self.weights
        return fmpq_mat(weighted_products(left, right, weights, np.flatnonzero(used), budget))

    def gram(self, left: Sequence[int], right: Sequence[int], budget: Budget) -> fmpq_mat:
        """Return the products of columns, or of `Y`, and keep them for the next penalty."""
        self.columns([j for j in (*left, *right) if j != Y], budget)

        def vectors(indices: Sequence[int]) -> list[IntegerVector]:
            return [self.y if j == Y else self._columns[j] for j in indices]

        wanted = set(right)
        lacking = {i: wanted - self._gram.setdefault(i, {}).keys() for i in left}
        nearly_done = [i for i in left if 0 < len(lacking[i]) <= _FEW_MISSING]
        for rows in (nearly_done, [i for i in left if len(lacking[i]) > _FEW_MISSING]):
            if rows:
                others = list(set().union(*(lacking[i] for i in rows)))
                found = self.products(vectors(rows), vectors(others), budget)
                for i, line in zip(rows, found.tolist(), strict=True):
                    self._gram[i].update(zip(others, line, strict=True))
        return fmpq_mat(len(left), len(right), [self._gram[i][j] for i in left for j in right])

    def hessian(self, basis: Sequence[int], budget: Budget) -> fmpq_mat:
        """Return the Gram matrix of some columns, with the ridge on its diagonal."""
        budget.require(len(basis) ** 3 * self._bits(self.columns(basis[-4:], budget)))
        self.columns(basis, budget)
        budget.require(self.solve_cost(basis, 1))
        matrix = self.gram(basis, basis, budget)
        if self.problem.options.ridge:
            for place, j in enumerate(basis):
                matrix[place, place] += self.ridge(j)
        return matrix

    def solve_cost(self, basis: Sequence[int], right_sides: int) -> int:
        """Price an exact solve or elimination on converted columns."""
        k = len(basis)
        bits = self._bits([self._columns[j] for j in basis]) + (
            _RIDGE_BITS if self.problem.options.ridge else 0
        )
        return k * k * (k * (1 + right_sides // 4) * bits + ENTRY_COST * 10) + 10**5

    @_remember
    def to_scaled(self, j: int) -> fmpq:
        """Return the scaled problem's coefficient for ``u_j = 1``."""
        exponent = self.problem.scaled.units.coef_exponents(np.array([j])).item()
        return self.unit(j) / fmpq(2) ** exponent

    @_remember
    def norm(self, j: int) -> fmpq:
        """Return the scaled problem's ``N_j`` times `to_scaled`."""
        return exact(self.problem.scaled.norm[j]) * self.to_scaled(j)

    @_remember
    def shift(self, j: int) -> fmpq:
        """Return what the scaled problem subtracts from a column, in the column's integers."""
        scaled = self.problem.scaled
        if scaled.shift is None or j == scaled.p:
            return fmpq(0)
        return exact(scaled.shift[j]) * self.to_scaled(j) / self.to_scaled(scaled.p)

    @_remember
    def _l1_weight(self, j: int) -> fmpq:
        weight = self.problem.penalty.weight
        factor = self._factor(j) * (1 if weight is None or j == len(weight) else exact(weight[j]))
        return self.total * factor / self.residual_unit

    def _factor(self, j: int) -> fmpq:
        """Return ``d_j`` in the integers' units; the intercept has none."""
        if j == self.problem.p:
            return fmpq(0)
        scale = self.problem.penalty.scale
        return (1 if scale is None else exact(scale[j])) / self._columns[j].scale

    def _bits(self, vectors: Sequence[IntegerVector]) -> int:
        return max((vector.bits for vector in vectors), default=1) + self.weights.bits // 2

    def _touched(self, vectors: Sequence[IntegerVector]) -> Any:
        mask = np.zeros(self.problem.n, dtype=bool)
        for vector in vectors:
            mask[vector.rows] = True
        return mask


def reduce_columns(
    rational: RationalProblem, columns: Sequence[int], budget: Budget
) -> tuple[list[int], dict[int, dict[int, fmpq]]]:
    """Split columns into independent ones, earliest first, and the rest.

    Each of the rest is returned as a combination of the independent ones, in the user's units.
    """
    vectors = rational.columns(columns, budget)
    if rational.problem.options.ridge or not columns:
        return list(columns), {}
    # The columns and their Gram matrix have one null space: eliminate on the smaller.
    leaders = list(columns[: rational.problem.n])
    if len(columns) > len(leaders):
        rows = rational.weights.rows
        budget.spend(ENTRY_COST * len(rows) * len(columns))
        matrix = fmpq_mat(integer_matrix(tabulate(vectors, rows).T))
    else:
        matrix = rational.hessian(columns, budget)
    budget.spend(rational.solve_cost(leaders, len(columns) - len(leaders)))
    echelon, rank = matrix.rref()
    lines = echelon.tolist()[:rank]
    kept = [columns[next(place for place, entry in enumerate(line) if entry)] for line in lines]
    independent = set(kept)
    return kept, {
        j: {
            i: line[place] * rational.unit(i) / rational.unit(j)
            for i, line in zip(kept, lines, strict=True)
            if line[place]
        }
        for place, j in enumerate(columns)
        if j not in independent
    }
