"""The strategy `lines`: lay tabulated rows and columns in turn."""

from cpmagic.engines.base import Task
from cpmagic.engines.classic import SymmetryBreakingEngine
from cpmagic.engines.enumeration import Enumeration, Layout
from cpmagic.engines.lines.layout import refusal
from cpmagic.problem import Problem


class Strategy(SymmetryBreakingEngine):
    def refusal(self, problem: Problem, task: Task) -> str | None:
        return super().refusal(problem, task) or refusal(problem)

    def enumeration(self, problem: Problem, layout: Layout | None = None) -> Enumeration:
        from cpmagic.engines.lines.enumeration import Lines

        return Lines(problem, self.symmetry, layout)
