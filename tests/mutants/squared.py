"""Faults in the proof for the squared loss."""

from . import Mutant

MUTANTS = [
    Mutant(
        "an underflowed coefficient loses its sign",
        "_model/scaled.py",
        "if converted is not coefs:",
        "if False:",
        "proof/test_verdicts.py::test_a_coefficient_below_the_floats_keeps_its_sign",
    ),
]
