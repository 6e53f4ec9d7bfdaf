"""The reader matches by label or refuses, and says what to pass instead."""

import subprocess
import sys
import tracemalloc
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn import linear_model
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.sparsefuncs import inplace_swap_row

import lasso_witness as lw
from lasso_witness._support.inputs import (
    read_coefficients,
    read_column_mask,
    read_matrix,
    read_per_column,
)
from lasso_witness._support.supports import read_support
from lasso_witness.estimators import Lasso

DATA = lw.datasets.load_diabetes()
FRAME = pd.DataFrame(DATA.X, columns=DATA.feature_names)
STANDARD = {"intercept": True, "standardize": True}
ABC = ("a", "b", "c")


@pytest.mark.parametrize("form", [sparse.csc_array, sparse.csr_array])
@pytest.mark.parametrize(
    ("indices", "starts"),
    [([0, 1, -1], [0, 1, 2, 3]), ([0, 1, 3], [0, 1, 2, 3]), ([0, 1, 2], [0, 3, 2, 3])],
)
def test_a_damaged_sparse_matrix_is_refused(form, indices, starts):
    damaged = form((np.ones(3), np.array(indices), np.array(starts)), shape=(3, 3))
    with pytest.raises(ValueError, match="indices must be from 0 to 2"):
        lw.lasso(damaged, [1, 2, 3], 0.1)


def test_a_stale_flag_on_a_sparse_matrix_is_not_trusted():
    X, y = sparse.csc_array([[3.0], [3], [-3], [1]]), [3, 3, -1, 0]
    lw.lasso(X, y, 4.25)
    assert X.has_canonical_format
    inplace_swap_row(X, 2, 3)
    # Now Xᵀy/n is (9 + 9 − 1)/4 = 4.25 exactly.
    assert_array_equal(lw.lasso(X, y, 4.25).coef, [0])


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int8, bool])
@pytest.mark.parametrize("form", ["coo", "csr", "csc", "bsr"])
def test_repeated_entries_add_up_as_in_toarray_whatever_the_flags_say(form, dtype):
    rng = np.random.default_rng(0)
    values = rng.normal(size=400) * 10.0 ** rng.integers(-8, 3, 400)
    values = values.astype(int).astype(dtype) if dtype is np.int8 else values.astype(dtype)
    places, starts = rng.integers(4, size=400), np.arange(0, 401, 100)
    if form == "coo":
        X = sparse.coo_array((values, (places, rng.integers(4, size=400))))
    else:
        stored = values[:, None, None] if form == "bsr" else values
        X = getattr(sparse, f"{form}_array")((stored, places, starts), shape=(4, 4))
    expected, before = X.toarray(), X.data.copy()
    X.has_canonical_format = True
    matrix, _ = read_matrix(X)
    assert_array_equal(matrix.toarray(), expected)
    assert_array_equal(matrix.indices, np.tile(np.arange(4), 4))
    assert_array_equal(X.data, before)


def test_a_sparse_frame_stays_sparse():
    X = sparse.random_array((8000, 500), density=0.002, format="csc", rng=0)
    frame = pd.DataFrame.sparse.from_spmatrix(X).astype(pd.SparseDtype(float, 0))
    frame["age"] = np.arange(8000) % 3
    frame["ones"] = pd.arrays.SparseArray(np.ones(8000), fill_value=1.0)
    tracemalloc.start()
    matrix, names = read_matrix(frame)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * frame.size / 8
    assert names[-2:] == ("age", "ones")
    assert_array_equal(matrix.toarray(), frame.to_numpy(float))


def test_a_sparse_frame_that_leaves_out_missing_values_is_refused():
    frame = pd.DataFrame({"a": [1, np.nan], "b": [np.nan, 1]}).astype(pd.SparseDtype(float))
    with pytest.raises(ValueError, match=r"missing value.*column 'a', row 1"):
        read_matrix(frame)


def test_arrow_keeps_its_names_and_its_values():
    columns = {"a": [2**60 + 1, 1], "b": [True, False], "c": [Decimal("0.1"), Decimal(2)]}
    floats = pa.table({"a": [2.0**60], "b": [1.0], "c": [0.1]})
    chunked = pa.concat_tables([floats, pa.table({"a": [1.0], "b": [0.0], "c": [2.0]})])
    for table in (pa.table(columns), pa.record_batch(columns), chunked):
        matrix, names = read_matrix(table)
        assert names == ABC
        assert_array_equal(matrix, [[2.0**60, 1, 0.1], [1, 0, 2]])


def test_plain_arrays_do_not_load_narwhals():
    code = "import sys, lasso_witness as lw; lw.lasso([[1]], [1], .5, penalty_weight={0: 1})"
    subprocess.run(
        [sys.executable, "-c", code + "; assert 'narwhals' not in sys.modules"], check=True
    )


@pytest.mark.parametrize("X", [DATA.X, pd.DataFrame(DATA.X)])
def test_integer_labels_are_labels(X):
    weights = pd.Series(np.arange(1.0, 11))
    expected = lw.lasso(DATA.X, DATA.y, 1, penalty_weight=weights.to_numpy(), **STANDARD).coef
    for given in (weights, weights[::-1], dict(weights[::-1])):
        fit = lw.lasso(X, DATA.y, 1, penalty_weight=given, **STANDARD)
        assert_array_equal(fit.coef != 0, expected != 0)
    coef = pd.Series(expected).sort_values()
    assert lw.certify(X, DATA.y, 1, coef, penalty_weight=weights, **STANDARD).status == "proved"


@pytest.mark.parametrize(
    ("values", "names"),
    [
        ({"c": 3, "a": 1, "b": 2}, ABC),
        (pd.Series({"c": 3, "a": 1, "b": 2}).to_frame(), ABC),
        (pd.DataFrame({"c": [3], "a": [1], "b": [2]}), ABC),
        (pl.DataFrame({"c": [3], "a": [1], "b": [2]}), ABC),
        (pa.table({"c": [3], "a": [1], "b": [2]}), ABC),
        (pl.DataFrame({"c": [1, 2, 3]}), ABC),
        (pl.Series([1, 2, 3]), ABC),
        (pa.array([1, 2, 3]), ABC),
        (pa.chunked_array([[1], [2, 3]]), ABC),
        (pd.Series([2, 3, 1]), ("2", "0", "1")),
        (pd.Series([3, 2, 1], ["2", "1", "0"]), None),
    ],
)
def test_every_holder_of_one_number_for_each_column(values, names):
    assert_array_equal(read_per_column(values, "weight", 3, names), [1, 2, 3])


@pytest.mark.parametrize(
    ("values", "names", "message"),
    [
        (pd.Series([1, 2, 3], ABC), None, "X has no column names.*weight.to_numpy"),
        (pd.Series([1, 2, 3]), ABC, "'0', '1', '2', which are not the column names"),
        (pd.Series([1, 2, 3], [1, 2, 3]), None, "'3', which are not"),
        ({"a": 1, "c": 1}, ABC, "no entry for these columns of X: b"),
        (pd.Series([1, 2, 3], list("aab")), ABC, "weight has the labels 'a' more than once"),
        ({"a": 1, "b": 1}, ("a", "a", "b"), "X has the labels 'a' more than once"),
        ({0: 1, 1: 1, "1": 2}, None, "'1' more than once"),
        (pd.DataFrame({"name": ABC, "weight": 1}), ABC, r"dict\(zip"),
        (pd.DataFrame([1], [2]), None, "row and column labels name different columns"),
        ({1, 2, 3}, ABC, "a set has no order"),
        ({"a": 1}.values(), ABC, r"list\(weight\)"),
        ("a", ABC, "the values themselves"),
    ],
)
def test_labels_that_cannot_be_matched_are_refused(values, names, message):
    with pytest.raises((TypeError, ValueError), match=message):
        read_per_column(values, "weight", 3, names)


def test_coefficients_and_masks_may_leave_out_their_zeros():
    for given in (
        {"b": 2},
        pd.Series({"b": 2}),
        pd.DataFrame({"b": [2]}),
        pl.DataFrame({"b": [2]}),
    ):
        assert_array_equal(read_coefficients(given, "coef", 3, ABC), [0, 2, 0])
    assert_array_equal(read_coefficients({}, "coef", 3, ABC), [0, 0, 0])
    assert_array_equal(read_coefficients(pd.Series({"coef": 2}), "coef", 2, ("a", "coef")), [0, 2])
    assert_array_equal(read_column_mask({"c": True}, "positive", 3, ABC), [False, False, True])


def test_a_fit_or_a_model_serves_as_coefficients():
    peer = linear_model.Lasso(5, tol=1e-12, max_iter=10**5).fit(FRAME, DATA.y)
    fit = lw.lasso(FRAME, DATA.y, 5, intercept=True)
    series = pd.Series(fit.coef, FRAME.columns)
    for given in (fit, Lasso(5).fit(FRAME, DATA.y), peer, series[series != 0]):
        assert lw.certify(FRAME.iloc[:, ::-1], DATA.y, 5, given, intercept=True).status == "proved"
        assert lw.certify(FRAME, DATA.y, 50, given, intercept=True).status == "refuted"


def test_what_holds_no_one_vector_of_coefficients_is_told_what_to_pass():
    X, y = DATA.X, DATA.y
    cases = {
        r"coef\[i\]": lw.lasso_path(X, y, [1]),
        r"coef.at\(lam\)": lw.homotopy(X, y),
        r"coef\[-1\]": make_pipeline(StandardScaler(), Lasso()).fit(X, y),
        "best_estimator_": GridSearchCV(Lasso(), {"alpha": [1]}, cv=2).fit(X, y),
        "calling its fit method": Lasso(),
        "no column names.*coef.coef to match": lw.lasso(FRAME, y, 1),
    }
    for message, given in cases.items():
        with pytest.raises((TypeError, ValueError), match=message):
            lw.certify(X, y, 1, given)
    with pytest.raises(ValueError, match="does not record its columns"):
        lw.certify(pd.DataFrame(X).iloc[:, ::-1], y, 1, lw.lasso(pd.DataFrame(X), y, 1))


def test_named_weights_in_a_pipeline_need_the_names_to_arrive():
    weights = pd.Series(np.arange(1.0, 11), FRAME.columns)
    pipeline = make_pipeline(StandardScaler(), Lasso(1, penalty_weight=weights[::-1]))
    with pytest.raises(ValueError, match="set_output"):
        pipeline.fit(FRAME, DATA.y)
    model = pipeline.set_output(transform="pandas").fit(FRAME, DATA.y)[-1]
    expected = lw.lasso(FRAME, DATA.y, 1, penalty_weight=weights.to_numpy(), **STANDARD)
    assert_array_equal(np.sign(model.coef_), expected.signs)


def test_a_dict_by_row_follows_the_index():
    X = pd.DataFrame({"a": [1, 2]}, index=["p", "q"])
    fit = lw.lasso(X, {"q": 4, "p": 2}, 1, sample_weight={"q": 0, "p": 1})
    assert_array_equal(fit.coef, [1])
    for design in (X.to_numpy(), X.rename({"p": "r"})):
        with pytest.raises(ValueError, match="y is a dict"):
            lw.lasso(design, {"q": 4, "p": 2}, 1)


def test_a_list_of_labelled_rows_is_aligned():
    matrix, names = read_matrix([pd.Series({"a": 1, "b": 2}), pd.Series({"b": 4, "a": 3})])
    assert (matrix.tolist(), names) == ([[1, 2], [3, 4]], ("a", "b"))


def test_supports_by_label():
    numbered = ("2", "0", "1")
    for given, names, expected in [
        (pd.Series({"c": True, "b": False, "a": False}), ABC, [2]),
        ({"a": False, "b": True}, ABC, [1]),
        (pl.Series([False, True, False]), ABC, [1]),
        (pa.array(["c", "a"]), ABC, [2, 0]),
        (pd.Series([False, False, True]), numbered, [0]),
        (pd.Index([2, 1]), numbered, [0, 2]),
        (["2"], numbered, [0]),
        (np.array([2]), numbered, [2]),
    ]:
        assert read_support(given, 3, names).tolist() == expected
    with pytest.raises(ValueError, match="label of one column and the position of another"):
        read_support([2], 3, numbered)
    with pytest.raises(TypeError, match="coef != 0"):
        read_support(pd.Series({"b": 1.5}), 3, ABC)
    with pytest.raises(TypeError, match=r"support\.support"):
        read_support(lw.lasso(np.eye(3), [1, 2, 3], 0.1), 3, None)
