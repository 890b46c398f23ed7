"""A problem's rules as integer equations, which is the form that solvers translate."""

from collections import Counter
from dataclasses import dataclass
from functools import lru_cache

from cpmagic.analysis.elimination import eliminate as eliminate
from cpmagic.problem import Problem
from cpmagic.support.errors import LimitError
from cpmagic.support.limits import MAX_MODEL_ORDER


@dataclass(frozen=True)
class Equation:
    """Σ weights[i] × cells[i] ** power = line × (that power's line sum) + total.

    `line` is 0 whenever the problem fixes the line sum. Clues are not equations.
    """

    cells: tuple[int, ...]
    weights: tuple[int, ...]
    total: int
    line: int = 0
    power: int = 1


FALSE = Equation((), (), 1)


@lru_cache(maxsize=8)
def equations(problem: Problem) -> tuple[Equation, ...]:
    """Every rule, rows first. `FALSE` stands last if a sum is fractional or contradicts the numbers."""
    if problem.order > MAX_MODEL_ORDER:
        raise LimitError(f"order {problem.order} is past the limit of {MAX_MODEL_ORDER} for a solver's model")
    possible = problem.implied_sum() in (None, problem.line_sum())
    found: dict[Equation, None] = {}
    for rules in problem.rules():
        known = problem.line_sum(rules.power)
        if known is None:
            scale, line, total = rules.share.denominator, rules.share.numerator, rules.total
        else:
            target = rules.share * known + rules.total
            if (
                target.denominator != 1
                or abs(target) > rules.cells.shape[1] * problem.numbers.largest**rules.power
            ):
                possible = False
                continue
            scale, line, total = 1, 0, target.numerator
        for members in rules.cells.tolist():
            cells, times = zip(*sorted(Counter(members).items()), strict=True)
            found[Equation(cells, tuple(scale * t for t in times), scale * total, line, rules.power)] = None
    return (*found, *([] if possible else [FALSE]))


def power_bounds(problem: Problem, power: int) -> tuple[int, int]:
    """Bounds on one cell raised to `power`."""
    low, high = problem.numbers.low, problem.numbers.high
    ends = [low**power, high**power, *([0] if low < 0 < high else [])]
    return min(ends), max(ends)


def matrix(problem: Problem, power: int = 1) -> list[list[int]]:
    """One power's equations as rows r with r · (cells..., line sum, 1) = 0."""
    rows = []
    for equation in equations(problem):
        if equation.power == power:
            row = [0] * problem.size + [-equation.line, -equation.total]
            for cell, weight in zip(equation.cells, equation.weights, strict=True):
                row[cell] = weight
            rows.append(row)
    return rows
