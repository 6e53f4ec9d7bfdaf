"""Choose the penalty by cross-validation, in a way that no order of the columns changes.

The error of a prediction is its deviance, which for the squared loss is the squared error.
"""

import math
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from joblib import Parallel, delayed

from .._model.problem import Problem
from .._model.units import times_power
from .._support.arrays import Floats
from .._support.progress import Supervisor, progress
from .folds import Fold, fold_errors

Rule: TypeAlias = Literal["min", "1se"]

# Mean errors that agree to this share are equal, or rounding would choose between them.
_SAME_ERROR = 1e-9
# An open grid grows to this share of its largest penalty at most. Much further down, the lasso
# would select columns to fit the rounding errors in y.
_LOWEST_SHARE = 1e-12


@dataclass(frozen=True, eq=False)
class Choice:
    """The chosen penalty, all those tried, and each one's mean deviance in each fold."""

    lam: float
    lams: Floats
    errors: Floats


def read_rule(rule: Rule) -> Rule:
    """Validate the name of a rule."""
    if rule not in ("min", "1se"):
        msg = f"rule must be 'min' or '1se', got {rule!r}."
        raise ValueError(msg)
    return rule


def choose_penalty(
    problem: Problem,
    folds: list[Fold],
    lams: Floats,
    *,
    rule: Rule,
    open_ended: bool,
    n_jobs: int | None,
) -> Choice:
    """Cross-validate decreasing penalties.

    An ``open_ended`` grid is geometric, and is continued for as long as its last penalty wins.
    """
    needed = 2 if rule == "1se" else 1
    if len(folds) < needed:
        msg = f"cv gives {len(folds)} folds with test rows; rule={rule!r} needs {needed}."
        raise ValueError(msg)
    errors, steps = _errors(problem, folds, lams, n_jobs), lams[1:] / lams[0]
    while open_ended and steps.size and _end_wins(errors):
        further = lams[-1] * steps
        # The factor leaves room for rounding in a grid that ends on the limit.
        if further[-1] <= lams[0] * _LOWEST_SHARE / 2:
            break
        lams = np.concatenate([lams, further])
        errors = np.vstack([errors, _errors(problem, folds, further, n_jobs)])
    best = _first_within(errors, 0.0)
    if rule == "1se":
        best = _first_within(errors, float(errors[best].std(ddof=1)) / math.sqrt(len(folds)))
    units = problem.scaled.units
    return Choice(float(lams[best]), lams, times_power(errors, units.y + units.residual))


def _first_within(errors: Floats, allowance: float) -> int:
    """Return the place of the largest penalty whose mean error is that close to the least."""
    mean = errors.mean(axis=1)
    return int(np.argmax(mean <= mean.min() * (1 + _SAME_ERROR) + allowance))


def _end_wins(errors: Floats) -> bool:
    return _first_within(errors, 0.0) == len(errors) - 1


def _errors(problem: Problem, folds: list[Fold], lams: Floats, n_jobs: int | None) -> Floats:
    """Return the test errors, with a row for each penalty and a column for each fold."""
    threads = Parallel(n_jobs=n_jobs, require="sharedmem", return_as="generator")
    columns = []
    with progress(len(folds), "cross-validation") as advance, Supervisor() as supervisor:
        task = delayed(supervisor.run)
        for column in threads(task(fold_errors, problem, fold, lams) for fold in folds):
            columns.append(column)
            advance(1)
    return np.column_stack(columns)
