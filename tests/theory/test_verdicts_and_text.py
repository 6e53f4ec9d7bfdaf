"""Results are true or false as their verdicts are, and print on any console."""

import numpy as np
import pytest

import lasso_witness as lw
from lasso_witness import bounds, conditions, solvers

X, Y = 2 * np.eye(4), [6, -4, 1, 0]
LEANING = np.array([[1, 0, 2 / 3], [0, 1, 2 / 3], [0, 0, 1 / 3]])


def stopped(solver, **limit):
    with pytest.warns(lw.ConvergenceWarning):
        return solver(LEANING, [3, 1, 2], 0.01, **limit)


PAIRS = {
    "witness": lambda: [lw.witness(X, Y, lam, [1, -1, 0, 0]) for lam in (1, 0.25)],
    "step": lambda: [lw.witness(X, Y, lam, [1, -1, 0, 0]).steps[4] for lam in (1, 0.5)],
    "window": lambda: [lw.recovery_window(LEANING, [1, s, 0], [1, s, 0]) for s in (-1, 1)],
    "diagnosis": lambda: [conditions.diagnose(LEANING, [1, s, 0]) for s in (-1, 1)],
    "guarantee": lambda: [bounds.fixed_design_guarantee(X, [s, 0, 0, 0], noise=1) for s in (9, 1)],
    "link": lambda: bounds.lecture_chain(LEANING, [1, -1, 0]).dual[:2],
    "history": lambda: [solvers.ista(X, Y, 1), stopped(solvers.ista, max_iter=1)],
    "newton": lambda: [
        solvers.proximal_newton(X, Y, 1),
        stopped(solvers.proximal_newton, max_steps=1),
    ],
}


@pytest.mark.parametrize("name", PAIRS)
def test_a_result_is_as_true_as_its_verdict_and_prints_in_ascii(name):
    success, failure = PAIRS[name]()
    assert success
    assert not failure
    assert (repr(success) + repr(failure)).isascii()


def test_a_chain_has_no_single_verdict_and_prints_in_ascii():
    chain = bounds.lecture_chain(LEANING, [1, -1, 0])
    with pytest.raises(TypeError, match="no single verdict"):
        bool(chain)
    assert repr(chain).isascii()
    assert "<= s*sqrt(s)*||A||_max/beta" in repr(chain)


def test_a_guarantee_never_prints_as_certain():
    assert "at least 1 - 1e-09" in repr(bounds.fixed_design_guarantee(X, Y, noise=1, failure=1e-9))


@pytest.mark.parametrize("unit", [1e-170, 1e170])
def test_bounds_that_overflow_are_refused(unit):
    with pytest.raises(ValueError, match="change their units"):
        bounds.lecture_chain(unit * LEANING, [1, -1, 0])
    with pytest.raises(ValueError, match="out of floating-point range"):
        bounds.fixed_design_guarantee(unit * X, Y, noise=0)
