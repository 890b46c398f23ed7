"""A problem as a CP-SAT model. Every auxiliary follows from the cells, so solutions are squares one to one."""

from collections.abc import Iterable, Sequence
from itertools import combinations

import numpy as np
from ortools.sat.python.cp_model import CpModel, Domain, IntVar, LinearExpr

from cpmagic.analysis.equations import Equation, equations, power_bounds
from cpmagic.analysis.group import Group
from cpmagic.analysis.symmetry import find_group
from cpmagic.numbers import Numbers
from cpmagic.problem import Problem, as_problem


def _domain(numbers: Numbers, copies: int | None = None) -> Domain:
    runs = np.stack([numbers.lows, numbers.highs], 1)
    return Domain.from_intervals((runs if copies is None else runs[numbers.copies == copies]).tolist())


def build_model(problem: Problem) -> tuple[CpModel, list[IntVar]]:
    """All-different and linear sums. The cells are the model's first variables, row by row."""
    rules = equations(problem)
    model, n = CpModel(), problem.order
    anything, clues = _domain(problem.numbers), problem.givens.by_cell()
    cells = [
        model.new_int_var_from_domain(
            Domain(clues[cell], clues[cell]) if cell in clues else anything,
            f"r{cell // n + 1}c{cell % n + 1}",
        )
        for cell in range(problem.size)
    ]
    if problem.distinct:
        model.add_all_different(cells)
    elif not problem.repeats:
        few = problem.numbers.different <= 2 * problem.size
        (_limit_each_number if few else _limit_each_cell)(model, cells, problem.numbers)
    for power in problem.powers:
        low, high = power_bounds(problem, power)
        terms = cells if power == 1 else [_raised(model, cell, power, low, high) for cell in cells]
        unknown = problem.line_sum(power) is None
        line_sum = model.new_int_var(n * low, n * high, f"line_sum_{power}") if unknown else 0
        add_equations(model, terms, (rule for rule in rules if rule.power == power), line_sum)
    return model, cells


def add_equations(
    model: CpModel, terms: Sequence[IntVar], rules: Iterable[Equation], line_sum: IntVar | int = 0
) -> None:
    for rule in rules:
        left = LinearExpr.weighted_sum([terms[cell] for cell in rule.cells], rule.weights)
        model.add_linear_constraint(
            left - rule.line * line_sum if rule.line else left, rule.total, rule.total
        )


def _raised(model: CpModel, cell: IntVar, power: int, low: int, high: int) -> IntVar:
    raised = model.new_int_var(low, high, f"{cell.name}^{power}")
    model.add_multiplication_equality(raised, [cell] * power)
    return raised


def whether(model: CpModel, expression: LinearExpr, domain: Domain) -> IntVar:
    """A Boolean that is true exactly when `expression` lies in `domain`."""
    flag = model.new_bool_var("")
    model.add_linear_expression_in_domain(expression, domain).only_enforce_if(flag)
    model.add_linear_expression_in_domain(expression, domain.complement()).only_enforce_if(~flag)
    return flag


def _limit_each_number(model: CpModel, cells: Sequence[IntVar], numbers: Numbers) -> None:
    values, spare = numbers.values(), numbers.size - len(cells)
    for value, copies in zip(values.tolist(), numbers.copies_of(values).tolist(), strict=True):
        uses = LinearExpr.sum([whether(model, cell, Domain(value, value)) for cell in cells])
        model.add_linear_constraint(uses, max(0, copies - spare), copies)


def _limit_each_cell(model: CpModel, cells: Sequence[IntVar], numbers: Numbers) -> None:
    """Bounds how many later cells equal each one, at a cost that ignores how many numbers there are."""
    twins: list[list[IntVar]] = [[] for _ in cells]
    for a, b in combinations(range(len(cells)), 2):
        twins[a].append(whether(model, cells[a] - cells[b], Domain(0, 0)))
    for copies in np.unique(numbers.copies).tolist():
        domain = _domain(numbers, copies)
        for cell, equal in zip(cells, twins, strict=True):
            model.add(LinearExpr.sum(equal) < copies).only_enforce_if(whether(model, cell, domain))


def break_symmetry(model: CpModel, cells: Sequence[IntVar], group: Group) -> None:
    for a, b in group.less:
        model.add(cells[a] + group.gap <= cells[b])
    for a, b in group.capped:
        model.add(cells[a] + cells[b] <= group.pair_sum)


def to_cpsat(problem: Problem | int, symmetry: str = "none") -> tuple[CpModel, list[list[IntVar]]]:
    """The problem as a CP-SAT model, and its cells as rows, for constraints of your own.

    With `symmetry` "dihedral" or "full", at least one square of each orbit remains.
    """
    problem = as_problem(problem)
    model, cells = build_model(problem)
    if symmetry != "none":
        break_symmetry(model, cells, find_group(problem, symmetry))
    return model, [cells[start : start + problem.order] for start in range(0, problem.size, problem.order)]
