"""A Dask cluster as a `concurrent.futures.Executor`."""

import logging
from collections.abc import Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager, suppress
from typing import Any

from cpmagic.support.errors import InputError, import_extra, quoted

log = logging.getLogger("cpmagic")

_CONNECT_SECONDS = 4


@contextmanager
def dask_executor(address: str) -> Iterator[Executor]:
    """The scheduler reruns a lost worker's tasks by itself, and each task's future resolves once."""
    distributed = import_extra("distributed", "dask")
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        cause = " ".join(str(error).split())[:200]
        raise InputError(f"cannot reach a Dask scheduler at {quoted(address, 100)}: {cause}") from error
    try:
        if not client.nthreads():
            log.info("The scheduler has no workers yet. The count starts when one joins.")
        yield client.get_executor(pure=False)
    finally:
        with suppress(OSError):
            client.close(timeout=2)


def lost_its_worker(task: Future[Any]) -> bool:
    """Whether Dask gave up a task that is done, as it does once a few workers have died under it."""
    return type(task.exception()).__name__ == "KilledWorker"  # by name, since Dask is optional
