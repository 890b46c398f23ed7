"""Contradictions that take no search. A false one is the worst fault, so most of this is about squares that exist."""

import itertools
import re

import numpy as np
import oracle
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cpmagic
from cpmagic import ExtraSum, Problem
from cpmagic.analysis import arithmetic
from cpmagic.analysis.arithmetic import contradiction, line_sums, narrowed, rows_add_up
from cpmagic.analysis.clashes import clashing_clues
from cpmagic.analysis.supply import can_make
from cpmagic.engines import make_engine
from cpmagic.kinds import implied_kinds
from cpmagic.problem import Clues
from cpmagic.support.run import Run


def block(n, first=1, step=1):
    return Problem(n, givens={divmod(i, 3): first + step * i for i in range(9)})


def test_implied_kinds():
    assert implied_kinds("ultramagic") == implied_kinds("pandiagonal", "associative") > {"associative"}
    assert implied_kinds("most-perfect") == {"pandiagonal", "compact", "most-perfect"}
    assert implied_kinds("semi-magic") == set()


def test_one_even_prime_cannot_serve_every_row():
    assert "even number" in cpmagic.solve(Problem(5, numbers="primes:2..2000", sum=1000)).reason
    assert "odd number" in contradiction(Problem(4, numbers=[-3, 1, 1, *range(0, 99, 2)], sum=151))


@pytest.mark.parametrize(
    "problem",
    [
        Problem(5, numbers="primes:2..2000", sum=1001),
        Problem(5, numbers="primes:2..2000", sum=1000, repeats=True),
        Problem(4, numbers=[-3, 1, 1, 1, *range(0, 99, 2)], sum=151),
    ],
    ids=str,
)
def test_parity_leaves_these_open(problem):
    assert contradiction(problem) is None


@pytest.mark.parametrize(("problem", "word"), [(block(8), "largest"), (block(8, 64, -1), "smallest")])
def test_lines_that_fail_only_together(problem, word):
    answer = cpmagic.solve(problem, explain=False)
    assert answer.status == "impossible"
    assert word in answer.reason
    assert len(clashing_clues(problem).cells) == 9


def test_the_same_block_fits_a_larger_square():
    assert cpmagic.solve(block(14), workers=1).status == "found"


def known_squares():
    for n, kind in itertools.product((4, 5, 7, 8, 13), ("semi-magic", "associative", "pandiagonal")):
        yield cpmagic.solve(Problem(n, [kind]), "construct", n % 3).square, [kind]


def test_no_puzzle_cut_from_a_square_is_called_impossible():
    random = np.random.default_rng(0)
    for square, kinds in known_squares():
        n = len(square)
        for grid in (square, (square - 1) // n, 7 - square * 10**12):
            flat, line_sum = grid.ravel(), int(grid[0].sum())
            sums = [ExtraSum(tuple(divmod(i, n) for i in range(1, n + 1)), int(flat[1 : n + 1].sum()))]
            rankings = (np.argsort(flat), np.argsort(-flat), random.permutation(n * n))
            for ranking, count in itertools.product(rankings, (n, n * n // 2, n * n - 2)):
                clues = Clues(n, ranking[:count], flat[ranking[:count]])
                pool = np.r_[flat, flat[: count % 3] + 1]
                assert contradiction(Problem(n, kinds, clues, pool, line_sum, sums=sums)) is None


def test_a_joint_clash_is_impossible_by_its_own_clues():
    random, joint = np.random.default_rng(1), 0
    for _ in range(300):
        cells, numbers = (random.choice(16, 5, replace=False) for _ in range(2))
        problem = Problem(4, givens=Clues(4, cells, numbers + 1))
        if (clash := clashing_clues(problem)) and "blanks of" in clash.reason:
            clues, joint = problem.givens.by_cell(), joint + 1
            alone = Problem(4, givens={divmod(cell, 4): clues[cell] for cell in clash.cells})
            assert make_engine("cpsat:method=whole").solve(alone, Run()).status == "impossible"
    assert joint > 10


@settings(max_examples=120)
@given(oracle.problems(conditions=True, kinds=True))
def test_arithmetic_keeps_every_square_that_backtracking_finds(problem):
    squares = oracle.all_squares(problem)
    if not squares:
        return
    assert contradiction(problem) is None
    assert set(itertools.chain(*squares)) <= set(narrowed(problem).numbers.values().tolist())
    if problem.line_sum() is None and rows_add_up(problem):
        for square in sorted(squares)[:: len(squares) // 5 + 1]:
            line_sum = sum(square[: problem.order])
            assert line_sum in line_sums(problem)
            assert all(number in narrowed(problem, line_sum).numbers for number in square)


@pytest.mark.parametrize("kind", ["pandiagonal", "associative", "most-perfect", "compact", "concentric"])
def test_any_whole_solution_of_the_equations_passes(kind):
    """Sums of two squares with repeats are squares too. Large multiples make the numbers all different."""
    random, passed = np.random.default_rng(0), 0
    problem = Problem(6, [kind], numbers="0..12", repeats=True)
    grids = [make_engine("cpsat:method=whole").solve(problem, Run(seed, 1)).square for seed in range(1, 9)]
    for _ in range(40):
        square = np.tensordot(random.integers(-999, 999, len(grids)), grids, 1)
        if len(np.unique(square)) == 36:
            passed += 1
            for pool in (square, np.r_[square.ravel(), square.max() + 1]):
                assert contradiction(Problem(6, [kind], {(1, 2): square[1, 2]}, pool)) is None
    assert passed > 20


@pytest.mark.parametrize(
    ("problem", "words"),
    [
        (Problem(3, numbers="1..2000", sum=2000), "line sum to be a multiple of 3"),
        (Problem(6, ["pandiagonal"], numbers="1..99", sum=302), "line sum to be a multiple of 6"),
        (Problem(6, ["associative"], numbers="1..37"), "by parity"),
        (Problem(6, ["pandiagonal"], numbers="1..38"), "by parity"),
        (Problem(5, numbers="primes:2..213", sum=213), "need a total of 1065"),
        (Problem(7, numbers="primes:2..731", sum=731), "no 49 of the numbers make"),
        (Problem(14, givens={(0, 0): 2}, numbers="primes:2..9000"), "no square can hold the 2"),
        (Problem(5, ["associative"], numbers="primes:2..400", sum=5 * 101), "pairs"),
        (Problem(3, givens={(0, 1): 4, (1, 0): 7}, numbers="1..999"), "row 3, column 3|row 2, column 1"),
        (Problem(10, where="r1c1:r1c10 in even"), "line sum"),
        (Problem(5, where="2*r1c1 + 4*r2c2 = 31"), "cannot hold"),
        (Problem(5, where="S <= 64"), "cannot hold"),
    ],
    ids=str,
)
def test_reasons(problem, words):
    assert re.search(words, contradiction(problem))


@pytest.mark.parametrize("kind", ["pandiagonal", "associative", "compact", "most-perfect"])
def test_the_theorems_for_large_orders_say_what_the_lattice_says(monkeypatch, kind):
    orders = [n for n in range(4, 12) if n % 2 == 0 or kind != "most-perfect"]

    def verdicts():
        arithmetic.contradiction_without_clues.cache_clear()
        return [bool(contradiction(Problem(n, [kind]))) for n in orders]

    by_lattice = verdicts()
    monkeypatch.setattr(arithmetic, "LATTICE_ORDER", 0)
    assert verdicts() == by_lattice
    assert any(by_lattice)
    arithmetic.contradiction_without_clues.cache_clear()


@given(st.lists(st.integers(-9, 30), max_size=8), st.integers(0, 8), st.integers(-30, 120))
def test_subset_sums(values, count, total):
    possible = total in map(sum, itertools.combinations(values, count))
    assert can_make(total, count, np.array(sorted(values), np.int64)) == possible
