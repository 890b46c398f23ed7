"""Titles that state a sum or the numbers. None is obeyed, but neither may one be contradicted in silence."""

import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress

from cpmagic.formats.rows import Line, tidy
from cpmagic.numbers import Numbers
from cpmagic.problem import Problem
from cpmagic.support.errors import InputError, quoted

_EDGE = 3000  # characters at each end of a file within which titles stand

_NUMBER = r"-?\d{1,18}+"
_FILLER = r"of|for|in|per|each|every|the|rows?|columns?|lines?|diagonals?|and|must|should|up"
_SUM = re.compile(
    rf"""
    \b(?:(?:sums?|summe|somme|suma|constant|magic\ number|adds?|target)\b
      |totals?\b(?!.*\d\ *[a-z])  # not "Total: 4 clues"
      |[SM](?=\ *=))
    (?:[\s,]++(?:{_FILLER})\b)*+
    (?P<link>(?:[\s"]*+(?:[=:]|(?:is|be|to|equals?)\b))++)?[\s,;|"]*+
    (?P<sum>(?P<start>{_NUMBER})(?:[,.' ]\d{{3}}\b){{0,5}}+)
    (?(link)(?!\ *[*×(+/^]\ *[\d(]|\ *x\ *\d)|(?!\ *[\w×]))  # neither a formula nor "the sum of 3 cells"
    """,
    re.IGNORECASE | re.VERBOSE,
)
_NUMBERS = (
    r"\b(?:numbers|digits|integers|values|zahlen|use|using)\b(?:[\s:=,;|\"(\[]|from|are|between|used)*+"
)
_RANGE = re.compile(
    rf"{_NUMBERS}({_NUMBER}) *(?:\.\.\.?|-|to|through|bis|(?<=\d )and(?= \d+\W*$)) *({_NUMBER})",
    re.IGNORECASE,
)
_LIST = re.compile(rf"{_NUMBERS}((?:{_NUMBER}[\s,;]*+)++)", re.IGNORECASE)


def title_lines(text: str) -> tuple[Line, ...]:
    """The lines near either end of a file that have words, comments apart."""
    tail = text.find("\n", max(_EDGE, len(text) - _EDGE)) + 1 or len(text)
    head = text[: min(tail, 2 * _EDGE)]
    ends = [(1, head), (text.count("\n", 0, tail) + 1, text[tail:])]
    return tuple(
        Line(number, line.strip(' \t,;|"'))
        for first, end in ends
        for number, line in enumerate(tidy(end).split("\n"), first)
        if re.search(r"[^\W\d_]", line)
    )


def check_titles(lines: Iterable[Line], problem: Problem, chosen: Collection[str]) -> None:
    """Raise if a line disagrees with the problem on a setting that is not among those `chosen` outright."""
    for line in lines:
        for setting, stated, actual in _disagreements(line.text, problem):
            if setting not in chosen:
                raise InputError(
                    f"line {line.number}, {quoted(line.text)}, is only a title, and {actual}; "
                    f"give --{setting} {stated}, or start the line with #"
                )


def _disagreements(text: str, problem: Problem) -> Iterator[tuple[str, object, str]]:
    """Each setting's name, what the text says of it, and what holds instead."""
    used, total = problem.numbers, problem.line_sum()
    if (numbers := _stated_numbers(text, problem.size)) is not None and numbers != used:
        yield "numbers", numbers, f"the numbers are {used.brief()}"
    if stated := _SUM.search(text):
        joined = int(re.sub(r"[,.' ]", "", stated["sum"]))
        if total not in (joined, int(stated["start"])):  # 111,111 may be two cells of a table
            actual = "the sum is free" if total is None else f"{used.brief()} gives the sum {total}"
            yield "sum", f"{joined}{' with --numbers to suit' * (total is not None)}", actual


def _stated_numbers(text: str, cells: int) -> Numbers | None:
    with suppress(InputError):  # such as a range that runs backwards
        if span := _RANGE.search(text):
            return Numbers.of(f"{span[1]}..{span[2]}")
        listed = _LIST.search(text)
        if listed and len(values := re.findall(_NUMBER, listed[1])) >= cells:  # fewer may be those missing
            return Numbers.of(map(int, values))
    return None
