"""Counts and lists that need no search, since there is no square or only one."""

from dataclasses import replace

import numpy as np

from cpmagic.engines import AUTO, Task, parse_strategy
from cpmagic.problem import Problem
from cpmagic.result import Solution
from cpmagic.search.choice import ARITHMETIC, settled_by_arithmetic
from cpmagic.search.deciding import by_elimination


def shortcut(problem: Problem, bounded: Problem, task: Task, strategy: str) -> Solution | None:
    """Why there is no square, or the only one, in the numbers of `bounded.scaled()`. None if it takes a search.

    A strategy that is named finds even a forced square itself.
    """
    forced = by_elimination(problem) if parse_strategy(strategy)[0] == AUTO else None
    if forced and forced.square is not None:
        return replace(forced, square=(forced.square * bounded.scale).astype(np.int64))
    if not (reason := settled_by_arithmetic(bounded.scaled(), task, strategy)):
        return forced
    if problem.endless or problem.scale > 1:  # that reason speaks of numbers that the user never named
        return forced or Solution("impossible", strategy=ARITHMETIC)
    return Solution("impossible", strategy=ARITHMETIC, reason=reason)
