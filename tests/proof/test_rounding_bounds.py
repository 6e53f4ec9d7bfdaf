"""Each bound of the floating-point tier against the exact quantity that it claims to bound.

Ordinary problems clear the bounds by a mile, so these feed the tier poor candidates and
ill-conditioned data, where a missing term would show.
"""

from fractions import Fraction

import numpy as np
import pytest
from exact_view import ExactView, awkward, gamma
from oracle import clear_column, dot, fractions, sign

from lasso_witness._model import operators
from lasso_witness._model.problem import read_problem
from lasso_witness._proof.floating import working_set as working_sets
from lasso_witness._proof.floating.basis import eigenvalue_bound, eigenvalue_bounds
from lasso_witness._proof.floating.cholesky import cholesky, square_buffer
from lasso_witness._proof.floating.enclosure import dual_bounds, enclose, objection, residual_error
from lasso_witness._proof.floating.rough import RoughSet, rough_bound
from lasso_witness._proof.floating.squared import SquaredTier
from lasso_witness._proof.floating.working_set import WorkingSet

pytestmark = pytest.mark.usefixtures("quiet_arithmetic")


def positive_definite(matrix):
    rows = [list(row) for row in matrix]
    for i in range(len(rows)):
        if rows[i][i] <= 0:
            return False
        clear_column(rows, i)
    return True


def is_eigenvalue_bound(view, used, sigma):
    lowered = view.hessian(used)
    for place, j in enumerate(used):
        lowered[place][place] -= Fraction(sigma) * view.N[j] ** 2
    return positive_definite(lowered)


@pytest.fixture
def strips_of_four_rows(monkeypatch):
    """Take any dense X for tall, and read it in strips that are shorter for more columns."""
    monkeypatch.setattr(operators, "_TALL_ENTRIES", 0)
    monkeypatch.setattr(operators, "_TALL_RATIO", 0)
    monkeypatch.setattr(operators, "BLOCK_ENTRIES", 16)
    monkeypatch.setattr(working_sets, "LEAST_STRIP", 4)


def check_every_bound(seed, rough=False):
    rng, view, lam, signs = awkward(seed)
    scaled, N, used = view.scaled, view.N, list(signs)
    working_set = (RoughSet if rough else WorkingSet)(scaled)
    for part in ([0, 3], [1, 2, 4]):  # columns 5 and 6 stay outside
        working_set.add(np.array(part))
    assert all(view.hessian([j])[0][0] <= N[j] ** 2 for j in range(scaled.width))  # (F1)
    if not rough:
        columns = working_set.columns.tolist()
        for (a, b), entry in np.ndenumerate(np.array(view.hessian(columns))):  # (F3)
            error = abs(Fraction(working_set.gram[a, b]) - entry)
            assert error <= gamma(scaled.n) * N[columns[a]] * N[columns[b]]

    bound = rough_bound if rough else eigenvalue_bound
    sigma = bound(working_set, working_set.include(np.array(used)), rng.random())
    if sigma == 0:
        norm = scaled.norm[used]
        correlations = np.array(view.hessian(used), dtype=float) / np.outer(norm, norm)
        assert np.linalg.eigvalsh(correlations)[0] < (1e-5 if rough else 1e-11)
        return False
    assert is_eigenvalue_bound(view, used, sigma)  # (T1)

    exact = view.solve(lam, signs)
    for blur in (0, 1e-12, 1e-3):
        near = {j: Fraction(float(w) * (1 + blur * rng.normal())) for j, w in exact.items()}
        claim = view.claim(working_set, lam, signs, near)
        check_evaluation(view, claim.point, near)
        check_enclosure(view, claim, enclose(scaled, claim, np.array([sigma])), exact, near)
    return True


def check_evaluation(view, point, coefs):
    computed = fractions(point.residuals[0])
    error = [a - b for a, b in zip(view.residual(coefs), computed, strict=True)]
    assert view.norm(error) <= residual_error(view.scaled, point)[0]  # (F4)
    assert view.norm(computed) <= point.residual_norm[0]
    allowed = Fraction(view.scaled.product_error * point.residual_norm[0])
    for j, product in enumerate(fractions(view.scaled.correlate(point.residuals)[0])):  # (F2)
        assert abs(view.inner(view.A[j], computed) - product) <= allowed * view.N[j]


def check_enclosure(view, claim, enclosure, exact, rough):
    point, N, signs = claim.point, view.N, claim.signed_support()
    gaps = [(w - rough[j]) * N[j] for j, w in exact.items()]
    assert dot(gaps, gaps) <= Fraction(enclosure.coef_radius[0]) ** 2  # (T3)
    residual, radius = view.residual(exact), Fraction(enclosure.dual_radius[0])
    for j, product in zip(point.columns, fractions(point.products[0]), strict=True):
        assert abs(view.inner(view.A[j], residual) - product) <= radius * N[j]

    wrong = {j for j, z in signs.items() if z and sign(exact[j]) != z}
    assert not (wrong and enclosure.signs_hold[0])  # (T4)
    lam = Fraction(point.lams[0])
    sizes = {j: view.size(j, view.dual(j, residual, lam)) for j in (3, 5, 6)}
    upper = dual_bounds(view.scaled, point, enclosure.dual_radius)
    assert all(size <= upper[j] for j, size in sizes.items())  # (T5)
    assert enclosure.margin[0] <= 1 - max(sizes.values())
    if found := objection(view.scaled, claim, enclosure):  # (T7)
        assert wrong >= set(found.wrong_signs)
        for j, wanted in found.violations.items():
            assert sizes[j] > 1
            assert wanted == sign(view.dual(j, residual, lam))


@pytest.mark.parametrize("seed", range(90))
def test_every_bound_holds_exactly(seed):
    check_every_bound(seed)


def test_every_bound_holds_with_a_rough_gram_matrix():
    assert sum(check_every_bound(seed, rough=True) for seed in range(200, 260)) >= 15


@pytest.mark.usefixtures("strips_of_four_rows")
@pytest.mark.parametrize("rough", [False, True])
def test_every_bound_holds_where_rows_are_streamed(rough):
    dense = [seed for seed in range(100, 124) if seed % 3 != 2]
    assert sum(check_every_bound(seed, rough) for seed in dense) >= len(dense) / 4


@pytest.mark.parametrize("seed", range(40))
def test_exactly_dependent_columns_get_no_eigenvalue_bound(seed):
    X = np.random.default_rng(seed).integers(-(2**40), 2**40, (30, 6)).astype(float)
    X[:, 5] = X[:, 0] - X[:, 1] + X[:, 2]
    working_set = WorkingSet(read_problem(X, X[:, 0]).scaled)
    assert eigenvalue_bound(working_set, working_set.include(np.arange(6)), 0.1) == 0


def test_an_eigenvalue_bound_that_supports_share_holds_for_each():
    X = np.random.default_rng(0).normal(size=(9, 4))
    X[:, 3] = X[:, 0] + 1e-4 * X[:, 3]
    view = ExactView(X, X[:, 0])
    working_set = WorkingSet(view.scaled)
    working_set.add(np.arange(4))
    supports = np.array([[1, 0, 0, 0], [1, 1, 0, 0], [1, 1, 1, 0], [1, 0, 0, 1]], dtype=bool)
    for support, sigma in zip(supports, eigenvalue_bounds(working_set, supports, 0.5), strict=True):
        assert sigma > 0
        assert is_eigenvalue_bound(view, np.flatnonzero(support).tolist(), sigma)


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


def test_cholesky_refuses_a_buffer_without_room_for_whole_registers():
    with pytest.raises(ValueError, match="no room"):
        cholesky(np.eye(3), np.arange(3), np.ones(3), np.zeros(3), np.empty((3, 3)))


def test_newton_steps_are_enclosed_afresh():
    view = ExactView(np.array([[1.0, 1], [1, 2], [1, 4]]), [3, 5, 11])
    tier, signs, lam = SquaredTier(view.scaled), {0: 1, 1: 1}, Fraction(1, 64)
    exact = view.solve(lam, signs)
    claim, _, enclosure = tier.prepare(view.claim(tier.working_set, lam, signs, {0: 9, 1: 9}))
    gaps = [(exact[j] - w) * view.N[j] for j, w in enumerate(fractions(claim.point.coefs[0]))]
    assert dot(gaps, gaps) <= Fraction(enclosure.coef_radius[0]) ** 2 < 1e-20
