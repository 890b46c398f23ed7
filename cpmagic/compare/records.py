"""The record of one run: a strategy on a problem with a seed."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from fractions import Fraction
from statistics import median
from typing import Any

TASKS = ("solve", "count")
FINISHES = ("found", "impossible", "complete")
STATUSES = (*FINISHES, "timeout", "gave-up", "hung", "memory", "crashed", "wrong", "unsupported")
SIZES = ("variables", "constraints", "clauses")
EFFORTS = ("conflicts", "decisions", "nodes")

INSTANT = 1e-6  # seconds that stand for a time of zero, which has no logarithm

Key = tuple[str, str, int]


@dataclass(frozen=True)
class Record:
    """One run. None is for what it did not reach, or what its strategy does not know.

    `strategy` is a label, `spec` is the strategy as it was asked for, and `ran` is the one that really
    answered. `squares` is a lower bound unless the run finished. docs/compare.md describes every field.
    """

    problem: str
    order: int
    strategy: str
    seed: int
    status: str
    seconds: float = 0.0
    cpu_seconds: float | None = None
    build_seconds: float | None = None
    solve_seconds: float | None = None
    first_seconds: float | None = None
    peak_mb: float | None = None
    squares: int | None = None
    classes: int | None = None
    squares_per_second: float | None = None
    variables: int | None = None
    constraints: int | None = None
    clauses: int | None = None
    conflicts: int | None = None
    decisions: int | None = None
    nodes: int | None = None
    ran: str | None = None
    reason: str | None = None
    expected_status: str | None = None
    expected_squares: int | None = None
    expected_classes: int | None = None
    spec: str | None = None
    settings: str | None = None
    solver_version: str | None = None
    goal: str | None = None
    objective: Fraction | int | None = None
    bound: Fraction | int | None = None
    expected_objective: Fraction | int | None = None
    problem_digest: str | None = None
    square_digest: str | None = None
    log: str | None = None

    @property
    def key(self) -> Key:
        """What a race makes only once."""
        return self.problem, self.strategy, self.seed

    @property
    def finished(self) -> bool:
        return self.status in FINISHES

    @property
    def cpu_time(self) -> float:
        """The time that counts: CPU seconds, or wall seconds in a record that has none."""
        return max(INSTANT, self.seconds if self.cpu_seconds is None else self.cpu_seconds)

    @property
    def finish_time(self) -> float:
        """The time of a finish. Anything else takes for ever, so that it is never ranked as one."""
        return self.cpu_time if self.finished else math.inf

    @property
    def rate(self) -> float | None:
        """Squares counted in a CPU second."""
        if self.squares_per_second is None:
            return None
        return self.squares_per_second * self.seconds / self.cpu_time

    def within(self, time_limit: float) -> "Record":
        """This run, judged under a time limit."""
        if self.finished and self.seconds > time_limit:
            return replace(self, status="timeout", reason="it answered after the time limit")
        return self


def grouped(runs: Iterable[Record], key: str) -> dict[Any, list[Record]]:
    """Runs by the value of one field, in the order of first appearance."""
    groups: dict[Any, list[Record]] = {}
    for run in runs:
        groups.setdefault(getattr(run, key), []).append(run)
    return groups


def paired_runs(first: Iterable[Record], second: Iterable[Record]) -> list[tuple[Record, Record]]:
    """The runs that two strategies made on the same problem with the same seed."""
    partners = {(run.problem, run.seed): run for run in second}
    return [(run, partners[run.problem, run.seed]) for run in first if (run.problem, run.seed) in partners]


def typical(runs: Iterable[Record], key: str) -> float | None:
    """The median of one field, over the runs that have it."""
    values = [value for run in runs if (value := getattr(run, key)) is not None]
    return median(values) if values else None


def are_repeats(runs: Iterable[Record]) -> bool:
    """Whether the seed changed nothing: on each problem, every seed gave one square for one effort.

    This is read from the runs, so that it holds for a plug-in or an outside solver too. Only finished
    runs can tell, since the clock decides the effort of the others.
    """

    def shows_its_search(run: Record) -> bool:
        is_own_function = run.ran is None
        return run.finished and not is_own_function and (run.status != "found" or bool(run.square_digest))

    by_problem = grouped(filter(shows_its_search, runs), "problem").values()
    searches = [
        {(run.square_digest, run.conflicts, run.decisions, run.nodes) for run in seeds}
        for seeds in by_problem
        if len(seeds) > 1
    ]
    return bool(searches) and all(len(different) == 1 for different in searches)
