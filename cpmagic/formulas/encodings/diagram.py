"""A binary decision diagram over "this number is in this line", from the largest number down.

A node is how many numbers have been taken and their sum. So the diagram knows that a line's numbers
differ, and what a solver learns about one arrangement of them holds for all.
"""

import numpy as np

from cpmagic.formulas.encodings.direct import add_in_turn
from cpmagic.formulas.formula import Formula
from cpmagic.formulas.integers import Choice, Sum, any_of


def encode(formula: Formula, wanted: Sum) -> None:
    terms = wanted.terms
    numbers = np.unique(np.concatenate([term.values for term in terms]))[::-1]
    if not wanted.different or len(numbers) < len(terms):
        add_in_turn(formula, terms, wanted.total)  # the terms are no set: one layer for each instead
        return
    taken = any_of(formula, np.column_stack([term.literals_of(numbers) for term in terms]))
    # One integer holds both halves of a node: the sum, scaled to leave room for the count below it.
    scale = len(terms) + 1
    layers = [
        Choice(np.array([0, number * scale + 1], numbers.dtype), np.array([-literal, literal]))
        for number, literal in zip(numbers, taken, strict=True)
    ]
    add_in_turn(formula, layers, wanted.total * scale + len(terms))
