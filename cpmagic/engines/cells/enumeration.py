"""The cell-by-cell search, part by part."""

import math
from functools import cached_property

import numpy as np

from cpmagic.engines.cells.search import Search
from cpmagic.engines.enumeration import CellEnumeration, Emit
from cpmagic.support.run import Run

_SPARSE = 4  # how much slower a node is when masks cannot be shifted
_SQUARE_SECONDS = 3e-8  # to write out and tally a representative
_TIED_SECONDS = 2e-8  # where numbers repeat, to compare it with one image


class Cells(CellEnumeration):
    node_seconds = 2e-9

    @cached_property
    def _search(self) -> Search:
        return Search(self.plan, self.group)

    def _guess_seconds(self) -> float:
        """`Tree` knows nothing of sums of powers, so each that is complete thins the depths below it."""
        search, widths = self._search, np.array(self.tree.widths)
        spread = (search.pool.highs[-1] - search.pool.lows[0] + 1.0) ** 2 / math.sqrt(180)  # of x², given x
        for s in search.sums:
            if s.table.power > 1:  # by a normal model, in which the first power has settled the parity
                widths[s.cells[-1] + 2 :] *= min(2 / (spread * math.sqrt(2 * math.pi * len(s.terms))), 1)
        squares = widths[-1] if self.tree.leaves else 0
        ties = 0 if search.problem.distinct else len(self.group.moves)
        nodes = widths.sum() * (1 if search.pool.dense else _SPARSE)
        return float(nodes * self.node_seconds + squares * (_SQUARE_SECONDS + ties * _TIED_SECONDS))

    def search(self, part: int, run: Run, emit: Emit) -> bool:
        for batch in self._search.slices(self.bounds(part), run):
            if len(batch):
                emit(batch)
            if run.stopped:
                return False
        return True
