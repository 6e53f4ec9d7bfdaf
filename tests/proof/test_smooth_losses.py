"""The verifier's exponential, and each loss's bounds on one row, against ball arithmetic."""

import math
from itertools import product

import numpy as np
import pytest
from flint import arb, ctx, fmpq

from lasso_witness._model import rigorous
from lasso_witness._model.rigorous import EXP_ERROR, UNDERFLOW, exp, rigorous_part
from lasso_witness.losses import Huber, Logistic, Poisson

U = 2.0**-53
PREDICTIONS = [0, 1e-300, 1e-9, 0.3, 1, 2.5, 20, 37, 300, 690, 693.2, 699.9, 705]
PREDICTIONS = np.array([*PREDICTIONS, *(-x for x in PREDICTIONS), -800, -1e9])


@pytest.fixture(autouse=True)
def high_precision():
    with ctx.workprec(2400), np.errstate(all="ignore"):
        yield


def truth(loss, prediction, y):
    """Return balls around a row's residual and curvature."""
    odds = arb(prediction).exp()
    if loss == Poisson():
        return y - odds, odds
    return (1 if y else -odds) / (1 + odds), odds / (1 + odds) ** 2


def test_exp_keeps_within_its_derived_error():
    rng = np.random.default_rng(0)
    # Halfway between multiples of log 2 the reduced argument is largest; at them it cancels.
    halves = np.arange(-2019, 2048) * (math.log(2) / 2)
    small = rng.choice([-1, 1], 200) * 2.0 ** -rng.integers(1, 1075, 200)
    ends = [-700, 0, 709.782712893384]
    points = np.concatenate(
        [halves, np.nextafter(halves, 0), rng.uniform(-700, 709, 3000), small, ends]
    )
    with ctx.workprec(128):
        for x, found in zip(points.tolist(), exp(points).tolist(), strict=True):
            assert abs(found / arb(x).exp() - 1) < 57 * U
    assert EXP_ERROR >= 57 * U


def test_exp_beyond_its_range():
    low = [math.nextafter(-700, -math.inf), -745.2, -1e10, -1e308, -math.inf]
    assert all(0 <= found < UNDERFLOW for found in exp(np.array(low)))
    assert arb(-700).exp() < UNDERFLOW
    assert (exp(np.array([709.7827128933841, 710, 1e10, math.inf])) == math.inf).all()
    assert np.isnan(exp(np.array([math.nan]))).all()


@pytest.mark.parametrize("loss", [Logistic(), Poisson()])
@pytest.mark.parametrize("error", [-0.98, 0, 0.98])
def test_the_bounds_hold_for_the_worst_exp_allowed(monkeypatch, loss, error):
    def worst(x):
        exact = np.array([float(arb(value).exp()) for value in x.tolist()])
        return np.maximum(exact * (1 + error * EXP_ERROR) + error * UNDERFLOW, 0)

    if error:
        monkeypatch.setattr(rigorous, "exp", worst)
    part = rigorous_part(loss)
    [window] = part.windows
    for label in [0.0, 1.0] if loss == Logistic() else [0.0, 1.0, math.e, 1e30]:
        y = np.full(len(PREDICTIONS), label)
        slopes = part.slopes(PREDICTIONS, y)
        bounds = part.curvature_range(PREDICTIONS, y, slopes.curvatures, window)
        for x, residual, bound, _, floor, ceiling in np.array(
            [PREDICTIONS, *slopes, *bounds]
        ).T.tolist():
            assert abs(truth(loss, x, label)[0] - residual) <= bound
            for move in (-window, 0, window):
                assert 0 <= floor <= truth(loss, arb(x) + move, label)[1] <= ceiling


def test_huber_s_bounds():
    delta, part = 1.345, rigorous_part(Huber(1.345))
    for window in part.windows:
        edges = [0, 0.3, delta - window, delta - window / 2, delta, delta + window / 2, 1e9]
        gaps = np.outer([*edges, *np.negative(edges)], 1 + U * np.arange(-8, 9, 2)).ravel()
        for prediction in (0.0, 1e-17, 0.1, -77.7):
            predictions, y = np.full(len(gaps), prediction), gaps + prediction
            slopes = part.slopes(predictions, y)
            floors, ceilings = part.curvature_range(predictions, y, slopes.curvatures, window)
            assert set(floors) == {0, 1}
            for row in np.array([y, *slopes, floors, ceilings]).T.tolist():
                value, residual, bound, _, floor, ceiling = row
                gap = arb(value) - prediction
                assert abs(max(-delta, min(delta, gap)) - arb(residual)) <= bound
                # The floor leaves room for the two roundings in its own test.
                assert not floor or (abs(gap) + window) * (1 + 2 * U) < delta
                assert ceiling == 1 or abs(gap) - window > delta


@pytest.mark.parametrize("loss", [Logistic(), Poisson()])
def test_precise_residuals_are_within_their_error(loss):
    part = rigorous_part(loss)
    values = [fmpq(0), fmpq(1, 3), fmpq(-200, 7), fmpq(1801, 3), fmpq(-5000, 3), fmpq(-(10**9))]
    labels = [fmpq(0), fmpq(1)] if loss == Logistic() else [fmpq(0), fmpq(1), fmpq(2**40)]
    for predictions, y in product(product(values, repeat=2), product(labels, repeat=2)):
        found = part.precise_residuals(predictions, y)
        exact = [truth(loss, a, b)[0] for a, b in zip(predictions, y, strict=True)]
        assert all(abs(a - b) <= found.error for a, b in zip(exact, found.residuals, strict=True))
        assert found.error < 2.0**-170 * (1 + sum(map(abs, exact)))
    assert truth(loss, 0, 0)[0] == -part.mean_at_zero()


def test_precise_residuals_give_up_out_of_range():
    assert rigorous_part(Poisson()).precise_residuals([fmpq(710)], [fmpq(1)]) is None
    assert rigorous_part(Poisson()).precise_residuals([fmpq(2**4000, 3)], [fmpq(1)]) is None
