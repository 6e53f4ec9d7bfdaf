"""Trials that draw X and solve the lasso, for the goals that no witness decides.

A witness speaks of one support. A goal that allows misses or false columns, or a second stage,
can be met by very many supports, so these trials ask the package's own solver for proved fits.
"""

import math
from dataclasses import dataclass
from itertools import chain
from statistics import NormalDist

import numpy as np

from .._model.arithmetic import standard_arithmetic
from .._model.problem import read_problem
from .._proof.solution import Solution
from .._search.homotopy.normalised import Normalised
from .._search.homotopy.walk import walk
from .._search.solver import Solver
from .._support.arrays import Floats, Indices
from .base_design import Design
from .goals import Goal, judge
from .settings import random_support
from .trials import ONE_BY_ONE_WIDTH, Outcome

# The adaptive lasso's pilot has half the usual penalty, since it should miss little. Without noise
# that is 0, so the penalty never falls below this share of the one that removes a true column.
_LEAST_PILOT_SHARE = 0.01
# Where on each piece of a path lam="any" looks. Signs are constant on a piece, so the first place
# decides, unless there is a threshold.
_PLACES_ON_A_PIECE = np.array([0.5, 0.25, 0.75, 0.02, 0.98])
# False columns fit a part of the noise as they enter, so the later ones come at smaller penalties.
_CROWDING_MARGIN = 0.5
# A trial that may choose its penalty is filed under the first of these that it can reach.
_BEST_FIRST = Outcome.RECOVERED, Outcome.TIE, Outcome.FALSE_INCLUSION, Outcome.LOST_SIGN


@dataclass(frozen=True, eq=False)
class Setting:
    """All that fixes the law of a trial. ``support`` is None where each trial draws its own."""

    design: Design
    signal: Floats
    support: Indices | None
    goal: Goal
    n: int
    noise: float

    def width(self) -> int:
        """Return about how many numbers one trial holds in memory."""
        return max(self.design._trial_entries(self.n), ONE_BY_ONE_WIDTH)

    @property
    def weakest(self) -> float:
        """The size of the least true coefficient that the goal cannot do without."""
        return float(np.sort(np.abs(self.signal))[-self.goal.needed(len(self.signal))])

    @property
    def lam_unit(self) -> float:
        """The penalty that would just remove that coefficient if the columns were orthogonal."""
        plain = self.weakest * self.design._deviation(self.support) ** 2
        return plain * self.weakest if self.goal.method == "adaptive" else plain

    @property
    def pilot_lam(self) -> float | None:
        """The penalty of the adaptive lasso's first stage."""
        if self.goal.method != "adaptive":
            return None
        usual = self.noise * math.sqrt(2 * math.log(self.design.p) / self.n)
        least = _LEAST_PILOT_SHARE * self.lam_unit / self.weakest
        return max(usual / 2 * self.design._deviation(None), least)

    @property
    def crowded_lam(self) -> float:
        """A guess at a penalty by which noise has crowded the fit, or 0. Only speed rests on it."""
        share = self.goal.crowd(len(self.signal)) / self.design.p
        if share >= 1 or self.goal.method == "adaptive":
            return 0.0
        spread = self.noise * self.design._deviation(None) / math.sqrt(self.n)
        return -_CROWDING_MARGIN * spread * NormalDist().inv_cdf(share / 2)


class SolvedTrial:
    """One drawn problem, ready to be solved at any penalty of the method's last stage."""

    def __init__(self, setting: Setting, rng: np.random.Generator) -> None:
        design, signal, support = setting.design, setting.signal, setting.support
        self._goal, self._k, self._crowded_lam = setting.goal, len(signal), setting.crowded_lam
        if support is None:
            support = random_support(design.p, self._k, rng)
        X, errors, counts = design._condensed(setting.n, rng)
        y = X[:, support] @ signal + setting.noise * errors
        self._signs = np.zeros(design.p)
        self._signs[support] = np.sign(signal)
        self._sure_signs = self._signs
        self._solver = Solver(read_problem(X, y, sample_weight=counts))
        if (pilot_lam := setting.pilot_lam) is not None:
            pilot = self._solver.solve(pilot_lam)
            # After an empty pilot one excluded column is left, and so every fit is empty.
            kept = np.flatnonzero(pilot.coef) if pilot.coef.any() else np.zeros(1, dtype=np.intp)
            self._sure_signs = self._without_ties(pilot)[kept]
            self._signs, weights = self._signs[kept], 1 / np.abs(pilot.coef[kept])
            problem = read_problem(X[:, kept], y, sample_weight=counts, penalty_weight=weights)
            self._solver = Solver(problem)

    def _without_ties(self, fit: Solution) -> Floats:
        """Return the true signs, with 0 for each column that another solution could replace."""
        if fit.evidence is None:  # not proved, so nothing is sure
            return np.zeros_like(self._sure_signs)
        signs = self._sure_signs.copy()
        signs[[column for group in fit.evidence.groups for column in group]] = 0.0
        return signs

    def outcome(self, lam: float, threshold: float | None) -> Outcome:
        """Decide the trial at one penalty, and at its best threshold if that is None."""
        fit = self._solver.solve(lam)

        def verdict(signs: Floats) -> Outcome:
            window = self._goal.thresholds(fit.coef[None], signs, self._k)
            return Outcome(judge(*window, threshold)[0])

        if verdict(self._without_ties(fit)) == Outcome.RECOVERED:
            return Outcome.RECOVERED
        apart_from_ties = verdict(self._signs)
        return Outcome.TIE if apart_from_ties == Outcome.RECOVERED else apart_from_ties

    def best_outcome(self, threshold: float | None) -> Outcome:
        """Walk down the path until a penalty looks right, and then solve there."""
        scaled = self._solver.problem.scaled
        normalised, reached = Normalised(scaled), {Outcome.LOST_SIGN}
        above, above_lam = np.zeros(scaled.p), math.inf
        for knot in walk(normalised):
            below = np.zeros(scaled.p)
            values = normalised.scaled_coefs(knot.columns, knot.coef)
            below[knot.columns] = scaled.units.unscale_coefs(knot.columns, values)
            below_lam = float(scaled.units.unscale_lams(normalised.to_scaled(knot.lam)))
            active = np.flatnonzero((above != 0) | (below != 0))
            if len(active) > self._goal.crowd(self._k):
                break
            if len(active) >= self._goal.needed(self._k):
                coefs = below[active] + np.outer(_PLACES_ON_A_PIECE, (above - below)[active])
                window = self._goal.thresholds(coefs, self._signs[active], self._k)
                outcomes = judge(*window, threshold)
                if (hopeful := _PLACES_ON_A_PIECE[outcomes == Outcome.RECOVERED]).size:
                    lam = below_lam + hopeful[0] * (above_lam - below_lam)
                    reached.add(self.outcome(lam, threshold))
                else:
                    reached.update(outcomes.tolist())
            if Outcome.RECOVERED in reached:
                break
            above, above_lam = below, below_lam
        return next(outcome for outcome in _BEST_FIRST if outcome in reached)

    def thresholds(self, lams: Floats) -> tuple[Floats, Floats]:
        """Return `Goal.thresholds` at decreasing penalties, until the fits are crowded."""
        lower, upper = np.zeros((2, len(lams)))
        scaled = self._solver.problem.scaled
        highest = np.abs(scaled.with_y * scaled.inverse_l1_weight).max()
        waiting = scaled.units.scale_lams(lams) < highest
        if not waiting.any():
            return lower, upper
        # With as many columns as rows the path has all but ended, and is costly to follow.
        crowd, end = min(self._goal.crowd(self._k), scaled.n - 1), len(lams)
        # Asked for all the penalties, the solver would run on to the densest fits, which cost most.
        deep = lams < self._crowded_lam
        stages = [lams[stage] for stage in (waiting & ~deep, waiting & deep) if stage.any()]
        for found in chain.from_iterable(map(self._solver.solve_many, stages)):
            if isinstance(found, Solution):
                at, coefs, signs = (
                    np.array([found.lam]),
                    found.coef[None],
                    self._without_ties(found),
                )
            else:  # a batch holds only fits that floating point proved, and those are unique
                at, coefs, signs = found.lams, found.coefs, self._sure_signs[found.columns]
            rows = np.searchsorted(-lams, -at)
            lower[rows], upper[rows] = self._goal.thresholds(coefs, signs, self._k)
            waiting[rows] = False
            end = int(rows[np.count_nonzero(coefs, axis=1) > crowd].min(initial=end))
            if not waiting[:end].any():
                break
        upper[end + 1 :] = 0.0
        return lower, upper


@standard_arithmetic
def solved_outcome(
    setting: Setting, lam: float | None, threshold: float | None, rng: np.random.Generator
) -> Outcome:
    """Draw and decide one trial; None lets it choose its own best penalty or threshold."""
    trial = SolvedTrial(setting, rng)
    if setting.goal.method != "thresholded":
        threshold = 0.0
    return trial.best_outcome(threshold) if lam is None else trial.outcome(lam, threshold)


@standard_arithmetic
def solved_thresholds(
    setting: Setting, lams: Floats, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Draw one trial, and return the thresholds at which it succeeds for each penalty."""
    return SolvedTrial(setting, rng).thresholds(lams)
