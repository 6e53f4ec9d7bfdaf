"""X that is read in blocks gives the answers of its float64 copy, and no such copy is made."""

import dataclasses
import pickle
import re
from unittest.mock import patch

import numpy as np
import pandas as pd
import polars as pl
import pytest
from memory_use import peak_bytes
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, aslinearoperator

import lasso_witness as lw
from lasso_witness import estimators
from lasso_witness._model import operators
from lasso_witness._model.problem import read_problem
from lasso_witness._support import inputs, streams

N, P = 41, 23
RNG = np.random.default_rng(0)
# Products of these entries overflow int8, and sums of them lose digits in float32.
ENTRIES = RNG.integers(-128, 128, size=(N, P)).astype(np.int8)
Y = ENTRIES[:, [1, 9, 22]] @ [0.03, -0.02, 0.02] + RNG.normal(size=N)
WEIGHTS = RNG.integers(3, size=N).astype(float)


def mapped(array, folder):
    np.save(folder / "X.npy", array)
    return np.load(folder / "X.npy", mmap_mode="r")


FORMS = {
    "int8": lambda _: ENTRIES,
    "int8 by columns": lambda _: np.asfortranarray(ENTRIES),
    "uint8": lambda _: ENTRIES.view(np.uint8),
    "bool": lambda _: ENTRIES > 0,
    "float32": lambda _: ENTRIES / np.float32(7),
    "huge float32": lambda _: ENTRIES * np.float32(1e33) ** (np.arange(P) == 9),
    "big-endian, strided": lambda _: np.repeat(ENTRIES, 2, axis=1).astype(">i2")[:, ::2],
    "mapped int8": lambda folder: mapped(ENTRIES, folder),
    "mapped float64": lambda folder: mapped(np.asfortranarray(ENTRIES / 7), folder),
    "pandas": lambda _: pd.DataFrame(ENTRIES),
    "polars": lambda _: pl.DataFrame(ENTRIES),
    "operator": lambda _: aslinearoperator(ENTRIES / 7),
}
PROBLEMS = {
    "plain": (Y, {}),
    "options": (Y, {"intercept": True, "standardize": True, "sample_weight": WEIGHTS}),
    "logistic": (Y > 0, {"loss": lw.losses.Logistic(), "intercept": True}),
    "poisson": (np.round(abs(Y)), {"loss": lw.losses.Poisson(), "standardize": True}),
    "huber": (Y, {"loss": lw.losses.Huber(1.0)}),
    "groups": (Y, {"groups": np.arange(P) // 3, "intercept": True}),
    "tasks": (np.column_stack([Y, Y[::-1]]), {"multitask": True}),
}


def as_floats(X):
    return X @ np.eye(P) if isinstance(X, LinearOperator) else np.array(X, dtype=np.float64)


@pytest.fixture
def in_tiles():
    """Stream even a small X, and fail if it is ever made whole."""
    to_array = streams.Stream.toarray

    def only_a_part(stream):
        assert stream.shape[0] < N // 2 or stream.shape[1] < P
        return to_array(stream)

    with (
        patch.object(inputs, "_COPIED_ENTRIES", 0),
        patch.multiple(streams, _TILE_ENTRIES=160, _LONGEST_RUN=16),
        patch.object(operators, "_STREAMED_RUN", 200),
        patch.object(streams.Stream, "toarray", only_a_part),
    ):
        yield


def assert_same_fit(fit, expected):
    assert fit
    assert_array_equal(np.sign(fit.coef), np.sign(expected.coef))
    assert_allclose(fit.coef, expected.coef, rtol=1e-7)
    assert_allclose(fit.intercept, expected.intercept, rtol=1e-7)
    assert_allclose(fit.dual, expected.dual, atol=1e-7)


def check_against_floats(X, y, options):
    floats = as_floats(X)
    top = lw.lam_max(floats, y, **options)
    assert lw.lam_max(X, y, **options) == pytest.approx(top, rel=1e-12)
    fit, expected = (lw.lasso(each, y, top / 4, **options) for each in (X, floats))
    assert_same_fit(fit, expected)
    assert fit.digest.x_checksum == expected.digest.x_checksum
    assert_array_equal(fit.certificate.scale, expected.certificate.scale)
    assert_same_fit(lw.lasso_path(X, y, [top / 2, top / 4], **options)[1], expected)
    assert lw.certify(X, y, fit.lam, fit.coef, **options)
    assert lw.certify(X, y, fit.lam, 0 * fit.coef, **options).status is lw.Status.REFUTED
    assert_allclose(fit.predict(X), expected.predict(floats), rtol=1e-6)


@pytest.mark.usefixtures("in_tiles")
class TestInTiles:
    @pytest.mark.parametrize("form", FORMS)
    @pytest.mark.parametrize("problem", ["plain", "options"])
    def test_every_storage_gives_the_fit_of_its_floats(self, form, problem, tmp_path):
        check_against_floats(FORMS[form](tmp_path), *PROBLEMS[problem])

    @pytest.mark.parametrize("form", ["int8", "int8 by columns", "operator"])
    @pytest.mark.parametrize("problem", list(PROBLEMS)[2:])
    def test_every_kind_of_fit_is_streamed(self, form, problem):
        check_against_floats(FORMS[form](None), *PROBLEMS[problem])

    @pytest.mark.parametrize("form", ["int8", "int8 by columns", "operator"])
    def test_cross_validation_reads_the_rows_of_each_fold(self, form):
        X, lams = FORMS[form](None), [1.0, 0.3, 0.1]
        found, expected = (lw.lasso_cv(each, Y, lams, folds=3) for each in (X, as_floats(X)))
        assert_allclose(found.fold_errors, expected.fold_errors)
        assert_same_fit(found.fit, expected.fit)

    @pytest.mark.parametrize("form", ["int8", "pandas", "operator"])
    @pytest.mark.parametrize(
        ("model", "y"),
        [
            (estimators.Lasso(0.5), Y),
            (estimators.Lasso(0.5), PROBLEMS["tasks"][0]),
            (estimators.LassoCV(alphas=3, cv=3), Y),
            (estimators.LogisticLasso(0.5), Y > 0),
        ],
    )
    def test_the_estimators(self, form, model, y):
        X = FORMS[form](None)
        coef, score = model.fit(as_floats(X), y).coef_, model.score(as_floats(X), y)
        assert_allclose(model.fit(X, y).coef_, coef, rtol=1e-7)
        assert model.score(X, y) == pytest.approx(score)

    def test_a_saved_fit_is_verified_on_any_storage(self, tmp_path):
        frame = pd.DataFrame(ENTRIES).add_prefix("x")
        lw.lasso(frame, Y, 5.0).save(tmp_path / "fit.json", frame, Y)
        for X in (ENTRIES, ENTRIES.astype(float), frame.iloc[:, ::-1]):
            assert lw.verify(tmp_path / "fit.json", X, Y)
        frame.iloc[-1, -1] ^= 1
        with pytest.raises(ValueError, match="X has other entries"):
            lw.verify(tmp_path / "fit.json", frame, Y)

    @pytest.mark.parametrize("order", ["C", "F"])
    @pytest.mark.parametrize("standardize", [False, True])
    def test_the_first_missing_value_is_named(self, order, standardize):
        X = np.array(ENTRIES, dtype=np.float32, order=order)
        X[37, 18], X[2, 20] = np.nan, np.inf
        with pytest.raises(ValueError, match=re.escape("(NaN) in column 18, row 37")):
            lw.lasso(X, Y, 1.0, standardize=standardize)

    def test_a_tie_is_settled_from_the_exact_entries(self):
        X = ENTRIES.copy()
        X[:, 20] = X[:, 1]
        assert lw.lasso(X, Y, 5.0).certificate.unique is False

    def test_a_row_of_no_weight_may_hold_a_huge_entry(self):
        X, weights = ENTRIES * 1e-200, np.arange(N) > 0
        X[0] = 1e200
        fit = lw.lasso(aslinearoperator(X), Y, 5e-200, sample_weight=weights)
        assert_same_fit(fit, lw.lasso(X[1:], Y[1:], 5e-200))

    @pytest.mark.parametrize("adjoint", [None, lambda r: -r[:P], lambda r: np.full(P, np.nan)])
    @pytest.mark.parametrize("problem", ["plain", "logistic"])
    def test_only_matvec_defines_an_operator(self, adjoint, problem):
        floats, (y, options) = as_floats(ENTRIES), PROBLEMS[problem]
        X = LinearOperator((N, P), floats.dot, adjoint, matmat=(2 * floats).dot, dtype=float)
        with patch.multiple("lasso_witness._search.search", WHOLE_GRAM=0, _LEAST_ROOM=1):
            assert_same_fit(lw.lasso(X, y, 2.0, **options), lw.lasso(floats, y, 2.0, **options))

    def test_an_operator_may_reuse_its_arrays(self):
        floats, out = as_floats(ENTRIES), np.empty(N)

        def matvec(vector):
            np.matmul(floats, vector, out=out)
            vector[:] = 1.0
            return out

        X = LinearOperator((N, P), matvec, dtype=float)
        assert_same_fit(lw.lasso(X, Y, 5.0), lw.lasso(floats, Y, 5.0))

    def test_an_operator_whose_columns_change_is_refused(self):
        floats, rng = as_floats(ENTRIES), np.random.default_rng(1)
        X = LinearOperator((N, P), lambda v: floats @ v * (1 + 1e-15 * rng.random(N)), dtype=float)
        with pytest.raises(ValueError, match="two different answers for column"):
            lw.lasso(X, Y, 5.0)

    def test_a_complex_operator_is_refused(self):
        with pytest.raises(TypeError, match="real and imaginary parts"):
            lw.lasso(aslinearoperator(ENTRIES * 1j), Y, 5.0)


@pytest.mark.parametrize("form", ["int8", "float32", "mapped float64", "operator"])
def test_textbook_code_gets_floats(form, tmp_path):
    X, true = FORMS[form](tmp_path), np.isin(np.arange(P), [1, 9]) * 0.03
    floats = as_floats(X)
    expected = [step.value for step in lw.witness(floats, Y, 2.0, true).steps]
    with patch.object(inputs, "_COPIED_ENTRIES", 0):
        found = [step.value for step in lw.witness(X, Y, 2.0, true).steps]
        assert_array_equal(read_problem(X, Y).X.matrix, floats, strict=True)
        assert lw.norms.induced_inf(X) == pytest.approx(np.abs(floats).sum(axis=1).max())
    assert_allclose(found, expected, atol=1e-9)


@pytest.mark.usefixtures("in_tiles")
@pytest.mark.parametrize("order", ["C", "F"])
def test_a_streamed_operator_agrees_with_its_floats(order):
    floats, vector = np.array(ENTRIES, dtype=float, order=order), np.arange(N) - 7.0
    X = operators.as_operator(streams.ArrayStream(floats))
    # Sums of small integers are exact in any order.
    assert_array_equal(X.survey(None, vector), [(floats**2).sum(axis=0), vector @ floats])
    assert_array_equal(X.survey(WEIGHTS, vector)[0], WEIGHTS @ floats**2)
    assert_array_equal(X.correlate(vector[None]), [vector @ floats])
    assert_array_equal(X.combine(vector[None, :P]), [floats @ vector[:P]])
    assert_array_equal(X.maxima(), np.abs(floats).max(axis=0))
    assert_array_equal(
        X.rescaled(np.full(P, 3), WEIGHTS).column(20)[1], 8 * WEIGHTS * floats[:, 20]
    )
    assert not any(tile.flags.writeable for *_, tile in X.stored.tiles())


def test_a_copy_that_cannot_fit_is_refused_at_once():
    X = np.broadcast_to(np.int8(1), (2**24, 2**24))
    with pytest.raises(MemoryError, match="read X in blocks"):
        streams.ArrayStream(X).toarray()


def test_the_search_of_an_operator_uses_its_adjoint():
    rng, calls = np.random.default_rng(2), []
    floats = rng.normal(size=(100, 1500))
    y = floats[:, :12].sum(axis=1)
    X = LinearOperator(
        floats.shape, lambda v: calls.append(1) or floats[:, v.argmax()], floats.T.dot, dtype=float
    )
    with patch.object(inputs, "_COPIED_ENTRIES", 0):
        assert_same_fit(lw.lasso(X, y, 0.01), lw.lasso(floats, y, 0.01))
    assert len(calls) < 3 * 1500  # one pass to measure the columns, and one to check them


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("shape", [(1000, 12_000), (24_000, 500)])
def test_a_large_fit_takes_less_memory_than_its_bytes(order, shape, tmp_path):
    rng = np.random.default_rng(3)
    X = mapped(np.asarray(rng.integers(3, size=shape, dtype=np.int8), order=order), tmp_path)
    y = X[:, :5].sum(axis=1) + rng.normal(size=len(X))

    def fit_and_predict():
        fit = lw.lasso(X, y, 0.2, intercept=True)
        assert fit
        assert fit.selected == [0, 1, 2, 3, 4]
        assert len(pickle.dumps(fit)) < X.nbytes / 10
        fit.predict(X)

    assert peak_bytes(fit_and_predict) < X.nbytes / 2


@pytest.mark.parametrize("problem", ["options", "logistic", "tasks"])
def test_a_path_keeps_only_its_non_zeros(problem):
    (y, options), width, lams = PROBLEMS[problem], 50_000, [0.1, 0.3, 0.1, 0.2, 1e3]
    places, by_columns = np.arange(P) * 2000, sparse.coo_array(ENTRIES)
    X = sparse.csc_array((by_columns.data, (by_columns.row, places[by_columns.col])), (N, width))
    path, narrow = (lw.lasso_path(each, y, lams, **options) for each in (X, ENTRIES))
    coefs, duals = np.zeros((2, len(lams), width, *y.shape[1:]))
    coefs[:, places], duals[:, places] = narrow.coefs, [fit.dual for fit in narrow]
    assert path.coefs is path.coefs
    assert_allclose(
        path.objectives, [lw.lasso(ENTRIES, y, lam, **options).objective for lam in lams]
    )
    stored = pickle.dumps(path)
    assert len(stored) < 1.1 * 8 * width  # the scales take one float for each column
    for version in (path, pickle.loads(stored), dataclasses.replace(path)):
        assert_allclose([fit.coef for fit in version], coefs, rtol=1e-6)
        assert_allclose([fit.dual for fit in version], duals, atol=1e-6)
        assert_allclose(version.coefs, coefs, rtol=1e-6)
        assert not version.coefs.flags.writeable
        assert not hasattr(version, "coef")


def test_the_memory_of_a_sparse_path_does_not_grow_with_its_length():
    X = sparse.random_array((100, 2**18), density=2e-5, format="csc", rng=0)
    y = np.random.default_rng(4).normal(size=100)
    dense = 2 * 100 * 8 * X.shape[1]
    assert peak_bytes(lambda: repr(lw.lasso_path(X, y))) < dense / 4
