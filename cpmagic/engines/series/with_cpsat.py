"""`cpsat-series`: CP-SAT enumerates the sets of rows, and the series kernels complete each."""

from cpmagic.engines.base import Task
from cpmagic.engines.cpsat.engine import CpsatEngine
from cpmagic.engines.enumeration import Enumeration, Layout
from cpmagic.engines.series.scope import UNDERSTOOD, refusal
from cpmagic.problem import Problem


class Strategy(CpsatEngine):
    understands = UNDERSTOOD

    def refusal(self, problem: Problem, task: Task) -> str | None:
        # One square is the first of the enumeration, so the same parameters could lose it.
        return refusal(problem) or super().refusal(problem, "list")

    def warm_up(self, problem: Problem, task: Task) -> None:
        from cpmagic.engines.series.enumeration import SeriesEnumeration

        super().warm_up(problem, task)
        SeriesEnumeration(problem).warm_up(counting=task == "count")

    def enumeration(self, problem: Problem, layout: Layout | None = None) -> Enumeration:
        from cpmagic.engines.series.solver_rows import SolverRowsEnumeration

        return SolverRowsEnumeration(problem, layout, self.parameters)
