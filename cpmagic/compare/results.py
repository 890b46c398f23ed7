"""What a race found, and who won."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import fmean, median
from typing import Any, NamedTuple

from cpmagic.compare.crosscheck import cross_check
from cpmagic.compare.records import Record, are_repeats, grouped
from cpmagic.compare.significance import (
    Comparison,
    Interval,
    charged,
    interval_of_mean,
    paired_test,
    par2,
    samples,
)
from cpmagic.support.errors import InputError, unknown

VIRTUAL_BEST = "virtual best"


class Standing(NamedTuple):
    """One strategy's runs together. Times are CPU seconds, and infinite where the runs did not finish.

    `rank` is None for a strategy that never searched, or whose answers are disputed. Strategies that the
    race cannot tell apart share a rank, and are `tied`. With `repeats`, every seed gave the same search.
    """

    strategy: str
    rank: int | None
    solved: int
    runs: int
    median: float
    fastest: float
    slowest: float
    par2: float
    squares_per_second: float | None
    disputed: bool
    par2_interval: Interval | None = None
    squares_per_second_interval: Interval | None = None
    tied: bool = False
    repeats: bool = False


@dataclass(frozen=True)
class Race:
    """The runs so far, out of `planned`. `resumed` of them were taken from a saved race.

    `machine` holds the hardware and the libraries' versions, and under "others" any that differ.
    """

    task: str
    time_limit: float
    runs: tuple[Record, ...] = ()
    planned: int = 0
    machine: Mapping[str, Any] = field(default_factory=dict)
    resumed: int = field(default=0, compare=False)

    @cached_property
    def by_strategy(self) -> dict[str, list[Record]]:
        return grouped(self.runs, "strategy")

    @cached_property
    def by_problem(self) -> dict[str, list[Record]]:
        return grouped(self.runs, "problem")

    @property
    def agree(self) -> bool:
        return not self.disagreements

    @property
    def disagreements(self) -> list[str]:
        """A sentence for each invalid square, and for each problem with answers that cannot all be right."""
        return self._disputes[0]

    @property
    def standings(self) -> list[Standing]:
        """Best first: by the share of runs solved, then by PAR-2, then by squares a CPU second."""
        return self._ranking[0]

    @property
    def comparisons(self) -> list[Comparison]:
        """The paired tests behind the ranks."""
        return self._ranking[1]

    def versus(self, first: str, second: str) -> Comparison:
        """The paired test of any two strategies."""
        return paired_test(self.runs_of(first), self.runs_of(second), self.time_limit)

    def runs_of(self, strategy: str) -> list[Record]:
        if strategy not in self.by_strategy:
            raise unknown("strategy in this race", strategy, self.by_strategy)
        return self.by_strategy[strategy]

    def only(self, *strategies: str) -> "Race":
        """The race between some of its strategies."""
        runs = tuple(run for strategy in dict.fromkeys(strategies) for run in self.runs_of(strategy))
        return replace(self, runs=runs, planned=len(runs), resumed=min(self.resumed, len(runs)))

    @cached_property
    def best_runs(self) -> list[Record]:
        """For each problem, the runs of the ranked strategy that did best on it."""
        ranked = {row.strategy for row in self.standings if row.rank}
        runs = (run for run in self.runs if run.strategy in ranked)
        best: list[Record] = []
        for on_problem in grouped(runs, "problem").values():
            best += min(grouped(on_problem, "strategy").values(), key=self._merit)
        return best

    @property
    def virtual_best(self) -> Standing | None:
        """How a solver would do that knew the best strategy for each problem."""
        return self._standing(VIRTUAL_BEST, self.best_runs) if self.best_runs else None

    @cached_property
    def _disputes(self) -> tuple[list[str], set[str]]:
        return cross_check(self.runs)

    def _merit(self, runs: Sequence[Record]) -> tuple[float, ...]:
        """Less is better."""
        solved = fmean(run.finished for run in runs)
        return -solved, par2(runs, self.time_limit) if solved else 0, -fmean(run.rate or 0 for run in runs)

    @cached_property
    def _ranking(self) -> tuple[list[Standing], list[Comparison]]:
        """A strategy shares the rank above it, unless the first with that rank is significantly quicker."""
        rows = {name: self._standing(name, runs) for name, runs in self.by_strategy.items()}
        names = [name for name, row in rows.items() if _searched(self.by_strategy[name]) and not row.disputed]
        names.sort(key=lambda name: self._merit(self.by_strategy[name]))
        ranks, comparisons = [1], []
        for place in range(1, len(names)):
            leader, previous, name = names[ranks[-1] - 1], names[place - 1], names[place]
            comparisons.append(test := self.versus(leader, name))
            is_slower = test.significant and (test.ratio or 1) > 1
            ranks.append(place + 1 if is_slower else ranks[-1])
            if is_slower and previous != leader:
                comparisons.append(self.versus(previous, name))
        ranked = [
            rows.pop(name)._replace(rank=rank, tied=ranks.count(rank) > 1)
            for name, rank in zip(names, ranks, strict=False)
        ]
        return [*ranked, *rows.values()], comparisons

    def _standing(self, strategy: str, runs: Sequence[Record]) -> Standing:
        times = [run.finish_time for run in runs]
        counts = [run for run in runs if run.rate is not None]
        rates = samples(counts, lambda run: run.rate or 0)
        interval = interval_of_mean(samples(runs, lambda run: charged(run, self.time_limit)))
        return Standing(
            strategy,
            rank=None,
            solved=sum(run.finished for run in runs),
            runs=len(runs),
            median=median(times),
            fastest=min(times),
            slowest=max(times),
            par2=par2(runs, self.time_limit),
            squares_per_second=fmean(rates) if rates else None,
            disputed=strategy in self._disputes[1],
            par2_interval=interval and (interval[0], min(interval[1], 2 * self.time_limit)),
            squares_per_second_interval=interval_of_mean(rates),
            repeats=are_repeats(runs),
        )


def check_race(race: object) -> None:
    if not isinstance(race, Race):
        raise InputError(f"`race` must be a Race, as compare.load gives, not {type(race).__name__}")


def _searched(runs: Sequence[Record]) -> bool:
    return any(run.finished or run.status in ("timeout", "gave-up") for run in runs)
