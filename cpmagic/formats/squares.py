"""Squares as text. The characters are laid out in arrays, with no Python object for a whole number.

A *field* is one cell's text, right-aligned, and one more byte for what follows it.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cpmagic.problem import Problem
from cpmagic.result import Batch, Square

Bytes = NDArray[np.uint8]

_SEPARATORS = {"grid": b" ", "csv": b",", "tsv": b"\t", "json": b",", "jsonl": b","}
_CHUNK = 2**16  # cells laid out at a time, so that the work stays in the processor's cache
_MAX_TABLE = 2**16  # up to this many numbers, each is spelled once and then looked up
_GAP = 0  # padding that is taken out before writing


def square_text(square: Square, problem: Problem | None = None, format: str = "grid") -> bytes:
    """A line for each row: an aligned grid, csv or tsv. Fractions are in the problem's notation."""
    return b"".join(map(_packed, _square_lines(square, problem, format)))


def square_json(square: Square, problem: Problem | None = None) -> bytes:
    """A JSON list of rows, on one line."""
    rows = b"".join(_packed(_framed(b"[", lines, b"],")) for lines in _square_lines(square, problem, "json"))
    return b"[" + rows[:-1] + b"]"


def cell_texts(square: Square, problem: Problem | None) -> list[list[str]]:
    """Each number as the clues would write it."""
    spell = problem.spell if problem and square.dtype == object else str
    return [[spell(number) for number in row] for row in square.tolist()]


def list_text(batch: Batch, problem: Problem, format: str) -> Iterator[bytes]:
    """Squares of `problem.scaled()`, each on a line of its own or, as a grid, under an empty line."""
    for chunk in _chunks(batch.reshape(len(batch), problem.size)):
        shaped = chunk if format in ("csv", "tsv") else chunk.reshape(-1, problem.order, problem.order)
        if problem.scale == 1:
            lines = _lines(_whole_fields(shaped, problem.numbers.low, problem.numbers.high, format))
        else:
            different, ranks = np.unique(shaped, return_inverse=True)
            lines = _lines(_fraction_fields(problem.unscaled(different), problem, format)[ranks])
        if format == "grid":
            lines = _framed(b"\n", lines.reshape(len(chunk), -1), b"\n")
        elif format in ("json", "jsonl"):
            lines = _framed(b"[", _framed(b"[", lines, b"],").reshape(len(chunk), -1), b"]\n")
        yield _packed(lines)


def _square_lines(square: Square, problem: Problem | None, format: str) -> Iterator[Bytes]:
    if square.dtype == object:
        return iter([_lines(_fraction_fields(square, problem, format))])
    low, high = int(square.min()), int(square.max())
    return (_lines(_whole_fields(rows, low, high, format)) for rows in _chunks(square))


def _fraction_fields(numbers: NDArray[Any], problem: Problem | None, format: str) -> Bytes:
    texts = cell_texts(numbers.reshape(1, -1), problem)[0]
    if format in ("json", "jsonl"):
        texts = [
            str(number) if number.denominator == 1 else f'"{problem.plain(number) if problem else number}"'
            for number in numbers.flat
        ]
    elif format == "csv":
        texts = [f'"{text}"' if "," in text else text for text in texts]
    width, pad = max(map(len, texts)), bytes([_padding(format)])
    fields = bytearray().join(text.encode().rjust(width, pad) + _SEPARATORS[format] for text in texts)
    return np.frombuffer(fields, np.uint8).reshape(*numbers.shape, width + 1)


def _whole_fields(values: NDArray[Any], low: int, high: int, format: str) -> Bytes:
    width, pad = max(len(str(low)), len(str(high))), _padding(format)
    if high - low >= _MAX_TABLE:
        return _spelled(values, width, pad, _SEPARATORS[format])
    if width == 2 and pad == _GAP:
        width = 3  # NumPy copies four bytes much faster than three
    ranks = np.subtract(values, low, dtype=np.int64)
    return np.asarray(_spellings(low, high, width, pad, _SEPARATORS[format]).take(ranks, axis=0))


def _padding(format: str) -> int:
    return ord(" ") if format == "grid" else _GAP


def _spelled(values: NDArray[Any], width: int, pad: int, separator: bytes) -> Bytes:
    """Each number right-aligned in `width` bytes and then the separator, along a new last axis."""
    fields = np.empty((*values.shape, width + 1), np.uint8)
    fields[..., width] = ord(separator)
    rest: NDArray[Any] = np.abs(values.astype(np.int64)).astype(np.uint32 if width < 10 else np.uint64)
    before = np.where(values < 0, np.uint8(ord("-")), np.uint8(pad))  # what stands left of the digits
    for column in reversed(range(width)):
        shown = (rest > 0) | (column == width - 1)
        higher = rest // 10
        fields[..., column] = np.where(shown, (rest - higher * 10).astype(np.uint8) + ord("0"), before)
        rest, before = higher, np.where(shown, before, np.uint8(pad))
    return fields


@lru_cache(maxsize=4)
def _spellings(low: int, high: int, width: int, pad: int, separator: bytes) -> Bytes:
    return _spelled(np.arange(low, high + 1), width, pad, separator)


def _lines(fields: Bytes) -> Bytes:
    """Each run of fields as one line."""
    lines: Bytes = fields.reshape(*fields.shape[:-2], -1)
    lines[..., -1] = ord("\n")
    return lines


def _framed(opening: bytes, lines: Bytes, closing: bytes) -> Bytes:
    """Each line between two texts, the second in place of its last byte."""
    left, right = (
        np.tile(np.frombuffer(end, np.uint8), (*lines.shape[:-1], 1)) for end in (opening, closing)
    )
    return np.concatenate([left, lines[..., :-1], right], axis=-1)


def _packed(text: Bytes) -> bytes:
    return text.tobytes().translate(None, bytes([_GAP]))


def _chunks(rows: NDArray[Any]) -> Iterator[NDArray[Any]]:
    step = max(1, _CHUNK // rows.shape[1])
    return (rows[start : start + step] for start in range(0, len(rows), step))
