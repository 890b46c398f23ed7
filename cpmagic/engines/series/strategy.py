"""`series`: compiled search over whole lines as sets of numbers."""

from cpmagic.engines.base import Engine, Task
from cpmagic.engines.enumeration import Enumeration, Layout
from cpmagic.engines.series.scope import UNDERSTOOD, refusal
from cpmagic.problem import Problem


class Strategy(Engine):
    understands = UNDERSTOOD

    def refusal(self, problem: Problem, task: Task) -> str | None:
        return super().refusal(problem, task) or refusal(problem)

    def warm_up(self, problem: Problem, task: Task) -> None:
        from cpmagic.engines.series.enumeration import SeriesEnumeration

        SeriesEnumeration(problem).warm_up(counting=task == "count")

    def enumeration(self, problem: Problem, layout: Layout | None = None) -> Enumeration:
        from cpmagic.engines.series.enumeration import SeriesEnumeration

        return SeriesEnumeration(problem, layout)
