"""One minimiser, with what the proof established about it and about all the others."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from .._model.problem import Problem
from .._model.scaled import ScaledProblem
from .._support.arrays import Floats, Indices, Names
from .._support.results import MAX_LISTED, describe, listing
from .certificate import Certificate, Status, unproved
from .floating.working_set import Evaluation

if TYPE_CHECKING:
    from .exact.solution_set import SolutionSet

ROUNDING_REASON = (
    "The optimality conditions hold strictly, with every rounding error bounded, and the "
    "selected columns are independent."
)
EXACT_REASON = "The optimality conditions hold; exact arithmetic settled the borderline ones."
UNDECIDED_REASON = (
    "Floating point cannot separate this problem from a tie, and exact arithmetic on its "
    "{size} selected columns would pass the work limit. A slightly different lam, or dropping "
    "nearly dependent columns, may help."
)


@dataclass(frozen=True, eq=False)
class Minimiser:
    """Rounded values of an exact minimiser, in the user's units; a guess if ``errors`` is None."""

    coef: Floats
    intercept: float
    objective: float
    dual: Floats
    errors: Floats | None  # one for each non-zero or unpenalised coefficient, zero elsewhere
    margin: float = 0.0
    exact: bool = False  # the values are the exact ones, rounded
    ties: dict[int, int] = field(default_factory=dict)  # unused columns with |dual| exactly 1
    others: "SolutionSet | None" = None

    @property
    def groups(self) -> tuple[tuple[int, ...], ...]:
        """Return the groups of columns between which the minimisers move weight."""
        return () if self.others is None else self.others.groups

    def undecided(self, problem: Problem) -> Certificate:
        """State that the work limit was reached."""
        reason = UNDECIDED_REASON.format(size=np.count_nonzero(self.coef))
        return unproved(Status.UNDECIDED, reason, problem.penalty.scale)

    def certificate(self, problem: Problem, coef_error: float | None = None) -> Certificate:
        """State the proof, for these coefficients or for others at a known distance."""
        if self.errors is None:
            return self.undecided(problem)
        reason = EXACT_REASON if self.exact or self.others else ROUNDING_REASON
        if self.groups:
            reason += " The solution is not unique: " + name_groups(problem.names, self.groups)
        error = float(self.errors.max()) if coef_error is None else coef_error
        return Certificate(
            Status.PROVED, not self.groups, error, self.margin, reason, problem.penalty.scale
        )


def name_groups(names: Names, groups: tuple[tuple[int, ...], ...]) -> str:
    """Say, as the end of a sentence, which columns are interchangeable."""
    shown = "; ".join(f"{{{listing(names, group)}}}" for group in groups[:MAX_LISTED])
    rest = len(groups) - MAX_LISTED
    return f"weight can move within {shown}" + (f" and {rest} more groups." if rest > 0 else ".")


def require_representable(problem: Problem, coef: Floats) -> None:
    """Refuse a solution that no float can hold."""
    if np.isinf(coef).any():
        column = int(np.isinf(coef).argmax())
        msg = (
            f"The coefficient of {describe(problem.names, column)} is too large for a float; "
            "rescale that column or y."
        )
        raise OverflowError(msg)


def in_user_units(
    floats: ScaledProblem, point: Evaluation, coefs: Floats, rows: Indices
) -> tuple[Floats, Floats, Floats]:
    """Write candidates into ``coefs[rows]``; return their intercepts, objectives and duals.

    The evaluation's own duals are overwritten.
    """
    columns, values = point.columns, point.coefs
    real = columns < floats.p
    converted = floats.units.unscale_coefs(columns, values)
    if converted is not values:
        converted = np.where(converted == 0, np.sign(values) * 5e-324, converted)
    coefs[rows[:, None], columns[real]] = converted[:, real] + 0.0

    intercepts = np.zeros(len(values))
    if floats.shift is not None:
        shifted = values[:, ~real].sum(axis=1) - values[:, real] @ floats.shift[columns[real]]
        intercepts = np.ldexp(floats.y_shift + shifted, floats.units.y)

    squares = np.vecdot(floats.weigh(point.residuals), point.residuals)
    if floats.ridge is not None:
        squares += values**2 @ floats.ridge[columns]
    total = squares / 2 + point.lams * (np.abs(values) @ floats.l1_weight[columns])
    objectives = np.ldexp(total / floats.total, 2 * floats.units.y)

    signs = np.sign(values) * floats.penalty.penalised[columns]
    point.dual[:, columns] = np.where(signs != 0, signs, point.dual[:, columns])
    return intercepts, objectives, point.dual[:, : floats.p]
