"""First drafts of a square: the clues in place, and the other numbers spread evenly over the lines."""

import numpy as np

from cpmagic.analysis.blanks import Draft, Mask, clue_grid
from cpmagic.numbers import Ints
from cpmagic.problem import Problem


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


def make_draft(problem: Problem, numbers: Ints, random: np.random.Generator) -> Draft | None:
    """A draft over these n² ascending numbers; None if they lack the clues or the right total."""
    clues, left = problem.givens, without(numbers, problem.givens.numbers)
    line_sum, rest = divmod(int(numbers.sum()), problem.order)
    if rest or problem.sum not in (None, line_sum) or np.count_nonzero(left) + len(clues) != problem.size:
        return None
    ranks = _euler_square(problem.order, random)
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
