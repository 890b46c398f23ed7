"""Saved races: nothing is lost or run twice, and older files still open."""

import csv
import json
import random
import shutil
import time
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import pytest
from made_races import made, run

from cpmagic import InputError, Problem, compare
from cpmagic.compare.notes import warnings
from cpmagic.compare.resuming import sole_use

DATA = Path(__file__).parent / "data"
RELEASED = [DATA / "released" / "race.json", DATA / "released" / "race.csv"]


def eight(problem, seed):
    return 8


@pytest.mark.parametrize("path", RELEASED)
def test_released_races_open_whole(path, tmp_path):
    stored, race = json.loads(RELEASED[0].read_text()), compare.load(path)
    assert (race.task, race.time_limit, race.planned, race.machine) == ("count", 60, 3, stored["machine"])
    assert [{key: getattr(record, key) for key in stored["runs"][0]} for record in race.runs] == stored[
        "runs"
    ]
    compare.save(race, tmp_path / path.name)
    assert compare.load(tmp_path / path.name) == race and race.agree


def test_format_1_converts(cli, tmp_path):
    saved = DATA / "race-format-1.json"
    done = cli("compare", saved, "-o", tmp_path / "race.csv", "--markdown")
    assert done.returncode == 0 and "| # | strategy |" in done.stdout
    assert compare.load(tmp_path / "race.csv") == compare.load(saved)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"race_format": 1', '"race_format": 2', "format 2"),
        ('"squares": 7040', '"squares": 7040.5', "squares cannot be 7040.5"),
        ('"runs": [', '"runs": [3, ', "damaged"),
        ('"versions": {', '"others": 3, "versions": {', "damaged"),
    ],
)
def test_newer_or_damaged_results_are_refused(tmp_path, old, new, message):
    (tmp_path / "race.json").write_text(RELEASED[0].read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        compare.load(tmp_path / "race.json")


@pytest.mark.parametrize("name", ["race.json", "race.csv"])
def test_negative_and_fractional_objectives_are_kept_exactly(tmp_path, name):
    race = made(run("a", "timeout", goal="minimize", objective=Fraction(-1, 3), bound=-(10**17) - 1))
    compare.save(race, tmp_path / name)
    assert compare.load(tmp_path / name) == race


def test_a_released_race_is_widened_and_merged(cli, tmp_path):
    path = Path(shutil.copy(RELEASED[1], tmp_path))
    done = cli("compare", 4, "--task", "count", "--strategy", "cpsat,series", "-o", path, "--json")
    assert json.loads(done.stdout)["resumed"] == 3
    widened = compare.load(path)
    assert widened.runs[:3] == compare.load(RELEASED[1]).runs and widened.runs[3].squares == 7040
    merged = json.loads(cli("compare", RELEASED[0], path, "--json").stdout)
    assert [each["strategy"] for each in merged["runs"]] == ["cpsat", "sat", "cells", "series"]
    assert merged["agree"] and merged["planned"] == 4


def test_the_same_race_resumes_a_wider_one_adds_and_a_narrower_one_keeps(tmp_path):
    def race(**options):
        return compare.race(3, eight, "count", output=tmp_path / "race.json", **options)

    first = race(seeds=2, time_limit=7)
    assert race(seeds=2) == first
    wider = race(seeds=3)
    assert (wider.resumed, wider.runs[:2], wider.runs[2].seed, wider.time_limit) == (2, first.runs, 2, 7)
    assert race(seeds=1) == wider == compare.load(tmp_path / "race.json")
    assert len(race(fresh=True).runs) == len(compare.load(tmp_path / "race.json").runs) == 1


def test_another_problem_of_the_same_name_is_not_taken_for_a_finished_one(tmp_path):
    def corner(problem, seed):
        return problem.givens[0, 0]

    problems = [Problem(3, givens={(0, 0): number}) for number in (2, 4)]
    for given in (problems[0], problems[1], problems[::-1]):
        race = compare.race(given, corner, "count", output=tmp_path / "race.json")
    assert [record.squares for record in race.runs] == [2, 4] and race.resumed == 2 and race.agree


def test_a_longer_limit_runs_only_the_timeouts_again(tmp_path):
    path = tmp_path / "race.json"
    runs = [
        run("eight", status, problem="order 3", seed=seed, squares=8)
        for seed, status in enumerate(["complete", "timeout"])
    ]
    compare.save(made(*runs), path)
    with pytest.raises(InputError, match="leaves out 1 such run"):
        compare.race(3, eight, "count", seeds=1, time_limit=20, output=path)
    race = compare.race(3, eight, "count", seeds=2, time_limit=20, output=path)
    assert race.runs[0] == runs[0] and race.runs[1].finished and race.resumed == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("4 -o race.json", "holds a race to count, not to solve"),
        ("4 --task count --time-limit 1 -o race.json", "cannot be shortened"),
        ("4 -o table.md", "--fresh"),
        ("4 -o puzzle.csv", "not a saved race"),
        ("puzzle.csv -o puzzle.csv --fresh", "also uses"),
        (". -o puzzle.csv --fresh", "also uses"),
        ("puzzle.svg --plot puzzle.svg", "also uses"),
        ("race.json -o race.json", "also uses"),
        ("race.json --strategy sat -o race.csv", "holds 2 other runs"),
        ("race.json 4", "cannot go with problems"),
    ],
)
def test_no_file_is_lost(cli, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    for path in RELEASED:
        shutil.copy(path, tmp_path)
    for name in ("puzzle.csv", "puzzle.svg", "table.md"):
        Path(name).write_text("8,,\n,5,\n,,2\n")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    done = cli("compare", *arguments.split())
    assert done.returncode == 2 and message in done.stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_two_races_cannot_write_one_file(tmp_path):
    with sole_use(tmp_path / "race.json"), pytest.raises(InputError, match="another race"):
        compare.race(3, eight, "count", output=tmp_path / "race.json")


def test_a_race_killed_at_random_moments_ends_with_each_run_once(spawn, tmp_path):
    path, chance = tmp_path / "race.csv", random.Random(1)
    arguments = "compare", "3..4", "--strategy", "a=construct", "--strategy", "b=construct", "--seeds", 10
    kept = ()
    for _ in range(2):
        process = spawn(*arguments, "-o", path)
        for _ in range(chance.randint(2, 8)):
            process.stderr.readline()
        time.sleep(chance.random() / 50)
        process.kill()
        process.wait()
        runs = compare.load(path).runs
        assert runs[: len(kept)] == kept
        kept = runs
    result = json.loads(spawn(*arguments, "-o", path, "--json").communicate()[0])
    runs = compare.load(path).runs
    assert result["resumed"] == len(kept) and runs[: len(kept)] == kept
    assert len({record.key for record in runs}) == len(runs) == 40


def test_merging_warns_of_what_differs_and_hides_no_contradiction():
    here = replace(
        made(run("a", squares=8, seconds=7)), machine={"processor": "X", "versions": {"ortools": "9"}}
    )
    there = replace(made(run("b", squares=8)), machine={"processor": "Y", "versions": {"ortools": "10"}})
    assert "processor was X and Y; ortools was 9 and 10" in warnings(compare.merge([here, there]))[0]
    assert compare.merge([here, here]) == here
    assert not compare.merge([here, made(run("a", squares=9))]).agree
    assert compare.merge([here, replace(there, time_limit=5)]).runs[0].status == "timeout"
    with pytest.raises(InputError, match="tasks differ"):
        compare.merge([here, replace(there, task="solve")])


def test_a_race_that_a_spreadsheet_saved_again_still_opens(tmp_path):
    with RELEASED[1].open() as source, (tmp_path / "race.csv").open("w", encoding="utf-8-sig") as copy:
        rows = [["7040.0" if cell == "7040" else cell for cell in row] for row in csv.reader(source)]
        csv.writer(copy, delimiter=";").writerows([*rows, [""] * len(rows[0])])
    assert compare.load(tmp_path / "race.csv") == compare.load(RELEASED[1])
