"""A progress bar that appears only for slow work, and only in a terminal or a notebook."""

import sys
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import Self, TypeVar

DELAY_SECONDS = 1.0

_Returned = TypeVar("_Returned")
_supervisor: "ContextVar[Supervisor | None]" = ContextVar("supervisor", default=None)


class Supervisor:
    """Ends the work of other threads when its ``with`` block is left, as it is on Ctrl-C.

    Python interrupts only the main thread. Work started through `run` stops at its next report of
    progress instead, and shows no bar of its own.
    """

    def __init__(self) -> None:
        self._left = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._left = True

    def run(self, function: Callable[..., _Returned], *arguments: object) -> _Returned:
        """Call a function under supervision."""
        self.check(0)
        token = _supervisor.set(self)
        try:
            return function(*arguments)
        finally:
            _supervisor.reset(token)

    def check(self, _finished: int) -> None:
        """Take a report of progress, and raise if nobody waits for the result any more."""
        if self._left:
            raise CancelledError


@contextmanager
def progress(total: int, description: str) -> Iterator[Callable[[int], None]]:
    """Yield a function to call with the number of items just finished."""
    supervisor = _supervisor.get()
    if supervisor is not None:
        yield supervisor.check
        return
    watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    start, done, bar = time.monotonic(), 0, None

    def advance(count: int) -> None:
        nonlocal done, bar
        done += count
        if bar is not None:
            bar.update(count)
        elif watched and done < total and time.monotonic() - start > DELAY_SECONDS:
            with warnings.catch_warnings():
                # Without ipywidgets tqdm falls back to text, which needs no warning.
                warnings.filterwarnings("ignore", "IProgress not found")
                from tqdm.auto import tqdm
            bar = stack.enter_context(
                tqdm(total=total, initial=done, desc=description, leave=False)
            )

    with ExitStack() as stack:
        yield advance
