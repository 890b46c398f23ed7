"""A lane makes runs one after another, each in its own process under a hard time and memory limit."""

import os
import shutil
import tempfile
import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil

from cpmagic.compare.timing import Fields, Heat, serve
from cpmagic.support.errors import quoted
from cpmagic.support.programs import ending
from cpmagic.support.run import GRACE
from cpmagic.support.worker import Worker

_ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "NUMBA_NUM_THREADS"), "1")
_WARM_UP_LIMIT = 600  # seconds: compiling on a slow, busy machine
_WARM_UP_MEMORY = 2048  # MB that compiling may take, whatever the limit for runs
_OVERTIME = 2 * GRACE  # seconds past the limit at which a run is killed
_AFTERWARDS = 10  # seconds that a run has, once timed, to say what its settings came to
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
    def own_seconds(self) -> float:
        return self._cpu.get(self.family[0], 0.0) if self.family else 0.0

    @property
    def child_seconds(self) -> float:
        """Unlike the run's own figure, this has the programs that were killed or are still running."""
        return sum(self._cpu.values()) - self.own_seconds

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


class _WarmWorker:
    """A worker process, and the file that takes all that it prints."""

    def __init__(self) -> None:
        with ExitStack() as stack:
            # A run that is killed cannot tidy up, so its temporary files go in a folder of ours.
            folder = stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
            self.log = Path(folder, "log")
            stream = stack.enter_context(self.log.open("ab"))
            environment = os.environ | _ONE_THREAD | {"TMPDIR": folder}
            self.process = stack.enter_context(Worker(serve, stderr=stream, env=environment))
            self.close = stack.pop_all().close

    def cause_of_death(self, code: int | None) -> str:
        with self.log.open("rb") as log:
            log.seek(max(0, self.log.stat().st_size - 1000))
            last = log.read().decode(errors="replace").strip().rpartition("\n")[2]
        if code is None:
            cause = "its process died while warming up"
        else:
            cause = f"its process ended {ending(code)}, without an answer"
        return f"{cause}: {quoted(last, 200)}" if last else cause


class Lane:
    """Keeps a warm worker for each strategy, so that their runs can alternate.

    They do not share one, since a run's memory would then include the libraries of all the others.
    """

    def __init__(self, memory_limit: float, stop: threading.Event) -> None:
        self._memory_limit, self._stop = memory_limit, stop
        self._workers: dict[str, _WarmWorker] = {}

    def close(self) -> None:
        while self._workers:
            self._workers.popitem()[1].close()

    def run(self, heat: Heat, log: Path | None) -> Fields:
        """The fields of the heat's record, which mean nothing once the race is stopped.

        What the run prints is copied to `log`.
        """
        name = heat.strategy.partition(":")[0] if isinstance(heat.strategy, str) else "own searches"
        if name not in self._workers:
            self._workers[name] = _WarmWorker()
        worker = self._workers[name]
        os.truncate(worker.log, 0)
        worker.process.send(heat)
        fields = self._follow(worker.process, heat.time_limit)
        code = fields.pop("exit", None)
        if "status" not in fields:
            fields |= {"status": "crashed", "reason": worker.cause_of_death(code)}
        if log:
            shutil.copyfile(worker.log, log)
        if code != 0:
            self._workers.pop(name).close()
        return fields

    def _follow(self, worker: Worker, time_limit: float) -> Fields:
        """Follows a heat through its warm-up, its run, and what the run says afterwards."""
        memory = max(self._memory_limit, _WARM_UP_MEMORY)
        fields = self._until("pid", worker, _Watch(worker.process.pid), _WARM_UP_LIMIT, memory)
        if "pid" not in fields:
            if fields.get("status") == "hung":
                fields["reason"] = "its warm-up did not end, and was killed"
            return fields

        watch = _Watch(fields["pid"])
        fields = self._until("status", worker, watch, time_limit + _OVERTIME, self._memory_limit)
        answered = "seconds" in fields
        children = max(fields.pop("child_seconds", 0), watch.child_seconds)
        fields["cpu_seconds"] = fields.get("cpu_seconds", watch.own_seconds) + children
        fields["peak_mb"] = max(fields.get("peak_mb", 0), watch.peak_mb)
        fields.setdefault("seconds", watch.seconds)
        if fields["peak_mb"] > self._memory_limit:
            fields |= _out_of_memory(self._memory_limit)
        if answered:
            later = self._until("exit", worker, watch, 2 * watch.seconds + _AFTERWARDS, memory)
            if "exit" in later:  # a limit that is passed now does not change how the run ended
                fields |= later
        watch.kill()  # with any outside program that it left behind
        return fields

    def _until(self, key: str, worker: Worker, watch: _Watch, seconds: float, memory_mb: float) -> Fields:
        """Gathers replies until one has this key, or the process is gone, or it has passed a limit."""
        fields: Fields = {}
        while key not in fields and "exit" not in fields and not self._stop.is_set():
            if worker.poll(_POLL):
                try:
                    fields |= worker.receive()
                except EOFError:
                    break
            elif watch.seconds > seconds:
                return {"status": "hung", "reason": "it ignored the time limit, and was killed"}
            else:
                watch.look()
                if watch.peak_mb > memory_mb:
                    return _out_of_memory(memory_mb)
        return fields


def _out_of_memory(limit_mb: float) -> Fields:
    return {"status": "memory", "reason": f"it passed the limit of {limit_mb:,.0f} MB"}
