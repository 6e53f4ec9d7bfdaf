"""Tools for hot loops."""

import ctypes
import functools
import zlib
from collections.abc import Callable
from fractions import Fraction
from math import isfinite
from pathlib import Path
from typing import Annotated, Any, TypeAlias, TypeVar, cast, get_type_hints

import numba
import numpy as np
from llvmlite import ir
from numba.core.dispatcher import Dispatcher
from numba.extending import intrinsic

from .._support.arrays import Floats, Indices, Mask
from . import lanes

_LINE_BYTES = 64
LINE_FLOATS = _LINE_BYTES // 8  # floats in a cache line

Function = TypeVar("Function", bound=Callable[..., Any])


def array(dtype: type, ndim: int = 1, *, writable: bool = False) -> Any:
    """Describe a contiguous array, for the annotation of a kernel's argument."""
    return numba.types.Array(numba.from_dtype(np.dtype(dtype)), ndim, "C", readonly=not writable)


InVector: TypeAlias = Annotated[Floats, array(np.float64)]
OutVector: TypeAlias = Annotated[Floats, array(np.float64, writable=True)]
InMatrix: TypeAlias = Annotated[Floats, array(np.float64, 2)]
OutMatrix: TypeAlias = Annotated[Floats, array(np.float64, 2, writable=True)]
# These may have any spacing, as a number that is repeated or a corner of a matrix has.
InSpaced: TypeAlias = Annotated[Floats, numba.types.Array(numba.float64, 1, "A", readonly=True)]
OutSpaced: TypeAlias = Annotated[Floats, numba.types.Array(numba.float64, 2, "A")]
InIndices: TypeAlias = Annotated[Indices, array(np.intp)]
OutIndices: TypeAlias = Annotated[Indices, array(np.intp, writable=True)]
InMask: TypeAlias = Annotated[Mask, array(np.bool_)]
InMasks: TypeAlias = Annotated[Mask, array(np.bool_, 2)]
OutMask: TypeAlias = Annotated[Mask, array(np.bool_, writable=True)]
OutMasks: TypeAlias = Annotated[Mask, array(np.bool_, 2, writable=True)]
InSingles: TypeAlias = Annotated[Any, array(np.float32)]
OutSingles: TypeAlias = Annotated[Any, array(np.float32, writable=True)]
InRows: TypeAlias = Annotated[Any, array(np.int32)]
Count: TypeAlias = Annotated[int, numba.intp]
Flag: TypeAlias = Annotated[bool, numba.boolean]
Real: TypeAlias = Annotated[float, numba.float64]


class Kernel:
    """A function that is compiled at its first call, for the types in its annotations."""

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        self._function, self._options = function, options
        functools.update_wrapper(self, function)

    def __call__(self, *arguments: Any) -> Any:
        return self.compiled(*arguments)

    @functools.cached_property
    def compiled(self) -> Any:
        """The compiled function, from numba's cache on disk if it is there."""
        hints = get_type_hints(self._function, include_extras=True)
        signature = tuple(hint.__metadata__[0] for name, hint in hints.items() if name != "return")
        try:
            self._function.__qualname__ += f"-{_fingerprint(self._function.__globals__):08x}"
            return numba.njit(signature, cache=True, **self._options)(self._function)
        except (RuntimeError, OSError):  # there is no folder for the cache, or no source file
            return numba.njit(signature, **self._options)(self._function)


def _fingerprint(namespace: dict[str, Any]) -> int:
    """Sum up what a module's kernels take from other files, for the name of their cache.

    numba notices a change in a kernel's own file only, and an upgrade leaves its cache in place.
    """
    inner = (value for value in namespace.values() if isinstance(value, Dispatcher))
    files = {__file__, lanes.__file__, *(each.py_func.__code__.co_filename for each in inner)}
    numbers = [value for value in namespace.values() if isinstance(value, int | float)]
    sources = sorted(Path(file).read_bytes() for file in files)
    return zlib.crc32(b"".join([*sources, repr([lanes.BYTES, *numbers]).encode()]))


def kernel(*, reorder: bool = False, inner: bool = False) -> Callable[[Function], Function]:
    """Compile a function of arrays on first use. It may not allocate.

    The annotations give a kernel its one signature. numba's disk cache has no lock, so processes
    that compiled two signatures at once could leave it with the wrong code for one of them.

    ``reorder`` lets the compiler regroup sums. Code that a proof relies on never sets it, and
    marks with `add_product` the sums whose order is free.
    An ``inner`` kernel can only be called by other kernels, and becomes part of them.
    """
    options = {
        "nogil": True,
        "_nrt": False,  # with nothing allocated, counting references would only cost time
        "error_model": "numpy",
        "fastmath": {"reassoc", "contract"} if reorder else False,
        "no_cfunc_wrapper": True,
    }

    def decorate(function: Function) -> Function:
        if inner:
            # Left as a call, an inner kernel runs at half speed once it is loaded from the cache.
            inlined = numba.njit(no_cpython_wrapper=True, forceinline=True, **options)
            return cast(Function, inlined(function))
        return cast(Function, Kernel(function, options))

    return decorate


def aligned(length: int, dtype: type = np.float64) -> Any:
    """Return an unset vector that starts a cache line, so that no wide load straddles two."""
    flat: Any = np.empty(length + _LINE_BYTES, dtype)
    offset = -ctypes.addressof(ctypes.c_char.from_buffer(flat)) % _LINE_BYTES // flat.itemsize
    return flat[offset : offset + length]


# Loops over unsigned indices need no test for negative ones, which lets them vectorise.
unsigned: Callable[[Any], int] = int if numba.config.DISABLE_JIT else numba.uint64


def _rounded_once(a: float, b: float, c: float) -> float:
    return float(Fraction(a) * Fraction(b) + Fraction(c)) if isfinite(a * b + c) else a * b + c


def _ternary(name: str, interpreted: Callable[[float, float, float], float]) -> Any:
    """Expose one of LLVM's ``a·b + c`` instructions to kernels, unless numba is switched off."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = context.get_value_type(signature.return_type)
        function_type = ir.FunctionType(kind, [kind] * 3)
        return builder.call(
            builder.module.declare_intrinsic(name, [kind], function_type), arguments
        )

    if numba.config.DISABLE_JIT:
        return interpreted
    return intrinsic(lambda _, a, b, c: (a(a, b, c), generate))


fused_multiply_add = _ternary("llvm.fma", _rounded_once)
# This one is rounded once where the processor can, and else twice.
multiply_add = _ternary("llvm.fmuladd", lambda a, b, c: a * b + c)


def _add_in_any_order(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    a, b, total = arguments
    product = builder.fmul(a, b, flags=("contract",))
    return builder.fadd(total, product, flags=("contract", "reassoc"))


# Like the last, but a loop may add up such products in any order, which lets it vectorise. Only
# this addition is marked, so no other operation is regrouped. (F5)
add_product: Any = (
    multiply_add
    if numba.config.DISABLE_JIT
    else intrinsic(lambda _, a, b, c: (c(c, c, c), _add_in_any_order))
)
