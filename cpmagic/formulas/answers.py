"""What SAT solvers print, and whether it fits a formula."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from cpmagic.formulas.dimacs import parse_literals
from cpmagic.formulas.formula import Block, Literals
from cpmagic.result import Status
from cpmagic.support.errors import InputError

_VERDICTS: dict[str, Status] = {
    **dict.fromkeys(["SAT", "SATISFIABLE"], "found"),
    **dict.fromkeys(["UNSAT", "UNSATISFIABLE"], "impossible"),
    **dict.fromkeys(["INDET", "INDETERMINATE", "UNKNOWN"], "stopped"),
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


class Answer(NamedTuple):
    """`closed` says that a 0 ended the literals; `formula` is the size that the solver's log reports."""

    status: Status
    literals: Literals
    closed: bool
    formula: tuple[int, int] | None


def parse_answer(text: str) -> Answer:
    """Competition output, MiniSat's result file, or bare literals."""
    if re.search(r"^[ \t]*p cnf\b", text, _LINES):
        raise InputError("this is a formula, not a solver's answer; give the formula first, then the answer")
    verdicts = {_VERDICTS[word.upper()] for word in _VERDICT.findall(text)}
    values = _VALUES.findall(text)
    lines = values or (_BARE.findall(text) if verdicts else [_COMMENT.sub("", text)])
    # A file that was cut short may end in a sign.
    literals = parse_literals(
        " ".join(lines).translate(str.maketrans("[],", "   ")).rstrip().removesuffix("-")
    )
    ends = np.flatnonzero(literals == 0)
    if len(verdicts) > 1 or (len(ends) and ends[0] < len(literals) - 1):
        raise InputError("this holds more than one answer; decode them one at a time")
    status: Status = min(verdicts) if verdicts else "found"
    if status != "found" and len(literals):
        raise InputError("this has a model, yet does not say that the formula is satisfiable")
    if status == "found" and not literals.any():
        raise InputError(
            "the answer says satisfiable but has no model: it is truncated, or the solver printed none "
            "(MiniSat writes it to a file, named after the formula on its command line)"
            if verdicts
            else "there is neither a verdict nor a model: the answer is empty or truncated"
        )
    if status == "found" and (verdicts or values) and not len(ends):
        raise InputError(f"the answer is truncated: no 0 follows its {len(literals):,} literals")
    sizes = _FORMULA.search(text)
    return Answer(status, literals[literals != 0], bool(len(ends)), sizes and (int(sizes[1]), int(sizes[2])))


def check_model(answer: Answer, blocks: Iterable[Block], variables: int, projection: int) -> None:
    """Raise unless the answer is a model of these clauses.

    It may list the true literals alone. It may also leave out every variable past `projection`,
    as samplers do; it must then falsify no clause.
    """
    named = abs(answer.literals)
    if named.max() > variables:
        raise InputError(
            f"the answer is for another formula: it has variable {named.max():,}, and this one has {variables:,}"
        )
    projected = named.max() <= projection
    truth = np.zeros(variables + 1, np.int8)  # 1 for true, -1 for false, 0 for not said
    if (answer.literals > 0).all():
        truth[1 : projection + 1 if projected else None] = -1
    truth[named] = np.sign(answer.literals)
    said = np.count_nonzero(truth)
    short = said < (projection if projected else variables)
    shortfall = f"it sets {said:,} of {variables:,} variables"
    if short and not answer.closed:
        raise InputError(f"the answer is truncated: {shortfall}")
    if (truth[named] != np.sign(answer.literals)).any():
        raise InputError("the answer is damaged: it sets a variable both true and false")
    for block in filter(len, blocks):
        met = np.where(block == 0, -1, truth[abs(block)] * np.sign(block))
        worst = np.maximum.reduceat(met, np.r_[0, np.flatnonzero(block[:-1] == 0) + 1]).min()
        if short and (projected or worst < 1):
            raise InputError(f"the answer is truncated, or for another formula: {shortfall}")
        if worst < (0 if projected else 1):
            raise InputError("the answer is for another formula, or wrong: it breaks a clause of this one")
