"""The series search as numbered parts."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterator
from functools import lru_cache, partial

import numpy as np

from cpmagic.analysis.group import LINE_SUM
from cpmagic.analysis.symmetry import find_group
from cpmagic.engines.enumeration import PART_SECONDS, Emit, Enumeration, Layout
from cpmagic.engines.series.board import Board, selections
from cpmagic.engines.series.kernels import MAX_ORDER, NOWHERE, Array, Cross
from cpmagic.engines.series.kernels.sets import partitions
from cpmagic.engines.series.magic import Magic
from cpmagic.engines.series.semi_magic import SemiMagic
from cpmagic.problem import Problem
from cpmagic.result import Tally
from cpmagic.support.run import Run

Finisher = Magic | SemiMagic
RowSets = Callable[[int], Array]  # those that meet a given first column once in each row

_BOARDS_KEPT = 32
_WARMING_PARTS = 300  # looked through for one that has a cross


class SeriesEnumeration(Enumeration):
    """A part is a share of the first rows on one board. Most problems have one board; a pool has many.

    The search uses symmetry in a way of its own and emits every square, so `group` is only the identity.
    """

    cross_seconds = 1e-4

    def __init__(self, problem: Problem, layout: Layout | None = None) -> None:
        group = find_group(problem, "none")
        finish = SemiMagic if "semi-magic" in problem.kinds else Magic
        boards = selections(problem)

        @lru_cache(maxsize=_BOARDS_KEPT)
        def finisher(index: int) -> Finisher:
            return finish(Board(problem, boards[index]), group)

        self._finisher = finisher
        typical = finisher(len(boards) // 2).board if len(boards) else None
        crosses = typical.crosses if typical else {}
        board_seconds = sum(map(len, crosses.values())) * self.cross_seconds
        # Parts run in any order, so where a board may be built again for each, they must be long ones.
        by_row = problem.order == MAX_ORDER and len(boards) <= _BOARDS_KEPT
        shares = len(crosses) if by_row else min(len(crosses), int(board_seconds / PART_SECONDS))
        self._shares: int = layout["shares"] if layout else max(1, shares)
        layout = {"boards": len(boards), "shares": self._shares, "anchor": typical.anchor if typical else 0}
        every_board = boards.astype("<i8").tobytes()
        layout["parts"] = hashlib.sha256(every_board + (typical.digest() if typical else b"")).hexdigest()[
            :16
        ]
        super().__init__(group, len(boards) * self._shares, layout, len(boards) * board_seconds)

    def row_sets(self, board: Board, row: int, run: Run) -> RowSets:
        """The row sets that go with this first row. They may fall short once `run` is stopped."""
        usable, clues = board.rows.usable, board.rows.clues
        return lambda column: partitions(board.series, usable, clues, row, column, board.everything)

    def _crosses(self, part: int, run: Run) -> Iterator[tuple[Cross, int]]:
        """The part's crosses with their views, until `run` is stopped."""
        board = self._finisher(part // self._shares).board
        series, everything = board.series, board.everything
        usable, clues = board.columns.usable, board.columns.clues
        for row in list(board.crosses)[part % self._shares :: self._shares]:
            meeting = self.row_sets(board, row, run)
            for column, views in board.crosses[row]:
                if run.stopped:
                    return
                if len(row_sets := meeting(column)):
                    column_sets = partitions(series, usable, clues, column, row, everything)
                    if len(column_sets):
                        yield Cross(series, everything, row, column, row_sets, column_sets), views

    def count(self, part: int, run: Run, by: int | None) -> tuple[Tally, bool]:
        finisher, squares, times = self._finisher(part // self._shares), 0, np.zeros(NOWHERE, np.int64)
        by_cell = None if by == LINE_SUM else by
        for cross, views in self._crosses(part, run):
            if by_cell is None:
                found = finisher.count(cross, views)
            else:
                times += (ranks := finisher.count_by_rank(cross, views, by_cell))
                found = int(ranks.sum())
            if (
                found
                and not squares
                and isinstance(finisher, Magic)
                and (finisher.lays_out or by_cell is not None)
            ):
                self.verify(finisher.some_squares(cross, views))
            squares += found
        values = finisher.board.numbers
        numbers = +Counter(dict(zip(values.tolist(), times.tolist(), strict=False)))
        if by == LINE_SUM and squares:
            numbers[int(values.sum()) // self.problem.order] = squares
        # With distinct numbers, only a square of one cell is its own image.
        fixed = squares * len(self.group.dihedral) if self.problem.order == 1 else squares
        return Tally(squares, fixed, numbers), not run.stopped

    def squares(self, part: int, run: Run, emit: Emit, classes: bool) -> bool:
        finisher = self._finisher(part // self._shares)
        numbers = self._narrowed(finisher.board)
        for cross, views in self._crosses(part, run):
            for batch in finisher.squares(cross, views, numbers, classes):
                if run.stopped:
                    return False
                if len(batch):
                    emit(batch)
        return not run.stopped

    def blocks(self, part: int, run: Run) -> Iterator[tuple[int, Callable[[Array], Array]]]:
        """For sampling: how many squares each cross has, and a function from places among them to squares."""
        finisher = self._finisher(part // self._shares)
        numbers = self._narrowed(finisher.board)
        for cross, views in self._crosses(part, run):
            yield finisher.count(cross, views), partial(finisher.squares_at, cross, views, numbers)

    def search(self, part: int, run: Run, emit: Emit) -> bool:
        return self.squares(part, run, emit, classes=False)

    def warm_up(self, counting: bool) -> None:
        """Compile the kernels that the job needs, by doing one of its crosses."""
        for part in range(min(self.parts, _WARMING_PARTS)):
            for cross, views in self._crosses(part, Run()):
                finisher = self._finisher(part // self._shares)
                if counting:
                    finisher.count(cross, views)
                else:
                    next(finisher.squares(cross, views, self._narrowed(finisher.board), False), None)
                return

    def _narrowed(self, board: Board) -> Array:
        """The board's numbers in the smallest type that holds all of the problem's."""
        largest = self.problem.numbers.largest
        return board.numbers.astype(np.min_scalar_type(-largest - 1))
