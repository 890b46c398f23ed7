"""Pandiagonal and compact squares with a few clues, by renaming the digits of a regular square.

Write a square over 0..n²-1 as two base-n digits. Permuting the n values of either digit keeps the numbers
different. So CP-SAT need only find two permutations that meet the clues and balance every rule.
"""

import math
from collections.abc import Iterator

import numpy as np
from ortools.sat.python import cp_model
from ortools.sat.python.cp_model import CpModel, LinearExpr

from cpmagic.engines.construct import plain
from cpmagic.engines.cpsat.driver import LEAN, make_solver, run_solver
from cpmagic.engines.turns import Search
from cpmagic.kinds import WRAPPING, implied_kinds
from cpmagic.numbers import Ints
from cpmagic.problem import Problem
from cpmagic.result import Solution
from cpmagic.support.run import Run


def suits(problem: Problem) -> bool:
    kinds, numbers = implied_kinds(*problem.kinds), problem.numbers
    consecutive = problem.uses_all and problem.distinct and numbers.high - numbers.low < problem.size
    regular = kinds & WRAPPING and kinds <= WRAPPING | implied_kinds("ultramagic") and not problem.sums
    known = problem.order >= 7 and problem.order % 4 != 2 and problem.sum in (None, problem.implied_sum())
    return bool(consecutive and regular and known and len(problem.givens) <= 2 * problem.order)


def _regular_digits(n: int, random: np.random.Generator) -> Iterator[Ints]:
    """Flat grids of digits that may balance every line: those of the compact squares, then linear ones."""
    for square in (plain.most_perfect(n), plain.even_ultramagic(n)) if n % 4 == 0 else ():
        yield from np.divmod(square.ravel(), n)
    rows, columns = np.divmod(np.arange(n * n), n)
    for down, across in random.permutation([(a, b) for a in (1, 2, 3) for b in range(1, n)]).tolist():
        # A step that shares a large factor with n leaves its lines too few different digits.
        steps = (down, across, down + across, down - across)
        if n % down == 0 and math.gcd(down, across) == 1 and all(math.gcd(step, n) <= 4 for step in steps):
            yield (down * rows + across * columns) % n


def _renaming(problem: Problem, digit: Ints, wanted: Ints, run: Run) -> Ints | None:
    """New values for a digit, which are `wanted` at the clues and average (n - 1) / 2 on every rule."""
    n, model = problem.order, CpModel()
    names = [model.new_int_var(0, n - 1, "") for _ in range(n)]
    model.add_all_different(names)
    for old, new in zip(digit[problem.givens.cells].tolist(), wanted.tolist(), strict=True):
        model.add(names[old] == new)
    for block in problem.rules():
        for rule in np.unique(np.sort(digit[block.cells]), axis=0).tolist():
            model.add(2 * LinearExpr.sum([names[old] for old in rule]) == len(rule) * (n - 1))
    solver = make_solver({**LEAN, "max_number_of_conflicts": 2000, "max_alldiff_domain_size": 30}, run.seed)
    found = run_solver(solver, model, run) in (cp_model.OPTIMAL, cp_model.FEASIBLE)
    return np.array([solver.value(name) for name in names]) if found else None


def _alike(old: Ints, new: Ints) -> bool:
    """Whether two lists of digits repeat in the same places."""
    return np.array_equal(old[:, None] == old, new[:, None] == new)


def search(problem: Problem, run: Run) -> Search:
    """For a problem that it `suits`. Gives up when no two regular grids of digits will do."""
    n, low = problem.order, problem.numbers.low
    wanted = np.divmod(problem.givens.numbers - low, n)
    fitting: tuple[list[Ints], list[Ints]] = [], []  # renamed grids for the high digit and the low one
    for digit in _regular_digits(n, np.random.default_rng(run.seed)):
        start = run.seconds
        for place in range(2):
            alike = _alike(digit[problem.givens.cells], wanted[place])
            if not alike or (names := _renaming(problem, digit, wanted[place], run)) is None:
                continue
            fitting[place].append(renamed := names[digit] * (1 if place else n))
            for other in fitting[1 - place]:
                if np.bincount(renamed + other).max() == 1:
                    yield Solution("found", (low + renamed + other).reshape(n, n))
        yield run.seconds - start
