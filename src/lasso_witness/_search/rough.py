"""A large support, where forming the Gram matrix would be much of the work.

The verifier's rough Gram matrix takes a fifth of the time. Each solve with it is right to about
three digits, and a correction from the true gradient wins three more.
"""

import math

import numpy as np

from .._model.operators import Dense
from .._model.scaled import ScaledProblem
from .._proof.floating.working_set import Evaluation
from .._support.arrays import Floats, Indices, Mask
from .search import Search

# The corrections cost about as much as this many multiplications in an exact Gram matrix, and
# as its rows for so many columns.
LEAST_WORK, _LEAST_COLUMNS = 2**25, 96
# A support that fills more of the rows than this is too ill conditioned.
_FULLEST = 0.75
_ACCURACY = 1e-11
# Corrections that shrink the error by less than this factor are not worth waiting for.
_SLOWEST, _MAX_CORRECTIONS = 0.05, 10


class TooRoughError(Exception):
    """The rough Gram matrix is of no use here; ``start`` has the answer so far."""

    def __init__(self, start: tuple[Indices, Floats]) -> None:
        self.start = start


def suits(scaled: ScaledProblem, columns: Indices) -> bool:
    """Guess whether a rough Gram matrix of these columns saves time."""
    size, dense = len(columns), isinstance(scaled.X, Dense) and not scaled.X.computed
    costly = size >= _LEAST_COLUMNS and scaled.n * size**2 >= LEAST_WORK
    return dense and costly and size <= _FULLEST * scaled.n


class RoughSearch(Search):
    """Solves at one penalty on a `RoughSet`."""

    def _solve(self, lams: Floats) -> tuple[Evaluation, Mask]:
        scaled, working_set, solver = self._scaled, self._working_set, self._solver
        self._catch_up()
        columns, last = working_set.columns, np.inf
        for _ in range(_MAX_CORRECTIONS):
            coef = solver.coef.copy()
            if coef.any():
                shrink = 0.0 if scaled.ridge is None else scaled.ridge[columns] * coef
                solver.correct(working_set.products(coef) - shrink)
            coefs, support = solver.solve_many(lams)
            change = (solver.coef - coef) * scaled.norm[columns]
            step = math.sqrt(change @ change) / scaled.y_norm
            # Each correction shrinks the error by about the same factor.
            if step <= _ACCURACY or (last < np.inf and step * step <= _ACCURACY * last):
                return working_set.evaluate(lams, coefs), support
            if not step < _SLOWEST * last:
                break
            last = step
        raise TooRoughError((columns, solver.coef))
