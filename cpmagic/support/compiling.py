"""What the rest of the package knows of the compiler at work. This module does not import numba."""

import atexit
import importlib
import logging
import math
import os
import pickle
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

log = logging.getLogger("cpmagic")

_QUIET_SECONDS = 30  # kernels compiled within this time of each other get one note
_FINISH = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import _finish; _finish()"


class _Compiler:
    """Numba compiles under one lock, so calls to `begin` and `end` nest."""

    def __init__(self) -> None:
        self._kernels: list[tuple[str, str, Any]] = []  # module, name and argument types, outermost first
        # The seconds of finished compiles, and when this one began. One tuple, since other threads read it.
        self._times: tuple[float, float | None] = 0.0, None
        self._ended = -math.inf

    def begin(self, function: Callable[..., Any], types: Any) -> None:
        if not self._kernels:
            self._times = self._times[0], time.perf_counter()
            if time.perf_counter() - self._ended > _QUIET_SECONDS:
                log.info(
                    "Compiling the search for this machine. It takes some seconds, the first time only, "
                    "and the clock waits for it."
                )
        self._kernels.append((function.__module__, function.__name__, types))

    def end(self) -> None:
        self._kernels.pop()
        if not self._kernels:
            self._ended = time.perf_counter()
            self._times = self._ended - self.clock(), None

    def clock(self) -> float:
        """`time.perf_counter`, but it stands still while a kernel compiles."""
        spent, began = self._times
        return (time.perf_counter() if began is None else began) - spent

    def hand_over(self) -> None:
        """At exit: leave a compile that is under way to a process of its own, which fills the cache and ends."""
        if not (unfinished := self._kernels[:1]):
            return
        log.info("The compile goes on in the background for some seconds, so that the next run has it.")
        silent = subprocess.DEVNULL
        with suppress(OSError, pickle.PicklingError):
            request = pickle.dumps(unfinished[0])
            command = [sys.executable, "-c", _FINISH, *map(str, sys.path)]
            heir = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=silent, stderr=silent, start_new_session=True
            )
            assert heir.stdin
            with heir.stdin:
                heir.stdin.write(request)


def _finish() -> None:
    module, name, types = pickle.load(sys.stdin.buffer)
    if hasattr(os, "nice"):
        os.nice(5)
    getattr(importlib.import_module(module), name).compile(types)


COMPILER = _Compiler()
atexit.register(COMPILER.hand_over)
