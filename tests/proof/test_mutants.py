"""The lists that ``nox -s mutants`` runs still fit the source and the tests."""

import ast
import re

from mutants import ROOT, all_mutants


def test_every_mutant_edits_one_place_and_is_still_python():
    mutants = all_mutants()
    assert mutants
    for name, mutant in mutants.items():
        assert mutant.new != mutant.old, name
        ast.parse(mutant.mutated_source(), name)


def test_every_mutant_names_tests_that_exist():
    for name, mutant in all_mutants().items():
        assert mutant.tests, name
        for test in mutant.tests.split():
            file, *parts = test.partition("[")[0].split("::")
            source = (ROOT / "tests" / file).read_text(encoding="utf-8")
            assert all(re.search(rf"(def|class) {part}\b", source) for part in parts), name
