"""Measure the memory that a call takes once it is warm."""

import tracemalloc


def peak_bytes(call):
    call()  # imports and compiling take memory too
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
