"""The labels of rows and columns, and the rules by which they are matched.

Labels are compared as text, so 1 matches "1". Columns without names are labelled by their numbers.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias, cast

import numpy as np

from .arrays import Indices, Names
from .libraries import as_frame, is_from, is_pandas
from .pending_names import PendingNames
from .results import listing

Labels: TypeAlias = tuple[str, ...]


def as_labels(items: Any) -> Labels:
    """Turn a pandas index, or any other collection of labels, into text."""
    if is_from(items, "pandas", "Index") and _holds_only_text(items):
        return tuple(items.to_numpy().tolist())  # Arrow makes strings quickest for an array
    return tuple(map(str, items.tolist() if hasattr(items, "tolist") else items))


def numbers_as_labels(count: int) -> Labels:
    """Return the labels of columns that have no names."""
    return as_labels(range(count))


def as_names(labels: Labels | None) -> Names:
    """Return labels as the names that results show: None if they only count from zero."""
    counting = labels is None or all(text == str(j) for j, text in enumerate(labels))
    return None if counting else labels


def column_labels(X: Any, name: str = "X") -> Labels | None:
    """Return the labels of a frame's columns, or None for anything else."""
    if is_from(X, "pyarrow", "Table", "RecordBatch"):
        return as_labels(X.schema.names)  # many times faster than through narwhals
    frame = X if is_from(X, "pandas", "DataFrame") else as_frame(X, name)
    columns = getattr(frame, "columns", None)
    return None if columns is None else as_labels(columns)


def column_names(X: Any, name: str = "X", *, pending: bool = False) -> Names:
    """Return the names that results show, without spelling out labels that only count from zero.

    With ``pending``, they may be `PendingNames`, which only a `Result` may hand to a user.
    """
    if not is_from(X, "pandas", "DataFrame"):
        return as_names(column_labels(X, name))
    columns = X.columns
    if is_from(columns, "pandas", "RangeIndex") and columns.start == 0 and columns.step == 1:
        return None
    if pending and _holds_only_text(columns) and (texts := columns.array)[0] != "0":
        return cast("Names", PendingNames(texts))
    return as_names(as_labels(columns))


def entry_labels(values: Any) -> Labels | None:
    """Return the keys of a dict or the index of a pandas object, or None for anything else."""
    if isinstance(values, Mapping):
        return as_labels(list(values))
    return as_labels(values.index) if is_pandas(values) else None


def locate(labels: Labels, name: str, p: int, names: Names, remedy: str, of: str = "X") -> Indices:
    """Return the column that each label names, refusing any that names none or several."""
    known = numbers_as_labels(p) if names is None else names
    column = {text: j for j, text in enumerate(known)}
    if unknown := [text for text in labels if text not in column]:
        if names is None:
            found = f"{of} has no column names, only the numbers 0 to {p - 1}"
            fix = f"Give {of} its names (in a pipeline, with set_output(transform='pandas'))"
        else:
            found, fix = f"those are {_quoted(known)}", "Relabel it"
        msg = (
            f"{name} has the labels {_quoted(unknown)}, which are not the column names of {of}: "
            f"{found}. {fix}, or pass {remedy} to match by position."
        )
        raise ValueError(msg)
    for owner, texts in ((name, labels), (of, known)):
        if len(set(texts)) == len(texts):
            continue
        counts = Counter(texts)
        if repeated := [text for text in dict.fromkeys(labels) if counts[text] > 1]:
            msg = (
                f"{owner} has the labels {_quoted(repeated)} more than once, so {name} cannot be "
                f"matched by label; make them distinct, or pass {remedy} to match by position."
            )
            raise ValueError(msg)
    return np.array([column[text] for text in labels], dtype=np.intp)


def require_same_columns(labels: Labels, fitted: Labels) -> None:
    """Refuse new rows unless their columns are those of a fit, in the same order."""
    if labels != fitted:
        msg = (
            f"X has the columns {_quoted(labels)}, but the fit had {_quoted(fitted)}; give it "
            "those columns in that order, or pass X.to_numpy() to match by position."
        )
        raise ValueError(msg)


def require_same_index(values: Any, name: str, beside: Any, other: str = "X") -> None:
    """Refuse two pandas objects whose rows are labelled differently."""
    if is_pandas(values) and is_pandas(beside) and not values.index.equals(beside.index):
        msg = (
            f"{other} and {name} have different pandas indexes, so their rows may not correspond; "
            f"align them with {name}.loc[{other}.index], or pass {name}.to_numpy() to match by "
            "position."
        )
        raise ValueError(msg)


def in_row_order(values: Any, name: str, beside: Any) -> Any:
    """List a dict's values in the order of the rows of X; return anything else as it is."""
    if not isinstance(values, Mapping):
        return values
    rows = beside.index.tolist() if is_pandas(beside) else []
    if not rows or len(rows) != len(values) or values.keys() != set(rows):
        msg = (
            f"{name} is a dict, so X must be a pandas frame whose index holds each of its keys "
            "once, and no other; or pass a list in the order of the rows."
        )
        raise ValueError(msg)
    return [values[row] for row in rows]


def _holds_only_text(index: Any) -> bool:
    return is_from(index.dtype, "pandas", "StringDtype") and not index.hasnans


def _quoted(labels: Iterable[str]) -> str:
    texts = tuple(map(repr, labels))
    return listing(texts, range(len(texts)))
