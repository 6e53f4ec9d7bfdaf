"""Tier 2: the user's own numbers as integers, and exact linear algebra on a few columns.

Each column, y and the weights are a vector of integers times a power of two. In those integers
the objective is ``½‖Y − Zu‖² + Σ threshold_j·|u_j| + ½ Σ ridge_j·u_j²``, with ``w_j = unit_j·u_j``.
Nothing here is centred or rounded.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat, fmpz_mat

from ..._model.problem import Problem
from ..._support.arrays import Floats, Indices
from .budget import Budget

_ENTRY_COST = 30
_BLOCK_ENTRIES = 2**20


def exact(value: float) -> fmpq:
    """Read a float as the fraction that it is."""
    return fmpq(*float(value).as_integer_ratio())


def nearest(value: fmpq) -> float:
    """Round to a float, but never a non-zero number to zero."""
    sign = (value > 0) - (value < 0)
    try:
        return int(value.p) / int(value.q) or sign * math.ulp(0.0)
    except OverflowError:
        return sign * math.inf


def round_up(value: fmpq) -> float:
    """Return the least float that is not below a non-negative value."""
    rounded = nearest(value)
    enough = rounded == math.inf or exact(rounded) >= value
    return rounded if enough else math.nextafter(rounded, math.inf)


@dataclass(frozen=True, eq=False)
class IntegerVector:
    """A vector equal to ``scale · entries`` on ``rows`` and to zero elsewhere."""

    rows: Indices
    entries: Any  # int64 where they fit, else Python integers
    scale: fmpq
    bits: int

    @classmethod
    def of(cls, values: Floats, rows: Indices | None = None) -> "IntegerVector":
        """Convert floats, given on all rows or on the listed ones."""
        kept = np.flatnonzero(values)
        rows = kept if rows is None else rows[kept]
        if not kept.size:
            return cls(rows, np.empty(0, dtype=np.int64), fmpq(1), 1)
        fraction, top = np.frexp(values[kept])
        mantissa = np.ldexp(fraction, 53).astype(np.int64)
        trailing = np.frexp(mantissa & -mantissa)[1] - 1
        bottom = top - 53 + trailing
        lowest = int(bottom.min())
        bits = int(top.max()) - lowest
        kind = np.int64 if bits < 63 else object
        entries = (mantissa >> trailing).astype(kind) << (bottom - lowest).astype(kind)
        return cls(rows, entries, fmpq(2) ** lowest, bits)

    def multiple_of(self, other: "IntegerVector") -> int:
        """Return 1 or −1 if the integers are the other's or their negatives, and else 0."""
        if np.array_equal(self.rows, other.rows):
            for sign in (1, -1):
                if np.array_equal(self.entries, sign * other.entries):
                    return sign
        return 0


class RationalProblem:
    """Exact access to a problem. Columns are converted when first used."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.y = IntegerVector.of(problem.y)
        weights = problem.options.sample_weight
        self.weights = IntegerVector.of(np.ones(problem.n) if weights is None else weights)
        self.total = sum(self.weights.entries.tolist())
        self._columns: dict[int, IntegerVector] = {}

    def columns(self, indices: Sequence[int], budget: Budget) -> list[IntegerVector]:
        """Return columns of X, or the intercept's column of ones at index p."""
        X, n = self.problem.X.matrix, self.problem.n
        missing = [j for j in indices if j not in self._columns]
        length = n if isinstance(X, np.ndarray) else X.nnz // X.shape[1]
        budget.spend(len(missing) * _ENTRY_COST * (length + 300))
        for j in missing:
            if j == self.problem.p:
                self._columns[j] = IntegerVector.of(np.ones(n))
            elif isinstance(X, np.ndarray):
                self._columns[j] = IntegerVector.of(X[:, j])
            else:
                part = slice(X.indptr[j], X.indptr[j + 1])
                self._columns[j] = IntegerVector.of(X.data[part], X.indices[part])
        return [self._columns[j] for j in indices]

    def unit(self, j: int) -> fmpq:
        """Return the user's coefficient for ``u_j = 1``, once column j has been converted."""
        return self.y.scale / self._columns[j].scale

    def threshold(self, j: int, lam: float) -> fmpq:
        """Return the weight of ``|u_j|``."""
        weight = self.problem.penalty.weight
        factor = self._factor(j) * (1 if weight is None or j == len(weight) else exact(weight[j]))
        return self.total * exact(lam) * factor / self.y.scale

    def products(
        self, left: Sequence[IntegerVector], right: Sequence[IntegerVector], budget: Budget
    ) -> fmpq_mat:
        """Return the weighted inner products of two lists of vectors."""
        used = self._touched(left) & self._touched(right) & self._touched([self.weights])
        rows = np.flatnonzero(used)
        bits = self._bits(left) + self._bits(right) + 1
        small = bits + len(rows).bit_length() <= 53
        entries, products = len(left) + len(right), len(left) * len(right)
        cost = entries + products // 64 if small else _ENTRY_COST * entries + products * bits // 256
        budget.spend(len(rows) * cost + _ENTRY_COST * products)
        total = fmpz_mat(len(left), len(right))
        step = max(64, _BLOCK_ENTRIES // (entries + 1))
        for first in range(0, len(rows) if products else 0, step):
            block, kind = rows[first : first + step], np.float64 if small else object
            weighted, other = _tabulate(left, block).astype(kind), _tabulate(right, block).T
            if self.problem.options.sample_weight is not None:
                weighted *= _tabulate([self.weights], block).astype(kind)
            if small:  # every partial sum is an integer that a float holds exactly
                total += _integer_matrix((weighted @ other.astype(kind)).astype(np.int64))
            else:
                total += _integer_matrix(weighted) * _integer_matrix(other)
        return fmpq_mat(total)

    def hessian(self, basis: Sequence[int], budget: Budget) -> fmpq_mat:
        """Return the Gram matrix of some columns, with the ridge on its diagonal."""
        budget.require(len(basis) ** 3 * self._bits(self.columns(basis[-4:], budget)))
        columns = self.columns(basis, budget)
        budget.require(self.solve_cost(basis, 1))
        matrix = self.products(columns, columns, budget)
        if self.problem.options.ridge:
            for place, j in enumerate(basis):
                matrix[place, place] += (
                    self.total * exact(self.problem.options.ridge) * self._factor(j) ** 2
                )
        return matrix

    def solve_cost(self, basis: Sequence[int], right_sides: int) -> int:
        """Price an exact solve or elimination on converted columns."""
        k = len(basis)
        bits = self._bits([self._columns[j] for j in basis]) + 26 * bool(self.problem.options.ridge)
        return k * k * (k * (1 + right_sides // 4) * bits + _ENTRY_COST * 10) + 10**5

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


def _integer_matrix(table: Any) -> fmpz_mat:
    return fmpz_mat(len(table), int(table.shape[1]), table.ravel().tolist())


def _tabulate(vectors: Sequence[IntegerVector], rows: Indices) -> Any:
    """Lay the vectors out, one to a row, on the given sorted positions."""
    small = all(vector.entries.dtype != object for vector in vectors)
    table = np.zeros((len(vectors), rows[-1] + 1 - rows[0]), dtype=np.int64 if small else object)
    for line, vector in zip(table, vectors, strict=True):
        part = slice(*np.searchsorted(vector.rows, (rows[0], rows[-1] + 1)))
        line[vector.rows[part] - rows[0]] = vector.entries[part]
    return table[:, rows - rows[0]]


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
        budget.spend(_ENTRY_COST * len(rows) * len(columns))
        matrix = fmpq_mat(_integer_matrix(_tabulate(vectors, rows).T))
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
