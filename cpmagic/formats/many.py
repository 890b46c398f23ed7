"""Filled squares for `check`: one, or any number of them, read a piece at a time.

The start of a file shows its layout: lists of rows in brackets, blocks of lines with gaps between them, or
a square on each line. A layout cuts the text into the texts of squares. NumPy reads runs of plain ones at
once, and `read_grid` the others.
"""

import codecs
import io
import math
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import dropwhile, groupby
from operator import methodcaller
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.lib import format as npy

from cpmagic.formats import cells
from cpmagic.formats.grid import array_grid, read_grid
from cpmagic.formats.load import filled_square, log_notes, stated_settings
from cpmagic.formats.model import Draft, is_model
from cpmagic.formats.rows import Line
from cpmagic.formats.sources import (
    NPY_MAGIC,
    ZIP_MAGIC,
    check_readable,
    draft_of,
    locate,
    read_array,
    read_draft,
)
from cpmagic.formats.table import separators
from cpmagic.formats.text import encoding_of, naming
from cpmagic.formats.workbook import sheet_text
from cpmagic.numbers import Notation
from cpmagic.result import Batch
from cpmagic.support.compression import opened
from cpmagic.support.errors import InputError, LimitError
from cpmagic.support.files import PathLike
from cpmagic.support.limits import MAX_FILE_BYTES, MAX_MAGNITUDE
from cpmagic.verify import kinds_of

Read = Callable[[int], str]  # about so many more characters, or none at the end
Layout = Callable[[Read], Iterator[list[str]]]

_PIECE = 2**20
_SAMPLE = 20  # lines by which a table is judged to be a list
_GAP_LINE = r"""
    [ \t,;]*+(?:-?\d++[ \t,;]*+)?   # empty, or a contest file's order
  | [-=*~`]{3,}+\w*+[ ]*+ | [ ]*+└.*  # a rule from margin to margin, a fence, or the foot of a box
  | (?![-\d\t ,.;/]*+\n)(?=\#|.*[^\W\d_]{3})  # a title, which has a word,
    (?!.*[&\\]|[ |"]*+(?i:row|total)\b|(?:[^\d\n]*+\d++){5}).*  # and is not a row in LaTeX or with a label
"""
_GAPS = re.compile(rf"(?x)(\n(?:(?:{_GAP_LINE})\n)++)")


class Squares(NamedTuple):
    """Squares of one order as numerators over `scale`, with the `Problem` keywords that their file states."""

    batch: Batch
    scale: int = 1
    notation: Notation | None = None
    settings: tuple[tuple[str, Any], ...] = ()


def read_squares(source: PathLike, blank: Any = None, order: int | None = None) -> Iterator[Squares]:
    """The squares in a file, or on standard input for "-". `order` is theirs, if it is known."""
    path = locate(source)
    with naming(source), opened(path) as stream:
        data = stream.read(_PIECE)
        if data.startswith(NPY_MAGIC):
            yield from _npy_squares(data, stream, blank)
            return
        layout, read = _open_text(data, stream, order, whole=len(data) < _PIECE)
        if layout is None and len(data) == _PIECE:  # one large square, or several
            data += stream.read(MAX_FILE_BYTES + 1)
            layout, read = _open_text(data, stream, order, whole=True)
        if layout is None:
            del read  # a large grid should not be held twice
            draft = read_draft(data, path, blank)
            log_notes(draft)
            yield _filled(draft)
            return
        count = 0
        for texts in layout(read):
            for _, run in groupby(texts, methodcaller("count", "\n")):
                for squares in _read_run(list(run), blank, count):
                    count += len(squares.batch)
                    yield squares


def _open_text(data: bytes, stream: BinaryIO, order: int | None, whole: bool) -> tuple[Layout | None, Read]:
    """The layout that the data shows, if it has several squares, and how to read them and what follows."""
    check_readable(data)
    encoding = "utf-8"
    if data.startswith(ZIP_MAGIC):
        data = sheet_text(data).encode() if whole else b""
    elif (found := encoding_of(data[:_PIECE])) != "ascii":
        encoding = found
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)("replace"), translate=True)
    unread = [decoder.decode(data)]

    def read(size: int) -> str:
        if size > MAX_FILE_BYTES:
            raise LimitError(f"a square may take {MAX_FILE_BYTES >> 20} MB")
        return unread.pop() if unread else decoder.decode(stream.read(size))

    return _layout(unread[0], order, whole), read


def _layout(text: str, order: int | None, whole: bool) -> Layout | None:
    if is_model(text):
        return None
    if re.search(r'"squares": *\[\s*\[', text[:_PIECE]) or (
        "]" in text and re.search(r"\]\s*\][\s,]*\[\s*\[", text)
    ):
        return _brackets
    if order == 1:
        return _lines
    with suppress(InputError):
        blocks = [block for part in _blocks(io.StringIO(text).read) for block in part]
        first = next((block for block in blocks if "\n" in block), None)
        if len(blocks) > 1 and first and len(read_grid(first).values) > 1:
            return _blocks
        if len(blocks) > 1 and not first and re.match(r"\s*\d+ *\n", text):  # a contest file
            return _blocks
    return _lines if _is_list(text, order, whole) else None


def _is_list(text: str, order: int | None, whole: bool) -> bool:
    """Whether a table has a square on each line. One with n² lines may also be a square itself."""
    lines = list(dropwhile(_is_heading, _written(text.split("\n"))))
    if not lines:
        return False
    width = len(cells.split(lines[0], separators([Line(0, line) for line in lines[:_SAMPLE]])[0]))
    side = math.isqrt(width)
    if side**2 != width or side < (2 if order else 3) or (len(lines) < 2 and width < 10_000):
        return False
    if order:
        return side == order
    if len(lines) > width + 2 or not whole:
        return len(lines) > width + 2
    if len(lines) < width - 2:
        return True
    with suppress(InputError):
        sample = np.concatenate([each.batch for each in _read_run(lines[:_SAMPLE], None, 0)])
        kinds = kinds_of(sample)
        lined = (kinds["semi-magic"] | kinds["multiplicative"]) & (np.ptp(sample, 1) > 0)
        if 2 * lined.sum() < len(sample):
            return False
        totals = sum(each.batch.sum(0) / each.scale for each in _read_run(lines, None, 0))
        return len(lines) != width or 2 * np.count_nonzero(totals == np.median(totals)) <= width
    return False


def _written(lines: list[str]) -> list[str]:
    return [line for line in lines if line.strip(cells.PADDING) and line[0] != "#"]


def _is_heading(line: str) -> bool:
    return not cells.is_row(line)


def _lines(read: Read) -> Iterator[list[str]]:
    rest, started = "", False
    while (piece := read(max(_PIECE, len(rest)))) or rest:
        *lines, rest = (rest + (piece or "\n")).split("\n")
        lines = _written(lines) if started else list(dropwhile(_is_heading, _written(lines)))
        started = started or bool(lines)
        yield lines


def _blocks(read: Read) -> Iterator[list[str]]:
    rest, first, ended = "\n\n", True, False
    while not ended:
        piece = read(max(_PIECE, len(rest)))
        ended = not piece
        _, *parts = _GAPS.split(rest + (piece or "\n\n"))
        if not ended:
            rest, parts = "".join(parts[-2:]), parts[:-2]
        texts = []
        for gap, block in zip(parts[::2], parts[1::2], strict=True):
            if gap.count("\n") > 2 or not block:
                texts += _lone_squares(gap, first, last=not block)
            if block:
                texts.append(block)
            first = False
        yield texts


def _lone_squares(gap: str, first: bool, last: bool) -> list[str]:
    """The squares of order 1 in a contest file, which may begin with a count and end with 0 or -1."""
    numbers = re.findall(r"(?m)^[ \t,;]*(-?\d{1,30})[ \t,;]*$", gap)
    if numbers and (
        not last or (int(numbers[-1]) <= 0 and numbers[-2:-1] != ["1"]) or len(numbers) % 2 > first
    ):
        numbers.pop()  # the order of the next square, or the end
    if first and len(numbers) % 2:
        del numbers[0]
    if len(numbers) % 2 or any(order != "1" for order in numbers[::2]):
        raise InputError(f"the lone number {numbers[0]} stands between squares, and is not the order of one")
    return numbers[1::2]


def _brackets(read: Read) -> Iterator[list[str]]:
    rest = read(_PIECE)
    opening = re.search(r'"squares": *\[', rest) or re.search(r"(?=\[\s*\[)", rest)
    rest, ended = rest[opening.end() if opening else 0 :], False
    while not ended:
        piece = read(max(_PIECE, len(rest)))
        text = (rest + piece).replace("\n", " ")
        if ":" in text or "}" in text:  # the rest of a JSON object
            text, piece = re.split(r'"[a-z_]+":|\}', text)[0], ""
        if " ]" in text or ",]" in text:
            text = re.sub(r"(?<![ ,])[ ,]++\]", "]", text)
        *squares, rest = text.split("]]")
        ended = not piece
        rows = "\0".join([*squares, rest] if ended else squares).replace("],", "\n").replace("]", "\n")
        yield list(filter(None, (square.strip(" ,\n") for square in rows.replace("[", "").split("\0"))))


def _read_run(texts: list[str], blank: Any, before: int) -> Iterator[Squares]:
    """Squares whose texts have as many lines. `before` others came first."""
    plain = _plain_batch(texts) if blank is None else None
    if plain is not None:
        yield Squares(plain)
        return
    singles = map(partial(_read_one, blank), texts, range(before + 1, before + 1 + len(texts)))
    for _, alike in groupby(singles, lambda each: (each.batch.shape, *each[1:])):
        run = list(alike)
        yield run[0]._replace(batch=np.concatenate([each.batch for each in run]))


def _plain_batch(texts: list[str]) -> Batch | None:
    """None unless the texts hold nothing but whole numbers, in the shape of squares."""
    text, height = "\n".join(texts), texts[0].count("\n") + 1
    if not text.isascii():  # NumPy's integer parser can crash on other characters
        return None
    try:
        rows = np.loadtxt(
            text.split("\n"), np.int64, comments=None, delimiter="," if "," in text else None, ndmin=2
        )
    except ValueError:
        return None
    order = height if height > 1 else math.isqrt(rows.shape[1])
    if (
        rows.shape != (len(texts) * height, order**2 // height)
        or max(-int(rows.min()), int(rows.max())) > MAX_MAGNITUDE
    ):
        return None
    has_totals = height > 3 and (rows[height - 1, :-1] == rows[0, -1]).all()
    return None if has_totals else rows.reshape(len(texts), -1)


def _read_one(blank: Any, text: str, number: int) -> Squares:
    try:
        return _filled(draft_of(read_grid(text, blank)))
    except InputError as error:
        in_rows = re.sub(r"^line", "row", str(error))
        raise type(error)(f"square {number}: {in_rows}") from None


def _filled(draft: Draft) -> Squares:
    settings = tuple(stated_settings(draft, {}, checking=True).items())
    grid = draft.grid
    if grid and not draft.givens and grid.filled.all():  # no copy of a large grid
        return Squares(grid.values.reshape(1, -1), grid.scale, grid.notation, settings)
    clues = filled_square(draft, "check")
    return Squares(clues.numbers[None], clues.scale, clues.notation, settings)


def array_squares(array: np.ndarray, blank: Any = None) -> Iterator[Squares]:
    """The squares of an array: one, a stack of them, or one in each row."""
    if array.ndim == 2 and len(array) != array.shape[1] == math.isqrt(array.shape[1]) ** 2:
        array = array.reshape(len(array), math.isqrt(array.shape[1]), math.isqrt(array.shape[1]))
    if array.ndim != 3 or array.shape[1] != array.shape[2] or not array.shape[1]:
        yield _filled(draft_of(array_grid(array, blank)))
        return
    step = max(1, _PIECE // (4 * array.shape[1] ** 2))
    for part in (array[start : start + step] for start in range(0, len(array), step)):
        if part.dtype.kind in "iu" and max(-int(part.min()), int(part.max())) <= MAX_MAGNITUDE:
            yield Squares(part.reshape(len(part), -1).astype(np.int64))
        else:
            yield from (_filled(draft_of(array_grid(square, blank))) for square in part)


def _npy_squares(data: bytes, stream: BinaryIO, blank: Any) -> Iterator[Squares]:
    head, shape = io.BytesIO(data), ()
    with suppress(Exception):  # `read_array` will say what is wrong
        npy.read_magic(head)
        shape, by_columns, dtype = npy.read_array_header_1_0(head)
    if len(shape) != 3 or min(shape) < 1 or by_columns or dtype.kind not in "iu" or len(data) < _PIECE:
        data += stream.read(MAX_FILE_BYTES + 1)
        check_readable(data)
        yield from array_squares(read_array(data), blank)
        return
    size, left, data = math.prod(shape[1:]) * dtype.itemsize, shape[0], head.read()
    while left:
        data += stream.read(min(max(_PIECE, size), MAX_FILE_BYTES))
        count = min(len(data) // size, left)
        if not count:
            raise InputError(f"the array is cut short: it lacks {left:,} of its {shape[0]:,} squares")
        yield from array_squares(np.frombuffer(data[: count * size], dtype).reshape(count, *shape[1:]), blank)
        data, left = data[count * size :], left - count
