"""Decide borderline columns that copy selected ones, without solving exactly for all. (E2).

If ``x_j = X_T α + f`` for selected columns T, stationarity on T gives
``x_jᵀr* = αᵀ(thresholds·signs) + fᵀr*``. The first term is exact and needs only T. The second is
zero for a true duplicate, and for a near one is small enough for tier 1's enclosure to settle.
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from flint import fmpq, fmpq_mat

from ..._support.arrays import Floats, Indices, to_dense
from ..floating.basis import Basis, eigenvalue_bound
from ..floating.cholesky import independent_places
from ..floating.working_set import WorkingSet
from . import budget as limits
from .budget import Budget
from .findings import Findings
from .integers import IntegerVector, exact, numbers
from .rational import RationalProblem, reduce_columns
from .refinement import Equations

_BLOCK = 512
_GUESS_COST = 10**5
# Columns with more sources than this share one solve on all their sources.
_FEW = 24
# Guesses, for columns of norm 1: a smaller squared distance is a dependence, and a smaller
# coefficient is not part of it.
_NEAR_SPAN, _NEGLIGIBLE = 1e-8, 1e-7


class _Projection(NamedTuple):
    """A column as ``Σ shares[i]·(column i) + f``, in the integers' units."""

    shares: dict[int, fmpq]
    distance: fmpq  # at least ‖f‖, and 0 only if f is


class Dependence:
    """Finds and remembers exact projections of columns on others."""

    def __init__(self, rational: RationalProblem, working_set: WorkingSet) -> None:
        self._rational, self._working_set = rational, working_set
        self._known: dict[int, _Projection] = {}

    def settle(
        self,
        columns: Sequence[int],
        basis: Basis,
        signs: Mapping[int, int],
        residual: tuple[Floats, float],
        findings: Findings,
        budget: Budget,
    ) -> None:
        """Add to the findings those of the columns that their dependence on the basis decides.

        ``residual`` is a computed residual, and a bound on its distance from the exact one.
        """
        rational = self._rational
        if rational.problem.options.ridge:
            return
        if basis.working_set is not self._working_set:
            # The basis of a smooth loss knows the curved Gram matrix, and this needs the plain one.
            if (plain := self._independent_part(basis.columns)) is None:
                return
            basis = plain
        known = self._project(columns, basis, budget)
        vector, radius = residual
        if not radius < math.inf:
            known = {j: projection for j, projection in known.items() if not projection.distance}
        inexact = {j: projection for j, projection in known.items() if projection.distance}
        products = self._products_with(vector, inexact, budget)
        for j, (shares, distance) in known.items():
            pulls = (a * signs[i] * rational.threshold(i, findings.lam) for i, a in shares.items())
            product, error = sum(pulls, fmpq(0)), fmpq(0)
            if distance:
                product += products[j] - sum(a * products[i] for i, a in shares.items())
                error = distance * _root_above(exact(radius) ** 2 / rational.objective_to_scaled)
            findings.record(j, product, error)
            if j in findings.ties:
                findings.combinations[j] = self._in_user_units(j, shares)

    def relations(
        self, selected: Sequence[int], ties: Sequence[int], budget: Budget
    ) -> dict[int, dict[int, fmpq]]:
        """Write each dependent tie as a combination of independent columns, in the user's units.

        The selected columns are independent. A free tie depends on no tie that has a sign. (E3).
        """
        rational, signed = self._rational, self._rational.problem.penalty.signed
        if rational.problem.options.ridge:
            return {}
        columns = [*selected, *sorted(ties, key=lambda j: (signed[j], j))]
        rational.columns(columns, budget)
        large = rational.solve_cost(columns[: rational.problem.n], 1) > limits.SMALL_SOLVE
        if large and (basis := self._independent_part(np.array(columns))) is not None:
            rest = sorted(set(columns) - set(basis.columns.tolist()))
            known, signed_ties = self._project(rest, basis, budget), {j for j in ties if signed[j]}
            if set(rest) <= set(ties) and all(
                j in known
                and not known[j].distance
                and (signed[j] or signed_ties.isdisjoint(known[j].shares))
                for j in rest
            ):
                return {j: self._in_user_units(j, known[j].shares) for j in rest}
        return reduce_columns(rational, columns, budget)[1]

    def _independent_part(self, columns: Indices) -> Basis | None:
        """Guess which columns are independent of those before them, and prove that they are."""
        working_set = self._working_set
        if not working_set.has_room_for(columns):
            return None
        places = working_set.include(columns)
        places, guess = independent_places(working_set.gram, places, _NEAR_SPAN)
        sigma = eigenvalue_bound(working_set, places, guess)
        return Basis(working_set, places, sigma) if sigma > 0 else None

    def _in_user_units(self, j: int, shares: Mapping[int, fmpq]) -> dict[int, fmpq]:
        unit = self._rational.unit
        return {i: share * unit(i) / unit(j) for i, share in shares.items()}

    def _project(
        self, columns: Sequence[int], basis: Basis, budget: Budget
    ) -> dict[int, _Projection]:
        """Project columns exactly on those of the basis that floating point says they need."""
        selected, known = set(basis.columns.tolist()), self._known

        def is_known(j: int) -> bool:
            return j in known and known[j].shares.keys() <= selected

        new = np.array([j for j in columns if not is_known(j)], dtype=np.intp)
        for sources, group in self._suspects(new, basis, budget).items():
            targets = [j for j in group if not self._is_copy(j, sources, budget)]
            if targets and self._rational.solve_cost(sources, 1) > limits.SMALL_SOLVE * len(
                targets
            ):
                equations = Equations(self._rational, basis, budget)
                targets = [j for j in targets if not self._is_short(j, equations, budget)]
            if targets:
                self._solve_for(targets, sources, budget)
        return {j: known[j] for j in columns if is_known(j)}

    def _is_copy(self, j: int, sources: Sequence[int], budget: Budget) -> bool:
        """Recognise the commonest case, a duplicate up to sign, without any arithmetic."""
        vector, *others = self._rational.columns([j, *sources], budget)
        for i, other in zip(sources, others, strict=True):
            if sign := vector.multiple_of(other):
                self._known[j] = _Projection({i: fmpq(sign)}, fmpq(0))
                return True
        return False

    def _is_short(self, j: int, equations: Equations, budget: Budget) -> bool:
        """Look for a combination of many columns in short fractions, as a dummy code has."""
        rational, k = self._rational, len(equations.columns)
        target = rational.columns([j], budget)[0]
        for estimate in equations.approach(target, numbers([fmpq(0)] * k), np.zeros(k)):
            if not rational.weigh(estimate.residual).any():
                shares = zip(equations.columns, estimate.coefs, strict=True)
                self._known[j] = _Projection({i: a for i, a in shares if a}, fmpq(0))
                return True
        return False

    def _solve_for(self, targets: Sequence[int], sources: Sequence[int], budget: Budget) -> None:
        rational = self._rational
        budget.require(rational.solve_cost(sources, len(targets)))
        vectors, hessian = rational.columns(targets, budget), rational.hessian(sources, budget)
        cross = rational.products(rational.columns(sources, budget), vectors, budget)
        budget.spend(rational.solve_cost(sources, len(targets)))
        alphas = hessian.solve(cross) if sources else fmpq_mat(0, len(targets))
        for place, (j, vector) in enumerate(zip(targets, vectors, strict=True)):
            explained = sum(alphas[i, place] * cross[i, place] for i in range(len(sources)))
            shares = {i: alphas[row, place] for row, i in enumerate(sources) if alphas[row, place]}
            left = rational.products([vector], [vector], budget)[0, 0] - explained
            self._known[j] = _Projection(shares, _root_above(left))

    def _suspects(
        self, columns: Indices, basis: Basis, budget: Budget
    ) -> dict[tuple[int, ...], list[int]]:
        """Guess what each column depends on. A wrong guess costs time, never soundness."""
        if not len(columns):
            return {}
        scaled, selected = self._working_set.scaled, basis.columns
        budget.spend(_GUESS_COST * len(columns))
        weighted = scaled.weigh(scaled.gather(selected))
        few: dict[tuple[int, ...], list[int]] = {}
        many: list[int] = []
        shared = np.zeros(len(selected), dtype=bool)
        for first in range(0, len(columns), _BLOCK):
            part = columns[first : first + _BLOCK]
            block, norm = scaled.gather(part), scaled.norm[part]
            cross = to_dense(weighted @ block.T) / basis.norm[:, None] / norm
            alphas = basis.solve(cross)
            own: Floats = (scaled.weigh(block) * block).sum(axis=1) / norm**2
            near = own - np.vecdot(alphas.T, cross.T) < _NEAR_SPAN
            needed = (np.abs(alphas.T) > _NEGLIGIBLE) | (selected == scaled.p)
            for j, mask in zip(part[near].tolist(), needed[near], strict=True):
                if mask.sum() > _FEW:
                    many.append(j)
                    shared |= mask
                else:
                    few.setdefault(tuple(selected[mask].tolist()), []).append(j)
        return few | ({tuple(selected[shared].tolist()): many} if many else {})

    def _products_with(
        self, residual: Floats, projections: Mapping[int, _Projection], budget: Budget
    ) -> dict[int, fmpq]:
        """Multiply a scaled residual exactly into some columns and their sources."""
        if not projections:
            return {}
        rational = self._rational
        involved = sorted(set(projections).union(*(each.shares for each in projections.values())))
        vector = IntegerVector.of(residual)
        unit = (
            vector.scale
            * fmpq(2) ** rational.problem.scaled.units.residual
            / rational.residual_unit
        )
        products = rational.products([vector], rational.columns(involved, budget), budget)
        return {j: value * unit for j, value in zip(involved, products.entries(), strict=True)}


def _root_above(square: fmpq) -> fmpq:
    """Bound a square root from above, closely, and by 0 for 0."""
    digits = 2**32
    return fmpq((square.p * square.q * digits**2).isqrt() + bool(square), square.q * digits)
