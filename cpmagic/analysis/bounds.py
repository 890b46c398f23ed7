"""How large the numbers of a square can be, when nothing but the rules limits them."""

import math
from collections.abc import Mapping
from fractions import Fraction
from typing import NamedTuple

from cpmagic.analysis.forcing import Forcing, forcing, solved
from cpmagic.analysis.simplex import ONE, Affine, Polyhedron, combined, constant
from cpmagic.kinds import PRODUCT
from cpmagic.numbers import Number
from cpmagic.problem import Problem
from cpmagic.problem.definition import root

_MOST_BLANKS = 150  # for the simplex method in fractions


class Ceiling(NamedTuple):
    """No blank exceeds `top`. If nothing is known to bound them, `top` is None.

    Then `ray` may give each blank a rate at which it can grow for ever while the linear rules hold.
    """

    top: Number | None = None
    ray: Mapping[int, Fraction] | None = None


def forced_line_sum(problem: Problem) -> Number | None:
    """The line sum, if it is given or forced."""
    facts = forcing(problem)
    return constant(facts.line_sum) if facts and facts.consistent else problem.line_sum()


def forced_product(problem: Problem) -> Number | None:
    """The product of every row, if the square is multiplicative and its product is given or forced.

    In the logarithms of the cells the rules are sums, so elimination may give the product's from the clues'.
    """
    if not problem.multiplicative or "free" in problem.kinds:
        return None
    if problem.sum is not None:
        return problem.sum
    clues, line = problem.givens.by_cell(), problem.size
    equations = [
        combined([*((1, {cell: Fraction(1)}) for cell in cells), (-rules.share, {line: Fraction(1)})])
        for rules in problem.rules()
        if rules.power == PRODUCT
        for cells in rules.cells.tolist()
        if sum(cell not in clues for cell in cells) * problem.order <= _MOST_BLANKS
    ]
    blanks = {cell for equation in equations for cell in equation} - clues.keys() - {line}
    exponents = solved(equations, [*sorted(blanks), line]).get(line)
    if exponents is None:
        return None
    degree = math.lcm(*(exponent.denominator for exponent in exponents.values()))
    power = math.prod(Fraction(clues[cell]) ** int(exponent * degree) for cell, exponent in exponents.items())
    return math.floor(root(math.floor(power), degree))  # if it is not whole, there is no square to lose


def _largest_share(problem: Problem, total: Number, cells: int, least: Number) -> Number:
    """The most that one of several cells can hold, if they add up to `total` and none is below `least`."""
    others = cells - 1
    climb = 0
    if problem.distinct and not problem.numbers.is_any:  # each of the others is above the one before
        climb = others * (others - 1) // 2
    return total - others * least - Fraction(climb, problem.numbers.scale)


def limits(facts: Forcing, least: Number | None) -> list[Affine]:
    """The forms that every square keeps at zero or above, if no open blank is below `least`."""
    slacks, one = facts.slacks(), {ONE: Fraction(1)}
    for cell, form in facts.forms.items():
        if least is not None and cell not in facts.forced:
            slacks.append(combined([(1, form), (-least, one)]))
        if numbers := facts.problem.allowed.get(cell):
            slacks.append(combined([(1, form), (-Fraction(numbers.low, numbers.scale), one)]))
            slacks.append(combined([(-1, form), (Fraction(numbers.high, numbers.scale), one)]))
    return slacks


def ceiling(problem: Problem, least: Number) -> Ceiling:
    """A bound on the blanks that are not forced, if none of them is below `least`. It is below that if none fits."""
    n, facts = problem.order, forcing(problem)
    if (product := forced_product(problem)) is not None:
        return Ceiling(product)
    line_sum = None if "free" in problem.kinds else forced_line_sum(problem)
    if line_sum is not None:
        known = facts.known if facts else problem.givens
        lowest = min(least, known.number(int(known.numbers.argmin()))) if known else least
        in_a_line = _largest_share(problem, line_sum, n, lowest)
        return Ceiling(min(in_a_line, _largest_share(problem, n * line_sum, n * n, lowest)))
    if not facts or len(facts.forms) - len(facts.forced) > _MOST_BLANKS:
        return Ceiling()
    room = Polyhedron(limits(facts, least))
    if room.empty:
        return Ceiling(least - 1)
    open_forms = {cell: form for cell, form in facts.forms.items() if cell not in facts.forced}
    total = room.maximum(combined((1, form) for form in open_forms.values()))
    if total.value is None:
        return Ceiling(None, {cell: _rate(form, total.ray) for cell, form in open_forms.items()})
    # Where the total is bounded, so is each cell.
    return Ceiling(max((room.maximum(form).value or 0 for form in open_forms.values()), default=least - 1))


def _rate(form: Affine, ray: Mapping[int, Fraction]) -> Fraction:
    return sum((factor * ray.get(variable, 0) for variable, factor in form.items()), Fraction(0))
