"""`cpmagic compare`."""

import itertools
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

import click

from cpmagic.cli import DONE, INTERRUPTED, NO
from cpmagic.cli.common import console, json_option, note, print_json
from cpmagic.cli.options import problem_options
from cpmagic.cli.tables import rendered
from cpmagic.support.errors import InputError, Interrupted
from cpmagic.support.files import check_destination
from cpmagic.support.wording import plural, seconds_text

if TYPE_CHECKING:
    from rich.table import Table as RichTable

    from cpmagic.compare import Race
    from cpmagic.compare.tables import Table

_STYLES = {"DISAGREEMENT": "bold red", "Warning:": "yellow"}  # of a note, by its first word


@click.command()
@click.argument("sources", metavar="PROBLEM...", nargs=-1, required=True)
@problem_options
@click.option("--minimize", metavar="EXPR", help="Race to the square with the least value of this.")
@click.option("--maximize", metavar="EXPR", help="Race to the square with the greatest value of this.")
@click.option(
    "--task", type=click.Choice(["solve", "count"]), help="Find one square (the default), or count."
)
@click.option(
    "--strategy",
    "strategies",
    multiple=True,
    metavar="[LABEL=]NAME[:KEY=VALUES,...]",
    help="Repeatable. Sweep options as in sat:encoding=all,solver=glucose4,cadical195. "
    "Default: all but brute and minizinc.",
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
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    help="Save each run as it ends: .json or .csv, which the next race resumes from, or .md or .tex.",
)
@click.option("--fresh", is_flag=True, help="Replace what the -o file holds.")
@click.option("--logs", metavar="FOLDER", help="Keep the solver's log of each run.")
@click.option("--plot", "picture", metavar="FILE", help="Draw the race as .png, .svg or .pdf.")
@click.option(
    "--plot-kind",
    type=click.Choice(["cactus", "scatter", "bars", "orders"]),
    help="Default: bars for one problem, orders for a range of orders, else cactus.",
)
@click.option("--runs", "every_run", is_flag=True, help="Also show a row for each run.")
@click.option("--markdown", "as_markdown", is_flag=True, help="Print the tables as Markdown.")
@json_option
def command(
    sources: tuple[str, ...],
    overrides: dict[str, Any],
    output: str | None,
    fresh: bool,
    picture: str | None,
    plot_kind: str | None,
    every_run: bool,
    as_markdown: bool,
    as_json: bool,
    **settings: Any,
) -> int:
    """Race strategies: each run in its own process, on one worker, with every answer cross-checked.

    A PROBLEM is an order, a range such as 3..8, a file or a folder. Results that -o saved as JSON or CSV
    can stand in place of the problems, to be merged, shown, converted or plotted again.
    """
    from cpmagic import compare
    from cpmagic.compare import entries
    from cpmagic.formats.folder import is_saved_race
    from cpmagic.support.plotting import plot_format

    if as_json and as_markdown:
        raise InputError("--json and --markdown cannot be combined")
    if plot_kind and not picture:
        raise InputError("--plot-kind needs --plot FILE")
    if picture:
        check_destination(picture, output, *entries.problem_sources(sources))
        plot_format(picture)
    settings = {key: value for key, value in settings.items() if value not in (None, ())} | overrides
    interrupted = False
    if any(map(is_saved_race, sources)):
        race = _reopened(sources, settings, output, fresh)
    else:
        try:
            with _watching() as progress:
                race = compare.race(sources, output=output, fresh=fresh, progress=progress, **settings)
        except Interrupted as stop:
            race, interrupted = stop.result, True
    try:
        if picture and race.runs:  # before any printing, which a closed pipe would end
            compare.plot(race, picture, plot_kind)
    finally:
        with suppress(BrokenPipeError):
            _print(race, every_run, as_markdown, as_json)
    return INTERRUPTED if interrupted else DONE if race.agree else NO


def _reopened(paths: tuple[str, ...], settings: dict[str, Any], output: str | None, fresh: bool) -> "Race":
    """Saved races as one, cut down to the strategies that are named, and saved again."""
    from cpmagic import compare
    from cpmagic.compare import resuming, storage
    from cpmagic.formats.folder import is_saved_race

    chosen = settings.pop("strategies", ())
    if settings or not all(map(is_saved_race, paths)):
        raise InputError(
            "saved results cannot go with problems, or with options for a race; "
            "to add runs to them, name the problems and give the file to -o"
        )
    if output:
        storage.check_output(output, *paths)
    race = compare.merge(map(compare.load, paths))
    if chosen:
        labels = ([text] if text in race.by_strategy else text.split(",") for text in chosen)
        race = race.only(*itertools.chain.from_iterable(labels))
    if output:
        with resuming.sole_use(output):
            if not fresh:
                resuming.check_nothing_lost(output, race)
            compare.save(race, output)
    return race


def _print(race: "Race", every_run: bool, as_markdown: bool, as_json: bool) -> None:
    from cpmagic.compare import markdown, notes, storage

    if as_json or as_markdown or not sys.stdout.isatty():  # then nobody may be reading the notes
        for warning in notes.warnings(race):
            note(f"cpmagic: warning: {warning}")
        for disagreement in race.disagreements:
            note(f"cpmagic: DISAGREEMENT on {disagreement}")
    if as_json:
        print_json(storage.as_json(race))
    elif as_markdown:
        print(markdown(race, every_run), end="")
    elif race.runs:
        print(_report(race, every_run), end="")


def _drawn(table: "Table") -> "RichTable":
    from rich import box
    from rich.table import Column, Table

    from cpmagic.compare.tables import DISPUTED

    columns = (
        Column(heading, justify="left" if i < table.words else "right", overflow="fold")
        for i, heading in enumerate(table.headings)
    )
    drawn = Table(*columns, box=box.ROUNDED)
    for row in table.rows:
        drawn.add_row(*row, style="bold red" if row[0] == DISPUTED else None)
    return drawn


def _report(race: "Race", every_run: bool) -> str:
    from rich.text import Text

    from cpmagic.compare.notes import notes
    from cpmagic.compare.tables import heading, tables

    parts: list[Text | RichTable] = [Text(heading(race), "bold")]
    for table in tables(race, every_run):
        if table.title:
            parts.append(Text(table.title))
        parts.append(_drawn(table))
    return rendered(*parts, *(Text(line, _STYLES.get(line.split()[0], "")) for line in notes(race)))


def _latest(race: "Race") -> str:
    if len(race.runs) > race.resumed:
        run = race.runs[-1]
        what = f"{run.strategy} on {run.problem}, seed {run.seed}"
        return f"[{len(race.runs)}/{race.planned}] {what}: {run.status}, {seconds_text(run.cpu_time)}"
    lines = [f"Took {plural(race.resumed, 'run')} from the saved race."] if race.resumed else []
    if left := race.planned - race.resumed:
        lines.append(f"Racing {plural(left, 'run')} of up to {race.time_limit:g} s, after warming up.")
    return " ".join(lines)


@contextmanager
def _watching() -> Iterator[Callable[["Race"], None]]:
    """Yields a callback that keeps a live table on a terminal, and elsewhere writes a line a run."""
    from rich.console import Group
    from rich.live import Live

    from cpmagic.compare.tables import standings_table

    if not sys.stderr.isatty():
        yield lambda race: note(_latest(race))
        return
    with Live(
        console=console(stderr=True), auto_refresh=False, transient=True, redirect_stdout=False
    ) as live:

        def draw(race: "Race") -> None:
            table = standings_table(race)
            live.update(Group(_drawn(table), _latest(race)) if table.rows else _latest(race), refresh=True)

        yield draw
