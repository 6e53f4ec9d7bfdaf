"""A sample of the rows should spare most columns, and must never change the answer."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from routes import spy

import lasso_witness as lw
from lasso_witness._model.problem import read_problem
from lasso_witness._search import preview

N, P, LAM = 40_000, 30, 0.1
WEIGHTS = np.arange(N) % 4.0
OPTIONS = [
    {},
    {"intercept": True, "sample_weight": WEIGHTS, "ridge": 0.1},
    {"penalty_weight": [1, np.inf, *[1] * (P - 3), 0], "positive": True},
]


def data(true_columns=4):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(N, P)) + 0.3 * rng.normal(size=(N, 1))
    return X, X[:, :true_columns].sum(axis=1) + 0.3 * rng.normal(size=N)


def guess(X, y, **options):
    scaled = read_problem(X, y, **options).scaled
    columns, values = preview.solve_sample(scaled, scaled.units.scale_lam(LAM))
    coef = np.zeros(scaled.width)
    coef[columns] = values
    return columns, coef[:P]


@pytest.mark.parametrize("options", OPTIONS)
def test_the_guess_is_near_the_solution_and_leaves_out_most_columns(options):
    X, y = data()
    columns, coef = guess(X, y, **options)
    assert_allclose(coef, lw.lasso(X, y, LAM, **options).coef, rtol=0, atol=0.07)
    assert len(columns) < 0.7 * P


def test_all_columns_are_kept_where_the_sample_selects_most():
    assert sorted(guess(*data(true_columns=P - 4))[0]) == list(range(P))


@pytest.mark.parametrize("options", OPTIONS)
def test_a_column_that_the_sample_misses_is_still_found(options, monkeypatch):
    X, y = data()
    X[:, 9] = 0.0
    X[5000:6000, 9] = 5.0  # between two runs of the sample
    y += X[:, 9]
    assert 9 not in guess(X, y, **options)[0]
    with spy(preview, "solve_sample") as sample:
        fit = lw.lasso(X, y, LAM, **options)
    assert sample.called
    assert 9 in fit.support
    monkeypatch.setattr(preview, "ROWS_A_COLUMN", np.inf)
    assert_array_equal(fit.signs, lw.lasso(X, y, LAM, **options).signs)
    assert fit.certificate.status == "proved"
