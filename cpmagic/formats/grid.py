"""A grid as people type, paste and save it."""

import math
import re
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cpmagic.formats import cells, margins
from cpmagic.formats.cells import BLANK, EMPTY, FRACTION, HUGE, LETTER, WORD
from cpmagic.formats.rows import Line, find_lines
from cpmagic.formats.table import Table, check_order, read_table, separators, with_one_row_each
from cpmagic.formats.titles import check_size
from cpmagic.numbers import Ints, Notation, plain_signs
from cpmagic.problem import Cell, Clues
from cpmagic.support.errors import InputError, LimitError
from cpmagic.support.limits import MAX_MAGNITUDE


@dataclass(frozen=True)
class Grid:
    """A square of numerators over `scale`, which mean something only where `filled`."""

    values: Ints
    scale: int = 1
    notation: Notation | None = None
    letters: dict[str, list[Cell]] = field(default_factory=dict)
    titles: tuple[Line, ...] = ()
    totals: frozenset[Fraction] = frozenset()
    marks_blanks: bool = False  # in some way, so that a 0 is a number
    notes: tuple[str, ...] = ()

    @property
    def filled(self) -> NDArray[np.bool_]:
        return self.values > FRACTION

    @property
    def title(self) -> str:
        return next((line.text.strip(cells.PADDING) for line in self.titles if cells.has_word(line.text)), "")

    def clues(self, zeros: bool) -> Clues:
        """The filled cells. A 0 is among them if `zeros`, or if the blanks are marked in another way."""
        where = np.flatnonzero(self.filled if zeros or self.marks_blanks else self.values != 0)
        return Clues(len(self.values), where, self.values.ravel()[where], self.scale, self.notation)


def read_grid(text: str, blank: object = None) -> Grid:
    """The one square grid in a text, in which `blank` is one more mark for a blank."""
    if blank is not None and _whole_mark(blank) is None:
        edge = r"[^\s,;|&\[\](){}\"']"
        text = re.sub(rf"(?<!{edge}){re.escape(str(blank).strip() or '.')}(?!{edge})", ".", text)
    lines, titles = find_lines(text)
    lines = with_one_row_each(lines)
    errors = []
    for separator in separators(lines):
        try:
            table = read_table(lines, separator)
            return _grid(replace(table, titles=(*titles, *table.titles)), blank)
        except InputError as error:
            errors.append(error)
    raise errors[0]


def _whole_mark(blank: object) -> int | None:
    number = cells.value(plain_signs(str(blank)))
    return number if number > FRACTION else None


def _grid(table: Table, blank: object) -> Grid:
    order = math.isqrt(table.values.size)
    one_line = len(table.lines) == 1 and order > 2 and order**2 == table.values.size
    if one_line:
        table = replace(
            table, notes=(f"Reading the one line of {order**2} cells as a square of order {order}.",)
        )
    table, announced = margins.without_labels(table)
    if (mark := _whole_mark(blank)) is not None:
        table = replace(table, values=np.where(table.values == mark * table.scale, BLANK, table.values))
    table, totals = margins.without_totals(table, announced)
    if not one_line:
        table = margins.without_empty_edges(table)
        order = len(table.lines)
    table.check_cells(WORD, HUGE)
    check_size(table.titles, order)
    if order == 1:
        _check_alone(table)
    values = table.values.reshape(order, order)
    letters: dict[str, list[Cell]] = {}
    places = np.argwhere(values == LETTER).tolist()
    for letter, (row, column) in zip(table.texts_where(table.values == LETTER), places, strict=True):
        letters.setdefault(letter, []).append((row, column))
    fractions = frozenset(Fraction(total, table.scale) for total in totals)
    marks_blanks = blank is not None or bool(values.min() <= LETTER)
    return Grid(
        values, table.scale, table.notation, letters, table.titles, fractions, marks_blanks, table.notes
    )


def _check_alone(table: Table) -> None:
    """One cell among lines that passed for titles is more likely a row of a grid with no spaces in it."""
    for line in table.titles:
        if table.values[0, 0] <= FRACTION or not cells.has_word(line.text):
            raise InputError(
                f"{line} is not a row of numbers; "
                "put spaces between cells and a dot for each blank, or start a title with #"
            )


def array_grid(array: NDArray[Any], blank: object = None) -> Grid:
    """The square in an array. NaN is a blank, and a float stands for the decimal that it prints as."""
    if array.dtype.kind not in "iufOU" or array.ndim != 2 or not array.size or len(array) != array.shape[1]:
        raise InputError(f"the array is {array.dtype.name} of shape {array.shape}, not one square of numbers")
    check_order(len(array))
    if array.dtype.kind in "OU" or (array.dtype.kind == "f" and np.nan_to_num(np.modf(array)[0]).any()):
        return read_grid("\n".join(",".join(map(str, row)) for row in array), blank)
    filled = ~np.isnan(array)
    numbers = np.where(filled, array, 0)
    limit = MAX_MAGNITUDE if array.dtype.kind != "f" else 2 ** (np.finfo(array.dtype).nmant + 1)
    if max(-numbers.min().item(), numbers.max().item()) > min(limit, MAX_MAGNITUDE):
        raise LimitError(
            f"a cell is past the limit of ±{min(limit, MAX_MAGNITUDE):.0e} for {array.dtype.name}"
        )
    values = numbers.astype(np.int64, copy=False)
    if (mark := _whole_mark(blank)) is not None:
        filled &= values != mark
    return Grid(np.where(filled, values, EMPTY), marks_blanks=blank is not None or not filled.all())
