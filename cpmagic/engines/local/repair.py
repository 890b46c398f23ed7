"""Exact repair of rows and columns.

Swapping cells of two rows within their columns leaves every column's sum alone, and the reverse. So a
wrong line can hand its whole error to a parallel one, and errors merge until they cancel.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cpmagic.analysis.blanks import Mask
from cpmagic.engines.local.subsets import Swaps, choose, make
from cpmagic.numbers import Ints
from cpmagic.support.jit import inline, lean_kernel


class Board(NamedTuple):
    """A flat grid, the cells that may move (as a mask and a list), and each row's and column's error."""

    grid: Ints
    movable: Mask
    cells: Ints
    errors: Ints


@inline
def below(limit: int) -> int:
    return int(np.random.random() * limit)


@inline
def _nearest(grid: Ints, cells: Ints, value: int, other_than: int) -> int:
    """The one of `cells` whose number is nearest `value`, leaving out those that hold `other_than`."""
    best, least, start = cells[0], 1 << 62, below(len(cells))
    for i in range(start - len(cells), start):
        distance = abs(grid[cells[i]] - value)
        if distance < least and grid[cells[i]] != other_than:
            best, least = cells[i], distance
            if not least:
                break
    return int(best)


@inline
def _deal(cells: Ints, hand: Ints, count: int) -> None:
    for i in range(count):
        j = i + below(len(cells) - i)
        cells[i], cells[j] = cells[j], cells[i]
        hand[i] = cells[i]


@lean_kernel
def settle(
    grid: Ints,
    ours: Ints,
    theirs: Ints,
    error: int,
    swaps: Swaps,
    effort: int,
    seed: int,
    flag: NDArray[np.uint8],
) -> bool:
    """Cancel the error of the cells `ours` by swapping numbers with `theirs`; whether that worked."""
    np.random.seed(seed)
    count = min(len(ours), len(theirs), len(swaps.ours))
    for attempt in range(1, 400 if count else 0):
        if not error or swaps.work[0] > effort or flag[0]:
            break
        _deal(ours, swaps.ours, count)
        _deal(theirs, swaps.theirs, count)
        if attempt % 16:
            error = choose(grid, swaps, count, error)
            make(grid, swaps, count)
        else:  # one aimed swap, made even if it does harm
            cell = swaps.ours[0]
            other = _nearest(grid, theirs, grid[cell] - error, grid[cell])
            swaps.work[0] += len(theirs)
            error += grid[other] - grid[cell]
            grid[cell], grid[other] = grid[other], grid[cell]
    return not error


@inline
def _offer(board: Board, swaps: Swaps, side: int, line: int, partner: int) -> int:
    """List the swaps between two rows (side 0) or two columns (side 1). Returns how many there are."""
    n, count = board.errors.shape[1], 0
    across, along = (1, n) if side else (n, 1)
    for i in range(n):
        ours, theirs = line * across + i * along, partner * across + i * along
        swaps.ours[count], swaps.theirs[count] = ours, theirs
        count += board.movable[ours] & board.movable[theirs]
    swaps.work[0] += n
    return count


@inline
def _hand_over(
    board: Board, swaps: Swaps, side: int, line: int, effort: int, flag: NDArray[np.uint8]
) -> bool:
    """Pass a line's error to parallel lines, wrong ones first; whether all of it went."""
    errors, n = board.errors, board.errors.shape[1]
    for wrong in (True, False):
        # Neighbouring columns share cache lines, so wrong ones are taken in order.
        start = line + 1 if wrong else below(n)
        for step in range(n):
            partner = (start + step) % n
            if partner == line or (errors[side, partner] != 0) != wrong:
                continue
            if flag[0] or swaps.work[0] > effort:
                return False
            count = _offer(board, swaps, side, line, partner)
            rest = choose(board.grid, swaps, count, errors[side, line])
            if wrong or not rest:
                make(board.grid, swaps, count)
                errors[side, partner] += errors[side, line] - rest
                errors[side, line] = rest
            if not rest:
                return True
    return False


@inline
def _kick(board: Board, swaps: Swaps, side: int, line: int) -> None:
    """Mend a stuck line by one swap with any cell at all, whatever that breaks."""
    grid, errors, n = board.grid, board.errors, board.errors.shape[1]
    count = _offer(board, swaps, side, line, line)
    if count:
        cell = swaps.ours[below(count)]
        other = _nearest(grid, board.cells, grid[cell] - errors[side, line], grid[cell])
        swaps.work[0] += len(board.cells) // 4
        for place, gain in ((cell, grid[other] - grid[cell]), (other, grid[cell] - grid[other])):
            grid[place] += gain
            errors[0, place // n] += gain
            errors[1, place % n] += gain


@inline
def _stir(board: Board, swaps: Swaps, side: int, line: int) -> None:
    """Give a stuck line new choices: swap two of its cells, if the lines across can make up for it."""
    grid, n = board.grid, board.errors.shape[1]
    count = _offer(board, swaps, side, line, line)
    if count < 2:
        return
    first = below(count)
    a, b = swaps.ours[first], swaps.ours[(first + 1 + below(count - 1)) % count]
    board.movable[a] = False
    count = _offer(board, swaps, 1 - side, a // n if side else a % n, b // n if side else b % n)
    board.movable[a] = True
    if not choose(grid, swaps, count, grid[b] - grid[a]):
        make(grid, swaps, count)
        grid[a], grid[b] = grid[b], grid[a]


@inline
def _wrong_line(errors: Ints, side: int) -> int:
    """One of the wrong rows or columns, at random; -1 if there is none."""
    n = errors.shape[1]
    start = below(n)
    for line in range(start - n, start):
        if errors[side, line]:
            return int(line % n)
    return -1


@lean_kernel
def repair(board: Board, swaps: Swaps, effort: int, seed: int, flag: NDArray[np.uint8]) -> bool:
    """Mend rows and columns in turn, until all are right or the effort is spent."""
    np.random.seed(seed)
    side, n = 0, board.errors.shape[1]
    while max(_wrong_line(board.errors, 0), _wrong_line(board.errors, 1)) >= 0:
        if swaps.work[0] > effort or flag[0]:
            return False
        wrong = moved = 0
        for line in range(n):
            if board.errors[side, line]:
                wrong += 1
                moved += _hand_over(board, swaps, side, line, effort, flag)
        # An error that moves may still be going round in a circle, so it too gets a kick now and then.
        line = _wrong_line(board.errors, side)
        if line >= 0 and not below(50 if moved else 10):
            _kick(board, swaps, side, line)
        elif line >= 0 and moved < wrong:
            for _ in range(n):
                if not flag[0]:
                    _stir(board, swaps, side, line)
        side = 1 - side
    return True
