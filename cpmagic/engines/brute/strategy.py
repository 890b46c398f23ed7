"""The strategy `brute`: generate every grid and test it."""

from cpmagic.engines.base import EVERY_RULE, Task
from cpmagic.engines.classic import ClassicEngine
from cpmagic.engines.enumeration import Enumeration, Layout
from cpmagic.problem import Problem

MAX_ORDER = 10
MAX_NUMBERS = 10**6


class Strategy(ClassicEngine):
    understands = EVERY_RULE

    def refusal(self, problem: Problem, task: Task) -> str | None:
        if problem.order > MAX_ORDER:
            return f"it stops at order {MAX_ORDER}"
        if problem.numbers.different > MAX_NUMBERS:
            return f"it takes up to {MAX_NUMBERS:,} different numbers"
        return super().refusal(problem, task)

    def enumeration(self, problem: Problem, layout: Layout | None = None) -> Enumeration:
        from cpmagic.engines.brute.enumeration import Brute

        return Brute(problem, layout)
