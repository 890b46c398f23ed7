"""The strategy `cells`: fill one cell at a time, and compute those that the sums force."""

from cpmagic.engines.base import Task
from cpmagic.engines.classic import SymmetryBreakingEngine
from cpmagic.engines.enumeration import Enumeration, Layout
from cpmagic.problem import Problem
from cpmagic.result import Solution
from cpmagic.support.limits import MAX_COUNT_ORDER
from cpmagic.support.run import Run


class Strategy(SymmetryBreakingEngine):
    def refusal(self, problem: Problem, task: Task) -> str | None:
        return f"it stops at order {MAX_COUNT_ORDER}" if problem.order > MAX_COUNT_ORDER else None

    def enumeration(self, problem: Problem, layout: Layout | None = None) -> Enumeration:
        from cpmagic.engines.cells.enumeration import Cells

        return Cells(problem, self.symmetry, layout)

    def solve(self, problem: Problem, run: Run) -> Solution:
        from cpmagic.engines.cells.first import first_square

        return first_square(problem, self.symmetry, run)
