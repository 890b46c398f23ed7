"""What the strategies that run CP-SAT have in common."""

import importlib
from collections.abc import Mapping

from cpmagic.engines.base import EVERY_RULE, Engine, Task
from cpmagic.problem import Problem
from cpmagic.support.limits import MAX_MODEL_ORDER


class CpsatEngine(Engine):
    """An engine whose options, beyond its own, are CP-SAT parameters."""

    understands = EVERY_RULE

    def __init__(self, options: Mapping[str, str]) -> None:
        super().__init__({key: value for key, value in options.items() if key in self.defaults})
        self.parameters = {key: value for key, value in options.items() if key not in self.defaults}
        if self.parameters:
            from cpmagic.engines.cpsat.options import check_parameters

            check_parameters(self.parameters, self.defaults)

    def refusal(self, problem: Problem, task: Task) -> str | None:
        if problem.order > MAX_MODEL_ORDER:
            return f"its model stops at order {MAX_MODEL_ORDER}"
        if task != "solve" and self.parameters:
            from cpmagic.engines.cpsat.options import losing_parameter

            if key := losing_parameter(self.parameters):
                return f"the CP-SAT parameter {key} could lose solutions"
        return super().refusal(problem, task)

    def warm_up(self, problem: Problem, task: Task) -> None:
        importlib.import_module("cpmagic.engines.cpsat.driver")
