"""Reading and writing: a large grid beside NumPy's own text routines, and long lists."""

import os
import time

import numpy as np
from bench.harness import Row, cpmagic, expect, job, seconds, versus

from cpmagic import Problem, solve
from cpmagic.formats.many import read_squares
from cpmagic.formats.writing import write_square, write_squares

ORDER = 3000


def _cpu(work):
    start = time.process_time()
    result = work()
    return time.process_time() - start, result


@job
def large_files(setup):
    square, path = solve(ORDER).square, setup.scratch / "large.csv"
    theirs, _ = _cpu(lambda: np.savetxt(path, square, "%d", ","))
    ours, _ = _cpu(lambda: write_square(Problem(ORDER), square, path))
    yield versus(f"Write order {ORDER} as CSV", ours, "`np.savetxt`", theirs, "CPU s")
    theirs, _ = _cpu(lambda: np.loadtxt(path, np.int64, delimiter=","))
    ours, read = _cpu(lambda: next(read_squares(path)).batch.reshape(square.shape))
    expect(np.array_equal(read, square), True)
    yield versus(f"Read order {ORDER} from CSV of unknown layout", ours, "`np.loadtxt`", theirs, "CPU s")
    checked = cpmagic("check", path, "--json")
    expect(checked.json["magic"], True)
    yield Row(f"`check` of that file, order {ORDER}", f"{seconds(checked.wall)}, {checked.peak_mb:,.0f} MB")
    path.unlink()


@job
def list_formats(_setup):
    """The writers alone, on shuffled grids: they are harder on a branch predictor than a search's output."""
    batch = np.random.default_rng(0).permuted(np.tile(np.arange(1, 26, dtype=np.int8), (100_000, 1)), axis=1)
    for format in ("csv", "grid", "jsonl"):
        with open(os.devnull, "wb") as sink:  # noqa: PTH123
            cpu, _ = _cpu(lambda: write_squares([batch] * 20, Problem(5), sink, format))  # noqa: B023
        yield Row(f"Spell order-5 grids as {format}", f"{20 * len(batch) / cpu / 1e6:.1f} million a CPU s")
