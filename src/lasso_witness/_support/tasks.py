"""Read a response, an offset or coefficients that have a column for each task."""

from typing import Any

import numpy as np

from .arrays import Floats, Matrix, Names, to_dense
from .inputs import coefficient_attribute, fitted_labels, read_matrix, read_per_row
from .labels import as_names, column_labels, entry_labels, locate, require_same_index
from .libraries import is_pandas
from .memory import require_memory


def read_tasks(y: Any, n: int, beside: object) -> tuple[Floats, Names]:
    """Return a fresh copy of a response of shape (n, q), and the names of its columns."""
    matrix, names = read_matrix(y, "y")
    _require_rows(matrix, "y", n)
    require_same_index(y, "y", beside)
    # y is held dense with a scaled copy, and the coefficients with their duals.
    p, q = getattr(beside, "shape", (0,))[-1], matrix.shape[1]
    require_memory(2 * (n + p) * q, f"A fit of {q} responses", "fit fewer at a time")
    return to_dense(matrix).copy(), names


def read_task_offset(offset: Any, shape: tuple[int, ...], tasks: Names, beside: object) -> Floats:
    """Return an offset for each row and task. A vector serves all the tasks."""
    if np.ndim(offset) < 2 and column_labels(offset, "offset") is None:
        shared = read_per_row(offset, "offset", shape[0], beside=beside)
        return np.repeat(shared[:, None], shape[1], axis=1)
    matrix, _ = read_matrix(offset, "offset")
    _require_rows(matrix, "offset", shape[0])
    require_same_index(offset, "offset", beside)
    return _in_task_order(matrix, column_labels(offset, "offset"), "offset", shape[1], tasks)


def read_task_coefficients(
    values: Any, name: str, shape: tuple[int, int], names: Names, tasks: Names
) -> Floats:
    """Return coefficients of shape (p, q), from numbers, a frame, a fit or a fitted model."""
    attribute, (p, q) = coefficient_attribute(values, name), shape
    if attribute is None:
        rows = entry_labels(values) if is_pandas(values) else None
        given, header = values, column_labels(values, name)
    else:
        rows = fitted_labels(values)
        header = getattr(values, "task_names" if attribute == "coef" else "_task_names", None)
        given = getattr(values, attribute)
        given = given.T if attribute == "coef_" else given  # scikit-learn has a row for each task
    matrix, _ = read_matrix(given, name)
    if rows is None and matrix.shape[0] != p:
        msg = (
            f"{name} has shape {matrix.shape}, but with multitask it needs {shape}: a row for "
            "each column of X. scikit-learn's coef_ is the transpose of that."
        )
        raise ValueError(msg)
    coef, remedy = np.zeros(shape), f"numpy.asarray({name})"
    places = slice(p) if rows is None else locate(rows, name, p, names, remedy)
    coef[places] = _in_task_order(matrix, header, name, q, tasks)
    return coef


def _in_task_order(matrix: Matrix, labels: Names, name: str, q: int, tasks: Names) -> Floats:
    if matrix.shape[1] != q:
        msg = f"{name} has {matrix.shape[1]} columns but y has {q}; give one for each task."
        raise ValueError(msg)
    if labels is None or as_names(labels) == tasks:
        return to_dense(matrix).copy()
    places = locate(labels, name, q, tasks, f"numpy.asarray({name})", of="y")
    return to_dense(matrix)[:, np.argsort(places)]


def _require_rows(matrix: Any, name: str, n: int) -> None:
    if matrix.shape[0] != n:
        msg = f"{name} has {matrix.shape[0]} rows but X has {n}; give one row for each row of X."
        raise ValueError(msg)
