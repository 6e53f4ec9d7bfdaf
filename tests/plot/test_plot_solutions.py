"""The figures of one solution, for every kind of result and under the options."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import sklearn.linear_model
from numpy.testing import assert_allclose

import lasso_witness as lw

X, Y = pd.DataFrame(2 * np.eye(4), columns=list("abcd")), np.array([6.0, -4, 0.5, 0])
# At lam = 0.5 the lasso soft-thresholds y / 2, and its dual is (y - X @ coef) / (2 * lam).
COEF, DUAL = [2.5, -1.5, 0, 0], [1, -1, 0.5, 0]
SOLVERS = {
    "lasso": lambda: lw.lasso(X, Y, 0.5),
    "lasso_path": lambda: lw.lasso_path(X, Y, [1, 0.5])[1],
    "constrained_lasso": lambda: lw.constrained_lasso(X, Y, 4),
    "witness": lambda: lw.witness(X, Y, 0.5, COEF),
    "proximal_newton": lambda: lw.solvers.proximal_newton(X, Y, 0.5),
    "Lasso": lambda: lw.estimators.Lasso(0.5, fit_intercept=False).fit(X, Y),
    "LassoCV": lambda: lw.estimators.LassoCV(alphas=[0.5], cv=2, fit_intercept=False).fit(X, Y),
}
WITHOUT_A_DUAL = {
    "fista": lambda: lw.solvers.fista(X, Y, 0.5),
    "scikit-learn": lambda: sklearn.linear_model.Lasso(0.5, fit_intercept=False).fit(X, Y),
}


def points(ax):
    ax.figure.canvas.draw()
    return {line.get_label(): line.get_xydata() for line in ax.lines if line.get_label()[0] != "_"}


def in_the_band(ax, point):
    (band,) = ax.patches
    return band.get_path().contains_point(point)


@pytest.mark.parametrize("name", SOLVERS | WITHOUT_A_DUAL)
def test_every_solver_has_its_coefficients_drawn(name):
    ax = lw.plot.coefficients((SOLVERS | WITHOUT_A_DUAL)[name]())
    assert_allclose(next(iter(points(ax).values())), [[0, 2.5], [1, -1.5]])
    assert [tick.get_text() for tick in ax.get_xticklabels()] == list("abcd")
    assert ax.get_title().endswith("λ = 0.5")


@pytest.mark.parametrize("name", SOLVERS)
def test_every_solver_has_its_dual_drawn(name):
    drawn = points(lw.plot.dual(SOLVERS[name]()))
    both = np.vstack([drawn["on the support"], drawn["off the support"]])
    assert_allclose(both, list(enumerate(DUAL)))


def test_a_classifiers_one_row_of_coefficients_is_drawn():
    model = lw.estimators.LogisticLasso(0.1, fit_intercept=False).fit(X, [1, 0, 1, 0])
    # Each coefficient solves 2 / (4 * (1 + exp(2 * |w|))) = 0.1.
    heights = points(lw.plot.coefficients(model))["fit"][:, 1]
    assert_allclose(heights, np.log(2) * np.array([1, -1, 1, -1]))


def test_basis_pursuit_is_drawn_without_a_penalty():
    fit = lw.basis_pursuit([[1, 0, 0.25], [0, 1, 0.25]], [2, 3])
    assert_allclose(points(lw.plot.dual(fit))["off the support"], [[2, 0.5]])
    assert lw.plot.coefficients(fit).get_title() == "2 of 3 columns selected"


@pytest.mark.parametrize(
    "solve",
    [
        lambda **options: lw.lasso(X, Y, 0.5, **options),
        lambda **options: lw.lasso_path(X, Y, [0.5], **options)[0],
        lambda **options: lw.constrained_lasso(X, Y, 2.5, **options),
        lambda **options: lw.witness(X, Y, 0.5, [1, 0, 0, 0], **options),
        lambda **options: lw.estimators.Lasso(0.5, fit_intercept=False, **options).fit(X, Y),
    ],
    ids=["lasso", "lasso_path", "constrained_lasso", "witness", "Lasso"],
)
def test_the_options_decide_how_each_column_is_drawn(solve):
    result = solve(positive=[False, True, False, False], penalty_weight=[1, 1, 0, np.inf])
    ax = lw.plot.dual(result)
    assert {name: where.round(9).tolist() for name, where in points(ax).items()} == {
        "on the support": [[0, 1]],
        "off the support": [[1, -4]],
        "unpenalised": [[2, 0]],
        "excluded": [[3, 0]],
    }
    assert in_the_band(ax, (1, -4))
    assert in_the_band(ax, (0, -0.9))
    assert not any(in_the_band(ax, point) for point in [(0, -1.1), (1, 1.1), (2, -1.1)])
    assert "sign differs" not in points(lw.plot.coefficients(result, truth=[1, 0, 0, 0]))


def test_what_cannot_be_drawn_is_refused_before_a_figure_opens():
    for result in (lw.estimators.Lasso(), lw.lasso_path(X, Y, [1]), lw.certify(X, Y, 0.5, COEF)):
        for plot in (lw.plot.dual, lw.plot.coefficients):
            with pytest.raises(TypeError, match=f"after its fit, got {type(result).__name__}"):
                plot(result)
    with pytest.raises(ValueError, match="holds no dual vector"):
        lw.plot.dual(WITHOUT_A_DUAL["fista"]())
    with pytest.raises(ValueError, match=r"shape \(2, 4\)"):
        lw.plot.coefficients(sklearn.linear_model.Ridge().fit(X, np.column_stack([Y, Y])))
    assert not plt.get_fignums()
