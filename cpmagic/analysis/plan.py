"""The order in which to fill the cells, and the equations that then force some of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from cpmagic.analysis.constraints import FALSE, ITSELF, Constraint, Table
from cpmagic.analysis.elimination import eliminate
from cpmagic.analysis.form import Form, normal_form
from cpmagic.analysis.gaussian import Gaussian
from cpmagic.analysis.group import Group
from cpmagic.problem import Problem

_MIXED = 40  # the latest equations tried for shortening another
_MOST_PLANNED = 400  # blank cells; planning is cubic in them, and with more no order would finish a count


@dataclass(frozen=True, eq=False)
class Plan:
    """The blank cells in order. `forced[cell]` is a linear equation in it and earlier cells alone.

    If `possible`, a grid that meets these meets every linear equation of the form; otherwise no grid does.
    """

    form: Form
    order: tuple[int, ...]
    forced: dict[int, Constraint]
    possible: bool

    @cached_property
    def implied(self) -> list[Constraint]:
        """Equations that the form does not state, each of which lets a search notice a dead end sooner."""
        found = list(self.forced.values())
        for table in self.form.tables:
            if table != ITSELF:
                forced = _forced(self.form, table, self.order)
                found += [FALSE] if forced is None else forced.values()
        stated = {constraint.in_lowest_terms() for constraint in self.form.constraints}
        return [constraint for constraint in found if constraint.in_lowest_terms() not in stated]


def make_plan(problem: Problem, order: Sequence[int]) -> Plan:
    """What the equations force when the blank cells are filled in this order."""
    form = normal_form(problem, tuple(order))
    forced = _forced(form, ITSELF, order)
    return Plan(form, tuple(order), forced or {}, forced is not None)


def solved_backwards(form: Form, table: Table, order: Sequence[int]) -> dict[int, list[int]] | None:
    """For each cell that earlier ones determine, its row over the cells that are free. None if none can hold."""
    one = form.problem.size
    solved = eliminate([equation.row(one) for equation in form.equations(table)], [*reversed(order), one])
    return None if one in solved else solved


def _forced(form: Form, table: Table, order: Sequence[int]) -> dict[int, Constraint] | None:
    """For each cell that earlier ones determine, a short equation that says how: a stated one if possible."""
    if (solved := solved_backwards(form, table, order)) is None:
        return None
    position = {cell: index for index, cell in enumerate(order)}
    ending: dict[int, list[list[int]]] = {}
    for equation in form.equations(table):
        if not equation.derived:
            last = max(equation.cells, key=position.__getitem__)
            ending.setdefault(last, []).append(equation.row(form.problem.size))
    forced: dict[int, Constraint] = {}
    earlier: list[list[int]] = []
    for cell in (cell for cell in order if cell in solved):
        row = min(ending[cell], key=_length) if cell in ending else _shortened(solved[cell], earlier)
        earlier += [row, *ending.get(cell, [])]
        forced[cell] = Constraint.of(enumerate(row[:-1]), "=", -row[-1], table)
    return forced


def _length(row: Sequence[int]) -> int:
    return sum(map(abs, row[:-1]))


def _shortened(row: list[int], others: Sequence[list[int]]) -> list[int]:
    """`row` with others added or taken away while that makes it shorter. Short equations prune better."""
    if not others or max(max(map(abs, other)) for other in (row, *others[-_MIXED:])) > 2**40:
        return row  # nothing to mix in, or too large to mix in machine words
    best, steps = (
        np.array(row),
        np.array([sign * np.array(other) for other in others[-_MIXED:] for sign in (1, -1)]),
    )
    while (lengths := np.abs((best + steps)[:, :-1]).sum(1)).min() < np.abs(best[:-1]).sum():
        best = best + steps[lengths.argmin()]
    return list(best.tolist())


@lru_cache(maxsize=8)
def best_order(group: Group) -> tuple[int, ...]:
    """The order that should leave the fewest partial grids, as far as one can tell without sampling.

    It finds what people found by hand: the centre, the diagonals, then whatever closes a line soonest.
    """
    if not 0 < len(group.order) <= _MOST_PLANNED:
        return group.order
    return Gaussian(normal_form(group.problem), group.order).favourite()
