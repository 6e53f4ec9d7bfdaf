"""The values of ``lam`` at which a stationary point with given signs solves the lasso."""

import math
from dataclasses import dataclass

import numpy as np

from .._support.arrays import Floats, Indices
from .restricted import Stationary, half_lines


@dataclass(frozen=True)
class Interval:
    """An interval of ``lam``, in scaled units.

    ``lower`` and ``upper`` treat what is zero to within rounding as zero. Strictly between
    ``safe_lower`` and ``safe_upper`` every condition holds by more than its rounding error, so the
    solution there is also unique. A column is None where the end is 0 or infinity for no column's
    sake. A column that fails or ties at every ``lam`` makes ``upper`` zero.
    """

    lower: float
    upper: float
    lower_column: int | None
    upper_column: int | None
    lower_closed: bool  # an end is open if it is 0 or infinity, or a coefficient vanishes there
    upper_closed: bool
    safe_lower: float
    safe_upper: float
    tied: Indices  # columns on their boundary at every lam

    @property
    def empty(self) -> bool:
        """Whether no ``lam`` recovers the signs by more than rounding."""
        return not self.safe_lower < self.safe_upper


def interval_of(point: Stationary) -> Interval:
    """Intersect the half-lines on which each sign is right and each other dual is feasible."""
    support = point.pattern.support
    columns, (u, v, u_error, v_error) = _conditions(point)
    if len(columns) == 0:
        return Interval(0.0, np.inf, None, None, False, False, 0.0, np.inf, tied=columns)
    safe_lowers, safe_uppers = half_lines(u - u_error, v - v_error)
    safe_lower, safe_upper = float(safe_lowers.max()), float(safe_uppers.min())
    u[np.abs(u) <= u_error] = 0.0
    v[np.abs(v) <= v_error] = 0.0
    lowers, uppers = half_lines(u, v)
    tied = (u == 0) & (v == 0)
    # An outright failure is a better explanation than a tie, so it must rank below one.
    first, last = int(np.argmax(lowers)), int(np.argmin(np.where(tied, math.ulp(0), uppers)))

    def closed(end: float) -> bool:
        return bool(0 < end < np.inf and np.all(point.sign_slack(end) > 0))

    def blamed(row: int, end: float) -> int:
        """Where a coefficient vanishes just as a column enters, name the coefficient."""
        if row < len(support) or closed(end) or end == 0 or not safe_lower < safe_upper:
            return int(columns[row])
        return int(support[np.argmin(point.sign_slack(end))])

    return Interval(
        lower=float(lowers[first]),
        upper=float(uppers[last]),
        lower_column=blamed(first, lowers[first]) if lowers[first] > 0 else None,
        upper_column=blamed(last, uppers[last]) if uppers[last] < np.inf else None,
        lower_closed=closed(lowers[first]),
        upper_closed=closed(uppers[last]),
        safe_lower=safe_lower,
        safe_upper=safe_upper,
        tied=np.unique(columns[tied]),
    )


def _conditions(point: Stationary) -> tuple[Indices, Floats]:
    """List the conditions ``u + lam·v > 0``: their columns, then u, v and the errors of both."""
    pattern, signs, off = point.pattern, point.pattern.signs, point.pattern.off

    def dual_limit(columns: Indices, side: int) -> Floats:
        u, v = -side * point.c[columns], pattern.limits(columns) - side * point.d[columns]
        return np.array([u, v, point.c_error[columns], point.d_error[columns]])

    right_signs = np.array([signs * point.a, -signs * point.b, point.a_error, point.b_error])
    two_sided = off[~pattern.positive[off]]
    return (
        np.concatenate([pattern.support, off, two_sided]),
        np.hstack([right_signs[:, pattern.judged], dual_limit(off, 1), dual_limit(two_sided, -1)]),
    )
