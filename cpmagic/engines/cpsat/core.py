"""Questions that CP-SAT answers about a finished search: which clues conflict, and is there another square?"""

from ortools.sat.python import cp_model

from cpmagic.engines.cpsat.driver import LEAN, Caller, make_solver, run_solver
from cpmagic.engines.cpsat.model import build_model, whether
from cpmagic.problem import Problem
from cpmagic.result import Solution, Square
from cpmagic.support.run import Run

_PARAMETERS = LEAN | {"cp_model_presolve": True}


def conflicting_cells(problem: Problem, run: Run) -> list[int] | None:
    """The solver's core: cells whose clues alone leave no square, not always minimal. None if stopped."""
    model, cells = build_model(problem.replace(givens={}))
    assumed = {}
    for cell, value in problem.givens.by_cell().items():
        holds = whether(model, cells[cell], cp_model.Domain(value, value))
        model.add_assumption(holds)
        assumed[holds.index] = cell
    solver = make_solver(_PARAMETERS, run.seed)
    if run_solver(solver, model, run) != cp_model.INFEASIBLE:
        return None
    return sorted(assumed[index] for index in solver.sufficient_assumptions_for_infeasibility())


def another_square(problem: Problem, known: Square, run: Run) -> Solution:
    model, cells = build_model(problem)
    same = (
        whether(model, cell, cp_model.Domain(v, v))
        for cell, v in zip(cells, known.ravel().tolist(), strict=True)
    )
    model.add_bool_or([~flag for flag in same])
    return Caller(run).square(model, cells, _PARAMETERS)
