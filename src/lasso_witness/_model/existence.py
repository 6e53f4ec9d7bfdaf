"""Refuse a logistic or Poisson problem that has no minimiser.

The penalty bounds every coefficient that pays it, so only the unpenalised ones can run off. There
is no minimiser exactly when they have a direction along which no row's loss ever rises and some
row's loss falls. Floating point looks for one, and it counts only once exact arithmetic confirms
it, so a problem that has a minimiser is never refused.
"""

from typing import TYPE_CHECKING, Any

import numpy as np
import scipy

from .._support.arrays import Floats, Indices, Mask, Matrix, to_dense
from .._support.results import describe, listing
from .checked_loss import weighted_gram
from .losses import Logistic, Poisson

if TYPE_CHECKING:
    from .problem import Problem

# Newton's method settles in a handful of steps if it has somewhere to go.
_NEWTON_STEPS = 12
# Below this pivot, on a unit diagonal, a Gram matrix may have lost the direction that is sought.
_LEAST_PIVOT = 1e-4
# A row of length 1 that is this close to the span of others adds no equation to theirs.
_DEPENDENT = 1e-9


def require_minimiser(problem: "Problem") -> None:
    """Raise, with the reason, if the objective keeps falling along some direction."""
    # A subclass is the same function as long as it keeps the value.
    value = getattr(type(problem.loss), "value", None)
    if value not in (Logistic.value, Poisson.value) or not len(problem.penalty.unpenalised):
        return
    logistic, options = value is Logistic.value, problem.options
    weights = options.sample_weight
    rows = np.arange(problem.n) if weights is None else np.flatnonzero(weights)
    positive = problem.y[rows] > 0
    where = "" if len(rows) == problem.n else " in the rows of positive sample_weight"
    if options.intercept and (not positive.any() or (logistic and positive.all())):
        found, remedy = f"is all zeros{where}", "add rows with a positive count"
        if logistic:
            label = (problem.classes or (0, 1))[int(positive[0])]
            found, remedy = f"has one class, {label!r}{where}", "add rows of the other class"
        msg = f"y {found}, so the intercept runs off to infinity and there is no minimiser; "
        raise ValueError(msg + remedy + ".")
    columns = problem.penalty.unpenalised
    if options.ridge or np.all(columns == problem.p):
        return

    # Each row's loss falls as sign·prediction rises. A positive count allows no move either way,
    # so its row appears with both signs.
    signs = np.where(positive, 1.0, -1.0)
    if not logistic:
        rows, signs = np.append(rows, rows[positive]), np.append(signs, -signs[positive])
    moved = _escape(problem, columns, rows, signs)
    if moved is not None:
        raise ValueError(_explain(problem, moved, logistic=logistic))


def _escape(problem: "Problem", columns: Indices, rows: Indices, signs: Floats) -> Indices | None:
    """Return the columns that a confirmed direction moves, or None."""
    block = problem.scaled.gather(columns)[:, rows] * signs
    sizes = to_dense(abs(block).max(axis=1)).ravel()
    sizes[sizes == 0] = 1.0
    margins = (block * (1 / sizes)[:, None]).T
    if _is_balanced(margins):
        return None
    held = problem.penalty.lowest(columns) == 0
    direction = _sparsest_direction(margins, held, columns != problem.p)
    if direction is None:
        return None
    # Centring mixes the intercept into every column, so it stays even where it does not move.
    used = np.flatnonzero((direction != 0) | (columns == problem.p))
    margins = to_dense(margins @ scipy.sparse.eye_array(len(columns), format="csc")[:, used])
    boundary = _boundary_rows(margins, direction[used])
    return _confirm(problem, columns[used], rows, signs, boundary)


def _is_balanced(margins: Matrix) -> bool:
    """Say whether positive weights make the rows sum to zero, which rules out any direction.

    A Newton step for the logistic loss predicts the weights at which its gradient vanishes. They
    are soon positive on ordinary data, which therefore need no linear program.
    """
    n, k = margins.shape
    reached = np.zeros(n)
    for _ in range(_NEWTON_STEPS if k < n else 0):
        weights = scipy.special.expit(-reached)
        gram = weighted_gram(margins, weights * (1 - weights))
        factor, failed = scipy.linalg.lapack.dpotrf(gram)
        if failed or np.any(factor.diagonal() <= _LEAST_PIVOT * np.sqrt(gram.diagonal())):
            break
        step = margins @ scipy.linalg.cho_solve((factor, False), weights @ margins / n)
        if np.max((1 - weights) * step) < 1 / 2:
            return True
        reached += step
    return False


def _sparsest_direction(margins: Matrix, held: Mask, costly: Mask) -> Floats | None:
    """Minimise the ℓ1 norm of a direction whose margins are at least 0, and 1 on average."""
    margins = scipy.sparse.csr_array(margins)
    both_ways = scipy.sparse.hstack([margins, -margins[:, ~held]], format="csr")
    found = scipy.optimize.linprog(
        np.append(costly, costly[~held]).astype(np.float64),
        A_ub=-both_ways,
        b_ub=np.zeros(margins.shape[0]),
        A_eq=both_ways.sum(axis=0)[None],
        b_eq=[margins.shape[0]],
        method="highs-ds",
    )
    if not found.success:
        return None
    direction: Floats = found.x[: len(held)]
    direction[~held] -= found.x[len(held) :]
    return direction


def _boundary_rows(margins: Floats, direction: Floats) -> list[int]:
    """Pick independent rows that fix an edge of the cone of directions, by having no margin there.

    The direction moves onto the nearest such face, and stays on it, until only its length is free.
    """
    lengths = np.linalg.norm(margins, axis=1, keepdims=True)
    rest, picked = margins / np.where(lengths > 0, lengths, 1.0), []
    for _ in range(len(direction) - 1):
        direction = direction / np.linalg.norm(direction)
        lengths = np.linalg.norm(rest, axis=1)
        rows = np.flatnonzero(lengths > _DEPENDENT)
        row = int(rows[np.argmin(rest[rows] @ direction / lengths[rows])])
        normal = rest[row] / lengths[row]
        direction = direction - normal * (normal @ direction)
        rest -= np.outer(rest @ normal, normal)
        if np.abs(rest @ direction).max() <= _DEPENDENT:  # the columns are dependent
            break
        picked.append(row)
    return picked


def _confirm(
    problem: "Problem", columns: Indices, rows: Indices, signs: Floats, boundary: list[int]
) -> Indices | None:
    """Solve exactly for a direction with no margin in the boundary rows, and check every row."""
    from flint import fmpq, fmpq_mat, fmpz_mat  # few problems get this far

    entries = to_dense(problem.X.gather(columns, np.zeros(problem.p))).T[rows] * signs[:, None]

    def in_integers(part: Floats) -> Any:
        fractions = [fmpq(*entry.as_integer_ratio()) for entry in part.ravel().tolist()]
        return fmpq_mat(len(part), len(columns), fractions).numer_denom()[0]

    null_space, nullity = in_integers(entries[boundary]).nullspace()
    every_row, held = in_integers(np.unique(entries, axis=0)), problem.penalty.lowest(columns) == 0
    for vector in null_space.transpose().tolist()[:nullity]:
        for direction in (np.array(vector, dtype=object), -np.array(vector, dtype=object)):
            margins = (every_row * fmpz_mat(direction[:, None].tolist())).entries()
            if min(margins) >= 0 < max(margins) and np.all(direction[held] >= 0):
                moved: Indices = columns[direction != 0]
                return moved
    return None


def _explain(problem: "Problem", moved: Indices, *, logistic: bool) -> str:
    real = moved[moved != problem.p].tolist()
    subject, those = f"{describe(problem.names, real[0])} separates", "that column"
    if len(real) > 1:
        subject, those = f"columns {listing(problem.names, real)} separate", "those columns"
    what = "the classes, in some rows or in all" if logistic else "some zero counts from the rest"
    return (
        f"The unpenalised {subject} {what}, so the loss keeps falling as the coefficients grow and "
        f"there is no minimiser; give {those} a positive penalty_weight, or set ridge above 0."
    )
