"""The method `rounding`, for a vast pool: solve the sums in real numbers, and let CP-SAT round the answer.

With thousands of numbers to a cell, a random real solution has its cells far apart. Within a few units
of it, only the sums are left to meet.
"""

import numpy as np

from cpmagic.analysis.form import normal_form
from cpmagic.engines.cpsat.driver import LEAN, Caller
from cpmagic.engines.cpsat.methods import Settings
from cpmagic.engines.cpsat.model import build_model
from cpmagic.engines.turns import Search
from cpmagic.problem import Problem
from cpmagic.support.run import Run

_ATTEMPTS = 30


def search(problem: Problem, run: Run, settings: Settings) -> Search:
    """Gives up after some attempts."""
    caller = Caller(run, settings.parameters)
    low, high, clues = problem.numbers.low, problem.numbers.high, problem.givens
    equations, random = normal_form(problem).equations(), np.random.default_rng(run.seed)
    rows = np.array([equation.row(problem.size) for equation in equations], float).reshape(
        -1, problem.size + 1
    )
    unknown = np.delete(np.arange(problem.size), clues.cells)
    inverse = np.linalg.pinv(rows[:, unknown])
    for attempt in range(_ATTEMPTS):
        mean = random.uniform(low, high) if problem.sum is None else int(problem.sum) / problem.order
        spread = min(mean - low, high - mean) / 2 * random.random()
        point = np.r_[mean + spread * random.uniform(-1, 1, problem.size), 1]
        point[clues.cells] = clues.numbers
        for _ in range(2):  # the second pass removes the first one's rounding error
            point[unknown] -= inverse @ (rows @ point)
        model, cells = build_model(problem)
        reach = 1 + attempt % 4 * 2
        for cell, centre in zip(cells, np.rint(point.clip(low, high)).tolist(), strict=False):
            model.add_linear_constraint(cell, int(centre) - reach, int(centre) + reach)
        found = caller.square(model, cells, {**LEAN, "max_number_of_conflicts": 5000})
        yield found if found.status == "found" else caller.take_cost()
