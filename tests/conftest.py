import os
import signal
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, Phase, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
    phases=(Phase.explicit, Phase.generate),
)
settings.load_profile("seeded")

# A shell starts a background job with Ctrl-C ignored, and the tests of Ctrl-C would then wait for ever.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_runtest_setup(item):
    if item.get_closest_marker("long") and not os.environ.get("CPMAGIC_LONG_TESTS"):
        pytest.skip("set CPMAGIC_LONG_TESTS=1 to run it")


@pytest.fixture(autouse=True)
def state_directory(tmp_path, monkeypatch):
    """Keeps default checkpoints out of the user's real state directory."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    return tmp_path / "state" / "cpmagic"


@pytest.fixture
def cli(capfd):
    """Runs a command in this process; returns an object with returncode, stdout and stderr."""
    from cpmagic.cli import run

    def call(*arguments):
        capfd.readouterr()
        code = run([str(argument) for argument in arguments])
        return subprocess.CompletedProcess(arguments, code, *capfd.readouterr())

    return call


@pytest.fixture
def spawn():
    """Starts a command as a real process, for pipes and signals; returns the Popen."""
    started = []

    def start(*arguments, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "env": os.environ}
        command = [sys.executable, "-m", "cpmagic", *map(str, arguments)]
        started.append(subprocess.Popen(command, **pipes | options))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()
