"""Among many minimisers, the one of least ℓ2 norm, which no order of the columns favours.

All minimisers agree on the rows that were fitted, but not on new rows. They differ by a null
vector of the tied columns, and keep the signs of the dual. The norm is the one that ``ridge``
penalises, so this minimiser is the limit as the ridge vanishes: it leaves out the intercept, and
under ``standardize`` it measures each coefficient in its column's standard deviations.
"""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import nnls

from .._fits.certify import certify
from .._fits.fit import Fit
from .._fits.lasso import lasso
from .._model.problem import Problem, read_problem
from .._model.units import exponent_of, times_power
from .._proof.certificate import Status
from .._support.arrays import Floats, Indices, Mask, MatrixLike
from .._support.warnings import UndecidedWarning
from .null_space import find_dependences

# A dual this close to its bound counts as tied; it is far above the dual's rounding error.
_TIED = 1e-9
# Signs may be broken by this share of the largest coefficient. Without such slack, rounding could
# leave no feasible point where the constraints pin a coefficient at zero from both sides.
_SLACK = 1e-13
# A coefficient below this share of its group's largest is what rounding leaves of a zero.
_DUST = 1e-11


def least_norm_fit(X: MatrixLike, y: ArrayLike, lam: float, **options: Any) -> Fit:
    """Solve the lasso, and prove the signs of its minimiser of least norm.

    If those cannot be proved, the result is the fit that `lasso` gives, with its own certificate.
    """
    fit = lasso(X, y, lam, **options)
    if fit.certificate.unique is not False:
        return fit
    coef, intercept = LeastNorm(read_problem(X, y, **options)).of(fit)
    with warnings.catch_warnings(action="ignore", category=UndecidedWarning):
        certificate = certify(X, y, lam, coef, **options)
    if certificate.status is not Status.PROVED:
        return fit
    return replace(fit, coef=coef, intercept=intercept, certificate=certificate)


class LeastNorm:
    """Moves fits of one problem to the minimiser of least norm, in floating point."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        # Neighbouring penalties often tie the same columns, so the latest analysis is kept.
        self._tied: Indices | None = None
        self._groups: list[_Group] = []

    def of(self, fit: Fit) -> tuple[Floats, float]:
        """Return the coefficients and the intercept."""
        problem, units = self._problem, self._problem.scaled.units
        with np.errstate(all="ignore"):
            tied = self._tied_columns(fit)
            if self._tied is None or not np.array_equal(tied, self._tied):
                self._tied, self._groups = tied, self._analyse(tied)
            signs = np.where(problem.penalty.penalised[: problem.p], np.sign(fit.dual), 0.0)
            if problem.penalty.positive is not None:
                signs[problem.penalty.positive[: problem.p]] = 1.0
            coef, change = fit.coef.copy(), 0.0
            for group in self._groups:
                columns, exponents = group.columns, units.coef_exponents(group.columns)
                before = times_power(coef[columns], -exponents)
                after = group.shortest(before, signs[columns])
                coef[columns] = times_power(after, exponents)
                change += float(group.means @ (before - after))
        return coef, fit.intercept + float(times_power(change, units.y))

    def _tied_columns(self, fit: Fit) -> Indices:
        """Return the columns that some minimiser may use."""
        p, penalty = self._problem.p, self._problem.penalty
        free = ~(penalty.penalised | penalty.excluded)[:p]
        dual = np.abs(fit.dual)
        if penalty.positive is not None:
            dual = np.where(penalty.positive[:p], fit.dual, dual)
            resting = np.flatnonzero(free & penalty.positive[:p] & (fit.coef == 0))
            if resting.size:
                free[resting] = self._orthogonal_to_residual(resting, fit)
        return np.flatnonzero(free | (fit.coef != 0) | (penalty.penalised[:p] & (dual > 1 - _TIED)))

    def _orthogonal_to_residual(self, columns: Indices, fit: Fit) -> Mask:
        """Mark the unpenalised columns at zero that their sign constraint is not holding there."""
        scaled, support = self._problem.scaled, fit.support
        coef = times_power(fit.coef[support], -scaled.units.coef_exponents(support))
        residual = scaled.y - scaled.combine(support, coef[None])
        if scaled.shift is not None:
            residual -= scaled.weigh(residual).sum() / scaled.total
        noise = _TIED * float(scaled.bound_norms(residual)[0]) + _SLACK * scaled.y_norm
        products: Floats = scaled.correlate(residual)[0, columns] / scaled.norm[columns]
        return np.abs(products) <= noise

    def _analyse(self, tied: Indices) -> "list[_Group]":
        if not tied.size:
            return []
        scaled, scale = self._problem.scaled, self._problem.penalty.scale
        found = find_dependences(scaled, tied)
        if not found.vectors.shape[1]:
            return []
        # What one unit of each scaled coefficient adds to the norm, up to a common factor.
        exponents = scaled.units.coef_exponents(tied) - scaled.units.y
        sizes = times_power(np.ones(len(tied)) if scale is None else scale[tied], exponents)
        return [
            _Group(tied[at], vectors / found.lengths[at, None], sizes[at], found.means[at])
            for at, vectors in found.groups()
        ]


class _Group:
    """Columns between which weight can move, along the columns of ``directions``."""

    def __init__(self, columns: Indices, directions: Floats, sizes: Floats, means: Floats) -> None:
        self.columns, self.means = columns, means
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
    residual: Floats = system @ nnls(system, target, maxiter=30 * len(h))[0] - target
    return -residual[:-1] / float(residual[-1])
