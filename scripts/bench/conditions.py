"""Objectives: least sums and products, and nearest squares."""

from collections.abc import Iterator

import numpy as np
from bench.harness import Row, Setup, cpmagic, expect, job, seconds

import cpmagic as library

# OEIS A164843, from order 3.
LEAST_PRIME_SUMS = (177, 120, 233, 432, 733, 1154, 1731, 2470)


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
