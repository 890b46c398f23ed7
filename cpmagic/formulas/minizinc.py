"""A problem as a MiniZinc model that needs no data file."""

import logging
from collections.abc import Iterator

from cpmagic.analysis.equations import Equation, equations
from cpmagic.formulas.header import Origin, comments
from cpmagic.formulas.translate import without_line_sums
from cpmagic.problem import Problem

_GECODE_LARGEST = 2**31 - 2

_ENDING = """
solve :: int_search(array1d(x), dom_w_deg, indomain_split) satisfy;

output [show(x[r, c]) ++ if c = n then "\\n" else " " endif | r, c in 1..n];
"""


def _cell(cell: int, order: int) -> str:
    return f"x[{cell // order + 1},{cell % order + 1}]"


def _equation(rule: Equation, order: int) -> str:
    terms = []
    for cell, weight in zip(rule.cells, rule.weights, strict=True):
        factors = [str(abs(weight))] * (abs(weight) != 1) + [_cell(cell, order)] * rule.power
        terms.append(f"{'+' if weight > 0 else '-'} {' * '.join(factors)}")
    return f"{' '.join(terms).removeprefix('+ ') or 0} = {rule.total}"


def _uses(problem: Problem) -> Iterator[str]:
    """No number stands in more cells than it may."""
    numbers = problem.numbers
    if problem.distinct:
        yield "alldifferent(array1d(x))"
    elif not problem.repeats:
        for low, high, copies in zip(numbers.lows, numbers.highs, numbers.copies, strict=True):
            uses = "sum(b in array1d(x))(a = b)"
            yield f"forall(a in array1d(x))(a in {low}..{high} -> {uses} <= {copies})"


def minizinc(origin: Origin) -> tuple[int, int, Iterator[str]]:
    """The numbers of variables and constraints, and the text."""
    problem, group = origin.problem, origin.group
    n, numbers = problem.order, problem.numbers
    rules = [rule for rule in without_line_sums(equations(problem)) if rule.cells or rule.total]
    largest = max([numbers.largest ** max(problem.powers), *(abs(rule.total) for rule in rules)])
    if largest > _GECODE_LARGEST:
        logging.getLogger("cpmagic").info(
            f"This model needs integers up to {largest:,}. Gecode has 32 bits and cannot read it: "
            "choose a 64-bit solver, such as CP-SAT."
        )
    constraints = [
        *_uses(problem),
        *(f"{_cell(cell, n)} = {value}" for cell, value in problem.givens.by_cell().items()),
        *(_equation(rule, n) for rule in rules),
    ]
    if group:
        constraints += [f"{_cell(a, n)} {'<' if group.gap else '<='} {_cell(b, n)}" for a, b in group.less]
    runs = ", ".join(f"{low}..{high}" for low, high in zip(numbers.lows, numbers.highs, strict=True))
    domain = runs if len(numbers.lows) == 1 else f"array_union([{runs}])"

    def text() -> Iterator[str]:
        yield from (f"% {line}\n" for line in comments(origin, None, {}))
        # Some packaged builds cannot load the whole of globals.mzn.
        yield '\ninclude "alldifferent.mzn";\n' * problem.distinct
        yield f"\nint: n = {n};\nset of int: numbers = {domain};\n"
        yield "array[1..n, 1..n] of var numbers: x;\n\n"
        yield from (f"constraint {constraint};\n" for constraint in constraints)
        yield _ENDING

    return problem.size, len(constraints), text()
