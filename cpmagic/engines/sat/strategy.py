"""`sat`: a CNF encoding on one of PySAT's solvers, or on an outside program."""

import importlib
from collections.abc import Mapping
from typing import TYPE_CHECKING, ClassVar

from cpmagic.analysis.symmetry import LEVELS
from cpmagic.engines.base import EVERY_RULE, Engine, Task
from cpmagic.engines.enumeration import Enumeration, Layout
from cpmagic.engines.sat.solvers import SOLVERS
from cpmagic.formulas.cardinality import at_most_one_name
from cpmagic.formulas.compiler import AUTO, check_cell_variables, check_options
from cpmagic.problem import Problem
from cpmagic.result import Solution
from cpmagic.support.errors import InputError, LimitError
from cpmagic.support.run import Run

if TYPE_CHECKING:
    from cpmagic.engines.sat.driver import Settings


class Strategy(Engine):
    understands = EVERY_RULE
    defaults: ClassVar[Mapping[str, str]] = {
        "encoding": AUTO,
        "amo": AUTO,
        "solver": AUTO,
        "binary": "",
        "symmetry": AUTO,
        "order": AUTO,
    }

    def __init__(self, options: Mapping[str, str]) -> None:
        super().__init__(options)
        check_options(self.options["encoding"], self.options["amo"])
        self.solver = self.choice("solver", (AUTO, *SOLVERS))
        self.symmetry = self.choice("symmetry", (AUTO, *LEVELS))
        self.order = self.choice("order", (AUTO, "plan", "solver"))
        self.command: list[str] = []
        if "binary" in options:
            from cpmagic.engines.sat.outside import command_for

            if "solver" in options:
                raise InputError("give sat either a solver or a binary, not both")
            self.command = command_for(options["binary"])

    def settings(self, task: Task) -> "Settings":
        from cpmagic.engines.sat.driver import Settings, best_solver

        # Breaking symmetry divides the work of a count, but leaves fewer squares to stumble on.
        symmetry = ("none" if task == "solve" else "full") if self.symmetry == AUTO else self.symmetry
        solver = best_solver(task == "solve") if self.solver == AUTO else self.solver
        encoding, amo = self.options["encoding"], self.options["amo"]
        return Settings(encoding, amo, symmetry, solver, self.command, self.order != "solver")

    def resolved(self, problem: Problem, task: Task) -> dict[str, str]:
        from cpmagic.engines.sat.driver import SatEnumeration, seeded_recipe

        settings = self.settings(task)
        if task == "solve":
            encoding = seeded_recipe(problem, Run(), settings).build(settings.encoding).encoding
            settings = settings._replace(encoding=encoding, fixed_order=False)
        else:
            settings = SatEnumeration(problem, None, settings).settings
        steered = settings.fixed_order and not self.command and SOLVERS[settings.solver].steerable
        return {
            "encoding": settings.encoding,
            "amo": at_most_one_name(problem.numbers.different, settings.amo),
            **({"binary": self.options["binary"]} if self.command else {"solver": settings.solver}),
            "symmetry": settings.symmetry,
            "order": "plan" if steered else "solver",
        }

    def solver_version(self) -> str | None:
        from cpmagic.engines.sat.outside import version_of

        return version_of(self.command) if self.command else None

    def refusal(self, problem: Problem, task: Task) -> str | None:
        try:
            check_cell_variables(problem)
        except LimitError as error:
            return str(error)
        if self.order != "plan":
            return None
        if task == "solve":
            return (
                "order=plan is for counting and listing, and one square is sought in the solver's own order"
            )
        if self.command or not SOLVERS[self.settings(task).solver].steerable:
            able = ", ".join(name for name, solver in SOLVERS.items() if solver.steerable)
            return f"order=plan needs a solver that can be steered ({able})"
        return None

    def warm_up(self, problem: Problem, task: Task) -> None:
        for module in ("cpmagic.engines.sat.driver", "pysat.pb"):
            importlib.import_module(module)

    def enumeration(self, problem: Problem, layout: Layout | None = None) -> Enumeration:
        from cpmagic.engines.sat.driver import SatEnumeration

        return SatEnumeration(problem, layout, self.settings("count"))

    def solve(self, problem: Problem, run: Run) -> Solution:
        from cpmagic.engines.sat.driver import first_square

        return first_square(problem, run, self.settings("solve"))
