import os
import subprocess
import sys
import time

import psutil
import pytest

import cpmagic
from cpmagic import InputError, compare
from cpmagic.cli.common import as_options
from cpmagic.support import cores
from cpmagic.support.files import check_destination
from cpmagic.support.programs import Program, cpu_seconds
from cpmagic.support.worker import Worker


def eventually(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


def gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_an_input_is_known_under_any_name(tmp_path, monkeypatch):
    puzzle = tmp_path / "puzzle.txt"
    puzzle.write_text("8 . .")
    (tmp_path / "soft").symlink_to(puzzle)
    (tmp_path / "hard").hardlink_to(puzzle)
    with puzzle.open() as redirected:
        monkeypatch.setattr(sys, "stdin", redirected)
        for source in (puzzle, tmp_path / "soft", tmp_path / "hard", "-"):
            with pytest.raises(InputError, match="would be overwritten"):
                check_destination(f"{tmp_path}/./puzzle.txt", source)
        check_destination(tmp_path / "answer.txt", puzzle, "-", 3, None)
    check_destination(os.devnull, os.devnull)


def test_a_program_and_its_child_end_with_a_killed_command():
    script = """
import time
from cpmagic.support.programs import Program
with Program(["sh", "-c", "trap '' TERM; sleep 200 & echo $$ $!; wait"]):
    time.sleep(200)
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as command:
        pids = list(map(int, command.stdout.readline().split()))
        assert len(pids) == 2 and not any(map(gone, pids))
        command.kill()
    assert eventually(lambda: all(map(gone, pids)))


def test_a_programs_cpu_time_counts_while_it_runs_and_after():
    def of_programs():
        return cpu_seconds() - time.process_time()

    before, children = of_programs(), psutil.Process().children()
    with Program(["sh", "-c", "while :; do :; done"]):
        assert eventually(lambda: of_programs() > before + 0.1)
    assert of_programs() > before + 0.08
    assert psutil.Process().children() == children


def test_a_worker_answers_whatever_it_prints_and_tells_its_end():
    def serve(channel):
        print("chatter", flush=True)
        channel.send(channel.receive() * 2)
        os._exit(5)

    with Worker(serve, stderr=subprocess.DEVNULL) as worker:
        worker.send(b"x" * 300_000)
        assert worker.receive() == b"x" * 600_000
        with pytest.raises(EOFError):
            worker.receive()
        assert worker.ending() == "with exit code 5"


@pytest.mark.parametrize(
    ("membership", "files", "wanted"),
    [
        ("0::/", {"cpu.max": "250000 100000"}, 3),
        ("0::/", {"cpu.max": "max 100000"}, 64),
        ("0::/pod/box", {"pod/cpu.max": "50000 100000", "pod/box/cpu.max": "max 100000"}, 1),
        (
            "4:cpu,cpuacct:/x",
            {"cpu,cpuacct/cpu.cfs_quota_us": "200", "cpu,cpuacct/cpu.cfs_period_us": "100"},
            2,
        ),
        ("1:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 64),
    ],
)
def test_default_workers_respect_a_quota(tmp_path, monkeypatch, membership, files, wanted):
    for name, text in (files | {"membership": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    monkeypatch.setattr(cores, "_GROUPS", tmp_path)
    monkeypatch.setattr(cores, "_MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    assert cores.usable_cores() == wanted


def test_the_command_line_names_its_own_options():
    message = (
        'give `time_limit`, `fresh=True`, `repeats=False`, `strategy="sat"` or `cpmagic.estimate`, not "`x`"'
    )
    wanted = 'give --time-limit, --fresh, --no-repeats, --strategy sat or cpmagic estimate, not "`x`"'
    assert as_options(message) == wanted


@pytest.fixture
def with_kernel(tmp_path):
    """Runs a script in a new process that has the kernel `double`, cached under `tmp_path`."""
    (tmp_path / "doubling.py").write_text(
        "from cpmagic.support.jit import kernel\n@kernel\ndef double(x):\n    return 2 * x\n"
    )

    def run(script):
        path = os.pathsep.join([str(tmp_path), *sys.path])
        env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "PYTHONPATH": path}
        command = [sys.executable, "-c", f"from doubling import double\n{script}"]
        done = subprocess.run(command, env=env, capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout.split()

    return run


def test_a_bad_cache_costs_only_a_compile(with_kernel):
    script = """
import importlib, pathlib, shutil, doubling
folder = pathlib.Path(double.stats.cache_path)
def again():
    kernel = importlib.reload(doubling).double
    assert kernel(21) == 42
    print("loaded" if kernel.stats.cache_hits else "compiled")
def flipped(data):
    return data[:1500] + bytes([data[1500] ^ 1]) + data[1501:]
again()
for pattern, spoil in [("*.nbi", lambda data: b""), ("*.nbc", lambda data: data[:99]), ("*.nbc", flipped)]:
    (path,) = folder.glob(pattern)
    path.write_bytes(spoil(path.read_bytes()))
    again()
    again()
path.unlink()
path.mkdir()  # which not even root can write
again()
"""
    assert with_kernel(script) == ["compiled", *["compiled", "loaded"] * 3, "compiled"]


def test_the_clock_waits_for_our_compiles_and_no_others(with_kernel):
    script = """
import numba, time
from numba.core import event
from cpmagic.support.run import Run
run = Run()
class Watch(event.Listener):
    def on_start(self, _):
        before = run.seconds
        time.sleep(0.001)
        print("still" if run.seconds == before else "running")
    def on_end(self, _):
        pass
event.register("numba:compile", Watch())
double(1)
generated = {}
exec("def triple(x): return 3 * x", generated)
print(numba.njit(generated["triple"])(14))
"""
    assert with_kernel(script) == ["still", "running", "42"]


def test_a_compile_that_is_cut_short_reaches_the_cache(with_kernel, tmp_path):
    script = """
import threading
from numba.core import event
begun = threading.Event()
class Stall(event.Listener):
    def on_start(self, _):
        begun.set()
        threading.Event().wait()
    def on_end(self, _):
        pass
event.register("numba:compile", Stall())
threading.Thread(target=double, args=(1,), daemon=True).start()
begun.wait()
"""
    with_kernel(script)
    assert eventually(lambda: any(tmp_path.rglob("*.nbc")))
    assert with_kernel("print(double(2), len(double.stats.cache_hits))") == ["4", "1"]


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (lambda wrong: cpmagic.decode(wrong, "answer"), "formula"),
        (lambda wrong: cpmagic.decode("formula", wrong), "answer"),
        (lambda wrong: cpmagic.solve(3, proof=wrong), "proof"),
        (lambda wrong: cpmagic.to_cnf(3, encoding=wrong), "encoding"),
        (lambda wrong: cpmagic.generate(3, progress=wrong), "progress"),
        (lambda wrong: compare.race(3, progress=wrong), "progress"),
        (compare.load, "path"),
        (compare.markdown, "race"),
    ],
)
def test_an_argument_of_a_wrong_type_is_named(call, name):
    with pytest.raises(InputError, match=name):
        call([1])


def test_a_named_solver_lists_where_it_solves():
    squares = cpmagic.squares(8, "cpsat", time_limit=60, workers=1, limit=20)
    assert len({square.tobytes() for square in squares}) == 20
