"""Short runs of CP-SAT in a fixed order that closes lines early, with random values.

On tight puzzles they reach a square several times sooner than the solver's own branching does.
"""

import numpy as np
from ortools.sat.python import cp_model

from cpmagic.analysis.blanks import Blanks, blanks_of, clue_grid, only_lines
from cpmagic.engines.cpsat.driver import LEAN, solve_once
from cpmagic.engines.cpsat.model import build_model
from cpmagic.engines.turns import Search
from cpmagic.problem import Problem
from cpmagic.support.run import Run

_DIVE = {
    **LEAN,
    "search_branching": "FIXED_SEARCH",
    "use_sat_inprocessing": False,
    "clause_cleanup_period": 1000,
}
_CONFLICTS = 4000


def suits(problem: Problem) -> bool:
    """Fewer empty cells need no help, and more are out of reach."""
    return problem.uses_all and only_lines(problem) and 25 < problem.size - len(problem.givens) <= 200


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


def search(problem: Problem, run: Run) -> Search:
    """For a problem that it `suits`."""
    blanks = blanks_of(problem.rules(), int(problem.line_sum() or 0), *clue_grid(problem))
    (model, cells), random = build_model(problem), np.random.default_rng(run.seed)
    while blanks:
        start, dive = run.seconds, model.clone()
        ordered = [cells[cell] for cell in _closing_order(blanks, random)]
        dive.add_decision_strategy(ordered, cp_model.CHOOSE_FIRST, cp_model.SELECT_RANDOM_HALF)
        limits = {"max_number_of_conflicts": _CONFLICTS, "random_seed": random.integers(2**31)}
        found = solve_once(dive, cells, run, {**_DIVE, **limits})
        yield run.seconds - start if found.status == "stopped" else found
