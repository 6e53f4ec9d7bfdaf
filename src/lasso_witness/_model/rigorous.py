"""The rigorous part of a smooth loss: its slopes and curvatures, each with a proved bound.

A *residual* here is minus the loss's slope in a row's prediction, as it is for the squared loss.
No library promises the accuracy of its ``exp``, so none is used. Labels such as (S1) refer to the
documentation page "The proof for other losses".
"""

import math
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from flint import arb, ctx, fmpq

from .._support.arrays import Floats
from .losses import Huber, Logistic, Loss, Poisson

# log 2 in two parts. The first has 32 bits, so its product with an exponent is exact.
_LOG_TWO = float.fromhex("0x1.62e42fee00000p-1"), float.fromhex("0x1.a39ef35793c76p-33")
_TAYLOR = [1 / math.factorial(degree) for degree in range(13, -1, -1)]
_EXP_RANGE = -700.0, 710.0
EXP_ERROR = 2.0**-46
# What cutting off exp's argument, or an underflow after it, can add to a result.
UNDERFLOW = 2.0**-1000
# Covers two errors of exp and a few roundings.
_RELATIVE_ERROR = 4 * EXP_ERROR
# Where |f'''| ≤ f'', moving a prediction by 1/8 changes f'' by a factor between these two.
_WINDOW, _FALL, _RISE = 0.125, 0.875, 1.14

PRECISION = 192  # bits, for what floating point leaves open
# FLINT keeps one precision for the whole process. Its error bounds hold at any, but a verdict
# should not depend on what another thread is doing.
_PRECISION_LOCK = threading.Lock()


def exp(x: Floats) -> Floats:
    """Return ``e**x`` to a relative `EXP_ERROR` plus `UNDERFLOW`, or infinity or NaN. (S1)."""
    x = np.clip(x, *_EXP_RANGE)
    power = np.rint(x / math.log(2))
    reduced = (x - power * _LOG_TWO[0]) - power * _LOG_TWO[1]
    total = np.full_like(x, _TAYLOR[0])
    for coefficient in _TAYLOR[1:]:
        total *= reduced
        total += coefficient
    return np.ldexp(total, power.astype(np.intc))


class Slopes(NamedTuple):
    """Each row's computed residual, a bound on its error, and its computed curvature."""

    residuals: Floats
    errors: Floats
    curvatures: Floats


class Precise(NamedTuple):
    """Residuals as fractions, each within ``error`` of the true one."""

    residuals: list[fmpq]
    error: fmpq


class RigorousLoss(ABC):
    """What the verifier needs to know about a loss.

    Attributes
    ----------
    windows
        How far a prediction may move while `curvature_range` holds; the widest comes first.
    """

    windows: tuple[float, ...]

    @abstractmethod
    def slopes(self, predictions: Floats, y: Floats) -> Slopes:
        """Evaluate at predictions that are taken as exact. (S2)."""

    @abstractmethod
    def curvature_range(
        self, predictions: Floats, y: Floats, curvatures: Floats, window: float
    ) -> tuple[Floats, Floats]:
        """Bound each row's curvature from below and above, within a window of its prediction."""

    @abstractmethod
    def precise_residuals(self, predictions: Sequence[fmpq], y: Sequence[fmpq]) -> Precise | None:
        """Evaluate far beyond floating point; None if a prediction is out of reach. (S5)."""

    def mean_at_zero(self) -> fmpq | None:
        """If a residual is y minus a function of the prediction, return that function at 0."""
        return None


class _WithMean(RigorousLoss):
    """A loss whose residual is ``y − mean(prediction)``, with ``|f'''| ≤ f''``."""

    windows = (_WINDOW,)

    def curvature_range(
        self, predictions: Floats, y: Floats, curvatures: Floats, window: float
    ) -> tuple[Floats, Floats]:
        return np.maximum(_FALL * curvatures - UNDERFLOW, 0.0), _RISE * curvatures + 2 * UNDERFLOW

    def _enclose(
        self, residual: Callable[[arb, fmpq], arb], predictions: Sequence[fmpq], y: Sequence[fmpq]
    ) -> Precise | None:
        """Round ball arithmetic's residuals to one grid, so that they share a denominator."""
        with _PRECISION_LOCK, ctx.workprec(PRECISION):
            balls = [residual(arb(a), b) for a, b in zip(predictions, y, strict=True)]
            largest = max(float(ball.abs_upper()) for ball in balls)
            if not (all(ball.is_finite() for ball in balls) and largest < math.inf):
                return None
            radius = max(float(ball.rad()) for ball in balls)
        grid = math.frexp(max(largest, UNDERFLOW))[1] - PRECISION
        step, rounded = fmpq(2) ** grid, []
        for ball in balls:
            mantissa, exponent = map(int, ball.mid().man_exp())
            shift = exponent - grid
            rounded.append(step * (mantissa << shift if shift >= 0 else mantissa >> -shift))
        return Precise(rounded, step + 2 * fmpq(*(radius + UNDERFLOW).as_integer_ratio()))


class _Logistic(_WithMean):
    def slopes(self, predictions: Floats, y: Floats) -> Slopes:
        classes = 2 * y - 1
        odds = exp(-np.abs(predictions))  # of the less likely class, so nothing overflows
        likely = 1 / (1 + odds)
        unlikely = odds * likely
        sizes = np.where(classes * predictions > 0, unlikely, likely)
        return Slopes(classes * sizes, _RELATIVE_ERROR * sizes + UNDERFLOW, likely * unlikely)

    def precise_residuals(self, predictions: Sequence[fmpq], y: Sequence[fmpq]) -> Precise | None:
        def residual(prediction: arb, label: fmpq) -> arb:
            return 1 / (1 + prediction.exp()) if label else -1 / (1 + (-prediction).exp())

        return self._enclose(residual, predictions, y)

    def mean_at_zero(self) -> fmpq:
        return fmpq(1, 2)


class _Poisson(_WithMean):
    def slopes(self, predictions: Floats, y: Floats) -> Slopes:
        means = exp(predictions)
        residuals = y - means
        return Slopes(residuals, _RELATIVE_ERROR * (means + np.abs(residuals)) + UNDERFLOW, means)

    def precise_residuals(self, predictions: Sequence[fmpq], y: Sequence[fmpq]) -> Precise | None:
        return self._enclose(lambda prediction, count: count - prediction.exp(), predictions, y)

    def mean_at_zero(self) -> fmpq:
        return fmpq(1)


class _Huber(RigorousLoss):
    def __init__(self, delta: float) -> None:
        # A wide window suits large supports, and a narrow one residuals that lie near a kink.
        self._delta, self.windows = delta, (delta * 2.0**-8, delta * 2.0**-26)

    def slopes(self, predictions: Floats, y: Floats) -> Slopes:
        gaps = y - predictions
        residuals = np.clip(gaps, -self._delta, self._delta)
        inside = np.where(np.abs(gaps) <= self._delta, 1.0, 0.0)
        return Slopes(residuals, _RELATIVE_ERROR * np.abs(residuals), inside)

    def curvature_range(
        self, predictions: Floats, y: Floats, curvatures: Floats, window: float
    ) -> tuple[Floats, Floats]:
        farthest = (np.abs(y - predictions) + window) * (1 + _RELATIVE_ERROR)
        return np.where(farthest < self._delta, 1.0, 0.0), np.ones_like(predictions)

    def precise_residuals(self, predictions: Sequence[fmpq], y: Sequence[fmpq]) -> Precise:
        delta = fmpq(*self._delta.as_integer_ratio())
        gaps = (b - a for a, b in zip(predictions, y, strict=True))
        return Precise([max(-delta, min(delta, gap)) for gap in gaps], fmpq(0))


def rigorous_part(loss: Loss) -> RigorousLoss:
    """Return the bounds for one of the package's own smooth losses."""
    if type(loss) is Huber:
        return _Huber(loss.delta)
    return {Logistic: _Logistic, Poisson: _Poisson}[type(loss)]()
