"""Options and output that every command shares, the cube's included."""

import json
import logging
import re
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

import click

from cpmagic.support.progress import Show
from cpmagic.support.progress import duration as duration

if TYPE_CHECKING:
    from rich.console import Console

F = TypeVar("F", bound=Callable[..., Any])

BAR_DELAY = 0.7  # seconds of work before a progress bar is worth drawing
_FIRST_LINE, _LONGEST_SILENCE = 10.0, 1800.0  # seconds before and between the lines of progress in a log

_OPTION_NAMES = {"givens": "given", "kinds": "kind"}


def stacked(*options: Callable[[F], F]) -> Callable[[F], F]:
    """Several click options as one decorator."""

    def decorate(function: F) -> F:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
seed_option = click.option("--seed", type=int, default=0, help="Seed for every random choice.")
time_limit_option = click.option("--time-limit", type=float, metavar="SECONDS", help="Stop after this long.")
workers_option = click.option("--workers", type=int, metavar="N", help="Cores to use. Default: all.")


@cache
def console(stderr: bool = False) -> "Console":
    """A rich console on which strings are plain text. Style with `rich.text.Text`, never markup."""
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def note(text: str) -> None:
    """A line for the user on standard error, above any progress bar. A full log must not end the work."""
    with suppress(OSError):
        print(text, file=sys.stderr, flush=True)


def as_options(message: str) -> str:
    """A message of the library, with its Python names turned into the command line's."""

    def option(match: re.Match[str]) -> str:
        name, value = match["name"], match["value"]
        if name is None:
            return match[0]
        if name.startswith("cpmagic."):
            return name.replace(".", " ")
        name = _OPTION_NAMES.get(name, name).replace("_", "-")
        if value == "False":
            return f"--no-{name}"
        return f"--{name}" if value in (None, "True") else f"--{name} " + value.strip("\"'")

    # The first alternative steps over users' text, which stands between double quotes.
    return re.sub(r'"[^"]*"|`(?P<name>[a-z_.]+)(?:=(?P<value>[^`]+))?`', option, message)


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(as_options(record.getMessage()))


# The library speaks only through this logger, so that nothing prints unless a command asks.
logging.getLogger("cpmagic").addHandler(_Notes())
logging.getLogger("cpmagic").setLevel(logging.INFO)
logging.getLogger("cpmagic").propagate = False


def json_text(fields: Mapping[str, Any]) -> str:
    return json.dumps(fields, default=lambda value: value.tolist())


def print_json(fields: Mapping[str, Any]) -> None:
    print(json_text(fields))


@contextmanager
def progress_bar(logged: bool = False) -> Iterator[Show]:
    """Yields `show(fraction done or None, text)`, which draws a bar on a terminal once work is long.

    A log has no bar. If `logged`, it gets the text as a line now and then.
    """
    start, line_due = time.monotonic(), _FIRST_LINE
    bar: Any = None

    def show(fraction: float | None, text: str) -> None:
        nonlocal bar, line_due
        seconds = time.monotonic() - start
        if logged and not sys.stderr.isatty() and seconds > line_due:
            note(text)
            line_due = seconds + min(2 * seconds, _LONGEST_SILENCE)
        if not sys.stderr.isatty() or seconds < BAR_DELAY:
            return
        if bar is None:
            from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

            columns = BarColumn(16), TaskProgressColumn(), TextColumn("{task.description}", markup=False)
            bar = Progress(*columns, console=console(stderr=True), transient=True, redirect_stdout=False)
            bar.add_task(text, total=None)
            bar.start()
        bar.update(
            bar.task_ids[0], description=text, total=None if fraction is None else 1, completed=fraction
        )

    try:
        yield show
    finally:
        if bar is not None:
            bar.stop()
