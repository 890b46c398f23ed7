"""Searches for one square that pause between attempts, so that several can share the time."""

import math
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from dataclasses import replace
from typing import NamedTuple

from cpmagic.result import Solution
from cpmagic.support.run import Run, in_background

# Yields the cost of each failed attempt in nominal seconds, and last its answer; or ends, to give up.
# Costs come from counted work where they can, so that a seed gives one square however busy the machine.
Search = Iterator[Solution | float]

_ALONE = 0.5  # nominal seconds before other workers join in
_MOST_WORKERS = 8
_MOST_CELLS = 4_000_000  # in all the workers' grids together


class Turn(NamedTuple):
    """A search joins once the others have had `delay`, and then gets time in proportion to its `share`."""

    name: str
    search: Search
    share: float = 1.0
    delay: float = 0.0


def in_turns(turns: list[Turn]) -> Search:
    """One search made of several. The answer names the one that gave it."""
    clocks = {index: turn.delay for index, turn in enumerate(turns)}
    while clocks:
        index = min(clocks, key=clocks.__getitem__)
        step = next(turns[index].search, None)
        if step is None:
            del clocks[index]
        elif isinstance(step, Solution):
            yield replace(step, strategy=turns[index].name)
        else:
            clocks[index] += step / turns[index].share
            yield step


def _follow(search: Search, run: Run, budget: float = math.inf) -> Solution | None:
    """The search's answer, which stops the run; None if it gives up, is stopped or passes the budget."""
    for step in search:
        if isinstance(step, Solution):
            run.stop()
            return step
        budget -= step
        if budget < 0 or run.stopped:
            break
    return None


def _helper(start: Callable[[Run], Search], race: Run, number: int) -> Future[Solution | None]:
    run = race.share()
    run.seed = (race.seed + number * 1_000_003) % 2**31

    def work() -> Solution | None:
        try:
            return _follow(start(run), run)
        except BaseException:
            run.stop()
            raise

    return in_background(work)


def answer(start: Callable[[Run], Search], run: Run, order: int) -> Solution:
    """Follow a search to its end. If it takes long, other workers race it with other seeds."""
    workers = min(run.workers, _MOST_WORKERS, _MOST_CELLS // order**2)
    with run.limited(run.remaining, workers=1) as race:
        search = start(race)
        answers = [_follow(search, race, _ALONE)]
        if not race.stopped:
            helpers = [_helper(start, race, number) for number in range(1, workers)]
            try:
                answers.append(_follow(search, race))
            finally:
                race.stop()
            answers += [helper.result() for helper in helpers]
    return next(filter(None, answers), Solution("stopped"))
