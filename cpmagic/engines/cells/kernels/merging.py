"""A hash table of states, each with the number of partial grids that lead to it.

That number is held in *limbs* of `LIMB` bits, the lowest first, so that it is exact at any size.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cpmagic.numbers import Ints
from cpmagic.support.jit import inline, lean_kernel

LIMB = 62
EMPTY = -1

_GOLDEN = -0x61C8864680B583EB  # odd, with its bits well mixed


class Merged(NamedTuple):
    """Each row is a state's words and then its limbs. `places`, a power of two of them, point to rows."""

    rows: Ints
    places: NDArray[np.int32]


@inline
def _hashed(rows: Ints, row: int, words: int) -> int:
    mixed = 0
    for word in range(words):
        mixed = (mixed ^ rows[row, word]) * _GOLDEN
        mixed ^= mixed >> 29 & 0x7FFFFFFFF
    return mixed


@inline
def _place(table: Merged, states: Ints, state: int, words: int) -> int:
    """Where the state is pointed to, or would be."""
    last = len(table.places) - 1
    place = _hashed(states, state, words) & last
    while table.places[place] != EMPTY:
        differences = 0
        for word in range(words):
            differences |= table.rows[table.places[place], word] ^ states[state, word]
        if not differences:
            break
        place = (place + 1) & last
    return place


@lean_kernel
def merge(table: Merged, size: int, found: Ints, origins: Ints, words: int) -> int:
    """Add the found states to the `size` in the table, which must have room for all. Returns the new size.

    After its words, a found state has the index of its origin, a row whose last limbs it takes over.
    """
    rows, limbs = table.rows, table.rows.shape[1] - words
    for state in range(len(found)):
        place = _place(table, found, state, words)
        if table.places[place] == EMPTY:
            for column in range(words + limbs):
                rows[size, column] = found[state, column] if column < words else 0
            table.places[place] = size
            size += 1
        row, origin, carry = table.places[place], found[state, words], 0
        for limb in range(limbs):
            carry += rows[row, words + limb] + origins[origin, origins.shape[1] - limbs + limb]
            rows[row, words + limb] = carry & ((1 << LIMB) - 1)
            carry >>= LIMB
    return size


@lean_kernel
def reindex(table: Merged, size: int, words: int) -> None:
    """Point empty places to the first `size` rows."""
    for row in range(size):
        table.places[_place(table, table.rows, row, words)] = row


@lean_kernel
def shares(rows: Ints, words: int, parts: int, out: Ints) -> None:
    """Deal the states out to so many parts, by their words alone."""
    for row in range(len(rows)):
        out[row] = (_hashed(rows, row, words) >> 32 & 0x7FFFFFFF) % parts


@lean_kernel
def look_up(table: Merged, states: Ints, words: int, out: Ints) -> None:
    """The row of each state in the table, or `EMPTY`."""
    for state in range(len(states)):
        out[state] = table.places[_place(table, states, state, words)]
