"""Folders of problems, which `generate` fills and `export` and `compare` take whole."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import count
from pathlib import Path

from cpmagic.formats.text import name_of
from cpmagic.support.compression import split_suffix
from cpmagic.support.errors import InputError
from cpmagic.support.files import PathLike, replacing

MANIFEST = "manifest.json"

_SUFFIXES = (".toml", ".dat", ".txt", ".csv", ".tsv", ".json", ".npy", ".xlsx", ".cnf", ".opb", ".mzn")


def problem_files(folder: PathLike) -> list[Path]:
    """The files in a folder that hold problems, with the numbers in their names in order."""
    files = [path for path in Path(folder).glob("[!.]*") if path.is_file() and _holds_problem(path)]
    if not files:
        raise InputError(f"{name_of(folder)} holds no {', '.join(_SUFFIXES)} file with a problem")
    return sorted(files, key=lambda path: re.sub(r"\d+", lambda number: number[0].zfill(20), path.name))


def _holds_problem(path: Path) -> bool:
    suffix = split_suffix(path)[0].suffix.lower()
    return suffix in _SUFFIXES and path.name != MANIFEST and not is_saved_race(path)


def is_saved_race(path: PathLike) -> bool:
    if not os.path.isfile(path):  # noqa: PTH113
        return False
    with suppress(OSError), Path(path).open("rb") as stream:
        return b"race_format" in stream.read(200).lower()
    return False


def add_models(folder: PathLike, stem: str, texts: Iterable[str]) -> list[Path]:
    """Writes TOML models under free names such as `stem-01.toml`. One that is there already is not repeated."""
    Path(folder).mkdir(exist_ok=True)
    files = {path.read_bytes(): path for path in Path(folder).glob(f"{stem}-*.toml") if path.is_file()}
    names = (Path(folder, f"{stem}-{number:02}.toml") for number in count(1))
    paths = []
    for content in map(str.encode, texts):
        if content not in files:
            files[content] = next(name for name in names if not name.exists())
            with replacing(files[content]) as stream:
                stream.write(content)
        paths.append(files[content])
    return paths
