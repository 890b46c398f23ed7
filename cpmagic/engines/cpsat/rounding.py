"""Squares from a vast pool: solve the sums in real numbers, and let CP-SAT round the answer.

With thousands of numbers to a cell, a random real solution has its cells far apart. Within a few units
of it, only the sums are left to meet.
"""

import numpy as np

from cpmagic.analysis.equations import matrix
from cpmagic.engines.turns import Search
from cpmagic.problem import Problem
from cpmagic.support.run import Run

_MOST_ORDER, _MOST_ENTRIES = 60, 2_000_000  # the least-squares problem is dense
_ATTEMPTS = 30


def suits(problem: Problem) -> bool:
    """Asking this does not load the solver."""
    numbers = problem.numbers
    vast = len(numbers.lows) == 1 and numbers.different > 100 * problem.size
    if not vast or problem.powers != (1,) or not 4 < problem.order <= _MOST_ORDER:
        return False
    return sum(len(block.cells) for block in problem.rules()) * problem.size <= _MOST_ENTRIES


def search(problem: Problem, run: Run) -> Search:
    """For a problem that it `suits`. Gives up after some attempts."""
    from cpmagic.engines.cpsat.driver import LEAN, solve_once
    from cpmagic.engines.cpsat.model import build_model

    low, high, clues = problem.numbers.low, problem.numbers.high, problem.givens
    rows, random = np.array(matrix(problem), float), np.random.default_rng(run.seed)
    unknown = np.delete(np.arange(problem.size + 1), clues.cells)  # the line sum comes after the cells
    inverse = np.linalg.pinv(rows[:, unknown])
    for attempt in range(_ATTEMPTS):
        start = run.seconds
        mean = random.uniform(low, high) if problem.sum is None else problem.sum / problem.order
        spread = min(mean - low, high - mean) / 2 * random.random()
        point = np.r_[mean + spread * random.uniform(-1, 1, problem.size), mean * problem.order, 1]
        point[clues.cells] = clues.numbers
        for _ in range(2):  # the second pass removes the first one's rounding error
            point[unknown] -= inverse @ (rows @ point)
        model, cells = build_model(problem)
        reach = 1 + attempt % 4 * 2
        for cell, centre in zip(cells, np.rint(point.clip(low, high)).tolist(), strict=False):
            model.add_linear_constraint(cell, int(centre) - reach, int(centre) + reach)
        found = solve_once(model, cells, run, {**LEAN, "max_number_of_conflicts": 5000})
        yield found if found.status == "found" else run.seconds - start
