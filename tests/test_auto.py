"""`auto` for one square, the explanation of a no, and lists of problems with too many squares."""

import itertools
import json
from pathlib import Path

import numpy as np
import oracle
import pytest
from hypothesis import given, settings

import cpmagic
from cpmagic import ExtraSum, Problem
from cpmagic.compare.entries import digest
from cpmagic.engines.auto import exhaustive
from cpmagic.engines.auto.solving import BY_LINE_SUM
from cpmagic.engines.turns import Entrant, solve_in_turns
from cpmagic.formats.model import Model, model_text
from cpmagic.search import conflict
from cpmagic.support.run import Run

VARIED = [
    Problem(4, givens={(0, 0): 16}),
    Problem(5, numbers="primes:2..300", sum=233),
    Problem(6, givens={(0, 0): 5, (1, 2): 7}),
    Problem(7, ["pandiagonal"], {(0, 0): 1, (0, 1): 2}),
    Problem(9, givens={(0, 0): 5, (1, 2): 7}),
    Problem(9, ["pandiagonal"], {(1, 4): 30, (7, 7): 55}),
    Problem(10, givens={(0, 0): 5, (3, 4): 123_456_789}, numbers="1..1000000000"),
    Problem(12, where="r1c1 < r1c2 < r1c3"),
    Problem(16, ["associative"], {(0, 1): 3, (2, 3): 20}),
    Problem(20, givens={(0, 0): 5, (1, 2): 7}),
]


def test_a_fresh_command_a_warm_process_and_a_race_take_the_same_route(cli, spawn, tmp_path):
    cpmagic.solve(9, "local")
    warm = [cpmagic.solve(problem, seed=3, workers=1) for problem in VARIED]
    assert len({answer.strategy for answer in warm}) >= 4
    for number, (problem, answer) in enumerate(zip(VARIED, warm, strict=True)):
        (model := tmp_path / f"{number}.toml").write_text(model_text(Model(problem)))
        fresh = json.loads(spawn("solve", model, "--seed=3", "--workers=1", "--json").communicate()[0])
        assert (fresh["strategy"], fresh["method"] or "") == (answer.strategy, answer.method)
        assert fresh["square"] == answer.square.tolist()
    race = cli(
        "compare", *sorted(tmp_path.glob("*.toml")), "--strategy=auto", "--seed=3", "--seeds=1", "--json"
    )
    raced = {(run["ran"], run["square_digest"]) for run in json.loads(race.stdout)["runs"]}
    assert raced == {(answer.strategy, digest(answer.square)) for answer in warm}


def by(method, problem):
    return solve_in_turns([Entrant(method)], problem, Run(workers=1))


@pytest.mark.parametrize("method", [BY_LINE_SUM, exhaustive.SERIES], ids=["sums", "series"])
@settings(max_examples=40)
@given(oracle.problems(conditions=True))
def test_the_complete_methods_agree_with_backtracking(method, problem):
    answer, squares = by(method, problem), oracle.all_squares(problem)
    if answer.status == "found":
        assert tuple(answer.square.ravel().tolist()) in squares
    elif answer.status == "impossible":
        assert not squares


def test_every_line_sum_is_refuted_where_the_clues_have_no_partners():
    problem = Problem(7, ["associative"], {(0, 1): 509, (2, 3): 521, (5, 1): 397}, "primes:2..530")
    answer = by(BY_LINE_SUM, problem)
    assert (answer.status, answer.method) == ("impossible", "cases of the line sum")


def test_series_refutes_a_tight_pool():
    assert by(exhaustive.SERIES, Problem(4, numbers="primes:3..79", sum=118)).status == "impossible"


def test_a_stricter_square_is_shifted_to_the_clues():
    problem = Problem(7, ["pandiagonal"], {(0, 0): 1, (0, 1): 2, (2, 2): 40})
    assert cpmagic.solve(problem, workers=1).method.endswith("as ultramagic, shifted")


@pytest.mark.parametrize(
    "problem",
    [
        Problem(12, where=["r1c1 = 2*r2c2", "r5c5:r7c7 in odd"]),
        Problem(30, where="r1c1 + r1c2 = S - 13000"),
        Problem(9, unknowns={"a": [(0, 0), (3, 4)]}, numbers=[*range(1, 41), 40, *range(42, 81), 82]),
    ],
    ids=str,
)
def test_conditions_at_orders_beyond_the_whole_model(problem):
    assert cpmagic.solve(problem, workers=1).method.endswith("with the conditions met first")


@pytest.fixture
def patient(monkeypatch):
    monkeypatch.setattr(conflict, "_CPU_SECONDS", 60)
    monkeypatch.setattr(conflict, "_TRIAL_SECONDS", 60)
    monkeypatch.setattr(conflict, "_MEND_SECONDS", 60)


def test_one_typo_is_named_and_no_long_list_of_clues(patient):
    problem = cpmagic.load(Path(__file__).parent / "data/cases/typo10.txt")
    answer = cpmagic.solve(problem, workers=1)
    assert (answer.status, answer.mend, answer.conflict) == ("impossible", (5, 0, 93), ())
    assert "93 in place of 92 at row 6, column 1" in answer.reason
    assert "cut short" in answer.reason


@pytest.mark.parametrize("n", [6, 40])
def test_a_typo_in_a_full_grid_names_its_line(patient, n):
    square = cpmagic.solve(n).square
    clues = dict(np.ndenumerate(square))
    clues[2, 3] = clues.pop((0, 0))
    answer = cpmagic.solve(Problem(n, givens=clues), workers=1)
    assert answer.mend == (2, 3, square[2, 3])
    assert "row 3" in answer.reason and len(answer.conflict) <= n


def test_only_the_conditions_that_conflict_are_named(patient):
    where = ["r1c1 < 3", "r1c2 < 5", "r1c1 > r2c2 + 4"]
    answer = cpmagic.solve(Problem(4, givens={(3, 3): 7}, where=where), workers=1)
    assert (answer.conflict, answer.conflicting_conditions) == ((), (where[0], where[2]))
    corners = ExtraSum(((0, 0), (0, 3), (3, 0), (3, 3)), 30, name="corners")
    assert cpmagic.solve(Problem(4, sums=[corners], where=where[:1])).conflicting_conditions == ("corners",)


def test_a_conflict_that_is_cut_short_says_so(monkeypatch):
    monkeypatch.setattr(conflict, "_CPU_SECONDS", -1)
    for givens in ({(0, 0): 1, (0, 1): 2, (0, 2): 3}, {(0, 0): 1, (1, 1): 5}):
        assert "cut short" in cpmagic.solve(Problem(3, givens=givens), workers=1).reason


@pytest.mark.parametrize(
    "problem",
    [Problem(7), Problem(7, givens={(0, 0): 1}), Problem(8, ["pandiagonal"]), Problem(9, ["associative"])],
    ids=str,
)
def test_a_list_goes_on_past_what_formulas_give(problem):
    squares = itertools.islice(cpmagic.squares(problem, workers=1), 400)
    assert len({square.tobytes() for square in squares}) == 400
