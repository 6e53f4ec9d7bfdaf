"""A first look at a very tall X, through a sample of its rows.

The Gram matrix of a tall X costs the square of its columns, so it pays to leave out those that
the lasso on the sample does not select. A poor guess costs more passes over X and nothing else.
"""

import numpy as np

from .._model.scaled import ScaledProblem
from .._support.arrays import Floats, Indices
from .active_set import ActiveSet, zero_gram

# The sample is one row in so many. It comes in runs, spread out in case the rows are sorted.
_EVERY, _LEAST_RUNS, _LONGEST_RUN = 24, 4, 1024
# With fewer rows than this for each column, the sample's noise selects most of them.
ROWS_A_COLUMN = 400
# If the sample selects more than this share, leaving out the rest is not worth a second round.
_MOST_SELECTED = 0.7


def suits(scaled: ScaledProblem, size: Floats) -> bool:
    """Say whether a tall X is tall enough, and most of its dual sizes at zero are above 1."""
    crowded = 2 * int(np.count_nonzero(size > 1)) > scaled.width
    return crowded and scaled.n >= ROWS_A_COLUMN * scaled.width


def solve_sample(scaled: ScaledProblem, lam: float) -> tuple[Indices, Floats]:
    """Return the columns worth solving on, and rough coefficients for them."""
    n, penalty = scaled.n, scaled.penalty
    columns = np.concatenate([penalty.unpenalised, penalty.penalised.nonzero()[0]])
    size, length = len(columns), min(1 + n // (_EVERY * _LEAST_RUNS), _LONGEST_RUN)
    starts = range(0, n - length + 1, _EVERY * length)
    gram, linear, part = zero_gram(size), np.zeros(size), np.empty((size, size))
    for first in starts:
        rows = slice(first, first + length)
        block = scaled.gather(columns, rows)
        weighted = scaled.weigh(block, rows)
        scaled.X.cross(weighted, block, part)
        gram[:size, :size] += part
        linear += weighted @ scaled.y[rows]
    share = len(starts) * length / n
    if scaled.ridge is not None:
        gram[range(size), range(size)] += share * scaled.ridge[columns]
    solver = ActiveSet()
    solver.extend_on(scaled, columns, gram, linear)
    solver.solve(share * lam)
    kept = solver.factored | (solver.k > _MOST_SELECTED * size)
    return columns[kept], solver.coef[kept]
