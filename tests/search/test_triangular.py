"""The search's own triangular solves and shortlist, against SciPy's and a plain sort."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import solve_triangular

from lasso_witness._model.jit import Count, InMatrix, OutVector, kernel
from lasso_witness._model.problem import read_problem
from lasso_witness._proof.floating.cholesky import square_buffer
from lasso_witness._search.shortlist import most_promising
from lasso_witness._search.triangular import backward, forward, work_vector


@kernel(reorder=True)
def solve_both(factor: InMatrix, k: Count, first: OutVector, second: OutVector) -> None:
    forward(factor, k, first)
    backward(factor, k, second)


@pytest.mark.parametrize("k", [*range(1, 20), 31, 32, 33, 70])
def test_solves_ignore_whatever_stands_beside_the_factor(k):
    rng = np.random.default_rng(k)
    upper, right = np.triu(rng.normal(size=(k, k))) + 6 * np.eye(k), rng.normal(size=k)
    factor, first, second = square_buffer(k), work_vector(k), work_vector(k)
    factor[:] = first[:] = second[:] = np.nan
    factor[np.triu_indices(k)], first[:k], second[:k] = upper[np.triu_indices(k)], right, right
    solve_both(factor, k, first, second)
    assert_allclose(first[:k], solve_triangular(upper, right, trans="T"), atol=1e-13)
    assert_allclose(second[:k], solve_triangular(upper, right), atol=1e-13)


@pytest.mark.parametrize("room", [0, 1, 7, 30, 99])
@pytest.mark.parametrize("tied", [False, True])
def test_the_shortlist_holds_the_largest_gains(room, tied):
    rng = np.random.default_rng(room)
    X = np.ones((2, 60)) if tied else rng.normal(size=(2, 60))
    scaled = read_problem(X, [1, 2]).scaled
    size = rng.integers(4, size=60) * 1.0 if tied else 3 * rng.random(60)
    chosen, wanted = most_promising(scaled, size, 0.9, room), np.flatnonzero(size > 0.9)
    gains = (size - 1) * scaled.l1_weight / scaled.norm
    assert_array_equal(chosen, np.intersect1d(chosen, wanted))
    assert_allclose(np.sort(gains[chosen]), np.sort(gains[wanted])[::-1][:room][::-1])
