"""Numbers for the cells that conditions speak of, from a model that leaves the rest of the grid out."""

from dataclasses import replace

import numpy as np

from cpmagic.analysis.form import normal_form
from cpmagic.engines.cpsat.driver import LEAN, Caller
from cpmagic.engines.cpsat.model import model_of
from cpmagic.engines.cpsat.whole import hint_at_random
from cpmagic.numbers import Ints
from cpmagic.problem import Problem
from cpmagic.result import Solution

_TUNING = LEAN | {"max_number_of_conflicts": 5000, "max_alldiff_domain_size": 30}


def pinning(problem: Problem, caller: Caller, seed: int) -> tuple[Solution, Ints]:
    """A random grid, and the cells of it to keep: they meet every rule that speaks of them alone."""
    named = [rules.cells.ravel() for rules in problem.extra_rules()]
    kept = np.unique(np.concatenate([problem.givens.cells, list(problem.allowed), *named])).astype(np.int64)
    form, inside = normal_form(problem), set(kept.tolist())
    relaxed = problem.replace(numbers=problem.numbers, repeats=True)
    constraints = tuple(each for each in form.constraints if inside.issuperset(each.cells))
    model, cells = model_of(replace(form, problem=relaxed, constraints=constraints))
    if problem.distinct:
        model.add_all_different([cells[cell] for cell in kept])
    hint_at_random(model, cells, relaxed, seed)
    return caller.square(model, cells, _TUNING, seed), kept
