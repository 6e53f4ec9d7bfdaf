"""The labels of a response that has two classes, and the rule for which is positive.

The positive class is the later one: in an ordered categorical's own order, and otherwise in sorted
order. An unordered one is sorted too, since its categories often follow the order of the rows.
"""

import sys
from collections.abc import Sequence
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .arrays import Floats, Mask
from .conversion import FILL_IN
from .inputs import read_row_groups, read_vector
from .labels import in_row_order, require_same_index
from .libraries import as_frame, is_from, is_sparse
from .results import listing

# The negative class and the positive one, or None where the response is not a class.
Classes: TypeAlias = tuple[Any, Any] | None

# Labels that say by themselves which class they are. False and True equal 0 and 1.
_CUSTOMARY_PAIRS = ((0, 1), (-1, 1))


class ManyClassesError(ValueError):
    """The response has more than two classes."""


def read_classes(
    y: Any, n: int, counted: Mask | None = None, *, beside: object = None
) -> tuple[Floats, tuple[Any, Any]]:
    """Return 1 for each row of the positive class and 0 for the others, and the two classes."""
    labels = read_labels(y, n, beside=beside)
    classes = two_classes(labels, counted, _declared_order(y))
    return is_label(labels, classes[1]).astype(np.float64), classes


def read_labels(y: Any, n: int, *, beside: object = None, name: str = "y") -> NDArray[Any]:
    """Return one label for each row, none of them missing."""
    labels = _to_array(in_row_order(y, name, beside))
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    if labels.ndim != 1:
        msg = f"{name} must hold one label for each row, but has shape {labels.shape}."
        raise ValueError(msg)
    read_row_groups(labels, name, n)
    require_same_index(y, name, beside)
    if labels.dtype.kind in "fc":
        read_vector(labels, name)
    elif labels.dtype.kind not in "biu":
        for position, label in enumerate(labels.tolist()):
            if is_missing(label):
                msg = f"{name} has a missing value at position {position}; {FILL_IN}."
                raise ValueError(msg)
    return labels


def two_classes(
    labels: NDArray[Any], counted: Mask | None, order: Sequence[Any] | None = None
) -> tuple[Any, Any]:
    """Return the negative class and the positive one.

    Rows that are not ``counted`` matter only where the others hold a single class.
    """
    found = _distinct(labels if counted is None else labels[counted], order)
    if len(found) == 1:
        for wider in (_distinct(labels, order), order or (), *_CUSTOMARY_PAIRS):
            if len(wider) == 2 and found[0] in wider:
                return wider[0], wider[1]
        msg = (
            f"y must hold exactly two classes for the logistic loss, but has one class "
            f"({found[0]!r}) in the rows that count; add rows of the other class."
        )
        raise ValueError(msg)
    if len(found) > 2:
        shown = listing(tuple(map(repr, found)), range(len(found)))
        remedy = (
            f"fit each class against the rest, as with y == {found[-1]!r}, or wrap "
            "estimators.LogisticLasso in scikit-learn's OneVsRestClassifier"
        )
        if any(isinstance(label, Real) and label % 1 for label in found):
            remedy = "it looks continuous, so use the squared loss, or cut it at a threshold"
        msg = (
            f"y must hold exactly two classes for the logistic loss, but has {len(found)} "
            f"({shown}); {remedy}."
        )
        raise ManyClassesError(msg)
    return found[0], found[1]


def is_label(labels: NDArray[Any], label: object) -> Mask:
    """Mark the rows that have one label."""
    if labels.dtype.kind in "biufU":
        marked: Mask = labels == label
        return marked
    return np.array([other == label for other in labels.tolist()], dtype=bool)


def orientation(model: object, name: str, classes: Classes) -> int:
    """Return −1 if a fit or a model took the other class for the positive one, and otherwise 1."""
    own = getattr(model, "classes_", None) if hasattr(model, "coef_") else None
    if own is None and hasattr(model, "coef"):
        own = getattr(model, "classes", None)
    if classes is None or not isinstance(own, tuple | np.ndarray):
        return 1
    own = tuple(own.tolist()) if isinstance(own, np.ndarray) else own
    if own not in (classes, classes[::-1]):
        attribute = "coef_" if hasattr(model, "coef_") else "coef"
        msg = (
            f"{name} was fitted to the classes {own}, but y has {classes}; pass the same labels, "
            f"or pass numpy.ravel({name}.{attribute}) if its positive class is {classes[1]!r}."
        )
        raise ValueError(msg)
    return 1 if own == classes else -1


def class_facts(classes: Classes) -> list[tuple[str, object]]:
    """Return a table's line for the classes, if there are any."""
    return [] if classes is None else [("classes", f"{classes[1]!r} (positive), {classes[0]!r}")]


def _to_array(y: Any) -> NDArray[Any]:
    """Convert without changing any label, as NumPy would in a list of both text and numbers."""
    if is_sparse(y):
        if y.shape[1:] not in ((), (1,)):  # only its shape is needed, to refuse it
            return np.broadcast_to(0, y.shape)
        y = y.toarray()
    elif np.ma.is_masked(y):
        y = y.tolist()
    elif is_from(y, "pyarrow", "Array", "ChunkedArray"):
        y = y.to_pylist()
    elif (frame := as_frame(y, "y")) is not None:
        y = frame.to_list() if len(frame.shape) == 1 else frame.rows()
    return np.array(y, dtype=object) if isinstance(y, list | tuple) else np.asarray(y)


def _declared_order(y: Any) -> list[Any] | None:
    """Return the categories of an ordered categorical, or None for anything else."""
    if is_from(y, "pandas", "DataFrame"):
        y = y.iloc[:, 0]
    elif is_from(y, "polars", "DataFrame"):
        y = y.to_series()
    elif is_from(y, "pyarrow", "Table", "RecordBatch"):
        y = y.column(0)
    if is_from(y, "pyarrow", "ChunkedArray"):
        y = y.combine_chunks()
    if is_from(y, "pyarrow", "DictionaryArray"):
        return y.dictionary.to_pylist() if y.type.ordered else None
    dtype: Any = getattr(y, "dtype", None)
    if is_from(dtype, "polars", "Enum") or (
        is_from(dtype, "pandas", "CategoricalDtype") and dtype.ordered
    ):
        return list(dtype.categories)
    return None


def _distinct(labels: NDArray[Any], order: Sequence[Any] | None) -> list[Any]:
    try:
        found = {plain(label) for label in set(labels.tolist())}
        return sorted(found, key=None if order is None else order.index)
    except TypeError:
        kinds = " and ".join(sorted({type(label).__name__ for label in labels.tolist()}))
        msg = (
            f"The labels in y, of type {kinds}, cannot be sorted to choose the positive class; "
            "pass True for the positive class and False for the other."
        )
        raise TypeError(msg) from None


def plain(label: object) -> Any:
    """Turn a NumPy scalar into Python's own."""
    return label.item() if isinstance(label, np.generic) else label


def is_missing(label: Any) -> bool:
    """Say whether a label stands for a missing value."""
    if label is None or label is getattr(sys.modules.get("pandas"), "NA", None):
        return True
    return not isinstance(label, str) and bool(np.any(label != label))  # NaN, or not a time
