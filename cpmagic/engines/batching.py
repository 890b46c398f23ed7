"""Solutions that a solver gives one at a time, passed on in batches."""

import time
from collections.abc import Callable, Iterable

import numpy as np

from cpmagic.result import Batch

_BATCH_SECONDS = 0.05  # long enough to repay numpy's cost for each call, and too short for a reader to notice


class Batcher:
    """Hands `emit` rows of `width` integers. The first goes at once; call `flush` after the last."""

    def __init__(self, width: int, emit: Callable[[Batch], object]) -> None:
        self._width, self._emit = width, emit
        self._waiting: list[int] = []
        self._due = 0.0

    def add(self, row: Iterable[int]) -> None:
        self._waiting += row
        if time.monotonic() >= self._due:
            self.flush()

    def flush(self) -> None:
        waiting, self._waiting = self._waiting, []
        if waiting:
            self._emit(np.array(waiting, np.int64).reshape(-1, self._width))
        self._due = time.monotonic() + _BATCH_SECONDS
