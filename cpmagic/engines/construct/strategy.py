"""`construct`: classical constructions. Any order at once, but little choice of clues."""

from cpmagic.engines.base import Engine, Task
from cpmagic.engines.construct import construct, fitted, obstacle
from cpmagic.problem import Problem
from cpmagic.result import Solution
from cpmagic.support.run import Run


class Strategy(Engine):
    def refusal(self, problem: Problem, task: Task) -> str | None:
        reason = obstacle(problem)
        return reason if reason and fitted(problem) is None else None

    def solve(self, problem: Problem, run: Run) -> Solution:
        return Solution("found", (fitted if obstacle(problem) else construct)(problem, run.seed))
