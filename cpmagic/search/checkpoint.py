"""Finished parts in an SQLite file. docs/internals/counting.md gives the format."""

import hashlib
import json
import logging
import os
import sqlite3
import threading
import time
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from platformdirs import user_state_path

from cpmagic.engines import parse_strategy
from cpmagic.engines.enumeration import Layout
from cpmagic.formats.text import name_of
from cpmagic.kinds import KINDS, Rules
from cpmagic.problem import Problem
from cpmagic.result import Tally
from cpmagic.search.ledger import PartResult
from cpmagic.support.errors import InputError, quoted
from cpmagic.support.files import PathLike

log = logging.getLogger("cpmagic")

FORMAT = 1
DELAY = 3.0  # seconds that a count runs before it keeps a default checkpoint
_PAUSE = 0.1  # between commits, so that very short parts share one
_RETRY = 5.0
_APPLICATION = b"CPMG"
_APPLICATION_AT = 68  # the byte of SQLite's header at which that stands, and survives most damage
_NOT_OURS = "is damaged or is not a cpmagic checkpoint"


def _canonical(data: object) -> str:
    return json.dumps(data, sort_keys=True, separators=(",", ":"))


def _digest(*data: object) -> str:
    return hashlib.sha256(_canonical(data).encode()).hexdigest()


def _can_name_a_file(path: PathLike) -> bool:
    name = os.fspath(path)
    return isinstance(name, str) and name != "" and "\0" not in name


def _agrees(stored: dict[str, Any], wanted: dict[str, Any]) -> bool:
    """A job or a layout may have gained keys since an earlier version stored it."""
    return _canonical(stored) == _canonical({key: wanted.get(key) for key in stored})


def _names_a_program(strategy: str) -> bool:
    """Only the user may name one to run, never a file."""
    name, options = parse_strategy(strategy)
    return name == "minizinc" or "binary" in options


def _job(problem: Problem, by: int | None, strategy: str) -> dict[str, Any]:
    job = {"problem": problem.to_dict(), "strategy": strategy, "by": by}
    if KINDS.added().keys() & set(problem.kinds):  # its author may change such a kind and keep its name
        job["rules"] = _digest([_as_data(rules) for rules in problem.rules()])
    return job


def _as_data(rules: Rules) -> list[object]:
    weights = None if rules.weights is None else list(map(int, rules.weights))
    return [
        rules.cells.tolist(),
        weights,
        int(rules.power),
        rules.relation,
        str(rules.share),
        str(rules.total),
    ]


def _default_paths(job: dict[str, Any], by_auto: bool) -> list[Path]:
    """Where a new default checkpoint goes, and then where one that this job should resume may be.

    `auto` resumes what `auto` began, with any strategy, but not the count of a slower one that a user named.
    """
    folder = user_state_path("cpmagic")
    task = f"count-{_digest(job | {'strategy': None})[:20]}"
    named, automatic = (
        folder / f"{task}-{_digest(job['strategy'])[:8]}{end}.sqlite" for end in ("", "-auto")
    )
    # Version 0.1.0 named its files after the whole job, and its `auto` gave long counts to these two.
    strategies = [job["strategy"], "series", "cells"] if by_auto else [job["strategy"]]
    jobs = [{"problem": job["problem"], "strategy": strategy, "by": job["by"]} for strategy in strategies]
    released = [folder / f"count-{_digest(each)[:20]}.sqlite" for each in jobs]
    if by_auto:
        return [automatic, *sorted(folder.glob(f"{task}-*-auto.sqlite")), named, *released]
    return [named, automatic, *released]


class _DamagedError(InputError):
    """A refusal that `fresh` overrides, since the file holds no work that could be used."""


class Checkpoint:
    """One job's checkpoint, locked from `open` to `close`. Without a `path`, the job's default one.

    Closing any descriptor of a file drops the process's locks on it, so only SQLite may open one that is in use.
    """

    def __init__(self, path: object, fresh: bool = False) -> None:
        if path is not None and not (isinstance(path, str | os.PathLike) and _can_name_a_file(path)):
            raise InputError(f"`checkpoint` must be a file's name, not {quoted(path)}")
        self.named = path is not None
        self.path = Path(path or "")
        self._fresh = fresh
        self.job: dict[str, Any] = {}
        self._lock = threading.RLock()
        self._closed = False  # once closed, it ignores a thread that comes late
        self.layout: Layout | None = None
        self._database: sqlite3.Connection | None = None
        self._stored = False  # whether the file holds this job's tables
        self._unsaved: list[PartResult] = []
        self._due = time.monotonic() + (0 if self.named else DELAY)
        self._warned = False
        self._counting = False  # whether the file was found good, and the parts began

    def _refusal(self, why: str) -> InputError:
        return InputError(f"the checkpoint {name_of(self.path)} {why}, and was left as it is")

    def _damaged(self, sign: object) -> InputError:
        return _DamagedError(f"{self._refusal(f'is damaged ({sign})')}; `fresh=True` starts over")

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except sqlite3.Error as error:
            if getattr(error, "sqlite_errorname", "").startswith(("SQLITE_CANTOPEN", "SQLITE_IOERR")):
                raise self._refusal(f"cannot be opened ({error})") from error
            raise self._damaged(error) from error
        except (ValueError, TypeError) as error:
            raise self._damaged("its contents cannot be read") from error

    def _connect(self) -> sqlite3.Connection:
        """Takes the file's lock, which the operating system lets go of however the process ends."""
        database = sqlite3.connect(self.path, timeout=0, isolation_level=None, check_same_thread=False)
        try:
            database.execute("PRAGMA locking_mode = EXCLUSIVE")
            database.execute("BEGIN EXCLUSIVE")
            database.execute("ROLLBACK")
        except sqlite3.Error as error:
            if not error.sqlite_errorname.startswith("SQLITE_READONLY"):
                database.close()
                if error.sqlite_errorname.startswith("SQLITE_BUSY"):
                    raise self._refusal("is in use by another count") from error
                raise
        return database

    def open(self, problem: Problem, by: int | None, strategy: str, by_auto: bool) -> str:
        """Lock the file if there is one, check that it is this job's, and read its layout.

        Returns the strategy to count with: if `auto` chose this one, a stored one takes its place.
        """
        self.job = _job(problem, by, strategy)
        paths = [self.path] if self.named else _default_paths(self.job, by_auto)
        self.path = next(filter(os.path.exists, paths), paths[0])
        with self._lock:
            if not self._closed and os.path.exists(self.path):  # noqa: PTH110, which never raises
                self._open(by_auto)
            if not self._database:
                self.path = paths[0]
        return str(self.job["strategy"])

    def _open(self, any_strategy: bool) -> None:
        # SQLite would wait for ever on a pipe, and take a file of one byte for an empty database.
        if not self.path.is_file() or (self.named and 0 < self.path.stat().st_size < _APPLICATION_AT):
            raise self._refusal(_NOT_OURS)
        stored = None
        try:
            with self._reading():
                self._database = self._connect()
                stored = self._read_job(self._database)
        except _DamagedError:
            if self.named and not self._marked_as_ours():
                raise self._refusal(_NOT_OURS) from None
            if not self._fresh:
                raise
        if stored:
            job, layout = stored
            if not _agrees(job, self.job | {"strategy": job["strategy"]} if any_strategy else self.job):
                raise self._refusal("is for another job: its problem, strategy or `by` differs")
            if not self._fresh:
                if job["strategy"] != self.job["strategy"] and _names_a_program(job["strategy"]):
                    raise self._refusal(
                        f"resumes only with the `strategy` that began it, {quoted(job['strategy'], 200)}"
                    )
                self.job, self.layout, self._stored = job, layout, True
        if self._fresh:
            self._remove()

    def _marked_as_ours(self) -> bool:
        """Only for a damaged file, which no count can be using."""
        with self.path.open("rb") as stream:
            stream.seek(_APPLICATION_AT)
            return stream.read(len(_APPLICATION)) == _APPLICATION

    def _read_job(self, database: sqlite3.Connection) -> tuple[dict[str, Any], Layout] | None:
        if not self.path.stat().st_size:  # a count was killed while making it
            return None
        if database.execute("PRAGMA application_id").fetchone() != (int.from_bytes(_APPLICATION),):
            raise self._damaged("it lacks cpmagic's mark")
        (version,) = database.execute("PRAGMA user_version").fetchone()
        if version > FORMAT:
            raise self._refusal(f"has format {version}, which needs a newer cpmagic")
        if database.execute("PRAGMA integrity_check").fetchone() != ("ok",):
            raise self._damaged("it fails SQLite's integrity check")
        job, layout, fingerprint = database.execute("SELECT job, layout, fingerprint FROM job").fetchone()
        job, layout = json.loads(job), json.loads(layout)
        if fingerprint != _digest(job, layout):
            raise self._damaged("its fingerprint does not match")
        return job, layout

    def resume(self, layout: Layout, parts: int) -> Iterator[PartResult]:
        """The stored parts, once the enumeration has confirmed that it numbers them alike."""
        with self._lock:
            if not self._closed:
                yield from self._resume(layout, parts)

    def _resume(self, layout: Layout, parts: int) -> Iterator[PartResult]:
        if self.layout is not None and not _agrees(self.layout, layout):
            raise InputError(f"{self._refusal('is for another split of this job')}; `fresh=True` starts over")
        self.layout = layout
        if self._database and self._stored:
            with self._reading():
                for part, text, crc in self._database.execute("SELECT part, result, crc FROM parts"):
                    if crc != _crc(part, text) or not 0 <= part < parts:
                        raise self._damaged(f"part {part} fails its checksum")
                    squares, fixed, by, seconds = json.loads(text)
                    yield PartResult(part, Tally(squares, fixed, Counter(dict(by))), seconds)
        elif self.named:
            try:
                self._write()
            except (sqlite3.Error, OSError) as error:
                raise InputError(f"cannot write the checkpoint {name_of(self.path)}: {error}") from error
        self._counting = True

    def add(self, result: PartResult) -> None:
        with self._lock:
            self._unsaved.append(result)

    def save(self, now: bool = False) -> None:
        """Commit the parts added since last time. A failure is reported, and the count goes on."""
        with self._lock:
            if (
                self._unsaved
                and not self._closed
                and (time.monotonic() >= self._due or (now and self._stored))
            ):
                self._try_writing()

    def _try_writing(self) -> None:
        try:
            self._write()
            self._due = time.monotonic() + _PAUSE
        except (sqlite3.Error, OSError, InputError) as error:
            self._due = time.monotonic() + _RETRY
            if not self._warned:
                log.warning(
                    "Cannot write the checkpoint %s (%s). The count goes on without it.", self.path, error
                )
            self._warned = True

    def _write(self) -> None:
        if not self._database:
            if not self.named:
                self.path.parent.mkdir(parents=True, exist_ok=True)
            self._database = self._connect()
        database = self._database
        with database:  # commits, or rolls back on any failure
            database.execute("BEGIN")
            if not self._stored:
                database.execute(f"PRAGMA application_id = {int.from_bytes(_APPLICATION)}")
                database.execute(f"PRAGMA user_version = {FORMAT}")
                database.execute("CREATE TABLE job (job TEXT, layout TEXT, fingerprint TEXT)")
                database.execute("CREATE TABLE parts (part INTEGER PRIMARY KEY, result TEXT, crc INTEGER)")
                row = _canonical(self.job), _canonical(self.layout), _digest(self.job, self.layout)
                database.execute("INSERT INTO job VALUES (?, ?, ?)", row)
            database.executemany("INSERT INTO parts VALUES (?, ?, ?)", map(_row, self._unsaved))
        if not self._stored and not self.named:
            log.info(
                "Keeping a checkpoint in %s. If this count stops, the same command resumes it.", self.path
            )
        self._stored, self._unsaved = True, []

    def _remove(self) -> None:
        if self._database:
            self._database.close()
        self._database, self._stored = None, False
        for path in (self.path, Path(f"{self.path}-journal")):
            with suppress(OSError):
                path.unlink()

    def close(self, complete: bool) -> None:
        """A default checkpoint is removed without its last parts, so it never holds a finished answer."""
        with self._lock:
            if self.named or not complete:
                self.save(now=True)
            elif self._stored:
                self._remove()
            if self._database:
                self._database.close()
            self._closed = True
        if not complete and self._counting:
            self._say_how_to_resume()

    def _say_how_to_resume(self) -> None:
        if self._stored:
            again = "again, but without `fresh`" if self._fresh else "again"
            log.info("To resume, run the same count %s. Its finished parts are in %s.", again, self.path)
        else:
            log.info(
                "This count has no checkpoint to resume from. With `checkpoint`, it keeps one from the start."
            )


def _crc(part: int, text: str) -> int:
    return zlib.crc32(f"{part} {text}".encode())


def _row(result: PartResult) -> tuple[int, str, int]:
    tally = result.tally
    text = _canonical([tally.squares, tally.fixed, sorted(tally.by.items()), round(result.seconds, 6)])
    return result.part, text, _crc(result.part, text)
