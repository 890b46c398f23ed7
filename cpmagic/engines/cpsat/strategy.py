"""`cpsat`: CP-SAT, tuned."""

from collections.abc import Mapping
from typing import ClassVar

from cpmagic.analysis.symmetry import LEVELS
from cpmagic.engines.base import Task
from cpmagic.engines.cpsat.engine import CpsatEngine
from cpmagic.engines.cpsat.methods import REFUSALS, Settings, method
from cpmagic.engines.enumeration import Enumeration, Layout
from cpmagic.engines.turns import Entrant, solve_in_turns
from cpmagic.problem import Problem
from cpmagic.result import Solution
from cpmagic.support.run import Run

# For `method=auto`: each method's delay and share.
_IN_TURNS = {"lines": (0, 1), "rounding": (0, 1), "dives": (0.5, 1), "retries": (1, 0.4)}


class Strategy(CpsatEngine):
    defaults: ClassVar[Mapping[str, str]] = {
        "method": "auto",
        "symmetry": "auto",
        "order": "auto",
        "split": "yes",
    }

    def __init__(self, options: Mapping[str, str]) -> None:
        super().__init__(options)
        self.method = self.choice("method", ("auto", *REFUSALS))
        self.choice("symmetry", ("auto", *LEVELS))
        self.choice("order", ("auto", "plan", "rows", "solver"))
        self.split = self.choice("split", ("yes", "no")) == "yes"

    def resolved(self, problem: Problem, task: Task) -> dict[str, str]:
        """Breaking symmetry and keeping to an order shorten a whole search, but delay its first square."""
        if task == "solve":
            methods = "+".join(name for name in _IN_TURNS if not REFUSALS[name](problem))
            best = {"method": methods, "symmetry": "none", "order": "solver"}
        else:
            best = {"method": "whole", "symmetry": "full", "order": "plan" if self.split else "solver"}
        return {
            key: best[key] if value == "auto" else value for key, value in self.options.items()
        } | self.parameters

    def refusal(self, problem: Problem, task: Task) -> str | None:
        if task != "solve" and self.method not in ("auto", "whole"):
            return f"the method {self.method} only finds squares"
        if self.method != "auto" and (refusal := REFUSALS[self.method](problem)):
            return refusal
        return super().refusal(problem, task)

    def enumeration(self, problem: Problem, layout: Layout | None = None) -> Enumeration:
        from cpmagic.engines.cpsat.every import TunedEnumeration, WholeEnumeration

        options = self.resolved(problem, "count")
        if not self.split:
            return WholeEnumeration(problem, self.parameters, options["symmetry"])
        return TunedEnumeration(problem, layout, self.parameters, options["symmetry"], options["order"])

    def solve(self, problem: Problem, run: Run) -> Solution:
        options = self.resolved(problem, "solve")
        settings = Settings(self.parameters, options["symmetry"], options["order"])
        chosen = _IN_TURNS if self.method == "auto" else {self.method: (0, 1)}
        return solve_in_turns(
            [Entrant(method(name, settings), *chosen[name]) for name in chosen], problem, run
        )
