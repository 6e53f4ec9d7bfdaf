"""Conditions on a design, or on its covariance, under which the lasso recovers a support."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .._fits.proximal_newton import rescale
from .._model.operators import as_operator
from .._model.rounding import rounding_level
from .._model.units import times_power
from .._support.arrays import Floats, Indices, Matrix, MatrixLike, Names, to_dense
from .._support.inputs import read_matrix, read_per_column
from .._support.matrices import read_covariance
from .._support.progress import progress
from .._support.results import Result, Table, describe, label, listing, public
from .._support.scalars import read_switch
from .._support.supports import read_support
from .geometry import (
    Geometry,
    geometry,
    require_geometry,
)
from .restricted import DependentColumnsError

_BLOCK_ENTRIES = 2**22
# `diagnose` leaves out coherence, which compares all pairs of columns, past this many operations.
_MAX_COHERENCE_WORK = 1e11


@public("lasso_witness.conditions")
@dataclass(frozen=True, eq=False, repr=False)
class Condition(Result):
    """One condition of a diagnosis.

    Attributes
    ----------
    name : str
    value : float
        NaN where it is undefined or was not computed.
    requirement : str
        What the value must be, such as ``"< 1"``.
    holds : bool or None
        None where there is no value. A value on its limit to within rounding does not hold.
    column : int or None
        The column that attains the value, and so breaks the condition if it fails.
    reason : str
    """

    name: str
    value: float
    requirement: str
    holds: bool | None
    column: int | None
    reason: str

    def __bool__(self) -> bool:
        return bool(self.holds)

    def _table(self) -> Table:
        facts = [("value", self.value), ("needs", self.requirement)]
        return Table(f"{self.name}: {_verdict(self)}", facts=facts, notes=[self.reason])


@public("lasso_witness.conditions")
@dataclass(frozen=True, eq=False, repr=False)
class Diagnosis(Result):
    """Which recovery conditions hold for a signed support, in floating point.

    Attributes
    ----------
    eigenvalue, irrepresentable, incoherence, coherence : Condition
        From the weakest to the strongest. Each implies the one before it (coherence does so for
        columns of equal length).
    signed, worst_case : ndarray, shape (p,)
        Each column's noiseless dual coordinate for the true signs, and its largest size over all
        signs. NaN on the support, and everywhere if the support's columns are dependent.
    support : ndarray of int
    feature_names : tuple of str or None
    """

    eigenvalue: Condition
    irrepresentable: Condition
    incoherence: Condition
    coherence: Condition
    signed: Floats
    worst_case: Floats
    support: Indices
    feature_names: Names

    def _table(self) -> Table:
        names = self.feature_names
        conditions = (self.eigenvalue, self.irrepresentable, self.incoherence, self.coherence)

        def row(condition: Condition) -> tuple[object, ...]:
            column = "-" if condition.column is None else label(names, condition.column)
            verdict = _verdict(condition)
            return condition.name, condition.value, condition.requirement, verdict, column

        return Table(
            "Recovery conditions",
            facts=[("support", listing(names, self.support))],
            header=("condition", "value", "needs", "verdict", "column"),
            rows=[row(condition) for condition in conditions],
            notes=[condition.reason for condition in conditions],
        )


def coherence(X: MatrixLike, *, covariance: bool = False) -> float:
    r"""Return the largest absolute cosine between two columns.

    .. math:: \mu = \max_{i \ne j} \frac{|x_i^\top x_j|}{\|x_i\|_2 \|x_j\|_2}

    For columns of equal length, mutual incoherence on any :math:`k` of them is at most
    :math:`k\mu/(1 - (k-1)\mu)`, which is below 1 if :math:`\mu < 1/(2k - 1)`. Zero columns are
    ignored. The cost is of order :math:`np^2`, in blocks of bounded memory.

    Parameters
    ----------
    X : array_like or sparse matrix, shape (n, p)
    covariance : bool, default False
        Whether ``X`` is a (p, p) covariance matrix instead of a design.

    Examples
    --------
    >>> from lasso_witness import conditions
    >>> round(conditions.coherence([[1, 0, 3], [0, 1, 4]]), 12)
    0.8
    """
    return _closest_pair(_read(X, covariance)[0], covariance)[0]


def mutual_incoherence(X: MatrixLike, support: ArrayLike, *, covariance: bool = False) -> float:
    r"""Return :math:`\|X_{S^c}^\top X_S (X_S^\top X_S)^{-1}\|_\infty`, written :math:`1 - \gamma`.

    This is the largest value of `irrepresentable` over all signs. Below 1, the noiseless lasso
    recovers every vector on the support for small ``lam``.

    Parameters
    ----------
    X : array_like or sparse matrix, shape (n, p)
    support : array_like
        Column indices, column names or a boolean mask. The columns must be independent.
    covariance : bool, default False
        Whether ``X`` is a (p, p) covariance matrix instead of a design.

    Examples
    --------
    >>> from lasso_witness import conditions
    >>> conditions.mutual_incoherence([[1, 0, 0.5], [0, 1, -0.25]], [0, 1])
    0.75
    """
    matrix, names, _ = _read(X, covariance)
    columns = np.sort(read_support(support, matrix.shape[1], names))
    measured = require_geometry(matrix, columns, names, covariance=covariance)
    return float(measured.row_sums.max(initial=0.0))


def irrepresentable(X: MatrixLike, truth: ArrayLike, *, covariance: bool = False) -> float:
    r"""Return :math:`\|X_{S^c}^\top X_S (X_S^\top X_S)^{-1} \operatorname{sign} w^*_S\|_\infty`.

    Below 1, the noiseless lasso recovers these signs for small ``lam``. Above 1 it does so at no
    ``lam``; with symmetric noise, at any fixed ``lam``, with probability at most one half.

    Parameters
    ----------
    X : array_like or sparse matrix, shape (n, p)
    truth : array_like, shape (p,)
        Only its signs are used. The columns of its support must be independent.
    covariance : bool, default False
        Whether ``X`` is a (p, p) covariance matrix instead of a design.

    Examples
    --------
    >>> from lasso_witness import conditions
    >>> conditions.irrepresentable([[1, 0, 0.5], [0, 1, -0.25]], [2, 3, 0])
    0.25
    """
    matrix, names, _ = _read(X, covariance)
    signs = np.sign(read_per_column(truth, "truth", matrix.shape[1], names))
    measured = require_geometry(matrix, np.flatnonzero(signs), names, covariance=covariance)
    return float(np.abs(measured.regression @ signs[measured.support]).max(initial=0.0))


def min_eigenvalue(X: MatrixLike, support: ArrayLike, *, covariance: bool = False) -> float:
    r"""Return the smallest eigenvalue of :math:`X_S^\top X_S/n`, the restricted Hessian.

    It is 0 if the columns are dependent to within rounding, and infinite for an empty support.
    This is not the restricted eigenvalue constant over a cone, which is never larger.

    Parameters
    ----------
    X : array_like or sparse matrix, shape (n, p)
    support : array_like
        Column indices, column names or a boolean mask.
    covariance : bool, default False
        Whether ``X`` is a (p, p) covariance matrix instead of a design.

    Examples
    --------
    >>> from lasso_witness import conditions
    >>> round(conditions.min_eigenvalue([[1, 0.3], [0.3, 1]], [0, 1], covariance=True), 12)
    0.7
    """
    matrix, names, units = _read(X, covariance)
    columns = np.sort(read_support(support, matrix.shape[1], names))
    try:
        return float(
            times_power(geometry(matrix, columns, covariance=covariance).eigenvalue, units)
        )
    except DependentColumnsError:
        return 0.0


def diagnose(X: MatrixLike, truth: ArrayLike, *, covariance: bool = False) -> Diagnosis:
    """Check all four conditions, and name the column that breaks each one that fails.

    The result is floating point, and a value on its limit to within rounding fails. Coherence is
    left out if it would take over 10¹¹ operations; `coherence` has no such limit.

    Parameters
    ----------
    X : array_like or sparse matrix, shape (n, p)
    truth : array_like, shape (p,)
        Only its signs are used.
    covariance : bool, default False
        Whether ``X`` is a (p, p) covariance matrix instead of a design.

    Returns
    -------
    Diagnosis

    Examples
    --------
    >>> from lasso_witness import conditions
    >>> sigma = [[1, 0, 2 / 3], [0, 1, 2 / 3], [2 / 3, 2 / 3, 1]]
    >>> found = conditions.diagnose(sigma, [2, 3, 0], covariance=True).irrepresentable
    >>> found.holds, found.column, round(found.value, 4)
    (False, 2, 1.3333)
    """
    matrix, names, units = _read(X, covariance)
    signs = np.sign(read_per_column(truth, "truth", matrix.shape[1], names))
    support = np.flatnonzero(signs)
    signed, worst_case = np.full((2, len(signs)), np.nan)
    measured = None
    try:
        measured = geometry(matrix, support, covariance=covariance)
    except DependentColumnsError as error:
        reason = f"On the support, {describe(names, error.column)} depends on those before it."
        eigenvalue = Condition("smallest eigenvalue", 0.0, "> 0", False, error.column, reason)
    else:
        value = float(times_power(measured.eigenvalue, units))
        reason = "The support's columns are independent."
        eigenvalue = Condition("smallest eigenvalue", value, "> 0", True, None, reason)
        signed[measured.off] = measured.regression @ signs[support]
        worst_case[measured.off] = measured.row_sums
    return Diagnosis(
        eigenvalue,
        _below_one("irrepresentable", "these signs", np.abs(signed), measured, names),
        _below_one("mutual incoherence", "some signs", worst_case, measured, names),
        _low_coherence(matrix, len(support), names, covariance),
        signed,
        worst_case,
        support,
        names,
    )


def _verdict(condition: Condition) -> str:
    return {True: "holds", False: "fails", None: "unknown"}[condition.holds]


def _read(X: MatrixLike, covariance: bool) -> tuple[Matrix, Names, int]:
    """Return the matrix, its names, and the power of two taken out of its eigenvalues."""
    if read_switch(covariance, "covariance"):
        return *read_covariance(X, "X"), 0
    matrix, names = read_matrix(X)
    matrix, units = rescale(matrix)
    return matrix, names, 2 * units


def _below_one(
    name: str, signs: str, sizes: Floats, measured: Geometry | None, names: Names
) -> Condition:
    if measured is None:
        reason = f"The {name} condition is undefined, since the support's columns are dependent."
        return Condition(name, np.nan, "< 1", None, None, reason)
    sizes, error = sizes[measured.off], measured.error
    if len(sizes) == 0:
        return Condition(name, 0.0, "< 1", True, None, "There is no column off the support.")
    holds, outside = bool(np.all(sizes + error < 1)), sizes - error > 1
    worst = np.argmax(sizes if holds else sizes * outside if outside.any() else sizes + error)
    column = int(measured.off[worst])
    if holds:
        scope = signs.replace("some", "all")
        reason = f"Without noise, a small enough lam recovers {scope} on this support."
    elif outside.any():
        reason = (
            f"For {signs} on this support, {describe(names, column)} keeps the noiseless lasso "
            "from recovering them at any lam."
        )
    else:
        reason = (
            f"For {signs} on this support, {describe(names, column)} is on the boundary to within "
            "rounding: a tie."
        )
    return Condition(name, float(sizes.max()), "< 1", holds, column, reason)


def _low_coherence(matrix: Matrix, k: int, names: Names, covariance: bool) -> Condition:
    k = max(k, 1)
    limit, (n, p) = 1 / (2 * k - 1), matrix.shape
    requirement = f"< {limit:.3g}"
    if not covariance and matrix.size * p > _MAX_COHERENCE_WORK:
        reason = "Coherence was skipped, for its cost; conditions.coherence(X) computes it."
        return Condition("coherence", np.nan, requirement, None, None, reason)
    value, first, second = _closest_pair(matrix, covariance)
    if value + rounding_level(n, 0) < limit:
        reason = (
            f"Scaled to equal lengths, the columns allow recovery on every support of size {k}."
        )
        return Condition("coherence", value, requirement, True, second if value else None, reason)
    reason = (
        f"Coherence gives no guarantee for {k} columns: {describe(names, first)} and "
        f"{describe(names, second)} are too alike. It is only a sufficient condition."
    )
    return Condition("coherence", value, requirement, False, second, reason)


def _closest_pair(matrix: Matrix, covariance: bool) -> tuple[float, int, int]:
    """Return the largest absolute cosine and the two columns that attain it."""
    p = matrix.shape[1]
    lengths = np.sqrt(matrix.diagonal()) if covariance else as_operator(matrix).norms()
    lengths[lengths == 0] = 1.0
    best, width = (0.0, 0, 0), max(1, _BLOCK_ENTRIES // p)
    with progress(p, "coherence") as advance:
        for start in range(0, p, width):
            block = slice(start, start + width)
            products = (
                matrix[block, start:] if covariance else matrix[:, block].T @ matrix[:, start:]
            )
            cosines = np.abs(to_dense(products)) / np.outer(lengths[block], lengths[start:])
            np.fill_diagonal(cosines, 0.0)
            i, j = sorted(map(int, np.unravel_index(np.argmax(cosines), cosines.shape)))
            if (largest := min(float(cosines.max()), 1.0)) > best[0]:
                best = (largest, start + i, start + j)
            advance(len(cosines))
    return best
