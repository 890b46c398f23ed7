"""Writing a file whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from cpmagic.support.errors import InputError

PathLike = str | os.PathLike[str]

_DESCRIPTORS = ("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/")


@contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """A binary stream that takes the place of `path` only if the block ends without an exception."""
    try:
        # A device or a pipe cannot be replaced, and a redirected /dev/stdout must keep what it holds.
        if Path(path).exists() and (not Path(path).is_file() or os.fspath(path).startswith(_DESCRIPTORS)):
            with Path(path).open("ab") as stream:
                yield stream
            return
        target = Path(path).resolve()
        draft = target.with_name(f".{target.name[:100]}.{secrets.token_hex(4)}.part")
        try:
            with draft.open("xb") as stream:
                yield stream
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from error
