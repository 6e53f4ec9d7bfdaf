"""Divide the rows into folds, and restrict a problem to the training rows of one."""

from collections.abc import Iterable
from dataclasses import replace
from numbers import Number
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._model.deviations import deviations
from .._model.existence import require_minimiser
from .._model.operators import as_operator
from .._model.problem import Problem, assemble
from .._support.arrays import Indices, Mask
from .._support.classes import read_labels
from .._support.groups import number_groups
from .._support.inputs import read_matrix
from .._support.memory import require_memory
from .._support.scalars import read_count

NO_FOLD = -1


class Fold(NamedTuple):
    """The rows to fit, and the rows to predict."""

    train: Indices
    test: Indices


def assign_folds(problem: Problem, folds: Any, rng: np.random.Generator) -> Indices:
    """Return each row's fold, from their number or from labels. A row of no weight is in none.

    Folds are numbered in the order of their first rows.
    """
    if isinstance(folds, Number) or getattr(folds, "ndim", None) == 0:
        labels = _deal(problem, read_count(folds, "folds", minimum=2), rng)
    elif isinstance(folds, str) or not np.iterable(folds):
        msg = (
            f"folds must be a number, or one label for each row, got {type(folds).__name__}; "
            "for a splitter from scikit-learn, use estimators.LassoCV."
        )
        raise TypeError(msg)
    else:
        labels = read_labels(folds, problem.n, name="folds")[counted_rows(problem)]
    numbers, distinct = number_groups(labels.tolist())
    if len(distinct) < 2:
        msg = "folds has one label in all the rows that count; give at least two."
        raise ValueError(msg)
    fold_of = np.full(problem.n, NO_FOLD, dtype=np.intp)
    fold_of[counted_rows(problem)] = numbers
    return fold_of


def leave_each_out(fold_of: Indices) -> list[Fold]:
    """Make each fold in turn the test rows, and the other folds the training rows."""
    rows = np.flatnonzero(fold_of != NO_FOLD)
    require_room_for_folds(int(fold_of.max()) + 1, len(rows))
    tests = (fold_of[rows] == number for number in range(fold_of.max() + 1))
    return [Fold(rows[~test], rows[test]) for test in tests]


def require_room_for_folds(count: int, rows: int) -> None:
    """Refuse folds whose lists of rows would not fit in memory."""
    require_memory(count * rows, f"Listing the rows of {count} folds", "use fewer folds")


def read_folds(problem: Problem, splits: Iterable[tuple[ArrayLike, ArrayLike]]) -> list[Fold]:
    """Turn pairs of row numbers or masks into folds, but for those whose test rows weigh 0."""
    counted, rows = counted_rows(problem), np.arange(problem.n)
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


def training_problem(problem: Problem, fold: Fold) -> Problem:
    """Return the same problem on a fold's training rows, standardised by those alone."""
    given, rows = problem.options, fold.train
    matrix, _ = read_matrix(problem.X.stored[rows], check_finite=False, stream=True)
    weights = None if given.sample_weight is None else given.sample_weight[rows]
    offset = None if given.offset is None else given.offset[rows]
    options = replace(given, sample_weight=weights, offset=offset)
    if given.standardize and not given.intercept:
        # A column that is constant in these rows alone is held at zero, as with an intercept.
        constant = deviations(as_operator(matrix), weights) == 0
        if constant.any():
            penalty = problem.penalty
            usual = 1.0 if penalty.weight is None else penalty.weight
            held = constant | penalty.excluded
            options = replace(options, penalty_weight=np.where(held, np.inf, usual))
    restricted = assemble(matrix, problem.y[rows], problem.names, options, problem.classes)
    try:
        require_minimiser(restricted)
    except ValueError as error:
        msg = f"A fold cannot be fitted, although all the rows can. In that fold: {error}"
        raise ValueError(msg) from error
    return restricted


def counted_rows(problem: Problem) -> Mask:
    """Mark the rows whose weight is not 0."""
    weights = problem.options.sample_weight
    return np.ones(problem.n, dtype=bool) if weights is None else weights > 0


def _deal(problem: Problem, count: int, rng: np.random.Generator) -> Indices:
    """Shuffle the rows that count and deal them out like cards, one class after the other."""
    y = problem.y[counted_rows(problem)]
    if count > len(y):
        msg = f"folds is {count}, but only {len(y)} rows count; use no more folds than rows."
        raise ValueError(msg)
    order = rng.permutation(len(y))
    if problem.classes is not None:
        order = order[np.argsort(y[order], kind="stable")]
    return np.argsort(order) % count
