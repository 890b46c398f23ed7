"""Depth-first search over blocks of partial grids.

A dropped grid stays in its block with `ALIVE` cleared and gets no children, so that no loop branches on
the data. Its fields may then hold anything, and are never used as an index unchecked.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cpmagic.engines.cells.kernels import stock, sums
from cpmagic.engines.cells.kernels.layout import (
    ALIVE,
    CHOICES,
    HIGH,
    LOW,
    PARENT,
    WAITING,
    Pool,
    Program,
    State,
)
from cpmagic.numbers import Ints
from cpmagic.support.jit import inline, lean_kernel

_BLOCKS_A_CALL = 500  # about a hundredth of a second


@inline
def _fill(block: Ints, size: int, field: int, value: int) -> None:
    for i in range(size):
        block[field, i] = value


@inline
def _inherit(program: Program, stage: np.record, parents: Ints, block: Ints, size: int) -> None:
    for index in range(stage.carried, stage.carried_end):
        field = program.carried[index]
        for i in range(size):
            block[field, i] = parents[field, np.uint64(block[PARENT, i])]
    for index in range(stage.opened, stage.opened_end):
        _fill(block, size, program.opened[index].field, program.opened[index].start)


@inline
def _settle(program: Program, pool: Pool, stage: np.record, block: Ints, size: int) -> None:
    """Account for the cell that a stage chose, and for those that it forces."""
    one_mask = pool.dense and pool.layers == 1 and not pool.endless
    for index in range(stage.steps, stage.steps_end):
        step, is_forced = program.steps[index], index > stage.steps
        if is_forced and one_mask and program.terms[step.terms].weight == 1:
            sums.force_and_take(block, size, step, program.terms[step.terms], pool.lows[0])
        else:
            if is_forced:
                sums.force(block, size, step, program.terms[step.terms])
                stock.locate(pool, block, size, step.field)
            if pool.masked:
                stock.take_bit(pool, block, size, step.mask, is_forced)
            elif pool.scarce:
                stock.take_counted(pool, block, size, step.field)
            stock.keep_allowed(program, step, block, size)
        for update in range(step.updates, step.updates_end):
            sums.subtract(block, size, step.field, program.updates[update], program.tables)
        for hole in range(step.holes, step.holes_end):
            sums.avoid(block, size, program.holes[hole])


@inline
def _choose(program: Program, pool: Pool, state: State, depth: int, size: int) -> None:
    """Find each grid's choices for the cell on which the next stage branches."""
    block, coming = state.blocks[depth], program.stages[depth + 1]
    step = program.steps[coming.steps]
    _fill(block, size, LOW, step.low)
    _fill(block, size, HIGH, step.high)
    for term in range(step.terms, step.terms_end):
        sums.narrow(block, size, program.terms[term])
    if depth < len(state.skips):
        for i in range(size):
            block[LOW, i] += int(state.skips[depth, i] * max(block[HIGH, i] - block[LOW, i] + 1, 0))
    if pool.masked:
        stock.offer_bits(pool, block, size, step.mask)
    else:
        stock.offer_range(pool, block, size)
    if pool.dense and coming.pairs < coming.pairs_end:
        stock.reverse_stock(block, size)
    for pair in range(coming.pairs, coming.pairs_end):
        stock.keep_pairs(pool, block, size, program.pairs[pair])


@inline
def _stack_up(block: Ints, size: int, field: int) -> int:
    """Put the grids in which `field` is not zero on the waiting stack."""
    waiting = 0
    for i in range(size):
        block[WAITING, np.uint64(waiting)] = i
        waiting += block[field, i] != 0
    return waiting


@inline
def _collect(program: Program, blocks: Ints, complete: int, out: Ints, found: int) -> None:
    """Write out the last block's stack of complete grids, each by following its parents."""
    stack = blocks[-1, WAITING]
    for depth in range(len(blocks) - 1, -1, -1):
        for index in range(program.stages[depth].outputs, program.stages[depth].outputs_end):
            field, column = program.outputs[index].field, program.outputs[index].column
            for i in range(complete):
                out[np.uint64(found + i), column] = blocks[depth, field, np.uint64(stack[i])]
        for i in range(complete):
            stack[i] = blocks[depth, PARENT, np.uint64(stack[i])]


@lean_kernel
def advance(
    program: Program, pool: Pool, state: State, depth: int, out: Ints, flag: NDArray[Any]
) -> tuple[int, int, int]:
    """Search on for a short while from the stage `depth`, which is 0 at the start and -1 at the end.

    Returns the depth to go on from, the rows written to `out`, and the grids made.
    """
    blocks, waiting = state.blocks, state.waiting
    found = nodes = 0
    for _ in range(_BLOCKS_A_CALL):
        while depth >= 0 and not waiting[depth]:
            depth -= 1
        if depth < 0 or flag[0] or found + blocks.shape[2] > len(out):
            break
        stage, parents, block = program.stages[depth], blocks[depth - 1], blocks[depth]
        if depth == 0:
            size, waiting[0] = waiting[0], 0
        else:
            field = program.steps[stage.steps].field
            if pool.masked:
                size, waiting[depth] = stock.spawn_bits(pool, parents, waiting[depth], block, field)
            else:
                size, waiting[depth] = stock.spawn_range(pool, parents, waiting[depth], block, field)
        nodes += size
        _inherit(program, stage, parents, block, size)
        _settle(program, pool, stage, block, size)
        if depth + 1 < len(blocks):
            _choose(program, pool, state, depth, size)
            depth += 1
            waiting[depth] = _stack_up(block, size, CHOICES)
        else:
            complete = _stack_up(block, size, ALIVE)
            _collect(program, blocks, complete, out, found)
            found += complete
    return depth, found, nodes
