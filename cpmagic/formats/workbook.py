"""Excel workbooks, through openpyxl."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import Any, BinaryIO

from numpy.typing import NDArray

from cpmagic.formats.squares import cell_texts
from cpmagic.problem import Problem
from cpmagic.support.errors import InputError, LimitError, quoted
from cpmagic.support.limits import MAX_FILE_BYTES

MAX_ROWS, MAX_COLUMNS = 2**20, 2**14  # of any sheet
MAX_CELLS = 30_000_000
MAX_EXPANDED_BYTES = 4 * MAX_FILE_BYTES

_EXACT = 10**15  # a spreadsheet keeps 15 digits

Rows = dict[int, dict[int, str]]  # the text of each cell that counts, by row and column from 1


def sheet_text(data: bytes) -> str:
    """The one sheet that holds numbers, as a line for each row with tabs between its cells."""
    sheets = _sheets(data, computed=False)
    names = [name for name, rows in sheets.items() if any(_find(rows, r"-?[\d./]+(e0)?$"))]
    if len(names) > 1:
        first, second = map(quoted, names[:2])
        raise InputError(f"the sheets {first} and {second} both hold numbers; save the puzzle's on its own")
    rows = sheets[names[0]] if names else next(iter(sheets.values()), {})
    if names and (formulas := list(_find(rows, "=."))):
        results = _sheets(data, computed=True)[names[0]]
        for row, column in formulas:
            rows[row][column] = results.get(row, {}).get(column, "")
            if not rows[row][column]:
                raise InputError(
                    f"row {row}, column {column} is a formula with no result; save it in a spreadsheet"
                )
    if not rows:
        return ""
    lines = range(min(rows), max(rows) + 1)
    columns = range(min(map(min, rows.values())), max(map(max, rows.values())) + 1)
    if len(lines) * len(columns) > MAX_CELLS:
        raise LimitError(f"a sheet may span {MAX_CELLS:,} cells")
    texts = ("\t".join(rows.get(line, {}).get(column, "") for column in columns) for line in lines)
    return "\n" * (lines[0] - 1) + "\n".join(texts)


def _find(rows: Rows, pattern: str) -> Iterator[tuple[int, int]]:
    matches = re.compile(pattern).match
    return ((row, column) for row, texts in rows.items() for column, text in texts.items() if matches(text))


def _sheets(data: bytes, computed: bool) -> dict[str, Rows]:
    import openpyxl

    try:
        members = zipfile.ZipFile(io.BytesIO(data)).infolist()
        if sum(member.file_size for member in members) > MAX_EXPANDED_BYTES:
            raise LimitError(f"once expanded, it is past the limit of {MAX_EXPANDED_BYTES >> 20} MB")
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions that it skips
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=computed)
            return {sheet.title: _rows(sheet) for sheet in book.worksheets}
    except LimitError:
        raise
    except Exception as error:  # a damaged workbook fails in zipfile, the XML parser or openpyxl
        raise InputError(f"cannot read it as an .xlsx workbook: {quoted(error, 100)}") from None


def _rows(sheet: Any) -> Rows:
    """A sheet stores no empty cell, so a grid's empty edges show only by borders or by the range in use."""
    top, left, bottom, right = sheet.min_row, sheet.min_column, sheet.max_row or 0, sheet.max_column or 0
    sheet.reset_dimensions()  # some programs write too small a range
    rows: Rows = {}
    boxed = False
    for number, row in enumerate(sheet.iter_rows(), 1):
        if number > MAX_ROWS:
            raise LimitError(f"a sheet may have {MAX_ROWS:,} rows")
        for cell in row:
            if cell.value is not None or _is_boxed(cell):
                rows.setdefault(number, {})[cell.column] = _cell_text(cell)
                boxed = boxed or cell.value is None
    if rows and not boxed and bottom - top == right - left > 0:
        rows.setdefault(top, {}).setdefault(left, "")
        rows.setdefault(bottom, {}).setdefault(right, "")
    return rows


def _is_boxed(cell: Any) -> bool:
    border = cell.border
    return bool(border and border.left and border.left.style and border.right and border.right.style)


def _cell_text(cell: Any) -> str:
    if not isinstance(cell.value, float):
        return "" if cell.value is None else " ".join(str(cell.value).split())
    if "?/" in cell.number_format:  # shown as a fraction
        return str(Fraction(cell.value).limit_denominator(10**6))
    text = f"{cell.value:.15g}"
    return text + "e0" if text[-4:-3] == "." else text  # or 1.125 might be taken for 1125


def cell_values(numbers: NDArray[Any], problem: Problem) -> Iterator[list[int | float | str]]:
    """Rows for a sheet. A number that a spreadsheet would round is text."""
    for row, texts in zip(numbers.tolist(), cell_texts(numbers, problem), strict=True):
        yield [_cell_value(number, text) for number, text in zip(row, texts, strict=True)]


def _cell_value(number: int | Fraction, text: str) -> int | float | str:
    if "/" in text or abs(number.numerator) >= _EXACT or Fraction(f"{float(number):.15g}") != number:
        return text
    return int(number) if number.denominator == 1 else float(number)


def write_rows(rows: Iterable[list[Any]], stream: BinaryIO, marked: NDArray[Any] | None = None) -> None:
    """A workbook of these rows, with the marked cells in bold. It is saved however the rows end."""
    import openpyxl
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.styles import Font

    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("cpmagic")
    try:
        for number, row in enumerate(rows):
            if number == MAX_ROWS:
                raise LimitError(f"a sheet holds {MAX_ROWS:,} squares at most; write .csv, or give `limit`")
            for column in () if marked is None else marked[number].nonzero()[0]:
                row[column] = WriteOnlyCell(sheet, row[column])
                row[column].font = Font(bold=True)
            sheet.append(row)
    finally:
        book.save(whole := io.BytesIO())  # a zip file's writer seeks, which not every stream can
        stream.write(whole.getvalue())
