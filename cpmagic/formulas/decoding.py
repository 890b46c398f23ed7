"""An outside solver's answer to an exported file, as verified squares or a checked proof."""

import logging
import time
from collections import deque
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TextIO

from cpmagic.formats.exported import read_facts
from cpmagic.formats.text import decoded, naming, read_bytes
from cpmagic.formulas.answers import Answer, check_models, parse_answer, parse_minizinc
from cpmagic.formulas.compiler import exportable
from cpmagic.formulas.dimacs import Clauses
from cpmagic.formulas.drat import check_proof
from cpmagic.formulas.header import variable_map
from cpmagic.formulas.variables import checked_square
from cpmagic.result import Solution, Square
from cpmagic.support.compression import expanded, reading
from cpmagic.support.errors import InputError
from cpmagic.support.files import PathLike, check_path


@dataclass(frozen=True, eq=False)
class Decoded(Solution):
    """`squares` are the different squares of the answer, in its order. `square` is the first."""

    squares: tuple[Square, ...] = field(default=(), repr=False)
    proved: bool = False  # whether a proof was checked

    @property
    def decoded(self) -> int:
        return len(self.squares)


def decode(formula: PathLike, answer: PathLike, proof: PathLike | None = None) -> Decoded:
    """Read a solver's answer to an exported DIMACS, OPB or MiniZinc file.

    If the answer is "unsatisfiable", `proof` is a DRAT proof to check. One path may be "-" for standard input.
    """
    check_path(formula, "`formula`")
    check_path(answer, "`answer`")
    if proof is not None:
        check_path(proof, "`proof`")
    if [formula, answer, proof].count("-") > 1:
        raise InputError("only one of the files can come from standard input")
    text = decoded(_expanded_file(answer), answer)
    start = time.perf_counter()
    with ExitStack() as files:
        with naming(formula):
            exported = _ExportedFile(files.enter_context(reading(formula)))
        with naming(answer):
            parsed = exported.parse(text)
        with naming(formula):
            result = exported.judge(parsed, proof)
    if proof is not None and not result.proved:
        logging.getLogger("cpmagic").info('The answer is not "unsatisfiable", so the proof was not read.')
    return replace(result, strategy="decode", seconds=time.perf_counter() - start, problem=exported.problem)


def _expanded_file(path: PathLike) -> bytes:
    data = read_bytes(path)
    with naming(path):
        return expanded(data)


class _ExportedFile:
    """A file from `export`, read as far as its comments. MiniZinc has no `_cells`, and only DIMACS has `_clauses`."""

    def __init__(self, stream: TextIO) -> None:
        facts, line = read_facts(stream)
        self.problem, self._part = exportable(facts.problem()), facts.part()
        if facts.format == "cpsat-text":
            raise InputError("answers can be decoded for DIMACS, OPB and MiniZinc, not for CP-SAT")
        self._cells = None if facts.format == "minizinc" else variable_map(self.problem, facts)
        self._clauses = (
            Clauses(stream, line, self._cells) if self._cells and facts.format == "dimacs" else None
        )

    def parse(self, text: str) -> Answer:
        return parse_answer(text) if self._cells else parse_minizinc(text, self.problem.size)

    def judge(self, answer: Answer, proof: PathLike | None) -> Decoded:
        if proof is not None and not self._clauses:
            raise InputError("a DRAT proof can be checked only against a DIMACS formula")
        if self._clauses and answer.formula not in (None, (self._clauses.variables, self._clauses.count)):
            raise InputError("the answer is for another formula: the solver's log gives another size")
        if answer.status == "stopped":
            return Decoded("stopped", reason="the solver's answer is unknown")
        return self._squares(answer) if answer.status == "found" else self._refutation(proof)

    def _squares(self, answer: Answer) -> Decoded:
        cells, clauses = self._cells, self._clauses
        if cells and clauses:
            check_models(answer.models, clauses.blocks(), clauses.variables, cells.table.ravel())
        decode_one = cells.decode if cells else partial(checked_square, self.problem)
        squares = tuple({tuple(square.flat): square for square in map(decode_one, answer.models)}.values())
        return Decoded("found", squares[0], squares=squares)

    def _refutation(self, proof: PathLike | None) -> Decoded:
        what = f"{self._part}, and the other parts may have squares" if self._part else "the formula"
        if self._clauses and proof is not None:
            checker = check_proof(
                self._clauses.variables, list(self._clauses.blocks()), _expanded_file(proof)
            )
            return Decoded("impossible", reason=f"a proof that {checker} checked refutes {what}", proved=True)
        if self._clauses:
            deque(self._clauses.blocks(), maxlen=0)  # reading to the end finds a file that was cut short
        return Decoded("impossible", reason=f"the solver says so of {what}; no proof was checked")
