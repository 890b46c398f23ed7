"""Questions for CP-SAT after a search: which clues conflict, which one is wrong, and is there another square?"""

import numpy as np
from ortools.sat.python import cp_model
from ortools.sat.python.cp_model import CpModel, Domain, IntVar

from cpmagic.engines.cpsat.driver import LEAN, Caller, make_solver, run_solver
from cpmagic.engines.cpsat.model import build_model, whether
from cpmagic.problem import Problem
from cpmagic.result import Solution, Square
from cpmagic.support.run import Run

_PARAMETERS = LEAN | {"cp_model_presolve": True}
# Without its clues a model is wide open, and spelling all-different out in Booleans would take seconds.
_FOR_A_CORE = LEAN | {"max_alldiff_domain_size": 1, "max_number_of_conflicts": 1000}
_CLUE_BY_CLUE = LEAN | {
    "search_branching": "FIXED_SEARCH",
    "use_sat_inprocessing": False,
    "max_deterministic_time": 0.6,
    "max_number_of_conflicts": 5000,
}


def _with_optional_clues(problem: Problem) -> tuple[CpModel, list[IntVar], dict[int, IntVar]]:
    """The model, its cells, and for each clue's cell whether it keeps the clue."""
    model, cells = build_model(problem.replace(givens={}, numbers=problem.numbers, repeats=problem.repeats))
    clues = problem.givens.by_cell()
    return (
        model,
        cells,
        {cell: whether(model, cells[cell], Domain(clue, clue)) for cell, clue in clues.items()},
    )


def conflicting_cells(problem: Problem, suspects: list[int], run: Run) -> list[int]:
    """Those of the suspects whose clues the solver needs for its proof. Each proof may need fewer than the last."""
    model, _, keeps = _with_optional_clues(problem)
    while True:
        model.clear_assumptions()
        model.add_assumptions([keeps[cell] for cell in suspects])
        solver = make_solver(_FOR_A_CORE, run.seed)
        if run_solver(solver, model, run) != cp_model.INFEASIBLE:
            return suspects
        core = set(solver.sufficient_assumptions_for_infeasibility())
        if len(core) == len(suspects):
            return suspects
        suspects = [cell for cell in suspects if keeps[cell].index in core]


def with_one_clue_changed(problem: Problem, run: Run) -> Solution:
    """A square that keeps all clues but one. The search takes the clues in order, each leaving a tight puzzle."""
    model, cells, keeps = _with_optional_clues(problem)
    model.add_exactly_one([~kept for kept in keeps.values()])
    model.add_decision_strategy(list(keeps.values()), cp_model.CHOOSE_FIRST, cp_model.SELECT_MIN_VALUE)
    if not problem.repeats:
        values, uses = np.unique(problem.givens.numbers, return_counts=True)
        spare = Domain.from_values(values[uses >= problem.numbers.copies_of(values)].tolist()).complement()
        for cell, clue in problem.givens.by_cell().items():
            cells[cell].with_domain(
                cells[cell].domain.intersection_with(spare.union_with(Domain(clue, clue)))
            )
    return Caller(run).square(model, cells, _CLUE_BY_CLUE)


def another_square(problem: Problem, known: Square, run: Run) -> Solution:
    model, cells = build_model(problem)
    same = (whether(model, cell, Domain(v, v)) for cell, v in zip(cells, known.ravel().tolist(), strict=True))
    model.add_bool_or([~flag for flag in same])
    return Caller(run).square(model, cells, _PARAMETERS)
