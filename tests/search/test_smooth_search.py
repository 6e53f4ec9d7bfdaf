"""The search for the smooth losses, judged by optimality conditions and by the first tier alone."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
import real_data
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, special

import lasso_witness as lw
from lasso_witness._model.problem import read_problem
from lasso_witness._proof.verifier import Verifier
from lasso_witness._search import solver
from lasso_witness._search.smooth import SmoothSearch
from lasso_witness.losses import Huber, Logistic, Poisson

LOSSES = [Logistic(), Poisson(), Huber(0.5)]


@pytest.fixture
def no_second_chance(monkeypatch):
    """Fail if the search's answer has to be mended, or needs more than floating point."""

    def refuse(*_, **__):
        pytest.fail("the search's answer was not proved as it stood")

    monkeypatch.setattr(solver, "repair", refuse)
    monkeypatch.setattr(Verifier, "exact", property(refuse))


def draw(loss, n, p, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, p)) + rng.normal(size=(n, 1))
    signal = X[:, :4] @ [1.0, -1.0, 0.5, -0.5]
    if isinstance(loss, Logistic):
        return X, rng.binomial(1, special.expit(2 * signal)).astype(float)
    if isinstance(loss, Poisson):
        return X, rng.poisson(np.exp(signal / 2)).astype(float)
    return X, signal + rng.standard_t(2, n)


def assert_optimal(X, y, fit, tolerance=1e-7):
    """Recompute the dual vector from the loss's public methods, and check it."""
    assert fit.certificate.status == "proved"
    given, (n, p) = fit.options, X.shape
    weight = np.ones(n) if given["sample_weight"] is None else given["sample_weight"]
    prices = np.ones(p) if given["penalty_weight"] is None else given["penalty_weight"]
    offset = 0.0 if given["offset"] is None else given["offset"]
    pull = -given["loss"].gradient(X @ fit.coef + fit.intercept + offset, y) * weight / weight.sum()
    dual, chosen = (X.T @ pull - given["ridge"] * fit.coef) / fit.lam, fit.coef != 0
    assert_allclose(dual[chosen], (np.sign(fit.coef[chosen]) * prices[chosen]), atol=tolerance)
    sizes = np.where(given["positive"], dual, np.abs(dual))
    assert np.all(sizes[~chosen] <= prices[~chosen] + tolerance)
    assert not np.any((fit.coef < 0) & given["positive"])
    assert not given["intercept"] or abs(pull.sum()) <= tolerance * fit.lam


def options_for(n, p):
    rng = np.random.default_rng(1)
    return {
        "none": {},
        "intercept": {"intercept": True},
        "rows": {
            "intercept": True,
            "sample_weight": rng.integers(0, 4, n),
            "offset": rng.random(n),
        },
        "columns": {
            "intercept": True,
            "penalty_weight": np.r_[np.inf, 0, 0, rng.uniform(0.5, 2, p - 3)],
            "positive": np.arange(p) % 2 == 0,
        },
        "ridge": {"ridge": 0.05},
    }


@pytest.mark.usefixtures("no_second_chance")
@pytest.mark.parametrize("loss", LOSSES, ids=repr)
@pytest.mark.parametrize("choice", options_for(3, 3))
@pytest.mark.parametrize("storage", [np.asfortranarray, np.ascontiguousarray, sparse.csc_array])
def test_fits_and_paths_are_optimal_and_agree(loss, choice, storage):
    X, y = draw(loss, 60, 150)
    X[np.abs(X) < 1] = 0
    options, lams = options_for(*X.shape)[choice], np.geomspace(0.4, 0.01, 15)
    path = lw.lasso_path(storage(X), y, lams, loss=loss, **options)
    for point in path:
        assert_optimal(X, y, point)
    fit = lw.lasso(storage(X), y, lams[-1], loss=loss, **options)
    assert_optimal(X, y, fit, 1e-9)
    assert len(fit.support) > 10
    assert_allclose(path.coefs[-1], fit.coef, atol=1e-7)


@pytest.mark.usefixtures("no_second_chance")
@pytest.mark.parametrize("loss", LOSSES, ids=repr)
@pytest.mark.parametrize("shape", [(30, 5000), (22000, 50)], ids=["wide", "tall"])
def test_extreme_shapes(loss, shape):
    X, y = draw(loss, *shape)
    assert_optimal(X, y, lw.lasso(X, y, 5e-3, loss=loss, intercept=True))


@pytest.mark.usefixtures("no_second_chance")
@pytest.mark.parametrize("p", [4, 300])
@pytest.mark.parametrize("lam", [1e-6, 1e-14])
def test_separable_classes_at_a_tiny_penalty(p, lam):
    X = draw(Logistic(), 40, p)[0]
    y = (X[:, 0] > X[:, 1]).astype(float)
    assert_optimal(X, y, lw.lasso(X, y, lam, loss=Logistic(), intercept=True))


@pytest.mark.parametrize("loss", LOSSES, ids=repr)
def test_copies_and_dummies_leave_the_support_independent(loss):
    X, y = draw(loss, 120, 10)
    levels = np.eye(4)[np.argsort(np.argsort(y + X[:, 5])) // 30]
    X = np.hstack([X, X[:, :2], -X[:, 2:3], levels])
    fit = lw.lasso(X, y, 1e-3, loss=loss, intercept=True)
    assert_optimal(X, y, fit)
    chosen = np.column_stack([X[:, fit.support], np.ones(120)])
    assert np.linalg.matrix_rank(chosen) == chosen.shape[1]
    assert fit.certificate.unique is False


@pytest.mark.parametrize("delta", [1e-2, 1e-5, 1e-8])
def test_huber_with_a_tiny_delta(delta):
    # The first tier's window shrinks with delta, so compare the search's own answer instead.
    X, y = draw(Huber(1), 150, 40)
    options = {"loss": Huber(delta), "intercept": True}
    fit = lw.lasso(X, y, delta / 30, **options)
    assert_optimal(X, y, fit, 1e-10 / delta)
    working_set = Verifier(read_problem(X, y, **options)).working_set
    with np.errstate(all="ignore"):
        point = SmoothSearch(working_set).one(delta / 30).point
    coef = np.zeros(41)
    coef[point.columns] = point.coefs[0]
    assert_array_equal(np.sign(coef[:40]), np.sign(fit.coef))
    assert_allclose(coef[:40], fit.coef, atol=1e-11)


@pytest.mark.usefixtures("no_second_chance")
def test_huber_ignores_the_size_of_gross_outliers():
    X, y = draw(Huber(1), 150, 40)
    fits = []
    for size in (1e3, 1e15, 1e200):
        y[:10] = size * (-1.0) ** np.arange(10)
        fits.append(lw.lasso(X, y, 0.03, loss=Huber(1), intercept=True))
        assert_optimal(X, y, fits[-1])
        assert_allclose(fits[-1].coef, fits[0].coef, atol=1e-10)


@pytest.mark.usefixtures("no_second_chance")
@pytest.mark.parametrize("scale", [1e-200, 1e-12, 1e12, 1e200])
def test_the_scale_of_y_changes_nothing(scale):
    X, y = draw(Huber(1), 80, 120)
    plain = lw.lasso(X, y, 0.05, loss=Huber(1), intercept=True)
    fit = lw.lasso(X, scale * y, scale * 0.05, loss=Huber(scale), intercept=True)
    assert_allclose(fit.coef / scale, plain.coef, atol=1e-10)
    X, y = draw(Poisson(), 80, 120)
    plain = lw.lasso(X, y, 0.05, loss=Poisson(), intercept=True)
    fit = lw.lasso(X, scale * y, scale * 0.05, loss=Poisson(), intercept=True)
    assert_allclose(fit.coef, plain.coef, atol=1e-10)


@pytest.mark.usefixtures("no_second_chance")
@pytest.mark.parametrize("level", [-60.0, 0.0, 60.0])
def test_huge_counts_over_unequal_exposures(level):
    rng = np.random.default_rng(0)
    X, exposure = rng.normal(size=(100, 20)), rng.normal(size=100)
    y = rng.poisson(1e12 * np.exp(exposure + X[:, 0] / 2 + rng.normal(size=100) / 5)).astype(float)
    options = {"loss": Poisson(), "offset": exposure + level}
    assert_optimal(X, y, lw.lasso(X, y, 3e10, intercept=True, **options))
    # With a column of ones in place of the intercept, the search starts far from the answer.
    X = np.column_stack([X, np.ones(100)])
    assert_optimal(X, y, lw.lasso(X, y, 3e10, **options))


@pytest.mark.parametrize("loss", LOSSES, ids=repr)
@pytest.mark.parametrize("storage", [np.array, sparse.csc_array])
def test_nothing_is_selected_at_a_huge_penalty(loss, storage):
    X, y = draw(loss, 20, 6)
    path = lw.lasso_path(storage(X), y, [1e308, 1e3], loss=loss)
    assert path
    assert_array_equal(path.coefs, 0.0)


def test_sparse_x_is_never_made_dense():
    rng = np.random.default_rng(0)
    n, p, size = 20_000, 5_000, 100_000
    places = rng.integers(n, size=size), rng.zipf(1.2, size=size) % p
    X = sparse.csc_array((np.ones(size), places), shape=(n, p))
    y = rng.binomial(1, special.expit(X @ rng.normal(size=p)))
    lw.lasso(X[:200], y[:200], 0.01, loss=Logistic(), intercept=True)  # compile the kernels
    tracemalloc.start()
    fit = lw.lasso(X, y, 2e-4, loss=Logistic(), intercept=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_optimal(X, y, fit)
    assert peak < 8 * n * len(fit.support) / 2  # less than even the selected columns would take


def real_classes(name):
    if name == "we8there":
        rows, columns, counts = real_data.read("we8there_counts.csv").to_numpy().T
        liked = real_data.read("we8there_ratings.csv")["overall"] > 3
        return sparse.csc_array((counts.astype(float), (rows, columns))), liked.to_numpy(float)
    if name == "saheart":
        table = pd.get_dummies(real_data.read("saheart.csv")).to_numpy(float)
        return table[:, 1:], table[:, 0]
    table = real_data.read(f"{name}.csv.gz").to_numpy(float)
    table = table[np.isfinite(table[:, 0])]
    first, cut = {"leukemia": (1, 0), "wheat": (4, 0), "hiv_nrti": (6, 3)}[name]
    return table[:, first:], (table[:, 0] > cut).astype(float)


@pytest.mark.parametrize(
    "name",
    [
        "leukemia",
        "saheart",
        "hiv_nrti",
        pytest.param("wheat", marks=pytest.mark.slow),
        pytest.param("we8there", marks=pytest.mark.slow),
    ],
)
def test_real_classes_are_proved_down_to_a_thousandth_of_lam_max(name):
    X, y = real_classes(name)
    options = {"loss": Logistic(), "intercept": True}
    lams = lw.lam_max(X, y, **options) / np.array([3, 10, 30, 100, 300, 1000])
    for lam, point in zip(lams, lw.lasso_path(X, y, lams, **options), strict=True):
        assert_optimal(X, y, point, 1e-6)
        assert_optimal(X, y, lw.lasso(X, y, lam, **options))
