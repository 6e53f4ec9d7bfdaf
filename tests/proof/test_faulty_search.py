"""Whatever the search does or claims, the verifier returns a true answer or none."""

import math
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest
from campaign import check_certificate
from numpy.testing import assert_array_equal
from oracle import Oracle
from problems import correlated
from scipy import sparse

import lasso_witness as lw
from lasso_witness._model.problem import read_problem
from lasso_witness._proof.claims import Claims, vet
from lasso_witness._proof.exact.budget import Budget
from lasso_witness._proof.solution import Solution
from lasso_witness._proof.verifier import Verifier
from lasso_witness._search.search import Candidates, Search
from lasso_witness._search.solver import Solver

pytestmark = pytest.mark.usefixtures("quiet_arithmetic")

X, y = correlated(np.random.default_rng(0), 8, 4, k=3)
LAMS = lw.lam_max(X, y) * np.array([0.9, 0.8, 0.7, 0.6, 0.5, 0.1])


def check_fit(fit, **options):
    assert fit.certificate
    check_certificate(fit.certificate, Oracle(X, y, fit.lam, hint=fit.coef, **options), fit.coef)


def claim_of(lam, columns, coefs, signs=None):
    signs = None if signs is None else np.array([signs], dtype=float)
    rows = np.array([coefs], dtype=float)
    return Claims.of(np.array([lam]), np.array(columns, dtype=np.intp), rows, signs=signs)


@pytest.mark.parametrize("factor", [0.25, 1 + 1e-9])
def test_a_search_at_another_penalty_is_mended(factor, monkeypatch):
    one = Search.one
    monkeypatch.setattr(Search, "one", lambda self, lam, start=None: one(self, lam * factor, start))
    check_fit(lw.lasso(X, y, LAMS[2]))


@pytest.mark.parametrize(
    "ask", [lw.lasso, lw.coefficient_ranges, lambda *data: lw.certify(*data, np.zeros(4))]
)
def test_a_proof_for_another_penalty_is_refused(ask, monkeypatch):
    solve = Solver.solve
    monkeypatch.setattr(Solver, "solve", lambda self, lam: solve(self, math.nextafter(lam, 0)))
    with pytest.raises(RuntimeError, match="answered for lam"):
        ask(X, y, LAMS[2])


def change_positions(monkeypatch, change):
    many = Search.many

    def changed(self, lams):
        return (replace(found, positions=change(found.positions)) for found in many(self, lams))

    monkeypatch.setattr(Search, "many", changed)


def test_permuted_positions_in_a_batch_are_mended(monkeypatch):
    change_positions(monkeypatch, lambda positions: positions[::-1])
    path = lw.lasso_path(X, y, LAMS)
    assert_array_equal(path.lams, LAMS)
    for fit in path:
        check_fit(fit)


def test_batches_that_arrive_in_any_order_are_filed_by_their_penalties(monkeypatch):
    solve_many = Solver.solve_many
    monkeypatch.setattr(Solver, "solve_many", lambda *args: reversed(list(solve_many(*args))))
    # Floating point cannot prove the fit at the first knot, so that one arrives alone.
    for fit in lw.lasso_path(X, y, [*LAMS[[3, 0, 5, 3, 1]], lw.lam_max(X, y), 2 * LAMS[0]]):
        check_fit(fit)


def test_a_position_that_is_answered_twice_gives_no_path(monkeypatch):
    change_positions(monkeypatch, lambda positions: positions // 2)
    with pytest.raises(KeyError):
        lw.lasso_path(X, y, LAMS)


@pytest.mark.parametrize("change", [lambda lams: lams[:-1], lambda lams: lams * (1 + 1e-15)])
def test_a_skipped_or_a_shifted_penalty_gives_no_path(change, monkeypatch):
    solve_many = Solver.solve_many
    monkeypatch.setattr(Solver, "solve_many", lambda self, lams: solve_many(self, change(lams)))
    with pytest.raises(KeyError):
        lw.lasso_path(X, y, LAMS)


def test_a_column_offered_twice_with_a_ridge(monkeypatch):
    # Two copies that share their weight would pay half the ridge, and be independent.
    halved = lw.lasso(X, y, LAMS[4], ridge=0.5)
    claim = claim_of(LAMS[4], np.tile(halved.support, 2), np.tile(halved.coef[halved.support], 2))
    monkeypatch.setattr(Candidates, "claims", lambda *_: replace(claim, coefs=claim.coefs / 2))
    check_fit(lw.lasso(X, y, LAMS[4], ridge=1), ridge=1)


def test_a_working_set_holds_each_column_once_and_only_real_ones():
    working_set = Verifier(read_problem(X, y, intercept=True)).working_set
    for columns in ([2, 0, 2], [0, 4, 1, 1]):
        working_set.add(np.array(columns))
    for column in (-1, 5):
        with pytest.raises(IndexError, match="numbered from 0 to 4"):
            working_set.add(np.array([column]))
    assert working_set.columns.tolist() == [4, 2, 0, 1]


@pytest.mark.parametrize(
    ("response", "coef", "sign", "options"),
    [
        pytest.param(0.5, 0.5, 0, {}, id="no sign on a penalised column"),
        pytest.param(3, 2.5, 0.5, {}, id="a sign of one half"),
        pytest.param(0.5, 0.5, math.nan, {}, id="a sign that is not a number"),
        pytest.param(-3, -2, -1, {"positive": True}, id="negative in a positive column"),
        pytest.param(3, 3, 0, {"penalty_weight": [math.inf]}, id="an excluded column"),
        pytest.param(3, 2, 1, {"intercept": True}, id="no intercept"),
        pytest.param(3, math.nan, 1, {}, id="a coefficient that is not a number"),
    ],
)
def test_a_malformed_claim_proves_nothing_false(response, coef, sign, options):
    data = [[1], [1]], [response] * 2
    verifier, oracle = Verifier(read_problem(*data, **options)), Oracle(*data, 1, **options)
    outcome = verifier.decide(claim_of(1.0, [0], [coef], [sign]), Budget())
    if isinstance(outcome, Solution):
        check_certificate(outcome.certificate, oracle, outcome.coef)
    else:
        assert outcome is None or outcome.violations == {0: 1}


@pytest.mark.filterwarnings("ignore::numpy.exceptions.ComplexWarning")
def test_a_complex_sign_is_no_way_round_the_penalty():
    verifier = Verifier(read_problem(np.eye(2), np.ones(2)))
    verifier.working_set.add(np.arange(2))
    claim = Claims.of(np.array([10.0]), np.arange(2), np.ones((1, 2)), signs=np.full((1, 2), 1j))
    assert not verifier.check(claim).coefs.any()


def test_penalties_in_a_matrix_are_not_matched_with_the_latest_evaluation():
    verifier, lams = Verifier(read_problem(np.eye(2), [3, 3])), np.array([0.5, 0.5, 100])
    verifier.working_set.add(np.arange(2))
    verifier.working_set.evaluate(lams, np.full((3, 2), 2.0))
    with pytest.raises(ValueError, match="one penalty for each row"):
        verifier.check(Claims.of(lams[None], np.arange(2), np.full((1, 2), 2.0)))
    with pytest.raises(ValueError, match="one penalty for each row"):
        verifier.working_set.recall(lams, np.full((3, 2, 1), 2.0))


def test_a_masked_coefficient_is_not_matched_with_the_latest_evaluation():
    verifier, lams = Verifier(read_problem(np.eye(2), [3, 0])), np.array([0.5])
    coefs, support = np.array([[2, 1e-3]]), np.array([[True, False]])
    verifier.working_set.add(np.arange(2))
    verifier.working_set.evaluate(lams, coefs)
    claim = Claims(lams, np.arange(2), support, coefs, np.ma.array(coefs, mask=~support))
    assert verifier.check(claim).coefs.tolist() == [[2, 0]]


@pytest.mark.parametrize("name", ["working_set", "rough_set"])
def test_a_set_that_failed_to_take_in_a_column_serves_no_one(name):
    working_set = getattr(Verifier(read_problem(np.eye(2), [3, 3])), name)
    working_set.add(np.array([0]))
    failing = patch.object(type(working_set.scaled), "gather", side_effect=MemoryError)
    with failing, pytest.raises(MemoryError):
        working_set.add(np.array([1]))
    with pytest.raises(AttributeError):
        working_set.evaluate(np.ones(1), np.ones((1, 2)))


def test_vetting_forces_the_form_that_the_bounds_assume():
    options = {"penalty_weight": [0, 1, 1, math.inf], "positive": [False, False, True, False]}
    working_set = Verifier(read_problem(X, y, intercept=True, **options)).working_set
    claim = claim_of(1.0, [3, 2, 1, 0], [5, 6, 7, 8], [1, -1, -0.5, 1])
    vetted = vet(claim, working_set)
    claim.lams[:] = 2
    assert vetted.lams.tolist() == [1]
    assert vetted.signed_support() == {4: 0, 0: 0, 1: -1}
    assert vetted.point.columns.tolist() == [4, 0, 1, 2, 3]
    assert vetted.signs.tolist() == [[0, 0, -1, 0, 0]]
    assert vetted.point.coefs.tolist() == [[0, 8, 7, 0, 0]]
    for columns in ([], [4]):  # the unpenalised columns are always among those judged
        short = vet(claim_of(1.0, columns, [1] * len(columns)), working_set)
        assert short.point.columns.tolist() == [4, 0]


@pytest.mark.parametrize("lam", [0.0, -1.0, math.inf, math.nan])
def test_a_claim_needs_a_positive_penalty(lam):
    with pytest.raises(ValueError, match="positive and finite"):
        Verifier(read_problem(X, y)).check(claim_of(lam, [0], [1]))


def test_an_evaluation_is_recalled_only_for_the_same_numbers():
    working_set = Verifier(read_problem([[1, 1]], [8])).working_set
    working_set.add(np.arange(2))

    def dual(lams, coefs):
        return working_set.recall(np.array(lams), np.array(coefs)).dual[:, 0].tolist()

    assert dual([1.0, 2.0], [[1.0], [2.0]]) == [7, 3]
    assert dual([2.0], [[2.0]]) == [3]
    assert dual([4.0], [[1.0]]) == [1.75]
    assert dual([4.0], [[2.0]]) == [1.5]
    assert dual([4.0], [[2.0, 2.0]]) == [1]
    point = working_set.recall(np.array([4.0]), np.array([[2.0, 2.0]]))
    assert working_set.recall(point.lams, point.coefs) is point
    working_set.hand_over(point)[:] = 0
    assert dual([4.0], [[2.0, 2.0]]) == [1]


def test_an_evaluation_keeps_its_own_numbers_in_double_precision():
    working_set = Verifier(read_problem([[1.0]], [0.875 + 2.0**-40])).working_set
    working_set.add(np.array([0]))
    point = working_set.evaluate(np.float32([0.875]), np.zeros((1, 1)))
    assert point.dual[0, 0] == pytest.approx(1 + 2.0**-40 / 0.875, abs=1e-15)
    numbers = np.ones((2, 1))
    point = working_set.evaluate(numbers[0], numbers[1:])
    numbers[:] = 2
    assert (point.lams.tolist(), point.coefs.tolist()) == ([1], [[1]])
    for shape in ((2, 1), (1, 2)):
        with pytest.raises(ValueError, match="one penalty for each row"):
            working_set.evaluate(np.ones(1), np.ones(shape))


def writable_arrays(value, path):
    """Name the writable arrays that public attributes lead to."""
    if sparse.issparse(value):
        value = value.data
    if isinstance(value, np.ndarray):
        return [path] if value.flags.writeable and value.size else []
    attributes = vars(value) if type(value).__module__.startswith("lasso_witness") else {}
    public = {name: each for name, each in attributes.items() if not name.startswith("_")}
    return [
        found for name, each in public.items() for found in writable_arrays(each, f"{path}.{name}")
    ]


@pytest.mark.parametrize("size", [1, 2.0**200])
@pytest.mark.parametrize("store", [np.array, sparse.csc_array])
def test_nothing_that_the_search_is_lent_can_be_written_to(store, size):
    weights = {"penalty_weight": [0, 1, 2, 1], "sample_weight": np.arange(8), "positive": True}
    options = {"intercept": True, "standardize": True, "ridge": 1, "offset": y / 2, **weights}
    given = store(X * size)
    solver = Solver(read_problem(given, y, **options))
    solution, batch = solver.solve(0.1), next(solver.solve_many(np.array([0.2, 0.1])))
    working_set = solver.verifier.working_set
    point = working_set.evaluate(np.ones(1), np.ones((1, 2)))
    lent = {"problem": solver.problem, "set": working_set, "point": point, "batch": batch}
    lent |= {"solution": replace(solution, evidence=None), "errors": solution.evidence.errors}
    assert [found for name, each in lent.items() for found in writable_arrays(each, name)] == []
    assert writable_arrays(given, "given") == ["given"]


def test_a_solution_cannot_be_changed_on_its_way_through_the_search():
    with pytest.raises(ValueError, match="read-only"):
        Solver(read_problem(X, y)).solve(0.1).coef[0] = 0


def test_a_rough_gram_matrix_proves_only_what_is_true():
    rng = np.random.default_rng(0)
    tall = rng.integers(-9, 10, (30_000, 40)).astype(float)
    tall[:, 0] = tall[:, 1] - tall[:, 2]
    response, weight = tall[:, 1:].sum(axis=1) + rng.normal(size=len(tall)), np.arange(40) > 0
    fit = lw.lasso(tall, response, 0.01, penalty_weight=weight)
    verifier = Verifier(read_problem(tall, response, penalty_weight=weight))
    # The search's minimiser leaves out a tie, and the other one uses dependent columns.
    assert not verifier.check_roughly(claim_of(0.01, fit.support, fit.coef[fit.support]))
    coef = fit.coef.copy()
    coef[:3] += (coef[1] - coef[2]) / 2 * np.array([1, -1, 1])
    assert not verifier.check_roughly(claim_of(0.01, range(40), coef))

    fit = lw.lasso(tall[:, 1:], response, 0.01)
    verifier = Verifier(read_problem(tall[:, 1:], response))
    assert verifier.check_roughly(claim_of(0.01, range(39), fit.coef)).certificate.unique


def test_the_shortcuts_for_the_squared_loss_serve_no_other():
    verifier = Verifier(read_problem([[1], [1]], [3, 3], loss=lw.losses.Poisson()))
    assert verifier.check_roughly(claim_of(1.0, [0], [2])) is None
    with pytest.raises(ValueError, match="Only the squared loss"):
        verifier.decide_exactly(1.0, {0: 1}, Budget())


def test_a_verifier_checks_the_arithmetic_of_its_thread(monkeypatch):
    monkeypatch.setattr("lasso_witness._model.arithmetic._departure", lambda: "rounds upward")
    with pytest.raises(FloatingPointError, match="rounds upward"):
        Verifier(read_problem(X, y))


def test_an_undecided_solution_is_no_ground_for_a_verdict():
    verifier = Verifier(read_problem(np.eye(2), [4, 6], penalty_weight=[1, 0]))
    guess = verifier.leave_undecided(claim_of(1.0, [0], [-1]))
    assert guess.certificate.status == "undecided"
    assert verifier.ranges(guess) is None
    with pytest.raises(ValueError, match="for lam_max"):
        verifier.lam_max(guess)
    # Each claim is then judged on its own signs, which say nothing about a free column.
    verdicts = [verifier.certify(guess, np.array(coef)) for coef in ([2.0, 0], [-1.0, 0], [0.0, 6])]
    assert [verdict.status for verdict in verdicts] == ["proved", "refuted", "refuted"]
    assert verdicts[0].coef_error >= 6


def test_dependent_columns_get_no_verdict_from_a_basis():
    verifier = Verifier(read_problem([[1, 1], [2, 2]], [4, 8]))
    assert verifier.decide(claim_of(1.0, [0, 1], [1.8, 1.8]), Budget()) is None


def test_each_proof_in_a_batch_has_its_own_bounds():
    data = np.diag([1.0, 4, 1]), [12, 9, 1]
    verifier, lams = Verifier(read_problem(*data)), np.array([0.1, 1.0, 0.5])
    # The first claim is false, the second is exact, and the third is a little off.
    coefs = np.array([[11.7, 2.2], [9, 2.0625], [10.51, 2.15625]])
    batch = verifier.check(Claims.of(lams, np.arange(2), coefs, conditioning=0.5))
    assert batch.lams.tolist() == [1, 0.5]
    for lam, coef, certificate in zip(batch.lams, batch.coefs, batch.certificates, strict=True):
        check_certificate(certificate, Oracle(*data, lam), np.append(coef, 0))
    rough = verifier.check_roughly(claim_of(0.5, [0, 1], coefs[2]))
    check_certificate(verifier.certify(rough, rough.coef), Oracle(*data, 0.5), rough.coef)
