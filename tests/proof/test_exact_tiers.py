"""The bounds and shortcuts of tiers 2 and 3, against ``fractions`` and the plain exact solve."""

import math
from fractions import Fraction
from itertools import islice
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import pytest
from exact_view import TWO, ExactView, as_fraction, awkward, covers, root
from flint import fmpq
from numpy.testing import assert_allclose, assert_array_equal
from oracle import dot, fractions, solve
from routes import spy

import lasso_witness as lw
from lasso_witness._model.problem import read_problem
from lasso_witness._proof.claims import Objection
from lasso_witness._proof.exact import budget, dependence, tiers
from lasso_witness._proof.exact.budget import Budget
from lasso_witness._proof.exact.dependence import Dependence
from lasso_witness._proof.exact.findings import Findings
from lasso_witness._proof.exact.integers import numbers
from lasso_witness._proof.exact.rational import RationalProblem
from lasso_witness._proof.exact.refinement import Equations
from lasso_witness._proof.exact.stationary import Refined
from lasso_witness._proof.floating.working_set import WorkingSet
from lasso_witness._proof.verifier import Verifier

pytestmark = pytest.mark.usefixtures("quiet_arithmetic")


@pytest.fixture
def no_solve_is_small(monkeypatch):
    monkeypatch.setattr(budget, "SMALL_SOLVE", 0)


def prepared(view, lam, signs, coefs):
    """Return the exact tiers, and a claim with its basis and its enclosure."""
    exact = Verifier(view.problem).exact
    return exact, *exact.floating.prepare(view.claim(exact.working_set, lam, signs, coefs))


def check_refined(view, point, lam, sigma, rational):
    true, coefs = view.solve(lam, point.signs), view.in_scaled_units(point.values)
    residual, distance = view.residual(coefs), as_fraction(point.distance)
    excess = [
        (view.inner(view.A[j], residual) - view.q[j] * coefs[j] - lam * view.t[j] * z) / view.N[j]
        for j, z in point.signs.items()
    ]
    rho = root(dot(excess, excess))  # (R2)
    assert covers(distance, rho / root(sigma), grown=2)  # (R3)
    for j in point.signs.keys() - {view.problem.p}:
        error = as_fraction(point.errors[j]) * view.sizes[j] / view.y_size
        assert abs(true[j] - coefs[j]) <= error
        assert covers(error, rho / sigma / view.N[j])
    for j, found in zip((3, 5), point.products([3, 5]), strict=True):
        dual, error = (as_fraction(each / rational.threshold(j, point.lam)) for each in found)
        assert dual == view.dual(j, residual, lam)
        assert abs(dual - view.dual(j, view.residual(true), lam)) <= error
        assert error == view.N[j] * distance / (lam * view.t[j])


@pytest.mark.usefixtures("no_solve_is_small")
@pytest.mark.parametrize("first", range(0, 32, 8))
def test_refined_points_keep_their_bounds_and_the_last_is_exact(first):
    refined = 0
    for seed in range(first, first + 8):
        _, view, lam, signs = awkward(seed)
        true, user_lam = view.solve(lam, signs), float(lam * view.lam_size)
        exact, claim, basis, enclosure = prepared(view, lam, signs, true)
        for point in islice(exact.points(claim, basis, enclosure, user_lam, Budget()), 2):
            if isinstance(point, Refined):
                refined += 1
                check_refined(view, point, lam, Fraction(basis.sigma), exact.rational)
        assert view.in_scaled_units(exact.solve(signs, user_lam, Budget()).values) == true
    assert refined >= 8


@pytest.mark.usefixtures("no_solve_is_small")
def test_short_fractions_are_found_and_a_wrong_guess_is_not_believed():
    X = np.array([[1.0, 0], [1, 1], [1, 1], [0, 1]])
    view, signs, lam = ExactView(X, [3, 7, 8, 6]), {0: 1, 1: 1}, Fraction(3, 8)
    true = view.solve(lam, signs)
    exact, *rest = prepared(view, lam, signs, true)

    def exact_points():
        points = exact.points(*rest, float(lam), Budget())
        found = [point for point in points if isinstance(point, Refined) and not point.errors]
        return [view.in_scaled_units(point.values) for point in found]

    assert exact_points() == [true]
    with patch.object(Equations, "_guess_fractions", lambda _, estimate, pull: estimate.coefs + 1):
        assert exact_points() == []


def test_the_screen_allows_for_all_three_errors():
    rng, lam, signs = np.random.default_rng(0), TWO**-4, {2: 0, 0: 1, 1: -1}
    view = ExactView(rng.normal(size=(6, 2)) + 3, rng.normal(size=6) + 5, intercept=True)
    exact, claim, *_ = prepared(view, lam, signs, view.solve(lam, signs))
    values = exact.solve(signs, claim.lams.item(), Budget()).values
    for distance in (0, 1):
        with spy(tiers, "dual_bounds") as bound:
            exact._screen(SimpleNamespace(values=values, distance=fmpq(distance)), claim)
        _, point, radius = bound.call_args.args
        true = view.solve(lam, signs)
        assert point.coefs[0].tolist() == [float(true[j]) for j in point.columns]
        delta = Fraction(exact.floating.residual_error(point)[0])
        pi = Fraction(view.scaled.product_error) * Fraction(point.residual_norm[0])
        assert covers(radius[0], delta + pi + distance)  # (E5)


@pytest.mark.parametrize(
    ("value", "error", "outcome"),
    [(-3, 2, "objection"), (-1, 2, "open"), (1, 2, "open"), (2, 2, "open"), (3, 2, "proved")],
)
def test_a_sign_counts_only_beyond_its_error(value, error, outcome):
    view = ExactView(np.ones((1, 1)), [4])
    exact, claim, *_ = prepared(view, 1, {0: 1}, {0: 3})
    point = SimpleNamespace(lam=1.0, signs={0: 1}, distance=fmpq(error), objective=lambda: None)
    point.values, point.errors = {0: fmpq(value)}, {0: fmpq(error)}
    found = exact._judge(point, claim, Findings(exact.rational, 1.0), Budget())
    assert {Objection: "objection", list: "open"}.get(type(found), "proved") == outcome
    if outcome == "proved":
        assert found.certificate.coef_error == error
        assert not found.evidence.exact


def recorded(product, error, **options):
    """Return the findings on one column whose threshold is 10."""
    rational = RationalProblem(read_problem([[1]], [1], **options))
    rational.columns([0], Budget())
    findings = Findings(rational, 10.0)
    findings.record(0, fmpq(product), fmpq(error))
    return findings


def test_a_column_is_decided_only_beyond_its_error():
    for product in (8, 9, 10, 11, 12, -9):
        assert not recorded(product, 2).duals
    assert recorded(-13, 2).violations == {0: -1}
    assert (recorded(-10, 0).ties, recorded(-10, 0).margin) == ({0: -1}, 0)
    assert 0.099 < recorded(7, 2).margin <= Fraction(1, 10)  # the nearest float is above it
    assert not recorded(-13, 0, positive=True).violations
    assert recorded(0, 0, positive=True, penalty_weight=[0]).ties == {0: 1}
    assert recorded(0, 0, penalty_weight=[0]).ties == {0: 0}


def test_the_latest_solve_is_reused_only_for_the_same_question():
    exact = Verifier(read_problem([[1]], [4])).exact
    questions = [({0: 1}, 1.0), ({0: 1}, 2.0), ({0: -1}, 2.0)]
    assert [exact.solve(*each, Budget()).values[0] for each in questions] == [3, 2, 6]
    signs = {0: 1}
    solved = exact.solve(signs, 2.0, Budget())
    signs[0] = -1
    assert exact.solve(signs, 2.0, Budget()).values[0] == 6
    with pytest.raises(TypeError):
        solved.values[0] = fmpq(0)


@pytest.mark.parametrize("size", [1, 2.0**-150])
def test_a_near_copy_is_enclosed_from_a_poor_residual(size):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(9, 3))
    X[:, 2] = X[:, 0] - X[:, 1] + 1e-6 * X[:, 2]
    view = ExactView(X, rng.normal(size=9) * size, sample_weight=rng.random(9))
    lam, signs = TWO**-6, {0: 1, 1: -1}
    true = view.solve(lam, signs)
    exact, claim, basis, _ = prepared(view, lam, signs, true)
    residual = view.residual(true)
    poor = np.array(residual, dtype=float) + 0.01 * rng.normal(size=9)
    radius = float(view.norm([a - b for a, b in zip(fractions(poor), residual, strict=True)]))

    def settle(radius):
        findings = Findings(exact.rational, claim.lams.item())
        with patch.object(findings, "record") as record:
            exact.dependence.settle([2], basis, signs, (poor, radius), findings, Budget())
        return [call.args[1:] for call in record.call_args_list]

    (found,) = settle(radius)
    threshold = exact.rational.threshold(2, claim.lams.item())
    dual, error = (as_fraction(each / threshold) for each in found)
    shares = solve(view.hessian(signs), [view.inner(view.A[j], view.A[2]) for j in signs])
    rest = [x - dot(shares, sources) for x, *sources in zip(view.A[2], *view.A[:2], strict=True)]
    assert abs(dual - view.dual(2, residual, lam)) <= error < 1e-6
    assert covers(error, view.norm(rest) * Fraction(radius) / (lam * view.t[2]), grown=0)  # (E2)
    assert settle(math.inf) == settle(math.nan) == []


def relations_among(X, **options):
    """Return a function that gives the relations in fractions, from one `Dependence`."""
    problem = read_problem(X, np.ones(len(X)), **options)
    known = Dependence(RationalProblem(problem), WorkingSet(problem.scaled))

    def relations(selected, ties):
        found = known.relations(selected, ties, Budget())
        return {j: {i: as_fraction(share) for i, share in row.items()} for j, row in found.items()}

    return relations


@pytest.mark.usefixtures("no_solve_is_small")
class TestRelationsWhereFloatingPointIsMisled:
    a, b, c = np.random.default_rng(0).integers(-9, 10, (3, 8)).astype(float)
    near = a + 2.0**-20 * b

    def test_a_near_dependence_is_none(self):
        assert relations_among(np.column_stack([self.a, self.near]))([0], [1]) == {}

    def test_a_selected_column_is_never_the_dependent_one(self):
        relations = relations_among(np.column_stack([self.a, self.near, self.b]))
        assert relations([0, 1], [2]) == {2: {0: -(2**20), 1: 2**20}}

    def test_a_free_tie_never_depends_on_a_signed_one(self):
        X = np.column_stack([self.a, self.b, self.near])
        relations = relations_among(X, penalty_weight=[1, 1, 0])
        assert relations([0], [1, 2]) == {1: {0: -(2**20), 2: 2**20}}

    def test_a_guess_of_independence_is_checked(self, monkeypatch):
        monkeypatch.setattr(dependence, "independent_places", lambda _, places, __: (places, 0.1))
        assert relations_among(np.column_stack([self.a, 3 * self.a]))([0], [1]) == {1: {0: 3}}

    def test_a_remembered_projection_needs_its_sources(self):
        relations = relations_among(np.column_stack([self.a, 2 * self.a, 12 * self.a]))
        assert relations([0], [2]) == {2: {0: 12}}
        assert relations([1], [2]) == {2: {1: 6}}

    def test_a_short_combination_must_leave_no_residual(self):
        X = np.column_stack([self.a, self.b, self.a + self.b + 2.0**-30 * self.c])
        assert relations_among(X)([0, 1], [2]) == {}

    def test_a_ridge_leaves_no_dependence(self):
        assert relations_among(np.column_stack([self.a, self.a]), ridge=1e-10)([0], [1]) == {}


def test_many_relations_are_found_without_elimination():
    rng = np.random.default_rng(0)
    base = rng.integers(-3, 4, (160, 110)).astype(float)
    shares = np.array([rng.integers(-2, 3, 110), np.arange(110) < 2, np.arange(110) == 7]) * 4
    relations = relations_among(np.hstack([3 * base, base @ shares.T]))
    with spy(dependence, "reduce_columns") as eliminate, spy(Dependence, "_is_short") as is_short:
        found = relations(list(range(108)), list(range(108, 113)))
    assert (eliminate.called, is_short.called) == (False, True)
    assert found == {
        110 + row: {i: Fraction(share, 3) for i, share in enumerate(line) if share}
        for row, line in enumerate(shares.tolist())
    }


@pytest.mark.parametrize("knot", [False, True], ids=["between knots", "at a knot"])
def test_a_full_dummy_code_has_the_ranges_of_the_plain_exact_solve(knot):
    # The intercept may be any median of the means, up to the shrinkage of 1 on either side.
    means = np.concatenate([-np.arange(1.0, 65), np.arange(1.0, 65)]) * (1 if knot else 3)
    X, y, lam = np.tile(np.eye(128), (2, 1)), np.concatenate([means - 1, means + 1]), 2.0**-7
    with spy(Dependence, "_is_short") as is_short:
        ranges = lw.coefficient_ranges(X, y, lam, intercept=True)
    assert is_short.called
    shrunk, slack = means - np.sign(means), 0 if knot else 2
    assert_allclose([ranges.lower, ranges.upper], [shrunk - slack, shrunk + slack], atol=1e-9)
    with patch.object(budget, "SMALL_SOLVE", math.inf), patch.object(Dependence, "settle"):
        plain = lw.coefficient_ranges(X, y, lam, intercept=True)
    assert ranges.groups == plain.groups
    assert ranges.unique == knot
    assert_array_equal(np.sign([ranges.lower, ranges.upper]), np.sign([plain.lower, plain.upper]))


def test_elimination_sees_only_the_rows_that_count():
    relations = relations_among(np.array([[1.0, 2, 4], [1, 0, 7]]), sample_weight=[1, 0])
    assert relations([0], [1, 2]) == {1: {0: 2}, 2: {0: 4}}


def test_a_stationarity_residual_below_the_floats_is_not_lost():
    view = ExactView(np.ones((1, 1)), [1])
    exact, _, basis, _ = prepared(view, TWO**-10, {0: 1}, {0: 1})
    equations, tiny = Equations(exact.rational, basis, Budget()), fmpq(1, 2**3000)
    estimate = equations._estimate(numbers([fmpq(1)]), numbers([1]), numbers([tiny]))
    assert covers(as_fraction(estimate.rho), as_fraction(tiny) / view.N[0])


def rough_point(error):
    """Return the solution 4 of X = [[1, 1]], y = [5], lam = 1 as if it were known only roughly."""
    point = SimpleNamespace(lam=1.0, signs={0: 1}, distance=error, objective=lambda: None)
    point.values, point.errors = {0: fmpq(4)}, {0: error}
    point.products = lambda columns: [(fmpq(1), error)] * len(columns)
    return point


def test_an_open_column_is_left_open():
    exact, claim, *_ = prepared(ExactView(np.ones((1, 2)), [5]), 1, {0: 1}, {0: 4})
    findings = Findings(exact.rational, 1.0)
    exact.rational.columns([0, 1], Budget())
    assert exact._judge(rough_point(fmpq(1, 8)), claim, findings, Budget()) == [1]


def test_the_polyhedron_is_told_the_errors_of_its_vertex():
    exact, claim, *rest = prepared(ExactView(np.ones((1, 2)), [5]), 1, {0: 1}, {0: 4 + 2**-20})
    findings = Findings(exact.rational, 1.0, {1: 1.0}, {1: 1}, combinations={1: {0: fmpq(1)}})
    enclosed = next(exact.outcomes(claim, *rest, Budget()))
    refined = exact._judge(rough_point(fmpq(1, 8)), claim, findings, Budget())
    for solution in (enclosed, refined):
        error, halves = solution.certificate.coef_error, dict.fromkeys([0, 1], solution.coef[0] / 2)
        assert solution.evidence.others.distance(halves) >= error > 0
