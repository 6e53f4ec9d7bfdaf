"""What all results share: read-only arrays, and one table that prints as text or HTML."""

import html
import inspect
import textwrap
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from .arrays import Names
from .pending_names import FeatureNames

MAX_ROWS = 20
MAX_LISTED = 8

Class = TypeVar("Class", bound=type)


def public(module: str) -> Callable[[Class], Class]:
    """Give a class the name that users know, so that its pickles do not depend on the layout."""

    def rename(cls: Class) -> Class:
        cls.__module__ = module
        return cls

    return rename


def label(names: Names, column: int) -> str:
    """Return a column's name, or its index where X had no names."""
    return str(column) if names is None else names[column]


def describe(names: Names, column: int) -> str:
    """Name a column inside a sentence: ``column 3`` or ``column 'bmi'``."""
    return f"column {column}" if names is None else f"column {names[column]!r}"


def listing(names: Names, columns: Iterable[int]) -> str:
    """Join the labels of some columns, shortening a long list."""
    labels = [label(names, column) for column in columns]
    rest = len(labels) - MAX_LISTED
    return (", ".join(labels[:MAX_LISTED]) or "none") + (f" and {rest} more" if rest > 0 else "")


def cell(value: object) -> str:
    """Format one value; control characters in users' text are shown, not obeyed."""
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, float | np.floating):
        return f"{value + 0.0:.6g}"
    if isinstance(value, np.ndarray):
        return listing(tuple(map(cell, value)), range(len(value)))
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(value))


@dataclass(frozen=True)
class Table:
    """A title, labelled facts, an optional grid and closing sentences."""

    title: str
    facts: Sequence[tuple[str, object]] = ()
    header: Sequence[str] = ()
    rows: Sequence[Sequence[object]] = ()
    notes: Sequence[str] = ()
    the_rest: str = ""  # where to find the rows that are not shown

    def _grid(self) -> list[list[str]]:
        shown = [self.header, *self.rows[:MAX_ROWS]] if self.rows else []
        return [[cell(value) for value in row] for row in shown]

    def _notes(self) -> list[str]:
        hidden = len(self.rows) - MAX_ROWS
        cut = [f"... and {hidden} more rows. {self.the_rest}".strip()] if hidden > 0 else []
        return cut + [cell(note) for note in self.notes]

    def text(self) -> str:
        """Render for a terminal."""
        lines = [cell(self.title)]
        width = max((len(name) for name, _ in self.facts), default=0)
        lines += [f"  {name:<{width}}  {cell(value)}" for name, value in self.facts]
        if grid := self._grid():
            widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
            pads = [str.ljust if isinstance(v, str) else str.rjust for v in self.rows[0]]
            lines += [""] if self.facts else []
            for row in grid:
                padded = (pad(v, w) for pad, v, w in zip(pads, row, widths, strict=True))
                lines.append(("  " + "  ".join(padded)).rstrip())
        for note in self._notes():
            lines += textwrap.wrap(note, 88, initial_indent="  ", subsequent_indent="  ")
        return "\n".join(lines)

    def html(self) -> str:
        """Render for a notebook, with all text escaped and hidden from MathJax."""

        def tag(name: str, text: str) -> str:
            return f"<{name}>{html.escape(text)}</{name}>"

        facts = [tag("th", name) + tag("td", cell(value)) for name, value in self.facts]
        grid = [
            "".join(tag("td" if number else "th", text) for text in row)
            for number, row in enumerate(self._grid())
        ]
        parts = [tag("strong", cell(self.title))]
        parts += [f"<table><tr>{'</tr><tr>'.join(t)}</tr></table>" for t in (facts, grid) if t]
        parts += [tag("p", note) for note in self._notes()]
        return f'<div class="lasso-witness tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


class Result:
    """Base of results, which are ``@dataclass(frozen=True, eq=False, repr=False)``.

    Array fields are copied and made read-only. To hand over a large array without a copy,
    clear its ``writeable`` flag first.
    """

    def __init_subclass__(cls) -> None:
        if "feature_names" in inspect.get_annotations(cls):
            setattr(cls, "feature_names", FeatureNames())  # noqa: B010

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if isinstance(value, np.ndarray) and (value.flags.writeable or value.base is not None):
                owned = value.copy()
                owned.flags.writeable = False
                object.__setattr__(self, name, owned)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        Result.__post_init__(self)

    def _table(self) -> Table:
        raise NotImplementedError

    def __repr__(self) -> str:
        return self._table().text()

    def _repr_html_(self) -> str:
        return self._table().html()
