"""The method `dives`: short runs of CP-SAT in a fixed order that closes lines early, with random values.

On tight puzzles they reach a square several times sooner than the solver's own branching does.
"""

import numpy as np
from ortools.sat.python import cp_model

from cpmagic.analysis.blanks import Blanks, blanks_of, clue_grid
from cpmagic.engines.cpsat.driver import LEAN, Caller
from cpmagic.engines.cpsat.methods import Settings
from cpmagic.engines.cpsat.whole import whole_model
from cpmagic.engines.turns import Search
from cpmagic.problem import Problem
from cpmagic.support.run import Run

_DIVE = {
    **LEAN,
    "search_branching": "FIXED_SEARCH",
    "use_sat_inprocessing": False,
    "clause_cleanup_period": 1000,
    "max_number_of_conflicts": 4000,
}


def _closing_order(blanks: Blanks, random: np.random.Generator) -> list[int]:
    """Cells, each from the lines that then have fewest left, with near ties broken at random."""
    counts, waiting, order = np.diff(blanks.starts), np.ones(len(blanks.cells)), []
    for _ in blanks.cells:
        urgency = np.add.reduceat(3.0 ** -counts[blanks.rules], blanks.firsts[:-1])
        blank = np.argmax(urgency * waiting * random.uniform(1, 1.3, len(waiting)))
        counts[blanks.rules[blanks.firsts[blank] : blanks.firsts[blank + 1]]] -= 1
        waiting[blank] = 0
        order.append(int(blanks.cells[blank]))
    return order


def search(problem: Problem, run: Run, settings: Settings) -> Search:
    blanks = blanks_of(problem.rules(), int(problem.line_sum() or 0), *clue_grid(problem))
    model, cells = whole_model(problem, run, settings._replace(order="solver"))
    caller, random = Caller(run, settings.parameters), np.random.default_rng(run.seed)
    while blanks:
        dive = model.clone()
        ordered = [cells[cell] for cell in _closing_order(blanks, random)]
        dive.add_decision_strategy(ordered, cp_model.CHOOSE_FIRST, cp_model.SELECT_RANDOM_HALF)
        answer = caller.square(dive, cells, _DIVE, int(random.integers(2**31)))
        yield caller.take_cost() if answer.status == "stopped" else answer
