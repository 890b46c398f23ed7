"""The layouts of a file with many squares. Each cuts the text, a piece at a time, into those of squares."""

import re
from collections.abc import Callable, Iterator
from itertools import dropwhile

from cpmagic.formats import cells
from cpmagic.support.errors import InputError

Read = Callable[[int], str]  # about so many more characters, or none at the end
Layout = Callable[[Read], Iterator[list[str]]]

PIECE = 2**20

_GAP_LINE = r"""
    [ \t,;]*+(?:-?\d++[ \t,;]*+)?   # empty, or a contest file's order
  | [-=*~`]{3,}+\w*+[ ]*+ | [ ]*+└.*  # a rule from margin to margin, a fence, or the foot of a box
  | (?![-\d\t ,.;/]*+\n)(?=\#[ ]|.*[^\W\d_]{3})  # a title, which has a word,
    (?!.*[&\\]|[ |"]*+(?i:row|total)\b|(?:[^\d\n]*+\d++){5}).*  # and is not a row in LaTeX or with a label
"""
_GAPS = re.compile(rf"(?x)(\n(?:(?:{_GAP_LINE})\n)++)")


def _is_heading(line: str) -> bool:
    return not cells.is_row(line) or not re.search(r"\d", line)


def one_a_line(read: Read) -> Iterator[list[str]]:
    """A square on each line, perhaps under a title or a header."""
    rest, started = "", False
    while (piece := read(max(PIECE, len(rest)))) or rest:
        *lines, rest = (rest + (piece or "\n")).split("\n")
        lines = [
            kept for line in lines if (kept := line.rstrip(" \t,;")) and not line.startswith(("# ", "```"))
        ]
        if not started:
            lines = list(dropwhile(_is_heading, lines))
            started = bool(lines)
        yield lines


def blocks(read: Read) -> Iterator[list[str]]:
    """Grids with gaps between them."""
    rest, first, ended = "\n\n", True, False
    while not ended:
        piece = read(max(PIECE, len(rest)))
        ended = not piece
        _, *parts = _GAPS.split(rest + (piece or "\n\n"))
        if not ended:
            rest, parts = "".join(parts[-2:]), parts[:-2]
        texts = []
        for gap, block in zip(parts[::2], parts[1::2], strict=True):
            if gap.count("\n") > 2 or not block:
                texts += _lone_squares(gap, first, last=not block)
            if "\n" in block or (block and cells.is_row(block)):  # else a short title, such as S = 15
                texts.append(block)
            first = False
        yield texts


def _lone_squares(gap: str, first: bool, last: bool) -> list[str]:
    """The squares of order 1 in a contest file, which may begin with a count and end with 0 or -1."""
    numbers = re.findall(r"(?m)^[ \t,;]*(-?\d{1,30})[ \t,;]*$", gap)
    if not last:
        del numbers[-1:]  # the order of the next square
    elif len(numbers) % 2 and int(numbers[-1]) <= 0:
        del numbers[-1]
    if first and len(numbers) % 2:
        del numbers[0]
    if len(numbers) % 2 or any(order != "1" for order in numbers[::2]):
        raise InputError(f"the lone number {numbers[0]} stands between squares, and is not the order of one")
    return numbers[1::2]


def brackets(read: Read) -> Iterator[list[str]]:
    """Lists of rows: one after another, in a list of their own, or under "squares" in a JSON object."""
    rest = read(PIECE)
    in_object = re.search(r'"squares": *\[', rest)
    opening = in_object or re.search(r"(?=\[\s*\[)", rest)
    rest, ended = rest[opening.end() if opening else 0 :], False
    while not ended:
        piece = read(max(PIECE, len(rest)))
        text = (rest + piece).replace("\n", " ")
        if in_object and (":" in text or "}" in text):  # its other members
            text, piece = re.split(r'"[a-z_]+":|\}', text)[0], ""
        if " ]" in text or ",]" in text:
            text = re.sub(r"(?<![ ,])[ ,]++\]", "]", text)
        *squares, rest = text.split("]]")
        ended = not piece
        if ended and "[" in rest:  # a square that is cut short
            squares.append(rest)
        rows = "\0".join(squares).replace("],", "\n").replace("]", "\n").replace("[", "")
        yield [kept for square in rows.split("\0") if (kept := square.strip(" ,\n"))]
