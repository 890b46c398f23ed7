"""A job as plain data that any process can turn back into an enumeration, and running its parts."""

import json
import threading
from dataclasses import dataclass
from functools import lru_cache

from cpmagic.engines import make_engine
from cpmagic.engines.enumeration import Enumeration
from cpmagic.problem import Problem
from cpmagic.search.ledger import PartResult
from cpmagic.support.errors import UnsupportedError
from cpmagic.support.run import Run
from cpmagic.support.version import __version__

_building = threading.Lock()


@dataclass(frozen=True)
class Job:
    """Problem and layout are JSON, which is small to send and quick to compare."""

    problem: str
    strategy: str
    layout: str
    version: str

    @classmethod
    def of(cls, enumeration: Enumeration, strategy: str) -> "Job":
        return cls(
            json.dumps(enumeration.problem.to_dict()), strategy, json.dumps(enumeration.layout), __version__
        )

    def enumeration(self) -> Enumeration:
        with _building:  # a worker's threads share one, and build it once
            return _rebuilt(self)


@lru_cache(maxsize=2)
def _rebuilt(job: Job) -> Enumeration:
    if job.version != __version__:
        raise UnsupportedError(f"a worker runs cpmagic {__version__}, but this count needs {job.version}")
    layout = json.loads(job.layout)
    enumeration = make_engine(job.strategy).enumeration(Problem.from_dict(json.loads(job.problem)), layout)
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


def count_parts_elsewhere(
    job: Job, parts: list[int], by: int | None, seed: int, seconds: float
) -> list[PartResult]:
    """What an executor is asked to run. Only the time limit reaches it, not Ctrl-C."""
    run = Run(seed, 1, max(seconds, 1e-3))
    with run.watching_clock():
        results = [count_part(job.enumeration(), part, by, run) for part in parts if not run.stopped]
    for result in results:
        result.stats.pop("first_seconds", None)  # by this task's clock
    return results
