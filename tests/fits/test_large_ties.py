"""Ties and near ties among hundreds or thousands of selected columns are decided."""

import math
from fractions import Fraction
from itertools import accumulate, pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from oracle import sign
from scipy import sparse

import lasso_witness as lw
from lasso_witness._proof.exact import budget


def steps(n):
    return np.tril(np.ones((n, n)))[:, 1:], np.random.default_rng(0).poisson(3, n)


def assert_optimal_staircase(fit, y, weights=None):
    """Check a fit on the step design exactly: it is a staircase, and each level has a formula."""
    n, s = len(y), [1] * len(y) if weights is None else list(map(Fraction, weights))
    y, threshold = y.tolist(), sum(s) * Fraction(fit.lam)
    starts, signs = [0, *(fit.support + 1).tolist(), n], [0, *fit.signs[fit.support].tolist(), 0]
    levels, residuals = [], []
    for (a, b), (before, after) in zip(pairwise(starts), pairwise(signs), strict=True):
        total = sum(s[i] * y[i] for i in range(a, b)) - threshold * (before - after)
        levels.append(total / sum(s[a:b]))
        residuals += [s[i] * (y[i] - levels[-1]) for i in range(a, b)]
    jumps = [b - a for a, b in pairwise(levels)]
    assert list(map(sign, jumps)) == signs[1:-1]
    products = list(accumulate(residuals))[:-1]
    assert max(map(abs, products)) <= threshold
    ties = sum(abs(product) == threshold for product in products) - len(jumps)
    assert (fit.certificate.margin == 0) == (ties > 0)
    errors = (abs(Fraction(w) - jump) for w, jump in zip(fit.coef[fit.support], jumps, strict=True))
    assert max(errors, default=0) <= fit.certificate.coef_error
    assert (fit.certificate.status, fit.certificate.unique) == ("proved", True)
    return ties


def test_a_step_design_with_hundreds_of_true_ties_has_no_dust():
    X, y = steps(2000)
    fit = lw.lasso(X, y, 3.1416e-4, intercept=True)
    assert assert_optimal_staircase(fit, y) > 100
    assert len(fit.support) > 1000


def test_true_ties_are_found_under_weights_of_full_precision():
    (X, y), weights = steps(400), np.random.default_rng(1).uniform(0.5, 1.5, 400)
    fit = lw.lasso(X, y, 1.5e-3, intercept=True, sample_weight=weights)
    assert assert_optimal_staircase(fit, y, weights) > 10


@pytest.mark.parametrize("n", [200, pytest.param(1000, marks=pytest.mark.slow)])
def test_the_whole_default_path_of_a_step_design_is_exact(n):
    X, y = steps(n)
    assert sum(assert_optimal_staircase(fit, y) for fit in lw.lasso_path(X, y, intercept=True)) > n


@pytest.mark.parametrize("depth", [1e4, 1e5])
def test_a_deconvolution_far_below_lam_max_is_proved(depth):
    rng, lags = np.random.default_rng(0), np.arange(-15, 16)
    X = sparse.diags_array(np.exp(-(lags**2) / 18), offsets=lags, shape=(2000, 2000))
    spikes = np.zeros(2000)
    spikes[rng.choice(2000, 200, replace=False)] = rng.exponential(5, 200)
    y = X @ spikes + 0.1 * rng.normal(size=2000)
    fit = lw.lasso(X, y, lw.lam_max(X, y) / depth)
    assert (fit.certificate.status, fit.certificate.unique) == ("proved", True)
    dual = X.T @ (y - X @ fit.coef) / (2000 * fit.lam)
    assert_allclose(dual[fit.support], fit.signs[fit.support], atol=1e-7)
    assert np.abs(np.delete(dual, fit.support)).max() < 1


def around_a_knot(n, p, depth):
    """Return a Gaussian problem, and the two adjacent floats between which its signs change."""
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(n, p)), rng.normal(size=n)
    inside = lw.lasso(X, y, lw.lam_max(X, y) / depth)
    knot = lw.recovery_window(X, y, inside.coef).lower
    low, high = knot * (1 - 1e-12), knot * (1 + 1e-12)
    while math.nextafter(low, math.inf) < high:
        fit = lw.lasso(X, y, (low + high) / 2)
        assert fit
        low, high = (low, fit.lam) if (fit.signs == inside.signs).all() else (fit.lam, high)
    return X, y, low, high


def test_the_floats_beside_a_knot_get_the_signs_that_an_exact_solve_gives(monkeypatch):
    X, y, *lams = around_a_knot(90, 150, 10)
    refined = [lw.lasso(X, y, lam) for lam in lams]
    monkeypatch.setattr(budget, "SMALL_SOLVE", math.inf)
    for fit in refined:
        solved = lw.lasso(X, y, fit.lam)
        assert_array_equal(fit.signs, solved.signs)
        slack = fit.certificate.coef_error + solved.certificate.coef_error
        assert np.abs(fit.coef - solved.coef).max() <= slack
    assert np.count_nonzero(refined[0].signs != refined[1].signs) == 1


@pytest.mark.slow
def test_a_knot_with_over_seven_hundred_columns_is_found_to_the_last_float():
    X, y, *lams = around_a_knot(900, 1500, 20)
    below, above = (lw.lasso(X, y, lam) for lam in lams)
    assert len(above.support) > 700
    assert np.count_nonzero(below.signs != above.signs) == 1
    assert lw.certify(X, y, below.lam, above.coef).status == "refuted"


def test_one_column_on_its_boundary_beside_thousands_of_selected_ones():
    y = np.concatenate([np.full(2500, 3.0), [1.0], np.zeros(1595)])
    fit = lw.lasso(sparse.eye_array(4096, 2502), y, 1 / 4096)
    assert_array_equal(fit.coef, [2] * 2500 + [0, 0])
    assert (fit.certificate.unique, fit.certificate.margin) == (True, 0)


def test_the_last_level_of_a_dummy_code_depends_on_two_thousand_others():
    levels = np.repeat(np.arange(2000), 2)
    X = sparse.csc_array((np.ones(4000), (np.arange(4000), levels)))
    fit = lw.lasso(X, levels, 2.0**-15, intercept=True)
    # Any intercept between the two middle levels, each shrunk by n·lam/2, is a median.
    assert (fit.certificate.status, fit.certificate.unique) == ("proved", False)
    assert abs(fit.intercept - 999.5) == pytest.approx(0.5 - 2000 * fit.lam)


def test_a_free_coefficient_that_is_exactly_zero_has_a_range_at_any_size():
    y = np.concatenate([[0.0], np.full(2047, 3.0)])
    weight = np.concatenate([[0.0], np.ones(2047)])
    ranges = lw.coefficient_ranges(sparse.eye_array(2048), y, 1 / 2048, penalty_weight=weight)
    assert (ranges.never.tolist(), len(ranges.always)) == ([0], 2047)


@pytest.mark.parametrize("depth", [1e12, 1e14])
@pytest.mark.parametrize("seed", range(3))
def test_a_support_that_fills_the_rows_is_proved_at_a_tiny_penalty(seed, depth):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(200, 400)), rng.normal(size=200)
    fit = lw.lasso(X, y, lw.lam_max(X, y) / depth)
    assert fit
    assert_array_equal(fit.signs, np.sign(lw.basis_pursuit(X, y).coef))
