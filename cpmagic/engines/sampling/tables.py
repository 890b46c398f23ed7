"""A problem as the arrays that a walk reads."""

from collections.abc import Iterable
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cpmagic.analysis.constraints import FALSE, ITSELF, Constraint
from cpmagic.analysis.form import Form, normal_form
from cpmagic.analysis.plan import best_order, make_plan, solved_backwards
from cpmagic.analysis.symmetry import find_group
from cpmagic.numbers import Ints
from cpmagic.problem import Problem
from cpmagic.support.errors import LimitError

Floats = NDArray[np.float64]

BLANK = 2**62  # stands in a cell that holds no number

_LISTED = 512  # with more numbers than this to choose from, a level tries only a sample of them
_SAMPLED = 96
_TABLED = 2**21

EQUAL, AT_MOST, UNEQUAL = range(3)
_RELATIONS = {"=": EQUAL, "<=": AT_MOST, "!=": UNEQUAL}
TEST = np.dtype([(name, np.int64) for name in ("terms", "terms_end", "power", "prime", "relation", "total")])


class Tests(NamedTuple):
    """What the linear equations do not already ensure. Level k completes `constraints[ends[k]:ends[k + 1]]`."""

    constraints: NDArray[Any]
    ends: Ints
    terms: Ints  # rows (cell, weight)
    allowed: Ints  # rows (low, high), which for a cell run from `allowed_ends[cell]`; none if it may hold any
    allowed_ends: Ints


class Levels(NamedTuple):
    """Level k fills the cell `free[k]`, and so forces `forced[f]` for f from `ends[k]` to `ends[k + 1]`.

    That cell holds (constants[f] + Σ weights[k, f] × the number in free[k]) / divisors[f].
    """

    start: Ints  # the grid before the first level
    free: Ints
    ends: Ints
    forced: Ints
    constants: Ints
    weights: Ints
    divisors: Ints
    tests: Tests
    dihedral: Ints  # the rotations and reflections that could leave a square as it is


class Supply(NamedTuple):
    """The numbers. Level k tries those `listed` or else one in `strides[k]` of the ranks in `ranges[k]`."""

    low: int
    left: NDArray[np.int32]  # unused copies of each number from `low` up, then a 0; empty if that is too long
    lows: Ints
    highs: Ints
    copies: Ints
    ranks: Ints  # of each of `lows`
    listed: Ints
    ranges: Ints
    strides: Ints
    most: int  # numbers that a level tries


def _check_size(constraints: Iterable[Constraint], problem: Problem) -> None:
    if any(constraint.magnitude(problem.numbers) >= BLANK for constraint in constraints):
        raise LimitError("these numbers are too large to sample: a sum would pass 62 bits")


def _tests(form: Form, constraints: list[Constraint], level: Ints) -> Tests:
    """A constraint on cells that are known from the start is tested at the first level."""
    _check_size(constraints, form.problem)
    due = [max(int(level[list(each.cells)].max(initial=0)), 0) for each in constraints]
    constraints = [constraints[i] for i in np.argsort(due)]
    slices = pairwise(accumulate((len(each.cells) for each in constraints), initial=0))
    rows = [
        (*own, *c.table, _RELATIONS[c.relation], c.total) for own, c in zip(slices, constraints, strict=True)
    ]
    runs = [form.runs(cell) if cell in form.allowed else [] for cell in range(form.problem.size)]
    return Tests(
        constraints=np.array(rows, TEST),
        ends=np.searchsorted(sorted(due), np.arange(level.max() + 2)),
        terms=np.array([term for each in constraints for term in each.terms], np.int64).reshape(-1, 2),
        allowed=np.array([run for own in runs for run in own], np.int64).reshape(-1, 2),
        allowed_ends=np.cumsum([0, *map(len, runs)]),
    )


def make_levels(problem: Problem) -> Levels | None:
    """The levels in the plan's order, or None if the equations and clues rule out every square."""
    group = find_group(problem, "none")
    plan, one = make_plan(problem, best_order(group)), problem.size
    form, order = plan.form, plan.order
    if (solved := solved_backwards(form, ITSELF, order)) is None:
        return None

    free = [cell for cell in order if cell not in solved]
    level = np.full(problem.size, -1)
    level[list(order)] = np.cumsum([cell not in solved for cell in order]) - 1
    start = np.full(problem.size, BLANK)
    start[problem.givens.cells] = problem.givens.numbers
    for cell in (cell for cell in order if level[cell] < 0):
        number, rest = divmod(-solved[cell][one], solved[cell][cell])
        if rest or number not in form.numbers_for(cell):
            return None
        start[cell] = number
    numbers, uses = np.unique(start[start != BLANK], return_counts=True)
    if not problem.repeats and (uses > problem.numbers.copies_of(numbers)).any():
        return None

    forced = [cell for cell in order if cell in solved and level[cell] >= 0]
    _check_size(
        (Constraint.of(enumerate(solved[cell][:one]), "=", solved[cell][one]) for cell in forced), problem
    )
    rows = np.array([solved[cell] for cell in forced], np.int64).reshape(-1, one + 1)
    others = [each for each in [*form.constraints, *plan.implied] if not each.is_linear_equation]
    if FALSE in plan.implied:
        return None
    return Levels(
        start=start,
        free=np.array(free, np.int64),
        ends=np.searchsorted(level[forced], np.arange(len(free) + 1)),
        forced=np.array(forced, np.int64),
        constants=-rows[:, one],
        weights=np.ascontiguousarray(-rows[:, free].T),
        divisors=rows[np.arange(len(forced)), forced],
        tests=_tests(form, others, level),
        dihedral=np.array(group.dihedral[: 0 if problem.distinct and problem.order > 1 else None], np.int64),
    )


def _rank_ranges(problem: Problem) -> Ints:
    """For each cell, the first rank that it may hold and the one past the last, by the sums that it is in."""
    numbers, size = problem.numbers, problem.size
    low, high = numbers.low, numbers.high
    line_sum = problem.line_sum()
    if line_sum is not None and problem.distinct and "no lines" not in problem.needs:
        # The other cells hold at least the smallest numbers.
        total, others = int(line_sum * problem.order), np.arange(size - 1)
        high = min(high, total - sum(numbers.nth(others).tolist()))
        low = max(low, total - sum(numbers.nth(numbers.different - 1 - others).tolist()))
    form = normal_form(problem)
    own = map(form.numbers_for, range(size))
    bounds: NDArray[Any] = np.array([[max(low, each.low), min(high, each.high)] for each in own], object)
    for constraint in form.constraints:
        if constraint.table != ITSELF or constraint.relation == "!=":
            continue
        for sign in (1, -1) if constraint.relation == "=" else (1,):  # each side as an inequality
            terms = [(cell, sign * weight) for cell, weight in constraint.terms]
            slack = sign * constraint.total - sum(min(weight * bounds[cell]) for cell, weight in terms)
            for cell, weight in terms:
                a, b = bounds[cell]
                bounds[cell] = (
                    (a, min(b, a + slack // weight)) if weight > 0 else (max(a, b - slack // -weight), b)
                )
            if (bounds[:, 0] > bounds[:, 1]).any():
                return np.zeros((size, 2), np.int64)
    bounds = bounds.clip(numbers.low, numbers.high)
    return numbers.rank((bounds + np.array([0, 1])).astype(np.int64))


def make_supply(problem: Problem, levels: Levels) -> Supply:
    numbers = problem.numbers
    ranges = _rank_ranges(problem)
    blank = levels.start == BLANK
    first, end = int(ranges[blank, 0].min()), int(ranges[blank, 1].max())
    ranges = ranges[levels.free]
    copies = np.full(len(numbers.lows), problem.size) if problem.repeats else numbers.copies
    listed = numbers.nth(np.arange(first, end if end - first <= _LISTED else first))
    low, high = numbers.nth(np.array([first, max(first, end - 1)]).clip(0, numbers.different - 1)).tolist()
    left = np.zeros(0, np.int32)
    if high - low < _TABLED:
        left = np.r_[numbers.copies_of(np.arange(low, high + 1)), 0].astype(np.int32)
        left *= problem.size if problem.repeats else 1
        np.subtract.at(left, levels.start[(low <= levels.start) & (levels.start <= high)] - low, 1)
    strides = np.maximum(-((ranges[:, 0] - ranges[:, 1]) // _SAMPLED), 1)
    return Supply(
        low=low,
        left=left,
        lows=numbers.lows,
        highs=numbers.highs,
        copies=copies,
        ranks=numbers.rank(numbers.lows),
        listed=listed,
        ranges=ranges,
        strides=np.ones_like(strides) if len(listed) else strides,
        most=len(listed) or _SAMPLED,
    )
