"""Every strategy against plain backtracking, on sets of squares as well as counts."""

from collections import Counter
from contextlib import suppress

import oracle
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cpmagic
from cpmagic import ExtraSum, LimitError, Problem
from cpmagic.analysis.arithmetic import contradiction
from cpmagic.analysis.symmetry import dihedral
from cpmagic.engines import STRATEGIES, enumeration, make_engine
from cpmagic.formulas.encodings import ENCODINGS
from cpmagic.support.run import Run

COUNTERS = [name for name, entry in STRATEGIES.items() if "count" in entry.tasks]
UNIVERSAL = ("cpsat", "cpsat-plain", "cp", "sat", "cells")  # these refuse no small problem


def listed(problem, strategy, **options):
    squares = [
        tuple(square.ravel().tolist()) for square in cpmagic.squares(problem, strategy, workers=1, **options)
    ]
    assert len(squares) == len(set(squares))
    return set(squares)


def assert_agrees(problem, strategy):
    cell = (0, problem.order - 1)
    count = cpmagic.count(problem, strategy, workers=1, by=cell, checkpoint=False)
    squares = oracle.all_squares(problem)
    if problem.where:  # which conditions restate each other is a matter of how hard one looks
        least = oracle.classes_under(problem, dihedral(problem).tolist())
    else:
        least = oracle.least_of_classes(problem)
        assert count.symmetries == len(oracle.turns(problem)) or not squares
    assert count.complete
    assert (count.squares, count.classes) == (len(squares), len(least))
    assert count.by == Counter(square[cell[1]] for square in squares)
    assert listed(problem, strategy) == squares
    assert listed(problem, strategy, classes=True) == least
    if count.strategy == "arithmetic" and strategy != "auto":  # the search must come to the same
        assert make_engine(strategy).enumeration(problem).first(Run()).status == "impossible"


def cross(strategy, problems, examples, check=assert_agrees, task="count", least=5):
    """Check the strategy on each problem that it takes. At least some of those must have squares."""
    with_squares = []

    @settings(max_examples=examples)
    @given(problems)
    def each(problem):
        if strategy != "auto" and make_engine(strategy).refusal(problem, task):
            assert strategy.split(":")[0] not in UNIVERSAL
            return
        if strategy == "brute" and problem.numbers.different ** (problem.size - len(problem.givens)) > 10**7:
            return
        check(problem, strategy)
        with_squares.append(bool(oracle.all_squares(problem)))

    each()
    assert sum(with_squares) >= least


@pytest.mark.parametrize(
    "strategy", ["auto", *COUNTERS, "cpsat:symmetry=dihedral,order=rows", "cells:symmetry=none"]
)
def test_counts_and_lists(strategy):
    cross(strategy, oracle.problems(), 15 if strategy == "minizinc" else 40, least=3)


@pytest.mark.parametrize("strategy", ["auto", "cpsat", "cp", "sat", "cells", "brute"])
def test_conditions_and_products(strategy):
    cross(strategy, oracle.problems(conditions=True, kinds=True), 40)


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_conditions_in_every_encoding(encoding):
    def check(problem, strategy):
        with suppress(LimitError):  # some encodings grow with the numbers' spread
            assert listed(problem, strategy) == oracle.all_squares(problem)
            encoded.append(problem)

    encoded = []
    cross(f"sat:encoding={encoding}", oracle.problems(conditions=True, kinds=True), 25, check, least=3)
    assert len(encoded) >= 15


@pytest.mark.parametrize("strategy", ["cpsat", "sat", "cells"])
def test_counts_split_into_many_parts(strategy, monkeypatch):
    monkeypatch.setattr(enumeration, "PART_SECONDS", 1e-12)
    monkeypatch.setattr("cpmagic.analysis.parts.MAX_PARTS", 12)
    cross(strategy, oracle.problems(conditions=True), 25)


@pytest.mark.parametrize("strategy", ["auto", "cpsat", "cells", "series"])
def test_counts_by_line_sum(strategy):
    def check(problem, strategy):
        first_rows = (square[: problem.order] for square in oracle.all_squares(problem))
        assert cpmagic.count(problem, strategy, by="S", checkpoint=False).by == Counter(map(sum, first_rows))

    cross(strategy, oracle.problems(), 25, check, least=1)


@pytest.mark.parametrize("strategy", ["auto", *STRATEGIES])
def test_one_square_or_none(strategy):
    def check(problem, strategy):
        proves = strategy == "auto" or STRATEGIES[strategy].proves
        limit = None if proves else 0.1
        answer = cpmagic.solve(problem, strategy, time_limit=limit, workers=1, explain=False)
        squares = oracle.all_squares(problem)
        if answer.status == "found":
            assert tuple(answer.square.ravel().tolist()) in squares
        elif answer.status == "impossible":
            assert not squares
        else:
            assert not proves

    problems = st.one_of(oracle.problems(), oracle.problems(), oracle.problems(conditions=True, kinds=True))
    plain = st.just(cpmagic.Problem(3))  # the strategies for plain squares may take none of the others
    cross(strategy, st.one_of(problems, plain), 50, check, "solve", least=1)


@settings(max_examples=50)
@given(oracle.problems())
def test_uniqueness_and_conflicts(problem):
    answer, squares = cpmagic.solve(problem, unique=True, workers=1), oracle.all_squares(problem)
    if squares:
        assert answer.unique == (len(squares) == 1)
        assert contradiction(problem) is None
        return
    assert answer.status == "impossible" and answer.reason
    conflict = {(row, column): value for row, column, value in answer.conflict}
    assert conflict.items() <= dict(problem.givens).items()
    if problem.order < 4:
        assert not oracle.all_squares(problem.replace(givens=conflict))
        if "is given" not in answer.reason:
            for spare in conflict:
                assert oracle.all_squares(
                    problem.replace(givens={c: v for c, v in conflict.items() if c != spare})
                )


@pytest.mark.parametrize("strategy", ["cpsat", "cells"])
@pytest.mark.parametrize(
    "problem",
    [
        Problem(3, ["semi-magic"], numbers="0..3", repeats=True),
        Problem(3, ["semi-magic"], numbers="1..4,1..6,2"),
        Problem(3, numbers="1..19,3..5,5", sum=15),
        Problem(3, ["semi-magic"], givens={(0, 0): 1, (1, 1): 9}),
        Problem(4, ["pandiagonal"], numbers="0..2", repeats=True, sum=4),
        Problem(4, ["semi-magic"], numbers="0..1", repeats=True, givens={(0, 0): 0, (1, 1): 1}),
    ],
    ids=str,
)
def test_large_groups_with_squares_that_are_their_own_images(strategy, problem):
    assert_agrees(problem, strategy)


@pytest.mark.parametrize("strategy", ["cpsat", "sat", "cells"])
def test_concentric_squares(strategy):
    square = cpmagic.solve(Problem(5, ["concentric"]), "construct").square
    problem = Problem(
        5, ["concentric"], {divmod(cell, 5): square.flat[cell] for cell in (0, 1, 2, 4, 5, 6, 9, 10, 12)}
    )
    assert oracle.all_squares(problem)
    assert_agrees(problem, strategy)


def test_a_sum_that_restates_a_rule_takes_no_symmetry_away():
    count = cpmagic.count(Problem(4, sums=[ExtraSum(((0, 0), (0, 1), (0, 2), (0, 3)), 34)]))
    assert (count.squares, count.classes, count.symmetries) == (7040, 880, 8)


def test_a_pool_is_trimmed_to_what_the_sum_allows():
    assert cpmagic.count(Problem(4, numbers=f"1..{10**12}", sum=34), "series").squares == 7040


def test_a_nearly_full_grid_is_one_solver_call():
    square = cpmagic.solve(7, "construct").square
    problem = Problem(
        7, givens={divmod(cell, 7): square.flat[cell] for cell in range(49) if cell * 20 % 49 >= 19}
    )
    count = cpmagic.count(problem)
    assert count.strategy == "cpsat:split=no"
    assert count.squares == cpmagic.count(problem, "cells").squares > 0
