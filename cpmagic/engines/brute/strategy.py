"""The strategy `brute`: generate every grid and test it."""

from cpmagic.engines.base import Task
from cpmagic.engines.classic import ClassicEngine
from cpmagic.engines.enumeration import Enumeration, Layout
from cpmagic.problem import Problem

MAX_ORDER = 10
MAX_NUMBERS = 10**6


class Strategy(ClassicEngine):
    def refusal(self, problem: Problem, task: Task) -> str | None:
        if problem.order > MAX_ORDER:
            return f"it stops at order {MAX_ORDER}"
        if problem.numbers.different > MAX_NUMBERS:
            return f"it takes up to {MAX_NUMBERS:,} different numbers"
        return None

    def enumeration(self, problem: Problem, layout: Layout | None = None) -> Enumeration:
        from cpmagic.engines.brute.enumeration import Brute

        return Brute(problem, layout)
