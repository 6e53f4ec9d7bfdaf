"""Apply each mutant to a temporary copy of the package, and check that its tests fail."""

import argparse
import multiprocessing
import re
import shutil
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pytest

from . import PACKAGE, all_mutants

# A mutant that makes its tests hang is reported, and does not count as caught.
SECONDS_A_MUTANT = 180
# These failures show a mistake in the edit, and not a test that noticed it.
BROKEN_EDIT = {"CollectError", "ImportError", "NameError", "SyntaxError", "UnboundLocalError"}


def run_tests(context, folder, tests, seconds=None):
    """Return pytest's exit code and the failures, or None and none if it does not finish."""
    from ._worker import run_tests as target  # slow to import, so --help does without it

    receiver, sender = context.Pipe(duplex=False)
    worker = context.Process(target=target, args=(folder, tests, sender))
    worker.start()
    sender.close()
    try:
        return receiver.recv() if receiver.poll(seconds) else (None, [])
    except EOFError:
        return None, []
    finally:
        worker.kill()
        worker.join()


def try_mutant(context, original, mutant, source):
    """Return whether a mutant is caught, and a few words on how."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # The copy keeps the files' times, so numba's cache holds for all but the edited file.
        shutil.copytree(original / PACKAGE.name, folder / PACKAGE.name)
        (folder / PACKAGE.name / mutant.file).write_text(source, encoding="utf-8")
        code, failures = run_tests(context, folder, mutant.tests.split(), SECONDS_A_MUTANT)
    if code == pytest.ExitCode.OK:
        return False, "SURVIVED"
    if code != pytest.ExitCode.TESTS_FAILED:
        return False, f"NOT JUDGED: the tests hung, crashed or could not start {failures}"
    test, kind = failures[0]
    if kind in BROKEN_EDIT:
        return False, f"BROKEN: the edit raises {kind}"
    return True, f"caught by {test} ({kind})"


def main():
    parser = argparse.ArgumentParser(prog="nox -s mutants --", description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="a regex for 'list: mutant'")
    parser.add_argument("--processes", type=int, default=2)
    arguments = parser.parse_args()
    chosen = {name: m for name, m in all_mutants().items() if re.search(arguments.pattern, name)}
    if not chosen:
        return f"No mutant matches {arguments.pattern!r}."
    sources = [mutant.mutated_source() for mutant in chosen.values()]
    can_fork = "forkserver" in multiprocessing.get_all_start_methods()
    context = multiprocessing.get_context("forkserver" if can_fork else "spawn")
    context.set_forkserver_preload([f"{__package__}._worker"])

    with tempfile.TemporaryDirectory() as name, ThreadPoolExecutor(arguments.processes) as pool:
        original = Path(name)
        shutil.copytree(PACKAGE, original / PACKAGE.name)
        tests = sorted({test for mutant in chosen.values() for test in mutant.tests.split()})
        if run_tests(context, original, tests)[0] != pytest.ExitCode.OK:
            print((original / "log").read_text(encoding="utf-8"))
            return "The tests must pass on the source as it is."
        outcomes = pool.map(partial(try_mutant, context, original), chosen.values(), sources)
        missed = []
        for name, (caught, how) in zip(chosen, outcomes, strict=True):
            print(f"{name}: {how}", flush=True)
            if not caught:
                missed.append(name)
    print(f"{len(chosen) - len(missed)} of {len(chosen)} mutants were caught.")
    return "Not caught:\n  " + "\n  ".join(missed) if missed else 0


if __name__ == "__main__":
    sys.exit(main())
