from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hard_cases import CASES
from numpy.testing import assert_allclose, assert_array_equal
from path_oracle import PathOracle, nearly_dependent_problem, raw_powers, tied_problem
from scipy import fft, linalg, sparse
from scipy.optimize import linprog

import lasso_witness as lw


def least_l1_norm(X, y):
    return linprog(np.ones(2 * X.shape[1]), A_eq=np.c_[X, -X], b_eq=y).fun


def problems(count, seed):
    """Tall and wide designs, every other one discrete, and each with a duplicated column."""
    rng = np.random.default_rng(seed)
    for trial in range(count):
        shape = rng.integers(2, 9), rng.integers(1, 12)
        X = rng.integers(-1, 2, shape) if trial % 2 else rng.normal(size=shape)
        yield np.c_[X, -X[:, 0]].astype(float), rng.integers(-4, 5, shape[0]).astype(float)


def planted(n, p, k, seed):
    rng = np.random.default_rng(seed)
    truth = np.zeros(p)
    truth[rng.choice(p, k, replace=False)] = rng.choice([-1, 1], k) * rng.uniform(1, 2, k)
    return rng.normal(size=(n, p)), truth


def check_duality(X, y, fit):
    assert_allclose(X @ fit.coef, y, atol=1e-10)
    assert_allclose(fit.dual, X.T @ fit.multiplier, atol=1e-12)
    assert abs(fit.dual).max() <= 1 + 1e-9
    assert y @ fit.multiplier == pytest.approx(fit.l1_norm, rel=1e-9)


def test_no_budget_matches_lam_max():
    for X, y in problems(10, 0):
        fit = lw.constrained_lasso(X, y, 0)
        assert not fit.coef.any()
        assert fit.lam == lw.lam_max(X, y)
        assert fit.lam == 0 or (fit.binding and fit.certificate.status == "proved")


def test_every_budget_against_the_optimality_conditions_on_the_ball():
    for X, y in problems(50, 1):
        fitted = X @ np.linalg.lstsq(X, y)[0]
        enough = least_l1_norm(X, fitted)
        if enough < 1e-9:
            continue
        for fraction in (0.01, 0.5, 0.99):
            fit = lw.constrained_lasso(X, y, fraction * enough)
            gradient = X.T @ (y - X @ fit.coef) / len(y)
            assert fit.binding
            assert fit.certificate.status == "proved"
            assert fit.lam == pytest.approx(abs(gradient).max(), rel=1e-8)
            assert gradient @ fit.coef == pytest.approx(fit.lam * fit.radius, rel=1e-8)
            assert fit.radius * (1 - 1e-13) < abs(fit.coef).sum() <= fit.radius
        for radius in (lw.homotopy(X, y).l1_norms[-1], 1.5 * enough, np.inf):
            fit = lw.constrained_lasso(X, y, radius)
            assert (fit.lam, fit.binding, fit.certificate) == (0, False, None)
            assert_allclose(X @ fit.coef, fitted, atol=1e-9)
            assert abs(fit.coef).sum() == pytest.approx(enough)
            assert abs(fit.coef).sum() <= radius


def test_a_budget_on_or_beside_a_knot_is_still_proved():
    for X, y in problems(24, 2):
        path = lw.homotopy(X, y)
        for norm, lam in zip(path.l1_norms[1:-1], path.knots[1:-1], strict=True):
            for radius in (np.nextafter(norm, 0), norm, norm * (1 + 1e-13)):
                fit = lw.constrained_lasso(X, y, radius)
                assert fit.certificate.status == "proved"
                assert fit.lam == pytest.approx(lam, rel=1e-8)
                assert radius * (1 - 1e-10) < abs(fit.coef).sum() <= radius


def test_a_budget_far_below_the_rounding_of_lam_is_spent():
    fit = lw.constrained_lasso([[3, 1], [1, 2]], [1, 0.1], 1e-30)
    assert_allclose(fit.coef, [1e-30, 0])
    assert fit.certificate.status == "proved"


@pytest.mark.parametrize("radius", [0.5, 1e-20])
def test_columns_one_float_apart_are_told_apart(radius):
    fit = lw.constrained_lasso([[1, np.nextafter(1, 2)]], [1], radius)
    assert_allclose(fit.coef, [0, radius])
    assert fit.certificate.status == "proved"


def test_signs_that_no_float_penalty_has_are_proved_on_the_path():
    # The second column enters less than one float below the first.
    X, y = [[1, 0], [0, 1], [1, 0]], [1, 1, 2.0**-70]
    fit = lw.constrained_lasso(X, y, 2.0**-75)
    assert_allclose(fit.coef, [2.0**-75, 0])
    assert fit.lam == pytest.approx(1 / 3, rel=1e-14)
    assert (fit.certificate.status, fit.certificate.unique) == ("proved", True)
    assert "point on the proved path" in fit.certificate.reason
    assert lw.certify(X, y, fit.lam, fit.coef).status == "refuted"


def test_raw_powers_are_right_all_the_way_to_least_squares():
    X, y = raw_powers()
    oracle = PathOracle(X, y)
    least_squares = np.array(list(oracle.line(np.ones(20))[0].values()), dtype=float)
    fit = lw.constrained_lasso(X, y, np.inf)
    assert_allclose(fit.coef, least_squares, rtol=1e-14)
    assert (fit.lam, fit.certificate) == (0, None)
    fit = lw.constrained_lasso(X, y, 0.5 * abs(least_squares).sum())
    start, slope = line = oracle.line(fit.signs)
    low, high = oracle.interval(fit.signs, line)
    assert fit.certificate.status == "proved"
    assert low < fit.lam < high
    exact = [float(start[j] + Fraction(fit.lam) * slope[j]) for j in fit.support]
    assert_allclose(fit.coef[fit.support], exact, rtol=1e-9)
    assert abs(fit.coef).sum() == pytest.approx(fit.radius, rel=1e-14)


def test_the_radius_bounds_the_norm_that_lam_multiplies():
    for seed in range(150):
        X, y, options = tied_problem(np.random.default_rng(seed))
        penalised = lw.lasso(X, y, 0.05, **options)
        weights = np.nan_to_num(options.get("penalty_weight", 1.0), posinf=0)
        scale = penalised.certificate.scale
        weights = weights * (1 if scale is None else scale)
        radius = abs(penalised.coef * weights).sum()
        fit = lw.constrained_lasso(X, y, radius, **penalised.options)
        assert fit
        assert radius * (1 - 1e-9) <= abs(fit.coef * weights).sum() <= radius * (1 + 1e-15)
        counted = options.get("sample_weight", np.ones(len(y))) > 0
        ours, theirs = (X @ each.coef + each.intercept for each in (fit, penalised))
        assert_allclose(ours[counted], theirs[counted], atol=1e-9)
        if radius:
            assert fit.lam == pytest.approx(0.05)
            assert PathOracle(X, y, scale, **options).at(fit.lam, fit.coef).allows(fit.coef)


def test_nearly_dependent_columns_never_give_a_refuted_fit():
    for seed in range(8):
        X, y = nearly_dependent_problem(seed)
        path = lw.homotopy(X, y)
        norms = path.l1_norms
        for radius in np.r_[norms[1:-1], (norms[:-1] + norms[1:]) / 2][seed % 3 :: 7]:
            fit = lw.constrained_lasso(X, y, radius)
            assert fit.certificate.status == "proved"
            assert radius * (1 - 1e-9) <= abs(fit.coef).sum() <= radius
            low, high = PathOracle(X, y).interval(fit.signs)
            assert low * (1 - 1e-7) <= fit.lam <= high * (1 + 1e-7)


def test_an_orthogonal_design_projects_onto_the_ball():
    y = np.array([3.0, -3.0, 1.0, 0.2])
    for radius in (0.5, 4, 7, 9):
        fit = lw.constrained_lasso(sparse.eye_array(4), y, radius)
        assert_allclose(fit.coef, lw.norms.project_l1_ball(y, radius), atol=1e-13)


@pytest.mark.parametrize("name", [name for name in CASES if CASES[name]["l1_norm"] > 1e-9])
def test_hard_cases_give_back_their_penalty(name):
    case = CASES[name]
    fit = lw.constrained_lasso(case["X"], case["y"], case["l1_norm"])
    assert fit.lam == pytest.approx(case["lam"], rel=1e-3 if "tiny_lam" in name else 1e-9, abs=0)
    assert_allclose(case["X"] @ fit.coef, case["fitted"], atol=1e-10 * np.abs(case["y"]).max())
    assert (fit.certificate.status, fit.certificate.unique) == ("proved", case["unique"])


@pytest.mark.parametrize("radius", [0, 1])
def test_a_response_orthogonal_to_every_column_needs_no_budget(radius):
    fit = lw.constrained_lasso([[1], [1]], [1, -1], radius)
    assert (fit.coef[0], fit.lam, fit.binding, fit.certificate) == (0, 0, False, None)


@pytest.mark.parametrize("radius", [-1, np.nan, -np.inf, "1"])
def test_a_bad_radius_is_named(radius):
    with pytest.raises((TypeError, ValueError), match="radius"):
        lw.constrained_lasso([[1]], [1], radius)


def test_summaries_name_the_columns():
    X = pd.DataFrame({"left": [1, 2], "twin": [1, 2]})
    assert "twin" in repr(lw.constrained_lasso(X, [1, 2], 0.5))
    assert "least-squares" in repr(lw.constrained_lasso(X, [1, 2], 5))
    assert "left" in repr(lw.basis_pursuit(X, [1, 2]))


def test_basis_pursuit_agrees_with_linear_programming():
    for trial, (X, y) in enumerate(problems(200, 3)):
        y = X @ np.resize(y, X.shape[1])
        fit = lw.basis_pursuit(sparse.csr_matrix(X) if trial % 3 == 0 else X, y)
        check_duality(X, y, fit)
        assert fit.l1_norm == pytest.approx(least_l1_norm(X, y))


def test_basis_pursuit_recovers_a_sparse_vector_with_exact_zeros():
    for seed in range(20):
        X, truth = planted(50, 100, 10, seed)
        fit = lw.basis_pursuit(X, X @ truth)
        assert_allclose(fit.coef, truth, rtol=1e-11)
        assert_allclose(fit.dual[fit.support], np.sign(truth[fit.support]))


@pytest.mark.parametrize("power", range(9, 17))
def test_noise_near_rounding_leaves_a_valid_dual_vector(power):
    for seed in range(8):
        X, truth = planted(20, 50, 3, seed)
        y = X @ truth + 10.0**-power * np.random.default_rng(seed + 99).normal(size=20)
        check_duality(X, y, lw.basis_pursuit(X, y))


@pytest.mark.parametrize("form", [np.array, sparse.csc_array])
@pytest.mark.parametrize(("x_unit", "y_unit"), [(1e-200, 1e-200), (1e200, 1e200), (1e-150, 1e150)])
def test_basis_pursuit_ignores_the_units_of_the_data_and_of_each_row(x_unit, y_unit, form):
    X, truth = planted(30, 60, 4, 0)
    rows = np.geomspace(1e-30, 1e30, 30)
    fit = lw.basis_pursuit(form(X * rows[:, None] * x_unit), X @ truth * rows * y_unit)
    assert_allclose(fit.coef, truth * y_unit / x_unit, rtol=1e-11)
    assert abs(fit.dual).max() == pytest.approx(1)


def spikes(p, rng):
    truth = np.zeros(p)
    truth[rng.choice(p, 3, replace=False)] = 1, -2, 1.5
    return truth


def check_against_highs(X, y):
    fit = lw.basis_pursuit(X, y)
    assert fit.l1_norm == pytest.approx(least_l1_norm(X, y), rel=1e-7)
    check_duality(X, y, fit)
    return fit


@pytest.mark.parametrize("form", [np.array, sparse.csc_array])
@pytest.mark.parametrize("rows", [[3, 7, 11, 14, 18, 21, 25, 29, 30, 32], list(range(64))])
def test_the_imaginary_part_of_the_middle_fourier_row_is_no_equation(rows, form):
    truth = np.zeros(64)
    truth[[5, 22, 47]] = 1, -2, 1.5
    F, spectrum = linalg.dft(64)[rows], np.fft.fft(truth)[rows]
    fit = lw.basis_pursuit(form(np.r_[F.real, F.imag]), np.r_[spectrum.real, spectrum.imag])
    assert_allclose(fit.coef, truth, rtol=1e-11)


@pytest.mark.parametrize("kind", ["fourier", "sine", "cosine"])
@pytest.mark.parametrize("p", [16, 64, 200])
def test_basis_pursuit_agrees_with_highs_on_partial_transforms(kind, p):
    rng, t = np.random.default_rng(p), np.arange(p)
    for count in (2, 4, 8, 14):
        # The last frequency makes a row of pure rounding noise, and others may mirror each other.
        f = np.r_[rng.choice(p, count, replace=False), p if kind == "cosine" else p // 2]
        truth = spikes(p, rng)
        if kind == "fourier":
            F, spectrum = linalg.dft(p)[f], np.fft.fft(truth)[f]
            X, y = np.r_[F.real, F.imag], np.r_[spectrum.real, spectrum.imag]
        elif kind == "sine":
            X, y = np.sin(2 * np.pi * np.outer(f, t) / p), -np.fft.fft(truth).imag[f]
        else:
            X, y = np.cos(np.pi * np.outer(f, t + 0.5) / p), np.append(fft.dct(truth) / 2, 0)[f]
        check_against_highs(X, y)
        check_against_highs(X, X @ truth)


def test_a_long_transform_has_larger_noise_which_is_still_no_equation():
    rng, p = np.random.default_rng(0), 4096
    truth, f = spikes(p, rng), np.r_[rng.choice(p // 2, 30, replace=False), p // 2]
    F, spectrum = np.exp(-2j * np.pi * np.outer(f, np.arange(p)) / p), np.fft.fft(truth)[f]
    fit = lw.basis_pursuit(np.r_[F.real, F.imag], np.r_[spectrum.real, spectrum.imag])
    assert_allclose(fit.coef, truth, rtol=1e-9)


@pytest.mark.parametrize("p", [40, 600])
@pytest.mark.parametrize("units", [[1, 1e-12], [1, 1e12], [1e12, 1e-12], [1e-12, 1, 1e12]])
@pytest.mark.parametrize("few", [False, True])
def test_rows_in_very_different_units_all_count(units, p, few):
    X, truth = planted(12, p, 6, p)
    rows = np.r_[units[1:], np.full(13 - len(units), units[0])] if few else np.resize(units, 12)
    fit = lw.basis_pursuit(X * rows[:, None], X @ truth * rows)
    assert fit.l1_norm == pytest.approx(least_l1_norm(X, X @ truth), rel=1e-7)
    assert_allclose(X @ fit.coef, X @ truth, atol=1e-9)


def test_a_block_of_equations_in_tiny_units_is_solved_too():
    (A, a), (B, b) = planted(20, 300, 2, 0), planted(20, 300, 2, 1)
    fit = lw.basis_pursuit(linalg.block_diag(A, 1e-12 * B), np.r_[A @ a, 1e-12 * B @ b])
    assert_allclose(B @ fit.coef[300:], B @ b)
    assert fit.l1_norm == pytest.approx(least_l1_norm(A, A @ a) + least_l1_norm(B, B @ b))


def test_a_tiny_row_counts_if_it_has_its_own_column_or_a_large_response():
    assert_allclose(lw.basis_pursuit([[1, 0], [0, 1e-15]], [1, 1e-15]).coef, [1, 1])
    assert_allclose(lw.basis_pursuit([[1, 1], [1e-15, -1e-15]], [0, 2]).coef, [1e15, -1e15])


def test_basis_pursuit_prefers_large_columns_but_uses_small_ones_when_it_must():
    fit = lw.basis_pursuit([[1e8, 1, 0], [0, 0, 1e-8]], [1, 1])
    assert_allclose(fit.coef, [1e-8, 0, 1e8])
    assert_allclose(fit.dual, [1, 1e-8, 1])


@pytest.mark.parametrize("unit", [1e-200, 1, 1e200])
@pytest.mark.parametrize("X", [[[1, 2], [1, 2]], [[1, 0], [0, 0]], [[0], [0]]])
def test_a_response_outside_the_range_is_an_error(X, unit):
    with pytest.raises(ValueError, match="not in the range of X"):
        lw.basis_pursuit(X, [unit, unit * 1.000001])


def test_basis_pursuit_of_zero_is_zero():
    fit = lw.basis_pursuit([[1, 2]], [0])
    assert_array_equal(np.r_[fit.coef, fit.dual, fit.multiplier], 0)
