"""Many penalties on tall data with few columns, where the path has fewer knots than the grid.

A proof costs a residual over all rows. So the path is proved at its knots, and the fits between
them are read off. Whatever floating point cannot prove that way is left to the usual solver.
"""

from typing import NamedTuple

import numpy as np

from .._model.problem import Problem
from .._proof.exact.budget import Budget, WorkLimitError
from .._proof.path.claims import Path
from .._proof.path.interpolation import locate
from .._proof.verifier import Verifier
from .._search.homotopy.follow import as_claims
from .._search.homotopy.normalised import Normalised
from .._search.homotopy.walk import walk
from .._support.arrays import Floats, Indices, Mask
from .._support.streams import Stream

# A column brings about one knot, which costs as much as this many penalties do.
_PENALTIES_A_COLUMN = 3
# With fewer residuals than this over the whole grid, the path's fixed costs are the greater.
_LEAST_RESIDUALS = 2**19


class PathFits(NamedTuple):
    """The unique solutions at the penalties that ``proved`` marks, on some ``columns``."""

    proved: Mask
    columns: Indices
    coefs: Floats
    intercepts: Floats


def has_few_knots(problem: Problem, rows: int, penalties: int) -> bool:
    """Say whether work for each column costs less than work for each penalty, on so many rows."""
    if not problem.squared or problem.grouped or isinstance(problem.X.stored, Stream):
        return False
    few_columns = _PENALTIES_A_COLUMN * problem.p <= penalties
    return few_columns and rows * penalties >= _LEAST_RESIDUALS


def fits_on_path(problem: Problem, lams: Floats) -> PathFits | None:
    """Read the fits off a proved path, but for those within a knot's error of it."""
    path = _proved_path(problem, float(lams.min()))
    if path is None:
        return None
    margins = 2 * path.knot_error * path.knots
    proved = np.asarray((np.abs(lams[:, None] - path.knots) >= margins).all(axis=1))
    places = [locate(-path.knots, -lam) for lam in lams[proved].tolist()]
    if not places:
        return None
    rows = np.column_stack([path.coefs, path.intercepts])
    fits = np.array([place.blend(rows) for place in places])
    return PathFits(proved, path.columns, fits[:, :-1], fits[:, -1])


def _proved_path(problem: Problem, lam_min: float) -> Path | None:
    """Return the path down to a penalty, if floating point proves it and that it is unique."""
    if not problem.scaled.in_range:
        return None
    normalised, no_exact_work = Normalised(problem.scaled), Budget()
    no_exact_work.left = 0
    floor = normalised.from_scaled_lam(problem.scaled.units.scale_lam(lam_min))
    try:
        claims = as_claims(problem, normalised, walk(normalised, floor), lam_min)
        path = Verifier(problem).check_path(claims, no_exact_work)
    except (WorkLimitError, ValueError):  # a path has limits of range that single fits do not
        return None
    if isinstance(path, Path) and path.certificate and path.certificate.unique:
        return path if path.proved_down_to <= lam_min else None
    return None
