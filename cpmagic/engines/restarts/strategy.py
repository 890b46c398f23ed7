"""`restarts` as a strategy of its own."""

from cpmagic.engines.base import Engine, Task
from cpmagic.engines.restarts.search import RESTARTS
from cpmagic.engines.turns import Entrant, solve_in_turns
from cpmagic.problem import Problem
from cpmagic.result import Solution
from cpmagic.support.run import Run


class Strategy(Engine):
    understands = frozenset({"conditions"})  # some of them: `refusal` says which

    def refusal(self, problem: Problem, task: Task) -> str | None:
        return super().refusal(problem, task) or RESTARTS.refusal(problem)

    def warm_up(self, problem: Problem, task: Task) -> None:
        self.solve(Problem(3), Run(workers=1))

    def solve(self, problem: Problem, run: Run) -> Solution:
        return solve_in_turns([Entrant(RESTARTS)], problem, run)
