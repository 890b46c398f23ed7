"""What solvers print, and whether it fits a formula."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cpmagic.formulas.dimacs import parse_literals
from cpmagic.formulas.formula import Block, Literals, clause_starts
from cpmagic.numbers import Ints
from cpmagic.result import Status
from cpmagic.support.errors import InputError, quoted

_VERDICTS: dict[str, Status] = {
    **dict.fromkeys(["SAT", "SATISFIABLE", "OPTIMUM FOUND"], "found"),
    **dict.fromkeys(["UNSAT", "UNSATISFIABLE"], "impossible"),
    **dict.fromkeys(["INDET", "INDETERMINATE", "UNKNOWN", "UNSUPPORTED"], "stopped"),
}
_LINES = re.MULTILINE | re.IGNORECASE | re.ASCII
# CaDiCaL gives its "unknown" as a comment.
_VERDICT = re.compile(rf"^[ \t]*(?:s[ \t]+|c (?=UNKNOWN))?({'|'.join(_VERDICTS)})[ \t]*$", _LINES)
_VALUES = re.compile(r"^[ \t]*v(?=\s|$)(.*)", _LINES)
_BARE = re.compile(r"^[ \t]*([-+\[\d][-+\[\]\d, \t]*)$", _LINES)
_COMMENT = re.compile(r"^[ \t]*[c#].*", _LINES)
# The "p cnf" line, as CaDiCaL and Kissat quote it or as CryptoMiniSat reports it.
_FORMULA = re.compile(
    r"(?:'p cnf|header says num vars:) +(\d{1,18})(?: |\s+c -- header says num clauses: +)(\d{1,18})['\s]"
)
# Python's lists, and the x1, -x1 and ~x1 of pseudo-Boolean solvers, as DIMACS literals.
_PLAIN = str.maketrans("[],~", "   -")
_VARIABLE_NAME = re.compile(r"\bx(?=\d|$)")

# The array x in MiniZinc's data and JSON modes, for which it ignores a model's own output.
_MINIZINC_ARRAY = re.compile(r'\bx"?\s*[:=][^\[]{0,100}\[([-\d\s,|\[\]]*)')
_MINIZINC_VERDICT = re.compile(r"^=====([A-Za-z]+)=====", re.MULTILINE)
# A comment or, where standard error went to the same log, a warning with the indented lines under it.
_MINIZINC_REMARK = re.compile(r"^[ \t]*(?:%.*|warning\b.*(?:\n[ \t]+[a-z/].*)*)", _LINES)
MINIZINC_SEPARATOR = "----------"

_MODELS_A_WORD = 64


class Answer(NamedTuple):
    """A model is its literals or, from MiniZinc, its cells. `formula` is the size that the log reports."""

    status: Status
    models: Sequence[NDArray[Any]] = ()
    formula: tuple[int, int] | None = None


def parse_answer(text: str) -> Answer:
    """The output of a SAT or pseudo-Boolean solver, MiniSat's result file, or bare literals."""
    if re.search(r"^[ \t]*(p cnf\b|\* #variable=)", text, _LINES):
        raise InputError("this is a formula, not a solver's answer; give the formula first, then the answer")
    verdicts = [_VERDICTS[word.upper()] for word in _VERDICT.findall(text)]
    lines = _VALUES.findall(text) or (_BARE.findall(text) if verdicts else [_COMMENT.sub("", text)])
    words = _VARIABLE_NAME.sub("", " ".join(lines).translate(_PLAIN).rstrip())
    models = _split(parse_literals(words.removesuffix("-")))  # a file that was cut short may end in a sign
    # A solver that lists every model ends with "unsatisfiable", for there is no other.
    status: Status = "found" if "found" in verdicts or not verdicts else verdicts[-1]
    if status != "found" and models:
        raise InputError("this has a model, yet does not say that the formula is satisfiable")
    if status == "found" and not models:
        raise InputError(
            "the answer says satisfiable but has no model: it is truncated, or the solver printed none "
            "(MiniSat writes it to a file, named after the formula on its command line)"
            if verdicts
            else "there is neither a verdict nor a model: the answer is empty or truncated"
        )
    sizes = _FORMULA.search(text)
    return Answer(status, models, sizes and (int(sizes[1]), int(sizes[2])))


def _split(literals: Literals) -> list[Literals]:
    """A 0 ends a model. Where solvers write none, the next starts with the same variable as the first."""
    cuts = literals == 0 if (literals == 0).any() else abs(literals) == abs(literals[:1])
    pieces = np.split(literals, np.flatnonzero(cuts))
    return [piece[piece != 0] for piece in pieces if piece.any()]


def check_models(
    models: Sequence[Literals], blocks: Iterable[Block], variables: int, projection: Ints
) -> None:
    """Raise unless each is a model of these clauses.

    A model may list the true literals alone. It may also leave out every variable outside the
    projection, as samplers do; it must then falsify no clause.
    """
    if len(models) > _MODELS_A_WORD:
        blocks = list(blocks)
    in_projection = np.zeros(variables + 1, bool)
    in_projection[projection] = True
    for start in range(0, len(models), _MODELS_A_WORD):
        group = models[start : start + _MODELS_A_WORD]
        # One bit a model. Negative literals count from the end.
        meets = np.zeros(2 * variables + 1, np.uint64)
        for bit, model in enumerate(group):
            meets[_satisfied_literals(model, in_projection)] |= np.uint64(1 << bit)
        sound = 2 ** len(group) - 1
        for block in filter(len, blocks):
            sound &= int(np.bitwise_and.reduce(np.bitwise_or.reduceat(meets[block], clause_starts(block))))
        for bit, model in enumerate(group):
            if not sound >> bit & 1:
                name = f"model {start + bit + 1:,} of the answer" if len(models) > 1 else "the answer"
                raise InputError(f"{name} {_fault(model, variables)}")


def _satisfied_literals(model: Literals, in_projection: NDArray[np.bool_]) -> Ints:
    """The literals that count as true under this model."""
    named, variables = abs(model), len(in_projection) - 1
    if named.max() > variables:
        raise InputError(
            f"the answer is for another formula: it has variable {named.max():,}, and this one has {variables:,}"
        )
    true, false = np.zeros((2, variables + 1), bool)
    true[model[model > 0]], false[-model[model < 0]] = True, True
    if (true & false).any():
        raise InputError("the answer is damaged: it sets a variable both true and false")
    if not false.any():
        false = ~true
    if in_projection[named].all():  # the helpers are left open, so either value will do
        true, false = true | ~in_projection, false | ~in_projection
    return np.concatenate([np.flatnonzero(true[1:]) + 1, -np.flatnonzero(false[1:]) - 1])


def _fault(model: Literals, variables: int) -> str:
    if len(model) < variables:
        return f"is truncated, or for another formula: it sets {len(model):,} of {variables:,} variables"
    return "is for another formula, or wrong: it breaks a clause of this one"


def parse_minizinc(text: str, cells: int) -> Answer:
    """What MiniZinc prints for an exported model of so many cells: plain grids, data or JSON."""
    text = _MINIZINC_REMARK.sub("", text)
    *solutions, rest = text.split(MINIZINC_SEPARATOR)
    verdict = _MINIZINC_VERDICT.search(rest)
    if not verdict and rest.strip("= \t\n"):  # the user may have turned the separator off
        solutions.append(rest)
    if solutions:
        return Answer("found", [minizinc_cells(solution, cells) for solution in solutions])
    if not verdict or verdict[1] not in _VERDICTS:
        raise InputError(
            "MiniZinc gave neither a solution nor a verdict: it failed, or the answer is truncated"
        )
    return Answer(_VERDICTS[verdict[1]])


def minizinc_cells(solution: str, cells: int) -> Ints:
    """The numbers in the text of one solution, row by row."""
    array = _MINIZINC_ARRAY.search(solution)
    words = re.findall(r"[^\s,|\[\]]+", array[1] if array else solution)
    for word in words:
        if not re.fullmatch(r"-?[0-9]{1,18}", word):
            raise InputError(f"{quoted(word)} is not a number of a MiniZinc solution")
    if len(words) != cells:
        raise InputError(
            f"the answer is truncated, or for another model: a solution has {len(words):,} of {cells:,} cells"
        )
    return np.array(words, np.int64)
