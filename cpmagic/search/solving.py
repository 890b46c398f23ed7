"""One verified square, whether it is the only one, or why there is none."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from cpmagic.engines import AUTO, STRATEGIES, parse_strategy
from cpmagic.problem import Problem, as_problem
from cpmagic.result import Solution, Square
from cpmagic.search.choice import find_square
from cpmagic.search.conflict import explained
from cpmagic.support.errors import Interrupted, UnsupportedError
from cpmagic.support.limits import MAX_MODEL_ORDER
from cpmagic.support.run import Run, supervise
from cpmagic.verify import valid, verified


def solve(
    problem: Problem | int,
    strategy: str = AUTO,
    seed: int = 0,
    time_limit: float | None = None,
    workers: int | None = None,
    *,
    unique: bool = False,
    explain: bool = True,
    progress: Callable[[], object] | None = None,
) -> Solution:
    """Find one square.

    With `unique`, also decide whether it is the only one. With `explain`, an impossible problem gets its
    reason and a minimal set of conflicting clues. `progress` is called many times a second meanwhile.
    """
    problem, run = as_problem(problem), Run(seed, workers, time_limit)
    name = parse_strategy(strategy)[0]
    if unique and name != AUTO and not STRATEGIES[name].proves:
        raise UnsupportedError(f"{name} cannot prove that a square is the only one; --strategy {AUTO} can")
    answers = [Solution("stopped", strategy=name)]  # each better than the last, so a stop keeps the best

    def work() -> None:
        answers.append(answer := _search(problem, strategy, run, answers.append))
        if answer.square is not None and unique:
            answers.append(replace(answer, unique=_is_unique(problem, answer.square, run)))
        elif answer.status == "impossible" and explain:
            answers.append(explained(problem, answer, run))

    interrupted = supervise(work, run, progress).interrupted
    answer = replace(answers[-1], seconds=run.seconds, stats=dict(run.stats))
    if answer.status == "stopped" and not answer.reason:
        ending = "the time limit was reached" if not run.remaining else "the search gave up"
        answer = replace(answer, reason="interrupted" if interrupted else ending)
    if interrupted:
        raise Interrupted(answer)
    return answer


def _search(problem: Problem, strategy: str, run: Run, so_far: Callable[[Solution], object]) -> Solution:
    answer = find_square(problem, run, strategy, so_far)
    if answer.square is None:
        return answer
    run.stats.setdefault("first_seconds", run.seconds)
    verified(problem, answer.square.reshape(1, -1), answer.strategy)
    return replace(answer, square=answer.square.astype(np.int64, copy=False))


def _is_unique(problem: Problem, square: Square, run: Run) -> bool | None:
    """Tries what is cheap first: the square's own images, then another seed. None if stopped."""

    def differs(other: Square | None) -> bool:
        return (
            other is not None
            and not np.array_equal(other, square)
            and valid(problem, other.reshape(1, -1))[0]
        )

    if len(problem.givens) == problem.size:
        return True
    if any(differs(image) for image in (square.T, square[::-1], square[:, ::-1], square[::-1, ::-1].T)):
        return False
    if problem.order > 5:
        with run.limited(2 * run.seconds + 1, seed=run.seed ^ 1) as again:
            if differs(find_square(problem, again).square):
                return False
    if problem.order > MAX_MODEL_ORDER:
        return None
    from cpmagic.engines.cpsat.core import another_square

    other = another_square(problem, square, run)
    return True if other.status == "impossible" else False if differs(other.square) else None
