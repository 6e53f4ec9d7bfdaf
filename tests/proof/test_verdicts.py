"""Verdicts against answers from rational arithmetic."""

import math
from fractions import Fraction

import campaign
import numpy as np
import pytest
from hard_cases import CASES
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from oracle import Oracle
from problems import correlated
from scipy import sparse
from sklearn.linear_model import Lasso

import lasso_witness as lw
from lasso_witness._proof.exact import budget


@pytest.mark.parametrize("store", [np.array, sparse.csr_array])
@pytest.mark.parametrize("name", CASES)
def test_hard_case(name, store):
    case = CASES[name]
    X, y, lam, size = store(case["X"]), case["y"], case["lam"], np.abs(case["coef"]).max()
    ranges = lw.coefficient_ranges(X, y, lam)
    for fit in (lw.lasso(X, y, lam), lw.lasso_path(X, y, [lam, 2 * lam])[0]):
        assert (fit.certificate.status, fit.certificate.unique) == ("proved", case["unique"])
        assert_allclose(X @ fit.coef, case["fitted"], atol=1e-10 * np.abs(y).max())
        assert_allclose(fit.objective, case["objective"], rtol=1e-10)
        assert_array_equal(np.flatnonzero(np.abs(fit.dual) == 1), case["equicorrelation"])
        if case["unique"]:
            assert_array_equal(fit.signs, case["signs"])
            assert_allclose(fit.coef, case["coef"], rtol=1e-8)
    expected = case.get("coef_range", np.column_stack([case["coef"]] * 2))
    assert_allclose(np.column_stack([ranges.lower, ranges.upper]), expected, atol=1e-11 * size)
    assert lw.certify(X, y, lam, case["coef"]).status == "proved"


@pytest.mark.parametrize("first", range(0, 600, 100))
def test_random_tied_problems_match_the_oracle(first):
    kinds = {campaign.run(seed) for seed in range(first, first + 100)}
    assert kinds == {"plain", "unique at a tie", "not unique"}


def test_a_descent_that_crawls_between_nearly_dependent_columns_ends():
    assert campaign.run(92012, "usual", constraints=False) in (
        "plain",
        "unique at a tie",
        "not unique",
    )


@settings(max_examples=150)
@given(st.data(), st.integers(1, 4), st.integers(1, 3), st.booleans())
def test_arbitrary_floats_match_the_oracle(data, n, p, intercept):
    numbers = st.floats(-1e60, 1e60).filter(lambda x: x == 0 or abs(x) > 1e-60)
    X, y = (data.draw(arrays(float, shape, elements=numbers)) for shape in ((n, p), n))
    lam = data.draw(st.floats(1e-150, 1e150))
    fit = lw.lasso(X, y, lam, intercept=intercept)
    oracle = Oracle(X, y, lam, intercept=intercept)
    campaign.check_certificate(fit.certificate, oracle, fit.coef)
    assert fit.certificate.status == "proved"


@pytest.mark.parametrize("seed", range(12))
def test_each_float_around_a_knot_gets_its_own_signs(seed):
    X, y = correlated(np.random.default_rng(seed), 8, 4, k=3)
    path = lw.homotopy(X, y)
    knot = path.knots[min(2, len(path.knots) - 2)]
    lams = knot * np.array([1 - 1e-9, *(1 + 2.0**-52 * np.arange(-4, 5)), 1 + 1e-9])
    fits = list(lw.lasso_path(X, y, lams))
    for fit in fits:
        campaign.check_certificate(fit.certificate, Oracle(X, y, fit.lam, hint=fit.coef), fit.coef)
    assert (fits[0].signs != fits[-1].signs).any()


def test_underflow_proves_nothing_false():
    t, X = 2.0**-560, [[1, 0], [1, 0], [1, 1], [1, -1]]
    assert lw.certify(X, [t] * 4, 2 * t, [t, 0]).status == "refuted"
    assert lw.certify(X, [t] * 4, 2 * t, [0, 0]).status == "proved"
    assert not lw.lasso(X, [t] * 4, 2 * t).coef.any()


def test_a_coefficient_below_the_floats_keeps_its_sign():
    fit = lw.lasso([[1e200]], [-1e-200], 0.5)
    assert (fit.signs[0], fit.certificate.status) == (-1, "proved")
    assert abs(Fraction(fit.coef[0])) <= fit.certificate.coef_error


def test_a_coefficient_above_the_floats_is_an_error():
    with pytest.raises(OverflowError, match="column 0"):
        lw.lasso([[1e-200]], [1e200], 0.5)


@pytest.mark.parametrize("corruption", ["flip", "drop", "intruder"])
def test_a_corrupted_answer_is_refuted_by_name(corruption):
    X, y = correlated(np.random.default_rng(1), 80, 300)
    fit = lw.lasso(X, y, lw.lam_max(X, y) / 20)
    coef = fit.coef.copy()
    j = np.flatnonzero(coef == 0)[5] if corruption == "intruder" else fit.support[3]
    coef[j] = {"flip": -coef[j], "drop": 0, "intruder": 1e-17}[corruption]
    certificate = lw.certify(X, y, fit.lam, coef)
    assert certificate.status == "refuted"
    assert f"column {j}:" in certificate.reason


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_default_scikit_learn_fit_with_wrong_signs_is_refuted():
    refuted = 0
    for seed in range(12):
        X, y = correlated(np.random.default_rng(seed), 100, 300, rho=0.9)
        lam = lw.lam_max(X, y, intercept=True) / 70
        rough, tight = Lasso(lam).fit(X, y), Lasso(lam, tol=1e-14, max_iter=10**6).fit(X, y)
        wrong = np.flatnonzero(np.sign(rough.coef_) != np.sign(tight.coef_))
        certificate = lw.certify(X, y, lam, rough.coef_, intercept=True)
        if wrong.size:
            refuted += 1
            assert certificate.status == "refuted"
            assert any(f"column {j}:" in certificate.reason for j in wrong)
        else:
            error = np.abs(rough.coef_ - tight.coef_).max()
            assert certificate.coef_error == pytest.approx(error, rel=1e-3)
    assert 0 < refuted < 12


def test_weight_shared_among_copies_is_proved_with_a_tight_error():
    X, y = correlated(np.random.default_rng(2), 60, 20)
    single = lw.lasso(X, y, 0.1).coef
    shared = np.concatenate([0.25 * single, -0.75 * single])
    certificate = lw.certify(np.hstack([X, -X]), y, 0.1, shared)
    assert (certificate.status, certificate.unique) == ("proved", False)
    assert certificate.coef_error < 1e-9


def test_hundreds_of_ties_are_decided():
    X = np.random.default_rng(0).choice([-1.0, 1.0], (9, 1500))
    fit = lw.lasso(X, X[:, :3].sum(axis=1), 0.1)
    assert (fit.certificate.status, fit.certificate.unique) == ("proved", False)
    assert np.count_nonzero(np.abs(fit.dual) == 1) > 100


@pytest.mark.parametrize("gap", [1e-16, 1e-13, 1e-10])
def test_near_copies_are_decided_as_the_full_exact_solve_decides(gap, monkeypatch):
    rng = np.random.default_rng(3)
    X, y = correlated(rng, 40, 12)
    X = np.hstack([X, X + gap * rng.normal(size=X.shape)])
    shortcut = lw.lasso(X, y, 0.05, intercept=True)
    monkeypatch.setattr("lasso_witness._proof.exact.dependence.Dependence.settle", lambda *_: None)
    full = lw.lasso(X, y, 0.05, intercept=True)
    assert_array_equal(shortcut.signs, full.signs)
    assert shortcut.certificate.unique is full.certificate.unique is True
    assert shortcut.certificate.margin <= full.certificate.margin


class TestPastTheWorkLimit:
    """With no budget at all, a column that is exactly on the boundary cannot be decided."""

    def test_lasso_says_undecided_and_warns(self, monkeypatch):
        monkeypatch.setattr(budget, "WORK_LIMIT", 1)
        with pytest.warns(lw.UndecidedWarning, match="work limit") as caught:
            fit = lw.lasso(np.eye(4), [3.0, 3.0, 1.0, 0.0], 0.25)
        assert caught[0].filename == __file__
        certificate = fit.certificate
        assert (certificate.status, certificate.unique) == ("undecided", None)
        assert certificate.coef_error == math.inf
        assert not certificate
        assert not fit
        assert_allclose(fit.coef[:2], 2)

    def test_the_other_functions_say_so_too(self, monkeypatch):
        monkeypatch.setattr(budget, "WORK_LIMIT", 1)
        X, y = np.eye(4), [3.0, 3.0, 1.0, 0.0]
        with pytest.warns(lw.UndecidedWarning, match="1 of 2 fits"):
            path = lw.lasso_path(X, y, [0.25, 0.3])
        assert [c.status for c in path.certificates] == ["undecided", "proved"]
        with pytest.warns(lw.UndecidedWarning):
            assert lw.certify(X, y, 0.25, [2, 2, 0, 0]).status == "undecided"
        with pytest.raises(RuntimeError, match="work limit"):
            lw.coefficient_ranges(X, y, 0.25)
        assert 0.75 <= lw.lam_max(X, y) < 0.75 + 1e-12

    def test_plainly_wrong_signs_are_still_refuted(self, monkeypatch):
        monkeypatch.setattr(budget, "WORK_LIMIT", 1)
        X, y = np.eye(4), [3.0, 3.0, 1.0, 0.0]
        assert "fails in column 1:" in lw.certify(X, y, 0.25, [2, 0, 0, 0]).reason
        assert "fails in column 3:" in lw.certify(X, y, 0.25, [2, 2, 0, 1e-17]).reason
