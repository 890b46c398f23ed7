"""The options of `minizinc`, the model that each gives, and its enumeration."""

import math
from collections.abc import Mapping, Sequence
from typing import ClassVar

from cpmagic.analysis.form import Form, normal_form
from cpmagic.analysis.plan import best_order
from cpmagic.analysis.symmetry import LEVELS, find_group
from cpmagic.engines.base import EVERY_RULE, Engine, Task
from cpmagic.engines.enumeration import CellEnumeration, Emit, Enumeration, Layout
from cpmagic.engines.minizinc.program import Solver, find_solver, installed, run_model, version
from cpmagic.formulas.minizinc import GECODE_LARGEST, largest_integer, model_lines
from cpmagic.problem import Problem
from cpmagic.result import Batch, Solution
from cpmagic.support.errors import InputError
from cpmagic.support.limits import MAX_MODEL_ORDER
from cpmagic.support.run import Run

_ORDERS = ("plan", "rows", "first-fail", "dom-wdeg", "solver")
_LARGEST = {"Gecode": GECODE_LARGEST, "Chuffed": GECODE_LARGEST}  # these solvers have 32-bit integers


def _model(form: Form, order: str, cells: Sequence[int], every: bool) -> str:
    """The model's text, with a search in this order over these cells."""
    blanks = f"[array1d(x)[cell + 1] | cell in {list(cells)}]"
    if order == "solver" or not cells:
        search = ""
    elif order in ("plan", "rows"):
        search = f":: int_search({blanks}, input_order, indomain_split)"
    else:
        choice = "first_fail" if order == "first-fail" else "dom_w_deg"
        if every:
            search = f":: int_search({blanks}, {choice}, indomain_split)"
        else:  # restarts cut the long tail of a search for one square, and would repeat a count's squares
            search = f":: int_search({blanks}, {choice}, indomain_random) :: restart_luby(250)"
    return "\n".join([*model_lines(form), f"solve {search} satisfy;", r'output [show(array1d(x)), "\n"];'])


class MiniZincEnumeration(CellEnumeration):
    """Each part is one call of MiniZinc."""

    node_seconds = 4e-7

    def __init__(self, problem: Problem, layout: Layout | None, options: Mapping[str, str]) -> None:
        self._solver, self._order = find_solver(options["solver"]), options["order"]
        # MiniZinc takes a tenth of a second to start.
        self.part_seconds = 2.0 if options["split"] == "yes" else math.inf
        by_rows = find_group(problem, options["symmetry"]).order if self._order == "rows" else None
        super().__init__(problem, options["symmetry"], layout, by_rows)
        if self._order == "plan":  # the order is chosen so that these equations force cells early
            numbers = problem.numbers
            fitting = (each for each in self.plan.implied if each.magnitude(numbers) <= GECODE_LARGEST)
            self.form = self.form.adding(fitting)

    def search(self, part: int, run: Run, emit: Emit) -> bool:
        form = self.form_of(part)
        if not form.possible:
            return True
        model = _model(form, self._order, self.plan.order, every=True)
        return not run.stopped and run_model(self._solver, model, self.problem.size, run, emit, every=True)


class Strategy(Engine):
    defaults: ClassVar[Mapping[str, str]] = {
        "solver": "gecode",
        "symmetry": "auto",
        "order": "auto",
        "split": "yes",
    }
    understands = EVERY_RULE

    def __init__(self, options: Mapping[str, str]) -> None:
        super().__init__(options)
        self.choice("symmetry", ("auto", *LEVELS))
        self.choice("order", ("auto", *_ORDERS))
        self.choice("split", ("yes", "no"))
        if "solver" in options and installed():
            find_solver(options["solver"])

    @property
    def solver(self) -> Solver:
        return find_solver(self.options["solver"])

    def refusal(self, problem: Problem, task: Task) -> str | None:
        if not installed():
            return "the program minizinc is not on the PATH"
        if problem.order > MAX_MODEL_ORDER:
            return f"its model stops at order {MAX_MODEL_ORDER}"
        try:
            solver = self.solver
        except InputError as error:
            return str(error)
        if task != "solve" and "-a" not in solver.flags:
            return f"{solver.name} cannot give all solutions"
        if largest_integer(normal_form(problem)) > (largest := _LARGEST.get(solver.name, math.inf)):
            return f"{solver.name} has no integers above {largest:,}"
        return super().refusal(problem, task)

    def resolved(self, problem: Problem, task: Task) -> dict[str, str]:
        # Breaking symmetry divides the work of a count, but leaves fewer squares to stumble on.
        best = (
            {"symmetry": "none", "order": "dom-wdeg"}
            if task == "solve"
            else {"symmetry": "full", "order": "plan"}
        )
        return self.options | {key: value for key, value in best.items() if self.options[key] == "auto"}

    def solver_version(self) -> str:
        return f"{self.solver.name} {self.solver.version}, MiniZinc {version()}"

    def warm_up(self, problem: Problem, task: Task) -> None:
        self.solver_version()

    def enumeration(self, problem: Problem, layout: Layout | None = None) -> Enumeration:
        return MiniZincEnumeration(problem, layout, self.resolved(problem, "count"))

    def solve(self, problem: Problem, run: Run) -> Solution:
        start, options = run.seconds, self.resolved(problem, "solve")
        group = find_group(problem, options["symmetry"])
        cells = best_order(group) if options["order"] == "plan" else group.order
        form = normal_form(problem).adding(group.along(cells).breaking)
        if not form.possible:
            return Solution("impossible")
        model = _model(form, options["order"], cells, every=False)
        run.stats["build_seconds"] += run.seconds - start
        found: list[Batch] = []
        finished = run_model(self.solver, model, problem.size, run, found.append, every=False)
        if found:
            return Solution("found", found[0][0].reshape(problem.order, -1))
        return Solution("impossible" if finished else "stopped")
