"""`cpsat-plain`: the textbook CP-SAT model with default parameters, as a yardstick."""

from cpmagic.engines.cpsat.engine import CpsatEngine
from cpmagic.engines.enumeration import Enumeration, Layout
from cpmagic.problem import Problem
from cpmagic.result import Solution
from cpmagic.support.run import Run


class Strategy(CpsatEngine):
    def enumeration(self, problem: Problem, layout: Layout | None = None) -> Enumeration:
        from cpmagic.engines.cpsat.every import PlainEnumeration

        return PlainEnumeration(problem, layout, self.parameters)

    def solve(self, problem: Problem, run: Run) -> Solution:
        from cpmagic.engines.cpsat.driver import Caller
        from cpmagic.engines.cpsat.model import build_model

        start = run.seconds
        model, cells = build_model(problem)
        run.stats["build_seconds"] += run.seconds - start
        return Caller(run, self.parameters).square(model, cells, {"num_workers": run.workers})
