"""`local` as a strategy of its own."""

import math
from collections.abc import Mapping
from typing import ClassVar

from cpmagic.engines.base import Engine, Task
from cpmagic.engines.local.search import local_method
from cpmagic.engines.turns import Entrant, solve_in_turns
from cpmagic.problem import Problem
from cpmagic.result import Solution
from cpmagic.support.errors import InputError, quoted
from cpmagic.support.run import Run


class Strategy(Engine):
    defaults: ClassVar[Mapping[str, str]] = {"patience": "1"}

    def __init__(self, options: Mapping[str, str]) -> None:
        super().__init__(options)
        try:
            patience = float(self.options["patience"])
        except ValueError:
            patience = math.nan
        if not patience > 0:
            raise InputError(
                f"patience must be a positive number or inf, not {quoted(self.options['patience'])}"
            )
        self.method = local_method(patience)

    def refusal(self, problem: Problem, task: Task) -> str | None:
        return super().refusal(problem, task) or self.method.refusal(problem)

    def warm_up(self, problem: Problem, task: Task) -> None:
        for example in (Problem(9), Problem(3, ["associative"])):
            solve_in_turns([Entrant(local_method(1))], example, Run(workers=1))

    def solve(self, problem: Problem, run: Run) -> Solution:
        return solve_in_turns([Entrant(self.method)], problem, run)
