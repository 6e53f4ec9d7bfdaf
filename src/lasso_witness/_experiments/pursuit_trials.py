r"""Whether basis pursuit recovers a vector, decided by looking for its dual certificate.

With independent columns on the support, the truth is the only solution exactly when some :math:`v`
has :math:`X_S^\top v = z` and :math:`\|X_{S^c}^\top v\|_\infty < 1`. The vectors
:math:`X_{S^c}^\top v` fill an affine space, so the question is whether it meets an open cube.
"""

import math

import numpy as np
from scipy.optimize import nnls

from .._model.operators import as_operator
from .._model.rounding import rounding_level
from .._support.arrays import Floats, Indices
from .._theory.restricted import DependentColumnsError, factor
from .trials import Outcome

# A best certificate within this of 1 is a tie. Rounding is far below it, sampling error far above.
_TIE = 1e-6


def pursuit_outcome(X: Floats, support: Indices, signs: Floats) -> Outcome:
    """Decide one noiseless trial."""
    try:
        basis, inverse = factor(X[:, support], support)
    except DependentColumnsError:
        return Outcome.RANK
    others = np.delete(X, support, axis=1)
    explained = basis.T @ others
    point = (signs @ inverse) @ explained
    if np.abs(point).max(initial=0.0) < 1 - _TIE:
        return Outcome.RECOVERED
    # The rank is judged on unit columns, so that it does not depend on their units.
    lengths = as_operator(others).norms()
    unexplained = (others - basis @ explained) / np.where(lengths > 0, lengths, 1.0)
    _, values, right = np.linalg.svd(unexplained, full_matrices=False)
    condition = np.linalg.norm(inverse * as_operator(X[:, support]).norms()[:, None], axis=1).sum()
    kept = values > 8 * rounding_level(*X.shape) * condition
    directions = np.linalg.qr((right[kept] * lengths).T)[0].T
    point -= (directions @ point) @ directions
    if not _meets_cube(point, directions, 1 + _TIE):
        return Outcome.FALSE_INCLUSION
    return Outcome.RECOVERED if _meets_cube(point, directions, 1 - _TIE) else Outcome.TIE


def _meets_cube(point: Floats, directions: Floats, half_side: float) -> bool:
    """Say whether ``point + u @ directions`` can lie in the cube; the rows are orthonormal.

    This is least-distance programming. The non-negative least-squares residual below is 0 if no
    ``u`` exists, and otherwise ``1/√(1 + ‖u‖²)`` for the shortest one. ``point`` is orthogonal to
    the rows, so that ``u`` is no longer than the cube's half diagonal: the two cases are far apart.
    """
    stacked = np.vstack([directions, point])
    system = np.hstack([stacked, -stacked])
    system[-1] -= half_side
    target = np.append(np.zeros(len(directions)), 1.0)
    weights, _ = nnls(system, target, maxiter=50 * system.shape[1])
    return bool(np.linalg.norm(system @ weights - target) > 0.5 / math.sqrt(1 + len(point)))
