"""Puzzles that state no numbers: dates in the top row, and large grids that the sums complete."""

import datetime
import random
import statistics
import time

import numpy as np
from bench.harness import Row, cpmagic, expect, job, seconds


def _dates(count):
    """Day, month, century and year, as in 14 09 20 00."""
    draw, first = random.Random(0), datetime.date(1900, 1, 1)
    days = (first + datetime.timedelta(draw.randrange(200 * 365)) for _ in range(count))
    return [(day.day, day.month, *divmod(day.year, 100)) for day in days]


@job
def dates(_setup, count=1000):
    from cpmagic import Problem, solve

    solve(3)  # the import is in the second row
    times = {}
    for date in _dates(count):
        start = time.process_time()
        answer = solve(Problem(4, givens={(0, column): part for column, part in enumerate(date)}))
        times[date] = time.process_time() - start
        expect(tuple(answer.square[0]), date)
    slowest = max(times, key=times.get)
    mean, worst = seconds(statistics.mean(times.values()), "CPU-s"), seconds(times[slowest], "CPU-s")
    yield Row(
        f"{count:,} dates of 1900 to 2099 in the top row, in one process", f"mean {mean}, worst {worst}"
    )
    clues = [word for column, part in enumerate(slowest, 1) for word in ("--given", f"1,{column}={part}")]
    yield Row(
        f"the slowest of them, {slowest}, as a command", seconds(cpmagic("solve", 4, *clues, runs=3).wall)
    )


@job
def forced_grids(setup):
    from cpmagic import solve

    for order in (316, 1000):
        square = solve(order).square * 99_991 + 10**11
        cells = square.astype(str)
        cells[np.arange(order), np.random.default_rng(order).permutation(order)] = "."
        path = setup.scratch / f"forced{order}.txt"
        path.write_text("\n".join(map(" ".join, cells.tolist())))
        timing = cpmagic("solve", path, "--unique", "--json")
        expect((timing.json["unique"], np.array_equal(timing.json["square"], square)), (True, True))
        yield Row(
            f"order {order}, 12-digit numbers, a blank in each row and column, shown unique",
            f"{seconds(timing.wall)}, {seconds(timing.cpu, 'CPU-s')}, {timing.peak_mb:.0f} MB",
        )
