"""Fits in floating point alone, for a loss that may have no rigorous bounds."""

import math
from typing import NamedTuple

import numpy as np

from .._model.problem import Problem
from .._search.newton import MAX_STEPS, Objective, minimise
from .._support.arrays import Floats
from .._support.progress import progress
from .._support.warnings import ConvergenceWarning, warn
from .fit import Fit, LassoPath

# A fit whose dual vector is further than this from the subdifferential has not converged, even if
# rounding is to blame.
_DUAL_TOLERANCE = 1e-3


class Descended(NamedTuple):
    """Where the Newton steps ended, in the user's units."""

    coef: Floats
    intercept: float
    dual: Floats
    history: Floats
    converged: bool


class Descender:
    """Solves one problem at any number of penalties, each from the solution before it."""

    def __init__(self, problem: Problem, *, from_zero: bool = False) -> None:
        problem.require_in_range()
        self.problem, self._columns = problem, np.flatnonzero(~problem.penalty.excluded)
        # From the fit of the unpenalised columns alone, no step is taken at lam_max or above.
        self._baseline = np.zeros(len(self._columns))
        if not from_zero:
            free = ~problem.penalty.penalised[self._columns]
            self._baseline[free] = minimise(Objective.of(problem, 1.0, self._columns[free])).coef
        self._start = self._baseline

    def solve(self, lam: float, max_steps: int = MAX_STEPS) -> Descended:
        """Descend at one penalty, and warn unless the optimality conditions are met."""
        problem, scaled, columns = self.problem, self.problem.scaled, self._columns
        objective = Objective.of(problem, scaled.units.scale_lam(lam), columns)
        found = minimise(objective, max_steps, self._start)
        self._start = found.coef
        resolved = found.dual_error <= _DUAL_TOLERANCE
        if found.stationary and not resolved:
            msg = (
                f"At lam={lam:g}, rounding error hides the optimality conditions: the dual vector "
                f"is off by up to {found.dual_error:.2g}, so the signs may be wrong. Use a larger "
                "lam."
            )
            warn(msg, ConvergenceWarning)
        coefs, intercepts = scaled.user_coefs(columns, found.coef[None])
        coef, dual = np.zeros((2, scaled.width))
        coef[columns], dual[columns] = coefs[0], _duals(objective, found.coef)
        history = scaled.user_objectives(np.array(found.history))
        converged = found.stationary and resolved
        return Descended(
            coef[: problem.p], float(intercepts[0]), dual[: problem.p], history, converged
        )

    def lam_max(self) -> float:
        """Return the largest dual at ``lam = 1``, with only the unpenalised columns fitted."""
        problem, columns = self.problem, self._columns
        duals = _duals(Objective.of(problem, 1.0, columns), self._baseline)
        largest = problem.penalty.dual_size(duals, columns).max(initial=0.0)
        lam = float(problem.scaled.units.unscale_lams(largest))
        if lam == math.inf:
            msg = "lam_max is too large for a float; rescale X or y."
            raise OverflowError(msg)
        return lam


def unproved_fit(descender: Descender, lam: float) -> Fit:
    """Solve at one penalty, and vouch for nothing."""
    found, problem = descender.solve(lam), descender.problem
    about = None, problem.names, problem.options, problem.classes
    return Fit(found.coef, found.intercept, lam, found.dual, float(found.history[-1]), *about)


def unproved_path(descender: Descender, lams: Floats) -> LassoPath:
    """Solve at penalties in any order, from the largest down."""
    problem, fit_at = descender.problem, {}
    decreasing = np.unique(lams)[::-1].tolist()
    with progress(len(decreasing), "lasso_path") as advance:
        for lam in decreasing:
            fit_at[lam] = unproved_fit(descender, lam)
            advance(1)
    fits = [fit_at[lam] for lam in lams.tolist()]
    return LassoPath(
        lams,
        np.array([fit.coef for fit in fits]),
        np.array([fit.intercept for fit in fits]),
        np.array([fit.objective for fit in fits]),
        problem.names,
        tuple(fit.dual for fit in fits),
        (None,) * len(fits),
        problem.options,
        problem.classes,
    )


def _duals(objective: Objective, coef: Floats) -> Floats:
    penalised = objective.price > 0
    duals = -objective.gradient(coef) / np.where(penalised, objective.price, 1.0)
    return np.where(penalised, duals, 0.0)
