"""The arrays that a descent works on."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cpmagic.analysis.blanks import Blanks, Mask
from cpmagic.numbers import Ints, Numbers


class Pool(NamedTuple):
    """The different numbers, ascending. `buckets[(v - values[0]) >> shift]` is at or just below v's rank."""

    values: Ints
    buckets: Ints
    shift: int
    uses_all: bool
    domains: Ints  # for each blank, the bitset of numbers that conditions allow it


class State(NamedTuple):
    """A partial filling. Bitsets are rows of 64-bit words."""

    ranks: Ints  # of each blank's number, or -1
    copies: Ints  # of each number, still unused
    left: Ints  # the bitset of numbers with a copy left
    lacks: Ints  # what each rule still lacks
    counts: Ints  # and over how many blanks
    weights: NDArray[np.float64]  # how often each rule has failed
    extremes: Ints  # the sums of the k smallest and of the k largest numbers left
    allowed: Ints  # for each rule, the bitset of numbers that its blanks may take
    cover: Ints  # the bitsets of numbers that fit in one blank or more, and in two or more
    untried: Ints  # for each depth, the bitset of numbers still to try
    path: Ints  # and the blank to try them in


def _bitsets(members: Mask) -> Ints:
    """Rows of truth values as rows of words."""
    padded = np.zeros((len(members), 64 * ((members.shape[1] + 63) // 64)), bool)
    padded[:, : members.shape[1]] = members
    return np.packbits(padded, axis=1, bitorder="little").view("<i8").astype(np.int64)


def make_pool(values: Ints, uses_all: bool, allowed: list[Numbers | None]) -> Pool:
    """`allowed` has each blank's numbers, or None where any will do."""
    domains = np.full((len(allowed), (len(values) + 63) // 64), -1)
    for blank, numbers in enumerate(allowed):
        if numbers is not None:
            domains[blank] = _bitsets(numbers.copies_of(values)[None] > 0)[0]
    span = int(values[-1] - values[0])
    shift = (span >> 16).bit_length()
    buckets = np.searchsorted(values, values[0] + (np.arange((span >> shift) + 1) << shift))
    return Pool(values, buckets, shift, uses_all, domains)


def empty_state(blanks: Blanks, copies: Ints, weights: NDArray[np.float64]) -> State:
    size, counts, words = len(blanks.cells), np.diff(blanks.starts), (len(copies) + 63) // 64
    return State(
        ranks=np.full(size, -1),
        copies=copies.copy(),
        left=_bitsets(copies[None] > 0)[0],
        lacks=blanks.lacks.copy(),
        counts=counts,
        weights=weights,
        extremes=np.zeros((2, counts.max() + 1), np.int64),
        allowed=np.zeros((len(counts), words), np.int64),
        cover=np.zeros((2, words), np.int64),
        untried=np.zeros((size + 1, words), np.int64),
        path=np.zeros(size + 1, np.int64),
    )
