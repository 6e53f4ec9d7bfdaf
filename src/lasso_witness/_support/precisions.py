"""The one reader of a matrix that has a row and a column for each column of X."""

from typing import Any

import numpy as np

from .arrays import Floats, Names, to_dense
from .inputs import fitted_labels, stack_labelled_rows
from .labels import column_labels, locate, numbers_as_labels
from .libraries import is_pandas
from .matrices import read_square


def read_precision(values: Any, name: str, p: int, names: Names) -> Floats:
    """Return a p × p array in the order of X's columns, from numbers, a graph or a fitted model."""
    values = stack_labelled_rows(values)
    attribute = _precision_attribute(values, name)
    if attribute is None:
        labels, remedy = column_labels(values, name), f"{name}.to_numpy()"
    else:
        labels, remedy = fitted_labels(values), f"{name}.{attribute}"
        values = getattr(values, attribute)
        if labels is None and names is not None and set(names) == set(numbers_as_labels(p)):
            msg = (
                f"{name} does not record its columns, and those of X are numbers in another "
                f"order; sort the columns of X, or pass {remedy} to match by position."
            )
            raise ValueError(msg)
    if is_pandas(values) and labels == numbers_as_labels(len(values)) and values.ndim == 2:
        # If only the rows have labels of their own, they are the columns' too.
        rows = tuple(map(str, values.index))
        labels = labels if set(rows) == set(labels) else rows
    matrix, _ = read_square(values, name, symmetric=False)
    if matrix.shape[0] != p:
        msg = (
            f"{name} has shape {matrix.shape} but X has {p} columns; give it one row and one "
            "column for each."
        )
        raise ValueError(msg)
    if labels is None:
        return to_dense(matrix)
    order = np.argsort(locate(labels, name, p, names, remedy))
    return to_dense(matrix)[order[:, None], order]


def _precision_attribute(values: Any, name: str) -> str | None:
    """Say where a graph or a model keeps its precision matrix, or return None for numbers."""
    if is_pandas(values):  # its labels are attributes too
        return None
    for attribute in ("precision_", "precision"):
        if hasattr(getattr(values, attribute, None), "shape"):
            return attribute
    if hasattr(values, "fit") or hasattr(values, "edges"):
        msg = (
            f"{name} is of type {type(values).__name__} and holds no precision matrix; pass a "
            "matrix, a result of graphical_lasso, or a model after calling its fit method."
        )
        raise TypeError(msg)
    return None
