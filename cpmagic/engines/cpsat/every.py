"""How CP-SAT looks for every square."""

import random

from ortools.sat.python import cp_model

from cpmagic.analysis.symmetry import find_group
from cpmagic.engines.cpsat.driver import LEAN, Parameters, enumerate_solutions
from cpmagic.engines.cpsat.model import LARGEST, break_symmetry, build_model, model_of
from cpmagic.engines.enumeration import CellEnumeration, Emit, Enumeration, Layout
from cpmagic.problem import Problem
from cpmagic.support.errors import UnsupportedError
from cpmagic.support.run import Run

# An enumeration visits the whole tree, so whatever CP-SAT does to shorten a search is wasted on it:
# restarts, and the upkeep of learned clauses that will not be needed again.
_LEAN: dict[str, object] = LEAN | {
    "use_sat_inprocessing": False,
    "use_implied_bounds": False,
    "solution_pool_size": 1,
    "alternative_pool_size": 0,
}
_FIXED: dict[str, object] = {
    "search_branching": "FIXED_SEARCH",
    "restart_algorithms": "NO_RESTART",
    "use_phase_saving": False,
    "clause_cleanup_period": 200,
    "clause_cleanup_lbd_bound": 1,
    "clause_cleanup_lbd_tier1": 0,
    "clause_cleanup_lbd_tier2": 0,
    "binary_minimization_algorithm": "NO_BINARY_MINIMIZATION",
    "subsumption_during_conflict_analysis": False,
    "extra_subsumption_during_conflict_analysis": False,
    "decision_subsumption_during_conflict_analysis": False,
    "eagerly_subsume_last_n_conflicts": 0,
}


class PlainEnumeration(CellEnumeration):
    """The textbook model and default parameters. Only the split into parts is ours."""

    node_seconds = 5e-5

    def __init__(
        self,
        problem: Problem,
        layout: Layout | None,
        parameters: Parameters,
        symmetry: str = "none",
        order: tuple[int, ...] | None = None,
    ) -> None:
        super().__init__(problem, symmetry, layout, order)
        self.parameters = parameters
        self.model, self.cells = self._model()

    def _model(self) -> tuple[cp_model.CpModel, list[cp_model.IntVar]]:
        return model_of(self.form)

    def _model_of_part(self, part: int, seed: int) -> cp_model.CpModel:
        model = self.model.clone()
        for cell, (low, high) in self.bounds(part).items():
            model.add_linear_constraint(self.cells[cell], low, high)
        return model

    def search(self, part: int, run: Run, emit: Emit) -> bool:
        model = self._model_of_part(part, run.seed)
        return enumerate_solutions(model, range(self.problem.size), run, emit, self.parameters)


class TunedEnumeration(PlainEnumeration):
    """Symmetry breaking, implied equations, a fixed search order and lean parameters."""

    node_seconds = 8e-7

    def __init__(
        self, problem: Problem, layout: Layout | None, parameters: Parameters, symmetry: str, order: str
    ) -> None:
        tuned = _LEAN if order == "solver" else _LEAN | _FIXED
        by_rows = find_group(problem, symmetry).order if order == "rows" else None
        super().__init__(problem, layout, {**tuned, **parameters}, symmetry, by_rows)
        self._steered = order != "solver"

    def _model_of_part(self, part: int, seed: int) -> cp_model.CpModel:
        """CP-SAT's own seed does nothing in a fixed order, so any seed but 0 sends some cells downwards."""
        model = super()._model_of_part(part, seed)
        if self._steered:
            chance = random.Random(seed)
            for cell in self.plan.order:
                downwards = seed != 0 and chance.random() < 0.5
                start = cp_model.SELECT_MAX_VALUE if downwards else cp_model.SELECT_MIN_VALUE
                model.add_decision_strategy([self.cells[cell]], cp_model.CHOOSE_FIRST, start)
        return model

    def _model(self) -> tuple[cp_model.CpModel, list[cp_model.IntVar]]:
        fitting = (each for each in self.plan.implied if each.magnitude(self.problem.numbers) < LARGEST // 4)
        return model_of(self.form.adding(fitting))


class WholeEnumeration(Enumeration):
    """One solver call in the solver's own order. Propagation settles a tight puzzle sooner than planning would."""

    def __init__(self, problem: Problem, parameters: Parameters, symmetry: str) -> None:
        super().__init__(find_group(problem, symmetry), 1, {}, 0.0)
        self.parameters = {**_LEAN, **parameters}

    def search(self, part: int, run: Run, emit: Emit) -> bool:
        model, cells = build_model(self.problem)
        break_symmetry(model, cells, self.group)
        return enumerate_solutions(model, range(self.problem.size), run, emit, self.parameters)


def ends_soon(problem: Problem, conflicts: int) -> bool:
    """Whether a `WholeEnumeration` ends within so many conflicts. The answer does not depend on the clock."""
    limits = {"max_number_of_conflicts": conflicts, "max_deterministic_time": conflicts / 1e4}
    try:
        return WholeEnumeration(problem, limits, "full").search(0, Run(), len)
    except UnsupportedError:
        return False
