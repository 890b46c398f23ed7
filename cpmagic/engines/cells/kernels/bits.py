"""Signed words, as sets of up to 64 numbers and as rows of slots."""

from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic

from cpmagic.support.jit import inline


@intrinsic  # type: ignore[untyped-decorator]
def reversed_bits(_context: Any, word: Any) -> Any:
    return numba.int64(word), lambda _context, builder, _signature, args: builder.bitreverse(args[0])


@inline
def in_slot(word: int, shift: int, bias: int) -> int:
    """The number in a slot. `bias`, a power of two, keeps it from borrowing from its neighbours."""
    return (word >> (shift & 63) & (2 * bias - 1)) - bias


@inline
def rotated(word: int, places: int) -> int:
    """`word` turned towards its top bit."""
    bits = np.uint64(word)
    return int(np.int64(bits << np.uint64(places & 63) | bits >> np.uint64(-places & 63)))


@inline
def bits_between(first: int, last: int) -> int:
    """Bits `first` to `last`, which are on the word unless they are in the wrong order."""
    return (-1 << (first & 63)) & ~(-2 << (last & 63)) if first <= last else 0
