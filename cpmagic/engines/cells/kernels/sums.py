"""Partial sums: what they allow in the next cell, and what a filled cell does to them."""

import numpy as np

from cpmagic.engines.cells.kernels.bits import in_slot
from cpmagic.engines.cells.kernels.layout import ALIVE, HIGH, LOW, RUN, SCRATCH
from cpmagic.numbers import Ints
from cpmagic.support.jit import inline, trailing_zeros


@inline
def _divided(number: int, divisor: int) -> int:
    """Rounded down. The divisor is nearly always 1 or 2, and processors can shift many words at a time."""
    return number // divisor if divisor & (divisor - 1) else number >> (trailing_zeros(divisor) & 63)


@inline
def narrow(block: Ints, size: int, term: np.record) -> None:
    """Bound the next cell so that the later ones can still make up a first-power sum."""
    field, shift, bias, weight, falling = term.field, term.shift, term.bias, abs(term.weight), term.weight < 0
    least, most = (-term.most, -term.least) if falling else (term.least, term.most)
    for i in range(size):
        lack = in_slot(block[field, i], shift, bias)
        lack = -lack if falling else lack
        block[LOW, i] = max(block[LOW, i], -_divided(most - lack, weight))
        block[HIGH, i] = min(block[HIGH, i], _divided(lack - least, weight))


@inline
def force(block: Ints, size: int, step: np.record, term: np.record) -> None:
    """Compute the last cell of a sum. If the division is inexact, `subtract` will drop the grid."""
    field, low, high = step.field, step.low, step.high
    source, shift, bias, weight = term.field, term.shift, term.bias, term.weight
    for i in range(size):
        block[field, i] = number = _divided(in_slot(block[source, i], shift, bias), weight)
        block[ALIVE, i] &= (low <= number) & (number <= high)


@inline
def _look_up(block: Ints, size: int, source: int, term: np.record, tables: Ints) -> None:
    """Put each grid's newest number, as the term's table sees it, in `SCRATCH`."""
    table, last = term.table, np.uint64(tables.shape[1] - 1)
    for i in range(size):
        block[SCRATCH, i] = (
            block[source, i] if term.power else tables[table, min(np.uint64(block[RUN, i]), last)]
        )
    for _ in range(1, term.power):
        for i in range(size):
            block[SCRATCH, i] *= block[source, i]


@inline
def subtract(block: Ints, size: int, source: int, term: np.record, tables: Ints) -> None:
    """Take a filled cell off a sum, and drop the grids whose later cells cannot make up the rest."""
    field, shift, bias, least, most = term.field, term.shift, term.bias, term.least, term.most
    weight, hole = term.weight << shift, term.hole != 0
    if term.power != 1:
        _look_up(block, size, source, term, tables)
        source = SCRATCH
    for i in range(size):
        block[field, i] = word = block[field, i] - weight * block[source, i]
        lack = in_slot(word, shift, bias)
        block[ALIVE, i] &= (least <= lack) & (lack <= most) & ~(hole & (lack == 0))
