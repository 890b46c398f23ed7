"""How CP-SAT looks for one square.

Left to itself on the whole model, it needs luck to close the last lines. So it starts on smaller jobs: a
few lines of a draft at a time, short dives, the digits of a regular square, or a real-valued square to
round. The whole model takes the other turns, and makes the search complete.
"""

from functools import partial
from itertools import count

import numpy as np
from ortools.sat.python.cp_model import CHOOSE_FIRST, SELECT_MIN_VALUE, CpModel, IntVar

from cpmagic.analysis.blanks import only_lines
from cpmagic.analysis.plan import best_order
from cpmagic.analysis.symmetry import find_group
from cpmagic.engines.cpsat import digits, dives, rounding
from cpmagic.engines.cpsat.driver import LEAN, Parameters, solve_once
from cpmagic.engines.cpsat.model import break_symmetry, build_model
from cpmagic.engines.cpsat.neighbourhood import mend
from cpmagic.engines.drafts import make_draft
from cpmagic.engines.turns import Search, Turn, answer, in_turns
from cpmagic.problem import Problem
from cpmagic.result import Solution
from cpmagic.support.run import Run

_ROOM = 6  # empty cells in an average row, beyond which a draft can usually be mended
_HEAD_START = 0.5
_FIRST_LIMIT, _GROWTH = 0.25, 1.5  # of each attempt's deterministic time


def _only_arranging(problem: Problem) -> bool:
    return problem.uses_all and only_lines(problem)


def _timed_model(problem: Problem, run: Run) -> tuple[CpModel, list[IntVar]]:
    start = run.seconds
    model, cells = build_model(problem)
    if run.seed:  # the solver's own seed has no say before the first restart, which an easy job never reaches
        ranks = np.random.default_rng(run.seed).integers(problem.numbers.different, size=problem.size)
        hints, clues = problem.numbers.nth(ranks).tolist(), problem.givens.by_cell()
        for cell, variable in enumerate(cells):
            model.add_hint(variable, clues.get(cell, hints[cell]))
    run.stats["build_seconds"] += run.seconds - start
    return model, cells


def _whole_model(problem: Problem, run: Run) -> Search:
    """Lean attempts are the quickest to a square. Presolve and LP pay off on pools and on further rules."""
    model, cells = _timed_model(problem, run)
    for attempt in count():
        limit, start = _FIRST_LIMIT * _GROWTH ** min(attempt, 60), run.seconds
        settings = {} if attempt % 4 == 3 and not _only_arranging(problem) else LEAN
        seed = (run.seed + attempt * 7919) % 2**31
        limits = {"max_deterministic_time": limit, "max_time_in_seconds": 20 * limit, "random_seed": seed}
        found = solve_once(model, cells, run, {**settings, **limits})
        yield run.seconds - start if found.status == "stopped" else found


def _by_lines(problem: Problem, run: Run) -> Search:
    random = np.random.default_rng(run.seed)
    while True:
        start, draft = run.seconds, make_draft(problem, problem.numbers.multiset(), random)
        if not draft:
            return
        done = mend(problem, draft, random, run)
        yield Solution("found", draft.grid.reshape(problem.order, -1)) if done else run.seconds - start


def search(problem: Problem, run: Run) -> Search:
    """The shortcuts that suit the problem, each with a head start on the next, and then the whole model."""
    roomy = problem.size - len(problem.givens) > _ROOM * problem.order
    shortcuts = [_by_lines(problem, run)] if roomy and _only_arranging(problem) else []
    shortcuts += [way.search(problem, run) for way in (dives, digits, rounding) if way.suits(problem)]
    turns = [Turn("cpsat", shortcut, delay=_HEAD_START * i) for i, shortcut in enumerate(shortcuts)]
    share = 0.25 if dives.suits(problem) else 1
    return in_turns([*turns, Turn("cpsat", _whole_model(problem, run), share, _HEAD_START * len(turns))])


def first_square(problem: Problem, run: Run) -> Solution:
    """One square or a proof of none."""
    return answer(partial(search, problem), run, problem.order)


def in_one_call(problem: Problem, run: Run, parameters: Parameters, symmetry: str, order: str) -> Solution:
    """The whole model solved once, just as the user has set it up."""
    (model, cells), start, settings = _timed_model(problem, run), run.seconds, LEAN
    if (symmetry, order) != ("none", "solver"):
        group = find_group(problem, symmetry)
        group = group.along(best_order(group)) if order == "plan" else group
        break_symmetry(model, cells, group)
        if order != "solver":
            model.add_decision_strategy([cells[cell] for cell in group.order], CHOOSE_FIRST, SELECT_MIN_VALUE)
            settings = LEAN | {"search_branching": "FIXED_SEARCH"}
    run.stats["build_seconds"] += run.seconds - start
    return solve_once(model, cells, run, {**settings, **parameters})
