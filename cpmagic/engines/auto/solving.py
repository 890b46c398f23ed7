"""`auto` for one square: a construction if there is one, and otherwise several searches in turns."""

import math
import sys
import threading
from collections.abc import Callable
from dataclasses import replace
from itertools import count

from cpmagic.analysis.blanks import only_lines
from cpmagic.engines import construct, local, make_engine, restarts
from cpmagic.engines.cpsat import rounding
from cpmagic.engines.turns import Search, Turn, answer, in_turns
from cpmagic.problem import Problem
from cpmagic.result import Solution
from cpmagic.support.errors import LimitError
from cpmagic.support.limits import MAX_MODEL_ORDER
from cpmagic.support.run import Run

ONLY_JOB = threading.Event()  # set by a process that ends after one problem, which cannot repay compiling

_SOLVER_ORDER = 5  # up to here CP-SAT goes before a construction
_SMALL_ORDER, _FEW_BLANKS = 8, 30  # up to either, CP-SAT is usually done before numba could load
_ONLY_JOB_ORDER = 10  # and up to here, before it could compile
_HEAD_START = 0.5  # nominal seconds for the favourite alone
_TIGHT = 8  # empty cells in an average row, up to which complete search beats local search
_CELLS_ORDER = 16
_ANNEALING_WELL = {"semi-magic", "associative", "concentric"}


def _cpsat(problem: Problem, run: Run) -> Search:
    from cpmagic.engines.cpsat.first import search

    yield from search(problem, run)


def _cells(problem: Problem, run: Run) -> Search:
    """It cannot pause, so it starts again with twice the time."""
    engine = make_engine("cells")
    engine.warm_up(problem, "solve")
    for attempt in count():
        with run.limited(0.5 * 2**attempt, seed=(run.seed + attempt) % 2**31) as turn:
            found = engine.solve(problem, turn)
        yield turn.seconds if found.status == "stopped" else found


def _fitted(problem: Problem, run: Run) -> Search:
    if (square := construct.fitted(problem, run.seed)) is not None:
        yield Solution("found", square)


def _small(problem: Problem) -> bool:
    """Whether CP-SAT is the quickest start. On an open grid it is so only until the kernels are loaded."""
    n, blanks = problem.order, problem.size - len(problem.givens)
    loaded = "cpmagic.engines.local.moves" in sys.modules and not local.obstacle(problem)
    reach = _ONLY_JOB_ORDER if ONLY_JOB.is_set() else _SMALL_ORDER
    return (blanks <= _FEW_BLANKS and n <= MAX_MODEL_ORDER) or (n <= reach and not loaded)


def _turns(problem: Problem, run: Run) -> list[Turn]:
    """Every search that can take the problem. None imports anything before its first turn."""
    n, blanks = problem.order, problem.size - len(problem.givens)
    small, tight, plain = _small(problem), blanks <= _TIGHT * n, only_lines(problem)
    solver_first = small or rounding.suits(problem) or not set(problem.kinds) <= _ANNEALING_WELL
    wait, turns = _HEAD_START * solver_first, []
    if n <= MAX_MODEL_ORDER:
        delay = 0 if solver_first else _HEAD_START * max(2, n / 10)
        turns.append(Turn("cpsat", _cpsat(problem, run), 1 if small or not plain else 0.2, delay))
    if n <= _CELLS_ORDER and not (plain and problem.uses_all):
        turns.append(Turn("cells", _cells(problem, run), 0.5, wait + _HEAD_START))
    if not restarts.obstacle(problem):
        share, delay = (1, 0) if tight else (0.3, 0.02)
        turns.append(Turn("restarts", restarts.search(problem, run), share, wait + delay))
    if not local.obstacle(problem):
        share, delay = (0.2, 0.1) if tight else (1, 0)
        patience = math.inf if turns or run.time_limit < math.inf else 1
        turns.append(Turn("local", local.search(problem, run, patience), share, wait + delay))
    return turns


def _constructions_turn(problem: Problem, run: Run) -> list[Turn]:
    """It goes first on likely clues, unless a seed asks for some other square than the textbook's."""
    if not problem.givens or problem.order <= _SOLVER_ORDER:
        return []
    likely = len(problem.givens) >= problem.order or not only_lines(problem)
    return [Turn("construct", _fitted(problem, run), delay=0 if likely and not run.seed else 2 * _HEAD_START)]


def first_square(problem: Problem, run: Run, so_far: Callable[[Solution], object] | None = None) -> Solution:
    """One square or a proof of none, named after the strategy that found it, or after all that tried.

    Whenever a search joins in, `so_far` gets the answer that would stand if the run were stopped.
    """
    no_formula = "the solver goes first" if problem.order <= _SOLVER_ORDER else construct.obstacle(problem)
    if not no_formula:
        return Solution("found", construct.construct(problem, run.seed), "construct")
    if not _turns(problem, run):
        if (square := construct.fitted(problem, run.seed)) is not None:
            return Solution("found", square, "construct")
        raise LimitError(
            f"no strategy can solve this problem: construct cannot, as {no_formula}; local cannot, as "
            f"{local.obstacle(problem)}; and the solvers' models stop at order {MAX_MODEL_ORDER}"
        )
    started: dict[str, None] = {}

    def noted(turn: Turn) -> Search:
        started[turn.name] = None
        if so_far:
            so_far(Solution("stopped", strategy="+".join(started)))
        yield from turn.search

    def search(racer: Run) -> Search:
        turns = _constructions_turn(problem, racer) + _turns(problem, racer)
        return in_turns([turn._replace(search=noted(turn)) for turn in turns])

    found = answer(search, run, problem.order)
    return replace(found, strategy=found.strategy or "+".join(started))
