"""Files, compressed or not."""

import bz2
import gzip
import io
import lzma
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, TextIO

from cpmagic.support.errors import InputError, LimitError
from cpmagic.support.files import PathLike, replacing
from cpmagic.support.limits import MAX_FILE_BYTES


class Compression(NamedTuple):
    magic: bytes
    reader: Callable[[Any], Any]
    writer: Callable[[Any], Any]


COMPRESSIONS = {
    # No name and no time in the header, so that the same formula gives the same bytes.
    ".gz": Compression(b"\x1f\x8b", gzip.open, lambda raw: gzip.GzipFile("", "wb", 4, raw, mtime=0)),
    ".xz": Compression(b"\xfd7zXZ", lzma.open, partial(lzma.LZMAFile, mode="wb", preset=1)),
    ".bz2": Compression(b"BZh", bz2.open, partial(bz2.BZ2File, mode="wb")),
}


def split_suffix(path: PathLike) -> tuple[Path, str]:
    """The path without the extension of a compression, and that extension or ""."""
    path = Path(path)
    return (path.with_suffix(""), path.suffix) if path.suffix.lower() in COMPRESSIONS else (path, "")


@contextmanager
def writing(path: PathLike) -> Iterator[BinaryIO]:
    """A stream to a file, compressed as its extension says, and written whole or not at all."""
    if Path(path).suffix.lower() in (".zst", ".zip", ".7z", ".lzma", ".lz4", ".tgz"):
        raise InputError(f"cannot compress as {Path(path).suffix}: use {', '.join(COMPRESSIONS)}")
    compression = COMPRESSIONS.get(split_suffix(path)[1].lower())
    with replacing(path) as raw, compression.writer(raw) if compression else nullcontext(raw) as stream:
        yield stream


def expanded(data: bytes) -> bytes:
    """What compressed data holds, within the size limit. Other data stays as it is."""
    with _explaining_failure():
        plain: bytes = _expanding(io.BytesIO(data), data).read(MAX_FILE_BYTES + 1)
    if len(plain) > MAX_FILE_BYTES:
        raise LimitError(f"once expanded, it is past the limit of {MAX_FILE_BYTES >> 20} MB")
    return plain


def _expanding(raw: Any, start: bytes) -> Any:
    return next((each.reader(raw) for each in COMPRESSIONS.values() if start.startswith(each.magic)), raw)


@contextmanager
def opened(path: PathLike) -> Iterator[BinaryIO]:
    """The bytes of a file, or of standard input for "-", expanded if they are compressed."""
    raw: Any
    with (
        _explaining_failure(),
        nullcontext(sys.stdin.buffer) if path == "-" else Path(path).open("rb") as raw,
    ):
        buffered = raw if hasattr(raw, "peek") else io.BufferedReader(raw)  # a stand-in for stdin may not
        yield _expanding(buffered, buffered.peek(8))


@contextmanager
def reading(path: PathLike) -> Iterator[TextIO]:
    """The same as text."""
    with opened(path) as stream:
        text = io.TextIOWrapper(stream, "utf-8-sig", "replace")
        try:
            yield text
        finally:
            text.detach()


@contextmanager
def _explaining_failure() -> Iterator[None]:
    try:
        yield
    except (EOFError, zlib.error, lzma.LZMAError) as error:
        raise InputError(f"the compressed file is truncated or damaged ({error})") from None
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror or error}") from None
