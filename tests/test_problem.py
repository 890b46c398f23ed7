import json
import pickle
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cpmagic
from cpmagic import ExtraSum, InputError, LimitError, Problem
from cpmagic.engines import parse_strategy
from cpmagic.formats.load import load_model
from cpmagic.formats.model import Expected, Model, model_text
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


def test_a_problem_of_format_1_is_stored_as_it_always_was():
    problem = Problem(3, ["associative"], {(0, 1): 3}, "2,4,...,18,3", 30, sums=[ExtraSum(((0, 0),), 4)])
    assert problem.format == 1
    assert json.dumps(problem.to_dict()) == (
        '{"order": 3, "kinds": ["associative"], "givens": [[1, 2, 3]], "numbers": "2..4,6,8,10,12,14,16,18", '
        '"sum": 30, "repeats": false, "sums": [{"cells": [[1, 1]], "total": 4, "share": "1", "name": ""}]}'
    )


@pytest.mark.parametrize(
    "arguments",
    [
        {"where": ["r1c1 in odd", "r1c2 < 4"]},
        {"unknowns": {"a": [(0, 0), (1, 1)]}},
        {"kinds": "free"},
        {"numbers": "any"},
        {"numbers": "any", "repeats": False},
        {"numbers": "1,primes,squares:10.."},
        {"numbers": "7 and 1/2,1,...", "repeats": True},
        {"givens": {(0, 0): "1.70"}},
        {"sum": Fraction(15, 2), "sums": [ExtraSum(((0, 0),), Fraction(1, 3), name='"\n')]},
        {"maximize": "S"},
        {"nearest": np.arange(9).reshape(3, 3) / 2},
    ],
    ids=str,
)
def test_anything_newer_has_format_2_and_is_stored_whole(arguments, tmp_path):
    problem = Problem(3, **arguments)
    assert problem.format == 2
    for each in (problem, problem.scaled()):
        assert each == Problem.from_dict(json.loads(json.dumps(each.to_dict())))
        assert hash(each) == hash(pickle.loads(pickle.dumps(each)))
    model = Model(problem, "A title", Expected("found", 10**30, source="é"))
    (tmp_path / "m.toml").write_text(model_text(model), encoding="utf-8")
    assert model_text(model).startswith("format = 2\n") and load_model(tmp_path / "m.toml") == model


def test_replace_leaves_defaults_as_defaults():
    assert Problem(4).replace(order=3) == Problem(3)
    assert Problem(4, numbers="1..16").replace(order=3).numbers.size == 16
    assert Problem(3, numbers="any").replace(numbers="1..9") == Problem(3)
    twice = Problem(3, numbers="1..8,8")
    assert twice.replace(repeats=True).replace(repeats=False) == twice
    with pytest.raises(InputError, match="did you mean numbers"):
        twice.replace(number="1..9")


@pytest.mark.parametrize(("clue", "is_any"), [(9, False), (10, True), (0, True), (-1, True), ("4.5", True)])
def test_a_clue_outside_the_normal_numbers_means_any(clue, is_any):
    problem = Problem(3, givens={(0, 0): 8, (1, 1): clue})
    assert (problem.numbers.is_any, problem.repeats) == (is_any, is_any)
    assert problem.replace(givens={}).numbers == problem.numbers


def test_fractions_are_scaled_with_their_conditions():
    problem = Problem(
        3, givens={(0, 0): 0.2}, numbers="0.1,0.2,...,0.9", where=["r1c2 < 0.9", "r1c3 in 0.6,1"]
    )
    whole, lo_shu = problem.scaled(), np.array([[2, 7, 6, 9, 5, 1, 4, 3, 8], [2, 9, 4, 7, 5, 3, 6, 1, 8]])
    assert (problem.scale, whole.scale, whole.numbers, dict(whole.givens)) == (
        10,
        1,
        Numbers.of("1..9"),
        {(0, 0): 2},
    )
    assert valid(whole, lo_shu).tolist() == valid(problem, problem.unscaled(lo_shu)).tolist() == [True, False]
    assert problem.givens[0, 0] == Fraction(1, 5) and problem.spell(1) == "1.0"


@pytest.mark.parametrize(
    ("problem", "words"),
    [
        (Problem(3), "order 3, numbers 1..9, line sum 15"),
        (Problem(3, numbers="1..12,500"), "order 3, numbers 1..12, 500"),
        (Problem(3, givens={(0, 0): "1,5"}, sum=6), "order 3, any numbers, line sum 6,0, 1 clue"),
        (
            Problem(3, "multiplicative", numbers="1..", sum=216),
            "order 3, multiplicative, numbers 1.., line product 216",
        ),
        (Problem(2, "free", where=["r1c1 = 1", "r1c2 > 2"]), "order 2, free, numbers 1..4, 2 conditions"),
    ],
)
def test_a_problem_states_what_it_is_about(problem, words):
    assert str(problem) == words


@pytest.mark.parametrize(
    "name",
    [
        "order",
        "kinds",
        "givens",
        "numbers",
        "sum",
        "repeats",
        "sums",
        "where",
        "unknowns",
        "minimize",
        "nearest",
    ],
)
@pytest.mark.parametrize(
    "value",
    [object(), [[1], [1, 2]], {"a": None}, b"1..9", float("nan"), np.zeros((2, 2))],
    ids=lambda value: type(value).__name__,
)
def test_arguments_of_a_wrong_type_are_bad_input(name, value):
    with pytest.raises(InputError):
        Problem(**{"order": 3, name: value})


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
def test_check_takes_grids_as_people_hold_them():
    rows = [[2, 7, 6], [9, 5, 1], [4, 3, 8]]
    for grid in (np.matrix(rows), np.array(rows, np.float32), np.array(rows, np.uint64), np.array(rows, str)):
        assert cpmagic.check(grid).sum == 15
    assert cpmagic.check(np.array(rows) / 10).sum == Fraction(3, 2)
    assert not cpmagic.check([[5] * 3] * 3, Problem(3, numbers="any", repeats=False)).magic
    for grid in (None, 3, "text", [[1, 2], [3]], [[None]], np.ma.masked_equal(rows, 5), np.array(rows) / 3):
        with pytest.raises(InputError):
            cpmagic.check(grid)
