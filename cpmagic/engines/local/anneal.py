"""Simulated annealing over swaps, for any linear rules. The cost is the sum of the rules' errors."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cpmagic.analysis.blanks import Blanks
from cpmagic.engines.local.repair import below
from cpmagic.numbers import Ints
from cpmagic.support.jit import inline, lean_kernel


class Filling(NamedTuple):
    """Blank b holds `values[ranks[b]]`, and `holders` is the inverse of `ranks`.

    If `mirrored`, blanks at opposite ends of the list hold numbers at opposite ends of `values`.
    """

    values: Ints
    ranks: Ints
    holders: Ints
    errors: Ints
    mirrored: bool


@inline
def _add(blanks: Blanks, errors: Ints, blank: int, gain: int) -> int:
    rise = 0
    for i in range(blanks.firsts[blank], blanks.firsts[blank + 1]):
        before = errors[blanks.rules[i]]
        errors[blanks.rules[i]] = before + gain
        rise += abs(before + gain) - abs(before)
    return rise


@inline
def _swap(blanks: Blanks, filling: Filling, a: int, b: int) -> int:
    """Swap two blanks' numbers, and their opposites' if mirrored. Returns the rise in cost."""
    ranks, last, rise = filling.ranks, len(filling.ranks) - 1, 0
    for _ in range(2 if filling.mirrored and a + b != last else 1):
        gain = filling.values[ranks[b]] - filling.values[ranks[a]]
        rise += _add(blanks, filling.errors, a, gain) + _add(blanks, filling.errors, b, -gain)
        ranks[a], ranks[b] = ranks[b], ranks[a]
        filling.holders[ranks[a]], filling.holders[ranks[b]] = a, b
        a, b = last - a, last - b
    return rise


@inline
def _toward(values: Ints, rank: int, change: int) -> int:
    """The first other rank that changes the number by `change` or more, or the end of the list."""
    step, wanted = (1 if change > 0 else -1), values[rank] + change
    near, far = rank, (len(values) - 1 if change > 0 else 0)
    if abs(far - rank) > abs(change) and (values[rank + change] - wanted) * step >= 0:
        far = rank + change
    while abs(far - near) > 1:
        middle = (near + far) // 2
        short = (values[middle] - wanted) * step < 0
        near, far = (middle, far) if short else (near, middle)
    return far


@inline
def _next_wrong(errors: Ints, rule: int) -> int:
    while True:
        rule = rule + 1 if rule + 1 < len(errors) else 0
        if errors[rule]:
            return rule


@lean_kernel
def anneal(
    blanks: Blanks, filling: Filling, heat: float, moves: int, seed: int, flag: NDArray[np.uint8]
) -> bool:
    """Try swaps at one temperature, each in a wrong rule; whether every rule came right."""
    np.random.seed(seed)
    errors, size, rule = filling.errors, len(filling.ranks), 0
    cost = 0
    for error in errors:
        cost += abs(error)
    for move in range(moves):
        if not cost or flag[0]:
            break
        if not move % 4 or not errors[rule]:
            rule = _next_wrong(errors, rule)
        a = blanks.members[blanks.starts[rule] + below(blanks.starts[rule + 1] - blanks.starts[rule])]
        draw = below(16)
        if draw < 8:
            rank = _toward(filling.values, filling.ranks[a], -errors[rule])
        else:
            distance, upward = 1 + draw // 2 % 4, draw % 2
            rank = filling.ranks[a] + (distance if upward else -distance)
        b = filling.holders[min(max(rank, 0), size - 1)]
        rise = _swap(blanks, filling, a, b)
        if rise <= 0 or (rise < 20 * heat and np.random.random() < np.exp(-rise / heat)):
            cost += rise
        else:
            _swap(blanks, filling, a, b)
    return not cost
