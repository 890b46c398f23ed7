"""Run the races of docs/study.md, and rewrite its tables and plots: `python scripts/study.py [SECTION...]`.

All sections together take about four minutes. Run it on a machine that is doing nothing else.
"""

import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from cpmagic import compare
from cpmagic.compare import Record
from cpmagic.compare.markup import markdown_table
from cpmagic.compare.notes import machine_text
from cpmagic.compare.records import grouped, typical
from cpmagic.compare.tables import Table, outcome
from cpmagic.compare.wording import count_text

PAGE = Path(__file__).resolve().parent.parent / "docs" / "study.md"

Column = Callable[[list[Record]], str]


class Job(NamedTuple):
    arguments: str
    columns: dict[str, Column]


def median_of(*keys: str) -> Column:
    """The first of these figures that the strategy reports."""

    def column(runs: list[Record]) -> str:
        values = [value for key in keys if (value := typical(runs, key)) is not None]
        return count_text(values[0]) if values else ""

    return column


ALL_OF_4 = Job(
    "4 --task count --seeds 3",
    {"all of order 4": outcome, "conflicts or nodes": median_of("conflicts", "nodes")},
)
RATE_AT_5 = Job("5 --task count --time-limit 4", {"order 5, squares/s": median_of("squares_per_second")})
ONE_OF_5 = Job("5 --seeds 3 --time-limit 4", {"one of order 5": outcome})
ONE_OF_5_WITH_SIZE = Job(ONE_OF_5.arguments, ONE_OF_5.columns | {"its clauses": median_of("clauses")})

# Each section's strategies and jobs.
SECTIONS = {
    "strategies": (["cpsat-plain,cpsat,sat,lines,cells,cpsat-series,series"], [ALL_OF_4, RATE_AT_5]),
    "symmetry": (["cpsat,sat,cells:symmetry=all"], [ALL_OF_4, RATE_AT_5]),
    "order": (["cpsat:order=plan,rows,solver", "sat:order=plan,solver"], [ALL_OF_4, RATE_AT_5]),
    "encodings": (["sat:encoding=all"], [ALL_OF_4, RATE_AT_5, ONE_OF_5_WITH_SIZE]),
    "solvers": (
        ["sat:order=solver,solver=cadical195,glucose42,maplechrono,minisat22"],
        [ALL_OF_4, RATE_AT_5, ONE_OF_5],
    ),
}
PLOTS = {("strategies", RATE_AT_5.arguments): "order5-strategies.png"}


def run_section(name: str) -> tuple[str, compare.Race]:
    """The section's commands and table as Markdown, and its last race."""
    strategies, jobs = SECTIONS[name]
    commands, headings, rows = [], ["strategy"], {}
    for job in jobs:
        words = ["compare", *job.arguments.split(), *(w for each in strategies for w in ("--strategy", each))]
        if picture := PLOTS.get((name, job.arguments)):
            words += ["--plot", f"docs/images/{picture}"]
        commands.append(shlex.join(["cpmagic", *words]))
        with tempfile.TemporaryDirectory() as folder:
            saved = Path(folder, "race.json")
            subprocess.run(
                [sys.executable, "-m", "cpmagic", *words, "-o", saved], check=True, cwd=PAGE.parent.parent
            )
            race = compare.load(saved)
        headings += job.columns
        for strategy, runs in grouped(race.runs, "strategy").items():
            rows.setdefault(strategy, [strategy]).extend(column(runs) for column in job.columns.values())
    table = markdown_table(Table(headings, list(rows.values())))
    return "\n".join(["```sh", *commands, "```", "", table]), race


def rewrite(name: str, text: str) -> None:
    between = rf"(?s)(<!-- {name} -->\n).*?(<!-- end -->)"
    page, found = re.subn(between, lambda match: f"{match[1]}{text}\n{match[2]}", PAGE.read_text("utf-8"))
    if found != 1:
        sys.exit(f"{PAGE} needs one <!-- {name} --> marker")
    PAGE.write_text(page, "utf-8")


def main() -> None:
    if not set(sys.argv[1:]) <= set(SECTIONS):
        sys.exit(f"{__doc__}The sections are {', '.join(SECTIONS)}.")
    for name in sys.argv[1:] or SECTIONS:
        text, race = run_section(name)
        rewrite(name, text)
        rewrite("machine", machine_text(race))


if __name__ == "__main__":
    main()
