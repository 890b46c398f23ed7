"""An outside solver's answer to an exported file, as a verified square."""

import time
from dataclasses import replace

from cpmagic.formats.text import decoded, naming, read_bytes
from cpmagic.formulas.answers import Answer, check_model, parse_answer
from cpmagic.formulas.dimacs import Reader
from cpmagic.problem import Problem
from cpmagic.result import Solution
from cpmagic.support.compression import expanded, reading
from cpmagic.support.errors import InputError
from cpmagic.support.files import PathLike


def decode(formula: PathLike, answer: PathLike) -> Solution:
    """Read a solver's answer to an exported DIMACS file. Either path may be "-" for standard input."""
    return decode_with_problem(formula, answer)[1]


def decode_with_problem(formula: PathLike, answer: PathLike) -> tuple[Problem, Solution]:
    """As `decode`, with the problem that the formula's comments state."""
    if formula == answer == "-":
        raise InputError("the formula and the answer cannot both come from standard input")
    data = read_bytes(answer)
    with naming(answer):
        data = expanded(data)
    text = decoded(data, answer)
    start = time.perf_counter()
    with naming(answer):
        parsed = parse_answer(text)
    with naming(formula), reading(formula) as stream:
        reader = Reader(stream)
        solution = _judged(parsed, reader)
    return reader.header.map.problem, replace(
        solution, strategy="decode", seconds=time.perf_counter() - start
    )


def _judged(answer: Answer, reader: Reader) -> Solution:
    cells, part, _ = reader.header
    if answer.formula not in (None, (reader.variables, reader.clauses)):
        raise InputError("the answer is for another formula: the solver's log gives another size")
    if answer.status == "stopped":
        return Solution("stopped", reason="the solver's answer is unknown")
    if answer.status == "impossible":
        for _block in reader.blocks():  # reading to the end finds a file that was cut short
            pass
        what = f"part {part}, and the other parts may have squares" if part else "the formula"
        return Solution("impossible", reason=f"the solver says so of {what}; no proof was checked")
    check_model(answer, reader.blocks(), reader.variables, cells.count)
    return Solution("found", cells.decode(answer.literals.tolist()))
