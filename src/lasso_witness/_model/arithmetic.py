"""The floating-point mode that the proof assumes: round to nearest, and keep subnormal numbers.

The mode belongs to a thread, and any library may change it. One that was built with
``-ffast-math`` does so merely by being loaded. A BLAS's worker threads keep the mode in which they
were started, and nothing here sees or changes theirs.
"""

import ctypes
import dataclasses
import functools
import struct
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import ParamSpec, TypeVar

import numpy as np
import scipy

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")

# The probes compute with globals, which Python never folds into constants. The smallest float is
# made from its bits, because the mode may be wrong already when this module is imported.
_SMALLEST: float = struct.unpack("d", struct.pack("q", 1))[0]
_QUARTER_ULP = float.fromhex("0x1p-54")
# C's fenv_t is opaque. It takes 32 bytes on x86-64 and fewer on ARM, so this is ample.
_ENVIRONMENT_BYTES = 256

_FLUSHING = (
    "treats numbers below 2.2e-308 as zero, which usually means that a library built with "
    "-ffast-math was loaded"
)
_REMEDY = "Fit in a process without the library or call that changed the floating-point mode."


def _flushes() -> bool:
    """Detect both flush-to-zero, which loses the sum, and denormals-are-zero, its terms."""
    return _SMALLEST + _SMALLEST == 0.0


def _departure() -> str | None:
    """Say how this thread's arithmetic differs from the standard one, if it does."""
    if _flushes():
        return _FLUSHING
    if 1.0 + _QUARTER_ULP != 1.0:
        return "rounds upward instead of to the nearest float"
    if 1.0 - _QUARTER_ULP != 1.0:  # a tie, since floats lie twice as close below 1
        return "rounds downward or toward zero instead of to the nearest float"
    return None


def require_standard_arithmetic() -> None:
    """Raise `FloatingPointError` unless this thread computes as the proof assumes."""
    if departure := _departure():
        msg = f"Nothing can be proved, because this thread {departure}. {_REMEDY}"
        raise FloatingPointError(msg)


def standard_arithmetic(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
    """Run a public function in the standard mode, whatever its caller's is, or raise.

    NumPy's own reactions to overflow and underflow are off during the call, because the package
    checks its numbers itself.
    """

    @functools.wraps(function)
    def in_standard_mode(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Returned:
        with np.errstate(all="ignore"):
            if _departure() is None:
                return function(*args, **kwargs)
            caller_flushes = _flushes()
            with _default_environment():
                require_standard_arithmetic()
                result = function(*args, **kwargs)
                if caller_flushes and _holds_subnormal(result):
                    msg = (
                        "The answer holds a tiny non-zero number that you would read as 0, because "
                        f"this thread {_FLUSHING}. {_REMEDY} Or change the units of X and y."
                    )
                    raise FloatingPointError(msg)
                return result

    return in_standard_mode


@contextmanager
def _default_environment() -> Iterator[None]:
    """Switch to C's default floating-point environment for a while, where that is possible."""
    library, default = _c_environment() or (None, None)
    callers = ctypes.create_string_buffer(_ENVIRONMENT_BYTES)
    if library is None or library.fegetenv(callers) != 0:
        yield
        return
    try:
        library.fesetenv(default)
        yield
    finally:
        library.fesetenv(callers)


@functools.cache
def _c_environment() -> tuple[ctypes.CDLL, ctypes.c_void_p] | None:
    """Find the C library and its ``FE_DFL_ENV``, a macro that each platform defines its own way."""
    if sys.platform not in ("linux", "darwin"):
        return None
    library = ctypes.CDLL(None)
    if not (hasattr(library, "fegetenv") and hasattr(library, "fesetenv")):
        return None
    if hasattr(library, "_FE_DFL_ENV"):  # macOS
        return library, ctypes.cast(library["_FE_DFL_ENV"], ctypes.c_void_p)
    return (library, ctypes.c_void_p(-1)) if sys.platform == "linux" else None


def _holds_subnormal(value: object) -> bool:
    """Search a result, and the results inside it, for a number that flushing would turn into 0."""
    if isinstance(value, float | np.ndarray):
        numbers = np.asarray(value)
        if numbers.dtype != np.float64:
            return False
        return bool(np.any((numbers != 0) & (np.abs(numbers) < sys.float_info.min)))
    if isinstance(value, scipy.sparse.sparray):
        return _holds_subnormal(value.data)
    if dataclasses.is_dataclass(value):
        return _holds_subnormal([getattr(value, field.name) for field in dataclasses.fields(value)])
    if isinstance(value, Mapping):
        return _holds_subnormal(list(value.values()))
    return isinstance(value, tuple | list) and any(map(_holds_subnormal, value))
