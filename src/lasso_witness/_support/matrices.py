"""Validation of square and covariance matrices."""

import numpy as np
from scipy.linalg import lapack

from .arrays import Floats, Matrix, MatrixLike, Names, to_dense
from .inputs import read_matrix

# Generous, so that a matrix computed in single precision passes.
_MATRIX_TOLERANCE = 1e-6


def read_square(matrix: MatrixLike, name: str, *, symmetric: bool) -> tuple[Matrix, Names]:
    """Validate a square matrix; one that must be symmetric is made exactly so."""
    A, names = read_matrix(matrix, name)
    if A.shape[0] != A.shape[1]:
        msg = f"{name} must be square, but has shape {A.shape}; for a design X, pass X.T @ X / n."
        raise ValueError(msg)
    if not symmetric:
        return A, names
    if abs(A / 2 - A.T / 2).max() > _MATRIX_TOLERANCE * abs(A).max():
        msg = f"{name} must be symmetric, but differs from its transpose; pass (A + A.T) / 2."
        raise ValueError(msg)
    return A / 2 + A.T / 2, names


def read_covariance(matrix: MatrixLike, name: str) -> tuple[Floats, Names]:
    """Validate a positive semidefinite matrix, whatever the units of its variables."""
    A, names = read_square(matrix, name, symmetric=True)
    A = to_dense(A)
    scales = np.sqrt(np.abs(A.diagonal()))
    scales[scales == 0] = 1.0
    if lapack.dpotrf(A / np.outer(scales, scales) + _MATRIX_TOLERANCE * np.eye(len(A)))[1]:
        msg = f"{name} has a negative eigenvalue; a covariance must be positive semidefinite."
        raise ValueError(msg)
    return A, names
