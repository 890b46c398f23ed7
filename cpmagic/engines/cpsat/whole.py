"""The method `whole`: one call of CP-SAT on the whole model."""

import numpy as np
from ortools.sat.python.cp_model import CHOOSE_FIRST, SELECT_MIN_VALUE, CpModel, IntVar

from cpmagic.analysis.plan import best_order
from cpmagic.analysis.symmetry import find_group
from cpmagic.engines.cpsat.driver import LEAN, Caller
from cpmagic.engines.cpsat.methods import Settings
from cpmagic.engines.cpsat.model import break_symmetry, build_model
from cpmagic.engines.turns import Search
from cpmagic.problem import Problem
from cpmagic.support.run import Run


def whole_model(problem: Problem, run: Run, settings: Settings) -> tuple[CpModel, list[IntVar]]:
    """The model and its cells, with the symmetry breaking and the search order that the settings ask for."""
    start = run.seconds
    model, cells = build_model(problem)
    if (settings.symmetry, settings.order) != ("none", "solver"):
        group = find_group(problem, settings.symmetry)
        if settings.order == "plan":
            group = group.along(best_order(group))
        break_symmetry(model, cells, group)
        if settings.order != "solver":
            model.add_decision_strategy([cells[cell] for cell in group.order], CHOOSE_FIRST, SELECT_MIN_VALUE)
    run.stats["build_seconds"] += run.seconds - start
    return model, cells


def hint_at_random(model: CpModel, cells: list[IntVar], problem: Problem, seed: int) -> None:
    """The solver's own seed has no say before the first restart, which an easy job never reaches."""
    ranks = np.random.default_rng(seed).integers(problem.numbers.different, size=problem.size)
    hints, clues = problem.numbers.nth(ranks).tolist(), problem.givens.by_cell()
    for cell, variable in enumerate(cells):
        model.add_hint(variable, clues.get(cell, hints[cell]))


def branching(settings: Settings) -> dict[str, object]:
    return {} if settings.order == "solver" else {"search_branching": "FIXED_SEARCH"}


def search(problem: Problem, run: Run, settings: Settings) -> Search:
    model, cells = whole_model(problem, run, settings)
    if run.seed:
        hint_at_random(model, cells, problem, run.seed)
    answer = Caller(run, settings.parameters).square(model, cells, LEAN | branching(settings))
    if answer.status != "stopped":
        yield answer
