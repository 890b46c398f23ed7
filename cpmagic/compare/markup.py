"""A race as Markdown or LaTeX, in which users' text stays text."""

import re

from cpmagic.compare.notes import machine_text, notes
from cpmagic.compare.results import Race, check_race
from cpmagic.compare.tables import Table, heading, tables

_ROWS_A_PAGE = 40
_LATEX_SIGNS = {sign: f"\\{sign}" for sign in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\textasciigrave{}",
    "[": "{[}",  # after the \\ that ends a row, this and * would be read as its arguments
    "*": "{*}",
    "-": "-{}",  # two would make a dash
    "–": "--",
    "≥": r"$\ge$",
    "…": r"\dots{}",
}
_LATEX_LETTERS = re.compile(r"[ -~À-ÏÑ-ÖØ-Ýß-ïñ-öø-ýÿ]")  # what its standard fonts can set

# Once a document has begun, LaTeX makes these two commands the same error.
_LATEX_OPENING = r"""% Compile this file by itself, or \input it into a paper. It needs no package.
\ifx\documentclass\usepackage \def\raceend{}\else
\documentclass{article}\pagestyle{empty}\oddsidemargin=-1cm \textwidth=18cm
\def\raceend{\end{document}}\begin{document}\fi"""


def _markdown_text(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&$~])", r"\\\1", " ".join(text.split()))


def markdown_table(table: Table) -> str:
    rule = ["---" if i < table.words else "---:" for i in range(len(table.headings))]
    headings, *rows = ([_markdown_text(cell) for cell in row] for row in (table.headings, *table.rows))
    lines = [f"{_markdown_text(table.title)}:", ""] if table.title else []
    return "\n".join(lines + [f"| {' | '.join(row)} |" for row in (headings, rule, *rows)])


def markdown(race: Race, every_run: bool = False) -> str:
    """The race's tables and notes."""
    check_race(race)
    remarks = "\n".join(f"- {_markdown_text(line)}" for line in [*notes(race), machine_text(race)])
    blocks = [_markdown_text(heading(race)), *map(markdown_table, tables(race, every_run)), remarks]
    return "\n\n".join(blocks) + "\n"


def _latex_text(text: str) -> str:
    """A character that LaTeX could not set is written as its code point."""

    def escaped(sign: str) -> str:
        return _LATEX_SIGNS.get(sign) or (sign if _LATEX_LETTERS.match(sign) else f"(U+{ord(sign):04X})")

    return "".join(map(escaped, " ".join(text.split())))


def _latex_table(table: Table) -> str:
    columns = "l" * table.words + "r" * (len(table.headings) - table.words)
    headings, *rows = (" & ".join(map(_latex_text, row)) + r" \\" for row in (table.headings, *table.rows))
    lines = [r"\begin{center}"]
    if table.title:
        lines.append(_latex_text(table.title) + r"\par\nopagebreak\smallskip")
    for start in range(0, len(rows), _ROWS_A_PAGE):  # a tabular cannot go on to the next page
        lines += [rf"\begin{{tabular}}{{{columns}}}", r"\hline", headings, r"\hline"]
        lines += [*rows[start : start + _ROWS_A_PAGE], r"\hline", r"\end{tabular}\par"]
    return "\n".join([*lines, r"\end{center}"])


def latex(race: Race, every_run: bool = False) -> str:
    """The race's tables and notes, as a file that compiles alone and inside a document."""
    check_race(race)
    title, *remarks = (
        rf"\noindent {_latex_text(line)}" for line in [heading(race), *notes(race), machine_text(race)]
    )
    blocks = [_LATEX_OPENING, title, *map(_latex_table, tables(race, every_run)), *remarks, r"\raceend"]
    return "\n\n".join(blocks) + "\n"
