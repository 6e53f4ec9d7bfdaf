"""Choose the columns that the debiased lasso adjusts for. Numbers are in scaled units.

If too few are chosen, the signal that is left counts as noise, and the intervals are wider than
they need be. If too many are, they fit the noise, and the intervals are too short. So the choice
errs toward few.
"""

import math
from typing import NamedTuple

import numpy as np
import scipy

from .._model.penalty import L1
from .._model.problem import Problem
from .._model.scaled import ScaledProblem
from .._proof.floating.working_set import MAX_COLUMNS, WorkingSet
from .._search.scaled_lasso import ScaledLasso
from .._search.search import Candidates, Search
from .._support.arrays import Floats, Indices, Mask, to_dense
from .._support.memory import require_memory, require_room_to_factor
from .scores import CHANCE_COLUMNS_A_ROW, chance_correlation, chance_share, score_level

# How many unrelated columns would pass the scaled lasso's penalty, and the second look's t test.
_CHANCE_COLUMNS, _CHANCE_SURVIVORS = 0.25, 0.02
# The second look must cut the estimated noise to this share. Chance alone gives smaller gains.
_DECISIVE_GAIN = 0.5


class LeastSquares(NamedTuple):
    """The fit of y on some independent columns, the intercept among them.

    The rows of ``basis`` are orthonormal and span the columns. Row j of ``extractors`` has the
    product 1 with the j-th column and 0 with the others.
    """

    columns: Indices
    basis: Floats
    extractors: Floats
    coef: Floats
    residual: Floats

    @classmethod
    def on(cls, scaled: ScaledProblem, columns: Indices) -> "LeastSquares":
        """Fit on these columns."""
        require_room_to_factor(scaled.n, len(columns))
        basis, triangle = np.linalg.qr(to_dense(scaled.gather(columns)).T)
        extractors = scipy.linalg.solve_triangular(triangle, basis.T)
        residual = scaled.y - basis @ (scaled.y @ basis)
        return cls(columns, basis.T, extractors, extractors @ scaled.y, residual)

    @property
    def freedom(self) -> int:
        """The residual's degrees of freedom."""
        return len(self.residual) - len(self.columns)

    @property
    def noise(self) -> float:
        """The usual estimate of the errors' standard deviation, or 0 if there is no residual."""
        return math.sqrt(self.residual @ self.residual / self.freedom) if self.freedom else 0.0


def select_and_refit(problem: Problem, spread: Floats, noise: float | None) -> LeastSquares:
    """Select by a lasso. ``spread`` is each column's size, and ``noise`` is in the user's units."""
    problem = _with_sizes(problem, spread)
    scaled = problem.scaled
    _require_room(problem)
    if noise is not None or not scaled.y.any():
        # Spare columns cannot shrink a noise that is known, so here the choice is generous.
        share = chance_share(problem, CHANCE_COLUMNS_A_ROW * problem.n)
        level = -scipy.special.ndtri(share / 2) / math.sqrt(problem.n)
        lam = level * (noise or 1.0)  # any penalty suits a constant y
        return _refit(scaled, Search(WorkingSet(scaled)).one(scaled.units.scale_lam(lam)))
    first = _refit(scaled, ScaledLasso(scaled, chance_correlation(problem, _CHANCE_COLUMNS)).run())

    # The scaled lasso takes its own shrinkage for noise, and so misses even strong columns when
    # there are many. A second look at a lower penalty can find them.
    generous = _refit(scaled, ScaledLasso(scaled, score_level(problem)).run())
    if generous.freedom < 2:
        return first
    optional = problem.penalty.penalised[generous.columns]
    optional &= ~np.isin(generous.columns, first.columns)
    kept = _prune(generous, optional, chance_share(problem, _CHANCE_SURVIVORS))
    second = LeastSquares.on(scaled, kept)
    decisive = second.noise < _DECISIVE_GAIN * first.noise
    return second if decisive and _is_identifiable(problem, kept) else first


def _require_room(problem: Problem) -> None:
    """Refuse at once if the columns that a generous penalty lets in by chance cannot be held."""
    count = int(min(CHANCE_COLUMNS_A_ROW * problem.n, problem.penalty.penalised.sum()))
    subject = f"debiased_lasso may refit about {count:,} columns of {problem.n:,} rows"
    remedy = "use fewer rows or columns, or stability_selection"
    if count > MAX_COLUMNS:
        msg = f"{subject}, which is past the solver's limit of {MAX_COLUMNS:,} columns; {remedy}."
        raise ValueError(msg)
    # The refit holds three dense copies of them. Count one, since fewer columns may come in.
    require_memory(problem.n * count, f"{subject}, which", remedy)


def _with_sizes(problem: Problem, spread: Floats) -> Problem:
    """Weigh each column's penalty by its size, or without ``standardize`` by the largest size."""
    options, scale = problem.options, spread
    if not options.standardize:
        usable = problem.penalty.penalised[: problem.p] & (spread > 0)
        scale = np.where(usable, spread[usable].max(initial=0.0), spread)
    sized = Problem(problem.X, problem.y, problem.names, options, L1(problem.p, options, scale))
    sized.require_in_range()
    return sized


def _refit(scaled: ScaledProblem, found: Candidates) -> LeastSquares:
    return LeastSquares.on(scaled, np.sort(found.point.columns[found.support[0]]))


def _prune(fit: LeastSquares, optional: Mask, p_value: float) -> Indices:
    """Drop the weakest of the optional columns, one at a time, until all pass a t test."""
    inverse_gram, coef = fit.extractors @ fit.extractors.T, fit.coef.copy()
    squares, freedom = fit.residual @ fit.residual, fit.freedom
    kept = np.ones(len(coef), dtype=bool)
    while (candidates := kept & optional).any():
        losses = np.where(candidates, coef**2 / inverse_gram.diagonal(), np.inf)
        weakest = losses.argmin()
        if losses[weakest] > scipy.special.stdtrit(freedom, p_value / 2) ** 2 * squares / freedom:
            break
        row = inverse_gram[weakest] / inverse_gram[weakest, weakest]
        coef -= coef[weakest] * row
        inverse_gram -= np.outer(inverse_gram[weakest], row)
        squares, freedom, kept[weakest] = squares + losses[weakest], freedom + 1, False
    return fit.columns[kept]


def _is_identifiable(problem: Problem, columns: Indices) -> bool:
    """Say whether there are 2·k·log(p/k) rows. With fewer, wrong sets of k columns fit well too."""
    penalty = problem.penalty
    k = max(int(penalty.penalised[columns].sum()), 1)
    p = max(int(penalty.penalised.sum()), 1)
    return 2 * k * math.log(p / k) <= problem.n - len(penalty.unpenalised)
