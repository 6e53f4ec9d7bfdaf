"""The witness, the window and the conditions under every combination of the six options."""

from collections import Counter
from itertools import product
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit

import lasso_witness as lw
from lasso_witness import conditions, losses

NAMES = ("intercept", "standardize", "penalty_weight", "sample_weight", "ridge", "positive")
COMBINATIONS = [
    tuple(name for name, used in zip(NAMES, switches, strict=True) if used)
    for switches in product([False, True], repeat=6)
]
every_combination = pytest.mark.parametrize("used", COMBINATIONS, ids="+".join)
N, P = 40, 7


class MySquared(losses.Squared):
    """Goes the way of a general loss."""


def draw(rng, used):
    """Return a design with unequal means and scales, a response, the truth and some options."""
    X = (rng.normal(size=(N, P)) + 0.5 * rng.normal(size=(N, 1)) + rng.normal(size=P) / 2) * (
        rng.uniform(0.5, 2, P) * (rng.random((N, P)) < rng.uniform(0.3, 1.3, P))
    )
    truth = rng.permutation(np.r_[rng.choice([1.5, 1, -1], 3), np.zeros(P - 3)])
    options = {
        "intercept": True,
        "standardize": True,
        "penalty_weight": rng.choice([0, 0.5, 1, 2, np.inf], P, p=[0.15, 0.25, 0.25, 0.25, 0.1]),
        "sample_weight": rng.choice([0, 0.3, 1, 5], N),
        "ridge": rng.choice([0.01, 0.2]),
        "positive": rng.random(P) < 0.5,
    }
    y = X @ truth + 0.3 * rng.normal(size=N) + 3 * ("intercept" in used)
    return X, y, truth, {name: options[name] for name in used}


def judged(options):
    """Mark the columns whose signs count: all but the unpenalised ones of any sign."""
    return (options.get("penalty_weight", np.ones(P)) > 0) | options.get("positive", False)


def has_signs(coef, truth, options):
    return np.array_equal(np.sign(coef)[judged(options)], np.sign(truth)[judged(options)])


def check_against_the_proved_lasso(rng, used):
    X, y, truth, options = draw(rng, used)
    lam, outcomes = 10 ** rng.uniform(-1.5, 0), Counter()
    fit = lw.lasso(X, y, lam, **options)
    assert fit.certificate.unique
    near_miss = fit.coef.copy()
    near_miss[rng.integers(P)] = rng.integers(-1, 2)
    for signs in (truth, fit.coef, near_miss):
        expected = has_signs(fit.coef, signs, options)
        outcomes[expected] += 1
        A = sparse.csr_array(X) if rng.random() < 0.5 else X
        window = lw.recovery_window(A, y, signs, **fit.options)
        assert (lam in window) == expected
        exact, general = (
            lw.witness(A, y, lam, signs, **{**fit.options, "loss": loss})
            for loss in (losses.Squared(), MySquared())
        )
        assert [s.verdict for s in general.steps] == [s.verdict for s in exact.steps]
        assert_allclose(*([s.value for s in r.steps] for r in (general, exact)), atol=1e-8)
        inside = not fit.coef[(signs == 0) & judged(options)].any()
        for result in (exact, general):
            assert result.signs_recovered == expected
            assert result.strictly_feasible == inside == (result.margin > 0)
            if inside:
                assert_allclose(result.coef, fit.coef, atol=1e-9)
                assert_allclose(result.dual, fit.dual, atol=1e-8)
                assert_allclose(result.intercept, fit.intercept, atol=1e-9)
                assert_allclose(result.steps[1].value, fit.objective)
        if expected:
            assert_allclose(window.coef_offset + lam * window.coef_slope, fit.coef, atol=1e-9)
            assert_allclose(window.dual_offset + window.dual_slope / lam, fit.dual, atol=1e-8)
        for end, inward in ((window.lower, 1), (window.upper, -1)):
            if window and 0 < end < np.inf:
                for side in (1, -1):
                    beside = lw.lasso(X, y, end * (1 + side * 1e-7), **options)
                    assert has_signs(beside.coef, signs, options) == (side == inward)
    return outcomes


@every_combination
def test_the_witness_and_the_window_agree_with_the_proved_lasso(used):
    rng = np.random.default_rng(COMBINATIONS.index(used))
    for _ in range(2):
        check_against_the_proved_lasso(rng, used)


def check_a_tie_ridden_problem(rng, used):
    """Return whether the proved lasso recovers the signs, and whether the witness saw a tie."""
    n = rng.integers(3, 8)
    X, truth = rng.integers(-1, 2, (n, P)).astype(float), rng.choice([0, 0, 0, 0, 1, 2, -1], P)
    y, lam = X @ truth + rng.integers(-1, 2, n) * rng.integers(2), rng.choice([0.25, 0.5, 1])
    choices = {
        "penalty_weight": rng.choice([0, 0.5, 1, 1, 1, 2, np.inf], P),
        "sample_weight": np.r_[1, 3, rng.integers(0, 4, n - 2)],
        "ridge": 0.5,
        "positive": rng.random(P) < 0.5,
    }
    options = {name: choices.get(name, True) for name in used}
    X[:2] = np.where(X[0] == X[1], [[1], [0]], X[:2])  # no column is constant
    fit = lw.lasso(X, y, lam, **options)
    signs = truth if rng.random() < 0.3 else fit.coef
    expected = fit.certificate.unique and has_signs(fit.coef, signs, options)
    A = sparse.csc_array(X) if rng.random() < 0.3 else X
    result = lw.witness(A, y, lam, signs, **options)
    tie = any(step.tie for step in result.steps)
    assert bool(result) == (expected and not tie)
    assert (lam in lw.recovery_window(A, y, signs, **options)) == bool(result)
    assert bool(lw.witness(A, y, lam, signs, loss=MySquared(), **options)) == bool(result)
    return expected, tie


def test_on_tie_ridden_designs_only_a_reported_tie_differs_from_the_proved_lasso():
    rng = np.random.default_rng(0)
    outcomes = [check_a_tie_ridden_problem(rng, used) for used in COMBINATIONS * 3]
    assert np.all(np.sum(outcomes, axis=0) >= 5)


def plain_design(X, options):
    """Apply the options to X by hand; return it, the columns it holds, and their weights."""
    s = options.get("sample_weight", np.ones(N))
    s, v = s / s.sum(), options.get("penalty_weight", np.ones(P))
    centred = X - s @ X
    Z = centred if "intercept" in options else X
    if "standardize" in options:
        Z = Z / np.sqrt(s @ centred**2)
    Z = np.vstack([Z * np.sqrt(s)[:, None], np.sqrt(options.get("ridge", 0)) * np.eye(P)])
    free = Z[:, ~judged(options)]
    Z = Z - free @ np.linalg.lstsq(free, Z)[0]
    kept = np.flatnonzero(judged(options) & (v < np.inf))
    return Z[:, kept] * np.sqrt(len(Z)), kept, v[kept]


@pytest.mark.parametrize("used", [u for u in COMBINATIONS if "positive" not in u], ids="+".join)
def test_the_conditions_are_those_of_the_transformed_plain_problem(used):
    rng = np.random.default_rng(COMBINATIONS.index(used))
    X, _, truth, options = draw(rng, used)
    truth[options.get("penalty_weight", np.ones(P)) == np.inf] = 0
    Z, kept, weight = plain_design(X, options)
    unweighted, weighted = (conditions.diagnose(A, truth[kept]) for A in (Z, Z / weight))
    parts = (
        unweighted.eigenvalue,
        weighted.irrepresentable,
        weighted.incoherence,
        weighted.coherence,
    )
    forms = [(X, options), (sparse.csc_array(X), options)]
    if "intercept" in used:
        covariance = np.cov(X.T, aweights=options.get("sample_weight"), bias=True)
        by_column = {k: options[k] for k in used if k not in ("intercept", "sample_weight")}
        forms.append((covariance, by_column | {"covariance": True}))
    for A, given in forms:
        found = conditions.diagnose(A, truth, **given)
        together = (found.eigenvalue, found.irrepresentable, found.incoherence, found.coherence)
        separate = [
            conditions.min_eigenvalue(A, truth != 0, **given),
            conditions.irrepresentable(A, truth, **given),
            conditions.mutual_incoherence(A, truth != 0, **given),
            conditions.coherence(A, **given),
        ]
        assert_allclose(separate, [part.value for part in parts], atol=1e-12)
        assert [part.value for part in together] == separate
        assert [part.holds for part in together] == [part.holds for part in parts]
        assert_allclose(found.signed[kept], weighted.signed, atol=1e-12)
        assert np.isnan(np.delete(found.worst_case, kept)).all()


@pytest.mark.parametrize("used", [u for u in COMBINATIONS if "ridge" not in u], ids="+".join)
def test_the_conditions_decide_noiseless_recovery(used):
    rng = np.random.default_rng(COMBINATIONS.index(used))
    X, _, truth, options = draw(rng, used)
    X[:, 0] += X[:, 1:] @ truth[1:] / 2
    support, over_signs = np.flatnonzero(truth), []
    for signs in product([1, -1], repeat=3):
        truth[support] = signs
        found = conditions.diagnose(X, truth, **options)
        fit = lw.lasso(X, X @ truth, 1e-5, **options)
        assert bool(found) == has_signs(fit.coef, truth, options)
        over_signs.append(found.irrepresentable.value)
    if not np.isnan(over_signs).all():
        worst = conditions.mutual_incoherence(X, support, **options)
        assert_allclose(worst, np.nanmax(over_signs))


def minimise_by_splitting(X, y, lam, loss, options):
    """Solve with SciPy's L-BFGS-B, writing each coefficient as a difference of two parts."""
    s, v = options["sample_weight"] / options["sample_weight"].sum(), options["penalty_weight"]
    d = np.sqrt(s @ (X - s @ X) ** 2)
    cost, ridge = lam * np.where(v < np.inf, v, 0) * d, options["ridge"] * d**2

    def objective(point):
        up, down = point[1:].reshape(2, P)
        w = up - down
        slopes = s * loss.gradient(point[0] + X @ w, y)
        smooth = X.T @ slopes + ridge * w
        value = s @ loss.value(point[0] + X @ w, y) + cost @ (up + down) + ridge @ w**2 / 2
        return value, np.r_[slopes.sum(), cost + smooth, cost - smooth]

    shut = np.r_[v == np.inf, (v == np.inf) | options["positive"]]
    limits = [(None, None), *((0, 0 if held else None) for held in shut)]
    tight = {"ftol": 0, "gtol": 1e-10}
    point = minimize(objective, np.zeros(1 + 2 * P), jac=True, bounds=limits, options=tight).x
    return point[1 : P + 1] - point[P + 1 :], point[0]


@pytest.mark.parametrize("loss", [losses.Logistic(), losses.Poisson(), losses.Huber(1)], ids=repr)
@pytest.mark.parametrize("seed", range(6))
def test_other_losses_agree_with_an_independent_solver(loss, seed):
    rng = np.random.default_rng(seed)
    X, y, truth, options = draw(rng, NAMES)
    if loss == losses.Logistic():
        y = (rng.random(N) < expit(X @ truth)) * 1.0
    elif loss == losses.Poisson():
        y = rng.poisson(np.exp(X @ truth / 3))
    coef, intercept = minimise_by_splitting(X, y, 0.05, loss, options)
    for A in (X, sparse.csr_array(X)):
        result = lw.witness(A, y, 0.05, coef, loss=loss, **options)
        assert result.signs_recovered
        assert_allclose(np.r_[result.coef, result.intercept], np.r_[coef, intercept], atol=1e-5)
    for j in np.flatnonzero(judged(options)):
        other = coef.copy()
        other[j] = coef[j] == 0
        assert not lw.witness(X, y, 0.05, other, loss=loss, **options)


def test_data_with_large_means_need_the_intercept():
    rng, truth = np.random.default_rng(0), np.r_[1, -1, 1, np.zeros(7)]
    X = rng.normal(size=(200, 10)) + 5
    y = 10 + X @ truth + 0.1 * rng.normal(size=200)
    fit = lw.lasso(X, y, 0.2, intercept=True)
    assert_array_equal(fit.signs, truth)
    results = (
        lw.witness(X, y, fit.lam, truth, **fit.options),
        lw.recovery_window(X, y, fit, **fit.options),
        conditions.diagnose(X, fit, **fit.options),
    )
    assert 0.2 in results[1]
    for result in results:
        assert result
        assert result.options.intercept
        assert "options  intercept" in repr(result).replace("    ", "  ")
    assert not lw.witness(X, y, 0.2, truth)
    assert not lw.recovery_window(X, y, truth)


@pytest.mark.parametrize(("x_unit", "y_unit"), [(1e-140, 1e100), (1e170, 1.0), (3.0, 1e-200)])
def test_standardising_makes_the_units_of_each_column_irrelevant(x_unit, y_unit):
    X, y, _, options = draw(np.random.default_rng(1), NAMES[:5])
    units, signs = x_unit ** np.linspace(0, 1, P), lw.lasso(X, y, 0.1, **options).signs
    expected = lw.witness(X, y, 0.1, signs, **options)
    result = lw.witness(X * units, y * y_unit, 0.1 * y_unit, signs, **options)
    assert result
    assert_allclose(result.coef * units / y_unit, expected.coef)
    assert_allclose(result.steps[0].value, expected.steps[0].value)
    window = lw.recovery_window(X * units, y * y_unit, signs, **options)
    assert_allclose(window.upper / y_unit, lw.recovery_window(X, y, signs, **options).upper)
    ours, theirs = (conditions.diagnose(A, signs, **options) for A in (X * units, X))
    assert_allclose(ours.worst_case, theirs.worst_case)
    assert_allclose(ours.coherence.value, theirs.coherence.value)


@pytest.mark.parametrize("form", [np.array, sparse.csc_array])
@pytest.mark.parametrize("offset", [0, 100, 2**30])
def test_a_shifted_and_scaled_copy_is_a_tie_once_standardised(form, offset):
    rng, truth = np.random.default_rng(0), [1, -1, 0]
    X = rng.integers(-9, 10, (50, 3)).astype(float)
    X[:, 2] = 3 * X[:, 0] + offset
    y = X @ truth + rng.normal(size=50)
    options = {"intercept": True, "standardize": True, "sample_weight": rng.random(50)}
    for loss in (losses.Squared(), losses.Huber(2)):
        step = lw.witness(form(X), y, 0.1, truth, loss=loss, **options).steps[4]
        assert (step.verdict, step.column) == ("tie", 2)
    assert lw.recovery_window(form(X), y, truth, **options).tied.tolist() == [2]
    assert "a tie" in conditions.diagnose(form(X), truth, **options).irrepresentable.reason


@pytest.mark.parametrize(
    ("truth", "options", "reason"),
    [
        ([1, -1, 0], {"penalty_weight": [1, np.inf, 1]}, "needs column 'b', which an infinite"),
        ([1, -1, 0], {"positive": True}, "negative in column 'b', which positive holds"),
        ([1, -1, 1], {"standardize": True, "intercept": True}, "column 'c', which is constant"),
    ],
)
def test_a_truth_that_the_options_forbid_fails_with_that_reason(truth, options, reason):
    X, y = pd.DataFrame({"a": [1, 0, -1, 0], "b": [0, 1, 0, -1], "c": 2}), [3, -2, -3, 2]
    result, window = (
        lw.witness(X, y, 0.1, truth, **options),
        lw.recovery_window(X, y, truth, **options),
    )
    found = conditions.diagnose(X, truth, **options)
    assert result.unique
    for failure in (result.steps[5], window, found.irrepresentable, found.coherence):
        assert not failure
        assert reason in failure.reason
    with pytest.raises(ValueError, match=reason):
        conditions.irrepresentable(X, truth, **options)


@pytest.mark.parametrize(
    ("second", "verdict", "margin"), [(-1, "holds", 1), (0, "tie", 0), (1, "fails", -np.inf)]
)
def test_a_positive_column_without_a_penalty_is_judged_by_its_gradient(second, verdict, margin):
    options = {"penalty_weight": [1, 0], "positive": True}
    result = lw.witness(np.eye(2), [4, second], 1, [1, 0], **options)
    assert (result.steps[4].verdict, result.margin) == (verdict, margin)
    assert (1 in lw.recovery_window(np.eye(2), [4, second], [1, 0], **options)) == (second < 0)
    on_the_support = lw.witness(np.eye(2), [4, second], 1, [1, 1], **options).steps[5]
    assert on_the_support.verdict == {-1: "fails", 0: "tie", 1: "holds"}[second]
    value = conditions.irrepresentable([[1, second], [0, 1]], [1, 0], **options)
    assert value == 1 - margin


def test_dependent_unpenalised_columns_leave_the_solution_not_unique():
    X, y = np.array([[1, 1, 0], [1, 0, 1], [-1, 1, 0], [-1, 0, 1]]), [3, 4, -3, -2]
    options = {"intercept": True, "penalty_weight": [1, 0, 0]}
    assert lw.lasso(X, y, 0.5, **options).certificate.unique is False
    result = lw.witness(X, y, 0.5, [1, 0, 0], **options)
    assert (result.steps[0].passed, result.steps[0].column, result.coef[0]) == (False, 2, 2.5)
    assert not lw.recovery_window(X, y, [1, 0, 0], **options)
    assert conditions.diagnose(X, [1, 0, 0], **options).eigenvalue.column == 2


def test_with_no_sign_to_judge_every_lam_recovers():
    options = {"penalty_weight": [0, np.inf]}
    window = lw.recovery_window(np.eye(2), [1, 2], [0, 0], **options)
    assert (window.lower, window.upper, 1e9 in window) == (0, np.inf, True)
    assert_array_equal(lw.witness(np.eye(2), [1, 2], 1, [0, 0], **options).coef, [1, 0])
    assert conditions.diagnose(np.eye(2), [0, 0], **options)


@pytest.mark.parametrize("loss", [losses.Logistic(), losses.Poisson()])
def test_an_unpenalised_coefficient_that_runs_off_to_infinity_fails_step_1(loss):
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.normal(size=60), np.arange(60) < 10])
    y = (rng.random(60) < expit(3 * X[:, 0])) & (X[:, 1] == 0)
    # A built-in loss is refused outright, so this one is disguised as a user's own.
    own = SimpleNamespace(value=loss.value, gradient=loss.gradient, hessian=loss.hessian)
    step = lw.witness(X, y, 0.02, [1, 0], loss=own, intercept=True, penalty_weight=[1, 0]).steps[0]
    assert (step.passed, step.column) == (False, 1)
    assert "or exist" in step.reason


def test_a_row_of_no_weight_may_hold_anything():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(30, 3))
    y, weight = rng.poisson(np.exp(X[:, 0])), np.r_[0, np.ones(29)]
    X[0] = 1e12
    options = {"loss": losses.Poisson(), "intercept": True}
    result = lw.witness(X, y, 0.3, [1, 0, 0], sample_weight=weight, **options)
    assert_allclose(result.dual, lw.witness(X[1:], y[1:], 0.3, [1, 0, 0], **options).dual)
    assert result


@pytest.mark.parametrize("form", [np.array, sparse.csc_array])
def test_coherence_keeps_its_digits_beside_an_unpenalised_column(form):
    Z = np.random.default_rng(0).integers(-9, 10, (30, 3)).astype(float)
    X = np.column_stack([np.ones(30), np.full(30, 0.1), Z + np.array([2**30, 0, 2**32])])
    expected = np.abs(np.triu(np.corrcoef(Z.T), 1)).max()
    found = conditions.coherence(form(X), penalty_weight=[0, 1, 1, 1, 1])
    assert_allclose(found, expected, rtol=1e-5)


def test_a_sparse_design_too_large_to_expand_stays_sparse():
    n = p = 200_000  # 320 GB as an array
    X, truth = sparse.eye_array(n, p), np.r_[1e5, -1e5, np.zeros(p - 2)]
    y, options = (
        7 + truth,
        {"intercept": True, "sample_weight": 1 + np.arange(n) % 2, "ridge": 1e-9},
    )
    assert lw.witness(X, y, 0.1, truth, **options)
    assert 0.1 in lw.recovery_window(X, y, truth, **options)
    assert conditions.irrepresentable(X, truth, **options) < 1e-3


@pytest.mark.parametrize("option", [{"intercept": True}, {"sample_weight": [1, 1]}])
def test_a_covariance_refuses_the_options_that_are_about_rows(option):
    with pytest.raises(ValueError, match=f"{next(iter(option))} has no meaning with covariance"):
        conditions.diagnose(np.eye(2), [1, 0], covariance=True, **option)


def test_a_problem_that_floating_point_cannot_hold_is_refused():
    with pytest.raises(ValueError, match="too wide a range"):
        lw.witness(np.eye(2), [1, 1], 1, [1, 0], penalty_weight=[1e-300, 1e300])
