"""Put the verifier's solutions into results, each under the penalty it was proved for. (V3)."""

from itertools import repeat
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
from .packed_rows import pack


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
    problem, asked, distinct = solver.problem, lams.tolist(), np.unique(lams)[::-1].copy()
    # A dual is seldom zero unless its column is empty, so other matrices are spared the look.
    packed = 2 * problem.X.fill * problem.n < 1
    if not packed:
        subject = f"A path of {len(distinct)} penalties on {problem.p} columns"
        require_memory(len(distinct) * problem.p, subject, "use fewer penalties at a time")
    fields: tuple[list[Any], ...] = ([], [], [], [], [], [])
    all_proved = True  # a batch holds only proofs
    with progress(len(distinct), "lasso_path") as advance:
        for found in solver.solve_many(distinct):
            if isinstance(found, Solution):
                all_proved &= bool(found.certificate)
            entries = _entries(found, problem.p, packed)
            for field, values in zip(fields, entries, strict=True):
                field.extend(values)
            advance(len(entries[0]))

    if fields[0] != asked:
        # A penalty that is listed twice was solved once. One that the search skipped has no entry.
        place_of = {lam: place for place, lam in enumerate(fields[0])}
        fields = tuple([field[place_of[lam]] for lam in asked] for field in fields)
    all_coefs, all_duals, intercepts, objectives, kept = map(tuple, fields[1:])
    path = LassoPath(
        lams,
        cast("Floats", all_coefs),
        np.array(intercepts),
        np.array(objectives),
        problem.names,
        all_duals,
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


def _entries(found: Solution | Solutions, p: int, packed: bool) -> tuple[Any, ...]:
    """List the penalties, coefficients, duals, intercepts, objectives and certificates."""
    if isinstance(found, Solution):
        rows = [pack(found.coef)], [pack(found.dual) if packed else found.dual]
        return [found.lam], *rows, [found.intercept], [found.objective], [found.certificate]
    coefs = zip(repeat(p), repeat(found.columns), found.coefs)
    duals = map(pack, found.duals) if packed else found.duals
    numbers = found.intercepts.tolist(), found.objectives.tolist()
    return found.lams.tolist(), coefs, duals, *numbers, found.certificates
