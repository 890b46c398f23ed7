"""Searching in child processes, for solvers that hold the GIL.

The standard pools will not do: they re-run the user's script, cannot stream a part's squares back, and
outlive a killed parent. A child here reads requests from a pipe, and ends when the pipe does.
"""

import itertools
import os
import pickle
import queue
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import IO, Any

from cpmagic.engines import Task, make_engine
from cpmagic.engines.enumeration import Emit, Enumeration
from cpmagic.result import Tally
from cpmagic.search.job import Job
from cpmagic.support.errors import CpmagicError
from cpmagic.support.run import Run, in_background

_WORTH_PROCESSES = 1.5  # CPU seconds, against a child's start-up
_PATIENCE = 15  # hundredths of a second that a stopped child gets to hand in what it has
_CHILD = "import sys; sys.path[:] = sys.argv[1:]; from cpmagic.search.processes import serve; serve()"


def _send(stream: IO[bytes], message: object) -> None:
    pickle.dump(message, stream)
    stream.flush()


def serve() -> None:
    """The child's loop. It answers each request with any batches, then (result, statistics) or an error.

    None in place of a request stops the one under way.
    """
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # a solver's chatter must not get into the replies

    def answer(run: Run, job: Job, part: int, method: str, arguments: dict[str, Any]) -> None:
        try:
            streaming = {} if method == "count" else {"emit": partial(_send, replies)}
            result = getattr(job.enumeration(), method)(part, run, **streaming, **arguments)
            run.stats.pop("first_seconds", None)  # by this process's clock
            _send(replies, (result, dict(run.stats)))
        except Exception as error:
            _send(replies, error)

    run = Run()
    with suppress(EOFError):
        while True:
            if (request := pickle.load(sys.stdin.buffer)) is None:
                run.stop()
            else:
                run = Run(request[0], 1)
                in_background(partial(answer, run, *request[1:]))
    os._exit(0)


class _InChildren(Enumeration):
    """Stands in for an enumeration. Each thread that runs a part borrows a child."""

    def __init__(self, inner: Enumeration, job: Job) -> None:
        super().__init__(inner.group, inner.parts, inner.layout, inner.cpu_seconds)
        self._job = job
        self._idle: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self.children: list[subprocess.Popen[bytes]] = []

    def _borrow(self) -> Any:
        with suppress(queue.Empty):
            return self._idle.get_nowait()
        command, pipe = [sys.executable, "-c", _CHILD, *sys.path], subprocess.PIPE
        child = subprocess.Popen(command, stdin=pipe, stdout=pipe, start_new_session=True)
        self.children.append(child)
        return child

    def _ask(self, run: Run, emit: Emit, part: int, method: str, **arguments: Any) -> Any:
        """What the method gives in a child; None if it was stopped before it could say."""
        if run.stopped:
            return None
        child, calls = self._borrow(), itertools.count()

        def halt() -> None:
            if (call := next(calls)) == 0:
                with suppress(OSError, ValueError):
                    _send(child.stdin, None)
            elif call > _PATIENCE:
                child.kill()

        try:
            _send(child.stdin, (run.seed, self._job, part, method, arguments))
            with run.on_stop(halt):
                while not isinstance(reply := pickle.load(child.stdout), tuple | Exception):
                    emit(reply)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError) as error:
            if run.stopped:
                return None
            child.kill()
            raise CpmagicError(f"a worker process died with exit code {child.wait()}") from error
        if isinstance(reply, Exception):
            raise reply
        self._idle.put(child)
        run.stats.update(reply[1])
        return reply[0]

    def search(self, part: int, run: Run, emit: Emit) -> bool:
        return bool(self._ask(run, emit, part, "search"))

    def squares(self, part: int, run: Run, emit: Emit, classes: bool) -> bool:
        return bool(self._ask(run, emit, part, "squares", classes=classes))

    def count(self, part: int, run: Run, by: int | None) -> tuple[Tally, bool]:
        return self._ask(run, len, part, "count", by=by) or (Tally(), False)


@contextmanager
def parallel(enumeration: Enumeration, strategy: str, task: Task, workers: int) -> Iterator[Enumeration]:
    """The enumeration in a form whose parts run side by side when threads call them."""
    worthwhile = min(workers, enumeration.parts) > 1 and enumeration.cpu_seconds >= _WORTH_PROCESSES
    if not (enumeration.holds_gil and worthwhile):
        yield enumeration
        return
    make_engine(strategy).warm_up(enumeration.problem, task)  # compile once, not once a child
    stand_in = _InChildren(enumeration, Job.of(enumeration, strategy))
    try:
        yield stand_in
    finally:
        for child in stand_in.children:
            child.kill()
            with suppress(OSError), child:  # closes its pipes and reaps it
                pass
