import re

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import lasso_witness as lw
from lasso_witness.plot import chain, coefficients, conditions, dual, gershgorin, window, witness

X = pd.DataFrame(2 * np.eye(4), columns=["_a", "b", r"$\bad{$", "d"])
Y, TRUTH = [6, -4, 1, 0], [3, -2, 0, 0]


def drawn(ax):
    ax.figure.canvas.draw()
    return {line.get_label(): np.array(line.get_xydata()) for line in ax.lines}


def test_a_failed_witness_marks_and_names_the_column():
    left, right = witness(lw.witness(X, Y, 0.25, TRUTH))
    assert_allclose(drawn(left)["not strictly feasible"], [[2, 2]])
    assert [text.get_text() for text in left.texts] == [r"\$\bad{\$"]
    assert left.get_title() == "Step 5 fails: margin -1"
    assert_allclose(drawn(right)["truth"], [[0, 3], [1, -2]])
    assert_allclose(drawn(right)["restricted solution"], [[0, 2.75], [1, -1.75]])


def test_a_fit_is_drawn_on_the_callers_axes():
    fit, (left, right) = lw.lasso(X, Y, 0.25), plt.subplots(1, 2)[1]
    assert dual(fit, ax=left) is left
    assert coefficients(fit, truth=TRUTH, ax=right) is right
    assert_allclose(drawn(left)["on the support"], [[0, 1], [1, -1], [2, 1]])
    assert_allclose(drawn(right)["sign differs"], [[2, 0.25]])
    assert len(plt.get_fignums()) == 1


def test_both_margins_are_positive_exactly_inside_the_window():
    lines = drawn(window(lw.recovery_window(X, Y, TRUTH)))
    lams, step_5 = lines["Step 5: 1 − max |dual|"].T
    step_6 = lines["Step 6: least signed coef"][:, 1]
    assert np.array_equal((step_5 > 0) & (step_6 > 0), (lams > 0.5) & (lams < 2))


@pytest.mark.parametrize("truth", [[0, 0, 0, 0], [1, 1, 1, 1], [-1, 0, 0, 0]])
def test_edge_cases_can_be_drawn(truth):
    for ax in (
        *witness(lw.witness(X, Y, 5, truth)),
        window(lw.recovery_window(X, Y, truth)),
        conditions(lw.conditions.diagnose(X, truth)),
    ):
        assert drawn(ax)
        assert np.isfinite(ax.axis()).all()


def test_conditions_chain_and_discs_show_their_numbers():
    A = np.array([[1, 0, 0.75], [0, 1, 0.5], [0, 0, 1]])
    lines = drawn(conditions(lw.conditions.diagnose(A, [1, 1, 0])))
    assert_allclose(lines["breaks recovery"], [[2, 1.25]])
    for design, truth in ((A, [1, 1, 0]), (X, TRUTH)):
        found = lw.bounds.lecture_chain(design, truth)
        assert_allclose(drawn(chain(found))["Step 5: dual"][:, 0], [k.value for k in found.dual])
    ax = gershgorin([[0, -1], [4, 0]])
    assert [disc.radius for disc in ax.patches] == [1, 4]
    assert_allclose(sorted(drawn(ax)["eigenvalues"][:, 1]), [-2, 2])


def test_bad_input_opens_no_figure():
    for plot in (witness, dual, coefficients, window, conditions, chain):
        with pytest.raises(TypeError, match="This plot needs"):
            plot([1, 2])
    with pytest.raises(ValueError, match="pair of Axes"):
        witness(lw.witness(X, Y, 1, TRUTH), axes=[])
    with pytest.raises(ValueError, match="depends on"):
        window(lw.recovery_window(np.ones((2, 2)), [1, 1], [1, 1]))
    with pytest.raises(ValueError, match="depends on"):
        conditions(lw.conditions.diagnose(np.ones((2, 2)), [1, 1]))
    assert not plt.get_fignums()


def test_an_empty_window_names_the_column_that_its_reason_blames():
    rng = np.random.default_rng(1)
    design = rng.normal(size=(400, 12))
    design[:, 3] = 0.55 * design[:, :3].sum(axis=1) + 0.3 * design[:, 3]
    truth = np.array([2, 1.5, 1] + [0] * 9)
    result = lw.recovery_window(design, design @ truth + 0.5 * rng.normal(size=400), truth)
    assert "column 3" in result.reason
    assert [text.get_text() for text in window(result).texts] == [
        "column 3 fails in Step 5 at every λ"
    ]


@pytest.mark.parametrize("seed", range(12))
def test_a_window_and_its_figure_name_the_same_columns(seed):
    rng = np.random.default_rng(seed)
    design, truth = rng.normal(size=(9, 5)), np.array([1, -0.5, 0, 0, 0])
    if seed % 4 == 0:
        design[:, 4] = design[:, 0]
    result = lw.recovery_window(design, design @ truth + 0.1 * seed * rng.normal(size=9), truth)
    figure = " ".join(text.get_text() for text in window(result).texts)
    assert set(re.findall(r"column \d", figure)) == set(re.findall(r"column \d", result.reason))


def test_a_margin_that_fails_badly_stays_in_sight():
    ax = window(lw.recovery_window([[1, 5], [0, 0]], [1, 0], [1, 0]))
    assert_allclose(drawn(ax)["Step 5: 1 − max |dual|"][:, 1], -4)
    assert ax.get_ylim()[0] < -4


def test_an_unpenalised_column_that_fails_is_not_drawn_as_a_dual_coordinate():
    options = {"positive": [False, False, True, False], "penalty_weight": [1, 1, 0, 1]}
    lines = drawn(dual(lw.witness(X, Y, 1, TRUTH, **options)))
    assert_allclose(lines["unpenalised, and can enter"], [[2, 0]])
    assert "not strictly feasible" not in lines
