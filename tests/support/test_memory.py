"""What cannot fit in memory is refused before any of it is allocated."""

import numpy as np
import pytest
import scipy.sparse
from memory_use import peak_bytes
from numpy.testing import assert_allclose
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
