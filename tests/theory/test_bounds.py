import math
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import optimize, sparse, stats

import lasso_witness as lw
from lasso_witness import bounds

seeds = st.integers(0, 10**6)
sizes = st.tuples(st.integers(1, 40), st.integers(1, 10**9)).map(lambda t: (t[0] + t[1], t[0]))
SLACK = 1 + 1e-10


def rademacher(rng, *shape):
    return rng.integers(0, 2, shape) * 2.0 - 1


def assert_bounds_frequency(bound, events):
    """The bound must say something, and the events must happen, or the test could not fail."""
    assert 0 < np.mean(events) <= bound < 1


@given(seeds, st.integers(1, 7))
def test_gershgorin_discs_hold_every_eigenvalue(seed, k):
    rng = np.random.default_rng(seed)
    A = rng.normal(size=(k, k)) + np.diag(5 * rng.normal(size=k))
    discs = bounds.gershgorin(A)
    for value in np.linalg.eigvals(A):
        assert np.any(np.abs(value - discs.centers) <= discs.radii + 1e-12)
    assert_allclose(bounds.gershgorin(sparse.csr_array(A)).radii, discs.radii)
    low, high = bounds.extreme_eigenvalues(A + A.T)
    discs, x = bounds.gershgorin(A + A.T), rng.normal(size=k)
    chain = [discs.lower, low, x @ (A + A.T) @ x / (x @ x), high, discs.upper]
    assert np.all(np.diff(chain) >= -1e-12)


def test_extreme_eigenvalues_of_a_large_sparse_matrix():
    k = 1100
    A = sparse.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(k, k))
    expected = 2 - 2 * np.cos(np.pi * np.array([1, k]) / (k + 1))
    assert_allclose(bounds.extreme_eigenvalues(A), expected, atol=1e-12)


@pytest.mark.parametrize(("n", "s", "t"), [(40, 2, 0.5), (60, 3, 0.5), (200, 2, 0.2)])
def test_matrix_chernoff_against_simulation(n, s, t):
    X = rademacher(np.random.default_rng(0), 8000, n, s)
    values = np.linalg.eigvalsh(X.mT @ X)
    shape = {"dimension": s, "mean": n, "limit": s}
    assert_bounds_frequency(bounds.matrix_chernoff_lower(t, **shape), values[:, 0] <= (1 - t) * n)
    assert_bounds_frequency(bounds.matrix_chernoff_upper(t, **shape), values[:, -1] >= (1 + t) * n)


@given(st.integers(1, 300), st.floats(0, 1))
def test_scalar_chernoff_and_hoeffding_exceed_the_exact_binomial_tails(n, t):
    rare, fair = stats.binom(10 * n, 0.1), stats.binom(n, 0.5)
    shape = {"dimension": 1, "mean": n, "limit": 1}
    lower = bounds.matrix_chernoff_lower(t, **shape)
    assert rare.cdf((1 - t) * n) <= lower <= math.exp(-t * t * n / 2) * SLACK
    assert rare.sf(math.ceil((1 + 3 * t) * n) - 1) <= bounds.matrix_chernoff_upper(3 * t, **shape)
    assert min(1, 2 * fair.cdf(n * (1 - t) / 2)) <= bounds.hoeffding(t, n=n) * SLACK


def test_chernoff_closed_forms():
    shape = {"dimension": 3, "mean": 90, "limit": 3}
    assert_allclose(bounds.matrix_chernoff_lower(0.5, **shape), 3 * math.sqrt(2 / math.e) ** 30)
    assert_allclose(bounds.matrix_chernoff_lower(1, **shape), 3 * math.exp(-30))
    assert_allclose(bounds.matrix_chernoff_upper(1, **shape), 3 * (math.e / 4) ** 30)
    tiny = bounds.matrix_chernoff_lower(1e-12, dimension=1, mean=1e26, limit=1, log=True)
    assert_allclose(tiny, -50)


def test_hoeffding_and_the_union_bound_against_simulation():
    rng = np.random.default_rng(0)
    means = rng.integers(0, 2, (4000, 5, 50)).mean(axis=2)
    bound = bounds.hoeffding(0.2, n=50, width=1, count=5)
    assert_bounds_frequency(bound, np.abs(means - 0.5).max(axis=1) >= 0.2)
    X = rademacher(rng, 2000, 60, 10)
    largest = np.abs(X[:, :, 2:].mT @ X[:, :, :2] / 60).max(axis=(1, 2))
    assert_bounds_frequency(bounds.cross_correlation_tail(0.4, n=60, p=10, s=2), largest >= 0.4)


@pytest.mark.parametrize(("theorem", "n", "p", "s"), [("B", 16, 20, 1), ("A", 12, 3, 1)])
def test_theorems_against_the_exact_probability_for_one_coefficient(theorem, n, p, s):
    # With s = 1, recovery fails exactly when another column equals ± the support's.
    exact = 1 - (1 - 2.0 ** (1 - n)) ** (p - 1)
    assert exact <= bounds.rademacher_failure(n, p, s, theorem=theorem) <= 1


@pytest.mark.parametrize(
    ("theorem", "n", "p", "s"), [("B", 36, 12, 2), ("B", 90, 100, 3), ("A", 590, 100, 2)]
)
def test_theorems_against_simulation(theorem, n, p, s):
    rng, truth = np.random.default_rng(0), np.r_[[1, -2, 1][:s], np.zeros(p - s)]
    lam, failures = bounds.rademacher_lam(truth), []
    for _ in range(200):
        X = rademacher(rng, n, p)
        result = lw.witness(X, X @ truth, lam, truth)
        close = np.abs(result.coef - truth).max() < 2 * lam * math.sqrt(s)
        failures.append(not (result.signs_recovered and close))
    assert np.mean(failures) <= bounds.rademacher_failure(n, p, s, theorem=theorem) < 0.5


@given(sizes)
def test_sample_sizes_give_the_stated_failure_probabilities(size):
    p, s = size
    a, b = (bounds.rademacher_sample_size(p, s, theorem=theorem) for theorem in "AB")
    assert bounds.rademacher_failure(a, p, s, theorem="A") <= bounds.lecture_failure(p, s) * SLACK
    assert bounds.rademacher_failure(b, p, s) <= (s / p**2 + 2 / p**3) * SLACK
    assert bounds.rademacher_failure(a, p, s) <= bounds.rademacher_failure(a, p, s, theorem="A")


@given(sizes, st.sampled_from("AB"), st.floats(1e-200, 0.9))
def test_sample_size_for_a_target_is_the_least(size, theorem, failure):
    n = bounds.rademacher_sample_size(*size, theorem=theorem, failure=failure)
    at, before = (bounds.rademacher_failure(m, *size, theorem=theorem) for m in (n, n - 1))
    assert at / SLACK <= failure < before * SLACK


def test_logarithms_do_not_underflow():
    assert_allclose(bounds.rademacher_failure(10**9, 1000, 5, log=True), math.log(5) - 10**9 / 40)
    assert_allclose(bounds.lecture_failure(10**9, 50, log=True), math.log(1e-7))


@given(seeds, st.integers(1, 5), st.booleans())
def test_every_link_of_the_chain_bounds_the_one_before(seed, s, signs_only):
    rng = np.random.default_rng(seed)
    X = rademacher(rng, 25, 9) if signs_only else rng.normal(size=(25, 9)) * rng.uniform(0.2, 3, 9)
    assume(np.linalg.matrix_rank(X[:, :s]) == s)
    truth = np.r_[rademacher(rng, s) * rng.uniform(1, 2, s), np.zeros(9 - s)]
    chain = bounds.lecture_chain(X, truth, lam=1e-4)
    for links in (chain.inverse, chain.dual, chain.error):
        assert all(a.value <= b.value * SLACK + 1e-14 for a, b in pairwise(links))
    result = lw.witness(X, X @ truth, 1e-4, truth)
    assert_allclose(chain.dual[0].value, result.steps[4].value, atol=1e-9)
    assert_allclose(chain.error[0].value, np.abs(result.coef - truth).max(), rtol=1e-8)
    assert chain.dual[0].enough == result.strictly_feasible


def test_chain_by_hand():
    # G = [[1, ½], [½, 1]] and A = [[½, 0]].
    X = np.array([[1, 1, 1], [1, 1, 1], [1, 1, -1], [1, -1, 1]])
    for form in (X, sparse.csr_array(X)):
        chain = bounds.lecture_chain(form, [1, -1, 0], lam=0.1, beta=0.25)
        r = math.sqrt(2)
        assert_allclose([link.value for link in chain.inverse], [2, 2 * r, 4 * r])
        assert_allclose([link.value for link in chain.dual], [1, 1, 1, 2, 2 * r, 4 * r, 4 * r])
        assert_allclose([10 * link.value for link in chain.error], [2, 2, 2 * r, 4 * r, 8 * r])
        assert not any(link.enough for link in chain.dual)
        assert [link.enough for link in chain.error] == [True] * 4 + [False]
    assert "as printed" in repr(chain)


def test_the_repaired_step_6_is_enough_at_the_theorems_penalty():
    X = rademacher(np.random.default_rng(0), 300, 10)
    chain = bounds.lecture_chain(X, np.r_[1, -1, 1, np.zeros(7)])
    assert [link.enough for link in chain.error] == [True] * 4 + [False]


@pytest.mark.parametrize("design", ["orthogonal", "gaussian"])
def test_fixed_design_guarantee_against_simulation(design):
    rng, truth = np.random.default_rng(0), np.r_[3, -3, np.zeros(18)]
    X = np.eye(20) * math.sqrt(20) if design == "orthogonal" else rng.normal(size=(150, 20))
    X[:, 2:] *= 1.5
    promise = bounds.fixed_design_guarantee(X, truth, noise=0.5, failure=0.3)
    assert promise.signs_recovered
    assert promise.lam_lower == promise.lam < promise.lam_upper
    broken = []
    for _ in range(400):
        result = lw.witness(X, X @ truth + 0.5 * rng.normal(size=len(X)), promise.lam, truth)
        broken.append(not result.signs_recovered or abs(result.coef - truth).max() > promise.error)
    assert np.mean(broken) <= 0.3
    assert any(broken) or design == "gaussian"


@pytest.mark.parametrize(("x_unit", "y_unit"), [(1, 0.01), (1e3, 1), (1e-170, 1e-100)])
def test_the_guarantee_scales_with_the_units(x_unit, y_unit):
    X, truth = np.random.default_rng(0).normal(size=(200, 8)), np.r_[2, -2, np.zeros(6)]
    base = bounds.fixed_design_guarantee(X, truth, noise=0.5)
    other = bounds.fixed_design_guarantee(X * x_unit, truth * y_unit / x_unit, noise=0.5 * y_unit)
    assert_allclose(other.error, base.error * y_unit / x_unit)
    assert_allclose(other.lam_upper, base.lam_upper * x_unit * y_unit)
    assert_allclose(other.lam, base.lam * x_unit * y_unit)


def test_the_guarantee_says_why_it_promises_nothing():
    X = np.random.default_rng(0).normal(size=(100, 4))
    low = bounds.fixed_design_guarantee(X, [1, 0, 0, 0], noise=1, lam=1e-3)
    assert (low.no_false_positives, low.error) == (False, np.inf)
    weak = bounds.fixed_design_guarantee(X, [0.01, 0, 0, 0], noise=1)
    assert (weak.no_false_positives, weak.signs_recovered) == (True, False)
    twin = bounds.fixed_design_guarantee(X[:, [0, 1, 0]], [1, 0, 0], noise=0)
    assert not twin.no_false_positives
    assert "fails at column 2" in twin.reason
    assert "nothing is promised" in repr(twin)


@pytest.mark.parametrize("noise", [0, 1])
def test_step_5_turns_over_near_the_gaussian_threshold(noise):
    rng, truth = np.random.default_rng(0), np.r_[np.full(6, 10.0), np.zeros(194)]
    threshold = bounds.gaussian_sample_size(200, 6, noise=noise, lam=0.3)

    def frequency(n):
        designs = (rng.normal(size=(n, 200)) for _ in range(40))
        runs = (lw.witness(X, X @ truth + noise * rng.normal(size=n), 0.3, truth) for X in designs)
        return np.mean([run.strictly_feasible for run in runs])

    assert frequency(round(threshold / 2)) < 0.2
    assert frequency(round(threshold * 2)) > 0.8


@given(st.floats(0, 0.9), st.integers(2, 6), st.floats(0.1, 10))
def test_gaussian_thresholds_for_equicorrelation(rho, k, variance):
    found = bounds.gaussian_thresholds(variance * (rho + (1 - rho) * np.eye(12)), range(k))
    top = 1 - rho + k * rho
    gamma = (1 - rho) / top
    assert_allclose(found.theta_lower, (1 - rho) / (top * (2 - gamma) ** 2))
    assert_allclose(found.theta_upper, (1 - k * rho**2 / top) / ((1 - rho) * gamma**2))
    assert found.theta_lower <= found.theta_upper * SLACK
    assert_allclose(found.n_upper, 2 * k * math.log(12 - k) * found.theta_upper)


def test_gaussian_thresholds_need_incoherence():
    sigma = np.eye(4)
    sigma[2, :2] = sigma[:2, 2] = 2 / 3
    found = bounds.gaussian_thresholds(sigma, [0, 1])
    assert (found.theta_lower, found.theta_upper) == (0, np.inf)
    assert "neither theorem applies" in repr(found)


def test_transition_reference_values():
    found = [bounds.basis_pursuit_transition(e) for e in (0, 0.01, 0.05, 0.1, 0.2, 0.5, 1)]
    assert_allclose(found, [0, 0.06124, 0.20390, 0.32879, 0.51113, 0.83130, 1], atol=5e-6)
    assert 0.98 < bounds.basis_pursuit_transition(1e-300) / (2e-300 * math.log(1e300)) < 1
    assert_allclose(bounds.basis_pursuit_transition(1 - 1e-16), 1)


@given(st.floats(1e-4, 0.999))
def test_transition_is_the_minimum_that_defines_it(e):
    def dimension(t):
        tail = math.erfc(t / math.sqrt(2)) / 2
        density = math.exp(-t * t / 2) / math.sqrt(2 * math.pi)
        return e * (1 + t * t) + 2 * (1 - e) * ((1 + t * t) * tail - t * density)

    best = optimize.minimize_scalar(dimension, bounds=(0, 6), options={"xatol": 1e-9})
    assert_allclose(bounds.basis_pursuit_transition(e), best.fun, rtol=1e-9)


def test_basis_pursuit_turns_over_at_the_transition():
    rng, truth = np.random.default_rng(0), np.r_[np.ones(10), np.zeros(90)]
    middle = round(100 * bounds.basis_pursuit_transition(0.1))

    def frequency(n):
        designs = rng.normal(size=(20, n, 100))
        return np.mean([np.allclose(lw.basis_pursuit(X, X @ truth).coef, truth) for X in designs])

    assert frequency(middle - 9) <= 0.2
    assert frequency(middle + 9) >= 0.8


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: bounds.extreme_eigenvalues([[1, 2], [0, 1]]), "must be symmetric"),
        (lambda: bounds.gershgorin([[1, 2]]), "must be square"),
        (lambda: bounds.matrix_chernoff_lower(2, dimension=1, mean=1, limit=1), "between 0 and 1"),
        (lambda: bounds.hoeffding(0.1, n=0), "n must be a whole number"),
        (lambda: bounds.rademacher_sample_size(5, 1000), "must be below p = 5"),
        (lambda: bounds.rademacher_failure(9, 5, 2, theorem="C"), "theorem must be"),
        (lambda: bounds.rademacher_sample_size(9, 2, failure=1), "strictly between"),
        (lambda: bounds.rademacher_lam([0, 0]), "all zeros"),
        (lambda: bounds.lecture_chain(np.eye(2), [1, 0], beta=0.6), "beta must not exceed"),
        (lambda: bounds.lecture_chain(np.ones((3, 2)), [1, 1]), "column 1 is zero or depends"),
        (lambda: bounds.gaussian_sample_size(9, 2, noise=1), "give lam"),
        (lambda: bounds.gaussian_thresholds(np.eye(3), [0, 1]), "leave out two"),
        (lambda: bounds.basis_pursuit_transition(1.5), "between 0 and 1"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()
