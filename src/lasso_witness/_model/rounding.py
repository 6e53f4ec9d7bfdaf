"""How much floating-point arithmetic can be off: bounds for the proof, estimates for the rest."""

from typing import cast

import numpy as np

from .._support.arrays import Floats, Indices

EPS = 2.0**-52
# Covers the rounding of a bound's own evaluation, of up to 2**30 operations on terms ≥ 0.
GROW = 1 + 2.0**-20
# No norm is reported below this, so every rounding bound dwarfs what underflow can lose.
FLOOR = 2.0**-200
_A_ROUNDING = np.float64(EPS * GROW)


def rounding_bound(operations: int | Indices | Floats) -> Floats:
    """Bound the relative error of a chain of so many roundings, and sixteen more.

    Each is charged a whole ulp, because a BLAS's own threads may round in any direction.
    """
    return cast("Floats", (operations + 16) * _A_ROUNDING)


def rounding_level(n: int, k: int) -> float:
    """Estimate the relative error of each column in sums of ``n`` or ``k`` terms; not a bound."""
    return (n + k + 8) * EPS
