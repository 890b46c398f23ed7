"""OPB, the format of the pseudo-Boolean competitions. Its first variables are those of the CNF's cells."""

import logging
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cpmagic.analysis.form import Form, normal_form
from cpmagic.formulas.compiler import check_cell_variables
from cpmagic.formulas.formula import MAX_CLAUSES
from cpmagic.formulas.header import Origin, comments
from cpmagic.formulas.variables import VariableMap
from cpmagic.numbers import Ints
from cpmagic.support.errors import LimitError

MAX_TERMS = MAX_CLAUSES


class Row(NamedTuple):
    """Σ weights[i] × factors[k] × variables[i, k], in this relation to the bound.

    `helper` is one more term, as a weight and a variable.
    """

    variables: Ints
    weights: tuple[int, ...]
    factors: list[int]
    relation: str
    bound: int
    helper: tuple[int, int] | None = None

    def magnitude(self) -> int:
        """The sum of the absolute values of its integers."""
        helper = abs(self.helper[0]) if self.helper else 0
        return sum(map(abs, self.weights)) * sum(map(abs, self.factors)) + helper + abs(self.bound)

    def __str__(self) -> str:
        terms = [
            f"{weight * factor:+} x{variable}"
            for weight, row in zip(self.weights, self.variables.tolist(), strict=True)
            for factor, variable in zip(self.factors, row, strict=True)
            if factor
        ]
        if self.helper:
            terms.append("{:+} x{}".format(*self.helper))
        if not terms:  # the format has no empty sum
            terms = ["+1 x1", "-1 x1"]
        return f"{' '.join(terms)} {self.relation} {self.bound} ;\n"


def _rows(form: Form, cells: VariableMap) -> Iterator[Row]:
    problem, table, values = form.problem, cells.table, cells.values
    ones, everywhere = [1] * len(values), (1,) * problem.size
    for row in table:
        yield Row(row[None], (1,), ones, "=", 1)
    if not problem.repeats:
        for column, copies in zip(table.T, problem.numbers.copies_of(cells.values).tolist(), strict=True):
            relation = "=" if problem.uses_all else ">="
            yield Row(column[:, None], everywhere, [-1], relation, -copies)
    for cell, value in problem.givens.by_cell().items():
        yield Row(table[cell, values == value][None], (1,), [1], "=", 1)
    for cell, allowed in form.allowed.items():
        yield Row(table[[cell]], (1,), allowed.copies_of(values).tolist(), "=", 1)
    entries = {seen: seen.of(values).tolist() for seen in form.tables}
    helper = cells.count
    for constraint in form.constraints:
        variables, total = table[list(constraint.cells)], constraint.total
        plus = Row(variables, constraint.weights, entries[constraint.table], "=", total)
        minus = plus._replace(weights=tuple(-weight for weight in plus.weights), relation=">=")
        if constraint.relation == "=":
            yield plus
        elif constraint.relation == "<=":
            yield minus._replace(bound=-total)
        else:  # a helper says whether the sum is above the total; if not, it must be below
            least, most = constraint.reach(problem.numbers)
            helper += 1
            yield plus._replace(relation=">=", bound=least, helper=(least - total - 1, helper))
            yield minus._replace(bound=1 - total, helper=(most - total + 1, helper))


def opb(origin: Origin) -> tuple[int, int, Iterator[str]]:
    """The numbers of variables and constraints, and the text."""
    problem = origin.problem.scaled()
    check_cell_variables(problem)
    cells = VariableMap(problem, 1 + problem.numbers.different * np.arange(problem.size))
    form = normal_form(problem).adding(origin.group.breaking if origin.group else [])
    variables = cells.count + sum(constraint.relation == "!=" for constraint in form.constraints)
    count = equations = terms = bits = 0
    for row in _rows(form, cells):
        count, terms = count + 1, terms + row.variables.size
        if terms > MAX_TERMS:
            raise LimitError(f"this problem in OPB would be past the limit of {MAX_TERMS:,} terms")
        equations += row.relation == "="
        bits = max(bits, row.magnitude().bit_length())
    if bits >= 32:
        logging.getLogger("cpmagic").info(
            f"This model needs integers of {bits} bits and a sign. Solvers with 32 bits, such as clasp, "
            "may refuse it."
        )

    def text() -> Iterator[str]:
        yield f"* #variable= {variables} #constraint= {count} #equal= {equations} intsize= {bits}\n"
        yield from (f"* {line}\n" for line in comments(origin, cells, {}))
        yield from map(str, _rows(form, cells))

    return variables, count, text()
