"""The second stage of reading a grid: from lines to a rectangle of exact numbers, with the titles apart."""

import math
import re
from collections import Counter, deque
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cpmagic.formats import cells
from cpmagic.formats.cells import BLANK, EMPTY, FRACTION, HUGE, LETTER, LOOSE, SPACES, UNSURE, WORD
from cpmagic.formats.rows import Line
from cpmagic.numbers import Ints, Notation
from cpmagic.support.errors import InputError, LimitError, quoted
from cpmagic.support.limits import MAX_MAGNITUDE, MAX_ORDER
from cpmagic.support.wording import plural

TOTAL = r"(?i:totals?|sums?|summe|somme|suma|soma|Σ|∑)"  # the label of a row or column of totals

_SLACK = 10  # rows or columns that may yet turn out to be titles, labels or margins
_FAULTS = {
    WORD: "is neither a number nor a blank",
    HUGE: f"is past the limit of ±{MAX_MAGNITUDE:.0e}",
    UNSURE: "may have a decimal mark or a thousands separator; leave the mark out, or end a decimal with a 0",
}


class _Row(NamedTuple):
    line: Line
    values: Ints


@dataclass(frozen=True)
class Table:
    """Numerators over `scale`, and the codes of `cells`. `columns` says where each column is in the lines."""

    values: Ints
    lines: list[Line]
    columns: Ints
    separator: str
    titles: tuple[Line, ...] = ()
    scale: int = 1
    notation: Notation | None = None
    notes: tuple[str, ...] = ()  # for the user, on what was left out

    def texts(self, row: int) -> list[str]:
        """A row's cells as they are written."""
        written = cells.split(self.lines[row].text, self.separator)
        return [cells.bare(written[i]) if i < len(written) else "" for i in self.columns.tolist()]

    def texts_where(self, wanted: NDArray[np.bool_]) -> list[str]:
        """The wanted cells as they are written, in reading order."""
        rows = np.flatnonzero(wanted.any(1)).tolist()
        return [text for row in rows for text in np.array(self.texts(row), object)[wanted[row]]]

    def keep(self, rows: NDArray[np.bool_], columns: NDArray[np.bool_], *notes: str) -> "Table":
        lines = [line for line, kept in zip(self.lines, rows, strict=True) if kept]
        return replace(
            self,
            values=self.values[np.ix_(rows, columns)],
            lines=lines,
            columns=self.columns[columns],
            notes=self.notes + notes,
        )

    def turned(self) -> "Table":
        """The table given a half turn."""
        return replace(
            self, values=self.values[::-1, ::-1], lines=self.lines[::-1], columns=self.columns[::-1]
        )

    def shape(self) -> str:
        """The size, as messages say it."""
        first, last = self.lines[0].number, self.lines[-1].number
        span = f"lines {first} to {last} have" if first < last else f"line {first} has"
        return f"{span} {plural(len(self.lines), 'row')} of {plural(len(self.columns), 'cell')}"

    def check_cells(self, *faults: int) -> None:
        """Raises for the first cell with one of these codes."""
        found = np.logical_or.reduce([self.values == fault for fault in faults])
        if found.any():
            row, column = divmod(int(found.argmax()), len(self.columns))
            fault = int(self.values[row, column])
            place = f"line {self.lines[row].number}, column {self.columns[column] + 1}"
            error = LimitError if fault == HUGE else InputError
            raise error(f"{place}: {quoted(self.texts(row)[column])} {_FAULTS[fault]}")


def check_order(order: int) -> None:
    if order > MAX_ORDER:
        raise LimitError(f"the grid is past the limit of order {MAX_ORDER}")


def with_one_row_each(lines: list[Line]) -> list[Line]:
    """Splits a whole grid on one line, such as `8 1 6 / 3 5 7 / 4 9 2` or `8 1 6; 3 5 7; 4 9 2`."""
    check_order(len(lines) // 2 - _SLACK)
    several = (
        i for i, line in enumerate(lines) if re.search(r"\S[\s,;|]+\S", line.text) and cells.is_row(line.text)
    )
    at, another = next(several, None), next(several, None)
    if at is None or another is not None:
        return lines
    for pattern in (r"[\])] *,? *[\[(]", " / ", ";", r"\|", "/"):
        pieces = [piece for piece in re.split(pattern, lines[at].text) if piece.strip()]
        widths = [len(cells.split(piece, SPACES)) for piece in pieces]
        if len(pieces) > 1 and min(widths) > 1 and abs(len(pieces) - min(widths)) <= len(pieces) // 2:
            return [*lines[:at], *(Line(lines[at].number, piece) for piece in pieces), *lines[at + 1 :]]
    return lines


def separators(lines: list[Line]) -> list[str]:
    """The ways to split these lines, likeliest first."""
    rows_seen = [line.text[:1000] for line in lines[:100] if cells.is_row(line.text)]
    if not rows_seen:
        near = next((line for line in lines if re.search(r"\d", line.text)), None)
        raise InputError(
            f"the file holds no grid; {near} is not a row of numbers" if near else "the file holds no grid"
        )
    samples = [text for text in rows_seen if text.strip()] or rows_seen
    samples = [text for text in samples if len(text.split()) > 1 or re.search(r"[|&;\t,]", text)] or samples
    for separator in "|&;\t,":
        rows = [cells.split(sample, separator) for sample in samples if separator in sample]
        if 2 * len(rows) > len(samples) and 2 * _crowded_cells(rows) < len(rows):
            regular = len(rows) == len(samples) and len(set(map(len, rows))) == 1
            for_looks = separator == "\t" or len(rows) < len(samples)
            return [separator, SPACES] if for_looks and not regular else [separator]
    return [SPACES, LOOSE] if any(re.search(r"\d(,| \d+/)\d", sample) for sample in samples) else [SPACES]


def _crowded_cells(rows: list[list[str]]) -> int:
    """How many pieces of these rows hold several cells, which shows that they were split wrongly."""
    pieces = [piece.strip() for row in rows for piece in row if piece.strip()]
    crowded = [piece for piece in pieces if re.search(r"[\s,;]", piece) and cells.is_row(piece)]
    if len(crowded) == len(pieces) == len(rows) and all(
        re.fullmatch(r"\d+( \d+)+", piece) for piece in pieces
    ):
        return len(crowded)  # | 101 202 | is two cells in a frame, if every row is like it
    return sum(cells.value(piece) == WORD for piece in crowded)


def read_table(lines: list[Line], separator: str) -> Table:
    """The lines between the titles, which must all have as many cells."""
    rows = _read_rows(lines, separator)
    widths = Counter(
        len(row.values) for row in rows if (row.values != EMPTY).any() and cells.is_row(row.line.text)
    )
    width = max(widths, key=lambda w: (widths[w], w == len(rows), w), default=len(rows[-1].values))
    check_order(width - _SLACK)
    rows, titles = _without_titles(rows, width)
    if len(rows) > 2:
        rows = [
            _with_corner(rows[0], width, separator),
            *rows[1:-1],
            _as_totals(rows[-1], rows[-2], separator),
        ]
    values = np.full((len(rows), width), EMPTY)
    for target, row in zip(values, rows, strict=True):
        if len(row.values) == width:
            target[:] = row.values
        elif (row.values != EMPTY).any():
            _check_row(row, separator)
            hint = "; mark each blank with a dot" if len(row.values) < width and separator.isspace() else ""
            raise InputError(
                f"line {row.line.number} has {plural(len(row.values), 'cell')}, not {width}{hint}"
            )
    return _exact(Table(values, [row.line for row in rows], np.arange(width), separator, titles))


def _read_rows(lines: list[Line], separator: str) -> list[_Row]:
    if separator != "\t":
        lines = [line for line in lines if line.text.strip()]
    if not lines:
        raise InputError("the file holds no grid")
    if separator == "|":
        lines = _without_borders(lines)
    rows: list[_Row] = []
    for line in lines:
        rows.append(_Row(line, cells.read_row(line.text, separator)))
        if _SLACK < len(rows) < len(lines) - _SLACK and len(rows[-1].values) > 100:
            check_order(len(rows[-1].values) - _SLACK)
            _check_row(rows[-1], separator, start=1)  # a large file's fault should not wait for the rest
    return rows


def _check_row(row: _Row, separator: str, start: int = 0) -> None:
    Table(row.values[None, start:], [row.line], np.arange(start, len(row.values)), separator).check_cells(
        WORD, HUGE
    )


def _without_borders(lines: list[Line]) -> list[Line]:
    """Takes the outer bars off, unless the square needs the empty cells that they set apart."""
    barred = [line.text.strip() for line in lines if "|" in line.text]
    height = len(barred) - any(line.ruled for line in lines)  # less a header
    if any(text[0] + text[-1] != "||" for text in barred) or all(text.count("|") < height for text in barred):
        return lines
    return [line._replace(text=line.text.strip()[1:-1]) if "|" in line.text else line for line in lines]


def _without_titles(rows: list[_Row], width: int) -> tuple[list[_Row], tuple[Line, ...]]:
    """Sets apart the titles above and below: first the plain ones, then those that would be rows too many."""
    written = deque(i for i, row in enumerate(rows) if (row.values != EMPTY).any())
    start, end, titles = 0, len(rows), []

    def is_title(at: int, neighbour: int, if_spare: bool) -> bool:
        spare = if_spare and end - start > width
        inner = rows[written[neighbour]] if len(written) > 1 else None
        return bool(written) and end - start > 1 and _is_title(rows[written[at]], inner, width, spare)

    for if_spare in (False, True):
        while is_title(0, 1, if_spare):
            titles.append(written.popleft())
            start = titles[-1] + 1
        while is_title(-1, -2, if_spare):
            titles.append(written.pop())
            end = titles[-1]
    return rows[start:end] or rows[-1:], tuple(rows[i].line for i in sorted(titles))


def _is_title(row: _Row, neighbour: _Row | None, width: int, spare: bool) -> bool:
    """Whether a line at the edge is a title. If there is a row to `spare`, it may be one of a row's length."""
    text, used, fits = row.line.text, row.values[row.values != EMPTY], len(row.values) == width
    if len(used) == 1 and (not fits or cells.has_word(text)):
        return spare or used[0] != BLANK
    if WORD not in used:
        size = re.fullmatch(r"\s*(\d+) *[x×*, ] *\1[\s,;]*", text)
        return spare and bool(size) and (not fits or width == 2 or BLANK in used)
    if _has_labels(row, neighbour, width):
        return False
    mistyped_row = cells.is_row(text) and not cells.has_word(text) and "=" not in text
    return not fits or (spare and not mistyped_row)


def _has_labels(row: _Row, neighbour: _Row | None, width: int) -> bool:
    """Whether the words of a line are the table's own: a header, or the label of a row."""
    used = row.values[row.values != EMPTY]
    has_index = neighbour is not None and neighbour.values[0] == WORD and cells.is_row(neighbour.line.text)
    if (used == WORD).all():
        return has_index and len(used) >= width - 1 > 2
    is_totals = bool(re.match(rf"\W*{TOTAL}\b", row.line.text)) and len(used) > 3
    return WORD not in row.values[1:] and (is_totals or (has_index and len(row.values) == width))


def _with_corner(row: _Row, width: int, separator: str) -> _Row:
    """Gives a printed data frame's header the empty corner that it lacks."""
    if len(row.values) != width - 1 or separator != SPACES:
        return row
    counts_up = row.values[0] in (0, 1) and (np.diff(row.values) == 1).all()
    if not counts_up and not np.isin(row.values, (LETTER, WORD)).all():
        return row
    return _Row(row.line._replace(text=f'"" {row.line.text}'), np.r_[EMPTY, row.values])


def _as_totals(row: _Row, above: _Row, separator: str) -> _Row:
    """Fits a last row that repeats one total to the row above, whatever it has in the corners."""
    labelled, width = bool(re.match(rf"\W*{TOTAL}\b", row.line.text)), len(above.values)
    totals = row.values[1:] if labelled else row.values
    if len(totals) < 3 or totals[0] < UNSURE or (totals != totals[0]).any():
        return row
    if separator != SPACES:
        in_margin = labelled and above.values[0] == EMPTY and len(row.values) == width
        return _Row(row.line, np.r_[EMPTY, totals]) if in_margin else row
    total, *others = set(cells.split(row.line.text, SPACES)[-len(totals) :])
    continues_column = total == cells.split(above.line.text, SPACES)[-1] != "0"
    if (
        others
        or abs(len(totals) - width) > 1
        or above.values[0] == WORD
        or not (labelled or continues_column)
    ):
        return row
    return _Row(row.line._replace(text=" ".join([total] * width)), np.full(width, totals[0]))


def _exact(table: Table) -> Table:
    """Reads the cells that are not plainly whole, and puts every number over one scale."""
    values = table.values
    open_cells = (values == UNSURE) | (values == FRACTION)
    if not open_cells.any():
        return table
    texts, point = table.texts_where(open_cells), _decimal_mark(table)
    if point is None:
        table.check_cells(UNSURE)
    numbers = {text: cells.number(text, point) or Fraction(0) for text in texts}
    scale = 1
    for number in numbers.values():
        scale = math.lcm(scale, number.denominator)
        if scale > MAX_MAGNITUDE:
            raise LimitError(f"the fractions' common denominator is past the limit of {MAX_MAGNITUDE:.0e}")
    whole = values > FRACTION
    largest = max(
        abs(number) for number in (Fraction(int(np.abs(values[whole]).max(initial=0))), *numbers.values())
    )
    if scale * largest > MAX_MAGNITUDE:
        raise LimitError(f"over the common denominator {scale:,}, a cell {_FAULTS[HUGE]}")
    values[whole] *= scale
    numerators = {text: number.numerator * (scale // number.denominator) for text, number in numbers.items()}
    values[open_cells] = [numerators[text] for text in texts]
    return replace(table, scale=scale, notation=_notation(numbers) if scale > 1 else None)


def _decimal_mark(table: Table) -> str | None:
    """The mark that settles cells such as 1.000 and 1,250, if the whole table allows only one reading."""
    unsure = table.texts_where(table.values == UNSURE)
    if not unsure:
        return "."
    fractions = table.texts_where(table.values == FRACTION)
    shown = {mark for text in fractions for mark in re.findall(r"[.,](?=\d*$)", text)}
    if len(shown) == 1:
        return str(shown.pop())
    marks, alone = {text[-4] for text in unsure}, not (table.values > FRACTION).any()
    zeros = all(text.endswith("000") for text in unsure)
    if len(marks) == 1 and alone and (zeros or marks == {"."} or table.separator in (";", LOOSE)):
        return str(marks.pop())
    if table.separator == "," or (marks == {","} and table.separator != ";"):
        return None if zeros else "."
    return None


def _notation(numbers: dict[str, Fraction]) -> Notation:
    """That of the cells, with a float's exponent and noise left out."""
    return Notation.of(
        Notation(places=1).spell(number) if re.search(r"[eE]|[.,]\d{12}", text) else text
        for text, number in numbers.items()
        if number.denominator > 1
    )
