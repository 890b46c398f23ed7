"""Generated puzzles, confirmed by other means than made them."""

import json
import shlex
from fractions import Fraction

import numpy as np
import oracle
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pysat.solvers import Solver

import cpmagic
from cpmagic import InputError, Problem
from cpmagic.analysis.arithmetic import contradiction
from cpmagic.formats.load import load_model
from cpmagic.search.generation import generate


def two_squares(problem):
    """At most two, by a SAT solver."""
    cnf, found = cpmagic.to_cnf(problem), []
    with Solver(name="cadical195", bootstrap_with=cnf.clauses) as solver:
        while len(found) < 2 and solver.solve():
            found.append(cnf.decode(solver.get_model()).tolist())
            solver.add_clause(cnf.blocking_clause(solver.get_model()))
    return found


def without(problem, cell):
    return problem.replace(givens={at: value for at, value in problem.givens.items() if at != cell})


def by_subtraction(puzzle):
    """What a pupil gets from rows, columns and diagonals that lack one number."""
    n, known = puzzle.order, dict(puzzle.givens)
    lines = [[(k, i) for i in range(n)] for k in range(n)] + [[(i, k) for i in range(n)] for k in range(n)]
    lines += [[(i, i) for i in range(n)], [(i, n - 1 - i) for i in range(n)]]
    total = puzzle.line_sum() or sum(known[cell] for cell in lines[0])
    while short := [line for line in lines if sum(cell not in known for cell in line) == 1]:
        (blank,) = set(short[0]) - known.keys()
        known[blank] = total - sum(known.get(cell, 0) for cell in short[0])
    return [[known.get((row, column)) for column in range(n)] for row in range(n)]


@pytest.mark.parametrize(
    "problem",
    [
        *map(Problem, range(3, 10)),
        Problem(3, numbers="1..30"),
        Problem(3, numbers=[Fraction(k, 4) for k in range(9)]),
    ],
    ids=str,
)
def test_easy_puzzles_yield_to_subtraction(problem):
    puzzles = generate(problem, 4, seed=1)
    assert len({puzzle.problem for puzzle in puzzles}) == 4
    for puzzle in puzzles:
        assert by_subtraction(puzzle.problem) == puzzle.square.tolist()
        assert puzzle.effort == problem.size - len(puzzle.givens) >= problem.order - 1
    assert two_squares(puzzle.problem) == [puzzle.square.tolist()]


@pytest.mark.parametrize(
    "problem", [Problem(5), Problem(4, ["pandiagonal"]), Problem(4, where=["r1c1 < r1c2"])], ids=str
)
def test_hard_puzzles_have_one_answer_and_no_spare_clue(problem):
    (puzzle,) = generate(problem, level="hard", seed=2)
    assert two_squares(puzzle.problem) == [puzzle.square.tolist()]
    for cell in puzzle.problem.givens:
        assert len(two_squares(without(puzzle.problem, cell))) == 2


def test_order_three_has_impossible_puzzles():
    (puzzle,) = generate(3, impossible=True)
    assert not contradiction(puzzle.problem) and not oracle.all_squares(puzzle.problem)


def test_a_hard_puzzle_over_any_numbers_has_a_clue_for_each_degree_of_freedom():
    (puzzle,) = generate(Problem(3, numbers="any"), level="hard")
    assert len(puzzle.givens) == 3 and cpmagic.count(puzzle.problem).squares == 1


@settings(max_examples=10)
@given(oracle.problems(conditions=True, kinds=True), st.sampled_from(["easy", "hard"]))
def test_any_problem_agrees_with_brute_force(problem, level):
    squares = oracle.all_squares(problem)
    if not squares:
        with pytest.raises(InputError, match="has no square"):
            generate(problem, level=level)
        return
    try:
        (puzzle,) = generate(problem, level=level)
    except InputError as error:
        assert level == "easy" and "follows by subtraction" in str(error)
        return
    if len(problem.givens) < problem.size:
        assert problem.givens.items() <= puzzle.problem.givens.items()
        clues = puzzle.problem.givens.by_cell().items()
        fitting = {square for square in squares if all(square[cell] == value for cell, value in clues)}
        assert fitting == {tuple(puzzle.square.ravel().tolist())}


def test_impossible_puzzles_pass_arithmetic_and_have_no_square():
    for puzzle in [*generate(5, 3, "8..10", impossible=True), *generate(4, 2, impossible=True)]:
        assert puzzle.square is None and contradiction(puzzle.problem) is None
        assert not two_squares(puzzle.problem)
    (puzzle,) = generate(4, level="hard", impossible=True)
    assert all(two_squares(without(puzzle.problem, cell)) for cell in puzzle.problem.givens)


def test_a_range_of_clues_grades_the_puzzles():
    puzzles = generate(6, 4, range(15, 25), seed=1)
    assert [len(puzzle.givens) for puzzle in puzzles] == [24, 21, 18, 15]
    assert puzzles[-1].effort > 10 * puzzles[0].effort
    assert [len(puzzle.givens) for puzzle in generate(5, 2, 20, "easy")] == [20, 20]


def test_a_filled_grid_is_the_answer_and_other_clues_stay():
    square = np.array([[2, 7, 6], [9, 5, 1], [4, 3, 8]]) * 3
    (puzzle,) = generate(Problem(3, givens=dict(np.ndenumerate(square))))
    assert by_subtraction(puzzle.problem) == square.tolist() and len(puzzle.givens) < 9
    assert all(
        (0, 0, 1) in puzzle.givens for puzzle in generate(Problem(4, givens={(0, 0): 1}), 3, level="hard")
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([3, "--clues", 5, "--level", "hard"], "the nearest had 2"),
        ([5, "--clues", 8, "--level", "easy"], "none had 8 clues"),
        ([3, "--clues", 9, "--count", 9], "repeated earlier puzzles"),
        ([3, "--clues", 9, "--impossible"], "fell to arithmetic"),
        ([3, "--kind", "pandiagonal"], "has no square"),
        ([8, "--level", "hard", "--max-effort", 10**7], "raise --max-effort"),
        ([40, "--level", "hard"], "only easy puzzles"),
        ([3, "--clues", 10], "from 0 to 9"),
        ([3, "--count", 0], "--count must be 1 or more"),
        ([3, "--level", "medium"], "unknown level"),
        ([3, "--level", "easy", "--impossible"], "leave out --level"),
        ([3, "-o", "puzzles.docx"], "name a folder"),
    ],
)
def test_a_request_that_cannot_be_met_says_so(cli, arguments, message):
    done = cli("generate", *arguments)
    assert done.returncode == 2 and message in done.stderr


def test_a_time_limit_keeps_what_was_made(cli):
    done = cli("generate", 9, "--level", "hard", "--time-limit", 0.2, "--json")
    assert done.returncode == 3 and json.loads(done.stdout)["complete"] is False


def test_the_terminal_and_json_show_the_same_puzzle(cli, tmp_path):
    (puzzle,) = json.loads(cli("generate", 4, "--seed", 5, "--json").stdout)["puzzles"]
    (tmp_path / "puzzle.txt").write_text(cli("generate", 4, "--seed", 5).stdout)
    assert cpmagic.load(tmp_path / "puzzle.txt").to_dict()["givens"] == puzzle["givens"]
    assert cpmagic.solve(cpmagic.load(tmp_path / "puzzle.txt")).square.tolist() == puzzle["square"]


def test_a_folder_is_made_again_by_the_command_that_it_records(cli, spawn, tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    arguments = ["generate", 4, "--where", "r1c1 < r4c4", "--count", 2, "--clues", "5..6", "--seed", 7]
    for extra in ([], ["--impossible"], []):
        assert cli(*arguments, *extra, "-o", first).returncode == 0
    models = {path.name: load_model(path) for path in sorted(first.iterdir())}
    assert [model.expected.status for model in models.values()] == ["impossible"] * 2 + ["found"] * 2
    assert cli(*shlex.split(models["puzzle-01.toml"].expected.source)[1:], "-o", second).returncode == 0
    assert spawn(*shlex.split(models["impossible-01.toml"].expected.source)[1:], "-o", second).wait() == 0
    assert all((first / name).read_bytes() == (second / name).read_bytes() for name in models)
    assert cli("export", first, "-o", tmp_path / "formulas").returncode == 0
    manifest = json.loads((tmp_path / "formulas" / "manifest.json").read_text())
    assert [entry["squares"] for entry in manifest["formulas"]] == [0, 0, 1, 1]


def test_a_sheet_keeps_its_answers_apart(cli, tmp_path):
    arguments = ["generate", 3, "--numbers", "101..109", "--count", 1]
    (puzzle,) = json.loads(cli(*arguments, "--json", "-o", tmp_path / "sheet.svg").stdout)["puzzles"]
    sheet, answers = ((tmp_path / name).read_text() for name in ("sheet.svg", "sheet-answers.svg"))
    clues = {value for _, _, value in puzzle["givens"]}
    assert {value for value in range(101, 110) if f">{value}<" in sheet} == clues and "315" in sheet
    assert all(f">{value}<" in answers for value in range(101, 110))
    for name in ("a.pdf", "b.pdf"):
        cli(*arguments, "-o", tmp_path / name)
    assert (tmp_path / "a.pdf").read_bytes() == (tmp_path / "b.pdf").read_bytes()
    assert b"/Count 2" in (tmp_path / "a.pdf").read_bytes()
