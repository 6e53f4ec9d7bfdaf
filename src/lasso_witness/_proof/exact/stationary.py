"""The solution restricted to a signed support, known exactly or to within a tiny error."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from types import MappingProxyType

from flint import fmpq, fmpq_mat

from ..._support.arrays import Floats
from .budget import Budget
from .integers import numbers
from .rational import RationalProblem, Y
from .refinement import Equations, Estimate

# Beside the solve's own price, each product with its solution costs this share of it, and this.
_PRODUCT_SHARE, _PRODUCT_COST = 2000, 5000


class Stationary(ABC):
    """The point w* that is stationary with the given signs (0: free) on the given columns.

    Attributes
    ----------
    values, errors
        Its coefficients in the user's units, and bounds on their errors; none if they are exact.
    distance
        A bound on the distance from the residual of ``values`` to that of w*, in scaled units.
    """

    lam: float
    signs: Mapping[int, int]
    values: Mapping[int, fmpq]
    errors: Mapping[int, fmpq]
    distance: fmpq

    @abstractmethod
    def products(self, columns: Sequence[int]) -> list[tuple[fmpq, fmpq]]:
        """Return the columns' products with the residual of w*, each with a bound on its error."""

    def objective(self) -> fmpq | None:
        """Return the objective at ``values`` in the integers' units, if it is a fraction."""
        return None


class Solved(Stationary):
    """Tier 3: w* by an exact solve. Raises ZeroDivisionError if the columns are dependent."""

    def __init__(
        self, rational: RationalProblem, signs: Mapping[int, int], lam: float, budget: Budget
    ) -> None:
        if not rational.problem.squared:
            msg = "Only the squared loss has linear equations to solve."
            raise ValueError(msg)
        self._rational, self._budget = rational, budget
        self.lam, self.signs = lam, MappingProxyType(dict(signs))
        basis = list(signs)
        hessian = rational.hessian(basis, budget)
        self._vectors = rational.columns(basis, budget)
        self._right = rational.gram(basis, [Y], budget)
        for place, j in enumerate(basis):
            self._right[place, 0] -= signs[j] * rational.threshold(j, lam)
        budget.spend(rational.solve_cost(basis, 1))
        self._solution = hessian.solve(self._right) if basis else fmpq_mat(0, 1)
        values = {j: self._solution[i, 0] * rational.unit(j) for i, j in enumerate(basis)}
        self.values, self.errors, self.distance = MappingProxyType(values), {}, fmpq(0)

    def products(self, columns: Sequence[int]) -> list[tuple[fmpq, fmpq]]:
        rational, budget = self._rational, self._budget
        vectors = rational.columns(columns, budget)
        each = rational.solve_cost(list(self.signs), 1) // _PRODUCT_SHARE + _PRODUCT_COST
        budget.spend(len(columns) * each)
        total = rational.gram(columns, [Y], budget)
        # These are not kept: the columns off the support can be too many.
        total -= rational.products(vectors, self._vectors, budget) * self._solution
        return [(product, fmpq(0)) for product in total.entries()]

    def objective(self) -> fmpq:
        squares = self._rational.gram([Y], [Y], self._budget)[0, 0]
        # Stationarity makes the objective linear in the solution.
        return (squares - (self._right.transpose() * self._solution)[0, 0]) / 2


class Refined(Stationary):
    """Tier 2: w* to within the error of one estimate, which may be none."""

    def __init__(
        self, equations: Equations, estimate: Estimate, signs: Mapping[int, int], lam: float
    ) -> None:
        self._equations, self._estimate, self.lam, self.signs = equations, estimate, lam, signs
        units = numbers([equations.rational.unit(j) for j in signs])
        self.values = dict(zip(signs, estimate.coefs * units, strict=True))
        self.distance, self.errors = equations.distance(estimate), {}
        if estimate.rho:
            self.errors = dict(zip(signs, equations.errors(estimate) * units, strict=True))

    @classmethod
    def approach(
        cls, equations: Equations, signs: Mapping[int, int], lam: float, start: Floats
    ) -> Iterator["Refined"]:
        """Yield ever better points; ``signs`` and ``start`` follow the order of the basis."""
        rational = equations.rational
        pull = numbers([sign * rational.threshold(j, lam) for j, sign in signs.items()])
        for estimate in equations.approach(rational.y, pull, start):
            yield cls(equations, estimate, signs, lam)

    def products(self, columns: Sequence[int]) -> list[tuple[fmpq, fmpq]]:
        return self._equations.products(self._estimate, columns)

    def objective(self) -> fmpq | None:
        rational, estimate = self._equations.rational, self._estimate
        if not rational.problem.squared:
            return None
        squares = rational.weigh(estimate.residual) @ estimate.residual
        thresholds = numbers([rational.threshold(j, self.lam) for j in self.signs])
        ridge = self._equations.ridges @ estimate.coefs**2
        penalty: fmpq = thresholds @ abs(estimate.coefs) + ridge * fmpq(1, 2)
        return fmpq(squares, 2 * estimate.denominator**2) + penalty
