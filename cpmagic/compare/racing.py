"""A race: every strategy on every problem, for every seed."""

import math
import os
import queue
import threading
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import wait
from contextlib import closing, suppress
from dataclasses import replace
from numbers import Integral, Real
from typing import Any, Literal, NamedTuple

from cpmagic.compare.entries import Strategy, check_size, named_problems, named_strategies
from cpmagic.compare.results import FINISHES, Race, Record
from cpmagic.compare.storage import check_output, describe_machine, save
from cpmagic.formats.model import Expected, Model
from cpmagic.support.errors import InputError, Interrupted, UnsupportedError, unknown
from cpmagic.support.files import PathLike
from cpmagic.support.run import TICK, Run, in_background

TASKS = ("solve", "count")
MEMORY_LIMIT = 4096  # MB

_MINUTE = 60.0


class _Entry(NamedTuple):
    strategy_name: str
    strategy: Strategy
    problem_name: str
    model: Model
    seed: int


def race(
    problems: Any,
    strategies: Strategy | Iterable[Strategy] | None = None,
    task: Literal["solve", "count"] = "solve",
    *,
    seeds: int | None = None,
    seed: int = 0,
    time_limit: float | None = None,
    memory_limit: float = MEMORY_LIMIT,
    jobs: int = 1,
    output: PathLike | None = None,
    progress: Callable[[Race], object] | None = None,
    **overrides: Any,
) -> Race:
    """Race strategies on one or more problems, orders, ranges such as "3..6", files or folders.

    A strategy is its name with options to sweep, or a function of (problem, seed) that returns a square
    or None, or a count. Each gets `seeds` runs from `seed` up, `jobs` at a time, each within `time_limit`
    seconds and `memory_limit` MB. `output` is saved, and `progress` called, at the start and after each run.
    `overrides` are as for `load`. Ctrl-C raises `Interrupted` with the finished runs.
    """
    if not hasattr(os, "fork"):
        raise UnsupportedError("compare needs Linux or macOS; on Windows, use WSL")
    if task not in TASKS:
        raise unknown("task", task, TASKS)
    seeds = (3 if task == "solve" else 1) if seeds is None else seeds
    if not isinstance(seeds, Integral) or seeds < 1:
        raise InputError(f"seeds must be 1 or more, not {seeds}")
    if not (isinstance(memory_limit, Real) and memory_limit > 0):
        raise InputError(f"the memory limit must be a positive number of MB, not {memory_limit}")
    if time_limit == math.inf:
        raise InputError("a race needs a finite time limit, since PAR-2 charges twice that for a failure")
    Run(Run(seed, jobs, time_limit).seed + seeds - 1)  # checks them all, and the last seed
    if output is not None:
        check_output(output)
    models, contenders = named_problems(problems, overrides), named_strategies(strategies, task)
    check_size(len(models) * len(contenders) * seeds)
    entries = [
        _Entry(*contender, *problem, each)
        for contender in contenders.items()
        for problem in models.items()
        for each in range(seed, seed + seeds)
    ]
    if time_limit is None:
        time_limit = _MINUTE if strategies is not None else _sensible_limit(entries, task)
    settings = {"jobs": jobs, "memory_limit_mb": memory_limit}
    result = Race(task, float(time_limit), (), len(entries), describe_machine() | settings)
    try:
        if progress:
            progress(result)
        with closing(_records(entries, result, memory_limit, jobs)) as records:
            for record in records:
                result = replace(result, runs=(*result.runs, record))
                if output is not None:
                    save(result, output)
                if progress:
                    progress(result)
    except KeyboardInterrupt:
        if output is not None and result.runs:
            save(result, output)
        raise Interrupted(result) from None
    return result


def _sensible_limit(entries: list[_Entry], task: str) -> float:
    """A limit under which the race takes about a minute, even if no run finishes."""
    problems = [entry.model.problem for entry in entries]
    if task == "count" and all(problem.order <= 4 and problem.uses_all for problem in problems):
        return _MINUTE / 2  # all but one or two strategies finish these at once
    return max(1.0, min(10.0, round(_MINUTE / len(entries))))


def _records(
    entries: list[_Entry], plan: Race, memory_limit: float, jobs: int
) -> Generator[Record, None, None]:
    """Each entry's record, as it arrives. Closing the iterator kills the runs under way."""
    from cpmagic.compare.lane import Lane
    from cpmagic.compare.worker import Heat

    waiting, stop = iter(entries), threading.Event()
    arrived: queue.SimpleQueue[Record] = queue.SimpleQueue()

    def work() -> None:
        with closing(Lane(memory_limit, stop)) as lane:
            for entry in waiting:
                heat = Heat(entry.model.problem, plan.task, entry.strategy, entry.seed, plan.time_limit)  # type: ignore[arg-type]
                fields = lane.run(heat)
                if stop.is_set():
                    return
                arrived.put(_record(entry, fields, plan))

    lanes = [in_background(work) for _ in range(min(jobs, len(entries)))]
    try:
        for _ in entries:
            record = None
            while record is None:
                for lane in lanes:
                    if lane.done():
                        lane.result()  # raises what the lane raised
                with suppress(queue.Empty):
                    record = arrived.get(timeout=TICK)
            yield record
    finally:
        stop.set()
        wait(lanes)


def _record(entry: _Entry, fields: dict[str, Any], plan: Race) -> Record:
    seconds = fields.get("seconds", 0.0)
    if fields["status"] in FINISHES and seconds > plan.time_limit:
        fields |= {"status": "timeout", "reason": "it answered after the time limit"}
    if fields.get("build_seconds") is not None:
        fields["solve_seconds"] = max(0.0, seconds - fields["build_seconds"])
    if plan.task == "count" and fields["status"] in ("complete", "timeout"):
        fields["squares_per_second"] = fields["squares"] / seconds
    expected = entry.model.expected or Expected()
    rounded: dict[str, Any] = {k: round(v, 6) if isinstance(v, float) else v for k, v in fields.items()}
    return Record(
        entry.problem_name,
        entry.model.problem.order,
        entry.strategy_name,
        entry.seed,
        expected_status=expected.status,
        expected_squares=expected.squares,
        expected_classes=expected.classes,
        **rounded,
    )
