"""``refit`` and ``adaptive_lasso``: second stages, which need no irrepresentable condition."""

from __future__ import annotations

from dataclasses import replace
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._fits.assembly import proved_fit
from .._fits.descent import Descender, unproved_fit
from .._fits.fit import Fit
from .._fits.refit import UnpenalisedFit
from .._model.arithmetic import standard_arithmetic
from .._model.existence import require_minimiser
from .._model.losses import Huber, Loss, has_proof
from .._model.penalty import L1
from .._model.problem import Problem
from .._proof.solution import Solution
from .._search.solver import Solver
from .._support.arrays import Floats, GroupsLike, MatrixLike, to_dense
from .._support.inputs import read_coefficients
from .._support.memory import require_room_to_factor
from .._support.results import describe
from .._support.scalars import read_lam, read_non_negative
from .._theory.restricted import DependentColumnsError, factor
from .debiased_result import DebiasedLasso
from .first_stage import INHERITED, lengths, read_second_problem
from .folds import counted_rows
from .lasso_cv import CrossValidation
from .stability_result import StabilitySelection

# A refit has no penalised column, so any penalty gives the same answer.
_ANY_LAM = 1.0
_FEWER_COLUMNS = "keep fewer columns, with a larger threshold or lam, or set ridge above 0."


@standard_arithmetic
def refit(
    X: MatrixLike,
    y: ArrayLike,
    fit: Any,
    threshold: float = 0.0,
    *,
    intercept: bool = INHERITED,
    standardize: bool = INHERITED,
    penalty_weight: ArrayLike | None = INHERITED,
    sample_weight: ArrayLike | None = INHERITED,
    ridge: float = 0.0,
    positive: bool | ArrayLike = INHERITED,
    loss: Loss = INHERITED,
    offset: ArrayLike | None = INHERITED,
    groups: GroupsLike | None = INHERITED,
    multitask: bool = INHERITED,
) -> UnpenalisedFit:
    """Drop a fit's small coefficients, and fit the columns that remain without the penalty.

    For the squared loss this is least squares on those columns, which undoes the lasso's shrinkage.
    With a threshold it is the *thresholded lasso*, which can find the true columns where no penalty
    alone does. Each option but ``ridge`` is that of ``fit`` unless you give it.

    Parameters
    ----------
    X, y : arrays of shapes (n, p) and (n,)
        The data, as for :func:`lasso`. They may be other rows than those of the fit.
    fit : result, fitted estimator, or coefficients
        The first fit, matched to the columns of X by name. Plain coefficients have the default
        options of :func:`lasso`. For the result of :func:`stability_selection` or
        :func:`debiased_lasso`, its ``selected`` columns are fitted.
    threshold : float, default 0
        A column is kept if the size of its ``coef`` is above this. It is in the units of ``coef``,
        even under ``standardize``, so put the columns on one scale if you use it. With groups or
        tasks, it is compared with the Euclidean length of a group's coefficients.
    penalty_weight : array of shape (p,), optional
        A column of weight 0 is always kept, and one of weight ``inf`` never is.
    sample_weight, offset : arrays of shape (n,), optional
        As for :func:`lasso`. They are inherited only from a :class:`Fit` to the same y. If any
        other first stage had them, you must pass them again, or pass None.
    ridge : float, default 0
        The weight of a squared penalty, which makes the solution finite and unique.
    intercept, standardize, positive, loss, groups, multitask
        As for :func:`lasso`.

    Returns
    -------
    UnpenalisedFit
        It predicts and prints as a fit does, and has no certificate.

    Raises
    ------
    ValueError
        If there is no unique solution, as when the columns are dependent, or no finite one, as when
        they separate two classes.

    See Also
    --------
    adaptive_lasso : Let a second lasso drop the small coefficients.

    Examples
    --------
    >>> import lasso_witness as lw
    >>> X, y = [[2, 0, 0], [0, 2, 0], [0, 0, 2], [0, 0, 0]], [6, -4, 1, 0]
    >>> fit = lw.lasso(X, y, lam=0.25)
    >>> fit.coef
    array([ 2.75, -1.75,  0.25])
    >>> lw.refit(X, y, fit, threshold=0.5).coef
    array([ 3., -2.,  0.])
    """
    threshold = read_non_negative(threshold, "threshold")
    fit = fit.fit if isinstance(fit, CrossValidation) else fit
    problem = read_second_problem(
        X,
        y,
        fit,
        "fit",
        intercept=intercept,
        standardize=standardize,
        penalty_weight=penalty_weight,
        sample_weight=sample_weight,
        ridge=ridge,
        positive=positive,
        loss=loss,
        offset=offset,
        groups=groups,
        multitask=multitask,
    )
    kept = lengths(problem, _first_coefficients(problem, fit, threshold)) > threshold
    kept = (kept | ~problem.penalty.penalised[: problem.p]) & ~problem.penalty.excluded[: problem.p]
    # With no penalty left, groups no longer tie their columns together.
    found = _solve_unpenalised(_with_weights(problem, np.where(kept, 0.0, np.inf), groups=None))
    about = problem.names, problem.options, problem.classes, problem.task_names
    return UnpenalisedFit(found.coef, found.intercept, threshold, found.objective, *about)


@standard_arithmetic
def adaptive_lasso(
    X: MatrixLike,
    y: ArrayLike,
    lam: float,
    pilot: Any,
    *,
    intercept: bool = INHERITED,
    standardize: bool = INHERITED,
    penalty_weight: ArrayLike | None = INHERITED,
    sample_weight: ArrayLike | None = INHERITED,
    ridge: float = 0.0,
    positive: bool | ArrayLike = INHERITED,
    loss: Loss = INHERITED,
    offset: ArrayLike | None = INHERITED,
    groups: GroupsLike | None = INHERITED,
    multitask: bool = INHERITED,
) -> Fit:
    r"""Solve a lasso that charges each column in inverse proportion to a first estimate of it.

    With the pilot's coefficients :math:`w^0`, the penalty is

    .. math:: \lambda \sum_j v_j \frac{|w_j|}{|w_j^0|} ,

    and a column with :math:`w_j^0 = 0` is left out. Large coefficients are hardly shrunk and small
    ones pay dearly, so this can find the true columns where no plain lasso does. Each option but
    ``ridge`` is that of ``pilot`` unless you give it.

    Parameters
    ----------
    X, y : arrays of shapes (n, p) and (n,)
        The data, as for :func:`lasso`.
    lam : float
        The penalty :math:`\lambda > 0`. It has the units of the loss, and not those of the pilot's
        penalty. With orthogonal columns of unit variance and least squares as the pilot, it drops
        the coefficients below :math:`\sqrt\lambda`.
    pilot : result, fitted estimator, or coefficients
        The first estimate, matched to the columns of X by name. It may come from the same rows, and
        should miss no true column. Plain coefficients have the default options of :func:`lasso`.
    standardize : bool, optional
        The ratios above have no units, so for single columns this changes only the ridge.
    penalty_weight : array of shape (p,), optional
        The :math:`v_j` above. A column of weight 0 stays unpenalised whatever the pilot says. If
        the pilot is itself an adaptive fit, pass None to start from equal weights again.
    sample_weight, offset : arrays of shape (n,), optional
        As for :func:`lasso`. They are inherited only from a :class:`Fit` to the same y. If any
        other pilot had them, you must pass them again, or pass None.
    groups, multitask
        As for :func:`lasso`. Each group's term of the penalty is divided by the length of the
        pilot's coefficients in that group, measured in the same way.
    intercept, ridge, positive, loss
        As for :func:`lasso`.

    Returns
    -------
    Fit
        A fit of :func:`lasso`, whose ``options`` hold the new ``penalty_weight``. Its certificate
        is about those rounded weights, and says nothing of the pilot.

    See Also
    --------
    refit : Drop the small coefficients with a threshold.

    Examples
    --------
    >>> import lasso_witness as lw
    >>> X, y = [[2, 0, 0], [0, 2, 0], [0, 0, 2], [0, 0, 0]], [8, -4, 1, 0]
    >>> fit = lw.adaptive_lasso(X, y, 1, pilot=[4, -2, 0.5])
    >>> fit.coef
    array([ 3.75, -1.5 ,  0.  ])
    >>> print(fit.certificate.status, fit.options.penalty_weight)
    proved [0.25 0.5  2.  ]
    """
    lam = read_lam(lam)
    pilot = pilot.fit if isinstance(pilot, CrossValidation) else pilot
    if isinstance(pilot, StabilitySelection | DebiasedLasso):
        msg = (
            f"pilot is a {type(pilot).__name__}, which has no coef; pass a fit, such as "
            "refit(X, y, pilot)."
        )
        raise TypeError(msg)
    problem = read_second_problem(
        X,
        y,
        pilot,
        "pilot",
        intercept=intercept,
        standardize=standardize,
        penalty_weight=penalty_weight,
        sample_weight=sample_weight,
        ridge=ridge,
        positive=positive,
        loss=loss,
        offset=offset,
        groups=groups,
        multitask=multitask,
    )
    weights = _adaptive_weights(problem, problem.read_coefficients(pilot, "pilot"))
    weighted = _with_weights(problem, weights)
    if not has_proof(problem.loss):
        return unproved_fit(Descender(weighted), lam)
    return proved_fit(Solver(weighted), lam)


def _first_coefficients(problem: Problem, fit: Any, threshold: float) -> Floats:
    """Return the coefficients of a fit, or 1 for each column that a selection holds."""
    if not isinstance(fit, StabilitySelection | DebiasedLasso):
        return problem.read_coefficients(fit, "fit")
    if threshold:
        msg = f"fit is a {type(fit).__name__}, which has no coef to compare; leave threshold out."
        raise ValueError(msg)
    chosen: object = dict.fromkeys(fit.selected, 1.0)
    if fit.feature_names is None:  # then its columns are matched as those of a fit without names
        p = len(fit.frequency if isinstance(fit, StabilitySelection) else fit.estimate)
        chosen = SimpleNamespace(coef=np.bincount(fit.support, minlength=p))
    return read_coefficients(chosen, "fit", problem.p, problem.names)


def _adaptive_weights(problem: Problem, pilot: Floats) -> Floats:
    """Divide the problem's weights by the pilot's sizes, as the penalty measures them."""
    groups, scale = problem.penalty.groups, problem.penalty.scale
    weights = problem.options.penalty_weight
    if weights is None:
        weights = np.ones(problem.p) if groups is None else np.sqrt(groups.sizes)[groups.of]
    with np.errstate(all="ignore"):
        sizes = lengths(problem, pilot if scale is None else (pilot.T * scale).T)
        adapted = np.where(weights == 0, 0.0, weights / sizes)
    usable = (weights > 0) & (weights < np.inf) & (sizes > 0)
    if (lost := usable & ~((adapted > 0) & (adapted < np.inf))).any():
        msg = (
            f"pilot is so large or small in {describe(problem.names, int(lost.argmax()))} that no "
            "float can hold its weight; rescale the data, or set that coefficient to 0."
        )
        raise ValueError(msg)
    return np.where(weights == np.inf, np.inf, adapted)


def _with_weights(problem: Problem, weights: Floats, **changes: Any) -> Problem:
    options = replace(problem.options, penalty_weight=weights, **changes)
    return replace(problem, options=options, penalty=L1(problem.p, options, problem.penalty.scale))


def _solve_unpenalised(problem: Problem) -> Solution | Fit:
    """Return the one minimiser of a problem whose columns are all free or excluded, or raise."""
    if not problem.options.ridge:
        _require_independent(problem)
    try:
        require_minimiser(problem)
    except ValueError as error:
        cause = str(error).rpartition(";")[0]
        msg = f"The refit has no finite solution. {cause}; {_FEWER_COLUMNS}"
        raise ValueError(msg) from None
    if not has_proof(problem.loss):
        return unproved_fit(Descender(problem), _ANY_LAM)
    found = Solver(problem).solve(_ANY_LAM).at(_ANY_LAM)
    if found.certificate.unique is False and type(problem.loss) is Huber:
        msg = (
            "The refit has no unique solution, because too few residuals are below Huber's delta "
            "to fix the coefficients; use a larger delta."
        )
        raise ValueError(msg)
    if not found.certificate.unique:
        msg = f"The refit is too close to having no unique, finite solution; {_FEWER_COLUMNS}"
        raise ValueError(msg)
    return found


def _require_independent(problem: Problem) -> None:
    """Refuse columns that are dependent to within rounding, which would then decide the answer."""
    columns, rows = problem.penalty.unpenalised, counted_rows(problem)
    count = np.count_nonzero(rows)
    included = ", the intercept included," if problem.options.intercept else ""
    if len(columns) > count:
        cause = f"it has {len(columns)} coefficients{included} and only {count} rows"
    else:
        require_room_to_factor(problem.n, len(columns))
        # The entries were rounded before any centring, so the columns are taken as they were given.
        block = to_dense(problem.scaled.X.gather(columns, np.zeros(problem.p))).T[rows]
        try:
            factor(block, columns)
        except DependentColumnsError as error:
            column = describe(problem.names, error.column)
            cause = f"{column} is a combination of the other kept columns{included.rstrip(',')}"
        else:
            return
    msg = f"The refit has no unique solution, because {cause}; {_FEWER_COLUMNS}"
    raise ValueError(msg)
