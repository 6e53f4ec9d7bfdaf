"""Each bound for a smooth loss against the quantity that it bounds, and against its derivation.

The candidates are poor and the data ill conditioned, so that a missing term would show. Terms that
no input can expose are compared with the formula on the page "The proof for other losses".
"""

import math
from dataclasses import replace
from decimal import localcontext
from fractions import Fraction
from functools import cache

import numpy as np
import pytest
from flint import fmpq
from oracle import clear_column, dot, fractions
from scipy import sparse
from smooth_oracle import DIGITS, SmoothOracle, SmoothProblem, to_decimal

from lasso_witness._model import operators
from lasso_witness._model.problem import read_problem
from lasso_witness._model.rigorous import Precise
from lasso_witness._model.rounding import FLOOR, GROW, rounding_bound
from lasso_witness._proof.claims import Claims, vet
from lasso_witness._proof.exact.budget import Budget
from lasso_witness._proof.exact.integers import nearest, numbers
from lasso_witness._proof.exact.smooth import SmoothEquations
from lasso_witness._proof.floating import smooth
from lasso_witness._proof.floating.basis import gram_rounding
from lasso_witness._proof.floating.enclosure import stationarity_bound
from lasso_witness._proof.verifier import Verifier
from lasso_witness.losses import Huber, Logistic, Poisson

SEEDS = range(12)
# What a bound must keep in hand for the rounding of its own evaluation.
SPARE = 1 + Fraction(1, 2**21)
N, P = 14, 4


@pytest.fixture(autouse=True)
def no_float_warnings():
    with np.errstate(all="ignore"):
        yield


def rational(value):
    return Fraction(int(value.p), int(value.q))


def positive_definite(matrix):
    rows = [list(row) for row in matrix]
    for i in range(len(rows)):
        if rows[i][i] <= 0:
            return False
        clear_column(rows, i)
    return True


@cache
def draw(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(N, P)) * (rng.random((N, P)) < 0.8)
    X[:, 1] = X[:, 0] + 10.0 ** -rng.integers(3) * X[:, 1]
    signal, options = X @ [1, -0.5, 0.5, 0], {"intercept": bool(rng.integers(2))}
    options["loss"], y = [
        (Logistic(), 1.0 * (signal + rng.normal(size=N) > 0)),
        (Poisson(), rng.poisson(np.exp(signal)) * rng.choice([1e-3, 1e3])),
        (Huber(1.0), signal + rng.normal(size=N)),
    ][seed % 3]
    units = 10.0 ** rng.integers(-6, 7, P)
    X = (X + options["intercept"] * rng.choice([0, 3, 1e6], P)) * units
    if rng.integers(2):
        options["sample_weight"] = rng.random(N) * (np.arange(N) > 0)
    if rng.integers(2):
        options["offset"] = rng.normal(size=N) + 100 * options["intercept"]
    options |= {"penalty_weight": units, "ridge": rng.choice([0, 1e-9])}
    problem = SmoothProblem(X, y, **options)
    lam = float(problem.lam_max({})[0]) * rng.choice([0.3, 0.003])
    return X, y, options, SmoothOracle(problem, lam, {})


class Setting:
    """A verifier and the exact solution, in scaled units and on the working set's columns."""

    def __init__(self, seed):
        X, y, options, self.oracle = draw(seed)
        stored = [X, np.asfortranarray(X), sparse.csc_array(X)][seed // 3 % 3]
        self.rng, self.lam = np.random.default_rng(seed), float(self.oracle.lam)
        self.verifier = Verifier(read_problem(stored, y, **options))
        self.tier, self.scaled = self.verifier.exact.floating, self.verifier.problem.scaled
        self.set, scaled = self.tier.working_set, self.scaled
        self.set.add(np.arange(P))
        self.columns = self.set.columns.tolist()
        shift = fractions(np.zeros(P) if scaled.shift is None else scaled.shift)
        A = [[x - shift[j] for x in fractions(X[:, j])] for j in range(P)] + [[1] * N]
        self.A, self.s = [A[j] for j in self.columns], fractions(scaled.weigh(np.ones(N)))
        w = [Fraction(self.oracle.point.get(j, 0)) for j in range(P + options["intercept"])]
        w[P:] = [b + dot(shift, w[:P]) for b in w[P:]]
        self.solution, self.norm = (
            [w[j] for j in self.columns],
            fractions(scaled.norm[self.columns]),
        )
        self.ridge = [sum(self.s) * Fraction(options["ridge"]) * (j < P) for j in self.columns]
        self.offset = fractions(options.get("offset", np.zeros(N)))
        self.counted = [i for i in range(N) if self.s[i]]

    def claims(self, *errors):
        """Return candidates that are off by so much, along the worst direction among others."""
        exact = np.array(self.solution, dtype=float)
        norm, coefs = self.scaled.norm[self.columns], []
        for error in errors:
            direction = self.rng.normal(size=len(exact))
            if self.rng.integers(2):
                direction = np.array([{0: 1, 1: -1}.get(j, 0) for j in self.columns])
            coefs.append(exact + error * direction / norm)
        support = np.tile(exact != 0, (len(errors), 1))
        lams = np.full(len(errors), self.lam)
        return vet(
            Claims(lams, self.set.columns, support, support * exact, np.array(coefs)), self.set
        )

    def predictions(self, coefs):
        return [o + dot(row, coefs) for o, *row in zip(self.offset, *self.A, strict=True)]

    def residuals(self, coefs):
        residuals = []
        for prediction, y in zip(self.predictions(coefs), fractions(self.scaled.y), strict=True):
            if self.oracle.problem.exact:
                residuals.append(max(-1, min(1, y - prediction)))
                continue
            with localcontext(DIGITS):
                odds = to_decimal(prediction).exp()
                mean = odds if self.scaled.loss == Poisson() else odds / (1 + odds)
            residuals.append(y - Fraction(mean))
        return residuals

    def inner(self, a, b):
        return sum(s * x * y for s, x, y in zip(self.s, a, b, strict=True))

    def squared_distance(self, a, b):
        gaps = [Fraction(x) - Fraction(y) for x, y in zip(a, b, strict=True)]
        return self.inner(gaps, gaps)

    def is_below_hessian(self, sigma, floor, support):
        places, floor = np.flatnonzero(support).tolist(), fractions(floor)
        curved = {j: [a * h for a, h in zip(self.A[j], floor, strict=True)] for j in places}
        shift = [q - Fraction(sigma) * d**2 for q, d in zip(self.ridge, self.norm, strict=True)]
        return positive_definite(
            [self.inner(curved[i], self.A[j]) + shift[j] * (i == j) for j in places] for i in places
        )


@pytest.fixture(params=SEEDS)
def setting(request, monkeypatch):
    if request.param % 4 == 3:  # read X in strips, as if it were tall
        for name in ("_TALL_ENTRIES", "_TALL_RATIO"):
            monkeypatch.setattr(operators, name, 0)
        monkeypatch.setattr(operators, "BLOCK_ENTRIES", 8)
        monkeypatch.setattr(smooth, "LEAST_STRIP", 4)
    return Setting(request.param)


def test_the_drift_and_the_residual_error(setting):
    point, part = setting.claims(1e-3).point, setting.set.loss
    local = setting.tier._local(point, part.windows[0])
    coefs, rows = fractions(point.coefs[0]), setting.counted
    drift, error = Fraction(local.drift[0]), Fraction(local.residual_error[0])
    predictions = setting.predictions(coefs)
    assert all(abs(predictions[i] - Fraction(point.predictions[0, i])) <= drift for i in rows)
    assert setting.squared_distance(setting.residuals(coefs), point.residuals[0]) <= error**2

    peaks = fractions(setting.set.peaks)
    for peak, column in zip(peaks, setting.A, strict=True):
        assert SPARE <= peak / max(abs(column[i]) for i in rows) < 1.001
    terms = max(abs(setting.offset[i]) for i in rows) + dot(peaks, map(abs, coefs))
    assert drift >= Fraction(rounding_bound(np.count_nonzero(coefs))) * terms * SPARE
    slopes = part.slopes(point.predictions[0], setting.scaled.y)
    bounds = part.curvature_range(
        point.predictions[0], setting.scaled.y, slopes.curvatures, local.window
    )
    each = [e + c * drift for e, c in zip(*map(fractions, (slopes.errors, bounds[1])), strict=True)]
    assert error**2 >= setting.inner(each, each) * (Fraction(GROW) * SPARE) ** 2
    assert local.steepest[0] == bounds[1][rows].max()


def test_the_eigenvalue_bound(setting):
    claims = setting.claims(0, 1e-3, 3)
    support = claims.support.copy()
    support[0, np.flatnonzero(support[0])[-1]] = False
    floors = setting.tier._local(claims.point, setting.set.loss.windows[0]).floor
    # A guess just above the true eigenvalue is the likeliest to be wrongly accepted.
    for conditioning in 2.0 ** -np.arange(0, 4, 0.5):
        guessing = replace(claims, conditioning=conditioning)
        sigmas = setting.tier._eigenvalue_bounds(guessing, floors, support)
        for sigma, *rest in zip(sigmas, floors, support, strict=True):
            assert sigma == 0 or setting.is_below_hessian(sigma, *rest)
    assert sigmas[0] > 0


@pytest.mark.parametrize("curvature", [2.0**-600, 2.0**-40, 1, 2.0**40])
@pytest.mark.parametrize("ridge", [0, 1])
def test_the_eigenvalue_s_allowance_for_rounding(monkeypatch, curvature, ridge):
    calls = []
    monkeypatch.setattr(smooth, "shifted_bound", lambda *arguments: calls.append(arguments))
    problem = read_problem(np.eye(3, 2), [1, 2, 3], loss=Poisson(), ridge=ridge)
    floor = np.array([1, 0.25, 1]) * curvature
    smooth.SmoothTier(problem.scaled)._eigenvalue_bound(np.arange(2), floor, 0.5)
    [(gram, _, squares, rounding, _)] = calls
    assert gram.tolist() == (np.diag(floor[:2]) + 3 * ridge * np.eye(2)).tolist()
    top = max(Fraction(gram[0, 0]) / Fraction(squares[0]) * SPARE, Fraction(FLOOR))
    assert rounding >= Fraction(gram_rounding(3, 2)) * top


def test_the_enclosure(setting):
    scaled, tier, enclosed = setting.scaled, setting.tier, 0
    products = [setting.inner(a, setting.residuals(setting.solution)) for a in setting.A]
    for error in (0, 1e-12, 1e-8, 1e-6, 1e-4, 1e-2, 1):
        claim, basis, enclosure = tier.prepare(setting.claims(error))
        if basis is None or not enclosure.coef_radius[0] < math.inf:
            assert not enclosure.proved[0]
            continue
        enclosed += 1
        coef_radius, dual_radius = fractions([*enclosure.coef_radius, *enclosure.dual_radius])
        triples = zip(setting.solution, fractions(claim.point.coefs[0]), setting.norm, strict=True)
        assert sum(((a - b) * d) ** 2 for a, b, d in triples) <= coef_radius**2
        for true, found, d in zip(products, claim.point.products[0], setting.norm, strict=True):
            assert abs(true - Fraction(found)) <= d * dual_radius

        local = tier._local(claim.point, basis.window)
        hidden = scaled.product_error * claim.point.residual_norm + local.residual_error
        rho, sigma = fractions([*stationarity_bound(scaled, claim, hidden), basis.sigma])
        assert coef_radius >= rho / sigma * SPARE
        moved = dual_radius / SPARE - Fraction(hidden[0])
        assert moved > 0
        assert moved**2 >= Fraction(basis.steepest) * rho**2 / sigma
        shares = [Fraction(setting.set.peaks[j]) / setting.norm[j] for j in basis.places]
        assert Fraction(basis.leverage) ** 2 >= dot(shares, shares) * SPARE**2
    assert 0 < enclosed < 7


def test_the_enclosure_must_lie_inside_the_window(setting):
    tier = setting.tier
    claim, basis, enclosure = tier.prepare(setting.claims(0))
    local, sigma = tier._local(claim.point, basis.window), np.array([basis.sigma])
    reach = basis.leverage * enclosure.coef_radius
    for window, inside in [(2 * reach * float(SPARE), False), (2.001 * reach, True)]:
        found = tier._enclose(claim, replace(local, window=window.item(), drift=reach), sigma)
        assert [*np.isfinite(found.coef_radius), *np.isfinite(found.dual_radius)] == [inside] * 2


@pytest.mark.parametrize(
    ("lam", "coef", "options"),
    [
        (1e-300, 1.0, {}),
        (1.0, 1e15, {}),
        (1.0, 1.0, {"sample_weight": [1e300, 1e-300]}),
    ],
    ids=["a tiny penalty", "a drift past the window", "a weight that is lost"],
)
def test_no_residual_error_is_claimed_out_of_range(lam, coef, options):
    tier = smooth.SmoothTier(read_problem([[1], [-1]], [1, 0], loss=Logistic(), **options).scaled)
    claim = Claims.of(np.array([lam]), np.array([0]), np.array([[coef]]))
    assert tier.residual_error(vet(claim, tier.working_set).point) == math.inf


def test_nothing_is_claimed_near_overflow():
    tier = smooth.SmoothTier(read_problem([[1]], [2.0**420], loss=Poisson()).scaled)
    assert tier.residual_error(tier.working_set.evaluate(np.ones(1), np.empty((1, 0)))) == math.inf
    assert tier._eigenvalue_bound(np.array([0]), np.array([2.0**420]), 0.5)[0] == 0
    assert tier._eigenvalue_bound(np.array([0]), np.array([2.0**380]), 0.5)[0] > 0


def test_the_drift_covers_underflow():
    tier = smooth.SmoothTier(read_problem([[0.3], [1]], [0, 0], loss=Huber(1)).scaled)
    claim = Claims.of(np.ones(1), np.array([0]), np.array([[5e-324]]))
    assert tier._local(vet(claim, tier.working_set).point, 1.0).drift[0] > 5e-324


def test_curvature_is_not_claimed_where_rounding_hides_the_kink():
    for size, curved in [(1.0, True), (2.0**22, False)]:
        tier = smooth.SmoothTier(read_problem([[1]], [size], loss=Huber(1)).scaled)
        claim = Claims.of(np.ones(1), np.array([0]), np.array([[size]]))
        assert tier.is_curved(vet(claim, tier.working_set).point, np.array([0])) == curved


@pytest.mark.parametrize("noise", [0, fmpq(1, 2**80)])
def test_the_refined_points(setting, monkeypatch, noise):
    tiers, part, oracle = setting.verifier.exact, setting.set.loss, setting.oracle
    precise, residuals = part.precise_residuals, setting.residuals(setting.solution)

    def coarse(predictions, y):
        residuals, error = precise(predictions, y)
        return Precise([residual + noise for residual in residuals], error + noise)

    monkeypatch.setattr(part, "precise_residuals", coarse)
    claim, basis, enclosure = setting.tier.prepare(setting.claims(1e-7))
    points = list(tiers.points(claim, basis, enclosure, setting.lam, Budget()))
    assert points
    for point in points:
        for j in point.values.keys() - {P}:
            gap = rational(point.values[j]) - Fraction(oracle.point[j])
            assert abs(gap) <= rational(point.errors.get(j, fmpq(0)))
        for j, (product, error) in enumerate(point.products(range(P))):
            true = setting.inner(setting.A[setting.columns.index(j)], residuals)
            unit = tiers.rational.to_scaled(j) / tiers.rational.objective_to_scaled
            assert abs(rational(product) - true * rational(unit)) <= rational(error)
        screened = tiers._screen(point, claim)[0].point
        radius = Fraction(tiers.dual_radius(point, screened)[0])
        assert setting.squared_distance(residuals, screened.residuals[0]) <= radius**2

        estimate = point._estimate
        nu, rho, sigma = rational(estimate.noise), rational(estimate.rho), Fraction(basis.sigma)
        assert nu**2 >= rational(noise + fmpq(0)) ** 2 * sum(setting.s)
        assert rho**2 >= len(point.values) * nu**2
        moved = rational(point.distance) - nu
        assert moved**2 >= Fraction(basis.steepest) * rho**2 / sigma * (Fraction(GROW) * SPARE) ** 2


def test_a_refined_point_must_lie_inside_the_window():
    verifier = Setting(0).verifier
    claim, basis, _ = verifier.exact.floating.prepare(Setting(0).claims(0))
    rational_problem, signs = verifier.exact.rational, claim.signed_support()
    rational_problem.columns(list(signs), Budget())
    pull = numbers([z * rational_problem.threshold(j, claim.lams[0]) for j, z in signs.items()])

    def estimates(**changes):
        equations = SmoothEquations(rational_problem, replace(basis, **changes), Budget())
        found = list(equations.approach(rational_problem.y, pull, claim.point.coefs[claim.support]))
        return [[nearest(value) for value in equations._predict(each.coefs)] for each in found]

    centres = basis.predictions.copy()
    centres[rational_problem.weights.rows] = estimates()[-1]
    assert not estimates(predictions=centres + basis.window)
    assert not estimates(leverage=1e200)
    assert not estimates(predictions=centres, window=1e-30)
    assert estimates(predictions=centres, window=1e-10)
