"""What the strategies `cells`, `lines` and `brute` have in common."""

from collections.abc import Mapping
from typing import ClassVar

from cpmagic.analysis.symmetry import LEVELS
from cpmagic.engines.base import Engine, Task
from cpmagic.problem import Problem
from cpmagic.support.run import Run


class ClassicEngine(Engine):
    """One kernel serves every problem, so the smallest is enough to compile it."""

    def warm_up(self, problem: Problem, task: Task) -> None:
        self.solve(Problem(1), Run())


class SymmetryBreakingEngine(ClassicEngine):
    defaults: ClassVar[Mapping[str, str]] = {"symmetry": "full"}

    def __init__(self, options: Mapping[str, str]) -> None:
        super().__init__(options)
        self.symmetry = self.choice("symmetry", LEVELS)
