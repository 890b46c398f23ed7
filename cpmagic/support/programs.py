"""Running another program so that it never outlives this one, and counting the CPU time of both."""

import os
import shutil
import signal
import subprocess
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, Self

from cpmagic.support.errors import InputError, quoted
from cpmagic.support.files import PathLike

# The guard leads the program's process group, and waits on a pipe that closes however this process ends.
# It asks before it kills, so that a driver such as MiniZinc can end a solver that has left the group.
_GUARD = ("/bin/sh", "-c", "trap '' TERM HUP; read _; kill -s TERM 0; sleep 1; kill -s KILL 0")

_running: set["Program"] = set()


def find_program(path: str, what: str) -> str:
    """The absolute path of a program that is named by its path or is on the PATH."""
    found = None if "\0" in path else shutil.which(os.path.expanduser(path))  # noqa: PTH111, which keeps "./"
    if not found:
        raise InputError(f"{what} {quoted(path, 200)} is not a program that can be run")
    return str(Path(found).absolute())


class Program:
    """A running program. It and all that it started end with the `with` block, or else with this process.

    No shell reads `command`, and Ctrl-C does not reach it. `options` are those of `subprocess.Popen`,
    and `process` is the `Popen`. To stop it with a search, use `run.on_stop(program.kill)`.
    """

    def __init__(self, command: Sequence[PathLike], **options: Any) -> None:
        options.setdefault("stdin", subprocess.DEVNULL)
        self._guard: subprocess.Popen[bytes] | None = None
        with ExitStack() as started:
            if os.name == "posix":
                silent = subprocess.DEVNULL
                guard = subprocess.Popen(
                    _GUARD, stdin=subprocess.PIPE, stdout=silent, stderr=silent, process_group=0
                )
                self._guard = started.enter_context(guard)
                started.callback(guard.kill)
                options["process_group"] = guard.pid
            try:
                self.process: subprocess.Popen[Any] = subprocess.Popen(command, **options)
            except OSError as error:
                raise InputError(f"cannot run {quoted(command[0], 200)}: {error.strerror}") from None
            started.enter_context(self.process)
            self._started = started.pop_all()
        _running.add(self)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.kill()
        _running.discard(self)
        with suppress(OSError):  # a pipe with data that nobody will read
            self._started.close()

    def kill(self) -> None:
        """Any thread may call this, and again. A solver is often a script around the real one."""
        import psutil

        for member in self._family():
            with suppress(psutil.Error):
                member.kill()
        if self._guard and self._guard.returncode is None:
            with suppress(OSError):
                os.killpg(self._guard.pid, signal.SIGKILL)

    def _family(self) -> list[Any]:
        import psutil

        if self.process.returncode is None:
            with suppress(psutil.Error):
                head = psutil.Process(self.process.pid)
                return [head, *head.children(recursive=True)]
        return []

    def cpu_seconds(self) -> float:
        """What it and its children have used so far; 0 once it has been waited for."""
        import psutil

        seconds = 0.0
        for member in self._family():
            with suppress(psutil.Error):
                seconds += sum(member.cpu_times()[:4])
        return seconds

    def ending(self) -> str:
        """Waits for its end, and words that as "with exit code 1" or "by signal 9 (Killed)"."""
        return ending(self.process.wait())


def ending(code: int) -> str:
    return f"by signal {-code} ({signal.strsignal(-code)})" if code < 0 else f"with exit code {code}"


def cpu_seconds() -> float:
    """The CPU time of this process and of the programs that it has run or is running."""
    running = sum(program.cpu_seconds() for program in _running.copy())
    ended = os.times()
    return time.process_time() + running + ended.children_user + ended.children_system
