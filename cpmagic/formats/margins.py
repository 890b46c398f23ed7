"""The third stage of reading a grid: from a table to the square within its labels, totals and empty edges."""

import re
import string
from collections import Counter

import numpy as np
from numpy.typing import NDArray

from cpmagic.formats import cells
from cpmagic.formats.cells import BLANK, EMPTY, FRACTION, HUGE, LETTER, WORD
from cpmagic.formats.rows import Line
from cpmagic.formats.table import TOTAL, Table, check_order
from cpmagic.numbers import Ints
from cpmagic.support.errors import InputError

Mask = NDArray[np.bool_]
Label = float | str

_ADVICE = "mark blanks with a dot"
_TOTALS = "totals"
_ALPHABETS = (string.ascii_lowercase, "абвгдежзик")


def without_labels(table: Table) -> tuple[Table, bool]:
    """The table less its header and its column of labels, and whether they announce totals."""
    used = table.values != EMPTY
    keep_rows, keep_columns = used.any(1), used.any(0)
    rows, columns = np.flatnonzero(keep_rows), np.flatnonzero(keep_columns)
    if len(rows) < 2 or len(columns) < 2:
        return table, False
    (height, width), top, left = used.shape, rows[0], columns[0]
    header = _edge(table, rows[:1].repeat(len(columns)), columns)
    index = _edge(table, rows, columns[:1].repeat(len(rows)))
    across, down = _labels(header[1:]), _labels(index[1:]) or _ranks(index[1:])
    if across and down and _is_corner(table.values[top:, left:], min(across, down)):
        labels = f"line {table.lines[top].number} and the first column"
        keep_rows[top] = keep_columns[left] = False
    elif _is_chessboard(table, rows, columns, index):
        labels = f"line {table.lines[rows[-1]].number} and the first column"
        keep_rows[rows[-1]] = keep_columns[left] = False
    elif _heads(header, height - top - 1, height == width):
        labels, keep_rows = f"line {table.lines[top].number}", np.arange(height) > top
    elif _heads(index, width - left - 1, height == width):
        labels, keep_columns = "the first column", np.arange(width) > left
    else:
        return table, False
    announced = _TOTALS in (header[-1], index[-1])
    return table.keep(keep_rows, keep_columns, f"Reading {labels} as labels."), announced


def _edge(table: Table, rows: Ints, columns: Ints) -> list[Label]:
    """Some cells as possible labels: a letter itself, a whole number itself, or a code."""
    labels: list[Label] = []
    for row, column, value in zip(rows, columns, table.values[rows, columns].tolist(), strict=True):
        if value > FRACTION:
            labels.append(value / table.scale)
        elif value == LETTER and len(labels) <= len(_ALPHABETS[0]):
            labels.append(table.texts(row)[column].lower())
        else:
            labels.append(value)
    if labels[-1] in (WORD, "σ") and re.fullmatch(rf"{TOTAL}\W*", table.texts(rows[-1])[columns[-1]]):
        labels[-1] = _TOTALS
    return labels


def _labels(edge: list[Label]) -> int:
    """How many rows or columns these cells label, as words, 1 2 3 or a b c. The last may head the totals."""
    labels = edge[:-1] if edge[-1] in (EMPTY, _TOTALS) else edge
    count = len(labels)
    series = [[WORD] * count, range(count), range(1, count + 1), *(letters[:count] for letters in _ALPHABETS)]
    return count if count > 1 and any(labels == list(each) for each in series) else 0


def _ranks(edge: list[Label]) -> int:
    """How many rows these cells label by counting down to 1, as on a chessboard."""
    return len(edge) if len(edge) > 2 and edge == list(range(len(edge), 0, -1)) else 0


def _is_chessboard(table: Table, rows: Ints, columns: Ints, index: list[Label]) -> bool:
    """Whether the first column counts down to an empty corner, where a row of labels begins."""
    order = _ranks(index[:-1])
    if not order or index[-1] != EMPTY:
        return False
    footer = _edge(table, rows[-1:].repeat(len(columns)), columns)
    return _labels(footer[1:]) == order


def _is_corner(values: Ints, order: int) -> bool:
    """Whether the first cell can stand between a header and a column of labels."""
    if values[0, 0] == 0:
        return order > 2 and int(np.count_nonzero(values == 0)) > order + 1  # zeros are its blanks
    return values[0, 0] in (EMPTY, WORD) or (values[0, 0] in (BLANK, LETTER) and order > 2)


def _heads(edge: list[Label], beneath: int, square: bool) -> bool:
    """Whether a row is a header. In a table that is square already, a short one is more likely clues."""
    labels = _labels(edge)
    return 0 < labels <= beneath and (not square or (labels > 2 and edge[-1] != EMPTY))


def without_totals(table: Table, announced: bool) -> tuple[Table, set[int]]:
    """The table less the totals after its lines, or else before them, and those totals."""
    inner, totals = _without_last_totals(table, announced)
    if inner is not table:
        return inner, totals
    inner, totals = _without_last_totals(table.turned(), announced=False)
    return inner.turned(), totals


def _without_last_totals(table: Table, announced: bool) -> tuple[Table, set[int]]:
    used = table.values != EMPTY
    rows, columns = np.flatnonzero(used.any(1)), np.flatnonzero(used.any(0))
    is_one_line = min(len(rows), len(columns)) == 1 and len(used) == used.shape[1]
    if max(len(rows), len(columns)) < 3 or is_one_line:
        return table, set()
    height, width = table.values.shape
    bottom, right = rows[-1], columns[-1]
    keep_rows, keep_columns = used.any(1), used.any(0)
    box = table.values[np.ix_(rows, columns)] if not used.all() else table.values
    inner, both = box[:-1, :-1], np.r_[box[:-1, -1], box[-1, :-1]]

    def are_totals(lines: list[Ints], totals: Ints, order: int) -> bool:
        return order > 2 and (announced or _are_totals(lines, totals, order))

    if len(rows) == len(columns) and are_totals([*inner, *inner.T], both, len(inner)):
        totals = both
        keep_rows[bottom] = keep_columns[right] = False
    elif len(rows) <= right and are_totals(list(box[:, :-1]), box[:, -1], len(rows)):
        totals, keep_columns = box[:, -1], np.arange(width) < right
    elif len(columns) <= bottom and are_totals(list(box[:-1].T), box[-1], len(columns)):
        totals, keep_rows = box[-1], np.arange(height) < bottom
    else:
        return table, set()
    note = "Reading the numbers in the margin as totals, not as cells."
    return table.keep(keep_rows, keep_columns, note), set(totals[totals > FRACTION].tolist())


def _are_totals(lines: list[Ints], totals: Ints, order: int) -> bool:
    """Whether each line has after it either its own sum, or a total that the lines share."""
    written = Counter(totals[totals > FRACTION].tolist())
    shared, times = written.most_common(1)[0] if written else (EMPTY, 0)
    sums = []
    for line, total in zip(lines, totals.tolist(), strict=True):
        sums.append(sum(line.tolist()) if len(line) == order and (line > FRACTION).all() else None)
        is_shared = total == shared and times >= order
        is_left_open = total <= BLANK and times > order
        if total != sums[-1] and not is_shared and not is_left_open:
            return False
    # Equal numbers may also be cells of a square with repeats, or marks for blanks.
    inside = np.concatenate(lines[:order])
    if np.count_nonzero(inside == shared) > 1 or (shared != 0 and order * shared in sums):
        return False
    return shared != 0 or 0 in sums or bool((inside < LETTER).any())


def without_empty_edges(table: Table) -> Table:
    """The square that is left when spare empty rows or columns are cut away."""
    table = _without_offset(table)
    height, width = table.values.shape
    check_order(min(height, width))
    if height == width:
        return table
    lengthwise, which = (table.values, "rows") if height > width else (table.values.T, "columns")
    empty, spare = (lengthwise == EMPTY).all(1), abs(height - width)
    at_edges = empty.argmin() + empty[::-1].argmin() >= spare or empty.all()
    if empty.sum() < spare or not (at_edges or height > width):
        table.check_cells(WORD, HUGE)
        raise InputError(f"{table.shape()}, but a square has as many rows as columns")
    kept = _kept(empty, spare)
    if height == width + 1 and table.lines[0].ruled and empty[0]:  # Markdown cannot do without a header
        return table.keep(np.arange(height) > 0, np.ones(width, bool))
    if kept is None or (empty[kept][[0, -1]].any() and (lengthwise[:, [0, -1]] == EMPTY).all(0).any()):
        raise InputError(f"{table.shape()}, and it is unclear which empty {which} are spare; {_ADVICE}")
    if not at_edges and table.values[0, 0] != EMPTY and (table.values[0, 1:] == EMPTY).all():
        raise InputError(f"{table.shape()}; if line {table.lines[0].number} is a title, start it with #")
    if _may_be_larger(table):
        lost = "column" if height > width else "row"
        raise InputError(
            f"{table.shape()}: either a {lost} is missing, or the empty {which} are spare; {_ADVICE}"
        )
    note = f"Reading a square of order {min(height, width)} without the spare empty {which}: {table.shape()}."
    everything = np.ones(min(height, width), bool)
    return table.keep(kept, everything, note) if height > width else table.keep(everything, kept, note)


def _without_offset(table: Table) -> Table:
    """Cuts away empty rows and columns together, where the rest shows that they are not blanks."""
    used = table.values != EMPTY
    rows, columns = used.any(1), used.any(0)
    framed = table.notes or table.separator == "|"  # by labels, totals or bars
    if framed or rows.all() or columns.all() or not used.any():
        return table
    inner = table.values[np.ix_(rows, columns)]
    order = len(inner)
    solid = (
        np.ptp(np.flatnonzero(rows)) == np.ptp(np.flatnonzero(columns)) == order - 1 and EMPTY not in inner
    )
    ring = not (rows[0] or rows[-1] or columns[0] or columns[-1])  # the border of a concentric puzzle
    rows_agree = (inner > FRACTION).all() and len(set(inner.sum(1).tolist())) == 1
    if solid and order == inner.shape[1] > 2 and (BLANK in inner or (rows_agree and not ring)):
        return table.keep(rows, columns, f"Reading a square of order {order} without its empty margins.")
    under_title = any(title.number < table.lines[0].number for title in table.titles)
    indented = not rows[0] and not columns[0] and rows[-1] and columns[-1]
    if under_title and indented and len(rows) == len(columns) > 3:
        raise InputError(
            f"{table.shape()}, and the empty first row and column may be a margin or blanks; {_ADVICE}"
        )
    return table


def _kept(empty: Mask, spare: int) -> Mask | None:
    """Which rows stay when `spare` empty ones go, edges first; None if there is a choice."""
    before, after = int(empty.argmin()), int(empty[::-1].argmin())
    where = np.flatnonzero(empty)
    if len(where) == spare or where[-1] - where[0] == len(where) - 1:
        gone = where[:spare]
    elif before + after == spare:
        gone = np.r_[where[:before], where[len(where) - after :]]
    elif before + after > spare and not (before and after):
        gone = where[:spare] if before else where[-spare:]
    else:
        return None
    return np.isin(np.arange(len(empty)), gone, invert=True)


def _may_be_larger(table: Table) -> bool:
    """Whether a table with spare empty rows or columns shows a sign of being a square of its longer side."""
    height, width = table.values.shape
    numbers = table.values[table.values > FRACTION]
    needs_more_numbers = (
        len(numbers) < min(height, width) ** 2 < numbers.max(initial=0) <= max(height, width) ** 2
    )
    if height > width:  # only a sheet, or text with tabs, loses an empty last column
        return bool(needs_more_numbers) and table.separator == "\t"
    has_empty_lines = table.lines[-1].number - table.lines[0].number + 1 == width and height > 2
    return (
        bool(needs_more_numbers) or has_empty_lines or any(_may_be_row(line, table) for line in table.titles)
    )


def _may_be_row(title: Line, table: Table) -> bool:
    if title.number > table.lines[-1].number and title.text.count(table.separator) == len(table.columns) - 1:
        return True
    text = title.text.rstrip(cells.PADDING)
    if cells.has_word(text) and table.separator not in text:
        return False
    return len(cells.split(text, table.separator)) > 2 or (cells.is_row(text) and not text.isdecimal())
