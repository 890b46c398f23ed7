"""Writing files so that nothing is lost: never over an input, and whole or not at all."""

import itertools
import os
import secrets
import shutil
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from cpmagic.support.errors import InputError

PathLike = str | os.PathLike[str]

_DESCRIPTORS = ("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/")

PLUGIN_FILES: set[str] = set()  # once loaded, they are inputs of every job


class Unfinished(Exception):
    """Raise it within `replacing` when the file is valid but not whole. It is then `kept` under another name."""

    kept: Path | None = None


def check_path(path: object, what: str) -> None:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"{what} must be a file's name, not {type(path).__name__}")


def check_destination(path: PathLike, *inputs: object) -> None:
    """Fails now, before any long work, if `path` could not be written later or is one of the `inputs`.

    An input is a file's name, or "-" for standard input. Anything else, such as an order or None, is skipped.
    """
    check_path(path, "the output")
    if any(_same_file(path, each) for each in (*inputs, *PLUGIN_FILES)):
        raise InputError(f"cannot write {path}: this job also uses that file, and it would be overwritten")
    try:
        fault = _why_unwritable(path)
    except (OSError, ValueError) as error:
        fault = getattr(error, "strerror", None) or str(error)
    if fault:
        raise InputError(f"cannot write {path}: {fault}")


def _same_file(path: PathLike, other: object) -> bool:
    """Links and a redirected standard input are seen through. A terminal or a pipe holds nothing to lose."""
    if not isinstance(other, str | os.PathLike):
        return False
    try:
        status = os.fstat(sys.stdin.fileno()) if other == "-" else Path(other).stat()
        return stat.S_ISREG(status.st_mode) and os.path.samestat(status, Path(path).stat())
    except FileNotFoundError:  # two outputs of one job, neither of them written yet
        return not str(other).isdigit() and os.path.realpath(path) == os.path.realpath(other)
    except (OSError, ValueError):
        return False


def _why_unwritable(path: PathLike) -> str | None:
    target, folder = Path(path), Path(os.path.realpath(path)).parent
    if target.is_dir() or os.fspath(path).endswith(os.sep):
        return "it is a folder"
    if written_in_place(path):
        return None
    if not folder.is_dir():
        return "its folder does not exist"
    if not os.access(folder, os.W_OK) or (target.exists() and not os.access(target, os.W_OK)):
        return "permission denied"
    return None


def written_in_place(path: PathLike) -> bool:
    """A device or a pipe cannot be replaced, and a redirected /dev/stdout must keep what it holds."""
    return Path(path).exists() and (not Path(path).is_file() or os.fspath(path).startswith(_DESCRIPTORS))


def draft_beside(target: Path) -> Path:
    """A hidden name under which a file or folder is made, before it takes the target's."""
    return target.with_name(f".{target.name[:100]}.{secrets.token_hex(4)}.part")


@contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """A binary stream that takes the place of `path` only if the block ends without an exception."""
    try:
        if written_in_place(path):
            with Path(path).open("ab") as stream:
                yield stream
            return
        target = Path(path).resolve()
        draft = draft_beside(target)
        try:
            with draft.open("xb") as stream:
                yield stream
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        except Unfinished as stop:
            stop.kept = draft.replace(_claim_partial_name(target if Path(path).is_symlink() else Path(path)))
            raise
        finally:
            draft.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from error


def _claim_partial_name(path: Path) -> Path:
    """For all.csv.gz, a new empty file all.partial.csv.gz, or else all.partial-2.csv.gz, and so on."""
    stem, dot, extensions = path.name.partition(".")
    for attempt in itertools.count(1):
        mark = "partial" if attempt == 1 else f"partial-{attempt}"
        name = path.with_name(f"{stem[:200]}.{mark}{dot}{extensions}")
        with suppress(FileExistsError):
            name.touch(exist_ok=False)
            break
    return name
