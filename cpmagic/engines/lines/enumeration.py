"""Running the line-by-line search on the parts of a problem."""

import math

import numpy as np

from cpmagic.engines.enumeration import CellEnumeration, Emit, Layout
from cpmagic.engines.lines.kernel import GRID_WORDS, NOTES, USED, State, Steps, Table, advance
from cpmagic.engines.lines.layout import laying_order
from cpmagic.numbers import Ints
from cpmagic.problem import Problem
from cpmagic.support.run import Run

_BLOCK = 504  # grids treated together
_BATCH = 4096


def tabulate(values: Ints, order: int, line_sum: int) -> Table:
    """Choose all of a line's numbers but the last in every way, and keep those that another completes."""
    base = len(values)
    heads = np.indices((base,) * (order - 1), np.uint8).reshape(order - 1, base ** (order - 1))
    lacks = np.full(heads.shape[1], line_sum)
    for ranks in heads:
        lacks -= values[ranks]
    last = np.searchsorted(values, lacks).clip(max=base - 1)
    keys = np.flatnonzero(values[last] == lacks)
    lines = np.column_stack([heads.T[keys], last[keys].astype(np.uint8)])
    sets = np.bitwise_or.reduce(np.int64(1) << lines, axis=1)
    different = np.bitwise_count(sets.view(np.uint64)) == order
    starts = np.cumsum(np.bincount(keys[different] + 1, minlength=len(lacks) + 1), dtype=np.int32)
    return Table(np.ascontiguousarray(lines[different]), sets[different], starts, base)


class Lines(CellEnumeration):
    node_seconds = 1.5e-8

    def __init__(self, problem: Problem, symmetry: str, layout: Layout | None) -> None:
        laid = list(laying_order(problem))
        self._step_of = {cell: step for step, (_, new) in enumerate(laid) for cell in new}
        self._cells = np.array([known + new for known, new in laid], np.int64)
        self._known = np.array([len(known) for known, _ in laid], np.int64)
        self._values = problem.numbers.values()
        self._table = tabulate(self._values, problem.order, int(problem.line_sum() or 0))
        super().__init__(problem, symmetry, layout, tuple(self._step_of))

    def _guess_seconds(self) -> float:
        """`Tree` would count on derived equations. Here, every line is taken to fit by the same chance."""
        problem, different = self.group.problem, len(self._values)
        chance = len(self._table.sets) / math.perm(different, problem.order)
        unused, width, nodes = different - len(problem.givens), 1 / self.group.size, 0.0
        for blanks in (problem.order - self._known).tolist():
            width *= math.perm(unused, blanks) * chance
            unused, nodes = unused - blanks, nodes + width
        return nodes * self.node_seconds

    def _steps(self, part: int) -> Steps:
        """The lines, each with the inequalities that can be tested once it is laid."""
        limits = []
        for constraint in self.form.constraints:
            if constraint.relation == "<=":  # only symmetry breaking has these, each between two cells
                limits.append((*constraint.cells, *constraint.weights, constraint.total))
        form = self.form_of(part)
        for cell, numbers in form.allowed.items():
            limits += [(cell, cell, -1, 0, -numbers.low), (cell, cell, 1, 0, numbers.high)]
        due = np.array([max(self._step_of.get(cell, 0) for cell in limit[:2]) for limit in limits], int)
        ends = np.searchsorted(np.sort(due), np.arange(len(self._known) + 1))
        in_turn = np.array(limits, np.int64).reshape(-1, 5)[np.argsort(due)]
        return Steps(self._cells, self._known, in_turn, ends, self._values)

    def search(self, part: int, run: Run, emit: Emit) -> bool:
        problem, steps = self.problem, self._steps(part)
        clues = np.searchsorted(self._values, problem.givens.numbers)
        if len(np.unique(clues)) < len(clues) or not self.form_of(part).possible:
            return True
        blocks = len(steps.known) + 1
        words = np.zeros((blocks, _BLOCK, GRID_WORDS), np.int64)
        notes = np.zeros((blocks, NOTES, _BLOCK), np.int64)
        state = State(words.view(np.uint8), words, notes, np.zeros(blocks, np.int64))
        state.grids[0, 0, problem.givens.cells] = clues
        state.notes[0, USED, 0] = np.bitwise_or.reduce(np.int64(1) << clues)
        out, depth = np.empty((_BATCH, problem.size), np.uint8), 0
        while not run.stopped:
            depth, found, nodes = advance(self._table, steps, state, depth, out)
            run.stats["nodes"] += nodes
            if found:
                emit(self._values[out[:found]])
            if not depth:
                return True
        return False
