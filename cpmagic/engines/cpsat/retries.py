"""The method `retries`: the whole model again and again, with new seeds and growing limits."""

from itertools import count

from cpmagic.analysis.blanks import only_lines
from cpmagic.engines.cpsat.driver import LEAN, Caller
from cpmagic.engines.cpsat.methods import Settings
from cpmagic.engines.cpsat.whole import branching, hint_at_random, whole_model
from cpmagic.engines.turns import Search
from cpmagic.problem import Problem
from cpmagic.support.run import Run

_FIRST_LIMIT, _GROWTH, _LAST_GROWTH = 0.25, 1.5, 60  # of each attempt's deterministic time
_UNCOUNTED = (
    20  # propagation over a vast range hardly counts as deterministic time, so the clock bounds it too
)


def search(problem: Problem, run: Run, settings: Settings) -> Search:
    """Lean attempts are the quickest to a square. Presolve and LP pay off on pools and on further rules."""
    model, cells = whole_model(problem, run, settings)
    if run.seed:
        hint_at_random(model, cells, problem, run.seed)
    caller, only_arranging = Caller(run, settings.parameters), problem.uses_all and only_lines(problem)
    for attempt in count():
        limit = _FIRST_LIMIT * _GROWTH ** min(attempt, _LAST_GROWTH)
        tuning = {} if attempt % 4 == 3 and not only_arranging else LEAN
        limits = {"max_deterministic_time": limit, "max_time_in_seconds": _UNCOUNTED * limit}
        answer = caller.square(model, cells, tuning | branching(settings) | limits, run.seed + attempt * 7919)
        yield caller.take_cost() if answer.status == "stopped" else answer
