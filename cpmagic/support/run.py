"""Cooperative interruption: what a search may use, and the way to stop it."""

import math
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import AbstractContextManager, contextmanager
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from cpmagic.support.compiling import COMPILER
from cpmagic.support.cores import usable_cores
from cpmagic.support.errors import InputError, LimitError, quoted

T = TypeVar("T")

MAX_WORKERS = 1024
TICK = 0.05  # how often a waiting thread looks up
GRACE = 0.5  # how long a stopped search may take to hand in what it has


class Stopped(Exception):
    """Unwinds work whose run has been stopped."""


class Run:
    """One search's seed, workers and stop signal, and the statistics that it gathers.

    Python code polls `stopped`, compiled code polls `flag[0]`, and a solver that must be told
    uses `on_stop`. Its clock stands still while a kernel compiles.
    """

    def __init__(self, seed: int = 0, workers: int | None = None, time_limit: float | None = None) -> None:
        if not isinstance(seed, int | np.integer) or not 0 <= seed < 2**31:
            raise InputError(f"`seed` must be a whole number from 0 to {2**31 - 1}, not {quoted(seed)}")
        if workers is not None and (not isinstance(workers, int | np.integer) or workers < 1):
            raise InputError(f"`workers` must be a whole number, 1 or more, not {quoted(workers)}")
        if workers is not None and workers > MAX_WORKERS:
            raise LimitError(f"{workers} workers is past the limit of {MAX_WORKERS}")
        if time_limit is not None and not (
            isinstance(time_limit, int | float | np.number) and time_limit > 0
        ):
            raise InputError(f"`time_limit` must be a positive number of seconds, not {quoted(time_limit)}")
        self.seed = int(seed)
        self.workers = int(workers or usable_cores())
        self.time_limit = math.inf if time_limit is None else float(time_limit)
        self.flag = np.zeros(1, np.uint8)
        self.stats: dict[str, float] = defaultdict(int)  # add to it: parts and sub-runs share it
        self._start = COMPILER.clock()

    @property
    def seconds(self) -> float:
        """Never 0, since rates divide by it and another thread's compile may be holding the clock."""
        return max(COMPILER.clock() - self._start, 1e-9)

    @property
    def remaining(self) -> float:
        return max(0.0, self.time_limit - self.seconds)

    @property
    def stopped(self) -> bool:
        if not self.remaining:
            self.stop()
        return bool(self.flag[0])

    def stop(self) -> None:
        self.flag[0] = 1

    @contextmanager
    def on_stop(self, interrupt: Callable[[], object]) -> Iterator[None]:
        """Once stopped, call `interrupt` until the block ends: solvers forget a call made too early."""
        done = threading.Event()

        def watch() -> None:
            while not done.wait(TICK / 5):
                if self.stopped:
                    interrupt()

        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        try:
            yield
        finally:
            done.set()
            watcher.join()

    def watching_clock(self) -> AbstractContextManager[None]:
        """Raise the flag at the time limit even if nobody asks: compiled code sees only the flag."""
        return self.on_stop(self.stop)

    def share(self) -> "Run":
        """A single-worker view with the same stop signal and statistics of its own."""
        view = Run(self.seed, 1)
        view.flag, view.time_limit, view._start = self.flag, self.time_limit, self._start
        return view

    @contextmanager
    def limited(self, seconds: float, workers: int | None = None, seed: int | None = None) -> Iterator["Run"]:
        """A run within this one, which also stops after `seconds` or by its own `stop`."""
        inner = Run(self.seed if seed is None else seed, workers or self.workers)
        inner.time_limit, inner.stats = min(seconds, self.remaining), self.stats
        with self.on_stop(inner.stop), inner.watching_clock():
            yield inner


class Supervised(NamedTuple, Generic[T]):
    """What `supervise` saw. `value` is None if the work was stopped and did not answer in time."""

    value: T | None
    interrupted: bool


def in_background(work: Callable[[], T]) -> Future[T]:
    """Start `work` on a thread that never keeps the process alive."""
    future: Future[T] = Future()

    def target() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=target, daemon=True).start()
    return future


def supervise(work: Callable[[], T], run: Run, tick: Callable[[], object] | None = None) -> Supervised[T]:
    """Do `work` on another thread, so that this one can honour the time limit and Ctrl-C."""
    future = in_background(work)
    interrupted = False
    try:
        while run.remaining and not wait([future], min(TICK, run.remaining)).done:
            if tick:
                tick()
    except KeyboardInterrupt:
        interrupted = True
    finally:
        if not future.done():
            run.stop()
    finished = wait([future], GRACE).done
    return Supervised(future.result() if finished else None, interrupted)
