"""The logistic, Poisson and Huber losses, and a user's own, through the public functions."""

import math
from fractions import Fraction

import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.linear_model import LogisticRegression

import lasso_witness as lw
from lasso_witness.losses import Huber, Logistic, Poisson, Squared

LOSSES = [Logistic(), Poisson(), Huber(0.5)]
L1 = {"penalty": "l1"} if LogisticRegression().l1_ratio is None else {"l1_ratio": 1}


class Own:
    """A built-in loss in disguise, so that the proved fit is the reference."""

    def __init__(self, loss):
        self.value, self.gradient, self.hessian = loss.value, loss.gradient, loss.hessian


def problem(loss, n=40, p=6):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, p))
    signal = X[:, :3] @ [1, -1, 0.5]
    if loss == Logistic():
        return X, 1.0 * (signal + rng.logistic(size=n) > 0)
    return X, rng.poisson(np.exp(signal)) if loss == Poisson() else signal + rng.standard_t(2, n)


def every_option(n=40):
    rng = np.random.default_rng(1)
    return {
        "intercept": True,
        "standardize": True,
        "penalty_weight": [1, 2, 0, np.inf, 1, 1],
        "sample_weight": rng.integers(3, size=n),
        "ridge": 0.01,
        "positive": np.arange(6) > 3,
        "offset": rng.normal(size=n) / 3,
    }


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("options", [{}, every_option()], ids=["plain", "every option"])
def test_your_own_loss_gives_the_proved_answers_without_a_certificate(loss, options):
    X, y = problem(loss)
    top = lw.lam_max(X, y, loss=loss, **options)
    lams = top * np.array([0.1, 2, 0.5, 0.1])
    proved = lw.lasso_path(X, y, lams, loss=loss, **options)
    for A in (X, sparse.csr_array(X)):
        assert_allclose(lw.lam_max(A, y, loss=Own(loss), **options), top, rtol=1e-9)
        path = lw.lasso_path(A, y, lams, loss=Own(loss), **options)
        fits = [*path, lw.lasso(A, y, lams[2], loss=Own(loss), **options)]
        for fit, expected in zip(fits, [*proved, proved[2]], strict=True):
            assert expected
            assert fit.certificate is None
            assert_array_equal(fit.signs, expected.signs)
            for name in ("coef", "intercept", "objective", "dual", "lam"):
                assert_allclose(getattr(fit, name), getattr(expected, name), atol=1e-7)
        for result in (path, fits[-1]):
            assert not result
            assert "not proved" in repr(result)


def test_nothing_is_proved_about_your_own_loss():
    X, y = problem(Logistic())
    with pytest.raises(ValueError, match="Nothing can be proved for the loss Own"):
        lw.certify(X, y, 0.1, np.zeros(6), loss=Own(Logistic()))
    with pytest.raises(ValueError, match="Nothing can be proved for the loss Own"):
        lw.coefficient_ranges(X, y, 0.1, loss=Own(Logistic()))


@pytest.mark.parametrize("loss", [*LOSSES, Own(Huber(0.5))])
def test_the_default_grid_starts_where_the_first_column_enters(loss):
    X, y = problem(loss, p=4)
    path = lw.lasso_path(X, y, loss=loss, intercept=True)
    assert bool(path) != isinstance(loss, Own)
    assert_allclose(path.lams[-1] / path.lams[0], 1e-3)
    assert not path.coefs[0].any()
    assert path.coefs[1].any()


@pytest.mark.parametrize("loss", [Logistic(), Poisson()])
def test_lam_max_is_the_exact_value_rounded_upward(loss):
    X, y = problem(loss)
    mean = Fraction(int(y.sum()), len(y))
    exact = max(
        abs(sum(Fraction(x) * (int(t) - mean) for x, t in zip(column, y, strict=True))) / len(y)
        for column in X.T
    )
    top = lw.lam_max(X, y, loss=loss, intercept=True)
    assert math.nextafter(top, 0) < exact <= top


@pytest.mark.parametrize("loss", LOSSES)
def test_lam_max_is_the_first_knot_under_every_option(loss):
    X, y = problem(loss)
    options = {"loss": loss, **every_option()}
    top = lw.lam_max(X, y, **options)
    at, below = lw.lasso_path(X, y, [top, math.nextafter(top, 0)], **options)
    assert at
    assert below
    assert (len(at.support), len(below.support)) == (1, 2)  # one column is unpenalised


@pytest.mark.parametrize("scale", [1e-12, 1e12, 1e-28, 1e28, 2.0**-300, 2.0**300])
def test_the_scale_of_y_does_not_matter(scale):
    offset = every_option()["offset"]
    for loss, scaled_loss, unit in (
        (Poisson(), Poisson(), 1),
        (Huber(0.5), Huber(scale / 2), scale),
    ):
        X, y = problem(loss)
        expected = lw.lasso(X, y, 0.1, loss=loss, intercept=True, offset=offset)
        options = {"loss": scaled_loss, "intercept": True, "offset": offset * unit}
        fit = lw.lasso(X, y * scale, 0.1 * scale, **options)
        result = lw.witness(X, y * scale, 0.1 * scale, expected, **options)
        assert fit
        assert result
        assert lw.certify(X, y * scale, 0.1 * scale, expected, **options)
        shift = np.log(scale) if loss == Poisson() else 0
        for found in (fit, result):
            assert_allclose(found.coef / unit, expected.coef, atol=1e-9)
            assert_allclose(found.intercept / unit, expected.intercept + shift, atol=1e-9)
        top = lw.lam_max(X, y, **expected.options)
        assert_allclose(lw.lam_max(X, y * scale, **options) / scale, top, rtol=1e-12)


@pytest.mark.filterwarnings("ignore:Inconsistent values")
def test_a_default_scikit_learn_fit_with_wrong_signs_is_refuted():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(40, 100)) + 2 * rng.normal(size=(40, 1))
    y = np.where(X[:, 0] - X[:, 1] + rng.logistic(size=40) > 0, "ill", "well")
    settings = {"C": 20, "solver": "liblinear", "fit_intercept": False, "random_state": 0, **L1}
    default = LogisticRegression(**settings).fit(X, y)
    tight = LogisticRegression(**settings, tol=1e-10, max_iter=10**4).fit(X, y)
    wrong = np.flatnonzero(np.sign(default.coef_) != np.sign(tight.coef_))
    assert lw.certify(X, y, 1 / (40 * 20), tight, loss=Logistic())
    verdict = lw.certify(X, y, 1 / (40 * 20), default, loss=Logistic())
    assert verdict.status == "refuted"
    assert any(f"column {j}:" in verdict.reason for j in wrong)


@pytest.mark.parametrize("loss", [Squared(), *LOSSES])
def test_the_witness_rebuilds_a_fit_under_every_option(loss):
    X, y = problem(loss)
    fit = lw.lasso(X, y, 0.1, loss=loss, **every_option())
    for A in (X, sparse.csr_array(X)):
        result = lw.witness(A, y, fit.lam, fit, **fit.options)
        assert result
        for name in ("coef", "intercept", "dual"):
            assert_allclose(getattr(result, name), getattr(fit, name), atol=1e-8)
        assert_allclose(result.steps[1].value, fit.objective)
        assert not lw.witness(A, y, fit.lam, -fit.coef, **fit.options)


def test_a_fit_without_a_certificate_is_drawn_like_the_proved_one():
    X, y = problem(Logistic())
    heights = []
    for loss in (Logistic(), Own(Logistic())):
        path = lw.lasso_path(X, y, [0.1, 0.02], loss=loss, **every_option())
        axes = Figure().subplots(3)
        lw.plot.path(path, ax=axes[0])
        lw.plot.coefficients(path[1], ax=axes[1])
        lw.plot.dual(path[1], ax=axes[2])
        heights.append(np.concatenate([line.get_ydata() for ax in axes for line in ax.lines]))
    assert_allclose(*heights, atol=1e-7)
