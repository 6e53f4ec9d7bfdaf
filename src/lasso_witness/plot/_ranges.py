"""The figure of each coefficient's range over all minimisers."""

import numpy as np
from matplotlib.axes import Axes

from .._fits.ranges import CoefficientRanges
from .._support.scalars import read_count
from ._accept import require
from ._columns import legend_below, short_name
from ._style import BLUE, GREY, VERMILION, axes_or_new


def ranges(result: CoefficientRanges, *, max_rows: int = 20, ax: Axes | None = None) -> Axes:
    """Draw the range of each coefficient that is non-zero in some minimiser.

    A dot is a coefficient on which all minimisers agree, and a bar one on which they differ.
    Interchangeable columns come first, each group on one band. The ranges are about these data at
    this penalty. They are not confidence intervals, and another sample may select other columns.

    Parameters
    ----------
    result : CoefficientRanges
        The ranges.
    max_rows : int, default 20
        How many columns to show.
    ax : matplotlib.axes.Axes, optional
        Where to draw.

    Returns
    -------
    matplotlib.axes.Axes
        The axes.

    Examples
    --------
    >>> import lasso_witness as lw
    >>> ax = lw.plot.ranges(lw.coefficient_ranges([[2, 0, 1], [0, 2, 1]], [4, 3], lam=1))
    """
    require(result, CoefficientRanges, "the result of coefficient_ranges")
    max_rows = read_count(max_rows, "max_rows")
    size = np.maximum(np.abs(result.lower), np.abs(result.upper))
    groups = sorted(result.groups, key=lambda group: -size[list(group)].max())
    varying = np.array([j for group in groups for j in group], dtype=np.intp)
    steady = np.setdiff1d(result.always, varying)
    selected = np.concatenate((varying, steady[np.argsort(-size[steady], kind="stable")]))
    shown = selected[:max_rows]

    ax = axes_or_new(ax)
    ax.axvline(0, color=GREY, linewidth=0.6)
    start = 0
    for group in groups:
        end = min(start + len(group), len(shown))
        if start < end:
            ax.axhspan(start - 0.42, end - 0.58, color=GREY, alpha=0.13, linewidth=0)
        start = end
    # An unpenalised column's range can be unbounded: it runs to the edge and ends in an arrow.
    ends = np.array([result.lower[shown], result.upper[shown]])
    edge = 1.15 * (np.abs(ends[np.isfinite(ends)]).max(initial=0.0) or 1.0)
    drawn = np.clip(ends, -edge, edge)
    for name, columns, color, marker in (
        ("in every minimiser", result.always, BLUE, "o"),
        ("in some minimisers", result.sometimes, VERMILION, "D"),
    ):
        rows = np.flatnonzero(np.isin(shown, columns))
        if len(rows):
            ax.hlines(rows, drawn[0, rows], drawn[1, rows], colors=color, linewidths=2.5)
            at, heights, value = drawn[:, rows].ravel(), np.tile(rows, 2), ends[:, rows].ravel()
            finite = np.isfinite(value)
            ax.plot(at[finite], heights[finite], marker, color=color, markersize=4.5, label=name)
            for arrow, where in (("<", value == -np.inf), (">", value == np.inf)):
                if where.any():
                    ax.plot(at[where], heights[where], arrow, color=color, markersize=8)
    ax.set_yticks(range(len(shown)), [short_name(result.feature_names, j) for j in shown])
    ax.set(ylim=(max(len(shown), 1) - 0.4, -0.6), xlabel="coefficient")
    title = "The only minimiser" if result.unique else "Ranges over all minimisers"
    title += f" for these data at λ = {result.lam:.3g}"
    if len(shown) < len(selected):
        title += f" ({len(shown)} of {len(selected)} columns)"
    if len(shown):
        legend_below(ax)
    ax.set_title(title if len(shown) else "No column is selected")
    return ax
