"""Every way to fill the blank cells, split into parts by the first few."""

import logging
import math
from collections import Counter

import numpy as np

from cpmagic.analysis.blanks import clue_grid
from cpmagic.analysis.form import normal_form
from cpmagic.analysis.parts import MAX_PARTS
from cpmagic.analysis.symmetry import find_group
from cpmagic.engines.brute.kernel import Equations, Odometer, advance
from cpmagic.engines.enumeration import PART_SECONDS, Emit, Enumeration, Layout
from cpmagic.numbers import Ints
from cpmagic.problem import Problem
from cpmagic.support.run import Run
from cpmagic.verify import valid

log = logging.getLogger("cpmagic")

PATIENCE = 30  # seconds after which a search with no time limit stops

_GRID_SECONDS = 1.5e-8
_BATCH = 2**17  # cells handed over at a time


def arrangements(copies: Ints, cells: int) -> int:
    """The ways to fill so many cells from numbers that have these many copies each."""

    def merged(a: list[int], b: list[int]) -> list[int]:
        return [sum(math.comb(k, i) * a[i] * b[k - i] for i in range(k + 1)) for k in range(cells + 1)]

    ways = [1] + [0] * cells  # to fill 0, 1, ... cells from the numbers so far
    for each, numbers in Counter(copies.clip(0, cells).tolist()).items():
        some = [int(k <= each) for k in range(cells + 1)]
        for bit in reversed(f"{numbers:b}"):
            ways, some = merged(ways, some) if bit == "1" else ways, merged(some, some)
    return ways[cells]


def _supply(problem: Problem) -> tuple[Ints, Ints]:
    """Every different number, and the copies that the clues leave of it: negative if they overdraw."""
    values, (lows, highs, copies) = problem.numbers.values(), problem.spare_runs()
    runs = np.searchsorted(highs, values)
    return values, np.r_[copies, 0][runs] * (np.r_[lows, 0][runs] <= values)


def _equations(problem: Problem) -> Equations:
    """The linear equations, as a quick first test. What passes is then verified in full."""
    equations = [each for each in normal_form(problem).equations() if each.magnitude(problem.numbers) < 2**63]
    ends = np.cumsum([0, *(len(each.cells) for each in equations)])
    terms = np.array([term for each in equations for term in each.terms], np.int64).reshape(-1, 2)
    return Equations(
        ends, terms[:, 0].copy(), terms[:, 1].copy(), np.array([each.total for each in equations], np.int64)
    )


class Brute(Enumeration):
    """A part's number, written in base `len(values)`, gives the numbers in the first blank cells."""

    def __init__(self, problem: Problem, layout: Layout | None) -> None:
        group = find_group(problem, "none")
        self._grid, is_open = clue_grid(problem)
        self._blanks = np.flatnonzero(is_open)
        self._values, self._copies = _supply(problem)
        self._equations = _equations(problem)
        self.candidates = arrangements(self._copies, len(self._blanks))
        cpu_seconds = min(self.candidates, 10**300) * _GRID_SECONDS
        wanted = min(cpu_seconds / PART_SECONDS, MAX_PARTS)
        depths = (d for d in range(len(self._blanks) + 1) if len(self._values) ** d <= wanted)
        self._depth = layout["depth"] if layout else max(depths, default=0)
        super().__init__(group, len(self._values) ** self._depth, {"depth": self._depth}, cpu_seconds)

    def _start(self, part: int) -> Odometer | None:
        """The odometer at a part's first grid, or None if that uses a number too often."""
        end = len(self._values)
        picks = np.array([part // end**place % end for place in reversed(range(self._depth))], np.int64)
        copies = self._copies - np.bincount(picks, minlength=end)
        if (copies < 0).any():
            return None
        grid = self._grid.copy()
        grid[self._blanks[: self._depth]] = self._values[picks]
        ring = np.r_[np.flatnonzero(copies), end]
        after, before = np.zeros((2, end + 1), np.int64)
        after[ring], before[ring] = np.roll(ring, -1), np.roll(ring, 1)
        blanks = self._blanks[self._depth :]
        return Odometer(
            grid, blanks, np.full(len(blanks), end, np.int64), self._values, copies, after, before
        )

    def search(self, part: int, run: Run, emit: Emit) -> bool:
        state, depth = self._start(part), 0
        if state is None:
            return True
        out = np.empty((_BATCH // self.problem.size, self.problem.size), np.int64)
        while depth >= 0 and not run.stopped:
            depth, found, tried = advance(state, depth, self._equations, out)
            run.stats["nodes"] += tried
            run.stats["share_tried"] += tried / self.candidates
            if found:
                emit(out[:found][valid(self.problem, out[:found])])
            impatient = run.time_limit == math.inf and run.seconds > PATIENCE
            if impatient and depth >= 0 and not run.stopped:
                log.info("brute stops after %d s, unless it is given another time limit.", PATIENCE)
                run.stop()
        return depth < 0
