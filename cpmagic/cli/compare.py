"""`cpmagic compare`."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

from cpmagic.cli import DONE, INTERRUPTED, NO
from cpmagic.cli.common import console, json_option, note, print_json
from cpmagic.cli.options import problem_options
from cpmagic.support.errors import InputError, Interrupted

if TYPE_CHECKING:
    from rich.table import Table as RichTable

    from cpmagic.compare import Race
    from cpmagic.compare.tables import Table

_UNBOUNDED = 10_000  # columns: in a pipe no table needs folding


@click.command()
@click.argument("sources", metavar="PROBLEM...", nargs=-1, required=True)
@problem_options
@click.option(
    "--task", type=click.Choice(["solve", "count"]), help="Find one square (the default), or count."
)
@click.option(
    "--strategy",
    "strategies",
    multiple=True,
    metavar="NAME[:KEY=VALUES,...]",
    help="Repeatable. Sweep options as in sat:encoding=all,solver=glucose4,cadical195. Default: all but brute.",
)
@click.option("--seeds", type=int, metavar="N", help="Runs of each. Default: 3 to solve, 1 to count.")
@click.option("--seed", type=int, help="The first seed. Default: 0.")
@click.option(
    "--time-limit",
    type=float,
    metavar="SECONDS",
    help="For each run. Default: 60 with --strategy, else what ends the race in about a minute.",
)
@click.option("--memory-limit", type=float, metavar="MB", help="For each run. Default: 4096.")
@click.option("--jobs", "--workers", "jobs", type=int, metavar="N", help="Runs at a time. Default: 1.")
@click.option("-o", "--output", metavar="FILE", help="Save each run as it ends: .json, .csv or .md.")
@click.option("--plot", "picture", metavar="FILE", help="Draw the race as .png, .svg or .pdf.")
@click.option("--runs", "every_run", is_flag=True, help="Also show a row for each run.")
@click.option("--markdown", "as_markdown", is_flag=True, help="Print the tables as Markdown.")
@json_option
def command(
    sources: tuple[str, ...],
    overrides: dict[str, Any],
    output: str | None,
    picture: str | None,
    every_run: bool,
    as_markdown: bool,
    as_json: bool,
    **settings: Any,
) -> int:
    """Race strategies: each run in its own process, on one worker, with every answer cross-checked.

    A PROBLEM is an order, a range such as 3..8, a file or a folder. Results that -o saved
    as JSON or CSV can stand in its place, to be shown, converted or plotted again.
    """
    from cpmagic import compare
    from cpmagic.compare import storage
    from cpmagic.formats.squares import check_destination
    from cpmagic.support.plotting import plot_format

    if as_json and as_markdown:
        raise InputError("--json and --markdown cannot be combined")
    if picture:
        plot_format(picture)
        check_destination(picture)
    settings = {key: value for key, value in settings.items() if value not in (None, ())} | overrides
    interrupted = False
    if any(map(storage.is_saved_race, sources)):
        if len(sources) > 1 or settings:
            raise InputError("saved results are shown alone: give no other problem, nor options for a race")
        race = compare.load(sources[0])
        if output:
            compare.save(race, output)
    else:
        try:
            with _watching() as progress:
                race = compare.race(sources, output=output, progress=progress, **settings)
        except Interrupted as stop:
            race, interrupted = stop.result, True
    if as_json:
        print_json(storage.as_json(race))
    elif as_markdown:
        print(compare.markdown(race, every_run), end="")
    elif race.runs:
        _show(race, every_run)
    if as_json or as_markdown or not sys.stdout.isatty():
        for disagreement in race.disagreements:
            note(f"cpmagic: DISAGREEMENT on {disagreement}")
    if picture and race.runs:
        compare.plot(race, picture)
    return INTERRUPTED if interrupted else DONE if race.agree else NO


def _drawn(table: "Table") -> "RichTable":
    from rich import box
    from rich.table import Column, Table

    columns = (
        Column(heading, justify="left" if i < table.words else "right", overflow="fold")
        for i, heading in enumerate(table.headings)
    )
    drawn = Table(*columns, box=box.ROUNDED)
    for row in table.rows:
        drawn.add_row(*row, style="bold red" if row[0] == "!" else None)
    return drawn


def _show(race: "Race", every_run: bool) -> None:
    from rich.console import Console

    from cpmagic.compare.tables import heading, notes, tables

    screen = Console(
        markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else _UNBOUNDED
    )
    screen.print(heading(race), style="bold")
    for table in tables(race, every_run):
        screen.print(_drawn(table))
    for line in notes(race):
        screen.print(line, style="bold red" if line.startswith("DISAGREEMENT") else None)


@contextmanager
def _watching() -> Iterator[Callable[["Race"], None]]:
    """Yields a callback that keeps a live table on a terminal, and elsewhere writes a line a run."""
    from rich.console import Group
    from rich.live import Live

    from cpmagic.compare.tables import seconds_text, standings_table

    def line(race: "Race") -> str:
        if not race.runs:
            return f"Racing {race.planned} runs of up to {race.time_limit:g} s each, after warming up."
        run = race.runs[-1]
        what = f"{run.strategy} on {run.problem}, seed {run.seed}"
        return f"[{len(race.runs)}/{race.planned}] {what}: {run.status}, {seconds_text(run.seconds)}"

    if not sys.stderr.isatty():
        yield lambda race: note(line(race))
        return
    with Live(
        console=console(stderr=True), auto_refresh=False, transient=True, redirect_stdout=False
    ) as live:

        def draw(race: "Race") -> None:
            table = standings_table(race)
            live.update(Group(*[_drawn(table)] * bool(table.rows), line(race)), refresh=True)

        yield draw
