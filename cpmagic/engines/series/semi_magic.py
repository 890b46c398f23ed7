"""The semi-magic squares of a cross: each grid, with the lines that hold no clue in any order.

The board has already dropped the sets of lines that disagree with the clues.
"""

import itertools
import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from cpmagic.analysis.group import Group
from cpmagic.engines.series.board import COMPLEMENTED, TRANSPOSED, Board, has_view
from cpmagic.engines.series.kernels import Array, Cross
from cpmagic.engines.series.kernels.complete import count_grids, count_grids_by_rank, lay_grids
from cpmagic.result import Batch

_BATCH = 2**16  # squares made at a time


def _orders(clues: Array) -> Array:
    """The orders of the lines that leave those with clues where they are."""
    orders = np.array(list(itertools.permutations(range(len(clues)))))
    return np.asarray(orders[(orders == np.arange(len(clues)))[:, clues != 0].all(1)])


def _with_rows_in_place(grids: Array, clues: Array) -> Array:
    """Grids (grids, n, n) with each row that holds clues moved to where the clues are."""
    holds = np.bitwise_or.reduce(np.uint32(1) << grids, axis=2)[:, :, None] & clues != 0
    places = holds.argmax(2)
    places[~holds.any(2)] = np.tile(np.flatnonzero(clues == 0), len(grids))
    return np.take_along_axis(grids, places.argsort(1)[:, :, None], axis=1)


class SemiMagic:
    """Counts or lists the squares of one board's crosses."""

    def __init__(self, board: Board, group: Group) -> None:
        self.board, self.group = board, group
        self.free_rows = int((board.row_clues == 0).sum())
        self.free_columns = int((board.column_clues == 0).sum())
        self.reorderings = math.factorial(self.free_rows) * math.factorial(self.free_columns)

    def count(self, cross: Cross, views: int) -> int:
        return count_grids(cross) * self.reorderings * views.bit_count()

    def count_by_rank(self, cross: Cross, views: int, cell: int) -> Array:
        """A free line stands at each free place equally often.

        There is more than one view only without clues, and then every number is as common as any other.
        """
        board = self.board
        row, column = int(board.row_clues[cell // board.order]), int(board.column_clues[cell % board.order])
        rivals = (1 if row else self.free_rows) * (1 if column else self.free_columns)
        grids = count_grids_by_rank(cross, int(board.row_clues.sum()), row, column)
        return grids * (self.reorderings // rivals * views.bit_count())

    def squares(self, cross: Cross, views: int, numbers: Array, classes: bool) -> Iterator[Batch]:
        step = _BATCH // self.reorderings
        for grids in self._grids(cross, views):
            for start in range(0, len(grids), step):
                images = numbers[grids[start : start + step]].take(self._moves, axis=1)
                yield from self.group.expand(images.reshape(-1, len(numbers)), classes)

    def squares_at(self, cross: Cross, views: int, numbers: Array, places: Array) -> Batch:
        """The squares at these places among the cross's, without making the others."""
        grids, moves = np.divmod(places, self.reorderings)
        chosen = np.concatenate(list(self._grids(cross, views)))[grids]
        return np.asarray(numbers[np.take_along_axis(chosen, self._moves[moves], axis=1)])

    @cached_property
    def _moves(self) -> Array:
        rows, columns, n = _orders(self.board.row_clues), _orders(self.board.column_clues), self.board.order
        return np.asarray(rows[:, None, :, None] * n + columns[:, None, :]).reshape(-1, n * n)

    def _grids(self, cross: Cross, views: int) -> Iterator[Array]:
        """The grids in each view, one a row, with every clue in its cell."""
        board, n = self.board, self.board.order
        grids = lay_grids(cross, np.array([[range(n), range(n)]], np.uint8)).T.reshape(-1, n, n)
        grids = _with_rows_in_place(grids, board.row_clues).swapaxes(1, 2)
        grids = _with_rows_in_place(grids, board.column_clues).swapaxes(1, 2)
        for view in range(views.bit_length()):
            if has_view(views, view):
                image = grids.swapaxes(1, 2) if view & TRANSPOSED else grids
                yield (n * n - 1 - image if view & COMPLEMENTED else image).reshape(-1, n * n)
