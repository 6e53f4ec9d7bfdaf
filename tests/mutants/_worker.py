"""Run tests against a copy of the package.

Workers are forked from a process that has imported this module. So it loads what is slow to
load, but never the package itself.
"""

import gc
import importlib
import os
import sys
from contextlib import redirect_stdout

import numba
import pytest

from . import ROOT

for name in ("flint", "hypothesis", "matplotlib.pyplot", "narwhals", "sklearn.linear_model"):
    importlib.import_module(name)
numba.njit(lambda: 0)()  # the first kernel sets up the compiler, even if it comes from the cache
gc.freeze()  # or each worker's collector would walk, and so copy, all that was loaded here


class Failures:
    """A pytest plugin that lists the tests that fail, and the kind of each failure."""

    def __init__(self):
        self.found = []

    def pytest_exception_interact(self, node, call):
        self.found.append((node.name, call.excinfo.typename))


def run_tests(folder, tests, pipe):
    """Send back pytest's exit code and the failures. Its output goes to ``folder/log``."""
    sys.path.insert(0, str(folder))
    sys.dont_write_bytecode = False  # the first run compiles the source for all that follow
    os.environ["PYTHONPATH"] = os.pathsep.join([str(folder), str(ROOT / "tests")])
    os.chdir(ROOT / "tests")
    package, failures = importlib.import_module("lasso_witness"), Failures()
    assert package.__file__.startswith(str(folder))
    with (folder / "log").open("w", encoding="utf-8") as log, redirect_stdout(log):
        options = ["-xq", "--tb=line", "-p", "no:cacheprovider", "--disable-plugin-autoload"]
        code = pytest.main([*options, *tests], plugins=[failures])
    pipe.send((int(code), failures.found))
