"""Running heats one after another, each in its own process under a hard time and memory limit."""

import json
import os
import select
import signal
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import cloudpickle
import psutil

from cpmagic.compare.worker import Fields, Heat
from cpmagic.support.errors import quoted
from cpmagic.support.run import GRACE

_WORKER = "import sys; sys.path[:] = sys.argv[1:]; from cpmagic.compare.worker import serve; serve()"
_ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "NUMBA_NUM_THREADS"), "1")
_WARM_UP_LIMIT = 600  # seconds: compiling on a slow, busy machine
_WARM_UP_MEMORY = 2048  # MB that compiling may take, whatever the limit for runs
_OVERTIME = 2 * GRACE  # seconds past the limit at which a run is killed
_POLL = 0.02  # seconds between looks at the memory
_CENSUS = 0.25  # seconds between searches for new child processes, which cost more


class _Watch:
    """The clock, memory and CPU time of a process and its children, seen from outside."""

    def __init__(self, pid: int) -> None:
        self.start = self._counted = time.monotonic()
        self.peak_mb = 0.0
        self._cpu: dict[psutil.Process, float] = {}
        self.family: list[psutil.Process] = []
        with suppress(psutil.Error):  # a quick run is over already
            self.family.append(psutil.Process(pid))

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.start

    @property
    def cpu_seconds(self) -> float:
        return sum(self._cpu.values())

    def look(self, thorough: bool = False) -> None:
        if self.family and (thorough or time.monotonic() - self._counted > _CENSUS):
            self._counted = time.monotonic()
            with suppress(psutil.Error):
                self.family = list(dict.fromkeys(self.family + self.family[0].children(recursive=True)))
        resident = 0
        for process in self.family:
            with suppress(psutil.Error):
                resident += process.memory_info().rss
                self._cpu[process] = sum(process.cpu_times()[:2])
        self.peak_mb = max(self.peak_mb, resident / 2**20)

    def kill(self) -> None:
        self.look(thorough=True)
        for process in self.family:
            with suppress(psutil.Error):
                process.kill()


class Lane:
    """Keeps a warm worker for as long as the strategy stays the same and its runs end cleanly."""

    def __init__(self, memory_limit: float, stop: threading.Event) -> None:
        self._memory_limit, self._stop = memory_limit, stop
        self._held = ExitStack()
        self._engine: object = None
        self._worker: Any = None
        self._log = Path()

    def close(self) -> None:
        self._held.close()
        self._engine = None

    def _open(self) -> None:
        # A run that is killed cannot tidy up, so its temporary files go in a folder of ours.
        folder = self._held.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
        self._log = Path(folder, "log")
        self._worker = worker = subprocess.Popen(
            [sys.executable, "-c", _WORKER, *sys.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._held.enter_context(self._log.open("ab")),
            env=os.environ | _ONE_THREAD | {"TMPDIR": folder},
            start_new_session=True,  # out of reach of Ctrl-C, and a group that can be killed as one
        )

        @self._held.callback
        def end() -> None:
            with suppress(OSError):
                os.killpg(worker.pid, signal.SIGKILL)
            with suppress(OSError), worker:  # closes its pipes and reaps it
                pass

    def run(self, heat: Heat) -> Fields:
        """The fields of the heat's record. They mean nothing once the race is stopped."""
        engine = heat.strategy.partition(":")[0] if isinstance(heat.strategy, str) else heat.strategy
        if engine != self._engine:
            self.close()
            self._open()
            self._engine = engine
        os.truncate(self._log, 0)
        with suppress(BrokenPipeError):
            cloudpickle.dump(heat, self._worker.stdin)
            self._worker.stdin.flush()
        fields, watch = self._follow(heat.time_limit)
        code = fields.pop("exit", None)
        fields["peak_mb"] = max(fields.get("peak_mb", 0), watch.peak_mb) if "pid" in fields else None
        if "status" not in fields:
            fields |= {"status": "crashed", "reason": self._cause_of_death(code)}
        if max(watch.peak_mb, fields["peak_mb"] or 0) > (allowed := self._allowed(fields)):
            fields |= {"status": "memory", "reason": f"it passed the limit of {allowed:,.0f} MB"}
        if fields.pop("pid", None):
            fields = {"seconds": watch.seconds, "cpu_seconds": watch.cpu_seconds} | fields
            watch.kill()  # with any outside program that it left behind
        if code != 0:
            self.close()
        return fields

    def _allowed(self, fields: Fields) -> float:
        return self._memory_limit if "pid" in fields else max(self._memory_limit, _WARM_UP_MEMORY)

    def _follow(self, time_limit: float) -> tuple[Fields, _Watch]:
        """Gathers replies until the run's process is gone, or has to go."""
        fields: Fields = {}
        watch, pipe, pending = _Watch(self._worker.pid), self._worker.stdout.fileno(), b""
        while "exit" not in fields and not self._stop.is_set() and watch.peak_mb <= self._allowed(fields):
            if select.select([pipe], [], [], _POLL)[0]:
                if not (data := os.read(pipe, 2**16)):
                    break
                *lines, pending = (pending + data).split(b"\n")
                for reply in map(json.loads, lines):
                    fields |= reply
                    watch = _Watch(reply["pid"]) if "pid" in reply else watch
            elif watch.seconds > (time_limit + _OVERTIME if "pid" in fields else _WARM_UP_LIMIT):
                what = "it ignored the time limit" if "pid" in fields else "its warm-up did not end"
                return {"status": "hung", "reason": f"{what}, and was killed"} | fields, watch
            watch.look()
        return fields, watch

    def _cause_of_death(self, code: int | None) -> str:
        with self._log.open("rb") as log:
            log.seek(max(0, self._log.stat().st_size - 1000))
            last = log.read().decode(errors="replace").strip().rpartition("\n")[2]
        if code is None:
            cause = "its process died while warming up"
        elif code < 0:
            cause = f"its process was ended by signal {-code} ({signal.strsignal(-code)})"
        else:
            cause = f"its process ended with exit code {code} and no answer"
        return f"{cause}: {quoted(last, 200)}" if last else cause
