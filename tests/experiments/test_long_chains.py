"""Trials on a long AR(1) chain draw it only where a false inclusion is suspected."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

import lasso_witness as lw
from lasso_witness._experiments import chain_trials
from lasso_witness._experiments.chain_trials import LongChainSampler
from lasso_witness._experiments.covariances import ChainSplit
from lasso_witness.designs import AR1, Gaussian

SUPPORT, SIGNS = np.array([9, 3, 4]), np.array([1.0, -1.0, 1.0])


def given_the_support(rho, p):
    """Return the other columns' noiseless duals and covariance, from the dense matrix."""
    sigma = rho ** np.abs(np.subtract.outer(np.arange(p), np.arange(p)))
    others = np.delete(np.arange(p), SUPPORT)
    across = sigma[np.ix_(SUPPORT, others)]
    regression = np.linalg.solve(sigma[np.ix_(SUPPORT, SUPPORT)], across).T
    return regression @ SIGNS, sigma[np.ix_(others, others)] - regression @ across


@pytest.mark.parametrize("group_width", [0.01, 0.3])
@pytest.mark.parametrize(("rho", "spread"), [(0.5, 0.3), (0.9, 0.25), (-0.8, 0.33), (0.6, 0.55)])
def test_crossings_are_as_frequent_as_with_the_dense_covariance(
    rho, spread, group_width, monkeypatch
):
    monkeypatch.setattr(chain_trials, "_GROUP_WIDTH", group_width)
    rng, p, draws = np.random.default_rng(0), 30, 100_000
    mean, covariance = given_the_support(rho, p)
    duals = rng.multivariate_normal(mean, spread**2 * covariance, size=draws)
    expected = (np.abs(duals) >= 1).any(axis=1).mean()
    sampler = LongChainSampler(ChainSplit(AR1(rho), p, SUPPORT, SIGNS), SIGNS)
    seen = sampler.any_crosses(np.full(draws, spread), rng).mean()
    assert 0.02 < expected < 0.98
    assert abs(seen - expected) < 4 * math.sqrt(2 * expected * (1 - expected) / draws)


def test_a_chain_given_one_entry_has_the_conditional_law():
    split, draws = ChainSplit(AR1(-0.7), 14, SUPPORT, SIGNS), 50_000
    _, covariance = given_the_support(-0.7, 14)
    rows = split.residuals_given(np.full(draws, 4), np.full(draws, 3.0), np.random.default_rng(0))
    link = covariance[4] / math.sqrt(covariance[4, 4])
    assert_allclose(rows.mean(axis=0), 3 * link, atol=0.02)
    assert_allclose(np.cov(rows.T), covariance - np.outer(link, link), atol=0.03)


def test_both_routes_give_each_cause_of_failure_the_same_share(monkeypatch):
    design, signal = Gaussian(300, AR1(0.5)), [0.25, 0.3]
    options = {"n": 500, "noise": 1, "lam": 0.17, "support": [200, 7], "trials": 10_000, "rng": 0}
    whole = lw.recovery_probability(design, signal, **options)
    monkeypatch.setattr(chain_trials, "_MANY_DISTANT", 1)
    thinned = lw.recovery_probability(design, signal, **options)
    assert thinned.failures != whole.failures
    for cause in ("lost_sign", "false_inclusion"):
        share = getattr(whole.failures, cause)
        assert share > 0.03
        spread = math.sqrt(2 * share * (1 - share) / options["trials"])
        assert abs(getattr(thinned.failures, cause) - share) < 4 * spread


@pytest.mark.parametrize("rho", [0.3, 0.9, -0.9])
def test_the_stand_in_needs_nearly_the_same_penalties(rho):
    rng = np.random.default_rng(0)
    sampler = Gaussian(2600, AR1(rho))._sampler(np.array([1.0, -1.0]), np.array([2000, 3]))
    exact, rough = (
        np.quantile(each.windows(400, 1.0, None, 1500, rng).dual_lower, [0.2, 0.5, 0.8])
        for each in (sampler, sampler.stand_in(400))
    )
    assert sampler.stand_in(400) is not sampler
    assert_allclose(rough, exact, rtol=0.06)


def test_a_plan_holds_when_every_column_is_drawn(monkeypatch):
    design, signal = Gaussian(2500, AR1(0.5)), [0.2, -0.2]
    plan = lw.sample_size(design, signal, noise=1, target=0.8, rng=0)
    monkeypatch.setattr(chain_trials, "_MANY_DISTANT", math.inf)
    check = lw.recovery_probability(design, signal, n=plan.n, noise=1, lam=plan.lam, rng=1)
    assert 0.77 < check.probability < 0.86


@pytest.mark.parametrize(("noise", "lam", "expected"), [(0, 0.5, 1), (0, 2, 0), (1e300, 1e-300, 0)])
def test_no_noise_and_extreme_noise(noise, lam, expected):
    options = {"n": 10**9, "noise": noise, "lam": lam, "trials": 20, "rng": 0}
    assert lw.recovery_probability(Gaussian(3000, AR1(0.5)), [1], **options).probability == expected
