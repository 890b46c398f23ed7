"""Laying a search out as the tables that the kernels follow."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain, pairwise
from typing import Any, NamedTuple

import numpy as np

from cpmagic.analysis.constraints import ITSELF, Constraint, Table
from cpmagic.analysis.form import Form
from cpmagic.engines.cells.fields import Fields, Slot
from cpmagic.engines.cells.kernels import layout
from cpmagic.engines.cells.kernels.layout import ALIVE, PARENT, Program
from cpmagic.engines.cells.pool import extremes, mask_of

Row = tuple[int, ...]


class _Term(NamedTuple):
    """A cell's share in a sum, which may then lack from `least` to `most`."""

    sum: Constraint
    slot: Slot
    weight: int
    least: int
    most: int
    is_last: bool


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


def _terms(fields: Fields) -> list[list[_Term]]:
    """For each step, its terms. The sums that it completes come first."""
    entries = {table: extremes(fields.pool, table, fields.cells) for table in {s.table for s in fields.sums}}
    terms: list[list[_Term]] = [[] for _ in range(fields.cells)]
    for s in fields.sums:
        slot = fields.slots[s]
        unbounded = slot.bias // 2 - 1
        for index, (place, weight) in enumerate(s.terms):
            later = s.weights[index + 1 :]
            least = -unbounded if s.relation == "!=" else -_reach([-each for each in later], entries[s.table])
            most = _reach(later, entries[s.table]) if s.relation == "=" else unbounded
            terms[place].append(_Term(s, slot, weight, least, most, is_last=not later))
    return [sorted(own, key=lambda term: not term.is_last) for own in terms]


def _is_pair(s: Constraint, fields: Fields) -> bool:
    """Whether a mask can say which numbers fit in the last two cells of this sum."""
    return (
        fields.pool.masked and s.is_linear_equation and [abs(weight) for weight in s.weights[-2:]] == [1, 1]
    )


def _pairs(fields: Fields) -> list[list[Row]]:
    """For each stage, the sums that two cells must complete when it begins."""
    pairs: list[list[Row]] = [[] for _ in fields.starts]
    for s in fields.sums:
        if _is_pair(s, fields):
            place, weight = s.terms[-2]
            first = fields.stage_of[s.cells[-3]] + 1 if len(s.cells) > 2 else fields.stage_of[place]
            for stage in range(first, fields.stage_of[place] + 1):
                pairs[stage].append((*fields.slots[s], weight, weight < 0, place == fields.starts[stage]))
    return pairs


def _bounding(terms: list[_Term], place: int, fields: Fields) -> list[Row]:
    """The term that forces a step's cell or, if the search branches on it, those that bound it."""
    if place in fields.starts:
        terms = [term for term in terms if term.sum.table == ITSELF and term.sum.relation != "!="]
        terms = [term for term in terms if term.sum != fields.label]
    else:
        terms = terms[:1]
    return [(*term.slot, term.weight, term.least, term.most) for term in terms]


def _updates(terms: list[_Term], is_forced: bool, looked_up: list[Table]) -> Iterator[Row]:
    """The terms that share a field and a table, as one. An equation that a forced cell ends needs no more work."""
    together: dict[tuple[int, Table], list[_Term]] = defaultdict(list)
    for index, term in enumerate(terms):
        may_leave_a_remainder = index == 0 and term.weight != 1
        if not (is_forced and term.is_last and term.sum.is_linear_equation) or may_leave_a_remainder:
            together[term.slot.field, term.sum.table].append(term)
    for (field, table), own in together.items():
        yield (
            field,
            *((0, looked_up.index(table)) if table.prime else (table.power, 0)),
            sum(term.weight << term.slot.shift for term in own),
            sum(term.least << term.slot.shift for term in own),
            sum(term.most + 1 << term.slot.shift for term in own),
            sum(term.slot.bias << term.slot.shift for term in own),
        )


def _numbers(form: Form, cell: int, fields: Fields) -> tuple[Row, list[Row]]:
    """A cell's lowest and highest number with a mask of those between; and, where masks fail, their runs."""
    pool, allowed = fields.pool, form.allowed.get(cell)
    low, high = int(pool.lows[0]), int(pool.highs[-1])
    if allowed is None:
        return (low, high, -1), []
    low, high = max(low, allowed.low), min(high, allowed.high)
    if pool.masked:
        return (low, high, mask_of(allowed.copies_of(pool.lows) > 0)), []
    return (low, high, -1), [tuple(run) for run in form.runs(cell)]


def make_program(form: Form, order: Sequence[int], fields: Fields) -> Program:
    carried: list[list[int]] = [[] for _ in fields.starts]
    opened: list[list[Row]] = [[(ALIVE, 1)] for _ in fields.starts]
    for field, first, last, start in fields.lives():
        if start is not None:
            opened[first].append((field, start))
        for stage in range(first + 1, last + 1):
            carried[stage].append(field)
    looked_up, terms, pairs = [table for table in form.tables if table.prime], _terms(fields), _pairs(fields)
    bounding = [_bounding(own, place, fields) for place, own in enumerate(terms)]
    updates = [list(_updates(own, place not in fields.starts, looked_up)) for place, own in enumerate(terms)]
    holes = [[term.slot for term in own if term.is_last and term.sum.relation == "!="] for own in terms]
    numbers = [_numbers(form, cell, fields) for cell in order]
    allowed = [runs for _, runs in numbers]
    own_slices = zip(_slices(bounding), _slices(updates), _slices(holes), _slices(allowed), strict=True)
    steps = [
        (fields.first_cell + place, *numbers[place][0], *chain(*slices))
        for place, slices in enumerate(own_slices)
    ]
    own_steps = list(pairwise([*fields.starts, len(order)]))
    stages = zip(own_steps, _slices(carried), _slices(opened), _slices(pairs), own_steps, strict=True)
    tables = [table.of(fields.pool.lows.clip(1)) for table in looked_up]
    return Program(
        stages=np.array([tuple(chain(*slices)) for slices in stages], layout.STAGE),
        steps=np.array(steps, layout.STEP),
        terms=_joined(bounding, layout.TERM),
        updates=_joined(updates, layout.UPDATE),
        holes=_joined(holes, layout.SLOT),
        carried=_joined(carried, np.int64),
        opened=_joined(opened, layout.OPENING),
        pairs=_joined(pairs, layout.PAIR),
        outputs=np.array(
            [(fields.first_cell + place, cell) for place, cell in enumerate(order)], layout.OUTPUT
        ),
        allowed=_joined(allowed, layout.RUN_OF_NUMBERS),
        tables=np.array(tables, np.int64).reshape(len(tables), len(fields.pool.lows)),
    )


def between(program: Program, fields: Fields, start: int, end: int, with_cells: bool) -> Program:
    """The search from states at one depth to those at another.

    It writes out each state's words, then its origin and then, if asked, the cells between.
    """
    first, last = fields.stage_ending_at(start), fields.stage_ending_at(end)
    words = fields.state(end)
    outputs: list[list[Row]] = [[] for _ in range(first, last + 1)]
    outputs[-1] += [(word.field, column) for column, word in enumerate(words)]
    outputs[0].append((PARENT, len(words)))
    for column, place in enumerate(range(start, end) if with_cells else (), len(words) + 1):
        outputs[fields.stage_of[place] - first].append((fields.first_cell + place, column))
    stages = program.stages[first : last + 1].copy()
    stages[0] = 0
    stages["outputs"], stages["outputs_end"] = zip(*_slices(outputs), strict=True)
    return program._replace(stages=stages, outputs=_joined(outputs, layout.OUTPUT))
