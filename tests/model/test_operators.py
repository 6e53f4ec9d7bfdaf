"""Dense and sparse storage give the same columns."""

import numpy as np
from numpy.testing import assert_allclose
from scipy import sparse

from lasso_witness._model.operators import as_operator


def test_a_shifted_sparse_block_can_be_an_operator():
    rng = np.random.default_rng(0)
    X, shift = rng.normal(size=(9, 4)) * (rng.random((9, 4)) < 0.6), np.array([0, 1.5, -2, 0])
    block = as_operator(sparse.csc_array(X)).gather(np.array([4, 2, 0]), shift)
    expected = np.column_stack([np.ones(9), X[:, 2] + 2, X[:, 0]])
    assert_allclose(as_operator(block.T).norms(), np.linalg.norm(expected, axis=0))
    assert_allclose(as_operator(block.T).maxima(), np.abs(expected).max(axis=0))
