"""Exact counts: split, run the parts here or on an executor, keep a checkpoint, add up."""

import logging
import math
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import BrokenExecutor, CancelledError, Executor, ThreadPoolExecutor
from contextlib import ExitStack
from fractions import Fraction
from typing import Literal

from cpmagic.analysis.group import LINE_SUM
from cpmagic.analysis.symmetry import turned_grids
from cpmagic.engines import AUTO, parse_strategy
from cpmagic.engines.enumeration import Enumeration
from cpmagic.numbers import Number
from cpmagic.problem import Cell, Problem, as_problem, cell_index
from cpmagic.result import Count, Ending, Solution, Square, Tally
from cpmagic.search.checkpoint import Checkpoint
from cpmagic.search.choice import Choice, choose
from cpmagic.search.cluster import dask_executor
from cpmagic.search.feeding import Submit, feed
from cpmagic.search.finite import bounded
from cpmagic.search.job import Job, count_part, count_parts_elsewhere
from cpmagic.search.ledger import Ledger, PartResult
from cpmagic.search.processes import parallel
from cpmagic.search.shortcuts import shortcut
from cpmagic.support.errors import CpmagicError, InputError, Interrupted, LimitError, quoted
from cpmagic.support.files import PathLike
from cpmagic.support.programs import cpu_seconds
from cpmagic.support.progress import check_progress, duration, text_bar
from cpmagic.support.run import Run, supervise
from cpmagic.verify import line_sum_of

log = logging.getLogger("cpmagic")

HOPELESS = 3e7  # CPU seconds: a year
_BUNDLE = 6  # parts in one of an executor's tasks, since Dask spends 10 ms on each task
_LAST_TRY = 1.0  # seconds for a hopeless count to turn out to be zero
_CPU_PAUSE = 1.0  # seconds between readings of the CPU time while running, since each visits every worker


def count(
    problem: Problem | int,
    strategy: str = AUTO,
    seed: int = 0,
    time_limit: float | None = None,
    workers: int | None = None,
    *,
    by: Cell | Literal["S"] | None = None,
    checkpoint: PathLike | bool | None = True,
    fresh: bool = False,
    executor: Executor | None = None,
    scheduler: str | None = None,
    progress: Callable[[Count], object] | bool | None = None,
) -> Count:
    """Count the squares, and with `by` the squares for each number in that 0-based cell, or each line sum.

    `checkpoint` is a file that stays, True for the default one that long counts keep until they end, or
    False. Parts run on `executor`, on the Dask `scheduler` at that address, or else on threads here.
    `progress` is True for a bar, or a function that is called many times a second with the count so far.
    """
    _check_arguments(executor, scheduler, progress)
    counting = Counting(as_problem(problem), strategy, Run(seed, workers, time_limit), by)
    store = None
    if checkpoint is not None and checkpoint is not False:
        store = Checkpoint(None if checkpoint is True else checkpoint, fresh)

    def work() -> None:
        with ExitStack() as stack:
            elsewhere = executor if scheduler is None else stack.enter_context(dask_executor(scheduler))
            counting.count(store, elsewhere)

    def tick() -> None:
        if callable(progress):
            progress(counting.snapshot("running"))
        elif progress:
            show(*progress_of(counting.snapshot("running")))

    with text_bar() as show:
        try:
            interrupted = supervise(work, counting.run, tick).interrupted
        finally:
            if store:  # here, since a stopped count's thread may still be compiling or planning
                store.close(counting.complete)
        result = counting.snapshot("interrupted" if interrupted else "time limit")
        if progress is True:
            show(*progress_of(result))
    if interrupted:
        raise Interrupted(result)
    return result


def _check_arguments(executor: object, scheduler: object, progress: object) -> None:
    if executor is not None and scheduler is not None:
        raise InputError("give `executor` or `scheduler`, not both")
    if executor is not None and not hasattr(executor, "submit"):
        raise InputError(f"`executor` must be a concurrent.futures.Executor, not {quoted(executor)}")
    if not isinstance(scheduler, str | None):
        raise InputError(f"`scheduler` must be an address such as tcp://host:8786, not {quoted(scheduler)}")
    check_progress(progress)


def progress_of(count: Count) -> tuple[float | None, str]:
    return progress_line(count.parts_done, count.parts, count.squares, count.cpu_seconds, count.seconds_left)


def progress_line(
    done: int, parts: int, squares: int, cpu: float, left: float | None
) -> tuple[float | None, str]:
    """The fraction of a job that is done, if it has been split, and a line about it."""
    words = [f"{squares:,} squares", f"CPU {duration(cpu)}"]
    if left is not None:
        words.append(f"{duration(left)} left")
    if not parts:
        return None, " · ".join(words)
    return done / parts, " · ".join([f"{done:,} of {parts:,} parts", *words])


def _tallied(by: object, problem: Problem) -> int | None:
    """What an enumeration is to count by: a cell's index, or its mark for the line sum."""
    if by is None:
        return None
    if not isinstance(by, str):
        return cell_index(by, problem.order, "the cell to count by")
    if by.strip().upper() != "S":
        raise InputError(f'`by` must be a (row, column) pair or "S", not {quoted(by)}')
    if not problem.has_line_sum:
        raise InputError("this problem has no line sum to count by")
    return LINE_SUM


class Counting:
    """A count under way. One thread does it, and another may look at it."""

    def __init__(self, problem: Problem, strategy: str, run: Run, by: object = None) -> None:
        self._cpu_start, self._cpu, self._cpu_due = cpu_seconds(), 0.0, 0.0
        self.by = _tallied(by, problem)
        self._asked, self._bounded = problem, bounded(problem)
        self.problem = self._bounded.scaled()
        self.strategy, self.run = strategy, run
        self.ledger: Ledger | None = None
        self.enumeration: Enumeration | None = None
        self.only_square: Square | None = None  # if a shortcut has found it
        self._reason: str | None = None
        self._resumed = self._resumed_squares = 0
        self._lock = threading.Lock()

    @property
    def complete(self) -> bool:
        return self.ledger is not None and self.ledger.done == self.ledger.parts

    def count(self, store: Checkpoint | None = None, elsewhere: Executor | None = None) -> None:
        """Do the count, until it is complete or the run is stopped."""
        if choice := self.plan(store):
            if self.hopeless and elsewhere is None and self.run.time_limit == math.inf:
                self.refuse_unless_none(choice, "give `time_limit` or `scheduler` to start anyway")
            else:
                self.run_parts(store, elsewhere)

    def plan(self, store: Checkpoint | None = None) -> Choice | None:
        """Choose the strategy and split the problem. None if a shortcut has completed the count."""
        if answer := shortcut(self._asked, self._bounded, "count", self.strategy):
            self._settle(answer)
            return None
        choice = choose(self.problem, "count", self.strategy)
        if store:
            by_auto = parse_strategy(self.strategy)[0] == AUTO
            # The strategy that began a count finishes it, whatever `auto` would choose today.
            begun_by = store.open(self.problem, self.by, choice.strategy, by_auto)
            if begun_by != choice.strategy:
                choice = choose(self.problem, "count", begun_by)
        self.strategy, start = choice.strategy, self.run.seconds
        self.enumeration = choice.engine.counting(self.problem, self.by, store.layout if store else None)
        self.run.stats["build_seconds"] = self.run.seconds - start
        return choice

    def _settle(self, answer: Solution) -> None:
        ledger = Ledger(0, self.run)
        if (square := answer.square) is not None:  # the only square is kept by every symmetry
            ledger.tally = Tally(1, len(turned_grids(self.problem)))
            if self.by is not None:
                number = line_sum_of(self.problem, square) if self.by == LINE_SUM else square.flat[self.by]
                ledger.tally.by[int(number or 0)] = 1
        self.strategy, self._reason, self.only_square = answer.strategy, answer.reason, square
        self.ledger = ledger

    @property
    def hopeless(self) -> bool:
        return self.enumeration is not None and self.enumeration.cpu_seconds > HOPELESS

    def refuse_unless_none(self, choice: Choice, advice: str) -> None:
        """A count that looks hopeless may still be of a problem that is quickly shown to have no square."""
        with self.run.limited(_LAST_TRY) as attempt:
            answer = supervise(lambda: choice.engine.solve(self.problem, attempt), attempt).value
        if answer and answer.status == "impossible":
            self._settle(Solution("impossible", strategy=choice.strategy))
            return
        assert self.enumeration
        years = f"{self.enumeration.cpu_seconds / HOPELESS:.0e}"
        raise LimitError(
            f"this count cannot finish: {choice.strategy} would need roughly {years} CPU-years or more. "
            f"Use `cpmagic.estimate` for an approximate count, or {advice}"
        )

    def run_parts(self, store: Checkpoint | None = None, elsewhere: Executor | None = None) -> None:
        run, enumeration = self.run, self.enumeration
        assert enumeration
        ledger = Ledger(enumeration.parts, run)
        ledger.stats["build_seconds"] = run.stats["build_seconds"]
        for result in store.resume(enumeration.layout, enumeration.parts) if store else ():
            ledger.add(result, resumed=True)
        self.ledger, self._resumed, self._resumed_squares = ledger, ledger.done, ledger.tally.squares
        if store and ledger.done:
            log.info("Resuming from %s: %d of %d parts are done.", store.path, ledger.done, ledger.parts)
        with ExitStack() as stack:
            submit = self._submitter(enumeration, elsewhere, stack)
            bundle = 1 if elsewhere is None else _BUNDLE
            try:
                for results in feed(submit, ledger.waiting(), ledger.parts - ledger.done, bundle, run):
                    self._record(ledger, results, store)
            except (BrokenExecutor, CancelledError, ConnectionError) as error:
                raise CpmagicError(
                    f"the workers were lost before the count ended ({type(error).__name__})"
                ) from error
            finally:
                if not self.complete:
                    run.stop()

    def _submitter(self, enumeration: Enumeration, elsewhere: Executor | None, stack: ExitStack) -> Submit:
        run = self.run
        if elsewhere is not None:
            job = Job.of(enumeration, self.strategy, "count", self.by)
            return lambda parts: elsewhere.submit(count_parts_elsewhere, job, parts, run.seed, run.remaining)
        local = stack.enter_context(parallel(enumeration, self.strategy, "count", run.workers, self.by))
        threads = ThreadPoolExecutor(run.workers)
        stack.callback(threads.shutdown, wait=False)
        return lambda parts: threads.submit(lambda: [count_part(local, part, self.by, run) for part in parts])

    def _record(self, ledger: Ledger, results: list[PartResult], store: Checkpoint | None) -> None:
        with self._lock:
            for result in results:
                ledger.add(result)
                if store and result.finished:
                    store.add(result)
        if store and not self.complete:
            store.save()

    def snapshot(self, unless_complete: Ending) -> Count:
        symmetries = len(turned_grids(self.problem))
        if unless_complete != "running" or self.run.seconds >= self._cpu_due:
            self._cpu, self._cpu_due = cpu_seconds() - self._cpu_start, self.run.seconds + _CPU_PAUSE
        with self._lock:
            ledger = self.ledger or Ledger(0, self.run)
            return Count(
                ended="finished" if self.complete else unless_complete,
                squares=ledger.tally.squares,
                classes=-(-ledger.tally.fixed // symmetries),  # Burnside's lemma, rounded up while partial
                symmetries=symmetries,
                strategy=self.strategy,
                seconds=self.run.seconds,
                cpu_seconds=self._cpu + ledger.cpu_seconds_elsewhere(),
                by=None if self.by is None else self._in_users_numbers(ledger.tally.by),
                resumed=self._resumed,
                parts=ledger.parts,
                parts_done=ledger.done,
                projection=ledger.projection(),
                squares_per_second=(ledger.tally.squares - self._resumed_squares) / self.run.seconds,
                seconds_left=ledger.seconds_left(),
                reason=self._reason,
                stats=dict(ledger.stats),
            )

    def _in_users_numbers(self, by: Mapping[int, int]) -> dict[Number, int]:
        scale = self._bounded.scale
        return {key if scale == 1 else Fraction(key, scale): by[key] for key in sorted(by)}
