"""`<=` and `!=` between a sum and a total. Ladders say both well, so every encoding uses them."""

import numpy as np

from cpmagic.formulas.encodings.order import add_up
from cpmagic.formulas.formula import Formula
from cpmagic.formulas.integers import Ladder, new_ladder, sums_of


def _as_two(formula: Formula, terms: list[Ladder]) -> list[Ladder]:
    """Two integers with the same sum as these."""
    if len(terms) == 1:
        return [*terms, new_ladder(formula, np.zeros(1, terms[0].values.dtype))]
    while len(terms) > 2:
        left, right, *terms = sorted(terms, key=lambda term: len(term.values))
        terms.append(new_ladder(formula, sums_of(formula, left.values, right.values)))
        add_up(formula, [left, right, -terms[-1]], 0)
    return terms


def at_most_total(formula: Formula, terms: list[Ladder], total: int) -> None:
    a, b = _as_two(formula, terms)
    formula.add(-a.rungs[:-1], -b.at_least(total - a.values + 1))


def other_than_total(formula: Formula, terms: list[Ladder], total: int) -> None:
    a, b = _as_two(formula, terms)
    rest = total - a.values
    formula.add(-a.rungs[:-1], a.rungs[1:], -b.at_least(rest), b.at_least(rest + 1))
