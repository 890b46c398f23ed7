"""How the propagation solver looks for one square: two searches take turns, each time for twice as long.

First-fail with random numbers and restarts is quick where squares are plentiful. The planned order is quick
where the sums force many cells, and at proving that there is no square.
"""

from collections.abc import Iterator
from random import Random
from typing import Any, NamedTuple

from cpmagic.analysis.form import normal_form
from cpmagic.analysis.plan import best_order, make_plan
from cpmagic.analysis.symmetry import find_group
from cpmagic.engines.cp.model import Model
from cpmagic.engines.cp.scope import strengthened
from cpmagic.problem import Problem
from cpmagic.result import Batch, Solution
from cpmagic.support.limits import MAX_COUNT_ORDER
from cpmagic.support.run import Run

_FIRST_FAILURES = 5000  # about a twentieth of a second
_RESTART_FAILURES = 40  # the unit of the Luby sequence


class _Attempt(NamedTuple):
    method: str
    model: Model
    phase: Any
    monitors: list[Any]


def _first_fail(problem: Problem, random: Random) -> Iterator[_Attempt]:
    while True:
        model = Model(normal_form(problem))
        solver = model.solver
        solver.ReSeed(random.getrandbits(31))
        phase = solver.Phase(model.cells, solver.CHOOSE_MIN_SIZE, solver.ASSIGN_RANDOM_VALUE)
        yield _Attempt("first-fail", model, phase, [solver.LubyRestart(_RESTART_FAILURES)])


def _planned(problem: Problem, symmetry: str, random: Random) -> Iterator[_Attempt]:
    """The same tree every time, but each cell tries a random one of its halves first."""
    group = find_group(problem, symmetry)
    order = best_order(group)
    form = strengthened(make_plan(problem, order), group.along(order))
    while True:
        model = Model(form)
        solver = model.solver
        halves = random.choices([solver.SPLIT_LOWER_HALF, solver.SPLIT_UPPER_HALF], k=len(order))
        phases = [
            solver.Phase([model.cells[cell]], solver.CHOOSE_FIRST_UNBOUND, half)
            for cell, half in zip(order, halves, strict=True)
        ]
        yield _Attempt("planned order", model, solver.Compose(phases), [])


def _outcome(attempt: _Attempt, failures: int, order: int, run: Run) -> Solution | None:
    """None if the attempt used up its failures."""
    method, model, phase, monitors = attempt
    budget, one = model.solver.FailuresLimit(failures), model.solver.SolutionsLimit(1)
    found: list[Batch] = []
    unstopped = model.search(phase, run, found.append, [budget, one, *monitors])
    if found:
        return Solution("found", found[0][0].reshape(order, order), method=method)
    if not unstopped:
        return Solution("stopped")
    return None if model.solver.Failures() >= failures else Solution("impossible", method=method)


def first_square(problem: Problem, symmetry: str, run: Run) -> Solution:
    random = Random(run.seed)
    searches = [_first_fail(problem, random)]
    if problem.order <= MAX_COUNT_ORDER:
        searches.append(_planned(problem, symmetry, random))
    failures = _FIRST_FAILURES
    while True:
        for attempts in searches:
            if answer := _outcome(next(attempts), failures, problem.order, run):
                return answer
        failures *= 2
