"""Measures every encoding by CPU time, and rewrites their tables in the docs."""

import re
import resource
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable
from concurrent.futures import wait
from pathlib import Path

import click
from bench.harness import expect

import cpmagic
from cpmagic import LimitError, Problem
from cpmagic.engines import make_engine
from cpmagic.formulas.encodings import ENCODINGS
from cpmagic.support.run import Run, in_background
from cpmagic.verify import verified

DOCS = Path(__file__).resolve().parent.parent / "docs"
TOO_LARGE = "too large"
FIVE_CLUES = {(0, 0): 1, (2, 2): 13, (4, 4): 25, (0, 4): 7, (1, 1): 10}
COUNTS = {
    "order 4": Problem(4),
    "order 5, pandiagonal": Problem(5, ["pandiagonal"]),
    "order 5, five clues": Problem(5, givens=FIVE_CLUES),
    "order 3, primes to 200": Problem(3, numbers="primes:2..200"),
}


def cpu_seconds(work: Callable[[Run], bool], seed: int, limit: float) -> float:
    """What `work` takes, or infinity if it is not done within the limit."""
    run, start = Run(seed, 1), time.process_time()
    future = in_background(lambda: work(run))
    while not wait([future], 0.05).done:
        if time.process_time() - start > limit:
            run.stop()
    return time.process_time() - start if future.result() else float("inf")


def shown(seconds: float, limit: float) -> str:
    return f"over {limit:g}" if seconds > limit else f"{seconds:.2f}"


def median_of_three(measure: Callable[[int], float], limit: float) -> str:
    times = [measure(0), measure(1)]
    return shown(min(times) if min(times) > limit else statistics.median([*times, measure(2)]), limit)


def size(encoding: str, order: int) -> str:
    cnf = cpmagic.to_cnf(Problem(order), encoding)
    return f"{cnf.variables:,} / {cnf.formula.survey.clauses:,}"


def first_square(encoding: str, order: int, limit: float) -> str:
    engine, problem = make_engine(f"sat:encoding={encoding}"), Problem(order)
    engine.warm_up(problem, "solve")

    def work(run: Run) -> bool:
        square = engine.solve(problem, run).square
        return square is not None and len(verified(problem, square.reshape(1, -1), encoding)) == 1

    return median_of_three(lambda seed: cpu_seconds(work, seed, limit), limit)


def stock_cadical(encoding: str, order: int, limit: float) -> str:
    def measure(seed: int) -> float:
        with tempfile.TemporaryDirectory() as folder:
            formula, answer = Path(folder, "square.cnf"), Path(folder, "answer")
            cpmagic.export(Problem(order, givens={(0, 1): seed} if seed else {}), formula, encoding=encoding)
            before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
            command = ["sh", "-c", f'ulimit -t {limit:.0f}; exec cadical -q "$0"', formula]
            answer.write_bytes((done := subprocess.run(command, capture_output=True)).stdout)
            spent = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
            if done.returncode != 10:
                return float("inf")
            expect(cpmagic.decode(formula, answer).status, "found")
            return spent

    return median_of_three(measure, limit)


def all_squares(encoding: str, problem: Problem, limit: float) -> str:
    totals = []

    def work(run: Run) -> bool:
        parts = make_engine(f"sat:encoding={encoding}").enumeration(problem)
        results = [parts.count(part, run, None) for part in range(parts.parts)]
        totals.append(sum(tally.squares for tally, _ in results))
        return all(finished for _, finished in results)

    seconds = cpu_seconds(work, 0, limit)
    if seconds <= limit:
        expect(totals[0], cpmagic.count(problem, "cells", workers=1, checkpoint=False).squares)
    return shown(seconds, limit)


def table(heading: str, rows: Iterable[object], cell: Callable[[str, object], str], rising: bool) -> str:
    """If the rows are `rising` in difficulty, an encoding that has failed is not tried again."""
    lines = [[heading, *(f"`{name}`" for name in ENCODINGS)], ["---", *["---:"] * len(ENCODINGS)]]
    failed = set()
    for row in rows:
        lines.append([str(row)])
        for encoding in ENCODINGS:
            try:
                text = "" if encoding in failed else cell(encoding, row)
            except LimitError:
                text = TOO_LARGE
            if rising and text.startswith("over"):
                failed.add(encoding)
            lines[-1].append(text)
        print(*lines[-1], sep=" | ", flush=True)
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(["size", "first", "cadical", "count"]))
@click.option("--limit", default=3, help="CPU seconds for each run.")
def main(names: tuple[str, ...], limit: int) -> None:
    tables = {
        "size": ("Order", [4, 5, 6, 8, 10, 15, 20, 30], size, False),
        "first": ("Order", [4, 5, 6, 7, 8, 9, 10, 11, 12], lambda e, n: first_square(e, n, limit), True),
        "cadical": ("Order", [4, 5, 6, 7, 8], lambda e, n: stock_cadical(e, n, limit), True),
        "count": ("Problem", COUNTS, lambda e, name: all_squares(e, COUNTS[name], limit), False),
    }
    for name in names or tables:
        block = f"<!-- {name} -->\n{table(*tables[name])}"
        page = DOCS / ("encodings.md" if name == "size" else "benchmarks.md")
        page.write_text(re.sub(rf"<!-- {name} -->\n(\|.*\n)*", block, page.read_text()))


if __name__ == "__main__":
    main()
