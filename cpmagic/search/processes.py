"""Searching in worker processes, for solvers that hold the GIL."""

import itertools
import queue
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from cpmagic.engines import Task, make_engine
from cpmagic.engines.enumeration import Emit, Enumeration
from cpmagic.result import Tally
from cpmagic.search.job import Job
from cpmagic.support.errors import CpmagicError
from cpmagic.support.run import Run, in_background
from cpmagic.support.worker import Channel, Worker

_WORTH_PROCESSES = 1.5  # CPU seconds, against a worker's start-up
_PATIENCE = 15  # hundredths of a second that a stopped worker gets to hand in what it has


def _serve(channel: Channel) -> None:
    """A worker's loop. It answers each request with any batches, then (result, statistics) or an error.

    None in place of a request stops the one under way.
    """

    def answer(run: Run, job: Job, part: int, method: str, arguments: dict[str, Any]) -> None:
        try:
            streaming = {} if method == "count" else {"emit": channel.send}
            result = getattr(job.enumeration(), method)(part, run, **streaming, **arguments)
            run.stats.pop("first_seconds", None)  # by this process's clock
            channel.send((result, dict(run.stats)))
        except Exception as error:
            channel.send(error)

    run = Run()
    while True:
        if (request := channel.receive()) is None:
            run.stop()
        else:
            run = Run(request[0], 1)
            in_background(partial(answer, run, *request[1:]))


class _InWorkers(Enumeration):
    """Stands in for an enumeration. Each thread that runs a part borrows a worker."""

    def __init__(self, inner: Enumeration, job: Job) -> None:
        super().__init__(inner.group, inner.parts, inner.layout, inner.cpu_seconds)
        self._job = job
        self._idle: queue.SimpleQueue[Worker] = queue.SimpleQueue()
        self.workers: list[Worker] = []

    def _borrow(self) -> Worker:
        with suppress(queue.Empty):
            return self._idle.get_nowait()
        worker = Worker(_serve)
        self.workers.append(worker)
        return worker

    def _ask(self, run: Run, emit: Emit, part: int, method: str, **arguments: Any) -> Any:
        """What the method gives in a worker; None if it was stopped before it could say."""
        if run.stopped:
            return None
        worker, calls = self._borrow(), itertools.count()

        def halt() -> None:
            if (call := next(calls)) == 0:
                worker.send(None)
            elif call > _PATIENCE:
                worker.kill()

        worker.send((run.seed, self._job, part, method, arguments))
        try:
            with run.on_stop(halt):
                while not isinstance(reply := worker.receive(), tuple | Exception):
                    emit(reply)
        except EOFError as error:
            if run.stopped:
                return None
            raise CpmagicError(f"a worker process ended {worker.ending()}") from error
        if isinstance(reply, Exception):
            raise reply
        self._idle.put(worker)
        result, stats = reply
        run.stats.update(stats)
        return result

    def search(self, part: int, run: Run, emit: Emit) -> bool:
        return bool(self._ask(run, emit, part, "search"))

    def squares(self, part: int, run: Run, emit: Emit, classes: bool) -> bool:
        return bool(self._ask(run, emit, part, "squares", classes=classes))

    def count(self, part: int, run: Run, by: int | None) -> tuple[Tally, bool]:
        return self._ask(run, len, part, "count", by=by) or (Tally(), False)


@contextmanager
def parallel(
    enumeration: Enumeration, strategy: str, task: Task, workers: int, by: int | None = None
) -> Iterator[Enumeration]:
    """The enumeration in a form whose parts run side by side when threads call them."""
    worthwhile = min(workers, enumeration.parts) > 1 and enumeration.cpu_seconds >= _WORTH_PROCESSES
    if not (enumeration.holds_gil and worthwhile):
        yield enumeration
        return
    make_engine(strategy).warm_up(enumeration.problem, task)  # compile once, not once a worker
    stand_in = _InWorkers(enumeration, Job.of(enumeration, strategy, task, by))
    try:
        yield stand_in
    finally:
        for worker in stand_in.workers:
            worker.close()
