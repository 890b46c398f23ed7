"""Numbers for the cells that conditions speak of, from a model in which the other cells may repeat numbers."""

import numpy as np

from cpmagic.engines.cpsat.driver import LEAN, Caller
from cpmagic.engines.cpsat.model import build_model
from cpmagic.engines.cpsat.whole import hint_at_random
from cpmagic.numbers import Ints
from cpmagic.problem import Problem
from cpmagic.result import Solution

_TUNING = LEAN | {"max_number_of_conflicts": 5000, "max_alldiff_domain_size": 30}


def pinning(problem: Problem, caller: Caller, seed: int) -> tuple[Solution, Ints]:
    """A random grid that meets every rule, and the cells to keep: the clues and those under conditions."""
    named = [rules.cells.ravel() for rules in problem.extra_rules()]
    kept = np.unique(np.concatenate([problem.givens.cells, list(problem.allowed), *named])).astype(np.int64)
    relaxed = problem.replace(numbers=problem.numbers, repeats=True, sum=problem.line_sum())
    model, cells = build_model(relaxed)
    if problem.distinct:
        model.add_all_different([cells[cell] for cell in kept])
    hint_at_random(model, cells, relaxed, seed)
    return caller.square(model, cells, _TUNING, seed), kept
