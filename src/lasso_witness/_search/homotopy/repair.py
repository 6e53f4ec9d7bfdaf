"""The homotopy in exact arithmetic, across the stretches that floating point could not prove."""

import math
import sys
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from flint import fmpq

from ..._model.rounding import FLOOR
from ..._proof.exact.budget import Budget
from ..._proof.exact.integers import exact, nearest, round_up
from ..._proof.exact.rational import reduce_columns
from ..._proof.path.claims import PathClaims, out_of_range
from ..._proof.path.pieces import End, Pattern, rounded_scaled
from ..._proof.verifier import Verifier
from ..._support.arrays import Floats, Indices, Mask
from . import walk
from .segment import NOISE

# Knots that only the rounding of the data makes lie at least this far below the last real one.
_DUST_GAP = 2.0**-20
# A coefficient that should vanish at 0 may miss it by this share of the fit's terms.
_DUST_COEF = 2.0**-38


class _Step(NamedTuple):
    """A piece, and the solution at its lower end in scaled units."""

    columns: Indices
    signs: list[int]
    lam: float
    coefs: Floats


def repair(
    verifier: Verifier, claims: PathClaims, sound: Mask, lam_min: float, budget: Budget
) -> PathClaims:
    """Keep the claimed pieces that are marked sound, and join them by exact pivots."""
    walker = _ExactWalk(verifier, claims, budget)
    usable = {claims.signs[i].tobytes(): i for i in np.flatnonzero(sound).tolist()}
    pattern = walker.claimed(0) if sound[:1].any() else walker.first_pattern()
    steps: list[_Step] = []
    upper, floor = math.inf, 0.0
    while len(steps) < walk.MAX_KNOTS:
        columns, signs = np.array(list(pattern), dtype=np.intp), list(pattern.values())
        # Each sound piece is used once, so that no claims can make this loop go round.
        if (i := usable.pop(walker.key(pattern), None)) is not None:
            upper = float(claims.lams[i])
            steps.append(_Step(columns, signs, upper, claims.coefs[i, walker.place[columns]]))
            if i == len(claims.lams) - 1:
                return _as_claims(steps, lam_min, floor)
            pattern = walker.claimed(i + 1)
            continue
        end = walker.pieces.end(pattern, lam_min, budget)
        if end is None:
            return claims  # a piece marked sound has misled the walk
        lam = round_up(end.lam)
        if lam == math.inf or lam_min < lam <= sys.float_info.min:
            raise out_of_range("penalties on the path")
        if (
            lam_min == 0 < lam < _DUST_GAP * upper
            and (limit := walker.limit(pattern, upper)) is not None
        ):
            return _as_claims([*steps, _Step(columns, signs, 0.0, limit)], lam_min, lam)
        steps.append(_Step(columns, signs, nearest(end.lam), walker.coefs(pattern, end.lam)))
        if lam == lam_min:
            return _as_claims(steps, lam_min, floor)
        pattern, upper = walker.next_pattern(pattern, end), lam
    raise walk.too_many_knots()


def _as_claims(steps: list[_Step], lam_min: float, floor: float) -> PathClaims:
    columns = np.array(list({j: 0 for step in steps for j in step.columns.tolist()}), dtype=np.intp)
    order = columns.argsort()
    coefs = np.zeros((len(steps), len(columns)))
    signs = np.zeros(coefs.shape, dtype=np.int8)
    for row, step in enumerate(steps):
        places = order[columns.searchsorted(step.columns, sorter=order)]
        signs[row, places], coefs[row, places] = step.signs, step.coefs
    lams = np.array([*(step.lam for step in steps[:-1]), lam_min])
    return PathClaims(lams, columns, signs, coefs, floor)


class _ExactWalk:
    """Exact pivots, which take the claimed patterns as hints."""

    def __init__(self, verifier: Verifier, claims: PathClaims, budget: Budget) -> None:
        self._problem, self._claims, self._budget = verifier.problem, claims, budget
        self._rational, self.pieces = verifier.exact.rational, verifier.exact.pieces
        self._has_hints = claims.well_formed(self._problem)
        self.place = np.full(self._problem.scaled.width, -1)
        if self._has_hints:
            self.place[claims.columns] = np.arange(len(claims.columns))

    def claimed(self, piece: int) -> dict[int, int]:
        """Return the pattern that was claimed for a piece."""
        return self._claims.pattern(self._problem, piece)

    def key(self, pattern: Pattern) -> bytes:
        """Return a pattern as the row of the claimed signs that it would be."""
        places = self.place[list(pattern)]
        if (places < 0).any():
            return b"none"
        row = np.zeros(len(self._claims.columns), dtype=np.int8)
        row[places] = list(pattern.values())
        return row.tobytes()

    def coefs(self, pattern: Pattern, lam: fmpq) -> Floats:
        """Return a pattern's restricted solution, rounded, in scaled units."""
        values = self.pieces.solve(pattern, self._budget).values(lam)
        return rounded_scaled(self._rational, {j: values[j] for j in pattern})

    def first_pattern(self) -> dict[int, int]:
        """Fit the unpenalised columns, which gives the pattern above ``lam_max``."""
        penalty = self._problem.penalty
        unpenalised = penalty.unpenalised.tolist()
        free = [j for j in unpenalised if not penalty.signed[j]]
        free.sort(key=lambda j: (j < self._problem.p, self.place[j] < 0))
        pattern = dict.fromkeys(reduce_columns(self._rational, free, self._budget)[0], 0)
        return self._pivot(pattern, {j: 1 for j in unpenalised if penalty.signed[j]}, math.inf)

    def next_pattern(self, pattern: Pattern, end: End) -> dict[int, int]:
        """Return the pattern just below the end of a piece."""
        tied = {j: sign for j, sign in end.tight.items() if not end.coefs.get(j)}
        if len(tied) == 1:
            return _toggled(pattern, *next(iter(tied.items())))
        return self._pivot(pattern, tied, nearest(end.lam))

    def limit(self, pattern: Pattern, upper: float) -> Floats | None:
        """Return a piece's coefficients at 0, if they are optimal up to the data's rounding."""
        scaled, columns = self._problem.scaled, np.array(list(pattern), dtype=np.intp)
        weights = self._problem.options.sample_weight
        if weights is not None and weights[weights > 0].min() < FLOOR * weights.max():
            return None  # the norms may have been raised to their floor, far above the rounding
        coefs, signs = self.coefs(pattern, fmpq(0)), np.array(list(pattern.values()))
        sizes = coefs * scaled.norm[columns]
        terms = scaled.y_norm + np.abs(sizes).sum()
        products = scaled.correlate(scaled.y - scaled.combine(columns, coefs[None]))[0]
        pull = scaled.penalty.dual_size(products)
        pull[columns] = pull[scaled.penalty.excluded] = 0.0
        doubt = _DUST_COEF * terms
        if not ((pull <= NOISE * terms * scaled.norm).all() and (signs * sizes >= -doubt).all()):
            return None
        before = coefs if upper == math.inf else self.coefs(pattern, exact(upper))
        vanishing = (signs * sizes <= doubt) & (signs * coefs < _DUST_GAP * signs * before)
        return np.where(vanishing | (signs * coefs < 0), 0.0, coefs)

    def _pivot(self, pattern: Pattern, tied: Pattern, lam: float) -> dict[int, int]:
        """Decide which tied columns move below a knot, by Murty's rule of the least index.

        A tied column's condition is an equality at the knot, so it fails just below the knot if
        and only if it fails at 0. A column in the span of the basis never fails.
        """
        current = self._hint(pattern, tied, lam)
        while True:
            piece = self.pieces.solve(current, self._budget)
            found = piece.conditions(list(tied), self._budget)
            relevant = [each for each in found if each.sign == tied[each.column]]
            if not (failing := [each.column for each in relevant if each.at_zero < 0]):
                idle = {each.column for each in relevant if each.at_zero == 0}
                return {j: sign for j, sign in current.items() if j not in idle}
            current = _toggled(current, min(failing), tied[min(failing)])

    def _hint(self, pattern: Pattern, tied: Pattern, lam: float) -> dict[int, int]:
        """Start the pivots from the tied columns that floating point chose, which saves solves."""
        if self._has_hints and tied:
            above = np.count_nonzero(self._claims.lams[:-1] >= lam * (1 - math.sqrt(NOISE)))
            chosen = self.claimed(int(above))
            hint = {j: sign for j, sign in pattern.items() if j not in tied}
            hint |= {j: sign for j, sign in tied.items() if chosen.get(j) == sign}
            with suppress(ZeroDivisionError):
                self.pieces.solve(hint, self._budget)
                return hint
        return dict(pattern)


def _toggled(pattern: Pattern, column: int, sign: int) -> dict[int, int]:
    """Drop a column from a pattern that has it, and else add it."""
    if column in pattern:
        return {j: other for j, other in pattern.items() if j != column}
    return {**pattern, column: sign}
