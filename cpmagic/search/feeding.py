"""Feeding parts to an executor, a few at a time, so that memory does not grow with their number."""

import itertools
import time
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait

from cpmagic.search.ledger import PartResult
from cpmagic.support.run import GRACE, TICK, Run

_AHEAD = 3  # tasks in flight for each one running, so that no worker waits for the next


Submit = Callable[[list[int]], Future[list[PartResult]]]


def feed(
    submit: Submit, parts: Iterator[int], total: int, bundle: int, run: Run
) -> Iterator[list[PartResult]]:
    """Yields the results that have come in, perhaps none, every few hundredths of a second.

    An executor does not tell its size, and a cluster's changes. So the number of tasks in flight follows
    the work that comes back: seconds of it for each second on the clock are the workers that are busy.
    A task holds up to `bundle` of the `total` parts, and fewer towards the end, so that workers finish together.
    """
    flying: set[Future[list[PartResult]]] = set()
    busy, worked, since = float(run.workers), 0.0, time.monotonic()
    try:
        while not run.stopped:
            while len(flying) < _AHEAD * busy and total:
                size = max(1, min(bundle, int(total / (2 * _AHEAD * busy))))
                flying.add(submit(list(itertools.islice(parts, size))))
                total -= size
            if not flying:
                return
            landed, flying = wait(flying, TICK, FIRST_COMPLETED)
            results = [result for future in landed for result in future.result()]
            worked += sum(result.seconds for result in results)
            if (elapsed := time.monotonic() - since) > 1 and worked:
                busy, worked, since = max(run.workers, worked / elapsed), 0.0, time.monotonic()
            yield results
        running = [future for future in flying if not future.cancel()]
        yield [result for future in wait(running, GRACE / 2).done for result in future.result()]
    finally:
        for future in flying:
            future.cancel()
