import csv
import hashlib
import json
import math
import random
import resource
import shutil
import sqlite3
import threading
import time
from collections import Counter
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

import cpmagic
from cpmagic import InputError, Interrupted, Problem
from cpmagic.engines import enumeration, make_engine
from cpmagic.result import Tally
from cpmagic.search import checkpoint
from cpmagic.search.choice import choose
from cpmagic.search.ledger import Ledger, PartResult
from cpmagic.support.run import Run

FOUR = Problem(4)
STORED = Path(__file__).parent / "data" / "checkpoint-format-1.sqlite"
RELEASED = Path(__file__).parent / "data" / "released"
RELEASED_ROWS = list(csv.reader((RELEASED / "checkpoints.tsv").read_text().splitlines()[1:], delimiter="\t"))


@pytest.fixture(autouse=True)
def many_parts_kept_at_once(monkeypatch):
    monkeypatch.setattr(enumeration, "PART_SECONDS", 1e-4)
    monkeypatch.setattr(checkpoint, "DELAY", 0)


def begun(problem=FOUR, strategy="cpsat", **options):
    """A count interrupted after a few parts."""

    def interrupt(so_far):
        if so_far.parts_done >= 3:
            raise KeyboardInterrupt

    with pytest.raises(Interrupted) as stop:
        cpmagic.count(problem, strategy, workers=1, progress=interrupt, **options)
    assert not stop.value.result.complete
    return stop.value.result


def test_the_default_checkpoint_resumes_and_is_removed(state_directory):
    first = begun(by=(0, 0))
    assert len(list(state_directory.iterdir())) == 1
    second = cpmagic.count(FOUR, "cpsat", seed=5, workers=2, by=(0, 0))
    assert (second.squares, second.classes, second.by[1], second.resumed) == (
        7040,
        880,
        416,
        first.parts_done,
    )
    assert not list(state_directory.iterdir())
    assert cpmagic.count(FOUR, "cpsat", by=(0, 0)).resumed == 0


@pytest.mark.parametrize("strategy", ["cpsat", "cpsat-series", "sat", "cells", "lines", "series"])
def test_a_named_checkpoint_stays(tmp_path, strategy):
    path = tmp_path / "kept?#.sqlite"
    runs = [cpmagic.count(FOUR, strategy, checkpoint=path, fresh=fresh) for fresh in (False, False, True)]
    assert [(run.squares, run.resumed) for run in runs] == [(7040, 0), (7040, runs[0].parts), (7040, 0)]


def test_a_checkpoint_of_format_1_opens(tmp_path):
    count = cpmagic.count(FOUR, "cpsat", by=(0, 0), checkpoint=shutil.copy(STORED, tmp_path))
    assert (count.squares, count.by[1]) == (7040, 416)
    assert 0 < count.resumed < count.parts


def edit(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        return database.execute(statement).fetchall()


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:5000]), "damaged"),
        (lambda path: path.write_text("my thesis"), "not a cpmagic checkpoint"),
        (lambda path: path.write_text("1"), "not a cpmagic checkpoint"),
        (lambda path: path.write_text("my thesis" * 999), "not a cpmagic checkpoint"),
        (lambda path: edit(path, "PRAGMA application_id = 7"), "not a cpmagic checkpoint"),
        (lambda path: edit(path, "UPDATE parts SET result = '[8,8,[],0]'"), "damaged"),
        (lambda path: edit(path, "UPDATE job SET layout = '{}'"), "damaged"),
        (lambda path: edit(path, "DROP TABLE parts"), "damaged"),
        (lambda path: edit(path, "PRAGMA user_version = 99"), "newer cpmagic"),
    ],
)
def test_a_spoilt_checkpoint_is_refused_and_left(tmp_path, spoil, cause):
    path = Path(shutil.copy(STORED, tmp_path))
    spoil(path)
    before = path.read_bytes()
    with pytest.raises(InputError, match=cause):
        cpmagic.count(FOUR, "cpsat", by=(0, 0), checkpoint=path)
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    "other", ["4 --strategy cpsat", "4 --by 1,1 --strategy cells", "3 --by 1,1 --strategy cpsat --fresh"]
)
def test_another_jobs_checkpoint_is_refused_and_left(cli, tmp_path, other):
    path = Path(shutil.copy(STORED, tmp_path))
    done = cli("count", *other.split(), "--checkpoint", path)
    assert (done.returncode, path.read_bytes()) == (2, STORED.read_bytes())
    assert "another job" in done.stderr


def test_fresh_replaces_a_damaged_checkpoint_but_no_other_file(tmp_path):
    path = tmp_path / "file"
    path.write_bytes(STORED.read_bytes()[:5000])
    assert cpmagic.count(3, checkpoint=path, fresh=True).squares == 8
    path.write_text("my thesis")
    with pytest.raises(InputError):
        cpmagic.count(3, checkpoint=path, fresh=True)
    assert path.read_text() == "my thesis"


def test_a_checkpoint_in_use_is_refused(cli, spawn):
    arguments = ("count", 5, "--strategy", "cpsat", "--workers", 1)
    assert "checkpoint" in spawn(*arguments).stderr.readline()
    for extra in ([], ["--fresh"]):
        done = cli(*arguments, *extra, "--time-limit", 20)
        assert done.returncode == 2 and "in use" in done.stderr


def test_killed_at_random_moments(spawn, tmp_path):
    path, moments = tmp_path / "killed.sqlite", random.Random(1)
    arguments = ("count", 5, "--kind", "concentric", "--strategy", "cpsat", "--checkpoint", path, "--json")
    for _ in range(3):
        written = path.stat().st_mtime_ns if path.exists() else None
        counting = spawn(*arguments, "--workers", 1)
        while counting.poll() is None and (path.stat().st_mtime_ns if path.exists() else None) == written:
            time.sleep(0.01)
        time.sleep(moments.uniform(0, 0.3))
        counting.kill()
        counting.wait()
    answer = json.loads(spawn(*arguments).communicate()[0])
    assert (answer["squares"], answer["classes"]) == (1393920, 174240)
    assert answer["resumed"] > 0


def test_a_full_disk_spoils_neither_count_nor_checkpoint(spawn, tmp_path):
    path = Path(shutil.copy(STORED, tmp_path))
    arguments = ("count", 4, "--by", "1,1", "--strategy", "cpsat", "--checkpoint", path, "--json")
    full = spawn(*arguments, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (600, 600)))
    output, notes = full.communicate()
    assert "Cannot write the checkpoint" in notes
    again = json.loads(spawn(*arguments).communicate()[0])
    assert json.loads(output)["squares"] == again["squares"] == 7040
    assert json.loads(output)["resumed"] == again["resumed"] > 0


def test_an_unwritable_state_directory_does_not_stop_a_count(state_directory):
    state_directory.parent.write_text("a file where the folder should be")
    assert cpmagic.count(FOUR, "cpsat").squares == 7040


def test_a_part_that_comes_twice_counts_once():
    ledger = Ledger(2, Run())
    for part in (1, 1, 0):
        ledger.add(PartResult(part, Tally(8, 8), 0.1))
    assert (ledger.done, ledger.tally.squares) == (2, 16)


def test_projections_cover_the_truth_though_small_parts_finish_first():
    sizes = [int(random.Random(part).expovariate(1e-3)) for part in range(5000)]
    covered = 0
    for seed in range(60):
        ledger = Ledger(len(sizes), Run(seed))
        started = list(ledger.waiting())[:300]
        for part in started[:200] + [part for part in started[200:] if sizes[part] < 300]:
            ledger.add(PartResult(part, Tally(sizes[part]), 0.1))
        projection = ledger.projection()
        covered += projection.low <= sum(sizes) <= projection.high
    assert covered >= 53


def test_a_count_stopped_while_planning_lets_go_of_its_checkpoint(tmp_path, monkeypatch):
    path, planning = shutil.copy(STORED, tmp_path), threading.Event()
    with monkeypatch.context() as patch:
        patch.setattr("cpmagic.engines.base.Engine.counting", lambda *_: planning.wait())
        assert not cpmagic.count(FOUR, "cpsat", by=(0, 0), checkpoint=path, time_limit=0.05).complete
    assert cpmagic.count(FOUR, "cpsat", by=(0, 0), checkpoint=path).squares == 7040
    planning.set()


def released(name, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    return shutil.copyfile(RELEASED / name, path)


def stored_parts(path):
    return {part: json.loads(result)[:3] for part, result in edit(path, "SELECT part, result FROM parts")}


@pytest.mark.parametrize("name", [row[0] for row in RELEASED_ROWS])
def test_a_released_checkpoint_numbers_its_parts_as_before(tmp_path, name):
    path = released(name, tmp_path / name)
    job, layout = map(json.loads, edit(path, "SELECT job, layout FROM job")[0])
    problem, stored = Problem.from_dict(job["problem"]), stored_parts(path)

    def stop_once_resumed(so_far):
        if so_far.parts:
            raise KeyboardInterrupt

    by = None if job["by"] is None else divmod(job["by"], problem.order)
    with pytest.raises(Interrupted) as stop:
        cpmagic.count(problem, job["strategy"], workers=1, by=by, checkpoint=path, progress=stop_once_resumed)
    assert stop.value.result.resumed == len(stored)
    assert stop.value.result.squares >= sum(squares for squares, _, _ in stored.values())

    part = min(stored, key=lambda part: stored[part][0] or math.inf)  # the smallest that has squares
    tally, _ = make_engine(job["strategy"]).enumeration(problem, layout).count(part, Run(), job["by"])
    assert [tally.squares, tally.fixed, sorted(map(list, tally.by.items()))] == stored[part]


@pytest.mark.parametrize(
    ("name", "arguments", "squares"),
    [
        row if row[0] in ("auto.sqlite", "cells.sqlite") else pytest.param(*row, marks=pytest.mark.long)
        for row in RELEASED_ROWS
    ],
)
def test_a_released_checkpoint_resumes_to_its_total(cli, tmp_path, name, arguments, squares):
    path = released(name, tmp_path / name)
    answer = json.loads(cli("count", *arguments.split(), "--checkpoint", path, "--json").stdout)
    assert (answer["complete"], answer["squares"]) == (True, int(squares))
    assert answer["resumed"] == len(stored_parts(released(name, path)))


def test_auto_finds_a_default_checkpoint_under_its_released_name(state_directory, tmp_path, monkeypatch):
    (job,) = edit(released("auto.sqlite", tmp_path / "copy"), "SELECT job FROM job")[0]
    digest = hashlib.sha256(f"[{job}]".encode()).hexdigest()
    released("auto.sqlite", state_directory / f"count-{digest[:20]}.sqlite")
    let_auto_choose(monkeypatch, "cpsat")
    count = begun(Problem(5), "auto")
    assert (count.strategy, count.resumed) == ("series", 71)


def let_auto_choose(monkeypatch, strategy):
    def instead(problem, task, asked):
        return choose(problem, task, strategy if asked == "auto" else asked)

    monkeypatch.setattr("cpmagic.search.counting.choose", instead)


@pytest.mark.parametrize("named", [False, True])
def test_the_stored_strategy_resumes_after_auto_changes_its_mind(tmp_path, monkeypatch, named):
    store = tmp_path / "named.sqlite" if named else True
    let_auto_choose(monkeypatch, "cpsat")
    first = begun(strategy="auto", checkpoint=store)
    let_auto_choose(monkeypatch, "cells")
    second = cpmagic.count(FOUR, checkpoint=store)
    assert (second.squares, second.strategy, second.resumed) == (7040, "cpsat", first.parts_done)


def test_a_checkpoint_cannot_name_a_program_to_run(tmp_path):
    solver, path = tmp_path / "solver", tmp_path / "theirs.sqlite"
    solver.write_text(f"#!/bin/sh\ntouch '{tmp_path}/ran'\n")
    solver.chmod(0o755)
    theirs = checkpoint.Checkpoint(path)
    theirs.open(FOUR, None, f"sat:binary={solver}", by_auto=False)
    list(theirs.resume({}, 1))
    theirs.close(complete=False)
    with pytest.raises(InputError, match="only with the `strategy` that began it"):
        cpmagic.count(FOUR, checkpoint=path)
    assert not (tmp_path / "ran").exists()


def test_auto_leaves_the_default_checkpoint_of_a_named_strategy(state_directory, monkeypatch):
    begun()
    let_auto_choose(monkeypatch, "cells")
    count = cpmagic.count(FOUR, fresh=True)
    assert (count.strategy, count.resumed, len(list(state_directory.iterdir()))) == ("cells", 0, 1)


def test_a_second_open_in_one_process_keeps_the_lock(tmp_path, spawn):
    path = shutil.copy(STORED, tmp_path)
    holder = checkpoint.Checkpoint(path)
    holder.open(FOUR, 0, "cpsat", by_auto=False)
    with pytest.raises(InputError, match="in use"):
        cpmagic.count(FOUR, "cpsat", by=(0, 0), checkpoint=path)
    other = spawn("count", 4, "--by", "1,1", "--strategy", "cpsat", "--checkpoint", path)
    assert "in use" in other.communicate()[1]
    holder.close(complete=False)


def test_totals_past_64_bits_stay_exact(cli, tmp_path, monkeypatch):
    each = 8 * (10**30 + 1)

    def vast(_enumeration, part, _by, _run):
        return PartResult(part, Tally(each, each, Counter({5: each})), 0.1)

    monkeypatch.setattr("cpmagic.search.counting.count_part", vast)
    arguments = (
        "count",
        4,
        "--strategy",
        "cpsat",
        "--by",
        "1,1",
        "--checkpoint",
        tmp_path / "vast",
        "--json",
    )
    counted, resumed = (json.loads(cli(*arguments).stdout) for _ in range(2))
    assert resumed["resumed"] == (parts := counted["parts"]) > 25
    for answer in (counted, resumed):
        assert (answer["squares"], answer["classes"]) == (parts * each, parts * each // 8)
        assert answer["by"] == {"5": parts * each}


def test_a_time_left_is_given_only_once_it_is_sound():
    def after(seconds):
        run = SimpleNamespace(seed=0, seconds=0.0)
        ledger = Ledger(1000, run)
        for part, each in zip(ledger.waiting(), seconds, strict=False):
            run.seconds += each
            ledger.add(PartResult(part, Tally(), each))
        return ledger.seconds_left()

    assert after([1.0] * 10) is None
    assert after([0.01] * 39 + [50.0]) is None
    assert after([0.5, 1.5] * 20) == pytest.approx(960)
