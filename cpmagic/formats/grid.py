"""A grid as people type, paste and save it.

`rows` finds the lines and `cells` reads each. Here they are fitted into a square. Whatever is left
out on the way (titles, labels, margins) is left out only if the square needs that.
"""

import io
import logging
import math
import re
from collections import Counter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cpmagic.formats import cells
from cpmagic.formats.cells import BLANK, EMPTY, FRACTION, HUGE, SPACES, UNSURE, WORD
from cpmagic.formats.rows import Line, find_lines, is_mistyped_row, is_row, is_wordy, tidy, unpacked
from cpmagic.numbers import Ints
from cpmagic.support.errors import InputError, LimitError, quoted
from cpmagic.support.limits import MAX_MAGNITUDE, MAX_ORDER

NPY_MAGIC = b"\x93NUMPY"

_SLACK = 10  # rows or columns that may yet turn out to be captions, labels or margins
_FAULTS = {
    WORD: "is neither a number nor a blank",
    FRACTION: "is not a whole number",
    HUGE: f"is past the limit of ±{MAX_MAGNITUDE:.0e}",
    UNSURE: "may have a decimal mark or a thousands separator; write it with neither",
}

log = logging.getLogger("cpmagic")


class Grid(NamedTuple):
    """A square of numbers, which mean something only where `filled`."""

    values: Ints
    filled: NDArray[np.bool_]
    title: str = ""


class _Row(NamedTuple):
    line: Line
    values: Ints


def read_npy(data: bytes) -> Grid:
    """The square in a NumPy file. NaN is a blank."""
    try:
        array = np.load(io.BytesIO(data), allow_pickle=False)
        array = cells.from_floats(array) if array.dtype.kind == "f" else array
    except Exception as error:  # a damaged header fails in NumPy, tokenize or ast, each in its own way
        raise InputError(f"cannot read the array: {quoted(error, 100)}") from None
    array = array[0] if array.ndim == 3 and len(array) == 1 else array
    if array.dtype.kind not in "iu" or array.ndim != 2 or not array.size or len(array) != array.shape[1]:
        raise InputError(f"the array is {array.dtype.name} of shape {array.shape}, not one square of numbers")
    _check_order(len(array))
    filled = array != EMPTY
    if max(-int(array.min(initial=0, where=filled)), int(array.max())) > MAX_MAGNITUDE:
        raise LimitError(f"a cell {_FAULTS[HUGE]}")
    return Grid(array.astype(np.int64, copy=False), filled)


def read_grid(text: str) -> Grid:
    """The one square grid in a text. Anything that could be read in two ways is an error."""
    lines = find_lines(unpacked(tidy(text)))
    likely = [i for i, line in enumerate(lines) if is_row(line.text)]
    written = [lines[i] for i in likely if lines[i].text.strip()] or [lines[i] for i in likely]
    if not written:
        near = next((line for line in lines if re.search(r"\d", line.text)), None)
        seen = f"; line {near.number}, {quoted(near.text)}, is not a row of numbers" if near else ""
        raise InputError(f"the file holds no grid{seen}")
    _check_order(len(written) - _SLACK)
    title = lines[0].text.strip(" \t,;|\"'") if likely[0] else ""
    start, end = likely[0], likely[-1] + 1
    if end - start == 1:
        body = written = _rows_of_one_line(lines[start])
    else:
        start -= start > 0 and is_mistyped_row(lines[start - 1].text)
        end += end < len(lines) and is_mistyped_row(lines[end].text)
        body = lines[start:end]
    errors = []
    for separator in _separators(written):
        try:
            values = _square(body, separator)
        except InputError as error:
            errors.append(error)
        else:
            _check_left_out(lines, likely[0], likely[-1], len(values))
            return Grid(values, values > UNSURE, title)
    raise errors[0]


def _check_left_out(lines: list[Line], first: int, last: int, order: int) -> None:
    """Raises if what passed for a title may be a row of a larger grid. Rows run from `first` to `last`."""

    def split(line: Line) -> list[str]:
        return [cells.bare(cell) for cell in cells.split(line.text, SPACES)]

    def is_header(line: Line) -> bool:
        return line.ruled or not split(line)[0] or split(lines[first])[0] in ("0", "1")

    if order == 1:
        lone = min(lines[first : last + 1], key=lambda line: (is_wordy(line.text), not line.text.strip()))
        doubtful = [
            line
            for line in lines
            if line is not lone and line.text.strip(" \t,;|")
            if not is_wordy(line.text) or len(line.text.strip()) == len(lone.text.strip())
        ]
    else:
        above = [line for line in lines[:first][-1:] if not is_header(line)]
        doubtful = [
            line
            for line in above + lines[last + 1 : last + 2]
            if not is_wordy(line.text) and not re.search("[=:]", line.text)
            if len(split(line)) == len(split(lines[first])) > order
        ]
    for line in doubtful[:1]:
        raise InputError(
            f"line {line.number}, {quoted(line.text.strip())}, is not a row of numbers; "
            "put spaces between cells and a dot for each blank, or start a title with #"
        )


def _check_order(order: int) -> None:
    if order > MAX_ORDER:
        raise LimitError(f"the grid is past the limit of order {MAX_ORDER}")


def _rows_of_one_line(line: Line) -> list[Line]:
    """Rows such as `8 1 6 / 3 5 7 / 4 9 2`, or `8 1 6; 3 5 7; 4 9 2`."""
    for pattern in (r"[\])] *,? *[\[(]", "/", ";", r"\|"):
        pieces = [piece for piece in re.split(pattern, line.text) if piece.strip()]
        if len(pieces) > 1 and all(len(cells.split(piece, SPACES)) > 1 for piece in pieces):
            return [Line(line.number, piece) for piece in pieces]
    return [line]


def _separators(lines: list[Line]) -> list[str]:
    """The ways to split these lines, likeliest first."""
    samples = [line.text[:1000] for line in lines[:50]]
    for separator in "|&;\t,":
        rows = [cells.split(sample, separator) for sample in samples if separator in sample]
        pieces = [piece.strip() for row in rows for piece in row if piece.strip()]
        crowded = [piece for piece in pieces if re.search(r"[\s,;]", piece) and is_row(piece)]
        if len(crowded) < len(pieces) or len(pieces) > len(rows):  # 1 250 is one number, unless alone
            crowded = [piece for piece in crowded if cells.value(piece) == WORD]
        if 2 * len(rows) > len(samples) and 2 * len(crowded) < len(rows):
            regular = len(rows) == len(samples) and len(set(map(len, rows))) == 1
            for_looks = separator == "\t" or len(rows) < len(samples)
            return [separator, SPACES] if for_looks and not regular else [separator]
    return [SPACES]


def _square(lines: list[Line], separator: str) -> Ints:
    rows = _read_rows(lines, separator)
    if len(rows) == 1 and (order := math.isqrt(len(rows[0].values))) > 2 and order**2 == len(rows[0].values):
        log.info("Reading the one line of %d cells as a square of order %d.", order**2, order)
        return _checked(rows, rows[0].values[None], 0, separator).reshape(order, order)
    widths = Counter(len(row.values) for row in rows if (row.values != EMPTY).any())
    width = max(widths, key=lambda w: (widths[w], w == len(rows), w), default=len(rows[0].values))
    _check_order(width - _SLACK)
    rows = _without_captions(rows, width)
    table = _table(rows, width, separator)
    left = 0
    if separator == "|" and width > len(rows) and (table[:, [0, -1]] == EMPTY).all():
        table, left = table[:, 1:-1], 1
    top, labelled = _labels(table, rows[0].line)
    table = _checked(rows[top:], table[top:, labelled:], left + labelled, separator)
    return _without_margins(table, rows[top:])


def _read_rows(lines: list[Line], separator: str) -> list[_Row]:
    if separator != "\t":
        lines = [line for line in lines if line.text.strip()]
    if not lines:
        raise InputError("the file holds no grid")
    rows: list[_Row] = []
    for line in lines:
        rows.append(_Row(line, cells.read_row(line.text, separator)))
        if len(rows) > 10 and len(rows[-1].values) > 100:  # a large file's fault should not wait for the rest
            _check_order(len(rows[-1].values) - _SLACK)
            _checked(rows[-1:], rows[-1].values[None, 1:], 1, separator, settle=False)
    return rows


def _without_captions(rows: list[_Row], width: int) -> list[_Row]:
    """Drops the lines above and below that have numbers but are no rows, such as `Puzzle 3 - 1514`."""

    def caption(row: _Row, above: bool) -> bool:
        used = row.values[row.values != EMPTY]
        if len(row.values) == width:
            if WORD in used and is_row(row.line.text) and not is_wordy(row.line.text):
                return False  # a row with a typo
            return len(rows) > width and (WORD in used or (above and _is_size(row.line.text, width)))
        alone = above and len(rows) > width and (len(used) == 1 or _is_size(row.line.text, width))
        return alone or (WORD in used and (len(rows) > width or abs(len(row.values) - width) > 1))

    rows = list(rows)
    while len(rows) > 1 and caption(rows[0], above=True):
        del rows[0]
    while len(rows) > 1 and caption(rows[-1], above=False):
        del rows[-1]
    if len(rows) == width and len(rows[0].values) == width - 1 and _counts_up(rows[0].values):
        first = np.array([row.values[0] for row in rows[1:]])
        if _counts_up(first):  # a printed data frame, whose header has no corner
            rows[0] = _Row(rows[0].line, np.r_[EMPTY, rows[0].values])
    return rows


def _is_size(text: str, order: int) -> bool:
    return bool(re.fullmatch(rf"\s*{order}\s*[x× ,]\s*{order}[\s,;]*", text))


def _table(rows: list[_Row], width: int, separator: str) -> Ints:
    table = np.full((len(rows), width), EMPTY)
    for target, (line, values) in zip(table, rows, strict=True):
        if len(values) == width:
            target[:] = values
        elif (values != EMPTY).any():
            _checked([_Row(line, values)], values[None], 0, separator, settle=False)
            border = 2 * (separator == "|" and all(row.line.text.lstrip()[0] == "|" for row in rows))
            count = len(values) - border
            hint = "; mark each blank with a dot" * (len(values) < width and separator in (SPACES, "\t"))
            raise InputError(f"line {line.number} has {_some(count, 'cell')}, not {width - border}{hint}")
    return table


def _some(count: int, thing: str) -> str:
    return f"{count} {thing}{'s' * (count != 1)}"


def _counts_up(values: Ints) -> bool:
    return len(values) > 1 and values[0] in (0, 1) and bool((np.diff(values) == 1).all())


def _labels(table: Ints, first: Line) -> tuple[int, int]:
    """How many rows at the top (0 or 1), and columns at the left, only label the others."""

    def labels(values: Ints) -> bool:
        return _counts_up(values) or bool((values == WORD).all())

    height, width = table.shape
    corner = height > 2 and width > 2 and table[0, 0] in (EMPTY, WORD)
    if corner and height == width and labels(table[0, 1:]) and labels(table[1:, 0]):
        log.info("Reading line %d and the first column as labels.", first.number)
        return 1, 1
    if height == width + 1 and (labels(table[0]) or (first.ruled and (table[0] == EMPTY).all())):
        return 1, 0
    return 0, int(width == height + 1 and labels(table[:, 0]))


def _checked(rows: list[_Row], table: Ints, left: int, separator: str, settle: bool = True) -> Ints:
    """The table, if it has only numbers and blanks. `left` cells of each line lie before it."""
    if settle and (table == UNSURE).any():
        _settle_marks(rows, table, left, separator)
    faults = (table > BLANK) & (table <= (UNSURE if settle else HUGE))
    if not faults.any():
        return table
    row, column = divmod(int(faults.argmax()), table.shape[1])
    line, fault = rows[row].line, int(table[row, column])
    written = cells.split(line.text, separator)
    cell = cells.bare(written[left + column])
    place = left + column + 1 - (separator == "|" and not written[0].strip())
    error = LimitError if fault == HUGE else InputError
    shown = cell if fault == FRACTION and len(cell) < 40 else quoted(cell)
    raise error(f"line {line.number}, column {place}: {shown} {_FAULTS[fault]}")


def _settle_marks(rows: list[_Row], table: Ints, left: int, separator: str) -> None:
    """Reads cells such as 1.000 and 1,250 in place, if the whole grid allows only one reading."""
    unsure = table == UNSURE
    written = [
        cells.bare(cell)
        for row, wanted in zip(rows, unsure, strict=True)
        for cell in np.array(cells.split(row.line.text, separator)[left:], object)[np.flatnonzero(wanted)]
    ]
    if all(cell.endswith("000") for cell in written):
        if not (table > UNSURE).any():
            table[unsure] = [int(cell[:-4]) for cell in written]
    elif all("," in cell for cell in written):
        table[unsure] = [int(cell.replace(",", "")) for cell in written]


def _without_margins(table: Ints, rows: list[_Row]) -> Ints:
    """The square that is left when spare empty rows or columns are cut away."""
    height, width = table.shape
    order = min(height, width)
    _check_order(order)
    if height == width:
        return table
    lengthwise = table if height > width else table.T
    empty = (lengthwise == EMPTY).all(1)
    spare = len(empty) - order
    span = f"lines {rows[0].line.number} to {rows[-1].line.number} have"
    span = span if rows[0].line.number < rows[-1].line.number else f"line {rows[0].line.number} has"
    shape = f"{span} {_some(height, 'row')} of {_some(width, 'cell')}"
    at_edges = order + empty.argmin() + empty[::-1].argmin() >= len(empty) or empty.all()
    if empty.sum() < spare or not order or not (at_edges or height > width):
        raise InputError(f"{shape}, but a square has as many rows as columns")
    kept = _kept(empty, spare)
    which = "rows" if height > width else "columns"
    if kept is None or (empty[kept][[0, -1]].any() and (lengthwise[:, [0, -1]] == EMPTY).all(0).any()):
        raise InputError(f"{shape}, and it is unclear which empty {which} are spare; mark blanks with a dot")
    if not at_edges and table[0, 0] != EMPTY and (table[0, 1:] == EMPTY).all():
        raise InputError(f"{shape}; if line {rows[0].line.number} is a title, start it with #")
    log.info("Reading a square of order %d without the spare empty %s: %s.", order, which, shape)
    return table[kept] if height > width else table[:, kept]


def _kept(empty: NDArray[np.bool_], spare: int) -> NDArray[np.bool_] | None:
    """Which rows stay when `spare` empty ones go, margins first; None if there is a choice."""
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
