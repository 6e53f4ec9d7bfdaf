"""The one place where users' arrays, frames and sparse matrices become float64 data.

Nothing here changes its argument, and pandas, polars and SciPy are never imported for it:
an object can only be theirs if the caller has loaded them.
"""

import sys
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Floats, Mask, Matrix, MatrixLike, Names
from .results import describe

_FILL = "drop those rows or fill them in"
_ENCODE = "encode it as numbers (for example as dummy columns) or drop it"
_KINDS = {"c": "complex numbers", "U": "text", "S": "text", "T": "text", "M": "dates", "m": "times"}


def read_data(
    X: MatrixLike, y: ArrayLike, *, check_finite: bool = True
) -> tuple[Matrix, Floats, Names]:
    """Validate a design and its response; return them with the column names."""
    matrix, names = read_matrix(X, check_finite=check_finite)
    return matrix, read_per_row(y, "y", matrix.shape[0], beside=X), names


def read_matrix(
    X: MatrixLike, name: str = "X", *, check_finite: bool = True
) -> tuple[Matrix, Names]:
    """Return a contiguous array or a canonical ``csc_array``, sharing memory where possible."""
    names = _column_names(X)
    matrix: Matrix = X if _is_sparse(X) else _to_floats(X, name)
    if matrix.ndim != 2:
        remedy = "; for a single column use reshape(-1, 1)" if matrix.ndim == 1 else ""
        msg = f"{name} must have rows and columns, but has shape {matrix.shape}{remedy}."
        raise ValueError(msg)
    if 0 in matrix.shape:
        missing = "rows" if matrix.shape[0] == 0 else "columns"
        msg = f"{name} has no {missing} (shape {matrix.shape}); it needs at least one."
        raise ValueError(msg)
    if _is_sparse(matrix):
        matrix = _to_csc(matrix, name)
    elif not (matrix.flags.forc and matrix.flags.aligned):
        matrix = matrix.copy(order="K")
    if check_finite:
        require_finite(matrix, name, names)
    return matrix, names


def read_vector(values: ArrayLike, name: str, *, infinite: bool = False) -> Floats:
    """Return a fresh, finite, one-dimensional copy. A single column counts as a vector."""
    source: Any = values
    vector = _to_floats(source.toarray() if _is_sparse(source) else source, name)
    if vector.ndim == 2 and vector.shape[1] == 1:
        vector = vector[:, 0]
    if vector.ndim != 1:
        msg = f"{name} must be a vector or a single column, but has shape {vector.shape}."
        raise ValueError(msg)
    if (refused := np.isnan(vector) if infinite else ~np.isfinite(vector)).any():
        position = int(refused.argmax())
        msg = f"{name} has {_non_finite(vector[position])} at position {position}; "
        raise ValueError(msg + "drop that entry or fill it in.")
    return vector.copy()


def read_per_row(values: ArrayLike, name: str, n: int, *, beside: object = None) -> Floats:
    """Return one number for each row; a pandas index must match that of ``beside``."""
    vector = read_vector(values, name)
    if len(vector) != n:
        msg = f"{name} has {len(vector)} entries but X has {n} rows; give one for each row."
        raise ValueError(msg)
    require_same_index(values, name, beside)
    return vector


def read_per_column(
    values: ArrayLike, name: str, p: int, names: Names, *, infinite: bool = False
) -> Floats:
    """Return one number for each column; a labelled pandas Series is matched by name."""
    vector = read_vector(values, name, infinite=infinite)
    if len(vector) != p:
        msg = f"{name} has {len(vector)} entries but X has {p} columns; give one for each column."
        raise ValueError(msg)
    labels = series_labels(values)
    if names is None or labels is None or labels == names:
        return vector
    position = {text: i for i, text in enumerate(labels)}
    if len(position) < p or position.keys() != set(names):
        msg = (
            f"The labels of {name} are not the column names of X; relabel it, "
            f"or pass {name}.to_numpy() to match by position."
        )
        raise ValueError(msg)
    return vector[[position[text] for text in names]]


def read_coefficients(values: object, name: str, p: int, names: Names) -> Floats:
    """Return a coefficient for each column, from numbers, a fit or a fitted model."""
    source: Any = getattr(values, "coef_", values)
    return read_per_column(getattr(source, "coef", source), name, p, names)


def read_column_mask(values: ArrayLike, name: str, p: int, names: Names) -> Mask:
    """Return True or False for each column."""
    numbers = read_per_column(values, name, p, names)
    if not np.isin(numbers, (0, 1)).all():
        msg = f"{name} must be True, False, or one of those for each column."
        raise ValueError(msg)
    mask: Mask = numbers == 1
    return mask


def series_labels(values: object) -> Names:
    """Return the labels of a pandas Series, unless it has only the default ones."""
    index = _pandas_index(values)
    return None if index is None else _labels(index)


def require_same_index(values: object, name: str, beside: object, other: str = "X") -> None:
    """Refuse two pandas objects whose rows are labelled differently."""
    ours, theirs = _pandas_index(values), _pandas_index(beside)
    if ours is not None and theirs is not None and not ours.equals(theirs):
        msg = (
            f"{other} and {name} have different pandas indexes, so their rows may not correspond; "
            f"align them with {name}.loc[{other}.index], or pass {name}.to_numpy() to match by "
            "position."
        )
        raise ValueError(msg)


def require_finite(matrix: Matrix, name: str, names: Names) -> None:
    """Raise, naming the first column, if the matrix holds a NaN or an infinity."""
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
    found = _non_finite(matrix[row, column])
    msg = f"{name} has {found} in {describe(names, column)}, row {row}; {_FILL}."
    raise ValueError(msg)


def _non_finite(value: float) -> str:
    return "a missing value (NaN)" if np.isnan(value) else "an infinite value"


def _is(value: object, library: str, *classes: str) -> bool:
    module = sys.modules.get(library)
    return module is not None and any(isinstance(value, getattr(module, c, ())) for c in classes)


def _is_sparse(value: object) -> bool:
    return _is(value, "scipy.sparse", "sparray", "spmatrix")


def _pandas_index(value: Any) -> Any:
    return value.index if _is(value, "pandas", "DataFrame", "Series") else None


def _labels(index: Any) -> Names:
    """Return labels as text, or None if they only count from zero."""
    labels = list(index)
    counting = all(isinstance(item, int) and item == i for i, item in enumerate(labels))
    return None if counting else tuple(map(str, labels))


def _column_names(X: Any) -> Names:
    is_frame = _is(X, "pandas", "DataFrame") or _is(X, "polars", "DataFrame")
    return _labels(X.columns) if is_frame else None


def _to_csc(X: Any, name: str) -> Matrix:
    from scipy.sparse import csc_array

    if X.dtype.kind not in "biuf":
        raise _not_numeric(name, _KINDS.get(X.dtype.kind, str(X.dtype)))
    matrix = csc_array(X)
    if not (X.has_canonical_format if X.format == "csc" else matrix.has_canonical_format):
        # Duplicates add up in the matrix's own type, as they do in ``toarray``.
        matrix = matrix.copy()
        matrix.sum_duplicates()
    return matrix.astype(np.float64, copy=False)


def _to_floats(values: Any, name: str) -> Floats:
    if type(values) is np.ndarray and values.dtype == np.float64:
        return values
    if _is(values, "pandas", "DataFrame", "Series"):
        return _from_pandas(values, name)
    if _is(values, "polars", "DataFrame", "Series"):
        return _from_polars(values, name)
    if _is(values, "polars", "LazyFrame"):
        msg = f"{name} is a polars LazyFrame; call collect() on it first."
        raise TypeError(msg)
    listed = isinstance(values, list | tuple)
    if np.ma.is_masked(values) or (listed and any(map(np.ma.is_masked, values))):
        where = np.argwhere(np.ma.getmaskarray(np.ma.array(values)))[0]
        msg = f"{name} has a masked value{_place(tuple(where))}; {_FILL}."
        raise ValueError(msg)
    try:
        array = np.asarray(values)
    except ValueError:
        msg = f"{name} has rows of different lengths; give every row one value for each column."
        raise ValueError(msg) from None
    if array.dtype.kind in "biuf":
        return array.astype(np.float64, copy=False)
    if array.dtype.kind == "O" or listed:
        return _from_objects(np.array(values, dtype=object), name)
    raise _not_numeric(name, _KINDS.get(array.dtype.kind, str(array.dtype)))


def _from_objects(array: Any, name: str) -> Floats:
    for where, value in np.ndenumerate(array):
        if value is None or value is getattr(sys.modules.get("pandas"), "NA", None):
            msg = f"{name} has a missing value{_place(where)}; {_FILL}."
            raise ValueError(msg)
        if not isinstance(value, Real | Decimal | np.bool_):
            kind = _KINDS.get(np.dtype(type(value)).kind, f"a {type(value).__name__}")
            raise _not_numeric(name, kind, f" ({value!r:.40}){_place(where)}")
    floats: Floats = array.astype(np.float64)
    return floats


def _from_pandas(values: Any, name: str) -> Floats:
    frame = values.to_frame() if values.ndim == 1 else values
    names = _labels(frame.columns)
    for column, dtype in enumerate(frame.dtypes):
        if dtype.kind in "biuf":
            continue
        where = name if values.ndim == 1 else f"{name}, {describe(names, column)},"
        if str(dtype) == "category":
            raise _not_numeric(where, "categories")
        if dtype.kind != "O":
            raise _not_numeric(where, _KINDS.get(dtype.kind, str(dtype)))
        _from_objects(frame.iloc[:, column].to_numpy(dtype=object, na_value=np.nan), where)
    floats: Floats = values.to_numpy(dtype=np.float64, na_value=np.nan)
    return floats


def _from_polars(values: Any, name: str) -> Floats:
    polars = sys.modules["polars"]
    single = isinstance(values, polars.Series)
    for column, dtype in (values.to_frame() if single else values).schema.items():
        if not (dtype.is_numeric() or dtype in (polars.Boolean, polars.Null)):
            kind = "text" if dtype == polars.String else f"{dtype} values"
            raise _not_numeric(name if single else f"{name}, column {column!r},", kind)
    floats: Floats = values.cast(polars.Float64).to_numpy()
    return floats


def _place(where: tuple[int, ...]) -> str:
    if len(where) == 2:
        return f" in column {where[1]}, row {where[0]}"
    return f" at position {where[0]}" if where else ""


def _not_numeric(name: str, kind: str, place: str = "") -> TypeError:
    remedy = "pass the real part, or both parts as real data" if kind == _KINDS["c"] else _ENCODE
    return TypeError(f"{name} holds {kind}{place}, but real numbers are needed; {remedy}.")
