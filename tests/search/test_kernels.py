"""Each kernel is compiled once, and the package runs without compiling any."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
import pytest
from scipy import sparse

import lasso_witness as lw
from lasso_witness._model import jit
from lasso_witness._search import kernels, smooth_kernels, sweeps, triangular

compiled_only = pytest.mark.skipif(numba.config.DISABLE_JIT, reason="nothing is compiled")


def functions_of_the_package():
    modules = [module for name, module in sys.modules.items() if name.startswith("lasso_witness.")]
    return {id(value): value for module in modules for value in vars(module).values()}.values()


def storages(X):
    frozen = X.copy()
    frozen.flags.writeable = False
    yield from (X, np.asfortranarray(X), frozen, X.astype(np.float32))
    for index_type in (np.int32, np.int64):
        for writable in (True, False):
            matrix = sparse.csc_array(X)
            matrix.indices = matrix.indices.astype(index_type)
            matrix.indptr = matrix.indptr.astype(index_type)
            for array in (matrix.data, matrix.indices, matrix.indptr):
                array.flags.writeable = writable
            yield matrix


@compiled_only
def test_every_kernel_has_the_one_signature_of_its_annotations():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(40, 4000)) * (rng.random((40, 4000)) < 0.3)  # large enough for the scout
    y, weights = (X[:, :5].sum(axis=1) > 0).astype(float), rng.random(40)
    y.flags.writeable = weights.flags.writeable = False
    for stored in storages(X):
        for options in ({}, {"sample_weight": weights}, {"standardize": True, "intercept": True}):
            assert lw.lasso(stored, y, 0.02, **options)
            assert lw.lasso(stored, y, 0.02, loss=lw.losses.Logistic(), **options)

    outer = [value for value in functions_of_the_package() if isinstance(value, jit.Kernel)]
    used = [kernel for kernel in outer if "compiled" in vars(kernel)]
    assert {kernels.descend, sweeps.sweeps, smooth_kernels.advance} < set(used)
    for kernel in used:
        arguments = [hint for name, hint in kernel.__annotations__.items() if name != "return"]
        assert kernel.compiled.signatures == [tuple(hint.__metadata__[0] for hint in arguments)]


@compiled_only
def test_a_kernel_refuses_other_types_instead_of_compiling_again():
    @jit.kernel()
    def first(values: jit.InVector) -> float:
        return values[0]

    assert first(np.ones(1)) == 1
    with pytest.raises(TypeError, match="No matching definition"):
        first(np.ones(1, dtype=np.float32))


@compiled_only
def test_only_outer_kernels_write_cache_files(tmp_path):
    script = (
        "import numpy as np; from lasso_witness._proof.floating import cholesky as module; "
        "module.independent_places(np.eye(9), np.arange(9), 0.1); "
        "assert module._subtract_from_tile.signatures"
    )
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    subprocess.run([sys.executable, "-c", script], env=environment, check=True)
    written = [file.name.split("-")[0] for file in tmp_path.rglob("*.nb[ci]")]
    assert written == ["cholesky._factor_rows"] * 2  # one index, and one version of the code
    bare = [
        f for f in functions_of_the_package() if isinstance(f, numba.core.registry.CPUDispatcher)
    ]
    assert triangular.forward in bare
    assert [function.stats.cache_path for function in bare] == [None] * len(bare)


BORROWED = """
from lasso_witness._model.jit import kernel
STEP = {}
scale = kernel(inner=True)(lambda x: {} * x)
"""
BORROWER = """
from borrowed import STEP, scale
from lasso_witness._model.jit import Real, kernel
@kernel()
def run(x: Real):
    return scale(x) + STEP
"""


@compiled_only
def test_a_cached_kernel_is_compiled_afresh_when_what_it_borrows_changes(tmp_path):
    (tmp_path / "borrower.py").write_text(BORROWER)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    environment["PYTHONPATH"] = str(Path(lw.__file__).parents[1])
    command = [sys.executable, "-B", "-c", "import borrower; print(borrower.run(1.0))"]
    for step, factor in [(1, 10), (2, 10), (2, 20), (1, 10)]:
        (tmp_path / "borrowed.py").write_text(BORROWED.format(step, factor))
        printed = subprocess.check_output(command, cwd=tmp_path, env=environment)
        assert float(printed) == step + factor
    assert len(list(tmp_path.rglob("*.nbi"))) == 3


def verdicts():
    """Run the kernels of every part of the package, on problems small enough to interpret."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(15, 20)) * (rng.random((15, 20)) < 0.6)
    y = X[:, 0] - X[:, 1] + rng.normal(size=15) / 3
    fits = [
        lw.lasso(X, y, 0.05),
        lw.lasso(sparse.csc_array(X), y, 0.05, sample_weight=rng.random(15)),
        lw.lasso(X, y, 0.05, standardize=True, intercept=True),
        lw.lasso(X, y > 0, 0.02, loss=lw.losses.Logistic(), intercept=True),
        lw.lasso(sparse.csc_array(X), y, 0.05, loss=lw.losses.Huber(0.3)),
    ]
    found = [[fit.certificate.status, np.sign(fit.coef).tolist()] for fit in fits]
    design, signal = lw.designs.Rademacher(12), [1.0, -1.0]
    experiment = lw.recovery_probability(design, signal, n=20, noise=0.5, trials=30, rng=0)
    return [*found, experiment.probability]


def test_the_verdicts_are_the_same_without_the_compiler():
    script = "import json, runpy, sys; print(json.dumps(runpy.run_path(sys.argv[1])['verdicts']()))"
    command = [sys.executable, "-W", "error", "-c", script, __file__]
    printed = subprocess.check_output(command, env=os.environ | {"NUMBA_DISABLE_JIT": "1"})
    expected = verdicts()
    assert json.loads(printed) == expected
    assert [status for status, _ in expected[:-1]] == ["proved"] * 5
    assert 0 < expected[-1] < 1
