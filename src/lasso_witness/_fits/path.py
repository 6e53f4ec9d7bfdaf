"""Solve and prove many penalties, a batch at a time."""

import numpy as np

from .._proof.certificate import Certificate
from .._proof.floating import enclosure as rounding
from .._proof.solution import in_user_units
from .._search.solver import ILL_CONDITIONED, Prover
from .._support.arrays import Floats
from .._support.progress import progress
from .fit import LassoPath


def solve_path(prover: Prover, lams: Floats) -> LassoPath:
    """Return the fits in the order given. Points that a batch leaves open are finished singly."""
    problem, floats = prover.problem, prover.floats
    order = np.argsort(-lams, kind="stable")
    coefs = np.zeros((len(lams), problem.p))
    intercepts, objectives = np.empty(len(lams)), np.empty(len(lams))
    duals: dict[int, Floats] = {}
    proofs: dict[int, Certificate | tuple[float, float]] = {}
    with progress(len(lams), "lasso_path") as advance:
        for found in prover.search.many(floats.units.scale_lams(lams[order])):
            point, bases, where = found.point, found.bases, order[found.positions]
            sigma = rounding.shared_eigenvalues(prover.working_set, bases, found.conditioning)
            enclosure = rounding.enclose(floats, point, bases, np.sign(point.coefs), sigma)
            easy = enclosure.proved & (sigma >= ILL_CONDITIONED)
            for row in np.flatnonzero(~easy).tolist():
                i = int(where[row])
                single = prover.finish(float(lams[i]), found.take(np.array([row])))
                coefs[i], duals[i], proofs[i] = (
                    single.coef,
                    single.dual,
                    single.certificate(problem),
                )
                intercepts[i], objectives[i] = single.intercept, single.objective
                advance(1)
            errors = rounding.coef_errors(floats, point.columns, enclosure.coef_radius)
            errors = errors.max(axis=1, where=bases & (point.columns < problem.p), initial=0.0)
            bounds = zip(errors[easy].tolist(), enclosure.margin[easy].tolist(), strict=True)
            if not easy.all():
                point, where = point.take(np.flatnonzero(easy)), where[easy]
            intercepts[where], objectives[where], rows = in_user_units(floats, point, coefs, where)
            duals.update(zip(where.tolist(), rows, strict=True))
            proofs.update(zip(where.tolist(), bounds, strict=True))
            advance(len(where))
    coefs.flags.writeable = False
    indices = range(len(lams))
    kept = tuple(duals[i] for i in indices), tuple(proofs[i] for i in indices)
    return LassoPath(
        lams, coefs, intercepts, objectives, problem.names, *kept, problem.penalty.scale
    )
