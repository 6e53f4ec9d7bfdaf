"""The truth that an experiment assumed, in the words that its result prints."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .._support.arrays import Floats, Indices
from .._support.results import MAX_LISTED, cell, listing
from .designs import Design

# What a result says about a setting that the version which pickled it did not keep.
NOT_RECORDED = "not recorded"


@dataclass(frozen=True)
class Model:
    """A design and a truth. The results of a sweep share its tuples, however long they are."""

    design: Design
    signal: tuple[float, ...]
    support: tuple[int | str, ...]  # names, where the design has them

    @classmethod
    def of(cls, design: Design, values: Floats, columns: Indices) -> "Model":
        """Record what `read_signal` returned."""
        names = design.feature_names
        support = tuple(j if names is None else names[j] for j in columns.tolist())
        return cls(design, tuple(values.tolist()), support)


def design_text(label: str, p: int, k: int) -> str:
    """Name the design, with the numbers of all columns and of true ones."""
    return f"{label}, p = {p}, k = {k}"


def signal_text(signal: Sequence[float] | None) -> str:
    """List the true coefficients; where they are too many, give the range of their sizes too."""
    if signal is None:
        return NOT_RECORDED
    values = np.asarray(signal)
    if (values == values[0]).all():
        return f"each {cell(values[0])}"
    text = listing(tuple(map(cell, values)), range(len(values)))
    if len(values) <= MAX_LISTED:
        return text
    least, most = cell(np.abs(values).min()), cell(np.abs(values).max())
    return f"{text}, of size {least}" if least == most else f"{text}, of sizes {least} to {most}"


def support_text(columns: Sequence[int | str] | None) -> str:
    """List the true columns."""
    if columns is None:
        return NOT_RECORDED
    if tuple(columns) == tuple(range(len(columns))):
        return "the first k columns"
    return listing(tuple(map(str, columns)), range(len(columns)))
