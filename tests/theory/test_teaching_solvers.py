import numpy as np
import pandas as pd
import pytest
from hard_cases import CASES
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import lasso_witness as lw
from lasso_witness.solvers import coordinate_descent, fista, ista

each_solver = pytest.mark.parametrize("solver", [ista, fista, coordinate_descent])


def problem(seed=0):
    rng = np.random.default_rng(seed)
    X = (rng.normal(size=(20, 30)) + 0.5 * rng.normal(size=(20, 1))) * (rng.random((20, 30)) < 0.7)
    return X, X[:, :3] @ [2, -2, 1] + rng.normal(size=20), 0.15


@each_solver
@pytest.mark.parametrize("form", [np.array, sparse.csr_array, pd.DataFrame])
def test_the_gap_bounds_the_distance_to_the_proved_minimum(solver, form):
    X, y, lam = problem()
    fit, run = lw.lasso(X, y, lam), solver(form(X), y, lam, keep_coefs=True)
    assert run.converged
    assert run.gaps[-1] <= 1e-8 * run.objectives[-1]
    assert_allclose(run.coef, fit.coef, atol=1e-6)
    assert (run.objectives - fit.objective <= run.gaps + 1e-14).all()
    objectives = ((y - run.coefs @ X.T) ** 2).mean(axis=1) / 2 + lam * abs(run.coefs).sum(axis=1)
    assert_allclose(run.objectives, objectives)
    assert_array_equal(run.support_sizes, np.count_nonzero(run.coefs, axis=1))


@pytest.mark.parametrize("seed", range(4))
def test_the_stated_rates_hold(seed):
    X, y, lam = problem(seed)
    fit = lw.lasso(X, y, lam)
    constant = np.linalg.norm(X, 2) ** 2 / len(y) * (fit.coef @ fit.coef)
    slow, fast, cyclic = (s(X, y, lam, tol=1e-5) for s in (ista, fista, coordinate_descent))
    k = np.arange(1, slow.iterations + 1)
    assert (slow.objectives[1:] - fit.objective <= constant / (2 * k)).all()
    k = np.arange(1, fast.iterations + 1)
    assert (fast.objectives[1:] - fit.objective <= 2 * constant / (k + 1) ** 2).all()
    assert fast.objectives[20] < slow.objectives[20]
    assert (np.diff(slow.objectives) < 1e-14).all()
    assert (np.diff(cyclic.objectives) < 1e-14).all()


@each_solver
def test_an_orthogonal_design_takes_one_step(solver):
    run = solver(2 * np.eye(4), [6, -4, 1, 0], 1)
    assert run.iterations == 1
    assert_allclose(run.coef, [2, -1, 0, 0])


@each_solver
@pytest.mark.parametrize(
    "name", ["duplicate_active", "zero_and_constant_columns", "scale_tiny_1e-150", "y_zero"]
)
def test_hard_cases(solver, name):
    case = CASES[name]
    run = solver(case["X"], case["y"], case["lam"])
    assert_allclose(run.objectives[-1], case["objective"], rtol=1e-8)


@each_solver
def test_units_change_nothing(solver):
    X, y, lam = problem()
    run = solver(X, y, lam, tol=1e-3)
    scaled = solver(X * 2.0**-600, y * 2.0**100, lam * 2.0**-500, tol=1e-3)
    assert_array_equal(scaled.coef, run.coef * 2.0**700)
    assert_array_equal(scaled.gaps, run.gaps * 2.0**200)


@each_solver
@pytest.mark.parametrize(("X", "lam"), [([[0, 0]], 1), ([[1e-300, 0]], 1e300), ([[1, 2]], 2)])
def test_a_zero_solution_takes_no_step(solver, X, lam):
    run = solver(X, [1], lam)
    assert (run.iterations, run.converged, run.coef.any()) == (0, True, False)


@each_solver
def test_stopping_short_warns_at_the_call_and_shows_in_the_result(solver):
    with pytest.warns(lw.ConvergenceWarning, match="max_iter=3 .* tol=1e-08") as caught:
        run = solver(*problem(), max_iter=3)
    assert caught[0].filename == __file__
    assert (run.iterations, run.converged, run.coefs) == (3, False, None)
    assert "converged    no" in repr(run)


@pytest.mark.parametrize("option", [{"tol": 0}, {"max_iter": 0.5}, {"keep_coefs": "no"}])
def test_bad_options_are_named(option):
    with pytest.raises((TypeError, ValueError), match=next(iter(option))):
        ista(*problem(), **option)
