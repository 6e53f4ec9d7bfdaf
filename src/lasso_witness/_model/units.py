"""Changes of units by powers of two, which keep numbers in range and change no digit."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .._support.arrays import Floats, Indices

# Numbers within 2**±100 are left in their own units, so ordinary X is never copied.
SAFE_EXPONENT = 100
# Past this scaled penalty no penalised column is active, so a larger one changes nothing.
LARGEST_LAM = 2.0**1000


def exponent_of(values: Floats) -> int:
    """Return the least ``e`` with every value below ``2**e`` in size; 0 if all are zero."""
    return math.frexp(np.abs(values).max())[1]


def times_power(values: ArrayLike, exponent: int | Indices) -> Floats:
    """Return ``values · 2**exponent``, infinite where that is out of range."""
    with np.errstate(over="ignore"):
        return np.ldexp(np.asarray(values, dtype=np.float64), exponent)


@dataclass(frozen=True, eq=False)
class Units:
    """The exponents of the powers of two by which the user's numbers exceed the scaled ones.

    ``y`` is the exponent of predictions, and ``residual`` that of the loss's slopes in them.
    ``columns`` has an entry for the intercept too, and is None where X was left as it is.
    """

    row_weight: int
    y: int
    residual: int
    columns: Indices | None
    lam: int

    def scale_lams(self, lams: Floats) -> Floats:
        """Convert penalties from the user's units."""
        return np.minimum(np.ldexp(lams, -self.lam), LARGEST_LAM)

    def scale_lam(self, lam: float) -> float:
        """Convert one penalty for floating-point code that divides by it; it stays positive."""
        return float(np.clip(times_power(lam, -self.lam), 1 / LARGEST_LAM, LARGEST_LAM))

    def unscale_lams(self, lams: ArrayLike) -> Floats:
        """Convert penalties to the user's units."""
        return times_power(lams, self.lam)

    def coef_exponents(self, columns: Indices) -> Indices:
        """Return the exponents for the coefficients of some columns."""
        if self.columns is None:
            return np.zeros(len(columns), np.intp) + self.y
        return self.y - self.columns[columns]

    def unscale_coefs(self, columns: Indices, coefs: Floats) -> Floats:
        """Convert coefficients of some columns to the user's units."""
        if self.columns is None and self.y == 0:
            return coefs
        return times_power(coefs, self.coef_exponents(columns))
