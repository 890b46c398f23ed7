"""Wide tables as text."""

import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import RenderableType

_UNBOUNDED = 10_000  # columns


def rendered(*parts: "RenderableType") -> str:
    """Tables and lines as standard output should show them: fitted to a terminal, never folded in a pipe."""
    from rich.console import Console

    width = None if sys.stdout.isatty() else _UNBOUNDED
    screen = Console(markup=False, emoji=False, highlight=False, width=width)
    with screen.capture() as text:
        for part in parts:
            screen.print(part)
    return text.get()
