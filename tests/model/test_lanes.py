"""The loops that use whole registers are right for every width of register."""

import os
import platform
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from lasso_witness._model import lanes
from lasso_witness._model.jit import Count, InRows, InVector, OutVector, kernel
from lasso_witness._model.lanes import (
    DOUBLES,
    add_products,
    first,
    load,
    pick,
    spread,
    store,
    total,
)

TESTS = Path(__file__).parents[1]
USERS = [
    "model/test_lanes.py::test_each_lane_is_computed_alone",
    "model/test_operators.py::test_the_dense_kernels_are_exact_on_integers",
    "model/test_operators.py::test_the_sparse_kernels_are_exact_on_integers",
    "proof/test_rough_bound.py::test_the_gram_matrix_is_that_of_the_codes",
    "proof/test_rounding_bounds.py::test_cholesky_matches_lapack_and_skips_a_dependent_column",
    "search/test_scout.py",
    "search/test_triangular.py",
]
# Features, and the bytes in a value of lanes. The last asks for wide lanes and then withdraws
# the instructions, so that any machine can run them, built from narrow registers.
PROCESSORS = [
    ("", 32),
    pytest.param("+avx,+avx2,+fma", 32, marks=pytest.mark.slow),
    ("+avx512bw,-avx512f", 64),
]


@kernel()
def exercise(a: InVector, b: InVector, rows: InRows, count: Count, out: OutVector) -> float:
    left, right = load(a, 1), pick(b, rows, 2)
    store(out, 0, add_products(left, right, spread(0.5)) - (left + right) * right)
    store(out, DOUBLES, first(load(b, 0), count))
    return total(left)


@pytest.mark.parametrize("count", [-1, 0, 1, DOUBLES - 1, DOUBLES, 99])
def test_each_lane_is_computed_alone(count):
    rng = np.random.default_rng(count + 1)
    a, b = rng.integers(-99, 99, (2, 3 * DOUBLES)).astype(float)
    rows = rng.integers(DOUBLES, 3 * DOUBLES, 2 * DOUBLES, dtype=np.int32)
    b[max(count, 0) : DOUBLES] = np.nan  # what is left out must leave no trace
    out = np.full(2 * DOUBLES + 1, 7.0)
    left, right = a[1 : 1 + DOUBLES], b[rows[2 : 2 + DOUBLES]]
    assert exercise(a, b, rows, count, out) == left.sum()
    assert_array_equal(out[:DOUBLES], left * right + 0.5 - (left + right) * right)
    assert_array_equal(out[DOUBLES:], [*np.nan_to_num(b[:DOUBLES]), 7])


@pytest.mark.skipif(platform.machine() not in {"x86_64", "AMD64"}, reason="names x86 features")
@pytest.mark.parametrize(("features", "width"), PROCESSORS)
def test_a_processor_with_other_registers(features, width, tmp_path):
    settings = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": features}
    environment = os.environ | settings | {"NUMBA_CACHE_DIR": str(tmp_path)}
    ask = [sys.executable, "-c", f"import {lanes.__name__} as lanes; print(lanes.BYTES)"]
    assert int(subprocess.check_output(ask, env=environment)) == width
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *USERS]
    done = subprocess.run(command, cwd=TESTS, env=environment, capture_output=True, check=False)
    assert done.returncode == 0, done.stdout.decode()
