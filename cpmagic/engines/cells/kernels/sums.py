"""Partial sums: what they allow in the next cell, and what a filled cell does to them."""

import numpy as np

from cpmagic.engines.cells.kernels.bits import bits_between, excess, in_slot, signed
from cpmagic.engines.cells.kernels.layout import ALIVE, HIGH, LOW, RUN, SCRATCH, STOCK, WORD
from cpmagic.numbers import Ints
from cpmagic.support.jit import inline, trailing_zeros


@inline
def _divided(number: int, divisor: int) -> int:
    """Rounded down. The divisor is nearly always 1 or 2, and processors can shift many words at a time."""
    return number // divisor if divisor & (divisor - 1) else number >> (trailing_zeros(divisor) & 63)


@inline
def _bound(block: Ints, i: int, low: int, high: int) -> None:
    block[LOW, i] += excess(low, block[LOW, i])
    block[HIGH, i] -= excess(block[HIGH, i], high)


@inline
def narrow(block: Ints, size: int, term: np.record) -> None:
    """Bound the next cell so that the later ones can still make up a first-power sum."""
    field, shift, bias, weight, falling = (
        term.field,
        term.shift,
        term.bias,
        abs(term.weight),
        term.weight >> 63,
    )
    least, most = (-term.most, -term.least) if falling else (term.least, term.most)
    if weight == 1:  # a loop of its own, since a division in it would keep it from being vectorised
        for i in range(size):
            lack = signed(in_slot(block[field, i], shift, bias), falling)
            _bound(block, i, lack - most, lack - least)
    else:
        for i in range(size):
            lack = signed(in_slot(block[field, i], shift, bias), falling)
            _bound(block, i, -_divided(most - lack, weight), _divided(lack - least, weight))


@inline
def force(block: Ints, size: int, step: np.record, term: np.record) -> None:
    """Compute the last cell of a sum. If the division is inexact, `subtract` will drop the grid."""
    field, low, high = step.field, step.low, step.high
    source, shift, bias, weight = term.field, term.shift, term.bias, term.weight
    for i in range(size):
        block[field, i] = number = _divided(in_slot(block[source, i], shift, bias), weight)
        block[ALIVE, i] &= (low <= number) & (number <= high)


@inline
def force_and_take(block: Ints, size: int, step: np.record, term: np.record, lowest: int) -> None:
    """`force`, `locate` and `take_bit` in one loop, for the usual case: weight 1 and one dense mask."""
    field, source, shift, bias = step.field, term.field, term.shift, term.bias
    allowed = step.mask & bits_between(step.low - lowest, step.high - lowest)
    for i in range(size):
        block[field, i] = number = in_slot(block[source, i], shift, bias)
        block[RUN, i] = run = number - lowest
        bit = (1 << (run & 63) if np.uint64(run) < WORD else 0) & block[STOCK, i] & allowed
        block[STOCK, i] ^= bit
        block[ALIVE, i] &= bit != 0


@inline
def _look_up(block: Ints, size: int, source: int, update: np.record, tables: Ints) -> None:
    """Put each grid's newest number, as the update's table sees it, in `SCRATCH`."""
    table, power, last = update.table, update.power, np.uint64(tables.shape[1] - 1)
    for i in range(size):
        block[SCRATCH, i] = block[source, i] if power else tables[table, min(np.uint64(block[RUN, i]), last)]
    for _ in range(1, power):
        for i in range(size):
            block[SCRATCH, i] *= block[source, i]


@inline
def subtract(block: Ints, size: int, source: int, update: np.record, tables: Ints) -> None:
    """Take a filled cell off its sums in one field, and drop the grids whose later cells cannot make up the rest.

    With a bound taken off a slot, its top bit says whether the sum lacks at least that much.
    """
    field, weights, least, beyond, tops = (
        update.field,
        update.weights,
        update.least,
        update.beyond,
        update.tops,
    )
    if update.power != 1:
        _look_up(block, size, source, update, tables)
        source = SCRATCH
    for i in range(size):
        block[field, i] = word = block[field, i] - weights * block[source, i]
        block[ALIVE, i] &= (word - least) & ~(word - beyond) & tops == tops


@inline
def avoid(block: Ints, size: int, hole: np.record) -> None:
    """Drop the grids in which a finished sum has come to the one total that it must not have."""
    field, shift, bias = hole.field, hole.shift, hole.bias
    for i in range(size):
        block[ALIVE, i] &= in_slot(block[field, i], shift, bias) != 0
