"""The order in which to fill the cells, and the equations that then force some of them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cpmagic.analysis.constraints import FALSE, ITSELF, Constraint, Table
from cpmagic.analysis.elimination import eliminate
from cpmagic.analysis.form import Form, normal_form
from cpmagic.analysis.group import Group
from cpmagic.problem import Problem

_TINY = 1e-9
_MIXED = 40  # the latest equations tried for shortening another
_MOST_PLANNED = 400  # blank cells; planning is cubic in them, and with more no order would finish a count
_BEAM_WORK = 400_000  # beam width × blank cells cubed, which bounds the time that planning takes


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


class _Draft(NamedTuple):
    """The start of an order. `spread` is the blank cells' covariance, given the equations and that start."""

    nodes: float  # the log of the partial grids at this depth, by a Gaussian model
    work: float  # the log of their sum over all depths so far
    order: tuple[int, ...]
    spread: NDArray[Any]


@lru_cache(maxsize=8)
def best_order(group: Group) -> tuple[int, ...]:
    """A beam search for the order that leaves the fewest partial grids.

    It finds what people found by hand: the centre, the diagonals, then whatever closes a line soonest.
    """
    problem, blanks = group.problem, np.array(group.order, int)
    if not 0 < len(blanks) <= _MOST_PLANNED:
        return group.order
    form = normal_form(problem)
    equations = max((form.equations(table) for table in form.tables), key=len, default=[])
    rows = np.array([equation.row(problem.size) for equation in equations], float)
    rows = rows.reshape(-1, problem.size + 1)[:, blanks]
    spread = np.eye(len(blanks)) - np.linalg.pinv(rows, 1e-9) @ rows
    beam = [_Draft(0, 0, tuple(np.flatnonzero(spread.diagonal() < _TINY).tolist()), spread)]
    width = min(24, max(1, _BEAM_WORK // len(blanks) ** 3))
    while len(beam[0].order) < len(blanks):
        beam = _extended(beam, width, problem)
    return tuple(blanks[list(min(beam, key=lambda draft: draft.work).order)].tolist())


def _extended(beam: list[_Draft], width: int, problem: Problem) -> list[_Draft]:
    """The best drafts with one more free cell, each followed by the cells that it forces."""
    different = problem.numbers.different
    spreads = np.array([draft.spread for draft in beam])
    variance = np.einsum("bii->bi", spreads)
    open_ = variance > _TINY
    after = variance[:, None, :] - spreads**2 / np.where(open_, variance, 1)[:, :, None]
    settles = (after < _TINY) & open_[:, None, :]  # [draft, chosen cell, cell that is then known]

    filled = np.arange(problem.size + 1)
    unused = np.ones(len(filled)) if problem.repeats else np.maximum(1 - filled / problem.numbers.size, 1e-3)
    fitting = np.r_[
        0, np.cumsum(np.log(unused * 0.8))
    ]  # log chance that so many cells all hold usable numbers
    done = np.array([[len(draft.order) + len(problem.givens)] for draft in beam])
    tried = (
        np.array([[draft.nodes] for draft in beam]) + math.log(different) + np.log(variance.clip(_TINY)) / 2
    )
    nodes = tried + fitting[done + settles.sum(2)] - fitting[done]
    work = np.logaddexp(np.array([[draft.work] for draft in beam]), tried + fitting[done + 1] - fitting[done])
    score = np.where(open_, np.logaddexp(work, nodes + math.log(different) / 2), np.inf).round(6)

    drafts: dict[float, _Draft] = {}  # by score, since drafts that tie are nearly always images of each other
    for flat in np.argsort(score, axis=None, kind="stable"):
        b, cell = divmod(int(flat), score.shape[1])
        if len(drafts) == width or not open_[b, cell]:
            break
        if score[b, cell] not in drafts:
            known = [other for other in np.flatnonzero(settles[b, cell]).tolist() if other != cell]
            spread = spreads[b] - np.outer(spreads[b, cell], spreads[b, cell]) / variance[b, cell]
            drafts[score[b, cell]] = _Draft(
                nodes[b, cell], work[b, cell], (*beam[b].order, cell, *known), spread
            )
    return list(drafts.values())
