"""The interval of ``lam`` over which the lasso has given signs."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .._fits.proximal_newton import rescale
from .._model.units import times_power
from .._support.arrays import Floats, Indices, MatrixLike, Names
from .._support.inputs import read_data, read_per_column
from .._support.results import Result, Table, describe, label, listing, public
from .._support.scalars import read_number
from .restricted import (
    DependentColumnsError,
    Interval,
    Rows,
    signed_rows,
)


@public("lasso_witness")
@dataclass(frozen=True, eq=False, repr=False)
class RecoveryWindow(Result):
    """The values of ``lam`` at which the lasso has the true signs, in floating point.

    ``lam in window`` asks whether the solution at ``lam`` has those signs and is unique, by more
    than rounding. Like the witness, it answers no at the ends themselves, even at a closed one.

    Attributes
    ----------
    lower, upper : float
        The ends. In an empty window ``lower`` is at or above ``upper``, to within rounding.
    empty : bool
    lower_column, upper_column : int or None
        The column that sets each end, if one does.
    lower_closed, upper_closed : bool
        Whether a solution with these signs exists at the end itself. An end is closed where a
        column off the support is about to enter, and open where a coefficient reaches zero.
    reason : str
        What sets the ends, or why the window is empty.
    tied : ndarray of int
        Columns whose condition is on its boundary at every ``lam``, such as duplicates.
    support, signs : ndarray of int, shapes (k,) and (p,)
    coef_offset, coef_slope, dual_offset, dual_slope : ndarray, shape (p,)
        With the signs imposed, the coefficients are ``coef_offset + lam * coef_slope`` and the
        dual vector is ``dual_offset + dual_slope / lam``. NaN if the support is dependent.
    feature_names : tuple of str or None
    """

    lower: float
    upper: float
    empty: bool
    lower_column: int | None
    upper_column: int | None
    lower_closed: bool
    upper_closed: bool
    reason: str
    tied: Indices
    support: Indices
    signs: Indices
    coef_offset: Floats
    coef_slope: Floats
    dual_offset: Floats
    dual_slope: Floats
    feature_names: Names
    _interior: tuple[float, float] = (0.0, 0.0)

    def __contains__(self, lam: float) -> bool:
        return self._interior[0] < read_number(lam, "lam") < self._interior[1]

    def _table(self) -> Table:
        names = self.feature_names
        ends = [
            ("lower", self.lower, self.lower_closed, self.lower_column),
            ("upper", self.upper, self.upper_closed, self.upper_column),
        ]
        span = f"{'(['[self.lower_closed]}{self.lower:.6g}, {self.upper:.6g}"
        return Table(
            "Recovery window: " + ("empty" if self.empty else span + ")]"[self.upper_closed]),
            facts=[("support", listing(names, self.support))],
            header=("end", "lam", "closed", "set by"),
            rows=[(*end, "-" if j is None else label(names, j)) for *end, j in ends],
            notes=[self.reason],
        )


def recovery_window(X: MatrixLike, y: ArrayLike, truth: ArrayLike) -> RecoveryWindow:
    r"""Return the interval of ``lam`` over which the lasso has exactly the signs of ``truth``.

    On the support :math:`S` with signs :math:`z`, stationarity forces
    :math:`w_S = a - \lambda b`, and the dual vector off :math:`S` is :math:`d + c/\lambda`:

    .. math:: a = X_S^+ y, \quad b = n (X_S^\top X_S)^{-1} z, \quad
              c = X_{S^c}^\top (y - X_S a)/n, \quad d = X_{S^c}^\top X_S b/n.

    The conditions :math:`z_i w_i > 0` and :math:`|d_j + c_j/\lambda| \le 1` each hold on a
    half-line of :math:`\lambda`, so together they hold on an interval. Inside it the solution is
    unique. No grid and no solver is involved.

    The result is floating point. A condition that is on its boundary to within rounding does not
    count as met: a duplicate of a support column, dependent support columns, or ends that
    coincide make the window empty, and ``reason`` says so.

    Parameters
    ----------
    X : array_like or sparse matrix, shape (n, p)
    y : array_like, shape (n,)
    truth : array_like, shape (p,)
        Only its signs are used.

    Returns
    -------
    RecoveryWindow

    Examples
    --------
    >>> import numpy as np
    >>> import lasso_witness as lw
    >>> window = lw.recovery_window(2 * np.eye(4), [6, -4, 1, 0], [1, -1, 0, 0])
    >>> window.lower, window.upper, window.lower_column, window.upper_column
    (0.5, 2.0, 2, 1)
    >>> 1.0 in window
    True
    """
    X, response, names = read_data(X, y)
    p = X.shape[1]
    signs = np.sign(read_per_column(truth, "truth", p, names)).astype(np.intp)
    support = np.flatnonzero(signs)
    (X, x_units), (response, y_units) = rescale(X), rescale(response)
    try:
        rows = signed_rows(X, response, support, signs[support].astype(np.float64))
    except DependentColumnsError as error:
        return _dependent(error.column, signs, names)
    interval, units = rows.interval(), x_units + y_units
    lower, upper, *interior = times_power(
        [interval.lower, interval.upper, interval.safe_lower, interval.safe_upper], units
    ).tolist()
    offset, slope = np.zeros((2, p))
    offset[support], slope[support] = rows.a, -rows.b
    return RecoveryWindow(
        lower=lower,
        upper=upper,
        empty=interval.empty,
        lower_column=interval.lower_column,
        upper_column=interval.upper_column,
        lower_closed=interval.lower_closed,
        upper_closed=interval.upper_closed,
        reason=_explain(interval, rows, lower, upper, names),
        tied=interval.tied,
        support=support,
        signs=signs,
        coef_offset=times_power(offset, y_units - x_units),
        coef_slope=times_power(slope, -2 * x_units),
        dual_offset=rows.d,
        dual_slope=times_power(rows.c, units),
        feature_names=names,
        _interior=(interior[0], interior[1]),
    )


def _dependent(column: int, signs: Indices, names: Names) -> RecoveryWindow:
    unknown = np.full(len(signs), np.nan)
    return RecoveryWindow(
        lower=0.0,
        upper=0.0,
        empty=True,
        lower_column=None,
        upper_column=column,
        lower_closed=False,
        upper_closed=False,
        reason=(
            f"On the support, {describe(names, column)} depends on the columns before it, to "
            "within rounding, so a solution with these signs is never the only one."
        ),
        tied=np.zeros(0, dtype=np.intp),
        support=np.flatnonzero(signs),
        signs=signs,
        coef_offset=unknown,
        coef_slope=unknown,
        dual_offset=unknown,
        dual_slope=unknown,
        feature_names=names,
    )


def _explain(interval: Interval, rows: Rows, lower: float, upper: float, names: Names) -> str:
    def event(column: int) -> str:
        verb = "loses its sign" if column in rows.support else "enters"
        return f"{describe(names, column)} {verb}"

    first, last = interval.lower_column, interval.upper_column
    if last is not None and interval.upper == 0:
        column = describe(names, last)
        if last in interval.tied:
            return (
                f"A tie: {column} is on its boundary at every lam, to within rounding (as a "
                "duplicate of a support column is), so a unique solution cannot be shown."
            )
        if last in rows.support:
            return f"At no lam does the coefficient of {column} have the true sign."
        return (
            f"At no lam is the dual coordinate of {column} inside [−1, 1]: the irrepresentable "
            f"condition fails there, with the value {abs(rows.d[last]):.6g}."
        )
    below = "no column sets a lower end" if first is None else f"below {lower:.6g}, {event(first)}"
    above = "no column sets an upper end" if last is None else f"above {upper:.6g}, {event(last)}"
    ends = f"{below[0].upper()}{below[1:]}; {above}."
    if not interval.empty:
        return ends
    if interval.lower > interval.upper * (1 + 1e-9):
        return f"{ends} No lam avoids both."
    return f"{ends} A tie: no lam meets every condition by more than rounding."
