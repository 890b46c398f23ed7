"""One row of a grid, from text to an array."""

import csv
import re
from contextlib import suppress
from decimal import Decimal

import numpy as np

from cpmagic.numbers import Ints
from cpmagic.support.limits import MAX_MAGNITUDE

# What a cell holds if not a number. EMPTY has no mark at all, so it may also be a spreadsheet's
# margin. UNSURE is such as 1.000 or 1,250, which read in two ways.
EMPTY, BLANK, WORD, FRACTION, HUGE, UNSURE = range(-(2**63), -(2**63) + 6)

SPACES = " "  # as a separator: any white space, and any stray comma, semicolon or bar

_LONG_ROW = 600  # characters from which NumPy reads a row faster than Python does
_WRAPPING = "\"'`“”‘’ \t"
_BLANK = re.compile(r"[-._?؟*x×·•∙⋅・。□■☐○◯⬜]+|null|none|nil|nan|<?na>?|#?n/a|missing", re.IGNORECASE)
_DECIMAL = re.compile(r"[+-]?(\d++[.,]?\d*+|\.\d++)(e[+-]?\d{1,3})?", re.IGNORECASE)
_GROUPED = re.compile(r"[+-]?(?!0)\d{1,3}([ ,.'’٬])\d{3}(\1\d{3})*(?!\1)([.,]0+)?")


def split(text: str, separator: str) -> list[str]:
    """A row's cells as they are written."""
    if separator == SPACES:
        return re.split(r"\s*[,;|&]\s*|\s+", text.strip().strip("|").rstrip(",;").strip())
    if '"' in text:
        with suppress(csv.Error):
            return next(csv.reader([text], delimiter=separator, skipinitialspace=True))
    return text.split(separator)


def bare(cell: str) -> str:
    """A cell without its quotes or Markdown emphasis."""
    cell = cell.strip(_WRAPPING)
    return cell.strip("*") or cell if cell[:1] == cell[-1:] else cell


def value(cell: str) -> int:
    """The number in a cell, or the code for what it holds instead."""
    cell = bare(cell)
    if not cell:
        return EMPTY
    if cell.isdecimal() and len(cell) < 18:
        return int(cell)
    if _BLANK.fullmatch(cell):
        return BLANK
    if grouped := _GROUPED.fullmatch(cell):
        if grouped[1] in ".," and not grouped[2] and not grouped[3]:
            return UNSURE
        cell = cell.replace(grouped[1], "")
    if not _DECIMAL.fullmatch(cell):
        return WORD
    number = Decimal(cell.replace(",", "."))
    if number.copy_abs() > MAX_MAGNITUDE:
        return HUGE
    return int(number) if number == int(number) else FRACTION


def read_row(text: str, separator: str) -> Ints:
    """The `value` of each cell."""
    if len(text) > _LONG_ROW and text.isascii():  # NumPy's integer parser can crash on other characters
        with suppress(ValueError):
            return _read_plain_row(text, separator)
    return np.fromiter(map(value, split(text, separator)), np.int64)


def _read_plain_row(text: str, separator: str) -> Ints:
    """A row of numbers and the commonest blanks, with no object for each cell. Else a ValueError."""
    delimiter = None if separator == SPACES else separator
    with suppress(ValueError):
        row = np.loadtxt([text], np.int64, comments=None, delimiter=delimiter, ndmin=1)
        if max(-int(row.min()), int(row.max())) <= MAX_MAGNITUDE:
            return row
    text = separator + (text.replace(separator + " ", separator) if delimiter else text) + separator
    for mark in (".", "_", "?", "-", "*", "x", "null", "None", *[""] * bool(delimiter)):
        for _ in range(2 * (mark in text)):  # twice, because neighbouring blanks share a separator
            text = text.replace(separator + mark + separator, separator + "nan" + separator)
    return from_floats(np.loadtxt([text[1:-1]], comments=None, delimiter=delimiter, ndmin=1))


def from_floats(floats: np.ndarray) -> Ints:
    """Floats as cells, with NaN for an empty one. A ValueError unless each is exactly a whole number."""
    empty = np.isnan(floats)
    floats = np.where(empty, 0, floats)
    if ((np.abs(floats) >= 2.0 ** (np.finfo(floats.dtype).nmant + 1)) | (floats != np.rint(floats))).any():
        raise ValueError("a cell is not exactly a whole number")
    return np.where(empty, EMPTY, floats.astype(np.int64))
