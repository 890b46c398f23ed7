"""Running MiniZinc: asking it about a solver, and reading a model's solutions as they come."""

import itertools
import json
import logging
import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cpmagic.engines.enumeration import Emit
from cpmagic.engines.sat.solvers import SolverCrashError
from cpmagic.formulas.answers import MINIZINC_SEPARATOR, minizinc_cells
from cpmagic.support.errors import InputError, quoted
from cpmagic.support.programs import Program
from cpmagic.support.run import Run

log = logging.getLogger("cpmagic.solver")

_GATHER = 0.005  # seconds for more solutions to come, so that they are read in batches
_PATIENCE = 20  # hundredths of a second that a stopped solver gets to print its statistics
_EXHAUSTED = re.compile(r"^(==========|=====UNSATISFIABLE=====)$", re.MULTILINE)
_COMMENT = re.compile(r"^%.*\n", re.MULTILINE)
_STATISTIC = re.compile(r"^%%%mzn-stat:? (\w+)=(\d{1,18})$", re.MULTILINE)

# Gecode 6.2's library predates the names that MiniZinc now looks for. Without this file it would get
# a disequality for each pair of cells, in place of its own propagator.
_GECODE_ALL_DIFFERENT = """predicate all_different_int(array[int] of var int: x);
predicate fzn_all_different_int(array[int] of var int: x) = all_different_int(x);
"""


class Solver(NamedTuple):
    """One of MiniZinc's solvers, as it describes it. `flags` are the standard ones that the solver takes."""

    tag: str
    name: str
    version: str
    flags: tuple[str, ...]


def installed() -> bool:
    return shutil.which("minizinc") is not None


def _ask(*arguments: str) -> str:
    with Program(["minizinc", *arguments], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as program:
        output: bytes = program.process.communicate()[0]
    return output.decode(errors="replace")


@cache
def version() -> str:
    found = re.search(r"version ([\w.]+)", _ask("--version"))
    return found[1] if found else "of an unknown version"


@cache
def find_solver(tag: str) -> Solver:
    """The solver that MiniZinc means by a name, a tag or the path of a configuration file."""
    try:
        entry = json.loads(_ask("--solver-json", tag))
        return Solver(tag, entry["name"], entry["version"], tuple(entry.get("stdFlags", ())))
    except (ValueError, KeyError):
        raise InputError(f"MiniZinc has no solver {quoted(tag)}: minizinc --solvers lists them") from None


def run_model(solver: Solver, model: str, cells: int, run: Run, emit: Emit, every: bool) -> bool:
    """Hand `emit` the model's first solution, or `every` one. Returns whether the solver ran to its end."""
    with tempfile.TemporaryDirectory(prefix="cpmagic-") as folder, tempfile.TemporaryFile() as errors:
        command = _command(solver, model, Path(folder), run.seed, every)
        with Program(command, stdout=subprocess.PIPE, stderr=errors) as program:
            calls = itertools.count()

            def halt() -> None:
                if (call := next(calls)) == 0:
                    program.process.send_signal(signal.SIGINT if os.name == "posix" else signal.SIGTERM)
                elif call > _PATIENCE:
                    program.kill()

            with run.on_stop(halt):
                solutions, remarks = _read(program, cells, emit)
                ending = program.ending()
        errors.seek(0)
        complaints = errors.read().decode(errors="replace")
    log.debug("%s%s", complaints, remarks)
    _add_statistics(run, remarks)
    if program.process.returncode == 0 and (_EXHAUSTED.search(remarks) or (solutions and not every)):
        return True
    if run.stopped:
        return False
    causes = re.findall(r"(?i)^.*error.*$", complaints, re.MULTILINE) or complaints.split("\n\n")[-1:]
    said = f"; it said {quoted(causes[0].strip(), 200)}" if causes[0].strip() else ""
    raise SolverCrashError(f"MiniZinc with {solver.name} ended {ending}, without a whole answer{said}")


def _command(solver: Solver, model: str, folder: Path, seed: int, every: bool) -> list[str]:
    """Writes the model's files in the folder."""
    (folder / "square.mzn").write_text(model)
    command = ["minizinc", "--solver", solver.tag, str(folder / "square.mzn"), "--statistics"]
    if solver.name == "Gecode" and solver.version.startswith("6.2"):
        (library := folder / "library").mkdir()
        (library / "fzn_all_different_int.mzn").write_text(_GECODE_ALL_DIFFERENT)
        command += ["-I", str(library)]
    if "-r" in solver.flags:
        command += ["--random-seed", str(seed)]
    if every:
        command.append("--all-solutions")  # MiniZinc itself drops a square that a solver gives twice
    return command


def _read(program: Program, cells: int, emit: Emit) -> tuple[int, str]:
    """Emits the solutions until the output ends. Returns their number, and all else that was printed."""
    assert program.process.stdout
    solutions, remarks, pending = 0, [], ""
    while chunk := os.read(program.process.stdout.fileno(), 2**16):
        *texts, pending = (pending + chunk.decode("latin-1").replace("\r", "")).split(MINIZINC_SEPARATOR)
        if texts:
            remarks += _COMMENT.findall("".join(texts))
            emit(np.array([minizinc_cells(_COMMENT.sub("", text), cells) for text in texts]))
            solutions += len(texts)
            time.sleep(_GATHER)
    return solutions, "".join(remarks) + pending


def _add_statistics(run: Run, remarks: str) -> None:
    figures = {name: int(value) for name, value in _STATISTIC.findall(remarks)}
    for theirs, ours in (("nodes", "nodes"), ("failures", "conflicts")):
        if theirs in figures:
            run.stats[ours] += figures[theirs]
    for theirs, ours in (("variables", "variables"), ("propagators", "constraints")):
        if theirs in figures:
            run.stats[ours] = max(run.stats[ours], figures[theirs])
