"""A problem as the arrays that a walk reads."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cpmagic.analysis.equations import eliminate, matrix
from cpmagic.analysis.plan import best_order, blank_rows
from cpmagic.analysis.symmetry import find_group
from cpmagic.numbers import Ints
from cpmagic.problem import Problem
from cpmagic.support.errors import LimitError

Floats = NDArray[np.float64]

BLANK = 2**62  # stands in a cell that holds no number

_LISTED = 512  # with more numbers than this to choose from, a level tries only a sample of them
_SAMPLED = 96
_TABLED = 2**21


class Levels(NamedTuple):
    """Level k fills the cell `free[k]`, and so forces `forced[f]` for f from `ends[k]` to `ends[k + 1]`.

    That cell holds (constants[f] + Σ weights[k, f] × the number in free[k]) / divisors[f].
    """

    start: Ints  # the grid before the first level
    free: Ints
    ends: Ints
    forced: Ints
    constants: Ints
    weights: Ints
    divisors: Ints
    squared: Ints  # rows r with r · (cells squared..., 1) = 0
    squared_ends: Ints  # as `ends`, for the rows that each level completes
    turns: Ints  # the rotations and reflections that could leave a square as it is


class Supply(NamedTuple):
    """The numbers. Level k tries those `listed` or else one in `strides[k]` of the ranks in `ranges[k]`."""

    low: int
    left: NDArray[np.int32]  # unused copies of each number from `low` up, then a 0; empty if that is too long
    lows: Ints
    highs: Ints
    copies: Ints
    ranks: Ints  # of each of `lows`
    listed: Ints
    ranges: Ints
    strides: Ints
    most: int  # numbers that a level tries


def _fitting(rows: Sequence[list[int]], width: int, largest: int) -> Ints:
    """Equations as an array, if no sum of their terms can overflow."""
    if any(sum(map(abs, row[:-1])) * largest + abs(row[-1]) >= BLANK for row in rows):
        raise LimitError("these numbers are too large to sample: a forced cell's sum would pass 62 bits")
    return np.array(rows, np.int64).reshape(-1, width)


def make_levels(problem: Problem) -> Levels | None:
    """The levels in the plan's order, or None if the equations and clues rule out every square."""
    group = find_group(problem, "none")
    order, line, one = best_order(group), problem.size, problem.size + 1
    solved = eliminate(blank_rows(problem), [line, *reversed(order), one])
    squared = eliminate(matrix(problem, 2), [line, *reversed(order), *problem.givens.cells.tolist(), one])
    if one in solved or one in squared:
        return None

    free = [cell for cell in order if cell not in solved]
    level = np.full(problem.size, -1)
    level[list(order)] = np.cumsum([cell not in solved for cell in order]) - 1
    start = np.full(problem.size, BLANK)
    start[problem.givens.cells] = problem.givens.numbers
    for cell in (cell for cell in order if level[cell] < 0):
        number, rest = divmod(-solved[cell][one], solved[cell][cell])
        if rest or number not in problem.numbers:
            return None
        start[cell] = number
    numbers, uses = np.unique(start[start != BLANK], return_counts=True)
    if not problem.repeats and (uses > problem.numbers.copies_of(numbers)).any():
        return None

    largest = max(problem.numbers.largest, 1)
    forced = [cell for cell in order if cell in solved and level[cell] >= 0]
    rows = _fitting([solved[cell] for cell in forced], one + 1, largest)
    last_cells = sorted(squared.keys() - {line}, key=lambda cell: level[cell])
    levels = np.arange(len(free) + 1)
    return Levels(
        start=start,
        free=np.array(free, np.int64),
        ends=np.searchsorted(level[forced], levels),
        forced=np.array(forced, np.int64),
        constants=-rows[:, one],
        weights=np.ascontiguousarray(-rows[:, free].T),
        divisors=rows[np.arange(len(forced)), forced],
        squared=_fitting([[*squared[c][:line], squared[c][one]] for c in last_cells], one, largest**2),
        squared_ends=np.searchsorted(level[last_cells].clip(0), levels),
        turns=np.array(group.dihedral[: 0 if problem.distinct and problem.order > 1 else None], np.int64),
    )


def _rank_ranges(problem: Problem) -> Ints:
    """For each cell, the first rank that it may hold and the one past the last, by the sums that it is in."""
    numbers, size = problem.numbers, problem.size
    low, high = numbers.low, numbers.high
    line_sum = problem.line_sum()
    if line_sum is not None and problem.distinct:  # the other cells hold at least the smallest numbers
        total, others = int(line_sum * problem.order), np.arange(size - 1)
        high = min(high, total - sum(numbers.nth(others).tolist()))
        low = max(low, total - sum(numbers.nth(numbers.different - 1 - others).tolist()))
    bounds: NDArray[Any] = np.array([[low, high]] * size, object)
    for row in blank_rows(problem):
        if any(row[:size]) and not row[size]:
            cells = np.flatnonzero(row[:size])
            weights = np.array(row, object)[cells]
            least, most = weights @ bounds[cells]
            for cell, weight in zip(cells, weights, strict=True):
                a, b = bounds[cell]
                bounds[cell] = max(a, b - (most + row[-1]) // weight), min(b, a - (least + row[-1]) // weight)
        if (bounds[:, 0] > bounds[:, 1]).any():
            return np.zeros((size, 2), np.int64)
    return numbers.rank((bounds + np.array([0, 1])).astype(np.int64))


def make_supply(problem: Problem, levels: Levels) -> Supply:
    numbers = problem.numbers
    ranges = _rank_ranges(problem)
    blank = levels.start == BLANK
    first, end = int(ranges[blank, 0].min()), int(ranges[blank, 1].max())
    ranges = ranges[levels.free]
    copies = np.full(len(numbers.lows), problem.size) if problem.repeats else numbers.copies
    listed = numbers.nth(np.arange(first, end if end - first <= _LISTED else first))
    low, high = numbers.nth(np.array([first, max(first, end - 1)]).clip(0, numbers.different - 1)).tolist()
    left = np.zeros(0, np.int32)
    if high - low < _TABLED:
        left = np.r_[numbers.copies_of(np.arange(low, high + 1)), 0].astype(np.int32)
        left *= problem.size if problem.repeats else 1
        np.subtract.at(left, levels.start[(low <= levels.start) & (levels.start <= high)] - low, 1)
    strides = np.maximum(-((ranges[:, 0] - ranges[:, 1]) // _SAMPLED), 1)
    return Supply(
        low=low,
        left=left,
        lows=numbers.lows,
        highs=numbers.highs,
        copies=copies,
        ranks=numbers.rank(numbers.lows),
        listed=listed,
        ranges=ranges,
        strides=np.ones_like(strides) if len(listed) else strides,
        most=len(listed) or _SAMPLED,
    )
