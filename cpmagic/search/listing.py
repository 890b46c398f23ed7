"""Streaming verified squares from searches that run only as far ahead as the reader."""

import queue
from collections.abc import Generator, Iterator
from concurrent.futures import Future, wait
from contextlib import ExitStack, closing, suppress

import numpy as np

from cpmagic.engines import AUTO, parse_strategy
from cpmagic.engines.enumeration import Enumeration
from cpmagic.numbers import whole
from cpmagic.problem import Problem, as_problem
from cpmagic.result import Batch, Square
from cpmagic.search.choice import ARITHMETIC, choose, settled_by_arithmetic
from cpmagic.search.drawing import Drawing
from cpmagic.search.processes import parallel
from cpmagic.support.errors import InputError, TimeLimitError
from cpmagic.support.run import GRACE, TICK, Run, in_background
from cpmagic.verify import verified

# From this order and this much work on, `auto` first draws squares one at a time.
_DRAWN_ORDER, _DRAWN_SECONDS = 7, 1e7


class Listing:
    """A problem's squares, or the least of each class, to be read once in batches (squares, cells).

    With several workers the order varies from run to run.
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
    ) -> None:
        if limit is not None and (limit := whole(limit, "the limit")) < 0:
            raise InputError(f"the limit must be 0 or more, not {limit}")
        self.problem, self.classes, self.limit = as_problem(problem), classes, limit
        self.run = Run(seed, workers, time_limit)
        impossible = settled_by_arithmetic(self.problem, "list", strategy)
        self._choice = None if impossible else choose(self.problem, "list", strategy)
        self._may_draw = parse_strategy(strategy)[0] == AUTO and self.problem.order >= _DRAWN_ORDER
        self._drawing = Drawing(self.problem)
        self._ran: dict[str, None] = {}
        self.listed = 0
        self.parts = self.parts_done = 0
        self.complete = False
        self._found: queue.Queue[Batch | None] = queue.Queue(2 * self.run.workers)

    @property
    def strategy(self) -> str:
        """What has found the squares so far. Only a listing that cannot finish may name several."""
        return "+".join(self._ran) or (self._choice.strategy if self._choice else ARITHMETIC)

    def batches(self) -> Generator[Batch, None, None]:
        """Closing the generator stops the search. Raises `TimeLimitError` at the time limit."""
        search = in_background(self._search)
        search.add_done_callback(lambda _: self._wake_reader())
        try:
            while self.listed != self.limit and (batch := self._take(search)) is not None:
                batch = batch[: None if self.limit is None else self.limit - self.listed]
                self.listed += len(batch)
                yield batch
        finally:
            self.run.stop()
            wait([search], GRACE)

    def _take(self, search: Future[bool]) -> Batch | None:
        """The next batch, or None after the last."""
        while True:
            ended = search.done()
            with suppress(queue.Empty):
                if (batch := self._found.get(not ended, TICK)) is not None:
                    return batch
                continue
            if ended and search.result():
                self.complete = True
                return None
            if ended or not self.run.remaining:
                raise TimeLimitError(
                    f"the time limit was reached after {self.listed:,} squares; there may be more"
                )

    def _wake_reader(self) -> None:
        """Never waits: a search that is already over calls this on the reader's own thread."""
        with suppress(queue.Full):
            self._found.put_nowait(None)

    def _put(self, batch: Batch, source: str) -> None:
        verified(self.problem, batch, source)
        self._ran[source] = None
        while len(batch):
            if self.run.stopped:
                raise _Stopped
            with suppress(queue.Full):
                self._found.put(batch, timeout=TICK)
                return

    def _search(self) -> bool:
        """Returns whether every square was handed over."""
        if not self._choice:
            return True
        run, strategy = self.run, self._choice.strategy
        with ExitStack() as stack:
            stack.enter_context(run.watching_clock())  # the reader may be too busy to
            enumeration = self._choice.engine.enumeration(self.problem)
            if self._may_draw and enumeration.cpu_seconds > _DRAWN_SECONDS:
                with suppress(_Stopped):
                    for source, images in self._drawing.classes(run):
                        self._put(images[:1] if self.classes else images, source)
                if run.stopped or self._drawing.impossible:
                    return self._drawing.impossible
            enumeration = stack.enter_context(parallel(enumeration, strategy, "list", run.workers))
            self.parts = enumeration.parts
            # Shuffled, because the first parts in order are the extreme ones, and often empty.
            parts = iter(np.random.default_rng(run.seed).permutation(enumeration.parts))
            threads = [
                in_background(lambda: self._drain(enumeration, parts, strategy)) for _ in range(run.workers)
            ]
            wait(threads)
        return all([thread.result() for thread in threads])  # noqa: C419 - any thread's error comes first

    def _drain(self, enumeration: Enumeration, parts: Iterator[np.int64], strategy: str) -> bool:
        def emit(batch: Batch) -> None:
            self._put(self._drawing.unseen(batch), strategy)

        try:
            for part in parts:
                if not enumeration.squares(int(part), self.run.share(), emit, self.classes):
                    return False
                self.parts_done += 1
        except _Stopped:
            return False
        except BaseException:
            self.run.stop()
            raise
        return True


class _Stopped(Exception):
    """Unwinds a search whose squares nobody will read."""


def squares(
    problem: Problem | int,
    strategy: str = AUTO,
    seed: int = 0,
    time_limit: float | None = None,
    workers: int | None = None,
    *,
    classes: bool = False,
    limit: int | None = None,
) -> Generator[Square, None, None]:
    """Every square, or with `classes` the least of each class, lazily. Leaving the loop stops the search."""
    listing = Listing(problem, strategy, seed, time_limit, workers, classes=classes, limit=limit)
    n = listing.problem.order

    def one_by_one() -> Generator[Square, None, None]:
        with closing(listing.batches()) as batches:
            for batch in batches:
                yield from batch.astype(np.int64).reshape(-1, n, n)

    return one_by_one()
