"""`cpmagic count`."""

import sys
from dataclasses import asdict
from typing import TYPE_CHECKING, Any, Literal

import click

from cpmagic.cli import DONE, INTERRUPTED, STOPPED
from cpmagic.cli.common import as_options, console, print_json, progress_bar
from cpmagic.cli.options import parse_cell, problem_argument, problem_options, search_options
from cpmagic.cli.render import about_fields, show_facts
from cpmagic.support.errors import InputError, Interrupted
from cpmagic.support.files import check_destination
from cpmagic.support.progress import duration

if TYPE_CHECKING:
    from cpmagic.problem import Cell, Problem
    from cpmagic.result import Count


@click.command()
@problem_argument
@problem_options
@click.option(
    "--by", metavar="ROW,COL|S", help="Also count the squares for each number in a cell, or each line sum."
)
@click.option("--plot", metavar="FILE", help="Draw the counts of --by as .png, .svg or .pdf.")
@click.option("--checkpoint", metavar="FILE", help="Keep finished parts in this file, and resume from it.")
@click.option("--fresh", is_flag=True, help="Start over instead of resuming.")
@click.option("--scheduler", metavar="ADDRESS", help="Run the parts on this Dask scheduler's workers.")
@search_options
def command(
    source: str,
    overrides: dict[str, Any],
    by: str | None,
    plot: str | None,
    checkpoint: str | None,
    as_json: bool,
    **search: Any,
) -> int:
    """Count the squares exactly, and their classes under rotation and reflection.

    PROBLEM is an order, a grid file, a CSPLib .dat, a TOML model, or - for standard input.
    A count that runs for more than a few seconds keeps a checkpoint, and the same command resumes it.
    """
    from cpmagic.formats.load import load
    from cpmagic.search.counting import count, progress_of

    problem, cell = load(source, **overrides), None if by is None else _parse_by(by)
    if plot:
        from cpmagic.support.plotting import plot_format

        if cell is None:
            raise InputError("--plot draws the counts of --by, so it needs that option too")
        plot_format(plot)
        check_destination(plot, source, checkpoint)
    try:
        with progress_bar(logged=True) as show:
            result = count(
                problem,
                by=cell,
                checkpoint=True if checkpoint is None else checkpoint,
                progress=lambda so_far: show(*progress_of(so_far)),
                **search,
            )
    except Interrupted as stop:
        result = stop.result
    if as_json:
        print_json(_fields(problem, result))
    else:
        if cell and result.by:
            _show_by(problem, result, cell)
        show_facts(_facts(problem, result))
    if plot and cell:
        from cpmagic.compare.plots import plot_by

        plot_by(result, cell, plot)
    if result.complete:
        return DONE
    return INTERRUPTED if result.ended == "interrupted" else STOPPED


def _parse_by(text: str) -> "Cell | Literal['S']":
    return "S" if text.strip().upper() == "S" else parse_cell(text, "--by")


def _fields(problem: "Problem", count: "Count") -> dict[str, Any]:
    fields = {"complete": count.complete} | asdict(count) | about_fields(problem)
    if count.by is not None:
        fields["by"] = {problem.plain(number): squares for number, squares in count.by.items()}
    return fields | {"seconds": round(count.seconds, 4), "cpu_seconds": round(count.cpu_seconds, 4)}


def _facts(problem: "Problem", count: "Count") -> dict[str, str]:
    bound = "" if count.complete else "at least "
    under = f"under {count.symmetries} of the 8 rotations and reflections".replace("8 of the 8", "the 8")
    facts = {
        "problem": str(problem),
        "squares": f"{bound}{count.squares:,}",
        "classes": f"{bound}{count.classes:,} ({under})",
        "strategy": count.strategy,
        "time": f"{duration(count.seconds)} (CPU {duration(count.cpu_seconds)})",
    }
    if count.reason:
        facts["reason"] = as_options(count.reason)
    if count.resumed:
        facts["resumed"] = f"{count.resumed:,} of {count.parts:,} parts came from the checkpoint"
    if not count.complete:
        extent = (
            f"with {count.parts_done:,} of {count.parts:,} parts done" if count.parts else "while planning"
        )
        facts["incomplete"] = f"{count.ended}, {extent}"
        if share := count.stats.get("share_tried"):
            facts["tried"] = f"{100 * share:.2g}% of the possible grids"
    if guess := count.projection:
        facts["projected"] = (
            f"about {guess.squares:.3g} squares (95% interval {guess.low:.3g} to {guess.high:.3g})"
        )
    if count.seconds_left is not None:
        facts["time left"] = f"about {duration(count.seconds_left)}"
    return facts


def _show_by(problem: "Problem", count: "Count", cell: "Cell | Literal['S']") -> None:
    what = "line sum" if cell == "S" else f"number at {cell[0] + 1},{cell[1] + 1}"
    headings = what, "squares" if count.complete else "squares, at least"
    rows = [(problem.spell(number), f"{squares:,}") for number, squares in (count.by or {}).items()]
    if not sys.stdout.isatty():
        print(
            *(f"{value:>{len(headings[0])}}  {squares:>17}" for value, squares in [headings, *rows]),
            "",
            sep="\n",
        )
        return
    from rich import box
    from rich.table import Column, Table

    table = Table(*(Column(heading, justify="right") for heading in headings), box=box.ROUNDED)
    for row in rows:
        table.add_row(*row)
    console().print(table)
