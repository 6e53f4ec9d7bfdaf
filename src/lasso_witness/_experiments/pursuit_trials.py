r"""Whether basis pursuit recovers a vector, decided by looking for its dual certificate.

With independent columns on the support, the truth is the only solution exactly when some :math:`v`
has :math:`X_S^\top v = z` and :math:`\|X_{S^c}^\top v\|_\infty < 1`. The vectors
:math:`X_{S^c}^\top v` fill an affine space, so the question is whether it meets an open cube.
If it only touches the cube, the truth is one solution among several, and the trial is a tie.
"""

import math

import numpy as np
from scipy.optimize import nnls

from .._model.operators import as_operator
from .._model.rounding import rounding_level
from .._support.arrays import Floats, Indices
from .._theory.restricted import DependentColumnsError, factor
from .trials import Outcome

# A best certificate within a margin of 1 is a tie. The margin is the trial's own rounding error,
# but no less than `_meets_cube` can resolve. The cap is for mixed units, where that estimate is
# far too large.
_LEAST_MARGIN, _GREATEST_MARGIN = 1e-10, 1e-6
# The active-set method needs about one step for each column; this only rules out an endless loop.
_STEPS_PER_COLUMN = 50


def pursuit_outcome(X: Floats, support: Indices, signs: Floats) -> Outcome:
    """Decide one noiseless trial."""
    try:
        basis, inverse = factor(X[:, support], support)
    except DependentColumnsError:
        return Outcome.RANK
    others = np.delete(X, support, axis=1)
    explained = basis.T @ others
    point = (signs @ inverse) @ explained
    if np.abs(point).max(initial=0.0) < 1 - _GREATEST_MARGIN:
        return Outcome.RECOVERED
    # The rank is judged on unit columns, so that it does not depend on their units.
    lengths = as_operator(others).norms()
    lengths[lengths == 0] = 1.0
    _, values, right = np.linalg.svd((others - basis @ explained) / lengths, full_matrices=False)
    condition = np.linalg.norm(inverse * as_operator(X[:, support]).norms()[:, None], axis=1).sum()
    level = 8 * rounding_level(*X.shape) * condition
    kept = values > level
    directions = np.linalg.qr((right[kept] * lengths).T)[0].T
    # Rounding moves the point, and tilts the directions along which it may cross the cube.
    shift = level * lengths.max() * np.linalg.norm(signs @ inverse)
    tilt = level / values[kept].min(initial=np.inf) * lengths.max() / lengths.min()
    error = shift + tilt * (np.linalg.norm(point) + math.sqrt(len(point)))
    margin = min(max(float(error), _LEAST_MARGIN), _GREATEST_MARGIN)
    point -= (directions @ point) @ directions
    if not _meets_cube(point, directions, 1 + margin):
        return Outcome.FALSE_INCLUSION
    return Outcome.RECOVERED if _meets_cube(point, directions, 1 - margin) else Outcome.TIE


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
    weights, _ = nnls(system, target, maxiter=_STEPS_PER_COLUMN * system.shape[1])
    return bool(np.linalg.norm(system @ weights - target) > 0.5 / math.sqrt(1 + len(point)))
