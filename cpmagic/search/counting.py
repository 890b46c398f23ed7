"""Exact counts: split, run the parts here or on an executor, keep a checkpoint, add up."""

import logging
import math
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, CancelledError, Executor, ThreadPoolExecutor
from contextlib import ExitStack

from cpmagic.analysis.arithmetic import contradiction
from cpmagic.analysis.symmetry import turned_grids
from cpmagic.engines import AUTO
from cpmagic.engines.enumeration import Enumeration
from cpmagic.problem import Cell, Problem, as_problem, cell_index
from cpmagic.result import Count, Ending
from cpmagic.search.checkpoint import Checkpoint
from cpmagic.search.choice import ARITHMETIC, Choice, choose, settled_by_arithmetic
from cpmagic.search.cluster import dask_executor
from cpmagic.search.feeding import Submit, feed
from cpmagic.search.job import Job, count_part, count_parts_elsewhere
from cpmagic.search.ledger import Ledger, PartResult
from cpmagic.search.processes import parallel
from cpmagic.support.errors import CpmagicError, InputError, Interrupted, LimitError
from cpmagic.support.files import PathLike
from cpmagic.support.run import Run, supervise

log = logging.getLogger("cpmagic")

HOPELESS = 3e7  # CPU seconds: a year
_BUNDLE = 6  # parts in one of an executor's tasks, since Dask spends 10 ms on each task
_LAST_TRY = 1.0  # seconds for a hopeless count to turn out to be zero


def count(
    problem: Problem | int,
    strategy: str = AUTO,
    seed: int = 0,
    time_limit: float | None = None,
    workers: int | None = None,
    *,
    by: Cell | None = None,
    checkpoint: PathLike | bool | None = True,
    fresh: bool = False,
    executor: Executor | None = None,
    scheduler: str | None = None,
    progress: Callable[[Count], object] | None = None,
) -> Count:
    """Count the squares, and with `by` the squares for each number in that 0-based cell.

    `checkpoint` is a file that stays, True for the default one that long counts keep until they end, or
    False. Parts run on `executor`, on the Dask `scheduler` at that address, or else on threads here.
    `progress` is called many times a second with the count so far.
    """
    problem = as_problem(problem)
    if executor is not None and scheduler is not None:
        raise InputError("give an executor or a scheduler, not both")
    cell = None if by is None else cell_index(by, problem.order, "the cell to count by")
    counter = _Counter(problem, strategy, cell, Run(seed, workers, time_limit))
    store = None if checkpoint in (None, False) else Checkpoint(None if checkpoint is True else checkpoint)
    if reason := settled_by_arithmetic(problem, "count", strategy):
        counter.strategy, counter.ledger = ARITHMETIC, Ledger(0, 0)
        return counter.snapshot("finished", reason)

    def work() -> None:
        with ExitStack() as stack:
            choice = choose(problem, "count", strategy)
            counter.strategy = choice.strategy
            elsewhere = executor if scheduler is None else stack.enter_context(dask_executor(scheduler))
            if store:
                store.open({"problem": problem.to_dict(), "strategy": choice.strategy, "by": cell}, fresh)
            counter.count(choice, store, elsewhere, stack)

    tick = (lambda: progress(counter.snapshot("running"))) if progress else None
    try:
        interrupted = supervise(work, counter.run, tick).interrupted
    finally:
        if store:  # here, since a stopped count's thread may still be compiling or planning
            store.close(counter.complete)
    if interrupted:
        raise Interrupted(counter.snapshot("interrupted"))
    return counter.snapshot("time limit", contradiction(problem))


class _Counter:
    """A count under way. One thread does it, and another may look at it."""

    def __init__(self, problem: Problem, strategy: str, by: int | None, run: Run) -> None:
        self.problem, self.by, self.run = problem, by, run
        self.strategy = strategy
        self.ledger: Ledger | None = None
        self._resumed = self._resumed_squares = 0
        self._pace: tuple[float, int] | None = None  # the clock and the parts done when the first came in
        self._lock = threading.Lock()

    @property
    def complete(self) -> bool:
        return self.ledger is not None and self.ledger.done == self.ledger.parts

    def count(
        self, choice: Choice, store: Checkpoint | None, elsewhere: Executor | None, stack: ExitStack
    ) -> None:
        run = self.run
        start = run.seconds
        enumeration = choice.engine.enumeration(self.problem, store.layout if store else None)
        if enumeration.cpu_seconds > HOPELESS and elsewhere is None and run.time_limit == math.inf:
            self._refuse_unless_none(choice, enumeration)
            return
        ledger = Ledger(enumeration.parts, run.seed)
        ledger.stats["build_seconds"] = run.seconds - start
        for result in store.resume(enumeration.layout, enumeration.parts) if store else ():
            ledger.add(result, resumed=True)
        self.ledger, self._resumed, self._resumed_squares = ledger, ledger.done, ledger.tally.squares
        if store and ledger.done:
            log.info("Resuming from %s: %d of %d parts are done.", store.path, ledger.done, ledger.parts)
        submit, bundle = self._submitter(enumeration, elsewhere, stack), 1 if elsewhere is None else _BUNDLE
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

    def _refuse_unless_none(self, choice: Choice, enumeration: Enumeration) -> None:
        with self.run.limited(_LAST_TRY) as attempt:
            answer = supervise(lambda: choice.engine.solve(self.problem, attempt), attempt).value
        if answer and answer.status == "impossible":
            self.ledger = Ledger(0, 0)
            return
        years = f"{enumeration.cpu_seconds / HOPELESS:.0e}"
        raise LimitError(
            f"this count cannot finish: {choice.strategy} would need roughly {years} CPU-years or more. "
            "Use cpmagic estimate for an approximate count, or give --time-limit or --scheduler to start anyway"
        )

    def _submitter(self, enumeration: Enumeration, elsewhere: Executor | None, stack: ExitStack) -> Submit:
        run = self.run
        if elsewhere is not None:
            job = Job.of(enumeration, self.strategy)
            return lambda parts: elsewhere.submit(
                count_parts_elsewhere, job, parts, self.by, run.seed, run.remaining
            )
        local = stack.enter_context(parallel(enumeration, self.strategy, "count", run.workers))
        threads = ThreadPoolExecutor(run.workers)
        stack.callback(threads.shutdown, wait=False)
        return lambda parts: threads.submit(lambda: [count_part(local, part, self.by, run) for part in parts])

    def _record(self, ledger: Ledger, results: list[PartResult], store: Checkpoint | None) -> None:
        with self._lock:
            for result in results:
                ledger.add(result)
                if store and result.finished:
                    store.add(result)
            if results and not self._pace:
                self._pace = self.run.seconds, ledger.done
        if store and not self.complete:
            store.save()

    def snapshot(self, unless_complete: Ending, reason: str | None = None) -> Count:
        symmetries = len(turned_grids(self.problem))
        with self._lock:
            ledger = self.ledger or Ledger(0, 0)
            left = None
            if self._pace and not self.complete and ledger.done >= self._pace[1] + 5:
                each = (self.run.seconds - self._pace[0]) / (ledger.done - self._pace[1])
                left = each * (ledger.parts - ledger.done)
            return Count(
                ended="finished" if self.complete else unless_complete,
                squares=ledger.tally.squares,
                classes=-(-ledger.tally.fixed // symmetries),  # Burnside's lemma, rounded up while partial
                symmetries=symmetries,
                strategy=self.strategy,
                seconds=self.run.seconds,
                by=None if self.by is None else dict(sorted(ledger.tally.by.items())),
                resumed=self._resumed,
                parts=ledger.parts,
                parts_done=ledger.done,
                projection=ledger.projection(),
                squares_per_second=(ledger.tally.squares - self._resumed_squares) / self.run.seconds,
                seconds_left=left,
                reason=reason,
                stats=dict(ledger.stats),
            )
