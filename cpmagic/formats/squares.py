"""Writing squares. Digits are laid out in arrays, with no Python object for a cell."""

import io
import os
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from cpmagic.problem import Problem
from cpmagic.result import Batch, Square
from cpmagic.support.errors import InputError, unknown
from cpmagic.support.files import PathLike, replacing

Bytes = NDArray[np.uint8]

FORMATS = ("grid", "csv", "jsonl", "npy")

_LIST_SUFFIXES = {".csv": "csv", ".jsonl": "jsonl", ".ndjson": "jsonl", ".npy": "npy"}
_CHUNK = 2**16  # cells laid out at a time, so that the work stays in the processor's cache
_MAX_TABLE = 2**16  # up to this many numbers, each is spelled once and then looked up
_GAP = 0  # padding that is taken out before writing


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


def _rows(values: NDArray[Any], low: int, high: int, separator: bytes) -> Bytes:
    """The last axis as lines of text. Spaces as the separator also align the columns."""
    width = max(len(str(low)), len(str(high)))
    pad = ord(" ") if separator == b" " else _GAP
    if high - low < _MAX_TABLE:
        width += width == 2 and pad == _GAP  # NumPy copies four bytes much faster than three
        ranks = np.subtract(values, low, dtype=np.int64)
        fields = _spellings(low, high, width, pad, separator).take(ranks, axis=0)
    else:
        fields = _spelled(values, width, pad, separator)
    lines: Bytes = fields.reshape(*values.shape[:-1], -1)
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


def _square_lines(square: Square, separator: bytes) -> Iterator[Bytes]:
    low, high = int(square.min()), int(square.max())
    return (_rows(rows, low, high, separator) for rows in _chunks(square))


def square_text(square: Square) -> bytes:
    """A plain aligned grid."""
    return b"".join(lines.tobytes() for lines in _square_lines(square, b" "))


def square_json(square: Square) -> bytes:
    """A JSON list of rows, on one line."""
    rows = b"".join(_packed(_framed(b"[", lines, b"],")) for lines in _square_lines(square, b","))
    return b"[" + rows[:-1] + b"]"


def check_destination(path: PathLike) -> None:
    """Fails now, before any long work, if `path` could not be written later."""
    target = Path(path)
    try:
        folder = Path(os.path.realpath(path)).parent
        if target.is_dir() or os.fspath(path).endswith(os.sep):
            fault = "it is a folder"
        elif target.exists() and not target.is_file():  # a device or a pipe, which is written in place
            return
        elif not folder.is_dir():
            fault = "its folder does not exist"
        elif not os.access(folder, os.W_OK) or (target.exists() and not os.access(target, os.W_OK)):
            fault = "permission denied"
        else:
            return
    except OSError as error:
        fault = str(error.strerror)
    raise InputError(f"cannot write {path}: {fault}")


def write_square(square: Square, path: PathLike) -> None:
    """Write one square, whole or not at all: .csv, .tsv, .json, .npy, or else a plain grid."""
    square = np.asarray(square)
    suffix = Path(path).suffix.lower()
    with replacing(path) as stream:
        if suffix == ".npy":
            np.save(stream, square.astype(np.int64, copy=False))
        elif suffix in (".json", ".jsonl"):
            stream.write(square_json(square) + b"\n")
        else:
            separator = {".csv": b",", ".tsv": b"\t"}.get(suffix, b" ")
            stream.writelines(map(_packed, _square_lines(square, separator)))


def format_for(path: PathLike | None) -> str:
    """The format of a list that a file's name asks for."""
    suffix = Path(path or "").suffix.lower()
    if suffix in (".json", ".tsv"):
        raise InputError(f"a list cannot be {suffix}: name it .csv, .jsonl, .npy or .txt, or give --format")
    return _LIST_SUFFIXES.get(suffix, "grid")


def smallest_type(low: int, high: int) -> np.dtype[Any]:
    """The narrowest integer type that holds both; signed if that is as narrow."""
    kinds = (np.int8, np.uint8, np.int16, np.uint16, np.int32, np.uint32, np.int64)
    return next(np.dtype(kind) for kind in kinds if np.iinfo(kind).min <= low and high <= np.iinfo(kind).max)


def write_squares(batches: Iterable[Batch], problem: Problem, stream: BinaryIO, format: str) -> int:
    """Stream arrays of shape (squares, cells), flushing after each. Returns how many squares there were."""
    if format not in FORMATS:
        raise unknown("format", format, FORMATS)
    if format == "npy":
        return _write_npy(batches, problem, stream)
    count = 0
    for batch in batches:
        for chunk in _chunks(batch.reshape(len(batch), problem.size)):
            text = _list_text(chunk, problem, format)
            stream.write(text[1:] if format == "grid" and not count else text)
            count += len(chunk)
        stream.flush()
    return count


def _list_text(batch: Batch, problem: Problem, format: str) -> bytes:
    low, high = problem.numbers.low, problem.numbers.high
    if format == "csv":
        return _packed(_rows(batch, low, high, b","))
    squares = batch.reshape(-1, problem.order, problem.order)
    if format == "grid":  # an empty line before each
        return _framed(b"\n", _rows(squares, low, high, b" ").reshape(len(batch), -1), b"\n").tobytes()
    rows = _framed(b"[", _rows(squares, low, high, b","), b"],")
    return _packed(_framed(b"[", rows.reshape(len(batch), -1), b"]\n"))


def _write_npy(batches: Iterable[Batch], problem: Problem, stream: BinaryIO) -> int:
    if not stream.seekable():
        raise InputError("npy needs a file to write to: give -o FILE.npy")
    kind = smallest_type(problem.numbers.low, problem.numbers.high)

    def header(count: int) -> bytes:
        # NumPy pads the header so that the first axis can grow without moving the data.
        text, shape = io.BytesIO(), (count, problem.order, problem.order)
        npy.write_array_header_1_0(text, {"descr": kind.str, "fortran_order": False, "shape": shape})
        return text.getvalue()

    start, count = stream.tell(), 0
    stream.write(header(count))
    try:
        for batch in batches:
            stream.write(np.ascontiguousarray(batch, kind).data)
            count += len(batch)
    finally:
        stream.seek(start)
        stream.write(header(count))
        stream.seek(0, os.SEEK_END)
        stream.flush()
    return count
