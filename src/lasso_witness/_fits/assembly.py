"""Put the verifier's solutions into results, each under the penalty it was proved for. (V3)."""

from itertools import chain, count
from typing import Any, cast

import numpy as np

from .._proof.solution import Solution, Solutions
from .._search.solver import Solver
from .._support.arrays import Floats
from .._support.memory import require_memory
from .._support.progress import progress
from .._support.warnings import UndecidedWarning, warn
from .digest import exact_digest, quick_digest
from .fit import Fit, LassoPath
from .packed_rows import Batches, pack


def proved_fit(solver: Solver, lam: float) -> Fit:
    """Solve at one penalty, and warn if the fit is not proved."""
    found, problem = solver.solve(lam).at(lam), solver.problem
    if not found.certificate:
        warn(f"The fit at lam={lam:g} is not proved. {found.certificate.reason}", UndecidedWarning)
    about = found.certificate, problem.names, problem.options, problem.classes, problem.task_names
    digest = quick_digest(problem)
    return Fit(found.coef, found.intercept, lam, found.dual, found.objective, *about, digest=digest)


def proved_path(solver: Solver, lams: Floats) -> LassoPath:
    """Solve at penalties in any order, and warn if some fit is not proved."""
    problem, distinct = solver.problem, np.unique(lams)[::-1].copy()
    # A dual is seldom zero unless its column is empty, so other matrices are spared the look.
    packed = 2 * problem.X.fill * problem.n < 1
    if not packed:
        subject = f"A path of {len(distinct)} penalties on {problem.p} columns"
        require_memory(len(distinct) * problem.p, subject, "use fewer penalties at a time")
    batches, all_proved = [], True
    with progress(len(distinct), "lasso_path") as advance:
        for found in solver.solve_many(distinct):
            all_proved &= isinstance(found, Solutions) or bool(found.certificate)
            batches.append(_as_batch(found, problem.p, packed))
            advance(len(batches[-1][0]))

    solved, coefs, duals, intercepts, objectives, certificates = zip(*batches, strict=True)
    # A penalty that is listed twice was solved once. One that the search skipped has no place.
    place_of = dict(zip(chain(*solved), count()))
    places = list(map(place_of.__getitem__, lams.tolist()))
    kept, order = tuple(map([*chain(*certificates)].__getitem__, places)), np.array(places)
    path = LassoPath(
        lams,
        cast("Floats", Batches(coefs, places)),
        np.concatenate(intercepts)[order],
        np.concatenate(objectives)[order],
        problem.names,
        Batches(duals, places),
        kept,
        problem.options,
        problem.classes,
        problem.task_names,
        exact_digest(problem),
    )
    if not all_proved and (undecided := [i for i, each in enumerate(kept) if not each]):
        first = undecided[0]
        message = (
            f"{len(undecided)} of {len(lams)} fits are not proved, as at lam={lams[first]:g}. "
        )
        warn(message + kept[first].reason, UndecidedWarning)
    return path


def _as_batch(found: Solution | Solutions, p: int, packed: bool) -> tuple[Any, ...]:
    """List the penalties, coefficients, duals, intercepts, objectives and certificates."""
    if isinstance(found, Solution):
        rows = [pack(found.coef)], [pack(found.dual) if packed else found.dual]
        return [found.lam], *rows, [found.intercept], [found.objective], [found.certificate]
    coefs = p, found.columns, found.coefs
    duals = [*map(pack, found.duals)] if packed else found.duals
    return found.lams.tolist(), coefs, duals, found.intercepts, found.objectives, found.certificates
