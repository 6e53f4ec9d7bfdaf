"""Decide borderline columns that copy a few selected ones, without solving exactly for all.

If ``x_j = X_T α + d`` for selected columns T, stationarity on T gives
``x_jᵀr* = αᵀ(thresholds·signs) + dᵀr*``. The first term is exact and needs only T. The second is
zero for a true duplicate, and for a near one is small enough for tier 1's enclosure to settle.
"""

from dataclasses import dataclass, field

import numpy as np
from flint import fmpq, fmpq_mat

from ..._support.arrays import Floats, Indices, Mask, to_dense
from ..floating.working_set import Evaluation, WorkingSet
from .budget import Budget
from .rational import IntegerVector, RationalProblem, exact, nearest

_BLOCK = 512
_FEW = 24


@dataclass
class Findings:
    """What became of the borderline columns. Combinations are in the user's units."""

    ties: dict[int, int] = field(default_factory=dict)
    violations: dict[int, int] = field(default_factory=dict)
    combinations: dict[int, dict[int, fmpq]] = field(default_factory=dict)
    duals: dict[int, float] = field(default_factory=dict)
    margin: float = 1.0


class Dependence:
    """Finds and remembers exact projections of columns on a few others."""

    def __init__(self, rational: RationalProblem, working_set: WorkingSet) -> None:
        self._rational, self._working_set = rational, working_set
        self._known: dict[int, tuple[dict[int, fmpq], fmpq]] = {}  # α and ‖d‖²

    def decide(
        self,
        point: Evaluation,
        basis: Mask,
        lam: float,
        radius: float,
        borderline: Indices,
        budget: Budget,
    ) -> Findings | None:
        """Decide each borderline column, or return None if that takes a full exact solve.

        ``radius`` bounds the distance from the candidate's residual to the exact restricted one.
        """
        rational, floats = self._rational, self._working_set.floats
        values = point.coefs[0, basis] * floats.penalty.penalised[point.columns[basis]]
        signs = dict(zip(point.columns[basis].tolist(), map(int, np.sign(values)), strict=True))
        columns = borderline.tolist()
        new = [j for j in columns if j not in self._known or self._known[j][0].keys() - signs]
        if floats.ridge is not None or not self._project(basis, new, budget):
            return None
        inexact = [j for j in columns if self._known[j][1]]
        products, radius_squared = self._residual_products(point, radius, inexact, budget)
        findings = Findings()
        for j in columns:
            alpha, distance_squared = self._known[j]
            product = sum(
                (a * signs[i] * rational.threshold(i, lam) for i, a in alpha.items()), fmpq(0)
            )
            if distance_squared:
                product += products[j] - sum(a * products[i] for i, a in alpha.items())
            threshold, sign = rational.threshold(j, lam), (product > 0) - (product < 0)
            slack = threshold - abs(product)
            # By Cauchy–Schwarz the true slack is then within half of this one.
            if distance_squared and slack**2 <= 4 * distance_squared * radius_squared:
                return None
            findings.duals[j] = nearest(product / threshold) if threshold else 0.0
            if slack > 0:
                findings.margin = min(findings.margin, nearest(slack / threshold) / 4)
                continue
            (findings.violations if slack else findings.ties)[j] = sign
            findings.margin = 0.0
            unit = rational.unit
            findings.combinations[j] = {i: a * unit(i) / unit(j) for i, a in alpha.items()}
        return findings

    def _project(self, basis: Mask, columns: list[int], budget: Budget) -> bool:
        """Project each column exactly on the few that floating point says it depends on."""
        if not columns:
            return True
        suspects = self._suspects(np.flatnonzero(basis), np.array(columns), budget)
        if suspects is None:
            return False
        rational = self._rational
        for sources, group in suspects.items():
            targets = [j for j in group if not self._is_copy(j, sources, budget)]
            if not targets:
                continue
            vectors = rational.columns(targets, budget)
            hessian = rational.hessian(sources, budget)
            cross = rational.products(rational.columns(sources, budget), vectors, budget)
            budget.spend(rational.solve_cost(sources, len(targets)))
            alphas = hessian.solve(cross) if sources else fmpq_mat(0, len(targets))
            for place, (j, vector) in enumerate(zip(targets, vectors, strict=True)):
                explained = sum(alphas[i, place] * cross[i, place] for i in range(len(sources)))
                alpha = {i: alphas[row, place] for row, i in enumerate(sources)}
                left = rational.products([vector], [vector], budget)[0, 0] - explained
                self._known[j] = ({i: a for i, a in alpha.items() if a}, left)
        return True

    def _is_copy(self, j: int, sources: tuple[int, ...], budget: Budget) -> bool:
        """Recognise the commonest case, a duplicate up to sign, without any arithmetic."""
        vector, *others = self._rational.columns([j, *sources], budget)
        for i, other in zip(sources, others, strict=True):
            if sign := vector.multiple_of(other):
                self._known[j] = ({i: fmpq(sign)}, fmpq(0))
                return True
        return False

    def _suspects(
        self, places: Indices, columns: Indices, budget: Budget
    ) -> dict[tuple[int, ...], list[int]] | None:
        """Guess what each column depends on. A wrong guess costs time, never soundness."""
        working_set, floats = self._working_set, self._working_set.floats
        basis = working_set.columns[places]
        budget.spend(10**5 * len(columns))
        scale = floats.norm[basis, None]
        gram = working_set.gram[np.ix_(places, places)] / scale / scale.T
        selected = floats.weigh(floats.gather(basis))
        few: dict[tuple[int, ...], list[int]] = {}
        many: list[int] = []
        shared = np.zeros(len(basis), dtype=bool)
        for first in range(0, len(columns), _BLOCK):
            block = columns[first : first + _BLOCK]
            rows = floats.gather(block)
            cross = to_dense(selected @ rows.T) / scale / floats.norm[block]
            alphas = np.linalg.solve(gram, cross)
            own: Floats = (floats.weigh(rows) * rows).sum(axis=1) / floats.norm[block] ** 2
            if not (own - np.vecdot(alphas.T, cross.T) < 1e-8).all():
                return None
            needed = (np.abs(alphas.T) > 1e-7) | (basis == floats.p)
            for j, mask in zip(block.tolist(), needed, strict=True):
                if mask.sum() > _FEW:
                    many.append(j)
                    shared |= mask
                else:
                    few.setdefault(tuple(basis[mask].tolist()), []).append(j)
        return few | ({tuple(basis[shared].tolist()): many} if many else {})

    def _residual_products(
        self, point: Evaluation, radius: float, columns: list[int], budget: Budget
    ) -> tuple[dict[int, fmpq], fmpq]:
        """Multiply the computed residual exactly into some columns and their sources."""
        if not columns:
            return {}, fmpq(0)
        rational, floats = self._rational, self._working_set.floats
        involved = sorted({*columns}.union(*(self._known[j][0] for j in columns)))
        residual = IntegerVector.of(point.residuals[0])
        unit = fmpq(2) ** floats.units.y / rational.y.scale
        products = rational.products([residual], rational.columns(involved, budget), budget)
        heaviest = 1.0 if floats.row_weight is None else floats.row_weight.max()
        weight_unit = int(rational.weights.entries.max()) / exact(heaviest)
        scaled = (value * residual.scale * unit for value in products.entries())
        return dict(zip(involved, scaled, strict=True)), (exact(radius) * unit) ** 2 * weight_unit
