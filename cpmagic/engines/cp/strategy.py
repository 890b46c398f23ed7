"""`cp`: its options and what it refuses. OR-Tools loads only once a job starts."""

import importlib
from collections.abc import Mapping
from typing import ClassVar

from cpmagic.analysis.form import normal_form
from cpmagic.analysis.symmetry import LEVELS
from cpmagic.engines.base import EVERY_RULE, Engine, Task
from cpmagic.engines.cp import scope
from cpmagic.engines.enumeration import Enumeration, Layout
from cpmagic.problem import Problem
from cpmagic.result import Solution
from cpmagic.support.limits import MAX_MODEL_ORDER
from cpmagic.support.run import Run


class Strategy(Engine):
    defaults: ClassVar[Mapping[str, str]] = {"symmetry": "full"}
    understands = EVERY_RULE

    def __init__(self, options: Mapping[str, str]) -> None:
        super().__init__(options)
        self.symmetry = self.choice("symmetry", LEVELS)

    def refusal(self, problem: Problem, task: Task) -> str | None:
        if problem.order > MAX_MODEL_ORDER:
            return f"its model stops at order {MAX_MODEL_ORDER}"
        return super().refusal(problem, task) or scope.refusal(normal_form(problem))

    def warm_up(self, problem: Problem, task: Task) -> None:
        importlib.import_module("cpmagic.engines.cp.model")

    def enumeration(self, problem: Problem, layout: Layout | None = None) -> Enumeration:
        from cpmagic.engines.cp.every import CpEnumeration

        return CpEnumeration(problem, self.symmetry, layout)

    def solve(self, problem: Problem, run: Run) -> Solution:
        from cpmagic.engines.cp.first import first_square

        return first_square(problem, self.symmetry, run)
