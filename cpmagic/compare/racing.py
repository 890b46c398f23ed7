"""A race: every strategy on every problem, for every seed."""

import hashlib
import itertools
import json
import math
import os
import queue
import re
import threading
from collections.abc import Callable, Generator, Iterable, Mapping
from concurrent.futures import wait
from contextlib import closing, nullcontext, suppress
from dataclasses import replace
from numbers import Integral, Real
from pathlib import Path
from typing import Any, Literal, NamedTuple

from cpmagic.compare.entries import (
    Contender,
    Strategy,
    check_size,
    digest,
    goal,
    named_problems,
    named_strategies,
    problem_sources,
)
from cpmagic.compare.merging import Names, joined_machine
from cpmagic.compare.records import TASKS, Key, Record
from cpmagic.compare.results import Race
from cpmagic.compare.resuming import kept_runs, saved_race, sole_use
from cpmagic.compare.storage import check_output, describe_machine, save
from cpmagic.formats.model import Expected, Model
from cpmagic.support.errors import InputError, Interrupted, UnsupportedError, quoted, unknown
from cpmagic.support.files import PathLike
from cpmagic.support.progress import check_progress, text_bar
from cpmagic.support.run import TICK, Run, in_background

MEMORY_LIMIT = 4096  # MB

_MINUTE = 60.0


class _Start(NamedTuple):
    """A run that the race plans to make."""

    problem: str
    label: str
    seed: int
    model: Model
    contender: Contender

    @property
    def key(self) -> Key:
        return self.problem, self.label, self.seed


def race(
    problems: Any,
    strategies: Strategy | Iterable[Strategy] | Mapping[str, Strategy] | None = None,
    task: Literal["solve", "count"] = "solve",
    *,
    seeds: int | None = None,
    seed: int = 0,
    time_limit: float | None = None,
    memory_limit: float = MEMORY_LIMIT,
    jobs: int = 1,
    output: PathLike | None = None,
    fresh: bool = False,
    logs: PathLike | None = None,
    progress: Callable[[Race], object] | bool | None = None,
    **overrides: Any,
) -> Race:
    """Race strategies on one or more problems, orders, ranges such as "3..6", files or folders.

    A strategy is its name with options to sweep, or a function of (problem, seed) that returns a square
    or None, or a count. A mapping gives each a label. Each gets `seeds` runs from `seed` up, `jobs` at a
    time, each within `time_limit` seconds and `memory_limit` MB. `overrides` are as for `load`.

    Runs are saved to `output` as they end, and those already there are kept unless `fresh`. What each run
    prints goes in the folder `logs`. `progress` is True for a bar, or a function that is called at the start
    and after each run. Ctrl-C raises `Interrupted` with the finished runs.
    """
    seeds = (3 if task == "solve" else 1) if seeds is None else seeds
    _check_settings(task, seeds, seed, time_limit, memory_limit, jobs)
    check_progress(progress)
    sources = problem_sources(problems)
    if output is not None:
        check_output(output, *sources)

    def report(so_far: Race) -> None:
        if callable(progress):
            progress(so_far)
        elif progress:
            show(len(so_far.runs) / so_far.planned, f"{len(so_far.runs):,} of {so_far.planned:,} runs")

    with nullcontext() if output is None else sole_use(output), text_bar() as show:
        saved = None if output is None or fresh else saved_race(output, task)
        starts = _starts(sources, overrides, strategies, task, range(seed, seed + seeds), saved)
        if time_limit is None:
            time_limit = saved.time_limit if saved else _default_limit(starts, task, strategies is not None)
        kept = () if output is None or not saved else kept_runs(saved, output, time_limit, starts)
        done = {run.key for run in kept}
        missing = [start for key, start in starts.items() if key not in done]

        machines = [saved.machine] if saved and kept else []
        if missing:
            machines.append(describe_machine() | {"jobs": jobs, "memory_limit_mb": memory_limit})
        planned = len(kept) + len(missing)
        result = Race(task, float(time_limit), kept, planned, joined_machine(machines), resumed=len(kept))
        arrivals = _arrivals(missing, result, memory_limit, jobs, _log_folder(logs))
        return _gather(result, arrivals, output, report)


def _check_settings(
    task: str, seeds: int, seed: int, time_limit: float | None, memory_limit: float, jobs: int
) -> None:
    if not hasattr(os, "fork"):
        raise UnsupportedError("compare needs Linux or macOS; on Windows, use WSL")
    if task not in TASKS:
        raise unknown("task", task, TASKS)
    if not isinstance(seeds, Integral) or seeds < 1:
        raise InputError(f"`seeds` must be 1 or more, not {seeds}")
    if not isinstance(jobs, Integral) or jobs < 1:
        raise InputError(f"`jobs` must be 1 or more, not {jobs}")
    if not (isinstance(memory_limit, Real) and memory_limit > 0):
        raise InputError(f"the memory limit must be a positive number of MB, not {memory_limit}")
    if time_limit == math.inf:
        raise InputError("a race needs a finite time limit, since PAR-2 charges twice that for a failure")
    Run(Run(seed, jobs, time_limit).seed + seeds - 1)  # checks them all, and the last seed


def _starts(
    sources: Any, overrides: dict[str, Any], strategies: Any, task: str, seeds: range, saved: Race | None
) -> dict[Key, _Start]:
    """Every run, interleaved so that a load that comes and goes favours nobody.

    In a round, each strategy runs once on one problem and seed. Each round opens with the next strategy.
    """
    earlier = saved.runs if saved else ()
    models = named_problems(sources, overrides, Names((run.problem, run.problem_digest) for run in earlier))
    contenders = named_strategies(strategies, task, Names((run.strategy, run.spec) for run in earlier))
    check_size(len(models) * len(contenders) * len(seeds))
    labels, starts = list(contenders), []
    for seed, problem in itertools.product(seeds, models):
        starts += [_Start(problem, label, seed, models[problem], contenders[label]) for label in labels]
        labels.append(labels.pop(0))
    return {start.key: start for start in starts}


def _default_limit(starts: dict[Key, _Start], task: str, strategies_named: bool) -> float:
    """Unless the user named the strategies, a limit under which the whole race takes about a minute."""
    if strategies_named:
        return _MINUTE
    problems = [start.model.problem for start in starts.values()]
    if task == "count" and all(problem.order <= 4 and problem.uses_all for problem in problems):
        return _MINUTE / 2  # all but one or two strategies finish these at once
    return max(1.0, min(10.0, round(_MINUTE / len(starts))))


def _log_folder(logs: PathLike | None) -> Path | None:
    if logs is None:
        return None
    try:
        Path(logs).mkdir(parents=True, exist_ok=True)
    except (OSError, TypeError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"cannot make the folder {quoted(logs, 200)} for the logs: {cause}") from None
    return Path(logs)


def _log_name(start: _Start) -> str:
    """A file's name that a person can read, and that the hash keeps apart from any other run's."""
    problem, label = (re.sub(r"\W+", "-", name, flags=re.ASCII).strip("-")[-60:] for name in start.key[:2])
    return (
        f"{problem}_{label}_seed{start.seed}_{hashlib.sha256(ascii(start.key).encode()).hexdigest()[:6]}.log"
    )


def _gather(
    result: Race,
    arrivals: Generator[list[Record], None, None],
    output: PathLike | None,
    progress: Callable[[Race], object],
) -> Race:
    """Adds each record to the race, and saves it."""
    try:
        progress(result)
        with closing(arrivals):
            for records in arrivals:
                before, result = result.runs, replace(result, runs=(*result.runs, *records))
                if output is not None:
                    save(result, output)
                for count in range(1, len(records)):
                    progress(replace(result, runs=(*before, *records[:count])))
                progress(result)
    except KeyboardInterrupt:
        if output is not None and len(result.runs) > result.resumed:
            save(result, output)
        raise Interrupted(result) from None
    return result


def _arrivals(
    starts: list[_Start], plan: Race, memory_limit: float, jobs: int, logs: Path | None
) -> Generator[list[Record], None, None]:
    """The records that have come in since the last time. Closing the iterator kills the runs under way."""
    from cpmagic.compare.lane import Lane
    from cpmagic.compare.timing import Heat

    waiting, stop = iter(starts), threading.Event()
    arrived: queue.SimpleQueue[Record] = queue.SimpleQueue()

    def work() -> None:
        with closing(Lane(memory_limit, stop)) as lane:
            for start in waiting:
                log = logs / _log_name(start) if logs else None
                job = start.model.problem, plan.task, start.contender.strategy, start.seed, plan.time_limit
                fields = lane.run(Heat(*job, logged=bool(log)), log)  # type: ignore[arg-type]
                if stop.is_set():
                    return
                record = _record(start, fields, plan)
                arrived.put(_logged(record, log) if log else record)

    lanes = [in_background(work) for _ in range(min(jobs, len(starts)))]
    try:
        left = len(starts)
        while left:
            for lane in lanes:
                if lane.done():
                    lane.result()  # raises what the lane raised
            with suppress(queue.Empty):
                records = [arrived.get(timeout=TICK), *(arrived.get() for _ in range(arrived.qsize()))]
                left -= len(records)
                yield records
    finally:
        stop.set()
        wait(lanes)


def _record(start: _Start, fields: dict[str, Any], plan: Race) -> Record:
    seconds = fields.get("seconds", 0.0)
    if fields.get("build_seconds") is not None:
        fields["solve_seconds"] = max(0.0, seconds - fields["build_seconds"])
    if plan.task == "count" and fields["status"] in ("complete", "timeout"):
        fields["squares_per_second"] = fields["squares"] / seconds
    expected = start.model.expected or Expected()
    rounded: dict[str, Any] = {k: round(v, 6) if isinstance(v, float) else v for k, v in fields.items()}
    record = Record(
        start.problem,
        start.model.problem.order,
        start.label,
        start.seed,
        expected_status=expected.status,
        expected_squares=expected.squares,
        expected_classes=expected.classes,
        expected_objective=expected.objective,
        goal=goal(start.model.problem) if plan.task == "solve" else None,
        spec=start.contender.spec,
        problem_digest=digest(start.model.problem),
        **rounded,
    )
    return record.within(plan.time_limit)


def _logged(record: Record, log: Path) -> Record:
    """Ends the log with the run's record, which is all that a solver with no log of its own leaves there."""
    known = {key: value for key, value in vars(record).items() if value is not None}
    with log.open("a") as stream:
        stream.write(f"\ncpmagic: {json.dumps(known, default=str)}\n")
    return replace(record, log=log.name)
