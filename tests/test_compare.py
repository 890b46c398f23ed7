"""Races: what runs, hard limits, fair clocks and cross-checks."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from made_races import made, run

from cpmagic import Interrupted, Problem, compare, count
from cpmagic.compare.entries import named_problems, named_strategies
from cpmagic.compare.notes import notes

SAVED = Path(__file__).parent / "data" / "race-format-1.json"
LO_SHU = [[8, 1, 6], [3, 5, 7], [4, 9, 2]]


def statuses(race):
    return {record.strategy: record.status for record in race.runs}


def test_strategies_agree_on_order_4_and_leave_no_checkpoint(cli, state_directory):
    names = ["cpsat", "sat", "cells", "lines", "series", "construct"]
    done = cli("compare", 4, "--task", "count", "--strategy", ",".join(names), "--json")
    result = json.loads(done.stdout)
    assert done.returncode == 0 and result["agree"]
    assert [record["strategy"] for record in result["runs"]] == names
    *counts, refused = result["runs"]
    assert {(each["status"], each["squares"], each["classes"]) for each in counts} == {
        ("complete", 7040, 880)
    }
    assert all(each["seconds"] > 0 and each["cpu_seconds"] > 0 and each["peak_mb"] > 10 for each in counts)
    assert counts[0]["conflicts"] > 0 and counts[1]["clauses"] > 0 and counts[2]["nodes"] > 0
    assert (refused["status"], refused["reason"]) == ("unsupported", "it only finds squares")
    assert not state_directory.exists()


def test_each_fault_is_reported_for_what_it_is():
    def miscounts(problem, seed):
        return 9

    def crashes(problem, seed):
        os.kill(os.getpid(), signal.SIGKILL)

    def raises(problem, seed):
        raise KeyError("lost")

    def exits(problem, seed):
        print("out of luck", file=sys.stderr, flush=True)
        os._exit(7)

    def hoards(problem, seed):
        held = [b"x" * 2**20 for _ in range(400)]
        time.sleep(600)
        return len(held)

    def right(problem, seed):
        return 8

    race = compare.race(
        3, [miscounts, crashes, raises, exits, hoards, right, "sat"], "count", memory_limit=300
    )
    assert statuses(race) == {
        "miscounts": "complete", "crashes": "crashed", "raises": "crashed", "exits": "crashed",
        "hoards": "memory", "right": "complete", "sat": "complete",
    }  # fmt: skip
    reasons = {record.strategy: record.reason for record in race.runs}
    assert "signal 9" in reasons["crashes"] and "KeyError" in reasons["raises"]
    assert "exit code 7" in reasons["exits"] and "out of luck" in reasons["exits"]
    assert not race.agree and "9 squares (miscounts)" in race.disagreements[0]
    assert {row.strategy for row in race.standings if row.rank} == {"right", "sat"}
    assert [row.strategy for row in race.standings if row.disputed] == ["miscounts"]


def test_a_hang_is_killed_at_the_limit():
    def hangs(problem, seed):
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        time.sleep(600)

    race = compare.race(3, hangs, seeds=1, time_limit=0.1)
    assert statuses(race) == {"hangs": "hung"} and race.agree
    assert (race.standings[0].solved, race.standings[0].par2) == (0, 0.2)


def test_squares_are_verified_and_each_run_has_its_own_process(tmp_path):
    def honest(problem, seed):
        (tmp_path / str(os.getpid())).touch()
        return LO_SHU

    def forger(problem, seed):
        return [[1, 2, 3], [4, 5, 6], [7, 8, 9]]

    race = compare.race(3, [honest, forger], seed=5, jobs=2)
    assert statuses(race) == {"honest": "found", "forger": "wrong"} and not race.agree
    assert sorted(record.seed for record in race.runs) == [5, 5, 6, 6, 7, 7]
    assert len({file.name for file in tmp_path.glob("[0-9]*")} - {str(os.getpid())}) == 3


def test_a_wrong_expectation_is_exit_code_1(cli, tmp_path):
    model = tmp_path / "wrong.toml"
    model.write_text("order = 3\n[expected]\nsquares = 9\n")
    done = cli("compare", model, "--task", "count", "--strategy", "sat")
    assert done.returncode == 1
    assert "DISAGREEMENT" in done.stdout and "9 squares (the model's expected result)" in done.stderr


def test_ctrl_c_keeps_finished_runs_and_ends_the_one_under_way(tmp_path):
    def slow_second(problem, seed):
        if seed:
            (tmp_path / "draft").write_text(str(os.getpid()))
            (tmp_path / "draft").rename(tmp_path / "pid")
            time.sleep(600)
        return LO_SHU

    def interrupt(race):
        if race.runs:
            assert len(compare.load(tmp_path / "race.json").runs) == 1  # saved as it arrived
            while not (tmp_path / "pid").exists():
                time.sleep(0.01)
            started.append(psutil.Process(int((tmp_path / "pid").read_text())))
            raise KeyboardInterrupt

    started = []
    with pytest.raises(Interrupted) as stop:
        compare.race(3, slow_second, output=tmp_path / "race.json", progress=interrupt)
    assert compare.load(tmp_path / "race.json") == stop.value.result
    assert "Incomplete: 1 of 3 runs were made." in notes(stop.value.result)
    alive = psutil.wait_procs(started, timeout=2)[1]
    assert all(process.status() == psutil.STATUS_ZOMBIE for process in alive)


@pytest.mark.parametrize(
    "runs",
    [
        [run("a", squares=8), run("b", "timeout", squares=9)],
        [run("a", squares=8, classes=1), run("b", squares=8, classes=2)],
        [run("a", squares=8), run("a", squares=16, seed=1)],
        [run("a", "found", squares=1), run("b", "impossible", squares=0)],
        [run("a", "impossible", squares=0, expected_status="found")],
        [run("a", "found", squares=1, expected_status="impossible", expected_squares=0)],
        [run("a", squares=8, classes=1, expected_status="found", expected_classes=2)],
        [run("a", "found", objective=120), run("b", "found", objective=126)],
        [run("a", "found", objective=120), run("b", "timeout", squares=1, objective=114, goal="minimize")],
        [run("a", "found", objective=120), run("b", "timeout", bound=114, goal="maximize")],
        [run("a", "found", objective=126, expected_objective=120)],
    ],
)
def test_contradictions(runs):
    race = made(*runs)
    assert not race.agree and all(row.disputed for row in race.standings)


def test_sweeps_ranges_and_folders(tmp_path):
    assert list(
        named_strategies(["sat:encoding=order,binary,solver=glucose4|minisat22", "cells"], "count")
    ) == [
        "sat:encoding=order,solver=glucose4",
        "sat:encoding=order,solver=minisat22",
        "sat:encoding=binary,solver=glucose4",
        "sat:encoding=binary,solver=minisat22",
        "cells",
    ]
    assert len(named_strategies("cpsat:symmetry=all", "count")) == 3
    assert "local" not in named_strategies(None, "count") and "local" in named_strategies(None, "solve")
    for name in ("p10.txt", "p9.txt", "README.md"):
        (tmp_path / name).write_text("8 . .\n. . .\n. . .\n")
    names = named_problems(["3..4", 4, tmp_path, Problem(5, ["associative"])], {})
    assert [Path(name).name for name in names] == [
        "order 3",
        "order 4",
        "p9.txt",
        "p10.txt",
        "order 5, associative",
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("5..3", "is empty"),
        ("3 --strategy sat:encoding=order,nonsense", "unknown encoding"),
        ("3 --strategy cpsat:order=all", "list the values"),
        ("3 --seeds 0", "--seeds must be"),
        ("3 --seeds 1000000", "past the limit"),
        ("3 --time-limit inf", "finite"),
        ("3 --memory-limit 0", "memory limit"),
        ("3 -o results.xlsx", "format of results"),
        ("3 -o nowhere/results.json", "folder does not exist"),
        ("3 --plot race.gif", "picture format"),
    ],
)
def test_bad_input_is_refused_before_the_race(cli, arguments, message):
    done = cli("compare", *arguments.split())
    assert done.returncode == 2 and message in done.stderr and done.stderr.count("\n") == 1


def test_count_by_is_drawn(cli, tmp_path):
    assert cli("count", 3, "--by", "1,1", "--plot", tmp_path / "by.svg").returncode == 0
    assert "number at row 1, column 1" in (tmp_path / "by.svg").read_text()


def test_a_crash_of_an_outside_solver_is_told_from_a_refusal(tmp_path):
    (solver := tmp_path / "solver").write_text("#!/bin/sh\nulimit -c 0\nkill -SEGV $$\n")
    solver.chmod(0o755)
    crashed, refused = compare.race(3, [f"sat:binary={solver}", "construct"], "count").runs
    assert crashed.status == "crashed" and f"signal {signal.SIGSEGV:d}" in crashed.reason
    assert (refused.status, refused.reason) == ("unsupported", "it only finds squares")


@pytest.mark.parametrize("name", ["results.json", "results.csv"])
def test_a_race_saved_in_a_folder_is_not_one_of_its_problems(tmp_path, name):
    (tmp_path / "puzzle.txt").write_text("8 . .\n. . .\n. . .")
    compare.save(compare.load(SAVED), tmp_path / name)
    assert len(named_problems(tmp_path, {})) == 1


def test_labels_and_options_that_only_some_strategies_take():
    def specs(given):
        return {label: contender.spec for label, contender in named_strategies(given, "count").items()}

    assert specs(["a=cells", "b = cells", "a=sat"]) == {"a": "cells", "b": "cells", "a (2)": "sat"}
    assert specs({"CP": "cpsat"}) == {"CP": "cpsat"}
    assert specs("SAT=sat:symmetry=full,encoding=order,binary") == {
        "SAT order": "sat:symmetry=full,encoding=order",
        "SAT binary": "sat:symmetry=full,encoding=binary",
    }
    assert list(specs("cells,sat:solver=glucose4,symmetry=none")) == [
        "cells:symmetry=none",
        "sat:solver=glucose4,symmetry=none",
    ]


def test_runs_are_interleaved_and_each_round_opens_with_another_strategy():
    def lo_shu(problem, seed):
        return LO_SHU

    race = compare.race(3, dict.fromkeys("abc", lo_shu))
    assert " ".join(f"{run.strategy}{run.seed}" for run in race.runs) == "a0 b0 c0 b1 c1 a1 c2 a2 b2"


def test_cpu_time_has_the_children_whether_they_end_or_are_left_running():
    spin = "import time\nwhile time.process_time() < 0.3: pass\nprint(flush=True)\n"

    def waits(problem, seed):
        subprocess.run([sys.executable, "-S", "-c", spin], check=True)
        return 8

    def leaves(problem, seed):
        child = subprocess.Popen(
            [sys.executable, "-S", "-c", spin + "time.sleep(600)"], stdout=subprocess.PIPE
        )
        child.stdout.readline()
        time.sleep(0.6)
        return 8

    def sleeps(problem, seed):
        time.sleep(0.6)
        return 8

    race = compare.race(3, [waits, leaves, sleeps], "count")
    assert [run.cpu_seconds > 0.25 for run in race.runs] == [True, True, False]
    assert race.standings[0].strategy == "sleeps"
    assert any(
        line.startswith("Warning: Wall time is well above") and "sleeps" in line for line in notes(race)
    )


def test_each_run_keeps_its_own_log(tmp_path):
    def talks(problem, seed):
        print(f"trying seed {seed}")
        return LO_SHU

    race = compare.race(3, {"a/b": talks, "a:b": talks}, seeds=2, logs=tmp_path / "logs")
    assert len(list((tmp_path / "logs").iterdir())) == 4
    for record in race.runs:
        text = (tmp_path / "logs" / record.log).read_text()
        assert text.count("trying") == 1 and f"trying seed {record.seed}" in text and '"found"' in text


def test_runs_that_a_seed_cannot_change_are_called_repeats():
    race = compare.race(4, ["series"], "count", seeds=2)
    assert race.standings[0].repeats and "(2 repeats," in compare.markdown(race)
    race = compare.race(5, ["construct"], seeds=2)
    assert not race.standings[0].repeats and "(2 seeds," in compare.markdown(race)


def test_a_seed_changes_the_search_of_a_cpsat_count():
    results = [count(4, "cpsat", seed, workers=1, checkpoint=False) for seed in range(3)]
    assert {each.squares for each in results} == {7040}
    assert len({(each.stats["conflicts"], each.stats["decisions"]) for each in results}) == 3


def test_optima_are_cross_checked_with_a_function_of_ones_own():
    def lo_shu(problem, seed):
        return LO_SHU

    race = compare.race(Problem(3, numbers="1..12", maximize="r1c1"), ["cp", "sat", lo_shu], seeds=1)
    assert [(run.status, run.objective) for run in race.runs] == [("found", 11), ("found", 11), ("found", 8)]
    assert [row.strategy for row in race.standings if row.disputed] == ["lo_shu"]


@pytest.mark.parametrize("task", ["solve", "count"])
def test_conditions_fractions_and_endless_numbers_are_raced(task):
    problems = [
        Problem(3, where=["r1c1 < r1c3"]),
        Problem(3, numbers="0.5,1,...,4.5"),
        Problem(3, numbers="1..", sum=18),
    ]
    race = compare.race(problems, "cp,sat", task, seeds=1)
    assert race.agree and all(run.finished and run.settings for run in race.runs)
    assert [run.squares for run in race.runs_of("cp")] == ([4, 8, 24] if task == "count" else [1, 1, 1])


def test_a_generated_folder_is_raced_against_its_expected_results(cli, tmp_path):
    for more in ([], ["--impossible"]):
        assert cli("generate", 4, "--count", 2, "--seed", 1, *more, "-o", tmp_path).returncode == 0
    race = compare.race(tmp_path, "cp", "count")
    assert race.agree and sorted(run.squares for run in race.runs) == [0, 0, 1, 1]
    assert all(run.expected_status for run in race.runs)


def test_an_optimum_is_checked_against_the_model(tmp_path):
    (model := tmp_path / "best.toml").write_text('order = 3\nmaximize = "r1c1"\n[expected]\nobjective = 9\n')
    (disagreement,) = compare.race(model, "cp", seeds=1).disagreements
    assert "an optimum of 9 (the model's expected result) against an optimum of 8 (cp)" in disagreement
