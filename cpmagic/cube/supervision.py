"""Running a search so that a time limit, Ctrl-C or a lack of memory keeps what it has finished."""

from collections.abc import Callable
from numbers import Integral
from typing import TypeVar

from cpmagic.cube.layers import Search, Stopped
from cpmagic.cube.results import Ending, OnProgress, Progress, Result
from cpmagic.support.errors import InputError, Interrupted, quoted
from cpmagic.support.run import supervise

R = TypeVar("R", bound=Result)


def check_count(what: str, value: object) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or value < 0:
        raise InputError(f"{what} must be a whole number, 0 or more, not {quoted(value)}")


def supervised(
    search: Search, work: Callable[[], Ending], result: Callable[[Ending], R], progress: OnProgress | None
) -> R:
    """Do `work`, and return the `result` for the way that it ended."""

    def guarded() -> Ending | None:
        try:
            return work()
        except Stopped:
            return None
        except MemoryError:
            return "memory"

    def tick() -> None:
        if progress:
            progress(Progress(search.order, tuple(search.levels), search.task, search.fraction))

    ended, interrupted = supervise(guarded, search.run, tick)
    if interrupted:
        raise Interrupted(result("interrupted"))
    return result(ended or "time limit")
