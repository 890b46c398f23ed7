"""Puzzles on A4 pages, with their answers on pages of their own."""

import math
import re
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from cpmagic.formats.pictures import UNDATED, draw_grid, picture, picture_style
from cpmagic.formats.squares import cell_texts
from cpmagic.kinds import KINDS
from cpmagic.problem import Problem
from cpmagic.result import Square
from cpmagic.support.errors import LimitError
from cpmagic.support.files import PathLike, replacing
from cpmagic.support.plotting import plot_format

MAX_CELLS = 20_000  # in all the puzzles of a sheet

_WIDTH, _HEIGHT, _MARGIN = 8.27, 11.69, 0.7  # inches
_TITLE, _LINE, _GAP = 0.5, 0.2, 0.4  # the height of the title, of a line of text, and between two grids
_LINE_LENGTH = 88  # characters


class _Layout(NamedTuple):
    largest_order: float
    columns: int
    pitch: float  # the side of a grid and one gap


_LAYOUTS = (_Layout(5, 3, 2.25), _Layout(12, 2, 3.0), _Layout(math.inf, 1, 7.2))  # 12, 6 or 1 to a page


class _Page(NamedTuple):
    title: str
    lines: list[str]
    grids: list[
        tuple[int, Problem, list[list[str]]]
    ]  # a puzzle's number, the puzzle, and what its cells show


def clue_texts(puzzle: Problem, blank: str) -> list[list[str]]:
    """The rows of a puzzle, as they are written."""
    rows = [[blank] * puzzle.order for _ in range(puzzle.order)]
    for (row, column), value in puzzle.givens.items():
        rows[row][column] = puzzle.spell(value)
    return rows


def sheet_files(path: PathLike, puzzles: int, order: int) -> list[Path]:
    """The files of such a sheet, if it can be drawn. Only PDF has pages, so other formats take two files."""
    if puzzles * order**2 > MAX_CELLS:
        raise LimitError(f"a sheet is past the limit of {MAX_CELLS:,} cells in all")
    path = Path(path)
    return [path] if plot_format(path) == "pdf" else [path, path.with_stem(f"{path.stem}-answers")]


def write_sheet(
    puzzles: Sequence[Problem], answers: Sequence[Square | None], title: str, path: PathLike
) -> list[Path]:
    """Puzzles of one problem, and then their answers. Returns the files."""
    order, numbered = puzzles[0].order, list(enumerate(zip(puzzles, answers, strict=True), 1))
    files = sheet_files(path, len(puzzles), order)
    blank = [(number, puzzle, clue_texts(puzzle, "")) for number, (puzzle, _) in numbered]
    filled = [
        (k, puzzle, cell_texts(square, puzzle)) for k, (puzzle, square) in numbered if square is not None
    ]
    parts = [
        _Page(title or "Magic squares", _instructions(puzzles[0]), blank),
        _Page("Answers", [] if filled else ["None of these puzzles can be completed."], filled),
    ]
    layout = next(layout for layout in _LAYOUTS if order <= layout.largest_order)
    if len(files) == 1:
        _write_pdf(parts, layout, path)
        return files
    for part, file in zip(parts, files, strict=True):  # each is one page, as long as it needs to be
        height = _top(part) + math.ceil(len(part.grids) / layout.columns) * layout.pitch + _MARGIN / 2
        with picture(file, (_WIDTH, max(height, _HEIGHT))) as figure:
            _draw(figure, part, layout)
    return files


def _write_pdf(parts: list[_Page], layout: _Layout, path: PathLike) -> None:
    from matplotlib.backends.backend_pdf import PdfPages
    from matplotlib.figure import Figure

    with picture_style(), replacing(path) as stream, PdfPages(stream, metadata=UNDATED["pdf"]) as document:
        for part in parts:
            most = layout.columns * max(1, int((_HEIGHT - _top(part) - _MARGIN / 2) / layout.pitch))
            for start in range(0, max(len(part.grids), 1), most):
                figure = Figure(figsize=(_WIDTH, _HEIGHT))
                _draw(figure, part._replace(grids=part.grids[start : start + most]), layout)
                document.savefig(figure)


def _top(page: _Page) -> float:
    """How far down the page the grids begin."""
    return _MARGIN + _TITLE + _LINE * len(page.lines)


def _draw(figure: Any, page: _Page, layout: _Layout) -> None:
    height, side = figure.get_figheight(), layout.pitch - _GAP
    step = (_WIDTH - 2 * _MARGIN - side) / max(layout.columns - 1, 1)

    def write(left: float, down: float, text: str, **font: Any) -> None:
        figure.text(left / _WIDTH, 1 - down / height, text, **font)

    write(
        _MARGIN,
        _MARGIN + _TITLE / 2,
        textwrap.shorten(page.title, 55, placeholder="…"),
        size=16,
        weight="bold",
    )
    for index, line in enumerate(page.lines):
        write(_MARGIN, _MARGIN + _TITLE + _LINE * (index + 0.5), line, size=10.5)
    for index, (number, puzzle, texts) in enumerate(page.grids):
        row, column = divmod(index, layout.columns)
        left, down = _MARGIN + column * step, _top(page) + _GAP + row * layout.pitch
        write(left, down - 0.08, f"No. {number}", size=9)
        axes = figure.add_axes((left / _WIDTH, 1 - (down + side) / height, side / _WIDTH, side / height))
        draw_grid(axes, texts, [[bool(text) for text in texts] for texts in clue_texts(puzzle, "")])


def _instructions(problem: Problem) -> list[str]:
    """All the rules in words, since an answer is the only one only under all of them."""
    uses = "each at most once" if problem.distinct else "each at most as often as it is listed"
    if problem.repeats:
        uses = "which may repeat"
    elif problem.uses_all:
        uses = uses.replace("at most ", "")
    numbers = "any numbers" if problem.numbers.is_any else f"the numbers {problem.numbers}"
    numbers = re.sub(r"(?<=\d)\.\.(?=-?\d)", " to ", numbers).replace(",", ", ")
    sentences = [f"Fill in the blanks with {numbers}, {uses}."]
    if "free" not in problem.kinds:
        diagonals = all(KINDS[kind].diagonals for kind in problem.kinds)
        lines = "row, column and main diagonal" if diagonals else "row and column"
        verb, noun = ("multiply", "product") if problem.multiplicative else ("add up", "sum")
        total = problem.line_sum(problem.sum_power)
        target = f"the same {noun}" if total is None else problem.spell(total)
        sentences.append(f"Each {lines} must {verb} to {target}.")
    told = ("semi-magic", "multiplicative", "free")
    sentences += [
        f"The square is {kind}: {KINDS[kind].summary}." for kind in problem.kinds if kind not in told
    ]
    for extra in problem.sums:
        cells = " + ".join(f"r{row + 1}c{column + 1}" for row, column in extra.cells)
        sentences.append(
            f"{cells} = {f'{extra.share} × S' if extra.total is None else problem.spell(extra.total)}."
        )
    sentences += [f"{condition}." for condition in problem.where]
    if problem.sums or problem.where:
        sentences.append("Here r2c3 is the number in row 2, column 3, and S is what each line comes to.")
    return textwrap.wrap(" ".join(sentences), _LINE_LENGTH, max_lines=20)
