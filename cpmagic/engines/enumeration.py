"""An enumeration: all of a problem's squares, as numbered parts that can run anywhere and in any order."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from cpmagic.analysis.form import Bounds, Form
from cpmagic.analysis.group import Group
from cpmagic.analysis.rivals import best_tree, tree_along
from cpmagic.analysis.symmetry import find_group, group_as_stored
from cpmagic.problem import Problem
from cpmagic.result import Batch, Solution, Tally
from cpmagic.support.run import Run
from cpmagic.verify import verified

Emit = Callable[[Batch], object]
Layout = dict[str, Any]  # JSON data

PART_SECONDS = 0.25  # what a part should take: little to lose in a kill, much beside a solver's start-up
_CHECKED = 32  # representatives of each part that a count verifies


class Enumeration(ABC):
    """Parts are numbered from 0. Several threads may each be running one.

    `layout` is all that another process, or a later run, needs to number the parts in the same way.
    It is stored in checkpoints, and must differ whenever the parts' tallies would.
    """

    holds_gil = False  # if so, parallel parts need processes

    def __init__(self, group: Group, parts: int, layout: Layout, cpu_seconds: float) -> None:
        self.problem = group.problem
        self.group = group
        self.parts = parts
        self.layout = layout
        self.cpu_seconds = cpu_seconds  # a guess at the whole count, good to a factor of ten or so

    @abstractmethod
    def search(self, part: int, run: Run, emit: Emit) -> bool:
        """Hand `emit` the part's representatives under `group`, a batch at a time and without long delay.

        `emit` may keep a batch. Returns whether the part was finished rather than stopped.
        """

    def count(self, part: int, run: Run, by: int | None) -> tuple[Tally, bool]:
        """What the part adds to the count, and whether it was finished."""
        tally = Tally()

        def add(found: Batch) -> None:
            if len(found):
                run.stats.setdefault("first_seconds", run.seconds)
                if not tally.squares:
                    self.verify(found[:: -(-len(found) // _CHECKED)])
                tally.add(self.group.tally(found, by))

        return tally, self.search(part, run, add)

    def verify(self, found: Batch) -> None:
        """Check some representatives, and an image of each, against the problem as the user stated it."""
        verified(self.problem, np.concatenate([found, self.group.some_images(found)]), "the search")

    def squares(self, part: int, run: Run, emit: Emit, classes: bool) -> bool:
        """Hand `emit` every square of the part, or the least of each class."""

        def expand(found: Batch) -> None:
            for batch in self.group.expand(found, classes):
                emit(batch)

        return self.search(part, run, expand)

    def first(self, run: Run) -> Solution:
        """One square, from the first part that has any."""
        found: list[Batch] = []
        with run.limited(run.remaining) as inner:

            def keep(batch: Batch) -> None:
                if len(batch):
                    found.append(batch[0].reshape(self.problem.order, -1))
                    inner.stop()

            finished = all(self.search(part, inner, keep) and not found for part in range(self.parts))
        return Solution("found", found[0]) if found else Solution("impossible" if finished else "stopped")


class CellEnumeration(Enumeration):
    """An enumeration whose parts fix the first cells of a plan.

    A subclass's `search` finds the squares that meet `form_of(part)`. `form` is what all parts share: the
    rules, and the constraints that break symmetry. `plan.implied` may be added to either, to prune sooner.
    """

    node_seconds: ClassVar[float]  # about what the engine spends for each node of `Tree`
    part_seconds: float | None = None  # in place of `PART_SECONDS`, for a solver that is slow to start

    def __init__(
        self, problem: Problem, symmetry: str, layout: Layout | None, order: tuple[int, ...] | None = None
    ) -> None:
        if layout:
            stored = group_as_stored(problem, symmetry, layout["order"], layout["broken"])
            self.tree = tree_along(stored, stored.order)
        elif order:
            self.tree = tree_along(find_group(problem, symmetry), order)
        else:
            self.tree = best_tree(find_group(problem, symmetry), self.node_seconds)
        self.plan, self.group = self.tree.plan, self.tree.group
        self.form = self.plan.form.adding(self.group.breaking)
        cpu_seconds = self._guess_seconds()
        depth, pieces = (
            layout["shape"]
            if layout
            else self.tree.shape_for(cpu_seconds / (self.part_seconds or PART_SECONDS))
        )
        self._split = self.tree.split(depth, pieces)
        layout = {
            "order": list(self.plan.order),
            "shape": [depth, pieces],
            "parts": self._split.digest(),
            "broken": self.group.broken,
        }
        super().__init__(self.group, len(self._split), layout, cpu_seconds)

    def _guess_seconds(self) -> float:
        return self.tree.nodes * self.node_seconds

    def bounds(self, part: int) -> Bounds:
        """The first cells of the plan, each with the lowest and highest number that it holds in the part."""
        return self._split[part]

    def form_of(self, part: int) -> Form:
        return self.form.within(self.bounds(part))
