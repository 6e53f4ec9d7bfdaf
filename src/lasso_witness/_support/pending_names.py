"""Column names that become Python strings only when someone asks for them.

pandas keeps names in one buffer, and making thousands of strings of it would cost a quick fit a
quarter of its time.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any


class PendingNames(Sequence[str]):
    """Stands for the tuple of a pandas array's strings, and is compared and pickled as that."""

    def __init__(self, texts: Any) -> None:
        self._texts = texts.copy()

    @cached_property
    def spelt(self) -> tuple[str, ...]:
        """The names themselves."""
        return tuple(self._texts.to_numpy().tolist())

    def __len__(self) -> int:
        return len(self._texts)

    def __getitem__(self, place: Any) -> Any:
        return self.spelt[place]

    def __iter__(self) -> Iterator[str]:
        return iter(self.spelt)

    def index(self, *arguments: Any) -> int:
        """Do as a tuple does, which is far quicker than the general way."""
        return self.spelt.index(*arguments)

    def __eq__(self, other: object) -> bool:
        return self.spelt == other

    def __hash__(self) -> int:
        return hash(self.spelt)

    def __reduce__(self) -> tuple[Any, ...]:
        return tuple, (self.spelt,)


class FeatureNames:
    """A result's ``feature_names``, which are a plain tuple by the time that anyone sees them."""

    def __get__(self, result: object, owner: type | None = None) -> Any:
        # On the class there is no value, so that a dataclass finds no default.
        if result is None or "feature_names" not in vars(result):
            raise AttributeError(name="feature_names", obj=result)
        names = vars(result)["feature_names"]
        return names.spelt if type(names) is PendingNames else names

    def __set__(self, result: object, names: object) -> None:
        vars(result)["feature_names"] = names
