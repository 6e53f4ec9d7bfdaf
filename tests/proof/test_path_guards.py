"""Claims about a path, written by hand, each of which one guard of the verifier must stop."""

import math
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from flint import fmpq
from path_claims import by_hand

import lasso_witness as lw
from lasso_witness._model.problem import read_problem
from lasso_witness._proof.exact.budget import Budget
from lasso_witness._proof.path import bracket, chain, knots
from lasso_witness._proof.path.claims import Gap, Path, PathClaims
from lasso_witness._proof.path.interpolation import Position
from lasso_witness._proof.verifier import Verifier

pytestmark = pytest.mark.usefixtures("quiet_arithmetic")

I2, I3 = np.eye(2), np.eye(3)
# Column 0 enters where n·lam is 11, column 1 at 8/3, and column 0 leaves at 1.
LEAVING = np.array([[2, 1], [1, 0]]), np.array([6, -1])
LEAVING_PIECES = (11, "00"), (8 / 3, "+0"), (1, "++")


@pytest.fixture(autouse=True)
def floating_point_first(monkeypatch):
    monkeypatch.setattr(chain, "_SMALL_DESIGN", 0)
    monkeypatch.setattr(chain, "_has_few_digits", lambda _: False)


@pytest.fixture
def exact_only(monkeypatch):
    monkeypatch.setattr(chain, "prove_knots", lambda c, *_: knots.Knots.unproved(len(c.lams)))


@pytest.fixture
def refinement_only(monkeypatch):
    monkeypatch.setattr(knots, "_LARGE_BASIS", 0)
    monkeypatch.setattr(knots._Judge, "_holds", lambda *_: False)


@pytest.fixture(params=["floating_point_first", "refinement_only", "exact_only"])
def each_route(request):
    request.getfixturevalue(request.param)


WELL_FORMED = {"lams": [1, 0], "columns": [0, 1, 4], "signs": [[0, 0, 0], [1, -1, 0]]}
MALFORMED = {
    "no point": {"lams": [], "signs": np.zeros((0, 3))},
    "a row too few": {"lams": [2, 1, 0]},
    "coefficients of another shape": {"coefs": np.zeros((2, 2))},
    "a column twice": {"columns": [1, 1, 4]},
    "a negative column": {"columns": [0, -4, 4]},
    "a column past the last": {"columns": [0, 5, 4]},
    "no intercept": {"columns": [0, 1, 2]},
    "an infinite knot": {"lams": [math.inf, 0]},
    "a knot at 0": {"lams": [0, 0]},
    "a negative end": {"lams": [1, -1]},
    "an excluded column": {"columns": [0, 3, 4], "signs": [[0, 0, 0], [1, 0, 0]]},
    "a sign of 2": {"signs": [[0, 0, 0], [2, -1, 0]]},
    "a sign on a free column": {"signs": [[0, 0, 0], [1, -1, 1]]},
    "a forbidden sign": {"signs": [[0, 0, 0], [-1, -1, 0]]},
    "a late start": {"signs": [[1, 0, 0], [1, -1, 0]]},
}


def claims_of(lams, columns, signs, coefs=None):
    signs = np.array(signs, dtype=np.int8)
    coefs = np.zeros(signs.shape) if coefs is None else coefs
    return PathClaims(np.array(lams, dtype=float), np.array(columns), signs, coefs)


@pytest.mark.parametrize("fault", MALFORMED)
def test_malformed_claims_are_refused(fault):
    options = {"penalty_weight": [1, 1, 1, math.inf], "positive": [True, False, False, False]}
    problem = read_problem(np.eye(4), [1, 2, 3, 4], intercept=True, **options)
    assert claims_of(**WELL_FORMED).well_formed(problem)
    assert not claims_of(**WELL_FORMED | MALFORMED[fault]).well_formed(problem)


def test_another_loss_has_no_path():
    verifier = Verifier(read_problem(I2, [1, 1], loss=lw.losses.Huber(1.0)))
    with pytest.raises(ValueError, match="piecewise linear"):
        verifier.check_path(claims_of([1], [0], [[0]]), Budget())


TRUE = {
    "two enter": lambda: by_hand(I2, [2, -1], (2, "00"), (1, "+0"), (0, "+-")),
    "one leaves": lambda: by_hand(*LEAVING, *LEAVING_PIECES, (0.5, "0+")),
    "a ridge": lambda: by_hand([[1, 2], [0, 0]], [1, 0], (2, "00"), (0.1, "0+"), ridge=0.01),
    "a positive column": lambda: by_hand(I2, [2, -1e-30], (2, "0"), (0, "+"), positive=True),
}
FALSE = {
    "a late start": lambda: by_hand(I2, [2, 1], (1, "+0"), (0.5, "++")),
    "a column is missed": lambda: by_hand(I3, [3, 1, 2], (3, "00"), (1, "+0"), (0.5, "++")),
    "the end is past an entry": lambda: by_hand(I2, [2, -1], (2, "0"), (0.5, "+")),
    "the end is past an exit": lambda: by_hand(*LEAVING, *LEAVING_PIECES[:2], (0.5, "++")),
    "estimates that hide an exit": lambda: by_hand(
        *LEAVING, *LEAVING_PIECES[:2], (0.5, "++"), coefs=[[0, 0], [5 / 3, 0], [1e-3, 5.5]]
    ),
    "the end is above the knot": lambda: by_hand(I2, [2, 1], (2, "0"), (3, "+")),
    "the last piece ends at once": lambda: by_hand(I2, [2, 1], (2, "0"), (0, "+")),
    "a floor with a positive end": lambda: by_hand(I2, [2, 1], (2, "0"), (0.5, "+"), floor=9.0),
    "a wrong sign enters": lambda: by_hand(I2, [2, -1], (2, "00"), (1, "+0"), (0.5, "++")),
    "two enter as one": lambda: by_hand(I3, [3, 2, 1], (3, "000"), (2, "+00"), (0.5, "+++")),
    "a piece is skipped": lambda: by_hand(*LEAVING, (11, "00"), (8 / 3, "+0"), (0.5, "0+")),
    "a piece twice": lambda: by_hand(I2, [2, 1], (2, "00"), (1.5, "+0"), (1, "+0"), (0.5, "++")),
    "there and back": lambda: by_hand(
        I2, [2, 1], (2, "00"), (1, "+0"), (1, "++"), (1, "+0"), (0.5, "++")
    ),
    "a tie in two steps": lambda: by_hand(I2, [1, 1], (1, "00"), (1, "+0"), (0.5, "++")),
    "dependent columns": lambda: by_hand([[1, 1]], [1], (1, "00"), (0.7, "+0"), (0.5, "++")),
    "a column that stays at 0": lambda: by_hand([[1, 1], [0, 1]], [1, 0], (1, "00"), (0.5, "++")),
    "a free column is missed": lambda: by_hand(
        I2, [2, 1], (2, "0"), (1, "+"), penalty_weight=[1, 0]
    ),
    "a false handover": lambda: by_hand(
        np.c_[LEAVING[0], [0, 0]], LEAVING[1], (11, "000"), (8 / 3, "+00"), (1, "++0"), (0.5, "0++")
    ),
    "a continuation with other signs": lambda: by_hand(
        I2, [1, 1e-9], (1, "0"), (0, "+"), coefs=[[0], [-1]], floor=1.0
    ),
}


@pytest.mark.parametrize("name", TRUE)
def test_a_true_path_is_proved(name, each_route):
    case = TRUE[name]()
    path = case.check()
    assert isinstance(path, Path)
    assert path.certificate.unique
    assert np.allclose(path.coefs, case.claims.coefs, rtol=1e-14)


@pytest.mark.parametrize("name", FALSE)
def test_a_false_path_has_a_gap(name, each_route):
    assert isinstance(FALSE[name]().check(), Gap)


def test_a_knot_below_the_end_is_not_sound():
    assert not FALSE["the end is above the knot"]().check().sound.any()


@pytest.mark.parametrize("route", ["floating_point_first", "refinement_only"])
@pytest.mark.parametrize(
    ("name", "piece"), [("two enter as one", 1), ("a false handover", 2), ("dependent columns", 1)]
)
def test_a_false_knot_is_not_proved(name, piece, route, request):
    request.getfixturevalue(route)
    assert not FALSE[name]().knots().proved[piece]


@pytest.mark.parametrize(("sign", "holds"), [("+", True), ("-", False)])
def test_a_newcomer_must_be_tied_with_its_sign(sign, holds):
    X = np.c_[LEAVING[0], LEAVING[0] @ [-1, 2]]
    pieces = [(end, pattern + "0") for end, pattern in LEAVING_PIECES]
    assert by_hand(X, LEAVING[1], *pieces, (0.5, "0+" + sign)).knots().proved[2] == holds


@pytest.mark.parametrize(
    ("low", "high", "holds"), [(0.9, 1.1, False), (1.1, 1.2, True), (1.1, 0.9, False)]
)
def test_a_near_copy_is_tested_at_both_ends_of_the_enclosure(low, high, holds):
    # Column 1 is nearly column 0, and is feasible above lam = 1.
    case = by_hand([[1, 1 - 2.0**-20], [0, 2.0**-30]], [8, 2.0**11], (8, "0"), (2, "+"))
    bounds = case.enclosure()
    judge = knots._Judge(bounds, knots.Knots.unproved(2), lambda: case.verifier.exact, Budget())
    bounds.low[2], bounds.high[2] = low, high
    assert judge._settle(2, [1], Budget()) == holds
    bounds.radius[2] = 2.0**20
    assert not judge._settle(2, [1], Budget())


@pytest.mark.parametrize(
    ("X", "y", "options"),
    [(I2, [1, 1e-9], {}), ([[1, 0.5]], [1], {"ridge": 1e-9})],
    ids=["a row is left", "a ridge"],
)
def test_the_proof_stops_above_a_knot_near_zero(X, y, options):
    knot = lw.homotopy(X, y, lam_min=1e-30, **options).knots[1]
    path = by_hand(X, y, (1, "0"), (0, "+"), **options).check()
    assert knot < path.proved_down_to < 16 * knot
    assert "down to" in path.certificate.reason


def test_columns_that_fill_the_rows_prove_nothing_above_zero():
    # Column 1 takes over from column 0 at once.
    assert not by_hand([[1, 2]], [1], (1, "0"), (0.5, "+")).knots().proved[1]


def test_the_end_at_zero_needs_its_first_rung():
    found = by_hand([[1, 2]], [1], (1, "0"), (0, "+")).knots()
    assert np.isnan(found.low[1])


def test_the_end_at_zero_has_its_own_error():
    # The errors of the two claims cancel at the first rung.
    case = by_hand(LEAVING[0], [6, 1], (13, "00"), (4 / 3, "+0"), (0, "++"))
    case.claims.coefs[1:, 0] += np.array([-63, 1]) * 1e-9
    assert case.knots().coef_errors[2] >= 1e-9


def test_no_rung_is_at_zero():
    unit = 2.0**-500
    case = by_hand([[unit, unit]], [unit], (math.ulp(0), "0"), (0, "+"))
    assert case.check().certificate.unique is False


@pytest.mark.parametrize("end", [0, 0.5])
@pytest.mark.parametrize(("copy", "unique"), [(1, False), (0.5, True)])
def test_only_a_tied_copy_spoils_uniqueness(end, copy, unique, each_route):
    path = by_hand([[1, copy], [0, 0]], [1, 1], (1, "0"), (end, "+")).check()
    assert path.certificate.unique is unique


def test_a_tie_that_is_no_copy_leaves_one_minimiser(each_route):
    case = by_hand([[1, 1], [0, 1]], [1, 0], (1, "0"), (0.5, "+"))
    assert case.check().certificate.unique is True


def test_copies_that_are_tied_only_at_the_end_leave_one_minimiser(exact_only):
    # Columns 1 and 2 reach their bounds where the path stops, but neither is in use.
    path = by_hand([[1, 0, 0], [0, 1, 1]], [2, 1], (2, "0"), (1, "+")).check()
    assert path.certificate.unique is True
    ends = Verifier(read_problem(I2, [2, 1])).exact.pieces
    assert not ends.end({0: 1}, 0.0, Budget()).ties


def test_a_free_tie_may_move_either_way(exact_only):
    options = {"penalty_weight": [1, 0, 0], "positive": [False, False, True]}
    case = by_hand([[1, 0, 0], [0, 1, -1]], [1, 0], (1, "0"), (0.5, "+"), **options)
    assert case.check().certificate.unique is False


def test_a_bracket_holds_the_knot_and_its_solution(refinement_only):
    case = by_hand(I2, [2, 1], (2, "00"), (1, "+0"), (0.5, "++"))
    found = case.knots()
    assert found.low[1] < 0.5 < found.high[1]
    assert found.coef_errors[1] >= 2 * (found.high[1] - 0.5)


@pytest.mark.parametrize("coef", [-1.0, math.inf])
def test_a_bracket_needs_claimed_coefficients_that_show_their_signs(coef, refinement_only):
    assert not by_hand([[1]], [2], (2, "0"), (1, "+"), coefs=[[0], [coef]]).knots().proved[1]


@pytest.mark.parametrize("exponent", [-1040, 1023])
def test_a_bracket_must_lie_among_the_normal_floats(exponent, refinement_only):
    X, y = [[2.0 ** (exponent // 2)]], [2.0 ** (exponent - exponent // 2)]
    case = by_hand(X, y, (2.0**exponent, "0"), (2.0 ** (exponent - 1), "+"))
    assert not case.knots().proved[0]


def test_a_bracket_allows_for_the_errors_of_refinement(refinement_only, monkeypatch):
    points = bracket._Line._points

    def end(error=0, distance=0, product_error=0):
        def doubtful(line, lam):
            for point in points(line, lam):
                point.errors, point.distance = dict.fromkeys(point.values, error), fmpq(distance)
                point.products = lambda columns: [(fmpq(0), fmpq(product_error))] * len(columns)
                yield point

        monkeypatch.setattr(bracket._Line, "_points", doubtful)
        case = by_hand(I2, [2, 0], (2, "0"), (1, "+"))
        case.verifier.exact.rational.columns([0, 1], Budget())
        found = case.knots()
        return found.coef_errors[1] if found.proved[1] else None

    assert end(error=fmpq(1, 2)) == 0.5
    assert end(error=fmpq(1)) is None
    assert end(product_error=9) == end(distance=9) == 0
    assert end(distance=9, product_error=9) is None


def test_a_bracket_uses_only_exact_combinations(refinement_only, monkeypatch):
    # The near copy breaks its bound, which a residual of zero would hide.
    monkeypatch.setattr(bracket.Refined, "products", lambda _, js: [(0, fmpq(2**40))] * len(js))
    X = np.array([[1, 1 - 2.0**-20], [0, 2.0**-20]])
    case = by_hand(X, [8, 4], (8, "0"), (2, "+"))
    bounds = case.enclosure()
    point = replace(bounds.claims.point, residuals=0 * bounds.claims.point.residuals)
    bounds.claims = replace(bounds.claims, point=point)
    case.verifier.exact.rational.columns([0, 1], Budget())
    assert bracket.bracket(case.verifier.exact, bounds, 2, Budget()) is None


def test_an_exact_knot_is_enclosed_and_its_row_is_rounded(exact_only):
    path = by_hand(3 * I3[:, :2], [2, 1, 0], (7, "00"), (2, "+0"), (0, "++")).check()
    assert path.knots.tolist() == [2, 1, 0]
    assert abs(Fraction(path.coefs[2, 0]) - Fraction(2, 3)) <= path.certificate.coef_error < 1e-15
    path = by_hand(I3[:, :1], [1, 0, 0], (1, "0"), (0, "+")).check()
    assert abs(Fraction(path.knots[0]) - Fraction(1, 3)) <= path.knot_error[0] * path.knots[0]
    above = by_hand(I3[:, :1], [1, 0, 0], (2, "0"), (0, "+")).check()
    assert abs(Fraction(above.knots[0]) - Fraction(1, 3)) <= above.knot_error[0] * above.knots[0]


def test_a_column_that_changes_is_zero_in_the_row_whatever_was_claimed():
    path = by_hand([[1]], [2], (2, "0"), (1, "+"), coefs=[[1e-9], [1]]).check()
    assert path.coefs.tolist() == [[0], [1]]


def test_a_proof_that_stops_where_a_column_leaves_stops_above_that_knot(exact_only):
    coefs = [[0, 0], [5 / 3, 0], [1, 1]]
    case = by_hand(*LEAVING, *LEAVING_PIECES[:2], (0, "++"), coefs=coefs, floor=1.0)
    assert case.check().proved_down_to == math.nextafter(0.5, 1)


def test_a_path_of_one_piece_ends_at_lam_max():
    assert by_hand([[1]], [1], (5, "0")).check().knots.tolist() == [1]


def test_the_ends_of_a_pattern_are_kept_apart():
    ends = Verifier(read_problem(I2, [2, 1])).exact.pieces
    assert [ends.end({0: 1}, lam, Budget()).lam for lam in (0.0, 0.75)] == [fmpq(1, 2), fmpq(3, 4)]
    assert ends.end({0: -1}, 0.0, Budget()) is None
    assert ends.end({1: 1}, 0.0, Budget()) is None


def test_a_pattern_fits_an_end_only_with_its_signs_and_its_non_zeros():
    end = Verifier(read_problem(I2, [2, 1])).exact.pieces.end({0: 1}, 0.0, Budget())
    assert end.fits({0: 1, 1: 1})
    assert not end.fits({0: 1, 1: -1})
    assert not end.fits({1: 1})


def test_columns_are_screened_again_where_the_penalty_has_risen():
    # Column 1 raises lam to 1. Column 2 is feasible only below that, and is clear at lam = 1/10.
    problem = read_problem([[1, 0, 2], [0, 1, 0], [0, 0, 1]], [9, 3, -1])
    assert Verifier(problem).exact.pieces.end({0: 1}, 0.3, Budget()) is None


@pytest.mark.parametrize(
    ("x", "y", "what"),
    [
        (2.0**-520, 2.0**-520, "penalties"),
        (2.0**520, 2.0**520, "penalties"),
        (1e-200, 1e200, "coefficients"),
    ],
)
def test_a_path_beyond_the_floats_is_refused(x, y, what, each_route):
    with pytest.raises(ValueError, match=f"{what}.*beyond the range"):
        by_hand([[x]], [y], (1, "0"), (0, "+")).check()


def test_an_intercept_beyond_the_floats_is_refused():
    with pytest.raises(ValueError, match="beyond the range"):
        lw.homotopy([[1e9], [1e9 + 1]], [0, 1e300], intercept=True)


def test_a_path_cannot_be_written_to():
    assert not TRUE["two enter"]().check().coefs.flags.writeable


def test_a_point_is_proved_only_inside_the_proved_pieces():
    X, options = np.eye(4), {"penalty_weight": [1, 1, 0, math.inf]}
    case = by_hand(X, [2, 1, 1, 1], (2, "000"), (1, "+00"), (0.5, "++0"), **options)
    path, inside = case.check(), Position(1, 2, 0.5, 0.5)

    def verdict(path=path, position=inside, coef=(1.25, 0.25, 1, 0)):
        return case.verifier.certify_on_path(path, position, np.array(coef))

    assert verdict().unique
    assert (
        verdict(replace(path, certificate=replace(path.certificate, unique=False))).unique is None
    )
    assert not verdict(case.verifier.leave_path_undecided(case.claims))
    assert not verdict(replace(path, proved_down_to=0.2))
    assert not verdict(position=Position(0, 2, 0.5, 0.5))
    assert not verdict(position=Position(-1, 0, 0.5, 0.5))
    assert not verdict(position=Position(2, 1, 0.5, 0.5))
    assert not verdict(coef=(1.25, 0, 1, 0))
    assert not verdict(coef=(1.25, 0.25, 1, 1))
    assert not verdict(coef=(1.25, 0.25, math.nan, 0))
