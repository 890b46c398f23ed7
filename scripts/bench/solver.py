"""Enumeration by a solver alone beside Gecode, and the small everyday jobs.

CLUE_SETS=4 in the environment runs only the first four of the twenty sets of clues.
"""

import csv
import os
import random
import shlex
import sys
from collections.abc import Iterator
from functools import cache
from itertools import product
from statistics import geometric_mean

from bench.harness import BASELINES, Row, Setup, Timing, cpmagic, expect, gecode, job, seconds, timed, versus

ORDER_5 = 2_202_441_792
CLUE_SETS = range(int(os.environ.get("CLUE_SETS", 20)))
LEARNING_SECONDS = 15  # the cap on one set, for the solvers that learn
STRIDE = 1499  # between the subtrees that stand for a search too long to run

Clues = tuple[tuple[int, int, int], ...]  # row, column and number, from 1


def count(*arguments: object, strategy: str = "cpsat", workers: int = 1, runs: int = 1) -> Timing:
    options = ("--strategy", strategy, "--workers", workers, "--json")
    return cpmagic("count", *arguments, *options, codes=(0, 3), runs=runs)


def found_by(peer: Timing) -> int:
    return sum(line.startswith("[") for line in peer.output.splitlines())


def gecode_cpu(solutions: int, order: int, **model: object) -> float | None:
    peer = gecode("gecode_all.mzn", order, "-a", **model)
    if peer:
        expect(found_by(peer), solutions)
    return peer.cpu if peer else None


def rates(name: str, ours: float, peer: str, theirs: float | None) -> Row:
    if theirs is None:
        return Row(name, f"{ours:,.0f} squares/CPU s", peer, "skipped: not installed")
    return Row(name, f"{ours:,.0f} squares/CPU s", peer, f"{theirs:,.0f} squares/CPU s", theirs / ours)


@job
def small_jobs(setup: Setup) -> Iterator[Row]:
    yield Row("`--help`", seconds(cpmagic("--help", runs=5).wall))
    first = gecode("gecode_first.mzn", 5)
    yield versus("`solve 5`", cpmagic("solve", 5, runs=5).wall, "Gecode", first and first.wall)
    ours = count(4, strategy="auto", runs=5)
    expect(ours.json["squares"], 7040)
    yield versus("`count 4`", ours.cpu, "Gecode, Frénicle form", gecode_cpu(880, 4, frenicle=True), "CPU s")


@job
def known_counts(setup: Setup) -> Iterator[Row]:
    times = {}
    with (BASELINES.parent.parent / "tests" / "data" / "counts.tsv").open() as table:
        for row in csv.DictReader(table, delimiter="\t"):
            timing = count(*shlex.split(row["arguments"]), strategy="auto", workers=2)
            expect(
                (timing.json["squares"], timing.json["classes"]), (int(row["squares"]), int(row["classes"]))
            )
            times[row["arguments"]] = timing.wall
    slowest = max(times, key=times.get)
    yield Row(
        f"the slowest of {len(times)} known counts by `auto`: `count {slowest}`", seconds(times[slowest])
    )


@job
def cpsat_associative(setup: Setup) -> Iterator[Row]:
    theirs = gecode_cpu(48_544, 5, frenicle=True, associative=True)
    for strategy in ("cp", "cpsat"):
        ours = count(5, "--kind", "associative", strategy=strategy, runs=3)
        expect((ours.json["squares"], ours.json["classes"]), (388_352, 48_544))
        name = f"`count 5 --kind associative --strategy {strategy}`"
        yield versus(name, ours.cpu, "Gecode, Frénicle form", theirs, "CPU s")


def clue_set(seed: int) -> Clues:
    """Four or five random numbers in random cells of order 5."""
    draw, size = random.Random(seed), 4 + seed % 2
    cells, numbers = draw.sample(range(25), size), draw.sample(range(1, 26), size)
    return tuple((cell // 5 + 1, cell % 5 + 1, number) for cell, number in zip(cells, numbers, strict=True))


@cache
def gecode_on(clues: Clues) -> tuple[int, float] | None:
    """Its squares and CPU seconds. They are kept, since three jobs race on the same sets."""
    peer = gecode("gecode_all.mzn", 5, "-a", givens=clues)
    return peer and (found_by(peer), peer.cpu)


def on_clue_sets(strategy: str, *limit: object) -> Iterator[Row]:
    name = f"{len(CLUE_SETS)} seeded sets of four or five clues at order 5, `{strategy}`"
    times, stopped = [], 0
    for clues in map(clue_set, CLUE_SETS):
        if not (peer := gecode_on(clues)):
            yield Row(name, "", "Gecode", "skipped: not installed")
            return
        squares, theirs = peer
        options = [f"--given={row},{column}={number}" for row, column, number in clues]
        ours = count(5, *options, *limit, strategy=strategy)
        if ours.json["complete"]:
            expect(ours.json["squares"], squares)
            times.append((ours.cpu, theirs))
        else:
            stopped += 1
            times.append((ours.cpu * squares / max(ours.json["squares"], 1), theirs))
    if stopped:
        name += f" ({stopped} stopped at {LEARNING_SECONDS} s, and projected from the share of squares found)"
    ours, theirs = zip(*times, strict=True)
    losses = sum(own > peer for own, peer in times)
    worst = max(times, key=lambda pair: pair[0] / pair[1])
    yield versus(f"{name}: geometric mean", geometric_mean(ours), "Gecode", geometric_mean(theirs), "CPU s")
    yield versus("the same: all sets together", sum(ours), "Gecode", sum(theirs), "CPU s")
    yield versus(f"the same: the worst set ({losses} are losses)", worst[0], "Gecode", worst[1], "CPU s")


@job
def cp_clues(setup: Setup) -> Iterator[Row]:
    yield from on_clue_sets("cp")


@job
def cpsat_clues(setup: Setup) -> Iterator[Row]:
    yield from on_clue_sets("cpsat", "--time-limit", LEARNING_SECONDS)


@job
def sat_clues(setup: Setup) -> Iterator[Row]:
    yield from on_clue_sets("sat", "--time-limit", LEARNING_SECONDS)


@cache
def gecode_rate() -> float | None:
    peer = gecode("gecode_all.mzn", 5, "-a", "--time-limit", 20_000, frenicle=True)
    # Wall time, because MiniZinc may kill Gecode at the limit without collecting its CPU time.
    return peer and 8 * found_by(peer) / peer.wall


def on_order_5(strategy: str) -> Iterator[Row]:
    ours = count(5, "--time-limit", 30, strategy=strategy)
    answer, name = ours.json, f"`count 5 --strategy {strategy} --time-limit 30`"
    yield rates(name, answer["squares"] / ours.cpu, "Gecode's first 20 s, Frénicle form × 8", gecode_rate())
    low, high = (answer["projection"][end] / ORDER_5 - 1 for end in ("low", "high"))
    yield Row(f"{name}: its 95% interval, against the true count", f"{low:+.1%} to {high:+.1%}")
    hours = ours.cpu * ORDER_5 / answer["squares"] / 3600
    yield Row(f"{name}: all of order 5 at that rate (a projection, not a run)", f"{hours:.1f} CPU h")


@job
def cp_order_5(setup: Setup) -> Iterator[Row]:
    yield from on_order_5("cp")


@job
def cpsat_order_5(setup: Setup) -> Iterator[Row]:
    yield from on_order_5("cpsat")


def gecode_odd_centre() -> float | None:
    """Its CPU seconds, from evenly spaced choices for the four cells that it fills first, less start-up."""

    def subtree(numbers: tuple[int, ...]) -> Timing | None:
        clues = [(line, line, number) for line, number in enumerate(numbers, 1)]
        return gecode("gecode_odd_centre.mzn", 5, "-a", givens=clues, frenicle=True)

    if not (empty := subtree((25, 1, 3, 5))):  # the first corner is the least, so it cannot hold 25
        return None
    odd = range(1, 26, 2)
    choices = [numbers for numbers in product(range(1, 26), odd, odd, odd) if len(set(numbers)) == 4]
    return STRIDE * sum(subtree(numbers).cpu - empty.cpu for numbers in choices[STRIDE // 2 :: STRIDE])


@job
def odd_centre(setup: Setup) -> Iterator[Row]:
    squares, condition = 5_940_512, "r2c2:r4c4 in odd"
    ours, name = count(5, "--where", condition, strategy="auto", runs=3), f"`count 5 --where '{condition}'`"
    expect((ours.json["squares"], ours.json["classes"]), (squares, 742_564))
    callback = timed(sys.executable, BASELINES / "cpsat_callback.py", 10)
    theirs = int(callback.output) / callback.cpu
    yield rates(name, squares / ours.cpu, "`to_cpsat` with a callback, for 10 s", theirs)
    peer = f"Gecode, Frénicle form, projected from 1 in {STRIDE} of its subtrees"
    yield versus(name, ours.cpu, peer, gecode_odd_centre(), "CPU s")


@job
def cpsat_centre(setup: Setup) -> Iterator[Row]:
    ours = count(5, "--given", "3,3=1", workers=2)
    expect((ours.json["complete"], ours.json["squares"], ours.json["classes"]), (True, 34_926_336, 4_365_792))
    yield Row("`count 5 --given 3,3=1 --strategy cpsat`", seconds(ours.cpu, "CPU s"))
