"""Walk in floating point, ask the verifier, and repair what it does not accept."""

import sys
from collections.abc import Iterable

import numpy as np

from ..._model.problem import Problem
from ..._proof.exact.budget import Budget, WorkLimitError
from ..._proof.path.claims import Gap, Path, PathClaims, out_of_range, piece_signs
from ..._proof.verifier import Verifier
from .normalised import Normalised
from .segment import MAX_ENTRIES
from .walk import Knot, walk

# A path may take as much exact work as this many single fits.
FITS_A_PATH = 16


def follow(verifier: Verifier, lam_min: float) -> Path:
    """Return the path down to ``lam_min``, proved unless that would pass the work limit."""
    problem = verifier.problem
    normalised = Normalised(problem.scaled)
    floor = normalised.from_scaled_lam(problem.scaled.units.scale_lam(lam_min)) if lam_min else 0.0
    claims = as_claims(problem, normalised, walk(normalised, floor), lam_min)
    del normalised  # its copy of X is not needed for the proof
    budget = Budget()
    budget.left *= FITS_A_PATH
    try:
        outcome = verifier.check_path(claims, budget)
        if isinstance(outcome, Gap):
            outcome = _repaired(verifier, claims, outcome, lam_min, budget)
    except WorkLimitError:
        knots = claims.lams[:-1]
        if not ((knots > sys.float_info.min) & (knots < np.inf)).all():
            raise out_of_range("penalties on the path") from None
        return verifier.leave_path_undecided(claims)
    if not (
        outcome.knots[-1] == lam_min or (len(outcome.knots) == 1 and outcome.knots[0] < lam_min)
    ):
        msg = f"The search stopped at lam={outcome.knots[-1]!r} when asked for {lam_min!r}."
        raise RuntimeError(msg)
    return outcome


def as_claims(
    problem: Problem, normalised: Normalised, knots: Iterable[Knot], lam_min: float
) -> PathClaims:
    """Gather the walk's knots, leaving out those at which no sign changes."""
    lams, supports, values = [], [], []
    for knot in knots:
        lams.append(knot.lam)
        supports.append(knot.columns)
        values.append(knot.coef)
        require_room(len(lams), problem.p)
    entries = np.concatenate(supports)
    # Columns are listed as they first appear, so the early knots involve only the first few.
    columns = entries[np.sort(np.unique(entries, return_index=True)[1])]
    place = np.zeros(normalised.width, dtype=np.intp)
    place[columns] = np.arange(len(columns))
    coefs = np.zeros((len(lams), len(columns)))
    rows = np.repeat(np.arange(len(lams)), [len(support) for support in supports])
    coefs[rows, place[entries]] = np.concatenate(values)
    signs = (np.nan_to_num(piece_signs(coefs)) * problem.penalty.signed[columns]).astype(np.int8)

    corners = np.append((signs[:-1] != signs[1:]).any(axis=1), True)
    user_lams = problem.scaled.units.unscale_lams(normalised.to_scaled(np.array(lams)[corners]))
    user_lams[-1] = lam_min
    coefs = normalised.scaled_coefs(columns, coefs[corners])
    return PathClaims(user_lams, columns, signs[corners], coefs)


def require_room(knots: int, p: int) -> None:
    """Refuse a path whose coefficients would take too much memory."""
    if knots * p > MAX_ENTRIES:
        msg = (
            f"A path of {knots} knots and {p} columns is past the limit of {MAX_ENTRIES:,} stored "
            "numbers; stop earlier with lam_min, or use lasso_path."
        )
        raise ValueError(msg)


def _repaired(
    verifier: Verifier, claims: PathClaims, gap: Gap, lam_min: float, budget: Budget
) -> Path:
    """Mend the gaps, and if the rest was misleading too, walk the whole path exactly."""
    from .repair import repair  # most paths never load exact arithmetic

    for sound in (gap.sound, np.zeros_like(gap.sound)):
        outcome = verifier.check_path(repair(verifier, claims, sound, lam_min, budget), budget)
        if isinstance(outcome, Path):
            return outcome
    msg = "The verifier rejected a path that was found in exact arithmetic; please report this."
    raise RuntimeError(msg)
