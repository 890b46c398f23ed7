"""A balanced tree of partial sums, each a ladder. Unit propagation then does bounds reasoning."""

import numpy as np

from cpmagic.formulas.formula import Block, Formula, zipped
from cpmagic.formulas.integers import Ladder, Sum, ladder_of, new_ladder, sums_of


def encode(formula: Formula, wanted: Sum) -> None:
    add_up(formula, [ladder_of(formula, term) for term in wanted.terms], wanted.total)


def add_up(formula: Formula, terms: list[Ladder], total: int) -> None:
    """The terms add up to the total."""
    least, most = (sum(term.values[end] for term in terms) for end in (0, -1))
    if not least <= total <= most:
        return formula.contradict()
    while len(terms) > 3:
        # Joining the two narrowest first keeps the tree balanced and its nodes small.
        left, right, *terms = sorted(terms, key=lambda term: len(term.values))
        least, most = (sum(term.values[end] for term in terms) for end in (0, -1))
        values = sums_of(formula, left.values, right.values)
        values = values[(values >= total - most) & (values <= total - least)]
        if not len(values):
            return formula.contradict()
        terms.append(new_ladder(formula, values))
        _equal(formula, [left, right, -terms[-1]], 0)
    return _equal(formula, terms, total)


def _equal(formula: Formula, terms: list[Ladder], total: int) -> None:
    zero = new_ladder(formula, np.zeros(1, terms[0].values.dtype))
    a, b, c = sorted([*terms, zero, zero][:3], key=lambda term: len(term.values))
    _at_most(formula, a, b, c, total)
    _at_most(formula, -a, -b, -c, -total)


def _at_most(formula: Formula, a: Ladder, b: Ladder, c: Ladder, total: int) -> None:
    """a + b + c ≤ total: if a ≥ i and b ≥ j, then c is not above total − i − j.

    For each i only a band of j needs a clause. Below it c has room anyway, and the band's last
    clause, which leaves c no room at all, implies those above.
    """
    starts = np.searchsorted(b.values, total - c.values[-1] - a.values, side="right")
    lasts = np.searchsorted(b.values, total - c.values[0] - a.values, side="right")
    widths = np.minimum(lasts + 1, len(b.values)) - starts

    def make() -> Block:
        i = np.repeat(np.arange(len(widths)), widths)
        j = np.arange(len(i)) - (np.cumsum(widths) - widths - starts)[i]
        return zipped(-a.rungs[i], -b.rungs[j], -c.at_least(total - a.values[i] - b.values[j] + 1))

    formula.later(int(widths.sum()), make)
