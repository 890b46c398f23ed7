"""The best square, against the best of brute force's list and against published least sums."""

from fractions import Fraction

import numpy as np
import oracle
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cpmagic import InputError, Problem, UnsupportedError, check, solve
from cpmagic.analysis.divisors import possible_products


@st.composite
def wishes(draw):
    """A problem, an objective as keywords, and the best value in brute force's list."""
    problem = draw(oracle.problems(draw(st.booleans()), draw(st.integers(0, 3)) == 0))
    n, squares = problem.order, oracle.all_squares(problem)
    way = draw(st.sampled_from(["minimize", "maximize", "nearest"]))
    if way == "nearest":
        numbers = st.sampled_from(problem.numbers.values().tolist())
        target = draw(st.lists(numbers, min_size=n * n, max_size=n * n))
        values = [sum(abs(a - b) for a, b in zip(square, target, strict=True)) for square in squares]
        return problem, {way: np.reshape(target, (n, n))}, min(values, default=None)
    if problem.multiplicative and draw(st.booleans()):
        text, values = "S", [int(np.prod(square[:n])) for square in squares]
    else:
        text = draw(oracle.expressions(n, not {"free", "multiplicative"} & set(problem.kinds)))
        values = [oracle.value_of(text, n, square) for square in squares]
    return problem, {way: text}, (min if way == "minimize" else max)(values, default=None)


@pytest.mark.parametrize(("strategy", "examples"), [("auto", 30), ("cpsat", 10), ("cells", 12), ("sat", 6)])
def test_optima_are_the_best_of_the_full_list(strategy, examples):
    found = []

    @settings(max_examples=examples)
    @given(wishes())
    def agree(wish):
        problem, objective, wanted = wish
        answer = solve(problem, strategy, workers=1, explain=False, **objective)
        if wanted is None:
            assert answer.status == "impossible"
        else:
            assert (answer.objective, answer.bound, answer.optimal) == (wanted, wanted, True)
            assert tuple(answer.square.ravel().tolist()) in oracle.all_squares(problem)
            found.append(wanted)

    agree()
    assert found


@pytest.mark.parametrize(
    ("arguments", "wanted"),
    [
        ({"order": 3, "numbers": "primes", "minimize": "S"}, 177),
        ({"order": 3, "numbers": "1,primes", "minimize": "S/3 + 1"}, 38),
        ({"order": 3, "numbers": "odd", "maximize": "-S"}, -27),
        ({"order": 3, "numbers": "1..", "givens": {(0, 0): 10**6}, "minimize": "S"}, 1_500_003),
        ({"order": 3, "numbers": "1..", "sum": 30, "maximize": "r1c2"}, 19),
        ({"order": 3, "numbers": "1..", "minimize": "r1c1 + r2c2"}, 7),
        ({"order": 3, "numbers": f"1..{10**12}", "maximize": "S"}, 3 * 10**12 - 12),
        ({"order": 3, "numbers": "0.1,0.2,...,1.2", "maximize": "S"}, Fraction(12, 5)),
        ({"order": 3, "numbers": "1..", "nearest": [[8, 1, 6], [3, 5, 7], [4, 9, "2.5"]]}, Fraction(1, 2)),
        ({"order": 3, "numbers": "any", "nearest": [[8, 1, 6], [3, 5, 7], [4, 9, 12]]}, 10),
        ({"order": 3, "numbers": "any", "where": "2*r2c2 >= 1", "minimize": "S"}, Fraction(3, 2)),
        ({"order": 3, "kinds": "multiplicative", "numbers": "1..", "minimize": "S"}, 216),
        ({"order": 3, "kinds": "multiplicative", "numbers": "1..", "sum": 216, "maximize": "r1c1"}, 18),
        ({"order": 2, "kinds": "free", "where": "r1c1 + r1c2 = 2*S", "maximize": "S"}, Fraction(7, 2)),
        ({"order": 12, "maximize": "r1c1 + 2*r5c7"}, 431),
    ],
    ids=str,
)
def test_optima_over_all_sorts_of_numbers(arguments, wanted):
    problem = Problem(**arguments)
    answer = solve(problem, workers=1)
    assert (answer.objective, answer.optimal) == (wanted, True)
    assert check(answer.square, problem).magic


def test_each_better_square_is_reported_with_a_true_bound():
    reports = []
    answer = solve(4, "cells", workers=1, maximize="r1c1 + r1c2 + r2c1", so_far=reports.append)
    values = [report.objective for report in reports if report.objective is not None]
    assert values == sorted(values) and values[0] < values[-1] == answer.objective == 41
    assert all(report.bound >= 41 for report in reports if report.bound is not None)
    assert all(report.objective == 41 for report in reports if report.optimal)


def test_a_stop_keeps_the_best_square_and_does_not_call_it_optimal():
    from cpmagic.search.optimising import best
    from cpmagic.support.run import Run

    run = Run(workers=1)
    problem = Problem(4, maximize="r1c1 + r1c2 + r2c1")
    answer = best(problem, "cells", run, lambda report: report.square is not None and run.stop())
    assert check(answer.square, problem).magic and answer.optimal is False
    assert answer.objective <= 41 < answer.bound


def test_a_strategy_without_conditions_can_only_walk_up_the_sums():
    assert solve(Problem(3, numbers="1..12"), "lines", workers=1, minimize="S").objective == 15
    assert solve(Problem(2, numbers="1..6"), "lines", workers=1, maximize="S").status == "impossible"
    with pytest.raises(UnsupportedError, match="takes no conditions"):
        solve(4, "construct", minimize="r1c1")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"numbers": "1..", "maximize": "S"}, "no bound"),
        ({"numbers": "any", "minimize": "r1c1"}, "no bound"),
        ({"numbers": "any", "where": "r1c1 > 0", "minimize": "r1c1"}, "ever closer to 0"),
        ({"minimize": "r1c1", "maximize": "r1c2"}, "one objective"),
        ({"minimize": "r1c1 * r1c2"}, "not linear"),
        ({"minimize": "r1c1 < 3"}, "character 6"),
        ({"nearest": [[1, 2], [3, 4]]}, "order 3"),
        ({"kinds": "free", "minimize": "S"}, "no line"),
        ({"kinds": "multiplicative", "minimize": "S + r1c1"}, "not linear"),
    ],
    ids=str,
)
def test_objectives_without_a_best_square_are_refused(arguments, cause):
    with pytest.raises(InputError, match=cause):
        solve(Problem(3, **arguments), workers=1)


def test_the_sieve_of_products_keeps_exactly_those_with_enough_divisors():
    def fits(product):
        divisors = [d for d in range(1, 101) if product % d == 0]
        return len(divisors) >= 9 and np.prod(divisors[:9], dtype=object) <= product**3 <= np.prod(
            divisors[-9:], dtype=object
        )

    kept = possible_products(Problem(3, "multiplicative", numbers="1..100"), np.arange(1, 3000))
    assert kept.tolist() == [product for product in range(1, 3000) if fits(product)] and 216 in kept
