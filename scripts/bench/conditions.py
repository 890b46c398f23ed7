"""Conditions and objectives: least sums and products, nearest squares, and a count with an odd centre."""

import sys
from collections.abc import Iterator

import numpy as np
from bench.harness import BASELINES, Row, Setup, cpmagic, expect, gecode, job, seconds, timed

import cpmagic as library

# OEIS A164843, from order 3.
LEAST_PRIME_SUMS = (177, 120, 233, 432, 733, 1154, 1731, 2470)

_ODD_CENTRE = "constraint forall(i, j in 2..4)(x[i, j] in {2 * k + 1 | k in 0..12});\n"
_CALLBACK = """
import cpmagic
from ortools.sat.python import cp_model

class Counter(cp_model.CpSolverSolutionCallback):
    squares = 0

    def on_solution_callback(self):
        self.squares += 1

model, cells = cpmagic.to_cpsat(5)
for row in cells[1:4]:
    for cell in row[1:4]:
        model.add_linear_expression_in_domain(cell, cp_model.Domain.from_values(range(1, 26, 2)))
solver, counter = cp_model.CpSolver(), Counter()
solver.parameters.enumerate_all_solutions, solver.parameters.num_workers = True, 1
solver.parameters.max_time_in_seconds = 10
solver.solve(model, counter)
print(counter.squares)
"""


def _least(name: str, wanted: int, *arguments: object) -> Row:
    timing = cpmagic("solve", *arguments, "--minimize", "S", "--json")
    expect((timing.json["objective"], timing.json["optimal"]), (wanted, True))
    return Row(f"{name}, proved: {wanted:,}", seconds(timing.wall))


@job
def least_sums(setup: Setup) -> Iterator[Row]:
    for order, wanted in enumerate(LEAST_PRIME_SUMS, 3):
        yield _least(f"Least sum of primes, order {order}", wanted, order, "--numbers", "primes")
    yield _least("Least pandiagonal sum of primes, order 4", 240, "least-pandiagonal4")
    for order, wanted in ((3, 216), (4, 5040)):
        yield _least(
            f"Least product, order {order}", wanted, order, "--kind", "multiplicative", "--numbers", "1.."
        )


@job
def larger_least_sums(setup: Setup) -> Iterator[Row]:
    """These have no figure to compare with, so each rests on its own proof."""
    for order in (12, 20, 35):
        arguments = (order, "--numbers", "primes", "--minimize", "S", "--time-limit", 15, "--json")
        timing = cpmagic("solve", *arguments, codes=(0, 3))
        verdict = f"proved: {timing.json['objective']:,}" if timing.json["optimal"] else "not proved"
        yield Row(f"Least sum of primes, order {order}, {verdict}", seconds(timing.wall))


@job
def nearest(setup: Setup) -> Iterator[Row]:
    for order in (4, 6, 8):
        times, proved = [], 0
        for seed in range(3):
            random = np.random.default_rng(seed)
            grid = library.solve(order, seed=seed).square + random.integers(-1, 2, (order, order))
            answer = library.solve(order, nearest=grid, time_limit=5)
            times.append(answer.seconds)
            proved += bool(answer.optimal)
        name = f"Nearest square to a grid with every cell off by up to 1, order {order}: {proved} of 3 proved"
        yield Row(name, f"{seconds(np.mean(times))}, worst {seconds(max(times))}")


@job
def odd_centre(setup: Setup) -> Iterator[Row]:
    name = "Count order 5 with an odd centre block"
    ours = cpmagic("count", 5, "--where", "r2c2:r4c4 in odd", "--json")
    expect(ours.json["squares"], 5_940_512)

    model = setup.scratch / "odd_centre.mzn"
    model.write_text(f'include "{BASELINES / "gecode_all.mzn"}";\n{_ODD_CENTRE}')
    # Neither peer ends within minutes, so rates are compared. They run on one core, and are stopped by the clock.
    rate, peers = 5_940_512 / ours.cpu, {}
    if peer := gecode(str(model), 5, "-a", "--time-limit", 20_000, frenicle=True):
        peers["Gecode's first 20 s, Frénicle form × 8"] = 8 * peer.output.count("----------") / peer.wall
    callback = timed(sys.executable, "-c", _CALLBACK)
    peers["`to_cpsat` with a callback, first 10 s"] = int(callback.output) / callback.cpu
    yield Row(name, seconds(ours.cpu, "CPU s"))
    for label, theirs in peers.items():
        yield Row(name, f"{rate:,.0f} squares/CPU s", label, f"{theirs:,.0f} squares/CPU s", theirs / rate)
