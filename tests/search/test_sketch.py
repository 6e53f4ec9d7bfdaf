"""The sketch only guesses, so these tests are about what it saves and what happens if it errs."""

from unittest.mock import patch

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from routes import spy

import lasso_witness as lw
from lasso_witness._proof.floating.working_set import WorkingSet
from lasso_witness._search import coded, search, sketch, solver

N = 40


def problem(p, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(N, p))
    X[:, 1:] += 0.8 * X[:, :-1]
    return X, X[:, :60:10] @ rng.normal(size=6) + rng.normal(size=N)


def options_for(name, p):
    rng = np.random.default_rng(1)
    return {
        "plain": {},
        "standardized": {"intercept": True, "standardize": True},
        "weighted rows": {"intercept": True, "sample_weight": rng.integers(4, size=N)},
        "weighted columns": {"penalty_weight": np.r_[0, 0, np.inf, rng.uniform(1, 2, p - 3)]},
        "positive": {"positive": rng.random(p) < 0.7},
    }[name]


def grid(X, y, count=60, **options):
    return lw.lam_max(X, y, **options) * np.geomspace(0.99, 0.01, count)


def assert_is_the_single_fits(path, X, y, **options):
    assert path
    for fit in list(path)[::3]:
        alone = lw.lasso(X, y, fit.lam, **options)
        assert_array_equal(fit.signs, alone.signs)
        assert_allclose(fit.coef, alone.coef, atol=1e-9)
        assert_allclose(fit.dual, alone.dual, atol=1e-9)


@pytest.mark.parametrize(("p", "room_for_codes"), [(100, 0), (900, 0), (900, np.inf)])
@pytest.mark.parametrize(
    "name", ["plain", "standardized", "weighted rows", "weighted columns", "positive"]
)
def test_a_sketched_path_is_proved_in_one_batch(name, p, room_for_codes, monkeypatch):
    monkeypatch.setattr(coded, "_MOST_ENTRIES", room_for_codes)
    (X, y), options = problem(p), options_for(name, p)
    lams = grid(X, y, **options)
    with spy(WorkingSet, "evaluate") as evaluate, spy(solver.Solver, "finish") as finish:
        path = lw.lasso_path(X, y, lams, **options)
    assert (evaluate.call_count, finish.call_count) == (1, 0)
    assert_is_the_single_fits(path, X, y, **options)


@pytest.mark.parametrize("seed", range(3))
def test_the_search_mends_what_a_cramped_sketch_misses(seed):
    X, y = problem(400, seed)
    cramped = patch.multiple(sketch, _LEAST_ROOM=1, _ROOM_A_COLUMN=0, _MAX_RETURNS=seed)
    lams = grid(X, y)
    with cramped, spy(search.Search, "_until_feasible") as mend:
        path = lw.lasso_path(X, y, lams)
    assert mend.called
    assert_is_the_single_fits(path, X, y)


def test_a_long_grid_goes_to_the_verifier_in_parts():
    X, y = problem(400)
    lams = grid(X, y, 300)
    with spy(WorkingSet, "evaluate") as evaluate:
        path = lw.lasso_path(X, y, lams)
    assert [len(call.args[1]) for call in evaluate.call_args_list] == [128, 128, 44]
    assert_is_the_single_fits(path, X, y)


@pytest.mark.parametrize("p", [100, 400])
def test_penalties_that_select_nothing(p):
    X, y = problem(p)
    path = lw.lasso_path(X, y, lw.lam_max(X, y) * np.geomspace(100, 2, 20))
    assert path
    assert not path.coefs.any()
