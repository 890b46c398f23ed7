"""A problem made ready for the kernel, and searched in short slices."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from cpmagic.analysis.constraints import Constraint
from cpmagic.analysis.form import Bounds
from cpmagic.analysis.group import Group
from cpmagic.analysis.plan import Plan
from cpmagic.engines.cells.constraints import LARGEST, by_place, looking_ahead, placed, worth_tracking
from cpmagic.engines.cells.fields import Fields
from cpmagic.engines.cells.kernels.bits import LANES
from cpmagic.engines.cells.kernels.layout import ALIVE, PARENT, Program, State
from cpmagic.engines.cells.kernels.walk import advance
from cpmagic.engines.cells.pool import make_pool
from cpmagic.engines.cells.program import between, make_program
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


class Segment(NamedTuple):
    """The search between two depths: the fields that a state's words go to, and the masks of those it ends in."""

    program: Program
    fields: list[int]
    masks: Ints


class Search:
    """The search for a group's representatives in a plan's order. Several threads may share one."""

    def __init__(self, plan: Plan, group: Group, label: Constraint | None = None) -> None:
        self.problem = group.problem
        form = plan.form.adding(group.breaking)
        self.pool, sums = make_pool(form), by_place(form, plan)
        overdrawn = (self.problem.spare_runs()[2] < 0).any()
        self.possible = plan.possible and all(s.cells for s in sums) and not overdrawn

        # A sum too large for machine words is left out of the search, and checked exactly afterwards.
        self.sums = [s for s in sums if s.cells and s.magnitude(self.problem.numbers) < LARGEST]
        self.unchecked = len(self.sums) < sum(bool(s.cells) for s in sums)

        self.node_seconds = 2e-8 if self.pool.dense else 8e-8  # roughly, for a grid that the kernel makes

        self._label = label
        tracked = worth_tracking(self.sums)
        if self.pool.masked:
            tracked += [s for s in looking_ahead(tracked) if s.magnitude(self.problem.numbers) < LARGEST]
        self.fields = Fields(
            len(plan.order), tracked, self.pool, placed(label, plan) if label and label.cells else None
        )
        self._program = make_program(form, plan.order, self.fields)
        stages, fields = len(self._program.stages), self.fields.count
        self._shape = stages, fields, -(-min(_BLOCK, _WORKSPACE // (stages * fields) + 1) // LANES) * LANES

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
        state.waiting[0] = self.possible
        for found in self._moments(program, state, out, run):
            batch = found.astype(narrow)
            yield batch[valid(problem, batch)] if self.unchecked else batch

    def _moments(self, program: Program, state: State, out: Ints, run: Run) -> Iterator[Ints]:
        depth = 0
        while depth >= 0:
            depth, found, nodes = advance(program, self.pool, state, depth, out, run.flag)
            run.stats["nodes"] += nodes
            yield out[:found]

    def segment(self, start: int, end: int, with_cells: bool = False) -> Segment:
        fields = [word.field for word in self.fields.state(start)]
        masks = np.array([word.mask for word in self.fields.state(end)], np.int64)
        return Segment(between(self._program, self.fields, start, end, with_cells), fields, masks)

    def reached(self, segment: Segment, states: Ints, run: Run) -> Iterator[tuple[Ints, Ints]]:
        """Yields some of these states, and states that they lead to, as `between` writes them."""
        stages, words, (_, fields, width) = len(segment.program.stages), len(segment.masks), self._shape
        state = State(_aligned((stages, fields, width)), np.zeros(stages, np.int64), np.zeros((0, 0)))
        out, root = np.empty((8 * width, len(segment.program.outputs)), np.int64), state.blocks[0]
        for start in range(0, len(states), width):
            origins = states[start : start + width]
            root[segment.fields, : len(origins)] = origins[:, : len(segment.fields)].T
            root[ALIVE], root[PARENT], state.waiting[0] = 1, np.arange(width), len(origins)
            for found in self._moments(segment.program, state, out, run):
                found[:, :words] &= segment.masks
                yield origins, found
                if run.stopped:
                    return

    def lack_of_label(self, state: Sequence[int]) -> int:
        """By how much the label's sum falls short of its total, in a state at the end of the search."""
        if self.fields.label is None:
            return self._label.total if self._label else 0
        return state[0] - self.fields.slots[self.fields.label].bias
