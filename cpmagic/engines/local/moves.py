"""The two ways to improve a draft, in place. Each says whether it became a solution."""

from collections.abc import Iterator

import numpy as np

from cpmagic.analysis.blanks import Mask, blanks_of
from cpmagic.engines.drafts import Draft, Goal, further_goals, mirror
from cpmagic.engines.local.anneal import Filling, anneal
from cpmagic.engines.local.repair import Board, repair, settle
from cpmagic.engines.local.subsets import room_for
from cpmagic.kinds import implied_kinds
from cpmagic.problem import Problem
from cpmagic.support.run import Run

# In gaps between numbers. The more rules a cell stands in, the higher the heat at which it freezes.
_HEATS = (2, 1.5, 1.5, 1, 0.6, 0.4, 0.25)
_WORK_PER_MOVE = 20


def _islands(movable: Mask) -> Iterator[Mask]:
    """Sets of rows that share no column of movable cells, as a chequerboard's do. The last is left out."""
    waiting = np.flatnonzero(movable.any(1))
    while len(waiting):
        rows = np.arange(len(movable)) == waiting[0]
        while not np.array_equal(rows, reached := (movable & movable[rows].any(0)).any(1)):
            rows = reached
        waiting = waiting[~rows[waiting]]
        if len(waiting):
            yield rows


def by_repair(problem: Problem, draft: Draft, effort: int, random: np.random.Generator, run: Run) -> bool:
    """Settle the diagonals and extra sums and freeze them, then repair the rows and columns.

    Repair cannot move an error between islands, so each island's total is settled before it.
    """
    n, grid, free, rules = problem.order, draft.grid, draft.is_open.copy(), further_goals(problem, draft)
    swaps = room_for(n, int(np.ptp(grid)))

    def settled(rule: Goal) -> bool:
        ours, error = rule.cells[free[rule.cells]], int(grid[rule.cells].sum()) - rule.total
        free[ours] = False
        seed = int(random.integers(2**32))
        return not run.stopped and settle(
            grid, ours, np.flatnonzero(free), error, swaps, effort, seed, run.flag
        )

    def repaired(movable: Mask) -> bool:
        for rows in _islands(movable.reshape(n, n)):
            if not settled(Goal(np.flatnonzero(rows.repeat(n)), int(rows.sum()) * draft.line_sum)):
                return False
        square = grid.reshape(n, n)
        errors = np.array([square.sum(1), square.sum(0)]) - draft.line_sum
        board = Board(grid, movable, np.flatnonzero(movable), errors)
        return repair(board, swaps, effort, int(random.integers(2**32)), run.flag)

    done = rules is not None and all(map(settled, rules)) and repaired(free.copy())
    run.stats["work"] += int(swaps.work[0])
    return done


def by_annealing(problem: Problem, draft: Draft, effort: int, random: np.random.Generator, run: Run) -> bool:
    """Anneal over all rules at once. Opposite cells of an associative square move together."""
    associative = "associative" in implied_kinds(*problem.kinds)
    mirrored = associative and mirror(draft, problem.order, random)
    blanks = blanks_of(problem.rules(), draft.line_sum, draft.grid, draft.is_open)
    if blanks is None or not len(blanks.cells):
        return blanks is not None
    numbers = draft.grid[blanks.cells]
    holders = np.argsort(numbers, kind="stable")
    errors = np.add.reduceat(numbers[blanks.members], blanks.starts[:-1]) - blanks.lacks
    filling = Filling(numbers[holders], np.argsort(holders), holders, errors, mirrored)
    gap, moves = max(1.0, float(np.ptp(numbers)) / len(numbers)), effort // _WORK_PER_MOVE // len(_HEATS)
    done = any(
        anneal(blanks, filling, gap * heat, moves, int(random.integers(2**32)), run.flag) for heat in _HEATS
    )
    draft.grid[blanks.cells] = filling.values[filling.ranks]
    run.stats["work"] += effort
    return done
