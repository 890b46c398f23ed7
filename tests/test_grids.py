"""Grids as people type, paste and save them."""

import csv
import io
import json
import random
import re
import shlex
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cpmagic import InputError, LimitError, Problem, load
from cpmagic.formats.grid import read_grid
from cpmagic.formats.text import read_text
from cpmagic.numbers import Notation

INPUTS = Path(__file__).parent / "data" / "inputs"
with (INPUTS / "expected.tsv").open(encoding="utf-8") as table:
    EXPECTED = list(csv.reader(table, delimiter="\t", quoting=csv.QUOTE_NONE))[1:]

# What the messages that expected.tsv describes in words must hold.
MESSAGES = {
    "ragged.txt": "line 3 has 3 cells, not 4",
    "typo.txt": 'line 2, column 2: "1O"',
    "nothing.txt": "the file holds no grid",
    "used-twice.txt": "(?s)row 1, column 2.*row 3, column 3",
    "impossible.txt": r"row \d, column \d = ",
}

PUZZLE = [[8, None, 6], [None, None, None], [None, 9, 2]]
DOTS = "8 . 6\n. . .\n. 9 2\n"
CSV = "8,,6\n,,\n,9,2\n"

FORMS = {
    "empty brackets": "8 ( ) 6\n( ) (  ) ( )\n( ) 9 2\n",
    "marks": "8 _ 6\n? * x\n- 9 2",
    "long marks": " 8 __  6\n__ __ __\n--  9  2",
    "spaced commas": "8, ., 6\n., ., .\n., 9, 2",
    "comma and tab": "8,\t.,\t6\n.,\t.,\t.\n.,\t9,\t2",
    "trailing commas": "8,,6,\n,,,\n,9,2,\n",
    "commas and semicolons": "8,.,6;\n.,.,.;\n.,9,2;",
    "trailing semicolons": "8 . 6;\n. . .;\n. 9 2;",
    "tab indent": "\t8 . 6\n\t. . .\n\t. 9 2",
    "tabs and spaces": "8\t. 6\n.  .\t.\n.\t\t9\t2",
    "trailing tabs": "8 . 6\t\n. . .\t\n. 9 2\t",
    "quoted": '"8","","6"\n"","",""\n"","9","2"',
    "decimal commas": "8,0;;6,0\n;;\n;9,0;2,0",
    "three decimals": "8.000,,6.000\n,,\n,9.000,2.000",
    "savetxt": "8.000000000000000000e+00 nan 6.0e+00\nnan nan nan\nnan 9.0e+00 2.0e+00",
    "comments": "# 1 2 3\n8 . 6 # top row\n// 4 5 6\n. . .\n% 7 8 9\n. 9 2",
    "captions": "Puzzle 3 - 1514\n=====\n" + DOTS + "\nSum: 15\nPage 1 of 2",
    "bracketed title": "Lo Shu ([1])\n" + DOTS,
    "order first": "3\n" + DOTS,
    "size first": "3 x 3\n" + DOTS,
    "title and margins": "Lo Shu,,\n,,\n" + CSV,
    "empty rows below": CSV + ",,\n,,\n",
    "separator hint": "sep=;\n" + CSV.replace(",", ";"),
    "left margin": ",8,,6\n,,,\n,,9,2",
    "row labels": "Row 1: 8 . 6\nRow 2: . . .\nRow 3: . 9 2",
    "letter labels": "  A B C\na 8 . 6\nb . . .\nc . 9 2",
    "pandas": ",0,1,2\n0,8.0,,6.0\n1,,,\n2,,9.0,2.0",
    "pandas header": "0,1,2\n" + CSV,
    "pandas names": ",a,b,c\n0,8.0,,6.0\n1,,,\n2,,9.0,2.0",
    "pandas printed": "     0    1    2\n0  8.0  NaN  6.0\n1  NaN  NaN  NaN\n2  NaN  9.0  2.0",
    "R csv": '"","V1","V2","V3"\n"1",8,NA,6\n"2",NA,NA,NA\n"3",NA,9,2',
    "R printed": "     [,1] [,2] [,3]\n[1,]    8   NA    6\n[2,]   NA   NA   NA\n[3,]   NA    9    2",
    "markdown": "| 8 |   | 6 |\n|---|---|---|\n|   |   |   |\n|   | **9** | 2 |",
    "markdown header": "| A | B | C |\n|:-:|:-:|:-:|\n| 8 | | 6 |\n| | | |\n| | 9 | 2 |",
    "markdown short rule": "| A | B | C |\n|-|-|-|\n| 8 | | 6 |\n| | | |\n| | 9 | 2 |",
    "markdown empty header": "| | | |\n| --- | --- | --- |\n| 8 | | 6 |\n| | | |\n| | 9 | 2 |",
    "markdown index": "|   | 0 | 1 | 2 |\n|--:|--:|--:|--:|\n| 0 | 8 | | 6 |\n| 1 | | | |\n| 2 | | 9 | 2 |",
    "fenced": "```\n" + DOTS + "```",
    "inner bars": "8 |   | 6\n--+---+--\n  |   |  \n--+---+--\n  | 9 | 2",
    "side bars": "| 8 . 6 |\n| . . . |\n| . 9 2 |",
    "box": "┌───┬───┬───┐\n│ \x1b[1;4m8\x1b[0m │   │ 6 │\n├───┼───┼───┤\n│   │   │   │\n│   │ 9 │ 2 │\n└───┴───┴───┘",
    "cell brackets": "[8] [ ] [6]\n[ ] [ ] [ ]\n[ ] [9] [2]",
    "row brackets": "[8, ., 6],\n[., ., .],\n[., 9, 2]",
    "row brackets on a line": "[8, ., 6], [., ., .], [., 9, 2]",
    "tuples": "(8, None, 6)\n(None, None, None)\n(None, 9, 2)",
    "python": f"grid = {PUZZLE}",
    "json": json.dumps(PUZZLE, indent=2),
    "solve --json": json.dumps({"status": "found", "square": PUZZLE, "conflict": [], "seconds": 0.1}),
    "numpy": repr(np.array(PUZZLE, np.float32)),
    "numpy wrapped": "[[ 8. nan\n   6.]\n [nan nan\n  nan]\n [nan  9.\n   2.]]",
    "numpy scalars": "[[np.int64(8), None, 6], [None, None, None], [None, 9, np.int64(2)]]",
    "mathematica": "{{8, _, 6}, {_, _, _}, {_, 9, 2}}",
    "matlab": "A = [8 NaN 6; NaN NaN NaN; NaN 9 2];",
    "matlab lines": "A = [8 NaN 6;\n NaN NaN NaN;\n NaN 9 2];",
    "slashes": "8 . 6 / . . . / . 9 2",
    "one line": "8,,6,,,,,9,2",
    "latex": "\\begin{tabular}{|c|c|c|}\\hline\n$8$ & & 6 \\\\ \\hline\n & & \\\\\n & 9 & 2 \\\\\n\\end{tabular}",
    "arabic": "\u200f٨،؟،٦\n؟،؟،؟\n؟،٩،٢",
    "devanagari": "८ . ६\n. . .\n. ९ २",
    "header with trailing commas": "1,2,3,\n8,,6,\n,,,\n,9,2,",
    "labels with a dot": ". 1 2 3\n1 8 . 6\n2 . . .\n3 . 9 2",
    "labels in words": "Row,One,Two,Three\nTop,8,,6\nMiddle,,,\nBottom,,9,2",
    "header without a corner": "V1 V2 V3\nr1 8 . 6\nr2 . . .\nr3 . 9 2",
    "blanks in words": "8,blank,6\nblank,blank,blank\nempty,9,2",
    "empty row above a title": ",,\nLo Shu,,\n" + CSV,
    "offset": ",,,\n,8,?,6\n,?,?,?\n,?,9,2",
    "any key": '{"n": 3, "note": "#1 of a//b", "x": [[8, null, 6], [null, null, null], [null, 9, 2]]}\n----------',
    "minizinc": "x = [| 8, _, 6 | _, _, _ | _, 9, 2 |];",
    "latex left": r"\[M = \left[\begin{array}{ccc}8 & \square & \mathbf{6} \\ & & \\[2pt] & 9 & 2\end{array}\right]\]",
    "latex document": "\\documentclass[a4]{article}\n\\begin{document}\n$\\left(\\begin{matrix}\n8 & ? & 6 \\\\\n"
    "? & ? & ? \\\\\n? & 9 & 2\n\\end{matrix}\\right)$\n\\end{document}",
    "tight slashes": "8 . 6/. . ./. 9 2",
    "wide spaces": "８\u3000□\u3000６\n□\u3000□\u3000□\n□\u3000９\u3000２",
}

REFUSED = {
    "8 1 6\n3 5 7": "2 rows of 3 cells",
    "8 1 6\n3 5 7\n4 9 2\n15 15 14": "4 rows of 3 cells",
    "8 1\n3 5 7\n4 9 2": "line 1 has 2 cells, not 3",
    "8   6\n3 5 7\n4 9 2": "mark each blank",
    "| 8 | 1 | 6 |\n| 3 | 5 |\n| 4 | 9 | 2 |": "line 2 has 2 cells, not 3",
    "8B 1 6\n3 5 7\n4 9 2": 'line 1, column 1: "8B"',
    "8B,,\n3,5,\n4,9,": 'line 1, column 1: "8B"',
    "aa bb 6\n3 5 7\n4 9 2": 'line 1, column 1: "aa"',
    "8 1 6\n3 5 7\n4 gg ZZ": 'line 3, column 2: "gg"',
    "8 1 6\n3 5/0 7\n4 9 2": '"5/0"',
    "8 1 6\n3 5² 7\n4 9 2": "line 2, column 2",
    "8 1 6\n(3) 5 (7)\n4 9 2": r'"\(3\)"',
    "#REF!,1,6\n3,5,7\n4,9,2": "#REF!",
    "8;1;6\n3;1.000;7\n4;9;2": "decimal mark or a thousands separator",
    "8 1 6\n3 1e30 7\n4 9 2": "past the limit",
    ",,\n8,1,6\n3,5,7\n,,": "unclear which empty rows",
    ",1,6,\n,5,7,\n,9,2,": "unclear which empty columns",
    "[[8, 1, 6], [3, 5, 7], [4, 9": "closing bracket",
    "[[8,1,6],[3,5,7],[4,9,2]]\n[[6,1,8],[7,5,3],[2,9,4]]": "another grid",
    '{"square": null, "conflict": [[1, 1, 1], [1, 2, 2], [1, 3, 3]]}': "no list of rows",
    '{"grid": [[1]], "givens": [[1, 1, 1]]}': "put givens in an option",
    '{"puzzle": [[0]], "solution": [[1]]}': '"puzzle" and "solution"',
    '{"clues": [[1, 1, 8], [2, 2, 5], [3, 3, 2]]}': "either three clues or",
    "1,,,\n,16,,\n,,7,": "either a row is missing",
    "1,,,\n,,,\n,,7,\ntbd,,,": "either a row is missing",
    "1,,,\n\n,,7,\n,2,,": "either a row is missing",
    "1,,,\n,,,\n,,7,\nfoo,2,bar,baz": 'line 4, column 1: "foo"',
    "1,,,\n,,,\n,,7,\nfoo,2,bar": "either a row is missing",
    "foo,bar,baz,qux\n1,,,\n,,,\n,,7,": "3 rows of 4 cells|foo",
    "4x4 puzzle,,,\n1,,,\n,6,,\n,,7,": "gives order 4, but the grid reads as order 3",
    "Order 4\n8 . .\n. 5 .\n. . .": "gives order 4",
    "4\n8 . .\n. 5 .\n. . .": "gives order 4",
    '{"n": 4, "grid": [[8, 0, 0], [0, 5, 0], [0, 0, 0]]}': "gives order 4",
    "Lo Shu,,,\n,,,\n,8,,6\n,,,\n,,9,2": "a margin or blanks",
    "1514,,\n" + CSV: "if line 1 is a title",
    "16\t3\t\t13\n\t\t\t\n9\t\t7\t12\n\t1 5\t14\t": 'line 4, column 2: "1 5"',
    "16,3,,13\n,,,\n9,,7,12\n,1 5,14,": 'line 4, column 2: "1 5"',
    "8,,6\n,,\n,9O2,": '"9O2"',
    "8,,6\n3,,7": "2 rows of 3 cells",
    "hello": "holds no grid",
}


def cells_of(text):
    grid = read_grid(text)
    numbers = grid.values.astype(object) * Fraction(1, grid.scale)
    found = np.where(grid.filled, numbers, None).tolist()
    for letter, places in grid.letters.items():
        for row, column in places:
            found[row][column] = letter
    return found


@pytest.mark.parametrize(("name", "options", "code", "outcome"), EXPECTED, ids=[row[0] for row in EXPECTED])
def test_sample_inputs(cli, name, options, code, outcome):
    done = cli("solve", INPUTS / name, *shlex.split(options))
    assert done.returncode == int(code)
    if code == "0":
        assert " / ".join(" ".join(line.split()) for line in done.stdout.splitlines()) == outcome
    else:
        assert re.search(MESSAGES[name], done.stdout + done.stderr)


@pytest.mark.parametrize("form", FORMS)
def test_forms(form):
    assert cells_of(FORMS[form]) == PUZZLE


@pytest.mark.parametrize("text", REFUSED)
def test_what_is_wrong_or_ambiguous_is_named(text):
    with pytest.raises(InputError, match=REFUSED[text]):
        read_grid(text)


@pytest.mark.parametrize("text", ['"1,250",7\n-3,"12,000"', "1 250;7\n−3;12\u202f000", "1'250 +7\n–3 12'000"])
def test_thousands(text):
    assert cells_of(text) == [[1250, 7], [-3, 12000]]


@pytest.mark.parametrize(
    "text",
    [
        "3/2 . 1/4\n. -5/2 .\n2 . .",
        "1.5,,0.25\n,-2.5,\n2,,",
        "1,5;;0,25\n;-2,5;\n2;;",
        "1,5 . 0,25\n. -2,5 .\n2 . .",
        '"1,5",,"0,25"\n,"-2,5",\n2,,',
        "1.500 . 0.250\n. -2.500 .\n2.000 . .",
        "1½ . ¼\n. −2½ .\n2 . .",
        "1 1/2,,1/4\n,-2 1/2,\n2,,",
        "1 1/2  .  1/4\n.  -2 1/2  .\n2  .  .",
        "3/2 . 1/4 / . -5/2 . / 2 . .",
        "3/2 . 1/4 . -5/2 . 2 . .",
        r"1\frac12 & & \dfrac{1}{4} \\ & -\frac{5}{2} & \\ 2 & &",
        '[["3/2", null, 0.25], [null, -2.5000000000000004, null], [2, null, null]]',
        "[[Fraction(3, 2), None, Fraction(1, 4)], [None, Fraction(-5, 2), None], [2, None, None]]",
    ],
)
def test_fractions_and_decimals(text):
    assert cells_of(text) == [[1.5, None, 0.25], [None, -2.5, None], [2, None, None]]


@pytest.mark.parametrize(
    ("clue", "spelled"),
    [
        ("1.50", "2.50"),
        ("1,5", "2,5"),
        ("3/2", "5/2"),
        ("1½", "2 1/2"),
        (str(1 / 3), "5/2"),
        (str(0.1 + 0.2), "2.5"),
    ],
)
def test_the_notation_is_kept(tmp_path, clue, spelled):
    (path := tmp_path / "grid.txt").write_text(f"{clue};;\n;;\n;;", encoding="utf-8")
    assert load(path).spell(Fraction(5, 2)) == spelled


@pytest.mark.parametrize(
    "text", ["a b c\nd 5 7\ne 9 2", "a 1 6\nb 5 7\nc d e", "p q r\ns t u\nv w 5", "A,1,6\nB,5,7\nC,9,α"]
)
def test_letters_are_cells_where_the_square_needs_them(text):
    written = [
        [int(cell) if cell.isdigit() else cell for cell in re.split("[ ,]", row)] for row in text.split("\n")
    ]
    assert cells_of(text) == written


def test_a_rounded_fraction_is_that_fraction():
    grid = read_grid(f"{1 / 3},0.416666666666667\n{-22 / 7},")
    assert (grid.scale, grid.values.ravel()[:3].tolist()) == (84, [28, 35, -264])


def test_a_letter_twice_is_one_unknown_but_x_is_a_blank(tmp_path):
    (path := tmp_path / "grid.txt").write_text("a x x\n. a .\nb . 0")
    problem = load(path)
    assert problem.unknowns == {"a": ((0, 0), (1, 1)), "b": ((2, 0),)} and dict(problem.givens) == {(2, 2): 0}


@pytest.mark.parametrize(
    "text",
    [
        "8 . 6 15\n. . . 15\n. 9 2 15\n15 15 15 15",
        "8 . 6 15\n. . . 15\n. 9 2 15\n15 15 15",
        "8 . 6 15\n. . . 15\n. 9 2 15\n15 15 15 15 15",
        "8 . 6 = 15\n. . . = 15\n. 9 2 → 15",
        "8 . 6 | 15\n. . . | 15\n. 9 2 | 15\n------+---\n15 15 15",
        "8 . 6\n. . .\n. 9 2\n15 15 15",
        "15 15 15 15\n15 8 . 6\n15 . . .\n15 . 9 2",
        "8 . 6 15\n. . . ?\n. 9 2 15\n15 15 15 15",
        "8 . 6\n. . .\n. 9 2\nTotals: 15 15 15",
        "8,,6,15\n,,,15\n,9,2,15\n15,15,15,",
        "8,,6,,15\n,,,,15\n,9,2,,15\n,,,,\n15,15,15,,15",
        ",A,B,C,Total\n1,8,,6,15\n2,,,,15\n3,,9,2,15\nTotal,15,15,15,",
        "A,B,C,Sum\n8,,6,15\n,,,15\n,9,2,15",
        "| | | | |\n|-|-|-|-|\n|8| |6|15|\n| | | |15|\n| |9|2|15|\n|15|15|15| |",
    ],
)
def test_totals_give_the_sum_and_are_not_cells(text):
    assert (cells_of(text), read_grid(text).totals) == (PUZZLE, {15})


@pytest.mark.parametrize(
    "text",
    [
        "12,12,12,\n,,,\n,,,\n,,,",
        "5 5 5 5\n5 5 5 5\n5 5 5 5\n5 5 5 5",
        "16 3 2 0\n5 10 11 0\n9 6 7 0\n0 0 0 0",
        "8 1 6 5\n3 5 7 5\n4 9 2 5\n5 5 5 5",
        "16 -1 -1 -1\n-1 10 -1 -1\n-1 -1 7 -1\n-1 -1 -1 -1",
    ],
)
def test_equal_cells_at_the_edge_are_not_totals(text):
    assert len(cells_of(text)) == 4


@pytest.mark.parametrize("mark", ["-1", "#", "o", "n.d.", "99"])
def test_a_mark_of_ones_own(tmp_path, mark):
    (path := tmp_path / "grid.txt").write_text("8 . 0\n. . .\n. -12 2".replace(".", mark))
    assert dict(load(path, blank=mark).givens) == {(0, 0): 8, (0, 2): 0, (2, 1): -12, (2, 2): 2}


def test_three_digit_cells_are_not_thousands():
    assert (
        cells_of("| 101 202 |\n| 303 404 |") == cells_of("101\t\t202\n303\t404") == [[101, 202], [303, 404]]
    )


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *(("Dürer\n" + DOTS, name) for name in ("utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252")),
        *((DOTS, name) for name in ("utf-16-le", "utf-16-be")),
        *((DOTS.replace(old, new), "cp1252") for old, new in (" \xa0", ".–", ".·")),
        ("三阶幻方\n" + DOTS.replace(" ", "，").replace(".", "？"), "gbk"),
        ("魔方陣のパズルです\n" + DOTS, "shift_jis"),
        ("Магический квадрат\n" + DOTS, "cp1251"),
    ],
)
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends(tmp_path, text, encoding, ending):
    (tmp_path / "grid").write_bytes(text.replace("\n", ending).encode(encoding))
    assert read_text(tmp_path / "grid") == text


def test_a_late_sign_decides_the_encoding(tmp_path):
    (tmp_path / "long").write_text(text := "1 2 3\n" * 50_000 + "−3", encoding="utf-8")
    assert read_text(tmp_path / "long") == text


LAYOUTS = [
    ("", " ", "", "."),
    ("", ",", "", ""),
    ("", "\t", "", ""),
    ("| ", " | ", " |", ""),
    ("[", ", ", "],", "null"),
]


@given(st.data(), st.integers(2, 6), st.sampled_from(LAYOUTS))
def test_any_grid_reads_back(data, order, layout):
    numbers = st.none() | st.integers(-30, 30) | st.integers(-(10**17), 10**17)
    cells = data.draw(st.lists(numbers, min_size=order**2, max_size=order**2).filter(any))
    grid = np.array(cells, object).reshape(order, order).tolist()
    left, separator, right, blank = layout
    rows = (left + separator.join(blank if v is None else str(v) for v in row) + right for row in grid)
    assert cells_of("\n".join(rows)) == grid


def test_random_puzzles_in_any_dress_are_read_or_refused_but_never_misread():
    rng, read = random.Random(0), 0
    notations = [Notation(), Notation(mixed=True), Notation(1), Notation(2, ",")]
    for _ in range(600):
        order, scale, notation = rng.randint(3, 5), rng.choice([1, 1, 4, 10]), rng.choice(notations)
        numbers = [Fraction(number, scale) for number in rng.sample(range(1, rng.choice([26, 99])), order**2)]
        share = rng.choice([0.2, 0.5, 1])
        grid = np.array([n if rng.random() < share else None for n in numbers]).reshape(order, order).tolist()
        left, separator, right, blank = rng.choice([*LAYOUTS, ("", ";", "", ""), ("", "  ", "", "?")])
        spell = notation.spell if scale > 1 and notation.point not in separator else str
        rows = [[blank if number is None else spell(number) for number in row] for row in grid]
        if rng.random() < 0.3:
            rows = [[*row, "100"] for row in rows] + [["100"] * (order + 1)]
        elif rng.random() < 0.3:
            rows = [[blank, *"ABCDE"[:order]]] + [[str(i), *row] for i, row in enumerate(rows, 1)]
        text = rng.choice(["", "Puzzle of the day\n"]) + "\n".join(
            left + separator.join(row) + right for row in rows
        )
        with suppress(InputError):
            assert cells_of(text) == grid, text
            read += 1
    assert read > 580


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("suffix", ["", ".0"])
def test_long_rows_read_as_short_ones_do(layout, suffix):
    rng = np.random.default_rng(1)
    grid = np.where(rng.random((150, 150)) < 0.7, rng.integers(-(10**6), 10**6, (150, 150)), None)
    grid[3], grid[4] = 1234567, [2**53 + 1, None] * 75  # a full row, and one that floats would round
    left, separator, right, blank = layout
    rows = [
        left + separator.join(blank if v is None else f"{v}{suffix}" for v in row) + right for row in grid
    ]
    assert cells_of("\n".join(rows)) == grid.tolist()
    rows[100] = rows[100].replace("7", "Z", 1)
    with pytest.raises(InputError, match="line 101, column"):
        read_grid("\n".join(rows))


@given(st.text(alphabet='0123456789 ,;.|\t\n\n[]()-x#"é', max_size=60))
def test_any_text_is_a_square_or_one_clear_line(text):
    try:
        rows = cells_of(text)
    except InputError as error:
        assert str(error).isprintable()
    else:
        assert rows and len(rows) == len(rows[0])


@pytest.mark.parametrize("text", ["1\n" * 30_000, "1 " * 100_000, "[" + "[1]," * 30_000 + "]"], ids=len)
def test_limits(text):
    with pytest.raises(LimitError):
        read_grid(text)


def test_zero_is_a_blank_unless_it_is_one_of_the_numbers(tmp_path):
    (path := tmp_path / "grid.txt").write_text("0 1\n2 3")
    assert (0, 0) not in load(path).givens
    assert (0, 0) not in load(path, numbers="any").givens
    assert (0, 0) not in load(path, numbers="0..3", blank=0).givens
    assert load(path, numbers="0..3").givens[0, 0] == 0


@pytest.mark.parametrize("text", ["0 1\n. 3", "00,1\n,3", "[[0, 1], [null, 3]]"])
def test_zero_is_a_number_among_other_blanks(tmp_path, text):
    (path := tmp_path / "grid.txt").write_text(text)
    assert load(path).givens[0, 0] == 0


def test_options_override_the_file(tmp_path):
    (path := tmp_path / "grid.txt").write_text(DOTS.replace("8", "88"))
    problem = load(path, givens={(0, 0): 8, (1, 1): 5})
    assert dict(problem.givens) == {(0, 0): 8, (0, 2): 6, (1, 1): 5, (2, 1): 9, (2, 2): 2}


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("-3", "1 or more"),
        ("0", "1 or more"),
        ("2.5", "whole number"),
        ("durrer", "durer"),
        (".", "directory"),
    ],
)
def test_bad_sources(source, message):
    with pytest.raises(InputError, match=message):
        load(source)


def test_npy(tmp_path):
    np.save(path := tmp_path / "grid.npy", np.array(PUZZLE, float))
    assert len(load(path).givens) == 4
    for array in (np.ones((2, 3), int), np.array(PUZZLE), np.full((2, 2), 2**64 - 1)):
        np.save(path, array)
        with pytest.raises(InputError):
            load(path)


def test_a_damaged_workbook(tmp_path):
    (tmp_path / "book.xlsx").write_bytes(b"PK\x03\x04xl/" + bytes(range(256)))
    with pytest.raises(InputError, match="cannot read it as an"):
        load(tmp_path / "book.xlsx")


def test_csplib_from_standard_input(monkeypatch):
    monkeypatch.setattr(
        "sys.stdin",
        io.TextIOWrapper(io.BufferedReader(io.BytesIO((INPUTS / "repeated-clue.dat").read_bytes()))),
    )
    assert load("-") == load(INPUTS / "dots.txt")


@pytest.mark.parametrize(
    ("name", "text", "givens"),
    [
        ("a.dat", "3 0", {}),
        ("a.dat", "An instance\n3, 2\n\n1,1,8 # corner\n2\t2\t5\n", {(0, 0): 8, (1, 1): 5}),
        ("a.dat", "3 3\n1 1 8\n2 2 5\n3 3 2", {(0, 0): 8, (1, 1): 5, (2, 2): 2}),
        ("a.dat", "8 0 0\n0 0 0\n0 0 0", {(0, 0): 8}),
        ("a.txt", "3 3\n8 0 0\n0 0 0\n0 0 0", {(0, 0): 8}),
        ("a.txt", "3 1\n1 1 8", {(0, 0): 8}),
    ],
)
def test_instances_are_told_from_grids(tmp_path, name, text, givens):
    (tmp_path / name).write_text(text)
    assert load(tmp_path / name) == Problem(3, givens=givens)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.dat", "3 2\n1 1 8", "announces 2 clues, but 1"),
        ("a.dat", "3 2\n1 1 8\n2 2", "line 3 must be"),
        ("a.dat", "3 1\n1 1 B", "line 2 must be"),
        ("a.dat", "3 1\n0 1 8", "off the 3 × 3 grid"),
        ("a.dat", "3 2\n1 1 8\n1 1 4", "both 8 and 4"),
        ("a.dat", "99999 0", "past the limit"),
        ("a.txt", "3 3\n1 1 8\n2 2 5\n3 3 2", "either three clues or"),
    ],
)
def test_bad_instances(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        load(tmp_path / name)


@pytest.mark.parametrize(
    "text",
    ["8.6\n...\n.92", "8?6\n???\n?92", "8x6\nxxx\nx92", "8-6\n---\n-92", "Lo Shu\n\n 8_6\n ___\n _92\n"],
)
def test_rows_with_nothing_between_cells(text):
    assert cells_of(text) == PUZZLE


@given(st.data(), st.integers(2, 6), st.sampled_from(".?x_-*"))
def test_any_packed_grid_reads_back(data, order, blank):
    rows = st.lists(st.none() | st.integers(0, 9), min_size=order, max_size=order)
    grid = data.draw(st.lists(rows, min_size=order, max_size=order))
    assert cells_of("\n".join("".join(blank if v is None else str(v) for v in row) for row in grid)) == grid


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("2..\n.5..\n...", 1),
        ("...\n.5.", 2),
        ("8ab\nc5d\n...", 1),
        ("abc\ndef\n...", 1),
        ("16xxx\nxxxx\nxx10x\nxxx11", 1),
        ("8B 1 6\n3 5 7\n4 9 2\n15 15 15", 1),
    ],
)
def test_rows_are_never_taken_for_titles(text, line):
    with pytest.raises(InputError, match=f"line {line},"):
        read_grid(text)


def test_order_1_may_have_a_title():
    assert cells_of("The smallest square\n1\nPage 1 of 2") == [[1]]


@pytest.mark.parametrize("cell", ["9" * 100_000 + "x", "\U0010fffd" + "9" * 700], ids=["long", "not ASCII"])
def test_a_monstrous_cell_is_named(tmp_path, cell):
    (tmp_path / "grid.txt").write_text(f"8 1 6\n3 {cell} 7\n4 9 2\n", encoding="utf-8")
    with pytest.raises(InputError, match="line 2"):
        load(tmp_path / "grid.txt")
