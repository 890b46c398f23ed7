"""`auto` for one square: every method that can take the problem gets turns, as one table says.

The table's column depends on the problem alone, and turns are measured by counted work. So the route, and with
one worker the square, depend on nothing but the problem and the seed.
"""

import math
from dataclasses import replace
from enum import IntEnum

from cpmagic.analysis.arithmetic import narrowed
from cpmagic.engines import AUTO, make_engine
from cpmagic.engines.auto import exhaustive, stricter
from cpmagic.engines.construct.strategy import DIGITS, FORMULA, TEXTBOOK
from cpmagic.engines.cpsat.methods import method as cpsat
from cpmagic.engines.local.search import local_method
from cpmagic.engines.restarts.search import RESTARTS
from cpmagic.engines.turns import Entrant, Listener, Search, in_turns, solve_in_turns
from cpmagic.problem import Problem
from cpmagic.result import Solution
from cpmagic.support.errors import LimitError
from cpmagic.support.limits import MAX_MODEL_ORDER
from cpmagic.support.run import Run

_TINY_ORDER = 5
_SMALL_ORDER, _FEW_BLANKS = 8, 30
_SMALL_OPEN_ORDER = 10  # with at most a clue for every two rows
_TIGHT = 8  # blanks in an average row
_ANNEALING_WELL = {"semi-magic", "associative", "concentric"}


class Route(IntEnum):
    TINY = 0  # as SMALL, but the solver shows what it can do where a formula would be no quicker
    SMALL = 1  # CP-SAT is usually done before compiled code could load, let alone compile
    RULED = 2  # conditions, or kinds with many rules to a cell
    TIGHT = 3  # complete search beats local search
    ROOMY = 4


def route(problem: Problem, compiled: bool = False) -> Route:
    """With `compiled`, the job is long enough to repay compiling, however small the problem."""
    n, blanks = problem.order, problem.size - len(problem.givens)
    if not compiled:
        if n <= _TINY_ORDER:
            return Route.TINY
        few_blanks = blanks <= _FEW_BLANKS and n <= MAX_MODEL_ORDER
        if n <= _SMALL_ORDER or few_blanks or (n <= _SMALL_OPEN_ORDER and 2 * len(problem.givens) <= n):
            return Route.SMALL
    if problem.needs or not _ANNEALING_WELL.issuperset(problem.kinds):
        return Route.RULED
    return Route.TIGHT if blanks <= _TIGHT * n and len(problem.givens) >= 2 * n else Route.ROOMY


def _search(problem: Problem, run: Run, compiled: bool) -> Search:
    return in_turns(entrants(problem, run, compiled), problem, run)


PINNED, SHIFTED = stricter.pinned(_search), stricter.shifted(_search)
BY_LINE_SUM = stricter.by_line_sum(_search)
LOCAL = local_method(patience=math.inf)

# On each route: the method's (delay, share), or None to leave it out. Ties go to the earlier row.
# fmt: off
TABLE = (
    #                       TINY        SMALL       RULED       TIGHT       ROOMY
    (FORMULA,               None,       (0, 1),     (0, 1),     (0, 1),     (0, 1)),
    (TEXTBOOK,              None,       (0, 1),     (0, 1),     (0, 1),     (0.02, 1)),
    (DIGITS,                None,       (0, 1),     (0, 1),     None,       None),
    (cpsat("rounding"),     (0, 1),     (0, 1),     (0, 1),     (0, 1),     (0, 1)),
    (cpsat("lines"),        None,       (0, 1),     None,       (2, 0.2),   (2, 0.2)),
    (cpsat("dives"),        None,       (0.2, 1),   None,       (1, 0.2),   (4, 0.1)),
    (cpsat("retries"),      (0, 0.3),   (0.5, 0.2), (0.4, 0.2), (4, 0.1),   (4, 0.1)),
    (PINNED,                (1.5, 0.3), (0.2, 1),   (0, 1),     None,       None),
    (SHIFTED,               None,       (0.4, 1),   (0.4, 1),   None,       None),
    (BY_LINE_SUM,           (1.5, 1),   (0.6, 2),   (0.3, 2),   (0.2, 1),   (0.2, 1)),
    (exhaustive.SERIES,     (1.2, 1),   None,       (0, 1),     (0, 1),     None),
    (exhaustive.CELLS,      (1, 1),     (1.1, 1),   (0, 1),     (0.5, 0.3), (0.5, 0.3)),
    (RESTARTS,              (1.5, 0.3), (1, 0.2),   (0.3, 0.2), (0, 1),     (0.02, 0.3)),
    (LOCAL,                 (1.5, 0.3), (1, 0.3),   (0.1, 0.7), (0.1, 0.2), (0, 1)),
)
# fmt: on


def entrants(problem: Problem, run: Run, compiled: bool = False) -> list[Entrant]:
    """The problem's column of the table. Local search gives up only where nothing else would end the run."""
    column = route(problem, compiled)
    never_ending = problem.order > MAX_MODEL_ORDER and run.time_limit == math.inf
    local = local_method(patience=1) if never_ending else LOCAL
    return [
        Entrant(local if method is LOCAL else method, *timing)
        for method, *timings in TABLE
        if (timing := timings[column])
    ]


def solve(problem: Problem, run: Run, so_far: Listener | None = None) -> Solution:
    """One square or a proof of none, named after the strategy that found it, or after all that tried."""
    problem = narrowed(problem) or problem
    answer = solve_in_turns(entrants(problem, run), problem, run, so_far)
    if not answer.strategy and not run.stopped:
        raise LimitError(
            f"no strategy can solve this problem: construct cannot, as {FORMULA.refusal(problem)}; local cannot, "
            f"as {LOCAL.refusal(problem)}; and the solvers' models stop at order {MAX_MODEL_ORDER}"
        )
    return answer if answer.strategy else replace(answer, strategy=AUTO)


def warm_up(problem: Problem) -> None:
    """Load what the problem's methods need, so that a race can keep that off the clock."""
    methods = (entrant.method for entrant in entrants(problem, Run(workers=1)))
    for strategy in {
        method.strategy for method in methods if method.strategy and not method.refusal(problem)
    }:
        make_engine(strategy).warm_up(problem, "solve")
