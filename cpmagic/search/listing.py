"""Streaming verified squares from searches that run only as far ahead as the reader."""

import queue
import threading
from collections.abc import Generator, Iterator
from concurrent.futures import Future, wait
from contextlib import closing, suppress

import numpy as np

from cpmagic.engines import AUTO, Task, parse_strategy
from cpmagic.engines.enumeration import Enumeration
from cpmagic.numbers import whole
from cpmagic.problem import Problem, as_problem
from cpmagic.result import Batch, Solution, Square, Tally
from cpmagic.search.choice import Choice, choose
from cpmagic.search.counting import progress_line, progress_of
from cpmagic.search.drawing import Drawing
from cpmagic.search.finite import bounded
from cpmagic.search.ledger import Ledger, PartResult
from cpmagic.search.processes import parallel
from cpmagic.search.sampling import MAX_SAMPLE, Sampler
from cpmagic.search.shortcuts import shortcut
from cpmagic.support.errors import InputError, LimitError, TimeLimitError
from cpmagic.support.programs import cpu_seconds
from cpmagic.support.progress import Show, check_progress, text_bar
from cpmagic.support.run import GRACE, TICK, Run, Stopped, in_background
from cpmagic.verify import verified

# These find one square far sooner than their enumerations do. From this order and this much work on,
# they first draw squares one at a time.
_DRAWING = (AUTO, "cpsat", "cp", "sat", "minizinc")
_DRAWN_ORDER, _DRAWN_SECONDS = 7, 1e7
_SAMPLE_BATCH = 2**14
_REPORT_SECONDS = 0.25


def _how_many(value: object, name: str) -> int | None:
    if value is None:
        return None
    if (number := whole(value, f"`{name}`")) < 0:
        raise InputError(f"`{name}` must be 0 or more, not {number}")
    return number


class Listing:
    """A problem's squares, or the least of each class, to be read once in batches (squares, cells).

    With several workers the order varies from run to run. A `sample` depends on the seed alone.
    `progress` is True for a bar, or a function that gets the fraction done, if it is known, and a line of text.
    """

    def __init__(
        self,
        problem: Problem | int,
        strategy: str = AUTO,
        seed: int = 0,
        time_limit: float | None = None,
        workers: int | None = None,
        *,
        classes: bool = False,
        limit: int | None = None,
        sample: int | None = None,
        progress: Show | bool | None = None,
    ) -> None:
        self.classes = classes
        self.limit, self.sample = _how_many(limit, "limit"), _how_many(sample, "sample")
        if self.sample is not None and self.sample > MAX_SAMPLE:
            raise LimitError(f"a sample of {self.sample:,} is past the limit of {MAX_SAMPLE:,}")
        check_progress(progress)
        self._progress, self._report_due, self._cpu_start = progress, 0.0, cpu_seconds()
        self.run = Run(seed, workers, time_limit)
        self.problem = as_problem(problem)
        self.bounded = bounded(self.problem)
        self._finite = self.bounded.scaled()
        task: Task = "list" if sample is None else "count"
        self._plan = shortcut(self.problem, self.bounded, task, strategy) or choose(
            self._finite, task, strategy
        )
        # Why there is no square, where that is known without a search.
        self.reason = self._plan.reason if isinstance(self._plan, Solution) else None
        self._may_draw = parse_strategy(strategy)[0] in _DRAWING and self.problem.order >= _DRAWN_ORDER
        self._drawing = Drawing(self._finite, strategy)
        self._sampler = None
        if sample is not None and isinstance(self._plan, Choice):
            self._sampler = Sampler(self._finite, strategy, self.run)
        self._ran: dict[str, None] = {}
        self._ledger, self._lock = Ledger(0, self.run), threading.Lock()
        self._halted = False
        self.listed = 0
        self.complete = False  # whether every square has been read, or the whole sample
        self._found: queue.Queue[Batch | None] = queue.Queue(2 * self.run.workers)

    @property
    def strategy(self) -> str:
        """What has found the squares so far. Only a listing that cannot finish may name several."""
        return "+".join(self._ran) or self._plan.strategy

    @property
    def population(self) -> int | None:
        """How many squares or classes a sample was drawn from."""
        return self._sampler.population if self._sampler and self.complete else None

    def batches(self) -> Generator[Batch, None, None]:
        """Closing the generator stops the search. Raises `TimeLimitError` at the time limit."""
        with closing(self.scaled_batches()) as batches:
            for batch in batches:
                yield self.bounded.unscaled(batch)

    def scaled_batches(self) -> Generator[Batch, None, None]:
        """The same in whole numbers: each is `bounded.scale` times the user's."""
        search = in_background(self._search)
        search.add_done_callback(lambda _: self._wake_reader())
        try:
            with text_bar() as bar:
                show = bar if self._progress is True else self._progress or None
                while self.listed != self.limit and (batch := self._take(search, show)) is not None:
                    batch = batch[: None if self.limit is None else self.limit - self.listed]
                    self.listed += len(batch)
                    yield batch
                if show and not self._halted:
                    show(1.0, f"{self.listed:,} squares")
        finally:
            self.run.stop()
            wait([search], GRACE)

    def stop(self) -> None:
        """From another thread: let the batches end soon, without an error."""
        self._halted = True

    def _take(self, search: Future[bool], show: Show | None) -> Batch | None:
        """The next batch, or None after the last."""
        while not self._halted:
            if show and self.run.seconds >= self._report_due:
                self._report_due = self.run.seconds + _REPORT_SECONDS
                show(*self._so_far())
            ended = search.done()
            with suppress(queue.Empty):
                if (batch := self._found.get(not ended, TICK)) is not None:
                    return batch
                continue
            if ended and search.result():
                self.complete = True
                break
            if ended or not self.run.remaining:
                raise TimeLimitError(
                    f"the time limit was reached after {self.listed:,} squares; there may be more"
                )
        return None

    def _so_far(self) -> tuple[float | None, str]:
        if self._sampler and self._sampler.counting.complete:
            return None, "counted; fetching the sample"
        if self._sampler:
            return progress_of(self._sampler.counting.snapshot("running"))
        with self._lock:
            ledger, cpu = self._ledger, cpu_seconds() - self._cpu_start
            left = None if self.limit else ledger.seconds_left()
            return progress_line(ledger.done, ledger.parts, self.listed, cpu, left)

    def _wake_reader(self) -> None:
        """Never waits: a search that is already over calls this on the reader's own thread."""
        with suppress(queue.Full):
            self._found.put_nowait(None)

    def _put(self, batch: Batch, source: str) -> None:
        verified(self._finite, batch, source)
        self._ran[source] = None
        while len(batch):
            if self.run.stopped:
                raise Stopped
            with suppress(queue.Full):
                self._found.put(batch, timeout=TICK)
                return

    def _search(self) -> bool:
        """Returns whether every square was handed over."""
        # The reader may be too busy to watch the clock.
        with self.run.watching_clock(), suppress(Stopped):
            if isinstance(self._plan, Solution):
                if self._plan.square is not None and self.sample != 0:
                    self._put(self._plan.square.reshape(1, -1), self._plan.strategy)
            elif self._sampler:
                self._draw_sample(self._sampler)
            else:
                return self._enumerate(self._plan)
            return True
        return False

    def _draw_sample(self, sampler: Sampler) -> None:
        drawn = sampler.draw(self.sample or 0, self.classes)
        for start in range(0, len(drawn), _SAMPLE_BATCH):
            self._put(drawn[start : start + _SAMPLE_BATCH], sampler.counting.strategy)

    def _enumerate(self, choice: Choice) -> bool:
        run, strategy = self.run, choice.strategy
        enumeration = choice.engine.enumeration(self._finite)
        if self._may_draw and enumeration.cpu_seconds > _DRAWN_SECONDS:
            for source, images in self._drawing.classes(run):
                self._put(images[:1] if self.classes else images, source)
            if run.stopped or self._drawing.impossible:
                return self._drawing.impossible
        with parallel(enumeration, strategy, "list", run.workers) as shared:
            self._ledger = Ledger(shared.parts, run)
            # They come shuffled: the first in order are the extreme ones, and often empty.
            parts = self._ledger.waiting()
            threads = [
                in_background(lambda: self._drain(shared, parts, strategy)) for _ in range(run.workers)
            ]
            wait(threads)
        return all([thread.result() for thread in threads])  # noqa: C419 - any thread's error comes first

    def _drain(self, enumeration: Enumeration, parts: Iterator[int], strategy: str) -> bool:
        def emit(batch: Batch) -> None:
            self._put(self._drawing.unseen(batch), strategy)

        try:
            for part in parts:
                start = self.run.seconds
                if not enumeration.squares(part, self.run.share(), emit, self.classes):
                    return False
                with self._lock:
                    self._ledger.add(PartResult(part, Tally(), self.run.seconds - start))
        except Stopped:
            return False
        except BaseException:
            self.run.stop()
            raise
        return True


def squares(
    problem: Problem | int,
    strategy: str = AUTO,
    seed: int = 0,
    time_limit: float | None = None,
    workers: int | None = None,
    *,
    classes: bool = False,
    limit: int | None = None,
    sample: int | None = None,
    progress: Show | bool | None = None,
) -> Generator[Square, None, None]:
    """Every square, or with `classes` the least of each class, lazily. Leaving the loop stops the search.

    With `sample`, that many different ones, drawn uniformly.
    """
    listing = Listing(
        problem,
        strategy,
        seed,
        time_limit,
        workers,
        classes=classes,
        limit=limit,
        sample=sample,
        progress=progress,
    )
    n = listing.problem.order

    def one_by_one() -> Generator[Square, None, None]:
        with closing(listing.scaled_batches()) as batches:
            for batch in batches:
                yield from listing.bounded.unscaled(batch.astype(np.int64)).reshape(-1, n, n)

    return one_by_one()
