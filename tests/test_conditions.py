"""Conditions and the later kinds: how they are read, and that `valid` and `check` agree with brute force."""

import itertools
from fractions import Fraction

import numpy as np
import oracle
import pytest
from hypothesis import given, settings

from cpmagic import ExtraSum, InputError, Problem, check
from cpmagic.kinds import KINDS, PRODUCT, Kind, Rules
from cpmagic.numbers import Numbers
from cpmagic.verify import kinds_of, line_sum_of, valid

LO_SHU = np.array([[2, 7, 6], [9, 5, 1], [4, 3, 8]])
PRODUCTS = np.array([[12, 1, 18], [9, 6, 4], [2, 36, 3]])


def near(squares):
    """Some squares, and the same with two cells exchanged."""
    for square in sorted(squares)[:40]:
        yield square
        for a, b in itertools.islice(itertools.combinations(range(len(square)), 2), 0, None, 5):
            other = list(square)
            other[a], other[b] = other[b], other[a]
            yield tuple(other)


@pytest.mark.parametrize(("conditions", "kinds"), [(True, False), (False, True), (True, True)])
def test_the_verifier_agrees_with_brute_force(conditions, kinds):
    verdicts = set()

    @settings(max_examples=40)
    @given(oracle.problems(conditions, kinds))
    def agree(problem):
        grids = list(near(oracle.all_squares(problem.replace(where=()))))
        wanted = [grid in oracle.all_squares(problem) for grid in grids]
        assert valid(problem, np.array(grids)).tolist() == wanted
        for grid, is_right in list(zip(grids, wanted, strict=True))[:4]:
            assert check(np.reshape(grid, (problem.order, -1)), problem).magic == is_right
        assert Problem.from_dict(problem.to_dict()) == problem
        verdicts.update(wanted)

    agree()
    assert verdicts == {True, False}


def described(problem):
    return [
        (r.cells.tolist(), None if r.weights is None else r.weights.tolist(), r.relation, r.share, r.total)
        for r in problem.extra_rules()
    ]


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("r1c1 + 2*r2c2 <= S - 3", [([[0, 4]], [1, 2], "<=", 1, -3)]),
        ("R1C1+2R2C2 ≤ s−3", [([[0, 4]], [1, 2], "<=", 1, -3)]),
        ("r1c1 < r1c2 < 7.5", [([[0, 1]], [1, -1], "<=", 0, -1), ([[1]], None, "<=", 0, 7)]),
        ("17 == (r1c1 + r3c3)", [([[0, 8]], None, "=", 0, 17)]),
        ("sum(r1c1:r2c1, r3c3) / 2 != S/3", [([[0, 3, 8]], [3, 3, 3], "!=", 2, 0)]),
        ("S > 3", [([[]], None, "<=", 1, -4)]),
        ("2*r1c1 = 3", [([[0]], None, "=", 0, Fraction(3, 2))]),
    ],
)
def test_conditions_become_rules(text, wanted):
    assert described(Problem(3, where=text)) == wanted


def test_between_any_numbers_there_are_others():
    problem = Problem(3, numbers="any", where="0 < r1c1 < 1")
    assert check(LO_SHU * Fraction(1, 4), problem).magic
    assert check(LO_SHU * Fraction(1, 2), problem).faults == ("0 < r1c1 < 1 does not hold",)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("r1c1 * r1c2 = 6", "character 6: this is not linear"),
        ("6 / r1c1 = 2", "character 3: this is not linear"),
        ("r1c1 < r5c1", "character 8: r5c1 is off"),
        ("r0c1 < 3", "r1c1 to r4c4"),
        ("r1c1", "its end: expected .*="),
        ("r1c1 < ", "its end: expected a number"),
        ("r1c1 =< 3", 'character 6.*"=<"'),
        ("r1c1 / 0 = 3", "zero"),
        ("r1c1² = 4", r'"\^"'),
        ("r1c1 < 1,000", '","'),
        ("r1c1 2 = 4", "character 6"),
        ("abs(r1c1) = 4", 'character 1.*"abs"'),
        ("r1c1 + r1c2 in odd", "character 6"),
        ("r1c1 in evens", 'character 9.*"evens"'),
        ("r1c1 in", "no numbers"),
        ("(" * 500 + "r1c1", "deep"),
        ("99999999999 * 99999999999 * r1c1 < 3", "limit"),
        ("r1c1 + 9000000000000000 * r1c2 < 3", "limit"),
        (3, "must be text"),
    ],
)
def test_bad_conditions_are_refused_with_their_place(text, cause):
    with pytest.raises(InputError, match=cause):
        Problem(4, where=[text])


def test_allowed_numbers():
    where = ["r1c1:r1c2 in odd", "r1c2,r3c3 in {-3, 2, 3, 50}", "r2c2 in 9.."]
    wanted = {0: "-3,-1,1,3", 1: "-3,3", 8: "-3,2,3"}
    allowed = Problem(3, numbers="-4..4", where=where).allowed
    assert allowed == {4: None} | {cell: Numbers.of(text) for cell, text in wanted.items()}
    assert Problem(3, numbers="primes", where=where).allowed == {1: Numbers.of("3"), 8: Numbers.of("2,3")}
    assert Problem(3, numbers=f"1..{10**15}", where="r1c1 in 5..").allowed[0].size == 10**15 - 4


@pytest.mark.parametrize(
    ("arguments", "powers", "needs"),
    [
        ({}, (1,), set()),
        ({"kinds": "trimagic"}, (1, 2, 3), {"squares", "higher powers"}),
        ({"kinds": "multiplicative"}, (PRODUCT,), {"products"}),
        ({"kinds": "free", "where": "r1c1 in odd"}, (1,), {"no lines", "conditions"}),
        ({"unknowns": {"a": [(0, 0)]}}, (1,), set()),
        ({"unknowns": {"a": [(0, 0), (1, 1)]}}, (1,), {"conditions"}),
    ],
)
def test_powers_and_needs(arguments, powers, needs):
    problem = Problem(3, **arguments)
    assert (problem.powers, problem.needs) == (powers, needs)


def test_a_users_kind_gets_its_powers_from_its_rules(monkeypatch):
    def cubed(grid, _diagonals):
        yield Rules("row {number}, cubed", grid, power=3)

    monkeypatch.setitem(KINDS, "cubed", Kind("rows agree when cubed", (cubed,)))
    problem = Problem(3, ["cubed"])
    assert problem.powers == (1, 3) and problem.line_sum(3) == 675
    assert not check(LO_SHU, problem).magic


def test_the_line_sum_of_a_free_square():
    problem = Problem(3, "free", where=["r1c1 + r1c2 = 2*S", "r3c1 < S"])
    assert line_sum_of(problem, LO_SHU) == check(LO_SHU, problem).sum == Fraction(9, 2)
    assert valid(problem, np.array([LO_SHU, LO_SHU[::-1, ::-1]])).tolist() == [True, False]
    assert check(LO_SHU, Problem(3, "free")).sum is None
    with pytest.raises(InputError, match="no line"):
        Problem(3, "free", where="r1c1 < S")


def test_multiplicative_squares():
    problem = Problem(3, "multiplicative", numbers=PRODUCTS)
    assert problem.line_sum(PRODUCT) == check(PRODUCTS, problem).sum == 216 and problem.line_sum() is None
    assert Problem(3, "multiplicative").line_sum(PRODUCT).denominator > 1
    assert check(PRODUCTS).kinds == ("multiplicative",) and not check(PRODUCTS).magic
    assert check(PRODUCTS * 10**12, Problem(3, "multiplicative", numbers="any")).sum == 216 * 10**36
    assert problem.replace(where="2*S = 432") == problem.replace(sum=216)
    for arguments in ({"numbers": "0..9"}, {"where": "r1c1 < S"}, {"sums": [ExtraSum(((0, 0),))]}):
        with pytest.raises(InputError, match="multiplicative"):
            Problem(3, "multiplicative", **arguments)


def test_kinds_of_a_batch():
    kinds = kinds_of(np.array([LO_SHU, LO_SHU[[1, 0, 2]], PRODUCTS, LO_SHU * 0]).reshape(4, 9))
    names = [{name for name, holds in kinds.items() if holds[i]} for i in range(4)]
    assert names[:3] == [{"normal", "semi-magic", "associative"}, {"semi-magic"}, {"multiplicative"}]
    assert {"trimagic", "pandiagonal"} < names[3] and not {"multiplicative", "free"} & names[3]
