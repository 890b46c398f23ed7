"""Adding up a job's parts, each once, and forecasting the total and the time from those seen so far."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from cpmagic.result import Projection, Tally
from cpmagic.support.intervals import mean_interval
from cpmagic.support.run import Run

# Part sizes are skewed, so an interval from fewer parts would be too narrow.
_LEAST_SAMPLE = 25
_LOOSEST_TIME = 0.35  # a time left is given once its 95% interval is within this share of it


class CpuReading(NamedTuple):
    """Another process's CPU clock before and after a task. Its other threads may have run tasks meanwhile."""

    process: str
    before: float
    after: float


@dataclass(frozen=True)
class PartResult:
    part: int
    tally: Tally
    seconds: float
    finished: bool = True
    stats: dict[str, float] = field(default_factory=dict)
    cpu: CpuReading | None = None


class _Sample:
    """Values of some of the parts, drawn at random without replacement."""

    def __init__(self) -> None:
        self.size = self.nonzero = 0
        self._sum: float = 0
        self._sum_of_squares: float = 0

    def add(self, value: float) -> None:
        self.size += 1
        self.nonzero += value > 0
        self._sum += value
        self._sum_of_squares += value * value

    def mean(self, parts: int) -> tuple[float, float]:
        """The mean over all `parts`, and the half-width of its 95% interval."""
        mean, margin = mean_interval(self.size, self._sum, self._sum_of_squares)
        return mean, margin * math.sqrt(1 - self.size / parts)


class Ledger:
    """The parts in a shuffled order, so that those finished are a random sample of them all."""

    def __init__(self, parts: int, run: Run) -> None:
        self.parts = parts
        self.done = 0
        self.tally = Tally()  # unfinished parts included: it is a lower bound until all are done
        self.sizes: dict[int, int] = {}  # the squares of each finished part that has any
        self.stats: dict[str, float] = defaultdict(int)
        self._run = run
        self._finished = np.zeros(parts, bool)
        self._order = np.random.default_rng(run.seed).permutation(parts)
        self._next = 0
        self._early: dict[int, PartResult] = {}
        self._squares, self._seconds = _Sample(), _Sample()
        self._began = math.inf  # on the run's clock, when its first part did
        self._worked = 0.0  # the seconds of this run's parts
        self._elsewhere: dict[str, tuple[float, float]] = {}  # each process's first and last CPU reading

    def waiting(self) -> Iterator[int]:
        """The parts still to do. Threads may share the iterator."""
        return map(int, self._order[~self._finished[self._order]])

    def add(self, result: PartResult, resumed: bool = False) -> None:
        if self._finished[result.part]:
            return
        self.tally.add(result.tally)
        self._add_statistics(result)
        if not result.finished:
            return
        self._finished[result.part] = True
        self.done += 1
        if result.tally.squares:
            self.sizes[result.part] = result.tally.squares
        self.stats["part_seconds"] += result.seconds
        if resumed:
            self._squares.add(result.tally.squares)
        else:
            self._early[result.part] = result
            self._began = min(self._began, self._run.seconds - result.seconds)
            self._worked += result.seconds
        # Small parts finish first, so one joins the samples only when all before it have.
        while self._next < self.parts and self._finished[part := int(self._order[self._next])]:
            self._next += 1
            if early := self._early.pop(part, None):
                self._squares.add(early.tally.squares)
                self._seconds.add(early.seconds)

    def _add_statistics(self, result: PartResult) -> None:
        for key, value in result.stats.items():
            if key == "first_seconds":
                self.stats[key] = min(self.stats.get(key, value), value)
            elif key in ("variables", "constraints", "clauses"):
                self.stats[key] = max(self.stats[key], value)
            else:
                self.stats[key] += value
        if result.cpu:
            process, before, after = result.cpu
            first, last = self._elsewhere.get(process, (before, after))
            self._elsewhere[process] = min(first, before), max(last, after)

    def cpu_seconds_elsewhere(self) -> float:
        """What an executor's processes have spent."""
        return sum(last - first for first, last in self._elsewhere.values())

    def projection(self) -> Projection | None:
        if self.done == self.parts or self._squares.nonzero < _LEAST_SAMPLE:
            return None
        mean, margin = self._squares.mean(self.parts)
        totals = (self.parts * each for each in (mean, mean - margin, mean + margin))
        return Projection(*(max(total, float(self.tally.squares)) for total in totals))

    def seconds_left(self) -> float | None:
        """None until enough parts have been timed for the figure to be sound."""
        if self.done == self.parts or self._seconds.nonzero < _LEAST_SAMPLE:
            return None
        mean, margin = self._seconds.mean(self.parts)
        if margin > _LOOSEST_TIME * mean:
            return None
        busy_workers = self._worked / (self._run.seconds - self._began)
        return mean * (self.parts - self.done) / busy_workers
