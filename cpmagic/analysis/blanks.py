"""What is left to do: the open cells of a grid, and what each rule still lacks."""

from collections.abc import Iterable
from itertools import islice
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


class Draft(NamedTuple):
    """A flat grid with the right clues, numbers and total, whose open cells are still to be rearranged."""

    grid: Ints
    is_open: Mask
    line_sum: int


class Sum(NamedTuple):
    cells: Ints
    total: int


def only_lines(problem: Problem) -> bool:
    """Whether the problem's kinds ask for nothing beyond rows, columns and main diagonals."""
    return set(problem.kinds) <= {"semi-magic"}


def clue_grid(problem: Problem) -> tuple[Ints, Mask]:
    """The clues as a flat grid, and which of its cells are open."""
    grid, is_open = np.zeros(problem.size, np.int64), np.ones(problem.size, bool)
    grid[problem.givens.cells], is_open[problem.givens.cells] = problem.givens.numbers, False
    return grid, is_open


def _target(block: Rules, line_sum: int) -> int | None:
    """What each of these rules adds up to; None if no cells could."""
    target = block.share * line_sum + block.total
    return target.numerator if target.denominator == 1 and abs(target) < 2**61 else None


def further_sums(problem: Problem, draft: Draft) -> list[Sum] | None:
    """The rules beyond rows and columns, those with fewest open cells first; None if one cannot be met."""
    sums = []
    for block in islice(problem.rules(), 2, None):
        if (target := _target(block, draft.line_sum)) is None:
            return None
        sums += [Sum(cells, target) for cells in block.cells.astype(np.int64)]
    return sorted(sums, key=lambda rule: np.count_nonzero(draft.is_open[rule.cells]))


def blanks_of(blocks: Iterable[Rules], line_sum: int, grid: Ints, is_open: Mask) -> Blanks | None:
    """The blanks of a flat grid under linear rules; None if some rule is already beyond help."""
    cells = np.flatnonzero(is_open)
    lacks, counts, members = [], [], []
    for block in blocks:
        target, inside = _target(block, line_sum), is_open[block.cells]
        if target is None:
            return None
        lack, count = target - grid[block.cells].sum(1, where=~inside), inside.sum(1)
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
