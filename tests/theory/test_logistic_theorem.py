"""The statements of the chapter on other losses, each recomputed from its definition."""

from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, sparse
from scipy.special import expit

import lasso_witness as lw
from lasso_witness.bounds import logistic_guarantee

LOGISTIC = lw.losses.Logistic()


def planted(seed, n=20_000, p=8):
    """Return bounded, correlated columns of unequal sizes, and a truth on the first two."""
    rng = np.random.default_rng(seed)
    X = rng.choice([-1.0, 1.0], size=(n, p))
    X[:, 1:] = np.where(rng.random((n, p - 1)) < 0.08, X[:, :1], X[:, 1:])
    X *= rng.uniform(0.95, 1, p)
    truth = np.r_[rng.choice([-1, 1], 2) * rng.uniform(0.35, 0.5, 2), np.zeros(p - 2)]
    unit = 3.0 ** (seed - 2)
    return X * unit, truth / unit, rng


def constants(X, truth, failure=0.05):
    (n, p), on = X.shape, truth != 0
    mean = expit(X @ truth)
    H = X.T @ (X * (mean * (1 - mean))[:, None]) / n
    G, inverse = X[:, on].T @ X[:, on] / n, np.linalg.inv(H[on][:, on])
    K, L, C = np.abs(X).max(), np.linalg.eigvalsh(G)[-1], np.linalg.eigvalsh(H[on][:, on])[0]
    gamma = 1 - np.linalg.norm(H[~on][:, on] @ inverse, np.inf)
    tau = K * np.sqrt(np.log(2 * p / failure) / (2 * n))
    a = K * L * on.sum() / (5 * C**2)
    return SimpleNamespace(
        mean=mean, H=H, G=G, inverse=inverse, K=K, L=L, C=C, gamma=gamma, tau=tau, a=a
    )


def solve(X, mean, lam):
    """Minimise by scipy, with w split into its two signs. Any response in [0, 1] is allowed."""
    unit, p = np.abs(X).max(), X.shape[1]
    Z = X / unit

    def objective(parts):
        eta = Z @ (parts[:p] - parts[p:])
        slope = Z.T @ (expit(eta) - mean) / len(Z)
        value = np.mean(np.logaddexp(0, eta) - mean * eta) + lam / unit * parts.sum()
        return value, np.r_[slope, -slope] + lam / unit

    settings = {"jac": True, "bounds": [(0, None)] * (2 * p), "tol": 1e-14}
    parts = optimize.minimize(objective, np.zeros(2 * p), **settings).x
    return (parts[:p] - parts[p:]) / unit


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("storage", [np.asarray, sparse.csr_array])
def test_the_guarantee_evaluates_the_theorem(seed, storage):
    X, truth, _ = planted(seed)
    c, promise = constants(X, truth), logistic_guarantee(storage(X), truth)
    lower, ceiling = np.sort(np.roots([c.a, -c.gamma, c.tau])) * (2 - c.gamma)
    error_per_lam = 2 * np.linalg.norm(c.inverse, np.inf) / (2 - c.gamma)
    upper = min(ceiling, np.abs(truth[:2]).min() / error_per_lam)
    assert promise
    assert_allclose([promise.gamma, promise.eigenvalue], [c.gamma, c.C])
    assert_allclose([promise.lam, promise.lam_lower, promise.lam_upper], [lower, lower, upper])
    assert_allclose(promise.error, lower * error_per_lam)
    for lam, applies in (0.999 * lower, False), (0.999 * ceiling, True), (1.001 * ceiling, False):
        assert logistic_guarantee(X, truth, lam=lam).no_false_positives is applies
    assert logistic_guarantee(X, truth, lam=0.999 * upper)
    assert not logistic_guarantee(X, truth, lam=1.001 * upper)


@pytest.mark.parametrize("seed", range(4))
def test_the_promise_survives_the_worst_scores_that_the_proof_allows(seed):
    # The proof uses the labels only through the score, so put it at corners of its cube.
    X, truth, rng = planted(seed)
    c, least = constants(X, truth), logistic_guarantee(X, truth)
    for lam in least.lam_lower, 0.999 * least.lam_upper:
        promise, errors = logistic_guarantee(X, truth, lam=lam), []
        for on_support in 1, -1:
            corner = np.r_[on_support * np.sign(truth[:2]), rng.choice([-1, 1], 6)]
            response = c.mean - X @ np.linalg.solve(X.T @ X / len(X), c.tau * corner)
            coef = solve(X, response, lam)
            assert np.array_equal(np.sign(coef), np.sign(truth))
            errors.append(np.abs(coef - truth).max())
        assert promise.error / 2 < max(errors) <= promise.error


def test_the_score_stays_below_tau_as_often_as_promised():
    X, truth, rng = planted(0, n=300)
    c = constants(X, truth, failure=0.5)
    scores = np.abs((c.mean - (rng.random((4000, 300)) < c.mean)) @ X / 300).max(axis=1)
    assert np.mean(scores >= c.tau) <= 0.5 < np.mean(scores >= c.tau / 2)


def test_the_promise_is_kept_on_drawn_labels():
    X, truth, rng = planted(2)
    promise, mean = logistic_guarantee(X, truth), expit(X @ truth)
    for _ in range(10):
        coef = solve(X, rng.random(len(X)) < mean, promise.lam)
        assert np.array_equal(np.sign(coef), np.sign(truth))
        assert np.abs(coef - truth).max() <= promise.error


def test_the_remainder_is_bounded_and_its_constant_nearly_attained():
    rng, ratios = np.random.default_rng(0), []
    for trial in range(2000):
        X = rng.choice([-2.0, 2.0], size=(rng.integers(1, 6), 3))
        truth, v = rng.normal(size=3) / 2, rng.normal(size=3) * 10.0 ** -(trial % 3)
        mean, move = expit(X @ truth), X @ v
        remainder = X.T @ (expit(X @ (truth + v)) - mean - mean * (1 - mean) * move) / len(X)
        ratios.append(np.abs(remainder).max() / (2 * np.mean(move**2) / 20))
    assert 0.95 < max(ratios) < 1


@pytest.mark.parametrize("seed", range(4))
def test_the_corollary_counts_the_rows_exactly(seed):
    X, truth, _ = planted(seed, n=500)
    c = constants(X, truth)
    rows = 8 * c.K**4 * c.L**2 * 2**2 * np.log(2 * 8 / 0.05) / (25 * c.C**4 * c.gamma**4)
    copies = int(np.ceil(rows / 500))  # repeating the rows changes n and nothing else
    assert not logistic_guarantee(np.tile(X, (copies - 1, 1)), truth).no_false_positives
    X = np.tile(X, (copies, 1))
    tau = constants(X, truth).tau
    promise = logistic_guarantee(X, truth, lam=2 * (2 - c.gamma) * tau / c.gamma)
    assert_allclose(promise.error, 4 * tau * np.linalg.norm(c.inverse, np.inf) / c.gamma)


@pytest.mark.parametrize("unit", [1e-150, 1e150])
def test_the_guarantee_does_not_depend_on_units(unit):
    X, truth, _ = planted(2)
    base, other = logistic_guarantee(X, truth), logistic_guarantee(X * unit, truth / unit)
    assert_allclose([other.lam / unit, other.error * unit], [base.lam, base.error])
    assert_allclose([other.lam_upper / unit, other.gamma], [base.lam_upper, base.gamma])


def test_incoherence_of_the_design_does_not_protect_the_logistic_lasso():
    x = np.linspace(-np.sqrt(3), np.sqrt(3), 2000)
    X, truth = np.column_stack([x, np.sign(x)]), np.array([3.0, 0.0])
    assert lw.conditions.mutual_incoherence(X, [0]) < 0.87
    promise = logistic_guarantee(X, truth)
    assert (promise.lam_lower, promise.lam_upper, promise.error) == (np.inf, 0, np.inf)
    assert "column 1" in promise.reason
    assert solve(X, expit(X @ truth), 0.001)[1] > 0


@pytest.mark.parametrize(
    ("X", "truth", "options", "message"),
    [
        (np.eye(2), [0, 0], {}, "all zeros"),
        (np.ones((3, 2)), [1, 1], {}, "dependent"),
        (np.eye(2), [1e3, 1e3], {}, "log-odds"),
        (np.eye(2), [1e3, 1], {}, "log-odds"),
        (np.eye(2), [1, 0], {"failure": 1}, "failure"),
        (np.eye(2), [1, 0], {"lam": -1}, "lam"),
    ],
)
def test_bad_input_is_named(X, truth, options, message):
    with pytest.raises(ValueError, match=message):
        logistic_guarantee(X, truth, **options)


@pytest.mark.parametrize("loss", [LOGISTIC, lw.losses.Poisson()])
def test_curvature_changes_by_at_most_the_exponential_of_the_move(loss):
    start, move = np.random.default_rng(0).normal(scale=5, size=(2, 5000))
    change = np.abs(np.log(loss.hessian(start + move, 1) / loss.hessian(start, 1)))
    assert 0.99 < np.max(change / np.abs(move)) < 1 + 1e-9


def test_the_certificate_on_a_window_accepts_only_the_true_signs():
    rng, accepted, wrong = np.random.default_rng(0), 0, 0
    for _ in range(40):
        X = rng.normal(size=(60, 4))
        y = (rng.random(60) < expit(X @ [1.5, -1, 0.3, 0])).astype(float)
        lam = rng.uniform(0.02, 0.1)
        exact = solve(X, y, lam)
        for other in lam * (1 + rng.normal(size=6) * [0.003, 0.01, 0.03, 0.1, 0.2, 0.3]):
            rough = solve(X, y, other)
            on, eta = rough != 0, X @ rough
            if not on.any():
                continue
            pull, lengths = X.T @ (y - expit(eta)), np.linalg.norm(X[:, on], axis=1)
            curvature, h = LOGISTIC.hessian(eta, y), 0.3
            kappa = np.exp(-h) * np.linalg.eigvalsh(X[:, on].T * curvature @ X[:, on])[0]
            radius = np.linalg.norm(pull[on] - 60 * lam * np.sign(rough[on])) / kappa
            drift = radius * np.exp(h) * (curvature * lengths) @ np.abs(X)
            right = np.array_equal(np.sign(rough), np.sign(exact))
            wrong += not right
            if (
                lengths.max() * radius < h
                and np.all(np.abs(rough[on]) > radius)
                and np.all((np.abs(pull) + drift)[~on] < 60 * lam)
            ):
                accepted += 1
                assert right
                assert np.linalg.norm(rough - exact) <= radius
                assert np.all(np.abs(X.T @ (y - expit(X @ exact)) - pull) <= drift)
    assert accepted > 100
    assert wrong > 10
