"""A progress bar that appears only for slow work, and only in a terminal or a notebook."""

import sys
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

DELAY_SECONDS = 1.0


@contextmanager
def progress(total: int, description: str) -> Iterator[Callable[[int], None]]:
    """Yield a function to call with the number of items just finished."""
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
