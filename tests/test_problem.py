import pickle
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cpmagic
from cpmagic import ExtraSum, InputError, LimitError, Problem
from cpmagic.engines import parse_strategy
from cpmagic.numbers import Numbers
from cpmagic.verify import valid

ranges = st.lists(st.tuples(st.integers(-20, 20), st.integers(0, 6)), min_size=1, max_size=6)


@given(ranges)
def test_numbers_are_a_multiset(spans):
    numbers = Numbers.of(", ".join(f"{low}..{low + extra}" for low, extra in spans))
    wanted = Counter(value for low, extra in spans for value in range(low, low + extra + 1))
    probes = np.arange(-25, 30)
    assert numbers.multiset().tolist() == sorted(wanted.elements())
    assert numbers.copies_of(probes).tolist() == [wanted[value] for value in probes]
    assert numbers.rank(probes).tolist() == [sum(other < value for other in wanted) for value in probes]
    assert numbers.mirrored == (
        wanted == Counter({min(wanted) + max(wanted) - v: c for v, c in wanted.items()})
    )
    assert (
        numbers
        == Numbers.of(str(numbers))
        == Numbers.of(numbers.multiset())
        == Numbers.of([*wanted.elements()])
    )


@pytest.mark.parametrize("text", ["1..3,7", "1 .. 3, 7", "[1, 2, 3, 7]", "１..３，７", "7;primes:2..4 1"])
def test_number_specifications_as_people_type_them(text):
    assert Numbers.of(text).values().tolist() == [1, 2, 3, 7]


@given(st.text("0123456789.,:-+ primes=−", max_size=14))
def test_specifications_are_read_or_refused(text):
    try:
        assert Numbers.of(text).size > 0
    except InputError as error:
        assert "\n" not in str(error)
    try:
        assert parse_strategy(f"cpsat:{text}")[0] == "cpsat"
    except InputError as error:
        assert "option" in str(error)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"order": 0}, "1 or more"),
        ({"order": 2.5}, "whole number"),
        ({"order": 3, "kinds": ["pandiagnol"]}, "did you mean pandiagonal"),
        ({"order": 5, "kinds": ["most-perfect"]}, "even orders"),
        ({"order": 4, "kinds": ["concentric"]}, "order 5 and above"),
        ({"order": 3, "givens": {(3, 0): 1}}, "row 4, column 1 is off"),
        ({"order": 3, "givens": {(-1, 0): 1}}, "is off"),
        ({"order": 3, "givens": {(0, 0): 12}, "numbers": "1..9"}, "12 at row 1, column 1 is not in 1..9"),
        ({"order": 3, "givens": [((0, 0), 1), ((0, 0), 2)]}, "both 1 and 2"),
        ({"order": 3, "givens": [1, 2]}, "must map"),
        ({"order": 3, "numbers": "1..8"}, "needs 9 numbers"),
        ({"order": 3, "numbers": "9..1"}, "smaller number first"),
        ({"order": 3, "numbers": "1-9"}, "such as 1..9"),
        ({"order": 3, "sums": [ExtraSum(((0, 0), (0, 0)))]}, "none twice"),
    ],
)
def test_bad_problems_name_the_cause(arguments, cause):
    with pytest.raises(InputError, match=cause):
        Problem(**arguments)


@pytest.mark.parametrize(
    "arguments",
    [
        {"order": 4001},
        {"order": 3, "numbers": f"1..{10**17}"},
        {"order": 3, "numbers": "1..1000000000", "kinds": ["bimagic"]},
        {"order": 3, "numbers": "primes:2..10000000000"},
        {"order": 3, "sum": "9" * 5000},
    ],
)
def test_limits(arguments):
    with pytest.raises(LimitError, match="limit"):
        Problem(**arguments)


@pytest.mark.parametrize("strategy", ["auto", "cpsat", "sat", "cells", "series"])
@pytest.mark.parametrize("sign", [1, -1])
def test_numbers_at_the_limit_do_not_overflow(strategy, sign):
    top = 10**17 // 16
    problem = Problem(4, numbers=[sign * (top - step) for step in range(16)], givens={(0, 0): sign * top})
    count = cpmagic.count(problem, strategy)
    assert (count.squares, count.classes) == (416, 208)


def test_problems_are_plain_data():
    problem = Problem(
        4, ["associative"], {(0, 1): 3}, "1..20", 40, sums=[ExtraSum(((0, 0), (1, 2)), 9, name="{x}")]
    )
    assert problem == Problem.from_dict(problem.to_dict()) == pickle.loads(pickle.dumps(problem))
    assert hash(problem) == hash(problem.replace())
    assert problem != problem.replace(givens={(0, 1): 4})
    with pytest.raises(AttributeError):
        problem.order = 5


@pytest.mark.parametrize(
    ("numbers", "repeats", "wanted"),
    [
        ("1..9", False, [True, False, False, False]),
        ("1..100", False, [True, False, False, True]),
        ("1..9,5,5,5,5,5,5,5", False, [True, False, False, False]),
        ("1..9,5,5,5,5,5,5,5,5", False, [True, True, False, False]),
        ("1..9", True, [True, True, False, False]),
    ],
)
def test_the_verifier_checks_numbers_as_well_as_sums(numbers, repeats, wanted):
    lo_shu = np.array([2, 7, 6, 9, 5, 1, 4, 3, 8])
    grids = np.array([lo_shu, [5] * 9, range(1, 10), lo_shu + 64])
    assert valid(Problem(3, numbers=numbers, repeats=repeats), grids).tolist() == wanted
