import pickle
from fractions import Fraction
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from hard_cases import CASES
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import lasso_witness as lw
from lasso_witness import losses

seeds = st.integers(0, 10**6)
units = st.sampled_from([1e-140, 1e-7, 0.1, 1.0, 3.0, 1e9, 1e140])


class MySquared(losses.Squared):
    """Goes the way of a general loss."""


def exactly_recovers(X, y, lam, signs):
    """Steps 1, 5 and 6 in rational arithmetic, and whether any condition is a tie."""
    X, y = (np.vectorize(Fraction, otypes=[object])(np.asarray(a, float)) for a in (X, y))
    on, scaled = np.flatnonzero(signs), len(y) * Fraction(lam)
    rows = np.column_stack(
        [X[:, on].T @ X[:, on], X[:, on].T @ y - scaled * signs[on].astype(object)]
    )
    for i in range(len(on)):
        if rows[i, i] == 0:
            return False, True
        rows[i] /= rows[i, i]
        for j in set(range(len(on))) - {i}:
            rows[j] -= rows[j, i] * rows[i]
    dual = np.delete(X.T @ (y - X[:, on] @ rows[:, -1]), on)
    slack = min([*(signs[on] * rows[:, -1]), *(scaled - abs(dual))])
    return slack > 0, slack == 0


def noisy_problem(seed, n=30, p=12):
    rng = np.random.default_rng(seed)
    X, truth = rng.normal(size=(n, p)), np.r_[1.5, -1, 0.5, np.zeros(p - 3)]
    return X, X @ truth + 0.3 * rng.normal(size=n), truth


def test_six_steps_on_an_orthogonal_design():
    result = lw.witness(2 * np.eye(4), [6, -4, 1, 0], 1, [3, -2, 0, 0])
    assert_allclose([step.value for step in result.steps], [1, 4.125, 1, 0, 0.5, 1], atol=1e-15)
    assert [step.number for step in result.steps if step.passed] == [1, 2, 3, 4, 5, 6]
    assert_allclose(result.dual, [1, -1, 0.5, 0])
    assert "Step 5, strict dual feasibility: holds" in repr(result.steps[4])


def test_step_2_does_not_impose_the_signs():
    result = lw.witness(2 * np.eye(4), [6, -4, 1, 0], 1, [1, 1, 1, 0])
    assert_allclose(result.coef, [2, -1, 0, 0])
    assert_allclose(result.dual, [1, -1, 0.5, 0])
    assert (result.unique, result.signs_recovered, result.steps[5].column) == (True, False, 1)
    assert "wrong sign" in result.steps[5].reason


def test_verdicts_on_tie_ridden_designs_match_rational_arithmetic():
    rng, outcomes = np.random.default_rng(0), []
    for _ in range(400):
        n, k = rng.integers(2, 9), rng.integers(1, 4)
        X, truth = (
            rng.choice([-1.0, 1.0], (n, 5)),
            np.r_[rng.choice([-2, -1, 1, 2], k), [0] * (5 - k)],
        )
        y, lam = X @ truth + rng.integers(-1, 2, n) * rng.integers(2), rng.choice([0.25, 0.5, 1])
        expected, tie = exactly_recovers(X, y, lam, np.sign(truth))
        outcomes.append((expected, tie))
        a, b = rng.choice([1, 0.1, 7e-120, 3e110], 2)
        assert lw.witness(a * X, b * y, a * b * lam, truth).signs_recovered == expected
        assert (a * b * lam in lw.recovery_window(a * X, b * y, truth)) == expected
        general = lw.witness(a * X, b * y, a * b * lam, truth, loss=MySquared())
        assert general.signs_recovered == expected
    assert np.all(np.sum(outcomes, axis=0) > 50)


@given(seeds, st.floats(0.02, 1))
def test_the_witness_agrees_with_the_proved_lasso_and_the_window(seed, lam):
    X, y, truth = noisy_problem(seed)
    result, fit = lw.witness(X, y, lam, truth), lw.lasso(X, y, lam)
    assert result.signs_recovered == np.array_equal(fit.signs, np.sign(truth))
    assert result.signs_recovered == (lam in lw.recovery_window(X, y, truth))
    assert result.strictly_feasible == (not fit.coef[3:].any()) == (result.margin > 0)
    assert_allclose(result.dual, X.T @ (y - X @ result.coef) / (30 * lam), atol=1e-11)
    general = lw.witness(X, y, lam, truth, loss=MySquared())
    assert [s.verdict for s in general.steps] == [s.verdict for s in result.steps]
    assert_allclose([s.value for s in general.steps], [s.value for s in result.steps], atol=1e-9)


@given(seeds, st.sampled_from([losses.Squared(), losses.Logistic(), losses.Huber(0.5)]))
@settings(max_examples=40)
def test_the_inequality_behind_the_witness_lemma(seed, loss):
    X, y, truth = noisy_problem(seed)
    y = (y > 0) * 1.0 if isinstance(loss, losses.Logistic) else y
    result = lw.witness(X, y, 0.1, truth, loss=loss)
    w = result.coef + 0.01 * np.random.default_rng(seed).normal(size=12)
    gain = loss.value(X @ w, y).mean() + 0.1 * np.abs(w).sum() - result.steps[1].value
    assert gain >= 0.1 * (1 - np.abs(result.dual[3:])) @ np.abs(w[3:]) - 1e-12


@given(seeds, units, units, st.sampled_from([1, -1]))
@settings(max_examples=50)
def test_a_duplicate_is_a_tie_in_any_units(seed, a, b, sign):
    X, y, truth = noisy_problem(seed, n=200, p=5)
    X[:, 4] = X[:, 3] * 0
    X[:, 3] = sign * X[:, 0]
    for result in (
        lw.witness(a * X, b * y, 0.1 * a * b, truth),
        lw.witness(a * X, y > 0, 0.01 * a, truth, loss=losses.Logistic()),
        lw.witness(a * X, b * y, 0.1 * a * b, truth, loss=losses.Huber(b)),
    ):
        assert (result.steps[4].verdict, result.steps[4].column, result.margin) == ("tie", 3, 0)
        assert not result.signs_recovered
    window = lw.recovery_window(a * X, b * y, truth)
    assert (window.empty, window.tied.tolist()) == (True, [3])
    assert window.reason.startswith("A tie: column 3")


@pytest.mark.parametrize("loss", [losses.Squared(), MySquared()])
def test_a_near_tie_is_still_decided(loss):
    X, y, truth = noisy_problem(0, n=200, p=4)
    for factor, verdict in ((1 - 1e-9, "holds"), (1 + 1e-9, "fails")):
        X[:, 3] = factor * X[:, 0]
        assert lw.witness(X, y, 0.1, truth, loss=loss).steps[4].verdict == verdict


def test_columns_in_very_different_units_are_not_mistaken_for_dependent():
    X = np.random.default_rng(0).normal(size=(50, 3)) * [1e-5, 1e5, 1e-8]
    result = lw.witness(X, X @ [1e5, 1e-5, 0], 1e-6, [1, 1, 0])
    assert result.signs_recovered
    assert_allclose(result.steps[0].value, 1 / np.linalg.inv(X.T[:2] @ X[:, :2] / 50)[0, 0])


@pytest.mark.parametrize("loss", [losses.Squared(), losses.Logistic()])
def test_rank_deficiency_fails_step_1_without_raising(loss):
    X, y, truth = noisy_problem(0)
    X[:, 2] = 0.1 * X[:, 0] - 0.7 * X[:, 1]
    result = lw.witness(X, y > 0, 0.1, truth, loss=loss)
    assert (result.steps[0].passed, result.steps[0].column) == (False, 2)
    assert result.steps[1].passed
    assert not result.signs_recovered
    assert lw.witness(X[:2, 3:], [0, 1], 0.1, np.ones(9), loss=loss).steps[0].column == 2
    assert lw.witness(0 * X, y > 0, 0.1, truth, loss=loss).steps[0].column == 0
    assert "column 2 is zero or depends" in lw.recovery_window(X, y, truth).reason


@pytest.mark.parametrize("loss", [losses.Squared(), MySquared()])
def test_empty_and_full_supports(loss):
    X, y, _ = noisy_problem(0, p=3)
    top = lw.lam_max(X, y)
    verdicts = [
        lw.witness(X, y, top * f, [0, 0, 0], loss=loss).steps[4].verdict for f in (0.9, 1, 2)
    ]
    assert verdicts == ["fails", "tie", "holds"]
    assert lw.witness(X, y, 0.01, [1, -1, 1], loss=loss).signs_recovered
    window = lw.recovery_window(X, y, [0, 0, 0])
    assert_allclose([window.lower, window.upper], [top, np.inf])
    assert (window.lower_closed, window.upper_closed, window.upper_column) == (True, False, None)


@pytest.mark.parametrize("name", CASES)
def test_hard_cases_are_never_recovered_falsely(name):
    case = CASES[name]
    X, y, lam = case["X"], case["y"], case["lam"]
    signs = np.array(case["signs"] or lw.lasso(X, y, lam).signs)
    expected = exactly_recovers(X, y, lam, signs)[0]
    result = lw.witness(X, y, lam, signs)
    assert result.signs_recovered == (lam in lw.recovery_window(X, y, signs))
    assert result.signs_recovered == expected or (expected and any(s.tie for s in result.steps))
    if result.signs_recovered:
        assert_allclose(result.coef, case["coef"], rtol=1e-6)


@pytest.mark.parametrize(("n", "p"), [(30, 12), (12, 30)])
@pytest.mark.parametrize("seed", range(8))
def test_windows_agree_with_the_homotopys_knots(seed, n, p):
    X, y, _ = noisy_problem(seed, n, p)
    X += X[:, :1]
    path = lw.homotopy(X, y)
    for high, low in pairwise(path.knots):
        signs = np.sign(path.at((high + low) / 2))
        window = lw.recovery_window(X, y, signs)
        assert not window.empty
        assert_allclose([window.lower, window.upper], [low, high], rtol=1e-8)
        for column, closed in (
            (window.lower_column, window.lower_closed),
            (window.upper_column, window.upper_closed),
        ):
            assert closed == (column is not None and signs[column] == 0)
        assert low == 0 or low not in window


def test_windows_agree_with_the_homotopy_on_diabetes():
    data = lw.datasets.load_diabetes()
    X, y = (data.X - data.X.mean(0)) / data.X.std(0), data.y - data.y.mean()
    path = lw.homotopy(X, y)
    windows = [lw.recovery_window(X, y, path.at(sum(ends) / 2)) for ends in pairwise(path.knots)]
    assert_allclose([w.upper for w in windows], path.knots[:-1], rtol=1e-9)
    assert [w.lower_column for w in windows] == [8, 3, 6, 1, 9, 4, 7, 5, 0, 6, 6, None]


@pytest.mark.parametrize(
    ("y", "truth", "reason"),
    [
        ([6, -4, 5, 0], [1, -1, 0, 0], "column 2 enters; above 2, column 1 loses its sign. No lam"),
        ([6, -4, 4, 0], [1, -1, 0, 0], "A tie: no lam"),
        ([6, -4, 1, 0], [1, 1, 0, 0], "At no lam does the coefficient of column 1"),
    ],
)
def test_an_empty_window_says_why(y, truth, reason):
    window = lw.recovery_window(0.6 * np.eye(4), np.array(y) / 0.3, truth)
    assert window.empty
    assert reason in window.reason
    assert "empty" in repr(window)


def test_a_noiseless_window_starts_at_zero():
    X, _, truth = noisy_problem(0, n=100)
    window = lw.recovery_window(X, X @ truth, truth)
    assert (window.lower, window.lower_column, window.lower_closed) == (0, None, False)
    lam = window.upper / 2
    assert_allclose(window.coef_offset + lam * window.coef_slope, lw.lasso(X, X @ truth, lam).coef)


@pytest.mark.parametrize("loss", [losses.Squared(), losses.Huber(1)])
def test_frames_and_sparse_matrices_give_the_same_answer_with_names(loss):
    X, y, truth = noisy_problem(1)
    frame = pd.DataFrame(X, columns=list("abcdefghijkl"))
    expected, before = lw.witness(X, y, 0.01, truth, loss=loss), X.copy()
    shuffled = pd.Series(truth, index=frame.columns)[::-1]
    named = lw.witness(frame, pd.Series(y), 0.01, shuffled, loss=loss)
    for result in (named, lw.witness(sparse.csr_matrix(X), y, 0.01, truth, loss=loss)):
        assert_allclose(result.dual, expected.dual, atol=1e-9)
    assert f"column {frame.columns[expected.steps[4].column]!r}" in named.steps[4].reason
    assert_array_equal(X, before)
    assert not pickle.loads(pickle.dumps(named)).coef.flags.writeable
    assert "<table>" in named._repr_html_()
    window = lw.recovery_window(frame, y, shuffled)
    assert_allclose(lw.recovery_window(sparse.coo_array(X), y, truth).lower, window.lower)
    assert "column 'c'" in window.reason


def test_bad_input():
    with pytest.raises(ValueError, match="basis_pursuit"):
        lw.witness(np.eye(2), [1, 1], 0, [1, 0])
    with pytest.raises(ValueError, match="truth has 1 entries but X has 2 columns"):
        lw.witness(np.eye(2), [1, 1], 1, [1])
    with pytest.raises(ValueError, match="truth has a missing value"):
        lw.recovery_window(np.eye(2), [1, 1], [1, np.nan])
