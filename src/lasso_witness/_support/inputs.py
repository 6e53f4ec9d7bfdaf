"""The one reader of whatever users give by row or by column. It never changes its argument.

Anything labelled is matched by label or refused; `labels` has the rules.
"""

import sys
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Floats, Indices, Mask, Matrix, MatrixLike, Names, to_dense
from .conversion import FILL_IN, to_numbers, to_reals
from .labels import (
    Labels,
    as_labels,
    as_names,
    column_labels,
    column_names,
    entry_labels,
    in_row_order,
    locate,
    numbers_as_labels,
)
from .labels import require_same_index as require_same_index
from .libraries import is_from, is_linear_operator, is_pandas, is_sparse
from .results import describe, listing
from .sparse import canonical_csc
from .streams import ArrayStream, OperatorStream, Stream

# Up to this many entries, a float64 copy takes little memory and is quicker to work with.
_COPIED_ENTRIES = 2**20


@dataclass(frozen=True, eq=False)
class NamedMatrix:
    """What `read_matrix` returned, to pass on as X so that a frame is converted only once."""

    matrix: Matrix
    names: Names


def read_data(
    X: MatrixLike, y: ArrayLike, *, check_finite: bool = True
) -> tuple[Matrix, Floats, Names]:
    """Validate a design and its response; return them with the column names."""
    matrix, names = read_matrix(X, check_finite=check_finite)
    return matrix, read_per_row(y, "y", matrix.shape[0], beside=X), names


def read_matrix(
    X: MatrixLike, name: str = "X", *, check_finite: bool = True, stream: bool = False
) -> tuple[Matrix, Names]:
    """Return a contiguous array or a canonical ``csc_array``, sharing memory where possible.

    With ``stream``, a large matrix that is mapped from a file or would have to be copied comes
    back as a `Stream`, and the names may be `PendingNames`.
    """
    if isinstance(X, NamedMatrix):
        matrix, names = X.matrix, X.names
    elif isinstance(X, Stream):
        matrix, names = X, None
    else:
        X = stack_labelled_rows(X)
        matrix, names = _to_matrix(X, name, stream), column_names(X, name, pending=stream)
    if isinstance(matrix, Stream) and not (stream and _is_large(matrix)):
        matrix = matrix.toarray()
    if check_finite:
        require_finite(matrix, name, names)
    return matrix, names


def stack_labelled_rows(X: MatrixLike) -> MatrixLike:
    """Turn a list of pandas Series into a frame, which aligns them; leave anything else alone."""
    if isinstance(X, list | tuple) and X and is_from(X[0], "pandas", "Series"):
        return sys.modules["pandas"].DataFrame(list(X))
    return X


def read_vector(values: ArrayLike, name: str, *, infinite: bool = False) -> Floats:
    """Return a fresh, finite, one-dimensional copy. A single column counts as a vector."""
    given = to_numbers(values, name)
    if given.ndim == 2 and given.shape[1] == 1:
        given = to_dense(given)[:, 0]
    if given.ndim != 1:
        msg = f"{name} must be a vector or a single column, but has shape {given.shape}."
        if name == "y" and given.ndim == 2 and given.shape[0] > 1:
            msg += " To fit several responses together, call lasso with multitask=True."
        raise ValueError(msg)
    vector = to_dense(given)
    if (refused := np.isnan(vector) if infinite else ~np.isfinite(vector)).any():
        position = int(refused.argmax())
        msg = f"{name} has {_non_finite(vector[position])} at position {position}; "
        raise ValueError(msg + "drop that entry or fill it in.")
    return vector.astype(np.float64)


def read_per_row(values: ArrayLike, name: str, n: int, *, beside: object = None) -> Floats:
    """Return one number for each row; labels must match the pandas index of ``beside``."""
    vector = read_vector(in_row_order(values, name, beside), name)
    _require_length(vector, name, n, "row")
    require_same_index(values, name, beside)
    return vector


def read_row_groups(values: ArrayLike, name: str, n: int, *, beside: object = None) -> Any:
    """Return an array with one label of any kind for each row."""
    groups = np.asarray(in_row_order(values, name, beside))
    _require_length(np.atleast_1d(groups), name, n, "row")
    require_same_index(values, name, beside)
    return groups


def read_per_column(
    values: ArrayLike, name: str, p: int, names: Names, *, infinite: bool = False, of: str = "X"
) -> Floats:
    """Return one number for each column of ``of``. Labelled values must cover every column."""
    vector, columns = read_labelled(values, name, p, names, infinite=infinite, of=of)
    if columns is not None and len(columns) < p:
        missing = listing(names, np.setdiff1d(np.arange(p), columns).tolist())
        msg = f"{name} has no entry for these columns of {of}: {missing}; give one for each column."
        raise ValueError(msg)
    return _spread(vector, columns, name, p, of)


def read_coefficients(values: object, name: str, p: int, names: Names) -> Floats:
    """Return a coefficient for each column, from numbers, a fit or a fitted model.

    Labelled coefficients may leave out their zeros.
    """
    attribute = coefficient_attribute(values, name)
    if attribute is None:
        return _spread(*read_labelled(values, name, p, names), name, p)
    vector, labels = read_own_coefficients(values, name), fitted_labels(values)
    remedy = f"{name}.{attribute}"
    if labels is None and names is not None and set(names) == set(numbers_as_labels(p)):
        msg = (
            f"{name} does not record its columns, and those of X are numbers in another order; "
            f"sort the columns of X, or pass {remedy} to match by position."
        )
        raise ValueError(msg)
    columns = None if labels is None else locate(labels, name, p, names, remedy)
    return _spread(vector, columns, name, p)


def read_own_coefficients(values: Any, name: str) -> Floats:
    """Return the coefficients of a fit, a model or a vector in their own order, with no X."""
    attribute = coefficient_attribute(values, name)
    if attribute is None:
        return read_vector(values, name)
    coef = getattr(values, attribute)
    # A classifier of two classes keeps its coefficients as one row.
    one_row = coef.ndim == 2 and coef.shape[0] == 1
    return read_vector(coef.T if one_row else coef, f"{name}.{attribute}")


def read_column_mask(values: ArrayLike, name: str, p: int, names: Names) -> Mask:
    """Return True or False for each column. Labelled values may leave out those that are False."""
    numbers = _spread(*read_labelled(values, name, p, names), name, p)
    if not np.isin(numbers, (0, 1)).all():
        msg = f"{name} must be True, False, or one of those for each column."
        raise ValueError(msg)
    mask: Mask = numbers == 1
    return mask


def read_labelled(
    values: Any, name: str, p: int, names: Names, *, infinite: bool = False, of: str = "X"
) -> tuple[Floats, Indices | None]:
    """Return some numbers, and the column that each one's label names if they have labels.

    The labels are a dict's keys, a Series' index, or those along a frame of one row or one column.
    """
    labels, remedy = entry_labels(values), f"{name}.to_numpy()"
    if isinstance(values, Mapping):
        values, remedy = list(values.values()), "a list"
    elif (header := column_labels(values, name)) is not None:
        remedy = f"numpy.ravel({name})"
        if _is_one_row(values, name, header, p, names):
            labels, values = header, to_dense(to_numbers(values, name))[0]
    vector = read_vector(values, name, infinite=infinite)
    return vector, None if labels is None else locate(labels, name, p, names, remedy, of)


def own_names(values: object) -> Names:
    """Return the labels of a Series or a fit, unless they only count from zero."""
    return as_names(entry_labels(values) if is_pandas(values) else fitted_labels(values))


def require_finite(matrix: Matrix, name: str, names: Names) -> None:
    """Raise, naming the first column, if the matrix holds a NaN or an infinity."""
    if isinstance(matrix, Stream):
        _require_finite_tiles(matrix, name, names)
        return
    dense = isinstance(matrix, np.ndarray)
    values = matrix if dense else matrix.data
    # The extremes show any NaN or infinity without a mask as large as the matrix.
    if np.isfinite(values.min(initial=0.0)) and np.isfinite(values.max(initial=0.0)):
        return
    if dense:
        column = int(np.argmin(np.isfinite(matrix).all(axis=0)))
        row = int(np.argmin(np.isfinite(matrix[:, column])))
    else:
        entry = np.argmin(np.isfinite(values))
        column = int(np.searchsorted(matrix.indptr, entry, side="right")) - 1
        row = int(matrix.indices[entry])
    _refuse_entry(matrix[row, column], row, column, name, names)


def _require_finite_tiles(matrix: Stream, name: str, names: Names) -> None:
    faults = []
    for rows, columns, tile in matrix.tiles():
        if not (finite := np.isfinite(tile)).all():
            column, row = np.argwhere(~finite.T)[0].tolist()
            faults.append((columns.start + column, rows.start + row, tile[row, column]))
    if faults:
        column, row, value = min(faults)
        _refuse_entry(value, row, column, name, names)


def _refuse_entry(value: float, row: int, column: int, name: str, names: Names) -> NoReturn:
    msg = f"{name} has {_non_finite(value)} in {describe(names, column)}, row {row}; {FILL_IN}."
    raise ValueError(msg)


def _non_finite(value: float) -> str:
    return "a missing value (NaN)" if np.isnan(value) else "an infinite value"


def _is_large(matrix: Matrix) -> bool:
    return bool(matrix.shape[0] * matrix.shape[1] > _COPIED_ENTRIES)


def _to_matrix(X: MatrixLike, name: str, stream: bool) -> Matrix:
    matrix = OperatorStream(X, name) if is_linear_operator(X) else to_reals(X, name)
    if matrix.ndim != 2:
        remedy = ""
        if matrix.ndim == 1:
            method = "to_frame()" if hasattr(X, "to_frame") else "reshape(-1, 1)"
            remedy = f"; for a single column use {method}"
        msg = f"{name} must have rows and columns, but has shape {matrix.shape}{remedy}."
        raise ValueError(msg)
    if 0 in matrix.shape:
        missing = "rows" if matrix.shape[0] == 0 else "columns"
        msg = f"{name} has no {missing} (shape {matrix.shape}); it needs at least one."
        raise ValueError(msg)
    if is_sparse(matrix):
        return canonical_csc(matrix)
    if isinstance(matrix, Stream):
        return matrix
    if stream and _is_large(matrix) and (matrix.dtype != np.float64 or isinstance(X, np.memmap)):
        return ArrayStream(matrix)
    matrix = matrix.astype(np.float64, copy=False)
    return matrix if matrix.flags.forc and matrix.flags.aligned else matrix.copy(order="K")


def _require_length(vector: Any, name: str, length: int, unit: str, of: str = "X") -> None:
    if len(vector) != length:
        msg = f"{name} has {len(vector)} entries but {of} has {length} {unit}s; "
        raise ValueError(msg + f"give one for each {unit}.")


def _spread(vector: Floats, columns: Indices | None, name: str, p: int, of: str = "X") -> Floats:
    """Put each number in its column, with zeros in the columns that no label names."""
    if columns is None:
        _require_length(vector, name, p, "column", of)
        return vector
    full = np.zeros(p)
    full[columns] = vector
    return full


def _is_one_row(frame: Any, name: str, header: Labels, p: int, names: Names) -> bool:
    """Tell a frame that holds a vector in its one row from one that holds it in its one column."""
    if len(frame) != 1 and len(header) != 1:
        msg = (
            f"{name} is a frame of shape {frame.shape}, but one number for each column is needed; "
            "pass one row of it, or dict(zip(labels, numbers)) from two of its columns."
        )
        raise ValueError(msg)
    if len(frame) != 1 or len(header) != 1:
        return len(frame) == 1
    known = numbers_as_labels(p) if names is None else names
    index = entry_labels(frame) or header
    if index != header and index[0] in known and header[0] in known:
        msg = (
            f"{name} is a frame with one entry, whose row and column labels name different "
            "columns; pass a dict or a Series."
        )
        raise ValueError(msg)
    return header[0] in known


def coefficient_attribute(values: Any, name: str) -> str | None:
    """Say where a fit or a model keeps its coefficients, or return None for plain numbers."""
    if is_pandas(values):  # its labels are attributes too
        return None
    for attribute in ("coef_", "coef"):
        if hasattr(getattr(values, attribute, None), "shape"):
            return attribute
    if hasattr(values, "coefs"):
        remedy = f"{name}.at(lam)" if hasattr(values, "at") else f"{name}[i]"
        advice = f"has coefficients for many penalties; pass those for one, {remedy}"
    elif hasattr(values, "named_steps"):
        advice = f"may change the columns; pass {name}[-1], and {name}[:-1].transform(X) as X"
    elif hasattr(values, "best_estimator_"):
        advice = f"holds many models; pass {name}.best_estimator_"
    elif hasattr(values, "fit"):
        advice = "has no coef_; pass a linear model, after calling its fit method"
    else:
        return None
    msg = f"{name} is of type {type(values).__name__}, which {advice}."
    raise TypeError(msg)


def fitted_labels(model: object) -> Labels | None:
    """Return the columns that a fit, one of our estimators or scikit-learn's was fitted to."""
    for attribute in ("feature_names", "_column_labels", "feature_names_in_"):
        labels = getattr(model, attribute, None)
        if labels is not None and len(labels):
            return as_labels(labels)
    return None
