"""`cpsat`: CP-SAT, tuned."""

from collections.abc import Mapping
from typing import ClassVar

from cpmagic.analysis.symmetry import LEVELS
from cpmagic.engines.base import CpsatEngine
from cpmagic.engines.enumeration import Enumeration, Layout
from cpmagic.problem import Problem
from cpmagic.result import Solution
from cpmagic.support.run import Run


class Strategy(CpsatEngine):
    defaults: ClassVar[Mapping[str, str]] = {"symmetry": "full", "order": "plan", "split": "yes"}

    def __init__(self, options: Mapping[str, str]) -> None:
        super().__init__(options)
        self.asked = {key: value for key, value in options.items() if (key, value) != ("split", "yes")}
        self.symmetry = self.choice("symmetry", LEVELS)
        self.order = self.choice("order", ("plan", "rows", "solver"))
        self.split = self.choice("split", ("yes", "no")) == "yes"

    def enumeration(self, problem: Problem, layout: Layout | None = None) -> Enumeration:
        from cpmagic.engines.cpsat.every import TunedEnumeration, WholeEnumeration

        if not self.split:
            return WholeEnumeration(problem, self.parameters, self.symmetry)
        return TunedEnumeration(problem, layout, self.parameters, self.symmetry, self.order)

    def solve(self, problem: Problem, run: Run) -> Solution:
        from cpmagic.engines.cpsat.first import first_square, in_one_call

        if not self.asked:
            return first_square(problem, run)
        return in_one_call(
            problem,
            run,
            self.parameters,
            self.asked.get("symmetry", "none"),
            self.asked.get("order", "solver"),
        )
