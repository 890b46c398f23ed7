"""A problem made ready for the kernel, and searched in short slices."""

import math
from collections.abc import Iterator

import numpy as np

from cpmagic.analysis.form import Bounds
from cpmagic.analysis.group import Group
from cpmagic.analysis.plan import Plan
from cpmagic.engines.cells.constraints import LARGEST, by_place
from cpmagic.engines.cells.kernels.layout import State
from cpmagic.engines.cells.kernels.walk import advance
from cpmagic.engines.cells.pool import make_pool
from cpmagic.engines.cells.program import Builder
from cpmagic.numbers import Ints
from cpmagic.result import Batch
from cpmagic.support.run import Run
from cpmagic.verify import valid

_LINE = 8  # words in a cache line
_BLOCK = 1512  # grids: enough to hide the start of each loop, and few enough to stay in the cache
_WORKSPACE = 2**23  # words, at most, for the blocks of one search
_BATCH = 2**17  # cells handed over at a time
_THOROUGH = 4  # the last stages, which even a dive searches whole


def _aligned(shape: tuple[int, ...]) -> Ints:
    """Words that start on a cache line, so that no vector load straddles two."""
    size = math.prod(shape)
    words = np.empty(size + _LINE, np.int64)
    start = -(words.ctypes.data // words.itemsize) % _LINE
    return words[start : start + size].reshape(shape)


class Search:
    """The search for a group's representatives in a plan's order. Several threads may share one."""

    def __init__(self, plan: Plan, group: Group) -> None:
        self.problem = group.problem
        form = plan.form.adding(group.breaking)
        self.pool, sums = make_pool(form), by_place(form, plan)
        overdrawn = (self.problem.spare_runs()[2] < 0).any()
        self._possible = plan.possible and all(s.cells for s in sums) and not overdrawn

        # A sum too large for machine words is left out of the search, and checked exactly afterwards.
        self.sums = [s for s in sums if s.cells and s.magnitude(self.problem.numbers) < LARGEST]
        self._unchecked = len(self.sums) < len(sums)

        self.node_seconds = 1e-8 if self.pool.dense else 3e-8  # roughly, for a grid that the kernel makes

        builder = Builder(form, plan.order, self.sums, self.pool)
        self._program = builder.program()
        stages = len(self._program.stages)
        self._shape = stages, builder.fields, min(_BLOCK, max(_WORKSPACE // (stages * builder.fields), 1))

    def slices(self, bounds: Bounds, run: Run, random: np.random.Generator | None = None) -> Iterator[Batch]:
        """What each moment of search finds, until the end. `bounds` are those of the first cells, in order.

        With `random` the search is a dive: it skips some choices, and so meets typical grids early.
        """
        problem, (stages, _, width) = self.problem, self._shape
        steps = self._program.steps.copy()
        for step, (low, high) in zip(steps, bounds.values(), strict=False):
            step["low"], step["high"] = max(step["low"], low), min(step["high"], high)
        program = self._program._replace(steps=steps)
        skips = random.random((max(stages - _THOROUGH, 0), width)) if random else np.zeros((0, 0))
        state = State(_aligned(self._shape), np.zeros(stages, np.int64), skips)
        out = np.empty((_BATCH // problem.size + width, problem.size), np.int64)
        out[:, problem.givens.cells] = problem.givens.numbers
        narrow = np.min_scalar_type(-max(-problem.numbers.low, problem.numbers.high + 1))
        depth, state.waiting[0] = 0, self._possible
        while depth >= 0:
            depth, found, nodes = advance(program, self.pool, state, depth, out, run.flag)
            run.stats["nodes"] += nodes
            batch = out[:found].astype(narrow)
            yield batch[valid(problem, batch)] if self._unchecked else batch
