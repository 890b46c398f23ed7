"""Running CP-SAT: parameters, stopping, and enumeration through the solution callback."""

import logging
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from ortools.sat.python import cp_model
from ortools.sat.python.cp_model import CpModel, CpSolver, IntVar, LinearExpr

from cpmagic.engines.batching import Batcher
from cpmagic.result import Batch, Solution
from cpmagic.support.errors import InputError, UnsupportedError, quoted
from cpmagic.support.run import Run

Parameters = Mapping[str, object]
Readings = Sequence[int] | Sequence[LinearExpr]  # variables by index, or expressions, which cost more each

log = logging.getLogger("cpmagic")

# All-different and sums gain nothing from a relaxation or from being simplified, and pay for both.
LEAN: dict[str, object] = {
    "linearization_level": 0,
    "cp_model_presolve": False,
    "cp_model_probing_level": 0,
    "symmetry_level": 0,
}


def parameter_text(key: str, value: object) -> str:
    """One parameter in protobuf's text form, where truth values are lower case and named choices upper."""
    text = str(value)
    return f"{key}: {text.lower() if text.lower() in ('true', 'false') else text.upper()}"


def make_solver(parameters: Parameters, seed: int = 0) -> CpSolver:
    """A solver with these parameters, on one worker unless they say otherwise."""
    solver = CpSolver()
    solver.parameters.random_seed, solver.parameters.num_workers = seed, 1
    for key, value in parameters.items():
        if not solver.parameters.merge_text_format(parameter_text(key, value)):
            raise InputError(f"CP-SAT does not accept {quoted(value)} for {key}")
    # Its own handler would pass Ctrl-C off as a time limit, and aborts off the main thread.
    solver.parameters.catch_sigint_signal = solver.parameters.log_to_stdout = False
    if solver.parameters.log_search_progress:
        solver.log_callback = log.info
    return solver


def run_solver(
    solver: CpSolver, model: CpModel, run: Run, callback: cp_model.CpSolverSolutionCallback | None = None
) -> cp_model.CpSolverStatus:
    """Solve until done or `run` stops, and add the solver's statistics to the run's."""
    if run.stopped:
        return cp_model.UNKNOWN
    with run.on_stop(solver.stop_search):
        status = solver.solve(model, callback)
    if status == cp_model.MODEL_INVALID:
        cause = " ".join((solver.solution_info() or model.validate()).split())
        raise UnsupportedError(f"CP-SAT refuses this model or its parameters: {cause[:200]}")
    run.stats["conflicts"] += solver.num_conflicts
    run.stats["decisions"] += solver.num_branches
    if len(model.proto.variables) >= run.stats["variables"]:  # of all the run's models, the largest counts
        run.stats["variables"] = len(model.proto.variables)
        run.stats["constraints"] = len(model.proto.constraints)
    return status


def solve_once(model: CpModel, cells: Sequence[IntVar], run: Run, parameters: Parameters) -> Solution:
    """One square from a model whose `cells` are listed row by row."""
    solver = make_solver(parameters, run.seed)
    status = run_solver(solver, model, run)
    if status in (cp_model.OPTIMAL, cp_model.FEASIBLE):
        square = np.array([solver.value(cell) for cell in cells], np.int64)
        return Solution("found", square.reshape(round(len(cells) ** 0.5), -1))
    return Solution("impossible" if status == cp_model.INFEASIBLE else "stopped")


class _Collector(cp_model.CpSolverSolutionCallback):
    """Reads some variables from each solution."""

    def __init__(self, variables: Readings, batcher: Batcher) -> None:
        super().__init__()
        self._variables, self._batcher = variables, batcher
        self.error: BaseException | None = None

    def on_solution_callback(self) -> None:
        read: Any = self.SolutionIntegerValue if isinstance(self._variables[0], int) else self.Value
        try:
            self._batcher.add(map(read, self._variables))
        except BaseException as error:  # it must not unwind through the solver's C++
            self.error = error
            self.stop_search()


def enumerate_solutions(
    model: CpModel,
    variables: Readings,
    run: Run,
    emit: Callable[[Batch], object],
    parameters: Parameters,
) -> bool:
    """Hand `emit` the values of `variables` in every solution. Returns whether that was all."""
    solver = make_solver(parameters, run.seed)
    # Several workers lose and repeat solutions, and still report success.
    solver.parameters.num_workers, solver.parameters.enumerate_all_solutions = 1, True
    batcher = Batcher(len(variables), emit)
    collector = _Collector(variables, batcher)
    status = run_solver(solver, model, run, collector)
    if collector.error:
        raise collector.error
    batcher.flush()
    finished = status in (cp_model.OPTIMAL, cp_model.INFEASIBLE)
    if not finished and not run.stopped:
        raise UnsupportedError("CP-SAT gave up before the end of its search, at a limit among its parameters")
    return finished
