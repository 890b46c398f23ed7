"""Users' files and standard input as text."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from cpmagic.support.errors import InputError, LimitError, quoted
from cpmagic.support.files import PathLike
from cpmagic.support.limits import MAX_FILE_BYTES

# What editors and spreadsheets write. Among all encodings, a file of digits with one dash or
# no-break space is as likely to be taken for an old DOS code page.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1251", "gb18030", "cp932", "cp949", "big5hkscs"),
)


def name_of(path: PathLike) -> str:
    """A file as messages name it."""
    return "standard input" if path == "-" else quoted(os.fspath(path), 200)[1:-1]


@contextmanager
def naming(path: PathLike) -> Iterator[None]:
    """Puts the file's name before the message of any input error."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{name_of(path)}: {error}") from None


def read_bytes(path: PathLike) -> bytes:
    """A file, or standard input for "-", within the size limit."""
    try:
        with nullcontext(sys.stdin.buffer) if path == "-" else Path(path).open("rb") as stream:
            data = stream.read(MAX_FILE_BYTES + 1)
    except (OSError, ValueError) as error:
        raise InputError(
            f"cannot read {name_of(path)}: {getattr(error, 'strerror', None) or error}"
        ) from None
    if len(data) > MAX_FILE_BYTES:
        raise LimitError(f"{name_of(path)} is past the limit of {MAX_FILE_BYTES >> 20} MB")
    return data


def encoding_of(data: bytes) -> str:
    import chardet

    encoding = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)["encoding"]
    if encoding is None:
        raise InputError("it is not a text file")
    return encoding


def text_of(data: bytes) -> str:
    """Bytes as text whose lines end in a line feed alone."""
    return io.TextIOWrapper(io.BytesIO(data), encoding_of(data), "replace").read()


def decoded(data: bytes, path: PathLike) -> str:
    """As `text_of`, with the file's name in any error."""
    with naming(path):
        return text_of(data)


def read_text(path: PathLike) -> str:
    """The text of a file, or of standard input for "-", with lines that end in a line feed alone."""
    return decoded(read_bytes(path), path)
