"""Tier 2: sharpen a restricted solution with exact residuals and a floating-point factor.

A step costs a few products with the selected columns, where an exact solve costs the cube of their
number. The steps never reach a true tie, but ties come from structure, which usually makes the
solution a vector of short fractions: those are guessed, and the guess is checked exactly.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from flint import fmpq

from ..._model.rounding import GROW
from ..._support.arrays import Floats
from ..floating.basis import Basis
from .budget import Budget
from .integers import (
    ENTRY_COST,
    IntegerMatrix,
    IntegerVector,
    Numbers,
    exact,
    nearest,
    numbers,
    over_one_denominator,
)
from .rational import RationalProblem

_MAX_STEPS = 16
# A step that shrinks the bound by less than this shows that the factor is too inexact.
_LEAST_GAIN = 16
# A random number is this unlikely to lie as near a short fraction as a guess must.
_COINCIDENCE = 2**8
_STEP_BITS = 52
_FRACTION_COST = 20 * ENTRY_COST  # of the arithmetic on one coefficient in one step


@dataclass(frozen=True, eq=False)
class Estimate:
    """Coefficients in the integers' units, with their residual ``residual / denominator``.

    ``rho`` bounds the norm of the stationarity residual as in (T2), and is 0 only for the solution.
    """

    coefs: Numbers
    residual: Numbers
    denominator: int
    noise: fmpq  # a bound on the norm of the residual's error; 0 for the squared loss
    rho: fmpq
    excess: Floats  # that stationarity residual, rounded, as a multiple of ``unit``
    unit: fmpq


class Equations:
    """Stationarity on a basis, ``H·u = Zᵀ·target − pull``, in the integers' units."""

    def __init__(self, rational: RationalProblem, basis: Basis, budget: Budget) -> None:
        self.rational, self._basis, self._budget = rational, basis, budget
        problem, self.columns = rational.problem, basis.columns.tolist()
        self._matrix = IntegerMatrix(rational.columns(self.columns, budget), problem.n, budget)
        self.ridges = numbers([rational.ridge(j) for j in self.columns])
        self._to_scaled = numbers([rational.to_scaled(j) for j in self.columns])
        self._norms = numbers([rational.norm(j) for j in self.columns])
        self._means = self._means_of(self.columns)
        self._ones = IntegerMatrix(
            rational.columns([problem.p] if problem.options.intercept else [], budget),
            problem.n,
            budget,
        )

    def approach(self, target: IntegerVector, pull: Numbers, start: Floats) -> Iterator[Estimate]:
        """Improve on scaled coefficients until an estimate is exact or the steps stall."""
        wanted = target.spread(self.rational.problem.n)
        estimate = self._estimate(self._in_integer_units(start * self._basis.norm), wanted, pull)
        for taken in range(_MAX_STEPS):
            if estimate.rho == 0:
                break
            step = self._in_integer_units(self._basis.solve(estimate.excess)) * estimate.unit
            previous, estimate = estimate, self._estimate(estimate.coefs + step, wanted, pull)
            if estimate.rho == 0:
                break
            if estimate.rho * _LEAST_GAIN > previous.rho:
                if previous.noise and not taken:  # the start was already as good as the noise
                    yield previous
                return
            guess = None if estimate.noise else self._guess_fractions(estimate, pull)
            if guess is not None and (checked := self._estimate(guess, wanted, pull)).rho == 0:
                estimate = checked
                break
            yield estimate
        if estimate.rho == 0:
            yield estimate

    def distance(self, estimate: Estimate) -> fmpq:
        """Bound the distance between its residual and the solution's, in scaled units. (R3)."""
        return estimate.rho * exact(GROW / math.sqrt(self._basis.sigma))

    def errors(self, estimate: Estimate) -> Numbers:
        """Bound each coefficient's error but the intercept's. (R3)."""
        return estimate.rho / exact(self._basis.sigma) / self._norms

    def products(self, estimate: Estimate, columns: Sequence[int]) -> list[tuple[fmpq, fmpq]]:
        """Return the solution's product with each column, and a bound on its error. (R3)."""
        rational, budget = self.rational, self._budget
        matrix = IntegerMatrix(rational.columns(columns, budget), rational.problem.n, budget)
        weighted = rational.weigh(estimate.residual)
        products = matrix.products(weighted) * fmpq(1, estimate.denominator)
        if estimate.rho == estimate.noise == 0:
            return [(product, fmpq(0)) for product in products]
        total = self._ones.products(weighted).sum() * fmpq(1, estimate.denominator)
        products -= self._means_of(columns) * total
        distance = self.distance(estimate) / rational.objective_to_scaled
        return [(g, distance * rational.norm(j)) for j, g in zip(columns, products, strict=True)]

    def _estimate(self, coefs: Numbers, wanted: Numbers, pull: Numbers) -> Estimate:
        """Compute the residual and the stationarity residual exactly, and bound its norm. (R2)."""
        rational = self.rational
        self._budget.spend(_FRACTION_COST * len(coefs))
        residual, denominator, noise = self._residual(coefs, wanted)
        excess = self._matrix.products(rational.weigh(residual)) * fmpq(1, denominator) - pull
        if rational.problem.options.ridge:
            excess -= self.ridges * coefs
        if rational.problem.options.intercept:
            excess -= self._means * excess[0]
        excess /= self._to_scaled
        rho, rounded, unit = len(coefs) * noise, np.zeros(len(coefs)), fmpq(1)
        if largest := max(np.abs(excess), default=fmpq(0)):
            # Floats hold the direction and a fraction holds the size, so that nothing underflows.
            unit = fmpq(2) ** (largest.p.bit_length() - largest.q.bit_length())
            rounded = np.array([nearest(value) for value in excess / unit]) / self._basis.norm
            unit *= rational.objective_to_scaled
            rho += exact(math.sqrt(rounded @ rounded) * GROW) * unit
        return Estimate(coefs, residual, denominator, noise, rho, rounded, unit)

    def _residual(self, coefs: Numbers, wanted: Numbers) -> tuple[Numbers, int, fmpq]:
        """Return a residual, its denominator, and a bound on its error's norm in scaled units."""
        whole, denominator = over_one_denominator(coefs)
        return wanted * denominator - self._matrix.times(whole), denominator, fmpq(0)

    def _in_integer_units(self, values: Floats) -> Numbers:
        """Convert scaled coefficients times their norms, rounding them to keep integers short."""
        fraction, exponent = np.frexp(self._basis.norm)
        values = np.nan_to_num(values / fraction, nan=0.0, posinf=0.0, neginf=0.0)
        grid = math.frexp(np.abs(values).max(initial=0.0))[1] - _STEP_BITS
        digits = map(int, np.rint(np.ldexp(values, -grid)).tolist())
        powers = (fmpq(2) ** e for e in (grid - exponent).tolist())
        coefs = numbers([d * power for d, power in zip(digits, powers, strict=True)])
        coefs /= self._to_scaled
        if self.rational.problem.options.intercept:
            coefs[0] -= self._means @ coefs
        return coefs

    def _means_of(self, columns: Sequence[int]) -> Numbers:
        return numbers([self.rational.shift(j) for j in columns])

    def _guess_fractions(self, estimate: Estimate, pull: Numbers) -> Numbers | None:
        """Guess the solution, if every coefficient is suspiciously near a short fraction. (R4)."""
        scale = math.lcm(*{int(value.q) for value in pull})
        errors = self.errors(estimate) * scale
        if self.rational.problem.options.intercept:
            errors[0] += np.abs(self._means) @ errors
        guess = []
        for value, error in zip(estimate.coefs, errors, strict=True):
            if (fraction := _short_fraction(value * scale, error)) is None:
                return None
            guess.append(fraction / scale)
        return numbers(guess)


def _short_fraction(value: fmpq, error: fmpq) -> fmpq | None:
    """Return the first convergent within the error, unless chance could have put one there."""
    top, bottom = int(value.p), int(value.q)
    allowed = error * bottom
    longest = math.isqrt(int(error.q // (error.p * _COINCIDENCE)))
    (older_p, older_q), (p, q) = (0, 1), (1, 0)
    while True:
        term, rest = divmod(top, bottom)
        (older_p, older_q), (p, q) = (p, q), (term * p + older_p, term * q + older_q)
        if q > longest:
            return None
        # The convergent is off by rest / (q · value.q).
        if rest <= allowed * q:
            return fmpq(p, q)
        top, bottom = bottom, rest
