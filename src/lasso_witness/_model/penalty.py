"""The ℓ1 penalty, with each column's weight and the signs that its coefficient may have."""

import numpy as np

from .._support.arrays import Floats, Indices, Mask, freeze_arrays
from .groups import Groups
from .options import Options

_EVERY = slice(None)
# A negative dual of a column held positive is shrunk by more than its relative rounding error.
_SHRUNK = 1 - 2.0**-20


def shrink(values: Floats, threshold: float | Floats) -> Floats:
    """Soft-threshold: move each value towards zero, stopping there."""
    return values - np.clip(values, -threshold, threshold)


class L1:
    """``Σ weight_j·scale_j·|w_j|``, where None stands for all ones.

    With ``groups`` the sum is over the groups instead, of the Euclidean length of those terms.
    The masks have one more entry if there is an intercept, which is column p.

    Attributes
    ----------
    excluded
        The columns held at zero: by an infinite weight, or as constants under ``standardize``.
    penalised
        The other columns that pay the penalty.
    positive
        The columns that may move but not fall below zero, or None if there is none.
    signed
        The columns that are penalised or positive. A certificate is about their signs.
    unpenalised
        The indices of the columns that move at no cost, the intercept first.
    """

    def __init__(self, p: int, options: Options, scale: Floats | None) -> None:
        self.weight, self.scale = options.penalty_weight, scale
        self.groups: Groups | None = None
        if options.groups is not None or options.multitask:
            self.groups = Groups(p, options.groups)
            if self.weight is None and options.groups is not None:
                self.weight = np.sqrt(self.groups.sizes)[self.groups.of]
        self.excluded = np.zeros(p + options.intercept, dtype=bool)
        self.penalised = ~self.excluded
        self.penalised[p:] = False
        self.unpenalised: Indices = np.arange(p, len(self.excluded))
        if scale is not None:
            self.excluded[:p] = scale == 0
            self.penalised[:p] = scale > 0
        if self.weight is not None:
            self.excluded[:p] |= self.weight == np.inf
            self.weight = np.where(self.excluded[:p], 0.0, self.weight)
            self.penalised[:p] = self.weight > 0
            costless = np.flatnonzero(~(self.penalised | self.excluded)[:p])
            self.unpenalised = np.concatenate([self.unpenalised, costless])
        self.positive: Mask | None = None
        self.signed = self.penalised
        if options.positive is not False:
            self.positive = np.zeros_like(self.excluded)
            self.positive[:p] = options.positive & ~self.excluded[:p]
            self.signed = self.penalised | self.positive
            self._mirror = np.where(self.positive, _SHRUNK, -1.0)
        freeze_arrays(self)

    def dual_size(self, dual: Floats, columns: Indices | slice = _EVERY) -> Floats:
        """Return what must be at most 1 for a coefficient to rest at zero.

        That is ``|dual|``, or for a positive column the dual itself, as it may be as low as it
        likes. The result is never below the true value by more than the dual's own error.
        """
        if self.positive is None:
            return np.abs(dual)
        # Adding 0·dual turns a dual that overflowed into NaN, which passes no test.
        return np.maximum(dual, dual * self._mirror[columns]) + 0 * dual

    def allows(self, signs: Floats, columns: Indices | slice = _EVERY) -> Mask:
        """Mark the signs that a coefficient in these columns can have."""
        allowed: Mask = (signs == 0) | ~self.excluded[columns]
        if self.positive is not None:
            allowed &= (signs >= 0) | ~self.positive[columns]
        return allowed

    def lowest(self, columns: Indices) -> Floats:
        """Return the least value that each of the columns' coefficients may take."""
        if self.positive is None:
            return np.zeros(len(columns)) - np.inf
        return np.where(self.positive[columns], 0.0, -np.inf)

    def is_positive(self, j: int) -> bool:
        """Say whether a column is held at or above zero."""
        return self.positive is not None and bool(self.positive[j])
