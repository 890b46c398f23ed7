"""Numbers without an end: bounds, proofs of infinitely many squares, and the preferences of `any`."""

import datetime
import random

import numpy as np
import oracle
import pytest
from hypothesis import given, settings

import cpmagic
from cpmagic import InputError, Problem
from cpmagic.analysis.windows import window_of_all
from cpmagic.verify import valid


def top_row(*numbers, **options):
    return Problem(4, givens={(0, column): number for column, number in enumerate(numbers)}, **options)


@pytest.mark.parametrize(
    ("problem", "finite_numbers"),
    [
        (Problem(3, numbers="1..", sum=30), "1..30"),
        (Problem(3, numbers="0..", sum=9, repeats=True), "0..9"),
        (Problem(3, numbers="primes", sum=177), "primes:2..177"),
        (Problem(3, numbers="odd", givens={(1, 1): 13}), "odd:1..39"),
        (Problem(3, numbers="1,1..", sum=18), "1,1..18"),
        (Problem(3, numbers="1..", where="S <= 21"), "1..21"),
        (Problem(3, numbers="1..", where="r1c1 + r3c3 < 14"), "1..21"),
        (Problem(3, numbers="1..", where="r2c2 in 5,7"), "1..21"),
        (Problem(3, ["multiplicative"], numbers="1..", sum=216), "1..216"),
        (Problem(3, ["multiplicative"], {(1, 1): 6}, "1..", repeats=True), "1..216"),
        (Problem(3, numbers="any", where="r1c1,r1c2,r2c2 in 1..3"), "-9..12"),
        (Problem(3, numbers="any", sum=15, where=["8 <= r1c1 <= 8", "r1c2 = 1"]), "1..9"),
    ],
    ids=str,
)
def test_a_bound_loses_no_square(problem, finite_numbers):
    def squares(problem):
        return {tuple(square.flat) for square in cpmagic.squares(problem, workers=1)}

    assert (
        squares(problem) == squares(problem.replace(numbers=finite_numbers, repeats=problem.repeats)) != set()
    )


@settings(max_examples=20)
@given(oracle.problems() | oracle.problems(conditions=True))
def test_no_square_of_a_finite_problem_lies_outside_the_bound_of_its_endless_twin(problem):
    endless = problem.replace(numbers=f"{problem.numbers.low}..", repeats=not problem.distinct)
    window = window_of_all(endless) or endless
    assert valid(window, np.array(sorted(oracle.all_squares(problem)), np.int64)).all()


@pytest.mark.parametrize(
    "problem",
    [
        Problem(2, numbers="1.."),
        Problem(3, numbers="primes", sum=100),
        Problem(3, numbers="1..", sum=12),
        Problem(3, numbers="1..", where="r1c1 > 2*r2c2"),
        Problem(3, ["pandiagonal"], numbers="any", repeats=False),
        Problem(3, numbers="any", where=["r1c1 < r1c2", "r1c2 < r1c1"]),
        Problem(3, numbers="any", where="r1c1 + r3c3 != 2*r2c2"),
        Problem(3, numbers="any", where="r1c1,r1c2,r2c2 in 1,2", repeats=False),
    ],
    ids=str,
)
def test_no_square_over_endless_numbers(problem):
    assert cpmagic.solve(problem, workers=1).status == "impossible"
    count = cpmagic.count(problem, workers=1)
    assert (count.complete, count.squares) == (True, 0)


@pytest.mark.parametrize(
    "problem",
    [
        Problem(3, numbers="any", sum=21),
        Problem(3, numbers="any", sum=21, where="0 < r1c1 < 1"),
        Problem(3, numbers="any", where="r1c1 in 1,2"),
        Problem(3, numbers="1.."),
        Problem(3, numbers="primes"),
        Problem(4, numbers="odd", givens={(0, 0): 7}),
        Problem(3, ["multiplicative"], numbers="1.."),
    ],
    ids=str,
)
def test_infinitely_many(problem):
    with pytest.raises(InputError, match=r"^there are infinitely many squares"):
        cpmagic.count(problem)
    assert cpmagic.solve(problem, unique=True, workers=1).unique is False


def test_infinitely_many_is_not_claimed_without_proof():
    with pytest.raises(InputError, match="not known whether there are infinitely many"):
        cpmagic.count(Problem(3, numbers="primes", givens={(0, 1): 5}))


def test_no_is_not_claimed_without_proof():
    assert cpmagic.solve(Problem(3, numbers="squares"), time_limit=0.5, workers=1).status == "stopped"


@pytest.mark.parametrize(
    ("problem", "given_up", "largest"),
    [
        (Problem(3, numbers="any"), (), 9),
        (Problem(3, numbers="any", sum=21), (), 11),
        (Problem(3, numbers="any", sum=0), ("positive",), 4),
        (Problem(3, numbers="any", sum=12), ("positive",), 8),
        (Problem(2, numbers="any"), ("different",), 1),
        (top_row(1, 2, 20, 3), ("positive",), 20),
        (top_row(1, 1, 20, 3), ("different",), 20),
        (top_row(14, 9, 20, 0), ("positive",), 20),
        (Problem(3, numbers="any", sum=20), ("whole",), 9),
        (Problem(3, numbers="any", where="3 < 2*r1c1 < 4"), ("whole",), 4),
        (Problem(3, givens={(0, 0): 10**9}), (), 10**9 * 1.1),
        (Problem(30, numbers="any"), (), 900),
    ],
    ids=str,
)
def test_any_numbers_are_whole_then_different_then_positive_then_small(problem, given_up, largest):
    answer = cpmagic.solve(problem, workers=1)
    assert answer.given_up == given_up
    assert abs(answer.square).max() <= largest


def test_the_blanks_differ_even_where_the_clues_do_not():
    assert len(np.unique(cpmagic.solve(top_row(12, 12, 19, 90), workers=1).square)) == 15


def test_dates():
    draw = random.Random(1)
    days = [datetime.date(1900, 1, 1) + datetime.timedelta(draw.randrange(50_000)) for _ in range(8)]
    for day in [*days, datetime.date(2000, 1, 1), datetime.date(2020, 12, 20)]:
        date = (day.day, day.month, *divmod(day.year, 100))
        square = cpmagic.solve(top_row(*date), workers=1).square
        assert (tuple(square[0]), square.dtype) == (date, np.int64)


def test_a_product_leaves_only_its_divisors_and_only_where_lines_are_ruled():
    puzzle = Problem(3, ["multiplicative"], {(0, 0): 120, (0, 1): 10, (1, 1): 60})
    assert window_of_all(puzzle).numbers.size == 7 * 4 * 4  # 60³ = 2⁶ 3³ 5³
    assert window_of_all(Problem(2, ["multiplicative", "free"], numbers="1..", sum=10)) is None
