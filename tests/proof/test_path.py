"""The certificate of a homotopy, against rational arithmetic and against a corrupted walk."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
import real_data
from numpy.testing import assert_allclose, assert_array_equal
from path_claims import true_claims
from path_oracle import (
    PathOracle,
    check_path,
    nearly_dependent_problem,
    raw_powers,
    tied_problem,
)
from scipy import sparse

import lasso_witness as lw
from lasso_witness._model.problem import read_problem
from lasso_witness._proof.exact import budget as limits
from lasso_witness._proof.path import chain, enclosure, knots, pieces
from lasso_witness._proof.path.claims import Gap, Path, PathClaims
from lasso_witness._proof.path.interpolation import Position
from lasso_witness._proof.verifier import Verifier
from lasso_witness._search.homotopy import follow


@pytest.fixture
def floating_point_first(monkeypatch):
    """Keep what floating point proves, which a small problem would sharpen by exact arithmetic."""
    monkeypatch.setattr(chain, "_SMALL_DESIGN", 0)


@pytest.fixture
def no_exact_solves(monkeypatch):
    monkeypatch.setattr(pieces, "Piece", lambda *_: pytest.fail("a piece was solved exactly"))


def gaussian(seed, n=12, p=8):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(n, p)) + rng.normal(size=(n, 1)), rng.normal(size=n)


def dummy_codes(seed, n=100, levels=6, blocks=5):
    rng = np.random.default_rng(seed)
    X = np.hstack([np.eye(levels)[rng.integers(levels, size=n)] for _ in range(blocks)])
    return X, X @ rng.normal(size=X.shape[1]) + rng.normal(size=n)


def check_tied_problems(seeds):
    for seed in seeds:
        X, y, options = tied_problem(np.random.default_rng(seed))
        lam_min = (0, 0, 0.25, 1e-30)[seed % 4]
        path = lw.homotopy(sparse.csc_array(X) if seed % 3 else X, y, lam_min=lam_min, **options)
        check_path(X, y, path, lam_min, brute_force=True, **options)


def check_nearly_dependent_problems(seeds):
    for seed in seeds:
        X, y = nearly_dependent_problem(seed)
        check_path(X, y, lw.homotopy(X, y))


def test_tied_problems_with_every_option():
    check_tied_problems(range(200))


def test_tied_problems_by_floating_point_first(floating_point_first):
    check_tied_problems(range(200, 350))


def test_nearly_dependent_designs(floating_point_first):
    check_nearly_dependent_problems(range(12))


@pytest.mark.slow
def test_many_tied_problems():
    check_tied_problems(range(1000, 6000))


@pytest.mark.slow
def test_400_nearly_dependent_designs():
    check_nearly_dependent_problems(range(400))


def test_knots_by_refinement_alone(monkeypatch, no_exact_solves, floating_point_first):
    monkeypatch.setattr(knots, "_LARGE_BASIS", 0)
    monkeypatch.setattr(knots._Judge, "_holds", lambda *_: False)
    for seed in range(4):
        X, y = gaussian(seed)
        X, options = np.c_[X, X[:, 0]], {"intercept": seed % 2 == 1}
        options["penalty_weight"] = np.r_[0, np.ones(7), 0] if seed > 1 else np.r_[np.ones(8), 2]
        path = lw.homotopy(X, y, lam_min=1e-3, **options)
        check_path(X, y, path, 1e-3, **options)
        assert path.certificate.unique == (seed < 2)
        assert path.knot_error.max() < 1e-13


def test_sharpened_bounds_hold(monkeypatch, floating_point_first):
    X, y = np.vander(np.linspace(0, 1, 15), 7), np.sin(np.arange(15))
    plain = lw.homotopy(X, y)
    monkeypatch.setattr(knots, "_ROUGH", 0.0)
    sharp = lw.homotopy(X, y)
    check_path(X, y, sharp)
    assert np.median(sharp.knot_error) < np.median(plain.knot_error)


def test_sparse_columns_that_centring_fills_need_no_repair(no_exact_solves, floating_point_first):
    X, y = gaussian(0, 20, 6)
    X = np.c_[X[:, :3] + 5, np.maximum(X[:, 3:] - 1, 0)]
    path = lw.homotopy(sparse.csc_array(X), y, intercept=True)
    check_path(X, y, path, intercept=True)


def test_batches_join(monkeypatch, no_exact_solves):
    monkeypatch.setattr(knots, "_BATCH_ENTRIES", 0)
    monkeypatch.setattr(knots, "_LEAST_BATCH", 4)
    X, y = gaussian(0, 10, 25)
    check_path(X, y, lw.homotopy(X, y))


def test_a_tied_column_takes_over_from_one_that_leaves(no_exact_solves, floating_point_first):
    handovers = 0
    for seed in range(25):
        X, y = gaussian(seed, 6, 3)
        X = np.round(8 * X)
        X = np.c_[X, X @ [1, 1, -1]]
        path = lw.homotopy(X, y)
        check_path(X, y, path, brute_force=True)
        handovers += len(path.events) > len(path.knots) - 1
    assert handovers


def test_knots_closer_than_one_float_are_all_listed():
    X, y = [[1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 2, 0]], [1, 1, 1, 2.0**-80]
    path = lw.homotopy(X, y)
    check_path(X, y, path, brute_force=True)
    assert [event.column for event in path.events[:3]] == [1, 0, 2]
    assert_allclose(path.knots[:3], 0.25, rtol=1e-15)


def test_signs_survive_underflow():
    path = lw.homotopy([[1e150, 0], [0, 1e150]], [1e-160, -2e-170])
    lam = np.nextafter(path.knots[1] * (1 - path.knot_error[1]), 0)
    assert_array_equal(np.sign(path.at(lam)), [1, -1])
    assert lw.certify([[1e150, 0], [0, 1e150]], [1e-160, -2e-170], lam, path.at(lam))


@pytest.mark.parametrize("seed", range(3))
def test_centred_dummy_codes_are_proved_and_end_at_the_usual_least_squares(seed):
    X, y = dummy_codes(seed)
    exact = lw.homotopy(X, y, intercept=True)
    assert (exact.certificate.status, exact.proved_down_to) == ("proved", 0)
    X, y = X - X.mean(axis=0), y - y.mean()
    path = lw.homotopy(X, y)
    assert path.certificate.status == "proved"
    for lam in path.knots[0] * np.geomspace(0.9, 1e-3, 8):
        assert lw.certify(X, y, lam, path.at(lam)).status == "proved"
    assert 0 < path.proved_down_to < 1e-9 * path.knots[0]
    assert_allclose(X @ path.at(0), X @ np.linalg.lstsq(X, y)[0], atol=1e-12)
    assert path.l1_norms[-1] == pytest.approx(exact.l1_norms[-1])
    assert_array_equal(lw.constrained_lasso(X, y, np.inf).coef, path.at(0))


def test_raw_powers_have_the_lassos_signs():
    X, y = raw_powers()
    path = lw.homotopy(X, y, lam_min=1e-6)
    assert path.certificate.status == "proved"
    oracle, coef = PathOracle(X, y), path.at(1e-5)
    start, slope = line = oracle.line(np.sign(coef))
    low, high = oracle.interval(np.sign(coef), line)
    assert low < 1e-5 < high
    assert_allclose(coef[coef != 0], [float(start[j] + Fraction(1e-5) * slope[j]) for j in start])


@pytest.mark.parametrize("shape", [(10, 14), (60, 200)])
def test_pieces_that_only_rounding_makes_are_left_out_and_that_is_said(shape):
    X = np.random.default_rng(0).normal(size=shape)
    truth = np.r_[1.1, -0.7, np.zeros(shape[1] - 2)]
    path = lw.homotopy(X, X @ truth)
    assert_allclose(path.at(0), truth, rtol=1e-12)
    assert 0 < path.proved_down_to < 1e-10
    assert "down to" in repr(path)
    assert lw.certify(X, X @ truth, path.proved_down_to, path.at(path.proved_down_to))
    with pytest.warns(lw.UndecidedWarning, match="lam_min=1e-30"):
        path.at(1e-30)


def test_a_budget_a_hair_below_least_squares_is_proved():
    X, y = dummy_codes(0, 30, 3, 3)
    X, y = X - X.mean(axis=0), y - y.mean()
    for shortfall in 10.0 ** -np.arange(10, 14.1, 0.5):
        radius = (1 - shortfall) * lw.homotopy(X, y).l1_norms[-1]
        assert lw.constrained_lasso(X, y, radius)


def test_a_last_piece_that_stops_short_must_still_use_its_columns():
    # On the last piece, column 1 is tied but stays at zero; column 2 ends that piece.
    problem = read_problem([[1, 1, 0], [0, 1, 0], [0, 0, 1]], [1, 0, 2.0**-60])
    signs, coefs = np.array([[0, 0], [1, 1]], dtype=np.int8), np.array([[0.0, 0], [1, 1e-9]])
    claims = PathClaims(np.array([1 / 3, 0]), np.array([0, 1]), signs, coefs, floor=1e-9)
    right = replace(claims, signs=signs * np.int8([1, 0]))
    with np.errstate(all="ignore"):
        assert isinstance(Verifier(problem).check_path(right, limits.Budget()), Path)
        assert isinstance(Verifier(problem).check_path(claims, limits.Budget()), Gap)


def test_integers_without_noise_are_proved_all_the_way():
    X = np.random.default_rng(0).choice([-1, 1], (60, 200))
    path = lw.homotopy(X, X[:, :4].sum(axis=1))
    assert (bool(path), path.proved_down_to) == (True, 0)
    assert_array_equal(path.at(0), np.arange(200) < 4)


def test_a_positive_lam_min_leaves_nothing_out():
    X = np.random.default_rng(0).normal(size=(10, 14))
    y = X[:, :2] @ [1.1, -0.7]
    path = lw.homotopy(X, y, lam_min=1e-30)
    check_path(X, y, path, 1e-30)
    assert np.count_nonzero(path.at(1e-30)) == 10


def test_real_data_are_proved_without_an_exact_solve(no_exact_solves):
    diabetes, genes = lw.datasets.load_diabetes(), real_data.read("riboflavin.csv.gz")
    for y, X in ((diabetes.y, diabetes.X), (genes.pop("y"), genes)):
        path = lw.homotopy(X, y, intercept=True, standardize=True)
        assert (bool(path), path.certificate.unique, path.proved_down_to) == (True, True, 0)


@pytest.mark.slow
def test_the_whole_path_of_the_hiv_mutations():
    data = real_data.read("hiv_nrti.csv.gz").dropna(subset="fold_AZT")
    X, y = data.drop(columns=data.filter(like="fold_").columns), np.log(data["fold_AZT"])
    path = lw.homotopy(X, y, intercept=True)
    assert (bool(path), path.certificate.unique, path.proved_down_to) == (True, False, 0)
    for lam in ((path.knots[:-1] + path.knots[1:]) / 2)[::150]:
        assert lw.certify(X, y, lam, path.at(lam), intercept=True)


def test_past_the_work_limit_the_path_is_undecided(monkeypatch):
    monkeypatch.setattr(limits, "WORK_LIMIT", 100)
    X, y = np.eye(3), [2, 2, 1]
    with pytest.warns(lw.UndecidedWarning, match="work limit"):
        path = lw.homotopy(X, y)
    assert not path
    assert (path.certificate.status, path.certificate.unique) == ("undecided", None)
    assert np.isinf([*path.knot_error, path.proved_down_to]).all()
    assert_allclose(path.at(0), y)
    with pytest.warns(lw.UndecidedWarning, match="not proved"):
        assert not lw.constrained_lasso(X, y, np.inf)


def test_uniqueness_past_the_work_limit_is_left_open(monkeypatch):
    def too_dear(*_):
        raise limits.WorkLimitError

    monkeypatch.setattr(chain._Chain, "_weight_can_move", too_dear)
    monkeypatch.setattr(enclosure.KnotEnclosure, "borderline", lambda *_: (np.ones(1), np.ones(1)))
    path = lw.homotopy([[1, 1]], [1])
    assert (path.certificate.status, path.certificate.unique) == ("proved", None)


def drop_a_knot(claims, rng):
    kept = np.arange(len(claims.lams)) != rng.integers(max(1, len(claims.lams) - 1))
    kept[-1] = True
    return replace(
        claims, lams=claims.lams[kept], signs=claims.signs[kept], coefs=claims.coefs[kept]
    )


def reorder_the_knots(claims, rng):
    order = np.arange(len(claims.lams))
    order[:-1] = np.sort(rng.choice(order[:-1], len(order) - 1))[:: rng.choice([-1, 1])]
    return replace(
        claims, lams=claims.lams[order], signs=claims.signs[order], coefs=claims.coefs[order]
    )


def change_a_sign(claims, rng):
    signs = claims.signs.copy()
    if signs.size:
        rows = slice(rng.integers(len(signs)), None if rng.random() < 0.5 else len(signs) // 2 + 1)
        signs[rows, rng.integers(signs.shape[1])] = rng.choice([-1, 0, 1, 2])
    return replace(claims, signs=signs)


def blur_the_numbers(claims, rng):
    size = 10.0 ** -rng.integers(0, 15)
    lams = claims.lams * np.exp(size * np.append(rng.normal(size=len(claims.lams) - 1), 0))
    coefs = claims.coefs + size * rng.normal(size=claims.coefs.shape)
    return replace(claims, lams=lams, coefs=np.where(rng.random(coefs.shape) < 0.02, np.nan, coefs))


def mix_up_the_columns(claims, rng):
    order = (
        rng.integers(len(claims.columns), size=len(claims.columns) + 1)
        if claims.columns.size
        else []
    )
    if rng.random() < 0.5:
        return replace(claims, columns=rng.permutation(claims.columns))
    arrays = {name: getattr(claims, name)[..., order] for name in ("columns", "signs", "coefs")}
    return replace(claims, **arrays)


def stop_early(claims, rng):
    m = rng.integers(len(claims.lams)) + 1
    lams = np.append(claims.lams[: m - 1], claims.lams[-1])
    return replace(claims, lams=lams, signs=claims.signs[:m], coefs=claims.coefs[:m])


def start_late(claims, rng):
    rows = slice(rng.integers(len(claims.lams)), None)
    return replace(
        claims, lams=claims.lams[rows], signs=claims.signs[rows], coefs=claims.coefs[rows]
    )


CORRUPTIONS = [
    drop_a_knot,
    reorder_the_knots,
    change_a_sign,
    blur_the_numbers,
    mix_up_the_columns,
    stop_early,
    start_late,
]


@pytest.mark.parametrize("corrupt", CORRUPTIONS)
def test_a_corrupted_walk_is_repaired_and_never_believed(
    corrupt, monkeypatch, floating_point_first
):
    gather = follow.as_claims
    for seed in range(30):
        rng = np.random.default_rng(seed)
        X, y, options = tied_problem(rng) if seed % 2 else (*gaussian(seed, 6, 4), {})
        lam_min = 0.02 if seed % 3 == 0 else 0.0
        monkeypatch.setattr(follow, "as_claims", lambda *args, rng=rng: corrupt(gather(*args), rng))
        path = lw.homotopy(X, y, lam_min=lam_min, **options)
        check_path(X, y, path, lam_min, brute_force=True, **options)


@pytest.mark.parametrize(
    "hidden",
    [
        {"positive": True},
        {"intercept": True},
        {"penalty_weight": [1, np.inf, 0, 1, 1]},
        {"ridge": 0.1},
    ],
    ids=lambda options: next(iter(options)),
)
def test_the_path_of_another_problem_is_not_proved(hidden):
    X, y = gaussian(1, 8, 5)
    plain, other = read_problem(X, y), read_problem(X, y, **hidden)
    with np.errstate(all="ignore"):
        for walked, judged in ((plain, other), (other, plain)):
            assert isinstance(
                Verifier(judged).check_path(true_claims(walked), limits.Budget()), Gap
            )


def test_a_point_is_proved_on_a_path_only_with_the_signs_of_its_piece():
    problem = read_problem(*gaussian(0))
    with np.errstate(all="ignore"):
        verifier = Verifier(problem)
        path = verifier.check_path(true_claims(problem), limits.Budget())
    assert isinstance(path, Path)
    position, coefs = Position(2, 3, 0.5, 0.5), path.spread(problem.p)
    middle = position.blend(coefs)
    assert verifier.certify_on_path(path, position, middle).coef_error < 4e-11
    assert verifier.certify_on_path(path, position, 2 * middle).coef_error >= abs(middle).max()
    assert not verifier.certify_on_path(path, position, -middle)
    far = Position(1, 5, 0.5, 0.5)
    assert not verifier.certify_on_path(path, far, far.blend(coefs))
