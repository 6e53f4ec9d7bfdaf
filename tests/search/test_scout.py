"""The scout's copies of X stand for the problem, so its guess is close. No proof shows that."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import lasso_witness as lw
from lasso_witness._model.coded_gram import LEVELS
from lasso_witness._model.problem import read_problem
from lasso_witness._search import coded, scout
from lasso_witness._search.shortlist import dual_sizes


def problem(n, p, order, dressed):
    rng = np.random.default_rng(n)
    X = np.asarray(rng.normal(size=(n, p)) * rng.uniform(0.5, 2, p), order=order)
    y, options = X[:, :5].sum(axis=1) + rng.normal(size=n), {}
    if dressed:
        X += 30
        weights = rng.integers(0, 4, n).astype(float)
        options = {"intercept": True, "sample_weight": weights, "ridge": 0.1}
    return X, y, options


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("dressed", [False, True])
@pytest.mark.parametrize(("n", "p", "length"), [(5, 6, 16), (47, 301, 48), (64, 513, 64)])
def test_codes_are_the_columns_rounded(order, dressed, n, p, length):
    X, y, options = problem(n, p, order, dressed)
    scaled = read_problem(X, y, **options).scaled
    root = np.sqrt(scaled.weigh(np.ones(n)))
    codes = coded.encode(scaled)
    assert codes.shape[1] == length
    expected = scaled.gather(np.arange(scaled.width)) * root * (LEVELS / scaled.norm[:, None])
    assert_allclose(codes[:, :n], expected, rtol=0, atol=0.501)
    assert not codes[:, n:].any()


@pytest.mark.parametrize("depth", [0, np.inf])
@pytest.mark.parametrize("dressed", [False, True])
def test_the_guess_is_near_the_solution(depth, dressed, monkeypatch):
    monkeypatch.setattr(scout, "CODED_DEPTH", depth)
    X, y, options = problem(201, 903, "F", dressed)
    scaled, fit = read_problem(X, y, **options).scaled, lw.lasso(X, y, 0.2, **options)
    lam = scaled.units.scale_lam(0.2)
    columns, values = scout.scout(scaled, lam, dual_sizes(scaled, scaled.with_y, lam))
    guess = np.zeros(scaled.width)
    guess[columns] = values
    assert_allclose(guess[: scaled.p], fit.coef, rtol=0, atol=0.03)
    assert len(columns) < 3 * len(fit.support) + 40
