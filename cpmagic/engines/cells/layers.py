"""Counting layer by layer: search from each state to the next cut, and merge what is found there."""

import hashlib
import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cpmagic.engines.cells.kernels.merging import EMPTY, LIMB, Merged, look_up, merge, reindex, shares
from cpmagic.engines.cells.search import Search, Segment
from cpmagic.numbers import Ints
from cpmagic.support.errors import LimitError
from cpmagic.support.run import Run, Stopped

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

    def rows_of(self, states: Ints) -> Ints:
        """Where each of these states is in the table, or `EMPTY`."""
        rows = np.empty(len(states), np.int64)
        look_up(self._merged, states, self.words, rows)
        return rows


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
        """The state of the clues alone, or none if they already break a rule."""
        state = [*self.search.fields.first_state(), 1, *[0] * (self._limbs - 1)]
        return np.array([state] if self.search.possible else [], np.int64).reshape(-1, len(state))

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
            batches = self._merged(segment, batches, held, MOST_BYTES, run)
        return iter(batches)

    def _merged(
        self, segment: Segment, batches: Iterable[Ints], held: list[_Table], most_bytes: int, run: Run
    ) -> Iterator[Ints]:
        """A table that is full goes on to the next cut at once, so that time is lost but never a grid.

        Each may take half of the memory that the others leave.
        """
        held.append(table := _Table(len(segment.masks), self._limbs))
        for states in batches:
            yield from self._fill(table, segment, states, held, most_bytes, run)
            del states  # so that the layer before can be freed
        if table.size:
            yield table.rows
        table.clear()

    def _fill(
        self, table: _Table, segment: Segment, states: Ints, held: list[_Table], most_bytes: int, run: Run
    ) -> Iterator[Ints]:
        for origins, found in self.search.reached(segment, states, run):
            if not table.make_room(len(found), (most_bytes - _bytes(held, table)) // 2):
                yield table.rows
                table.clear()
                table.make_room(len(found), MOST_BYTES)
            table.add(found, origins)

    def grids(self, states: Ints) -> NDArray[Any]:
        """How many grids lead to each state, as Python integers where a word might not hold their sum."""
        limbs = states[:, -self._limbs :]
        if not limbs[:, 1:].any() and limbs[:, 0].max(initial=0) < 2**32:
            return limbs[:, 0]
        return np.asarray(limbs.astype(object) @ [1 << (LIMB * index) for index in range(self._limbs)])

    def grids_at(self, ranks: Sequence[int], run: Run) -> Ints:
        """The blank cells, in the search's order, of the full grids at these ranks among them all.

        Going up from the end, a rank among a state's grids picks the step that led to the state, and leaves a
        rank among the grids of the state before.
        """
        layers = [self.root()]
        for segment in self._segments[:-1]:
            for batches, states in enumerate(self._merged(segment, layers[-1:], [], 4 * MOST_BYTES, run)):
                if batches or sum(layer.nbytes for layer in (*layers, states)) > MOST_BYTES:
                    raise LimitError(
                        f"a sample of these squares needs more than {MOST_BYTES >> 30} GB of states"
                    )
                layers.append(states)
        cells, left = np.zeros((len(ranks), self.depths[-1]), np.int64), np.array(ranks, object)
        wanted = np.zeros((len(ranks), 0), np.int64)
        for (start, end), origins in reversed(list(zip(pairwise(self.depths), layers, strict=False))):
            segment = self.search.segment(start, end, with_cells=True)
            cells[:, start:end], wanted, left = self._step_back(segment, origins, wanted, left, run)
        if run.stopped:
            raise Stopped
        return cells

    def _step_back(
        self, segment: Segment, layer: Ints, wanted: Ints, ranks: NDArray[Any], run: Run
    ) -> tuple[Ints, Ints, NDArray[Any]]:
        """For each wanted state and rank: the cells that led to it, their origin, and the rank within that."""
        words, table = len(segment.masks), _Table(len(segment.masks), self._limbs)
        table.make_room(len(wanted), MOST_BYTES)
        table.add(np.c_[wanted[:, :words], np.zeros(len(wanted), np.int64)], self.root())
        own_rows, left, waiting = table.rows_of(wanted), ranks.copy(), np.arange(len(wanted))
        cells = np.zeros((len(wanted), len(segment.program.outputs) - words - 1), np.int64)
        sources = np.zeros((len(wanted), layer.shape[1]), np.int64)
        for origins, found in self.search.reached(segment, layer, run):
            rows = table.rows_of(found)
            kept = np.flatnonzero(rows != EMPTY)[np.argsort(rows[rows != EMPTY], kind="stable")]
            steps, rows = found[kept], rows[kept]  # those that reach a wanted state, side by side for each
            before = np.r_[0, np.cumsum(self.grids(origins[steps[:, words]]))]
            first, end = (
                before[np.searchsorted(rows, own_rows[waiting], side)] for side in ("left", "right")
            )
            here = left[waiting] < end - first
            places, who = (first + left[waiting])[here].astype(before.dtype), waiting[here]
            picks = np.searchsorted(before, places, "right") - 1
            cells[who], sources[who] = steps[picks, words + 1 :], origins[steps[picks, words]]
            left[waiting] -= (end - first).astype(left.dtype)
            left[who], waiting = places - before[picks], waiting[~here]
            if not len(waiting):
                break
        return cells, sources, left


def _bytes(tables: Iterable[_Table], other_than: _Table) -> int:
    return sum(table.bytes for table in tables if table is not other_than)
