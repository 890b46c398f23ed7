"""The method `digits`: pandiagonal and compact squares with a few clues, by renaming a regular square's digits.

Write a square over 0..n²-1 as two base-n digits. Permuting the n values of either digit keeps the numbers
different. So it is enough to find two permutations that meet the clues and balance every rule, which is a
tiny job for CP-SAT.
"""

import math
from collections.abc import Iterator
from itertools import product

import numpy as np
from ortools.sat.python.cp_model import CpModel, Domain, LinearExpr

from cpmagic.engines.construct import plain
from cpmagic.engines.construct.formulas import progression
from cpmagic.engines.cpsat.driver import LEAN, Caller
from cpmagic.engines.turns import Search
from cpmagic.numbers import Ints
from cpmagic.problem import Problem
from cpmagic.result import Solution
from cpmagic.support.run import Run

_TUNING = LEAN | {"max_number_of_conflicts": 2000, "max_alldiff_domain_size": 30}


def _regular_grids(n: int, random: np.random.Generator) -> Iterator[Ints]:
    """Flat grids of digits that may balance every line: those of the compact squares, then linear ones."""
    for square in (plain.most_perfect(n), plain.even_ultramagic(n)) if n % 4 == 0 else ():
        yield from np.divmod(square.ravel(), n)
    rows, columns = np.divmod(np.arange(n * n), n)
    for down, across in random.permutation([(a, b) for a in (1, 2, 3) for b in range(1, n)]).tolist():
        # A step that shares a large factor with n leaves its lines too few different digits.
        steps = (down, across, down + across, down - across)
        if n % down == 0 and math.gcd(down, across) == 1 and all(math.gcd(step, n) <= 4 for step in steps):
            yield (down * rows + across * columns) % n


def _splits(n: int) -> Iterator[tuple[Ints, Ints]]:
    """Ways to split each of 0..n²-1 into two parts that take n values each. The first is base n.

    A composite order has more: written in four smaller digits, the first and third make one part.
    """
    numbers = np.arange(n * n)
    divisors = [divisor for divisor in range(n - 1, 1, -1) if n % divisor == 0]
    for first, second in [(n, n), *product(divisors, [n, *divisors])]:
        part = numbers % first + numbers // (first * second) % (n // first) * (first * second)
        yield part, numbers - part


def _renamed(
    problem: Problem, grid: Ints, values: Ints, wanted: Ints, caller: Caller, seed: int
) -> Ints | None:
    """The grid with `values` for its digits, such that the clues get `wanted` and every rule the average."""
    n, old = problem.order, grid[problem.givens.cells]
    if not np.array_equal(old[:, None] == old, wanted[:, None] == wanted):
        return None
    model, random = CpModel(), np.random.default_rng(seed)
    names = [model.new_int_var_from_domain(Domain.from_values(values.tolist()), "") for _ in range(n)]
    model.add_all_different(names)
    for name, hint in zip(names, random.permutation(values).tolist(), strict=True):
        model.add_hint(name, hint)  # so that each seed gives another square
    for digit, value in zip(old.tolist(), wanted.tolist(), strict=True):
        model.add(names[digit] == value)
    for block in problem.rules():
        for digits in np.unique(np.sort(grid[block.cells]), axis=0).tolist():
            model.add(
                n * LinearExpr.sum([names[digit] for digit in digits]) == len(digits) * int(values.sum())
            )
    solver = caller.solution(model, _TUNING)
    return None if solver is None else np.array([solver.value(name) for name in names])[grid]


def search(problem: Problem, run: Run) -> Search:
    """Gives up when no two regular grids will do."""
    n, caller, random = problem.order, Caller(run), np.random.default_rng(run.seed)
    numbers = progression(problem)
    assert numbers
    ranks = (problem.givens.numbers - numbers.first) // numbers.step
    for parts in _splits(n):
        fitting: tuple[list[Ints], list[Ints]] = [], []  # renamed grids for each part
        for grid, side in product(_regular_grids(n, random), range(2)):
            part, seed = parts[side], int(random.integers(2**32))
            renamed = _renamed(problem, grid, np.unique(part), part[ranks], caller, seed)
            if renamed is not None:
                fitting[side].append(renamed)
                for other in fitting[1 - side]:
                    if np.bincount(renamed + other).max() == 1:
                        yield Solution(
                            "found", numbers.first + numbers.step * (renamed + other).reshape(n, n)
                        )
            yield caller.take_cost()
