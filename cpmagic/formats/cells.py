"""One row of a grid, from text to an array of whole numbers and codes for whatever else a cell holds."""

import csv
import re
from contextlib import suppress
from decimal import Context, Decimal
from fractions import Fraction

import numpy as np

from cpmagic.numbers import Ints
from cpmagic.support.limits import MAX_MAGNITUDE

# The codes, all below any number. EMPTY has no mark at all, so it may also be a spreadsheet's margin.
# UNSURE is such as 1.000 or 1,250, which read in two ways.
EMPTY, BLANK, LETTER, WORD, HUGE, UNSURE, FRACTION = range(-(2**63), -(2**63) + 7)

# Two separators that are more than a character.
SPACES = " "  # any white space, and any stray comma, semicolon or bar
LOOSE = "  "  # white space alone, so that 0,8 is one cell; so is 1 1/2

MIXED = "\u2064"  # Unicode's invisible plus, which holds 1½ together once the ½ is spelled out
PADDING = ' \t,;|"'

_LONG_ROW = 600  # characters from which NumPy reads a row faster than Python does
_WRAPPING = "\"'`“”‘’ \t"
_BLANK = re.compile(r"(?i)[-._?؟*x×·•∙⋅・。□■☐○◯⬜]+|null|none|nil|nan|<?na>?|#?n/a|missing|blank|empty")
_DECIMAL = re.compile(r"(?i)[+-]?(\d++[.,]?\d*+|\.\d++)(e[+-]?\d{1,3})?")
_GROUPED = re.compile(r"[+-]?(?!0)\d{1,3}([ ,.'’٬])\d{3}(\1\d{3})*(?!\1)([.,]\d+)?")
_FRACTION = re.compile(r"([+-]?)(?:(\d{1,30}) )?(\d{1,30}) ?/ ?(\d{1,30})")
_TOKEN = re.compile(r"[^\s,;|&]+")
_FLOAT = Context(prec=15)  # more digits than these are a float's noise, as in 0.30000000000000004
_MOST_DENOMINATOR = 10_000  # with more, 15 digits could match a fraction by chance


def split(text: str, separator: str) -> list[str]:
    """A row's cells as they are written."""
    if separator == SPACES:
        return re.split(r"\s*[,;|&]\s*|\s+", text.strip().strip("|").rstrip(",;").strip())
    if separator == LOOSE:
        return re.findall(r"[+-]?\d+ \d+/\d+|\S+", text)
    if '"' in text:
        with suppress(csv.Error):
            return next(csv.reader([text], delimiter=separator, skipinitialspace=True))
    return text.split(separator)


def bare(cell: str) -> str:
    """A cell without its quotes or Markdown emphasis."""
    cell = cell.strip(_WRAPPING).replace(MIXED, " ")
    return cell.strip("*") or cell if cell[:1] == cell[-1:] else cell


def value(cell: str) -> int:
    """The whole number in a cell, or the code for what it holds instead."""
    if cell.removeprefix("-").isdecimal() and len(cell) < 18:
        return int(cell)
    cell = bare(cell)
    if not cell:
        return EMPTY
    if _BLANK.fullmatch(cell):
        return BLANK
    if len(cell) == 1 and cell.isalpha():
        return LETTER
    if re.fullmatch(r"[+-]?(?!0)\d{1,3}[.,]\d{3}", cell):
        return UNSURE
    found = number(cell)
    if found is None:
        return WORD
    if max(abs(found.numerator), found.denominator) > MAX_MAGNITUDE:
        return HUGE
    return found.numerator if found.denominator == 1 else FRACTION


def number(cell: str, point: str | None = None) -> Fraction | None:
    """The number in a bare cell, if it holds one. `point`, the decimal mark, settles an UNSURE one."""
    if len(cell) > 100:
        return None
    if parts := _FRACTION.fullmatch(cell):
        sign, before, top, bottom = parts[1], int(parts[2] or 0), int(parts[3]), int(parts[4])
        if not bottom or (before and top >= bottom):
            return None
        return Fraction(int(sign + "1") * (before * bottom + top), bottom)
    if (grouped := _GROUPED.fullmatch(cell)) and (grouped[1] != point or grouped[2] or grouped[3]):
        cell = cell.replace(grouped[1], "")
    if not _DECIMAL.fullmatch(cell):
        return None
    decimal = Decimal(cell.replace(",", "."))
    if decimal == int(decimal):
        return Fraction(decimal)
    rounded = Fraction(_FLOAT.plus(decimal))
    if re.search(r"[.,]\d{13}", cell):  # such as 0.333333333333333, which a spreadsheet makes of =1/3
        simple = rounded.limit_denominator(_MOST_DENOMINATOR)
        if abs(simple - rounded) * 10**14 <= abs(rounded):
            return simple
    return rounded


def is_word(cell: str) -> bool:
    """Whether a cell has three letters together, as a title does and a mistyped number does not."""
    return bool(re.search(r"[^\W\d_xX]{2}[^\W\d_]|[\u3040-\ud7a3]{2}", cell)) and value(cell) == WORD


def has_word(text: str) -> bool:
    return any(map(is_word, _TOKEN.findall(text[:200])))


def is_row(text: str) -> bool:
    """Whether a line has more numbers and blanks than words, or no words."""
    found = [value(token) for token in _TOKEN.findall(text[:200])]
    words = found.count(WORD)
    return not words or words < len(found) - words - found.count(LETTER)


def read_row(text: str, separator: str) -> Ints:
    """The `value` of each cell."""
    # NumPy's integer parser can crash on characters that are not ASCII.
    if len(text) > _LONG_ROW and text.isascii() and separator != LOOSE:
        with suppress(ValueError):
            return _read_plain_row(text, separator)
    return np.fromiter(map(value, split(text, separator)), np.int64)


def _read_plain_row(text: str, separator: str) -> Ints:
    """A row of whole numbers and the commonest blanks, with no object for each cell. Else a ValueError."""
    delimiter = None if separator == SPACES else separator

    def parsed(text: str, codes: int) -> Ints:
        row: Ints = np.loadtxt([text], np.int64, comments=None, delimiter=delimiter, ndmin=1)
        if np.count_nonzero((row < -MAX_MAGNITUDE) | (row > MAX_MAGNITUDE)) != codes:
            raise ValueError("a number is too large")
        return row

    with suppress(ValueError):
        return parsed(text, 0)
    marks = dict.fromkeys((".", "_", "?", "-", "*", "x", "null", "None", "nan", "NaN"), BLANK)
    if delimiter:
        text = text.replace(separator + " ", separator).replace(" " + separator, separator).strip(" ")
        marks[""] = EMPTY
    text, codes = separator + text + separator, 0
    if "." in text:
        text = re.sub(rf"\.0(?<=\d\.0)(?={re.escape(separator)})", "", text)
    for mark, code in marks.items():
        while mark in text and (found := text.count(cell := separator + mark + separator)):
            text, codes = text.replace(cell, f"{separator}{code}{separator}"), codes + found
    return parsed(text[1:-1], codes)
