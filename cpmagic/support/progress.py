"""Telling a person how long work has taken, and how far it is."""

import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from cpmagic.support.errors import InputError, quoted

Show = Callable[[float | None, str], None]  # takes the fraction done, if it is known, and a text

_BAR_WIDTH = 16
_REDRAW_SECONDS = 0.25


def duration(seconds: float) -> str:
    """A time in the unit that a person would choose."""
    for unit, size, start in (
        ("years", 31_557_600, 2),
        ("days", 86_400, 2),
        ("h", 3600, 1.5),
        ("min", 60, 2),
    ):
        if seconds >= size * start:
            amount = seconds / size
            return f"{amount:,.1f} {unit}" if amount < 1e6 else f"{amount:.1e} {unit}"
    return f"{seconds:.2f} s" if seconds < 10 else f"{seconds:.0f} s"


def check_progress(progress: object) -> None:
    if not (isinstance(progress, bool | None) or callable(progress)):
        raise InputError(f"`progress` must be True or a function, not {quoted(progress)}")


@contextmanager
def text_bar() -> Iterator[Show]:
    """What `progress=True` draws on standard error. A carriage return is all that it needs of a notebook."""
    columns = shutil.get_terminal_size().columns - 1 if sys.stderr.isatty() else None
    line, due = "", 0.0

    def show(fraction: float | None, text: str) -> None:
        nonlocal line, due
        if fraction is not None:
            text = f"[{'#' * int(fraction * _BAR_WIDTH):<{_BAR_WIDTH}}] {int(100 * fraction):3}% {text}"
        line = text.ljust(len(line))[:columns]
        if time.monotonic() >= due:
            due = time.monotonic() + _REDRAW_SECONDS
            print(f"\r{line}", end="", file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        if line:
            print(f"\r{line}", file=sys.stderr, flush=True)
