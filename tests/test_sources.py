"""Files that are not plain text: workbooks, compressed and exported files, and those that are not read."""

import datetime
import gzip
import io
import zipfile
from fractions import Fraction

import openpyxl
import pytest
from openpyxl.styles import Border, Side

import cpmagic
from cpmagic import InputError, Problem, load

PUZZLE = Problem(3, givens={(0, 0): 8, (1, 1): 5})


def workbook(path, cells, boxed=None, **sheets):
    book = openpyxl.Workbook()
    for sheet, values in [
        (book.active, cells),
        *((book.create_sheet(name), rest) for name, rest in sheets.items()),
    ]:
        for place, value in values.items():
            sheet[place] = value
    for row in book.active[boxed] if boxed else ():
        for cell in row:
            cell.border = Border(*[Side("thin")] * 4)
    book.save(path / "book.xlsx")
    return path / "book.xlsx"


def test_a_ruled_grid_keeps_its_empty_edges(tmp_path):
    assert load(workbook(tmp_path, {"C4": 8, "D5": 5}, boxed="C4:E6", notes={"A1": "Have fun"})) == PUZZLE


def test_a_sheet_that_a_program_filled_row_by_row(tmp_path):
    book = openpyxl.Workbook()
    for row in ([8, None, None], [None, 5, None], [None, None, None]):
        book.active.append(row)
    book.save(tmp_path / "book.xlsx")
    assert load(tmp_path / "book.xlsx") == PUZZLE


@pytest.mark.parametrize("title", ["A1", "B1", "B3"])
def test_a_sheet_with_a_title_and_totals(tmp_path, title):
    totals = dict.fromkeys(["E4", "E5", "E6", "B7", "C7", "D7"], 15)
    assert load(workbook(tmp_path, {title: "Lo Shu", "B4": 8.0, "C5": "5"} | totals)) == PUZZLE


def test_a_sheet_of_decimals_and_fractions(tmp_path):
    book = openpyxl.load_workbook(
        path := workbook(tmp_path, {"A1": 0.1 + 0.2, "B2": 1.125, "C3": 5 / 12, "A3": 2})
    )
    book.active["C3"].number_format = "# ??/??"
    book.save(path)
    assert list(load(path).givens.values()) == [Fraction(3, 10), Fraction(9, 8), 2, Fraction(5, 12)]


@pytest.mark.parametrize(
    ("cells", "sheets", "message"),
    [
        ({"A1": 8, "C3": 2}, {"answer": {"A1": 8}}, '"Sheet" and "answer"'),
        ({"A1": 8, "B2": datetime.date(2020, 1, 2), "C3": 2}, {}, 'line 2, column 2: "2020-01-02'),
        ({"A1": 8, "B2": "=A1-3", "C3": 2}, {}, "row 2, column 2 is a formula"),
        ({"A1": 8, "B2": 5}, {}, "only order 2"),
        ({"A1": 8, "C2": 5}, {}, "2 rows of 3 cells"),
        ({"B1": 16, "A3": 9, "C4": 14}, {}, "a column is missing"),
        ({}, {}, "holds no grid"),
    ],
)
def test_doubtful_workbooks(tmp_path, cells, sheets, message):
    with pytest.raises(InputError, match=message):
        load(workbook(tmp_path, cells, **sheets))


def test_a_compressed_grid(tmp_path):
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(b"8,,\n,5,\n,,"))
    assert load(tmp_path / "a.csv.gz") == PUZZLE


@pytest.mark.parametrize("name", ["a.cnf", "a.cnf.xz", "a.opb", "a.mzn"])
def test_an_exported_file_is_its_problem(tmp_path, name):
    problem = PUZZLE.replace(where=["r1c2 < r2c1"], kinds=["associative"])
    cpmagic.export(problem, tmp_path / name)
    assert load(tmp_path / name) == problem
    changed = problem.replace(givens={**problem.givens, (2, 2): 2}, where=[*problem.where, "r1c3 != 4"])
    assert load(tmp_path / name, givens={(2, 2): 2}, where=["r1c3 != 4"]) == changed


def test_nearest_takes_the_grid_as_its_target(tmp_path):
    (tmp_path / "a.txt").write_text("6 1 90\n7 0 3\n2 9 5")
    assert load(tmp_path / "a.txt", nearest=True) == Problem(3, nearest=[[6, 1, 90], [7, 0, 3], [2, 9, 5]])
    with pytest.raises(InputError, match="needs a filled grid"):
        load(3, nearest=True)


def zipped(name, text=""):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr(name, text)
    return data.getvalue()


@pytest.mark.parametrize(
    ("data", "seems"),
    [
        (b"<table>\n<tr><td>8</td><td>1</td></tr>\n</table>", "HTML"),
        (b'<?xml version="1.0"?>\n<grid><row>8 1 6</row></grid>', "XML"),
        (b"{| class=wikitable\n| 8 || 1\n|-\n| 3 || 5\n|}", "a wiki table"),
        (b"grid:\n  - [8, 1, 6]\n  - [3, 5, 7]\n  - [4, 9, 2]", "YAML"),
        (b"{\\rtf1\\ansi 8 1 6\\par}", "rich text"),
        (b"%PDF-1.4\n1 0 obj", "a PDF"),
        (b"\x89PNG\r\n\x1a\n", "a picture"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "an old or encrypted Office file"),
        (zipped("mimetype", "application/vnd.oasis.opendocument.spreadsheet"), "an OpenDocument"),
        (zipped("word/document.xml"), "a Word document"),
        (zipped("puzzle.csv"), "a zip archive"),
        (b"c other\np cnf 3 1\n1 2 0\n", "another program's formula"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_files_are_named(tmp_path, data, seems):
    (tmp_path / "file").write_bytes(data)
    with pytest.raises(InputError, match=f"seems to be {seems}"):
        load(tmp_path / "file")
