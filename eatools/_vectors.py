"""Short vectors as values inside kernels, for sums that must stay in registers.

Plain loops keep such sums in memory. These compile to the machine's own vector instructions,
whatever their width. Arrays are contiguous, and are indexed as if flat.
"""

import operator
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

WIDTH = 32

_step: Any = intrinsic
_INDEX = ir.IntType(32)


class Vector(types.Type):
    """``WIDTH`` numbers of one type."""

    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Vector({dtype})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Vector) -> None:
        element = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, WIDTH))


def _address(context: Any, builder: Any, kind: Any, array: Any, index: Any) -> Any:
    start = builder.gep(context.make_array(kind)(context, builder, array).data, [index])
    return builder.bitcast(start, context.get_value_type(Vector(kind.dtype)).as_pointer())


@_step
def load(context: Any, array: Any, index: Any) -> Any:
    """Return the vector that starts at ``index``."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, array, *arguments), align=1)

    return Vector(array.dtype)(array, types.int64), generate


@_step
def store(context: Any, array: Any, index: Any, vector: Any) -> Any:
    """Write a vector of the array's type from ``index`` on."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, array, *arguments[:2]), align=1)

    return types.void(array, types.int64, Vector(array.dtype)), generate


@_step
def repeated(context: Any, value: Any) -> Any:
    """Return a vector of copies of one number."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        empty = context.get_value_type(signature.return_type)(None)
        first = builder.insert_element(empty, arguments[0], _INDEX(0))
        return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, WIDTH)(None))

    return Vector(value)(value), generate


@_step
def count_bits(context: Any, words: Any) -> Any:
    """Count the set bits of each 64-bit word."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind, name = arguments[0].type, f"llvm.ctpop.v{WIDTH}i64"
        count = cgutils.get_or_insert_function(builder.module, ir.FunctionType(kind, [kind]), name)
        return builder.call(count, arguments)

    return words(words), generate


@_step
def as_floats(context: Any, wholes: Any) -> Any:
    """Convert whole numbers below 2**52 to float64."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        # Few machines convert 64-bit integers by the vector; any can set them in a mantissa.
        floats = context.get_value_type(signature.return_type)
        offset = floats([2.0**52] * WIDTH)
        raised = builder.or_(arguments[0], builder.bitcast(offset, arguments[0].type))
        return builder.fsub(builder.bitcast(raised, floats), offset)

    return Vector(numba.float64)(wholes), generate


def _lanes(builder: Any, bits: Any) -> Any:
    return builder.bitcast(bits, ir.VectorType(ir.IntType(1), WIDTH))


@_step
def add_where(context: Any, bits: Any, sums: Any, terms: Any) -> Any:
    """Add whole ``terms`` to ``sums`` at the places where a 32-bit word has a bit set."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits, sums, terms = arguments
        return builder.select(_lanes(builder, bits), builder.add(sums, terms), sums)

    return sums(types.uint32, sums, sums), generate


@_step
def largest_where(context: Any, bits: Any, values: Any) -> Any:
    """Return the largest 32-bit unsigned value at the places where a bit is set, or 0."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind, name = arguments[1].type, f"llvm.vector.reduce.umax.v{WIDTH}i32"
        reduce = ir.FunctionType(kind.element, [kind])
        chosen = builder.select(_lanes(builder, arguments[0]), arguments[1], kind(None))
        return builder.call(cgutils.get_or_insert_function(builder.module, reduce, name), [chosen])

    return types.uint32(types.uint32, values), generate


@_step
def at_least(context: Any, values: Any, bars: Any) -> Any:
    """Return a word with a bit set for each unsigned value that reaches its bar."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(builder.icmp_unsigned(">=", *arguments), ir.IntType(WIDTH))

    return types.uint32(values, values), generate


def _define(operation: Any, on_wholes: str, on_floats: str = "") -> None:
    @_step
    def apply(context: Any, one: Any, other: Any) -> Any:
        name = on_floats if isinstance(one.dtype, types.Float) else on_wholes
        return one(one, one), lambda _, builder, __, arguments: getattr(builder, name)(*arguments)

    @overload(operation, inline="always")
    def choose(one, other):  # type: ignore[no-untyped-def]  # numba compares the two signatures
        if isinstance(one, Vector) and one == other:
            return lambda one, other: apply(one, other)
        return None


_define(operator.add, "add", "fadd")
_define(operator.mul, "mul", "fmul")
_define(operator.and_, "and_")
_define(operator.or_, "or_")
_define(operator.xor, "xor")
_define(operator.lshift, "shl")
