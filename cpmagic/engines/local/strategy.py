"""`local`: local search that keeps the clues. It finds squares, or gives up."""

import math
from collections.abc import Mapping
from functools import partial
from typing import ClassVar

from cpmagic.engines import local
from cpmagic.engines.base import Engine, Task
from cpmagic.engines.turns import answer
from cpmagic.problem import Problem
from cpmagic.result import Solution
from cpmagic.support.errors import InputError, quoted
from cpmagic.support.run import Run


class Strategy(Engine):
    defaults: ClassVar[Mapping[str, str]] = {"patience": "1"}

    def __init__(self, options: Mapping[str, str]) -> None:
        super().__init__(options)
        try:
            self.patience = float(self.options["patience"])
        except ValueError:
            self.patience = math.nan
        if not self.patience > 0:
            raise InputError(
                f"patience must be a positive number or inf, not {quoted(self.options['patience'])}"
            )

    def refusal(self, problem: Problem, task: Task) -> str | None:
        return local.obstacle(problem)

    def warm_up(self, problem: Problem, task: Task) -> None:
        for example in (Problem(9), Problem(3, ["associative"])):
            answer(partial(local.search, example), Run(workers=1), example.order)

    def solve(self, problem: Problem, run: Run) -> Solution:
        return answer(partial(local.search, problem, patience=self.patience), run, problem.order)
