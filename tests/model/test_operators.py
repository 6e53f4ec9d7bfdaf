"""Dense and sparse storage give the same columns."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from lasso_witness._model import operators
from lasso_witness._model.operators import as_operator


def test_a_shifted_sparse_block_can_be_an_operator():
    rng = np.random.default_rng(0)
    X, shift = rng.normal(size=(9, 4)) * (rng.random((9, 4)) < 0.6), np.array([0, 1.5, -2, 0])
    block = as_operator(sparse.csc_array(X)).gather(np.array([4, 2, 0]), shift)
    expected = np.column_stack([np.ones(9), X[:, 2] + 2, X[:, 0]])
    assert_allclose(as_operator(block.T).norms(), np.linalg.norm(expected, axis=0))
    assert_allclose(as_operator(block.T).maxima(), np.abs(expected).max(axis=0))


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("n", [1, 3, 4, 17, 70, 513, 1100])
@pytest.mark.parametrize("p", [1, 2, 7, 8, 45])
def test_the_dense_kernels_are_exact_on_integers(order, n, p, monkeypatch):
    monkeypatch.setattr(operators, "_LEAST_GRAM_ENTRIES", 0)
    rng = np.random.default_rng([n, p])
    whole = rng.integers(-(2**15), 2**15, (n, p))  # too long for single precision to square
    X = as_operator(whole.astype(float, order=order))
    weights, vector = rng.integers(0, 9, n), rng.integers(-99, 99, n)
    for given, counted in ((None, np.ones(n, int)), (weights.astype(float), weights)):
        squares, products = X.survey(given, vector.astype(float))
        assert_array_equal(squares, counted @ whole**2)
        assert_array_equal(products, vector @ whole)

    for count in {0, p // 5, p}:
        coef = rng.integers(1, 99, p) * rng.choice([-1, 1], p) * (rng.permutation(p) < count)
        assert_array_equal(X.combine(coef[None].astype(float))[0], whole @ coef)
        # Beside a large mean, only shifting each entry first keeps the sum exact.
        shift, order_used = rng.integers(-99, 99, p), rng.permutation(p + 1)
        moved = as_operator((whole + 2**50).astype(float, order=order))
        coefs = np.append(coef, 7.0)[None, order_used]
        fitted = moved.combine_shifted(order_used, shift + 2.0**50, coefs)
        assert_array_equal(fitted, [(whole - shift) @ coef + 7])

    columns = rng.permutation(p)[: max(1, p - 1)]
    for rows in (slice(None), slice(n // 2, n + 5)):
        block, expected = X.gather(columns, None, rows), whole[rows][:, columns].T
        assert_array_equal(block, expected)
        gram = np.full((len(columns),) * 2, np.nan)
        for factor, left in ((1, block), (3, 3 * block)):
            X.cross(left, block, gram)
            assert_array_equal(gram, factor * expected @ expected.T)


@pytest.mark.parametrize("fill", [0.02, 0.3, 1])
@pytest.mark.parametrize(("n", "p"), [(1, 1), (9, 3), (8, 20), (70, 45)])
def test_the_sparse_kernels_are_exact_on_integers(n, p, fill):
    rng = np.random.default_rng([n, p])
    whole = rng.integers(-(2**15), 2**15, (n, p)) * (rng.random((n, p)) < fill)
    X = as_operator(sparse.csc_array(whole.astype(float)))
    weights, vector = rng.integers(0, 9, n), rng.integers(-99, 99, n)
    for given, counted in ((None, np.ones(n, int)), (weights.astype(float), weights)):
        squares, products = X.survey(given, vector.astype(float))
        assert_array_equal(squares, counted @ whole**2)
        assert_array_equal(products, vector @ whole)
    assert_array_equal(X.correlate(vector[None].astype(float)), [vector @ whole])

    shift, chosen = rng.integers(-2, 3, p).astype(float), rng.permutation(p + 1)
    block = X.gather(chosen, shift)
    assert_array_equal(block.toarray(), np.c_[whole - shift, np.ones(n)].T[chosen])
    assert sparse.csr_array(
        (block.data, block.indices, block.indptr), (p + 1, n)
    ).has_sorted_indices

    left, right = rng.permutation(p), rng.permutation(p)[: max(1, p // 2)]
    out = np.full((p + 2, p + 2), np.nan)[1:-1, : len(right)]
    X.cross(X.gather(left, None), X.gather(right, None), out)
    assert_array_equal(out, whole[:, left].T @ whole[:, right])
    with pytest.raises(ValueError, match="do not match"):
        X.cross(X.gather(left, None), X.gather(right, None), out[1:])


def test_a_huge_sparse_entry_shows_in_its_own_column_alone():
    X, weights = np.ones((6, 5)), np.ones(6)
    X[0, 1], weights[0] = 1e200, 0.0
    squares = as_operator(sparse.csc_array(X)).survey(weights, weights)[0]
    assert_array_equal(squares, [5, np.nan, 5, 5, 5])


@pytest.mark.parametrize("order", ["C", "F"])
def test_a_column_past_the_last_is_refused(order):
    with pytest.raises(IndexError):
        as_operator(np.ones((5, 3), order=order)).gather(np.array([3]), None)


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("row", range(6))
def test_a_huge_entry_shows_in_a_row_of_no_weight(order, row):
    X, weights = np.ones((6, 5), order=order), np.ones(6)
    X[row, 4], weights[row] = 1e200, 0.0
    squares = as_operator(X).survey(weights, weights)[0]
    assert_array_equal(squares, [5, 5, 5, 5, np.nan])
