"""Whatever the search does or claims, the verifier returns a true answer or none."""

import numpy as np
import pytest

import lasso_witness as lw
from lasso_witness._model.problem import read_problem
from lasso_witness._proof.claims import Claims
from lasso_witness._proof.verifier import Verifier


def test_sampled_rows_cannot_hide_a_dependence_on_an_unpenalised_column():
    rng = np.random.default_rng(0)
    X = rng.integers(-9, 10, (30_000, 40)).astype(float)
    X[:, 0] = X[:, 1] - X[:, 2]
    y, weight = X[:, 1:].sum(axis=1) + rng.normal(size=len(X)), np.arange(40) > 0
    coef = lw.lasso(X, y, 0.01, penalty_weight=weight).coef.copy()
    coef[:3] += (coef[1] - coef[2]) / 2 * np.array([1, -1, 1])  # another minimiser, using all three
    verifier = Verifier(read_problem(X, y, penalty_weight=weight))
    claim = Claims.of(np.array([0.01]), np.arange(40), coef[None])
    with np.errstate(all="ignore"):
        assert verifier.check_on_some_rows(claim) is None


def test_a_minimiser_that_leaves_out_a_tied_column_has_no_margin():
    X, y = [[1, 0, 1], [0, 1, 1]], [3, -3]
    options = {"penalty_weight": [1, 1, 0], "positive": [False, False, True]}
    certificate = lw.certify(X, y, 0.5, [0, -4, 2], **options)
    assert (certificate.status, certificate.margin) == ("proved", 0)


def test_penalties_in_single_precision_are_evaluated_in_double():
    verifier = Verifier(read_problem([[1.0]], [0.875 + 2.0**-40]))
    verifier.working_set.add(np.array([0]))
    point = verifier.working_set.evaluate(np.float32([0.875]), np.zeros((1, 1)))
    assert point.dual[0, 0] == pytest.approx(1 + 2.0**-40 / 0.875, abs=1e-15)
