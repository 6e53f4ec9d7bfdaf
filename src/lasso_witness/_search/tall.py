"""Tall X with a large support, where forming the Gram matrix is nearly all of the work.

Single precision forms it twice as fast, and Newton steps from the true gradient win the lost
digits back. The proof never sees this matrix.
"""

import numpy as np

from .._model.scaled import ScaledProblem
from .._support.arrays import Floats, Indices, to_dense
from .active_set import ActiveSet
from .shortlist import dual_sizes

_MAX_CORRECTIONS = 4
_ACCURACY = 1e-11
_LARGEST_NORM = 2.0**50  # its square must fit single precision
# If half of the duals at zero are above this, lam is deep enough to select much of X.
_DEEP = 20
_LEAST_STRIP = 2048


def suits(scaled: ScaledProblem, lam: float) -> bool:
    """Guess whether the support is a large share of a tall X that single precision can square."""
    if not scaled.X.tall or scaled.norm.max() > _LARGEST_NORM:
        return False
    return bool(2 * np.count_nonzero(dual_sizes(scaled, scaled.with_y, lam) > _DEEP) > scaled.width)


def solve(scaled: ScaledProblem, lam: float) -> tuple[Indices, Floats, float]:
    """Return a support, its coefficients, and a guess at its eigenvalue: 0 if digits were lost."""
    gram, linear, everyone = _rough_gram(scaled), scaled.with_y.copy(), np.arange(scaled.width)
    solver = ActiveSet()
    solver.extend_on(scaled, everyone, gram, linear)
    solver.solve(lam)
    conditioning, last_step = 0.0, 1.0
    for _ in range(_MAX_CORRECTIONS):
        coef = solver.coef.copy()
        gradient = scaled.correlate(scaled.y - scaled.combine(everyone, coef[None]))[0]
        linear[:] = gradient + gram @ coef - (0 if scaled.ridge is None else scaled.ridge * coef)
        solver.restart(coef)
        solver.solve(lam)
        step = np.linalg.norm((solver.coef - coef) * scaled.norm) / scaled.y_norm
        # Each correction shrinks the error by about the same factor.
        if step * step <= _ACCURACY * last_step:
            conditioning = solver.conditioning()
            break
        last_step = float(step)
    support = np.flatnonzero(solver.factored)
    return support, solver.coef[support], conditioning


def _rough_gram(scaled: ScaledProblem) -> Floats:
    p = scaled.p
    gram = np.zeros((scaled.width, scaled.width))
    for rows in scaled.X.strips(p, _LEAST_STRIP):
        strip = to_dense(scaled.X.stored[rows])
        if scaled.shift is not None:
            strip = strip - scaled.shift
        if scaled.row_weight is not None:
            strip = strip * np.sqrt(scaled.row_weight[rows, None])
        strip = strip.astype(np.float32)
        gram[:p, :p] += strip.T @ strip
    np.fill_diagonal(gram[p:, p:], scaled.total)
    if scaled.ridge is not None:
        gram[np.diag_indices_from(gram)] += scaled.ridge
    return gram
