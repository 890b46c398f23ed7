"""Signed words, as sets of up to 64 numbers and as rows of slots."""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from cpmagic.support.jit import inline

LANES = 8  # words that `reverse_lanes` takes at a time


@intrinsic  # type: ignore[untyped-decorator]
def reverse_lanes(_context: Any, source: Any, target: Any, start: Any) -> Any:
    """Copy `LANES` words with their bits reversed. LLVM has a quick way for a vector, but none for a loop."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        vector = ir.VectorType(ir.IntType(64), LANES)
        rows = (context.make_array(signature.args[i])(context, builder, args[i]) for i in (0, 1))
        here, there = (builder.bitcast(builder.gep(row.data, [args[2]]), vector.as_pointer()) for row in rows)
        name = f"llvm.bitreverse.v{LANES}i64"
        reverse = cgutils.get_or_insert_function(builder.module, ir.FunctionType(vector, [vector]), name)
        builder.store(builder.call(reverse, [builder.load(here, align=8)]), there, align=8)

    return numba.void(source, target, numba.int64), generate


@inline
def excess(a: int, b: int) -> int:
    """`max(a - b, 0)`. Spelled with `max`, a loop would store through masks, which some processors do slowly."""
    difference = np.int64(np.uint64(a) - np.uint64(b))
    return int(difference & ~(difference >> 63))


@inline
def signed(number: int, negated: int) -> int:
    """The number or, if `negated` is a word of all ones rather than of none, its negative."""
    return (number ^ negated) - negated


@inline
def in_slot(word: int, shift: int, bias: int) -> int:
    """The number in a slot. `bias`, a power of two, keeps it from borrowing from its neighbours."""
    return int(np.int64(np.uint64(word) >> np.uint64(shift & 63)) & (2 * bias - 1)) - bias


@inline
def rotated(word: int, places: int) -> int:
    """`word` turned towards its top bit."""
    bits = np.uint64(word)
    return int(np.int64(bits << np.uint64(places & 63) | bits >> np.uint64(-places & 63)))


@inline
def bits_between(first: int, last: int) -> int:
    """Bits `first` to `last`, which are on the word unless they are in the wrong order."""
    return (-1 << (first & 63)) & ~(-2 << (last & 63)) if first <= last else 0
