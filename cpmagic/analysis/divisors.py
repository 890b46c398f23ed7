"""Which line products have enough divisors among the numbers to fill a multiplicative square."""

import numpy as np

from cpmagic.numbers import Ints
from cpmagic.problem import Problem

_MOST_TRIED = 2000  # numbers tried as divisors from each end
_MARGIN = 1e-6  # far above any rounding in a sum of logarithms, so that no possible product is lost


def possible_products(problem: Problem, products: Ints) -> Ints:
    """All the cells divide the line product P, and multiply to Pⁿ. These are the products that allow that."""
    products = products[products > 0]
    if problem.repeats:
        return products
    numbers = problem.numbers.first(_MOST_TRIED)
    ranks = np.arange(min(_MOST_TRIED, numbers.different))
    ends = {1: ranks} if problem.endless else {1: ranks, -1: numbers.different - 1 - ranks}
    for sign, own in ends.items():
        values = numbers.nth(own)
        that_is_all = not problem.endless and len(values) == numbers.different
        products = _sifted(problem, products, values.repeat(numbers.copies_of(values)), sign, that_is_all)
    return products


def _sifted(problem: Problem, products: Ints, values: Ints, sign: int, that_is_all: bool) -> Ints:
    """Fills each product's cells with its first divisors among `values`, which rise if `sign` is 1, or else fall."""
    keep = np.zeros(len(products), bool)
    at = np.arange(len(products))  # the products that are not decided yet
    room = sign * problem.order * np.log(products)
    empty = np.full(len(products), problem.size)
    for value in values.tolist():
        weight = sign * np.log(value)
        fits = room >= empty * weight - _MARGIN
        at, room, empty = at[fits], room[fits], empty[fits]
        divides = products[at] % value == 0
        room, empty = room - weight * divides, empty - divides
        keep[at[empty == 0]] = True
        at, room, empty = at[empty > 0], room[empty > 0], empty[empty > 0]
        if not len(at):
            break
    keep[at] = not that_is_all
    return products[keep]
