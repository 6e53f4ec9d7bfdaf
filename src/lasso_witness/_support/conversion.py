"""Lists, arrays and frames as float64 numbers, with errors that name what is not a number."""

import sys
from collections.abc import Mapping, Set
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import scipy

from .arrays import Floats, Matrix
from .labels import as_labels, as_names
from .libraries import as_frame, is_pandas, is_sparse
from .results import describe

FILL_IN = "drop those rows or fill them in"
_ENCODE = "encode it as numbers (for example as dummy columns) or drop it"
_CLASSIFY = (
    "encode it as numbers or, if it holds two classes, use lasso with loss=losses.Logistic(), or "
    "estimators.LogisticLasso"
)
_KINDS = {"c": "complex numbers", "U": "text", "S": "text", "T": "text", "M": "dates", "m": "times"}
_REAL_KINDS = "biuf"
# Listing a frame's types costs a small fit a tenth of its time. Up to this many entries, little is
# lost by converting first, which may show that there is no need to.
_SMALL_FRAME = 2**13
_PLAIN_TYPES = {"Boolean", "Float32"} | {
    f"{kind}{bits}" for kind in ("Int", "UInt") for bits in (8, 16, 32, 64)
}


def to_numbers(values: Any, name: str) -> Matrix:
    """Return a float64 array of any shape, or a real sparse matrix if the values are sparse."""
    if type(values) is np.ndarray and values.dtype == np.float64:
        return values
    numbers = to_reals(values, name)
    return numbers if is_sparse(numbers) else numbers.astype(np.float64, copy=False)


def to_reals(values: Any, name: str) -> Any:
    """Do as `to_numbers`, but leave numbers that share one real type in that type."""
    if type(values) is np.ndarray and values.dtype.kind in _REAL_KINDS:
        return values
    if is_sparse(values):
        _require_real(values.dtype, name)
        return values
    if is_pandas(values):
        return _from_pandas(values, name)
    frame = as_frame(values, name)
    return _from_array(values, name) if frame is None else _from_narwhals(frame, name)


def _from_array(values: Any, name: str) -> Any:
    listed = isinstance(values, list | tuple)
    if np.ma.is_masked(values) or (listed and any(map(np.ma.is_masked, values))):
        where = np.argwhere(np.ma.getmaskarray(np.ma.array(values)))[0]
        msg = f"{name} has a masked value{_place(tuple(where))}; {FILL_IN}."
        raise ValueError(msg)
    try:
        array = np.asarray(values)
    except ValueError:
        msg = f"{name} has rows of different lengths; give every row one value for each column."
        raise ValueError(msg) from None
    if array.dtype.kind in _REAL_KINDS:
        return array
    if array.ndim == 0 and not isinstance(array[()], Real | Decimal):
        raise _not_an_array(values, name)
    if not listed and array.dtype.kind != "O":
        _require_real(array.dtype, name)
    return _from_objects(np.array(values, dtype=object), name)


def _from_objects(array: Any, name: str) -> Floats:
    for where, value in np.ndenumerate(array):
        if value is None or value is getattr(sys.modules.get("pandas"), "NA", None):
            msg = f"{name} has a missing value{_place(where)}; {FILL_IN}."
            raise ValueError(msg)
        if isinstance(value, Mapping):
            msg = f"{name} holds a dict{_place(where)}; make a data frame of its rows first."
            raise TypeError(msg)
        if not isinstance(value, Real | Decimal | np.bool_):
            kind = _KINDS.get(np.dtype(type(value)).kind, f"a {type(value).__name__}")
            raise _not_numeric(name, kind, f" ({value!r:.40}){_place(where)}")
    floats: Floats = array.astype(np.float64)
    return floats


def _from_pandas(values: Any, name: str) -> Matrix:
    shape = values.shape
    small = len(shape) == 2 and shape[1] > 1 and 0 < shape[0] * shape[1] <= _SMALL_FRAME
    early = values.to_numpy() if small else None
    # pandas hands out its own data read-only, and only a plain array holds several real columns.
    if early is not None and not early.flags.writeable and _is_plain(early.dtype):
        return early
    dtypes = [values.dtype] if values.ndim == 1 else values.dtypes.tolist()
    # Nearly always every type is the same object, which is far quicker to count than to hash.
    distinct = dtypes[:1] if dtypes and dtypes.count(dtypes[0]) == len(dtypes) else set(dtypes)
    if all(map(_is_plain, distinct)):
        wanted = dtypes[0] if len(distinct) == 1 else np.float64
        return early if early is not None and early.dtype == wanted else values.to_numpy(wanted)
    frame = values.to_frame() if values.ndim == 1 else values
    names = as_names(as_labels(frame.columns))
    for column, dtype in enumerate(dtypes):
        if dtype.kind in _REAL_KINDS:
            continue
        where = name if values.ndim == 1 else f"{name}, {describe(names, column)},"
        if str(dtype) == "category":
            raise _not_numeric(where, "categories")
        if dtype.kind != "O":
            _require_real(dtype, where)
        _from_objects(frame.iloc[:, column].to_numpy(dtype=object, na_value=np.nan), where)
    if values.ndim == 2 and 2 * sum(map(_leaves_out_zeros, dtypes)) >= len(dtypes):
        return _from_sparse_columns(frame)
    return values.to_numpy(dtype=np.float64, na_value=np.nan)


def _is_plain(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in _REAL_KINDS


def _leaves_out_zeros(dtype: Any) -> bool:
    fill = getattr(dtype, "fill_value", None)
    return isinstance(fill, Real | np.bool_) and bool(fill == 0)


def _from_sparse_columns(frame: Any) -> Matrix:
    """Build a CSC matrix from a pandas frame, some of whose columns may be dense."""
    rows, entries = [], []
    for _, column in frame.items():
        if _leaves_out_zeros(column.dtype):
            rows.append(column.array.sp_index.indices)
            entries.append(column.array.sp_values)
        else:
            dense = column.to_numpy(dtype=np.float64, na_value=np.nan)
            rows.append(np.flatnonzero(dense))
            entries.append(dense[rows[-1]])
    starts = np.cumsum([0, *map(len, rows)])
    stored = np.concatenate(entries, dtype=np.float64, casting="unsafe")
    return scipy.sparse.csc_array((stored, np.concatenate(rows), starts), shape=frame.shape)


def _from_narwhals(values: Any, name: str) -> Any:
    narwhals = sys.modules["narwhals"]
    single = isinstance(values, narwhals.Series)
    frame = values.to_frame() if single else values
    if 0 in frame.shape:
        return np.empty(values.shape)
    schema = _distinct_schema(frame)
    for column, dtype in schema.items():
        # A column of nothing but nulls has an unknown type, and is reported as missing values.
        if not (dtype.is_numeric() or dtype in (narwhals.Boolean, narwhals.Unknown)):
            kind = "text" if dtype == narwhals.String else f"{dtype} values"
            raise _not_numeric(name if single else f"{name}, column {column!r},", kind)
    all_floats = all(dtype == narwhals.Float64 for dtype in schema.values())
    if not frame.implementation.is_pyarrow():
        as_it_is = all_floats or _has_one_plain_type(frame, schema)
        array = (
            frame if as_it_is else frame.select(narwhals.all().cast(narwhals.Float64))
        ).to_numpy()
    elif all_floats:
        (batch,) = frame.to_native().combine_chunks().to_batches()
        array = batch.to_tensor(null_to_nan=True, row_major=False).to_numpy()
    else:
        array = frame.to_numpy()  # Arrow's own cast refuses to round a large integer
    numbers = _from_array(array, name)
    return numbers[:, 0] if single else numbers


def _has_one_plain_type(frame: Any, schema: Any) -> bool:
    """Say whether the columns share a type that NumPy has too, and have no nulls."""
    if len(schema) != 1 or str(schema.dtypes()[0]) not in _PLAIN_TYPES:
        return False
    return not frame.null_count().to_numpy().any()


def _distinct_schema(frame: Any) -> Any:
    """Return the schema of the first column of each type, as narwhals is slow on a wide frame."""
    native = frame.to_native()
    types = native.schema.types if frame.implementation.is_pyarrow() else native.dtypes
    first: dict[object, int] = {}
    for column, dtype in enumerate(types):
        first.setdefault(dtype, column)
    return frame[:, list(first.values())].schema


def _require_real(dtype: Any, name: str) -> None:
    if dtype.kind not in _REAL_KINDS:
        raise _not_numeric(name, _KINDS.get(dtype.kind, str(dtype)))


def _place(where: tuple[int, ...]) -> str:
    if len(where) == 2:
        return f" in column {where[1]}, row {where[0]}"
    return f" at position {where[0]}" if where else ""


def _not_numeric(name: str, kind: str, place: str = "") -> TypeError:
    remedy = _CLASSIFY if name == "y" else _ENCODE
    if kind == _KINDS["c"]:
        remedy = "pass the real part, or both parts as real data"
    return TypeError(f"{name} holds {kind}{place}, but real numbers are needed; {remedy}.")


def _not_an_array(value: object, name: str) -> TypeError:
    """Explain what to pass in place of one object that holds no array of numbers."""
    remedy = "pass a list, an array or a data frame"
    if isinstance(value, Mapping):
        remedy = f"pass pandas.DataFrame({name}) for a table, or list({name}.values()) for a vector"
    elif isinstance(value, Set):
        remedy = "a set has no order, so pass a list"
    elif isinstance(value, str):
        remedy = "pass the values themselves, not the name of a column or a file"
    elif np.iterable(value) and not hasattr(value, "coefs") and not hasattr(value, "fit"):
        remedy = f"pass list({name})"
    elif hasattr(value, "coef") or hasattr(value, "coef_"):
        remedy = f"for its coefficients, pass {name}.coef{'_' if hasattr(value, 'coef_') else ''}"
    found = "None" if value is None else f"of type {type(value).__name__}"
    return TypeError(f"{name} is {found}, but an array of real numbers is needed; {remedy}.")
