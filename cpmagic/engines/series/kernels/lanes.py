"""Arithmetic on 64 integers at once, in plain LLVM vectors that it lowers to whatever the CPU has.

`+` and `-` work lane by lane and wrap round. A test gives a 64-bit word with one bit for each lane.
"""

import operator
from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 64


class Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        self.vector = ir.VectorType(ir.IntType(dtype.bitwidth), LANES)
        super().__init__(f"Lanes({dtype})")


register_model(Lanes)(lambda manager, lanes: models.PrimitiveModel(manager, lanes, lanes.vector))


def _intrinsic(typer: Callable[..., Any]) -> Callable[..., Any]:
    return cast(Callable[..., Any], intrinsic(typer))


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """Where the lanes start, for a call that begins with an array and a tuple of indices."""
    array_type, index_types = signature.args[:2]
    array = context.make_array(array_type)(context, builder, args[0])
    pairs = zip(cgutils.unpack_tuple(builder, args[1]), index_types, strict=True)
    indices = [context.cast(builder, index, kind, types.intp) for index, kind in pairs]
    first = cgutils.get_item_pointer(context, builder, array_type, array, indices)
    return builder.bitcast(first, Lanes(array_type.dtype).vector.as_pointer())


@_intrinsic
def load(_context: Any, array: Any, index: Any) -> Any:
    """`array[index]` and the 63 entries after it."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=1)

    return Lanes(array.dtype)(array, index), generate


@_intrinsic
def store(_context: Any, array: Any, index: Any, lanes: Any) -> Any:
    """Overwrite `array[index]` and the 63 entries after it."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args), align=1)

    return types.void(array, index, lanes), generate


@_intrinsic
def equal(_context: Any, left: Any, right: Any) -> Any:
    """Which lanes are equal."""

    def generate(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.bitcast(builder.icmp_unsigned("==", *args), ir.IntType(LANES))

    return types.uint64(left, right), generate


@_intrinsic
def having_bit(_context: Any, lanes: Any, bit: Any) -> Any:
    """Which lanes have this bit set."""

    def generate(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        zeros, lane_zero = lanes.vector(None), ir.VectorType(ir.IntType(32), LANES)(None)
        shift = builder.insert_element(
            zeros, context.cast(builder, args[1], bit, lanes.dtype), cgutils.int32_t(0)
        )
        shifted = builder.lshr(args[0], builder.shuffle_vector(shift, zeros, lane_zero))
        return builder.bitcast(builder.trunc(shifted, ir.VectorType(ir.IntType(1), LANES)), ir.IntType(LANES))

    return types.uint64(lanes, bit), generate


def _define(operation: Callable[..., Any], instruction: str, operands: int) -> None:
    def result(left: Any, right: Any = None) -> Any:
        return left if isinstance(left, Lanes) else None

    type_callable(operation)(lambda _context: result)
    lower = lower_builtin(operation, *[Lanes] * operands)
    lower(lambda _context, builder, _signature, args: getattr(builder, instruction)(*args))


_define(operator.add, "add", 2)
_define(operator.neg, "neg", 1)
