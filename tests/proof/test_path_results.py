"""What a user reads off a path, near the ends of its proof and of the floats."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from oracle import Oracle

import lasso_witness as lw
from lasso_witness._fits import constrained
from lasso_witness._proof.path.interpolation import Position


def gaussian():
    rng = np.random.default_rng(0)
    return rng.normal(size=(6, 3)), rng.normal(size=6)


def without_noise():
    X = np.random.default_rng(0).normal(size=(6, 4))
    return X, X[:, :2] @ [1.1, -0.7]


def test_a_mixture_that_underflows_keeps_its_signs():
    rows = np.array([[0, -1, 0], [1, 0, 0]]) * math.ulp(0)
    assert_array_equal(np.sign(Position(0, 1, 0.5, 0.5).blend(rows)), [1, -1, 0])


def test_nothing_is_read_silently_off_the_proved_path():
    path = lw.homotopy(*without_noise())
    with pytest.warns(lw.UndecidedWarning, match="not proved"):
        path.at(path.proved_down_to / 2)
    path = lw.homotopy([[1]], [2], lam_min=1)
    for read, value in ((path.at, 0.5), (path.at_radius, 1.5)):
        with pytest.raises(ValueError, match="beyond this path"):
            read(value)


@pytest.mark.parametrize("radius", [1e-300, 0.1, 0.3])
def test_a_constrained_fit_is_certified_with_its_own_coefficients(radius, monkeypatch):
    X, y = gaussian()
    # Ending a little inside the ball moves the coefficients by more than any rounding.
    into_ball = constrained._Ball._into_ball
    monkeypatch.setattr(constrained._Ball, "_into_ball", lambda *a: into_ball(*a) * (1 - 1e-11))
    fit = lw.constrained_lasso(X, y, radius)
    assert 0 < np.abs(fit.coef).sum() <= radius
    if "within the errors" not in fit.certificate.reason:
        oracle = Oracle(X, y, fit.lam)
        assert oracle.allows(fit.coef)
        assert oracle.distance(fit.coef) <= fit.certificate.coef_error


@pytest.mark.parametrize(("lam", "coef"), [(2.0, [2.0, 0.0]), (0.5, [1.5, -1.5])])
def test_a_wrong_estimate_of_the_penalty_is_not_confirmed(lam, coef, monkeypatch):
    # The first is a solution of another norm. The second has the right norm, but is no solution.
    monkeypatch.setattr(constrained._Ball, "_estimate", lambda _: (lam, np.array(coef), 0.0))
    fit = lw.constrained_lasso([[2, 0], [0, 2]], [6, -2], radius=3)
    assert_allclose([*fit.coef, fit.lam], [2.5, -0.5, 1])


def test_a_least_squares_end_that_is_not_proved_says_so():
    X, y = without_noise()
    fit = lw.constrained_lasso(X, y, math.inf)
    assert 0 < fit.proved_down_to == lw.homotopy(X, y).proved_down_to
    assert "rounding" in repr(fit)
    fit = lw.constrained_lasso(*gaussian(), math.inf)
    assert fit.proved_down_to == 0
    assert "rounding" not in repr(fit)


@pytest.mark.parametrize("unit", [2.0**-600, 2.0**600])
def test_weights_and_scales_whose_product_is_no_float(unit):
    X, y = gaussian()
    plain = lw.constrained_lasso(X, y, 0.25, standardize=True)
    options = {"standardize": True, "penalty_weight": [unit] * 3}
    fit = lw.constrained_lasso(X * unit, y, 0.25 * unit, **options)
    assert_allclose([*fit.coef * unit, fit.lam * unit], [*plain.coef, plain.lam])
    assert_allclose(lw.homotopy(X * unit, y, **options).at_radius(0.25 * unit) * unit, plain.coef)


def test_norms_beyond_the_floats():
    X, y = np.eye(3), [1.5e308, 1.4e308, 1e307]
    path = lw.homotopy(X, y)
    assert_allclose(path.at_radius(math.inf), y)
    assert_allclose(lw.constrained_lasso(X, y, math.inf).coef, y)
    with pytest.raises(ValueError, match="norms on the path are beyond the range"):
        path.at_radius(1e308)
    with pytest.raises(ValueError, match="norms on the path are beyond the range"):
        lw.constrained_lasso(X, y, 1e308)


def test_rows_of_tiny_weight_are_not_taken_for_rounding():
    path = lw.homotopy([[0], [1]], [0, 1], sample_weight=[1, 2.0**-900])
    assert (path.at(0)[0], path.proved_down_to) == (1, 0)
