"""The Gram matrix of coded columns (C1), and the eigenvalue bound that it gives (C2)."""

import math
from fractions import Fraction

import numpy as np
import pytest
from exact_view import GAMMA, covers, root
from numpy.testing import assert_allclose, assert_array_equal
from routes import spy

import lasso_witness as lw
from lasso_witness._model import operators
from lasso_witness._model.coded_gram import LEVELS, STRIP, _encode, add_coded_gram, coding_error
from lasso_witness._model.problem import read_problem
from lasso_witness._proof.floating import rough as bounds
from lasso_witness._proof.floating.rough import RoughSet, rough_bound
from lasso_witness._proof.verifier import Verifier
from lasso_witness._search import rough

pytestmark = pytest.mark.usefixtures("quiet_arithmetic")


def coded(columns):
    """Round weighted columns as (C1) says, with NumPy."""
    floor, strips = 2.0**-30 * np.linalg.norm(columns, axis=1), []
    for top in range(0, columns.shape[1], STRIP):
        strip = columns[:, top : top + STRIP]
        unit = np.maximum(np.linalg.norm(strip, axis=1), floor)[:, None] / LEVELS
        strips.append(np.rint(strip / unit) * unit)
    return np.hstack(strips)


def lower_gram(block, roots):
    out = np.zeros((len(block) + 3, len(block) + 3))
    add_coded_gram(block, roots, np.linalg.norm(block * roots, axis=1), out)
    return np.tril(out[: len(block), : len(block)])


@pytest.mark.parametrize("k", [1, 4, 7, 133])
@pytest.mark.parametrize("n", [1, 31, 33, 1024, 2100])
def test_the_gram_matrix_is_that_of_the_codes(n, k):
    rng = np.random.default_rng([n, k])
    block = rng.normal(size=(k, n)) * 10.0 ** rng.integers(-20, 20, (k, 1))
    block[0, 1:] = 0.0  # the largest code there is, and strips of nothing
    block[-1] = abs(block[-1, 0])  # every code errs in the same direction
    roots = np.r_[1.0, rng.random(n - 1)] if n % 2 else np.ones(n)
    columns = block * roots
    norm, near = np.linalg.norm(columns, axis=1), coded(columns)
    assert (np.linalg.norm(near - columns, axis=1) <= coding_error(n) * norm).all()
    sizes = np.outer(norm, norm)
    assert_allclose(lower_gram(block, roots) / sizes, np.tril(near @ near.T) / sizes, atol=1e-13)


def test_a_strip_whose_squares_underflow_cannot_overflow_its_codes():
    codes, units, ones = np.ones((1, 32), np.int16), np.zeros(1), np.ones(32)
    _encode(np.full((1, 32), 1e-170), 0, ones, ones[:1], np.empty(32), codes, units)
    assert units[0] == 2.0**-30 / LEVELS
    assert not codes.any()


@pytest.mark.parametrize("n", [1, 100, STRIP, 2**29])
def test_the_coding_error_covers_half_a_unit_in_every_row(n):
    assert covers(coding_error(n), root(min(n, STRIP)) / (2 * LEVELS) + Fraction(1, 2**40), grown=2)
    assert (LEVELS * GAMMA + root(STRIP) / 2) < 2**15


@pytest.mark.parametrize("shapes", [(5, 4, 8), (4, 3, 8), (4, 4, 3)])
def test_the_kernel_is_never_given_arrays_that_do_not_match(shapes):
    rows, columns, room = shapes
    with pytest.raises(ValueError, match="does not match"):
        add_coded_gram(np.ones((4, 4)), np.ones(rows), np.ones(columns), np.zeros((room, room)))


@pytest.mark.parametrize("tall", [False, True])
def test_a_rough_set_that_grows_holds_the_codes_and_the_ridge(tall, monkeypatch):
    monkeypatch.setattr(operators, "_TALL_ENTRIES", 0 if tall else math.inf)
    monkeypatch.setattr(bounds, "BLOCK_ENTRIES", 1)
    rng = np.random.default_rng(0)
    X, weights = rng.normal(size=(2500, 7)), rng.random(2500)
    scaled = read_problem(X, X[:, 0], sample_weight=weights, ridge=0.3).scaled
    working_set = RoughSet(scaled)
    for part in ([5, 1], [0, 2, 6]):
        working_set.add(np.array(part))
    near = coded(X.T[[5, 1, 0, 2, 6]] * np.sqrt(scaled.row_weight))
    expected = near @ near.T + np.diag(scaled.ridge[:5])
    assert_allclose(working_set.gram[:5, :5], expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize("share", [0.9, 3.9, 4.1, 1e4])
def test_the_bound_is_at_most_the_documented_one(share, monkeypatch):
    n, k = 64, 9
    working_set = RoughSet(read_problem(np.eye(n), np.ones(n)).scaled)
    of_codes = share * k * coding_error(n) ** 2
    monkeypatch.setattr(bounds, "eigenvalue_bound", lambda *_: of_codes)
    sigma = rough_bound(working_set, working_set.include(np.arange(k)), 0.1)
    assert (sigma > 0) == (share > 4)
    assert covers((root(of_codes) - root(k) * Fraction(coding_error(n))) ** 2, Fraction(sigma))


@pytest.mark.parametrize("seed", range(20))
def test_dependent_columns_get_no_bound_although_their_codes_are_independent(seed):
    X = np.random.default_rng(seed).integers(-(2**30), 2**30, (900, 4)).astype(float)
    X[:, 3] = X[:, 0] - X[:, 1] + X[:, 2]
    working_set = RoughSet(read_problem(X, X[:, 0]).scaled)
    places = working_set.include(np.arange(4))
    assert bounds.eigenvalue_bound(working_set, places, 0.1) > 0
    assert rough_bound(working_set, places, 0.1) == 0


@pytest.mark.parametrize("shape", [(1500, 1600), (6000, 210)], ids=["wide", "tall"])
@pytest.mark.parametrize("likeness", [0, 1 - 1e-3])
def test_a_rough_fit_is_the_plain_one(shape, likeness, monkeypatch):
    rng = np.random.default_rng(1)
    X = rng.normal(size=shape)
    X[:, 1] += likeness * (X[:, 0] - X[:, 1])
    y = X[:, :200] @ rng.uniform(2, 3, 200) + rng.normal(size=len(X))
    options = {"intercept": True, "penalty_weight": np.arange(shape[1]) > 1}
    with spy(rough.RoughSearch, "one") as tried, spy(Verifier, "decide") as plainly:
        fit = lw.lasso(X, y, 0.08, **options)
    assert (tried.called, plainly.called) == (True, likeness > 0)
    monkeypatch.setattr(rough, "LEAST_WORK", math.inf)
    plain = lw.lasso(X, y, 0.08, **options)
    assert fit.certificate.status == plain.certificate.status == "proved"
    assert_array_equal(fit.signs, plain.signs)
    assert (
        np.abs(fit.coef - plain.coef).max()
        <= fit.certificate.coef_error + plain.certificate.coef_error
    )
    assert_allclose(fit.dual, plain.dual, atol=1e-6)
