"""Real data that ship with the package."""

from ._support.datasets import Dataset, load_diabetes

__all__ = ["Dataset", "load_diabetes"]
