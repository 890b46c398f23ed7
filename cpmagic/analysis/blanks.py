"""What is left to do: the open cells of a grid, and what each rule still lacks."""

from collections.abc import Iterable
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cpmagic.kinds import Rules
from cpmagic.numbers import Ints
from cpmagic.problem import Problem

Mask = NDArray[np.bool_]


class Blanks(NamedTuple):
    """Open cells, numbered from 0, and the rules over them. Kernels take this as it is.

    Rule r holds the blanks `members[starts[r] : starts[r + 1]]`, which must add up to `lacks[r]`.
    Blank b stands in the rules `rules[firsts[b] : firsts[b + 1]]`.
    """

    cells: Ints
    lacks: Ints
    starts: Ints
    members: Ints
    firsts: Ints
    rules: Ints


def only_lines(problem: Problem) -> bool:
    """Whether the problem asks for nothing beyond rows, columns, main diagonals and extra sums."""
    return set(problem.kinds) <= {"semi-magic"} and not problem.needs


def clue_grid(problem: Problem) -> tuple[Ints, Mask]:
    """The clues as a flat grid, and which of its cells are open."""
    grid, is_open = np.zeros(problem.size, np.int64), np.ones(problem.size, bool)
    grid[problem.givens.cells], is_open[problem.givens.cells] = problem.givens.numbers, False
    return grid, is_open


def target_of(block: Rules, line_sum: Fraction | int) -> int | None:
    """What each of these rules adds up to; None if no cells could."""
    target = block.share * line_sum + block.total
    return target.numerator if target.denominator == 1 and abs(target) < 2**61 else None


def clue_totals(block: Rules, grid: Ints, is_open: Mask) -> tuple[Ints, Ints]:
    """For each of these plain rules, what its clues add to and how many blanks it has."""
    which, where = np.nonzero(~is_open[block.cells])
    totals = np.zeros(len(block.cells), np.int64)
    np.add.at(totals, which, grid[block.cells[which, where]])
    return totals, block.cells.shape[1] - np.bincount(which, minlength=len(totals))


def blanks_of(blocks: Iterable[Rules], line_sum: int, grid: Ints, is_open: Mask) -> Blanks | None:
    """The blanks of a flat grid under plain sums; None if some rule is already beyond help."""
    cells = np.flatnonzero(is_open)
    lacks, counts, members = [], [], []
    for block in blocks:
        target, inside = target_of(block, line_sum), is_open[block.cells]
        if target is None:
            return None
        totals, count = clue_totals(block, grid, is_open)
        lack = target - totals
        if lack[count == 0].any():
            return None
        lacks.append(lack[count > 0])
        counts.append(count[count > 0])
        members.append(np.searchsorted(cells, block.cells[inside]))
    sizes, flat = np.concatenate(counts), np.concatenate(members)
    ranking = np.argsort(flat, kind="stable")
    firsts = np.searchsorted(flat[ranking], np.arange(len(cells) + 1))
    rules = np.repeat(np.arange(len(sizes)), sizes)[ranking]
    return Blanks(cells, np.concatenate(lacks), np.r_[0, np.cumsum(sizes)], flat, firsts, rules)
