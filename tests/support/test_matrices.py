"""Every function that takes a square matrix reads it in the same way."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from lasso_witness import bounds, conditions, designs

NAMES = ["age", "dose", "weight", "proxy"]
SIGMA = np.array([[4, 1, 0.5, 0.3], [1, 2, 0, 0.2], [0.5, 0, 1, -0.4], [0.3, 0.2, -0.4, 3]])
TWISTED = np.array([[1, 0, 0], [0, 1, 0.9], [0, -0.9, 1]])


def first_column(matrix):
    return np.arange(np.shape(matrix)[0]) == 0


COVARIANCE_READERS = {
    "coherence": lambda S: conditions.coherence(S, covariance=True),
    "incoherence": lambda S: conditions.mutual_incoherence(S, np.array([0]), covariance=True),
    "irrepresentable": lambda S: conditions.irrepresentable(S, first_column(S), covariance=True),
    "min_eigenvalue": lambda S: conditions.min_eigenvalue(S, np.array([0, 1]), covariance=True),
    "diagnose": lambda S: conditions.diagnose(S, first_column(S), covariance=True).signed[1:],
    "thresholds": lambda S: bounds.gaussian_thresholds(S, np.array([0])).n_upper,
    "design": lambda S: designs.Gaussian(np.shape(S)[0], S).draw(3, 1, rng=0).X,
}
SYMMETRIC_READERS = COVARIANCE_READERS | {"eigenvalues": bounds.extreme_eigenvalues}
READERS = SYMMETRIC_READERS | {"gershgorin": lambda S: bounds.gershgorin(S).radii}


def in_units(matrix, units):
    return matrix * np.outer(units, units)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("reader", SYMMETRIC_READERS)
def test_symmetry_is_judged_in_any_units(reader, form):
    for units in [1, 1, 1], [1e4, 1, 1], [1e40, 1e-30, 1e5]:
        with pytest.raises(ValueError, match=r"symmetric, but entry \(1, 2\)"):
            SYMMETRIC_READERS[reader](form(in_units(TWISTED, units)))
    exact = in_units(SIGMA, [1e6, 1, 1e-3, 1])
    rounded = exact * (1 + 1e-8 * np.tri(4, k=-1))
    assert_allclose(READERS[reader](form(rounded)), READERS[reader](exact), rtol=1e-4)


@pytest.mark.parametrize("reader", COVARIANCE_READERS)
def test_definiteness_is_judged_in_any_units(reader):
    def with_eigenvalue(least, units):
        return in_units(np.array([[1, 0, 0], [0, 1, 1 - least], [0, 1 - least, 1]]), units)

    for units in [1, 1, 1], [1e20, 1e-20, 3]:
        assert np.isfinite(READERS[reader](with_eigenvalue(-5e-7, units))).all()
        with pytest.raises(ValueError, match=r"negative eigenvalue -5e-06"):
            READERS[reader](with_eigenvalue(-5e-6, units))
    with pytest.raises(ValueError, match="variance 0 but is not all zeros"):
        READERS[reader](np.array([[1, 0, 0], [0, 1, 1e-9], [0, 1e-9, 0]]))
    with pytest.raises(ValueError, match="negative eigenvalue"):
        READERS[reader](np.array([[1, 0, 0], [0, 1e-300, 1e300], [0, 1e300, 1e-300]]))


@pytest.mark.parametrize("labels", [NAMES, [0, 1, 2, 3], [2, 0, 3, 1], [10, 20, 30, 40]])
@pytest.mark.parametrize("reader", READERS)
def test_labelled_rows_are_matched_to_the_columns(reader, labels):
    frame = pd.DataFrame(SIGMA, index=labels, columns=labels)
    expected = READERS[reader](frame)
    for shuffled in frame.iloc[::-1], frame.sort_index():
        assert_allclose(READERS[reader](shuffled), expected)
    if labels == NAMES:
        assert_allclose(READERS[reader]([frame.loc[name] for name in sorted(NAMES)]), expected)


@pytest.mark.parametrize("reader", READERS)
def test_rows_with_other_labels_are_refused(reader):
    for index in list("abcd"), [3, 2, 1, 0], ["age", "age", "dose", "weight"]:
        with pytest.raises(ValueError, match="row labels"):
            READERS[reader](pd.DataFrame(SIGMA, index=index, columns=NAMES))
    assert_allclose(READERS[reader](pd.DataFrame(SIGMA, columns=NAMES)), READERS[reader](SIGMA))


def tridiagonal(p):
    return sparse.diags_array([0.4, 1.0, 0.4], offsets=[-1, 0, 1], shape=(p, p))


@pytest.mark.parametrize("reader", COVARIANCE_READERS)
def test_a_huge_sparse_covariance_is_refused_before_it_is_expanded(reader):
    huge = tridiagonal(200_000)
    tracemalloc.start()
    with pytest.raises(ValueError, match=r"320 GB.*may have 10000 columns"):
        READERS[reader](huge)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10**8


def test_a_huge_band_has_its_eigenvalues_in_any_order_of_the_variables():
    p = 200_000
    order = np.random.default_rng(0).permutation(p)
    huge = tridiagonal(p).tocsr()[order][:, order]
    spread = 0.8 * np.cos(np.pi / (p + 1))
    assert_allclose(bounds.extreme_eigenvalues(huge), [1 - spread, 1 + spread], atol=1e-14, rtol=0)
    discs = bounds.gershgorin(huge)
    assert_allclose([discs.lower, discs.upper], [0.2, 1.8])


def test_a_sparse_matrix_with_no_narrow_band_is_answered_or_refused(monkeypatch):
    half = sparse.random_array((1100, 1100), density=0.01, random_state=0)
    values = np.linalg.eigvalsh((half + half.T).toarray())
    assert_allclose(bounds.extreme_eigenvalues(half + half.T), values[[0, -1]], rtol=1e-12)
    for limit in "_MAX_BAND_WORK", "_MAX_LANCZOS_WORK":
        monkeypatch.setattr(f"lasso_witness._theory.bounds.eigenvalues.{limit}", 0)
    with pytest.raises(ValueError, match="gershgorin encloses them"):
        bounds.extreme_eigenvalues(tridiagonal(3000))
