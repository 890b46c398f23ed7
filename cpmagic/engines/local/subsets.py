"""Which of some swaps, made together, cancel a line's error: subset sum by meeting in the middle."""

from typing import NamedTuple

import numpy as np

from cpmagic.numbers import Ints
from cpmagic.support.jit import inline

MOST_SWAPS = 40  # weighed exhaustively at once, in two lists of up to 2 ** 20 sums


class Swaps(NamedTuple):
    """Swaps on offer: the cell `ours[i]`, in the line to mend, with `theirs[i]`. The rest is scratch."""

    ours: Ints
    theirs: Ints
    taken: Ints
    gains: Ints  # what the line would gain by taking, or giving back, each swap
    smallest: Ints  # the swaps of least gain
    sums: Ints  # two halves, twice: each half's subset sums, ascending
    subsets: Ints  # and the subset behind each, as bits
    work: Ints


def room_for(swaps: int, spread: int) -> Swaps:
    """Room for this many swaps between numbers up to `spread` apart."""
    weighed = min(swaps, MOST_SWAPS, spread.bit_length() + 6)
    lists = (4, 2 ** ((weighed + 1) // 2))
    return Swaps(*(np.zeros(shape, np.int64) for shape in (*[swaps] * 4, weighed, lists, lists, 1)))


@inline
def _take_greedily(grid: Ints, swaps: Swaps, count: int, error: int) -> int:
    for i in range(count):
        gain = grid[swaps.theirs[i]] - grid[swaps.ours[i]]
        helps = abs(error + gain) < abs(error)
        swaps.taken[i] = helps
        swaps.gains[i] = -gain if helps else gain
        error += gain * helps
    return error


@inline
def _find_smallest(swaps: Swaps, count: int) -> int:
    """Small gains have the densest subset sums. Returns how many were found."""
    smallest, gains, found = swaps.smallest, swaps.gains, 0
    for i in range(count):
        if not gains[i] or (found == len(smallest) and abs(gains[i]) >= abs(gains[smallest[-1]])):
            continue
        found = min(found + 1, len(smallest))
        at = found - 1
        while at and abs(gains[smallest[at - 1]]) > abs(gains[i]):
            smallest[at] = smallest[at - 1]
            at -= 1
        smallest[at] = i
    return found


@inline
def _row(half: int, items: int) -> int:
    """Where a half's list stands once it has so many items. Each half uses its two rows alternately."""
    return 2 * half + items % 2


@inline
def _double(swaps: Swaps, item: int) -> None:
    """Merge a half's sorted list with itself plus one more gain. Items join the two halves alternately."""
    half, before = item % 2, item // 2
    row, next_row, size = _row(half, before), _row(half, before + 1), 1 << before
    sums, subsets, gain = swaps.sums, swaps.subsets, swaps.gains[swaps.smallest[item]]
    without = within = 0
    for at in range(2 * size):
        old, new = sums[row, min(without, size - 1)], sums[row, min(within, size - 1)] + gain
        add = (without == size) | ((within < size) & (new < old))
        sums[next_row, at] = new if add else old
        item_bit = int(add) << item
        subsets[next_row, at] = subsets[row, within if add else without] | item_bit
        within += add
        without += 1 - add


@inline
def _meet(swaps: Swaps, items: int, error: int) -> tuple[int, int]:
    """The least error that a subset from each half can leave, and their union."""
    left, right = (items + 1) // 2, items // 2
    first, second = _row(0, left), _row(1, right)
    i, j, least, subset = 0, (1 << right) - 1, error, 0
    while i < 1 << left and j >= 0 and least:
        rest = error + swaps.sums[first, i] + swaps.sums[second, j]
        if abs(rest) < abs(least):
            least, subset = rest, swaps.subsets[first, i] | swaps.subsets[second, j]
        i += rest < 0
        j -= rest >= 0
    return least, subset


@inline
def choose(grid: Ints, swaps: Swaps, count: int, error: int) -> int:
    """Mark as taken those of the first `count` swaps that bring `error` nearest 0. Returns what is left."""
    error = _take_greedily(grid, swaps, count, error)
    found = _find_smallest(swaps, count)
    swaps.work[0] += count + 10
    least, subset = error, 0
    for half in range(2):
        swaps.sums[_row(half, 0), 0] = swaps.subsets[_row(half, 0), 0] = 0
    for item in range(found):
        if not least:
            break
        _double(swaps, item)
        half_size, subsets = 1 << (item // 2), 1 << item
        swaps.work[0] += 4 * half_size
        dense = subsets >= abs(swaps.gains[swaps.smallest[item]])  # only then is an exact hit likely
        if dense or item + 1 == found:
            least, subset = _meet(swaps, item + 1, error)
    for item in range(found):
        chosen = (subset >> item) & 1
        swaps.taken[swaps.smallest[item]] ^= chosen  # choosing a swap that was taken gives it back
    return least


@inline
def make(grid: Ints, swaps: Swaps, count: int) -> None:
    """Make the swaps that were taken."""
    for i in range(count):
        if swaps.taken[i]:
            ours, theirs = swaps.ours[i], swaps.theirs[i]
            grid[ours], grid[theirs] = grid[theirs], grid[ours]
