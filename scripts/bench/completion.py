"""Finding one square: CSPLib against Gecode, scattered clues, parts of known squares, and large orders."""

import re
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from bench.harness import Row, Setup, cpmagic, expect, gecode, job, seconds, timed, versus

import cpmagic as library
from cpmagic.engines import make_engine
from cpmagic.kinds import KINDS
from cpmagic.problem import Clues, Problem

SEEDS = (1, 2, 3)
SWEPT_KINDS = (
    "",
    "semi-magic",
    "pandiagonal",
    "associative",
    "ultramagic",
    "compact",
    "most-perfect",
    "concentric",
)

_FIXED_BLOCK = """
import time, cpmagic
cpmagic.solve(20, "local")
problem = cpmagic.Problem(2600, givens={(1234 + i // 3, 777 + i % 3): i + 1 for i in range(9)})
start = time.perf_counter()
assert cpmagic.solve(problem).status == "found"
print(time.perf_counter() - start)
"""


def _warm() -> None:
    for name in ("local", "restarts", "cpsat", "cells"):
        make_engine(name).warm_up(Problem(9), "solve")


def _seconds(problem: Problem, strategy: str = "auto", **options: int) -> float:
    start = time.perf_counter()
    expect(library.solve(problem, strategy, **options).status, "found")
    return time.perf_counter() - start


def _triples(problem: Problem) -> list[tuple[int, int, int]]:
    return [(row + 1, column + 1, value) for (row, column), value in problem.givens.items()]


def _gecode_seconds(problem: Problem, seed: int) -> float | None:
    run = gecode("gecode_first.mzn", problem.order, "-s", "-r", seed, givens=_triples(problem))
    return run and float(re.findall(r"solveTime=(\S+)", run.output)[0])


def _whole_process(name: str, problem: Problem, scratch: Path) -> Row:
    puzzle = scratch / "puzzle.dat"
    lines = [(problem.order, len(problem.givens)), *_triples(problem)]
    puzzle.write_text("".join(" ".join(map(str, line)) + "\n" for line in lines))
    run = cpmagic("solve", puzzle, "-o", scratch / "square.npy")
    expect(library.check(np.load(scratch / "square.npy"), problem).magic, True)
    return Row(name, seconds(run.wall))


def _part(order: int, percent: int, seed: int = 1) -> Problem:
    square = library.solve(order, "local", seed).square.ravel()
    cells = np.random.default_rng(seed).choice(order**2, order**2 * percent // 100, replace=False)
    return Problem(order, givens=Clues(order, cells, square[cells]))


@job
def csplib(setup: Setup) -> Iterator[Row]:
    if not setup.csplib:
        yield Row("CSPLib completions", "skipped: no folder of instances")
        return
    _warm()
    problems = [library.load(path) for path in sorted(setup.csplib.glob("*.dat"))]
    ours = sum(_seconds(problem, seed=seed, workers=1) for problem in problems for seed in SEEDS)
    theirs = [_gecode_seconds(problem, seed) for problem in problems for seed in SEEDS]
    name = f"{len(problems)} CSPLib completions, warm, one worker, mean of three seeds"
    yield versus(name, ours / 3, "Gecode's solveTime", None if None in theirs else sum(theirs) / 3)
    slowest = max(_seconds(problem, "cpsat", workers=2) for problem in problems)
    yield Row("The slowest of them by `cpsat` alone, two workers", seconds(slowest))


@job
def completion(setup: Setup) -> Iterator[Row]:
    _warm()
    run = cpmagic("solve", 12, "--strategy", "cpsat", "--json")
    expect(run.json["status"], "found")
    yield Row("Empty order 12 by `cpsat`", seconds(run.wall))
    random = np.random.default_rng(1)
    for order, clues in ((30, 30), (102, 500), (1001, 1000)):
        cells, ranks = (random.choice(order**2, clues, replace=False) for _ in range(2))
        problem = Problem(order, givens=Clues(order, cells, ranks + 1))
        yield _whole_process(f"Order {order} with {clues:,} random clues", problem, setup.scratch)
    for order in (20, 50, 100):
        yield _whole_process(f"Order {order} with 30% of a square given", _part(order, 30), setup.scratch)
    run = timed(sys.executable, "-c", _FIXED_BLOCK)
    cost = f"{seconds(float(run.output))}, {run.peak_mb:,.0f} MB"
    yield Row("Order 2600 with a fixed 3 × 3 block, warm, verified", cost)
    run = cpmagic("solve", 1000, "-o", setup.scratch / "square.npy", runs=3)
    expect(library.check(np.load(setup.scratch / "square.npy"), Problem(1000)).magic, True)
    yield Row("Order 1000 to a .npy file", seconds(run.wall))


@job
def clue_density(setup: Setup) -> Iterator[Row]:
    _warm()
    for order in (20, 50, 100):
        reached = 30
        while reached < 95 and all(
            library.solve(_part(order, reached + 5, seed), time_limit=10).status == "found" for seed in SEEDS
        ):
            reached += 5
        yield Row(f"Order {order}: share given up to which three of three complete in 10 s", f"{reached}%")


def natural_requests(count: int) -> Iterator[Problem]:
    """Orders 3 to 9, a linear kind, up to three random clues, and 1..n², primes or a few numbers to spare."""
    random = np.random.default_rng(0)
    while count:
        n, kinds = int(random.integers(3, 10)), SWEPT_KINDS[random.integers(len(SWEPT_KINDS))].split()
        pools = (f"1..{n * n}", f"primes:2..{30 * n * n}", f"1..{n * n + random.integers(1, n + 1)}")
        pool = pools[random.integers(3)]
        if not all(KINDS[kind].defined(n) for kind in kinds):
            continue
        problem, clues = Problem(n, kinds, numbers=pool), int(random.integers(4))
        cells = random.choice(n * n, clues, replace=False)
        yield problem.replace(
            givens=Clues(n, cells, random.choice(problem.numbers.values(), clues, replace=False))
        )
        count -= 1


@job
def sweep(_setup: Setup) -> Iterator[Row]:
    _warm()
    problems = list(natural_requests(150))
    answers = [library.solve(problem, time_limit=10, workers=1, explain=False) for problem in problems]
    left = [problem for problem, answer in zip(problems, answers, strict=True) if answer.status == "stopped"]
    yield Row(
        "150 small requests: share decided in 10 s on one worker", f"{1 - len(left) / len(problems):.1%}"
    )
    for problem in left:
        yield Row("Left undecided", str(problem))


@job
def three_clues(_setup: Setup) -> Iterator[Row]:
    _warm()
    random = np.random.default_rng(1)
    for n in (7, 8, 9):
        sets = [
            Clues(n, *(random.choice(n * n, 3, replace=False) + first for first in (0, 1))) for _ in range(20)
        ]
        answers = [
            library.solve(Problem(n, ["pandiagonal"], clues), time_limit=10, workers=1) for clues in sets
        ]
        times = [answer.seconds for answer in answers]
        found = sum(answer.status == "found" for answer in answers)
        figures = f"{found} of 20; mean {seconds(np.mean(times))}, worst {seconds(max(times))}"
        yield Row(f"Pandiagonal order {n} with three random clues", figures)


@job
def long_lists(_setup: Setup) -> Iterator[Row]:
    for name, options in (
        ("plain", []),
        ("pandiagonal", ["--kind=pandiagonal"]),
        ("associative", ["--kind=associative"]),
        ("one clue", ["--given=1,2=5"]),
    ):
        times = []
        for n in (7, 8, 9, 11, 12) if name in ("pandiagonal", "associative") else range(7, 13):
            run = cpmagic("list", n, *options, "--limit=1000", "--format=csv")
            expect(len(set(run.output.splitlines())), 1000)
            times.append(run.wall)
        figures = f"mean {seconds(np.mean(times))}, worst {seconds(max(times))}"
        yield Row(f"List 1,000 squares at orders 7 to 12, {name}", figures)
