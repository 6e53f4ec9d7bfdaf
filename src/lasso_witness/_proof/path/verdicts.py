"""The certificates of a path. Its margin is 0, because some column is tied at every knot."""

import math

from ..._model.problem import Problem
from ..certificate import Certificate, Status

_WHOLE = "The optimality conditions hold at both ends of every piece, and so along the whole path."
_SHORT = (
    "The optimality conditions hold along the path down to lam={lowest:.3g}. Below that, the last "
    "piece is continued to 0, without the pieces that the rounding of the data may add."
)
_BETWEEN_FLOATS = (
    "These are the signs of a point on the proved path. Its penalty is within the errors of the "
    "knots beside lam, where the signs change too fast for lam itself to have them."
)
_UNDECIDED = (
    "Floating point cannot separate some knots from ties, and exact arithmetic on them would pass "
    "the work limit. Stopping at a larger lam, dropping nearly dependent columns, or passing "
    "intercept=True instead of centring the columns may help."
)
_UNIQUENESS = {
    True: "",
    False: " At some penalties there are other minimisers; see coefficient_ranges.",
    None: " Whether there are other minimisers was not decided within the work limit.",
}


def proved_path(
    problem: Problem, unique: bool | None, coef_error: float, lowest: float | None
) -> Certificate:
    """State the proof of a path; ``lowest`` is where it ends, if that is above the last knot."""
    reason = (_WHOLE if lowest is None else _SHORT.format(lowest=lowest)) + _UNIQUENESS[unique]
    return Certificate(Status.PROVED, unique, coef_error, 0.0, reason, problem.penalty.scale)


def proved_on_path(problem: Problem, unique: bool | None, coef_error: float) -> Certificate:
    """State the proof of one point, which is known to be unique only if the whole path is."""
    scale = problem.penalty.scale
    return Certificate(Status.PROVED, unique or None, coef_error, 0.0, _BETWEEN_FLOATS, scale)


def undecided_path(problem: Problem) -> Certificate:
    """State that the work limit was reached."""
    scale = problem.penalty.scale
    return Certificate(Status.UNDECIDED, None, math.inf, math.nan, _UNDECIDED, scale)
