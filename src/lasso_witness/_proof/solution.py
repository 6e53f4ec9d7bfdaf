"""What the verifier returns: minimisers in the user's units, each with its certificate."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from .._model.problem import Problem
from .._support.arrays import Floats, Indices, freeze_arrays
from .._support.results import describe
from .certificate import Certificate
from .claims import Vetted
from .floating.loops import put_signs
from .floating.working_set import WorkingSet

if TYPE_CHECKING:
    from .exact.huber import HuberPoint
    from .exact.solution_set import SolutionSet


@dataclass(frozen=True, eq=False)
class Evidence:
    """What a proof established beyond its certificate, for questions about all the minimisers."""

    claim: Vetted  # its restricted solution is the minimiser that was proved
    errors: Floats  # a bound for each coefficient in the claim's support, and zero elsewhere
    exact: bool = False  # the coefficients are the exact ones, rounded
    ties: dict[int, int] = field(default_factory=dict)  # unused columns on their boundary
    others: "SolutionSet | None" = None
    corner: "HuberPoint | None" = None  # the minimiser, where the claim alone does not determine it

    @property
    def unique(self) -> bool:
        """Whether there is one minimiser. Without groups, only the intercept can spoil that."""
        return self.others is None or self.others.single

    def __post_init__(self) -> None:
        freeze_arrays(self)

    @property
    def groups(self) -> tuple[tuple[int, ...], ...]:
        """The groups of columns between which the minimisers move weight."""
        return () if self.others is None else self.others.groups


@dataclass(frozen=True, eq=False)
class Solution:
    """One fit. It has evidence if its certificate is proved, and is otherwise a guess."""

    lam: float
    coef: Floats
    intercept: Any  # a float, or an array with one for each task
    objective: float
    dual: Floats
    certificate: Certificate
    evidence: Evidence | None

    def __post_init__(self) -> None:
        freeze_arrays(self)  # a solution passes through the search on its way to the user

    def at(self, lam: float) -> "Solution":
        """Return this solution, after checking that it answers the question asked. (V3)."""
        if self.lam != lam:
            msg = f"The search answered for lam={self.lam!r} when asked about {lam!r}."
            raise RuntimeError(msg)
        return self


@dataclass(frozen=True, eq=False)
class Solutions:
    """Several fits, one to a row. ``coefs`` covers ``columns``, and ``duals`` every column."""

    lams: Floats
    columns: Indices
    coefs: Floats
    intercepts: Floats
    objectives: Floats
    duals: Floats
    certificates: list[Certificate]

    def __post_init__(self) -> None:
        freeze_arrays(self)

    def only(self, evidence: Evidence | None) -> Solution:
        """Return the one fit of a batch of one."""
        coef = np.zeros(self.duals.shape[1])
        coef[self.columns] = self.coefs[0]
        lam, intercept, objective = (
            v.item() for v in (self.lams, self.intercepts, self.objectives)
        )
        certificate = self.certificates[0]
        return Solution(lam, coef, intercept, objective, self.duals[0], certificate, evidence)


def in_user_units(
    working_set: WorkingSet, claims: Vetted, certificates: list[Certificate]
) -> Solutions:
    """Convert evaluated claims. Their duals are taken over, and set to the signs on the support."""
    scaled, point = working_set.scaled, claims.point
    columns, values = point.columns, point.coefs
    coefs, intercepts = scaled.user_coefs(columns, values)

    if point.predictions.size:
        losses = scaled.weigh(scaled.loss.value(point.predictions, scaled.y)).sum(axis=1)
    else:
        losses = np.vecdot(scaled.weigh(point.residuals), point.residuals) / 2
    penalties = point.lams * (np.abs(values) @ scaled.l1_weight[columns])
    if scaled.ridge is not None:
        penalties += values**2 @ scaled.ridge[columns] / 2
    objectives = scaled.user_objectives((losses + penalties) / scaled.total)

    duals = working_set.hand_over(point)
    put_signs(columns, scaled.penalty.penalised, claims.signs, duals)
    real = slice(scaled.width - scaled.p, None)  # the intercept has the first place
    fits = columns[real], coefs[:, real], intercepts, objectives, duals[:, : scaled.p]
    return Solutions(claims.lams, *fits, certificates)


def require_representable(problem: Problem, coef: Floats) -> None:
    """Refuse a solution that no float can hold."""
    if np.isinf(coef).any():
        column = int(np.isinf(coef).argmax())
        msg = (
            f"The coefficient of {describe(problem.names, column)} is too large for a float; "
            "rescale that column or y."
        )
        raise OverflowError(msg)
