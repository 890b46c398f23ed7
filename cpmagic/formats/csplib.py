"""CSPLib's completion instances: the order and the number of clues, then `row column value` lines."""

import re

import numpy as np

from cpmagic.formats.rows import Line, tidy
from cpmagic.problem import Clues, Problem
from cpmagic.support.errors import InputError, quoted

_NUMBER = r"[+-]?[0-9]{1,17}"
_HEADER = re.compile(rf"(?>.*?[^\W\d_].*\n| *\n)*+ *({_NUMBER}) +({_NUMBER}) *(?:\n|$)")
_CLUE = rf" *{_NUMBER} +{_NUMBER} +{_NUMBER} *$"
_HEAD = 5000  # characters within which the header must stand
_SEPARATORS = str.maketrans(',;\t"', "    ")


def _plain(text: str) -> str:
    text = tidy(text).translate(_SEPARATORS)
    return text if text.isascii() else re.sub(r"\d", lambda digit: str(int(digit[0])), text)


def is_instance(text: str, named_dat: bool) -> bool:
    """Whether a text is an instance rather than a grid."""
    head = _plain(text[:_HEAD])
    header = _HEADER.match(head)
    if not header:
        return False
    order, count = int(header[1]), int(header[2])
    lines = [line for line in head[header.end() :].split("\n") if line.strip()]
    if not lines:
        return named_dat or count == 0
    if not re.match(_CLUE, lines[0]):
        return named_dat and len(lines[0].split()) == 3 and not order == count == len(lines) == 3
    if named_dat or len(lines) != 3 or count != 3:
        return named_dat or (len(lines) > 3 and count > 3) or len(lines) == count
    if order != 3:
        return True
    if all(re.match(r" *[123] +[123] ", line) for line in lines):
        raise InputError("this is either three clues or a 3 × 3 grid; name it .dat, or remove the line 3 3")
    return False


def read_instance(text: str) -> tuple[Clues, tuple[Line, ...]]:
    """The clues and the titles of a text for which `is_instance` holds."""
    lines = tidy(text[:_HEAD]).split("\n")
    text = _plain(text)
    header = _HEADER.match(text)
    if not header:
        raise InputError("the first line must give the order and the number of clues")
    order, count = Problem(int(header[1])).order, int(header[2])
    if bad := re.compile(rf"^(?!{_CLUE}| *$).*", re.MULTILINE).search(text, header.end()):
        number = text.count("\n", 0, bad.start()) + 1
        raise InputError(f"line {number} must be a row, a column and a value, not {quoted(bad[0].strip())}")
    body = text[header.end() :].strip()
    rows, columns, numbers = np.fromstring(body, np.int64, sep=" ").reshape(-1, 3).T
    if len(numbers) != count:
        raise InputError(f"the header announces {count} clues, but {len(numbers)} follow")
    outside = (np.minimum(rows, columns) < 1) | (np.maximum(rows, columns) > order)
    if outside.any():
        i = int(outside.argmax())
        raise InputError(
            f"clue {i + 1}, at row {rows[i]}, column {columns[i]}, is off the {order} × {order} grid"
        )
    titles = tuple(Line(i + 1, line) for i, line in enumerate(lines[: text.count("\n", 0, header.start(1))]))
    return Clues(order, (rows - 1) * order + columns - 1, numbers), titles
