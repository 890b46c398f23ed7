"""The ways to say in clauses that some integers add up to a total.

Each that is built in is the function `encode(formula, sum)` in the module of its name.
"""

import importlib
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from cpmagic.support.errors import InputError, quoted
from cpmagic.support.registry import Registry

if TYPE_CHECKING:
    from cpmagic.formulas.formula import Formula
    from cpmagic.formulas.integers import Sum

Encoder = Callable[["Formula", "Sum"], None]


class Encoding(NamedTuple):
    summary: str
    encode: Encoder


def _built_in(name: str, summary: str) -> Encoding:
    """Its module loads on first use, so that the table is quick to import."""

    def encode(formula: "Formula", wanted: "Sum") -> None:
        importlib.import_module(f"{__name__}.{name}").encode(formula, wanted)

    return Encoding(summary, encode)


_SUMMARIES = {
    "binary": "adder circuits over each number's bits: the fewest variables, the weakest",
    "radix": "long addition over order-encoded digits: small, and the best from order 7",
    "direct": "a running total with one variable a value: for counting",
    "order": "a tree of order-encoded partial sums: for small or well-clued squares",
    "diagram": "a binary decision diagram over which numbers a line holds",
}

ENCODINGS = Registry("encoding", {name: _built_in(name, summary) for name, summary in _SUMMARIES.items()})


def register_encoding(name: str, encode: Encoder, summary: str = "") -> None:
    """`encode(formula, sum)` adds clauses that can be met exactly when the terms add up to the total."""
    if not callable(encode):
        raise InputError(f"`encode` must be a function of a formula and a sum, not {quoted(encode)}")
    ENCODINGS.register(name, Encoding(summary, encode))


def encoder(name: str) -> Encoder:
    return ENCODINGS[name].encode
