"""Tall X with a large support, where forming the Gram matrix is nearly all of the work.

Single precision forms it twice as fast, and Newton steps from the true gradient win the lost
digits back. The proof never sees this matrix.
"""

import numpy as np

from .._model.scaled import ScaledProblem
from .._support.arrays import Floats, Indices
from .active_set import ActiveSet
from .scout import dual_sizes

_MAX_CORRECTIONS = 4
_ACCURACY = 1e-11


def suits(floats: ScaledProblem, lam: float) -> bool:
    """Guess whether the support is a large share of a tall X that single precision can square."""
    if not floats.X.tall or floats.norm.max() > 2.0**50:
        return False
    return bool(np.median(dual_sizes(floats, floats.with_y.copy(), lam)) > 20)


def solve(floats: ScaledProblem, lam: float) -> tuple[Indices, Floats, float]:
    """Return a basis, its coefficients, and a guess at its conditioning: 0 if digits were lost."""
    gram, linear, everyone = _rough_gram(floats), floats.with_y.copy(), np.arange(floats.width)
    solver = ActiveSet()
    solver.extend(
        gram,
        linear,
        np.where(floats.penalty.excluded[everyone], np.inf, floats.l1_weight[everyone]),
        floats.y_norm,
    )
    solver.solve(lam)
    conditioning, last_step = 0.0, 1.0
    for _ in range(_MAX_CORRECTIONS):
        coef = solver.coef.copy()
        gradient = floats.correlate(floats.y - floats.combine(everyone, coef[None]))[0]
        linear[:] = gradient + gram @ coef - (0 if floats.ridge is None else floats.ridge * coef)
        solver.restart(coef)
        solver.solve(lam)
        step = np.linalg.norm((solver.coef - coef) * floats.norm) / floats.y_norm
        # Each correction shrinks the error by about the same factor.
        if step * step <= _ACCURACY * last_step:
            conditioning = solver.conditioning()
            break
        last_step = float(step)
    basis = np.flatnonzero(solver.factored)
    return basis, solver.coef[basis], conditioning


def _rough_gram(floats: ScaledProblem) -> Floats:
    p = floats.p
    gram = np.zeros((floats.width, floats.width))
    for rows in floats.X.strips(p, 1024):
        strip = (
            floats.X.matrix[rows] if floats.shift is None else floats.X.matrix[rows] - floats.shift
        )
        if floats.row_weight is not None:
            strip = strip * np.sqrt(floats.row_weight[rows, None])
        strip = strip.astype(np.float32)
        gram[:p, :p] += strip.T @ strip
    np.fill_diagonal(gram[p:, p:], floats.total)
    if floats.ridge is not None:
        gram[np.diag_indices_from(gram)] += floats.ridge
    return gram
