import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_allclose
from scipy import sparse

from lasso_witness import bounds, norms

entries = st.integers(-40, 40).map(lambda value: value / 8)
matrices = arrays(float, array_shapes(min_dims=2, max_dims=2, max_side=6), elements=entries)
vectors = arrays(float, st.integers(1, 8), elements=entries)
seeds = st.integers(0, 10**6)
SLACK = 1 + 1e-12


@given(matrices)
def test_norms_match_numpy_for_dense_and_sparse(A):
    for form in (A, A.tolist(), sparse.csr_matrix(A), sparse.coo_array(A)):
        assert norms.induced_inf(form) == np.linalg.norm(A, np.inf)
        assert norms.max_entry(form) == np.abs(A).max()
        assert_allclose(norms.spectral(form), np.linalg.norm(A, 2), rtol=1e-12)


@pytest.mark.parametrize("unit", [1e-200, 1, 1e200])
def test_spectral_norm_of_a_large_sparse_matrix(unit):
    A = sparse.random_array((260, 230), density=0.03, rng=0)
    assert_allclose(norms.spectral(A * unit), unit * np.linalg.norm(A.toarray(), 2), rtol=1e-10)


@given(matrices, seeds)
def test_norm_inequalities(A, seed):
    k, inf = A.shape[1], norms.induced_inf(A)
    x = np.random.default_rng(seed).normal(size=k)
    assert np.abs(A @ x).max() <= inf * np.abs(x).max() * SLACK
    assert max(np.abs(A @ np.sign(row)).max() for row in A) == inf
    assert norms.max_entry(A) <= inf <= k * norms.max_entry(A)
    assert inf <= np.sqrt(k) * norms.spectral(A) * SLACK


@given(matrices, seeds)
def test_product_inequalities(A, seed):
    B = np.random.default_rng(seed).normal(size=(A.shape[1],) * 2)
    found = bounds.product_bounds(A, B)
    assert_allclose(found["exact"], np.linalg.norm(A @ B, np.inf))
    assert found["exact"] <= min(found["induced"], found["lecture"]) * SLACK
    assert found["induced"] <= found["max_entry"] * SLACK
    assert bounds.product_bounds(sparse.csr_array(A), B) == pytest.approx(found)


@given(vectors, seeds)
def test_subgradient_inequality_and_norm_duality(w, seed):
    rng = np.random.default_rng(seed)
    z, v = rng.uniform(*norms.subdifferential(w)), rng.normal(size=len(w))
    assert norms.subdifferential_distance(w, z) == 0
    assert z @ w == np.abs(w).sum()
    assert np.abs(v).sum() >= np.abs(w).sum() + z @ (v - w) - 1e-12


@given(vectors, st.integers(1, 24))
def test_soft_threshold_is_the_proximal_map(v, eighths):
    w = norms.soft_threshold(v, eighths / 8)
    assert norms.subdifferential_distance(w, (v - w) / (eighths / 8)) == 0


@given(vectors, st.floats(0, 12))
def test_projection_satisfies_the_variational_inequality(v, radius):
    w = norms.project_l1_ball(v, radius)
    assert np.abs(w).sum() <= radius * SLACK + 1e-300
    assert radius * np.abs(v - w).max() <= (v - w) @ w + 1e-12


def test_projection_keeps_a_radius_far_below_the_entries():
    assert norms.project_l1_ball([1e20, -1e20, 3], 1).tolist() == [0.5, -0.5, 0]


def test_soft_threshold_keeps_the_shape():
    assert norms.soft_threshold(3, 1) == 2
    assert norms.soft_threshold([[3, -3], [0, 1]], 1).tolist() == [[2, -2], [0, 0]]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: norms.induced_inf([1, 2]), "matrix must have rows and columns"),
        (lambda: norms.spectral([[np.nan]]), "missing value"),
        (lambda: norms.soft_threshold([1], -1), "threshold must be zero or positive"),
        (lambda: norms.project_l1_ball([1], -1), "radius must be zero or positive"),
        (lambda: norms.subdifferential_distance([1], [1, 2]), "dual has 2 entries"),
        (lambda: bounds.product_bounds([[1, 2]], [[1]]), r"B must have shape \(2, 2\)"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()
