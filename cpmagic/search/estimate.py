"""Approximate counts, with an interval from independent runs."""

import math
import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Literal

import numpy as np

from cpmagic.analysis.arithmetic import contradiction
from cpmagic.analysis.symmetry import dihedral
from cpmagic.engines import AUTO, STRATEGIES
from cpmagic.engines.sampling.tables import make_levels
from cpmagic.problem import Problem, as_problem
from cpmagic.search.finite import finite
from cpmagic.support.cores import usable_cores
from cpmagic.support.errors import Interrupted, LimitError, UnsupportedError, unknown
from cpmagic.support.intervals import skewed_interval
from cpmagic.support.limits import MAX_COUNT_ORDER
from cpmagic.support.run import Run, in_background, supervise
from cpmagic.verify import valid

if TYPE_CHECKING:
    from cpmagic.engines.sampling.sampler import Findings, Sampler, Schedule

METHOD = "tree-sampling"
DEFAULT_SECONDS = 10.0

_RUNS = 250  # that each worker should finish within the budget, if none then passes `_LONGEST`
_LONGEST = 0.1
_FEW = 10  # runs, below which their spread says little
_ROUNDING = 1e-12  # widens an exact count's interval, so that it holds the count however that is rounded


@dataclass(frozen=True)
class Estimate:
    """An approximate count. Each figure is a logarithm to base 10, with the ends of its 95% interval.

    `status` is `estimated`; `exact` if every square was met, and then `squares` and `classes` count them;
    `unseen` if sampling met no square, which proves nothing; or `impossible`. In the last two cases the
    logarithms are None and `reason` says more; otherwise it may hold a warning.
    """

    status: Literal["estimated", "exact", "unseen", "impossible"]
    log10_classes: float | None = None
    log10_low: float | None = None
    log10_high: float | None = None
    log10_squares: float | None = None
    log10_squares_low: float | None = None
    log10_squares_high: float | None = None
    squares: int | None = None
    classes: int | None = None
    symmetries: int | None = None
    runs: int = 0
    squares_seen: int = 0
    reason: str | None = None
    strategy: str = METHOD
    seconds: float = 0.0


class _Mean:
    """A running mean of samples that come as natural logarithms, since they can pass 1e308."""

    def __init__(self) -> None:
        self.scale, self.total, self.total_of_squares = -math.inf, 0.0, 0.0

    def add(self, logarithm: float) -> None:
        if logarithm > self.scale:
            shrink = math.exp(self.scale - logarithm)
            self.scale = float(logarithm)
            self.total *= shrink
            self.total_of_squares *= shrink * shrink
        if logarithm > -math.inf:
            self.total += math.exp(logarithm - self.scale)
            self.total_of_squares += math.exp(2 * (logarithm - self.scale))

    def log10_interval(self, samples: int, divisor: int = 1) -> list[float]:
        """The mean and its interval's ends. A square has been seen, so none is less than 1."""
        ends = skewed_interval(samples, self.total, self.total_of_squares)
        return [
            max(math.log10(end / divisor) + self.scale / math.log(10), 0.0) if end else 0.0 for end in ends
        ]


def _exact(squares: int, classes: int, symmetries: int) -> Estimate:
    if not squares:
        return Estimate("impossible", reason="every way to fill the grid was tried", symmetries=symmetries)
    c, s = math.log10(classes), math.log10(squares)
    return Estimate(
        "exact",
        *(c, c - _ROUNDING, c + _ROUNDING),
        *(s, s - _ROUNDING, s + _ROUNDING),
        squares=squares,
        classes=classes,
        symmetries=symmetries,
        runs=1,
        squares_seen=squares,
    )


class _Job:
    """One estimate in the making. Any thread may ask for `so_far`."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.settled: Estimate | None = None
        self._symmetries: int | None = None
        self._squares, self._fixed = _Mean(), _Mean()
        self._runs = self._seen = 0
        self._lock = threading.Lock()

    def prepare(self) -> None:
        """Look for a proof that there is no square; failing that, load or compile the kernel."""
        problem = self.problem
        if reason := contradiction(problem):
            self.settled = Estimate("impossible", reason=reason, strategy="arithmetic")
            return
        if problem.order > MAX_COUNT_ORDER:
            raise LimitError(f"order {problem.order} is past the limit of {MAX_COUNT_ORDER} for an estimate")
        from cpmagic.engines.sampling.sampler import warm_up

        warm_up()

    def sample(self, run: Run) -> None:
        from cpmagic.engines.sampling.sampler import WORK_A_SECOND, Sampler

        self._symmetries = symmetries = len(dihedral(self.problem))
        levels = make_levels(self.problem)
        if levels is None or not len(levels.free):
            squares = int(levels is not None and valid(self.problem, levels.start[None])[0])
            self.settled = _exact(squares, squares, symmetries)
            return
        sampler = Sampler(self.problem, levels)
        # More threads than cores would only leave more runs unfinished.
        first, *randoms = np.random.default_rng(run.seed).spawn(1 + min(run.workers, usable_cores()))
        tuning = sampler.tune(WORK_A_SECOND * min(run.time_limit / _RUNS, _LONGEST), first, run)
        if tuning is None:
            return
        self._seen = tuning.squares_met
        if tuning.whole < math.log(WORK_A_SECOND * min(run.time_limit / 4, DEFAULT_SECONDS)):
            with run.limited(run.remaining / 2) as inner:
                found = sampler.walk(sampler.whole(), first, inner)
            if found:
                self.settled = _exact(found.squares_met, found.fixed_met // symmetries, symmetries)
                return
        repeat = partial(self._repeat, sampler, tuning.schedule, run)
        for worker in [in_background(partial(repeat, random)) for random in randoms]:
            worker.result()

    def _repeat(
        self, sampler: "Sampler", schedule: "Schedule", run: Run, random: np.random.Generator
    ) -> None:
        try:
            while found := sampler.walk(schedule, random, run):
                self._add(found)
        finally:
            run.stop()  # a failure ends the other workers too

    def _add(self, found: "Findings") -> None:
        with self._lock:
            self._squares.add(found.squares)
            self._fixed.add(found.fixed)
            self._runs += 1
            self._seen += found.squares_met

    def so_far(self, seconds: float) -> Estimate:
        with self._lock:
            result = self.settled or self._from_runs()
        return replace(result, seconds=seconds)

    def _from_runs(self) -> Estimate:
        runs, seen, symmetries = self._runs, self._seen, self._symmetries
        if runs < 2 or not symmetries or not self._squares.total:
            if seen:
                reason = "there are squares, but too few were seen for an estimate"
            elif runs < 2:
                reason = "there was too little time to sample"
            else:
                reason = f"no square was seen in {runs:,} runs, which does not show that there is none"
            return Estimate("unseen", symmetries=symmetries, runs=runs, squares_seen=seen, reason=reason)
        classes, low, high = self._fixed.log10_interval(runs, symmetries)
        squares, fewest, most = self._squares.log10_interval(runs)
        rough = self._squares.total**2 < _FEW * self._squares.total_of_squares
        return Estimate(
            "estimated",
            *(classes, low, high),
            *(squares, fewest, most),
            symmetries=symmetries,
            runs=runs,
            squares_seen=seen,
            reason="a few runs carry most of the total, so even the interval is rough" if rough else None,
        )


def _check_strategy(strategy: str) -> None:
    name = str(strategy).strip().lower()
    if name.partition(":")[0] in STRATEGIES:
        raise UnsupportedError(f"{name.partition(':')[0]} cannot estimate; use {METHOD}, which auto picks")
    if name not in (AUTO, METHOD):
        raise unknown("strategy for an estimate", strategy, (AUTO, METHOD))


def estimate(
    problem: Problem | int,
    seed: int = 0,
    time_limit: float | None = None,
    workers: int | None = None,
    progress: Callable[[Estimate], object] | None = None,
    strategy: str = AUTO,
) -> Estimate:
    """Estimate how many squares and classes there are, spending `time_limit` seconds (10 by default).

    The clock starts once the kernel is loaded. `progress` is called with the estimate so far, many times a
    second. Ctrl-C raises `Interrupted`, whose `result` is the estimate so far.
    """
    _check_strategy(strategy)
    budget = DEFAULT_SECONDS if time_limit is None else time_limit
    run, job = Run(seed, workers, budget), _Job(finite(as_problem(problem)))
    interrupted = supervise(job.prepare, Run()).interrupted
    if not interrupted and not job.settled:
        run = Run(seed, workers, budget)
        tick = (lambda: progress(job.so_far(run.seconds))) if progress else None
        interrupted = supervise(partial(job.sample, run), run, tick).interrupted
    result = job.so_far(run.seconds)
    if interrupted:
        raise Interrupted(result)
    return result
