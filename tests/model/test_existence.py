"""A problem is refused exactly when it has no minimiser."""

import numpy as np
import pandas as pd
import pytest
import scipy.optimize
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.optimize import linprog

import lasso_witness as lw
from lasso_witness._model.problem import read_problem
from lasso_witness.losses import Logistic, Poisson

CALLS = {
    "lasso": lambda X, y, **options: lw.lasso(X, y, 0.1, **options),
    "lasso_path": lw.lasso_path,
    "lam_max": lw.lam_max,
    "certify": lambda X, y, **options: lw.certify(X, y, 0.1, [1, 0], **options),
    "ranges": lambda X, y, **options: lw.coefficient_ranges(X, y, 0.1, **options),
    "witness": lambda X, y, **options: lw.witness(X, y, 0.1, [1, 0], **options),
}
X = pd.DataFrame({"dose": [0, 1, 2, 2, 3, 4], "noise": [1, -1, 0, 2, -2, 1]})


def is_refused(X, y, **options):
    try:
        read_problem(X, y, **options)
    except ValueError as error:
        return "no minimiser" in str(error)
    return False


def has_minimiser(A, y, loss, held):
    """By duality: some slopes that the loss can have are stationary in the columns of A."""
    if loss == Logistic():
        limits = [(None, -1) if label else (1, None) for label in y]
    else:
        limits = [(None, None) if count else (1, None) for count in y]
    equal, at_least = A[:, ~held].T, A[:, held].T
    zeros = np.zeros(len(at_least)), np.zeros(len(equal))
    return linprog(np.zeros(len(y)), -at_least, zeros[0], equal, zeros[1], limits).success


@pytest.mark.parametrize("loss", [Logistic(), Poisson()])
def test_refusals_agree_with_duality_on_small_tied_problems(loss):
    rng, refused = np.random.default_rng(0), []
    for trial in range(150):
        n, p = rng.integers(3, 14), rng.integers(1, 6)
        X = rng.integers(-1, 3, (n, p)) * (rng.random((n, p)) < 0.7)
        y = rng.integers(2, size=n) * (1 if loss == Logistic() else rng.integers(3, size=n))
        weight, positive = rng.choice([0, 0, 0, 1, np.inf], p), rng.random(p) < 0.3
        counted, intercept = np.r_[True, rng.random(n - 1) < 0.85], bool(rng.integers(2))
        ridge = rng.choice([0, 0, 0, 0, 1e-9])
        free = np.r_[(weight == 0) & (ridge == 0), intercept]
        A = np.column_stack([X, np.ones(n)])[counted][:, free]
        expected = not has_minimiser(A, y[counted], loss, np.r_[positive, False][free])
        # Neither the columns' units nor, given an intercept, their origins can matter.
        moved = (X + 2.0**20 * intercept * (trial % 3 == 0)) * 2.0 ** rng.integers(-40, 40, p)
        assert expected == is_refused(
            sparse.csr_array(moved) if trial % 2 else moved,
            y,
            loss=loss,
            intercept=intercept,
            penalty_weight=weight,
            positive=positive,
            sample_weight=counted * 0.3,
            ridge=ridge,
        )
        refused.append(expected)
    assert 20 < sum(refused) < 130


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
@pytest.mark.parametrize(
    ("loss", "y", "options", "message"),
    [
        (Logistic(), [1] * 6, {}, "one class, 1,"),
        (Logistic(), list("aaabbb"), {"sample_weight": [1, 1, 1, 0, 0, 0]}, "one class, 'a' in"),
        (Logistic(), [0, 0, 1, 1, 1, 1], {"penalty_weight": [0, 1]}, "'dose' separates the class"),
        (Logistic(), [0, 0, 0, 1, 1, 1], {"penalty_weight": [0, 1]}, "'dose' separates the class"),
        (Poisson(), [0] * 6, {"ridge": 1}, "all zeros"),
        (Poisson(), [0, 0, 0, 0, 0, 3], {"penalty_weight": [0, 1]}, "'dose' separates some zero"),
    ],
)
def test_every_function_says_why_there_is_no_minimiser(call, loss, y, options, message):
    with pytest.raises(ValueError, match=message):
        call(X, y, loss=loss, intercept=True, **options)


def test_proximal_newton_refuses_one_class():
    with pytest.raises(ValueError, match="one class"):
        lw.solvers.proximal_newton(X, [True] * 6, 0.1, loss=Logistic(), intercept=True)


@pytest.mark.parametrize(("n", "p"), [(200, 5), (30, 60)])
def test_a_combination_of_real_columns_separates(n, p):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, p)) + 3
    score = X @ rng.normal(size=p)
    y, options = score > np.median(score), {"intercept": True, "penalty_weight": np.zeros(p)}
    with pytest.raises(ValueError, match=r"columns .* separate the classes"):
        lw.lasso(X, y, 0.1, loss=Logistic(), **options)


@pytest.mark.parametrize("gap", [1e-3, 1e-9, 1e-13, 2.0**-52])
def test_the_least_overlap_is_never_refused_and_the_least_gap_always_is(gap):
    options = {"loss": Logistic(), "intercept": True, "penalty_weight": [0]}
    X = np.array([[-2], [0], [1], [1 + gap], [2], [5]])
    assert not is_refused(X, [0, 0, 1, 0, 1, 1], **options)
    assert is_refused(X, [0, 0, 0, 1, 1, 1], **options)


def test_what_bounds_a_separating_column_gives_a_proved_fit():
    options = {"loss": Logistic(), "intercept": True, "penalty_weight": [0, 1]}
    y = np.array([1, 1, 1, 0, 0, 0])
    assert lw.lasso(X, y, 0.1, ridge=0.01, **options)
    fit = lw.lasso(X, y, 0.1, positive=True, **options)
    assert fit
    assert fit.coef[0] == 0


def test_without_an_intercept_one_class_and_zero_counts_have_a_minimiser():
    for loss, y, coef in ((Logistic(), 1, np.log(3)), (Poisson(), 0, np.log(0.25))):
        fit = lw.lasso([[1], [1]], [y, y], 0.25, loss=loss)
        assert fit
        assert_allclose(fit.coef, coef)


@pytest.mark.parametrize("loss", [Logistic(), Poisson()])
@pytest.mark.parametrize("free", [0, 3])
def test_ordinary_problems_need_no_linear_program(monkeypatch, loss, free):
    monkeypatch.delattr(scipy.optimize, "linprog")
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 6))
    y = X[:, 0] + rng.logistic(size=200) > 1
    assert lw.lasso(X, y, 0.05, loss=loss, intercept=True, penalty_weight=np.arange(6) >= free)
