"""Deliberate faults in the proof, each paired with the tests that must notice it.

Every module here that defines ``MUTANTS`` is a list, and ``nox -s mutants`` runs them all.
"""

import importlib
import pkgutil
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
PACKAGE = ROOT / "src" / "lasso_witness"


@dataclass(frozen=True)
class Mutant:
    """One edit to one file of the package.

    ``file`` is relative to the package, and ``old`` must occur in it exactly once. ``tests`` holds
    pytest's names for some tests, relative to ``tests/`` and separated by spaces.
    """

    name: str
    file: str
    old: str
    new: str
    tests: str

    def mutated_source(self):
        source = (PACKAGE / self.file).read_text(encoding="utf-8")
        if (count := source.count(self.old)) != 1:
            msg = f"Mutant {self.name!r}: {self.old!r} occurs {count} times in {self.file}."
            raise ValueError(msg)
        return source.replace(self.old, self.new)


def edits(file, tests, *changes):
    """Return mutants of one file that the same tests catch, each from (name, old, new)."""
    return [Mutant(name, file, old, new, tests) for name, old, new in changes]


def all_mutants():
    """Return every mutant, under the name ``list: mutant``."""
    found = {}
    for module in pkgutil.iter_modules(__path__):
        if module.name.startswith("_"):
            continue
        for mutant in getattr(importlib.import_module(f"{__name__}.{module.name}"), "MUTANTS", ()):
            if found.setdefault(f"{module.name}: {mutant.name}", mutant) is not mutant:
                msg = f"Two mutants in {module.name} are named {mutant.name!r}."
                raise ValueError(msg)
    return found
