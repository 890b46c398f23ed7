"""Bimagic squares by the method of Tarry and Cazalas.

At order p ** k, the 2k base-p digits of a number are linear forms in the digits of its row and column.
If no two forms are proportional along a line, any two digits take every pair of values equally often
there, and that fixes the sum of the squares. Other orders are products of such squares.
"""

import numpy as np

from cpmagic.numbers import Ints


def _prime_powers(n: int) -> dict[int, int]:
    from sympy import factorint

    return dict(factorint(n))


def reaches(n: int) -> bool:
    """Whether each prime power has a direction for each digit: 8, 9, 16, 25, 27, 32, 49, 64, 72..."""
    return all((p**k - 1) // (p - 1) >= 2 * k for p, k in _prime_powers(n).items())


def _directions(form: list[int], p: int, k: int) -> set[tuple[int, ...]]:
    """The form along each sort of line, up to a factor; empty if it is constant on one.

    Order 8 has no room for the diagonals as well. There the errors of two pairs of digits must cancel.
    """
    steps = [(0, 1), (1, 0)] + [(1, 1), (1, -1)] * (p**k > 8)
    found = set()
    for down, across in steps:
        along = [(down * a + across * b) % p for a, b in zip(form[:k], form[k:], strict=True)]
        if not any(along):
            return set()
        factor = pow(next(filter(None, along)), -1, p)
        found.add((down, across, *(term * factor % p for term in along)))
    return found


def _forms(p: int, k: int, random: np.random.Generator) -> Ints:
    """2k forms, no two of which share a direction."""
    while True:
        forms, taken = [], set[tuple[int, ...]]()
        for form in random.integers(p, size=(50 * k, 2 * k)).tolist():
            directions = _directions(form, p, k)
            if directions and not directions & taken:
                forms.append(form)
                taken |= directions
            if len(forms) == 2 * k:
                return np.array(forms)


def _of_prime_power(p: int, k: int) -> Ints:
    n, middle, random = p**k, (p - 1) // 2, np.random.default_rng(0)
    places = np.arange(n) // p ** np.arange(k)[:, None] % p - middle
    sums = [n * (n * n - 1) // 2, n * (n * n - 1) * (2 * n * n - 1) // 6]
    while True:
        square = np.zeros((n, n), np.int64)
        for form in _forms(p, k, random):
            shift = middle or random.integers(2)  # in an odd base, the middle makes it associative
            square = p * square + ((form[:k] @ places)[:, None] + (form[k:] @ places + shift)) % p
        diagonals = np.array([square.diagonal(), square[::-1].diagonal()])
        one_to_one = np.count_nonzero(square == square[0, 0]) == 1
        if one_to_one and all(((diagonals**power).sum(1) == sums[power - 1]).all() for power in (1, 2)):
            return square


def bimagic(n: int) -> Ints:
    """A bimagic square over 0..n²-1, for an order that the method `reaches`. Odd ones are associative."""
    square = np.zeros((1, 1), np.int64)
    for p, k in _prime_powers(n).items():
        part = _of_prime_power(p, k)
        square = np.kron(square, np.full_like(part, part.size)) + np.tile(part, square.shape)
    return square
