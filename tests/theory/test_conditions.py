from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse

import lasso_witness as lw
from lasso_witness import conditions
from lasso_witness._theory import conditions as implementation

seeds = st.integers(0, 10**6)
ZHAO_YU = np.array([[1, 0, 2 / 3], [0, 1, 2 / 3], [2 / 3, 2 / 3, 1]])


def values(found):
    parts = (found.eigenvalue, found.irrepresentable, found.incoherence, found.coherence)
    return [part.value for part in parts]


@given(seeds, st.integers(1, 4))
def test_values_match_their_definitions_for_every_form_of_input(seed, k):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(15, 7)) * rng.uniform(0.3, 3, 7)
    truth, sigma = np.r_[rng.normal(size=k), np.zeros(7 - k)], X.T @ X / 15
    M = sigma[k:, :k] @ np.linalg.inv(sigma[:k, :k])
    expected = [
        np.linalg.eigvalsh(sigma[:k, :k])[0],
        np.abs(M @ np.sign(truth[:k])).max(),
        max(np.abs(M @ z).max() for z in product([-1, 1], repeat=k)),
        np.abs(np.triu(sigma / np.sqrt(np.outer(*[sigma.diagonal()] * 2)), 1)).max(),
    ]
    for form, covariance in ((X, False), (sparse.csr_array(X), False), (sigma, True)):
        separate = [
            conditions.min_eigenvalue(form, range(k), covariance=covariance),
            conditions.irrepresentable(form, truth, covariance=covariance),
            conditions.mutual_incoherence(form, truth != 0, covariance=covariance),
            conditions.coherence(form, covariance=covariance),
        ]
        assert_allclose(separate, expected)
        assert_allclose(values(conditions.diagnose(form, truth, covariance=covariance)), expected)


@given(seeds, st.integers(1, 4), st.sampled_from([8, 40, 400]))
def test_each_condition_implies_the_next_and_the_last_decides_recovery(seed, k, n):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 8))
    X *= np.sqrt(n) / np.linalg.norm(X, axis=0)
    truth = np.r_[rng.normal(size=k), np.zeros(8 - k)]
    found = conditions.diagnose(X, truth)
    eigenvalue, signed, worst, mu = values(found)
    assert signed <= worst + 1e-12
    assert eigenvalue >= 1 - (k - 1) * mu - 1e-12
    assert worst * (1 - (k - 1) * mu) <= k * mu + 1e-12
    assert found.coherence.holds <= found.incoherence.holds <= found.irrepresentable.holds
    assert found.irrepresentable.holds != lw.recovery_window(X, X @ truth, truth).empty


def test_the_example_of_zhao_and_yu_names_its_column():
    sigma = pd.DataFrame(ZHAO_YU, columns=["a", "b", "c"])
    bad, good = (conditions.diagnose(sigma, [w, 3, 0], covariance=True) for w in (2, -2))
    assert_allclose(values(bad), [1, 4 / 3, 4 / 3, 2 / 3])
    assert "column 'c'" in bad.irrepresentable.reason
    assert good.irrepresentable
    assert not good.incoherence
    assert "mutual incoherence" in repr(good)
    assert_allclose(conditions.mutual_incoherence(sigma, ["b", "a"], covariance=True), 4 / 3)


def test_without_the_irrepresentable_condition_noise_helps_at_most_half_the_time():
    rng, truth = np.random.default_rng(0), np.array([2, 3, 0])
    X = rng.multivariate_normal(np.zeros(3), ZHAO_YU, 200)
    assert conditions.irrepresentable(X, truth) > 1
    noises = rng.normal(size=(150, 200))
    works = [
        [not lw.recovery_window(X, X @ truth + s * e, truth).empty for s in (1, -1)] for e in noises
    ]
    assert np.sum(works, axis=1).max() == 1
    assert np.mean(works) > 0.4


@given(seeds, st.sampled_from([1e-170, 0.1, 1, 3e7, 1e170]))
def test_a_duplicate_is_a_tie_in_any_units(seed, unit):
    X = np.random.default_rng(seed).normal(size=(12, 3))[:, [0, 1, 2, 1]]
    for found in (
        conditions.diagnose(X * unit, [1, -1, 0, 0]),
        conditions.diagnose(X.T @ X * unit, [1, -1, 0, 0], covariance=True),
    ):
        assert not found.irrepresentable
        assert not found.incoherence
        assert not found.coherence
    for matrix, covariance in ((X * unit, False), (X.T @ X * unit, True)):
        found = conditions.diagnose(matrix, [1, 1, 0, 1], covariance=covariance)
        assert (found.eigenvalue.holds, found.eigenvalue.column) == (False, 3)
        assert found.irrepresentable.holds is None
        assert conditions.min_eigenvalue(matrix, [1, 3], covariance=covariance) == 0


def test_coherence_finds_a_pair_in_different_blocks_and_ignores_zero_columns():
    X = np.random.default_rng(0).normal(size=(30, 2500))
    X[:, 2400], X[:, 7] = -3 * X[:, 1900], 0
    found = conditions.diagnose(X, np.eye(1, 2500)[0]).coherence
    assert_allclose(found.value, 1)
    assert "column 1900 and column 2400" in found.reason


def test_a_diagnosis_skips_coherence_past_its_limit(monkeypatch):
    monkeypatch.setattr(implementation, "_MAX_COHERENCE_WORK", 10)
    assert conditions.diagnose(np.eye(3), [1, 0, 0]).coherence.holds is None


@pytest.mark.parametrize("truth", [[0, 0, 0], [1, 1, 1]])
def test_empty_and_full_supports(truth):
    for covariance in (False, True):
        found = conditions.diagnose(ZHAO_YU, truth, covariance=covariance)
        assert found.eigenvalue.holds
        assert (found.incoherence.holds, found.incoherence.value) == (True, 0)


@pytest.mark.parametrize(
    ("matrix", "support", "covariance", "message"),
    [
        (np.eye(3), [1.5, 0, 0], False, r"norms.support\(coef\)"),
        (np.eye(3), [3], False, "from 0 to 2"),
        (np.eye(3), [True], False, "mask"),
        (np.eye(3), ["a"], False, "not one column"),
        (np.ones((3, 3)), [0, 2], False, "column 2 is zero or depends"),
        (np.ones((3, 2)), [0], True, "must be square"),
        ([[1, 2e-9], [2e-9, 1e-18]], [0], True, "negative eigenvalue"),
    ],
)
def test_bad_input(matrix, support, covariance, message):
    with pytest.raises((ValueError, TypeError), match=message):
        conditions.mutual_incoherence(matrix, support, covariance=covariance)
