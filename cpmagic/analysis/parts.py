"""The top of the search tree: walked whole to split a count into parts, and sampled to size it."""

import hashlib
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from cpmagic.analysis.constraints import ITSELF, Constraint
from cpmagic.analysis.form import Bounds
from cpmagic.analysis.group import Group
from cpmagic.analysis.plan import Plan, solved_backwards
from cpmagic.numbers import Ints, Numbers

__all__ = ["MAX_PARTS", "Bounds", "Split", "Tree"]

MAX_PARTS = 2**18
_SAMPLE = 600
_VAST = 1e24  # no need to go on sizing a tree past this many nodes
_OPEN = 2**61  # stands for no bound


class Tree:
    """Partial grids in the plan's order, pruned by the bounds of the constraints and of symmetry breaking.

    A checkpoint stores only the order and the shape of its split. So for a problem that an earlier release
    could count, this must prune exactly as it did, or the parts would be numbered differently.
    """

    def __init__(self, plan: Plan, group: Group) -> None:
        self.plan, self.group, self.problem = plan, group, group.problem
        size, numbers = self.problem.size, self.problem.numbers
        lows, highs, self._copies = self.problem.spare_runs()
        self._firsts, self._numbers = lows, Numbers(lows, highs) if len(lows) else numbers
        self._possible = plan.possible and self._copies.min(initial=0) >= 0

        def prunes(constraint: Constraint) -> bool:
            repeats_the_plan = constraint.derived and constraint.relation == "="
            fits = replace(constraint, total=0).magnitude(numbers) < _OPEN and abs(constraint.total) <= _OPEN
            return (
                constraint.table == ITSELF and constraint.relation != "!=" and fits and not repeats_the_plan
            )

        sums = list(filter(prunes, [*plan.form.constraints, *plan.forced.values(), *group.breaking]))
        rows = np.array([each.row(size) for each in sums], np.int64).reshape(-1, size + 1)
        self._weights, self._highs = rows[:, list(plan.order)], -rows[:, size]
        self._lows = np.array([each.total if each.relation == "=" else -_OPEN for each in sums], np.int64)
        own = [plan.form.allowed.get(cell, self._numbers) for cell in plan.order]
        self._ranges = np.array([[each.low, each.high] for each in own], np.int64).reshape(-1, 2)
        self._ranges = self._ranges.clip(self._numbers.low, self._numbers.high)

    def _choices(self, grids: Ints) -> tuple[Ints, Ints]:
        """For each partial grid, the rank of the next cell's lowest candidate, and how many it has."""
        depth, numbers = grids.shape[1], self._numbers
        live = self._weights[:, depth] != 0
        sign = np.sign(self._weights[live, depth])
        weights = self._weights[live] * sign[:, None]
        lows = np.where(sign > 0, self._lows[live], -self._highs[live])
        highs = np.where(sign > 0, self._highs[live], -self._lows[live])
        later = weights[:, depth + 1 :, None] * self._ranges[depth + 1 :]
        so_far, own = grids @ weights[:, :depth].T, weights[:, depth]
        low = (-((so_far + later.max(2).sum(1) - lows) // own)).max(1, initial=self._ranges[depth, 0])
        high = ((highs - so_far - later.min(2).sum(1)) // own).min(1, initial=self._ranges[depth, 1])
        first = numbers.rank(low)
        return first, np.maximum(numbers.rank(high + 1) - first, 0)

    def _grown(self, grids: Ints, ranks: Ints) -> Ints:
        """Each grid with one more number, but for those that would use it too often or where it is not allowed."""
        values = self._numbers.nth(ranks)
        grown = np.column_stack([grids, values])
        copies = self._copies[np.searchsorted(self._firsts, values, "right") - 1]
        if allowed := self.plan.form.allowed.get(self.plan.order[grids.shape[1]]):
            copies = copies * allowed.copies_of(values)
        return np.asarray(grown[(grown == values[:, None]).sum(1) <= copies])

    def children(self, grids: Ints) -> Ints:
        first, counts = self._choices(grids)
        parents = np.repeat(np.arange(len(grids)), counts)
        return self._grown(
            grids[parents], np.arange(len(parents)) + (first + counts - np.cumsum(counts))[parents]
        )

    def root(self) -> Ints:
        return np.zeros((int(self._possible), 0), np.int64)

    @cached_property
    def widths(self) -> list[float]:
        """Roughly how many partial grids there are at each depth, by Knuth's sampling with a population."""
        widths = self.sampled(_SAMPLE)
        died_early = not widths[-1] and len(widths) < 0.75 * len(self.plan.order) and max(widths) > _SAMPLE
        return self.sampled(30 * _SAMPLE) if died_early else widths

    def sampled(self, population: int) -> list[float]:
        """The widths by a sample of this size. They end early if it dies out."""
        return [1.0, *(width for width, _ in self._generations(population))]

    def _generations(self, population: int) -> Iterator[tuple[float, Ints]]:
        """For each depth from 1, its width and a sample of its grids."""
        random = np.random.default_rng(0)
        grids, width = self.root(), 1.0
        while len(grids) and grids.shape[1] < len(self.plan.order) and width < _VAST:
            first, counts = self._choices(grids)
            total = counts.sum(dtype=float)
            if total <= population:
                grown, each = self.children(grids), 1.0
            else:
                parents = random.choice(len(grids), population, p=counts / total)
                grown = self._grown(grids[parents], first[parents] + random.integers(counts[parents]))
                each = float(total) / population
            grids, width = grown, width * len(grown) * each / len(grids)
            yield width, grids

    @cached_property
    def searched(self) -> list[float]:
        """`widths` as an engine meets them, which also prunes by the equations in powers and products.

        A sample would die out on those, so each only thins the depths below it by the share that meets it.
        """
        form, order, widths = self.plan.form, list(self.plan.order), np.array(self.widths)
        solved = {
            table: solved_backwards(form, table, order) or {} for table in form.tables if table != ITSELF
        }
        for _, grids in self._generations(_SAMPLE) if solved else ():
            filled = order[: grids.shape[1]]
            for table, rows in solved.items():
                if filled[-1] in rows and len(grids):
                    row = np.array(rows[filled[-1]], float)
                    excess = table.of(grids) @ row[filled] + row[-1]
                    by_spread = 1 / (1 + math.sqrt(2 * math.pi * np.mean(excess**2)))  # for too rare an event
                    widths[len(filled) + 1 :] *= max(np.mean(excess == 0), min(by_spread, 1 / len(grids)))
        return list(widths.tolist())

    @property
    def nodes(self) -> float:
        return sum(self.searched)

    @property
    def leaves(self) -> float:
        """Roughly how many full grids there are; 0 if the sample died out on the way."""
        return self.searched[-1] if len(self.widths) > len(self.plan.order) else 0.0

    def shape_for(self, parts: float) -> tuple[int, int]:
        """The depth and the pieces of a `Split` into about so many parts."""
        parts = min(parts, MAX_PARTS)
        widest = max(range(len(self.widths)), key=self.widths.__getitem__)
        # Whole cells give parts of more even size than pieces do, so they may overshoot a little.
        depth = next((d for d in range(widest) if self.widths[d + 1] > 1.5 * parts), max(widest - 1, 0))
        pieces = min(round(parts / max(self.widths[depth], 1)), self.problem.numbers.different)
        return depth, max(pieces, 1) if self.plan.order else 1

    def split(self, depth: int, pieces: int) -> "Split":
        grids = self.root()
        for _ in range(depth):
            grids = self.children(grids)
        if pieces == 1:
            return Split(self.plan.order, grids, np.zeros((len(grids), 0), np.int64), np.arange(len(grids)))
        first, counts = self._choices(grids)
        shares = np.minimum(counts, pieces)
        parents = np.repeat(np.arange(len(grids)), shares)
        piece = np.arange(len(parents)) - (np.cumsum(shares) - shares)[parents]
        each, extra = np.divmod(counts[parents], shares[parents])
        start = first[parents] + piece * each + np.minimum(piece, extra)
        ends = self._numbers.nth(np.stack([start, start + each + (piece < extra) - 1], 1))
        return Split(self.plan.order, grids, ends, parents)


@dataclass(frozen=True, eq=False)
class Split:
    """Disjoint parts that cover every representative. A part fixes the first cells and bounds the next."""

    order: tuple[int, ...]
    prefixes: Ints
    ends: Ints
    parents: Ints

    def __len__(self) -> int:
        return len(self.parents)

    def __getitem__(self, part: int) -> Bounds:
        ranges = [(value, value) for value in self.prefixes[self.parents[part]].tolist()]
        if self.ends.shape[1]:
            ranges.append(tuple(self.ends[part].tolist()))
        return dict(zip(self.order, ranges, strict=False))

    def digest(self) -> str:
        arrays = (self.prefixes, self.ends, self.parents)
        return hashlib.sha256(b"".join(array.astype("<i8").tobytes() for array in arrays)).hexdigest()[:16]
