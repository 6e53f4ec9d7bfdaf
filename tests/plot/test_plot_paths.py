from itertools import combinations

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text
from numpy.testing import assert_allclose, assert_array_equal

import lasso_witness as lw

NAMES = ["_hidden", r"$\bad{$", "c"]
X, Y = pd.DataFrame(2 * np.eye(4, 3), columns=NAMES), [6, -4, 1, 0]


def drawn(ax):
    ax.figure.canvas.draw()
    return {line.get_label(): line.get_xydata() for line in ax.lines}


@pytest.mark.parametrize("x", [None, "lam", "log_lam", "l1_norm"])
@pytest.mark.parametrize("solve", [lw.homotopy, lambda X, y: lw.lasso_path(X, y, [1, 3, 0.1])])
def test_each_named_line_is_its_columns_path(solve, x):
    ax = plt.subplots()[1]
    assert lw.plot.path(solve(X, Y), x=x, ax=ax) is ax
    assert {text.get_text() for text in ax.texts} == {"_hidden", r"\$\bad{\$", "c"}
    positions, heights = drawn(ax)["_hidden"].T
    exact = lw.homotopy(X, Y)
    at = exact.at_radius if x == "l1_norm" else exact.at
    assert_allclose(heights, [at(position)[0] for position in positions], atol=1e-12)
    assert ax.xaxis_inverted() == (x != "l1_norm")


@pytest.mark.parametrize("height", [1.6, 4])
def test_names_do_not_overlap_among_many_columns(height):
    rng = np.random.default_rng(0)
    result = lw.homotopy(rng.normal(size=(40, 300)), rng.normal(size=40))
    ax = lw.plot.path(result, ax=plt.subplots(figsize=(6, height))[1])
    drawn(ax)
    boxes = [Text.get_window_extent(text) for text in ax.texts]
    assert len(boxes) >= 6
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))
    assert len(boxes) + len(ax.collections[0].get_segments()) == result.coefs.any(axis=0).sum()
    assert str(abs(result.coefs).max(axis=0).argmax()) in [text.get_text() for text in ax.texts]


@pytest.mark.parametrize("solve", [lw.homotopy, lw.lasso_path])
def test_the_norm_on_the_axis_is_the_one_that_is_penalised(solve):
    data, weights = lw.datasets.load_diabetes(), np.array([0, 2, 1, 1, np.inf, 1, 1, 1, 3, 1])
    result = solve(data.X, data.y, intercept=True, standardize=True, penalty_weight=weights)
    positions = drawn(lw.plot.path(result, x="l1_norm"))["2"][:, 0]
    costs = np.where(np.isinf(weights), 0, weights) * data.X.std(axis=0)
    assert_allclose(positions, np.sort(np.abs(result.coefs) @ costs))
    assert positions[0] == 0


def test_paths_of_one_point():
    assert len(lw.plot.path(lw.homotopy(X, [0, 0, 0, 1])).texts) == 0
    assert len(lw.plot.path(lw.homotopy(X, Y, lam_min=9), x="log_lam").texts) == 0
    assert_allclose(drawn(lw.plot.path(lw.lasso_path(X, Y, [1])))["_hidden"], [[1, 2]])


def test_ranges_span_all_solutions():
    design = pd.DataFrame([[2, 0, 1], [0, 2, 1]], columns=NAMES)
    result = lw.coefficient_ranges(design, [4, 3], 1)
    ax = lw.plot.ranges(result)
    points = drawn(ax)
    assert_allclose(points["in every minimiser"], [[0.5, 0], [1.5, 0]])
    assert_allclose(points["in some minimisers"], [[0, 1], [0, 2], [1, 1], [2, 2]], atol=1e-12)
    assert ax.get_yticklabels()[0].get_text() == "_hidden"
    assert "2 of 3" in lw.plot.ranges(result, max_rows=2).get_title()


def test_ranges_that_are_empty_or_unbounded():
    assert lw.plot.ranges(lw.coefficient_ranges(X, Y, 9)).get_title() == "No column is selected"
    free = lw.coefficient_ranges([[1, 1, 0], [0, 0, 1]], [1, 3], 0.1, penalty_weight=[0, 0, 1])
    ax = lw.plot.ranges(free)
    drawn(ax)
    assert {"<", ">"} <= {line.get_marker() for line in ax.lines}


@pytest.mark.parametrize("quantity", ["gap", "objective", "support_size"])
def test_convergence_draws_each_history(quantity):
    runs = [s([[2, 1], [1, 2]], [3, 0], 0.1) for s in (lw.solvers.ista, lw.solvers.fista)]
    lines = drawn(lw.plot.convergence(*runs, quantity=quantity))
    for run in runs:
        assert_array_equal(lines[run.method][:, 1], getattr(run, quantity + "s"))


def test_convergence_of_a_run_without_steps():
    assert_array_equal(drawn(lw.plot.convergence(lw.solvers.ista(X, Y, 9)))["ISTA"], [[0, 0]])


@pytest.mark.parametrize("name", ["path", "ranges", "convergence"])
def test_the_wrong_result_is_refused_before_a_figure_opens(name):
    with pytest.raises(TypeError, match="got Fit"):
        getattr(lw.plot, name)(lw.lasso(X, Y, 1))
    assert not plt.get_fignums()
