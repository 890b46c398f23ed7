"""A running total after each term, with one variable for each value that it can have.

This is a decision diagram with a layer for each term. Once all but two terms are known, unit
propagation leaves each of the two only the values that the other can complete.
"""

import numpy as np

from cpmagic.formulas.formula import Formula, packed, zipped
from cpmagic.formulas.integers import Choice, Sum, Values, sums_of


def encode(formula: Formula, wanted: Sum) -> None:
    add_in_turn(formula, wanted.terms, wanted.total)


def add_in_turn(formula: Formula, terms: list[Choice], total: int) -> None:
    """Three or more terms add up to the total."""
    first, *middle, last = terms
    reached = _running_totals(formula, terms, total)
    if not reached:
        formula.contradict()
        return
    # The first term is the first running total, and the last term tells the last one.
    totals = [
        first,
        *(Choice(values, formula.fresh(len(values))) for values in reached[1:-2]),
        Choice(total - last.values[::-1], last.literals[::-1]),
    ]
    for before, term, after in zip(totals, middle, totals[1:], strict=False):
        _step(formula, before, term.values, term, after)
        _step(formula, after, -term.values, term, before)


def _running_totals(formula: Formula, terms: list[Choice], total: int) -> list[Values]:
    """After each term, the totals that lie on a way to the goal. An empty list if there is no way."""
    least, most = (sum(term.values[end] for term in terms) for end in (0, -1))
    reached, pairs = [np.zeros(1, terms[0].values.dtype)], 0
    for term in terms:
        pairs += len(reached[-1]) * len(term.values)
        formula.afford(pairs)
        least, most = least - term.values[0], most - term.values[-1]
        sums = sums_of(formula, reached[-1], term.values)
        reached.append(sums[(sums >= total - most) & (sums <= total - least)])
        if not len(reached[-1]):
            return []
    for i in reversed(range(1, len(terms))):
        needed = sums_of(formula, reached[i + 1], -terms[i].values[::-1])
        reached[i] = np.intersect1d(reached[i], needed, assume_unique=True)
    return reached[1:]


def _step(formula: Formula, source: Choice, changes: Values, term: Choice, target: Choice) -> None:
    """A total and the term's value give the neighbouring total, or cannot stand together."""

    def neighbours() -> Values:
        return target.literals_of(source.values[:, None] + changes)

    size = len(source.values)
    formula.later(
        size * len(changes), lambda: zipped(-source.literals[:, None], -term.literals, neighbours())
    )
    if len(changes) == 2:  # short enough to pay: a total whose neighbours are both false is false
        formula.later(size, lambda: packed(np.column_stack([-source.literals, neighbours()])))
