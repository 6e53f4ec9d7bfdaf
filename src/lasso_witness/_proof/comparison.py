"""Judge claimed signs against a proved description of all the minimisers."""

import math
from dataclasses import replace

import numpy as np

from .._model.problem import Problem
from .._support.arrays import Floats
from .._support.results import describe, listing
from .certificate import Certificate, refuted
from .claims import Objection
from .solution import Evidence, Solution

_WORDS = {1: "positive", -1: "negative", 0: "zero"}
# Covers the two roundings in a distance plus an error.
_ROUNDED_UP = 1 + 2.0**-50


def refute_forbidden(problem: Problem, claimed: Floats) -> Certificate | None:
    """Refute coefficients with a sign that the problem itself rules out."""
    penalty = problem.penalty
    forbidden = ~penalty.allows(np.sign(claimed), slice(problem.p))
    if not forbidden.any():
        return None
    j = int(forbidden.argmax())
    column = describe(problem.names, j)
    if not penalty.excluded[j]:
        return refuted(problem, f"coef is negative in {column}, which positive rules out.")
    if penalty.scale is not None and penalty.scale[j] == 0:
        cause = "a constant that standardize holds at zero"
    else:
        cause = "which an infinite penalty_weight holds at zero"
    return refuted(problem, f"coef is not zero in {column}, {cause}.")


def compare(problem: Problem, known: Solution, evidence: Evidence, claimed: Floats) -> Certificate:
    """Prove or refute the signs of ``claimed``, none of which is forbidden."""
    signed = problem.penalty.signed[: problem.p]
    movable = np.zeros(problem.p, dtype=bool)
    movable[[j for group in evidence.groups for j in group]] = True
    signs = np.sign(claimed)
    # A movable column may be zero or have its dual's sign; any other has one sign throughout.
    wrong = signed & np.where(movable, signs * known.dual < 0, signs != np.sign(known.coef))
    if wrong.any():
        j = int(np.where(wrong, np.abs(claimed - known.coef), -1.0).argmax())
        rest = np.flatnonzero(wrong & (np.arange(problem.p) != j)).tolist()
        also = f" The signs are also wrong in: {listing(problem.names, rest)}." if rest else ""
        reason = _explain(problem, known, j, int(signs[j]), bool(movable[j]), j in evidence.ties)
        return refuted(problem, reason + also)

    gaps = np.abs(claimed - known.coef) + evidence.errors
    distance = float(gaps.max(where=~movable, initial=0.0))
    distance = math.nextafter(distance * _ROUNDED_UP, math.inf) if distance else 0.0
    margin = known.certificate.margin
    if evidence.others is not None and evidence.groups:
        others = evidence.others.copy()
        unused = [j for j in others.columns if signed[j] and claimed[j] == 0]
        if needed := others.ban(unused):
            return refuted(
                problem,
                f"Stationarity fails in {describe(problem.names, needed[0])}: coef leaves out the "
                f"tied columns {listing(problem.names, unused)}, and every minimiser uses one.",
            )
        if stuck := others.stuck():
            return refuted(
                problem,
                f"Stationarity fails in {describe(problem.names, stuck[0])}: no minimiser selects "
                "it without also selecting a column that coef leaves out.",
            )
        distance = max(distance, others.distance({j: float(claimed[j]) for j in others.columns}))
        if problem.penalty.penalised[unused].any():
            margin = 0.0  # the known minimiser may select this tied column, but coef leaves it out
    return replace(known.certificate, coef_error=distance, margin=margin)


def explain_objection(problem: Problem, objection: Objection) -> str:
    """Say why the witness fails on the claimed signs."""
    if objection.wrong_signs:
        column = describe(problem.names, objection.wrong_signs[0])
        return f"The sign condition fails in {column}: stationarity on this support reverses it."
    column = describe(problem.names, next(iter(objection.violations)))
    return f"Dual feasibility fails in {column}: on this support it would lower the objective."


def _explain(
    problem: Problem, known: Solution, j: int, sign: int, movable: bool, tied: bool
) -> str:
    column, true_sign = describe(problem.names, j), int(np.sign(known.coef[j]))
    if sign == 0:
        return (
            f"Dual feasibility fails in {column}: coef leaves it out, but it is "
            f"{_WORDS[true_sign]} in every minimiser."
        )
    if true_sign or movable:
        return (
            f"The sign condition fails in {column}: coef is {_WORDS[sign]} there, but the dual of "
            f"every minimiser is {-sign:+d}."
        )
    if tied:
        return (
            f"Stationarity fails in {column}: coef selects it, but though its dual is on the "
            "boundary it is zero in every minimiser."
        )
    if not problem.penalty.penalised[j]:
        cause = "raising it from zero raises the objective"
    else:
        allowed = "below 1" if problem.penalty.is_positive(j) else "between -1 and 1"
        cause = f"its dual (about {known.dual[j]:.6g}) is strictly {allowed}"
    return (
        f"Complementary slackness fails in {column}: coef selects it, but {cause}, so it is zero "
        "in every minimiser."
    )
