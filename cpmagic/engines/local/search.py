"""Fresh drafts, each given more effort than the last."""

import math
from functools import partial

import numpy as np

from cpmagic.analysis.blanks import only_lines
from cpmagic.engines.drafts import Draft, make_draft
from cpmagic.engines.turns import Method, Search
from cpmagic.problem import Problem
from cpmagic.result import Solution
from cpmagic.support.run import Run

MAX_ANNEALED_ORDER = 200

_WORK_A_SECOND = 500_000_000
_FEW_BLANKS = 64  # up to here annealing does as well as exact repair, whose lines are too short of choices
_STALLED = 200_000_000  # work that makes CP-SAT's import and models cheap by comparison


def _refusal(problem: Problem) -> str | None:
    if problem.needs:
        return "it takes only plain sums over a square's lines"
    if not only_lines(problem) and problem.order > MAX_ANNEALED_ORDER:
        return f"it stops at order {MAX_ANNEALED_ORDER} for {' '.join(problem.kinds)} squares"
    return None


def _first_effort(problem: Problem) -> int:
    """Enough for an easy case. Mending a line takes about the square root of the numbers' spread."""
    spread = problem.numbers.high - problem.numbers.low if problem.uses_all else problem.size
    return (
        1_000_000
        + 100 * problem.size
        + 40 * problem.order * math.isqrt(min(spread, 2 ** min(problem.order, 40)))
    )


def _improve(
    problem: Problem, draft: Draft, effort: int, random: np.random.Generator, run: Run
) -> str | None:
    """The method that made the draft a solution, if one did."""
    from cpmagic.engines.local.moves import by_annealing, by_repair

    if only_lines(problem) and by_repair(problem, draft, effort, random, run):
        return "repair"
    few = np.count_nonzero(draft.is_open) <= _FEW_BLANKS
    if few or not only_lines(problem) or (problem.sums and problem.order <= MAX_ANNEALED_ORDER):
        return "annealing" if by_annealing(problem, draft, effort, random, run) else None
    if effort < _STALLED + _first_effort(problem) or run.stopped:
        return None
    from cpmagic.engines.cpsat.driver import Caller
    from cpmagic.engines.cpsat.lines import mend

    return "repair and CP-SAT" if mend(problem, draft, random, Caller(run)) else None


def _search(problem: Problem, run: Run, patience: float) -> Search:
    """Gives up after work that grows with the number of empty cells, times `patience`."""
    from cpmagic.engines.local.pools import draw_numbers

    random, spent = np.random.default_rng(run.seed), 0
    blanks = problem.size - len(problem.givens)
    while spent < patience * min(max(300 * blanks**4, 20_000_000), 20 * _WORK_A_SECOND):
        effort, before = _first_effort(problem) + spent // 3, run.stats["work"]
        numbers = draw_numbers(problem, effort, random, run)
        draft = None if numbers is None else make_draft(problem, numbers, random)
        run.stats["drafts"] += 1
        if draft and (method := _improve(problem, draft, effort, random, run)):
            yield Solution("found", draft.grid.reshape(problem.order, -1), method=method)
            return
        work = int(run.stats["work"] - before) + 200_000 + 30 * problem.size
        spent += work
        yield work / _WORK_A_SECOND


def local_method(patience: float) -> Method:
    return Method("local", "", _refusal, partial(_search, patience=patience))
