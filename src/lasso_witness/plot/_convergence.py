"""The figure of the teaching solvers' progress."""

from typing import Literal

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from .._theory.teaching import History
from ._accept import require
from ._style import COLORS, DASHES, axes_or_new


def convergence(
    *histories: History,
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
        require(history, History, "results of ista, fista or coordinate_descent")
    ax = axes_or_new(ax)
    several_lams = len({history.lam for history in histories}) > 1
    for place, history in enumerate(histories):
        ax.plot(
            getattr(history, f"{quantity}s"),
            color=COLORS[place % len(COLORS)],
            linestyle=DASHES[place % len(DASHES)],
            marker="o",
            markersize=4,
            markevery=[-1],
            label=f"{history.method}, λ = {history.lam:.3g}" if several_lams else history.method,
        )
    if quantity == "gap" and any(history.gaps.any() for history in histories):
        ax.set_yscale("log")
    if quantity == "support_size":
        ax.yaxis.set_major_locator(MaxNLocator(integer=True))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    ax.set(xlabel="iteration", ylabel=titles[quantity])
    ax.legend(frameon=False)
    return ax
