"""Contradictions that take no search. A false one is the worst fault, so most of this is about squares that exist."""

import itertools

import numpy as np
import pytest

import cpmagic
from cpmagic import ExtraSum, Problem
from cpmagic.analysis.arithmetic import contradiction
from cpmagic.analysis.clashes import clashing_clues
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
    for n, kind in itertools.product((4, 5, 7, 8, 12), ("semi-magic", "associative", "pandiagonal")):
        for seed in range(2):
            yield cpmagic.solve(Problem(n, [kind]), "construct", seed).square, [kind]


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
