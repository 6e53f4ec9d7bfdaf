"""The page on guarantees lists the files that a verdict depends on, and their true size."""

import re
from pathlib import Path

import pytest

import lasso_witness as lw

PACKAGE = Path(lw.__file__).parent
PAGE = Path(__file__).parents[1] / "docs" / "reference" / "guarantees.md"
ROW = re.compile(r"^\| `(_[\w/]+)` \| ([\w, ]+) \|.*\| ([\d,]+) \|$", re.MULTILINE)


def listed():
    for folder, names, lines in ROW.findall(PAGE.read_text(encoding="utf-8")):
        patterns = ["*"] if names == "all" else names.split(", ")
        files = [file for name in patterns for file in (PACKAGE / folder).glob(f"{name}.py")]
        assert len(files) >= len(patterns)
        yield files, int(lines.replace(",", ""))


def test_every_file_of_the_model_and_the_proof_is_listed():
    files = {file for group, _ in listed() for file in group}
    assert files >= {*(PACKAGE / "_model").rglob("*.py"), *(PACKAGE / "_proof").rglob("*.py")}


def test_the_sizes_are_true():
    stated = [lines for _, lines in listed()]
    counted = [sum(file.read_bytes().count(b"\n") for file in files) for files, _ in listed()]
    assert stated == pytest.approx(counted, rel=0.1)
