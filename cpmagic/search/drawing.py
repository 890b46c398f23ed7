"""Some squares of a problem that has too many to list, by solving it again and again.

At such orders a search in a fixed order may never reach its first square.
"""

from collections.abc import Iterator
from itertools import count

import numpy as np

from cpmagic.analysis.symmetry import dihedral
from cpmagic.problem import Problem
from cpmagic.result import Batch
from cpmagic.search.choice import find_square
from cpmagic.support.run import Run

_MOST_CLASSES = 100_000  # each is remembered
_MOST_REPEATS = 30  # in a row, after which new seeds are taken to have nothing new


class Drawing:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.impossible = False
        self._seen: set[bytes] = set()

    def _images(self, square: Batch) -> Batch:
        """The square's class, least first."""
        return np.unique(square.ravel()[dihedral(self.problem)].astype(np.int64), axis=0)

    def classes(self, run: Run) -> Iterator[tuple[str, Batch]]:
        """Different classes, each with the strategy that found it."""
        repeats = 0
        for attempt in count():
            if run.stopped or repeats == _MOST_REPEATS or len(self._seen) == _MOST_CLASSES:
                return
            with run.limited(run.remaining, seed=(run.seed + attempt) % 2**31) as turn:
                answer = find_square(self.problem, turn)
            if answer.square is None:
                self.impossible = answer.status == "impossible"
                return
            images = self._images(answer.square)
            repeats = repeats + 1 if images[0].tobytes() in self._seen else 0
            if not repeats:
                self._seen.add(images[0].tobytes())
                yield answer.strategy, images

    def unseen(self, batch: Batch) -> Batch:
        """The squares whose class has not been drawn."""
        if not self._seen:
            return batch
        return batch[[self._images(square)[0].tobytes() not in self._seen for square in batch]]
