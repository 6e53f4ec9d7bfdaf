"""Tier 2 for a smooth loss: exact predictions, and residuals far beyond floating point. (S5)."""

import math
from collections.abc import Iterator, Mapping, Sequence
from types import MappingProxyType

import numpy as np
from flint import fmpq

from ..._model.rigorous import PRECISION
from ..._model.rounding import GROW
from ..._support.arrays import Floats
from ..floating.smooth import CurvedBasis
from .budget import Budget, WorkLimitError
from .integers import IntegerVector, Numbers, exact, nearest, numbers, over_one_denominator
from .rational import RationalProblem
from .refinement import Equations, Estimate
from .stationary import Stationary

_RESIDUAL_COST = 20 * PRECISION  # of one row's residual in ball arithmetic


class SmoothEquations(Equations):
    """Stationarity on a basis, where the residuals are the loss's slopes at the predictions."""

    def __init__(self, rational: RationalProblem, basis: CurvedBasis, budget: Budget) -> None:
        super().__init__(rational, basis, budget)
        scaled, self._curved = rational.problem.scaled, basis
        self._rows = rational.weights.rows
        self._y = [exact(value) for value in scaled.y[self._rows].tolist()]
        offset = np.zeros(scaled.n) if scaled.offset is None else scaled.offset
        self._offset = numbers([exact(value) for value in offset[self._rows].tolist()])

    def approach(self, target: IntegerVector, pull: Numbers, start: Floats) -> Iterator[Estimate]:
        """Yield only the estimates whose whole enclosure lies inside the windows."""
        basis = self._curved
        for estimate in super().approach(target, pull, start):
            predictions = np.array([nearest(value) for value in self._predict(estimate.coefs)])
            centres = basis.predictions[self._rows]
            moved = (np.abs(predictions - centres) + np.spacing(np.abs(predictions))).max()
            radius = nearest(estimate.rho / exact(basis.sigma))
            if (moved + basis.leverage * radius) * GROW < basis.window:
                yield estimate

    def distance(self, estimate: Estimate) -> fmpq:
        steepness = exact(math.sqrt(self._curved.steepest) * GROW)
        return super().distance(estimate) * steepness + estimate.noise

    def _residual(self, coefs: Numbers, wanted: Numbers) -> tuple[Numbers, int, fmpq]:
        scaled = self.rational.problem.scaled
        self._budget.spend(_RESIDUAL_COST * len(self._rows))
        found = self._curved.working_set.loss.precise_residuals(self._predict(coefs), self._y)
        if found is None:
            raise WorkLimitError
        residual = np.zeros(scaled.n, dtype=object)
        residual[self._rows], denominator = over_one_denominator(numbers(found.residuals))
        return residual, denominator, found.error * exact(math.sqrt(scaled.total) * GROW)

    def _predict(self, coefs: Numbers) -> Numbers:
        whole, denominator = over_one_denominator(coefs)
        return self._matrix.times(whole)[self._rows] * fmpq(1, denominator) + self._offset


class Baseline(Stationary):
    """The fit of an intercept alone, or of nothing, for a loss whose residual is y minus a mean.

    That mean is a fraction although the intercept is not, so every product is exact. (S6).
    ``values`` and ``distance`` are those of tier 1's enclosure, which shows that the fit exists.
    """

    def __init__(
        self,
        rational: RationalProblem,
        mean_at_zero: fmpq,
        values: Mapping[int, fmpq],
        distance: fmpq,
        lam: float,
        budget: Budget,
    ) -> None:
        self._rational, self._budget = rational, budget
        self.lam, self.signs = lam, MappingProxyType(dict.fromkeys(values, 0))
        self.values, self.errors, self.distance = values, {}, distance
        problem = rational.problem
        self._y, [self._ones] = (
            IntegerVector.of(problem.scaled.y),
            rational.columns([problem.p], budget),
        )
        self._mean = mean_at_zero
        if values:
            total = rational.products([self._ones], [self._y], budget)[0, 0] * self._y.scale
            self._mean = total / rational.total

    def products(self, columns: Sequence[int]) -> list[tuple[fmpq, fmpq]]:
        rational, budget = self._rational, self._budget
        vectors = rational.columns(columns, budget)
        sums = rational.products(vectors, [self._y, self._ones], budget).tolist()
        return [(with_y * self._y.scale - total * self._mean, fmpq(0)) for with_y, total in sums]
