"""Two labels of any type, and which of them is positive."""

import datetime as dt
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import lasso_witness as lw

OPTIONS = {"loss": lw.losses.Logistic(), "intercept": True}
X = np.array([[3, 1], [0, 1], [1, -1], [2, 0], [1, 2], [4, -1]])
CODES = np.array([1, 0, 0, 1, 1, 0])
TEXT = ["yes" if code else "no" for code in CODES]  # the positive class comes first
LEVELS = ["high" if code else "low" for code in CODES]  # the positive class sorts first
DAYS = dt.date(2020, 1, 1), dt.date(2021, 1, 1)
ORDERED = pd.Categorical(LEVELS, ["low", "medium", "high"], ordered=True)


def fit_to(y, **options):
    return lw.lasso(X, y, 0.05, **OPTIONS, **options)


@pytest.mark.parametrize(
    ("y", "classes"),
    [
        (CODES == 1, (False, True)),
        (2.5 * CODES - 7, (-7.0, -4.5)),
        (CODES + 2**62, (2**62, 2**62 + 1)),
        (TEXT, ("no", "yes")),
        (list(np.array(TEXT)), ("no", "yes")),
        (np.array(TEXT)[:, None], ("no", "yes")),
        (np.array(TEXT, dtype="S"), (b"no", b"yes")),
        ([DAYS[code] for code in CODES], DAYS),
        (pd.Series(TEXT, dtype="string"), ("no", "yes")),
        (pd.Series(CODES, dtype="boolean"), (False, True)),
        (pd.Categorical(TEXT, ["yes", "maybe", "no"]), ("no", "yes")),
        (ORDERED, ("low", "high")),
        (pd.DataFrame({"y": ORDERED}), ("low", "high")),
        (pl.Series(TEXT, dtype=pl.Categorical), ("no", "yes")),
        (pl.Series(LEVELS, dtype=pl.Enum(["low", "high"])), ("low", "high")),
        (pl.Series(LEVELS, dtype=pl.Enum(["low", "high"])).to_frame(), ("low", "high")),
        (pa.array(TEXT).dictionary_encode(), ("no", "yes")),
        (pa.array(ORDERED), ("low", "high")),
        (pa.table({"y": pa.array(ORDERED)}), ("low", "high")),
    ],
)
def test_the_later_label_is_positive(y, classes):
    fit = fit_to(y)
    assert repr(fit.classes) == repr(classes)
    assert fit.coef.any()
    assert_array_equal(fit.coef, fit_to(CODES).coef)


def test_every_result_names_the_positive_class():
    fit, path = fit_to(TEXT), lw.lasso_path(X, TEXT, [0.1], **OPTIONS)
    for result in (
        pickle.loads(pickle.dumps(fit)),
        path,
        path[0],
        lw.coefficient_ranges(X, TEXT, 0.05, **OPTIONS),
        lw.witness(X, TEXT, 0.05, fit, **OPTIONS),
        lw.solvers.proximal_newton(X, TEXT, 0.05, **OPTIONS),
    ):
        assert result.classes == ("no", "yes")
        assert "'yes' (positive), 'no'" in repr(result)
    assert lw.lasso(X, CODES, 0.05).classes is None


def test_a_fit_is_matched_to_the_classes_by_label():
    fit = fit_to(LEVELS)
    assert fit.classes == ("high", "low")
    assert lw.certify(X, ORDERED, fit.lam, fit, **OPTIONS)
    assert lw.witness(X, ORDERED, fit.lam, fit, **OPTIONS)
    assert not lw.certify(X, ORDERED, fit.lam, fit.coef, **OPTIONS)
    with pytest.raises(ValueError, match=r"fitted to the classes \('high', 'low'\), but y has"):
        lw.certify(X, TEXT, fit.lam, fit, **OPTIONS)


@pytest.mark.parametrize("third", ["a", "other", "z"])
def test_a_label_only_in_rows_of_no_weight_is_no_class(third):
    fit = fit_to([*TEXT[:5], third], sample_weight=[1, 1, 1, 1, 1, 0])
    assert fit.classes == ("no", "yes")
    assert_allclose(fit.coef, lw.lasso(X[:5], TEXT[:5], 0.05, **OPTIONS).coef)


GAP = [*TEXT[:5], None]


@pytest.mark.parametrize(
    "y",
    [
        GAP,
        [*TEXT[:5], np.nan],
        np.r_[CODES[:5], np.nan],
        np.ma.array(CODES, mask=np.arange(6) == 5),
        pd.Series(GAP, dtype="string"),
        pd.Series([*CODES[:5], None], dtype="boolean"),
        pd.Categorical(GAP),
        pl.Series(GAP, dtype=pl.Categorical),
        pa.array(GAP).dictionary_encode(),
    ],
)
def test_a_missing_label_is_refused(y):
    with pytest.raises(ValueError, match=r"missing value.* at position 5"):
        fit_to(y)


@pytest.mark.parametrize(
    ("y", "error", "message"),
    [
        (list("abcabc"), ValueError, r"has 3 \('a', 'b', 'c'\); fit each class against the rest"),
        (np.linspace(0, 1, 6), ValueError, "looks continuous"),
        (["a"] * 6, ValueError, r"one class \('a'\)"),
        ([1, "a"] * 3, TypeError, "int and str, cannot be sorted"),
        (TEXT[:5], ValueError, "5 entries but X has 6 rows"),
        (np.eye(2)[CODES], ValueError, r"one label for each row, but has shape \(6, 2\)"),
    ],
)
def test_other_responses_are_refused(y, error, message):
    with pytest.raises(error, match=message):
        fit_to(y)


def test_text_under_the_squared_loss_points_to_the_logistic_one():
    with pytest.raises(TypeError, match=r"loss=losses.Logistic\(\)"):
        lw.lasso(X, TEXT, 0.05)


def test_labelled_rows_are_matched_or_refused():
    frame, y = pd.DataFrame(X, index=list("uvwxyz")), pd.Series(TEXT, index=list("uvwxyz"))
    assert_allclose(lw.lasso(frame, y[::-1].to_dict(), 0.05, **OPTIONS).coef, fit_to(TEXT).coef)
    with pytest.raises(ValueError, match="different pandas indexes"):
        lw.lasso(frame, y[::-1], 0.05, **OPTIONS)
