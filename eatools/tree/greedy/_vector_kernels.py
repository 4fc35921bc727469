"""Portable vector steps for the scans.

The steps use numba's code generator because plain loops would keep the running sums in memory.
All their arrays are contiguous.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from eatools.tree.greedy.state import LANES, LEVELS_AT_ONCE

MOST_LINES = 256  # as many bytes as a 16-bit sum can hold

_step: Any = intrinsic
_BYTE, _INDEX, _WORD, _FLOAT = ir.IntType(8), ir.IntType(32), ir.IntType(64), ir.FloatType()


def _procedure(body: Any, *argument_types: Any) -> tuple[Any, Any]:
    """Make an intrinsic of ``body(builder, *arguments)``; it gets arrays as data pointers."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        values = [
            context.make_array(kind)(context, builder, value).data
            if isinstance(kind, types.Array)
            else value
            for kind, value in zip(signature.args, arguments, strict=True)
        ]
        body(builder, *values)

    widened = [types.int64 if isinstance(kind, types.Integer) else kind for kind in argument_types]
    return types.void(*widened), generate


def _vector_at(builder: Any, pointer: Any, offset: Any, kind: Any, length: int) -> Any:
    return builder.bitcast(builder.gep(pointer, [offset]), ir.VectorType(kind, length).as_pointer())


def _floats(builder: Any, pointer: Any, length: int, offset: int = 0) -> Any:
    return builder.load(_vector_at(builder, pointer, _WORD(offset), _FLOAT, length), align=4)


def _add_to(builder: Any, pointer: Any, values: Any, offset: int = 0) -> None:
    target = _vector_at(builder, pointer, _WORD(offset), _FLOAT, values.type.count)
    builder.store(builder.fadd(builder.load(target, align=4), values), target, align=4)


def _repeated(builder: Any, value: Any, length: int) -> Any:
    vector = builder.insert_element(ir.VectorType(value.type, length)(None), value, _INDEX(0))
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INDEX, length)(None))


@_step
def add_lines(
    context: Any, table: Any, first: Any, lines: Any, start: Any, stop: Any, units: Any, sums: Any
) -> Any:
    """Sum the 64-byte lines ``lines[start:stop] - first``; add that times ``units`` to ``sums``.

    Even bytes go to the first 32 sums and odd bytes to the rest. Two bytes are added as one
    16-bit word, and the odd bytes' share is taken out at the end.
    """

    def body(builder: Any, *arguments: Any) -> None:
        table, first, lines, start, stop, units, sums = arguments
        half = LANES // 2
        words = ir.VectorType(ir.IntType(16), half)
        eight = words([8] * half)
        origin = builder.gep(table, [builder.mul(first, _WORD(-LANES))])
        both, odd = (cgutils.alloca_once_value(builder, words(None)) for _ in range(2))
        with cgutils.for_range(builder, stop, start) as loop:
            line = builder.zext(builder.load(builder.gep(lines, [loop.index])), _WORD)
            at = _vector_at(builder, origin, builder.mul(line, _WORD(LANES)), words.element, half)
            pairs = builder.load(at, align=LANES)
            builder.store(builder.add(builder.load(both), pairs), both)
            builder.store(builder.add(builder.load(odd), builder.lshr(pairs, eight)), odd)
        odds = builder.load(odd)
        evens = builder.sub(builder.load(both), builder.shl(odds, eight))
        for offset, part in ((0, evens), (half, odds)):
            values = builder.uitofp(part, ir.VectorType(_FLOAT, half))
            _add_to(
                builder, sums, builder.fmul(values, _floats(builder, units, half, offset)), offset
            )

    return _procedure(body, table, first, lines, start, stop, units, sums)


@_step
def add_scaled(context: Any, values: Any, factor: Any, sums: Any) -> Any:
    """Add 64 float32 ``values``, times ``factor``, to ``sums``."""

    def body(builder: Any, values: Any, factor: Any, sums: Any) -> None:
        factors = _repeated(builder, factor, LANES)
        _add_to(builder, sums, builder.fmul(_floats(builder, values, LANES), factors))

    return _procedure(body, values, factor, sums)


@_step
def store_levels(
    context: Any, table: Any, start: Any, stride: Any, values: Any, factors: Any, weight: Any
) -> Any:
    """Round the first eight ``values * factors * weight`` up to bytes, at ``start::stride``."""

    def body(builder: Any, *arguments: Any) -> None:
        table, start, stride, values, factors, weight = arguments
        count = LEVELS_AT_ONCE
        product = builder.fmul(_floats(builder, values, count), _floats(builder, factors, count))
        product = builder.fmul(product, _repeated(builder, weight, count))
        wholes = ir.VectorType(_INDEX, count)
        rounded = builder.add(builder.fptosi(product, wholes), wholes([1] * count))
        rounded = builder.trunc(rounded, ir.VectorType(_BYTE, count))
        for level in range(count):
            at = builder.gep(table, [builder.add(start, builder.mul(stride, _WORD(level)))])
            builder.store(builder.extract_element(rounded, _INDEX(level)), at)

    return _procedure(body, table, start, stride, values, factors, weight)


@_step
def prefetch(context: Any, array: Any, index: Any) -> Any:
    """Start loading ``array[index]`` into the cache. The index may be out of range."""

    def body(builder: Any, array: Any, index: Any) -> None:
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INDEX, _INDEX, _INDEX])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        pointer = builder.bitcast(builder.gep(array, [index]), cgutils.voidptr_t)
        builder.call(function, [pointer, _INDEX(0), _INDEX(3), _INDEX(1)])  # read, keep, data

    return _procedure(body, array, index)
