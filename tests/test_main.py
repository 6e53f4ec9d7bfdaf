import os
import subprocess
import sys
from importlib.resources import files

import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import load_diabetes

import lasso_witness as lw
from lasso_witness.__main__ import main


def test_the_main_job_runs_elsewhere_on_a_console_without_unicode(tmp_path):
    run = subprocess.run(
        [sys.executable, "-W", "error", "-m", "lasso_witness"],
        cwd=tmp_path,
        env={**os.environ, "PYTHONIOENCODING": "ascii"},
        capture_output=True,
        text=True,
        check=True,
    )
    assert run.stdout.count(" holds ") == 6
    assert all(word in run.stdout for word in ("signs recovered", "proved", "bmi", "s5"))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("name", "start"), [("a b.PNG", b"\x89PNG"), ("a.pdf", b"%PDF")])
def test_the_figure_is_saved(tmp_path, capsys, name, start):
    main(["--figure", str(tmp_path / name)])
    assert (tmp_path / name).read_bytes().startswith(start)
    assert name in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("a.xyz", "unknown format"),
        ("a", "unknown format"),
        ("absent/a.png", "does not exist"),
        ("", "is a folder"),
        ("a" * 300 + ".png", "cannot save the figure"),
    ],
    ids=["extension", "no extension", "no folder", "folder", "long name"],
)
def test_a_bad_figure_path_is_a_clear_error(tmp_path, capsys, name, message):
    with pytest.raises(SystemExit, match="2"):
        main(["--figure", str(tmp_path / name)])
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_a_failed_write_is_a_clear_error(tmp_path, capsys):
    (tmp_path / "a.svg").symlink_to(tmp_path / "absent" / "a.svg")
    with pytest.raises(SystemExit, match="2"):
        main(["--figure", str(tmp_path / "a.svg")])
    assert "cannot save the figure" in capsys.readouterr().err


def test_diabetes_is_scikit_learns_raw_copy_with_its_licence():
    ours, theirs = lw.datasets.load_diabetes(), load_diabetes(scaled=False)
    # The data have four decimals. scikit-learn 1.6 stores eleven of them one float off.
    assert_array_equal(ours.X, theirs.data.round(4))
    assert_array_equal(ours.y, theirs.target)
    assert list(ours.feature_names) == theirs.feature_names
    assert "442 rows" in repr(ours)
    licence = files("lasso_witness._support") / "data" / "diabetes.LICENSE"
    assert "BSD 3-Clause" in licence.read_text()
