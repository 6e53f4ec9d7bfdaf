"""What a proof says. Only the verifier's own modules make a certificate."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum

from .._model.problem import Problem
from .._support.arrays import Floats, Names
from .._support.results import MAX_LISTED, Result, Table, listing, public

_STRICT_REASON = (
    "The optimality conditions hold strictly, with every rounding error bounded, and the "
    "selected columns are independent."
)
_GROUPS_REASON = (
    "The optimality conditions hold strictly, with every rounding error bounded, and the "
    "selected groups' parts of the fit are independent."
)
_UNDECIDED_GROUPS = (
    "Within the work limit, this problem cannot be separated from a tie between groups, or its "
    "{size} selected columns span too wide a range of sizes. A slightly different lam, "
    "standardize=True, or dropping nearly dependent columns may help."
)
_GRAPH_REASON = "The optimality conditions hold strictly, with every rounding error bounded."
_UNDECIDED_GRAPH = (
    "Within the work limit, a connected part of {size} variables cannot be separated from a tie, "
    "or its precision matrix is too close to singular. A slightly different or a larger lam, or "
    "standardize=True, may help."
)
_EXACT_REASON = "The optimality conditions hold; exact arithmetic settled the borderline ones."
_UNDECIDED_SMOOTH = (
    "Even in high precision this problem cannot be separated from a tie, or the loss is flat along "
    "some combination of its {size} selected columns. A slightly different lam, or dropping "
    "nearly dependent columns, may help."
)
_UNDECIDED_REASON = (
    "Floating point cannot separate this problem from a tie, and exact arithmetic on its "
    "{size} selected columns would pass the work limit. A slightly different lam, or dropping "
    "nearly dependent columns, may help."
)


@public("lasso_witness")
class Status(StrEnum):
    """A certificate's verdict on the signs of some coefficients. No tolerance decides it.

    It is ``PROVED``, ``REFUTED`` or ``UNDECIDED``, as :class:`Certificate` explains.

    Examples
    --------
    >>> import lasso_witness as lw
    >>> status = lw.certify([[2, 0], [0, 2]], [6, -2], 3, [1.5, 0]).status
    >>> status is lw.Status.PROVED, status == "proved"
    (True, True)
    """

    PROVED = "proved"
    """Some exact minimiser has exactly these signs on the penalised or positive coordinates.

    With groups or tasks, some exact minimiser has exactly these non-zero groups.
    """
    REFUTED = "refuted"
    """No exact minimiser has these signs."""
    UNDECIDED = "undecided"
    """Neither was shown within the work limit."""


@public("lasso_witness")
@dataclass(frozen=True, eq=False, repr=False)
class Certificate(Result):
    """A verdict on the signs of some coefficients, with the data read as exact numbers.

    It is true only if it is proved, so ``if lw.certify(...)`` does what it says.

    Attributes
    ----------
    status : Status
        ``"proved"`` means that some exact minimiser has exactly these signs, zeros included, on the
        coefficients that are penalised or held positive. ``"refuted"`` means that none has.
        ``"undecided"`` means that neither was shown within the work limit, so the signs may be
        right or wrong. A verdict is about the lasso's solution for these data, and does not say
        that the selected variables are the true ones.
    unique : bool or None
        Whether the problem has only one minimiser. None unless proved, and for the rare tie
        between groups that leaves the question open.
    coef_error : float
        A bound on the largest coordinate distance from the coefficients to an exact minimiser
        with their signs. Infinite unless proved.
    margin : float
        If proved, a lower bound on ``1 − |dual[j]|`` over the penalised columns left out:
        0 at a tie, 1 if none is left out. For a positive column it bounds ``1 − dual[j]``.
        For a group, ``|dual[j]|`` is the length of its part of the dual. NaN unless proved.
    reason : str
        Why, in a sentence. A refutation names the condition that fails and its column.
    scale : ndarray of shape (p,) or None
        Under ``standardize``, the standard deviations in the objective that was judged.

    Examples
    --------
    >>> import lasso_witness as lw
    >>> X, y = [[2, 0], [0, 2]], [6, -2]
    >>> right = lw.certify(X, y, 3, [1.4, 0])  # the minimiser is (1.5, 0)
    >>> print(right.status, right.unique, f"{right.coef_error:.1f}")
    proved True 0.1
    >>> print(lw.certify(X, y, 3, [1.5, -0.01]).status)
    refuted
    """

    status: Status
    unique: bool | None
    coef_error: float
    margin: float
    reason: str
    scale: Floats | None = None

    def __bool__(self) -> bool:
        return self.status is Status.PROVED

    def _facts(self) -> list[tuple[str, object]]:
        facts: list[tuple[str, object]] = [("status", self.status.value)]
        if self.status is Status.PROVED:
            facts += [
                ("unique", "not decided" if self.unique is None else self.unique),
                ("coef_error", f"{self.coef_error:.1e}"),
                ("margin", f"{self.margin:.3g}"),
            ]
        return facts

    def _table(self) -> Table:
        return Table("Certificate", self._facts(), notes=[self.reason])


def proved_strictly(
    bounds: Iterable[tuple[float, float]], scale: Floats | None
) -> list[Certificate]:
    """State tier 1's proofs, each from its ``coef_error`` and ``margin``."""
    shared = {"status": Status.PROVED, "unique": True, "reason": _STRICT_REASON, "scale": scale}
    certificates = []
    for coef_error, margin in bounds:
        # The constructor's checks would cost a small path several percent of its time.
        certificate = object.__new__(Certificate)
        state = certificate.__dict__
        state.update(shared)
        state["coef_error"], state["margin"] = coef_error, margin
        certificates.append(certificate)
    return certificates


def proved_exactly(
    problem: Problem,
    coef_error: float,
    margin: float,
    groups: tuple[tuple[int, ...], ...],
    *,
    unique: bool,
) -> Certificate:
    """State a proof that needed exact arithmetic; weight can move within each of the groups."""
    reason = _EXACT_REASON
    if not unique:
        reason += " The solution is not unique: " + name_groups(problem.names, groups)
    return _proved(problem, unique, coef_error, margin, reason)


def proved_groups(
    problem: Problem,
    coef_error: float,
    margin: float,
    links: Iterable[Sequence[int]],
    *,
    unique: bool | None,
    exact: bool,
) -> Certificate:
    """State which groups are selected; weight can move within each list of linked columns."""
    reason, groups = _EXACT_REASON if exact else _GROUPS_REASON, problem.penalty.groups
    if unique is None:
        reason += " Some groups are tied, and whether the solution is unique was not decided."
    elif groups is not None and not unique:
        linked = {tuple(sorted({int(groups.of[j]) for j in js if j < problem.p})) for js in links}
        names = groups.names(problem.names)
        reason += " The solution is not unique: " + name_groups(names, tuple(sorted(linked)))
    return _proved(problem, unique, coef_error, margin, reason)


def _proved(
    problem: Problem, unique: bool | None, coef_error: float, margin: float, reason: str
) -> Certificate:
    return Certificate(Status.PROVED, unique, coef_error, margin, reason, problem.penalty.scale)


def of_nodes(nodes: Sequence[Certificate], names: Names, scale: Floats | None) -> Certificate:
    """Join the certificates of the regressions of every column, in order, on the others.

    The regressions share no coefficient, so together they are one problem, whose minimisers are
    all the combinations of theirs. The verdict is about the signs of all their coefficients.
    """
    if unproved := [j for j, node in enumerate(nodes) if not node]:
        reason = f"The regressions of these columns are not proved: {listing(names, unproved)}. "
        reason += f"In the first: {nodes[unproved[0]].reason}"
        return Certificate(Status.UNDECIDED, None, math.inf, math.nan, reason, scale)
    reason = "Each column's regression on the others has an exact minimiser with the signs found."
    unique = None if any(node.unique is None for node in nodes) else True
    if tied := [j for j, node in enumerate(nodes) if node.unique is False]:
        unique = False
        reason += (
            " The regressions of these columns have other minimisers too, which may give other "
            f"edges: {listing(names, tied)}. Drop the redundant columns, or set ridge above 0."
        )
    coef_error, margin = max(node.coef_error for node in nodes), min(node.margin for node in nodes)
    return Certificate(Status.PROVED, unique, coef_error, margin, reason, scale)


def refuted(problem: Problem, reason: str) -> Certificate:
    """State that no minimiser has the signs."""
    return Certificate(Status.REFUTED, None, math.inf, math.nan, reason, problem.penalty.scale)


def undecided(problem: Problem, selected: int) -> Certificate:
    """State that the work limit was reached with so many columns selected."""
    reason = _UNDECIDED_REASON if problem.squared else _UNDECIDED_SMOOTH
    reason = (_UNDECIDED_GROUPS if problem.grouped else reason).format(size=selected)
    return Certificate(Status.UNDECIDED, None, math.inf, math.nan, reason, problem.penalty.scale)


def graph_proved(coef_error: float, margin: float, *, exactly: bool) -> Certificate:
    """State a graph's edges and signs. The objective is strictly convex, so they are unique."""
    reason = _EXACT_REASON if exactly else _GRAPH_REASON
    return Certificate(Status.PROVED, True, coef_error, margin, reason)


def graph_refuted(reason: str) -> Certificate:
    """State that the minimiser has other edges or signs."""
    return Certificate(Status.REFUTED, None, math.inf, math.nan, reason)


def graph_undecided(size: int) -> Certificate:
    """State that a component of so many variables was not settled."""
    reason = _UNDECIDED_GRAPH.format(size=size)
    return Certificate(Status.UNDECIDED, None, math.inf, math.nan, reason)


def name_groups(names: Names, groups: tuple[tuple[int, ...], ...]) -> str:
    """Say, as the end of a sentence, what can move in a solution that is not unique."""
    if not groups:
        return "the intercept can move, but no coefficient can."
    shown = "; ".join(f"{{{listing(names, group)}}}" for group in groups[:MAX_LISTED])
    rest = len(groups) - MAX_LISTED
    return f"weight can move within {shown}" + (f" and {rest} more groups." if rest > 0 else ".")
