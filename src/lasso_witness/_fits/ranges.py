"""Each coefficient's range over all the lasso's solutions."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .._model.problem import read_problem
from .._proof.exact.budget import TooCoarseError
from .._proof.solution import Minimiser, name_groups
from .._search.solver import Prover
from .._support.arrays import Floats, Indices, MatrixLike, Names
from .._support.results import Result, Table, label, listing, public
from .._support.scalars import read_lam
from .certify import ask


@public("lasso_witness")
@dataclass(frozen=True, eq=False, repr=False)
class CoefficientRanges(Result):
    """What all the solutions at one penalty agree on, and where they differ.

    Attributes
    ----------
    lower, upper : ndarray of shape (p,)
        Each coefficient's least and greatest value. Their signs are exact; the values are
        floating point, as accurate as the coefficients of :func:`lasso`.
    always, sometimes, never : ndarray of int
        The columns that every solution selects, that only some do, and that none does.
    groups : tuple of tuple of int
        The interchangeable columns: solutions move weight within a group, never between groups.
    lam : float
        The penalty.
    feature_names : tuple of str or None
        The column names, if X had any.
    """

    lower: Floats
    upper: Floats
    always: Indices
    sometimes: Indices
    never: Indices
    groups: tuple[tuple[int, ...], ...]
    lam: float
    feature_names: Names

    @property
    def unique(self) -> bool:
        """Whether there is only one solution."""
        return not self.groups

    def names(self, columns: ArrayLike) -> list[str]:
        """Return the names of some columns, as in ``ranges.names(ranges.always)``."""
        return [label(self.feature_names, j) for j in np.asarray(columns).tolist()]

    def _table(self) -> Table:
        names = self.feature_names
        kinds = {"always": self.always, "sometimes": self.sometimes, "never": self.never}
        facts = [("lam", self.lam), *((k, listing(names, v.tolist())) for k, v in kinds.items())]
        varying = [j for group in self.groups for j in group]
        steady = np.setdiff1d(self.always, varying).tolist()
        rows = [(label(names, j), self.lower[j], self.upper[j]) for j in varying + steady]
        note = "The solution is unique."
        if self.groups:
            note = "The solution is not unique: " + name_groups(names, self.groups)
        return Table("Coefficient ranges", facts, ("column", "lower", "upper"), rows, [note])


def coefficient_ranges(
    X: MatrixLike,
    y: ArrayLike,
    lam: float,
    *,
    intercept: bool = False,
    standardize: bool = False,
    penalty_weight: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    ridge: float = 0.0,
) -> CoefficientRanges:
    """Find each coefficient's range over all solutions, and which columns they select.

    The solutions form a polyhedron, and each end of a range is an exact linear program on it.

    Parameters
    ----------
    X, y, lam
        The problem, as for :func:`lasso`.
    intercept, standardize, penalty_weight, sample_weight, ridge
        As for :func:`lasso`.

    Returns
    -------
    CoefficientRanges
        Which columns are always, sometimes or never selected is decided exactly.

    Raises
    ------
    RuntimeError
        If that would pass the exact tier's work limit.

    Examples
    --------
    The third column is the mean of the other two:

    >>> import lasso_witness as lw
    >>> ranges = lw.coefficient_ranges([[2, 0, 1], [0, 2, 1]], [4, 3], lam=1)
    >>> ranges.lower.round(9), ranges.upper.round(9)
    (array([0.5, 0. , 0. ]), array([1.5, 1. , 2. ]))
    >>> ranges.always, ranges.sometimes
    (array([0]), array([1, 2]))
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

    def measure(known: Minimiser) -> CoefficientRanges:
        assert known.errors is not None
        # The certificate does not cover an unpenalised coefficient's sign, but the ranges do.
        unsure = (known.errors > 0) & (np.abs(known.coef) <= known.errors)
        if not known.exact and unsure.any():
            raise TooCoarseError
        lower, upper = known.coef.copy(), known.coef.copy()
        for group in known.groups:
            assert known.others is not None
            lower[list(group)], upper[list(group)] = zip(
                *map(known.others.bounds, group), strict=True
            )
        always, never = (lower > 0) | (upper < 0), (lower == 0) & (upper == 0)
        kinds = np.flatnonzero(always), np.flatnonzero(~always & ~never), np.flatnonzero(never)
        return CoefficientRanges(lower, upper, *kinds, known.groups, lam, problem.names)

    with np.errstate(all="ignore"):
        prover = Prover(problem)
        ranges = ask(prover, lam, prover.minimise(lam), measure)
    if ranges is None:
        msg = (
            f"The ranges at lam={lam:g} are undecided: they need exact arithmetic on more columns "
            "than the work limit allows. Try a slightly different or a larger lam."
        )
        raise RuntimeError(msg)
    return ranges
