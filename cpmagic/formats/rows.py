"""Finding the rows of a grid among titles, comments, rules and brackets."""

import re
from typing import NamedTuple

from cpmagic.formats import cells
from cpmagic.numbers import plain_signs
from cpmagic.support.errors import InputError, LimitError
from cpmagic.support.limits import MAX_ORDER

MAX_LINES = 5 * MAX_ORDER
MAX_MARKUP = 100_000
MAX_LINE_LENGTH = 30 * MAX_ORDER

# Applied before `plain_signs`, which would turn 3² into 32.
_SIGNS = str.maketrans(
    dict.fromkeys("│┃║╎╏┆┇┊┋¦", "|")
    | dict.fromkeys("\ufeff\u200b\u200c\u200d\u200e\u200f\u061c\u2060\u202a\u202b\u202c\x1a", "")
    | dict.fromkeys("\x85\u2028\u2029\f\v", "\n")
    | {digit: f"^{digit}" for digit in "⁰¹²³⁴⁵⁶⁷⁸⁹₀₁₂₃₄₅₆₇₈₉"}
    | {"٫": "."}
)
_HASH = r"#(?!N/A|NAME\?|(DIV/0|NULL|NUM|REF|VALUE)!)"  # starts a comment, unless a spreadsheet's error
# What is dropped, each behind a character without which the search can be skipped.
_NOISE = (
    ("\x1b", r"\x1b\[[\d;]*m"),  # a terminal's colours
    ("#", rf"(?m)^ *{_HASH}.*|{_HASH}(?=.{{0,200}}?[^\W\d_]).*"),
    ("/", r"//.*"),
    ("```", r"(?m)^ *```[a-z]* *$"),  # Markdown's fences
    ("%", r"(?m)(^|(?<=\s))%.*"),
    ("\\", r"\\(begin|end)(\{[^{}\n]*\})+|\\(hline|(top|mid|bottom)rule)|\$"),  # LaTeX
    ("[", r"\[,\d+\]|(?m:^ *\[\d+,\](?= +\S))"),  # R's labels
)
_TOKEN = re.compile(r"[^\s,;|&]+")
_PLAIN = re.compile(r"(?:[\s,;|]++|(?:-?[0-9]++(?:\.0)?|\.)(?![^\s,;|]))*+")
_GROUP = re.compile(r"[\s,;]*[\[({]([^\[\](){}]*+)[\])}]")
_NESTING = re.compile(r"[\[({]\s*+(?=[\[({][^\[\](){}]*+[\])}])")
_RULE = re.compile(r"[-=+|:_\s\u2500-\u257f]++")
_PACKED = re.compile(r"[-\d._?*xX×·•□]{2,}")  # cells of one character, with nothing between them
_MOST_PACKED = 10_000  # characters in a text that may hold such rows
_LABEL = re.compile(r"^ *(\w+ *= *(?=[\[({])|(?i:row) *\d+ *[:=]? )")


class Line(NamedTuple):
    number: int
    text: str
    ruled: bool = False  # whether a rule follows it, as one does a table's header


def tidy(text: str) -> str:
    """Text in plain signs and without comments. Every line keeps its number."""
    text = plain_signs(text.translate(_SIGNS))
    if sum(text.count(sign) for sign in "[({#%\\\x1b" if sign in text) > MAX_MARKUP:
        raise LimitError(f"a grid may have {MAX_MARKUP:,} brackets and comment signs")
    for sign, pattern in _NOISE:
        if sign in text:
            text = re.sub(pattern, "", text)
    return re.sub(r"np\.\w+\(([^()]*)\)", r"\1", text) if "np." in text else text


def is_row(text: str) -> bool:
    """Whether a line has more cells than words."""
    if _PLAIN.fullmatch(text[:200]):
        return True
    found = [cells.value(word) for word in _TOKEN.findall(text[:200])]
    return 2 * found.count(cells.WORD) < len(found) or not found


def is_wordy(text: str) -> bool:
    """Whether a line has a word of three letters, as titles do."""
    words = (token for token in _TOKEN.findall(text[:200]) if not _PACKED.fullmatch(token))
    return any(re.search(r"[^\W\d_]{3}", word) and cells.value(word) == cells.WORD for word in words)


def is_mistyped_row(text: str) -> bool:
    """Whether a line that is no row may have been meant as one."""
    return not is_wordy(text) and (len(_TOKEN.findall(text[:200])) == 1 or bool(re.search(r"\d", text[:200])))


def unpacked(text: str) -> str:
    """A tidy text in which n lines of n characters, as sudoku players type them, have their cells spaced."""
    if len(text) > _MOST_PACKED:
        return text
    lines = text.split("\n")
    written = [i for i, line in enumerate(lines) if line.strip()]
    packed = [i for i in written if _PACKED.fullmatch(lines[i].strip())]
    if any(len(lines[i].strip()) != len(packed) for i in packed):
        return text
    if packed and sum(packed[0] <= i <= packed[-1] for i in written) == len(packed):
        for i in packed:
            lines[i] = " ".join(lines[i].strip())
    return "\n".join(lines)


def find_lines(text: str) -> list[Line]:
    """The lines of a tidy text that may be rows. A list of lists gives a line for each inner list."""
    if re.match(r'\s*\{\s*"', text):
        lines = _json_member(text)
    else:
        nesting = _NESTING.search(text) if any(bracket in text for bracket in "[({") else None
        lines = _whole_nest(text, nesting.end()) if nesting else []
    lines = lines or _plain_lines(text)
    for line in lines:
        if len(line.text) > MAX_LINE_LENGTH:
            raise LimitError(f"line {line.number} is past the limit of {MAX_LINE_LENGTH:,} characters a row")
    return lines


def _json_member(text: str) -> list[Line]:
    if setting := re.search(r'"(numbers|kinds?|givens?|repeats|sums?)"\s*:', text):
        raise InputError(f"a JSON file gives only a grid; put {setting[1]} in an option or a TOML model")
    member = re.search(r'"(square|grid)"\s*:\s*\[', text)
    if not member:
        raise InputError('the JSON object has no list of rows under "square" or "grid"')
    return _inner_lists(text, member.end())[0]


def _whole_nest(text: str, start: int) -> list[Line]:
    """The inner lists, unless the brackets belong to a title above or below the real rows."""
    lines, end = _inner_lists(text, start)
    if _NESTING.search(text, end):
        raise InputError(f"another grid follows the one that ends on line {lines[-1].number}")
    others = (text[:start].split("\n", 100)[:-1] + text[end:].split("\n", 100)[1:])[:200]
    if sum(is_row(other) for other in others if re.search(r"\d", other[:200])) >= len(lines):
        return []
    return lines


def _inner_lists(text: str, at: int) -> tuple[list[Line], int]:
    lines: list[Line] = []
    number, counted = 1, 0
    while group := _GROUP.match(text, at):
        number += text.count("\n", counted, group.start(1))
        counted, at = group.start(1), group.end()
        row = group[1].replace("\n", " ").strip().removesuffix(",")
        lines.append(Line(number, re.sub("  +", " ", row) if len(row) > MAX_LINE_LENGTH else row))
        _check_count(len(lines))
    if not lines or not re.compile(r"[\s,;]*[\])}]").match(text, at):
        number += text.count("\n", counted, at)
        raise InputError(f"line {number} needs another row in brackets, or the closing bracket")
    return lines, at


def _check_count(lines: int) -> None:
    if lines > MAX_LINES:
        raise LimitError(f"a grid may take {MAX_LINES:,} lines, and its order may be {MAX_ORDER}")


def _plain_lines(text: str) -> list[Line]:
    text = text.rstrip("\n ")
    _check_count(text.count("\n"))
    lines: list[Line] = []
    for number, line in enumerate(text.split("\n"), 1):
        if len(line) <= MAX_LINE_LENGTH and _is_rule(line):
            lines[-1:] = [last._replace(ruled=True) for last in lines[-1:]]
            continue
        lines += [Line(number, row) for row in map(_unwrapped, line.split("\\\\")) if row.strip(" ")]
    # Markdown's shortest rule, |-|-|-|, is a row of blanks unless the table has a line too many.
    table = [i for i, line in enumerate(lines) if "|" in line.text]
    second = lines[table[1]].text if len(table) > 2 else ""
    if re.fullmatch(r"[-| ]+", second) and 1 < len(re.findall("-+", second)) < len(table):
        lines[table[0]] = lines[table[0]]._replace(ruled=True)
        del lines[table[1]]
    return lines


def _is_rule(line: str) -> bool:
    if not _RULE.fullmatch(line) or re.fullmatch(r"[\s|]*+_++([\s|]++_++)+[\s|]*", line):  # ___ ___ is blanks
        return False
    return bool(re.search(r"[=\u2500-\u257f]|---|___|-\+|\+-|:-|-:", line))


def _unwrapped(line: str) -> str:
    """A line without the brackets round it or round each of its cells."""
    line = _LABEL.sub("", line, count=1)
    if re.fullmatch(r"(\s*+\[[^\[\],]*+\]){2,}+\s*", line):
        return "|".join(re.findall(r"\[(.*?)\]", line))
    if inner := re.fullmatch(r"\s*+\(([^()]*+)\)[,;\s]*", line):
        return inner[1]
    if any(bracket in line for bracket in "[]{}"):
        return re.sub(r"^ *[\[{]|[\]}][,; ]*$", "", line)
    return line
