"""Adding up a count's parts, each once, and projecting the total from those seen so far."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from cpmagic.result import Projection, Tally
from cpmagic.support.intervals import mean_interval

# Part sizes are skewed, so an interval from fewer parts with squares in them would be too narrow.
_LEAST_SAMPLE = 25


@dataclass(frozen=True)
class PartResult:
    part: int
    tally: Tally
    seconds: float
    finished: bool = True
    stats: dict[str, float] = field(default_factory=dict)


class Ledger:
    """The parts in a shuffled order, so that those finished are a random sample of them all."""

    def __init__(self, parts: int, seed: int) -> None:
        self.parts = parts
        self.done = 0
        self.tally = Tally()  # unfinished parts included: it is a lower bound until all are done
        self.stats: dict[str, float] = defaultdict(int)
        self._finished = np.zeros(parts, bool)
        self._order = np.random.default_rng(seed).permutation(parts)
        self._next = 0
        self._early: dict[int, int] = {}
        self._sampled = self._sum = self._sum_of_squares = self._nonzero = 0

    def waiting(self) -> Iterator[int]:
        return (int(part) for part in self._order if not self._finished[part])

    def add(self, result: PartResult, resumed: bool = False) -> None:
        if self._finished[result.part]:
            return
        self.tally.add(result.tally)
        for key, value in result.stats.items():
            if key == "first_seconds":
                self.stats[key] = min(self.stats.get(key, value), value)
            elif key in ("variables", "constraints", "clauses"):
                self.stats[key] = max(self.stats[key], value)
            else:
                self.stats[key] += value
        if not result.finished:
            return
        self._finished[result.part] = True
        self.done += 1
        self.stats["part_seconds"] += result.seconds
        if resumed:
            self._sample(result.tally.squares)
        else:
            self._early[result.part] = result.tally.squares
        # Small parts finish first, so one joins the sample only when all before it have.
        while self._next < self.parts and self._finished[part := int(self._order[self._next])]:
            self._next += 1
            if part in self._early:
                self._sample(self._early.pop(part))

    def _sample(self, squares: int) -> None:
        self._sampled += 1
        self._nonzero += squares > 0
        self._sum += squares
        self._sum_of_squares += squares * squares

    def projection(self) -> Projection | None:
        if self.done == self.parts or self._nonzero < _LEAST_SAMPLE:
            return None
        mean, margin = mean_interval(self._sampled, self._sum, self._sum_of_squares)
        margin *= math.sqrt(1 - self._sampled / self.parts)  # parts are drawn without replacement
        totals = (self.parts * each for each in (mean, mean - margin, mean + margin))
        return Projection(*(max(total, float(self.tally.squares)) for total in totals))
