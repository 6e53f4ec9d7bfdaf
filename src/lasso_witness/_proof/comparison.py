"""Judge claimed signs against a proved description of all the minimisers."""

import math

import numpy as np

from .._model.problem import Problem
from .._support.arrays import Floats
from .._support.results import describe, listing
from .certificate import Certificate, Status, unproved
from .solution import Minimiser

_WORDS = {1: "positive", -1: "negative", 0: "zero"}


def compare(problem: Problem, known: Minimiser, claimed: Floats) -> Certificate:
    """Prove or refute the signs of ``claimed``. This narrows ``known.others``, so ask only once."""
    assert known.errors is not None

    def refuted(reason: str) -> Certificate:
        return unproved(Status.REFUTED, reason, problem.penalty.scale)

    for j in np.flatnonzero(problem.penalty.excluded)[
        claimed[np.flatnonzero(problem.penalty.excluded)] != 0
    ].tolist():
        column = describe(problem.names, j)
        return refuted(f"coef is not zero in {column}, a constant that standardize holds at zero.")
    penalised = problem.penalty.penalised[: problem.p]
    others, movable = known.others, np.zeros(problem.p, dtype=bool)
    movable[[j for group in known.groups for j in group]] = True
    signs = np.sign(claimed)
    # A movable column may be zero or have its dual's sign; any other has one sign throughout.
    wrong = penalised & np.where(movable, signs * known.dual < 0, signs != np.sign(known.coef))
    if wrong.any():
        j = int(np.where(wrong, np.abs(claimed - known.coef), -1.0).argmax())
        rest = np.flatnonzero(wrong & (np.arange(problem.p) != j)).tolist()
        also = f" The signs are also wrong in: {listing(problem.names, rest)}." if rest else ""
        return refuted(_explain(problem, known, j, int(signs[j]), bool(movable[j])) + also)

    gaps = np.abs(claimed - known.coef) + known.errors
    distance = float(gaps.max(where=~movable, initial=0.0))
    distance = math.nextafter(distance * (1 + 2.0**-50), math.inf) if distance else 0.0
    if others is not None and known.groups:
        from .exact.rational import round_up

        unused = [j for j in others.columns if penalised[j] and claimed[j] == 0]
        if needed := others.ban(unused):
            return refuted(
                f"Stationarity fails in {describe(problem.names, needed[0])}: coef leaves out the "
                f"tied columns {listing(problem.names, unused)}, and every minimiser uses one."
            )
        reach = others.approach({j: float(claimed[j]) for j in others.columns})
        if isinstance(reach, int):
            return refuted(
                f"Stationarity fails in {describe(problem.names, reach)}: no minimiser selects it "
                "without also selecting a column that coef leaves out."
            )
        distance = max(distance, round_up(reach))
    return known.certificate(problem, distance)


def _explain(problem: Problem, known: Minimiser, j: int, sign: int, movable: bool) -> str:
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
    if j in known.ties:
        return (
            f"Stationarity fails in {column}: coef selects it, but though its dual is on the "
            "boundary it is zero in every minimiser."
        )
    return (
        f"Complementary slackness fails in {column}: coef selects it, but its dual (about "
        f"{known.dual[j]:.6g}) is strictly between −1 and 1, so it is zero in every minimiser."
    )
