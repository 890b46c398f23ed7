"""Intersecting sparse bitsets without a branch that depends on their bits."""

import numpy as np

from cpmagic.engines.series.kernels import Array, Index
from cpmagic.support.jit import inline, popcount, trailing_zeros


@inline
def _each_bit(words: Array, places: Array, live: Index) -> Array:
    """`places[i]` plus the position of each bit of `words[i]`, for the first `live`, none of them zero.

    Each round takes one bit from every word and drops the words that are spent, so nothing branches.
    """
    total = 0
    for i in range(live):
        total += popcount(words[i])
    found = np.empty(total, np.uint64)
    done = np.uint64(0)
    while live:
        kept = np.uint64(0)
        for i in range(live):
            word, place = words[i], places[i]
            found[done] = place + np.uint64(trailing_zeros(word))
            done += np.uint64(1)
            word &= word - np.uint64(1)
            words[kept], places[kept] = word, place
            kept += np.uint64(word != 0)
        live = kept
    return found


@inline
def common_bits(bitsets: Array, groups: Array) -> Array:
    """Each (group, bit), to be `split`, such that the group's two or three rows of `bitsets` all have the bit."""
    width = bitsets.shape[1]
    words = np.empty(len(groups) * width, np.uint64)
    places = np.empty(len(words), np.uint64)
    live = np.uint64(0)
    for group in range(len(groups)):
        a, b, c = groups[group, 0], groups[group, 1], groups[group, -1]
        for i in range(width):
            word = bitsets[a, i] & bitsets[b, i] & bitsets[c, i]
            words[live], places[live] = word, (group << 32) + i * 64
            live += np.uint64(word != 0)
    return _each_bit(words, places, live)


@inline
def split(both: int) -> tuple[Index, Index]:
    return np.uint32(both >> 32), np.uint32(both)
