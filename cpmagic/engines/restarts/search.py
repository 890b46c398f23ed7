"""Depth-first search with restarts. It branches by dom/wdeg: on few numbers, in rules that have often failed."""

import numpy as np

from cpmagic.analysis.blanks import Blanks, Mask, blanks_of, clue_grid
from cpmagic.engines.turns import Method, Search
from cpmagic.kinds import survey
from cpmagic.numbers import Ints, Numbers
from cpmagic.problem import Problem
from cpmagic.result import Solution
from cpmagic.support.run import Run

MAX_OPEN = 20_000  # empty cells, and different numbers that the clues leave

_FIRST_LIMIT = 500  # nodes; each later limit adds a tenth of all nodes so far, so that one descent ends
_MEMORY = 0.9  # how much of a rule's weight outlives a restart


def _count_spare(problem: Problem) -> int:
    lows, highs, _ = problem.spare_runs()
    return int((highs - lows + 1).sum())


def _refusal(problem: Problem) -> str | None:
    plain = survey(problem.order, problem.kinds).plain and all(rules.plain for rules in problem.extra_rules())
    if problem.needs - {"conditions"} or not plain:
        return "it takes only plain sums over a square's lines, and allowed numbers"
    if problem.line_sum() is None:
        return "it needs the line sum, from `sum` or from numbers that just fill the grid"
    if problem.size - len(problem.givens) > MAX_OPEN or _count_spare(problem) > MAX_OPEN:
        return f"it stops at {MAX_OPEN:,} empty cells or unused numbers"
    return None


def _descents(problem: Problem, grid: Ints, blanks: Blanks, run: Run) -> Search:
    from cpmagic.engines.restarts.kernels import CUT_OFF, FOUND, descend
    from cpmagic.engines.restarts.state import empty_state, make_pool

    lows, highs, copies = problem.spare_runs()
    values, copies = Numbers(lows, highs).values(), copies.repeat(highs - lows + 1)
    allowed = [problem.allowed.get(cell) for cell in blanks.cells.tolist()]
    size, random, spent = len(blanks.cells), np.random.default_rng(run.seed), 0
    pool, weights = make_pool(values, int(copies.sum()) == size, allowed), np.ones(len(blanks.lacks))
    while True:
        state, limit = empty_state(blanks, copies, weights), 2 * size + _FIRST_LIMIT + spent // 10
        ending, nodes = descend(blanks, pool, state, limit, int(random.integers(2**32)), run.flag)
        run.stats["nodes"] += nodes
        if ending == FOUND:
            grid.flat[blanks.cells] = values[state.ranks]
        if ending != CUT_OFF:
            yield Solution("found", grid) if ending == FOUND else Solution("impossible")
            return
        run.stats["restarts"] += 1
        weights = 1 + _MEMORY * (weights - 1)
        spent += nodes
        yield nodes * (250 + len(blanks.members) * len(state.left) / 5) * 1e-9


def _clues_allowed(problem: Problem, grid: Ints, is_open: Mask) -> bool:
    sets = problem.allowed.items()
    return all(
        numbers is not None and (is_open[cell] or int(grid[cell]) in numbers) for cell, numbers in sets
    )


def _search(problem: Problem, run: Run) -> Search:
    line_sum, (grid, is_open) = int(problem.line_sum() or 0), clue_grid(problem)
    # Every kind holds at order 1, where a 2 × 2 block would wrap round onto one cell.
    rules = (problem.replace(kinds=()) if problem.order == 1 else problem).rules()
    blanks, square = blanks_of(rules, line_sum, grid, is_open), grid.reshape(problem.order, -1)
    numbers_fit = problem.implied_sum() in (None, line_sum) and (problem.spare_runs()[2] >= 0).all()
    if not blanks or not numbers_fit or not _clues_allowed(problem, grid, is_open):
        yield Solution("impossible")
    elif not is_open.any():
        yield Solution("found", square)
    else:
        yield from _descents(problem, square, blanks, run)


RESTARTS = Method("restarts", "", _refusal, _search)
