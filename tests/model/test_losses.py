import numpy as np
import pytest
import real_data
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

import lasso_witness as lw
from lasso_witness import losses, norms
from lasso_witness.solvers import proximal_newton

seeds = st.integers(0, 10**6)
LOGISTIC, POISSON = losses.Logistic(), losses.Poisson()
BUILT_IN = [losses.Squared(), LOGISTIC, POISSON, losses.Huber(1), losses.Huber(0.02)]


def problem(seed, loss, n=40, p=15):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, p)) * (rng.random((n, p)) < rng.uniform(0.2, 1.2, p))
    signal = X[:, :3] @ [1, -1, 0.5]
    if loss == LOGISTIC:
        return X, np.r_[0, 1, (rng.random(n) < expit(2 * signal))[2:]]
    return X, rng.poisson(np.exp(signal)) + np.eye(n)[
        0
    ] if loss == POISSON else signal + rng.standard_t(2, n)


def assert_optimal(fit, X, y, loss, *, intercept=False, tolerance=1e-8):
    slopes = loss.gradient(X @ fit.coef + fit.intercept, y) / (len(y) * fit.lam)
    assert fit.converged
    assert norms.subdifferential_distance(fit.coef, -X.T @ slopes) < tolerance
    assert abs(slopes.sum()) < tolerance if intercept else fit.intercept == 0


@given(seeds, st.sampled_from(BUILT_IN))
def test_derivatives_and_convexity(seed, loss):
    y = problem(seed, loss)[1]
    a, b = np.random.default_rng(seed).normal(size=(2, len(y))) * 2
    for function, derivative in ((loss.value, loss.gradient), (loss.gradient, loss.hessian)):
        slope = (function(a + 1e-7, y) - function(a - 1e-7, y)) / 2e-7
        assert_allclose(slope, derivative(a, y), rtol=1e-5, atol=1e-5)
    assert np.all(loss.value(b, y) >= loss.value(a, y) + loss.gradient(a, y) * (b - a) - 1e-10)


@given(seeds, st.sampled_from(BUILT_IN), st.booleans(), st.sampled_from([15, 80]), st.floats(0, 3))
def test_the_solver_meets_the_optimality_conditions(seed, loss, intercept, p, decades):
    X, y = problem(seed, loss, p=p)
    X[:, 4], X[:, 5] = X[:, 0], 0
    lam = np.abs(X.T @ loss.gradient(0 * y, y)).max() / len(y) / 10**decades
    fits = [
        proximal_newton(A, y, lam, loss=loss, intercept=intercept) for A in (X, sparse.csr_array(X))
    ]
    for fit in fits:
        assert_optimal(fit, X, y, loss, intercept=intercept, tolerance=1e-6)
        assert np.all(np.diff(fit.history) <= 1e-12 * (1 + abs(fit.objective)))
    assert_allclose(fits[0].objective, fits[1].objective, rtol=1e-9)


@given(seeds, st.booleans())
@settings(max_examples=30)
def test_squared_loss_gives_the_proved_lasso(seed, intercept):
    X, y = problem(seed, None, p=60)
    ours, proved = (solve(X, y, 0.03, intercept=intercept) for solve in (proximal_newton, lw.lasso))
    assert_array_equal(ours.signs, proved.signs)
    assert_allclose(ours.coef, proved.coef, atol=1e-9)
    assert_allclose(ours.dual, proved.dual, atol=1e-8)
    assert_allclose(
        [ours.intercept, ours.objective], [proved.intercept, proved.objective], atol=1e-9
    )


def real_classes(name):
    if name == "leukemia":
        frame = real_data.read("leukemia.csv.gz")
        return frame.drop(columns="aml").to_numpy(), frame["aml"].to_numpy()
    frame = real_data.read("saheart.csv")
    X = frame.drop(columns="chd").assign(famhist=frame["famhist"] == "Present").to_numpy(float)
    return (X - X.mean(axis=0)) / X.std(axis=0), frame["chd"].to_numpy()


@pytest.mark.filterwarnings("ignore:Inconsistent values")
@pytest.mark.parametrize("divisor", [3, 30])
@pytest.mark.parametrize(
    ("name", "intercept"), [("leukemia", False), ("saheart", False), ("saheart", True)]
)
def test_logistic_fits_match_scikit_learn(name, intercept, divisor):
    X, y = real_classes(name)
    lam = np.abs(X.T @ (y - 0.5)).max() / len(y) / divisor
    options = {"penalty": "l1"} if LogisticRegression().l1_ratio is None else {"l1_ratio": 1}
    peer = LogisticRegression(
        C=1 / (len(y) * lam),
        solver="saga" if intercept else "liblinear",
        fit_intercept=intercept,
        tol=1e-10,
        max_iter=10**4,
        random_state=0,
        **options,
    ).fit(X, y)
    fit = proximal_newton(X, y, lam, loss=LOGISTIC, intercept=intercept)
    assert_array_equal(fit.signs, np.sign(peer.coef_[0]))
    assert_allclose(
        np.r_[fit.coef, fit.intercept], np.r_[peer.coef_[0], peer.intercept_], atol=1e-6
    )
    assert intercept or lw.witness(X, y, lam, fit.coef, loss=LOGISTIC).signs_recovered


@pytest.mark.parametrize("lam", [1e-2, 1e-5, 1e-9])
def test_separable_classes_have_a_finite_solution(lam):
    fit = proximal_newton([[1], [-1]], [1, 0], lam, loss=LOGISTIC, intercept=True)
    assert_allclose(fit.coef, np.log(1 / lam - 1), rtol=1e-5)
    X = np.random.default_rng(0).normal(size=(50, 200))
    fit = proximal_newton(X, X[:, 0] > 0, lam, loss=LOGISTIC)
    assert_optimal(fit, X, X[:, 0] > 0, LOGISTIC, tolerance=1e-3)


@pytest.mark.parametrize("lam", [1e-14, 1e-30])
@pytest.mark.parametrize("intercept", [False, True])
def test_separable_classes_reach_their_duals_at_a_tiny_lam(lam, intercept):
    fit = proximal_newton([[1], [-1]], [1, 0], lam, loss=LOGISTIC, intercept=intercept)
    assert_allclose([fit.coef[0], fit.dual[0]], [np.log(1 / lam - 1), 1], rtol=1e-5)
    X = np.random.default_rng(0).normal(size=(50, 20))
    y = X[:, 0] > X[:, 1]
    fit = proximal_newton(X, y, lam, loss=LOGISTIC, intercept=intercept)
    assert_optimal(fit, X, y, LOGISTIC, intercept=intercept, tolerance=1e-5)


def test_a_dual_that_rounding_hides_is_not_called_converged():
    with pytest.warns(lw.ConvergenceWarning, match="rounding error hides"):
        assert not proximal_newton(*problem(0, None), 1e-20).converged


@pytest.mark.parametrize("labels", [(-1, 1), (1, 2), (False, True)])
def test_any_two_labels_give_the_same_fit(labels):
    X, y = problem(0, LOGISTIC)
    expected = proximal_newton(X, y, 0.02, loss=LOGISTIC).coef
    assert_array_equal(proximal_newton(X, np.take(labels, y), 0.02, loss=LOGISTIC).coef, expected)


@pytest.mark.parametrize("loss", BUILT_IN)
def test_units_and_offsets_of_the_columns_do_not_matter(loss):
    X, y = problem(0, loss)
    X = np.round(X * 256) / 256
    expected = proximal_newton(X, y, 0.002, loss=loss, intercept=True)
    for A, unit in ((X + 2**30, 1), (sparse.csr_array(X + 2**30), 1), (X, 1e-170), (X, 1e9)):
        fit = proximal_newton(A * unit, y, 0.002 * unit, loss=loss, intercept=True)
        assert_allclose(fit.coef * unit, expected.coef, atol=1e-8)


def test_large_counts_and_distant_responses():
    X, y = problem(0, POISSON)
    fit = proximal_newton(X, y * 1e9, 1e8, loss=POISSON, intercept=True)
    assert_allclose(
        fit.coef, proximal_newton(X, y, 0.1, loss=POISSON, intercept=True).coef, atol=1e-8
    )
    near, far = (
        proximal_newton(X, y + b, 0.05, loss=BUILT_IN[3], intercept=True) for b in (0, 1e6)
    )
    assert_allclose(far.coef, near.coef, atol=1e-6)


@given(seeds, st.sampled_from(BUILT_IN[1:4]), st.floats(0.03, 0.3))
@settings(max_examples=60)
def test_the_witness_agrees_with_the_full_problem(seed, loss, lam):
    X, y = problem(seed, loss, n=80, p=6)
    truth = np.r_[1, -1, 1, 0, 0, 0]
    result, fit = lw.witness(X, y, lam, truth, loss=loss), proximal_newton(X, y, lam, loss=loss)
    assert result.strictly_feasible == (not fit.coef[3:].any())
    assert result.signs_recovered == np.array_equal(fit.signs, truth)
    hessian = X[:, :3].T * loss.hessian(X @ result.coef, y) @ X[:, :3] / 80
    assert_allclose(result.steps[0].value, np.linalg.eigvalsh(hessian)[0])


class Correlated:
    """Generalised least squares, whose rows are coupled. It works in place."""

    def __init__(self, root):
        self.precision = root.T @ root

    def value(self, prediction, y):
        return (prediction - y) * self.gradient(prediction, y) / 2

    def gradient(self, prediction, y):
        y -= prediction
        return -self.precision @ y

    def hessian(self, prediction, y):
        return self.precision


def test_a_users_loss_with_coupled_rows():
    X, y = problem(0, None)
    root = np.eye(40) + 0.5 * np.eye(40, k=1)
    expected = lw.lasso(root @ X, root @ y, 0.1)
    for A in (X, sparse.csr_array(X)):
        assert_allclose(proximal_newton(A, y, 0.1, loss=Correlated(root)).coef, expected.coef)
        result = lw.witness(A, y, 0.1, expected.coef, loss=Correlated(root))
        assert result.signs_recovered
        assert_allclose(result.dual, expected.dual, atol=1e-9)


def test_coupled_rows_take_every_option_but_sample_weight():
    X, y = problem(0, None)
    root = np.eye(40) + 0.5 * np.eye(40, k=1)
    weight = np.linspace(0.5, 2, 15)
    with_ones = root @ np.column_stack([X / X.std(axis=0), np.ones(40)])
    with_ridge = np.vstack([with_ones, np.sqrt(40 * 0.2) * np.eye(15, 16)]) * np.sqrt(55 / 40)
    response = np.r_[root @ y, np.zeros(15)] * np.sqrt(55 / 40)
    expected = lw.lasso(with_ridge, response, 0.1, penalty_weight=np.r_[weight, 0]).coef
    options = {"intercept": True, "standardize": True, "penalty_weight": weight, "ridge": 0.2}
    result = lw.witness(X, y, 0.1, expected[:15], loss=Correlated(root), **options)
    assert result.signs_recovered
    assert_allclose(np.r_[result.coef * X.std(axis=0), result.intercept], expected)
    with pytest.raises(ValueError, match="sample_weight is not offered for Correlated"):
        lw.witness(X, y, 0.1, expected[:15], loss=Correlated(root), sample_weight=np.ones(40))


class WrongGradient(losses.Squared):
    def value(self, prediction, y):
        return (prediction + y) ** 2


class Averaged(losses.Squared):
    def value(self, prediction, y):
        return super().value(prediction, y).mean()


def test_stopping_short_warns_and_fails_the_witness():
    X, y = problem(0, LOGISTIC)
    with pytest.warns(lw.ConvergenceWarning, match="did not converge in 1 steps"):
        assert not proximal_newton(X, y, 0.01, loss=LOGISTIC, max_steps=1).converged
    with pytest.warns(lw.ConvergenceWarning, match="derivatives of its value"):
        result = lw.witness(X, y, 0.01, np.ones(15), loss=WrongGradient())
    assert not any(step.passed for step in result.steps[1:])


@pytest.mark.parametrize(
    ("loss", "y", "error", "message"),
    [
        (LOGISTIC, [0, 1, 2], ValueError, r"exactly two classes .* has 3 \(0, 1, 2\)"),
        (LOGISTIC, [2, 2, 2], ValueError, "exactly two classes"),
        (POISSON, [1, -2, 0], ValueError, r"negative \(-2\) at position 1"),
        (losses.Logistic, [0, 1, 1], TypeError, r"Logistic\(\)"),
        ("logistic", [0, 1, 1], TypeError, "value, gradient and hessian"),
        (Averaged(), [0, 1, 1], ValueError, "do not sum or average"),
    ],
)
def test_bad_input(loss, y, error, message):
    with pytest.raises(error, match=message):
        proximal_newton(np.eye(3), y, 0.1, loss=loss)
    with pytest.raises(error, match=message):
        lw.witness(np.eye(3), y, 0.1, [1, 0, 0], loss=loss)


def test_problems_without_a_solution_are_refused():
    with pytest.raises(ValueError, match="all zeros"):
        proximal_newton(np.eye(2), [0, 0], 0.1, loss=POISSON, intercept=True)
    with pytest.raises(ValueError, match="delta must be positive"):
        losses.Huber(0)


@pytest.mark.parametrize("seed", range(3))
def test_huber_loss_that_is_nearly_the_absolute_loss(seed):
    loss = losses.Huber(1e-4)
    X, y = problem(seed, loss, n=60, p=120)
    X += 10 * X[:, :1]
    assert_optimal(proximal_newton(X, y, 1e-5, loss=loss), X, y, loss, tolerance=1e-5)
