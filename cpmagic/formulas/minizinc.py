"""A problem as a MiniZinc model that needs no data file."""

import logging
from collections.abc import Iterator

from cpmagic.analysis.constraints import Constraint, Table
from cpmagic.analysis.form import Form, normal_form
from cpmagic.formulas.header import Origin, comments
from cpmagic.numbers import Numbers
from cpmagic.problem import Problem

GECODE_LARGEST = 2**31 - 2

_ENDING = """
solve :: int_search(array1d(x), dom_w_deg, indomain_split) satisfy;

output [show(x[r, c]) ++ if c = n then "\\n" else " " endif | r, c in 1..n];
"""


def _cell(cell: int, order: int) -> str:
    return f"x[{cell // order + 1},{cell % order + 1}]"


def _entry(cell: str, table: Table, numbers: Numbers) -> str:
    """The cell as the table sees it."""
    if not table.prime:
        return " * ".join([cell] * table.power)
    divisors = (table.prime**k for k in range(1, table.bounds(numbers)[1] + 1))
    return f"sum([{', '.join(f'bool2int({cell} mod {divisor} = 0)' for divisor in divisors)}])"


def _constraint(constraint: Constraint, problem: Problem) -> str:
    terms = []
    for cell, weight in constraint.terms:
        factor = "" if abs(weight) == 1 else f"{abs(weight)} * "
        entry = _entry(_cell(cell, problem.order), constraint.table, problem.numbers)
        terms.append(f"{'+' if weight > 0 else '-'} {factor}{entry}")
    return f"{' '.join(terms).removeprefix('+ ') or 0} {constraint.relation} {constraint.total}"


def _set(numbers: Numbers) -> str:
    runs = ", ".join(f"{low}..{high}" for low, high in zip(numbers.lows, numbers.highs, strict=True))
    return runs if len(numbers.lows) == 1 else f"array_union([{runs}])"


def _uses(problem: Problem) -> Iterator[str]:
    """No number stands in more cells than it may."""
    numbers = problem.numbers
    if problem.distinct:
        yield "alldifferent(array1d(x))"
    elif not problem.repeats:
        for low, high, copies in zip(numbers.lows, numbers.highs, numbers.copies, strict=True):
            uses = "sum(b in array1d(x))(a = b)"
            yield f"forall(a in array1d(x))(a in {low}..{high} -> {uses} <= {copies})"


def model_lines(form: Form) -> list[str]:
    """The array `x` and its constraints, without a solve item."""
    problem, n = form.problem, form.problem.order
    constraints = [
        *_uses(problem),
        *(f"{_cell(cell, n)} = {value}" for cell, value in problem.givens.by_cell().items()),
        *(f"{_cell(cell, n)} in {_set(allowed)}" for cell, allowed in form.allowed.items()),
        *(_constraint(constraint, problem) for constraint in form.constraints),
    ]
    # Some packaged builds cannot load the whole of globals.mzn.
    includes = ['include "alldifferent.mzn";', ""] if problem.distinct else []
    return [
        *includes,
        f"int: n = {n};",
        f"set of int: numbers = {_set(problem.numbers)};",
        "array[1..n, 1..n] of var numbers: x;",
        "",
        *(f"constraint {constraint};" for constraint in constraints),
    ]


def largest_integer(form: Form) -> int:
    """The largest that a solver of the model must hold."""
    totals = (abs(constraint.total) for constraint in form.constraints)
    return int(max(form.problem.numbers.largest ** max(1, *form.problem.powers), *totals, 0))


def minizinc(origin: Origin) -> tuple[int, int, list[str]]:
    """The numbers of variables and constraints, and the text."""
    form = normal_form(origin.problem.scaled()).adding(origin.group.breaking if origin.group else [])
    if (largest := largest_integer(form)) > GECODE_LARGEST:
        logging.getLogger("cpmagic").info(
            f"This model needs integers up to {largest:,}. Gecode has 32 bits and cannot read it: "
            "choose a 64-bit solver, such as CP-SAT."
        )
    lines = [*(f"% {line}" for line in comments(origin, None, {})), "", *model_lines(form)]
    constraints = sum(line.startswith("constraint") for line in lines)
    return origin.problem.size, constraints, [*(f"{line}\n" for line in lines), _ENDING]
