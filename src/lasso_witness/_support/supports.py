"""Validation of a set of columns given by the user."""

from collections.abc import Set
from numbers import Integral
from typing import Any

import numpy as np

from .arrays import Indices, Names
from .results import describe, listing


def read_support(support: Any, p: int, names: Names, source: str = "support") -> Indices:
    """Return indices in the order given, from indices, column names or a boolean mask."""
    single = isinstance(support, str) or not np.iterable(support)
    items = [support] if single else list(support)
    if len(items) == p and all(isinstance(item, bool | np.bool_) for item in items):
        return np.flatnonzero(items)
    columns = np.array([_read_column(item, p, names, source) for item in items], dtype=np.intp)
    distinct, counts = np.unique(columns, return_counts=True)
    if len(distinct) < len(columns):
        msg = f"{source} lists {describe(names, distinct[np.argmax(counts)])} more than once."
        raise ValueError(msg)
    return distinct if isinstance(support, Set) else columns


def _read_column(item: object, p: int, names: Names, source: str) -> int:
    if isinstance(item, str):
        if names is None or names.count(item) != 1:
            known = "have no names" if names is None else f"are {listing(names, range(p))}"
            msg = f"{source} names {str(item)!r}, which is not one column; the columns {known}."
            raise ValueError(msg)
        return names.index(item)
    if isinstance(item, bool) or not isinstance(item, Integral):
        msg = (
            f"{source} must hold column numbers or names, or be a mask of length {p}; found "
            f"{item!r}. For a vector of coefficients, pass norms.support(coef)."
        )
        raise TypeError(msg)
    if not 0 <= int(item) < p:
        msg = f"{source} holds {item}, but the columns are numbered from 0 to {p - 1}."
        raise ValueError(msg)
    return int(item)
