"""First drafts of a square: the clues in place, and the other numbers spread evenly over the lines."""

from itertools import islice
from typing import NamedTuple

import numpy as np

from cpmagic.analysis.blanks import Mask, clue_grid, target_of
from cpmagic.numbers import Ints
from cpmagic.problem import Problem


class Draft(NamedTuple):
    """A flat grid with the right clues, numbers and total, whose open cells are still to be rearranged."""

    grid: Ints
    is_open: Mask
    line_sum: int


class Goal(NamedTuple):
    """Cells of a draft, and the total that they should have."""

    cells: Ints
    total: int


def further_goals(problem: Problem, draft: Draft) -> list[Goal] | None:
    """The rules beyond rows and columns, those with fewest open cells first; None if one cannot be met."""
    goals = []
    for block in islice(problem.rules(), 2, None):
        if (target := target_of(block, draft.line_sum)) is None:
            return None
        goals += [Goal(cells, target) for cells in block.cells.astype(np.int64)]
    return sorted(goals, key=lambda goal: np.count_nonzero(draft.is_open[goal.cells]))


def without(ordered: Ints, clues: Ints) -> Mask:
    """Which of these ascending numbers are left when each clue takes a copy, if there is one."""
    clues = np.sort(clues)
    places = np.searchsorted(ordered, clues) + np.arange(len(clues)) - np.searchsorted(clues, clues)
    left = np.ones(len(ordered), bool)
    left[places[ordered.take(places, mode="clip") == clues].clip(max=len(ordered) - 1)] = False
    return left


def _euler_square(n: int, random: np.random.Generator) -> Ints:
    """Ranks 0..n²-1 from two shuffled Latin squares: semi-magic at odd orders, and nearly so at even ones."""
    rows, columns, high, low = (random.permutation(n) for _ in range(4))
    square = np.tile(n * high, 2)[rows[:, None] + columns]
    square += np.tile(low, 3)[rows[:, None] + 2 * columns]
    return np.asarray(square.ravel())


def make_draft(
    problem: Problem, numbers: Ints, random: np.random.Generator, rough: bool = False
) -> Draft | None:
    """A draft over these n² ascending numbers; None if they lack the clues or the right total.

    In a `rough` one, each n neighbouring numbers are shuffled, so a line is near its sum, but right only by luck.
    """
    clues, left = problem.givens, without(numbers, problem.givens.numbers)
    line_sum, rest = divmod(int(numbers.sum()), problem.order)
    if rest or problem.sum not in (None, line_sum) or np.count_nonzero(left) + len(clues) != problem.size:
        return None
    ranks = _euler_square(problem.order, random)
    if rough:
        ranks = random.permuted(np.arange(problem.size).reshape(problem.order, -1), axis=1).ravel()[ranks]
    # Numbers that the clues push out go where the clues' own numbers were.
    is_open, stays = clue_grid(problem)[1], left[ranks]
    ranks[is_open & ~stays] = ranks[stays & ~is_open]
    grid = numbers[ranks]
    grid[clues.cells] = clues.numbers
    return Draft(grid, is_open, line_sum)


def mirror(draft: Draft, order: int, random: np.random.Generator) -> bool:
    """Rearrange so that opposite cells add up alike, and close the cells that this fixes, if it can be done."""
    grid, is_open, pair = draft.grid.copy(), draft.is_open & draft.is_open[::-1], 2 * draft.line_sum // order
    ordered, centre = np.sort(grid), len(grid) // 2
    grid[draft.is_open] = pair - grid[::-1][draft.is_open]
    if order % 2 and is_open[centre]:
        grid[centre], is_open[centre] = pair // 2, False
    rest = ordered[without(ordered, grid[~is_open])]
    if len(rest) != np.count_nonzero(is_open):
        return False
    half = random.permutation(rest[: len(rest) // 2])
    half = np.where(random.random(len(half)) < 0.5, half, pair - half)
    grid[is_open] = np.r_[half, pair - half[::-1]]
    if (grid + grid[::-1] != pair).any() or (np.sort(grid) != ordered).any():
        return False
    draft.grid[:], draft.is_open[:] = grid, is_open
    return True
