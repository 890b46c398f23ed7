"""`restarts`: a compiled complete search for one square, at its best on tight puzzles."""

from functools import partial

from cpmagic.engines import restarts
from cpmagic.engines.base import Engine, Task
from cpmagic.engines.turns import answer
from cpmagic.problem import Problem
from cpmagic.result import Solution
from cpmagic.support.run import Run


class Strategy(Engine):
    def refusal(self, problem: Problem, task: Task) -> str | None:
        return restarts.obstacle(problem)

    def warm_up(self, problem: Problem, task: Task) -> None:
        self.solve(Problem(3), Run())

    def solve(self, problem: Problem, run: Run) -> Solution:
        return answer(partial(restarts.search, problem), run, problem.order)
