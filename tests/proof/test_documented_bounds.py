"""Each bound of the floating-point tier is at least the expression that "The proof" derives.

Real rounding errors come nowhere near their worst case, so no input can show that a spare factor
is missing. These tests evaluate the expressions in exact arithmetic instead.
"""

import math
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from exact_view import GAMMA, TWO, UNIT_ROUNDOFF, ExactView, covers, gamma, root
from oracle import fractions

from lasso_witness._model import scaled as scaling
from lasso_witness._model.problem import read_problem
from lasso_witness._model.rounding import rounding_bound
from lasso_witness._proof.claims import Vetted
from lasso_witness._proof.floating import enclosure as bounds
from lasso_witness._proof.floating.basis import eigenvalue_bound, gram_rounding
from lasso_witness._proof.floating.working_set import WorkingSet

pytestmark = pytest.mark.usefixtures("quiet_arithmetic")

ROWS, LAM = 16, Fraction(1, 8)
# Less than one factor of GAMMA, and more than two.
WITHIN, BEYOND = 1 + 2.0**-21, 1 + 2.0**-18


def integers(**options):
    """Return a problem whose sums of squares and means are computed without rounding."""
    rng = np.random.default_rng(0)
    X = rng.integers(-4, 5, (ROWS, 4)) + np.array([0.0, 100, 3, 0])
    return ExactView(X, rng.integers(40, 60, ROWS), intercept=True, **options)


def stationary(view, others=(), lam=LAM):
    """Return the claim that is made by the rounded least-squares signs on columns 0 and 1."""
    free = view.solve(0, {4: 0, 0: 0, 1: 0})
    signs = {4: 0} | {j: 1 if free[j] > 0 else -1 for j in (0, 1)}
    working_set = WorkingSet(view.scaled)
    working_set.add(np.array([*others, 0, 1], dtype=np.intp))
    return view.claim(working_set, lam, signs, view.solve(lam, signs))


def one_column(product, coef=0.0, **options):
    """Return a claim at lam = 1 on X = [[1]], whose residual is ``product``."""
    view = ExactView(np.ones((1, 1)), [product + coef], **options)
    signs = {0: 1} if coef else {}
    return view.scaled, view.claim(WorkingSet(view.scaled), 1, signs, {0: coef})


def conclude(scaled, claim, coef_radius=0.0, dual_radius=0.0):
    return bounds.conclude(scaled, claim, np.array([coef_radius]), np.array([dual_radius]))


@pytest.mark.parametrize("operations", [0, 7, 2**29])
def test_gamma(operations):
    assert covers(float(rounding_bound(operations)), gamma(operations), grown=0)
    assert gamma(operations) * GAMMA > float(rounding_bound(operations))


def test_norms_and_products():
    view = integers(ridge=0.25)
    losses = []
    for j, (column, shift) in enumerate(zip(view.A, view.shift, strict=False)):
        uncentred = view.norm([x + shift for x in column]) + abs(shift) * root(ROWS)
        squares = view.inner(column, column) + gamma(ROWS) * uncentred**2
        assert covers(view.N[j], root(squares + view.q[j]))  # (F1)
        losses.append(uncentred / root(squares))
    assert covers(view.scaled.product_error, gamma(ROWS) * max(losses))  # (F2)


def test_no_norm_is_below_the_floor():
    scaled = read_problem(np.zeros((2, 1)), [0, 0]).scaled
    assert min(scaled.norm[0], scaled.y_norm) >= 2.0**-200


def test_residual():
    view = integers(offset=np.arange(ROWS))
    before = [value + Fraction(view.scaled.y_shift) for value in view.y]
    assert covers(view.scaled.y_norm, view.norm(view.y) + view.norm(before))
    point = stationary(view).point
    sizes = [
        view.N[j] * abs(w) for j, w in zip(point.columns, fractions(point.coefs[0]), strict=True)
    ]
    terms = Fraction(view.scaled.y_norm) + sum(sizes)
    error = bounds.residual_error(view.scaled, point)[0]
    assert covers(error, gamma(np.count_nonzero(point.coefs)) * terms)  # (F4)


@pytest.mark.parametrize("k", [1, 3])
def test_eigenvalue(k):
    rounding, shift = k * (gamma(ROWS) + gamma(k)), 2.0**-40
    assert covers(gram_rounding(ROWS, k), rounding)
    working_set = WorkingSet(integers().scaled)
    sigma = eigenvalue_bound(working_set, working_set.include(np.arange(k)), shift)
    assert sigma > 0
    assert covers(Fraction(shift) - rounding, Fraction(sigma))  # (T1)


@pytest.mark.parametrize("product_error", [0.0, 2.0**-50])
def test_stationarity(product_error):
    view = integers(ridge=0.25)
    claim = stationary(view)
    excess = fractions(bounds.stationarity(view.scaled, claim)[0][0])
    assert max(map(abs, excess)) < 1e-10
    squares = 0
    for j, e, w in zip(claim.point.columns, excess, fractions(claim.point.coefs[0]), strict=True):
        squares += ((abs(e) + gamma(0) * (LAM * view.t[j] + view.q[j] * abs(w))) / view.N[j]) ** 2
    rho = bounds.stationarity_bound(view.scaled, claim, np.array([product_error]))[0]
    assert covers(rho, root(squares) + root(3) * Fraction(product_error))  # (T2)


def test_radii():
    view, sigma = integers(), Fraction(1, 4)
    scaled, claim = view.scaled, stationary(view)
    pi = scaled.product_error * claim.point.residual_norm
    rho = Fraction(bounds.stationarity_bound(scaled, claim, pi)[0])
    delta = Fraction(bounds.residual_error(scaled, claim.point)[0])
    distance = (delta + rho / root(sigma)) * GAMMA
    enclosure = bounds.enclose(scaled, claim, np.array([float(sigma)]))
    assert covers(enclosure.coef_radius[0], distance / root(sigma))  # (T3)
    assert covers(enclosure.dual_radius[0], distance + Fraction(pi[0]))


def test_coefficient_errors():
    view = integers()
    assert covers(bounds.coef_errors(view.scaled, np.array([1]), np.ones(1))[0, 0], 1 / view.N[1])
    scaled = read_problem([[2.0**600]], [2.0**-600]).scaled
    assert bounds.coef_errors(scaled, np.array([0]), np.ones(1))[0, 0] >= 2.0**-1021


def test_signs():
    scaled, claim = one_column(1.0, coef=3.0)
    reach = 3 * scaled.norm[0]
    assert conclude(scaled, claim, reach / BEYOND).proved[0]
    assert not conclude(scaled, claim, reach / WITHIN).proved[0]  # (T4)
    assert not conclude(*one_column(1.0, coef=-3.0)).proved[0]


def test_an_enclosure_must_be_finite_in_the_users_units():
    view = ExactView(np.array([[2.0**-512]]), [2.0**511], penalty_weight=[0])
    claim = view.claim(WorkingSet(view.scaled), 1, {0: 0}, {0: 1})  # 2**1023 for the user
    assert conclude(view.scaled, claim, 0.01).proved[0]
    assert not conclude(view.scaled, claim, 0.3).proved[0]
    assert not conclude(*one_column(0.5), coef_radius=math.nan).proved[0]


@pytest.mark.parametrize("radius", [0, 0.125])
@pytest.mark.parametrize("others", [(), (2, 3)], ids=["outside", "inside"])
def test_duals(others, radius):
    view = integers(penalty_weight=[1, 1, 4000, 4000])
    claim = stationary(view, others)
    upper = bounds.dual_bounds(view.scaled, claim.point, np.array([radius]))
    margin = conclude(view.scaled, claim, dual_radius=radius).margin[0]
    assert margin > 0
    for j in (2, 3):
        spread = view.N[j] / view.t[j] * Fraction(radius) / LAM * GAMMA
        # The comparison itself may use up some of the sixteen spare roundings.
        bound = abs(Fraction(claim.point.dual[0, j])) + spread + gamma(0) - 4 * UNIT_ROUNDOFF
        assert min(Fraction(upper[j]), 1 - Fraction(margin)) >= bound  # (T5)


def test_a_dual_on_the_boundary_or_not_a_number_proves_nothing():
    enclosure = conclude(*one_column(0.5))
    assert enclosure.proved[0]
    assert not replace(enclosure, margin=np.zeros(1)).proved[0]
    scaled, claim = one_column(0.5)
    assert bounds.dual_bounds(scaled, claim.point, np.array([math.nan]))[0] == math.inf


@pytest.mark.parametrize("positive", [False, True])
@pytest.mark.parametrize("inside", [False, True])
@pytest.mark.parametrize("product", [math.nan, -math.nan, math.inf, -math.inf])
def test_a_product_that_is_not_finite_proves_nothing(product, inside, positive, monkeypatch):
    view = ExactView(np.eye(3), [0, 0, 0], positive=positive)
    monkeypatch.setattr(type(view.scaled), "correlate", lambda *_: np.array([[0.1, product, 0.2]]))
    working_set = WorkingSet(view.scaled)
    working_set.add(np.arange(3 * inside))
    point = working_set.evaluate(np.ones(1), np.zeros((1, 3 * inside)))
    claim = Vetted(point.lams, point.coefs != 0, point.coefs, point, 0.5)
    assert not conclude(view.scaled, claim).proved[0]


def test_a_negative_dual_of_a_positive_column():
    penalty = read_problem([[1]], [1], positive=True).penalty
    assert -(2.0**40) * (1 - 2.0**-20) <= penalty.dual_size(np.array([-(2.0**40)]))[0] < 0
    assert np.isnan(penalty.dual_size(np.array([-math.inf]))[0])


def test_an_unpenalised_column_is_held_down_only_by_a_clearly_negative_product():
    def rests(product, radius, **options):
        scaled, claim = one_column(-1.0, penalty_weight=[0], **options)
        claim = replace(claim, point=replace(claim.point, products=np.array([[product]])))
        radius /= scaled.norm[0]
        proved = conclude(scaled, claim, dual_radius=radius).proved[0]
        assert proved == (bounds.dual_bounds(scaled, claim.point, np.array([radius]))[0] < 1)
        return proved

    assert rests(-1.0, 1 / BEYOND, positive=True)
    assert not rests(-1.0, 1 / WITHIN, positive=True)
    assert not rests(1.0, 0.0, positive=True)
    assert not rests(-math.inf, 0.0, positive=True)
    assert not rests(-1.0, 0.0, positive=[False])
    assert not rests(-1.0, 0.0)


def test_objections():
    def objects(scaled, claim, **radii):
        return bounds.objection(scaled, claim, conclude(scaled, claim, **radii)) is not None

    scaled, claim = one_column(3.0, coef=-3.0)  # the dual of a selected column is no violation
    reach = 3 * scaled.norm[0]
    assert objects(scaled, claim, coef_radius=reach / BEYOND)
    assert not objects(scaled, claim, coef_radius=reach / WITHIN)  # (T7)

    scaled, claim = one_column(1025.0)
    reach = float((1025 / GAMMA - 1) / Fraction(scaled.norm[0]))
    assert objects(scaled, claim, dual_radius=reach / BEYOND)
    assert not objects(scaled, claim, dual_radius=reach / WITHIN)
    overflowed = replace(claim, point=replace(claim.point, dual=np.array([[math.inf]])))
    assert not objects(scaled, overflowed)


@pytest.mark.parametrize(
    "options",
    [
        {"sample_weight": [2.0**500, 3 * 2.0**-574 + 2.0**-600]},
        {"penalty_weight": [2.0**-700, 2.0**700]},
        {"ridge": 2.0**200},
        {},
    ],
    ids=["row weights", "penalty weights", "ridge", "rows"],
)
def test_the_tier_abstains_outside_its_range(options, monkeypatch):
    if not options:
        monkeypatch.setattr(scaling, "_MOST_ROWS", 2)
    working_set = WorkingSet(read_problem(np.eye(2), [1, 1], **options).scaled)
    assert eigenvalue_bound(working_set, working_set.include(np.array([0])), 0.1) == 0
    point = working_set.evaluate(np.ones(1), np.zeros((1, 1)))
    assert bounds.residual_error(working_set.scaled, point)[0] == math.inf


def test_the_tier_abstains_at_a_tiny_penalty():
    view = integers()
    point = stationary(view, lam=TWO**-901).point
    assert bounds.residual_error(view.scaled, point)[0] == math.inf
