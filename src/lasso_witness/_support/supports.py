"""Validation of a set of columns given by the user."""

from collections.abc import Mapping, Set
from numbers import Integral
from typing import Any

import numpy as np

from .arrays import Indices, Names
from .inputs import read_column_mask
from .labels import as_labels, column_labels, entry_labels, locate
from .libraries import as_frame, is_from
from .results import describe, listing


def read_support(support: Any, p: int, names: Names, source: str = "support") -> Indices:
    """Return indices in the order given, from indices, column names or a boolean mask."""
    items = _listed(support, source)
    labelled = entry_labels(support) is not None or column_labels(support, source) is not None
    switches = all(isinstance(item, bool | np.bool_) for item in items)
    if isinstance(support, Mapping) or (switches and items and (labelled or len(items) == p)):
        return np.flatnonzero(read_column_mask(support, source, p, names))
    if labelled and any(isinstance(item, float) for item in items):
        msg = f"{source} holds labelled numbers, not columns; for coefficients, pass coef != 0."
        raise TypeError(msg)
    if is_from(support, "pandas", "Index") and _are_names(items, names):
        columns = locate(as_labels(items), source, p, names, "an array of column numbers")
    else:
        columns = np.array([_read_column(item, p, names, source) for item in items], dtype=np.intp)
        # An array of integers is what this package returns, as in fit.support: always positions.
        if not isinstance(support, np.ndarray):
            _require_one_meaning(items, columns, names, source)
    distinct, counts = np.unique(columns, return_counts=True)
    if len(distinct) < len(columns):
        msg = f"{source} lists {describe(names, distinct[np.argmax(counts)])} more than once."
        raise ValueError(msg)
    return distinct if isinstance(support, Set) else columns


def _listed(support: Any, source: str) -> list[Any]:
    if isinstance(support, str) or not np.iterable(support):
        return [support]
    if as_frame(support, source) is not None or hasattr(support, "to_numpy"):
        return list(np.ravel(np.asarray(support)).tolist())
    return list(support)


def _are_names(items: list[Any], names: Names) -> bool:
    return names is not None and set(names).issuperset(map(str, items))


def _require_one_meaning(items: list[Any], columns: Indices, names: Names, source: str) -> None:
    """Refuse numbers that pick some columns as positions and others as labels."""
    if names is None or not _are_names(items, names):
        return
    for item, column in zip(items, columns.tolist(), strict=True):
        if names[column] != str(item):
            msg = (
                f"{source} holds {item}, which is the label of one column and the position of "
                f"another; write labels as text, as in '{item}', or positions as a NumPy array."
            )
            raise ValueError(msg)


def _read_column(item: object, p: int, names: Names, source: str) -> int:
    if isinstance(item, str):
        if names is None and item.isdecimal() and int(item) < p:
            return int(item)
        if names is None or names.count(item) != 1:
            known = "have no names" if names is None else f"are {listing(names, range(p))}"
            msg = f"{source} names {str(item)!r}, which is not one column; the columns {known}."
            raise ValueError(msg)
        return names.index(item)
    if hasattr(item, "support"):
        msg = f"{source} is of type {type(item).__name__}; pass its columns, {source}.support."
        raise TypeError(msg)
    if isinstance(item, bool) or not isinstance(item, Integral):
        msg = (
            f"{source} must hold column numbers or names, or be a mask of length {p}; found "
            f"{item!r}. For a vector of coefficients, pass norms.support(coef)."
        )
        raise TypeError(msg)
    if not 0 <= int(item) < p:
        msg = f"{source} holds {item}, but the columns are numbered from 0 to {p - 1}"
        by_label = f"; for the column with that label, write '{item}'"
        raise ValueError(msg + (by_label if _are_names([item], names) else "") + ".")
    return int(item)
