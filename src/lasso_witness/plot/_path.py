"""The figure of the coefficients along a path."""

from typing import Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.font_manager import FontProperties
from scipy.optimize import isotonic_regression

from .._fits.fit import LassoPath
from .._fits.homotopy import Homotopy
from .._support.arrays import Floats
from .._support.scalars import read_count
from ._accept import read_solution, require
from ._columns import short_name
from ._style import COLORS, DASHES, GREY, axes_or_new


def path(
    result: LassoPath | Homotopy,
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
        ``Homotopy``, whose pieces are straight in lam and in the ℓ1 norm. That norm is the one
        that lam multiplies, so ``penalty_weight`` and ``standardize`` weight it.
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
    require(result, LassoPath | Homotopy, "the result of lasso_path or homotopy")
    if x not in (None, "lam", "log_lam", "l1_norm"):
        msg = f"x must be 'lam', 'log_lam' or 'l1_norm', got {x!r}."
        raise ValueError(msg)
    max_labels = read_count(max_labels, "max_labels", minimum=0)
    exact = isinstance(result, Homotopy)
    x = x or ("lam" if exact else "log_lam")
    lams = result.knots if isinstance(result, Homotopy) else result.lams
    order = np.argsort(-lams)
    used = np.flatnonzero(result.coefs.any(axis=0))
    lams, coefs = lams[order], result.coefs[np.ix_(order, used)]
    corners = _norms(result)[order] if x == "l1_norm" else lams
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
            linestyle=DASHES[place // len(COLORS) % len(DASHES)],
            marker="o" if len(positions) == 1 else "",
            label=short_name(result.feature_names, used[i]),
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


def _norms(result: LassoPath | Homotopy) -> Floats:
    """Return the norm that ``lam`` multiplies, which alone is sure to grow along the path."""
    if isinstance(result, Homotopy):
        return result.l1_norms
    penalty, sizes = read_solution(result[0]).penalty, np.abs(result.coefs)
    for factor in (penalty.weight, penalty.scale):
        if factor is not None:
            sizes *= factor
    norms: Floats = sizes.sum(axis=1)
    return norms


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
    if not len(heights):
        return heights
    steps = gap * np.arange(len(heights))
    spread: Floats = np.clip(isotonic_regression(heights - steps).x, 0, 1 - steps[-1]) + steps
    return spread
