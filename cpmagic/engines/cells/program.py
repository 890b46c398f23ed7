"""Laying a search out as the tables that the kernels follow."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, chain, groupby, pairwise
from typing import Any, NamedTuple

import numpy as np

from cpmagic.analysis.constraints import Constraint
from cpmagic.analysis.form import Form
from cpmagic.engines.cells.constraints import LARGEST, worth_tracking
from cpmagic.engines.cells.kernels import layout
from cpmagic.engines.cells.kernels.layout import ALIVE, PARENT, STOCK, WORD, Pool, Program
from cpmagic.engines.cells.pool import extremes, mask_of
from cpmagic.numbers import Numbers

Row = tuple[int, ...]


class Slot(NamedTuple):
    field: int
    shift: int
    bias: int


def _reach(weights: Sequence[int], numbers: Sequence[int]) -> int:
    """The most that cells with these weights can add up to, given the ascending numbers."""
    rising = sorted((weight for weight in weights if weight > 0), reverse=True)
    falling = sorted(weight for weight in weights if weight < 0)
    pairs = chain(zip(rising, reversed(numbers), strict=False), zip(falling, numbers, strict=False))
    return sum(weight * number for weight, number in pairs)


def _slices(groups: Sequence[Sequence[Any]]) -> list[Row]:
    """Where each group stands once all are joined."""
    return list(pairwise(accumulate(map(len, groups), initial=0)))


def _joined(groups: Sequence[Sequence[Any]], dtype: Any) -> layout.Records:
    return np.array(list(chain.from_iterable(groups)), dtype)


def _packed(sums: Sequence[Constraint], numbers: Numbers, first_field: int) -> dict[Constraint, Slot]:
    """A slot for each sum. Those that end together share fields, which can then be left behind together."""
    slots, field, shift = {}, first_field, 0
    for s in sorted(sums, key=lambda s: -s.cells[-1]):
        bits = s.magnitude(numbers).bit_length() + 1
        if shift + bits >= WORD:
            field, shift = field + 1, 0
        slots[s] = Slot(field, shift, 1 << (bits - 1))
        shift += bits
    return slots


class Builder:
    """Gives each cell a field and each sum a slot, and works out what each stage must do with them.

    A `label` is one more sum, which prunes nothing and is kept to the end in a field of its own.
    """

    def __init__(
        self,
        form: Form,
        order: Sequence[int],
        sums: Sequence[Constraint],
        pool: Pool,
        label: Constraint | None = None,
    ) -> None:
        self.form, self.order, self.pool = form, order, pool
        self.first_cell = STOCK + pool.layers
        self.sums = worth_tracking(sums)
        self.slots = _packed(self.sums, Numbers(pool.lows, pool.highs), self.first_cell + len(order))
        self.fields = max(
            (slot.field + 1 for slot in self.slots.values()), default=self.first_cell + len(order)
        )
        self.label = label
        if label:
            self.sums.append(label)
            self.slots[label] = Slot(self.fields, 0, 1 << label.magnitude(form.problem.numbers).bit_length())
            self.fields += 1
        self.looked_up = [table for table in form.tables if table.prime]
        forced = {s.cells[-1] for s in sums if s.is_linear_equation}
        # The first step of each stage.
        self.starts = [0, *(place for place in range(len(order)) if place == 0 or place not in forced)]
        self.stage_of = (np.searchsorted(self.starts, range(len(order)), "right") - 1).tolist()

    def _terms(self) -> list[list[Row]]:
        """For each step, its terms. The sums that it completes come first."""
        tables = {s.table for s in self.sums}
        entries = {table: extremes(self.pool, table, len(self.order)) for table in tables}
        ending: list[list[Row]] = [[] for _ in self.order]
        going_on: list[list[Row]] = [[] for _ in self.order]
        for s in self.sums:
            seen = (0, self.looked_up.index(s.table)) if s.table.prime else (s.table.power, 0)
            for index, (place, weight) in enumerate(s.terms):
                later = s.weights[index + 1 :]
                least = -_reach([-weight for weight in later], entries[s.table])
                most = _reach(later, entries[s.table])
                if s.relation != "=":
                    least, most = least if s.relation == "<=" else -2 * LARGEST, 2 * LARGEST
                hole = s.relation == "!=" and not later
                (going_on if later else ending)[place].append(
                    (*self.slots[s], weight, *seen, least, most, hole)
                )
        return [first + rest for first, rest in zip(ending, going_on, strict=True)]

    def _lives(self) -> Iterator[tuple[int, int, int, int | None]]:
        """Each field that grids inherit, its first and last stage, and its start unless it is a cell."""
        pool, end = self.pool, len(self.starts) - 1
        for layer in range(pool.layers):
            yield STOCK + layer, 0, end, mask_of(pool.copies > layer) | pool.endless
        if pool.scarce and not pool.masked:
            for place, stage in enumerate(self.stage_of):
                yield self.first_cell + place, stage, end, None
        for field, members in groupby(self.slots, lambda s: self.slots[s].field):
            sums = list(members)
            start = sum((s.total + self.slots[s].bias) << self.slots[s].shift for s in sums)
            # A sum bounds its first cell while that is still to be chosen, in the stage before.
            first = self.stage_of[min(s.terms[0][0] for s in sums)] - 1
            yield field, first, self._last_stage(sums[0]), start

    def _last_stage(self, s: Constraint) -> int:
        """After which the sum's slot says nothing more."""
        return len(self.starts) if s == self.label else self.stage_of[s.cells[-1]]

    def stage_ending_at(self, depth: int) -> int:
        return self.stage_of[depth - 1] if depth else 0

    def state(self, depth: int) -> list[tuple[int, int, int]]:
        """All that the rest of the search depends on after so many cells: (field, mask of its live bits, start)."""
        stage, words = self.stage_ending_at(depth), []
        for field, first, last, start in self._lives():
            slots = [
                slot for s, slot in self.slots.items() if slot.field == field and self._last_stage(s) > stage
            ]
            is_stock = (
                field < self.first_cell + len(self.order) and first <= stage
            )  # masks, or the cells so far
            if is_stock and depth < len(self.order):
                words.append((field, -1, start or 0))
            elif slots and first <= stage <= last:
                words.append((field, sum((2 * slot.bias - 1) << slot.shift for slot in slots), start or 0))
        return words

    def spelling(self, depth: int) -> str:
        """What the words of a state mean."""
        sums = [(s.terms, s.relation, s.total, *s.table, *slot) for s, slot in self.slots.items()]
        return repr((self.pool.lows.tolist(), self.state(depth), sums))

    def _pairs(self) -> list[list[Row]]:
        """For each stage, the sums that two cells must complete when it begins."""
        pairs: list[list[Row]] = [[] for _ in self.starts]
        for s in self.sums:
            if not (self.pool.masked and s.is_linear_equation and len(s.terms) >= 2):
                continue
            (place, weight), (_, other) = s.terms[-2:]
            if abs(weight) == other == 1:
                first = self.stage_of[s.terms[-3][0]] + 1 if len(s.terms) > 2 else self.stage_of[place]
                for stage in range(first, self.stage_of[place] + 1):
                    pairs[stage].append((*self.slots[s], weight, weight < 0, place == self.starts[stage]))
        return pairs

    def _numbers(self, cell: int) -> tuple[int, int, int, list[Row]]:
        """A cell's lowest and highest number, and those between as a mask or, failing that, as runs."""
        pool, allowed = self.pool, self.form.allowed.get(cell)
        low, high = int(pool.lows[0]), int(pool.highs[-1])
        if allowed is None:
            return low, high, -1, []
        low, high = max(low, allowed.low), min(high, allowed.high)
        if pool.masked:
            return low, high, mask_of(allowed.copies_of(pool.lows) > 0), []
        return low, high, -1, [tuple(run) for run in self.form.runs(cell)]

    def program(self) -> Program:
        carried: list[list[int]] = [[] for _ in self.starts]
        opened: list[list[Row]] = [[(ALIVE, 1)] for _ in self.starts]
        for field, first, last, start in self._lives():
            if start is not None:
                opened[first].append((field, start))
            for stage in range(first + 1, min(last + 1, len(self.starts))):
                carried[stage].append(field)
        terms, pairs = self._terms(), self._pairs()
        numbers = [self._numbers(cell) for cell in self.order]
        allowed = [runs for *_, runs in numbers]
        steps = [
            (cell, self.first_cell + place, *numbers[place][:-1], *own_terms, *own_runs)
            for place, (cell, own_terms, own_runs) in enumerate(
                zip(self.order, _slices(terms), _slices(allowed), strict=True)
            )
        ]
        tables = [table.of(self.pool.lows.clip(1)) for table in self.looked_up]
        own_steps = list(pairwise([*self.starts, len(self.order)]))
        slices = own_steps, _slices(carried), _slices(opened), _slices(pairs), own_steps
        return Program(
            np.array([sum(own, ()) for own in zip(*slices, strict=True)], layout.STAGE),
            np.array(steps, layout.STEP),
            _joined(terms, layout.TERM),
            _joined(carried, np.int64),
            _joined(opened, layout.OPENING),
            _joined(pairs, layout.PAIR),
            np.array([(field, cell) for cell, field, *_ in steps], layout.OUTPUT),
            _joined(allowed, layout.RUN_OF_NUMBERS),
            np.array(tables, np.int64).reshape(len(tables), len(self.pool.lows)),
        )

    def between(self, program: Program, start: int, end: int) -> Program:
        """The search from states at one depth to those at another, each written out with its origin."""
        stages = program.stages[self.stage_ending_at(start) : self.stage_ending_at(end) + 1].copy()
        outputs = [(field, column) for column, (field, *_) in enumerate(self.state(end))]
        outputs.append((PARENT, len(outputs)))
        stages[0] = 0
        stages["outputs"] = stages["outputs_end"] = 0
        stages[0]["outputs"], stages[0]["outputs_end"] = len(outputs) - 1, len(outputs)
        if len(stages) > 1:
            stages[-1]["outputs_end"] = len(outputs) - 1
        return program._replace(stages=stages, outputs=np.array(outputs, layout.OUTPUT))
