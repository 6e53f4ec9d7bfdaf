"""Values and options of ``lasso``, ``lasso_path`` and ``lam_max``, on every route of the solver."""

import math
import tracemalloc

import numpy as np
import pytest
from benchmarks.workloads import respond, scattered
from numpy.testing import assert_allclose, assert_array_equal
from problems import correlated
from scipy import sparse
from sklearn.linear_model import ElasticNet

import lasso_witness as lw
from lasso_witness._proof.floating import working_set

SHAPES = {"small": (40, 60), "scouted": (300, 900), "wide": (50, 4000), "tall": (12000, 100)}


def all_options(rng, n, p):
    return {
        "intercept": True,
        "standardize": True,
        "penalty_weight": np.append([0, 0], rng.uniform(0.5, 2, p - 2)),
        "sample_weight": rng.exponential(size=n) * (rng.random(n) < 0.9),
    }


def assert_optimal(X, y, fit, options):
    """Recompute the objective and its optimality conditions from their definitions."""
    s = options.get("sample_weight", np.ones(len(y)))
    s = s / s.sum()
    d = np.sqrt(s @ (X - s @ X) ** 2) if options.get("standardize") else 1.0
    weight = fit.lam * d * options.get("penalty_weight", np.ones(X.shape[1]))
    residual, ridge = y - fit.intercept - X @ fit.coef, options.get("ridge", 0) * d**2
    objective = s @ residual**2 / 2 + weight @ abs(fit.coef) + np.sum(ridge * fit.coef**2) / 2
    assert (fit.certificate.status, fit.certificate.unique) == ("proved", True)
    assert fit.objective == pytest.approx(objective, rel=1e-9)
    gradient = X.T @ (s * residual) - ridge * fit.coef
    assert_allclose(gradient, weight * fit.dual, atol=1e-6 * fit.lam + 1e-11)
    selected = (fit.coef != 0) & (weight > 0)
    assert_array_equal(fit.dual[selected], fit.signs[selected])
    assert fit.certificate.margin == pytest.approx(
        1 - abs(fit.dual[~selected]).max(initial=0), abs=1e-3
    )
    assert abs(s @ residual) < 1e-9 if options.get("intercept") else fit.intercept == 0


@pytest.mark.parametrize("store", [np.ascontiguousarray, np.asfortranarray, sparse.csc_array])
@pytest.mark.parametrize("kind", ["plain", "options", "ridge"])
@pytest.mark.parametrize("shape", SHAPES)
def test_fits_and_paths_satisfy_the_optimality_conditions(shape, kind, store):
    rng = np.random.default_rng(0)
    n, p = SHAPES[shape]
    X, y = correlated(rng, n, p)
    X = (X + 0.5) * (rng.random((n, p)) < (0.1 if shape == "tall" else 0.6))
    options = {} if kind == "plain" else all_options(rng, n, p)
    options |= {"ridge": 0.002} if kind == "ridge" else {}
    top = lw.lam_max(store(X), y, **options)
    lams = top / np.array([2, 1, 10, 9, 8, 40, 1e4 if kind == "plain" or n > p else 100])
    path = lw.lasso_path(store(X), y, lams, **options)
    assert_array_equal(path.lams, lams)
    for lam, on_path in zip(lams, path, strict=True):
        fit = lw.lasso(store(X), y, lam, **options)
        assert_optimal(X, y, fit, options)
        assert_optimal(X, y, on_path, options)
        assert_array_equal(fit.signs, on_path.signs)


def test_all_of_scikit_learns_options_agree_with_it():
    rng = np.random.default_rng(1)
    X, y = correlated(rng, 50, 80)
    weights = rng.random(50)
    peer = ElasticNet(0.2, l1_ratio=0.75, tol=1e-14, max_iter=10**6).fit(X, y, weights)
    fit = lw.lasso(X, y, 0.15, ridge=0.05, intercept=True, sample_weight=weights)
    assert_allclose(fit.coef, peer.coef_, atol=1e-10)
    assert fit.intercept == pytest.approx(peer.intercept_, abs=1e-10)


@pytest.mark.parametrize("store", [np.array, sparse.csr_array])
@pytest.mark.parametrize("shape", ["small", "scouted", "tall"])
def test_column_means_of_a_billion_change_only_the_intercept(shape, store):
    X, y = correlated(np.random.default_rng(2), *SHAPES[shape])
    X = np.round(X * 1024) / 1024
    shifts = 1e9 * (np.arange(X.shape[1]) % 4 == 0)
    options = {"intercept": True, "standardize": True}
    near, far = lw.lasso(X, y, 0.004, **options), lw.lasso(store(X + shifts), y, 0.004, **options)
    assert far.certificate.status == "proved"
    assert_array_equal(far.certificate.scale, near.certificate.scale)
    assert_array_equal(far.signs, near.signs)
    assert_allclose(far.coef, near.coef, atol=1e-9)
    assert far.intercept == pytest.approx(near.intercept - shifts @ near.coef, rel=1e-9)


@pytest.mark.parametrize("power", [-500, 500])
def test_extreme_units_give_the_same_fit(power):
    X, y = correlated(np.random.default_rng(3), 200, 900)
    plain = lw.lasso(X, y, 0.05, intercept=True)
    scaled = lw.lasso(
        np.ldexp(X, power), np.ldexp(y, power), math.ldexp(0.05, 2 * power), intercept=True
    )
    assert scaled.certificate.status == "proved"
    assert_allclose(scaled.coef, plain.coef, rtol=1e-7)
    assert_allclose(scaled.dual, plain.dual, atol=1e-9)
    assert scaled.intercept == pytest.approx(math.ldexp(plain.intercept, power), rel=1e-9, abs=0)


def test_a_constant_column_under_standardize():
    X, y = np.array([[0.1, 1, 0], [0.1, 2, 0], [0.1, 4, 0]]), [1, 2, 5]
    fit = lw.lasso(X, y, 0.1, intercept=True, standardize=True, penalty_weight=[0, 1, 0])
    assert (fit.support.tolist(), fit.certificate.unique) == ([1], True)
    with pytest.raises(ValueError, match=r"column 0, is constant.*intercept=True"):
        lw.lasso(X, y, 0.1, standardize=True)


def test_a_dummy_and_its_complement_are_interchangeable_with_an_intercept():
    rng = np.random.default_rng(5)
    dummy, other = rng.integers(2, size=101), rng.normal(size=101)
    X, y = np.column_stack([dummy, other, 1 - dummy]), 2 * dummy + other
    for standardize in (False, True):
        ranges = lw.coefficient_ranges(X, y, 0.1, intercept=True, standardize=standardize)
        assert ranges.groups == ((0, 2),)
        assert (ranges.always.tolist(), ranges.sometimes.tolist()) == ([1], [0, 2])
        assert ranges.upper[0] == pytest.approx(-ranges.lower[2])


def test_the_default_path_starts_where_nothing_is_selected():
    X, y = correlated(np.random.default_rng(6), 30, 50)
    path, top = lw.lasso_path(X, y), lw.lam_max(X, y)
    assert path.coefs.shape == (100, 50)
    assert (path.lams[0], path.lams[-1]) == (top, pytest.approx(top / 100))
    assert not path.coefs[0].any()
    assert lw.lasso(X, y, math.nextafter(top, 0)).support.size == 1
    with pytest.raises(ValueError, match="lam_max is 0"):
        lw.lasso_path(X, np.full(30, 0.1), intercept=True)


def test_past_the_column_limit_the_solver_refuses(monkeypatch):
    monkeypatch.setattr(working_set, "MAX_COLUMNS", 100)
    with pytest.raises(ValueError, match="more than 100 columns"):
        lw.lasso(*correlated(np.random.default_rng(7), 20, 500), 1e-3, ridge=1.0)


def test_options_never_densify_sparse_data():
    rng = np.random.default_rng(8)
    X = scattered(rng, 50_000, 40_000, 1e-4)  # 16 GB if dense
    y, options = respond(rng, X, 30), all_options(rng, *X.shape)
    lam = lw.lam_max(X, y, **options) / 2
    tracemalloc.start()
    fit = lw.lasso(X, y, lam, **options)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert fit.certificate.status == "proved"
    assert peak < 10**8
