"""Put the verifier's solutions into results, each under the penalty it was proved for. (V3)."""

from itertools import repeat
from typing import Any, TypeAlias, cast

import numpy as np

from .._proof.certificate import Certificate
from .._proof.solution import Solution
from .._search.solver import Solver
from .._support.arrays import Floats
from .._support.progress import progress
from .._support.warnings import UndecidedWarning, warn
from .digest import exact_digest, quick_digest
from .fit import Fit, LassoPath
from .packed_rows import Row, pack

# A fit's coefficients, dual, intercept, objective and certificate.
_Entry: TypeAlias = tuple[Row, Row, Any, float, Certificate]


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
    problem, distinct = solver.problem, sorted(set(lams.tolist()), reverse=True)
    # A dual is seldom zero unless its column is empty, so other matrices are spared the look.
    pack_dual = pack if 2 * problem.X.fill * problem.n < 1 else np.asarray
    fits: dict[float, _Entry] = {}
    all_proved = True  # a batch holds only proofs
    with progress(len(distinct), "lasso_path") as advance:
        for found in solver.solve_many(np.array(distinct)):
            before = len(fits)
            if isinstance(found, Solution):
                all_proved &= bool(found.certificate)
                rows = pack(found.coef), pack_dual(found.dual)
                fits[found.lam] = (*rows, found.intercept, found.objective, found.certificate)
            else:
                coefs = zip(repeat(problem.p), repeat(found.columns), found.coefs)
                numbers = found.intercepts.tolist(), found.objectives.tolist()
                duals = map(pack_dual, found.duals)
                entries = zip(coefs, duals, *numbers, found.certificates, strict=True)
                fits.update(zip(found.lams.tolist(), entries, strict=True))
            advance(len(fits) - before)

    # A penalty that is listed twice was solved once. One that the search skipped has no entry.
    in_order = map(fits.__getitem__, lams.tolist())
    all_coefs, all_duals, intercepts, objectives, kept = zip(*in_order, strict=True)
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
    if not all_proved:
        undecided = [i for i, certificate in enumerate(kept) if not certificate]
        first = undecided[0]
        message = (
            f"{len(undecided)} of {len(lams)} fits are not proved, as at lam={lams[first]:g}. "
        )
        warn(message + kept[first].reason, UndecidedWarning)
    return path
