"""Running CP-SAT: parameters, stopping, and enumeration through the solution callback."""

import logging
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from ortools.sat.python import cp_model
from ortools.sat.python.cp_model import CpModel, CpSolver, IntVar, LinearExpr

from cpmagic.engines.batching import Batcher
from cpmagic.result import Batch, Solution, Status
from cpmagic.support.errors import InputError, UnsupportedError, quoted
from cpmagic.support.run import Run

Parameters = Mapping[str, object]
Readings = Sequence[int] | Sequence[LinearExpr]  # variables by index, or expressions, which cost more each

log = logging.getLogger("cpmagic")
solver_log = logging.getLogger("cpmagic.solver")  # a race listens to it, to keep the logs

# All-different and sums gain nothing from a relaxation or from being simplified, and pay for both.
LEAN: dict[str, object] = {
    "linearization_level": 0,
    "cp_model_presolve": False,
    "cp_model_probing_level": 0,
    "symmetry_level": 0,
}

# In nominal seconds. CP-SAT's deterministic time leaves out setting up, and most of the work on integers.
_CALL_COST, _BOUND_COST = 2e-3, 1e-6


def parameter_text(key: str, value: object) -> str:
    """One parameter in protobuf's text form, where truth values are lower case and named choices upper."""
    text = str(value)
    return f"{key}: {text.lower() if text.lower() in ('true', 'false') else text.upper()}"


def make_solver(parameters: Parameters, seed: int = 0) -> CpSolver:
    """A solver with these parameters, on one worker unless they say otherwise."""
    solver = CpSolver()
    solver.parameters.random_seed, solver.parameters.num_workers = seed, 1
    for key, value in parameters.items():
        key = key.replace("num_search_workers", "num_workers")  # the older name; CP-SAT refuses to have both
        if not solver.parameters.merge_text_format(parameter_text(key, value)):
            raise InputError(f"CP-SAT does not accept {quoted(value)} for {key}")
    # Its own handler would pass Ctrl-C off as a time limit, and aborts off the main thread.
    solver.parameters.catch_sigint_signal = solver.parameters.log_to_stdout = False
    if solver_log.isEnabledFor(logging.DEBUG):
        solver.parameters.log_search_progress, solver.log_callback = True, solver_log.debug
    elif solver.parameters.log_search_progress:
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


class Caller:
    """Calls of CP-SAT for one solution each, and what they cost.

    The user's `parameters` override those of every call. A limit among them is on all the run's calls together.
    """

    def __init__(self, run: Run, parameters: Parameters | None = None) -> None:
        self.run, self._parameters = run, dict(parameters or {})
        self._cost = 0.0

    def _limits_left(self) -> dict[str, float]:
        used = {
            "max_time_in_seconds": self.run.seconds,
            "max_deterministic_time": self.run.stats["deterministic_time"],
            "max_number_of_conflicts": self.run.stats["conflicts"],
        }
        return {key: float(str(self._parameters[key])) - used[key] for key in used if key in self._parameters}

    def _call(self, model: CpModel, tuning: Parameters, seed: int | None) -> tuple[CpSolver, Status]:
        parameters = {**tuning, **self._parameters}
        for key, left in self._limits_left().items():
            if left <= 0:
                self.run.stop()
            least = min(max(left, 0), float(str(tuning.get(key, left))))
            parameters[key] = int(least) if key == "max_number_of_conflicts" else least
        solver = make_solver(parameters, (self.run.seed if seed is None else seed) % 2**31)
        if self.run.stopped:
            return solver, "stopped"
        status = run_solver(solver, model, self.run)
        if not self.run.stopped:
            self.run.stats["deterministic_time"] += solver.deterministic_time
            self._cost += (
                _CALL_COST + solver.deterministic_time + _BOUND_COST * solver.num_integer_propagations
            )
        if status in (cp_model.OPTIMAL, cp_model.FEASIBLE):
            return solver, "found"
        return solver, "impossible" if status == cp_model.INFEASIBLE else "stopped"

    def solution(self, model: CpModel, tuning: Parameters, seed: int | None = None) -> CpSolver | None:
        """The solver, to read a solution from, if it found one."""
        solver, status = self._call(model, tuning, seed)
        return solver if status == "found" else None

    def square(
        self, model: CpModel, cells: Sequence[IntVar], tuning: Parameters, seed: int | None = None
    ) -> Solution:
        """One square from a model whose `cells` are listed row by row."""
        solver, status = self._call(model, tuning, seed)
        if status != "found":
            return Solution(status)
        square = np.array([solver.value(cell) for cell in cells], np.int64)
        return Solution(status, square.reshape(math.isqrt(len(cells)), -1))

    def take_cost(self) -> float:
        """The nominal seconds of the calls since this was last asked."""
        cost, self._cost = self._cost, 0.0
        return cost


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
