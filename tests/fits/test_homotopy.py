import pickle
import tracemalloc
from functools import partial

import numpy as np
import pandas as pd
import path_oracle
import polars as pl
import pytest
import real_data
from hard_cases import CASES
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.linear_model import lars_path

import lasso_witness as lw
from lasso_witness._search.homotopy import follow, normalised
from lasso_witness._search.homotopy import walk as homotopy_walk


def piece_signs(path):
    return np.sign(path.coefs[:-1]) + np.sign(path.coefs[1:]) * (path.coefs[:-1] == 0)


def violation(X, y, path):
    """The worst relative failure of the optimality conditions, at the knots and between them."""
    lams = np.r_[path.knots, (path.knots[:-1] + path.knots[1:]) / 2][:, None] * len(y)
    coefs = np.r_[path.coefs, (path.coefs[:-1] + path.coefs[1:]) / 2]
    correlations = (y - coefs @ X.T) @ X
    excess = np.where(coefs, abs(correlations - lams * np.sign(coefs)), abs(correlations) - lams)
    norms = np.linalg.norm(X, axis=0)
    sizes = np.outer(np.linalg.norm(y) + abs(coefs) @ norms, norms)
    return (excess / np.where(sizes, sizes, 1)).max()


def check_path(X, y, path, tolerance=1e-13):
    assert violation(X, y, path) < tolerance
    assert (np.diff(path.knots) < 0).all()
    assert not path.coefs[0].any()
    signs = np.zeros(X.shape[1])
    for knot, coef, below in zip(path.knots, path.coefs, piece_signs(path), strict=False):
        events = [event for event in path.events if event.lam == knot]
        assert events
        for event in events:
            assert coef[event.column] == 0
            assert signs[event.column] == (event.sign if event.kind == "leave" else 0)
            signs[event.column] = event.sign if event.kind == "enter" else 0
        assert_array_equal(signs, below)


def discrete_problem(kind, rng, shape=None):
    shape = shape or (rng.integers(1, 10), rng.integers(1, 15))
    values = {"integer": [-2, -1, 0, 1, 2], "binary": [0, 0, 1], "signs": [-1, 1]}[kind]
    X = rng.choice(values, shape).astype(float)
    if rng.random() < 0.5:
        return X, X @ rng.choice([-1, 0, 0, 0, 0, 1, 2], shape[1])
    return X, rng.integers(-3, 4, shape[0]).astype(float)


def gaussian_problem(n, p, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, p)) + rng.normal(size=(n, 1))
    return X, X[:, :3] @ [2, -2, 1] + rng.normal(size=n)


def unit_columns(X):
    centred = X - X.mean(axis=0)
    return centred / np.linalg.norm(centred, axis=0)


def test_diabetes_reproduces_efron_hastie_johnstone_and_tibshirani():
    data = lw.datasets.load_diabetes()
    path = lw.homotopy(unit_columns(data.X), data.y - data.y.mean())
    moves = [(e.column + 1) * (1 if e.kind == "enter" else -1) for e in path.events]
    assert moves == [3, 9, 4, 7, 2, 10, 5, 8, 6, 1, -7, 7]
    assert len(path.knots) - 1 == 12
    assert list(np.flatnonzero(path.at_radius(1000)) + 1) == [3, 4, 7, 9]
    # One column of the raw data is rounded, which moves the paper's 3460.00.
    assert path.l1_norms[-1] == pytest.approx(3460, abs=0.03)


def test_the_authors_own_diabetes_data_end_at_the_published_norm():
    data = real_data.read("diabetes_lars64.csv")
    y = data.pop("y")
    assert round(lw.homotopy(data.iloc[:, :10], y - y.mean()).l1_norms[-1], 2) == 3460.00


def test_prostate_matches_table_3_3_of_the_elements_of_statistical_learning():
    data = real_data.read("prostate.csv")
    y, train = data.pop("lpsa"), data.pop("train") == 1
    X = (data - data.mean()) / data.std()
    mean, scale = X[train].mean(), X[train].std(ddof=0).to_numpy()
    path = lw.homotopy((X[train] - mean) / scale, y[train] - y[train].mean())
    published = {
        0.375: [2.468, 0.533, 0.169, 0, 0.002, 0.094, 0, 0, 0, 0.479],
        1: [2.465, 0.680, 0.263, -0.141, 0.210, 0.305, -0.288, -0.021, 0.267, 0.521],
    }
    for fraction, column in published.items():
        coef = path.at_radius(fraction * path.l1_norms[-1]) / scale
        intercept = y[train].mean() - mean @ coef
        test_error = ((y - intercept - X @ coef)[~train] ** 2).mean()
        assert_allclose([intercept, *coef, test_error], column, atol=5e-4)


def test_crime_matches_table_2_2_of_statistical_learning_with_sparsity():
    data = real_data.read("crime.csv").drop(columns="violent_rate")
    y = data.pop("crime_rate")
    scale = data.std(ddof=0).to_numpy()
    path = lw.homotopy((data - data.mean()) / scale, y - y.mean())
    assert_allclose(path.at(30) / scale, [8.84, -1.41, 3.12, 0, 0], atol=0.01)
    assert_allclose(path.at(0) / scale, [10.98, -6.09, 5.48, 0.38, 5.50], atol=0.005)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@pytest.mark.parametrize("name", CASES)
def test_hard_cases_match_rational_arithmetic(name, form):
    case = CASES[name]
    coef = lw.homotopy(form(case["X"]), case["y"]).at(case["lam"])
    assert_allclose(case["X"] @ coef, case["fitted"], atol=1e-11 * np.abs(case["y"]).max())
    if case["unique"] and name != "lam_one_ulp_below_max":
        assert_array_equal(np.sign(coef), case["signs"])
        assert_allclose(coef, case["coef"], rtol=1e-7)


def test_a_column_leaves_and_returns():
    case = CASES["drop_then_reenter"]
    path = lw.homotopy(case["X"], case["y"])
    pieces = [piece for piece in case["path"] if any(piece["signs"])]
    assert_allclose(path.knots, [piece["lam_hi"] for piece in pieces] + [0], rtol=1e-13)
    assert_array_equal(piece_signs(path), [piece["signs"] for piece in pieces])


def test_tied_columns_enter_at_one_knot():
    case = CASES["tie_three_way"]
    path = lw.homotopy(case["X"], case["y"])
    assert_allclose(path.knots, [3, 1, 0])
    assert [(e.lam, e.column, e.sign) for e in path.events] == [
        (path.knots[0], 0, 1),
        (path.knots[0], 1, -1),
        (path.knots[0], 2, 1),
        (path.knots[1], 3, 1),
    ]


def test_a_tied_column_that_would_take_the_wrong_sign_stays_out():
    # Both correlations start at 1, but the first column's falls faster once the second is in.
    path = lw.homotopy([[1, 1], [2, 1], [1, 0]], [1, 0, 0])
    assert [(e.column, e.sign) for e in path.events] == [(1, 1), (0, -1)]


def test_all_365_pieces_of_the_mairal_yu_example_are_found_and_proved():
    case = CASES["mairal_yu_p6"]
    path = lw.homotopy(case["X"], case["y"])
    path_oracle.check_path(case["X"], case["y"], path)
    # The piece above lam_max counts too, so there are as many pieces as knots.
    assert len(path.knots) == case["n_path_segments"] == (3**6 + 1) // 2
    exact = lw.lasso_path(case["X"], case["y"], (path.knots[:-1] + path.knots[1:]) / 2)
    assert_array_equal(piece_signs(path), np.sign(exact.coefs))


@pytest.mark.parametrize("kind", ["integer", "binary", "signs"])
def test_discrete_designs_are_optimal_everywhere_with_no_spurious_knot(kind):
    rng = np.random.default_rng(1)
    for trial in range(700):
        X, y = discrete_problem(kind, rng, (25, 70) if trial % 50 == 0 else None)
        path = lw.homotopy(sparse.csc_array(X) if trial % 9 == 0 else X, y)
        check_path(X, y, path)
        assert (path.knots[1:] < path.knots[:-1] * (1 - 1e-9)).all()
        assert (path.knots[:-1] > 1e-9).all()
        assert (abs(path.coefs[path.coefs != 0]) > 1e-9).all()


@pytest.mark.parametrize("kind", ["integer", "binary", "signs"])
def test_every_piece_has_signs_that_can_be_proved(kind):
    rng = np.random.default_rng(2)
    for _ in range(40):
        X, y = discrete_problem(kind, rng)
        path = lw.homotopy(X, y)
        for lam in (path.knots[:-1] + path.knots[1:]) / 2:
            coef = path.at(lam)
            certificate = lw.certify(X, y, lam, coef)
            assert certificate.status == "proved"
            assert not certificate.unique or certificate.coef_error < 1e-10
            assert np.linalg.matrix_rank(X[:, coef != 0]) == np.count_nonzero(coef)


@settings(max_examples=60)
@given(
    arrays(np.int8, (5, 8), elements=st.integers(-3, 3)),
    arrays(np.int8, 7, elements=st.integers(-8, 8)),
)
def test_columns_in_mixed_units(data, powers):
    X, y = data[:, 1:] * 10.0**powers, data[:, 0].astype(float)
    check_path(X, y, lw.homotopy(X, y), 1e-12)


def test_nearly_dependent_columns_change_places_without_losing_the_path():
    rng = np.random.default_rng(3)
    for _ in range(300):
        X = rng.normal(size=(rng.integers(3, 10), 5))
        noise = 10.0 ** -rng.integers(4, 17) * rng.normal(size=X.shape)
        X = np.c_[X, X @ rng.choice([-0.5, 0, 0, 0.5, 1], (5, 5)) + noise]
        y = rng.normal(size=len(X))
        check_path(X, y, lw.homotopy(X, y), 1e-9)


def test_a_polynomial_basis_reaches_least_squares():
    x = np.linspace(0, 1, 40)
    X, y = np.vander(x, 13), np.sin(9 * x)
    path = lw.homotopy(X, y)
    check_path(X, y, path)
    assert_allclose(path.at(0), np.linalg.lstsq(X, y)[0], rtol=1e-5)


@pytest.mark.parametrize("shape", [(40, 15), (400, 20), (40, 2000)])
def test_agrees_with_lars_on_generic_data(shape):
    X, y = gaussian_problem(*shape)
    path = lw.homotopy(X, y)
    knots, _, coefs = lars_path(X, y, method="lasso")
    assert_allclose(path.knots, knots, rtol=1e-7, atol=1e-12)
    assert_allclose(path.coefs, coefs.T, atol=1e-8)


@pytest.mark.parametrize("kind", ["integer", "binary", "signs"])
def test_the_single_precision_screen_changes_nothing(kind, monkeypatch):
    rng = np.random.default_rng(4)
    for _ in range(15):
        X, y = discrete_problem(kind, rng, (12, 150))
        plain = lw.homotopy(X, y)
        with monkeypatch.context() as patch:
            patch.setattr(normalised, "_WORTH_SCREENING", 0)
            screened = lw.homotopy(X, y)
        assert_allclose(screened.knots, plain.knots, rtol=1e-10)
        assert_allclose(screened.coefs @ X.T, plain.coefs @ X.T, atol=1e-10)


def test_hiv_mutations_with_their_duplicates():
    data = real_data.read("hiv_nrti.csv.gz").dropna(subset="fold_AZT")
    X = data.drop(columns=data.filter(like="fold_").columns).to_numpy(dtype=float)
    y = np.log(data["fold_AZT"].to_numpy())
    X, y = X - X.mean(axis=0), y - y.mean()
    path = lw.homotopy(X, y, lam_min=lw.lam_max(X, y) / 1000)
    assert (path.certificate.status, path.certificate.unique) == ("proved", False)
    assert violation(X, y, path) < 1e-13
    assert_allclose(X @ path.coefs[-1], X @ lw.lasso(X, y, path.knots[-1]).coef, atol=1e-9)


def test_sparse_restaurant_reviews():
    counts = real_data.read("we8there_counts.csv").to_numpy()
    X = sparse.coo_array((counts[:, 2], (counts[:, 0], counts[:, 1])), shape=(6166, 2640))
    y = real_data.read("we8there_ratings.csv")["overall"].to_numpy()
    y = y - y.mean()
    lam = lw.lam_max(X, y) / 10
    path = lw.homotopy(X, y, lam_min=lam)
    assert path.certificate.status == lw.certify(X, y, lam, path.at(lam)).status == "proved"


@pytest.mark.parametrize(("x_power", "y_power"), [(-500, -500), (500, 500), (600, -300), (0, 900)])
def test_powers_of_two_change_no_digit(x_power, y_power):
    X, y = gaussian_problem(12, 20)
    path, scaled = lw.homotopy(X, y), lw.homotopy(np.ldexp(X, x_power), np.ldexp(y, y_power))
    assert_array_equal(scaled.knots, np.ldexp(path.knots, x_power + y_power))
    assert_array_equal(scaled.coefs, np.ldexp(path.coefs, y_power - x_power))


@pytest.mark.parametrize(("x", "y"), [(1e200, 1e200), (1e-200, 1e-200), (1e-200, 1e200)])
def test_answers_outside_floating_point_are_refused(x, y):
    with pytest.raises(ValueError, match="rescale"):
        lw.homotopy([[x]], [y])


def test_lam_min_gives_the_start_of_the_same_path():
    X, y = gaussian_problem(20, 30)
    whole = lw.homotopy(X, y)
    for lam in (whole.knots[0] / 7, whole.knots[5], np.nextafter(whole.knots[0], 0)):
        part = lw.homotopy(X, y, lam_min=lam)
        # The exact knot may lie on either side of a lam_min that is within its error.
        clear = whole.knots[whole.knots * (1 - whole.knot_error) > lam]
        assert_allclose(part.knots[: len(clear)], clear, rtol=1e-13)
        assert_allclose(part.knots[len(clear) :], lam, rtol=1e-13)
        path_oracle.check_path(X, y, part, lam)
        assert_allclose(part.coefs[-1], whole.at(lam), atol=1e-12)
        with pytest.raises(ValueError, match="smaller lam_min"):
            part.at(lam / 2)
        with pytest.raises(ValueError, match="smaller lam_min"):
            part.at_radius(whole.l1_norms[-1])
    assert_array_equal(lw.homotopy(X, y, lam_min=1e300).knots, [lw.lam_max(X, y)])


def test_at_and_at_radius_on_an_orthogonal_design():
    path = lw.homotopy(2 * np.eye(4), [6, -4, 1, 0])
    for lam in (0, 0.25, 0.5, 1, 2.5, 3, 99):
        expected = lw.norms.soft_threshold([3, -2, 0.5, 0], lam)
        assert_allclose(path.at(lam), expected)
        assert_allclose(path.at_radius(abs(expected).sum()), expected)
    assert_allclose(path.at_radius(99), [3, -2, 0.5, 0])
    assert_array_equal(path.at_radius(np.inf), path.at(0))
    assert_allclose(path.at_radius(1e-30), [1e-30, 0, 0, 0])


@pytest.mark.parametrize(("X", "y"), [([[0, 0]], [1]), ([[1, 2]], [0]), ([[1], [1]], [1, -1])])
def test_a_response_orthogonal_to_every_column_has_one_knot(X, y):
    path = lw.homotopy(X, y)
    assert (list(path.knots), path.events) == ([0], ())
    assert not path.at(0).any()
    assert not path.at_radius(1).any()


def test_every_form_of_the_data_gives_one_path():
    X, y = np.array(CASES["drop_then_reenter"]["X"]), CASES["drop_then_reenter"]["y"]
    expected, names = lw.homotopy(X, y), ["a", "<b>", "c", "d"]
    frames = [pd.DataFrame(X, columns=names), pl.DataFrame(X, schema=names)]
    for form in [X.astype(np.int8), np.asfortranarray(X), sparse.lil_matrix(X), *frames]:
        path = lw.homotopy(form, y)
        assert_allclose(path.coefs, expected.coefs, rtol=1e-12)
    assert "<b>" in repr(path)
    assert "&lt;b&gt;" in path._repr_html_()
    assert pickle.loads(pickle.dumps(path)).events == path.events
    assert not path.coefs.flags.writeable
    assert_array_equal(X, CASES["drop_then_reenter"]["X"])


OPTIONS = {
    "intercept": True,
    "standardize": True,
    "penalty_weight": np.resize([1, 0, 2, np.inf, 0.5, 1, 1], 14),
    "sample_weight": np.resize([1, 0.3, 0, 2], 40),
    "ridge": 0.1,
    "positive": np.arange(14) < 6,
    "offset": np.linspace(-1, 1, 40),
}


@pytest.mark.parametrize("form", [np.array, sparse.csc_array])
@pytest.mark.parametrize("used", [*([name] for name in OPTIONS), list(OPTIONS)], ids="-".join)
def test_every_option_gives_the_lassos_own_solutions(used, form, monkeypatch):
    # An exact repair would hide a fault in the walk.
    monkeypatch.setattr(follow, "_repaired", lambda *_: pytest.fail("the walk went wrong"))
    X, y = gaussian_problem(40, 14)
    X, options = np.where(X > 0, X + 1, 0), {name: OPTIONS[name] for name in used}
    path = lw.homotopy(form(X), y, **options)
    assert (path.certificate.status, path.certificate.unique) == ("proved", True)
    assert path.knots[0] == pytest.approx(lw.lam_max(X, y, **options), rel=path.knot_error[0])
    lams = [2 * path.knots[0], *((path.knots[:-1] + path.knots[1:]) / 2)]
    for fit in lw.lasso_path(X, y, lams, **path.options):
        assert_allclose(path.at(fit.lam), fit.coef, rtol=1e-8)
        assert path.intercept_at(fit.lam) == pytest.approx(fit.intercept)
    weights = np.nan_to_num(options.get("penalty_weight", 1.0), posinf=0)
    weights = weights * (1 if path.certificate.scale is None else path.certificate.scale)
    assert_allclose(path.l1_norms, (abs(path.coefs) * weights).sum(axis=1))
    assert_allclose(lw.homotopy(X, y, **path.options).coefs, path.coefs, rtol=1e-8)


def test_a_large_sparse_design_is_never_made_dense():
    rng = np.random.default_rng(0)
    X, y = sparse.random_array((3000, 6000), density=1e-3, rng=rng), rng.normal(size=3000)
    options = {"intercept": True, "standardize": True, "sample_weight": rng.uniform(1, 2, 3000)}
    lam = 0.8 * lw.lam_max(X, y, **options)
    lw.homotopy(X, y, lam_min=lam, **options)  # so that no kernel is loaded while we measure
    tracemalloc.start()
    assert lw.homotopy(X, y, lam_min=lam, **options)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3000 * 6000 * 8 / 5


def test_another_loss_is_refused():
    for call in (lw.homotopy, partial(lw.constrained_lasso, radius=1)):
        with pytest.raises(ValueError, match="only for the squared loss"):
            call([[1], [2]], [0, 1], loss=lw.losses.Logistic())


def test_limits(monkeypatch):
    case = CASES["mairal_yu_p6"]
    monkeypatch.setattr(homotopy_walk, "MAX_KNOTS", 365)
    lw.homotopy(case["X"], case["y"])
    monkeypatch.setattr(homotopy_walk, "MAX_KNOTS", 364)
    with pytest.raises(ValueError, match="more than 364 knots"):
        lw.homotopy(case["X"], case["y"])
    X, y = sparse.eye_array(20_000), np.arange(20_000)
    with pytest.raises(ValueError, match="lam_min"):
        lw.homotopy(X, y)
    assert len(lw.homotopy(X, y, lam_min=0.99976).events) == 4


@pytest.mark.parametrize("bad", [-1, np.nan, np.inf])
def test_bad_numbers_are_named(bad):
    path = lw.homotopy([[1]], [1])
    with pytest.raises(ValueError, match="lam_min"):
        lw.homotopy([[1]], [1], lam_min=bad)
    with pytest.raises(ValueError, match="lam"):
        path.at(bad)
    with pytest.raises(ValueError, match="radius"):
        path.at_radius(-abs(bad))
