"""Cross-validation on tall data reads its fits off a proved path, and scores them on a few rows."""

from unittest.mock import patch

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import linear_model

import lasso_witness as lw
from lasso_witness._inference import fold_errors, tall_paths
from lasso_witness.estimators import LassoCV

RNG, N = np.random.default_rng(0), 600
X = RNG.normal(size=(N, 4)) @ RNG.normal(size=(4, 4)) + [0, 5, 0, -300]
Y = X @ [1.0, -0.5, 0, 0.2] + RNG.normal(size=N)
FOLDS, LAMS = np.arange(N) % 3, np.geomspace(20, 1e-3, 15)
WEIGHTS, OFFSET = RNG.integers(3, size=N), RNG.normal(size=N)


@pytest.fixture
def all_are_tall(monkeypatch):
    monkeypatch.setattr(tall_paths, "_LEAST_RESIDUALS", 0)


@pytest.mark.parametrize("store", [np.asarray, scipy.sparse.csc_array])
@pytest.mark.parametrize(
    "given",
    [
        {},
        {"intercept": False, "standardize": False, "ridge": 0.3},
        {"positive": [True, True, False, False], "penalty_weight": [1, 2, 0, np.inf]},
        {"sample_weight": WEIGHTS, "offset": OFFSET},
    ],
)
def test_the_errors_are_those_of_single_fits(all_are_tall, store, given):
    options = {"intercept": True, "standardize": True} | given
    with patch.object(fold_errors, "Solver", wraps=fold_errors.Solver) as usual:
        cv = lw.lasso_cv(store(X), Y, LAMS, folds=FOLDS, **options)
    assert usual.call_count <= 2  # of four; a column that returns at once needs exact arithmetic
    weights, offset = options.pop("sample_weight", np.ones(N)), options.pop("offset", np.zeros(N))
    test = cv.folds == 0
    for lam, error, size in zip(LAMS, cv.fold_errors[:, 0], cv.sizes, strict=True):
        fit = lw.lasso(X, Y, lam, sample_weight=weights * ~test, offset=offset, **options)
        squares = (Y - fit.predict(X, offset=offset)) ** 2
        assert_allclose(error, np.average(squares, weights=weights * test), rtol=1e-10)
        whole = lw.lasso(X, Y, lam, sample_weight=weights, offset=offset, **options)
        assert size == len(whole.support)


@pytest.mark.parametrize(
    ("design", "response"),
    [
        (X, Y),  # the default grid starts on a knot
        (X[:, [0, 1, 0]], Y),
        (np.eye(4)[FOLDS + (Y.mean() < Y)], Y),
        (X * [1e-150, 1, 1e150, 1], Y * 1e-100),
        (X * 1e305, Y),
    ],
)
def test_knots_ties_and_extreme_units_give_what_the_usual_route_does(design, response, monkeypatch):
    usual = lw.lasso_cv(design, response, folds=3)
    monkeypatch.setattr(tall_paths, "_LEAST_RESIDUALS", 0)
    tall = lw.lasso_cv(design, response, folds=3)
    assert_allclose(tall.fold_errors, usual.fold_errors, rtol=1e-9)
    assert_array_equal(tall.sizes, usual.sizes)
    assert tall.sizes[0] == 0


def test_a_grid_above_lam_max_selects_nothing(all_are_tall):
    assert not lw.lasso_cv(X, Y, 1e6 * LAMS, folds=3).sizes.any()


def test_the_estimator_agrees_with_scikit_learn_on_tall_data():
    rng = np.random.default_rng(1)
    tall = rng.normal(size=(20_000, 3))
    y = 0.05 * tall[:, 0] + rng.normal(size=len(tall))
    ours = LassoCV(cv=3).fit(tall, y)
    theirs = linear_model.LassoCV(cv=3, alphas=ours.alphas_, tol=1e-12).fit(tall, y)
    assert_allclose(ours.mse_path_, theirs.mse_path_, rtol=1e-9)


@pytest.mark.parametrize(
    "options",
    [{}, {"positive": True}, {"standardize": True, "ridge": 1}, {"penalty_weight": [0, 2, np.inf]}],
)
@pytest.mark.parametrize("effect", [0.0, -1.0, 1e9])
def test_the_grid_starts_at_lam_max(options, effect):
    rng = np.random.default_rng(2)
    tall = rng.normal(size=(5000, 3)) + rng.normal(size=(5000, 1))
    y = effect * tall[:, 0] + rng.normal(size=len(tall))
    exact = lw.lam_max(tall, y, intercept=True, **options) or 1.0
    [top] = LassoCV(cv=2, alphas=1, **options).fit(tall, y).alphas_
    assert top == exact
