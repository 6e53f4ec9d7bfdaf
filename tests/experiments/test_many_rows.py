"""Rademacher trials with many rows draw only the columns that may be false inclusions."""

import itertools
import math
from unittest.mock import patch

import numpy as np
import pytest
from numpy.testing import assert_allclose

import lasso_witness as lw
from lasso_witness._experiments import discrete_trials
from lasso_witness._experiments.packed_signs import add_products
from lasso_witness._experiments.rare_columns import any_violates, log_ceiling
from lasso_witness._experiments.sign_patterns import PatternCounts
from lasso_witness.designs import Rademacher


@pytest.mark.parametrize(("length", "columns"), [(0.45, 30), (0.6, 4), (1.1, 2), (0.5, 0)])
def test_the_tilted_draws_have_the_law_found_by_enumeration(length, columns):
    rng, draws = np.random.default_rng(0), 50_000
    weights = rng.normal(size=12)
    weights *= length / np.linalg.norm(weights)
    products = np.array(list(itertools.product([-1, 1], repeat=12))) @ weights
    exact = 1 - np.mean(np.abs(products) < 1) ** columns
    seen = any_violates(np.tile(weights, (draws, 1)), columns, rng).mean()
    assert abs(seen - exact) <= 4 * math.sqrt(exact * (1 - exact) / draws)


@pytest.mark.parametrize("length", [0.45, 0.6, 1.1])
def test_thinning_the_columns_first_keeps_that_law(length):
    rng, draws, columns = np.random.default_rng(0), 50_000, 6
    weights = rng.normal(size=12)
    weights *= length / np.linalg.norm(weights)
    products = np.array(list(itertools.product([-1, 1], repeat=12))) @ weights
    exact = 1 - np.mean(np.abs(products) < 1) ** columns
    ceiling = log_ceiling(weights)
    left = rng.binomial(columns, np.exp(ceiling), size=draws)
    seen = any_violates(np.tile(weights, (draws, 1)), left, rng, among=ceiling).mean()
    assert abs(seen - exact) <= 4 * math.sqrt(exact * (1 - exact) / draws)


@pytest.mark.parametrize(("n", "k"), [(12, 4), (40, 1), (40, 3)])
def test_counted_patterns_spell_out_to_normal_noise_with_the_same_products(n, k):
    rng, count = np.random.default_rng(0), 3000
    batch = PatternCounts(n, k, count, rng)
    noise = np.array([batch.spell_out(t, batch.noise[t], rng) for t in range(count)])
    assert_allclose(noise.T @ noise / count, np.eye(n), atol=0.1)
    for trial in range(20):
        rows = np.column_stack([np.repeat(*batch.support(trial), axis=0), noise[trial]])
        condensed = np.vstack([batch.on_support[trial], batch.noise[trial]])
        assert_allclose(rows.T @ rows, condensed @ condensed.T, atol=1e-10)


def test_counting_patterns_gives_each_cause_of_failure_the_same_share(monkeypatch):
    design, signal = Rademacher(60), [0.4, -0.5, 0.4]
    options = {"n": 130, "noise": 1, "lam": 0.25, "trials": 10_000, "rng": 0}
    whole = lw.recovery_probability(design, signal, **options)
    monkeypatch.setattr(discrete_trials, "_MANY_ROWS", 0)
    monkeypatch.setattr(discrete_trials, "_MANY_ROWS_A_COLUMN", 0)
    monkeypatch.setattr(discrete_trials, "_SignMatrices", None)
    counted = lw.recovery_probability(design, signal, **options)
    for cause in ("lost_sign", "false_inclusion"):
        share = getattr(whole.failures, cause)
        assert share > 0.1
        spread = math.sqrt(2 * share * (1 - share) / options["trials"])
        assert abs(getattr(counted.failures, cause) - share) < 4 * spread


def test_both_routes_give_each_cause_of_failure_the_same_share(monkeypatch):
    options = {"n": 400, "noise": 1, "lam": 0.14, "trials": 3000, "rng": 0}
    with patch.object(discrete_trials.RademacherSampler, "draw", None):
        thinned = lw.recovery_probability(Rademacher(100), [0.2, -0.3], **options)
    monkeypatch.setattr(discrete_trials, "_SPARE_ROWS", math.inf)
    whole = lw.recovery_probability(Rademacher(100), [0.2, -0.3], **options)
    for cause in ("lost_sign", "false_inclusion"):
        share = getattr(whole.failures, cause)
        assert share > 0.1
        spread = math.sqrt(2 * share * (1 - share) / options["trials"])
        assert abs(getattr(thinned.failures, cause) - share) < 4 * spread


@pytest.mark.parametrize(("noise", "lam", "expected"), [(0, 1, 0), (0, 0.5, 1), (1e300, 1e-300, 0)])
def test_a_vanishing_coefficient_and_extreme_noise(noise, lam, expected):
    options = {"n": 2500, "noise": noise, "lam": lam, "trials": 20, "rng": 0}
    assert lw.recovery_probability(Rademacher(50), [1], **options).probability == expected


def test_a_plan_steered_by_gaussian_trials_holds_when_every_column_is_drawn(monkeypatch):
    design, signal = Rademacher(40), [0.08, -0.08]
    plan = lw.sample_size(design, signal, noise=1, target=0.8, trials=300, rng=0)
    assert plan.n > discrete_trials._MANY_ROWS
    monkeypatch.setattr(discrete_trials, "_MANY_ROWS", math.inf)
    monkeypatch.setattr(discrete_trials, "_SPARE_ROWS", math.inf)
    check = lw.recovery_probability(design, signal, n=plan.n, noise=1, lam=plan.lam, rng=1)
    assert 0.77 < check.probability < 0.92


@pytest.mark.parametrize("rows", [1, 8, 31, 32, 33, 75])
def test_packed_products_are_those_of_the_unpacked_signs(rows):
    rng = np.random.default_rng(rows)
    packed = rng.integers(256, size=(3, math.ceil(rows / 8), 5), dtype=np.uint8)
    signs = 2.0 * np.unpackbits(packed, axis=1, count=rows, bitorder="little") - 1
    probes, products = rng.normal(size=(3, 2, rows)), np.ones((3, 5, 2))
    add_products(packed, probes, products)
    assert_allclose(products.mT, 1 + probes @ signs, atol=1e-13)
