"""Verdicts for the logistic, Poisson and Huber losses, against the oracle and closed forms."""

import math
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
import smooth_campaign
from flint import fmpq
from smooth_oracle import CannotTellError, NoMinimiserError, SmoothOracle, SmoothProblem

import lasso_witness as lw
from lasso_witness._model.arithmetic import standard_arithmetic
from lasso_witness._model.problem import read_problem
from lasso_witness._proof.claims import Claims, Objection
from lasso_witness._proof.exact.budget import Budget
from lasso_witness._proof.solution import Solution
from lasso_witness._proof.verifier import Verifier
from lasso_witness._search.solver import Solver
from lasso_witness.losses import Huber, Logistic, Poisson

quiet = pytest.mark.filterwarnings("ignore::lasso_witness.UndecidedWarning")


def verifier_for(X, y, **options):
    return Verifier(read_problem(X, y, **options))


@standard_arithmetic
def decide(verifier, lam, columns, coefs):
    claim = Claims.of(np.array([lam]), np.array(columns, dtype=np.intp), np.array([coefs]))
    return verifier.decide(claim, Budget())


def check_all(X, y, lam, **options):
    """Check a fit, corrupted claims, the ranges and lam_max, and that none is undecided."""
    case = smooth_campaign.Case(np.random.default_rng(0), np.array(X, float), np.array(y), options)
    case.check_lam_max()
    for _ in range(2):
        oracle = case.check_at(lam)
    assert {outcome for _, outcome in case.tally} <= {
        "right",
        "refuted",
        "proved",
        "proved, not unique",
    }
    return oracle


@pytest.mark.parametrize("kind", range(3), ids=smooth_campaign.LOSSES)
def test_a_slice_of_the_campaign(kind):
    tally, honest = Counter(), Counter()
    for seed in range(kind, 75, 3):
        tally += smooth_campaign.run(seed)
    for (_, data, _, outcome), count in tally.items():
        honest["undecided" if "undecided" in outcome else outcome] += count * (
            data != "corrupted search"
        )
    assert min(honest["proved"], honest["refuted"]) > 25
    assert min(honest["a knot"], honest["proved, not unique"]) > 0
    assert honest["undecided"] < 0.05 * honest["proved"]


def test_the_oracle_has_the_closed_forms():
    counts = SmoothOracle(SmoothProblem([[1], [1]], [3, 5], loss=Poisson()), 1.0, {})
    assert float(counts.vertices[0][0]) == math.log(3)
    classes = SmoothOracle(SmoothProblem([[1], [-1]], [1, 0], loss=Logistic()), 0.25, {})
    assert float(classes.vertices[0][0]) == math.log(3)
    flat = SmoothOracle(SmoothProblem([[1], [0]], [9, 0], loss=Huber(1)), 0.5, {})
    assert flat.range(0) == (0, 8)


def test_the_oracle_does_not_guess():
    with pytest.raises(NoMinimiserError):
        SmoothProblem([[1], [-1]], [1, 0], loss=Logistic(), penalty_weight=[0])
    # The second column's dual is exactly 1, but only because exp(0) is 1.
    problem = SmoothProblem([[1, 0], [0, 1]], [5, 2], loss=Poisson())
    with pytest.raises(CannotTellError):
        SmoothOracle(problem, 0.5, {})


@quiet
def test_a_tie_that_is_not_linear_is_undecided():
    assert lw.lasso(np.eye(2), [5, 2], 0.5, loss=Poisson()).certificate.status == "undecided"
    # Here nothing is selected, and the residuals are within 1e-300 of fractions.
    fit = lw.lasso(np.eye(2), [1, 2], 0.5, loss=Poisson(), offset=[0, -1e-300])
    assert fit.certificate.status == "undecided" or fit.coef[1] > 0


@pytest.mark.parametrize("loss", [Logistic(), Poisson(), Huber(0.5)])
@pytest.mark.parametrize("intercept", [False, True])
def test_lam_max_and_the_fit_there_are_exact(loss, intercept):
    X, y = [[1, 0], [2, 1], [0, 1], [1, -1]], [1, 1, 0, 1]
    options = {"loss": loss, "intercept": intercept, "sample_weight": np.array([1, 2, 4, 1])}
    top = lw.lam_max(X, y, **options)
    assert check_all(X, y, top, **options).allows([0, 0])
    assert not check_all(X, y, math.nextafter(top, 0), **options).allows([0, 0])


@pytest.mark.parametrize("loss", [Logistic(), Poisson(), Huber(0.5)])
def test_copies_and_dummy_codes_are_settled(loss):
    rng = np.random.default_rng(3)
    x, level = rng.normal(size=12), np.arange(12) % 2
    y = (x + 2 * level + rng.normal(size=12) > 1).astype(float)
    X = np.column_stack([x, level, -x, 1 - level])
    assert not check_all(X, y, 0.01, loss=loss, intercept=True).unique
    assert lw.coefficient_ranges(X, y, 0.01, loss=loss, intercept=True).groups == ((0, 2), (1, 3))


@pytest.mark.parametrize("unit", [2.0**-300, 2.0**300])
@pytest.mark.parametrize("ridge", [0, 0.25])
@pytest.mark.parametrize("kind", ["Poisson", "Huber"])
def test_a_response_in_extreme_units(kind, ridge, unit):
    rng = np.random.default_rng(1)
    X, y, offset = rng.normal(size=(9, 3)), rng.poisson(3, 9) * unit, rng.normal(size=9)
    X[:, 2] = X[:, 0] + 1e-15 * X[:, 2]
    options = {"loss": Poisson(), "offset": offset, "ridge": ridge * unit}
    if kind == "Huber":
        options = {"loss": Huber(unit), "offset": offset * unit, "ridge": ridge}
    options["intercept"] = True
    case = smooth_campaign.Case(rng, X, y, options)
    case.check_knot(check_all(X, y, 0.02 * unit, **options))
    assert case.tally["beside a knot", "proved"] == 2


def test_counts_are_not_rescaled_without_an_intercept():
    fit = lw.lasso([[1], [1]], [2.0**120, 2.0**120], 2.0**119, loss=Poisson())
    assert abs(fit.coef[0] - 119 * math.log(2)) <= fit.certificate.coef_error < 1e-3


def test_a_tiny_response_beside_an_ordinary_offset():
    X, offset = [[1, 0], [0, 1], [1, 1]], np.array([1.0, -1, 2])
    assert not read_problem(X, [1e-200, 0, 0], loss=Huber(1), offset=offset).scaled.units.y
    check_all(X, [1e-200, 0, 0], 0.1, loss=Huber(1), offset=offset)


@pytest.mark.parametrize(
    ("y", "options"),
    [
        ([2.0**900, 2.0**-900], {"loss": Poisson(), "intercept": True}),
        ([2.0**900, 2.0**-900], {"loss": Huber(2.0**900)}),
    ],
)
@standard_arithmetic
def test_a_response_that_scaling_rounds_proves_nothing(y, options):
    verifier = verifier_for([[1], [1]], y, **options)
    columns = verifier.working_set.columns
    assert decide(verifier, 2.0**905, columns, np.full(len(columns), math.log(0.25))) is None
    with pytest.raises(ValueError, match="scaled without rounding"):
        verifier.decide_fractions(2.0**905, {}, {}, Budget())


@pytest.mark.parametrize("loss", [Logistic(), Poisson(), Huber(1)])
@pytest.mark.parametrize("size", [1e150, -1e150, 1e300])
def test_a_row_of_no_weight_may_hold_anything(loss, size):
    X, y = np.array([[1.0], [2], [-1], [0], [size]]), np.array([1.0, 0, 0, 1, 1])
    options = {"loss": loss, "intercept": True}
    expected = lw.lasso(X[:4], y[:4], 1e-3, offset=[0, 0.5, 0, 0], **options)
    y[4] = 1 if loss == Logistic() else abs(size)
    options |= {"offset": [0, 0.5, 0, 0, size], "sample_weight": [1, 1, 1, 1, 0]}
    fit = lw.lasso(X, y, 1e-3, **options)
    assert "strictly" in fit.certificate.reason
    assert fit.coef == pytest.approx(expected.coef)


@quiet
@pytest.mark.parametrize(
    ("y", "options"),
    [
        ([2.0**335, 1], {"loss": Poisson(), "offset": [333 * math.log(2), 0]}),
        ([1, 1], {"loss": Huber(2.0**500), "offset": [-(2.0**335), 0]}),
    ],
)
def test_a_penalty_past_the_cut_off_is_not_taken_for_the_cut_off(y, options):
    # The first column's product is about 2**414, and its threshold is 2**420.
    X = np.eye(2) * 2.0**80
    fit = lw.lasso(X, y, 2.0**1010, penalty_weight=[2.0**-590, 2.0**590], **options)
    assert not (fit.certificate and fit.coef.any())


@quiet
def test_a_curvature_that_overflows_is_undecided():
    options = {"loss": Poisson(), "offset": [709.7, 0]}
    assert decide(verifier_for([[1e-3], [0]], [1, 1], **options), 1e306, [], []) is None


def test_an_intercept_in_a_gap_of_the_data():
    X, y = [[1], [1], [0], [0]], [10, 11, 0, 1]
    options = {"loss": Huber(1), "intercept": True}
    assert lw.lam_max(X, y, **options) == 0.5
    fit, ranges = lw.lasso(X, y, 1, **options), lw.coefficient_ranges(X, y, 1, **options)
    assert (fit.certificate.unique, ranges.unique, ranges.groups) == (False, False, ())
    assert 2 <= fit.intercept <= 9
    assert "the intercept can move" in fit.certificate.reason
    assert "not unique" in str(ranges)
    ranges = lw.coefficient_ranges(X, y, 0.5, **options)
    assert (ranges.lower[0], ranges.upper[0], ranges.groups) == (0, 7, ((0,),))
    assert check_all(X, y, 0.25, **options).range(0) == (9, 9)
    assert check_all(X, y, 0.5, ridge=0.5, **options).range(0) == (0, 0)


def test_a_tied_column_that_only_outliers_use_can_move():
    # The support is curved and the tied column is independent of it, yet there are many solutions.
    X, y = [[1, 0], [0, 1]], [3, 9]
    verifier = verifier_for([[2, 0], [0, 1]], y, loss=Huber(1))
    assert decide(verifier, 0.5, [0], [1.25]) is None
    assert check_all(X, y, 0.5, loss=Huber(1)).range(1) == (0, 8)


def test_rows_exactly_on_their_kinks():
    assert check_all([[1], [0]], [2, 0], 1, loss=Huber(1), intercept=True).unique
    assert check_all([[1], [1]], [1, 5], 1, loss=Huber(1)).unique
    assert not check_all([[1, 1], [1, -1]], [1, 5], 1, loss=Huber(1), positive=True).vertices[0][0]


def test_a_claim_beyond_a_flat_stretch_is_as_far_as_it_is():
    # The minimisers are the line from (0, 0) to (3, 3), at whose end the first row meets its kink.
    X, y = np.array([[1.0, 0], [0, 1], [1, -1]]), np.array([4.0, 30, 0])
    oracle = check_all(X, y, 1 / 4, loss=Huber(1), sample_weight=np.array([1, 1, 2]))
    assert (oracle.range(0), oracle.range(1)) == ((0, 3), (0, 3))
    certificate = lw.certify(X, y, 1 / 4, [20, 20], loss=Huber(1), sample_weight=[1, 1, 2])
    assert 17 <= certificate.coef_error <= 20


@standard_arithmetic
def test_fractions_are_taken_on_no_trust():
    verifier = verifier_for([[1], [1]], [9, -9], loss=Huber(1), penalty_weight=[0])
    assert isinstance(verifier.decide_fractions(1, {0: 0}, {0: fmpq(8)}, Budget()), Solution)
    with pytest.raises(ValueError, match="not stationary"):
        verifier.decide_fractions(1, {0: 0}, {0: fmpq(17, 2)}, Budget())
    with pytest.raises(ValueError, match="dependent"):
        verifier.decide_fractions(1, {0: 0}, {0: fmpq(3)}, Budget())
    verifier = verifier_for([[1], [1]], [9, 9], loss=Huber(1))
    assert isinstance(verifier.decide_fractions(0.5, {}, {}, Budget()), Objection)


@standard_arithmetic
def test_the_squared_loss_s_shortcuts_refuse_another_loss():
    verifier = verifier_for([[1], [1]], [3, 5], loss=Poisson())
    with pytest.raises(ValueError, match="Only the squared loss"):
        verifier.decide_exactly(1.0, {0: 1}, Budget())
    with pytest.raises(ValueError, match="Only Huber"):
        verifier.decide_fractions(1.0, {}, {}, Budget())
    claim = Claims.of(np.array([1.0]), np.array([0]), np.array([[3.0]]))
    assert verifier.check_roughly(claim) is None


def test_a_baseline_needs_an_enclosure():
    X, y = [[1], [0], [0], [0]], [3, 1, 1, 1]
    verifier = verifier_for(X, y, loss=Poisson(), intercept=True)
    assert decide(verifier, 1.0, [1], [5.0]) is None
    assert Fraction(lw.lam_max(X, y, loss=Poisson(), intercept=True)) == Fraction(3, 8)


def test_a_flat_fit_with_an_offset():
    options = {"loss": Huber(1), "intercept": True, "offset": np.array([0.5, 0, 0, -2])}
    assert check_all([[4], [4], [0], [0]], [10.5, 11, 0, -1], 2, **options).range(0) == (0, 1.75)
    ranges = lw.coefficient_ranges([[4], [4], [0], [0]], [10.5, 11, 0, -1], 2, **options)
    assert ranges.upper[0] == 1.75


def test_a_claim_need_not_use_an_overshoot():
    # The second row overshoots only as far as the second column is selected.
    X, y = [[1, 0], [0, 1], [0, 1], [0, -1]], [9, -1, 9, -9]
    oracle = check_all(X, y, 0.25, loss=Huber(1))
    assert (oracle.range(0), oracle.range(1)) == ((0, 8), (0, 8))
    assert lw.certify(X, y, 0.25, [1, 0], loss=Huber(1))


def test_a_solution_that_is_a_float_is_refined_too():
    # The intercept is exactly -1/2, so no step can improve on it.
    check_all([[1], [0]], [1, 0], 0.1, loss=Logistic(), intercept=True, offset=np.array([1, 0]))


@standard_arithmetic
def test_a_speck_of_a_coefficient_at_lam_max_is_dropped():
    solver = Solver(
        read_problem([[1], [0], [0], [0]], [3, 1, 1, 1], loss=Poisson(), intercept=True)
    )
    claim = Claims.of(np.array([0.375]), np.array([1, 0]), np.array([[math.log(1.5), 1e-15]]))
    solution = solver.finish(claim)
    assert (solution.certificate.status, solution.coef[0]) == ("proved", 0)
