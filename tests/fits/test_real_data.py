"""Every fit on real data is proved, and satisfies optimality conditions recomputed here."""

import numpy as np
import pytest
import real_data
from scipy import sparse

import lasso_witness as lw


def assert_optimal(X, y, fit, scale=1.0):
    dual = X.T @ (y - fit.intercept - X @ fit.coef) / (len(y) * fit.lam * scale)
    assert fit.certificate.status == "proved"
    np.testing.assert_allclose(dual, fit.dual, atol=1e-6)
    np.testing.assert_allclose(dual[fit.support], fit.signs[fit.support], atol=1e-6)
    assert np.abs(dual).max() < 1 + 1e-6


def assert_duplicates_reported(X, y, lam, fit, copies):
    ranges = lw.coefficient_ranges(X, y, lam, intercept=True)
    selected = [group for group in copies if fit.coef[group].any()]
    for group in selected:
        assert set(group) <= set(ranges.sometimes)
        assert any(set(group) <= set(reported) for reported in ranges.groups)
    assert fit.certificate.unique == ranges.unique
    assert ("not unique" in repr(fit)) == (not ranges.unique)
    return len(selected)


def identical_columns(X):
    groups = {}
    for j, column in enumerate(X.T):
        groups.setdefault(column.tobytes(), []).append(j)
    return [group for group in groups.values() if len(group) > 1]


@pytest.mark.parametrize(
    ("file", "first"),
    [
        ("riboflavin.csv.gz", 1),
        ("eyedata.csv", 1),
        ("leukemia.csv.gz", 1),
        ("gasoline.csv", 1),
        ("wheat.csv.gz", 4),
        ("diabetes.csv", 1),
    ],
)
def test_dense_data_are_proved(file, first):
    table = real_data.read(file).to_numpy(float)
    X, y = table[:, first:], table[:, 0]
    for options in ({}, {"intercept": True}, {"intercept": True, "standardize": True}):
        top = lw.lam_max(X, y, **options)
        for ratio in (3, 30, 300):
            fit = lw.lasso(X, y, top / ratio, **options)
            assert_optimal(X, y, fit, X.std(axis=0) if "standardize" in options else 1.0)


@pytest.mark.parametrize("drug", ["3TC", "ABC", "AZT", "D4T", "DDI", "TDF"])
def test_mutation_data_are_proved_with_their_duplicates(drug):
    table = real_data.read("hiv_nrti.csv.gz").dropna(subset=f"fold_{drug}")
    table = table[table[f"fold_{drug}"] > 0]
    X, y = table.iloc[:, 6:].to_numpy(float), np.log(table[f"fold_{drug}"].to_numpy())
    top, reported = lw.lam_max(X, y, intercept=True), 0
    for ratio in (3, 10, 30, 100, 300, 1000):
        fit = lw.lasso(X, y, top / ratio, intercept=True)
        assert_optimal(X, y, fit)
        reported += assert_duplicates_reported(X, y, top / ratio, fit, identical_columns(X))
    assert reported > 0


def test_sparse_text_data_are_proved_with_their_duplicates():
    counts = real_data.read("we8there_counts.csv")
    y = real_data.read("we8there_ratings.csv")["overall"].to_numpy(float)
    X = sparse.csr_array((counts["count"], (counts["row"], counts["col"])))
    copies = identical_columns(X.astype(np.int8).toarray())
    top, reported = lw.lam_max(X, y, intercept=True), 0
    for ratio in (3, 30, 1000):
        fit = lw.lasso(X, y, top / ratio, intercept=True)
        assert_optimal(X, y, fit)
        reported += assert_duplicates_reported(X, y, top / ratio, fit, copies)
    assert reported > 0
