"""The first stage of reading a grid: from text with comments, rules and brackets to plain lines."""

import re
from typing import NamedTuple

from cpmagic.formats import cells
from cpmagic.numbers import plain_signs
from cpmagic.support.errors import InputError, LimitError, quoted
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
_BREAK = r"\\\\"  # LaTeX's end of a row, as a pattern and as a replacement
# A pattern and its replacement, each behind a sign without which the search can be skipped.
_MARKUP = (
    ("\x1b", r"\x1b\[[\d;]*m", ""),  # a terminal's colours
    ("#", rf"(?m)^ *{_HASH}.*|{_HASH}(?=.{{0,200}}?[^\W\d_]).*", ""),
    ("//", r"//.*", ""),
    ("```", r"(?m)^ *```[a-z]* *$", ""),  # Markdown's fences
    ("%", r"(?m)(^|(?<=\s))%.*", ""),
    ("[,", r"\[,\d+\]|(?m:^ *\[\d+,\](?= +\S))", ""),  # R's labels
    ("( ", r"(?<!\S)\( +\)(?!\S)", "."),  # a worksheet's blank
    ("np.", r"np\.\w+\(([^()]*)\)", r"\1"),
    ("Fraction(", r"Fraction\((-?\d+), (\d+)\)", r"\1/\2"),
    ("\\", r"(?<=\d) ?(?=\\[dt]?frac)", cells.MIXED),
    ("\\", r"\\[dt]?frac\{?((?<=\{)-?\d+|\d)\}?\{?((?<=\{)\d+|\d)\}?", r"\1/\2"),
    ("\\", r"\\(?:square|Box|cdot|ast|h?phantom\{[^{}\n]*\})(?![a-z])", "."),
    ("\\", r"\\(?:(?:text|math)(?:bf|it|rm)?|boxed|emph)\{([^{}\n]*)\}", r"\1"),
    ("\\", r"\\(?:begin|end)\{\w+\*?\}(?:\[[\w!]*\])?(?:\{(?:[^{}\n]|\{[^{}\n]*\})*+\})?", _BREAK),
    ("\\", rf"{_BREAK}(?:\[[\w.]+(?:pt|ex|em|mm)\])?|\\cr\b", _BREAK),
    (
        "\\",
        r"(?<!\\)\\(?:(?:left|right)\\?.|[\[\]()]|[,;! ])|\\(?:hline|(?:top|mid|bottom)rule|quad)|[$~]",
        " ",
    ),
    ("\\", r"\\(?:documentclass|usepackage|centering|label|cline|renewcommand)\b(?:\S*[}\]])?", ""),
)
_JSON_OBJECT = re.compile(r"""\s*(?:\[\s*)?\{\s*["']""")
_JSON_MATRIX = re.compile(r"""["']([^"'\n]{1,100})["']\s*:\s*\[(?=\s*\[)""")
_JSON_MEMBER = re.compile(r"""["'][\w -]{1,30}["']\s*:\s*(?:"[^"\n]*"|'[^'\n]*'|\[[^\[\]]*\]|[-+.\w]+)""")
_GROUP = re.compile(r"[\s,;]*[\[({]([^\[\](){}]*+)[\])}]")
_NESTING = re.compile(r"[\[({]\s*+(?=[\[({][^\[\](){}]*+[\])}])")
_RULE = re.compile(r"[-=+|:_\s\u2500-\u257f]++")
_PACKED = re.compile(r"[-\d._?*xX×·•□]{2,}")  # cells of one character, with nothing between them
_MOST_PACKED = 10_000  # characters in a text that may hold such rows
_LABEL = re.compile(r"^ *(\w+ *= *(?=[\[({])|(?i:row) *\d+ *[:=]? )")
_BEFORE_TOTAL = re.compile(r"(?:=>?|->|→)(?= *-?\d[\d./]*\s*$)")


class Line(NamedTuple):
    number: int
    text: str
    ruled: bool = False  # whether a rule follows it, as one does a table's header

    def __str__(self) -> str:
        return f"line {self.number}, {quoted(self.text.strip(cells.PADDING))},"


def find_lines(text: str) -> tuple[list[Line], list[Line]]:
    """The lines that may be rows, and those that can only be titles. Each inner list of a list is a line."""
    if _JSON_OBJECT.match(text):
        lines, titles = _json_lines(_plain(text))
    else:
        text = _unpacked(tidy(text))
        lines, titles = _nest_lines(text) or (_plain_lines(text), [])
    for line in lines:
        if len(line.text) > MAX_LINE_LENGTH:
            raise LimitError(f"line {line.number} is past the limit of {MAX_LINE_LENGTH:,} characters a row")
    return lines, titles


def tidy(text: str) -> str:
    """Text in plain signs, without comments or LaTeX's commands. Every line keeps its number."""
    text = _plain(text)
    if sum(text.count(sign) for sign in "[({#%\\\x1b" if sign in text) > MAX_MARKUP:
        raise LimitError(f"a grid may have {MAX_MARKUP:,} brackets and comment signs")
    for sign, pattern, replacement in _MARKUP:
        if sign in text:
            text = re.sub(pattern, replacement, text)
    return text


def _plain(text: str) -> str:
    if text.isascii():
        return text.replace("\f", "\n").replace("\v", "\n").replace("\x1a", "")
    text = re.sub(r"(?<=\d)(?=[¼-¾⅐-⅞])", cells.MIXED, text.translate(_SIGNS))  # or 1½ would become 11/2
    return plain_signs(text).replace("⁄", "/")


def _unpacked(text: str) -> str:
    """Spaces the cells of n lines of n characters, as sudoku players type them."""
    if len(text) > _MOST_PACKED:
        return text
    lines = text.split("\n")
    written = [i for i, line in enumerate(lines) if line.strip()]
    packed = [i for i in written if _PACKED.fullmatch(lines[i].strip(" "))]
    if any(len(lines[i].strip()) != len(packed) for i in packed):
        return text
    if packed and sum(packed[0] <= i <= packed[-1] for i in written) == len(packed):
        for i in packed:
            lines[i] = " ".join(lines[i].strip())
    return "\n".join(lines)


def _json_lines(text: str) -> tuple[list[Line], list[Line]]:
    """The rows of an object's one matrix, and its other members as titles."""
    found = list(_JSON_MATRIX.finditer(text))
    matrices = [each for each in found if each[1] in ("square", "grid")]
    matrices = matrices or [each for each in found if each[1] != "conflict"]
    if not matrices:
        raise InputError("the JSON object has no list of rows")
    if len(matrices) > 1:
        first, second = (quoted(each[1]) for each in matrices[:2])
        raise InputError(f"the JSON has lists of rows under {first} and {second}; keep one of them")
    other = re.search(r'"(givens?|clues|sums|where)"\s*:\s*\[\s*[^\s\]]', text)
    if other and other.start() != matrices[0].start():
        raise InputError(f"a JSON file gives one grid; put {other[1]} in an option or a TOML model")
    start = matrices[0].end()
    rows, end = _inner_lists(text, start)
    if other and len(rows) == 3 and all(re.match(r" *[123] *, *[123] *,", row.text) for row in rows):
        raise InputError(f'"{other[1]}" is either three clues or a 3 × 3 grid; if a grid, name it "grid"')
    around = text[:start][-_MOST_PACKED:] + "\n" * text.count("\n", start, end) + text[end:][:_MOST_PACKED]
    titles = [
        Line(around.count("\n", 0, member.start()) + 1, " ".join(re.findall(r"[^\s\"'_\[\]]+", member[0])))
        for member in _JSON_MEMBER.finditer(around)
    ]
    return rows, titles


def _nest_lines(text: str) -> tuple[list[Line], list[Line]] | None:
    """A list of lists with the titles round it; None if the brackets themselves belong to a title."""
    nesting = _NESTING.search(text) if any(bracket in text for bracket in "[({") else None
    if not nesting:
        return None
    rows, end = _inner_lists(text, nesting.end())
    if _NESTING.search(text, end):
        raise InputError(f"another grid follows the one that ends on line {rows[-1].number}")
    above, below = text[: nesting.start()].split("\n", 100), text[end:].split("\n", 100)[1:]
    others = [*enumerate(above, 1), *enumerate(below, text.count("\n", 0, end) + 2)]
    others = [(number, other[:1000]) for number, other in others if re.search(r"\w", other[:1000])]
    if sum(cells.is_row(other) for number, other in others if number != len(above)) >= len(rows):
        return None
    return rows, [Line(number, other) for number, other in others]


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
    """A line without its label, the sign before its total, and the brackets round it or round each cell."""
    line = _LABEL.sub("", line, count=1)
    if len(line) < 1000 and (sign := _BEFORE_TOTAL.search(line)):
        before = line[: sign.start()].replace(" + ", " ")
        if len(before.split()) > 2 and not cells.has_word(before):
            line = before + line[sign.end() :]
    if re.fullmatch(r"(\s*+\[[^\[\],]*+\]){2,}+\s*", line):
        return "|".join(re.findall(r"\[(.*?)\]", line))
    if inner := re.fullmatch(r"\s*+\(([^()]*+)\)[,;\s]*", line):
        return inner[1]
    if any(bracket in line for bracket in "[]{}"):
        return re.sub(r"^ *[\[{]|[\]}][,; ]*$", "", line)
    return line
