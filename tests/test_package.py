"""The package as a whole: its layers, what it loads, and installing and running it."""

import ast
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from problems import correlated

import lasso_witness as lw

ROOT = Path(__file__).parents[1]
PACKAGE = Path(lw.__file__).parent
FIT = "import lasso_witness as lw; print(lw.__file__, lw.lasso([[2, 0], [0, 2]], [6, 1], 2).coef)"


def python(*arguments, cwd=None, **environment):
    command, variables = [sys.executable, *map(str, arguments)], os.environ | environment
    done = subprocess.run(command, cwd=cwd, env=variables, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_importing_loads_no_heavy_library():
    loaded = python("-c", "import sys, lasso_witness; print(*sys.modules)").split()
    assert "lasso_witness" in loaded
    assert not {"numba", "matplotlib", "sklearn", "pandas"} & set(loaded)


def test_a_dense_fit_loads_only_what_it_needs():
    loaded = python("-c", FIT + "; import sys; print(*sys.modules)").split()
    assert "numba" in loaded
    assert not {"scipy.optimize", "flint", "matplotlib"} & set(loaded)


def test_every_public_name_resolves():
    assert all(getattr(lw, name) is not None for name in dir(lw))
    with pytest.raises(AttributeError, match="lassso"):
        lw.lassso  # noqa: B018


def run_time_strings(file):
    nodes = list(ast.walk(ast.parse(file.read_bytes())))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    constants = [node for node in nodes if isinstance(node, ast.Constant)]
    return [node for node in constants if isinstance(node.value, str) and node not in docstrings]


def test_text_made_at_run_time_is_ascii_so_that_any_console_can_print_it():
    offenders = [
        f"{file.relative_to(PACKAGE)}:{string.lineno}: {string.value}"
        for file in PACKAGE.rglob("*.py")
        if not file.is_relative_to(PACKAGE / "plot")
        for string in run_time_strings(file)
        if not string.value.isascii()
    ]
    assert not offenders, "\n".join(offenders)


def test_threads_get_the_answers_that_one_thread_gets():
    X, y = correlated(np.random.default_rng(0), 100, 1500)
    X[:, 1::100] = X[:, ::100]

    def job(lam):
        return lw.lasso(X, y, lam, intercept=True).coef

    lams = np.geomspace(1, 0.01, 24)
    with ThreadPoolExecutor(6) as pool:
        np.testing.assert_allclose(list(pool.map(job, lams)), list(map(job, lams)), atol=1e-12)


@pytest.mark.parametrize("user_cache", ["writable", "blocked"])
def test_processes_share_an_install_that_cannot_be_written(user_cache, tmp_path):
    site, cache = tmp_path / "site", tmp_path / "cache"
    shutil.copytree(PACKAGE, site / "lasso_witness", ignore=shutil.ignore_patterns("__pycache__"))
    # A file where the cache folder belongs stops even root, whom permissions do not.
    for module in site.rglob("__init__.py"):
        (module.parent / "__pycache__").touch()
    if user_cache == "blocked":
        cache.touch()
    places = {"PYTHONPATH": str(site), "XDG_CACHE_HOME": str(cache), "HOME": str(cache)}
    with ThreadPoolExecutor(2) as pool:
        outputs = list(
            pool.map(lambda _: python("-c", FIT, NUMBA_CACHE_DIR="", **places), range(2))
        )
    assert all(str(site) in output and "[2. 0.]" in output for output in outputs)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_main_job_runs_outside_the_checkout(source, tmp_path):
    offline = ("--quiet", "--no-index", "--no-deps", "--no-build-isolation")
    if source == "wheel":
        python("-m", "pip", "wheel", *offline, "--wheel-dir", tmp_path, ROOT)
        (requirement,) = tmp_path.glob("*.whl")
    elif (ROOT / ".git").exists():
        requirement = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("this copy of the project is not a git checkout")
    site = tmp_path / "site"
    python("-m", "pip", "install", *offline, "--target", site, requirement)
    place = {"cwd": tmp_path, "PYTHONPATH": str(site)}
    output = python("-m", "lasso_witness", "--figure", "figure.png", **place)
    assert str(site) in python("-c", FIT, **place)
    assert all(word in output for word in ("Step 1", "Step 6", "proved", "bmi"))
    assert (tmp_path / "figure.png").read_bytes().startswith(b"\x89PNG")
    assert (site / "lasso_witness" / "py.typed").exists()
    assert (site / "lasso_witness" / "__init__.pyi").exists()
