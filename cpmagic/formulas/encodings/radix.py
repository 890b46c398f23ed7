"""Long addition: each term is cut into digits, and each column of digits is added up with ladders."""

from collections.abc import Iterator

import numpy as np

from cpmagic.formulas.encodings.order import add_up
from cpmagic.formulas.formula import Formula
from cpmagic.formulas.integers import Ladder, Sum, digit_of, ladder_of, new_ladder

WIDEST_DIGIT = 7


def encode(formula: Formula, wanted: Sum) -> None:
    def digits(place: int, base: int) -> list[Ladder]:
        return [ladder_of(formula, digit_of(formula, term, place, base)) for term in wanted.terms]

    place, total = 1, wanted.total
    carried: list[Ladder] = []
    for base in _bases(wanted.span):
        column = carried + digits(place, base)
        total, digit = divmod(total, base)
        most = max(0, sum(term.values[-1] for term in column) - digit)
        carry = new_ladder(formula, np.arange(most // base + 1))
        add_up(formula, [*column, -Ladder(carry.values * base, carry.rungs)], digit)
        carried, place = [carry], place * base
    add_up(formula, carried + digits(place, WIDEST_DIGIT), total)


def _bases(span: int) -> Iterator[int]:
    """The base of each digit but the highest. With bases that divide the span, no digit limits another."""
    while span > WIDEST_DIGIT:
        base = next((base for base in (4, 5, 3, 7) if span % base == 0), 4)
        yield base
        span = -(-span // base)
