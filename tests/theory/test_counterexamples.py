"""Where the lecture and the note on the lasso's two forms are false or loose, by example."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import linprog

import lasso_witness as lw
from lasso_witness import bounds, losses, norms

units = st.floats(1e-3, 1e3)


def design_with(gram):
    return math.sqrt(len(gram)) * np.linalg.cholesky(gram).T


def test_the_union_bound_controls_the_largest_entry_not_the_induced_norm():
    rng, truth = np.random.default_rng(0), np.r_[1, -1, 1, np.zeros(97)]
    n, outcomes = bounds.rademacher_sample_size(100, 3, theorem="A"), []
    for _ in range(100):
        dual = bounds.lecture_chain(rng.integers(0, 2, (n, 100)) * 2.0 - 1, truth).dual
        outcomes.append([dual[0].enough, dual[-2].enough, dual[-1].enough])
    feasible, repaired, printed = np.mean(outcomes, axis=0)
    assert (n, feasible) == (1990, 1)
    assert printed < 0.05 < 1 - 2 * 3 / 100 <= repaired


def test_the_last_equality_of_the_product_bound_is_false_and_its_factor_is_needed():
    assert 2 * norms.max_entry([[1, 1]]) == 2
    assert bounds.product_bounds([[1, 1]], np.eye(2))["lecture"] == 4
    found = bounds.product_bounds(np.ones((1, 7)), np.eye(7))
    assert found["exact"] == found["max_entry"] == 7


def test_step_6_and_the_sign_lemma_waste_a_factor_2s():
    truth = [1, -2, 3, 0]
    assert_allclose(bounds.rademacher_lam(truth) / bounds.rademacher_lam(truth, lecture=True), 6)
    assert_allclose(bounds.lecture_chain(2 * np.eye(4), truth).error[-1].slack, 3)


@given(st.floats(0.01, 3), st.floats(-5, 5))
def test_the_sign_lemma_needs_a_margin_of_epsilon_and_no_less(epsilon, b):
    # On this design the lasso is off by exactly epsilon, until it reaches zero.
    a = lw.lasso([[1.0]], [b], epsilon).coef[0]
    assert abs(a - b) <= epsilon + 1e-15
    assert (a * b > 0) == (abs(b) > epsilon)
    assert abs(b) <= 2 * epsilon or abs(a) >= epsilon


@given(units)
def test_step_1_does_not_make_the_full_solution_unique(unit):
    x = unit * np.array([1.0, -1.0, 1.0])
    X = np.column_stack([x, x])
    result = lw.witness(X, 2 * x, unit**2, [2, 0])
    assert [result.steps[i].verdict for i in (0, 4, 5)] == ["holds", "tie", "holds"]
    assert not result.signs_recovered
    assert lw.lasso(X, 2 * x, unit**2).certificate.unique is False


@pytest.mark.parametrize("lam", [0.01, 0.3, 0.6])
def test_step_1_does_not_even_make_the_restricted_solution_a_solution(lam):
    X, truth = design_with([[1, 0, 2 / 3], [0, 1, 2 / 3], [2 / 3, 2 / 3, 1]]), [2, 3, 0]
    result = lw.witness(X, X @ truth, lam, truth)
    assert [result.steps[i].verdict for i in (0, 4)] == ["holds", "fails"]
    assert_allclose(result.dual[2], 4 / 3)
    assert_allclose(lw.lasso(X, X @ truth, lam).coef, [2 - 3 * lam, 3 - 3 * lam, 3 * lam])
    assert "irrepresentable condition fails" in lw.recovery_window(X, X @ truth, truth).reason


def test_strict_feasibility_is_not_necessary_for_uniqueness():
    X, y = np.array([[1, 1], [1, -1]]), [3, 1]
    assert lw.witness(X, y, 1, [1, 0]).steps[4].tie
    fit = lw.lasso(X, y, 1)
    assert (fit.coef.tolist(), fit.certificate.unique) == ([1, 0], True)


def test_the_logistic_hessian_has_no_uniform_lower_bound():
    for lam in (1e-1, 1e-3, 1e-6):
        step = lw.witness([[1], [-1]], [1, 0], lam, [1], loss=losses.Logistic()).steps[0]
        assert step.passed
        assert_allclose(step.value, lam * (1 - lam), rtol=1e-6)


@given(units)
def test_huber_loss_fails_step_1_despite_full_rank(unit):
    # At this lam the objective is flat for w from 0 to 9, an end of which lies on a kink.
    loss = losses.Huber(unit)
    step = lw.witness([[1], [1]], [10 * unit, 12 * unit], unit, [1], loss=loss).steps[0]
    assert (step.passed, step.column) == (False, 0)
    # Here it is flat from 3 to 9, so the solver arrives at a kink from the curved side.
    X, y = np.ones((4, 1)), unit * np.array([2, 10, 10, 10])
    assert not lw.witness(X, y, unit / 2, [1], loss=loss).unique


def test_curvature_at_the_solution_is_enough():
    loss = losses.Huber(1)
    assert not loss.hessian(np.zeros(1), np.array([10])).any()
    result = lw.witness([[1]], [10], 0.5, [1], loss=loss)
    assert result.signs_recovered
    assert_allclose(result.coef, 9.5)


def test_equation_9_is_exact_only_for_quadratic_loss():
    # With y = exp(w*), the error is log(1 − lam/y), not the linear −lam/y.
    result = lw.witness([[1]], [math.e], 1, [1], loss=losses.Poisson())
    assert_allclose(result.coef - 1, math.log(1 - 1 / math.e))


class Wavy:
    """½(w₁ − 2)² + 10(1 + cos w₂), as the mean over the rows of the identity."""

    def value(self, w, y):
        return 2 * np.array([(w[0] - 2) ** 2 / 2, 10 * (1 + np.cos(w[1]))])

    def gradient(self, w, y):
        return 2 * np.array([w[0] - 2, -10 * np.sin(w[1])])

    def hessian(self, w, y):
        return 2 * np.array([1, -10 * np.cos(w[1])])


def test_without_convexity_the_steps_succeed_at_a_point_that_is_no_minimiser():
    def objective(w):
        return Wavy().value(w, None).mean() + np.abs(w).sum()

    assert_allclose(-Wavy().gradient([1, 0], None) / 2, [1, 0])
    assert_allclose([objective([1, 0]), objective([1, 3.04])], [21.5, 4.59], atol=0.005)
    with pytest.raises(ValueError, match="not convex"):
        lw.witness(np.eye(2), [0, 0], 1, [1, 0], loss=Wavy())


@given(units, st.integers(1, 9))
def test_the_dual_variable_does_not_certify_a_sign(unit, n):
    X = np.full((n, 1), unit)
    for loss in (losses.Squared(), losses.Huber(2 * unit)):
        result = lw.witness(X, X[:, 0], unit**2, [1], loss=loss)
        assert_allclose(result.dual, 1)
        assert (result.steps[5].verdict, result.signs_recovered) == ("tie", False)
    assert unit**2 not in lw.recovery_window(X, X[:, 0], [1])


def test_kkt_conditions_are_not_always_necessary():
    # Minimise x subject to x² ≤ 0. The dual function never reaches the optimum, 0.
    for multiplier in np.geomspace(1e-3, 1e9, 13):
        x = -1 / (2 * multiplier)
        assert x + multiplier * x**2 < 0


@pytest.mark.parametrize(("s", "p"), [(2, 866), (5, 19_786), (10, 194_883)])
def test_the_lectures_sample_size_compresses_only_large_problems(s, p):
    assert bounds.rademacher_sample_size(p, s, theorem="A") <= p
    assert bounds.rademacher_sample_size(p - 1, s, theorem="A") > p - 1
    assert bounds.lecture_failure(2 * s, s) == 1


def test_a_rank_one_matrix_is_singular_only_from_size_two():
    assert bounds.extreme_eigenvalues([[1]]) == (1, 1)
    assert_allclose(bounds.extreme_eigenvalues(np.outer([1, -1], [1, -1])), [0, 2], atol=1e-15)


def test_the_lasso_is_biased_even_without_noise():
    X, truth = design_with([[1, 0.5], [0.5, 1]]), np.array([2, -3])
    assert_allclose(lw.lasso(X, X @ truth, 0.1).coef - truth, [-0.2, 0.2])


def test_a_composition_of_convex_functions_need_not_be_convex():
    left, middle, right = 2 * losses.Squared().value(np.array([-1, 0, 1]) ** 2, 1)
    assert middle > (left + right) / 2


def test_penalties_and_radii_are_not_in_one_to_one_correspondence():
    assert [lw.lasso([[1]], [1], lam).coef[0] for lam in (1, 2, 50)] == [0, 0, 0]
    assert [lw.constrained_lasso([[1]], [1], t).coef[0] for t in (1, 2, 50)] == [1, 1, 1]
    assert_allclose([lw.constrained_lasso([[1]], [y], 0.5).lam for y in (1, 2)], [0.5, 1.5])


def test_both_forms_can_have_many_solutions():
    fit = lw.constrained_lasso([[1, 1]], [2], 1)
    assert (fit.lam, fit.certificate.unique) == (1, False)


def test_a_multiplier_exists_at_radius_zero_although_slaters_condition_fails():
    fit = lw.constrained_lasso([[1]], [3], 0)
    assert (fit.coef[0], fit.lam) == (0, 3)


@pytest.mark.parametrize("reach", [1, 10, 1000])
def test_the_l1_norm_is_the_convex_envelope_of_l0_only_on_the_unit_cube(reach):
    grid = np.linspace(-reach, reach, 21)
    envelope = linprog(grid != 0, A_eq=[grid, np.ones(21)], b_eq=[0.35, 1]).fun
    assert_allclose(envelope, 0.35 / reach)
