"""Counting layer by layer: search from each state to the next cut, and merge what is found there."""

import hashlib
import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from cpmagic.engines.cells.kernels.merging import EMPTY, LIMB, Merged, merge, reindex, shares
from cpmagic.engines.cells.search import Search, Segment
from cpmagic.numbers import Ints
from cpmagic.support.run import Run

MOST_BYTES = 2**30  # in the tables of one part

_LEAST_ROWS = 2**14  # a table's first size, and its last however little memory is left


class _Table:
    """Grows by doubling, as far as it is let."""

    def __init__(self, words: int, limbs: int) -> None:
        self.words, self._limbs = words, limbs
        self.clear()

    def clear(self) -> None:
        self.size = 0
        self._merged = Merged(np.zeros((0, self.words + self._limbs), np.int64), np.zeros(0, np.int32))

    @property
    def bytes(self) -> int:
        return self._merged.rows.nbytes + self._merged.places.nbytes

    @property
    def rows(self) -> Ints:
        return self._merged.rows[: self.size]

    def make_room(self, more: int, most_bytes: int) -> bool:
        """Whether there is room for so many more states. An empty table always makes it."""
        if self.size + more <= len(self._merged.rows):
            return True
        if self.size and 3 * self.bytes > most_bytes:  # while it doubles, both sizes are held
            return False
        length = 1 << (max(self.size + more, _LEAST_ROWS) - 1).bit_length()
        rows = np.empty((length, self._merged.rows.shape[1]), np.int64)
        rows[: self.size] = self.rows
        self._merged = Merged(rows, np.full(2 * length, EMPTY, np.int32))
        reindex(self._merged, self.size, self.words)
        return True

    def add(self, found: Ints, origins: Ints) -> None:
        self.size = merge(self._merged, self.size, found, origins, self.words)


class Layers:
    """A search cut at some depths, and at its end. States are rows: their words, then their number of grids."""

    def __init__(self, search: Search, cuts: Sequence[int]) -> None:
        self.search = search
        self.depths = [0, *cuts, search.fields.cells]
        self._segments = [search.segment(start, end) for start, end in pairwise(self.depths)]
        # No state stands for more grids than there are ways to fill the cells on which the search branches.
        bits = len(search.fields.starts) * math.log2(search.problem.numbers.different + 1)
        self._limbs = int(bits // LIMB) + 1

    def digest(self, layer: int) -> str:
        """Differs whenever the states of this layer could be spelled differently."""
        return hashlib.sha256(self.search.fields.spelling(self.depths[layer]).encode()).hexdigest()[:16]

    def root(self) -> Ints:
        return np.array([[*self.search.fields.first_state(), 1, *[0] * (self._limbs - 1)]], np.int64)[
            : self.search.possible
        ]

    def shares(self, states: Ints, parts: int) -> Ints:
        """The part to which each state belongs."""
        out = np.empty(len(states), np.int64)
        shares(states, states.shape[1] - self._limbs, parts, out)
        return out

    def follow(self, batches: Iterable[Ints], first: int, last: int | None, run: Run) -> Iterator[Ints]:
        """The states of the layer `last`, from those of `first`. They fall short once `run` is stopped.

        They come in one batch unless memory ran out. The same state may then be in several.
        """
        held: list[_Table] = []
        for segment in self._segments[first:last]:
            batches = self._merged(segment, batches, held, run)
        return iter(batches)

    def _reached(self, segment: Segment, batches: Iterable[Ints], run: Run) -> Iterator[tuple[Ints, Ints]]:
        for states in batches:
            yield from self.search.reached(segment, states, run)

    def _merged(
        self, segment: Segment, batches: Iterable[Ints], held: list[_Table], run: Run
    ) -> Iterator[Ints]:
        """A table that is full goes on to the next cut at once, so that time is lost but never a grid.

        Each may take half of the memory that the others leave.
        """
        held.append(table := _Table(len(segment.masks), self._limbs))
        for origins, found in self._reached(segment, batches, run):
            if not table.make_room(len(found), (MOST_BYTES - _bytes(held, table)) // 2):
                yield table.rows
                table.clear()
                table.make_room(len(found), MOST_BYTES)
            table.add(found, origins)
        origins = found = table.rows  # lets go of the layer before
        if table.size:
            yield table.rows
        table.clear()

    def grids(self, state: Sequence[int]) -> int:
        """How many grids lead to a state."""
        return sum(limb << (LIMB * index) for index, limb in enumerate(state[-self._limbs :]))


def _bytes(tables: Iterable[_Table], other_than: _Table) -> int:
    return sum(table.bytes for table in tables if table is not other_than)
