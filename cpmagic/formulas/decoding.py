"""An outside solver's answer to an exported file, as verified squares or a checked proof."""

import logging
import time
from collections import deque
from contextlib import ExitStack
from dataclasses import dataclass, field, replace

from cpmagic.formats.exported import read_facts
from cpmagic.formats.text import decoded, naming, read_bytes
from cpmagic.formulas.answers import Answer, check_models, parse_answer, parse_minizinc
from cpmagic.formulas.compiler import exportable
from cpmagic.formulas.dimacs import Clauses
from cpmagic.formulas.drat import check_proof
from cpmagic.formulas.header import variable_map
from cpmagic.formulas.variables import VariableMap, checked_square
from cpmagic.problem import Problem
from cpmagic.result import Solution, Square
from cpmagic.support.compression import expanded, reading
from cpmagic.support.errors import InputError
from cpmagic.support.files import PathLike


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
    if [formula, answer, proof].count("-") > 1:
        raise InputError("only one of the files can come from standard input")
    text = decoded(_expanded_file(answer), answer)
    start = time.perf_counter()
    with ExitStack() as files:
        with naming(formula):
            stream = files.enter_context(reading(formula))
            facts, line = read_facts(stream)
            problem = exportable(facts.problem())
            if facts.format == "cpsat-text":
                raise InputError("answers can be decoded for DIMACS, OPB and MiniZinc, not for CP-SAT")
            if proof is not None and facts.format != "dimacs":
                raise InputError(f"a DRAT proof is for a DIMACS formula, not for {facts.format}")
            cells = None if facts.format == "minizinc" else variable_map(problem, facts)
            clauses = Clauses(stream, line, cells) if cells and facts.format == "dimacs" else None
        with naming(answer):
            parsed = parse_answer(text) if cells else parse_minizinc(text, problem.size)
        with naming(formula):
            if clauses and parsed.formula not in (None, (clauses.variables, clauses.count)):
                raise InputError("the answer is for another formula: the solver's log gives another size")
            if parsed.status == "found":
                result = _squares(problem, cells, clauses, parsed)
            elif parsed.status == "impossible":
                result = _refutation(facts.part(), clauses, proof)
            else:
                result = Decoded("stopped", reason="the solver's answer is unknown")
    if proof is not None and not result.proved:
        logging.getLogger("cpmagic").info(
            "The answer is not that there is no model, so the proof was not read."
        )
    return replace(result, strategy="decode", seconds=time.perf_counter() - start, problem=problem)


def _expanded_file(path: PathLike) -> bytes:
    data = read_bytes(path)
    with naming(path):
        return expanded(data)


def _squares(problem: Problem, cells: VariableMap | None, clauses: Clauses | None, answer: Answer) -> Decoded:
    if cells and clauses:
        check_models(answer.models, clauses.blocks(), clauses.variables, cells.table.ravel())
    found = (cells.decode(model) if cells else checked_square(problem, model) for model in answer.models)
    squares = tuple({tuple(square.flat): square for square in found}.values())
    return Decoded("found", squares[0], squares=squares)


def _refutation(part: str, clauses: Clauses | None, proof: PathLike | None) -> Decoded:
    what = f"{part}, and the other parts may have squares" if part else "the formula"
    if clauses and proof is not None:
        checker = check_proof(clauses.variables, list(clauses.blocks()), _expanded_file(proof))
        return Decoded("impossible", reason=f"a proof that {checker} checked refutes {what}", proved=True)
    if clauses:
        deque(clauses.blocks(), maxlen=0)  # reading to the end finds a file that was cut short
    return Decoded("impossible", reason=f"the solver says so of {what}; no proof was checked")
