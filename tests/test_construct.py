"""The classical constructions, at every order and for every kind that they reach."""

import itertools

import numpy as np
import pytest

import cpmagic
from cpmagic import Problem, UnsupportedError
from cpmagic.engines.construct.formulas import fitted
from cpmagic.verify import valid


def built(problem, seed=0):
    answer = cpmagic.solve(problem, "construct", seed)
    assert cpmagic.check(answer.square, problem).magic
    return answer.square


def test_every_order_up_to_200():
    assert cpmagic.solve(2).status == "impossible"
    for n in (1, *range(3, 201)):
        answer = cpmagic.solve(n, workers=1)
        square = answer.square
        sums = {*square.sum(0), *square.sum(1), square.trace(), square[::-1].trace()}
        assert sums == {n * (n * n + 1) // 2}
        assert np.array_equal(np.sort(square, axis=None), np.arange(1, n * n + 1))
        assert answer.strategy == ("elimination" if n == 1 else "cpsat" if n <= 5 else "construct")


@pytest.mark.parametrize(
    ("kinds", "orders"),
    [
        ("semi-magic", range(3, 15)),
        ("associative", [n for n in range(3, 30) if n % 4 != 2]),
        ("pandiagonal", [n for n in range(4, 64) if n % 4 != 2]),
        ("ultramagic", [n for n in range(5, 64) if n % 4 != 2]),
        ("compact", range(4, 30, 4)),
        ("most-perfect", range(4, 42, 4)),
        ("compact ultramagic", range(8, 42, 4)),
        ("concentric", range(5, 30)),
        ("bimagic", [8, 9, 16, 25, 27, 32, 72]),
        ("bimagic associative", [9, 25, 27]),
    ],
)
def test_kinds(kinds, orders):
    for n in orders:
        for seed in (0, n):
            assert set(kinds.split()) <= set(cpmagic.check(built(Problem(n, kinds.split()), seed)).kinds)


@pytest.mark.parametrize(
    "problem",
    [
        Problem(6, numbers="-20..15"),
        Problem(7, ["ultramagic"], numbers=range(-100, 243, 7)),
        Problem(6, numbers="1..10,50..100"),
        Problem(8, ["most-perfect"], numbers="1..1000", sum=4 * 201),
        Problem(5, numbers=range(3, 300, 4), sum=5 * 103),
        Problem(10, ["pandiagonal"], numbers="1..3", repeats=True, sum=20),
        Problem(9, ["pandiagonal"], {(4, 7): 1}),
        Problem(12, givens={(0, 0): 500}, numbers="1..1000"),
    ],
    ids=str,
)
def test_other_numbers_and_one_clue(problem):
    for seed in range(3):
        assert built(problem, seed).shape == (problem.order, problem.order)


@pytest.mark.parametrize("n", [4, 7, 8, 9])
def test_one_clue_anywhere_in_an_associative_square(n):
    middle = n // 2 if n % 2 else None
    for seed, (cell, rank) in enumerate(itertools.product(np.ndindex(n, n), range(0, n * n, 5))):
        problem = Problem(n, ["associative"], {cell: 3 * rank}, range(0, 3 * n * n, 3))
        if (square := fitted(problem, seed % 2)) is None:
            assert (
                (middle in cell and middle in divmod(rank, n))
                or cell == (middle, middle)
                or 2 * rank == n * n - 1
            )
        else:
            assert valid(problem, square.reshape(1, -1))[0]


def test_one_clue_past_the_reach_of_search():
    assert cpmagic.solve(Problem(201, ["associative"], {(0, 0): 1})).square[0, 0] == 1


def test_seeds_vary_the_square():
    assert len({built(Problem(14), seed).tobytes() for seed in range(5)}) == 5


@pytest.mark.parametrize(
    ("problem", "cause"),
    [
        (Problem(7, givens={(0, 0): 1, (1, 1): 2}), "clues"),
        (Problem(7, numbers="primes:2..1000"), "evenly spaced"),
        (Problem(10, ["bimagic"]), "no bimagic square of order 10"),
    ],
)
def test_refusals_name_the_cause(problem, cause):
    with pytest.raises(UnsupportedError, match=cause):
        cpmagic.solve(problem, "construct")


@pytest.mark.parametrize("kind", ["pandiagonal", "associative", "most-perfect"])
def test_singly_even_orders_are_impossible(kind):
    assert cpmagic.solve(Problem(102, [kind]), "construct").status == "impossible"
