"""The ways to say in clauses that some integers add up to a total.

Each is the function `encode(formula, sum)` in the module of its name.
"""

import importlib
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from cpmagic.formulas.formula import Formula
    from cpmagic.formulas.integers import Sum

Encoder = Callable[["Formula", "Sum"], None]


class Encoding(NamedTuple):
    summary: str


ENCODINGS = {
    "binary": Encoding("adder circuits over each number's bits: the fewest variables, the weakest"),
    "radix": Encoding("long addition over order-encoded digits: small, and the best from order 7"),
    "direct": Encoding("a running total with one variable a value: for counting"),
    "order": Encoding("a tree of order-encoded partial sums: for small or well-clued squares"),
    "diagram": Encoding("a binary decision diagram over which numbers a line holds"),
}


def encoder(name: str) -> Encoder:
    encode: Encoder = importlib.import_module(f"{__name__}.{name}").encode
    return encode
