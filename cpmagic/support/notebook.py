"""Tables for a notebook, in HTML. All text is escaped."""

from collections.abc import Callable, Container, Mapping
from html import escape
from typing import Any

from numpy.typing import NDArray

_LARGEST_GRID = 40  # a browser is slow with more, and nobody reads it
_CELL = "border: 1px solid #888; padding: 0.3em 0.6em; text-align: right"


def facts_table(facts: Mapping[str, object]) -> str:
    """A row for each fact that has something to say."""
    rows = "".join(
        f'<tr><th>{escape(label)}</th><td style="text-align: left">{escape(str(value))}</td></tr>'
        for label, value in facts.items()
        if value is not None and value != ""
    )
    return f"<table>{rows}</table>"


def grid_table(square: NDArray[Any], spell: Callable[[Any], str], clues: Container[tuple[int, int]]) -> str:
    """A square with its clues in bold, or nothing if it is too large to read."""
    if len(square) > _LARGEST_GRID:
        return ""

    def cell(row: int, column: int) -> str:
        text = escape(spell(square[row, column]))
        return f'<td style="{_CELL}">{f"<b>{text}</b>" if (row, column) in clues else text}</td>'

    lines = range(len(square))
    rows = "".join(f"<tr>{''.join(cell(row, column) for column in lines)}</tr>" for row in lines)
    return f'<table style="border-collapse: collapse">{rows}</table>'
