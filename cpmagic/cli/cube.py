"""cpmagic cube: the Rubik's cube group, by breadth-first search."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate
from typing import TYPE_CHECKING, Any, NamedTuple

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
from cpmagic.cli.tables import rendered
from cpmagic.support.errors import InputError, Interrupted, LimitError
from cpmagic.support.files import check_destination
from cpmagic.support.plotting import plot_format

if TYPE_CHECKING:
    from rich.table import Table

    from cpmagic.cube.results import Doubling, Exploration, Level, OnProgress, Progress, Result, Solved

_LEVEL_HEADINGS = ("depth", "states", "growth", "total", "stored", "bytes", "time", "memory")

# What to say, and the exit code, when a search ends without its answer.
_UNFINISHED = {
    "effort": ("Stopped at the default effort; --depth or --time-limit searches further.", BAD_INPUT),
    "memory": ("Stopped: the next depth does not fit in the memory available.", BAD_INPUT),
    "time limit": ("Stopped at the time limit.", STOPPED),
    "interrupted": ("Interrupted.", INTERRUPTED),
}


_MOST_NODES_WALKED = 500_000
_LARGEST_SQUARE = 10  # beyond this, a sample sees only the top of the tree


class _SquareSearch(NamedTuple):
    """How many partial grids a cell-by-cell count of `problem` meets at each depth."""

    problem: str
    nodes: list[int]
    exact: bool


@click.command(help=COMMANDS["cube"])
@click.option(
    "--group", default="3x3x3", metavar="NAME", help="3x3x3 (default), 2x2x2, corners or positions."
)
@click.option("--moves", metavar="MOVES", help='The moves allowed, such as "U R". Default: every face.')
@click.option(
    "--metric", metavar="NAME", help="htm (default): any move of a face is one step. qtm: quarter turns."
)
@click.option(
    "--depth", type=int, metavar="N", help="How far to search; with --scramble, the longest solution."
)
@click.option("--doubling", type=int, metavar="ROUNDS", help="Sizes of a set that gains all products of two.")
@click.option("--scramble", metavar="MOVES", help="Give this element's order and a shortest solution.")
@click.option(
    "--square",
    metavar="PROBLEM",
    help="Beside each depth, the nodes of the search for these squares, such as 5.",
)
@click.option("--plot", metavar="FILE", help="Draw the growth: .png, .svg or .pdf.")
@time_limit_option
@workers_option
@json_option
def command(
    doubling: int | None,
    scramble: str | None,
    square: str | None,
    plot: str | None,
    as_json: bool,
    **options: Any,
) -> int:
    from cpmagic import cube

    if doubling is not None and (scramble is not None or options["depth"] is not None):
        raise InputError("--doubling sets its own depth, so it cannot go with --depth or --scramble")
    if doubling is not None and options.pop("metric") is not None:
        note("--doubling takes the moves as written, so --metric has no effect.")
    if plot is not None:
        if scramble is not None:
            raise InputError("--plot draws the growth of a search, so it cannot go with --scramble")
        check_destination(plot, square)
        plot_format(plot)
    if square is not None and (doubling is not None or scramble is not None):
        raise InputError(
            "--square goes beside a search's depths, so it cannot go with --doubling or --scramble"
        )
    contrast = None if square is None else _square_search(square)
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
        _show_exploration(result, contrast, as_json)
    if plot is not None and not isinstance(result, cube.Solved):
        cube.plot(result, plot, contrast and {f"nodes for {contrast.problem}": contrast.nodes})
    if result.ended != "finished":
        message, code = _UNFINISHED[result.ended]
        note(message)
        return code
    return NO if isinstance(result, cube.Solved) and result.solution is None else DONE


def _square_search(source: str) -> _SquareSearch:
    from cpmagic.analysis.plan import best_order
    from cpmagic.analysis.rivals import tree_along
    from cpmagic.analysis.symmetry import find_group
    from cpmagic.formats.load import load
    from cpmagic.search.finite import finite

    problem = load(source)
    if problem.order > _LARGEST_SQUARE:
        raise LimitError(f"--square stops at order {_LARGEST_SQUARE}")
    group = find_group(finite(problem), "full")
    order = best_order(group)
    tree = tree_along(group, order)
    if tree.nodes > _MOST_NODES_WALKED:
        two_figures = [round(float(f"{width:.2g}")) for width in tree.widths if width]
        return _SquareSearch(str(problem), two_figures, exact=False)
    depths = accumulate(order, lambda grids, _: tree.children(grids), initial=tree.root())
    return _SquareSearch(str(problem), [len(grids) for grids in depths], exact=True)


def _print_json(result: Result, *names: str, **more: object) -> None:
    names = ("group", "steps", "order", *names, "ended", "seconds")
    print_json({name: getattr(result, name) for name in names} | more)


def _print_heading(result: Result) -> None:
    print(f"Group: {result.group}\nSteps: {result.steps}\nOrder: {result.order:,}")


def _show_exploration(result: Exploration, square: _SquareSearch | None, as_json: bool) -> None:
    if as_json:
        more = {"square_nodes": square.nodes, "square_nodes_exact": square.exact} if square else {}
        _print_json(result, "depths", "stored", "stored_bytes", "complete", "seen", "share", **more)
        return
    _print_heading(result)
    headings, rows = list(_LEVEL_HEADINGS), _level_rows(result.levels)
    if square:
        headings.append("square's nodes")
        blanks = [""] * (len(_LEVEL_HEADINGS) - 1)
        rows += [[str(depth), *blanks] for depth in range(len(rows), len(square.nodes))]
        for row, nodes in zip(rows, square.nodes, strict=False):
            row.append(f"{nodes:,}" if nodes < 1e12 else f"{nodes:.1e}")
    _print_table(headings, rows)
    if not result.levels[-1].kept:
        print("The last depth was counted without being stored. In brackets is what it would take.")
    if square:
        print(f"Square: {square.problem}. Its search stores one grid at a time.")
        if not square.exact:
            print("Its nodes are estimated from a sample, which may die out before the last depth.")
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
    _print_table(("round", "set size", "of the group"), rows)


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


def _print_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print(rendered(_table(headings, rows)), end="")


def _level_rows(levels: Sequence[Level]) -> list[list[str]]:
    from cpmagic.cube.memory import in_units

    rows = []
    for level, total in zip(levels, accumulate(level.states for level in levels), strict=True):
        growth = "" if level.growth is None else f"{level.growth:.3f}"
        layer = [f"{level.stored:,}", in_units(level.stored_bytes)]
        if not level.kept:
            layer = [f"({text})" for text in layer]
        costs = [duration(level.seconds), in_units(level.memory)]
        rows.append([str(level.depth), f"{level.states:,}", growth, f"{total:,}", *layer, *costs])
    return rows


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
