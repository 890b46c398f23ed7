"""Joining races: several saved ones, or a saved one and the runs that go on from it."""

import itertools
import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from cpmagic.compare.crosscheck import Claim
from cpmagic.compare.records import Key, Record
from cpmagic.compare.results import Race
from cpmagic.support.errors import InputError, quoted
from cpmagic.support.wording import plural

log = logging.getLogger("cpmagic")


class Names:
    """The names of a race's problems or strategies, each for one thing only.

    A thing is known by a problem's digest or a strategy's spec. Older records have neither, and then
    the name alone decides.
    """

    def __init__(self, saved: Iterable[tuple[str, object]] = ()) -> None:
        self._things = {name: thing for name, thing in saved if thing is not None}
        self._saved = set(self._things)

    def give(self, wanted: str, thing: object) -> str:
        """The wanted name or, if that is another thing's, the first such as "name (2)" that is not."""
        if thing is None:
            return wanted
        names = itertools.chain([wanted], (f"{wanted} ({number})" for number in itertools.count(2)))
        name = next(name for name in names if self._things.setdefault(name, thing) == thing)
        if name != wanted and wanted in self._saved:
            log.info(
                "The saved race has something else called %s, so this one is %s.",
                *map(quoted, (wanted, name)),
            )
        return name


def joined_machine(machines: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """The first machine's description, with those that differ from it under "others"."""
    different: list[dict[str, Any]] = []
    for machine in machines:
        for each in (machine, *machine.get("others", ())):
            description = {key: value for key, value in each.items() if key != "others"}
            if description not in different:
                different.append(description)
    first, *others = different
    return first | {"others": others} if others else first


def merge(races: Iterable[Race]) -> Race:
    """Several races as one, judged under the shortest of their time limits.

    A run that several hold is taken from the first, unless its answers contradict each other.
    """
    races = list(races) if isinstance(races, Iterable) else []
    if not races or not all(isinstance(race, Race) for race in races):
        raise InputError("merge takes a list of one or more races")
    if len(tasks := sorted({race.task for race in races})) > 1:
        raise InputError(f"these races cannot be merged, since their tasks differ: {' and '.join(tasks)}")
    time_limit = min(race.time_limit for race in races)
    if any(race.time_limit != time_limit for race in races):
        log.warning("The time limits differ, so every run is judged under the shortest, %g s.", time_limit)

    problems, strategies = Names(), Names()
    first: dict[Key, Record] = {}
    runs: list[Record] = []
    for saved in itertools.chain.from_iterable(race.runs for race in races):
        problem = problems.give(saved.problem, saved.problem_digest)
        run = replace(saved, problem=problem, strategy=strategies.give(saved.strategy, saved.spec))
        twin = first.setdefault(run.key, run)
        if twin is run or Claim.of(twin).contradicts(Claim.of(run)):
            runs.append(run.within(time_limit))
    if doubles := sum(len(race.runs) for race in races) - len(runs):
        log.info("Left out %s that an earlier race already had.", plural(doubles, "run"))

    planned = len(runs) + sum(max(0, race.planned - len(race.runs)) for race in races)
    return Race(tasks[0], time_limit, tuple(runs), planned, joined_machine([race.machine for race in races]))
