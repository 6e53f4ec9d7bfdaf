"""Every function gives one answer however the data are held, or an error that names the cause."""

import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import lasso_witness as lw

rng = np.random.default_rng(0)
X = (rng.random((16, 5)) < 0.5).astype(float)
TRUTH = np.array([3.0, 0, -2, 0, 0])
Y = X @ TRUTH + rng.integers(-1, 2, 16)
SOLUTION = lw.lasso(X, Y, 0.1).coef * 1.01
NAMES = tuple("abcde")
FRAME = pd.DataFrame(X, columns=NAMES)
EVERYTHING = {"intercept": True, "standardize": True, "sample_weight": np.arange(16)}

WITH_RESPONSE = {
    "lasso": lambda X, y: lw.lasso(X, y, 0.1).coef,
    "lasso with options": lambda X, y: lw.lasso(X, y, 0.1, **EVERYTHING).coef,
    "lasso_path": lambda X, y: lw.lasso_path(X, y, [0.2, 0.1]).coefs,
    "lam_max": lw.lam_max,
    "certify": lambda X, y: lw.certify(X, y, 0.1, SOLUTION).coef_error,
    "coefficient_ranges": lambda X, y: lw.coefficient_ranges(X, y, 0.1).upper,
    "homotopy": lambda X, y: lw.homotopy(X, y).coefs,
    "constrained_lasso": lambda X, y: lw.constrained_lasso(X, y, 2).coef,
    "witness": lambda X, y: lw.witness(X, y, 0.1, TRUTH).dual,
    "huber witness": lambda X, y: lw.witness(X, y, 0.1, TRUTH, loss=lw.losses.Huber(1.0)).dual,
    "recovery_window": lambda X, y: lw.recovery_window(X, y, TRUTH).upper,
    "ista": lambda X, y: lw.solvers.ista(X, y, 0.1).coef,
    "fista": lambda X, y: lw.solvers.fista(X, y, 0.1).coef,
    "coordinate_descent": lambda X, y: lw.solvers.coordinate_descent(X, y, 0.1).coef,
    "proximal_newton": lambda X, y: lw.solvers.proximal_newton(X, y, 0.1).coef,
}
FUNCTIONS = WITH_RESPONSE | {
    "basis_pursuit": lambda A, _: lw.basis_pursuit(A, X @ TRUTH).coef,
    "induced_inf": lambda X, _: lw.norms.induced_inf(X),
    "spectral": lambda X, _: lw.norms.spectral(X),
    "max_entry": lambda X, _: lw.norms.max_entry(X),
    "coherence": lambda X, _: lw.conditions.coherence(X),
    "Resampled": lambda X, _: lw.designs.Resampled(X).draw(9, [1], rng=0).y,
}


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


def mapped(array, folder):
    np.save(folder / "X.npy", array)
    return np.load(folder / "X.npy", mmap_mode="r")


def untidy(kind):
    """Every entry split in two, in reverse order, with 64-bit indices and stored zeros."""
    lines = X.T if kind is sparse.csc_array else X
    places = np.tile(np.arange(lines.shape[1])[::-1], 2)
    starts = len(places) * np.arange(len(lines) + 1)
    matrix = kind(((lines[:, places] / 2).ravel(), np.tile(places, len(lines)), starts), X.shape)
    matrix.indices, matrix.indptr = matrix.indices.astype(np.int64), starts.astype(np.int64)
    return matrix


def holdings(folder):
    yield X.tolist(), Y.tolist()
    yield X.astype(bool), Y.astype(np.int8)
    yield X.astype(np.uint8), Y[:, None]
    yield X.astype(np.float32), Y.astype(np.float32)
    yield X.astype(">f8"), tuple(map(Decimal, Y))
    yield X.astype(object), np.ma.array(Y)
    yield np.asfortranarray(X), Y[::-1].copy()[::-1]
    yield np.repeat(X, 2, axis=1)[:, ::2], np.repeat(Y, 3)[::3]
    yield read_only(X), read_only(Y)
    yield mapped(X, folder), sparse.csr_array(Y[:, None])
    for form in ("csr", "csc", "coo", "lil", "dok", "bsr", "dia"):
        yield sparse.csr_array(X).asformat(form), Y
        yield sparse.csr_matrix(X.astype(bool)).asformat(form), Y
    yield untidy(sparse.csc_array), Y
    yield untidy(sparse.csr_array), Y
    yield untidy(sparse.csr_array).tocoo(), Y
    frozen = sparse.csc_array(X)
    frozen.data, frozen.indices = read_only(frozen.data), read_only(frozen.indices)
    yield frozen, Y
    yield FRAME, pd.Series(Y)
    mixed = {"a": "Int64", "b": "boolean", "c": "Float32", "d": bool, "e": object}
    yield FRAME.astype(mixed), pd.DataFrame({"y": Y}, dtype="Int16")
    yield FRAME.astype(pd.SparseDtype(float, 0)), Y
    yield pl.DataFrame(X, NAMES).cast({"a": pl.Boolean, "b": pl.Int8}), pl.Series(Y)
    yield pl.DataFrame(X, NAMES), pl.DataFrame({"y": Y})
    yield FRAME.astype(pd.SparseDtype(bool, False)).assign(e=X[:, 4]), pd.Series(Y)
    yield pa.Table.from_pandas(FRAME), pa.array(Y)
    yield pa.Table.from_pandas(FRAME.astype({"a": bool, "b": "int8"})), pa.table({"y": Y})


def snapshot(value):
    if sparse.issparse(value) and value.format in ("csr", "csc"):
        return pickle.dumps((value.data, value.indices, value.indptr))
    return pickle.dumps(value) if isinstance(value, np.ndarray | list) else None


@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_way_of_holding_the_data_gives_one_answer_and_is_left_alone(name, tmp_path):
    expected = FUNCTIONS[name](X, Y)
    assert np.isfinite(expected).all()
    for number, data in enumerate(holdings(tmp_path)):
        before = list(map(snapshot, data))
        assert_allclose(FUNCTIONS[name](*data), expected, atol=1e-7, err_msg=f"holding {number}")
        assert list(map(snapshot, data)) == before


def spoilt(array, value, dtype=float):
    array = array.astype(dtype)
    array[(3, 2)[: array.ndim]] = value
    return array


BAD_X = [
    (spoilt(X, np.nan), "missing value.*column 2, row 3"),
    (spoilt(X, -np.inf), "infinite value in column 2"),
    (sparse.csr_array(spoilt(X, np.nan)), "missing value.*column 2, row 3"),
    (spoilt(X, None, object).tolist(), "missing value in column 2"),
    (spoilt(X, "1.5", object).tolist(), "text.*column 2"),
    (X.astype(str), "text"),
    (X + 0j, "complex"),
    (sparse.csr_array(X + 1j), "complex"),
    (np.ma.masked_invalid(spoilt(X, np.nan)), "masked value in column 2"),
    (pd.DataFrame(spoilt(X, np.nan), columns=NAMES).astype("Int64"), "missing value.*column 'c'"),
    (FRAME.assign(d="low"), "column 'd'.*text"),
    (FRAME.astype({"b": "category"}), "column 'b'.*categories"),
    (FRAME.assign(e=pd.Timestamp("2020-01-01")), "column 'e'.*dates"),
    (pl.DataFrame(spoilt(X, np.nan), NAMES).fill_nan(None), "missing value.*column 'c'"),
    (pl.DataFrame(X, NAMES).cast({"a": pl.String}), "column 'a'.*text"),
    (pa.Table.from_pandas(FRAME.mask(spoilt(X, 2) == 2)), "missing value.*column 'c', row 3"),
    (pa.Table.from_pandas(FRAME.assign(d="low")), "column 'd'.*text"),
    (pl.DataFrame(X, NAMES).lazy(), "collect"),
    (FRAME.to_dict("list"), "pandas.DataFrame"),
    (FRAME.to_dict("records"), "make a data frame"),
    (X[:0], "no rows"),
    (X[:, :0], "no columns"),
    (X[:, 0], "reshape"),
    ([[1, 2], [3]], "different lengths"),
]
BAD_Y = [
    (spoilt(Y, np.nan), "y has a missing value.*position 3"),
    (pd.Series(spoilt(Y, np.nan)).astype("Int64"), "y has a missing value"),
    (spoilt(Y, np.inf), "y has an infinite value"),
    (Y[1:], "y has 15 entries but X has 16 rows"),
    (np.column_stack([Y, Y]), "y must be a vector"),
    (pd.Series(["a"] * 16), "y holds text"),
    (pd.Series(Y)[::-1], "different pandas indexes"),
]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_bad_design_names_its_fault(name):
    for bad, message in BAD_X:
        with pytest.raises((ValueError, TypeError), match=message):
            FUNCTIONS[name](bad, Y)


@pytest.mark.parametrize("name", WITH_RESPONSE)
def test_a_bad_response_names_its_fault(name):
    for bad, message in BAD_Y:
        with pytest.raises((ValueError, TypeError), match=message):
            WITH_RESPONSE[name](FRAME, bad)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"lam": 0}, "basis_pursuit.*constrained_lasso"),
        ({"lam": -1}, "lam must be positive"),
        ({"lam": np.inf}, "lam must be finite"),
        ({"lam": np.nan}, "lam must be finite"),
        ({"lam": "0.1"}, "lam must be one real number"),
        ({"lam": [0.1, 0.2]}, "lam must be one real number"),
        ({"ridge": -1}, "ridge must be zero or positive"),
        ({"intercept": "no"}, "intercept must be True or False"),
        ({"penalty_weight": [1, 1, -1, 1, 1]}, "penalty_weight is negative for column 'c'"),
        ({"penalty_weight": [1, 1]}, "penalty_weight has 2 entries but X has 5 columns"),
        ({"penalty_weight": pd.Series(1.0, list("abcdz"))}, "not the column names"),
        ({"sample_weight": np.zeros(16)}, "sample_weight is zero in every row"),
        ({"sample_weight": spoilt(np.ones(16), -1)}, "sample_weight is negative in row 3"),
        ({"sample_weight": pd.Series(1.0, range(1, 17))}, "different pandas indexes"),
    ],
)
def test_a_bad_option_names_its_fault(arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        lw.lasso(FRAME, Y, **{"lam": 0.1} | arguments)


def test_a_missing_value_is_refused_even_in_a_row_of_no_weight():
    for store in (np.array, np.asfortranarray, sparse.csc_array):
        with pytest.raises(ValueError, match="column 2, row 3"):
            lw.lasso(store(spoilt(X, np.inf)), Y, 0.1, sample_weight=spoilt(np.ones(16), 0))


@pytest.mark.parametrize("lams", [[], [0.1, 0], [0.1, -1], [np.nan]])
def test_bad_penalties_for_a_path(lams):
    with pytest.raises(ValueError, match="lams"):
        lw.lasso_path(X, Y, lams)


def test_a_labelled_series_is_matched_to_the_columns_by_name():
    weights = pd.Series([0.0, 1, 2, 3, 4], NAMES)
    fit = lw.lasso(FRAME, Y, 0.1, penalty_weight=weights[::-1])
    assert fit.feature_names == NAMES
    assert_array_equal(fit.coef, lw.lasso(X, Y, 0.1, penalty_weight=weights.to_numpy()).coef)
