"""Columns that are held positive or held at zero, and offsets, against closed forms and peers."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from problems import correlated
from scipy import sparse
from scipy.optimize import nnls
from sklearn.linear_model import Lasso

import lasso_witness as lw

X4, Y4 = 2 * np.eye(4), [6, -4, 8, 1]
SHAPES = [(40, 15), (150, 1500), (12000, 100)]  # the small, the scouted and the tall route


def test_an_infinite_weight_excludes_a_column():
    options = {"penalty_weight": [1, 1, math.inf, 1]}
    fit = lw.lasso(X4, Y4, 0.5, **options)
    assert_array_equal(fit.coef, [2.5, -1.5, 0, 0])
    assert (fit.certificate.status, fit.certificate.unique) == ("proved", True)
    assert lw.lam_max(X4, Y4, **options) == 3
    assert "infinite penalty_weight" in lw.certify(X4, Y4, 0.5, [1, -1, 1, 0], **options).reason


def test_an_excluded_constant_need_not_be_standardised():
    X = np.column_stack([np.ones(4), [1, -1, 1, -1]])
    fit = lw.lasso(X, [3, -3, 3, -3], 1, standardize=True, penalty_weight=[math.inf, 1])
    assert_array_equal(fit.coef, [0, 2])


def test_positive_thresholds_on_one_side():
    assert_array_equal(lw.lasso(X4, Y4, 0.25, positive=True).coef, [2.75, 0, 3.75, 0.25])
    fit = lw.lasso(X4, Y4, 1, positive=[True, False, True, True])
    assert_array_equal(fit.coef, [2, -1, 3, 0])
    assert lw.lam_max(X4, [-6, -4, 2, 0], positive=True) == 1
    assert lw.lam_max(X4, [-6, -4, -2, 0], positive=True) == 0
    assert "positive rules out" in lw.certify(X4, Y4, 1, fit, positive=True).reason


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("shape", SHAPES)
def test_positive_matches_scikit_learn(shape, store):
    X, y = correlated(np.random.default_rng(0), *shape)
    lams = lw.lam_max(X, y, intercept=True, positive=True) / np.array([3, 30])
    path = lw.lasso_path(store(X), y, lams, intercept=True, positive=True)
    for fit in (path[0], lw.lasso(store(X), y, lams[1], intercept=True, positive=True)):
        peer = Lasso(fit.lam, positive=True, tol=1e-13, max_iter=10**5).fit(X, y)
        assert fit
        assert_array_equal(fit.signs, np.sign(peer.coef_))
        assert_allclose(fit.coef, peer.coef_, atol=1e-8)
        assert fit.dual.min() < -1


def test_positive_with_no_penalty_is_non_negative_least_squares():
    X, y = correlated(np.random.default_rng(1), 300, 120)
    fit = lw.lasso(X, y, 1, positive=True, penalty_weight=np.zeros(120))
    assert fit
    assert_allclose(fit.coef, nnls(X, y)[0], atol=1e-10)


def test_opposite_positive_columns_of_no_cost_have_unbounded_ranges():
    options = {"positive": True, "penalty_weight": [0, 0]}
    ranges = lw.coefficient_ranges([[1, -1]], [2], 1, **options)
    assert_array_equal([ranges.lower, ranges.upper], [[2, 0], [math.inf] * 2])
    assert lw.certify([[1, -1]], [2], 1, [5, 3], **options)
    assert not lw.certify([[1, -1]], [2], 1, [0, 3], **options)


@pytest.mark.parametrize("shape", SHAPES)
def test_excluding_columns_is_dropping_them(shape):
    rng = np.random.default_rng(2)
    (X, y), kept = correlated(rng, *shape), rng.random(shape[1]) < 0.6
    fit = lw.lasso(X, y, 0.02, intercept=True, penalty_weight=np.where(kept, 1, math.inf))
    assert_allclose(fit.coef[kept], lw.lasso(X[:, kept], y, 0.02, intercept=True).coef, atol=1e-10)
    assert not fit.coef[~kept].any()


def test_an_offset_is_subtracted_exactly():
    # Rounded, 1 + 2**-60 would be 1, which is on the boundary and selects nothing.
    assert lw.lasso([[1]], [1], 1, offset=[-(2.0**-60)]).coef[0] == 2.0**-60
    assert lw.lam_max([[1]], [1], offset=[-(2.0**-60)]) == math.nextafter(1, 2)


@pytest.mark.parametrize("bad", [[0, 1, 2, 1], [True, False], "yes"])
def test_a_bad_mask_is_named(bad):
    with pytest.raises((TypeError, ValueError), match="positive"):
        lw.lasso(X4, Y4, 1, positive=bad)
