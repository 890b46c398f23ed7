"""Stepping through every way to fill the blank cells, and testing each full grid."""

from typing import NamedTuple

from cpmagic.numbers import Ints
from cpmagic.support.jit import inline, lean_kernel

_GRIDS_A_CALL = 2**20


class Odometer(NamedTuple):
    """A grid being filled. The numbers with copies left form a ring, closed by the index `len(values)`."""

    grid: Ints
    blanks: Ints
    picks: Ints  # for each blank cell, the index of its number
    values: Ints
    copies: Ints
    after: Ints
    before: Ints


class Equations(NamedTuple):
    """Equation e has the terms from `ends[e]` to `ends[e + 1]`."""

    ends: Ints
    cells: Ints
    weights: Ints
    totals: Ints


@inline
def _take(state: Odometer, pick: int) -> None:
    state.copies[pick] -= 1
    if state.copies[pick] == 0:
        state.after[state.before[pick]], state.before[state.after[pick]] = (
            state.after[pick],
            state.before[pick],
        )


@inline
def _put_back(state: Odometer, pick: int) -> None:
    state.copies[pick] += 1
    state.after[state.before[pick]] = state.before[state.after[pick]] = pick


@inline
def _passes(grid: Ints, equations: Equations) -> bool:
    for index in range(len(equations.totals)):
        found = 0
        for term in range(equations.ends[index], equations.ends[index + 1]):
            found += equations.weights[term] * grid[equations.cells[term]]
        if found != equations.totals[index]:
            return False
    return True


@lean_kernel
def advance(state: Odometer, depth: int, equations: Equations, out: Ints) -> tuple[int, int, int]:
    """Test some more grids. Returns the depth to go on from (-1 at the end), and how many passed and were tried."""
    found = tried = 0
    end = len(state.values)
    while depth >= 0 and found < len(out) and tried < _GRIDS_A_CALL:
        if depth == len(state.blanks):
            if _passes(state.grid, equations):
                for cell in range(len(state.grid)):
                    out[found, cell] = state.grid[cell]
                found += 1
            tried, depth = tried + 1, depth - 1
            continue
        pick = state.picks[depth]
        if pick != end:
            _put_back(state, pick)
        state.picks[depth] = pick = state.after[pick]
        if pick == end:
            depth -= 1
        else:
            _take(state, pick)
            state.grid[state.blanks[depth]] = state.values[pick]
            depth += 1
    return depth, found, tried
