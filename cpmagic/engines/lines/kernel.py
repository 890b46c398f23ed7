"""Depth-first search that lays one tabulated line at each step. Numbers are ranks, and sets of them words.

Each step holds a block of grids and treats them all alike, so that the table's cache misses overlap.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cpmagic.numbers import Ints
from cpmagic.support.jit import inline, lean_kernel

Bytes = NDArray[np.uint8]

GRID_WORDS = 4  # a grid is a byte a cell
_BLOCKS_A_CALL = 1000

# What is noted of each grid: where it came from, and its lookup for the next line.
PARENT, LINE, USED, OWN, NEXT, END, WAITING = range(NOTES := 7)


class Table(NamedTuple):
    """Every ordered line with the right sum, sorted, so that those which begin alike stand together."""

    lines: Bytes
    sets: Ints
    starts: NDArray[np.int32]  # for all of a line's numbers but the last, read in `base`: the first such line
    base: int


class Steps(NamedTuple):
    """The lines to lay. Any reordering of a line is a line, so each lists its known cells first."""

    cells: Ints
    known: Ints
    limits: Ints  # rows (a, b, weight of a, weight of b, most): an inequality between two cells
    limit_ends: Ints  # step s must meet `limits[limit_ends[s]:limit_ends[s + 1]]`
    values: Ints  # the number of each rank


class State(NamedTuple):
    """Block d holds grids with d lines laid."""

    grids: Bytes  # (blocks, grids, cells)
    words: Ints  # the same memory, for copying
    notes: Ints  # (blocks, NOTES, grids)
    waiting: Ints  # how many of each block's grids have lines still to try


@inline
def _look_up(table: Table, steps: Steps, step: int, grids: Bytes, notes: Ints, size: int) -> None:
    """Find each grid's range of the lines that begin with the step's known cells."""
    order, known, base = steps.cells.shape[1], steps.known[step], table.base
    for i in range(size):
        notes[OWN, i] = notes[LINE, i] = 0
    for place in range(known):
        cell, digit = steps.cells[step, place], base ** (order - 2 - place) if place < order - 1 else 0
        for i in range(size):
            notes[OWN, i] |= 1 << grids[i, cell]
            notes[LINE, i] += digit * grids[i, cell]
    width = base ** max(order - 1 - known, 0)
    for i in range(size):
        key = notes[LINE, i]
        notes[NEXT, i], notes[END, i] = table.starts[np.uint64(key)], table.starts[np.uint64(key + width)]


@inline
def _pick(table: Table, parents: Ints, waiting: int, notes: Ints) -> tuple[int, int]:
    """Fill a block with lines that take no used number. Returns how many, and how many parents still wait."""
    size, room = 0, notes.shape[1]
    while waiting and size < room:
        parent = np.uint64(parents[WAITING, np.uint64(waiting - 1)])
        used, own, first = parents[USED, parent], parents[OWN, parent], parents[NEXT, parent]
        parents[NEXT, parent] = end = min(parents[END, parent], first + room - size)
        for line in range(first, end):
            notes[PARENT, np.uint64(size)], notes[LINE, np.uint64(size)] = parent, line
            size += table.sets[np.uint64(line)] & used == own
        waiting -= end == parents[END, parent]
    return size, waiting


@inline
def _lay(table: Table, steps: Steps, state: State, step: int, size: int) -> None:
    """Make each picked grid from its parent and its line."""
    grids, notes = state.grids[step + 1], state.notes[step + 1]
    for i in range(size):
        parent = np.uint64(notes[PARENT, i])
        for word in range(GRID_WORDS):
            state.words[step + 1, i, word] = state.words[step, parent, word]
        notes[USED, i] = state.notes[step, USED, parent] | table.sets[np.uint64(notes[LINE, i])]
    for place in range(steps.known[step], steps.cells.shape[1]):
        cell = steps.cells[step, place]
        for i in range(size):
            grids[i, cell] = table.lines[np.uint64(notes[LINE, i]), place]


@inline
def _stack_up(steps: Steps, depth: int, grids: Bytes, notes: Ints, size: int) -> int:
    """Stack the grids that meet the last step's inequalities and have lines to try."""
    for limit in range(steps.limit_ends[max(depth - 1, 0)], steps.limit_ends[depth]):
        a, b, times_a, times_b, most = steps.limits[limit]
        for i in range(size):
            notes[END, i] *= times_a * steps.values[grids[i, a]] + times_b * steps.values[grids[i, b]] <= most
    waiting = 0
    for i in range(size):
        notes[WAITING, np.uint64(waiting)] = i
        waiting += notes[NEXT, i] < notes[END, i]
    return waiting


@lean_kernel
def advance(table: Table, steps: Steps, state: State, depth: int, out: Bytes) -> tuple[int, int, int]:
    """Search on for a short while by filling the block `depth`, which is 0 at the start and at the end.

    Returns the depth to go on from, the squares written to `out` and the lines laid.
    """
    found = nodes = 0
    for _ in range(_BLOCKS_A_CALL):
        grids, notes, size = state.grids[depth], state.notes[depth], 1
        if depth:
            size, state.waiting[depth - 1] = _pick(
                table, state.notes[depth - 1], state.waiting[depth - 1], notes
            )
            _lay(table, steps, state, depth - 1, size)
            nodes += size
        if depth < len(steps.known):
            _look_up(table, steps, depth, grids, notes, size)
            state.waiting[depth] = _stack_up(steps, depth, grids, notes, size)
            depth += 1
        else:
            for i in range(size):
                notes[NEXT, i], notes[END, i] = 0, 1
            for i in range(_stack_up(steps, depth, grids, notes, size)):
                for cell in range(out.shape[1]):
                    out[found, cell] = grids[notes[WAITING, i], cell]
                found += 1
        while depth and not state.waiting[depth - 1]:
            depth -= 1
        if not depth or found + len(grids) > len(out):
            break
    return depth, found, nodes
