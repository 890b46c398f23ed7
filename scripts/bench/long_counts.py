"""What resuming, sampling and Dask cost."""

import importlib.util
import random
import subprocess
import sys
import time
from collections.abc import Iterator

import numpy as np
from bench.harness import Row, Setup, cpmagic, expect, job, seconds, versus
from scipy.stats import chisquare

KILLS = 20
SAMPLE = 20_000


def true_count(*problem: str) -> int:
    return cpmagic("count", *problem, "--strategy", "cells", "--json").json["squares"]


@job
def killed_count(setup: Setup) -> Iterator[Row]:
    problem = ("5", "--given=1,1=1", "--given=3,3=13", "--given=5,5=25")
    arguments = (
        "count",
        *problem,
        "--strategy=cpsat",
        f"--checkpoint={setup.scratch / 'killed.sqlite'}",
        "--json",
    )
    moments = random.Random(1)
    for _ in range(KILLS):
        with subprocess.Popen(
            [sys.executable, "-m", "cpmagic", *arguments], stderr=subprocess.DEVNULL
        ) as process:
            time.sleep(moments.uniform(0.3, 2.0))
            expect(process.poll(), None)
            process.kill()
    answer = cpmagic(*arguments).json
    expect(answer["squares"], true_count(*problem))
    kept = f"exact; {answer['resumed']} of {answer['parts']} parts came from the killed runs"
    yield Row(f"a `cpsat` count of order 5 with three clues, killed {KILLS} times", kept)


@job
def sample(setup: Setup) -> Iterator[Row]:
    by_centre = np.array(list(cpmagic("count", 5, "--by", "3,3", "--json").json["by"].values()))
    path, times, chances = setup.scratch / "sample.npy", [], []
    cpmagic("list", 5, "--sample", 1, "-o", path)  # compiles
    for seed in range(3):
        times.append(cpmagic("list", 5, "--sample", SAMPLE, "--seed", seed, "--workers", 2, "-o", path).wall)
        squares = np.load(path)
        expect(len(np.unique(squares, axis=0)), SAMPLE)
        centres = np.bincount(squares[:, 2, 2])[1:]
        chances.append(chisquare(centres, by_centre * SAMPLE / by_centre.sum()).pvalue)
    yield Row(
        f"`list 5 --sample {SAMPLE} --workers 2`, three seeds",
        f"{seconds(np.mean(times))}, at worst {seconds(max(times))}; "
        f"chi-squared of the centres, least p = {min(chances):.2f}",
    )


@job
def dask(setup: Setup) -> Iterator[Row]:
    problem = ("5", "--given=1,1=1", "--given=3,3=13", "--given=1,5=20")
    name, arguments = "a `cpsat` count on two Dask workers", ("count", *problem, "--strategy=cpsat", "--json")
    if not importlib.util.find_spec("distributed"):
        yield Row(name, "skipped: Dask is not installed")
        return
    from distributed import LocalCluster

    local = cpmagic(*arguments, "--workers", 2)
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as cluster:
        remote = cpmagic(*arguments, "--scheduler", cluster.scheduler_address)
    expect([local.json["squares"], remote.json["squares"]], [true_count(*problem)] * 2)
    yield versus(name, remote.wall, "two local threads", local.wall)
