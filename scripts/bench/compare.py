"""Races: the solver's tuning, the length of a default race, and whether a race's verdicts can be trusted."""

import subprocess
import sys
from contextlib import ExitStack, contextmanager

from bench.harness import Row, cpmagic, expect, job, seconds, versus

from cpmagic import compare
from cpmagic.support.cores import usable_cores

RACES = 20


@job
def race_order_4(_setup):
    strategies = "cpsat,cpsat-plain,sat,cells,lines,series"
    race = cpmagic("compare", 4, "--task", "count", "--strategy", strategies, "--json").json
    expect({(run["status"], run["squares"]) for run in race["runs"]}, {("complete", 7040)})
    times = {run["strategy"]: run["cpu_seconds"] for run in race["runs"]}
    yield versus("`compare 4 --task count`: `cpsat`", times["cpsat"], "`cpsat-plain`", times["cpsat-plain"])


@job
def default_race(_setup):
    cpmagic("compare", 6, "--seeds", 1, "--time-limit", 0.1)  # compiles
    race = cpmagic("compare", 6, "--json")
    expect(race.json["agree"], True)
    yield Row(f"`compare 6`: {len(race.json['runs'])} runs, whole process", seconds(race.wall))


@job
def self_races(_setup):
    """With the default seeds: three to solve, and one to count."""
    for task, strategy in (("solve", "sat"), ("count", "cp")):
        races = [compare.race(4, dict.fromkeys("ab", strategy), task, seed=3 * each) for each in range(RACES)]
        ties = sum(race.standings[0].tied for race in races)
        yield Row(f"`{strategy}` against itself, to {task} order 4: called a tie", f"{ties} of {RACES}")


def _work(times):
    def search(problem, seed):
        for _ in range(times):
            sum(number * number for number in range(500_000))
        return 8

    return search


def _twofold_races(races):
    """How often a function is ranked above one that does its work twice, with one seed and with three."""
    for seeds, runs in ((1, "1 run"), (3, "3 runs")):
        strategies = {"twice": _work(2), "once": _work(1)}
        standings = [compare.race(3, strategies, "count", seeds=seeds).standings for _ in range(races)]
        right = sum((rows[0].strategy, rows[1].rank) == ("once", 2) for rows in standings)
        yield f"{runs} each", f"{right} of {races}"


@contextmanager
def _busy_cores():
    with ExitStack() as stack:
        for _ in range(usable_cores()):
            loop = stack.enter_context(subprocess.Popen([sys.executable, "-c", "while True: pass"]))
            stack.callback(loop.kill)
        yield


@job
def twofold_races(_setup):
    for runs, right in _twofold_races(RACES):
        yield Row(f"A twofold gap is told apart, with {runs}", right)


@job
def busy_races(_setup):
    with _busy_cores():
        for runs, right in _twofold_races(RACES // 2):
            yield Row(f"A twofold gap is told apart with a busy loop on every core, with {runs}", right)
