"""Whatever floating-point mode the caller is in, a verdict is the standard one or there is none."""

import pickle
from functools import partial

import numpy as np
import pytest
from modes import FLUSHING, MODES, ROUNDING, current_bits, mode, needs_x86_linux
from problems import correlated
from scipy import sparse

import lasso_witness as lw

pytestmark = needs_x86_linux

# The solution is (1 - 0.5) / 1e310, which is positive but subnormal.
TINY = [[1e155]], [1e-155], 0.5


def calls():
    X, y = correlated(np.random.default_rng(0), 30, 12)
    tied, options = np.column_stack([X, X[:, :3]]), {"intercept": True, "standardize": True}
    coef, largest = lw.lasso(X, y, 0.1).coef, lw.lam_max(X, y)
    return [
        partial(lw.lasso, X, y, 0.1),
        partial(lw.lasso, X, y, largest),
        partial(lw.lasso, X, y, np.nextafter(largest, 0)),
        partial(lw.lasso, X, np.zeros_like(y), 0.1),
        partial(lw.lasso, 2 * np.eye(3), [6, -4, 1.5], 1),
        partial(lw.lasso, sparse.csc_array(X), y, 0.1, ridge=0.3, **options),
        partial(lw.lasso, tied, y, 0.1, positive=True),
        partial(lw.lasso_path, X, y, **options),
        partial(lw.lam_max, X, y, **options),
        partial(lw.certify, X, y, 0.1, coef),
        partial(lw.certify, X, y, 0.1, -coef),
        partial(lw.coefficient_ranges, tied, y, 0.1),
        partial(lw.homotopy, X, y),
        partial(lw.constrained_lasso, X, y, 1.0),
        partial(lw.witness, X, y, 0.1, coef),
        partial(lw.recovery_window, X, y, coef),
    ]


@pytest.mark.parametrize("name", MODES)
def test_ordinary_data_give_the_same_bits_in_every_mode(name):
    for call in calls():
        with mode(name):
            answer = call()
            assert current_bits() == MODES[name]
        assert pickle.dumps(answer) == pickle.dumps(call()), call.func.__name__


@pytest.mark.parametrize("name", ROUNDING)
def test_a_subnormal_coefficient_is_proved_positive(name):
    with mode(name):
        fit = lw.lasso(*TINY)
    assert fit.coef[0] == pytest.approx(5e-311, rel=1e-9, abs=0)
    assert fit.certificate.status == "proved"


@pytest.mark.parametrize("name", FLUSHING)
@pytest.mark.parametrize(
    "call",
    [
        lambda: lw.lasso(*TINY),
        lambda: lw.lasso_path(*TINY[:2], [2, 0.5]),
        lambda: lw.coefficient_ranges(*TINY),
        lambda: lw.lam_max([[1e-155]], [1e-155]),
        lambda: lw.estimators.Lasso(0.5, fit_intercept=False).fit(*TINY[:2]),
    ],
    ids=["lasso", "lasso_path", "coefficient_ranges", "lam_max", "Lasso"],
)
def test_an_answer_that_the_caller_would_read_as_zero_is_withheld(name, call):
    with mode(name), pytest.raises(FloatingPointError, match="would read as 0"):
        call()


@pytest.mark.parametrize("name", MODES)
def test_a_flushed_coefficient_is_refuted(name):
    with mode(name):
        zero, positive = lw.certify(*TINY, [0.0]), lw.certify(*TINY, [1e-300])
    assert (zero.status, positive.status) == ("refuted", "proved")


@pytest.mark.parametrize("name", ["fast math", "upward"])
def test_worker_threads_that_inherit_the_mode_reach_the_same_verdict(name):
    X, y = correlated(np.random.default_rng(0), 30, 12)
    model = lw.estimators.LassoCV(alphas=[0.5, 0.1, 0.02], cv=3, n_jobs=2)
    expected = model.fit(X, y).coef_
    with mode(name):
        model.fit(X, y)
    assert model.certificate_.status == "proved"
    np.testing.assert_array_equal(model.coef_, expected)
