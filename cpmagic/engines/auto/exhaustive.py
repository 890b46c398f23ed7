"""The counting engines as methods for one square, so that `solve` is never far behind `count`."""

import numpy as np

from cpmagic.engines import make_engine
from cpmagic.engines.turns import Method, Search
from cpmagic.problem import Problem
from cpmagic.result import Batch, Solution
from cpmagic.support.run import Run

_CELLS_ORDER = 16  # beyond, planning alone takes seconds
_PART_COST = 1e-3  # nominal seconds, at least


def _cells_refusal(problem: Problem) -> str | None:
    if problem.order > _CELLS_ORDER:
        return f"it stops at order {_CELLS_ORDER}"
    return make_engine("cells").refusal(problem, "solve")


def _cells(problem: Problem, run: Run) -> Search:
    from cpmagic.engines.cells.first import search

    yield from search(problem, run)


def _series_refusal(problem: Problem) -> str | None:
    return make_engine("series").refusal(problem, "solve")


def _series(problem: Problem, run: Run) -> Search:
    """A part at each turn. They are shuffled, because the first in order are extreme, and often empty."""
    enumeration, found = make_engine("series").enumeration(problem), list[Batch]()
    for part in np.random.default_rng(run.seed).permutation(enumeration.parts).tolist():
        finished = enumeration.search(part, run, found.extend)
        if found:
            yield Solution("found", found[0].reshape(problem.order, -1))
        if found or not finished:
            return
        yield _PART_COST + enumeration.cpu_seconds / enumeration.parts
    yield Solution("impossible")


CELLS = Method("cells", "", _cells_refusal, _cells)
SERIES = Method("series", "", _series_refusal, _series)
