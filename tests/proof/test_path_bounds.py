"""Each bound on a path is at least the expression that "The proof of a path" derives.

No input can show that a spare factor is missing, so the expressions are evaluated exactly.
"""

import math
import sys
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from exact_view import GAMMA, UNIT_ROUNDOFF, ExactView, covers, gamma, root
from flint import fmpq
from oracle import dot, fractions
from path_claims import Case, by_hand, true_claims

from lasso_witness._model.problem import read_problem
from lasso_witness._proof.exact.budget import Budget
from lasso_witness._proof.floating import enclosure as tier_one
from lasso_witness._proof.floating.basis import Basis
from lasso_witness._proof.floating.working_set import WorkingSet
from lasso_witness._proof.path import enclosure, pieces
from lasso_witness._proof.path.chain import _Chain
from lasso_witness._proof.path.enclosure import KnotEnclosure, Points
from lasso_witness._proof.path.interpolation import Position, locate
from lasso_witness._proof.verifier import Verifier

pytestmark = pytest.mark.usefixtures("quiet_arithmetic")

ROWS = 6
# Less than one factor of GAMMA, and more than two.
WITHIN, BEYOND = 1 + 2.0**-21, 1 + 2.0**-18
BLURS = pytest.mark.parametrize("blur", [0, 1e-6])


def walked(blur=0.0):
    """Return a path to 0 on which columns enter, leave and hand over, from blurred estimates."""
    rng = np.random.default_rng(227)
    X, y = (
        np.round(8 * rng.normal(size=(ROWS, 4)) + 8 * rng.normal(size=(ROWS, 1))),
        rng.normal(size=ROWS),
    )
    view = ExactView(np.c_[X, X @ [1, 1, -1, 0], X @ [0, 1, -1, -1]], y)
    claims = true_claims(view.problem)
    lams = claims.lams * (1 + blur * rng.normal(size=len(claims.lams)))
    coefs = claims.coefs + blur * rng.normal(size=claims.coefs.shape)
    return view, Case(view.problem, replace(claims, lams=lams, coefs=coefs)).enclosure()


def knots_of(bounds):
    """Yield each knot's row, that of its neighbour, and the place of the column that changes."""
    points = bounds.points
    for row in np.flatnonzero(points.is_knot):
        (place,) = np.flatnonzero(points.above[row] != points.below[row])
        leaves = points.above[row, place] and not points.is_handover[row]
        yield row, row + 1 if leaves else row - 1, place


def pattern_of(bounds, signs):
    pairs = zip(bounds.claims.point.columns.tolist(), signs.tolist(), strict=True)
    return {j: z for j, z in pairs if z}


def enclose_points(X, y, lams, above, below, coefs):
    """Enclose points that no list of claims would give. Those between two patterns are knots."""
    working_set = WorkingSet(read_problem(X, y).scaled)
    above, below = np.array(above, np.int8), np.array(below, np.int8)
    working_set.add(np.arange(above.shape[1]))
    kinds = (above != below).any(axis=1), np.zeros(len(lams), dtype=bool)
    free = np.zeros(above.shape[1], dtype=bool)
    points = Points(np.array(lams), *kinds, above, below, np.array(coefs, float), free, 1.0)
    return KnotEnclosure(working_set, points, np.full(len(lams), 2.0**-8))


def test_the_example_has_every_kind_of_knot():
    bounds = walked(1e-6)[1]
    kinds = {(other > row, bounds.points.is_handover[row]) for row, other, _ in knots_of(bounds)}
    assert kinds == {(True, False), (False, False), (False, True)}
    assert bounds.signs_hold[bounds.points.is_knot].all()


@BLURS
@pytest.mark.parametrize("sharpen", [False, True])
def test_the_exact_knots_and_solutions_are_enclosed(blur, sharpen):
    view, bounds = walked(blur)
    points, point = bounds.points, bounds.claims.point
    for row, _, place in knots_of(bounds):
        if sharpen:
            bounds.sharpen(row)
        larger = pattern_of(bounds, np.sign(points.above[row] + points.below[row]))
        at_zero, at_one = (view.solve(lam, larger)[point.columns[place]] for lam in (0, 1))
        lam = at_zero / (at_zero - at_one)
        assert bounds.low[row] < lam < bounds.high[row]
        exact = view.solve(lam, larger)
        computed = dict(zip(point.columns.tolist(), fractions(point.coefs[row]), strict=True))
        assert computed[point.columns[place]] == 0
        assert max(abs(exact[j] - computed[j]) for j in exact) <= bounds.coef_errors[row]
        pairs = zip(view.residual(exact), fractions(point.residuals[row]), strict=True)
        assert view.norm([a - b for a, b in pairs]) <= bounds.radius[row]
    (end,) = np.flatnonzero(points.lams == 0)
    assert bounds.coef_errors[end] < 1e-3


@BLURS
def test_locating_a_knot(blur):
    view, bounds = walked(blur)
    point, lams = bounds.claims.point, bounds.points.lams

    def condition(row, at, place):
        j, z = point.columns[place], bounds.signs[row, place]
        if bounds.points.is_handover[row]:
            size = Fraction(z * point.coefs[at, place]) * view.N[j]
            return size, Fraction(bounds._coef_radius[at]) * GAMMA
        slack = Fraction(lams[at] * ROWS - z * point.products[at, place])
        error = view.N[j] * Fraction(bounds._dual_radius[at]) + gamma(0) * Fraction(lams[at]) * ROWS
        return slack, error * GAMMA

    for row, other, place in knots_of(bounds):
        (here, error), (there, other_error) = (condition(row, at, place) for at in (row, other))
        alpha, beta = (abs(here) + error) * GAMMA, (there / GAMMA - other_error) / GAMMA
        assert covers(bounds._share[row], alpha / (beta - alpha))  # (P5)
        lam, theta = Fraction(lams[row]), Fraction(bounds._share[row])
        reach = theta * abs(Fraction(lams[other]) - lam)
        assert covers(min(lam - Fraction(bounds.low[row]), Fraction(bounds.high[row]) - lam), reach)


def test_a_knot_is_located_only_if_its_slack_is_less_than_half_its_neighbours():
    def is_located(slack):
        lams, above, below = [1 + slack, 2.0], [[1], [0]], [[0], [0]]
        bounds = enclose_points([[1]], [1], lams, above, below, [[0], [0]])
        bounds._dual_radius[:] = 0.0
        return bounds._share_of_piece()[0] < math.inf

    assert is_located(0.49)
    assert not is_located(0.51)


def test_a_knots_neighbour_may_be_at_zero():
    pieces = (11, "00"), (8 / 3, "+0"), (1 + 1e-6, "++"), (0, "0+")
    bounds = by_hand([[2, 1], [1, 0]], [6, -1], *pieces).enclosure()
    assert 0.49 < bounds.low[3] < 0.5 < bounds.high[3]


def test_a_share_that_underflows_still_counts():
    knot = 2.0**-90
    lams = [2.0**1000, knot * (1 + 2.0**-20)]
    bounds = enclose_points([[1]], [knot], lams, [[0], [0]], [[0], [1]], [[0], [0]])
    assert bounds.low[1] <= knot


@pytest.mark.parametrize(
    ("above", "below"),
    [
        ([[0, 0], [0, 0]], [[0, 0], [1, 1]]),
        ([[0, 0], [0, 0]], [[1, 0], [0, 0]]),
        ([[0, 0], [1, 0]], [[0, 0], [0, 0]]),
        ([[1, 0], [-1, 0]], [[-1, 0], [-1, 0]]),
    ],
    ids=["two columns", "nothing above", "nothing below", "opposite signs"],
)
def test_only_a_simple_knot_with_a_neighbour_is_located(above, below):
    row = np.flatnonzero((np.array(above) != below).any(axis=1)).item()
    lams = [0.5, 1.0] if row == 0 else [1.0, 0.5]
    bounds = enclose_points(np.eye(2), [1, 0.5], lams, above, below, np.zeros((2, 2)))
    assert not bounds.signs_hold[row]
    assert bounds.sigma[row] == 0 or not bounds.simple[row]


@pytest.mark.parametrize(("exponent", "holds"), [(-1040, False), (0, True), (1024, False)])
def test_a_knot_must_lie_among_the_normal_floats(exponent, holds):
    # Column 1 leaves at 2**exponent.
    unit = 2.0 ** (exponent // 2)
    X, y = np.array([[1, 2], [0, 1]]) * unit, np.array([8, -2]) * unit
    knot = min(unit * unit, sys.float_info.max)
    units = read_problem(X, y).scaled.units
    coefs = np.ldexp([[6.0, 0], [7, 0]], -units.coef_exponents(np.arange(2)))
    bounds = enclose_points(X, y, [knot, knot / 2], [[1, 1], [1, 0]], [[1, 0], [1, 0]], coefs)
    assert bounds._share[0] < 1e-9
    assert bounds.signs_hold[0] == holds


@BLURS
def test_moving_the_bounds(blur):
    view, bounds = walked(blur)
    point = bounds.claims.point
    for row, other, _ in knots_of(bounds):
        theta = Fraction(bounds._share[row])
        here, there = fractions(bounds._dual_radius[[row, other]])
        step = view.norm(fractions(point.residuals[other] - point.residuals[row]))
        drift = theta * (here + there + step * GAMMA) * GAMMA
        assert covers(bounds.radius[row], here + drift)  # (P6)
        assert covers(bounds._error_radius[row], here + theta * (here + there))

        here, there = fractions(bounds._coef_radius[[row, other]])
        changes = fractions(np.abs(point.coefs[other] - point.coefs[row]))
        step = max(view.N[j] * change for j, change in zip(point.columns, changes, strict=True))
        for j in point.columns[bounds.kept[row]]:
            reach = here + theta * (here + there + step)
            assert covers(bounds.coef_errors[row], reach / view.N[j], grown=2)

        lam, leverage = Fraction(point.lams[row]), max(view.N) / ROWS
        lost = (drift * leverage / lam + 1 - Fraction(bounds.low[row] / point.lams[row])) * GAMMA
        for margin, holds in ((lost + gamma(0) - UNIT_ROUNDOFF, False), (2 * lost + 1e-9, True)):
            margins = np.full(len(point.lams), float(margin))
            bounds._estimate = replace(bounds._estimate, margin=margins)
            bounds._move_to_knots()
            assert bounds.duals_hold[row] == holds  # (P7)


def test_signs_are_tested_with_the_moved_radius():
    def holds(radius, coef=3.0, sign=1):
        bounds = enclose_points([[1]], [4], [1.0], [[sign]], [[sign]], [[coef]])
        bounds._coef_radius[:] = radius * bounds._scaled.norm[0] / float(GAMMA)
        bounds._move_to_knots()
        return bounds.signs_hold[0]

    assert holds(3 / BEYOND)
    assert not holds(3 / WITHIN)
    assert not holds(0.0, coef=-3.0)
    assert not holds(math.inf, sign=0)


def test_the_error_covers_the_free_columns():
    coefs = [[0, 1.001], [2, 1.001]]
    case = by_hand(np.eye(2), [3, 1], (3, "00"), (1, "+0"), coefs=coefs, penalty_weight=[1, 0])
    assert case.enclosure().coef_errors[1] >= 0.001


@BLURS
def test_a_column_is_cleared_only_by_its_moved_bound(blur):
    view, bounds = walked(blur)
    point, scaled = bounds.claims.point, view.scaled
    for row, other, _ in knots_of(bounds):
        claim, level = bounds.claim(row).point, bounds._level[row]
        assert level == bounds.low[row] / point.lams[row]
        shared, own = (
            tier_one.dual_bounds(scaled, claim, radius[[row]])
            for radius in (bounds.radius, bounds._error_radius)
        )
        here, there = point.dual[row], point.dual[other] * point.lams[other] / point.lams[row]
        for j in set(range(scaled.p)) - set(point.columns[bounds.claims.support[row]]):
            a, b = Fraction(here[j]), Fraction(there[j])
            step = Fraction(bounds._share[row]) * (abs(b - a) + gamma(0) * (abs(a) + abs(b)))
            bound = float(min(shared[j], Fraction(own[j]) + step * GAMMA))
            for limit, is_open in ((bound * (1 - 2.0**-51), True), (bound * BEYOND, False)):
                bounds._level[row] = limit
                assert (j in bounds.borderline(row)[0]) == is_open  # (P6)


def test_a_dual_that_does_not_change_is_still_rounded():
    bounds = by_hand(np.eye(2), [2, 1], (2, "0"), (1.5, "+")).enclosure()
    bounds._share[1], bounds.radius[1], bounds._error_radius[1] = 2.0**40, math.inf, 0.0
    bounds._level[1] = 0.5 + float(2**40 * gamma(0))
    assert 1 in bounds.borderline(1)[0]


def test_an_unpenalised_column_is_held_down_with_the_moved_radius():
    options = {"penalty_weight": [1, 0], "positive": True}
    bounds = by_hand(np.eye(2), [2, -1], (2, "0"), (1, "+"), **options).enclosure()
    assert not bounds.borderline(1)[0].size
    bounds.radius[1] = 1.0
    assert bounds.borderline(1)[0].tolist() == [1]


@BLURS
@pytest.mark.parametrize("newton", [0.5, 1.0])
@pytest.mark.parametrize("sigma", [2.0**-10, 2.0**-70])
def test_sharpening(blur, newton, sigma, monkeypatch):
    view, bounds = walked(blur)
    solve, scaled, row = Basis.solve, view.scaled, bounds.kept.sum(axis=1).argmax()
    monkeypatch.setattr(Basis, "solve", lambda *args: newton * solve(*args))
    monkeypatch.setattr(enclosure, "eigenvalue_bound", lambda *_: 0.0)
    bounds.sigma[row] = sigma
    bounds._coef_radius[row] = bounds._dual_radius[row] = math.inf
    bounds._sharpen_estimate(row)

    claim, basis = bounds.claim(row), bounds.basis(row)
    places, k = basis.places, len(basis.places)
    excess, pull = (each[0, places] / basis.norm for each in tier_one.stationarity(scaled, claim))
    x, spread = basis.solve(excess), np.zeros(len(claim.point.columns))
    spread[places] = x / basis.norm
    image = (basis.working_set.gram[: len(spread), : len(spread)] @ spread)[places] / basis.norm
    x, image, excess, pull = map(fractions, (x, image, excess, pull))
    length = sum(map(abs, x))
    zeta = (gamma(ROWS) + gamma(k)) * length
    pi = Fraction(scaled.product_error * claim.point.residual_norm[0])
    energy = (abs(dot(x, image)) + 2 * zeta * length) * GAMMA
    left = [
        abs(e - v) + gamma(0) * (abs(e) + q) for e, v, q in zip(excess, image, pull, strict=True)
    ]
    rho = (root(dot(left, left)) + root(k) * (pi + zeta)) * GAMMA
    delta = Fraction(tier_one.residual_error(scaled, claim.point)[0])
    distance = (root(energy) + rho / root(sigma) + delta) * GAMMA
    assert covers(bounds._coef_radius[row], distance / root(sigma))  # (P4)
    assert covers(bounds._dual_radius[row], distance + pi)


def test_sharpening_counts_the_rounding_of_a_long_step():
    # Along the weakest direction the step is long and its energy is small.
    X, y = np.array([[1, 1], [0, 2.0**-18]]), [4, 0]
    bounds = by_hand(X, y, (4, "00"), (1, "++"), coefs=[[0, 0], [9, -6]]).enclosure()
    claim, basis = bounds.claim(2), bounds.basis(2)
    x = basis.solve(tier_one.stationarity(bounds._scaled, claim)[0][0] / basis.norm)
    bounds._dual_radius[2] = math.inf
    bounds._sharpen_estimate(2)
    length, image = np.abs(x).sum(), X.T @ X @ (x / basis.norm) / basis.norm
    zeta = float(2 * gamma(2)) * length
    rho = math.sqrt(2) * zeta / math.sqrt(bounds.sigma[2])
    assert bounds._dual_radius[2] >= (math.sqrt(x @ image + 2 * zeta * length) + rho) / WITHIN**64


def test_the_sharpened_eigenvalue_is_proved_and_not_only_guessed(monkeypatch):
    view, bounds = walked()
    monkeypatch.setattr(enclosure, "_EIGENVALUE_SHARE", 4.0)
    row = bounds.kept.sum(axis=1).argmax()
    bounds.sharpen(row)
    basis = bounds.basis(row)
    gram = np.array(view.hessian(basis.columns), float) / np.outer(basis.norm, basis.norm)
    assert 0 < basis.sigma <= np.linalg.eigvalsh(gram)[0]


@pytest.mark.parametrize("distance", [0, 1])
def test_screening_an_exact_point(distance, monkeypatch):
    view = ExactView(np.array([[1.0, 5], [2, 7], [4, 8]]) * 2.0**-200, [3, 1, 9], intercept=True)
    calls, values = [], {2: fmpq(1, 3), 0: fmpq(2**200, 7)}
    monkeypatch.setattr(
        pieces, "dual_bounds", lambda *args: calls.append(args) or tier_one.dual_bounds(*args)
    )
    exact = Verifier(view.problem).exact
    exact.rational.columns(list(values), Budget())
    pieces.borderline_columns(exact.pieces, fmpq(2) ** 1010, values, fmpq(distance))
    ((scaled, point, radius),) = calls
    assert point.lams[0] == 2.0**1000
    assert point.coefs[0].tolist() == list(map(float, view.in_scaled_units(values).values()))
    delta, pi = tier_one.residual_error(scaled, point), scaled.product_error * point.residual_norm
    assert covers(radius[0], Fraction(delta[0]) + Fraction(pi[0]) + distance)  # (E5)


@pytest.mark.parametrize("estimate", [1 - 2.0**-30, 1 + 2.0**-30])
def test_a_knots_error_reaches_both_ends_of_its_enclosure(estimate):
    case = by_hand([[1]], [1], (estimate, "0"), (0.5, "+"))
    found = case.knots()
    found.low[0], found.high[0] = 1 - 2.0**-29, 1 + 2.0**-29
    path = _Chain(case.problem, case.claims, found, None, Budget()).state()
    distance = (2.0**-29 + 2.0**-30) / Fraction(estimate)
    assert covers(path.knot_error[0], distance * GAMMA + 4 * UNIT_ROUNDOFF, grown=0)  # (P12)


def test_a_tiny_weight_has_full_precision():
    assert locate(np.array([0.0, 1.0]), 1e-30) == (0, 1, 1.0, 1e-30)
    assert locate(np.array([-1.0, 0.0]), -1e-30) == (0, 1, 1e-30, 1.0)
    assert locate(np.array([0.0, 1.0, 2.0]), 1.0) == Position.at_knot(1)


@pytest.mark.parametrize(("size", "own"), [(1.0, 0.0), (1.0, 0.5), (2.0**-1070, 0.0)])
@pytest.mark.parametrize(("share", "nearest"), [(-1.0, 0.0), (0.5, 0.5), (2.0, 1.0)])
def test_the_error_of_a_point_between_knots(size, own, share, nearest):
    case = by_hand([[1]], [2], (2, "0"), (1, "+"))
    path = case.check()
    path = replace(
        path, coefs=path.coefs * size, certificate=replace(path.certificate, coef_error=own)
    )
    position, coef = Position(0, 1, 1 - share, share), np.array([size / 2])
    error = case.verifier.certify_on_path(path, position, coef).coef_error
    terms = (abs(Fraction(nearest - 0.5)) + 8 * UNIT_ROUNDOFF) * Fraction(size) + Fraction(own)
    assert covers(error, terms)  # (P14)
    assert error <= 2 * terms + math.ulp(0)
