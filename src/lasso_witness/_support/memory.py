"""Refusing, before it starts, work that this machine cannot hold.

The system often grants such an array, and then ends the whole process once it is filled.
"""

import math
import os
from functools import cache


@cache
def machine_bytes() -> float:
    """Return the size of the physical memory, or infinity where the system does not tell."""
    try:
        pages, size = os.sysconf("SC_PHYS_PAGES"), os.sysconf("SC_PAGE_SIZE")
    except (AttributeError, ValueError, OSError):
        return math.inf
    return pages * size if min(pages, size) > 0 else math.inf


def require_memory(numbers: int, subject: str, remedy: str) -> None:
    """Raise if so many numbers of eight bytes, the least that some work holds, cannot fit."""
    if 8 * numbers > machine_bytes():
        msg = (
            f"{subject} needs at least {8e-9 * numbers:.3g} GB, but this machine has "
            f"{1e-9 * machine_bytes():.3g} GB of memory; {remedy}."
        )
        raise MemoryError(msg)


def require_room_to_factor(n: int, k: int) -> None:
    """Refuse to factorise k columns, which takes a dense copy of them and two more as large."""
    require_memory(3 * n * k, f"Factorising {k} columns of {n} rows", "choose fewer columns")
