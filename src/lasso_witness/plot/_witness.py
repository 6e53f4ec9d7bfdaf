"""Figures for a witness: the dual vector against ±1, and the coefficients against the truth."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from .._support.inputs import read_per_column
from .._theory.witness import Witness
from ._columns import column_axis, legend_below, marker_size, name_points, require
from ._style import _STYLE, BLACK, BLUE, GREY, VERMILION, axes_or_new

if TYPE_CHECKING:
    from .._fits.fit import Fit

_WITNESS_OR_FIT = "a witness or a fit"


def witness(result: Witness, *, axes: Sequence[Axes] | None = None) -> tuple[Axes, Axes]:
    """Draw a witness in two panels: Step 5 on the left and Step 6 on the right.

    Parameters
    ----------
    result : Witness
    axes : pair of Axes, optional

    Returns
    -------
    tuple of two Axes

    Examples
    --------
    >>> import numpy as np
    >>> import lasso_witness as lw
    >>> left, right = lw.plot.witness(lw.witness(np.eye(3), [6, -4, 1], 0.5, [6, -4, 0]))
    >>> left.get_title()
    'Step 5 holds: margin 0.333'
    """
    require(result, "steps", "the result of witness")
    if axes is None:
        with mpl.rc_context(_STYLE):
            axes = plt.subplots(1, 2, figsize=(10.0, 4.0))[1]
    if np.shape(np.asarray(axes, dtype=object)) != (2,):
        msg = "axes must be a pair of Axes, such as plt.subplots(1, 2)[1]."
        raise ValueError(msg)
    return dual(result, ax=axes[0]), coefficients(result, ax=axes[1])


def dual(result: "Witness | Fit", *, ax: Axes | None = None) -> Axes:
    """Draw the dual vector against the band from −1 to 1.

    Parameters
    ----------
    result : Witness or Fit
        For a witness, the columns that fail Step 5 are marked and named.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    require(result, "dual", _WITNESS_OR_FIT)
    ax, values, names = axes_or_new(ax), result.dual, result.feature_names
    failing = result.infeasible if isinstance(result, Witness) else np.zeros(0, dtype=np.intp)
    others = np.setdiff1d(np.arange(len(values)), np.union1d(result.support, failing))
    ax.axhspan(-1, 1, color=GREY, alpha=0.1, linewidth=0)
    for edge in (-1, 1):
        ax.axhline(edge, color=BLACK, linewidth=0.8, linestyle="--")
    for columns, marker, color, size, text in (
        (others, "o", GREY, marker_size(len(values)), "off the support"),
        (result.support, "D", BLUE, 5.5, "on the support"),
        (failing, "X", VERMILION, 7.0, "not strictly feasible"),
    ):
        if len(columns):
            ax.plot(columns, values[columns], marker, color=color, markersize=size, label=text)
    name_points(ax, names, failing, values)
    column_axis(ax, names, len(values))
    ax.set_ylabel("dual coordinate")
    ax.margins(y=0.12)
    if isinstance(result, Witness):
        ax.set_title(f"{_outcome(result, 5)}: margin {result.margin:.3g}")
    else:
        ax.set_title(f"Dual vector at λ = {result.lam:.3g}")
    legend_below(ax)
    return ax


def coefficients(
    result: "Witness | Fit", *, truth: ArrayLike | None = None, ax: Axes | None = None
) -> Axes:
    """Draw the coefficients as stems, against the true ones where they are known.

    Parameters
    ----------
    result : Witness or Fit
    truth : array_like, shape (p,), optional
        A witness brings its own.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    require(result, "dual", _WITNESS_OR_FIT)
    coef, names = result.coef, result.feature_names
    if truth is None and isinstance(result, Witness):
        truth = result.truth
    true_coef = None if truth is None else read_per_column(truth, "truth", len(coef), names)
    ax, shown = axes_or_new(ax), np.flatnonzero(coef)
    ax.axhline(0, color=GREY, linewidth=0.8)
    ax.vlines(shown, 0, coef[shown], color=BLUE, linewidth=1.2)
    text = "restricted solution" if isinstance(result, Witness) else "fit"
    ax.plot(shown, coef[shown], "D", color=BLUE, markersize=5, label=text)
    if true_coef is not None:
        support = np.flatnonzero(true_coef)
        ax.plot(support, true_coef[support], "o", color=BLACK, mfc="none", ms=9, label="truth")
        wrong = np.flatnonzero(np.sign(coef) != np.sign(true_coef))
        if isinstance(result, Witness) and result.steps[5].column is not None:
            wrong = np.union1d(wrong, [result.steps[5].column])
        if len(wrong):
            ax.plot(wrong, coef[wrong], "X", color=VERMILION, markersize=7, label="sign differs")
            name_points(ax, names, wrong, coef)
    column_axis(ax, names, len(coef))
    ax.set_ylabel("coefficient")
    ax.margins(y=0.12)
    if isinstance(result, Witness):
        ax.set_title(f"{_outcome(result, 6)}: λ = {result.lam:.3g}")
    else:
        ax.set_title(f"{len(shown)} of {len(coef)} columns selected at λ = {result.lam:.3g}")
    legend_below(ax)
    return ax


def _outcome(result: Witness, number: int) -> str:
    step = result.steps[number - 1]
    return f"Step {number} {'is a tie' if step.tie else step.verdict}"
