import math

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Lasso

import lasso_witness as lw
from lasso_witness.designs import AR1, Gaussian, Rademacher, Resampled

NAMES = ["age", "dose", "proxy"]
# The third column is 2/3 of each of the others plus noise (Zhao and Yu, 2006).
ZHAO_YU = pd.DataFrame([[1, 0, 2 / 3], [0, 1, 2 / 3], [2 / 3, 2 / 3, 1]], columns=NAMES)


@pytest.mark.parametrize("target", [0.3, 0.9, 0.99])
def test_the_plan_reaches_the_target_and_a_tenth_fewer_rows_do_not(target):
    design, signal = Gaussian(100), [1, -1, 0.6, 1]
    plan = lw.sample_size(design, signal, noise=1, target=target, rng=0)
    assert plan
    assert plan.status == "reached"
    assert (plan.check.n, plan.check.lam) == (plan.n, plan.lam)
    assert plan.check.interval[0] >= target

    def probability(n, lam):
        options = {"noise": 1, "trials": 30_000, "rng": 1}
        return lw.recovery_probability(design, signal, n=n, lam=lam, **options).probability

    assert probability(plan.n, plan.lam) >= target
    lams = plan.lam * np.geomspace(0.7, 1.4, 9)
    assert max(probability(int(0.9 * plan.n), lam) for lam in lams) < target


def test_a_solver_confirms_the_plan_where_the_usual_rule_is_far_too_small():
    design, signal, options = (
        Gaussian(100, AR1(0.9)),
        [1] * 3,
        {"support": [10, 30, 50], "noise": 1},
    )
    plan = lw.sample_size(design, signal, rng=0, **options)
    assert plan.n > 10 * 2 * 3 * math.log(97)
    rng, solver, wins = np.random.default_rng(0), Lasso(plan.lam, fit_intercept=False, tol=1e-10), 0
    for _ in range(150):
        X, y, truth = design.draw(plan.n, signal, rng=rng, **options)
        wins += np.array_equal(np.sign(solver.fit(X, y).coef_), np.sign(truth))
    assert wins / 150 > 0.9 - 3 * math.sqrt(0.09 / 150)


def test_tuning_on_few_trials_does_not_flatter_the_plan():
    design, reached = Gaussian(30), []
    for seed in range(25):
        plan = lw.sample_size(design, [1, 1], noise=1, target=0.7, trials=15, rng=seed)
        options = {"n": plan.n, "noise": 1, "lam": plan.lam, "trials": 5000, "rng": 0}
        reached.append(lw.recovery_probability(design, [1, 1], **options).probability >= 0.7)
    assert sum(reached) >= 24


def test_the_lectures_question():
    assert 72 <= lw.sample_size(Rademacher(1000), [1] * 5, noise=0, trials=800, rng=0).n <= 88


@pytest.mark.parametrize("noise", [0, 0.5])
def test_the_plan_follows_the_units_of_y_and_of_x(noise):
    X = np.random.default_rng(0).standard_normal((200, 8))

    def plan(y_unit, x_unit):
        signal, design = np.array([1, -1]) * y_unit / x_unit, Resampled(X * x_unit)
        result = lw.sample_size(design, signal, noise=noise * y_unit, trials=200, rng=0)
        return result.n, result.lam / (y_unit * x_unit)

    assert plan(1e-120 / 3, 1) == pytest.approx(plan(1, 1))
    assert plan(7, 1e30) == pytest.approx(plan(1, 1))


def test_a_broken_irrepresentable_condition_is_named():
    design = Gaussian(3, ZHAO_YU)
    plan = lw.sample_size(design, [2, 3], noise=1)
    assert (plan.n, plan.lam, plan.status, plan.column) == (None, None, "irrepresentable", 2)
    assert not plan
    assert plan.irrepresentable == pytest.approx(4 / 3)
    assert "'proxy'" in plan.reason
    assert "no n will reach a target above 1/2" in plan.reason
    assert lw.sample_size(design, [-2, 3], noise=1, rng=0).status == "reached"
    low = lw.sample_size(design, [2, 3], noise=1, target=0.1, rng=0)
    assert (low.status, low.column) == ("reached", 2)


def test_the_bound_of_one_half_holds_for_gaussians_at_every_n():
    for lam in 0.003, 0.03, 0.3:
        options = {"n": [2, 3, 5, 30, 1000], "noise": [0, 1], "trials": 1000, "rng": 0}
        assert (
            lw.phase_transition(Gaussian(3, ZHAO_YU), [2, 3], lam=lam, **options).upper.max() < 0.5
        )


def test_a_pilot_that_breaks_the_condition_is_still_searched():
    X = Gaussian(3, ZHAO_YU).draw(60, 1, rng=0).X
    plan = lw.sample_size(
        Resampled(pd.DataFrame(X, columns=NAMES)), [2, 3], noise=0, trials=200, rng=0
    )
    assert (plan.n, plan.status) == (None, "irrepresentable")
    assert "'proxy'" in plan.reason
    assert "only 60 rows" in repr(plan)
    # One outlier breaks the condition, and a small sample seldom meets it.
    outlier = np.column_stack([np.ones(100), 200 * (np.arange(100) == 0)])
    plan = lw.sample_size(Resampled(outlier), [1], noise=0, rng=0)
    assert (plan.n, plan.irrepresentable) == (1, pytest.approx(2))
    assert "at most 1/2 as n grows" in plan.reason


def test_a_support_past_the_pilots_rank_is_named():
    X = np.random.default_rng(0).standard_normal((3, 6))
    for design in Resampled(X), Gaussian(6, X.T @ X):
        plan = lw.sample_size(design, [1] * 4, noise=0, support=[5, 0, 1, 2])
        assert (plan.n, plan.status, plan.column) == (None, "dependent", 2)


@pytest.mark.parametrize("max_n", [1, 20])
def test_running_into_max_n_is_not_called_impossible(max_n):
    plan = lw.sample_size(Gaussian(100), [1, 1, 1], noise=1, max_n=max_n, rng=0)
    assert (plan.n, plan.lam, plan.status, plan.column) == (None, None, "max_n", None)
    assert not plan
    assert f"max_n = {max_n}" in plan.reason
    assert "irrepresentable" not in plan.reason


@pytest.mark.parametrize("target", [0, 1, -0.1, 90])
def test_the_target_must_be_a_probability(target):
    with pytest.raises(ValueError, match="strictly between 0 and 1"):
        lw.sample_size(Gaussian(5), [1], noise=1, target=target)


def test_too_few_trials_for_the_target_are_refused():
    with pytest.raises(ValueError, match="at least 368"):
        lw.sample_size(Gaussian(5), [1], noise=1, target=0.99, trials=100)
