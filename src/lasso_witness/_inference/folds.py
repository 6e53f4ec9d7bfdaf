"""One fold of a cross-validation: its fits on the training rows, and their errors on the rest."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._model.arithmetic import standard_arithmetic
from .._model.deviations import deviations
from .._model.existence import require_minimiser
from .._model.losses import excess_loss
from .._model.operators import as_operator
from .._model.problem import Problem, assemble
from .._model.units import times_power
from .._proof.solution import Solution
from .._search.solver import Solver
from .._support.arrays import Floats, Indices
from .._support.inputs import read_matrix
from .._support.progress import progress
from .._support.warnings import UndecidedWarning, warn
from .least_norm import LeastNorm


class Fold(NamedTuple):
    """The rows to fit, and the rows to predict."""

    train: Indices
    test: Indices


def read_folds(problem: Problem, splits: Iterable[tuple[ArrayLike, ArrayLike]]) -> list[Fold]:
    """Turn pairs of row numbers or masks into folds, but for those whose test rows weigh 0."""
    weights, rows = problem.options.sample_weight, np.arange(problem.n)
    counted = np.ones(problem.n, dtype=bool) if weights is None else weights > 0
    folds = []
    for number, split in enumerate(splits):
        train, test = (rows[np.asarray(part)] if np.size(part) else rows[:0] for part in split)
        if not counted[test].any():
            continue
        if not counted[train].any():
            msg = f"Fold {number} of cv has no training rows; give every fold at least one."
            if train.size:
                msg = (
                    f"sample_weight is 0 in all {len(train)} training rows of fold {number} of cv; "
                    "drop the rows of weight 0 before fitting, so that the folds divide the rest."
                )
            raise ValueError(msg)
        folds.append(Fold(train, test[counted[test]]))
    return folds


@standard_arithmetic
def fold_errors(problem: Problem, fold: Fold, lams: Floats) -> Floats:
    """Return the mean deviance of the test rows at each penalty, in the scaled problem's units."""
    scaled, X = problem.scaled, problem.X.matrix[fold.test]
    y, weights = scaled.y[fold.test, None], scaled.weigh(np.ones(problem.n))[fold.test]
    errors: dict[float, float] = {}
    for fits in _least_norm_fits(_restricted(problem, fold.train), np.unique(lams)[::-1]):
        predictions = X[:, fits.columns] @ fits.coefs.T
        predictions += fits.intercepts
        if scaled.units.y:
            predictions = times_power(predictions, -scaled.units.y)
        predictions -= scaled.y_shift
        if scaled.offset is not None:
            predictions += scaled.offset[fold.test, None]
        means = 2 * (weights @ excess_loss(scaled.loss, predictions, y)) / weights.sum()
        # A prediction that overflows is as bad as can be, and must not win as a NaN.
        errors.update(
            zip(fits.lams.tolist(), np.where(np.isnan(means), np.inf, means), strict=True)
        )
    return np.array([errors[lam] for lam in lams.tolist()])


class _Fits(NamedTuple):
    """Some fits, one to a row, whose coefficients are zero outside ``columns``."""

    lams: Floats
    columns: Indices
    coefs: Floats
    intercepts: Floats


def _least_norm_fits(problem: Problem, lams: Floats) -> Iterator[_Fits]:
    """Solve at strictly decreasing penalties, a batch at a time, and warn of any left unproved."""
    least_norm, unproved = LeastNorm(problem), []
    with progress(len(lams), "fold") as advance:
        for found in Solver(problem).solve_many(lams):
            if isinstance(found, Solution):
                coef, intercept = least_norm.of(found)
                used = np.flatnonzero(coef)
                fits = _Fits(np.array([found.lam]), used, coef[None, used], np.array([intercept]))
                if not found.certificate:
                    unproved.append((found.lam, found.certificate.reason))
            else:  # whatever is proved in a batch is unique
                fits = _Fits(found.lams, found.columns, found.coefs, found.intercepts)
            yield fits
            advance(len(fits.lams))
    if unproved:
        lam, reason = unproved[0]
        message = f"{len(unproved)} of a fold's {len(lams)} fits are not proved, as at lam={lam:g}."
        warn(f"{message} {reason}", UndecidedWarning)


def _restricted(problem: Problem, rows: Indices) -> Problem:
    """Return the same problem on some of the rows, standardised by those alone."""
    given = problem.options
    matrix, _ = read_matrix(problem.X.matrix[rows], check_finite=False)
    weights = None if given.sample_weight is None else given.sample_weight[rows]
    offset = None if given.offset is None else given.offset[rows]
    options = replace(given, sample_weight=weights, offset=offset)
    if given.standardize and not given.intercept:
        # A column that is constant in these rows alone is held at zero, as with an intercept.
        constant = deviations(as_operator(matrix), weights) == 0
        if constant.any():
            usual = 1.0 if given.penalty_weight is None else given.penalty_weight
            options = replace(options, penalty_weight=np.where(constant, np.inf, usual))
    restricted = assemble(matrix, problem.y[rows], problem.names, options, problem.classes)
    try:
        require_minimiser(restricted)
    except ValueError as error:
        msg = f"A fold of cv cannot be fitted, although all the rows can. In that fold: {error}"
        raise ValueError(msg) from None
    return restricted
