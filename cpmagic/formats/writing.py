"""Writing one square or a list, in the format that the file's name asks for."""

import io
import os
import shutil
import tempfile
from collections.abc import Iterable
from typing import Any, BinaryIO

import numpy as np
from numpy.lib import format as npy

from cpmagic.formats import pictures, workbook
from cpmagic.formats.squares import cell_texts, list_text, square_json, square_text
from cpmagic.problem import Problem
from cpmagic.result import Batch, Square
from cpmagic.support import plotting
from cpmagic.support.compression import split_suffix, writing
from cpmagic.support.errors import InputError, LimitError, unknown
from cpmagic.support.files import PathLike

LIST_FORMATS = ("grid", "csv", "tsv", "json", "jsonl", "npy", "xlsx")
SQUARE_FORMATS = (*LIST_FORMATS, "md", "tex", *plotting.FORMATS)

_SYNONYMS = {"ndjson": "jsonl", "tab": "tsv", "markdown": "md"}
# A name that promises one of these must not get a plain grid, as other names do.
_UNWRITTEN = """
    toml yaml yml xml html htm rtf doc docx odt ppt pptx xls xlsm xlsb ods numbers ipynb py json5
    npz pkl pickle mat rds h5 hdf5 parquet feather arrow sqlite db sql cnf opb mzn dzn fzn
    jpg jpeg gif bmp tif tiff webp eps ps svgz zip tar tgz 7z rar zst lzma lz4 br z gz xz bz2
""".split()  # noqa: SIM905


def square_format(path: PathLike, problem: Problem) -> str:
    """The format in which `write_square` will write. Call it before long work, so that it refuses early."""
    format = _format_by_name(path)
    _check_format(format, SQUARE_FORMATS, "a square", problem)
    if format in plotting.FORMATS:
        if split_suffix(path)[1]:
            raise InputError(f"cannot write {path}: a picture cannot be compressed")
        if problem.order > pictures.MAX_PICTURE_ORDER:
            raise LimitError(f"a picture may have order {pictures.MAX_PICTURE_ORDER}; write .txt or .csv")
        plotting.plot_format(path)
    return format


def list_format(path: PathLike | None, format: str | None, problem: Problem) -> str:
    """The format of a list: the one given, or else the one that the file's name asks for."""
    if format and format not in LIST_FORMATS:
        raise unknown("format", format, LIST_FORMATS)
    named = _format_by_name(path or "")
    _check_format(named, LIST_FORMATS, "a list", problem)
    if format and format != named and named in ("npy", "xlsx"):
        raise InputError(f'cannot write {path} as `format="{format}"`: its name says {named}')
    format = format or named
    _check_format(format, LIST_FORMATS, "a list", problem)
    if format == "xlsx" and problem.size > workbook.MAX_COLUMNS:
        raise LimitError(
            f"a square takes a row of a sheet, which has {workbook.MAX_COLUMNS:,} cells; write .csv"
        )
    return format


def _format_by_name(path: PathLike) -> str:
    suffix = split_suffix(path)[0].suffix.lower().removeprefix(".")
    suffix = _SYNONYMS.get(suffix, suffix)
    return suffix if suffix in SQUARE_FORMATS or suffix in _UNWRITTEN else "grid"


def _check_format(format: str, choices: tuple[str, ...], what: str, problem: Problem) -> None:
    if format not in choices:
        names = ", ".join(".txt" if choice == "grid" else f".{choice}" for choice in choices)
        raise InputError(
            f"cannot write {what} as .{format}; the choices are {names}, or those in .gz, .xz or .bz2"
        )
    if format == "npy" and problem.scale != 1:
        raise InputError(".npy cannot hold fractions exactly; write .csv or .json")


def write_square(problem: Problem, square: Square, path: PathLike) -> None:
    """Writes one square of the problem, whole or not at all. Pictures and workbooks mark the clues."""
    format, square = square_format(path, problem), np.asarray(square)
    marked = np.zeros(square.shape, bool)
    marked.flat[problem.givens.cells] = True
    if format in plotting.FORMATS:
        pictures.write_picture(cell_texts(square, problem), marked, path)
        return
    with writing(path) as stream:
        if format == "xlsx":
            workbook.write_rows(workbook.cell_values(square, problem), stream, marked)
        elif format == "npy":
            _write_npy([_whole(square)], square.shape, np.dtype(np.int64), stream)
        elif format in ("json", "jsonl"):
            stream.write(square_json(square, problem) + b"\n")
        elif format in ("md", "tex"):
            table = _markdown if format == "md" else _latex
            stream.write(table(cell_texts(square, problem)).encode())
        else:
            stream.write(square_text(square, problem, format))


def _whole(square: Square) -> Square:
    if square.dtype == object and any(number.denominator > 1 for number in square.flat):
        raise InputError("the square has fractions, which .npy cannot hold exactly; write .csv or .json")
    return square


def _markdown(texts: list[list[str]]) -> str:
    header, rule = [""] * len(texts), ["--:"] * len(texts)
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, rule, *texts))


def _latex(texts: list[list[str]]) -> str:
    rows = "".join(" & ".join(row) + " \\\\ \\hline\n" for row in texts)
    return f"\\begin{{tabular}}{{|{'r|' * len(texts)}}}\n\\hline\n{rows}\\end{{tabular}}\n"


def write_squares(batches: Iterable[Batch], problem: Problem, stream: BinaryIO, format: str) -> None:
    """Streams squares of `problem.scaled()`. However the batches end, what was written is a valid file."""
    n = problem.order
    if list_format(None, format, problem) == "npy":
        _write_npy(batches, (-1, n, n), _smallest_type(problem.numbers.low, problem.numbers.high), stream)
    elif format == "xlsx":
        if problem.scale != 1:
            batches = map(problem.unscaled, batches)
        flat = (batch.reshape(len(batch), problem.size) for batch in batches)
        workbook.write_rows((row for batch in flat for row in workbook.cell_values(batch, problem)), stream)
    else:
        _write_text(batches, problem, stream, format)


def _write_text(batches: Iterable[Batch], problem: Problem, stream: BinaryIO, format: str) -> None:
    started = False
    if format == "json":
        stream.write(b"[")
    try:
        for batch in batches:
            for text in list_text(batch, problem, format):
                if format == "json":
                    text = b",\n" + text[:-1].replace(b"\n", b",\n")
                if format in ("grid", "json") and not started:
                    text = text[1:]  # what parts a square from the one before
                stream.write(text)
                started = True
            stream.flush()
    finally:
        if format == "json":
            stream.write(b"\n]\n")


def _smallest_type(low: int, high: int) -> np.dtype[Any]:
    """The narrowest integer type that holds both; signed if that is as narrow."""
    types = (np.int8, np.uint8, np.int16, np.uint16, np.int32, np.uint32, np.int64)
    return next(np.dtype(each) for each in types if np.iinfo(each).min <= low and high <= np.iinfo(each).max)


def _write_npy(
    parts: Iterable[Batch], shape: tuple[int, ...], dtype: np.dtype[Any], stream: BinaryIO
) -> None:
    """The parts as one array. Its first length stands in the header, but is known only at the end."""
    if not _can_rewrite(stream):
        with tempfile.TemporaryFile() as spool:
            try:
                _write_npy(parts, shape, dtype, spool)
            finally:
                spool.seek(0)
                shutil.copyfileobj(spool, stream)
        return

    def write_header(length: int) -> None:  # NumPy pads it, so that it takes the same room at any length
        fields = {"descr": dtype.str, "fortran_order": False, "shape": (length, *shape[1:])}
        npy.write_array_header_1_0(stream, fields)

    start, length = stream.tell(), 0
    write_header(length)
    try:
        for part in parts:
            stream.write(np.ascontiguousarray(part, dtype).data)
            length += len(part)
    finally:
        stream.seek(start)
        write_header(length)
        stream.seek(0, os.SEEK_END)


def _can_rewrite(stream: Any) -> bool:
    """False for a pipe, a compressor, and whatever may only append, as standard output does after >>."""
    plain = isinstance(stream, io.BufferedWriter | io.BufferedRandom)
    return plain and stream.seekable() and "a" not in stream.mode and stream.fileno() != 1
