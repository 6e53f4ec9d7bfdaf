"""``certify``: judge anyone's coefficients."""

import math
from collections.abc import Callable
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from .._model.problem import read_problem
from .._proof.certificate import Certificate, Status, unproved
from .._proof.comparison import compare
from .._proof.exact.budget import Budget, TooCoarseError, WorkLimitError
from .._proof.floating import enclosure as rounding
from .._proof.floating.working_set import MAX_COLUMNS
from .._proof.solution import Minimiser
from .._search.solver import Prover
from .._support.arrays import Floats, MatrixLike
from .._support.inputs import read_coefficients
from .._support.results import describe
from .._support.scalars import read_lam
from .._support.warnings import UndecidedWarning, warn

Answer = TypeVar("Answer")


def certify(
    X: MatrixLike,
    y: ArrayLike,
    lam: float,
    coef: ArrayLike,
    *,
    intercept: bool = False,
    standardize: bool = False,
    penalty_weight: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    ridge: float = 0.0,
) -> Certificate:
    """Prove or refute that some exact minimiser has the signs of ``coef``.

    Only the signs are judged, and a coefficient of 1e-17 is selected like any other. How close
    the values are is reported as ``coef_error``.

    Parameters
    ----------
    X, y, lam
        The problem, as for :func:`lasso`.
    coef : array of shape (p,)
        Coefficients from any solver, in the units of the data and without the intercept.
    intercept, standardize, penalty_weight, sample_weight, ridge
        As for :func:`lasso`. scikit-learn's ``Lasso`` fits an intercept by default, so its
        coefficients need ``intercept=True``.

    Returns
    -------
    Certificate
        "proved", "refuted" or, with an :class:`UndecidedWarning`, "undecided".

    Examples
    --------
    >>> import lasso_witness as lw
    >>> X, y = [[2, 0, 0], [0, 2, 0], [0, 0, 2], [0, 0, 0]], [6, -4, 1, 0]
    >>> print(lw.certify(X, y, 1, [1.99, -1, 0]).status)
    proved
    >>> lw.certify(X, y, 1, [2, -1, 1e-17]).reason
    'Complementary slackness fails in column 2: ...'
    """
    lam = read_lam(lam)
    problem = read_problem(
        X,
        y,
        intercept=intercept,
        standardize=standardize,
        penalty_weight=penalty_weight,
        sample_weight=sample_weight,
        ridge=ridge,
    )
    claimed = read_coefficients(coef, "coef", problem.p, problem.names)
    with np.errstate(all="ignore"):
        prover = Prover(problem)
        found = prover.minimise(lam)
        certificate = ask(prover, lam, found, lambda known: compare(problem, known, claimed))
        certificate = certificate or _refute(prover, lam, claimed)
    if certificate is None:
        certificate = found.undecided(problem)
        warn(f"The signs are neither proved nor refuted. {certificate.reason}", UndecidedWarning)
    return certificate


def ask(
    prover: Prover, lam: float, found: Minimiser, question: Callable[[Minimiser], Answer]
) -> Answer | None:
    """Answer a question about all minimisers, solving exactly if an enclosure is too coarse."""
    if found.errors is None:
        return None
    try:
        try:
            return question(found)
        except TooCoarseError:
            return question(prover.ties.pivot(lam, found.coef, Budget()))
    except WorkLimitError:
        return None


def _refute(prover: Prover, lam: float, claimed: Floats) -> Certificate | None:
    """Run the witness on the claimed signs, which may fail clearly though the optimum is open."""
    problem, floats, working_set = prover.problem, prover.floats, prover.working_set
    signs = np.sign(np.append(claimed, 0.0)[: floats.width]) * floats.penalty.penalised
    missing = np.setdiff1d(np.flatnonzero(signs), working_set.columns)
    if len(working_set) + len(missing) > MAX_COLUMNS:
        return None
    working_set.add(missing)
    signs = signs[working_set.columns]
    basis = (signs != 0) | ~floats.penalty.penalised[working_set.columns]
    sigma = rounding.smallest_eigenvalue(working_set, basis, 2.0**-8)
    if not 0 < sigma < math.inf:
        return None
    point = working_set.evaluate(
        floats.units.scale_lams(np.array([lam])), np.zeros((1, len(signs)))
    )
    point, enclosure = prover.enclose(prover.refine(point, basis, signs), basis, signs, sigma)
    broken = rounding.contradiction(floats, point, basis, signs, enclosure)
    if broken is None:
        return None
    column = describe(problem.names, broken[0])
    reason = (
        f"The sign condition fails in {column}: stationarity on this support reverses its sign."
        if broken[1]
        else f"Dual feasibility fails in {column}: on this support its dual exceeds 1 in size."
    )
    return unproved(Status.REFUTED, reason, problem.penalty.scale)
