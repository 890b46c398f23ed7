"""What the sums force, against SymPy and brute force, and the working that is shown for it."""

import random
import re
from fractions import Fraction

import numpy as np
import oracle
import pytest
import sympy
from hypothesis import given, settings
from scipy.optimize import linprog

import cpmagic
from cpmagic import InputError, Problem
from cpmagic.analysis.forcing import forcing
from cpmagic.analysis.simplex import ONE, Polyhedron
from cpmagic.analysis.steps import _worked
from cpmagic.problem import Clues


def puzzle(text, **options):
    rows = [line.split() for line in text.split("|")]
    givens = {(r, c): cell for r, row in enumerate(rows) for c, cell in enumerate(row) if cell != "."}
    return Problem(len(rows), givens=givens, **options)


def rational_puzzle(seed):
    """A mix of magic squares with blanks, and now and then a wrong clue."""
    draw = random.Random(seed)
    n = draw.choice([3, 3, 4, 5])
    base = cpmagic.solve(n, "construct").square.astype(object)
    parts = (base, base.T, base[::-1], np.ones((n, n), int).astype(object))
    square = sum(part * Fraction(draw.randint(-9, 9), draw.choice([1, 1, 2, 3, 10])) for part in parts)
    cells = draw.sample(list(np.ndindex(n, n)), n * n - draw.randint(1, 2 * n + 2))
    givens = {cell: square[cell] for cell in cells}
    if draw.random() < 0.3:
        givens[cells[0]] += 1
    return Problem(n, givens=givens, numbers="any")


def by_sympy(problem):
    """Each cell's general solution, or None."""
    n, line_sum = problem.order, sympy.Symbol("S")
    cells = sympy.symbols(f"x:{n * n}")
    grid = np.array(cells, object).reshape(n, n)
    equations = [sum(line) - line_sum for line in (*grid, *grid.T, grid.diagonal(), grid[::-1].diagonal())]
    equations += [grid[cell] - sympy.Rational(value) for cell, value in problem.givens.items()]
    return next(iter(sympy.linsolve(equations, [*cells, line_sum])), None)


def test_verdicts_and_forced_values_agree_with_sympy():
    verdicts = set()
    for seed in range(60):
        problem = rational_puzzle(seed)
        general, answer = by_sympy(problem), cpmagic.solve(problem, unique=True, explain=False, workers=1)
        if general is None:
            verdicts.add("none")
            assert (answer.status, cpmagic.count(problem, workers=1).squares) == ("impossible", 0)
            continue
        fixed = {cell: value for cell, value in enumerate(general[:-1]) if value.is_number}
        assert {
            row * problem.order + column: v for (row, column), v in forcing(problem).known.items()
        } == fixed
        assert all(answer.square.flat[cell] == value for cell, value in fixed.items())
        assert answer.unique == (len(fixed) == problem.size)
        verdicts.add("one" if answer.unique else "many")
        if answer.unique:
            assert cpmagic.count(problem, workers=1).squares == 1
        else:
            with pytest.raises(InputError, match=r"^there are infinitely many"):
                cpmagic.count(problem)
    assert verdicts == {"none", "one", "many"}


@settings(max_examples=60)
@given(oracle.problems() | oracle.problems(conditions=True))
def test_what_is_forced_holds_in_every_square(problem):
    facts, squares = forcing(problem), oracle.all_squares(problem)
    assert not (facts.reason and squares)
    assert all(square[cell] == value for square in squares for cell, value in facts.forced.items())
    steps = [step for step in _worked(problem, eliminating=False)[1] if step.variable < problem.size]
    assert all(square[step.variable] == step.value for square in squares for step in steps)


def test_the_simplex_method_agrees_with_scipy():
    draw, outcomes = np.random.default_rng(0), set()
    for _ in range(150):
        rows, goal = draw.integers(-3, 4, (draw.integers(1, 8), 4)), draw.integers(-3, 4, 4) * [1, 1, 1, 0]

        def form(row):
            return {
                key: Fraction(int(entry)) for key, entry in zip((0, 1, 2, ONE), row, strict=True) if entry
            }

        room = Polyhedron(map(form, rows))
        limits = {"A_ub": -rows[:, :3], "b_ub": rows[:, 3], "bounds": (None, None)}
        assert room.empty == (not linprog([0, 0, 0], **limits).success)
        if room.empty:
            outcomes.add("empty")
        elif (best := room.maximum(form(goal))).value is None:
            outcomes.add("unbounded")
            ray = np.array([best.ray.get(variable, 0) for variable in range(3)], object)
            assert goal[:3] @ ray > 0
            assert (rows[:, :3] @ ray >= 0).all()
        else:
            outcomes.add("bounded")
            assert float(best.value) == pytest.approx(-linprog(-goal[:3], **limits).fun)
    assert len(outcomes) == 3


@pytest.mark.parametrize(("order", "factor"), [(101, 1), (200, 10**12)])
def test_a_blank_in_each_row_is_computed_at_any_order(order, factor):
    square = cpmagic.solve(order).square * factor
    cells = np.setdiff1d(np.arange(order**2), np.arange(order) * (order + 1))
    answer = cpmagic.solve(Problem(order, givens=Clues(order, cells, square.flat[cells])), unique=True)
    assert (answer.strategy, answer.unique) == ("elimination", True)
    assert np.array_equal(answer.square, square)


@pytest.mark.parametrize(("numbers", "unique"), [(None, True), ("any", False)])
def test_only_the_rest_of_a_large_grid_is_searched(numbers, unique):
    square = cpmagic.solve(120).square
    cells = np.setdiff1d(np.arange(120**2), [1, 6, 361, 366])
    problem = Problem(120, givens=Clues(120, cells, square.flat[cells]), numbers=numbers)
    answer = cpmagic.solve(problem, unique=True)
    assert (answer.method, answer.unique) == ("elimination", unique)


def test_a_wide_range_with_freedom_left():
    problem = puzzle("1000000007 . .|. . .|. . -999999", numbers="-1000000000000..1000000000000")
    answer = cpmagic.solve(problem, unique=True, time_limit=60)
    assert (answer.square[1, 1], answer.unique) == (499_500_004, False)


def test_whole_clues_can_force_fractions():
    problem = puzzle(". 11 4|2 . .|. . .", numbers="any")
    answer = cpmagic.solve(problem)
    assert (answer.square[2, 2], answer.given_up[0]) == (Fraction(13, 2), "whole")
    assert [square.tolist() for square in cpmagic.squares(problem)] == [answer.square.tolist()]


@pytest.mark.parametrize("strategy", ["cpsat", "cpsat-plain", "sat", "cells", "brute"])
def test_a_named_strategy_does_the_work_on_fractions(strategy):
    answer = cpmagic.solve(puzzle("1.7 . .|. 1.0 .|0.9 . ."), strategy, workers=1)
    assert (answer.strategy, answer.square[0, 1], answer.sum) == (strategy, Fraction(1, 5), 3)


def test_the_working_of_a_worksheet():
    assert cpmagic.solve(puzzle(". 19 14|17 . 13|16 11 .", sum=45), steps=True).steps == (
        "row 1: 45 − 19 − 14 = 12, which is r1c1",
        "row 2: 45 − 17 − 13 = 15, which is r2c2",
        "row 3: 45 − 16 − 11 = 18, which is r3c3",
    )


def test_the_working_says_where_a_search_takes_over_and_where_a_sum_fails():
    open_grid = Problem(4, givens={(0, 0): 1, (0, 1): 15, (3, 3): 16})
    assert "a search found the other 13 blanks" in cpmagic.solve(open_grid, steps=True).steps[-1]
    wrong = cpmagic.solve(puzzle(". 19 14|17 . 13|16 12 .", sum=45), steps=True)
    assert wrong.steps[-1] == "column 2: 19 + 15 + 12 = 46, but it must be 45"


def test_the_arithmetic_of_every_step_is_right():
    checked = 0
    for seed in range(40):
        problem = rational_puzzle(seed)
        if forcing(problem).free:
            continue
        for line in cpmagic.solve(problem, steps=True, explain=False).steps:
            if sides := re.search(r": (.*) = (.*), (which|but)", line):
                left = re.sub(r"\d+/\d+", r"(\g<0>)", sides[1]).translate(str.maketrans("−×÷", "-*/"))
                assert sympy.sympify(left, rational=True) == sympy.Rational(sides[2]), line
                checked += 1
    assert checked > 50
