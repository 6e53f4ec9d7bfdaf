"""Conditions for support recovery, from a design or a covariance matrix."""

from ._theory.conditions import Condition, Diagnosis, diagnose
from ._theory.measures import coherence, irrepresentable, min_eigenvalue, mutual_incoherence

__all__ = [
    "Condition",
    "Diagnosis",
    "coherence",
    "diagnose",
    "irrepresentable",
    "min_eigenvalue",
    "mutual_incoherence",
]
