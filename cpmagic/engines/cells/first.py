"""One square: random dives alternate with the whole search, which alone can show that there is none."""

from collections.abc import Iterator

import numpy as np

from cpmagic.analysis.plan import best_order, make_plan
from cpmagic.analysis.symmetry import find_group
from cpmagic.engines.cells.search import Search
from cpmagic.problem import Problem
from cpmagic.result import Batch, Solution
from cpmagic.support.run import Run

_CALL_SECONDS = 1e-3
_PLANNING_SECONDS = 2e-5  # for each blank cell, squared


def _slices(problem: Problem, symmetry: str, run: Run) -> Iterator[tuple[Batch, float]]:
    """What each moment finds, and what a node costs. Ends with the whole search.

    The first dive nearly always succeeds, so it does not wait for the group.
    """
    plain = find_group(problem, "none")
    plan = make_plan(problem, best_order(plain))
    diver, random = Search(plan, plain.along(plan.order)), np.random.default_rng(run.seed)
    yield next(diver.slices({}, run, random)), diver.node_seconds
    for batch in Search(plan, find_group(problem, symmetry).along(plan.order)).slices({}, run):
        yield batch, diver.node_seconds
        yield next(diver.slices({}, run, random)), diver.node_seconds


def search(problem: Problem, run: Run, symmetry: str = "full") -> Iterator[Solution | float]:
    """Yields the nominal seconds of each moment that finds nothing, and then the answer unless `run` stops."""
    yield _PLANNING_SECONDS * (problem.size - len(problem.givens)) ** 2
    counted = run.stats["nodes"]
    for batch, node_seconds in _slices(problem, symmetry, run):
        if len(batch):
            yield Solution("found", batch[0].reshape(problem.order, -1))
            return
        if run.stopped:
            return
        yield _CALL_SECONDS + (run.stats["nodes"] - counted) * node_seconds
        counted = run.stats["nodes"]  # other searches may have added to it meanwhile
    yield Solution("impossible")
