"""What cannot fit in memory is refused before any of it is allocated."""

import numpy as np
import pytest
import scipy.sparse
from memory_use import peak_bytes
from numpy.testing import assert_allclose
from routes import spy
from sklearn.model_selection import LeaveOneOut

import lasso_witness as lw
from lasso_witness import estimators
from lasso_witness._model.problem import read_problem
from lasso_witness._proof.floating.working_set import WorkingSet
from lasso_witness._support import memory

N = 4000
WIDE, ONES = scipy.sparse.eye_array(N, format="csc"), np.ones(N)
SMALL, FLAT = np.random.default_rng(0).normal(size=(20, 3)), np.ones((2, N))
DENSE_BYTES = 8 * N * N


def assert_refused_early(call, error, words):
    def refused():
        with pytest.raises(error, match=words):
            call()

    assert peak_bytes(refused) < DENSE_BYTES / 10


@pytest.mark.parametrize(
    "call",
    [
        lambda: lw.certify_graph(SMALL, 0.1, WIDE),
        lambda: lw.graphical_witness(SMALL, 0.1, WIDE),
        lambda: lw.lasso(SMALL, WIDE, 0.1),
        lambda: lw.lasso(SMALL, WIDE, 0.1, loss=lw.losses.Logistic()),
        lambda: lw.lasso(SMALL, SMALL, 0.1, multitask=True, offset=WIDE),
        lambda: lw.certify(SMALL, SMALL[:, 0], 0.1, WIDE),
        lambda: lw.certify(SMALL, SMALL, 0.1, WIDE, multitask=True),
    ],
)
def test_a_sparse_argument_of_the_wrong_shape_is_never_made_dense(call):
    assert_refused_early(call, ValueError, str(N))


@pytest.mark.parametrize(
    "call",
    [
        lambda: lw.lasso(WIDE, WIDE, 0.1, multitask=True),
        lambda: lw.lasso(FLAT, FLAT, 0.1, multitask=True),
        lambda: estimators.Lasso().fit(FLAT, FLAT),
        lambda: lw.lasso_cv(WIDE, ONES, [1.0], folds=N),
        lambda: estimators.LassoCV(alphas=[1.0], cv=LeaveOneOut()).fit(WIDE, ONES),
        lambda: lw.lasso_path(FLAT, [1, 2], np.arange(1, N)),
        lambda: WorkingSet(read_problem(WIDE, ONES).scaled).add(np.arange(N)),
        lambda: lw.refit(WIDE, ONES, ONES, intercept=False),
        lambda: lw.witness(WIDE, ONES, 0.1, ONES),
        lambda: lw.recovery_window(WIDE, ONES, ONES),
        lambda: lw.conditions.diagnose(WIDE, ONES),
        lambda: lw.recovery_probability(lw.designs.Resampled(WIDE), ONES, n=N),
        lambda: lw.recovery_probability(lw.designs.Custom(lambda n, _: WIDE[:n]), ONES, n=N),
    ],
)
def test_work_beyond_the_machine_is_refused_with_its_size(call, monkeypatch):
    monkeypatch.setattr(memory, "machine_bytes", lambda: DENSE_BYTES / 2)
    assert_refused_early(call, MemoryError, "needs at least .* GB, but this machine has 0.064 GB")


def test_intervals_are_refused_before_any_fit(monkeypatch):
    rng = np.random.default_rng(0)
    X = scipy.sparse.random_array((100_000, 30_000), density=1e-4, rng=rng, format="csc")
    y = rng.normal(size=100_000)
    with spy(WorkingSet, "add") as add:
        with pytest.raises(ValueError, match=r"about 25,000 columns .* limit of 20,000"):
            lw.debiased_lasso(X, y, columns=[0])
        monkeypatch.setattr(memory, "machine_bytes", lambda: 2e9)
        with pytest.raises(MemoryError, match=r"of 40,000 rows, which needs at least 3\.2 GB"):
            lw.debiased_lasso(X[:40_000], y[:40_000], columns=[0])
    assert not add.called


def test_the_refit_for_intervals_is_refused_before_it_is_made_dense(monkeypatch):
    X = scipy.sparse.random_array((N, 100), density=0.01, rng=np.random.default_rng(0))
    monkeypatch.setattr(memory, "machine_bytes", lambda: 8 * N * 200)
    with pytest.raises(MemoryError, match=r"Factorising \d+ columns of 4000 rows"):
        lw.debiased_lasso(X, np.sin(np.arange(N)))


def test_nothing_is_refused_where_the_memory_is_unknown(monkeypatch):
    monkeypatch.delattr(memory.os, "sysconf", raising=False)
    assert memory.machine_bytes.__wrapped__() == np.inf


def test_distances_of_many_sparse_rows_are_found_in_strips():
    rng, p = np.random.default_rng(0), 100
    model = estimators.GraphicalLasso(0.3).fit(rng.normal(size=(50, p)))
    rows = scipy.sparse.csr_array(rng.normal(size=(50_000, p)) * (rng.random((50_000, p)) < 0.01))
    centred = rows.toarray() - model.location_
    assert_allclose(model.mahalanobis(rows), np.vecdot(centred @ model.precision_, centred))
    assert peak_bytes(lambda: model.mahalanobis(rows)) < centred.nbytes / 4
