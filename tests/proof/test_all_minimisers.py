"""Questions about all the minimisers, on small problems that each need one part of the argument."""

import math
import sys
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import product
from types import SimpleNamespace

import campaign
import numpy as np
import pytest
from exact_view import gamma
from flint import fmpq
from oracle import Oracle
from routes import spy

import lasso_witness as lw
from lasso_witness._model.problem import read_problem
from lasso_witness._proof import lam_max
from lasso_witness._proof.claims import Claims
from lasso_witness._proof.comparison import compare
from lasso_witness._proof.exact import budget
from lasso_witness._proof.exact.budget import Budget, TooCoarseError
from lasso_witness._proof.exact.solution_set import SolutionSet
from lasso_witness._proof.ranges import measure_ranges
from lasso_witness._proof.solution import Solution
from lasso_witness._proof.verifier import Verifier
from lasso_witness._search.solver import Solver

pytestmark = pytest.mark.usefixtures("quiet_arithmetic")

LAST_IS_POSITIVE_AND_FREE = {"penalty_weight": [1, 1, 0], "positive": [False, False, True]}
PROBLEMS = {
    "a strict solution": ([[1, 0, 1], [0, 1, 0.5]], [4, -3], 1, {}),
    "copies": ([[1, 1, -1]], [4], 1, {}),
    "a tie that stays at zero": ([[1, 0, 1], [0, 1, 0]], [4, 2], 1, {}),
    "ties that hold each other at zero": ([[1, 1, 1], [0, 1, 2]], [4, 0], 0.5, {}),
    "ties that enter together": ([[1, 1, 1], [0, 1, -1]], [4, 0], 0.5, {}),
    "a mean of two columns": ([[2, 0, 1], [0, 2, 1]], [7, 4], 1, {}),
    "a tie at no cost": ([[1, 0, 1], [0, 1, 1]], [3, -3], 0.5, LAST_IS_POSITIVE_AND_FREE),
    "a ray": ([[1, -1, 2]], [3], 1, {"penalty_weight": [0, 0, 1], "positive": True}),
    "free copies": ([[1, 1, 0], [0, 0, 1]], [3, 5], 1, {"penalty_weight": [0, 0, 1]}),
    "a free zero": ([[3, 1, 0], [0, 3, 0]], [1, 3], 1, {"penalty_weight": [0, 0, math.inf]}),
    "a positive column": ([[1, 0, 1], [0, 1, 0]], [-4, 5], 1, {"positive": [True, True, False]}),
    "copies with a ridge": ([[1, 1, 0], [0, 0, 1]], [4, 2], 1, {"ridge": 2.0**-60}),
    "a longer copy": ([[3, 6, 1.5]], [4], 1, {}),
    "copies beside a clear column": ([[3, 3, 0], [0, 0, 1]], [4, 1], 1, {}),
    "a knot": ([[3, 0, 0], [0, 1, 0]], [4, 2], 1, {}),
    "almost a knot": ([[3, 0, 0], [0, 1, 0]], [4, 2 - 2.0**-50], 1, {}),
    "a constant": ([[1, 2, 0], [1, 5, 1]], [4, 2], 0.5, {"intercept": True, "standardize": True}),
}


@pytest.mark.parametrize("name", PROBLEMS)
def test_every_sign_pattern_gets_the_oracles_verdict(name):
    X, y, lam, options = PROBLEMS[name]
    X, y = np.array(X, dtype=float), np.array(y, dtype=float)
    oracle = campaign.check(np.random.default_rng(1), X, y, float(lam), options)
    solver = Solver(read_problem(X, y, **options))
    solution = solver.solve(float(lam))
    for coef in map(np.array, product([-1.0, 0.0, 1.0, 7.0], repeat=3)):
        campaign.check_certificate(solver.verifier.certify(solution, coef), oracle, coef)


@pytest.mark.parametrize("name", PROBLEMS)
def test_any_claim_gets_the_oracles_verdict(name):
    X, y, lam, options = PROBLEMS[name]
    verifier, proofs = Verifier(read_problem(X, y, **options)), 0
    oracle = Oracle(X, y, lam, scale=verifier.problem.penalty.scale, **options)
    for signs in map(np.array, product([-1.0, 0.0, 1.0], repeat=3)):
        claim = Claims(np.array([float(lam)]), np.arange(3), signs[None] != 0, *[signs[None]] * 2)
        outcomes = [verifier.decide(claim, Budget())]
        with suppress(ZeroDivisionError):
            outcomes.append(
                verifier.decide_exactly(
                    lam, {j: int(z) for j, z in enumerate(signs) if z}, Budget()
                )
            )
        for outcome in outcomes:
            if isinstance(outcome, Solution):
                proofs += 1
                campaign.check_certificate(outcome.certificate, oracle, outcome.coef)
    assert proofs


def test_the_last_of_many_ties_is_found():
    X = np.vstack([np.ones(100), np.arange(100.0)])
    assert np.count_nonzero(lw.lasso(X, [4, 0], 0.5).dual == 1) == 100
    X[1, -1] = 0  # the last column is now a copy of the only one that can be selected
    verifier = Verifier(read_problem(X, [4, 0]))
    assert verifier.decide_exactly(0.5, {0: 1}, Budget()).evidence.groups == ((0, 99),)


def test_the_error_of_a_claim_is_rounded_up():
    solver = Solver(read_problem([[1]], [2]))
    known = solver.solve(1.0)
    for claimed, error in [(2.0**60, 0), (3.0, 2.0**-60), (1.0, 0.25)]:
        evidence = replace(known.evidence, errors=np.array([error]))
        bound = compare(solver.problem, known, evidence, np.array([claimed])).coef_error
        assert bound >= (Fraction(claimed) - 1 + Fraction(error)) * (1 + Fraction(1, 2**51))


def test_a_range_needs_the_sign_of_a_free_coefficient():
    known = Solver(read_problem([[1]], [2], penalty_weight=[0])).solve(1.0)
    with pytest.raises(TooCoarseError):
        measure_ranges(known, replace(known.evidence, errors=np.array([2.0])))


def sharing(first, second, error, sign=1):
    """Return the minimisers (first − t, second − t, 2t), with the first two known roughly."""
    relations = {2: {0: fmpq(1, 2), 1: fmpq(1, 2)}}
    known, errors = {0: fmpq(first), 1: fmpq(second)}, {0: fmpq(error), 1: fmpq(error)}
    return SolutionSet({0: 1, 1: sign, 2: 1}, relations, known, errors, Budget())


@pytest.mark.parametrize("sign", [1, 0], ids=["signed", "free"])
def test_a_vertex_within_the_errors_of_another_is_not_trusted(sign):
    assert sharing(10, 13, 1, sign).bounds(1) == (3, 13)
    with pytest.raises(TooCoarseError):
        sharing(10, 12, 1, sign).bounds(1)
    if sign:
        with pytest.raises(TooCoarseError):
            sharing(10, 12, 1).bounds(2)


def test_a_free_coefficient_may_pass_through_zero():
    assert sharing(10, 4, 0, sign=0).bounds(1) == (-6, 4)
    assert sharing(10, 9, 1, sign=0).bounds(2) == (0, 20)  # it makes no vertex on its way


def test_the_distance_to_a_roughly_known_minimiser_includes_its_error():
    assert sharing(10, 13, 1).distance({0: 9.0, 1: 12.0, 2: 2.0}) >= 1
    # If the first value is 9, only points with t < 9 have these signs.
    assert sharing(10, 20, 1).distance({0: 0.5, 1: 10.5, 2: 19.0}) > 1


@pytest.mark.parametrize("size", [1, 2.0**-400, 2.0**400])
def test_lam_max_tells_apart_columns_that_floating_point_cannot(size):
    rng = np.random.default_rng(0)
    for _ in range(8):
        X = rng.normal(size=(6, 1)) * (1 + 2.0**-52 * rng.integers(-4, 5, (6, 4))) * size
        y = rng.normal(size=6)
        top, exact = lw.lam_max(X, y), Oracle(X, y, 2.0**500).lam_max
        assert math.nextafter(top, 0) < exact <= top


def test_lam_max_from_refinement_is_the_least_float(monkeypatch):
    monkeypatch.setattr(budget, "SMALL_SOLVE", 0)
    rng = np.random.default_rng(0)
    for gap in 10.0 ** -np.arange(3, 7, 0.5):
        X, y = rng.normal(size=(6, 3)), rng.normal(size=6)
        X[:, 1] = X[:, 0] + gap * X[:, 1]
        y -= X[:, 2] * np.linalg.lstsq(X, y)[0][2]  # the last column has almost nothing to add
        options = {"penalty_weight": [0, 0, 1]}
        top, exact = lw.lam_max(X, y, **options), Oracle(X, y, 1, **options).lam_max
        assert math.nextafter(top, 0) < exact <= top


def test_lam_max_of_a_constant_response():
    assert lw.lam_max([[1], [0]], [4, 4], intercept=True) == 0
    assert lw.lam_max([[1], [0]], [4, 4]) == 2
    assert lw.lam_max([[1], [0]], [0, 0], offset=[-4, 0]) == 2


def test_lam_max_needs_a_solution_that_selects_nothing():
    solver = Solver(read_problem([[1]], [4]))
    with pytest.raises(OverflowError, match="lam_max is too large"):
        solver.verifier.lam_max(solver.solve(1.0))


def measured(row, points, monkeypatch):
    """Return lam_max for one row of X and y = 1, and the columns measured at the given points.

    Each point is a product with its error, in units of the threshold at lam = 1.
    """
    solver, asked = Solver(read_problem([row], [1])), []
    empty, exact = solver.solve(sys.float_info.max), solver.verifier.exact

    def products(bounds, columns):
        asked.append(columns)
        exact.rational.columns(columns, Budget())
        return [[each * exact.rational.threshold(j, 1.0) for each in bounds] for j in columns]

    stubs = [SimpleNamespace(products=partial(products, bounds)) for bounds in points]
    monkeypatch.setattr(exact, "points", lambda *_: stubs)
    return solver.verifier.lam_max(empty), asked


def test_lam_max_narrows_its_enclosure_to_one_float(monkeypatch):
    tiny = fmpq(1, 2**70)
    assert measured([1], [(1, tiny), (1 - tiny, 0), (5, 0)], monkeypatch)[0] == 1
    assert measured([1], [(1 + tiny, 2 * tiny), (1, 0)], monkeypatch)[0] == 1
    assert measured([1], [(1 - tiny, 2 * tiny), (1 + tiny, 0)], monkeypatch)[0] > 1


def test_the_race_for_lam_max_allows_for_every_error(monkeypatch):
    def rivals(row, upper=None):
        with monkeypatch.context() as changes:
            if upper is not None:
                changes.setattr(lam_max, "dual_bounds", lambda *_: np.array(upper))
            return measured(row, [(1, 0)], changes)[1][0]

    # The leader's dual, its bound and the rival's bound each get one factor of 1 + 2**-20.
    assert rivals([1, 1 - 2.5 * 2.0**-20, 1 - 3.5 * 2.0**-20]) == [0, 1]
    assert rivals([1, 0.5, 0.5], upper=[1.25, 0.8, 0.7]) == [0, 1]
    with spy(lam_max, "dual_bounds") as bound:
        rivals([1])
    assert bound.call_args.args[-1] >= 2.0**-1000


def test_lam_max_past_the_work_limit_is_an_upper_bound(monkeypatch):
    monkeypatch.setattr(budget, "WORK_LIMIT", 0)
    assert lw.lam_max([[2.0**-600]], [2.0**-600]) > 0
    monkeypatch.setattr(lam_max, "dual_bounds", lambda *_: np.ones(1))
    assert lw.lam_max([[1]], [1]) >= 1 + gamma(0)


def test_lam_max_above_the_floats_is_an_error(monkeypatch):
    assert lw.lam_max([[1]], [sys.float_info.max]) == sys.float_info.max
    with pytest.raises(OverflowError, match="lam_max is too large"):
        measured([1], [(2**1024, 0)], monkeypatch)
    with pytest.raises(OverflowError, match="lam_max is too large"):
        lw.lam_max([[4]], [sys.float_info.max])
