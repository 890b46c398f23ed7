"""A solver that is another program. Each call writes the formula afresh and starts it."""

import logging
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path

import numpy as np

from cpmagic.engines.sat.session import Session, poll
from cpmagic.engines.sat.solvers import SolverCrashError
from cpmagic.formulas.answers import Answer, check_models, parse_answer
from cpmagic.formulas.compiler import Cnf
from cpmagic.formulas.dimacs import bare_dimacs
from cpmagic.formulas.drat import proof_text
from cpmagic.formulas.formula import Block, block_of
from cpmagic.support.errors import InputError, UnsupportedError, WrongAnswerError, quoted
from cpmagic.support.programs import Program, find_program
from cpmagic.support.run import Run

_STATISTIC = re.compile(r"^(?:c\s+)?(conflicts|decisions)\s*:\s*(\d{1,18})\b", re.MULTILINE)
_VERSION_SECONDS = 5


def command_for(binary: str) -> list[str]:
    """A program and its arguments, quoted as in a shell. A program's path alone may hold spaces."""
    with suppress(InputError):
        return [find_program(binary, "the SAT solver")]
    try:
        program, *arguments = shlex.split(binary, posix=os.name == "posix")
    except ValueError as error:
        raise InputError(f"cannot read the SAT solver's command {quoted(binary, 200)}: {error}") from None
    return [find_program(program, "the SAT solver"), *arguments]


def standalone(solver: str) -> list[str]:
    """The command that runs one of PySAT's solvers as a program."""
    return [sys.executable, "-P", str(Path(__file__).with_name("standalone.py")), solver]


def version_of(command: Sequence[str]) -> str | None:
    """The first line that the solver prints for --version. Some take that option only when it stands alone."""
    return _printed_version(command) or _printed_version(command[:1])


def _printed_version(command: Sequence[str]) -> str | None:
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with suppress(subprocess.TimeoutExpired), Program([*command, "--version"], **pipes) as solver:
        printed = solver.process.communicate(timeout=_VERSION_SECONDS)[0].decode("latin-1").strip()
        if printed and not solver.process.returncode:
            return str(printed.splitlines()[0].removeprefix("c "))
    return None


class Outside(Session):
    """Most solvers print their model, and write a proof to a file that a second argument names.

    MiniSat and its heirs write their model there instead. Unless `prints_model` is known, a trial decides.
    """

    def __init__(
        self,
        cnf: Cnf,
        run: Run,
        command: Sequence[str],
        prints_model: bool | None = None,
        proving: bool = False,
    ) -> None:
        super().__init__(cnf, run)
        self._command, self._prints_model, self._proving = command, prints_model, proving
        self._name = f"the SAT solver {quoted(' '.join(command), 200)}"
        self._folder = Path(tempfile.mkdtemp(prefix="cpmagic-"))
        self._result = self._folder / "result"
        self._added: list[list[int]] = []
        self._ending = ""  # of the latest call

    def load(self) -> int:
        if self._prints_model is None:
            log = self._call(["p cnf 1 1\n1 0\n"])
            self._prints_model = re.search(r"^v\s", log, re.MULTILINE) is not None
        if self._proving and not self._prints_model:
            raise UnsupportedError(f"{self._name} cannot write a proof when called as SOLVER FORMULA PROOF")
        return self.cnf.formula.survey.clauses

    def add(self, clause: list[int]) -> None:
        self._added.append(clause)

    def blocks(self) -> Iterator[Block]:
        return chain(super().blocks(), [block_of(self._added)])

    def solve(self, before_long: Callable[[], object] = lambda: None) -> list[int] | None:
        before_long()
        clauses = self.cnf.formula.survey.clauses + len(self._added)
        formula = bare_dimacs(self.cnf.variables, clauses, self.blocks())
        if self._prints_model:
            text = log = self._call(formula, self._result if self._proving else None)
        else:
            self._result.write_text("")
            log = self._call(formula, self._result)
            text = self._result.read_text("latin-1")
        for key, count in dict(_STATISTIC.findall(log)).items():
            self.run.stats[key] += int(count)
        answer = self._answer(text, log)
        if answer.status == "impossible":
            return None
        cells = np.array(self.cnf.projection)
        try:
            check_models(answer.models[:1], self.blocks(), self.cnf.variables, cells)
        except InputError as error:
            raise WrongAnswerError(f"{self._name} gave no model of the formula: {error}") from None
        model: list[int] = np.where(np.isin(cells, answer.models[0]), cells, -cells).tolist()
        return model

    def proof(self) -> Iterator[str]:
        if not self._result.exists():
            raise UnsupportedError(f"{self._name} wrote no proof when called as SOLVER FORMULA PROOF")
        return proof_text(self._result.read_bytes())

    def close(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    def _answer(self, text: str, log: str) -> Answer:
        with suppress(InputError):
            if (answer := parse_answer(text)).status != "stopped":
                return answer
        last = quoted(log.strip().rpartition("\n")[2], 100) if log.strip() else "nothing"
        raise SolverCrashError(
            f"{self._name} ended {self._ending}, without an answer; it last printed {last}"
        )

    def _call(self, text: Iterable[str], result: Path | None = None) -> str:
        """Run the solver on a formula, and return all that it printed."""
        formula, log = self._folder / "formula.cnf", self._folder / "log"
        with formula.open("w") as stream:
            stream.writelines(text)
        files = [formula, result] if result else [formula]
        with (
            log.open("wb") as output,
            Program([*self._command, *files], stdout=output, stderr=output) as solver,
            self.run.on_stop(solver.kill),
        ):
            self._ending = solver.ending()
        printed = log.read_text("latin-1")
        logging.getLogger("cpmagic.solver").debug("%s", printed)
        poll(self.run)
        return printed
