"""Looser goals and methods of two stages, against brute force over proved fits."""

import math
import pickle

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config

import lasso_witness as lw
from lasso_witness._experiments import solved_trials
from lasso_witness._experiments.goals import Goal
from lasso_witness._experiments.solved_trials import Setting, SolvedTrial
from lasso_witness._experiments.trials import Outcome
from lasso_witness._experiments.tuning import SolvedTuning
from lasso_witness.designs import AR1, Gaussian, Rademacher, Resampled

METHODS = ["lasso", "thresholded", "adaptive"]
ZHAO_YU = Gaussian(3, [[1, 0, 2 / 3], [0, 1, 2 / 3], [2 / 3, 2 / 3, 1]])
SIGNAL = np.array([1.0, -1.0, 0.7, 0.4])
SMALL = Gaussian(30, AR1(0.5))


def meets(coef, truth, needed, max_false, threshold=0.0):
    signs = np.sign(coef) * (abs(coef) > threshold)
    return (signs * truth > 0).sum() >= needed and (signs[truth == 0] != 0).sum() <= max_false


def second_stage(X, y, pilot_lam):
    """Return the options of the adaptive lasso, or none for the other methods."""
    if pilot_lam is None:
        return {}
    with np.errstate(divide="ignore"):
        return {"penalty_weight": 1 / abs(lw.lasso(X, y, pilot_lam).coef)}


def brute_force(design, signal, result, needed, trials, support):
    """Do what a result prescribes, with the public functions, on all the rows of fresh draws."""
    rng, wins = np.random.default_rng(7), 0
    for _ in range(trials):
        X, y, truth = design.draw(result.n, signal, noise=result.noise, support=support, rng=rng)
        fit = lw.lasso(X, y, result.lam, **second_stage(X, y, result.pilot_lam))
        assert fit.certificate
        wins += meets(fit.coef, truth, needed, result.max_false, result.threshold or 0)
    return wins / trials


def agree(result, share, trials):
    spread = math.sqrt(result.stderr**2 + share * (1 - share) / trials)
    return abs(result.probability - share) < 3.5 * spread


def trials_with_data(method, count):
    """Yield trials, each with the problem that it drew."""
    support = np.array([3, 4, 12, 20])
    setting = Setting(SMALL, SIGNAL, support, Goal(0.75, 1, method), 24, 0.7)
    for seed in range(count):
        trial = SolvedTrial(setting, np.random.default_rng(seed))
        X, y, truth = SMALL.draw(24, SIGNAL, noise=0.7, support=support, rng=seed)
        yield trial, X, y, truth, second_stage(X, y, setting.pilot_lam)


@pytest.mark.parametrize("method", METHODS)
def test_each_trial_agrees_with_a_proved_path(method):
    lams, seen = np.geomspace(1, 0.02 if method == "adaptive" else 0.08, 9), set()
    threshold = 0.2 if method == "thresholded" else 0.0
    for trial, X, y, truth, options in trials_with_data(method, 15):
        path = lw.lasso_path(X, y, lams, **options)
        expected = [meets(coef, truth, 3, 1, threshold) for coef in path.coefs]
        lower, upper = trial.thresholds(lams)
        assert ((lower <= threshold) & (threshold < upper)).tolist() == expected
        outcomes = [trial.outcome(lam, threshold) for lam in lams]
        assert [outcome == Outcome.RECOVERED for outcome in outcomes] == expected
        seen.update(outcomes)
    assert seen == {Outcome.RECOVERED, Outcome.LOST_SIGN, Outcome.FALSE_INCLUSION}


@pytest.mark.parametrize("method", METHODS)
def test_any_penalty_agrees_with_a_proved_homotopy(method):
    seen = set()
    for trial, X, y, truth, options in trials_with_data(method, 25):
        knots = lw.homotopy(X, y, **options).coefs
        shares = np.linspace(0.01, 0.99, 9) if method == "thresholded" else [0.5]
        fits = np.vstack([share * knots[1:] + (1 - share) * knots[:-1] for share in shares])
        expected = any(
            meets(coef, truth, 3, 1, threshold)
            for coef in fits
            for threshold in ({0, *abs(coef[truth == 0])} if method == "thresholded" else [0])
        )
        outcome = trial.best_outcome(None if method == "thresholded" else 0.0)
        assert (outcome == Outcome.RECOVERED) == expected
        seen.add(expected)
    assert seen == {True, False}


@pytest.mark.parametrize(
    "design",
    [Gaussian(8, AR1(0.6)), Resampled(np.random.default_rng(0).normal(size=(20, 8)))],
    ids=["Gaussian", "Resampled"],
)
def test_a_tall_draw_that_is_condensed_keeps_its_law(design):
    options = {"noise": 3, "lam": 0.35, "power": 0.75, "max_false": 1, "support": "random"}
    result = lw.recovery_probability(design, SIGNAL, n=80, trials=400, rng=0, **options)
    assert 0.15 < result.probability < 0.85
    assert agree(result, brute_force(design, SIGNAL, result, 3, 400, "random"), 400)


@pytest.mark.parametrize("method", METHODS)
def test_a_plan_holds_when_it_is_carried_out(method):
    goal = {"power": 0.75, "max_false": 1, "method": method, "support": "random"}
    plan = lw.sample_size(SMALL, SIGNAL, noise=1, target=0.7, trials=40, rng=0, **goal)
    assert plan.check.interval[0] >= 0.7
    assert agree(plan.check, brute_force(SMALL, SIGNAL, plan, 3, 150, "random"), 150)


@pytest.mark.slow
@pytest.mark.parametrize("method", METHODS)
def test_a_plan_for_eight_of_ten_is_enough_and_a_fifth_fewer_rows_are_not(method):
    design, signal = Gaussian(200), [0.5, -0.5] * 5
    plan = lw.sample_size(design, signal, noise=1, power=0.8, max_false=2, method=method, rng=0)
    share = brute_force(design, signal, plan, 8, 2000, None)
    assert share > 0.9
    assert agree(plan.check, share, 2000)

    n, rng = int(0.8 * plan.n), np.random.default_rng(1)
    lams = plan.lam * np.geomspace(2, 0.5, 13)
    thresholds = (plan.threshold or 0) * np.geomspace(2, 0.5, 7 if plan.threshold else 1)
    pilot_lam = plan.pilot_lam and plan.pilot_lam * math.sqrt(plan.n / n)
    wins = np.zeros((len(lams), len(thresholds)))
    for _ in range(500):
        X, y, truth = design.draw(n, signal, noise=1, rng=rng)
        path = lw.lasso_path(X, y, lams, **second_stage(X, y, pilot_lam))
        wins += [[meets(coef, truth, 8, 2, t) for t in thresholds] for coef in path.coefs]
    assert wins.max() / 500 < 0.9


def test_a_threshold_of_zero_agrees_with_the_witness_even_on_ties():
    options = {"n": 6, "lam": 0.125, "rng": 0}
    witness = lw.recovery_probability(Rademacher(8), [1, 1], trials=4000, **options)
    solved = lw.recovery_probability(
        Rademacher(8), [1, 1], method="thresholded", threshold=0, trials=200, **options
    )
    assert agree(solved, witness.probability, 4000)
    assert solved.ties > 0


@pytest.mark.parametrize("method", METHODS)
def test_a_copy_spoils_a_trial_only_if_the_goal_needs_its_twin(method):
    X = np.random.default_rng(0).normal(size=(50, 4))

    def probability(copied, **goal):
        options = {"n": 200, "noise": 0.1, "lam": 0.01, "trials": 8, "rng": 0, "method": method}
        design = Resampled(np.c_[X, X[:, copied]])
        return lw.recovery_probability(design, [1, 1], max_false=3, **options, **goal).probability

    assert (probability(3), probability(0), probability(0, power=0.5)) == (1, 0, 1)


@pytest.mark.parametrize(
    "remedy", [{"method": "thresholded"}, {"method": "adaptive"}, {"max_false": 1}]
)
def test_the_remedies_do_without_the_irrepresentable_condition(remedy):
    assert 'method="thresholded"' in lw.sample_size(ZHAO_YU, [2, 3], noise=1).reason
    plan = lw.sample_size(ZHAO_YU, [2, 3], noise=1, target=0.6, trials=20, rng=0, **remedy)
    assert (plan.status, plan.column) == ("reached", 2)
    assert plan.n < 100


def test_a_random_support_averages_over_the_supports():
    design, options = Gaussian(4, AR1(0.8)), {"n": 30, "noise": 1, "lam": 0.3, "rng": 0}
    each = [
        lw.recovery_probability(design, [2, -1], support=[i, j], **options).probability
        for i in range(4)
        for j in set(range(4)) - {i}
    ]
    result = lw.recovery_probability(design, [2, -1], support="random", trials=600, **options)
    assert np.ptp(each) > 0.2
    assert agree(result, np.mean(each), 24_000)


def test_a_random_support_costs_nothing_where_all_are_alike():
    fixed, random = (
        lw.sample_size(Gaussian(10**9), [1, 1], noise=1, support=support, trials=50, rng=0)
        for support in (None, "random")
    )
    assert (random.n, random.lam, random.support) == (fixed.n, fixed.lam, "random")


def test_random_supports_that_break_the_condition_are_counted():
    plan = lw.sample_size(ZHAO_YU, [2, 3], noise=1, support="random", max_n=4, trials=40, rng=0)
    assert math.isnan(plan.irrepresentable)
    failed = int(plan.reason.split("fails for ")[1].split()[0])
    assert 20 < failed < 47  # one pair in three


def test_a_random_support_may_hold_dependent_columns():
    design = Gaussian(3, np.diag([1.0, 1.0, 0.0]))
    result = lw.recovery_probability(design, [1], n=50, support="random", trials=200, rng=0)
    assert result.failures.rank == pytest.approx(1 / 3, abs=0.1)
    assert result.probability + result.failures.rank == pytest.approx(1)


@pytest.mark.parametrize("method", METHODS)
def test_a_plan_follows_the_units(method):
    def plan(x_unit, y_unit):
        design, signal = Gaussian(5, x_unit**2 * np.eye(5)), np.array([1, -1]) * y_unit / x_unit
        options = {"max_false": 1, "method": method, "target": 0.5, "trials": 8, "rng": 0}
        return lw.sample_size(design, signal, noise=y_unit, **options)

    assert plan(2.0**30, 2.0**-40).n == plan(1, 1).n


def test_the_numbers_do_not_depend_on_the_workers():
    options = {"n": 20, "noise": 1, "lam": 0.3, "power": 0.5, "support": "random", "trials": 130}
    with parallel_config(backend="threading"):
        one, two = (
            lw.recovery_probability(SMALL, SIGNAL, rng=0, n_jobs=jobs, **options) for jobs in (1, 2)
        )
    assert one.failures == two.failures


def test_power_is_rounded_up_but_not_by_rounding_error():
    assert [Goal(power).needed(25) for power in (0.28, 0.281, 1e-9, 1)] == [7, 8, 1, 25]


def test_results_say_how_the_penalty_and_the_threshold_were_chosen():
    def text(**options):
        result = lw.recovery_probability(SMALL, SIGNAL, n=20, noise=2, trials=2, **options)
        assert repr(pickle.loads(pickle.dumps(result))) == repr(result)
        return " ".join(repr(result).split())

    assert "its own best lam, found by knowing the truth" in text()
    assert "own best lam and threshold" in text(method="thresholded")
    assert "own best threshold" in text(method="thresholded", lam=0.1)
    assert "optimistic" not in text(method="thresholded", lam=0.1, threshold=0.2)
    assert f"pilot_lam {math.sqrt(2 * math.log(30) / 20):.6g} " in text(method="adaptive")
    assert "at least 3 of 4 with their signs, and at most 2 false" in text(power=0.7, max_false=2)
    assert "variance 1" in text()
    assert "adjacent" in text()
    assert "adjacent" not in text(support="random")


def test_a_sweep_takes_the_same_goals():
    options = {"noise": 1, "lam": 0.2, "support": "random", "trials": 30, "rng": 0}
    options |= {"power": 0.75, "max_false": 1, "method": "thresholded", "threshold": 0.2}
    sweep = lw.phase_transition(SMALL, SIGNAL, n=[30, 60], **options)
    alone = lw.recovery_probability(SMALL, SIGNAL, n=30, **options)
    assert sweep.probability[0] == alone.probability
    assert "thresholded lasso" in repr(sweep)
    assert len(pd.DataFrame(sweep)) == 2
    pursuit = lw.phase_transition(
        SMALL, k=2, n=[3, 25], support="random", method="basis_pursuit", trials=10, rng=0
    )
    assert pursuit.probability.round().tolist() == [0, 1]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"power": 80}, "pass 0.8"),
        ({"power": 0}, "above 0"),
        ({"max_false": -1}, "max_false must be a whole number"),
        ({"max_false": 0.1}, "max_false must be a whole number"),
        ({"method": "basis_pursuit"}, "method must be one of"),
        ({"threshold": 0.1}, "has no threshold"),
        ({"method": "thresholded", "threshold": "best"}, "a number or"),
        ({"signal": {0: 1.0}, "support": "random"}, "labels of signal fix"),
        ({"design": Resampled(pd.DataFrame({"random": [1.0]})), "support": "random"}, "ambiguous"),
        ({"design": Gaussian(10**9), "max_false": 1}, "draws all of X"),
    ],
)
def test_impossible_goals_are_refused(change, message):
    with pytest.raises(ValueError, match=message):
        lw.recovery_probability(**{"design": SMALL, "signal": [1], "n": 10, **change})


def test_a_search_stops_where_a_trial_would_be_too_large(monkeypatch):
    with pytest.raises(ValueError, match="draws all of X"):
        lw.sample_size(Gaussian(10**9), [1], noise=1, max_false=1)
    monkeypatch.setattr("lasso_witness._experiments.base_design.MAX_DRAWN_ENTRIES", 100)
    plan = lw.sample_size(Rademacher(20), [1], noise=9, max_false=1, target=0.8, trials=20, rng=0)
    assert (plan.status, plan.max_n) == ("max_n", 5)
    assert "cannot draw more rows" in plan.reason


@pytest.mark.parametrize("margin", [0.0, 3.0, 1e9])
def test_the_guess_at_a_crowded_penalty_changes_no_count(margin, monkeypatch):
    setting = Setting(Gaussian(60), np.array([1.0, -0.5]), np.arange(2), Goal(1, 1), 80, 1.0)
    usual = SolvedTuning(setting).sums(10, np.random.default_rng(0))
    monkeypatch.setattr(solved_trials, "_CROWDING_MARGIN", margin)
    assert usual.any()
    assert (SolvedTuning(setting).sums(10, np.random.default_rng(0)) == usual).all()
