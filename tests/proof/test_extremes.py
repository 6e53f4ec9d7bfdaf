"""Weights, penalties and entries at the edges of the floats give the ordinary answer."""

import math
from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from oracle import dot, fractions
from problems import correlated
from scipy import sparse

import lasso_witness as lw
from lasso_witness._proof.exact import budget

STORES = [np.ascontiguousarray, np.asfortranarray, sparse.csc_array]


@pytest.fixture
def floating_point_only(monkeypatch):
    monkeypatch.setattr(budget, "WORK_LIMIT", 0)


@pytest.mark.parametrize("spread", [0, 1, 30, 200])
def test_standard_deviations_are_the_nearest_floats_in_every_storage(spread):
    rng = np.random.default_rng(spread)
    for n in (2, 3, 6, 30):
        X = rng.choice([0, 0.1, 0.7, 0.7, rng.normal()], (n, 60)) + rng.choice([0, 0, 1e9], 60)
        X *= 10.0 ** rng.integers(-100, 100, 60)
        weights = 10.0 ** (-spread * rng.random(n))
        options = {"intercept": True, "standardize": True, "sample_weight": weights}
        scales = [lw.lasso(f(X), np.zeros(n), 1, **options).certificate.scale for f in STORES]
        assert_array_equal(scales[1:], [scales[0]] * 2)
        s = fractions(weights)
        for column, scale in zip(map(fractions, X.T), scales[0], strict=True):
            mean = dot(s, column) / sum(s)
            variance = dot(s, [(x - mean) ** 2 for x in column]) / sum(s)
            half = Fraction(math.ulp(scale)) / 2 if scale else 0
            assert (Fraction(scale) - half) ** 2 <= variance <= (Fraction(scale) + half) ** 2


def test_a_column_that_varies_only_in_a_weightless_row_is_not_taken_for_constant():
    with pytest.raises(ValueError, match="too small to compute"):
        lw.lasso([[0], [1]], [0, 1], 1, sample_weight=[1e300, 1e-300], standardize=True)


def test_lam_max_survives_a_product_that_underflows():
    top = lw.lam_max([[0], [1e100]], [0, 1e-29], sample_weight=[1, 1e-300])
    assert top == pytest.approx(1e-229, rel=1e-12, abs=0)


def test_one_tiny_penalty_weight_leaves_the_other_penalties_alone():
    fit = lw.lasso(2 * np.eye(4, 2), [6, -4, 1, 0], 0.1, penalty_weight=[1, 1e-300])
    assert_allclose(fit.coef, [2.9, -2])
    assert fit.objective == pytest.approx(0.42)


@pytest.mark.usefixtures("floating_point_only")
@pytest.mark.parametrize("store", STORES)
@pytest.mark.parametrize("value", [1e30, 1e150, np.finfo(float).max])
def test_a_row_of_no_weight_may_hold_anything_finite(store, value):
    X, y = correlated(np.random.default_rng(0), 1000, 150)
    expected = lw.lasso(X[1:], y[1:], 0.02, intercept=True)
    X[0], y[0] = value, -value
    fit = lw.lasso(store(X), y, 0.02, intercept=True, sample_weight=np.arange(1000) > 0)
    assert_allclose(fit.coef, expected.coef, atol=1e-10)
    assert fit.objective == pytest.approx(expected.objective)


@pytest.mark.usefixtures("floating_point_only")
def test_vanishing_weights_and_ridges_need_no_exact_arithmetic():
    X, y = correlated(np.random.default_rng(1), 600, 50)
    kernel = np.exp(-(np.linspace(0, 40, 600) ** 2) / 2)
    assert_allclose(
        lw.lasso(X, y, 0.05, sample_weight=kernel).coef,
        lw.lasso(X[:150], y[:150], 0.05, sample_weight=kernel[:150]).coef,
    )
    assert_allclose(lw.lasso(X, y, 0.05, ridge=1e-300).coef, lw.lasso(X, y, 0.05).coef)
    faint = lw.lasso(np.column_stack([X, 1e-35 * y]), y, 0.05, ridge=0.1)
    assert_allclose(faint.coef, [*lw.lasso(X, y, 0.05, ridge=0.1).coef, 0])


def test_the_dual_is_right_at_a_tiny_penalty():
    x = np.array([0.1, 0.7, 0.3])
    assert_array_equal(lw.lasso(np.column_stack([x, x / 2]), [1, 2, 4], 1e-20).dual, [1, 0.5])
    assert_array_equal(lw.lasso([[0.0]], [1.0], 5e-324, standardize=True).dual, [0])


def test_rounding_noise_that_overflows_is_not_taken_for_the_solution():
    X = [[1, 1e-300], [1, 2e-300], [1, 7e-300]]
    assert_array_equal(lw.lasso(X, [1e100] * 3, 1, penalty_weight=[0, 0]).coef, [1e100, 0])
    fit = lw.lasso([[1, 0, 0], [0, 1e-300, 1e-300]], [1e300, 0], 1e290, penalty_weight=[1, 0, 0])
    assert (fit.support.tolist(), fit.certificate.unique) == ([0], False)
    assert fit.certificate.coef_error < 1e285


@pytest.mark.usefixtures("floating_point_only")
@pytest.mark.parametrize("across", [2.0**-600, 1, 2.0**99, 2.0**600])
@pytest.mark.parametrize("down", [2.0**-300, 2.0**99, 2.0**300])
def test_units_of_any_size_need_no_exact_arithmetic(across, down):
    fit = lw.lasso(np.eye(2) * across / 2, np.array([0.75, 0.25]) * down, across * down / 8)
    assert_array_equal(fit.coef, [0.5 * down / across, 0])


@pytest.mark.usefixtures("floating_point_only")
def test_the_offset_of_a_row_of_no_weight_may_be_anything_finite():
    fit = lw.lasso([[1], [1]], [4, 0], 1, sample_weight=[1, 0], offset=[1, 1e308])
    assert_array_equal(fit.coef, [2])


def test_a_response_less_its_offset_must_be_a_float():
    with pytest.raises(OverflowError, match="y - offset"):
        lw.lasso([[1]], [1e308], 1, offset=[-1e308])
