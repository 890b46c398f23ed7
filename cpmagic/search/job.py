"""A job as plain data that any process can turn back into an enumeration, and running its parts."""

import json
import os
import secrets
import threading
from dataclasses import dataclass, replace
from functools import lru_cache

from cpmagic.engines import Engine, Task, make_engine
from cpmagic.engines.enumeration import Enumeration, Layout
from cpmagic.problem import Problem
from cpmagic.search.ledger import CpuReading, PartResult
from cpmagic.support.errors import UnsupportedError
from cpmagic.support.programs import cpu_seconds
from cpmagic.support.registry import Plugins
from cpmagic.support.run import Run
from cpmagic.support.version import __version__

_building = threading.Lock()
_IMPORT = secrets.token_hex(8)


def _this_process() -> str:
    """Machines share process numbers, and a forked process shares `_IMPORT`."""
    return f"{_IMPORT}-{os.getpid()}"


def split(engine: Engine, problem: Problem, task: Task, by: int | None, layout: Layout | None) -> Enumeration:
    """The problem in parts. Those for a count need not be able to list their squares."""
    return engine.counting(problem, by, layout) if task == "count" else engine.enumeration(problem, layout)


@dataclass(frozen=True)
class Job:
    """Problem and layout are JSON, which is small to send and quick to compare."""

    problem: str
    strategy: str
    task: Task
    by: int | None
    layout: str
    version: str
    plugins: Plugins
    sender: str  # the process that made it

    @classmethod
    def of(cls, enumeration: Enumeration, strategy: str, task: Task, by: int | None) -> "Job":
        problem, layout = json.dumps(enumeration.problem.to_dict()), json.dumps(enumeration.layout)
        return cls(problem, strategy, task, by, layout, __version__, Plugins.here(), _this_process())

    def enumeration(self) -> Enumeration:
        with _building:  # a worker's threads share one, and build it once
            return _rebuilt(self)


@lru_cache(maxsize=2)
def _rebuilt(job: Job) -> Enumeration:
    if job.version != __version__:
        raise UnsupportedError(f"a worker runs cpmagic {__version__}, but this count needs {job.version}")
    if job.sender != _this_process():
        job.plugins.install()
    layout = json.loads(job.layout)
    problem = Problem.from_dict(json.loads(job.problem))
    enumeration = split(make_engine(job.strategy), problem, job.task, job.by, layout)
    if json.loads(json.dumps(enumeration.layout)) != layout:
        raise UnsupportedError("a worker splits this count differently: install the same cpmagic everywhere")
    return enumeration


def count_part(enumeration: Enumeration, part: int, by: int | None, run: Run) -> PartResult:
    """One part, whether on a thread here or on a cluster."""
    own = run.share()
    start = own.seconds
    tally, finished = enumeration.count(part, own, by)
    if tally.squares:
        own.stats.setdefault("first_seconds", own.seconds)
    return PartResult(part, tally, own.seconds - start, finished, dict(own.stats))


def count_parts_elsewhere(job: Job, parts: list[int], seed: int, seconds: float) -> list[PartResult]:
    """What an executor is asked to run. Only the time limit reaches it, not Ctrl-C."""
    run, before = Run(seed, 1, max(seconds, 1e-3)), cpu_seconds()
    with run.watching_clock():
        results = [count_part(job.enumeration(), part, job.by, run) for part in parts if not run.stopped]
    for result in results:
        result.stats.pop("first_seconds", None)  # by this task's clock
    if job.sender == _this_process():  # an executor of threads, whose CPU time the sender reads itself
        return results
    cpu = CpuReading(_this_process(), before, cpu_seconds())
    return [replace(result, cpu=cpu) for result in results]
