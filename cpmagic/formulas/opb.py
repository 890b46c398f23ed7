"""OPB, the format of the pseudo-Boolean competitions. Its variables are those of the CNF's cells."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cpmagic.analysis.equations import equations
from cpmagic.formulas.compiler import check_cell_variables
from cpmagic.formulas.formula import MAX_CLAUSES
from cpmagic.formulas.header import Origin, comments
from cpmagic.formulas.translate import without_line_sums
from cpmagic.formulas.variables import VariableMap
from cpmagic.numbers import Ints
from cpmagic.support.errors import LimitError

MAX_TERMS = MAX_CLAUSES


class Constraint(NamedTuple):
    """Σ weights[i] × factors[k] × variables[i, k], in this relation to the bound."""

    variables: Ints
    weights: tuple[int, ...]
    factors: list[int]
    relation: str
    bound: int

    def __str__(self) -> str:
        terms = [
            f"{weight * factor:+} x{variable}"
            for weight, row in zip(self.weights, self.variables.tolist(), strict=True)
            for factor, variable in zip(self.factors, row, strict=True)
            if factor
        ]
        if not terms:  # the format has no empty sum
            return f"+1 x1 >= {0 if self.bound == 0 or (self.relation == '>=' and self.bound < 0) else 2} ;\n"
        return f"{' '.join(terms)} {self.relation} {self.bound} ;\n"


def _constraints(origin: Origin, cells: VariableMap) -> Iterator[Constraint]:
    problem, table, values = origin.problem, cells.table, cells.values.tolist()
    ones, everywhere = [1] * len(values), (1,) * problem.size
    for row in table:
        yield Constraint(row[None], (1,), ones, "=", 1)
    if not problem.repeats:
        for column, copies in zip(table.T, problem.numbers.copies_of(cells.values).tolist(), strict=True):
            relation = "=" if problem.uses_all else ">="
            yield Constraint(column[:, None], everywhere, [-1], relation, -copies)
    for cell, value in problem.givens.items():
        yield Constraint(np.array([[cells.variable(*cell, value)]]), (1,), [1], "=", 1)
    powers = {power: [value**power for value in values] for power in problem.powers}
    for rule in without_line_sums(equations(problem)):
        yield Constraint(table[list(rule.cells)], rule.weights, powers[rule.power], "=", rule.total)
    if origin.group:
        for pair in origin.group.less:
            yield Constraint(table[list(pair)], (-1, 1), values, ">=", origin.group.gap)


def opb(origin: Origin) -> tuple[int, int, Iterator[str]]:
    """The numbers of variables and constraints, and the text."""
    problem = origin.problem
    check_cell_variables(problem)
    cells = VariableMap(problem, 1 + problem.numbers.different * np.arange(problem.size))
    count = terms = 0
    for constraint in _constraints(origin, cells):
        count, terms = count + 1, terms + constraint.variables.size
        if terms > MAX_TERMS:
            raise LimitError(f"this problem in OPB would be past the limit of {MAX_TERMS:,} terms")

    def text() -> Iterator[str]:
        yield f"* #variable= {cells.count} #constraint= {count}\n"
        yield from (f"* {line}\n" for line in comments(origin, cells, {}))
        yield from map(str, _constraints(origin, cells))

    return cells.count, count, text()
