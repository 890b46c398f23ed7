"""What `solve` says, and in which order."""

import json
import logging
from pathlib import Path

import pytest

import cpmagic
from cpmagic import Problem, WrongAnswerError
from cpmagic.result import Solution

CASES = Path(__file__).parent / "data" / "cases"


@pytest.mark.parametrize(
    ("arguments", "words", "fields"),
    [
        ([3], "rder 3, numbers 1..9, line sum 15", (3, "1..9", 15)),
        ([4, "--sum", 64], "No square: order 4, numbers 1..16, line sum 64", (4, "1..16", 64)),
        ([CASES / "own-numbers.txt"], "rder 3, any numbers, line sum 93", (3, "any", 93)),
        ([CASES / "decimals.txt"], "rder 3, any numbers, line sum 3.0", (3, "any", 3)),
        ([3, "--numbers", "squares", "--time-limit", 0.2], "order 3, numbers squares", (3, "squares", None)),
    ],
)
def test_every_answer_says_what_it_is_about(cli, arguments, words, fields):
    done, answer = cli("solve", *arguments), json.loads(cli("solve", *arguments, "--json").stdout)
    assert words in done.stdout + done.stderr
    assert (answer["order"], answer["numbers"], answer["sum"]) == fields


def test_the_verdict_is_printed_before_the_explanation_is_sought(cli, monkeypatch):
    def explained(problem, answer, run):
        print("explaining")
        return answer

    monkeypatch.setattr("cpmagic.search.solving.explained", explained)
    lines = cli("solve", 4, "--sum", 64).stdout.splitlines()
    assert [line.split(":")[0] for line in lines[:3]] == ["No square", "explaining", "Why"]


@pytest.mark.parametrize(
    "options",
    [("-o", "p.cnf"), ("-o", "link.txt"), ("--proof", "link.txt"), ("--proof", "p.drat")],
    ids=" ".join,
)
def test_no_output_takes_the_place_of_the_puzzle(cli, tmp_path, monkeypatch, options):
    monkeypatch.chdir(tmp_path)
    Path("p.cnf").write_text("1 2 .\n. . .\n. . .\n")
    Path("link.txt").symlink_to("p.cnf")
    assert cli("solve", "p.cnf", *options).returncode == 2
    assert Path("p.cnf").read_text() == "1 2 .\n. . .\n. . .\n"


@pytest.mark.parametrize(
    ("arguments", "remedies"),
    [
        ([CASES / "range-too-small.txt", "--numbers", "1..100"], ["--numbers any"]),
        ([CASES / "repeated-clues.txt"], ["--numbers any", "--repeats"]),
        ([CASES / "repeated-clues.txt", "--no-repeats"], ["--repeats"]),
        ([3, "--sum", 21], ["--numbers any"]),
        ([CASES / "zero-blanks-signed.txt", "--numbers=-1000..1000", "--repeats"], ["--blank 0"]),
        ([3, "--given", "1,1=1", "--given", "3,3=2", "--given", "2,2=9"], []),
        ([3, "--given", "2,2=0", "--sum", 15], []),
    ],
)
def test_a_no_names_only_options_that_give_a_square(cli, arguments, remedies):
    assert json.loads(cli("solve", *arguments, "--json").stdout)["remedies"] == remedies
    for remedy in remedies:
        assert cli("solve", *arguments, *remedy.split()).returncode == 0


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("8 -1 -1\n-1 5 -1\n4 -1 -1", "Each -1 was read as a number: --blank -1 would"),
        ("10 11 12 13\n. . . .\n. . . .\n. . . .", "row 1 add to 46, not 34"),
        ("8 o o\no 5 o\n4 o o", "3 clues, one number for every o."),
    ],
)
def test_a_no_shows_the_likely_slip(cli, tmp_path, text, words):
    (tmp_path / "p.txt").write_text(text)
    assert words in cli("solve", tmp_path / "p.txt").stdout


def test_a_mark_is_tried_with_the_numbers_that_apply_without_it():
    assert cpmagic.solve(Problem(3, givens={(0, 0): 0, (1, 1): 6, (2, 2): 0})).remedies == ()


def test_letters_and_fractions_are_shown_as_written(cli, tmp_path):
    (tmp_path / "p.txt").write_text("2/3 a 1/2\n. 5/12 .\nb . .\n")
    done = cli("solve", tmp_path / "p.txt")
    assert done.stdout.split()[:3] == ["2/3", "1/12", "1/2"]
    assert "a = 1/12, b = 1/3" in done.stderr


def test_a_stop_keeps_the_best_square_and_exits_with_3(cli, monkeypatch):
    first = Solution("found", cpmagic.solve(3).square, "cpsat", objective=2, bound=9, optimal=False)

    def best(problem, strategy, run, so_far):
        so_far(first)
        return Solution("stopped")

    monkeypatch.setattr("cpmagic.search.optimising.best", best)
    done = cli("solve", 3, "--maximize", "r1c1")
    assert (done.returncode, len(done.stdout.split())) == (3, 9)
    assert done.stderr.count("Objective 2, bound 9.") == 2  # as it came, and under the square


def test_a_proof_from_python(tmp_path):
    answer = cpmagic.solve(Problem(3, ["pandiagonal"]), proof=tmp_path / "p.drat")
    assert (answer.status, answer.strategy) == ("impossible", "sat")
    assert sorted(path.name for path in tmp_path.glob("p.*")) == ["p.cnf", "p.drat"]


def test_a_long_search_says_what_it_is_trying(caplog, monkeypatch):
    monkeypatch.setattr("cpmagic.search.solving.LONG_SECONDS", 0)
    monkeypatch.setattr(logging.getLogger("cpmagic"), "propagate", True)
    with caplog.at_level(logging.INFO, "cpmagic"):
        cpmagic.solve(Problem(3, numbers="squares"), time_limit=0.5, workers=1)
    (message,) = {message for message in caplog.messages if message.startswith("Still searching with")}
    assert "may not end" in message


def test_a_bar_is_drawn_only_when_asked_for(capsys):
    for progress in (None, True):
        cpmagic.solve(Problem(3, numbers="squares"), time_limit=0.3, workers=1, progress=progress)
        assert ("searching" in capsys.readouterr().err) == bool(progress)


def test_a_wrong_square_is_never_shown(monkeypatch):
    wrong = Solution("found", cpmagic.solve(3).square + 1)
    monkeypatch.setattr("cpmagic.search.deciding.find_square", lambda *_: wrong)
    with pytest.raises(WrongAnswerError):
        cpmagic.solve(3)


def test_results_are_tables_in_a_notebook():
    assert "<b>8</b>" in cpmagic.solve(Problem(3, givens={(0, 0): 8}))._repr_html_()
    assert "&lt;script&gt;" in Solution("impossible", reason="<script>")._repr_html_()
    assert "<th>squares</th>" in cpmagic.count(3, workers=1)._repr_html_()
    assert "normal" in cpmagic.check(cpmagic.solve(3).square)._repr_html_()
