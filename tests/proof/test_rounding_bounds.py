"""Each bound of the floating-point tier against the exact quantity that it claims to bound.

Ordinary problems clear the bounds by a mile, so these feed the tier poor candidates and
ill-conditioned data, where a missing term would show.
"""

from fractions import Fraction

import numpy as np
import pytest
from oracle import clear_column, dot, fractions, solve
from scipy import sparse

from lasso_witness._model.problem import read_problem
from lasso_witness._model.scaled import FloatProblem
from lasso_witness._proof.floating import enclosure as rounding
from lasso_witness._proof.floating.cholesky import cholesky, square_buffer
from lasso_witness._proof.floating.working_set import WorkingSet


def setting(seed):
    """Return a working set on all columns, with the exact A, y and weights that it stands for."""
    rng = np.random.default_rng(seed)
    n, p = 14, 5
    X = rng.normal(size=(n, p)) * (rng.random((n, p)) < 0.8)
    X[:, 1] = X[:, 0] + 10.0 ** -rng.integers(0, 8) * X[:, 1]
    intercept = bool(rng.integers(2))
    X = (X + intercept * rng.choice([0, 3, 100, 1e9], p)) * 10.0 ** rng.integers(-6, 7, p)
    weights = rng.random(n) if rng.integers(2) else None
    stored = [X, np.asfortranarray(X), sparse.csc_array(X)][seed % 3]
    y, ridge = rng.normal(size=n) + 50 * intercept, rng.choice([0, 0, 1e-9])
    floats = FloatProblem(read_problem(stored, y, intercept, False, None, weights, ridge))
    working_set = WorkingSet(floats)
    for part in np.array_split(np.arange(floats.width), 2):
        working_set.add(part)
    shift = fractions(floats.shift if intercept else np.zeros(p))
    A = [[x - shift[j] for x in fractions(X[:, j])] for j in range(p)] + [[1] * n] * intercept
    s = fractions(np.ones(n) if weights is None else floats.weights)
    ridges = [sum(s) * Fraction(ridge)] * p + [0] * intercept
    hessian = [[inner(s, a, b) for b in A] for a in A]
    for j, value in enumerate(ridges):
        hessian[j][j] += value
    return rng, working_set, A, [v - Fraction(floats.y_shift) for v in fractions(y)], s, hessian


def inner(s, a, b):
    return dot([weight * x for weight, x in zip(s, a, strict=True)], b)


def positive_definite(matrix):
    rows = [list(row) for row in matrix]
    for i in range(len(rows)):
        if rows[i][i] <= 0:
            return False
        clear_column(rows, i)
    return True


@pytest.mark.parametrize("seed", range(90))
def test_every_bound_holds_exactly(seed):
    rng, working_set, A, y, s, hessian = setting(seed)
    floats = working_set.floats
    norm = fractions(floats.norm)
    assert all(hessian[j][j] <= norm[j] ** 2 for j in range(floats.width))

    basis = np.arange(floats.width) != 3
    used = np.flatnonzero(basis).tolist()
    sigma = rounding.smallest_eigenvalue(working_set, basis, rng.random())
    if sigma == 0:
        scaled = np.array(hessian, dtype=float) / np.outer(floats.norm, floats.norm)
        assert np.linalg.eigvalsh(scaled[np.ix_(used, used)])[0] < 1e-11
        return
    lowered = [
        [hessian[i][j] - (i == j) * Fraction(sigma) * norm[j] ** 2 for j in used] for i in used
    ]
    assert positive_definite(lowered)

    lam, signs = 10.0 ** rng.integers(-9, 0), rng.choice([-1.0, 1.0], floats.width)
    signs *= basis & floats.penalised
    right = [inner(s, A[j], y) - int(signs[j]) * Fraction(lam) * sum(s) for j in used]
    exact = solve([[hessian[i][j] for j in used] for i in used], right)
    residual = [y[i] - dot(exact, [A[j][i] for j in used]) for i in range(floats.n)]
    for blur in (0, 1e-12, 1e-3):
        coef = np.zeros(floats.width)
        coef[used] = np.array(exact, dtype=float) * (1 + blur * rng.normal(size=len(used)))
        point = working_set.evaluate(np.array([lam]), coef[None])
        enclosure = rounding.enclose(floats, point, basis[None], signs[None], np.array([sigma]))
        gaps = [(w - Fraction(coef[j])) * norm[j] for j, w in zip(used, exact, strict=True)]
        assert dot(gaps, gaps) <= Fraction(enclosure.coef_radius[0]) ** 2
        for j, product in enumerate(fractions(point.products[0])):
            assert abs(inner(s, A[j], residual) - product) <= enclosure.dual_radius[0] * norm[j]
        assert enclosure.margin[0] <= 1 - abs(inner(s, A[3], residual)) / (Fraction(lam) * sum(s))


@pytest.mark.parametrize("seed", range(40))
def test_exactly_dependent_columns_get_no_eigenvalue_bound(seed):
    X = np.random.default_rng(seed).integers(-(2**40), 2**40, (30, 6)).astype(float)
    X[:, 5] = X[:, 0] - X[:, 1] + X[:, 2]
    working_set = WorkingSet(FloatProblem(read_problem(X, X[:, 0], False, False, None, None, 0)))
    working_set.add(np.arange(6))
    assert rounding.smallest_eigenvalue(working_set, np.ones(6, dtype=bool), 0.1) == 0


@pytest.mark.parametrize("k", [1, 3, 8, 13, 300, 1030])
def test_cholesky_matches_lapack_and_skips_a_dependent_column(k):
    rng = np.random.default_rng(k)
    A = rng.normal(size=(2 * k + 5, k + 2))
    places = rng.permutation(k + 2)[: k + 1]
    A[:, places[k // 2 + 1]] = A[:, places[0]]
    gram, factor = A.T @ A, square_buffer(k + 1)
    diagonal = gram.diagonal()[places]
    kept = np.flatnonzero(cholesky(gram, places, diagonal, 1e-9 * diagonal, factor) > 0)
    assert set(range(k + 1)) - set(kept) == {k // 2 + 1}
    expected = np.linalg.cholesky(gram[np.ix_(places[kept], places[kept])], upper=True)
    np.testing.assert_allclose(np.triu(factor[np.ix_(kept, kept)]), expected, atol=1e-10)
