"""The scheduler for one square: searches pause between attempts, so that several can take turns.

A *method* is one way to look for a square, and belongs to a strategy. A *turn* is one attempt by a method.
Its cost is in *nominal seconds*, worked out from the nodes or conflicts that it counted. No clock is read,
so with one worker a seed gives the same square however busy the machine is.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import replace
from typing import NamedTuple

from cpmagic.problem import Problem
from cpmagic.result import Solution
from cpmagic.support.run import Run, in_background

Search = Iterator[Solution | float]  # the cost of each failed attempt, then the answer; it ends to give up
Listener = Callable[[Solution], object]

_ALONE = 0.5  # nominal seconds before other workers join in
_MOST_WORKERS = 8
_MOST_CELLS = 4_000_000  # in all the workers' grids together


class Method(NamedTuple):
    """`refusal` says why the method cannot take a problem, or is None. Only `search` loads heavy libraries."""

    strategy: str
    name: str
    refusal: Callable[[Problem], str | None]
    search: Callable[[Problem, Run], Search]


class Entrant(NamedTuple):
    """A method joins once the others have had `delay`, and then gets time in proportion to its `share`."""

    method: Method
    delay: float = 0.0
    share: float = 1.0


def _named(method: Method, problem: Problem, run: Run, so_far: Listener | None) -> Search:
    if method.refusal(problem):
        return
    if so_far and method.strategy:
        so_far(Solution("stopped", strategy=method.strategy, method=method.name))
    for step in method.search(problem, run):
        if isinstance(step, Solution):
            step = replace(step, strategy=step.strategy or method.strategy, method=step.method or method.name)
        yield step


def in_turns(
    entrants: Sequence[Entrant], problem: Problem, run: Run, so_far: Listener | None = None
) -> Search:
    """One search made of those that take the problem. `so_far` hears of each as it joins."""
    searches = [_named(entrant.method, problem, run, so_far) for entrant in entrants]
    clocks = {index: entrant.delay for index, entrant in enumerate(entrants)}
    while clocks:
        index = min(clocks, key=clocks.__getitem__)
        step = next(searches[index], None)
        if step is None:
            del clocks[index]
            continue
        if not isinstance(step, Solution):
            clocks[index] += step / entrants[index].share
        yield step


def follow(search: Search, run: Run, budget: float = math.inf) -> Solution | None:
    """The search's answer; None if it gives up, is stopped or passes the budget."""
    for step in search:
        if isinstance(step, Solution):
            return step
        budget -= step
        if budget < 0 or run.stopped:
            break
    return None


def _helper(entrants: Sequence[Entrant], problem: Problem, race: Run, number: int) -> Future[Solution | None]:
    run = race.share()
    run.seed = (race.seed + number * 1_000_003) % 2**31

    def work() -> Solution | None:
        try:
            answer = follow(in_turns(entrants, problem, run), run)
        except BaseException:
            run.stop()
            raise
        if answer:
            run.stop()
        return answer

    return in_background(work)


def solve_in_turns(
    entrants: Sequence[Entrant], problem: Problem, run: Run, so_far: Listener | None = None
) -> Solution:
    """One square or a proof of none. If that takes long, other workers race for it with other seeds.

    A stopped answer names every strategy that had a turn. `so_far` gets it whenever another joins.
    """
    stopped, joined = [Solution("stopped")], dict[str, None]()

    def note(newcomer: Solution) -> None:
        joined[newcomer.strategy] = None
        stopped.append(Solution("stopped", strategy="+".join(joined)))
        if so_far:
            so_far(stopped[-1])

    workers = min(run.workers, _MOST_WORKERS, _MOST_CELLS // problem.size)
    with run.limited(run.remaining, workers=1) as race:
        search = in_turns(entrants, problem, race, note)
        answers = [follow(search, race, _ALONE)]
        if not answers[0] and not race.stopped:
            helpers = [_helper(entrants, problem, race, number) for number in range(1, workers)]
            try:
                answers.append(follow(search, race))
            finally:
                race.stop()
            answers += [helper.result() for helper in helpers]
    return next(filter(None, answers), stopped[-1])
