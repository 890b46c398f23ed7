"""What a file is, judged by its contents, and which reader it goes to."""

import difflib
import io
import os
import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cpmagic.formats.cells import EMPTY
from cpmagic.formats.csplib import is_instance, read_instance
from cpmagic.formats.grid import Grid, array_grid, read_grid
from cpmagic.formats.model import Draft, is_model, read_model
from cpmagic.formats.text import text_of
from cpmagic.formats.workbook import sheet_text
from cpmagic.support.compression import split_suffix
from cpmagic.support.errors import InputError, LimitError, quoted
from cpmagic.support.files import PathLike
from cpmagic.support.limits import MAX_FILE_BYTES

NPY_MAGIC = b"\x93NUMPY"
ZIP_MAGIC = b"PK\x03\x04"

_TYPE_IT = "type the grid into a text file, a row a line, with a dot for each blank"
_COPY_IT = "copy the table from where it is shown, and paste it into a text file or a spreadsheet"
_SAVE_IT = "save it as .xlsx or CSV"
# How a file starts, what it then seems to be, and what to do with it.
_UNREAD = (
    (rb"%PDF", "a PDF document", _TYPE_IT),
    (rb"\x89PNG|\xff\xd8\xff|GIF8|RIFF....WEBP|.{0,400}<svg", "a picture", _TYPE_IT),
    (rb"\xd0\xcf\x11\xe0", "an old or encrypted Office file, such as .xls", _SAVE_IT),
    (rb"PK.*opendocument", "an OpenDocument file, such as .ods", _SAVE_IT),
    (rb"PK.*word/", "a Word document", _COPY_IT),
    (rb"PK.*\.npy", "a NumPy .npz archive", "save the one array as .npy"),
    (rb"PK\x03\x04(?!.*(?:\[Content_Types\]|_rels/|docProps/|xl/))", "a zip archive", "unpack it"),
    (rb"SQLite format", "a database, such as a checkpoint", "give the puzzle's own file"),
    (rb"MATLAB \d", "a MATLAB .mat file", "save the matrix as CSV"),
    (rb"\{\\rtf", "rich text (RTF)", "save it as plain text"),
    (rb"(?i).*<(?:!doctype html|html|table|tr|td|body)\b", "HTML", _COPY_IT),
    (rb"(?m)\W*<\?xml|\s*<[a-z]+[ >].*</[a-z]+>", "XML", _COPY_IT),
    (rb"(?m).*^\{\|", "a wiki table", _COPY_IT),
    (rb"(?m).*^ *- +(?:\[|- \d+\n +- \d+$)", "YAML", "write the rows as JSON or as plain lines"),
    (rb'\s*\{\s*"cells": *\[\s*\{', "a notebook", _TYPE_IT),
    (
        rb"(?m).*^(?:p cnf |\* #variable=|constraint )",
        "another program's formula",
        "give the puzzle itself",
    ),
)


def ready_models() -> dict[str, Path]:
    """The models that come with cpmagic, by name: inside an installed package, beside a checkout's."""
    package = Path(__file__).resolve().parent.parent
    folder = package / "models" if (package / "models").is_dir() else package.parent / "models"
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def locate(source: PathLike) -> PathLike:
    """The file of this name, or else the ready model."""
    # Unlike pathlib, os.path takes a name that is too long for the system.
    models = ready_models() if source != "-" and not os.path.isfile(source) else {}  # noqa: PTH113
    if (name := os.fspath(source).removesuffix(".toml")) in models:
        return models[name]
    if source == "-" or os.path.lexists(source):
        return source
    close = difflib.get_close_matches(Path(source).stem[:100], models, n=1, cutoff=0.75)
    hint = f"; did you mean the ready model {close[0]}?" if close else ""
    raise InputError(f"{quoted(source, 200)} is not a file, an order or a ready model{hint}")


def check_readable(data: bytes) -> None:
    """Raises for a file that is too large, or of a type that holds no grid that can be read."""
    if len(data) > MAX_FILE_BYTES:
        raise LimitError(f"it is past the limit of {MAX_FILE_BYTES >> 20} MB")
    for start, what, advice in _UNREAD:
        if not data.startswith(NPY_MAGIC) and re.match(start, data[:4000], re.DOTALL):
            raise InputError(f"this seems to be {what}, which cpmagic does not read; {advice}")


def read_draft(data: bytes, path: PathLike, blank: Any = None) -> Draft:
    """The puzzle in a file's bytes."""
    check_readable(data)
    if data.startswith(NPY_MAGIC):
        return draft_of(array_grid(read_array(data), blank))
    if data.startswith(ZIP_MAGIC):
        return draft_of(_sheet_grid(data, blank))
    text, suffix = text_of(data), split_suffix(path)[0].suffix.lower()
    if suffix == ".toml" or is_model(text):
        return read_model(text, blank)
    if is_instance(text, named_dat=suffix == ".dat"):
        clues, titles = read_instance(text)
        return Draft(clues.order, givens=clues, title_lines=titles)
    return draft_of(read_grid(text, blank))


def draft_of(grid: Grid) -> Draft:
    return Draft(len(grid.values), grid, title=grid.title)


def read_array(data: bytes) -> NDArray[Any]:
    try:
        array: NDArray[Any] = np.load(io.BytesIO(data), allow_pickle=False)
    except Exception as error:  # a damaged header fails in NumPy, tokenize or ast, each in its own way
        raise InputError(f"cannot read the array: {quoted(error, 100)}") from None
    return array[0] if array.ndim == 3 and len(array) == 1 else array


def _sheet_grid(data: bytes, blank: Any) -> Grid:
    grid = read_grid(sheet_text(data), blank)
    if len(grid.values) < 3 and (grid.values == EMPTY).any():
        raise InputError("the sheet shows only order 2, as it keeps no empty edge; mark blanks with a dot")
    return grid
