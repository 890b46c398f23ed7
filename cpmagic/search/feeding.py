"""Feeding parts to an executor, a few at a time, so that memory does not grow with their number."""

import itertools
import time
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import NamedTuple

from cpmagic.search.cluster import lost_its_worker
from cpmagic.search.ledger import PartResult
from cpmagic.support.errors import CpmagicError
from cpmagic.support.run import GRACE, TICK, Run

_AHEAD = 3  # tasks in flight for each one running, so that no worker waits for the next
_MOST_TRIES = 20  # past this, it is the task that kills its workers

Submit = Callable[[list[int]], Future[list[PartResult]]]


class _Task(NamedTuple):
    parts: list[int]
    tries: int = 1

    def again(self) -> "_Task":
        if self.tries == _MOST_TRIES:
            raise CpmagicError(
                f"the same parts lost their workers {_MOST_TRIES} times over; the workers may need more memory"
            )
        return _Task(self.parts, self.tries + 1)


def feed(
    submit: Submit, parts: Iterator[int], total: int, bundle: int, run: Run
) -> Iterator[list[PartResult]]:
    """Yields the results that have come in, perhaps none, every few hundredths of a second.

    An executor does not tell its size, and a cluster's changes. So the number of tasks in flight follows
    the work that comes back: seconds of it for each second on the clock are the workers that are busy.
    A task holds up to `bundle` of the `total` parts, and fewer towards the end, so that workers finish together.
    """
    flying: dict[Future[list[PartResult]], _Task] = {}
    busy, worked, since = float(run.workers), 0.0, time.monotonic()
    try:
        while not run.stopped:
            while len(flying) < _AHEAD * busy and total:
                size = max(1, min(bundle, int(total / (2 * _AHEAD * busy))))
                task = _Task(list(itertools.islice(parts, size)))
                flying[submit(task.parts)] = task
                total -= size
            if not flying:
                return
            results = []
            for future in wait(flying, TICK, FIRST_COMPLETED).done:
                task = flying.pop(future)
                if lost_its_worker(future):
                    flying[submit(task.parts)] = task.again()
                else:
                    results += future.result()
            worked += sum(result.seconds for result in results)
            if (elapsed := time.monotonic() - since) > 1 and worked:
                busy, worked, since = max(run.workers, worked / elapsed), 0.0, time.monotonic()
            yield results
        landed = wait([future for future in flying if not future.cancel()], GRACE / 2).done
        yield [result for future in landed if not lost_its_worker(future) for result in future.result()]
    finally:
        for future in flying:
            future.cancel()
