"""At most so many of some literals: PySAT's encoders, and the product encoding that it lacks."""

import math
from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from cpmagic.formulas.formula import Formula, Literals, Pattern, TooLargeError

AT_MOST_ONE = (
    "auto",
    "pairwise",
    "product",
    "seqcounter",
    "ladder",
    "bitwise",
    "totalizer",
    "mtotalizer",
    "kmtotalizer",
    "sortnetwrk",
    "cardnetwrk",
)

PAIRWISE_UP_TO = 36  # where `auto` turns from the quadratic encoding to the product
_LARGEST_PATTERN = 10**6  # PySAT builds its clauses whole, as Python lists


def at_most(formula: Formula, groups: Iterable[tuple[Literals, int]], amo: str) -> None:
    """In each group, no more literals are true than its bound. `amo` names the encoding for a bound of one."""
    jobs = [(_name(len(group), bound, amo), group, bound) for group, bound in groups if len(group) > bound]
    sizes = [_least_size(name, len(group), bound) for name, group, bound in jobs]
    formula.afford(sum(sizes))
    for (name, group, bound), size in zip(jobs, sizes, strict=True):
        if name == "product":
            _product(formula, group)
        elif size > _LARGEST_PATTERN:
            raise TooLargeError(
                f"would be past the limit of {_LARGEST_PATTERN:,} clauses for one cell or number"
            )
        else:
            formula.embed(_pattern(name, len(group), bound), group)


def at_most_one_name(count: int, amo: str) -> str:
    """The encoding that `amo` comes to for so many literals."""
    if amo == "auto":
        return "pairwise" if count <= PAIRWISE_UP_TO else "product"
    return amo


def _name(count: int, bound: int, amo: str) -> str:
    return "kmtotalizer" if bound > 1 else at_most_one_name(count, amo)


def _product(formula: Formula, literals: Literals) -> None:
    """Chen's encoding: lay the literals out in a grid, and allow one row and one column."""
    for places in np.divmod(np.arange(len(literals)), math.isqrt(len(literals) - 1) + 1):
        lines = formula.fresh(places.max() + 1)
        formula.add(-literals, lines[places])
        at_most(formula, [(lines, 1)], "auto")


def _least_size(name: str, count: int, bound: int) -> int:
    """Roughly the fewest clauses that an encoder can give, so that a hopeless one is not called."""
    if name in ("pairwise", "totalizer"):
        return count * (count - 1) // 2
    each = {"sortnetwrk": count.bit_length() ** 2 // 2, "mtotalizer": math.isqrt(count)}
    return count * each.get(name, 2 * math.isqrt(bound))


@lru_cache(maxsize=256)
def _pattern(name: str, count: int, bound: int) -> Pattern:
    from pysat.card import CardEnc, EncType

    made = CardEnc.atmost(list(range(1, count + 1)), bound, encoding=getattr(EncType, name))
    return Pattern.of(made.clauses, count)
