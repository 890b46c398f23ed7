"""The strategy `cells`: fill one cell at a time, and compute those that the sums force."""

from cpmagic.engines.base import EVERY_RULE, Task
from cpmagic.engines.classic import SymmetryBreakingEngine
from cpmagic.engines.enumeration import Enumeration, Layout
from cpmagic.problem import Problem
from cpmagic.result import Solution
from cpmagic.support.limits import MAX_COUNT_ORDER
from cpmagic.support.run import Run


class Strategy(SymmetryBreakingEngine):
    understands = EVERY_RULE

    def refusal(self, problem: Problem, task: Task) -> str | None:
        return (
            f"it stops at order {MAX_COUNT_ORDER}"
            if problem.order > MAX_COUNT_ORDER
            else super().refusal(problem, task)
        )

    def enumeration(self, problem: Problem, layout: Layout | None = None) -> Enumeration:
        from cpmagic.engines.cells.enumeration import Cells

        return Cells(problem, self.symmetry, layout)

    def solve(self, problem: Problem, run: Run) -> Solution:
        from cpmagic.engines.cells.first import search

        answers = (step for step in search(problem, run, self.symmetry) if isinstance(step, Solution))
        return next(answers, Solution("stopped"))
