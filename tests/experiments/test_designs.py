import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import linalg, sparse

import lasso_witness as lw
from lasso_witness.designs import AR1, Equicorrelated, Gaussian, Rademacher, Resampled

SINGULAR = np.array([[4.0, 2, 0, 0], [2, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 0]])
PILOT = np.array([[1.0, 0, 2, 0], [0, 1, 0, 0], [1, 1, 0, -1]])


def matrix_of(law, p):
    if isinstance(law, AR1):
        return linalg.toeplitz(law.rho ** np.arange(p))
    return law.rho + (1 - law.rho) * np.eye(p)


@pytest.mark.parametrize(
    ("design", "moments"),
    [
        (Rademacher(4), np.eye(4)),
        (Gaussian(4), np.eye(4)),
        (Gaussian(4, SINGULAR), SINGULAR),
        (Resampled(PILOT), PILOT.T @ PILOT / 3),
        *[
            (Gaussian(4, law), matrix_of(law, 4))
            for law in (AR1(0.9), AR1(-0.5), Equicorrelated(0.6), Equicorrelated(-0.3))
        ],
    ],
    ids=str,
)
def test_draws_have_the_stated_moments_and_noise(design, moments):
    n = 50_000
    X, y, truth = design.draw(n, [2, -1], noise=0.5, support=[2, 0], rng=0)
    assert_array_equal(truth, [-1, 0, 2, 0])
    assert_allclose(X.T @ X / n, moments, atol=0.02, rtol=0.02)
    assert np.std(y - X @ truth) == pytest.approx(0.5, rel=0.02)
    assert_array_equal(design.draw(n, [2, -1], noise=0.5, support=[2, 0], rng=0).y, y)


@given(
    st.sampled_from([AR1(0.9), AR1(-0.6), AR1(0), Equicorrelated(0.5), Equicorrelated(-0.1)]),
    st.lists(st.integers(0, 8), min_size=1, max_size=8, unique=True),
    st.booleans(),
)
def test_conditioning_on_a_support_matches_the_schur_complement(law, support, as_matrix):
    sigma, others = matrix_of(law, 9), np.setdiff1d(np.arange(9), support)
    signs = np.resize([1.0, 1.0, -1.0], len(support))
    split = Gaussian(9, sigma if as_matrix else law)._sampler(signs, np.array(support)).split
    precision, cross = np.linalg.inv(sigma[support][:, support]), sigma[others][:, support]
    whitener = split.unwhiten(np.eye(len(support)))
    assert_allclose(whitener.T @ whitener, precision, atol=1e-10)
    assert_allclose(split.direction, whitener @ signs, atol=1e-10)
    assert_allclose(split.mean, cross @ precision @ signs, atol=1e-10)
    rows = split.residuals(10_000, np.random.default_rng(0))
    schur = sigma[others][:, others] - cross @ precision @ cross.T
    assert_allclose(rows.T @ rows / 10_000, schur, atol=0.07 * schur.max())


@pytest.mark.parametrize("law", [AR1(0.9), Equicorrelated(0.5), Equicorrelated(-1e-6)])
def test_structured_covariances_build_no_square_matrix(law):
    Gaussian(2, law).draw(1, 1)  # imports are not the design's memory
    p = 100_000
    tracemalloc.start()
    Gaussian(p, law).draw(2, 1, rng=0)
    lw.recovery_probability(Gaussian(p, law), [1] * 200, n=900, lam=0.1, trials=2, rng=0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50 * 8 * p


def test_a_pilot_is_copied_and_stays_sparse():
    for pilot in PILOT.copy(), sparse.csr_array(PILOT), sparse.csc_array(PILOT):
        design = Resampled(pilot)
        pilot *= 0
        X = design.draw(50, 1, rng=0).X
        assert sparse.issparse(X) == sparse.issparse(pilot)
        assert_array_equal(
            np.unique(sparse.csr_array(X).toarray(), axis=0), np.unique(PILOT, axis=0)
        )


@pytest.mark.parametrize("columns", [None, [3, 1, 0, 2], list("abcd")])
def test_a_labelled_signal_names_its_columns_in_any_order(columns):
    pilot = pd.DataFrame(PILOT, columns=columns)
    design = Resampled(pilot)
    for labels in sorted(pilot.columns)[:2], sorted(pilot.columns)[2:]:
        signal = pd.Series([2.0, -1.0], index=labels)
        expected = signal.reindex(pilot.columns, fill_value=0)
        for form in signal, signal[::-1], signal.to_dict():
            assert_array_equal(design.draw(1, form).truth, expected)
    with pytest.raises(ValueError, match="signal has the labels 'z'"):
        design.draw(1, pd.Series({"z": 1.0}))
    with pytest.raises(ValueError, match="labels"):
        design.draw(1, pd.Series([2.0]), support=np.array([3]))


def test_a_singular_covariance_survives_single_precision_and_mixed_units():
    X = np.random.default_rng(0).standard_normal((5, 30)) * np.geomspace(1e-9, 1e9, 30)
    drawn = Gaussian(30, np.cov(X.T).astype(np.float32)).draw(20_000, 1, rng=0).X
    assert_allclose(drawn.std(axis=0), X.std(axis=0, ddof=1), rtol=0.03)


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: Gaussian(2, [[1, 2], [2, 1]]), ValueError, "not positive semidefinite.*-1"),
        (lambda: Gaussian(2, [[1e-20, 2], [2, 1e20]]), ValueError, "not positive semidefinite"),
        (lambda: Gaussian(2, [[1, 0], [0, -1e-30]]), ValueError, "column 1 has variance -1e-30"),
        (lambda: Gaussian(2, [[0, 1e-9], [1e-9, 1]]), ValueError, "not all zeros"),
        (lambda: Gaussian(2, [[1, 0.5], [0, 1]]), ValueError, "symmetric"),
        (lambda: Gaussian(3, np.eye(2)), ValueError, r"must be \(3, 3\)"),
        (lambda: Gaussian(3, 0.5), TypeError, "AR1"),
        (lambda: Gaussian(5, Equicorrelated(-0.3)), ValueError, "above .*-0.25"),
        (lambda: AR1(1), ValueError, "between -1 and 1"),
        (lambda: Rademacher(0), ValueError, "p must be"),
        (lambda: Gaussian(1e19), ValueError, "at most 1e18"),
        (lambda: Resampled([[1, np.nan]]), ValueError, "missing value"),
        (lambda: Gaussian(1e9).draw(100, 1), ValueError, "does not build X"),
    ],
)
def test_impossible_designs_are_refused(make, error, message):
    with pytest.raises(error, match=message):
        make()
