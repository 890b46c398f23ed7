"""A problem as a CP-SAT model. Every auxiliary follows from the cells, so solutions are squares one to one."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations

import numpy as np
from ortools.sat.python.cp_model import CpModel, Domain, IntVar, LinearExpr

from cpmagic.analysis.constraints import ITSELF, Constraint, Table
from cpmagic.analysis.form import Form, normal_form
from cpmagic.analysis.group import Group
from cpmagic.analysis.symmetry import find_group
from cpmagic.numbers import Numbers
from cpmagic.problem import Problem, as_problem
from cpmagic.support.errors import LimitError

LARGEST = 2**62  # past it, CP-SAT may drop a term without a word


def _domain(numbers: Numbers, copies: int | None = None) -> Domain:
    runs = np.stack([numbers.lows, numbers.highs], 1)
    return Domain.from_intervals((runs if copies is None else runs[numbers.copies == copies]).tolist())


def build_model(problem: Problem) -> tuple[CpModel, list[IntVar]]:
    return model_of(normal_form(problem))


def model_of(form: Form) -> tuple[CpModel, list[IntVar]]:
    """All-different and linear sums. The cells are the model's first variables, row by row."""
    model, problem, n = CpModel(), form.problem, form.problem.order
    anything, narrowed = _domain(problem.numbers), {*form.allowed, *problem.givens.cells.tolist()}
    cells = [
        model.new_int_var_from_domain(
            Domain.from_intervals(form.runs(cell)) if cell in narrowed else anything,
            f"r{cell // n + 1}c{cell % n + 1}",
        )
        for cell in range(problem.size)
    ]
    if problem.distinct:
        model.add_all_different(cells)
    elif not problem.repeats:
        few = problem.numbers.different <= 2 * problem.size
        (_limit_each_number if few else _limit_each_cell)(model, cells, problem.numbers)
    if any(constraint.magnitude(problem.numbers) >= LARGEST for constraint in form.constraints):
        raise LimitError(
            f"a sum in this problem could pass {LARGEST:.1e}, which is more than CP-SAT can hold"
        )
    for table in form.tables:
        constraints = [constraint for constraint in form.constraints if constraint.table == table]
        used = sorted({cell for constraint in constraints for cell in constraint.cells})
        entries = {cell: _entry(model, cells[cell], table, form.numbers_for(cell)) for cell in used}
        _add_constraints(model, entries, constraints)
    return model, cells


def _add_constraints(
    model: CpModel,
    entries: Mapping[int, LinearExpr] | Sequence[LinearExpr],
    constraints: Iterable[Constraint],
) -> None:
    for constraint in constraints:
        weighted = LinearExpr.weighted_sum([entries[cell] for cell in constraint.cells], constraint.weights)
        sums = Domain(constraint.total, constraint.total)
        if constraint.relation == "<=":
            sums = Domain.lower_or_equal(constraint.total)
        elif constraint.relation == "!=":
            sums = sums.complement()
        model.add_linear_expression_in_domain(weighted, sums)


def _entry(model: CpModel, cell: IntVar, table: Table, numbers: Numbers) -> LinearExpr:
    """The cell as the table sees it."""
    if table == ITSELF:
        return cell
    if table.prime:
        values = numbers.values()
        exponents = table.of(values)
        multiples = (values[exponents > k].tolist() for k in range(exponents.max()))
        return LinearExpr.sum([whether(model, cell, Domain.from_values(each)) for each in multiples])
    raised = model.new_int_var(*table.bounds(numbers), f"{cell.name}^{table.power}")
    model.add_multiplication_equality(raised, [cell] * table.power)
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
    _add_constraints(model, cells, group.breaking)


def to_cpsat(problem: Problem | int, symmetry: str = "none") -> tuple[CpModel, list[list[IntVar]]]:
    """The problem as a CP-SAT model, and its cells as rows, for constraints of your own.

    With `symmetry` "dihedral" or "full", at least one square of each orbit remains.
    """
    problem = as_problem(problem)
    model, cells = build_model(problem)
    if symmetry != "none":
        break_symmetry(model, cells, find_group(problem, symmetry))
    return model, [cells[start : start + problem.order] for start in range(0, problem.size, problem.order)]
