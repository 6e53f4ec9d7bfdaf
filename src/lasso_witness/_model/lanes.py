"""Vector registers for kernels, where the compiler would not find the best loop by itself.

A value of *lanes* holds as many numbers as one register of the processor does. Arithmetic acts on
each lane alone and rounds as it would on single numbers. (F5)

A place in an array is given as the array and one index for each axis, and stands for the numbers
from there on in memory. Nothing checks that they are inside the array.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numba
import numpy as np
from llvmlite import binding, ir
from numba import extending
from numba.core import cgutils

Lanes: TypeAlias = Any


def _register_bytes() -> int:
    features = numba.config.CPU_FEATURES
    if features is None:
        features = binding.get_host_cpu_features().flatten()
    return 64 if "+avx512bw" in features else 32


BYTES = _register_bytes()
DOUBLES, SINGLES, SHORTS = BYTES // 8, BYTES // 4, BYTES // 2
# Processors with narrow registers also have only sixteen, too few to hold four rows of four sums.
SUM_ROWS = 4 if BYTES == 64 else 2


class _Type(numba.types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any) -> None:
        self.dtype, self.count = dtype, 8 * BYTES // dtype.bitwidth
        super().__init__(f"lanes({dtype})")


@extending.register_model(_Type)
class _Model(extending.models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _Type) -> None:
        element = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, kind.count))


def _instruction(interpreted: Callable[..., Any]) -> Callable[[Any], Any]:
    """Make an intrinsic. Where numba is switched off, lanes are short arrays instead."""
    return lambda typer: interpreted if numba.config.DISABLE_JIT else extending.intrinsic(typer)


def _run(array: Any, place: Any, count: int | None = None) -> Any:
    first = np.ravel_multi_index(np.atleast_1d(place), array.shape)
    return array.reshape(-1)[first : first + (count or BYTES // array.itemsize)]


def _address(context: Any, builder: Any, types: Any, arguments: Any, kind: Any) -> Any:
    array_type, place_type = types[:2]
    array = context.make_array(array_type)(context, builder, arguments[0])
    several = isinstance(place_type, numba.types.BaseTuple)
    indices = cgutils.unpack_tuple(builder, arguments[1]) if several else [arguments[1]]
    given = list(place_type) if several else [place_type]
    indices = [
        context.cast(builder, *pair, numba.intp) for pair in zip(indices, given, strict=True)
    ]
    item = cgutils.get_item_pointer(context, builder, array_type, array, indices)
    return builder.bitcast(item, kind.as_pointer())


def _pick(builder: Any, lanes: Any, chosen: Any) -> Any:
    chosen = list(chosen)
    return builder.shuffle_vector(lanes, lanes, ir.VectorType(ir.IntType(32), len(chosen))(chosen))


def _repeat(builder: Any, value: Any, count: int) -> Any:
    empty = ir.VectorType(value.type, count)(ir.Undefined)
    return _pick(builder, builder.insert_element(empty, value, ir.IntType(32)(0)), [0] * count)


@_instruction(lambda array, place: _run(array, place).copy())
def load(_: Any, array: Any, place: Any) -> Any:
    """Read lanes from a place."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = context.get_value_type(signature.return_type)
        return builder.load(_address(context, builder, signature.args, arguments, kind), align=1)

    return _Type(array.dtype)(array, place), generate


@_instruction(lambda codes, place: _run(codes, place, SINGLES).astype(np.float32))
def load_codes(_: Any, codes: Any, place: Any) -> Any:
    """Read 16-bit integers into lanes of single precision."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.VectorType(ir.IntType(16), SINGLES)
        read = builder.load(_address(context, builder, signature.args, arguments, kind), align=1)
        return builder.sitofp(read, context.get_value_type(signature.return_type))

    return _Type(numba.float32)(codes, place), generate


@_instruction(lambda array, place, lanes: np.copyto(_run(array, place), lanes))
def store(_: Any, array: Any, place: Any, lanes: Any) -> Any:
    """Write lanes to a place."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature.args, arguments, arguments[2].type)
        builder.store(arguments[2], address, align=1)

    return numba.void(array, place, _Type(array.dtype)), generate


@_instruction(
    lambda codes, place, lanes: np.copyto(_run(codes, place, DOUBLES), np.rint(lanes), "unsafe")
)
def store_codes(_: Any, codes: Any, place: Any, lanes: Any) -> Any:
    """Round lanes of floats to the nearest 16-bit integers, which must be in range."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        kind = ir.FunctionType(arguments[2].type, [arguments[2].type])
        rint = cgutils.get_or_insert_function(builder.module, kind, f"llvm.rint.v{DOUBLES}f64")
        whole = builder.call(rint, [arguments[2]])
        short = builder.fptosi(whole, ir.VectorType(ir.IntType(16), DOUBLES))
        builder.store(
            short, _address(context, builder, signature.args, arguments, short.type), align=1
        )

    return numba.void(codes, place, _Type(numba.float64)), generate


@_instruction(lambda value: np.full(BYTES // np.asarray(value).itemsize, value))
def spread(_: Any, value: Any) -> Any:
    """Put one number into every lane."""
    kind = _Type(value)
    return kind(value), lambda _, builder, __, given: _repeat(builder, given[0], kind.count)


@_instruction(lambda lanes, count: np.where(np.arange(len(lanes)) < count, lanes, 0))
def first(_: Any, lanes: Any, count: Any) -> Any:
    """Keep so many lanes, and put zeros in place of the others, whatever they hold."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        numbers = ir.VectorType(ir.IntType(64), lanes.count)(list(range(lanes.count)))
        kept = builder.icmp_signed("<", numbers, _repeat(builder, arguments[1], lanes.count))
        return builder.select(kept, arguments[0], arguments[0].type(None))

    return lanes(lanes, numba.int64), generate


@_instruction(lambda lanes: lanes.sum(dtype=lanes.dtype))
def total(_: Any, lanes: Any) -> Any:
    """Add up the lanes, half to half."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        add = builder.fadd if isinstance(lanes.dtype, numba.types.Float) else builder.add
        rest, half = arguments[0], lanes.count // 2
        while half:
            rest = add(
                _pick(builder, rest, range(half)), _pick(builder, rest, range(half, 2 * half))
            )
            half //= 2
        return builder.extract_element(rest, ir.IntType(32)(0))

    return lanes.dtype(lanes), generate


@_instruction(lambda a, b, sums: a * b + sums)
def add_products(_: Any, a: Any, b: Any, sums: Any) -> Any:
    """Return ``a·b + sums``, rounded once where the processor can and else twice."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        product = builder.fmul(*arguments[:2], flags=("contract",))
        return builder.fadd(product, arguments[2], flags=("contract",))

    return sums(sums, sums, sums), generate


@_instruction(lambda a, b, sums: sums + (a * b.astype(np.int32)).reshape(-1, 2).sum(1, np.int32))
def add_pairs(_: Any, a: Any, b: Any, sums: Any) -> Any:
    """Multiply lanes of 16-bit integers, and add each two products to a lane of 32 bits."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        wide = ir.VectorType(ir.IntType(32), SHORTS)
        products = builder.mul(*(builder.sext(lanes, wide) for lanes in arguments[:2]))
        even, odd = (_pick(builder, products, range(start, SHORTS, 2)) for start in (0, 1))
        return builder.add(builder.add(even, odd), arguments[2])

    shorts = _Type(numba.int16)
    return sums(shorts, shorts, _Type(numba.int32)), generate


def _offer(operation: Callable[[Any, Any], Any], name: str) -> None:
    """Let an operator act on two values of floating-point lanes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return getattr(builder, name)(*arguments)

    instruction = extending.intrinsic(lambda _, a, b: (a(a, a), generate))

    @extending.overload(operation, inline="always")
    def choose(a, b):  # type: ignore[no-untyped-def]
        return (lambda a, b: instruction(a, b)) if isinstance(a, _Type) else None


_offer(operator.add, "fadd")
_offer(operator.sub, "fsub")
_offer(operator.mul, "fmul")


@_instruction(lambda vector, indices, place: vector[_run(indices, place, DOUBLES)])
def pick(_: Any, vector: Any, indices: Any, place: Any) -> Any:
    """Read lanes from a vector of floats, at the 32-bit indices that stand at a place."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(vector)(context, builder, arguments[0]).data
        listed = _address(context, builder, signature.args[1:], arguments[1:], ir.IntType(32))
        lanes = context.get_value_type(signature.return_type)(ir.Undefined)
        for lane in map(ir.IntType(32), range(DOUBLES)):
            index = builder.zext(builder.load(builder.gep(listed, [lane])), ir.IntType(64))
            lanes = builder.insert_element(lanes, builder.load(builder.gep(data, [index])), lane)
        return lanes

    return _Type(numba.float64)(vector, indices, place), generate


@_instruction(lambda array, place: None)
def prefetch(_: Any, array: Any, place: Any) -> Any:
    """Ask for a place to be brought into the cache. It may lie outside the array."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature.args, arguments, ir.IntType(8))
        reading, keep, data = map(ir.IntType(32), (0, 3, 1))
        kind = ir.FunctionType(ir.VoidType(), [address.type, reading.type, keep.type, data.type])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, reading, keep, data])

    return numba.void(array, place), generate
