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

MAX_ORDER = 128  # a list has a square in each row, and a sheet has 16,384 columns
MAX_ROWS = 2**20  # of a sheet
MAX_CELLS = 30_000_000

_EXACT = 10**15  # a spreadsheet keeps 15 digits


def sheet_text(data: bytes) -> str:
    """The one sheet that holds numbers, as a line for each row with tabs between its cells."""
    import openpyxl

    try:
        if (
            sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(data)).infolist())
            > 4 * MAX_FILE_BYTES
        ):
            raise LimitError(f"once expanded, it is past the limit of {4 * MAX_FILE_BYTES >> 20} MB")
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions that it skips
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            texts = {sheet.title: _sheet_text(sheet) for sheet in book.worksheets}
    except LimitError:
        raise
    except Exception as error:  # a damaged workbook fails in zipfile, the XML parser or openpyxl
        raise InputError(f"cannot read it as an .xlsx workbook: {quoted(error, 100)}") from None
    names = [name for name, text in texts.items() if re.search(r"(?m)(^|\t)-?[\d./]+(\t|$)", text)]
    if len(names) > 1:
        first, second = map(quoted, names[:2])
        raise InputError(f"the sheets {first} and {second} both hold numbers; save the puzzle's on its own")
    return texts[names[0]] if names else next(iter(texts.values()), "")


def _sheet_text(sheet: Any) -> str:
    """A cell counts if it has a value or a border, so that a ruled grid keeps its empty rows and columns."""
    sheet.reset_dimensions()  # some programs write them wrongly
    rows: list[dict[int, str]] = []
    for row in sheet.iter_rows():
        rows.append(
            {i: _cell_text(cell) for i, cell in enumerate(row) if cell.value is not None or _is_boxed(cell)}
        )
        if len(rows) > MAX_ROWS:
            raise LimitError(f"a sheet may have {MAX_ROWS:,} rows")
    used = [number for number, row in enumerate(rows) if row]
    if not used:
        return ""
    columns = range(min(min(rows[i]) for i in used), max(max(rows[i]) for i in used) + 1)
    if len(columns) * (used[-1] - used[0]) > MAX_CELLS:
        raise LimitError(f"a sheet may span {MAX_CELLS:,} cells")
    lines = ("\t".join(row.get(i, "") for i in columns) for row in rows[used[0] : used[-1] + 1])
    return "\n" * used[0] + "\n".join(lines)


def _is_boxed(cell: Any) -> bool:
    border = cell.border
    return bool(border and border.left and border.left.style and border.right and border.right.style)


def _cell_text(cell: Any) -> str:
    if not isinstance(cell.value, float):
        return "" if cell.value is None else " ".join(str(cell.value).split())
    if "?/" in cell.number_format:  # shown as a fraction
        return str(Fraction(cell.value).limit_denominator(10**6))
    text = f"{cell.value:.15g}"
    return text + "0" if text[-4:-3] == "." else text  # 1.1250 cannot be mistaken for a thousand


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
