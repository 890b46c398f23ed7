"""cpmagic cube: the Rubik's cube group, by breadth-first search."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate
from typing import TYPE_CHECKING, Any

import click

from cpmagic.cli import BAD_INPUT, COMMANDS, DONE, INTERRUPTED, NO, STOPPED
from cpmagic.cli.common import (
    console,
    duration,
    json_option,
    note,
    print_json,
    time_limit_option,
    workers_option,
)
from cpmagic.support.errors import InputError, Interrupted
from cpmagic.support.plotting import plot_format

if TYPE_CHECKING:
    from rich.table import Table

    from cpmagic.cube.results import Doubling, Exploration, Level, OnProgress, Progress, Result, Solved

_LEVEL_HEADINGS = ("depth", "states", "growth", "total", "time", "memory")

# What to say, and the exit code, when a search ends without its answer.
_UNFINISHED = {
    "effort": ("Stopped at the default effort; --depth or --time-limit searches further.", BAD_INPUT),
    "memory": ("Stopped: the next depth does not fit in the memory available.", BAD_INPUT),
    "time limit": ("Stopped at the time limit.", STOPPED),
    "interrupted": ("Interrupted.", INTERRUPTED),
}


@click.command(help=COMMANDS["cube"])
@click.option(
    "--group", default="3x3x3", metavar="NAME", help="3x3x3 (default), 2x2x2, corners or positions."
)
@click.option("--moves", metavar="MOVES", help='The turns allowed, such as "U R". Default: every face.')
@click.option(
    "--metric", metavar="NAME", help="htm (default): any turn of a face is one step. qtm: quarter turns."
)
@click.option(
    "--depth", type=int, metavar="N", help="How far to search; with --scramble, the longest solution."
)
@click.option("--doubling", type=int, metavar="ROUNDS", help="Sizes of a set that gains all products of two.")
@click.option("--scramble", metavar="MOVES", help="Give this element's order and a shortest solution.")
@click.option("--plot", metavar="FILE", help="Draw the growth: .png, .svg or .pdf.")
@time_limit_option
@workers_option
@json_option
def command(
    doubling: int | None, scramble: str | None, plot: str | None, as_json: bool, **options: Any
) -> int:
    from cpmagic import cube

    if doubling is not None and (scramble is not None or options["depth"] is not None):
        raise InputError("--doubling sets its own depth, so it cannot go with --depth or --scramble")
    if doubling is not None and options.pop("metric") is not None:
        note("--doubling takes the moves as written, so --metric has no effect.")
    if plot is not None:
        if scramble is not None:
            raise InputError("--plot draws the growth of a search, so it cannot go with --scramble")
        plot_format(plot)
    options = {key: value for key, value in options.items() if value is not None}

    result: Exploration | Doubling | Solved
    try:
        with _live_table() as progress:
            if doubling is not None:
                result = cube.doubling(doubling, progress=progress, **options)
            elif scramble is not None:
                result = cube.solve(scramble, progress=progress, **options)
            else:
                result = cube.explore(progress=progress, **options)
    except Interrupted as interruption:
        result = interruption.result

    if isinstance(result, cube.Solved):
        _show_solved(result, as_json)
    elif isinstance(result, cube.Doubling):
        _show_doubling(result, as_json)
    else:
        _show_exploration(result, as_json)
    if plot is not None and not isinstance(result, cube.Solved):
        cube.plot(result, plot)
    if result.ended != "finished":
        message, code = _UNFINISHED[result.ended]
        note(message)
        return code
    return NO if isinstance(result, cube.Solved) and result.solution is None else DONE


def _print_json(result: Result, *fields: str) -> None:
    print_json(
        {name: getattr(result, name) for name in ("group", "steps", "order", *fields, "ended", "seconds")}
    )


def _print_heading(result: Result) -> None:
    print(f"Group: {result.group}\nSteps: {result.steps}\nOrder: {result.order:,}")


def _show_exploration(result: Exploration, as_json: bool) -> None:
    if as_json:
        _print_json(result, "depths", "complete", "seen", "share")
        return
    _print_heading(result)
    console().print(_table(_LEVEL_HEADINGS, _level_rows(result.levels)))
    if result.complete:
        print(f"Seen: the whole group. Its diameter is {len(result.depths) - 1}.")
    else:
        print(f"Seen: {result.seen:,} states, {_share(result.seen, result.order)} of the group.")


def _show_doubling(result: Doubling, as_json: bool) -> None:
    if as_json:
        _print_json(result, "rounds")
        return
    _print_heading(result)
    rows = [(str(done), f"{size:,}", _share(size, result.order)) for done, size in enumerate(result.rounds)]
    console().print(_table(("round", "set size", "of the group"), rows))


def _show_solved(result: Solved, as_json: bool) -> None:
    if as_json:
        _print_json(result, "element_order", "solution", "length", "at_least")
        return
    _print_heading(result)
    print(f"Order of the scramble: {result.element_order:,}")
    if result.solution is not None:
        print(f"Shortest solution (length {result.length}): {result.solution or 'it is solved already'}")
    elif result.at_least is None:
        print("No solution: these steps cannot reach that state.")
    else:
        print(f"No solution is shorter than {result.at_least} steps.")


def _share(states: int, order: int) -> str:
    """A part that is short of the whole never rounds up to 100%."""
    if states * 10_000 < order:
        return f"1 in {order / states:.3g}"
    return f"{states * 10_000 // order / 100:.2f}%"


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> Table:
    from rich import box
    from rich.table import Column, Table

    columns = [Column(heading, justify="right", overflow="fold") for heading in headings]
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in rows:
        table.add_row(*row)
    return table


def _level_rows(levels: Sequence[Level]) -> list[tuple[str, ...]]:
    from cpmagic.cube.memory import in_units

    return [
        (
            str(level.depth),
            f"{level.states:,}",
            "" if level.growth is None else f"{level.growth:.3f}",
            f"{total:,}",
            duration(level.seconds),
            in_units(level.memory),
        )
        for level, total in zip(levels, accumulate(level.states for level in levels), strict=True)
    ]


@contextmanager
def _live_table() -> Iterator[OnProgress | None]:
    """On a terminal, the finished depths above a bar for the one under way. The answer replaces them."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Group
    from rich.live import Live
    from rich.progress_bar import ProgressBar
    from rich.table import Table

    def show(progress: Progress) -> None:
        bar = Table.grid(padding=(0, 1))
        bar.add_row(ProgressBar(1, progress.fraction, width=24), f"{progress.fraction:4.0%}", progress.task)
        rows_that_fit = max(1, live.console.height - 4)
        live.update(Group(_table(_LEVEL_HEADINGS, _level_rows(progress.levels)[-rows_that_fit:]), bar))

    with Live(console=console(stderr=True), transient=True, redirect_stdout=False) as live:
        yield show
