"""One fold of a cross-validation: its fits on the training rows, and their errors on the rest."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .._fits.descent import Descender
from .._model.arithmetic import standard_arithmetic
from .._model.checked_loss import CheckedLoss
from .._model.losses import excess_loss, has_proof
from .._model.problem import Problem
from .._model.units import times_power
from .._proof.solution import Solution
from .._search.solver import Solver
from .._support.arrays import Floats, Indices, Matrix, to_dense
from .._support.progress import progress
from .folds import Fold, training_problem
from .least_norm import LeastNorm
from .tall_paths import fits_on_path, has_few_knots


class FoldErrors(NamedTuple):
    """A fold's mean deviance at each penalty, and the penalty and reason of each unproved fit."""

    errors: Floats
    unproved: list[tuple[float, str]]


class _Fits(NamedTuple):
    """Some fits, whose coefficients are zero outside ``columns``. Each task of each has a row."""

    lams: Floats
    columns: Indices
    coefs: Floats
    intercepts: Floats
    doubt: str | None = None  # why the proof failed, if it did


class _TestRows(NamedTuple):
    """The rows to score. ``ones`` is the intercept's column, and y has a row for each task."""

    X: Matrix
    ones: Floats
    y: Floats
    weights: Floats
    total: float


@standard_arithmetic
def fold_errors(problem: Problem, fold: Fold, lams: Floats) -> FoldErrors:
    """Score the test rows at each penalty, in the scaled problem's units."""
    scaled, test = problem.scaled, _test_rows(problem, fold, len(lams))
    error_at: dict[float, float] = {}
    unproved = []
    for fits in _fits_along(training_problem(problem, fold), lams):
        predictions = test.X[:, fits.columns] @ fits.coefs.T + np.outer(test.ones, fits.intercepts)
        predictions = predictions.T.reshape(len(fits.lams), *test.y.shape)
        if scaled.units.y:
            predictions = times_power(predictions, -scaled.units.y)
        predictions -= np.reshape(scaled.y_shift, (-1, 1)) * test.ones
        if scaled.offset is not None:
            predictions += scaled.offset[fold.test]
        means = _deviances(problem, test.y, predictions).mean(axis=1) @ test.weights / test.total
        # A prediction that overflows is as bad as can be, and must not win as a NaN.
        means[np.isnan(means)] = np.inf
        error_at.update(zip(fits.lams.tolist(), means, strict=True))
        if fits.doubt is not None:
            unproved.append((fits.lams.item(), fits.doubt))
    return FoldErrors(np.array([error_at[lam] for lam in lams.tolist()]), unproved)


@standard_arithmetic
def count_selected(problem: Problem, lams: Floats) -> Indices:
    """Return how many columns, or groups if they have labels, each penalty selects."""
    groups, tasks = problem.penalty.groups, len(problem.scaled.tasks)
    count_at = {}
    for fits in _fits_along(problem, lams):
        by_fit = fits.coefs.reshape(len(fits.lams), tasks, len(fits.columns))
        members = fits.columns if groups is None else groups.of[fits.columns]
        for lam, coefs in zip(fits.lams.tolist(), by_fit, strict=True):
            count_at[lam] = len(set(members[coefs.any(axis=0)].tolist()))
    return np.array([count_at[lam] for lam in lams.tolist()], dtype=np.intp)


def require_separate_rows(problem: Problem) -> None:
    """Refuse a user's loss whose rows have no terms of their own."""
    if has_proof(problem.loss):
        return
    loss = CheckedLoss(problem.loss, problem.y, problem.scaled.row_weight, problem.options.offset)
    if loss.hessian(np.zeros(problem.n)).ndim == 2:
        msg = (
            f"Cross-validation is not offered for {loss.name}, whose hessian is a matrix: its rows "
            "are coupled, so none can be left out. Call lasso_path on parts of your own choice."
        )
        raise ValueError(msg)


def _test_rows(problem: Problem, fold: Fold, penalties: int) -> _TestRows:
    """Return a fold's test rows, or a few rows with the same sum of squared errors for any fit."""
    scaled, X, ones = problem.scaled, problem.X.stored[fold.test], np.ones(len(fold.test))
    y, weights = scaled.tasks[:, fold.test], scaled.weigh(np.ones(problem.n))[fold.test]
    if has_few_knots(problem, len(fold.test), penalties):
        columns = np.vstack([ones, to_dense(X).T, y]) * np.sqrt(weights)
        R = np.asarray(np.linalg.qr(columns.T, mode="r"))
        if np.isfinite(R).all():
            return _TestRows(R[:, 1:-1], R[:, 0], R[:, -1:].T, np.ones(len(R)), weights.sum())
    return _TestRows(X, ones, y, weights, weights.sum())


def _deviances(problem: Problem, y: Floats, predictions: Floats) -> Floats:
    """Score predictions that are indexed by fit, task and test row."""
    loss = problem.scaled.loss
    if has_proof(loss):
        return 2 * excess_loss(loss, predictions, y)
    own = CheckedLoss(loss, y[0])
    return np.array([[2 * own.values(prediction)] for prediction in predictions[:, 0]])


def _fits_along(problem: Problem, lams: Floats) -> Iterator[_Fits]:
    """Solve at each distinct penalty, a batch at a time and in no promised order."""
    decreasing = np.unique(lams)[::-1]
    solve = _least_norm_fits if has_proof(problem.loss) else _descended_fits
    with progress(len(decreasing), "penalties") as advance:
        for fits in solve(problem, decreasing):
            yield fits
            advance(len(fits.lams))


def _least_norm_fits(problem: Problem, lams: Floats) -> Iterator[_Fits]:
    if has_few_knots(problem, problem.n, len(lams)) and (on_path := fits_on_path(problem, lams)):
        yield _Fits(lams[on_path.proved], on_path.columns, on_path.coefs, on_path.intercepts)
        lams = lams[~on_path.proved]
        if not lams.size:
            return
    least_norm = LeastNorm(problem)
    for found in Solver(problem).solve_many(lams):
        if isinstance(found, Solution):
            doubt = None if found.certificate else found.certificate.reason
            yield _one_fit(found.lam, *least_norm.of(found), doubt)
        else:  # whatever is proved in a batch is unique
            yield _Fits(found.lams, found.columns, found.coefs, found.intercepts)


def _descended_fits(problem: Problem, lams: Floats) -> Iterator[_Fits]:
    descender = Descender(problem)
    for lam in lams.tolist():
        found = descender.solve(lam)
        yield _one_fit(lam, found.coef, found.intercept)


def _one_fit(lam: float, coef: Floats, intercept: float, doubt: str | None = None) -> _Fits:
    by_task = np.atleast_2d(coef.T)
    used = np.flatnonzero(by_task.any(axis=0))
    return _Fits(np.array([lam]), used, by_task[:, used], np.atleast_1d(intercept), doubt)
