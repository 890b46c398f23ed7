"""The one way to run a worker process: a function in a fresh Python, and pickles over a pipe each way.

The standard pools will not do: they run the user's script again, cannot stream answers back, and
outlive a killed parent. A worker has this process's import path and plug-ins.
"""

import os
import pickle
import select
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any

import cloudpickle

from cpmagic.support.programs import Program
from cpmagic.support.registry import Plugins

_START = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import _main; _main()"
_LENGTH_BYTES = 8


class Channel:
    """One end of a pair of unbuffered pipes. A message is anything that cloudpickle takes."""

    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        self._incoming, self._outgoing = incoming, outgoing
        self._sending = threading.Lock()

    def send(self, message: object) -> None:
        """Does nothing if the other end has gone, which `receive` then reports."""
        data = cloudpickle.dumps(message)
        rest = memoryview(len(data).to_bytes(_LENGTH_BYTES) + data)
        with self._sending, suppress(OSError, ValueError):
            while rest:
                rest = rest[self._outgoing.write(rest) :]

    def poll(self, seconds: float) -> bool:
        """Waits up to this long, and says whether `receive` would answer at once. Not on Windows."""
        return bool(select.select([self._incoming], [], [], seconds)[0])

    def receive(self) -> Any:
        """The next message. Raises `EOFError` once the other end has gone."""
        return pickle.loads(self._read(int.from_bytes(self._read(_LENGTH_BYTES))))

    def _read(self, size: int) -> bytearray:
        data = bytearray()
        while len(data) < size:
            try:
                piece = self._incoming.read(min(size - len(data), 2**16))
            except (OSError, ValueError) as error:  # another thread has closed the pipe
                raise EOFError from error
            if not piece:
                raise EOFError
            data += piece
        return data


class Worker(Program, Channel):
    """A process that runs `serve(channel)`, until that returns or its `receive` finds this end closed.

    `options` are those of `subprocess.Popen`, such as `env` and `stderr`. All that it prints goes to `stderr`.
    """

    def __init__(self, serve: Callable[[Channel], object], **options: Any) -> None:
        plugins, pipe = Plugins.here(), subprocess.PIPE
        command = [sys.executable, "-c", _START, *map(str, sys.path)]
        Program.__init__(self, command, stdin=pipe, stdout=pipe, bufsize=0, **options)
        assert self.process.stdout and self.process.stdin
        Channel.__init__(self, self.process.stdout, self.process.stdin)
        self.send(plugins)
        self.send(serve)


def _main() -> None:
    channel = Channel(os.fdopen(os.dup(0), "rb", 0), os.fdopen(os.dup(1), "wb", 0))
    # A solver must neither read the requests nor print among the answers.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    with suppress(EOFError):
        channel.receive().install()
        channel.receive()(channel)
    os._exit(0)  # a solver may still be running on a daemon thread, which a normal exit can crash into
