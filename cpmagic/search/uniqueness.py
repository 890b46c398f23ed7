"""Whether a square is the only one."""

import numpy as np

from cpmagic.analysis.infinity import begets_infinitely_many
from cpmagic.analysis.windows import Windows, own_windows, window_of_all
from cpmagic.problem import Problem
from cpmagic.result import Square
from cpmagic.search.choice import find_square
from cpmagic.search.deciding import by_elimination, rest_if_easier
from cpmagic.support.limits import MAX_MODEL_ORDER
from cpmagic.support.run import Run
from cpmagic.verify import valid

_WIDER = (2, 8, 32)  # how far past the square's own numbers another is looked for, where nothing bounds them


def is_unique(problem: Problem, square: Square, run: Run) -> bool | None:
    """None if the run was stopped first, or if endless numbers leave it open."""
    if by_elimination(problem):
        return True
    images = (square.T, square[::-1], square[:, ::-1], square[::-1, ::-1].T)
    if any(_is_another(problem, square, image) for image in images):
        return False
    if window := window_of_all(problem):
        return _is_unique_among(window, square, run)
    if begets_infinitely_many(problem, square):
        return False
    windows = own_windows(problem)
    if square.dtype == object:
        scale = np.lcm.reduce([windows.scale, *(number.denominator for number in square.flat)])
        windows = Windows(problem, int(scale), windows.least, problem.repeats)
    largest = max(map(abs, square.ravel().tolist())) + problem.size
    for factor in _WIDER:
        window = windows.between(-factor * largest, factor * largest)
        if window and _is_unique_among(window, square, run) is False:
            return False
    return None


def _is_another(problem: Problem, square: Square, other: Square | None) -> bool:
    if other is None or np.array_equal(other, square):
        return False
    return bool(valid(problem, other.reshape(1, -1))[0])


def _is_unique_among(window: Problem, square: Square, run: Run) -> bool | None:
    """Over finite numbers. Another seed is tried before the solver is asked for a different square."""
    problem, square = window.scaled(), (square * window.scale).astype(np.int64)
    rest = rest_if_easier(problem)
    if problem.order > 5 and not rest:
        with run.limited(2 * run.seconds + 1, seed=run.seed ^ 1) as again:
            if _is_another(problem, square, find_square(problem, again).square):
                return False
        if problem.order > MAX_MODEL_ORDER:
            return None
    from cpmagic.engines.cpsat.core import another_square
    from cpmagic.engines.cpsat.eliminated import complete

    other = complete(rest, run, unlike=square) if rest else another_square(problem, square, run)
    if other.status == "impossible":
        return True
    return False if _is_another(problem, square, other.square) else None
