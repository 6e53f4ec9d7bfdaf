"""Iterative solvers, in floating point.

`ista`, `fista` and `coordinate_descent` are short enough to read and keep their history.
`proximal_newton` takes any smooth convex loss. For the exact selection with a proof, use
``lasso_witness.lasso``.
"""

from ._fits.proximal_newton import NewtonFit, proximal_newton
from ._theory.teaching import History, coordinate_descent, fista, ista

__all__ = ["History", "NewtonFit", "coordinate_descent", "fista", "ista", "proximal_newton"]
