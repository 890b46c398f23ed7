import itertools
import socket
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import psutil
import pytest

import cpmagic
from cpmagic import Problem
from cpmagic.engines import enumeration

ASSOCIATIVE = Problem(5, ["associative"])


@pytest.fixture(autouse=True)
def many_parts(monkeypatch):
    monkeypatch.setattr(enumeration, "PART_SECONDS", 0.01)


def test_any_executor_will_do():
    with ProcessPoolExecutor(2, get_context("spawn")) as processes:
        before = time.process_time()
        count = cpmagic.count(Problem(4), "cpsat", executor=processes, by=(0, 0))
        assert count.cpu_seconds > time.process_time() - before + 0.05
    assert (count.squares, count.classes, count.by[1]) == (7040, 880, 416)


def test_parts_are_fed_lazily():
    class Counting(ThreadPoolExecutor):
        submitted = 0

        def submit(self, *arguments):
            self.submitted += 1
            return super().submit(*arguments)

    with Counting(1) as executor:
        count = cpmagic.count(
            Problem(5), "cpsat", time_limit=2, workers=1, executor=executor, checkpoint=False
        )
    assert not count.complete
    assert executor.submitted < count.parts_done + 20 < count.parts


@pytest.mark.parametrize("strategy", ["sat:solver=cadical195", "cpsat-series"])
def test_solvers_that_hold_the_gil_run_in_child_processes(monkeypatch, strategy):
    monkeypatch.setattr("cpmagic.search.processes._WORTH_PROCESSES", 0)
    monkeypatch.setattr(enumeration, "PART_SECONDS", 1e-3)
    monkeypatch.setattr("cpmagic.engines.series.enumeration.PART_SECONDS", 1e-3)
    before = psutil.Process().children()
    assert cpmagic.count(Problem(4), strategy, workers=2).squares == 7040
    assert len({square.tobytes() for square in cpmagic.squares(Problem(4), strategy, workers=2)}) == 7040
    assert psutil.Process().children() == before


def test_a_dask_worker_killed_midway():
    distributed = pytest.importorskip("distributed")
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    # With no failures allowed, the scheduler gives up the dead worker's tasks at once.
    with (
        pytest.importorskip("dask").config.set({"distributed.scheduler.allowed-failures": 0}),
        distributed.LocalCluster(**options) as cluster,
    ):
        victims = [psutil.Process(cluster.workers[0].pid)]

        def kill_one(so_far):
            if victims and so_far.parts_done > 10:
                victims.pop().kill()

        count = cpmagic.count(ASSOCIATIVE, "cpsat", scheduler=cluster.scheduler_address, progress=kill_one)
    assert not victims
    assert (count.complete, count.squares, count.classes) == (True, 388352, 48544)


@pytest.mark.parametrize("losses", [5, 10**6])
def test_tasks_that_dask_gives_up_are_submitted_again_for_a_while(losses):
    distributed = pytest.importorskip("distributed")
    tasks = itertools.count()

    def lose():
        raise distributed.KilledWorker("task", None, 3)

    class Unlucky(ThreadPoolExecutor):
        def submit(self, *arguments):
            return super().submit(lose) if next(tasks) < losses else super().submit(*arguments)

    with Unlucky(1) as executor:
        if losses == 5:
            assert cpmagic.count(4, "cpsat", executor=executor).squares == 7040
        else:
            with pytest.raises(cpmagic.CpmagicError, match="lost their workers"):
                cpmagic.count(4, "cpsat", executor=executor)


def test_an_unreachable_scheduler_is_a_clear_error(cli, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr("cpmagic.search.cluster._CONNECT_SECONDS", 0.5)
    with socket.socket() as bound_but_deaf:
        bound_but_deaf.bind(("127.0.0.1", 0))
        done = cli("count", 4, "--scheduler", f"tcp://127.0.0.1:{bound_but_deaf.getsockname()[1]}")
    assert (done.returncode, done.stdout) == (2, "")
    assert "cannot reach a Dask scheduler" in done.stderr
