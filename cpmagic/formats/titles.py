"""The last stage of reading a grid: what its titles say of the size, the kind, the sum and the numbers.

A plain statement is obeyed. One that may mean something else is a doubt, which only an option can settle.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from cpmagic.formats import cells
from cpmagic.formats.rows import Line
from cpmagic.kinds import KINDS
from cpmagic.numbers import Numbers, simplest
from cpmagic.support.errors import InputError

_LONGEST = 2000  # characters of a title that are read
_WHOLE = r"-?\d{1,18}+"

_SIZE = re.compile(
    r"""(?ix)
    \b(\d{1,4})\ *(?:[x×*]|-?by-?)\ *\1\b
  | ^(\d{1,4})[ ,]+\2$
  | \b(?:order|size|ordnung|ordre|n)\b[ :=,-]*(\d{1,4})\b"""
)
_NUMBER_WORDS = {"three": "3", "four": "4", "five": "5", "six": "6", "seven": "7", "eight": "8", "nine": "9"}

_LINES = r"rows?|columns?|lines?|diagonals?"
_SUM_WORD = rf"""
    \b(?:(?:sums?|\w*summe|somme|suma|soma|somma|сумма|constant|magic\ number|adds?|target|makes?|product)\b
      |(?=equal)
      |(?:each|every|all)\ (?:{_LINES})(?=\ *=)
      |totals?\b(?!\W*\d+\ *[a-z])  # not "Total: 4 clues"
      |[SMΣ](?=\ *[=:]))
    |幻和|∑"""
_FILLER = rf"of|for|in|per|each|every|all|any|the|{_LINES}|both|and|or|must|should|up"
_LINK = r"""(?P<link>(?:[\s"]*+(?:[=:]|(?:is|are|be|to|equals?)\b))++)?"""
_AMOUNT = rf"""[\s,;|"]*+
    (?P<sum>{_WHOLE}(?:[,.'\ ]\d{{3}}\b){{0,5}}+(?:[.,]\d++|(?:\ \d++)?/\d++)?+)
    (?!\ *[*×(+/^]\ *[\d(]|\ *(?:x|-|\.\.+|to)\ *\d)  # neither a formula nor a range
    (?(link)|(?!\ *(?!in\b)\w))  # nor "the sum of 3 cells"
    """
_SUM = re.compile(rf"(?ix)(?:{_SUM_WORD})(?:[\s,]++(?:{_FILLER})\b)*+{_LINK}{_AMOUNT}")
_SUM_HINT = rf"\b(?:each|{_LINES})\b|^(?!n)[a-z]?(?=\ *=)"  # the second as in k = 45
_SOME_SUM = re.compile(rf"(?ix)(?:{_SUM_WORD}|{_SUM_HINT})\D{{0,80}}?(?<![a-z]){_LINK}{_AMOUNT}")

_NUMBERS = (
    r"(?i)\b(?:numbers|digits|integers|values|primes|zahlen|range|use|using|place|put|arrange|each of)\b"
)
_NUMBERS += r"(?:[\s:=,;|\"(\[]|from|are|between|used)*+"
_SPAN = re.compile(rf"({_WHOLE}) *(?:\.\.\.?|-|to|through|bis|(?<=\d )and(?= \d+\W*$)) *({_WHOLE})")
_RANGE = re.compile(_NUMBERS + _SPAN.pattern)
_LIST = re.compile(rf"{_NUMBERS}((?:{_WHOLE}[\s,;]*+)++)")
_FAMILY = re.compile(r"(?i)\b(?:(odd|even)(?= (?:numbers|integers))|(prime)s?\b)")
_SOME_NUMBERS = re.compile(rf"{_FAMILY.pattern}|\bmultiples of\b|^(?:min|max|range)\w*[ a-z]*:")
_REPEATS = re.compile(
    r"(?i)\brepeats? *(?:: *true|(?:are )?allowed)|\b(?:may|can) (?:be )?repeat|\bwith repe[at]"
)
_NO_REPEATS = re.compile(
    r"(?i)\b(?:no|without) repe[at]|\brepeats? *: *false|\b(?:distinct|different)(?: \w+){0,2} (?:numbers|integers)"
)
_NO_DIAGONALS = re.compile(
    r"(?i)\b(?:not?|without|ignor\w+|except)(?: the)? diagonals\b|\bdiagonals \w+(?: not\b|n't)"
    r"|\bonly (?:the )?rows and columns|\brows and columns only"
)
_DENIAL = re.compile(r"(?i)\b(?:not?|non|nor|never|without|neither|false|almost|nearly)\b|n't\b|\?")
_OTHER_NAMES = {
    "pandiagonal": "pan[- ]?diagonal|pan[- ]?magic|diabolic(?:al)?|nasik",
    "associative": "associative|associated",
    "ultramagic": "ultra.?magic",
    "bimagic": "bi[- ]?magic",
    "concentric": "concentric|bordered",
    "multiplicative": "multiplicati(?:ve|on)|product",
    "free": r"(?<=kind : )free|anti-?magic|heterosquare",
}
_EVERYDAY_WORDS = ("free", "franklin")  # "Franklin's square" need not mean the kind, or only that kind


class Statement(NamedTuple):
    """A keyword of `Problem`, and the value that a title gives or, unless `sure`, may give to it."""

    line: Line
    key: str
    value: Any
    sure: bool = True


def check_size(titles: Iterable[Line], order: int) -> None:
    """Raises if the titles give sizes, and the grid has none of them."""
    sizes: dict[int, Line] = {}
    for line in titles:
        text = " ".join(_NUMBER_WORDS.get(word.lower(), word) for word in _text(line).split())
        sizes |= {int(found[found.lastindex or 0]): line for found in _SIZE.finditer(text)}
        if text.isdecimal() and len(text) < 5 and 1 < int(text) <= order + 1:
            sizes[int(text)] = line
    if sizes and order not in sizes:
        size, line = max(sizes.items())
        raise InputError(
            f"{line} gives order {size}, but the grid reads as order {order}; "
            "write every row, with a dot for each blank, or start the line with #"
        )


def statements(titles: Iterable[Line], order: int) -> Iterator[Statement]:
    for line in titles:
        text = _text(line)
        for key, value, sure in (*_kinds(text), *_numbers(text, order), *_sums(text, order)):
            yield Statement(line, key, value, sure)


def _text(line: Line) -> str:
    """A title's words, with those of a JSON key such as magicSum set apart."""
    text = line.text[:_LONGEST].strip(cells.PADDING).replace(cells.MIXED, " ")
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)


def _kinds(text: str) -> Iterator[tuple[str, Any, bool]]:
    for kind in KINDS:
        name = _OTHER_NAMES.get(kind, re.escape(kind).replace(r"\-", "[- ]?"))
        if re.search(rf"(?i)\b(?:{name})\b(?! : false)", text):
            plainly = kind not in _EVERYDAY_WORDS or re.match(r"kinds? :", text)
            yield "kinds", kind, bool(plainly) and not _DENIAL.search(text)
    if _NO_DIAGONALS.search(text):
        yield "kinds", "semi-magic", False


def _numbers(text: str, order: int) -> Iterator[tuple[str, Any, bool]]:
    if _REPEATS.search(text) and not _DENIAL.search(text):
        yield "repeats", True, True
    elif (found := _NO_REPEATS.search(text)) and not _DENIAL.search(text[: found.start()]):
        yield "repeats", False, True
    if re.search(r"(?i)\b(?:missing|remaining)\b", text):
        return
    spec = None
    if span := _RANGE.search(text):
        family = _FAMILY.search(text)
        prefix = "" if not family else "primes:" if family[2] else f"{family[1].lower()}:"
        spec = f"{prefix}{span[1]}..{span[2]}"
    elif (listed := _LIST.search(text)) and len(values := re.findall(_WHOLE, listed[1])) >= order**2:
        spec = ",".join(values)  # fewer may be those that are missing
    if stated := re.fullmatch(r"(?i)numbers *[:=] *(.*(?:\.\.|/|any|primes|odd|even).*)", text):
        with suppress(InputError):
            spec = str(Numbers.of(stated[1]))
    if spec:
        yield "numbers", spec, not re.search(r"(?i)\b(?:except|multiples|steps?)\b", text)
    elif (span := _SPAN.search(text)) and span[1] != "1" and int(span[2]) - int(span[1]) + 1 == order**2:
        yield "numbers", f"{span[1]}..{span[2]}", False  # just enough to fill the grid
    elif _SOME_NUMBERS.search(text):
        yield "numbers", None, False


def _sums(text: str, order: int) -> Iterator[tuple[str, Any, bool]]:
    plain = list(_SUM.finditer(text))
    for found in plain or _SOME_SUM.finditer(text):
        written = found["sum"]
        if re.fullmatch(r"(\d+)(,\1)+", written):  # 111,111 is two cells of a table
            written = written.partition(",")[0]
        number = cells.number(written, ".")
        if number is not None and (plain or number > order):  # a small one may count rows
            yield "sum", simplest(number), bool(plain) and not re.fullmatch(r"-?\d{1,3}\.000", written)
    if (
        text.isdecimal()
        and len(text) < 18
        and int(text) > max(9, order + 1)
        and not 1000 <= int(text) <= 2100
    ):
        yield "sum", int(text), False  # too large to number the puzzle, and not a year
