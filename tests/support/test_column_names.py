"""The quick ways of reading a frame's names give what the labels, as text, would."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest

import lasso_witness as lw
from lasso_witness._support.inputs import read_matrix


@pytest.mark.parametrize(
    ("columns", "names"),
    [
        (pd.RangeIndex(3), None),
        (pd.RangeIndex(1, 4), ("1", "2", "3")),
        (pd.RangeIndex(0, 6, 2), ("0", "2", "4")),
        (pd.Index([0, 1, 2]), None),
        (pd.Index(["0", "1", "2"], dtype="string"), None),
        (pd.Index(["b", "a", "c"], dtype="string"), ("b", "a", "c")),
        (pd.Index(["b", None, "c"], dtype="string"), ("b", "<NA>", "c")),
        (pd.Index(["b", 7, 1.5]), ("b", "7", "1.5")),
    ],
)
@pytest.mark.parametrize("stream", [False, True])
def test_names_are_the_labels_as_text(columns, names, stream):
    assert read_matrix(pd.DataFrame(np.ones((2, 3)), columns=columns), stream=stream)[1] == names


@pytest.fixture
def named():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(30, 3)), columns=pd.Index(["b", "a", "c"], dtype="string"))
    return X, X["a"] + rng.normal(size=30)


@pytest.mark.parametrize(
    "call",
    [
        lambda X, y: lw.lasso(X, y, 0.1),
        lambda X, y: lw.lasso_path(X, y),
        lambda X, y: lw.lasso_path(X, y)[3],
        lambda X, y: lw.homotopy(X, y),
        lambda X, y: lw.coefficient_ranges(X, y, 0.1),
        lambda X, y: lw.witness(X, y, 0.1, {"a": 1.0}),
        lambda X, y: lw.lasso_cv(X, y).fit,
        lambda X, y: lw.debiased_lasso(X, y),
        lambda X, y: lw.refit(X, y, lw.lasso(X, y, 0.1)),
    ],
)
def test_names_that_are_spelt_late_reach_users_and_pickles_as_a_tuple(call, named):
    stored = pickle.dumps(call(*named))
    assert b"pandas" not in stored
    assert b"pending_names" not in stored
    for result in (call(*named), pickle.loads(stored), copy.deepcopy(call(*named))):
        assert type(result.feature_names) is tuple
        assert result.feature_names == ("b", "a", "c")
        with pytest.raises(AttributeError):
            result.feature_names = None


def test_a_later_change_of_the_labels_does_not_reach_a_fit(named):
    X, y = named
    labels = pd.array(["b", "a", "c"], dtype="string")
    X.columns = pd.Index(labels, copy=False)
    fit = lw.lasso(X, y, 0.1)
    labels[0] = "other"
    assert fit.feature_names == ("b", "a", "c")


@pytest.mark.parametrize("rows", [3, 9000])
@pytest.mark.parametrize("dtype", ["category", "datetime64[s]", "timedelta64[s]", "complex", "str"])
@pytest.mark.parametrize("changed", [[0], [0, 1]])
def test_no_quick_route_takes_other_types_for_numbers(rows, dtype, changed):
    X = pd.DataFrame(np.ones((rows, 2), dtype=int))
    for frame in (X.astype(dict.fromkeys(changed, dtype)), X[changed].astype(dtype)):
        with pytest.raises(TypeError, match="real numbers are needed"):
            read_matrix(frame)
