"""Tables that plug-ins add to, loading plug-ins, and carrying them to other processes."""

import hashlib
import logging
import os
import pickle
import re
import sys
import traceback
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple, TypeVar

from cpmagic.support.errors import InputError, quoted
from cpmagic.support.files import PLUGIN_FILES, PathLike

T = TypeVar("T")

log = logging.getLogger("cpmagic")

ENTRY_POINTS = "cpmagic.plugins"

_registries: dict[str, "Registry[Any]"] = {}
_files: dict[str, bytes] = {}  # the source of each plug-in file that has been run, by its path
_entry_points_read = False


class Registry(dict[str, T]):
    """The kinds, encodings or strategies by name. A name that it lacks is sought among installed plug-ins."""

    def __init__(self, what: str, built_in: Mapping[str, T]) -> None:
        super().__init__(built_in)
        self.what, self._built_in = what, dict(built_in)
        _registries[what] = self

    def __contains__(self, name: object) -> bool:
        if not super().__contains__(name):
            load_entry_points()
        return super().__contains__(name)

    def __missing__(self, name: str) -> T:
        if name not in self:
            raise KeyError(name)
        return self[name]

    def register(self, name: str, entry: T) -> None:
        """A plug-in's own name may be registered again, as when a notebook's cell is run twice."""
        if not isinstance(name, str) or not re.fullmatch(r"[a-z][a-z0-9-]*", name):
            raise InputError(f"name the {self.what} in small letters, digits and hyphens, not {quoted(name)}")
        if name in self._built_in or name == "auto":
            raise InputError(f"the {self.what} {name} is built in: choose another name")
        self[name] = entry

    def added(self) -> dict[str, T]:
        """The entries that did not come with cpmagic."""
        return {name: entry for name, entry in self.items() if entry is not self._built_in.get(name)}


def load_entry_points() -> None:
    """Once. Each names a module that registers things when it is imported, or a function that does."""
    global _entry_points_read
    if _entry_points_read:
        return
    _entry_points_read = True
    from importlib.metadata import entry_points

    for point in entry_points(group=ENTRY_POINTS):
        try:
            if callable(loaded := point.load()):
                loaded()
        except Exception as error:  # one broken package must not stop every job
            log.warning("The installed plug-in %s failed to load: %s", quoted(point.name), _worded(error))


def load_plugin(path: PathLike) -> None:
    """Run a Python file that registers kinds, encodings or strategies."""
    try:
        source = Path(path).read_bytes()
    except (OSError, TypeError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"cannot read the plug-in {quoted(path, 200)}: {cause}") from None
    _run_file(os.path.realpath(path), source)


def _run_file(path: str, source: bytes) -> None:
    # The name is the same in every process, so that pickles can refer to what the file defines.
    module = ModuleType(f"cpmagic_plugin_{hashlib.sha256(os.fsencode(path)).hexdigest()[:12]}")
    module.__file__ = path
    sys.modules[module.__name__] = module
    if (folder := str(Path(path).parent)) not in sys.path:
        sys.path.append(folder)  # like a script, it may import the modules beside it
    try:
        exec(compile(source, path, "exec"), module.__dict__)
    except (Exception, SystemExit) as error:
        lines = [
            frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == path
        ]
        place = f" at line {lines[-1]}" if lines else ""
        raise InputError(f"the plug-in {quoted(path, 200)} failed{place}: {_worded(error)}") from error
    _files[path] = source
    PLUGIN_FILES.add(path)


def _worded(error: BaseException) -> str:
    return f"{type(error).__name__}: {' '.join(str(error).split())}"


class Plugins(NamedTuple):
    """All that has been added in one process, as data that gives another process the same."""

    files: tuple[tuple[str, bytes], ...]  # path and source
    entries: tuple[tuple[str, str, bytes], ...]  # registry, name and pickle

    @classmethod
    def here(cls) -> "Plugins":
        """An entry that cannot travel is left out, since most jobs do not need it."""
        import cloudpickle

        entries = []
        for what, registry in _registries.items():
            for name, entry in registry.added().items():
                try:
                    entries.append((what, name, cloudpickle.dumps(entry)))
                except Exception as error:
                    log.warning("The %s %s cannot be sent to workers: %s", what, name, _worded(error))
        return cls(tuple(_files.items()), tuple(entries))

    def install(self) -> None:
        for path, source in self.files:
            if _files.get(path) != source:
                _run_file(path, source)
        for what, name, pickled in self.entries:
            try:
                entry = pickle.loads(pickled)  # which imports the module that makes the registry
                _registries[what][name] = entry
            except Exception as error:
                log.warning("The %s %s cannot be loaded in a worker: %s", what, name, _worded(error))
