"""Which numbers each grid of a block has left: offering them to a cell, and taking them out."""

import numpy as np

from cpmagic.engines.cells.kernels.bits import LANES, bits_between, in_slot, reverse_lanes, rotated, signed
from cpmagic.engines.cells.kernels.layout import (
    ALIVE,
    CHOICES,
    HIGH,
    LOW,
    PARENT,
    RUN,
    SCRATCH,
    STOCK,
    WAITING,
    Pool,
    Program,
)
from cpmagic.numbers import Ints
from cpmagic.support.jit import inline, trailing_zeros


@inline
def _bisected(pool: Pool, number: int) -> int:
    run, length = 0, len(pool.highs)
    while length > 1:
        half = length >> 1
        run += half if pool.highs[run + half - 1] < number else 0
        length -= half
    return 2 * run + int(pool.lows[run] <= number)


@inline
def _find(pool: Pool, block: Ints, size: int, field: int, target: int) -> None:
    """Set `target` to what `pool.finder` says of each number, or would say if the pool were not too wide."""
    lowest, last = pool.lows[0], np.uint64(len(pool.finder) - 1)
    if len(pool.finder):
        for i in range(size):
            block[target, i] = pool.finder[min(np.uint64(block[field, i] - lowest), last)]
    else:
        for i in range(size):
            block[target, i] = _bisected(pool, block[field, i])


@inline
def locate(pool: Pool, block: Ints, size: int, field: int) -> None:
    """Find the run of each grid's forced number, and drop the grids whose number is in none."""
    if pool.dense:
        lowest = pool.lows[0]
        for i in range(size):
            block[RUN, i] = block[field, i] - lowest
    else:
        _find(pool, block, size, field, RUN)
        for i in range(size):
            block[ALIVE, i] &= block[RUN, i]
            block[RUN, i] >>= 1


@inline
def take_bit(pool: Pool, block: Ints, size: int, allowed: int, checking: bool) -> None:
    """Take each grid's newest number out of its masks. If `checking`, drop those that may not put it here."""
    last = STOCK + pool.layers - 1
    for i in range(size if checking else 0):
        block[ALIVE, i] &= block[STOCK, i] & allowed & 1 << (block[RUN, i] & 63) != 0
    for layer in range(STOCK, last):
        for i in range(size):
            block[layer, i] &= ~(1 << (block[RUN, i] & 63)) | block[layer + 1, i]
    for i in range(size):
        block[last, i] &= ~(1 << (block[RUN, i] & 63)) | pool.endless


@inline
def take_counted(pool: Pool, block: Ints, size: int, field: int) -> None:
    """Without masks: drop the grids whose earlier cells hold every copy of the newest number."""
    for i in range(size):
        block[SCRATCH, i] = pool.copies[np.uint64(block[RUN, i])]
    for earlier in range(STOCK, field):
        for i in range(size):
            block[SCRATCH, i] -= block[earlier, i] == block[field, i]
    for i in range(size):
        block[ALIVE, i] &= block[SCRATCH, i] > 0


@inline
def keep_allowed(program: Program, step: np.record, block: Ints, size: int) -> None:
    """Without masks: drop the grids whose newest number is in none of the step's allowed runs."""
    for i in range(size if step.allowed < step.allowed_end else 0):
        number, run, length = block[step.field, i], step.allowed, step.allowed_end - step.allowed
        while length > 1:
            half = length >> 1
            run += half if program.allowed[run + half].low <= number else 0
            length -= half
        block[ALIVE, i] &= number <= program.allowed[run].high


@inline
def offer_bits(pool: Pool, block: Ints, size: int, allowed: int) -> None:
    """Set each grid's choices to its unused, allowed numbers from `LOW` to `HIGH`."""
    lowest = pool.lows[0]
    if pool.dense:
        for i in range(size):
            block[CHOICES, i] = bits_between(block[LOW, i] - lowest, block[HIGH, i] - lowest)
    else:
        _find(pool, block, size, LOW, RUN)
        _find(pool, block, size, HIGH, SCRATCH)
        for i in range(size):
            block[ALIVE, i] &= block[LOW, i] <= block[HIGH, i]
            block[CHOICES, i] = bits_between(block[RUN, i] >> 1, (block[SCRATCH, i] - 1) >> 1)
    for i in range(size):
        block[CHOICES, i] &= block[STOCK, i] & allowed & -block[ALIVE, i]


@inline
def offer_range(pool: Pool, block: Ints, size: int) -> None:
    """Move each grid's `LOW` up to a number of the pool. It has choices if that is not past `HIGH`."""
    _find(pool, block, size, LOW, RUN)
    for i in range(size):
        block[RUN, i] = run = block[RUN, i] >> 1
        block[LOW, i] = max(block[LOW, i], pool.lows[np.uint64(run)])
        block[CHOICES, i] = block[ALIVE, i] & (block[LOW, i] <= block[HIGH, i])


@inline
def reverse_stock(block: Ints, size: int) -> None:
    """Put each grid's first mask, reversed, in `SCRATCH`, where `keep_pairs` wants it for a dense pool."""
    for start in range(0, size, LANES):
        reverse_lanes(block[STOCK], block[SCRATCH], start)


@inline
def _keep(block: Ints, i: int, with_partners: int, branching: int) -> None:
    """`branching` is a word of all ones or of none, so that the loops need not branch."""
    has_a_pair = -np.int64(with_partners & block[STOCK, i] != 0)
    block[CHOICES, i] &= has_a_pair & (with_partners | ~branching)


@inline
def keep_pairs(pool: Pool, block: Ints, size: int, pair: np.record) -> None:
    """Use a sum with two cells left: keep the choices with a partner, or else the grids with a pair.

    Both ways of finding partners wrap round. That only keeps a few choices that a later step drops.
    """
    field, shift, bias, falling, opposed = pair.field, pair.shift, pair.bias, pair.sign >> 63, pair.opposed
    offset, slots, branching = 1 - 2 * pool.lows[0], pool.partners.shape[1], -pair.branching
    if not pool.dense:
        for i in range(size):
            lack = signed(in_slot(block[field, i], shift, bias), falling)
            _keep(block, i, pool.partners[opposed, np.uint64(lack & (slots - 1))], branching)
    elif opposed:
        for i in range(size):
            lack = signed(in_slot(block[field, i], shift, bias), falling)
            _keep(block, i, rotated(block[STOCK, i], lack), branching)
    else:
        for i in range(size):
            lack = signed(in_slot(block[field, i], shift, bias), falling)
            _keep(block, i, rotated(block[SCRATCH, i], lack + offset), branching)


@inline
def spawn_bits(pool: Pool, parents: Ints, waiting: int, block: Ints, field: int) -> tuple[int, int]:
    """Fill a block with children. Returns how many, and how many parents still wait.

    Each round takes one choice from each parent, because a loop over one parent's would be mispredicted.
    """
    size, room = 0, block.shape[1]
    while waiting and size < room:
        taken = min(waiting, room - size)
        start = waiting = waiting - taken
        for i in range(taken):
            parent = np.uint64(parents[WAITING, np.uint64(start + i)])
            choices, child = parents[CHOICES, parent], np.uint64(size + i)
            run = trailing_zeros(choices)
            block[PARENT, child], block[RUN, child] = parent, run
            block[field, child] = pool.lows[np.uint64(run)]
            parents[CHOICES, parent] = choices = choices & (choices - 1)
            parents[WAITING, np.uint64(waiting)] = parent
            waiting += choices != 0
        size += taken
    return size, waiting


@inline
def spawn_range(pool: Pool, parents: Ints, waiting: int, block: Ints, field: int) -> tuple[int, int]:
    """As `spawn_bits`, with each number of the pool from `LOW` to `HIGH` in turn."""
    size, last_run = 0, len(pool.lows) - 1
    while waiting and size < block.shape[1]:
        parent = parents[WAITING, waiting - 1]
        number, high, run = parents[LOW, parent], parents[HIGH, parent], parents[RUN, parent]
        while number <= high and size < block.shape[1]:
            block[PARENT, size], block[RUN, size], block[field, size] = parent, run, number
            size += 1
            run += (number == pool.highs[run]) & (run < last_run)
            number = max(number + 1, pool.lows[run])
        parents[LOW, parent], parents[RUN, parent] = number, run
        waiting -= number > high
    return size, waiting
