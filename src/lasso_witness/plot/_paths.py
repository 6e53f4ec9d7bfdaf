"""Figures of coefficient paths, coefficient ranges and solvers' histories."""

from typing import TYPE_CHECKING, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.font_manager import FontProperties
from matplotlib.ticker import MaxNLocator

from .._support.arrays import Floats, Names
from .._support.results import label
from .._support.scalars import read_count
from ._style import BLUE, COLORS, GREY, VERMILION, axes_or_new, plain

if TYPE_CHECKING:
    from .._fits.fit import LassoPath
    from .._fits.homotopy import Homotopy
    from .._fits.ranges import CoefficientRanges
    from .._theory.teaching import History

_LONGEST_NAME = 24
_DASHES = ("-", "--", ":", "-.")


def path(
    result: "LassoPath | Homotopy",
    *,
    x: Literal["lam", "log_lam", "l1_norm"] | None = None,
    max_labels: int = 12,
    ax: Axes | None = None,
) -> Axes:
    """Draw each coefficient along the path, with the empty model on the left.

    Parameters
    ----------
    result : LassoPath or Homotopy
        The path. A homotopy's knots are marked along the bottom.
    x : {"lam", "log_lam", "l1_norm"}, optional
        The horizontal axis. By default "log_lam" for a ``LassoPath``, and "lam" for a
        ``Homotopy``, whose pieces are straight in lam and in the ℓ1 norm.
    max_labels : int, default 12
        How many columns to colour and name, if they fit: those whose coefficients grow
        largest. The other selected columns are grey.
    ax : matplotlib.axes.Axes, optional
        Where to draw.

    Returns
    -------
    matplotlib.axes.Axes
        The axes.

    Examples
    --------
    >>> import lasso_witness as lw
    >>> ax = lw.plot.path(lw.homotopy([[2, 1], [0, 2]], [6, -2]), x="l1_norm")
    """
    _require(result, "path", "LassoPath", "Homotopy")
    if x not in (None, "lam", "log_lam", "l1_norm"):
        msg = f"x must be 'lam', 'log_lam' or 'l1_norm', got {x!r}."
        raise ValueError(msg)
    max_labels = read_count(max_labels, "max_labels", minimum=0)
    exact = hasattr(result, "knots")
    x = x or ("lam" if exact else "log_lam")
    lams: Floats = getattr(result, "knots" if exact else "lams")
    order = np.argsort(-lams)
    used = np.flatnonzero(result.coefs.any(axis=0))
    lams, coefs = lams[order], result.coefs[np.ix_(order, used)]
    corners = np.abs(coefs).sum(axis=1) if x == "l1_norm" else lams
    positions = corners
    if exact and x == "log_lam":
        if lams[0] == 0:
            msg = "lam_max is 0, so this path has no place on a logarithmic axis; use x='lam'."
            raise ValueError(msg)
        corners = lams[lams > 0]
        positions, coefs = _on_log_grid(lams, coefs)

    ax = axes_or_new(ax)
    line_height = 1.3 * FontProperties(size="small").get_size_in_points() / _height(ax)
    ranking = np.argsort(-np.abs(coefs).max(axis=0), kind="stable")
    named = ranking[: min(max_labels, int(1 / line_height))]
    named = named[np.argsort(coefs[-1, named], kind="stable")]
    others = [np.column_stack((positions, coefs[:, i])) for i in ranking[len(named) :]]
    ax.axhline(0, color=GREY, linewidth=0.6, zorder=1)
    ax.add_collection(LineCollection(others, colors=GREY, linewidths=0.6, alpha=0.5, zorder=1))
    lines = [
        ax.plot(
            positions,
            coefs[:, i],
            color=COLORS[place % len(COLORS)],
            linestyle=_DASHES[place // len(COLORS) % len(_DASHES)],
            marker="o" if len(positions) == 1 else "",
            label=_name(result.feature_names, used[i]),
        )[0]
        for place, i in enumerate(named)
    ]
    if x == "log_lam":
        ax.set_xscale("log")
    ax.autoscale_view()
    if positions[0] != positions[-1]:
        ax.set_xlim(positions[0], positions[-1])
    if exact:
        bottom = ax.get_xaxis_transform()
        ax.vlines(corners, 0, 0.025, transform=bottom, colors=GREY, linewidths=0.7)

    low, high = ax.get_ylim()
    heights = _spread((coefs[-1, named] - low) / (high - low), line_height)
    for line, i, height in zip(lines, named, heights, strict=True):
        ax.annotate(
            str(line.get_label()),
            (positions[-1], coefs[-1, i]),
            xytext=(1.03, height),
            textcoords="axes fraction",
            color=line.get_color(),
            fontsize="small",
            va="center",
            arrowprops={"arrowstyle": "-", "color": GREY, "linewidth": 0.5, "relpos": (0, 0.5)},
        )
    ax.set(xlabel="ℓ₁ norm" if x == "l1_norm" else "penalty λ", ylabel="coefficient")
    if others and len(named):
        ax.set_title(f"The {len(named)} largest of {len(used)} selected columns are named")
    return ax


def ranges(result: "CoefficientRanges", *, max_rows: int = 20, ax: Axes | None = None) -> Axes:
    """Draw the range of each coefficient that some solution selects.

    A dot is a coefficient on which all solutions agree, and a bar one on which they differ.
    Interchangeable columns come first, each group on one band.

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
    _require(result, "ranges", "CoefficientRanges")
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
        ("always selected", result.always, BLUE, "o"),
        ("sometimes selected", result.sometimes, VERMILION, "D"),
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
    ax.set_yticks(range(len(shown)), [_name(result.feature_names, j) for j in shown])
    ax.set(ylim=(max(len(shown), 1) - 0.4, -0.6), xlabel="coefficient")
    title = "The solution is unique" if result.unique else "Ranges over all solutions"
    if len(shown):
        title += f" ({len(shown)} of {len(selected)} columns)" * (len(shown) < len(selected))
        ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.16), ncols=2, frameon=False)
    ax.set_title(title if len(shown) else "No column is selected")
    return ax


def convergence(
    *histories: "History",
    quantity: Literal["gap", "objective", "support_size"] = "gap",
    ax: Axes | None = None,
) -> Axes:
    """Draw the progress of teaching solvers, one line for each.

    Parameters
    ----------
    *histories : History
        Results of ``ista``, ``fista`` or ``coordinate_descent``.
    quantity : {"gap", "objective", "support_size"}, default "gap"
        What to draw against the iteration. The duality gap has a logarithmic axis.
    ax : matplotlib.axes.Axes, optional
        Where to draw.

    Returns
    -------
    matplotlib.axes.Axes
        The axes.

    Examples
    --------
    >>> import lasso_witness as lw
    >>> problem = [[2, 1], [1, 2]], [3, 0], 0.1
    >>> ax = lw.plot.convergence(lw.solvers.ista(*problem), lw.solvers.fista(*problem))
    """
    titles = {"gap": "duality gap", "objective": "objective", "support_size": "columns selected"}
    if quantity not in titles:
        msg = f"quantity must be 'gap', 'objective' or 'support_size', got {quantity!r}."
        raise ValueError(msg)
    if not histories:
        msg = "convergence needs at least one result of ista, fista or coordinate_descent."
        raise TypeError(msg)
    for history in histories:
        _require(history, "convergence", "History")
    ax = axes_or_new(ax)
    several_lams = len({history.lam for history in histories}) > 1
    for place, history in enumerate(histories):
        ax.plot(
            getattr(history, f"{quantity}s"),
            color=COLORS[place % len(COLORS)],
            linestyle=_DASHES[place % len(_DASHES)],
            marker="o",
            markersize=4,
            markevery=[-1],
            label=history.method + f", λ = {history.lam:.3g}" * several_lams,
        )
    if quantity == "gap" and any(history.gaps.any() for history in histories):
        ax.set_yscale("log")
    if quantity == "support_size":
        ax.yaxis.set_major_locator(MaxNLocator(integer=True))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    ax.set(xlabel="iteration", ylabel=titles[quantity])
    ax.legend(frameon=False)
    return ax


def _require(result: object, function: str, *kinds: str) -> None:
    # By name, so that drawing one kind of result does not load every solver.
    if type(result).__name__ not in kinds:
        msg = f"plot.{function} draws a {' or a '.join(kinds)}, got {type(result).__name__}."
        raise TypeError(msg)


def _name(names: Names, column: int) -> str:
    text, half = label(names, column), _LONGEST_NAME // 2
    # Long names tend to differ at their ends, as dummy columns do.
    return plain(text if len(text) <= _LONGEST_NAME else f"{text[: half - 1]}…{text[-half:]}")


def _height(ax: Axes) -> float:
    """Return the axes' height in points."""
    return float(ax.bbox.height * 72 / ax.figure.dpi)


def _on_log_grid(knots: Floats, coefs: Floats) -> tuple[Floats, Floats]:
    """Sample the straight pieces finely enough to bend on a logarithmic axis."""
    last = knots[-1] or knots[-2] / 10
    grid = np.union1d(np.geomspace(last, knots[0], 300), knots[knots > 0])[::-1]
    sampled = [np.interp(-grid, -knots, column) for column in coefs.T]
    return grid, np.reshape(sampled, (-1, len(grid))).T


def _spread(heights: Floats, gap: float) -> Floats:
    """Move increasing heights within [0, 1] as little as possible to lie ``gap`` apart."""
    from scipy.optimize import isotonic_regression

    if not len(heights):
        return heights
    steps = gap * np.arange(len(heights))
    spread: Floats = np.clip(isotonic_regression(heights - steps).x, 0, 1 - steps[-1]) + steps
    return spread
