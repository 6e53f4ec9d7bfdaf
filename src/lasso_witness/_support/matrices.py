"""The one reader of square and covariance matrices.

No verdict here changes when a variable changes its units, which scales a row and a column alike.
"""

import numpy as np
from scipy.linalg import lapack

from .arrays import Floats, Matrix, MatrixLike, Names, to_dense
from .inputs import read_matrix, stack_labelled_rows
from .labels import column_labels, entry_labels, numbers_as_labels
from .results import describe

# Generous, so that a matrix computed in single precision passes.
_TOLERANCE = 1e-6
# Rounding its entries to single precision moves a matrix's eigenvalues by less than this share of
# its Frobenius norm.
_SINGLE_EPS = 2.0**-23
# A covariance is factorised as an array. One of this size takes 0.8 GB, and a few are needed.
MAX_EXPANDED_COLUMNS = 10_000
# Any correlation above 1 is refused. Clipping the absurd ones keeps their squares finite.
_LARGEST_CORRELATION = 1e100


def read_square(matrix: MatrixLike, name: str, *, symmetric: bool) -> tuple[Matrix, Names]:
    """Validate a square matrix; one that must be symmetric is made exactly so.

    Labelled rows are put in the order of the columns. A sparse matrix stays sparse.
    """
    matrix = stack_labelled_rows(matrix)
    A, names = read_matrix(matrix, name)
    if A.shape[0] != A.shape[1]:
        msg = f"{name} must be square, but has shape {A.shape}; for a design X, pass X.T @ X / n."
        raise ValueError(msg)
    order = _row_order(matrix, name)
    if order is not None:
        A = A[order]
    return (_symmetrised(A, name, names) if symmetric else A), names


def read_covariance(matrix: MatrixLike, name: str) -> tuple[Floats, Names]:
    """Validate a symmetric, positive semidefinite matrix, and return it as an array."""
    A, names = read_square(matrix, name, symmetric=True)
    p = A.shape[0]
    if p > MAX_EXPANDED_COLUMNS and not isinstance(A, np.ndarray):
        msg = (
            f"{name} is sparse with {p} columns, but a covariance is factorised as a dense array, "
            f"here of {8e-9 * p * p:.3g} GB. A sparse one may have {MAX_EXPANDED_COLUMNS} columns; "
            "pass the block of the columns that matter. To simulate a wider design, use "
            "designs.AR1(rho) or designs.Equicorrelated(rho)."
        )
        raise ValueError(msg)
    covariance = to_dense(A)
    _require_semidefinite(covariance, name, names)
    return covariance, names


def correlations(covariance: Floats) -> Floats:
    """Return a copy scaled to unit variances; a variable of variance 0 is left as it is."""
    variances = covariance.diagonal()
    deviations = np.sqrt(np.where(variances > 0, variances, 1.0))
    with np.errstate(over="ignore"):
        scaled: Floats = covariance / deviations
        scaled /= deviations[:, None]
    return scaled


def _row_order(frame: MatrixLike, name: str) -> list[int] | None:
    """Return the row that bears each column's label, or None if the rows can stay as they are."""
    rows, columns = entry_labels(frame), column_labels(frame, name)
    if rows is None or columns is None or rows == columns:
        return None
    position = {text: i for i, text in enumerate(rows)}
    if len(position) == len(rows) and position.keys() == set(columns):
        return [position[text] for text in columns]
    if numbers_as_labels(len(rows)) in (rows, columns):  # one side has only the default labels
        return None
    msg = (
        f"The row labels of {name} are not its column labels, each once, so its diagonal is "
        f"unknown; relabel it, or pass {name}.to_numpy() to match by position."
    )
    raise ValueError(msg)


def _symmetrised(A: Matrix, name: str, names: Names) -> Matrix:
    """Average a matrix with its transpose, if they differ only by rounding."""
    rows, columns = (A > A.T).nonzero()
    if len(rows) == 0:
        return A
    larger, smaller = A[rows, columns], A[columns, rows]
    roots = np.sqrt(np.abs(A.diagonal()))
    # Both measures of size have the units of the entry itself.
    size = np.maximum(roots[rows] * roots[columns], np.abs(larger))
    unequal = larger / 2 - smaller / 2 > _TOLERANCE / 2 * size
    if unequal.any():
        first = int(np.argmax(unequal))
        i, j = (int(k) if names is None else names[k] for k in (rows[first], columns[first]))
        msg = (
            f"{name} must be symmetric, but entry {i, j} is {larger[first]:.8g} and entry {j, i} "
            f"is {smaller[first]:.8g}; if that is only rounding, pass ({name} + {name}.T) / 2."
        )
        raise ValueError(msg)
    return A / 2 + A.T / 2


def _require_semidefinite(covariance: Floats, name: str, names: Names) -> None:
    variances = covariance.diagonal()
    impossible = (variances < 0) | ((variances == 0) & covariance.any(axis=0))
    if impossible.any():
        column = int(np.argmax(impossible))
        found = f"{describe(names, column)} has variance {variances[column]:g}"
        if variances[column] == 0:
            found += " but is not all zeros"
        raise _not_semidefinite(name, found)
    shifted = correlations(covariance)
    np.clip(shifted, -_LARGEST_CORRELATION, _LARGEST_CORRELATION, out=shifted)
    allowance = _TOLERANCE + _SINGLE_EPS * float(np.linalg.norm(shifted))
    np.fill_diagonal(shifted, shifted.diagonal() + allowance)
    _, failed_at = lapack.dpotrf(shifted)
    if failed_at:
        least = np.linalg.eigvalsh(shifted)[0] - allowance
        raise _not_semidefinite(name, f"its correlations have the negative eigenvalue {least:.3g}")


def _not_semidefinite(name: str, found: str) -> ValueError:
    return ValueError(
        f"{name} is not positive semidefinite: {found}. No design has this covariance; if it was "
        "rounded or estimated pair by pair, compute it from complete rows at full precision."
    )
