"""Going on from the results in a file, so that no finished run is lost or made twice."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from cpmagic.compare.records import Key, Record
from cpmagic.compare.results import Race
from cpmagic.compare.storage import RESUMABLE, load
from cpmagic.formats.folder import is_saved_race
from cpmagic.formats.text import name_of
from cpmagic.support.errors import InputError
from cpmagic.support.files import PathLike
from cpmagic.support.wording import plural

_WAYS_OUT = "name another file, or give `fresh=True` to replace it"
_OUT_OF_TIME = ("timeout", "hung")


@contextmanager
def sole_use(path: PathLike) -> Iterator[None]:
    """Keeps a second race off this file. The lock is on a file beside it, since each save replaces it."""
    import fcntl

    target = Path(path).resolve()
    lock = target.with_name(f".{target.name[:100]}.lock")
    with lock.open("a") as stream:
        try:
            fcntl.flock(stream, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"another race is writing to {name_of(path)}") from None
        try:
            yield
        finally:
            lock.unlink(missing_ok=True)


def saved_race(path: PathLike, task: str) -> Race | None:
    """The race that the file already holds. A file with anything else in it is refused."""
    if not Path(path).is_file() or Path(path).stat().st_size == 0:
        return None
    if Path(path).suffix.lower() not in RESUMABLE:
        raise InputError(
            f"{name_of(path)} exists, and only a race in .json or .csv can be resumed: {_WAYS_OUT}"
        )
    if not is_saved_race(path):
        raise InputError(f"{name_of(path)} exists and is not a saved race: {_WAYS_OUT}")
    saved = load(path)
    if saved.task != task:
        raise InputError(f"{name_of(path)} holds a race to {saved.task}, not to {task}: {_WAYS_OUT}")
    return saved


def kept_runs(saved: Race, path: PathLike, time_limit: float, planned: Collection[Key]) -> tuple[Record, ...]:
    """The saved runs that stand. Under a longer limit, those that ran out of time are made again."""
    if time_limit == saved.time_limit:
        return saved.runs
    held = f"{name_of(path)} holds a race with a limit of {saved.time_limit:g} s"
    if time_limit < saved.time_limit:
        raise InputError(f"{held}, which cannot be shortened: leave out `time_limit`, {_WAYS_OUT}")
    if stranded := [run for run in saved.runs if run.status in _OUT_OF_TIME and run.key not in planned]:
        run = stranded[0]
        raise InputError(
            f"{held}. A longer limit must be given to all that ran out of time, and this race leaves out "
            f"{plural(len(stranded), 'such run')}, first {run.strategy} on {run.problem} with seed {run.seed}"
        )
    return tuple(run for run in saved.runs if run.status not in _OUT_OF_TIME)


def check_nothing_lost(path: PathLike, race: Race) -> None:
    """Refuses to write `race` over a saved one that has runs of its own."""
    saved = saved_race(path, race.task) if Path(path).suffix.lower() in RESUMABLE else None
    if saved and (lost := set(saved.runs) - set(race.runs)):
        raise InputError(f"{name_of(path)} holds {plural(len(lost), 'other run')}: {_WAYS_OUT}")
