"""``python -m lasso_witness``: the witness on the lecture's experiment, then a proved fit."""

import argparse
import io
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

import lasso_witness as lw

_COLUMNS = 100
_SIGNAL = {10: 1.0, 45: -1.5, 80: 2.0}
_LAM_MAX_OVER_LAM = 10


def main(arguments: Sequence[str] | None = None) -> None:
    """Print the demonstration, and save its figure if asked."""
    parser = argparse.ArgumentParser(
        prog="python -m lasso_witness",
        description="Run the six steps of the primal-dual witness on a noiseless Rademacher "
        "design, then fit the lasso to the diabetes data and prove its selection.",
    )
    parser.add_argument(
        "--figure",
        type=Path,
        metavar="FILE",
        help="also save the picture; the extension (.png, .pdf, .svg, ...) sets the format",
    )
    parser.add_argument("--version", action="version", version=lw.__version__)
    path = parser.parse_args(arguments).figure
    if path is not None and (problem := _figure_problem(path)):
        parser.error(f"cannot save the figure to {str(path)!r}: {problem}")

    result, fit = _lecture_experiment(), _diabetes_fit()
    if path is not None:
        try:
            path.write_bytes(_draw(result, fit, path.suffix[1:].lower()))
        except (OSError, RuntimeError) as error:
            cause = getattr(error, "strerror", None) or error
            parser.error(f"cannot save the figure to {str(path)!r}: {cause}")
        # Unlike stdout, stderr escapes the letters of a name that the console cannot show.
        print(f"\nSaved the figure to {path}", file=sys.stderr)


def _lecture_experiment() -> "lw.Witness":
    truth = np.zeros(_COLUMNS)
    truth[list(_SIGNAL)] = list(_SIGNAL.values())
    s = len(_SIGNAL)
    n = lw.bounds.rademacher_sample_size(_COLUMNS, s, theorem="A")
    X = np.random.default_rng(0).choice([-1.0, 1.0], size=(n, _COLUMNS))
    result = lw.witness(X, X @ truth, lw.bounds.rademacher_lam(truth), truth)
    print(
        f"The lecture's experiment: s = {s} of p = {_COLUMNS} coefficients are non-zero, and "
        f"there are\nn = 16 s^3 log p = {n} noiseless measurements with random signs.\n\n"
        f"{result}\n",
        flush=True,
    )
    return result


def _diabetes_fit() -> "lw.Fit":
    data = lw.datasets.load_diabetes()
    print(
        f"The diabetes data: {len(data.y)} patients, with an intercept and standardised columns, "
        f"at lam_max/{_LAM_MAX_OVER_LAM}.\n",
        flush=True,
    )
    lam = lw.lam_max(data.X, data.y, intercept=True, standardize=True) / _LAM_MAX_OVER_LAM
    fit = lw.lasso(data.X, data.y, lam, intercept=True, standardize=True)
    fit = replace(fit, feature_names=data.feature_names)
    print(fit)
    return fit


def _figure_problem(path: Path) -> str | None:
    """Say, before any work is done, why a figure could not be saved there."""
    from matplotlib.backend_bases import FigureCanvasBase

    formats = sorted(FigureCanvasBase.get_supported_filetypes())
    try:
        if path.is_dir():
            return "it is a folder; give a file name such as witness.png"
        if not path.parent.is_dir():
            return f"the folder {str(path.parent)!r} does not exist"
    except OSError as error:
        return error.strerror
    if path.suffix[1:].lower() not in formats:
        return f"unknown format; end the name with one of .{', .'.join(formats)}"
    return None


def _draw(result: "lw.Witness", fit: "lw.Fit", file_format: str) -> bytes:
    """Render in memory, so that a failure leaves no broken file."""
    import matplotlib as mpl
    from matplotlib.figure import Figure

    with mpl.rc_context():
        lw.plot.use_style()
        figure = Figure(figsize=(10.0, 8.0))
        grid = figure.add_gridspec(2, 1)
        top, bottom = figure.add_subfigure(grid[0]), figure.add_subfigure(grid[1])
        top.suptitle("The witness on the lecture's Rademacher design", fontweight="bold")
        lw.plot.witness(result, axes=top.subplots(1, 2))
        title = f"The lasso on the diabetes data: {'proved' if fit else 'undecided'}"
        bottom.suptitle(title, fontweight="bold")
        left, right = bottom.subplots(1, 2)
        lw.plot.dual(fit, ax=left)
        lw.plot.coefficients(fit, ax=right)
        picture = io.BytesIO()
        figure.savefig(picture, format=file_format, dpi=150)
    return picture.getvalue()


if __name__ == "__main__":
    main()
