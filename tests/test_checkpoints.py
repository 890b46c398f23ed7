import json
import random
import resource
import shutil
import sqlite3
import threading
import time
from contextlib import closing
from pathlib import Path

import pytest

import cpmagic
from cpmagic import InputError, Interrupted, Problem
from cpmagic.engines import enumeration
from cpmagic.result import Tally
from cpmagic.search import checkpoint
from cpmagic.search.ledger import Ledger, PartResult

FOUR = Problem(4)
STORED = Path(__file__).parent / "data" / "checkpoint-format-1.sqlite"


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
        database.execute(statement)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:5000]), "damaged"),
        (lambda path: path.write_text("my thesis"), "not a cpmagic checkpoint"),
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
    ledger = Ledger(2, 0)
    for part in (1, 1, 0):
        ledger.add(PartResult(part, Tally(8, 8), 0.1))
    assert (ledger.done, ledger.tally.squares) == (2, 16)


def test_projections_cover_the_truth_though_small_parts_finish_first():
    sizes = [int(random.Random(part).expovariate(1e-3)) for part in range(5000)]
    covered = 0
    for seed in range(60):
        ledger = Ledger(len(sizes), seed)
        started = list(ledger.waiting())[:300]
        for part in started[:200] + [part for part in started[200:] if sizes[part] < 300]:
            ledger.add(PartResult(part, Tally(sizes[part]), 0.1))
        projection = ledger.projection()
        covered += projection.low <= sum(sizes) <= projection.high
    assert covered >= 53


def test_a_count_stopped_while_planning_lets_go_of_its_checkpoint(tmp_path, monkeypatch):
    path, planning = shutil.copy(STORED, tmp_path), threading.Event()
    with monkeypatch.context() as patch:
        patch.setattr("cpmagic.engines.enumeration.make_plan", lambda *_: planning.wait())
        assert not cpmagic.count(FOUR, "cpsat", by=(0, 0), checkpoint=path, time_limit=0.05).complete
    assert cpmagic.count(FOUR, "cpsat", by=(0, 0), checkpoint=path).squares == 7040
    planning.set()
