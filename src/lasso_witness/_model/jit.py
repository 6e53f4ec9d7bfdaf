"""Tools for hot loops."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

Function = TypeVar("Function", bound=Callable[..., Any])

# Loops over unsigned indices need no test for negative ones, which lets them vectorise.
unsigned = numba.uint64


def kernel(*, reorder: bool = False, inner: bool = False) -> Callable[[Function], Function]:
    """Compile a function of arrays on first use. It may not allocate.

    ``reorder`` lets the compiler regroup sums. Code that a proof relies on never sets it.
    An ``inner`` kernel can only be called by other kernels, and compiles faster.
    """
    options = {
        "nogil": True,
        "error_model": "numpy",
        "fastmath": {"reassoc", "contract"} if reorder else False,
        "no_cfunc_wrapper": True,
        "no_cpython_wrapper": inner,
        # Left as a call, an inner kernel runs at half speed once it is loaded from the cache.
        "forceinline": inner,
        "_nrt": False,
    }

    def decorate(function: Function) -> Function:
        try:
            return cast(Function, numba.njit(cache=True, **options)(function))
        except RuntimeError:  # neither the install folder nor the user's cache can be written
            return cast(Function, numba.njit(**options)(function))

    return decorate


def aligned(length: int, dtype: type = np.float64) -> Any:
    """Return an unset vector that starts a cache line, so that no wide load straddles two."""
    flat: Any = np.empty(length + 16, dtype)
    offset = -flat.ctypes.data % 64 // flat.itemsize
    return flat[offset : offset + length]


def _ternary(name: str) -> Any:
    """Expose one of LLVM's ``a·b + c`` instructions to kernels."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = context.get_value_type(signature.return_type)
        function_type = ir.FunctionType(kind, [kind] * 3)
        return builder.call(
            builder.module.declare_intrinsic(name, [kind], function_type), arguments
        )

    return intrinsic(lambda _, a, b, c: (a(a, b, c), generate))


fused_multiply_add = _ternary("llvm.fma")  # always rounded once
multiply_add = _ternary("llvm.fmuladd")  # rounded once where the processor can, else twice
