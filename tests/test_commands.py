import json
import shlex
import signal
import subprocess
import sys
import time
from collections import Counter
from fractions import Fraction
from unittest.mock import Mock

import numpy as np
import pytest

import cpmagic


def test_solve_prints_a_grid_that_check_reads(spawn):
    grid, notes = spawn("solve", 4, "--given", "1,1=16").communicate()
    assert grid.split()[0] == "16" and "cpsat" in notes
    checking = spawn("check", "-", "--json", stdin=subprocess.PIPE)
    assert json.loads(checking.communicate(grid)[0])["magic"]


def test_solve_explains_a_no(cli):
    done = cli("solve", 3, "--given", "1,1=1", "--given", "2,2=5", "--json")
    answer = json.loads(done.stdout)
    assert (done.returncode, answer["status"], answer["square"]) == (1, "impossible", None)
    assert answer["conflict"] == [[1, 1, 1]]
    assert "136 cannot make 4 rows of 64" in cli("solve", 4, "--sum", 64).stdout
    assert cli("solve", 2).returncode == 1


@pytest.mark.parametrize(("clues", "unique"), [(["1,1=8"], False), (["1,1=8", "1,2=1"], True)])
def test_unique(cli, clues, unique):
    done = cli("solve", 3, "--unique", "--json", *(f"--given={clue}" for clue in clues))
    assert json.loads(done.stdout)["unique"] is unique


def test_count_labels_both_counts(cli):
    lines = dict(line.split(None, 1) for line in cli("count", 4).stdout.splitlines())
    assert (lines["squares"], lines["classes"].split()[0], lines["strategy"]) == ("7,040", "880", "cpsat")
    answer = json.loads(cli("count", 3, "--by", "2,2", "--json").stdout)
    wanted = {"complete": True, "squares": 8, "classes": 1, "symmetries": 8, "by": {"5": 8}, "resumed": 0}
    assert answer.items() >= wanted.items()


def test_a_partial_count_says_at_least(cli):
    done = cli("count", 5, "--strategy", "cpsat", "--time-limit", 1)
    assert done.returncode == 3
    assert done.stdout.count("at least") == 2


@pytest.mark.parametrize("order", [6, 10, 31])
def test_a_hopeless_count_points_to_estimate(cli, order):
    done = cli("count", order)
    assert (done.returncode, done.stdout) == (2, "")
    assert "cpmagic estimate" in done.stderr


@pytest.mark.parametrize("kind", ["pandiagonal", "associative", "compact", "most-perfect"])
@pytest.mark.parametrize("problem", [["6"], ["102"], ["6", "--numbers", ",".join(map(str, range(1, 72, 2)))]])
def test_parity_still_answers(cli, problem, kind):
    answer = json.loads(cli("count", *problem, "--kind", kind, "--json").stdout)
    assert (answer["complete"], answer["squares"], answer["strategy"]) == (True, 0, "arithmetic")
    assert "parity" in answer["reason"]


def test_list_order_4_and_its_frenicle_forms(cli, tmp_path):
    rows = [
        tuple(map(int, line.split(","))) for line in cli("list", 4, "--format", "csv").stdout.splitlines()
    ]
    assert len(set(rows)) == len(rows) == 7040
    assert all(cpmagic.check(np.reshape(row, (4, 4))).magic for row in rows[::97])
    assert cli("list", 4, "--classes", "-o", tmp_path / "classes.npy").returncode == 0
    frenicle = {row for row in rows if row[0] < min(row[3], row[12], row[15]) and row[1] < row[4]}
    assert sorted(map(tuple, np.load(tmp_path / "classes.npy").reshape(880, 16).tolist())) == sorted(frenicle)


def test_list_limit_and_json(cli):
    answer = json.loads(cli("list", 4, "--limit", 3, "--json").stdout)
    assert (np.shape(answer["squares"]), answer["complete"]) == ((3, 4, 4), False)


def test_a_few_squares_of_a_large_order(cli):
    squares = json.loads(cli("list", 10, "--limit", 20, "--classes", "--json").stdout)["squares"]
    assert len({str(square) for square in squares}) == 20
    assert all(cpmagic.check(square).magic and square[0][1] < square[1][0] for square in squares)


@pytest.mark.parametrize("name", ["old.csv", "old.npy", "old.json", "old.csv.gz"])
def test_a_stopped_list_is_kept_under_a_new_name(cli, tmp_path, monkeypatch, name):
    batches = cpmagic.Listing.scaled_batches

    def stopping(listing):
        yield next(batches(listing))
        raise cpmagic.TimeLimitError

    monkeypatch.setattr(cpmagic.Listing, "scaled_batches", stopping)
    old = [tmp_path / name, tmp_path / name.replace("old", "old.partial")]
    for path in old:
        path.write_text("precious")
    done = cli("list", 4, "-o", old[0], "--json")
    answer, kept = json.loads(done.stdout), tmp_path / name.replace("old", "old.partial-2")
    assert (done.returncode, answer["complete"], answer["kept"]) == (3, False, str(kept))
    assert kept.name in done.stderr and set(tmp_path.iterdir()) == {*old, kept}
    assert [path.read_text() for path in old] == ["precious"] * 2
    readers = {".npy": np.load, ".json": lambda path: json.loads(path.read_text())}
    squares = readers.get(kept.suffix, lambda path: np.loadtxt(path, delimiter=","))(kept)
    assert np.size(squares) == 16 * answer["listed"] > 0


def test_list_does_not_write_over_its_puzzle(cli, tmp_path):
    (puzzle := tmp_path / "puzzle.txt").write_text("8 . .\n. . .\n. . .\n")
    assert cli("list", puzzle, "-o", puzzle).returncode == 2
    assert puzzle.read_text().startswith("8 . .")


def test_npy_through_a_redirected_standard_output(spawn, tmp_path):
    with (tmp_path / "all").open("wb") as redirected:
        assert spawn("list", 3, "--format", "npy", "-o", "/dev/stdout", stdout=redirected).wait() == 0
    assert np.load(tmp_path / "all").shape == (8, 3, 3)


@pytest.mark.parametrize("command", ["count", "list"])
def test_an_answer_states_its_problem(cli, command):
    done = cli(command, 3, "--given", "2,2=4")
    assert "rder 3, numbers 1..9, line sum 15" in done.stdout + done.stderr
    answer = json.loads(cli(command, 3, "--numbers", "0..8", "--json").stdout)
    assert (answer["order"], answer["numbers"], answer["sum"]) == (3, "0..8", 12)


def test_fractions_are_counted_and_listed_as_written(cli):
    tenths = ("3", "--numbers", "0.1,0.2,...,0.9")
    assert json.loads(cli("count", *tenths, "--by", "2,2", "--json").stdout)["by"] == {"0.5": 8}
    assert json.loads(cli("list", *tenths, "--json").stdout)["squares"][0][1][1] == "0.5"
    assert cli("list", *tenths, "--sample", 1).stdout.split()[4] == "0.5"
    problem = cpmagic.Problem(3, numbers=tenths[2])
    assert cpmagic.count(problem, by=(1, 1)).by == {Fraction(1, 2): 8}
    assert {square[1, 1] for square in cpmagic.squares(problem)} == {Fraction(1, 2)}


def test_a_forced_square_is_counted_and_listed_at_any_order():
    square = cpmagic.solve(35).square
    clues = {cell: number for cell, number in np.ndenumerate(square) if cell[0] != cell[1]}
    problem = cpmagic.Problem(35, givens=clues)
    count = cpmagic.count(problem, by=(0, 0))
    assert (count.squares, count.classes, count.by) == (1, 1, {square[0, 0]: 1})
    assert np.array_equal(list(cpmagic.squares(problem, sample=5)), [square])


def test_count_by_line_sum(cli):
    problem = cpmagic.Problem(3, numbers="1..12")
    sums = Counter(square[0].sum() for square in cpmagic.squares(problem))
    assert cpmagic.count(problem, by="S").by == sums and len(sums) > 1
    assert cli("count", 3, "--by", "S").stdout.split()[:5] == ["line", "sum", "squares", "15", "8"]


def test_progress_true_draws_a_bar(capsys):
    assert cpmagic.count(3, progress=True).squares == len(list(cpmagic.squares(3, progress=True))) == 8
    assert capsys.readouterr().err.count("100%") >= 2


def test_a_log_hears_of_long_work(cli, monkeypatch):
    monkeypatch.setattr("cpmagic.cli.common._FIRST_LINE", 0)
    assert "CPU" in cli("count", 5, "--strategy", "cpsat", "--workers", 1, "--time-limit", 1.5).stderr


@pytest.mark.parametrize("error", [EOFError, ZeroDivisionError])
def test_an_internal_error_is_not_a_no(cli, monkeypatch, error):
    monkeypatch.setattr("cpmagic.search.counting.choose", Mock(side_effect=error))
    done = cli("count", 3)
    assert done.returncode == 70 and "internal error" in done.stderr


@pytest.mark.parametrize(
    ("job", "name"),
    [
        *((cpmagic.count, name) for name in ("by", "checkpoint", "executor", "scheduler", "progress")),
        *((cpmagic.squares, name) for name in ("limit", "sample", "progress")),
        *(
            (job, name)
            for job in (cpmagic.count, cpmagic.Listing)
            for name in ("seed", "workers", "strategy")
        ),
    ],
)
def test_an_argument_of_the_wrong_type_is_named(job, name):
    for value in (2.5, [1], object()):
        with pytest.raises(cpmagic.InputError, match=name):
            job(3, **{name: value})


def test_a_closed_pipe_ends_quietly(spawn):
    listing = spawn("list", 5, "--strategy", "cpsat")
    assert len(listing.stdout.readline().split()) == 5
    listing.stdout.close()
    assert (listing.wait(60), listing.stderr.read()) == (0, "")


@pytest.mark.parametrize("strategy", ["cpsat", "sat"])
def test_ctrl_c_shows_what_was_found(spawn, strategy):
    counting = spawn("count", 5, "--strategy", strategy, "--json")
    assert "checkpoint" in counting.stderr.readline()
    counting.send_signal(signal.SIGINT)
    output, notes = counting.communicate(timeout=30)
    answer = json.loads(output)
    assert (counting.returncode, answer["complete"]) == (130, False)
    assert notes.startswith("To resume, run the same count again") and answer["cpu_seconds"] > 0
    assert answer["parts_done"] > 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("solve 0", "1 or more"),
        ("count -5", "1 or more"),
        ("count 4 --strategy cpsat:num_workers=2", "without these options"),
        ("solve 3 --given 4,1=2", "off the 3 × 3 grid"),
        ("solve 3 --given 1,1", "ROW,COL=VALUE"),
        ("solve 3 --kind [bold]x", '"[bold]x"'),
        ("count 3 --strategy gurobi", "unknown strategy"),
        ("count 3 --strategy local", "--strategy cpsat can"),
        ("count 6 --strategy series", "--strategy cpsat can"),
        ("count 3 --by 9,9", "off the"),
        ("count 3 --workers 0", "workers"),
        ("count no-such-file.txt", "no-such-file.txt"),
        ("list 3 --format npy --json", "needs -o"),
        ("list 3 --sample -1", "--sample must be"),
        ("list 3 --bogus", "--bogus"),
    ],
)
def test_bad_input_is_one_line(cli, arguments, cause):
    done = cli(*arguments.split())
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert cause in done.stderr


def test_strategies_lists_everything(cli):
    catalogue = json.loads(cli("strategies", "--json").stdout)
    names = {key: {entry["name"] for entry in entries} for key, entries in catalogue.items()}
    assert {"auto", "cpsat", "series"} <= names["strategies"]
    assert len(names["encodings"]) >= 4 and "cadical195" in names["solvers"]
    assert "cpsat-series" in cli("strategies").stdout


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [("--help", "numpy"), ("count --help", "numpy"), ("solve 5", "numba"), ("count 4", "numba")],
)
def test_small_jobs_load_no_heavy_library(arguments, unwanted):
    script = f"import sys; from cpmagic.cli import run; run({arguments.split()}); sys.exit({unwanted!r} in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).returncode == 0


def test_sigterm_keeps_the_squares_so_far(spawn, tmp_path):
    listing = spawn("list", 5, "--strategy", "cpsat", "--workers", 1, "-o", tmp_path / "all.csv")
    while not any(path.stat().st_size for path in tmp_path.iterdir()):
        assert listing.poll() is None
        time.sleep(0.02)
    listing.terminate()
    assert (listing.wait(30), [path.name for path in tmp_path.iterdir()]) == (143, ["all.partial.csv"])
    squares = np.loadtxt(tmp_path / "all.partial.csv", delimiter=",").reshape(-1, 25)
    assert f"Stopped after {len(squares):,} squares" in listing.stderr.read()


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize(
    ("line", "code", "shown"),
    [
        ("cpmagic solve 3 2>/dev/full", 0, "5"),
        ("cpmagic solve 3 >&-", 0, ""),
        ("cpmagic solve 3 --given 1,1=1 | true", 1, ""),
        ("PYTHONIOENCODING=ascii cpmagic solve 5 --kind compact", 1, "No square"),
        ("echo first > log; cpmagic list 3 -o /dev/stdout >> log; cat log", 0, "first"),
        ("cpmagic list 3 --format csv -o -", 0, "2,7,6,9,5,1,4,3,8"),
    ],
)
def test_odd_streams(tmp_path, line, code, shown):
    script = "set -o pipefail; " + line.replace("cpmagic", f"{shlex.quote(sys.executable)} -m cpmagic")
    done = subprocess.run(["bash", "-c", script], capture_output=True, text=True, cwd=tmp_path)
    assert (done.returncode, "Traceback" in done.stderr) == (code, False)
    assert shown in done.stdout
