"""A solver that is another program. Each call writes the formula afresh and starts it."""

import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path

import numpy as np
import psutil

from cpmagic.engines.sat.session import Session, poll
from cpmagic.engines.sat.solvers import SolverCrashError
from cpmagic.formulas.answers import Answer, check_model, parse_answer
from cpmagic.formulas.compiler import Cnf
from cpmagic.formulas.dimacs import clause_lines
from cpmagic.formulas.formula import Block, block_of
from cpmagic.support.errors import InputError, WrongAnswerError, quoted
from cpmagic.support.run import TICK, Run

_STATISTIC = re.compile(r"^(?:c\s+)?(conflicts|decisions)\s*:\s*(\d{1,18})\b", re.MULTILINE)


def find_program(path: str) -> str:
    """The absolute path of a program that is named by its path or is on the PATH."""
    found = None if "\0" in path else shutil.which(os.path.expanduser(path))  # noqa: PTH111, which keeps "./"
    if not found:
        raise InputError(f"the SAT solver {quoted(path, 200)} is not a program that can be run")
    return str(Path(found).absolute())


def standalone(solver: str) -> list[str]:
    """The command that runs one of PySAT's solvers as a program."""
    return [sys.executable, "-P", str(Path(__file__).with_name("standalone.py")), solver]


class Outside(Session):
    """Most solvers print their model. MiniSat and its heirs write it to a file that a second argument
    names, which others would take for a proof file. Unless `prints_model` is known, a trial decides."""

    def __init__(self, cnf: Cnf, run: Run, command: Sequence[str], prints_model: bool | None = None) -> None:
        super().__init__(cnf, run)
        self._command, self._prints_model = list(command), prints_model
        self._name = f"the SAT solver {quoted(command[-1], 200)}"
        self._folder = Path(tempfile.mkdtemp(prefix="cpmagic-"))
        self._added: list[list[int]] = []
        self._clauses = 0
        self._exit_code = 0  # of the latest call

    def load(self) -> int:
        if self._prints_model is None:
            log = self._call(["p cnf 1 1\n1 0\n"])
            self._prints_model = re.search(r"^v\s", log, re.MULTILINE) is not None
        self._clauses = self.cnf.count_clauses()
        return self._clauses

    def add(self, clause: list[int]) -> None:
        self._added.append(clause)

    def solve(self, before_long: Callable[[], object] = lambda: None) -> list[int] | None:
        before_long()
        header = f"p cnf {self.cnf.variables} {self._clauses + len(self._added)}\n"
        result = self._folder / "result"
        result.write_text("")
        log = self._call(chain([header], clause_lines(self._blocks())), *[result] * (not self._prints_model))
        for key, count in dict(_STATISTIC.findall(log)).items():
            self.run.stats[key] += int(count)
        answer = self._answer(log if self._prints_model else result.read_text("latin-1"), log)
        if answer.status == "impossible":
            return None
        try:
            check_model(answer, self._blocks(), self.cnf.variables, self.cnf.map.count)
        except InputError as error:
            raise WrongAnswerError(f"{self._name} gave no model of the formula: {error}") from None
        cells = np.array(self.cnf.projection)
        model: list[int] = np.where(np.isin(cells, answer.literals), cells, -cells).tolist()
        return model

    def close(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    def _blocks(self) -> Iterator[Block]:
        return chain(self.cnf.blocks(), [block_of(self._added)])

    def _answer(self, text: str, log: str) -> Answer:
        with suppress(InputError):
            if (answer := parse_answer(text)).status != "stopped":
                return answer
        time.sleep(3 * TICK)  # Ctrl-C reaches the solver before it reaches the run
        poll(self.run)
        last = quoted(log.strip().rpartition("\n")[2], 100) if log.strip() else "nothing"
        code = self._exit_code
        how = f"by signal {-code} ({signal.strsignal(-code)})" if code < 0 else f"with exit code {code}"
        raise SolverCrashError(f"{self._name} ended {how}, without an answer; it last printed {last}")

    def _call(self, text: Iterable[str], *arguments: Path) -> str:
        """Run the solver on a formula, and return all that it printed."""
        formula, log = self._folder / "formula.cnf", self._folder / "log"
        with formula.open("w") as stream:
            stream.writelines(text)
        with log.open("wb") as output:
            try:
                child = psutil.Popen(
                    [*self._command, formula, *arguments],
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                )
            except OSError as error:
                raise InputError(f"cannot run {self._name}: {error.strerror}") from None
        try:
            with self.run.on_stop(lambda: _kill(child)):
                self._exit_code = int(child.wait() or 0)
        except BaseException:
            _kill(child)
            raise
        poll(self.run)
        return log.read_text("latin-1")


def _kill(child: psutil.Popen) -> None:
    """End a program and what it started, since a solver is often a script around the real one."""
    with suppress(psutil.Error):
        for process in [child, *child.children(recursive=True)]:
            with suppress(psutil.Error):
                process.kill()
