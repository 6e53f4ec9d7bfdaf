"""One fold of a cross-validation: its fits on the training rows, and their errors on the rest."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._fits.lasso import lasso_path
from .._model.deviations import deviations
from .._model.operators import as_operator
from .._model.problem import Problem, read_problem
from .._model.units import times_power
from .._support.arrays import Floats, Indices
from .._support.inputs import NamedMatrix, read_matrix
from .._support.progress import progress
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


def fold_errors(problem: Problem, fold: Fold, lams: Floats) -> Floats:
    """Return the mean squared test error at each penalty, in the scaled problem's unit of y."""
    coefs, intercepts = _fit(problem, fold.train, lams)
    used, scaled = np.flatnonzero(coefs.any(axis=0)), problem.scaled
    weights = scaled.weigh(np.ones(problem.n))[fold.test]
    with np.errstate(all="ignore"):
        residuals = problem.X.matrix[fold.test][:, used] @ coefs[:, used].T
        residuals += intercepts
        residuals -= problem.y[fold.test, None]
        if scaled.units.y:
            residuals = times_power(residuals, -scaled.units.y)
        errors: Floats = weights @ np.square(residuals, out=residuals) / weights.sum()
    # A prediction that overflows is as bad as can be, and must not win as a NaN.
    return np.where(np.isnan(errors), np.inf, errors)


def _fit(problem: Problem, rows: Indices, lams: Floats) -> tuple[Floats, Floats]:
    """Return the coefficients and intercepts of least norm on some rows, one for each penalty."""
    X = NamedMatrix(read_matrix(problem.X.matrix[rows], check_finite=False)[0], problem.names)
    y, options = problem.y[rows], _options_on(problem, rows, X)
    path = lasso_path(X, y, lams, **options)
    ambiguous = [i for i, certificate in enumerate(path.certificates) if not certificate.unique]
    if not ambiguous:
        return path.coefs, path.intercepts
    least_norm = LeastNorm(read_problem(X, y, **options))
    coefs, intercepts = path.coefs.copy(), path.intercepts.copy()
    with progress(len(ambiguous), "least norm") as advance:
        for i in ambiguous:
            coefs[i], intercepts[i] = least_norm.of(path[i])
            advance(1)
    return coefs, intercepts


def _options_on(problem: Problem, rows: Indices, X: NamedMatrix) -> dict[str, Any]:
    """Restrict the options to some rows, which are those of X."""
    given = problem.options
    weights = None if given.sample_weight is None else given.sample_weight[rows]
    options = {**given, "sample_weight": weights}
    if given.standardize and not given.intercept:
        # A column that is constant in these rows alone is held at zero, as with an intercept.
        constant = deviations(as_operator(X.matrix), weights) == 0
        if constant.any():
            usual = 1.0 if given.penalty_weight is None else given.penalty_weight
            options["penalty_weight"] = np.where(constant, np.inf, usual)
    return options
