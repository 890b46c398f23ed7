"""One square: random dives take turns with the whole search, which alone can show that there is none."""

from collections.abc import Iterator

import numpy as np

from cpmagic.analysis.plan import best_order, make_plan
from cpmagic.analysis.symmetry import find_group
from cpmagic.engines.cells.search import Search
from cpmagic.problem import Problem
from cpmagic.result import Batch, Solution
from cpmagic.support.run import Run


def _turns(problem: Problem, symmetry: str, run: Run) -> Iterator[Batch]:
    """Ends with the whole search. The first dive nearly always succeeds, so it does not wait for the group."""
    plain = find_group(problem, "none")
    plan = make_plan(problem, best_order(plain))
    diver, random = Search(plan, plain.along(plan.order)), np.random.default_rng(run.seed)
    yield next(diver.slices({}, run, random))
    for batch in Search(plan, find_group(problem, symmetry).along(plan.order)).slices({}, run):
        yield batch
        yield next(diver.slices({}, run, random))


def first_square(problem: Problem, symmetry: str, run: Run) -> Solution:
    for batch in _turns(problem, symmetry, run):
        if len(batch):
            return Solution("found", batch[0].reshape(problem.order, -1))
        if run.stopped:
            return Solution("stopped")
    return Solution("impossible")
