"""Among many minimisers, the one of least ℓ2 norm, which no order of the columns favours.

All minimisers agree on the rows that were fitted, but not on new rows. They differ by a null
vector of the tied columns, and keep the signs of the dual. The norm is the one that ``ridge``
penalises, so this minimiser is the limit as the ridge vanishes: it leaves out the intercept, and
under ``standardize`` it measures each coefficient in its column's standard deviations.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import scipy
from numpy.typing import ArrayLike

from .._fits.assembly import proved_fit
from .._fits.fit import Fit
from .._model.arithmetic import standard_arithmetic
from .._model.problem import Problem, read_problem
from .._model.units import exponent_of, times_power
from .._proof.solution import Solution
from .._search.solver import Solver
from .._support.arrays import Floats, MatrixLike
from .null_space import find_dependences

# Signs may be broken by this share of the largest coefficient. Without such slack, rounding could
# leave no feasible point where the minimisers all but coincide.
_SLACK = 1e-13
# A coefficient below this share of its group's largest is what rounding leaves of a zero.
_DUST = 1e-11
# Ten times SciPy's default, since ties make for many steps of no length.
_STEPS_A_CONSTRAINT = 30


@standard_arithmetic
def least_norm_fit(X: MatrixLike, y: ArrayLike, lam: float, **options: Any) -> Fit:
    """Solve the lasso, and prove the signs of its minimiser of least norm.

    If those cannot be proved, the result is the fit that `lasso` gives, with its own certificate.
    """
    return proved_fit(_LeastNormSolver(read_problem(X, y, **options)), lam)


class _LeastNormSolver(Solver):
    def solve(self, lam: float) -> Solution:
        found = super().solve(lam)
        if found.certificate.unique is not False:
            return found
        coef, intercept = LeastNorm(self.problem).of(found)
        certificate = self.verifier.certify(found, coef)
        if not certificate:
            return found
        # The evidence was about the other minimiser.
        return replace(
            found, coef=coef, intercept=intercept, certificate=certificate, evidence=None
        )


class LeastNorm:
    """Moves solutions of one problem to the minimiser of least norm, in floating point."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        # Neighbouring penalties share most of their groups, so the latest ones are kept.
        self._groups: dict[tuple[int, ...], _Group] = {}

    def of(self, found: Solution) -> tuple[Floats, float]:
        """Return the coefficients and the intercept. The proof says which columns can move."""
        problem, units = self._problem, self._problem.scaled.units
        self._groups = {
            columns: self._groups.get(columns) or _Group(problem, columns)
            for columns in (() if found.evidence is None else found.evidence.groups)
        }
        signs = np.where(problem.penalty.penalised[: problem.p], np.sign(found.dual), 0.0)
        if problem.penalty.positive is not None:
            signs[problem.penalty.positive[: problem.p]] = 1.0
        coef, change = found.coef.copy(), 0.0
        for group in self._groups.values():
            before = times_power(coef[group.columns], -group.exponents)
            after = group.shortest(before, signs[group.columns])
            coef[group.columns] = times_power(after, group.exponents)
            change += float(group.means @ (before - after))
        return coef, found.intercept + float(times_power(change, units.y))


class _Group:
    """Columns between which weight can move, with their coefficients in scaled units."""

    def __init__(self, problem: Problem, columns: tuple[int, ...]) -> None:
        self.columns = np.array(columns, dtype=np.intp)
        self.exponents = problem.scaled.units.coef_exponents(self.columns)
        directions, self.means = find_dependences(problem.scaled, self.columns)
        # What one unit of each scaled coefficient adds to the norm, up to a common factor.
        scale = problem.penalty.scale
        sizes = times_power(
            np.ones(len(columns)) if scale is None else scale[self.columns],
            self.exponents - problem.scaled.units.y,
        )
        self._sizes = times_power(sizes, -exponent_of(sizes))
        self._basis = np.linalg.qr(directions * self._sizes[:, None])[0]

    def shortest(self, coef: Floats, signs: Floats) -> Floats:
        """Move to the least norm that keeps ``signs * coef >= 0``."""
        start = coef * self._sizes
        unit = np.abs(start).max()
        if unit == 0:
            return coef
        start /= unit
        point = start - self._basis @ (start @ self._basis)
        if np.any(signs * point < -_SLACK):
            step = _least_distance(signs[:, None] * self._basis, -signs * point - _SLACK)
            point += self._basis @ step
        point[(np.abs(point) < _DUST) | (signs * point < 0)] = 0.0
        shortest: Floats = point * unit / self._sizes
        return shortest


def _least_distance(G: Floats, h: Floats) -> Floats:
    """Return the shortest ``t`` with ``G @ t >= h``, which must exist.

    The dual of this problem is non-negative least squares, whose residual is parallel to (t, −1).
    """
    system = np.vstack([G.T, h])
    target = np.zeros(len(system))
    target[-1] = 1.0
    multipliers, _ = scipy.optimize.nnls(system, target, maxiter=_STEPS_A_CONSTRAINT * len(h))
    residual: Floats = system @ multipliers - target
    return -residual[:-1] / float(residual[-1])
