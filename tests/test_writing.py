"""Writing squares."""

import io
import json
import re
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cpmagic import InputError, Problem, load
from cpmagic.formats.many import read_squares
from cpmagic.formats.squares import square_json, square_text
from cpmagic.formats.writing import LIST_FORMATS, write_square, write_squares
from cpmagic.search.checking import check_all
from cpmagic.support.files import check_destination

LO_SHU = np.array([[8, 1, 6], [3, 5, 7], [4, 9, 2]])


@pytest.mark.parametrize(
    "suffix", [".txt", ".csv", ".tsv", ".json", ".npy", ".dat", ".md", ".tex", ".csv.gz", ".npy.xz"]
)
@pytest.mark.parametrize(("order", "largest"), [(1, 9), (2, 9), (3, 99), (5, 10**15), (150, 10**6)])
def test_a_written_square_reads_back(tmp_path, suffix, order, largest):
    square = np.random.default_rng(order).integers(-largest, largest, (order, order))
    write_square(Problem(order), square, tmp_path / f"square{suffix}")
    (read,) = read_squares(tmp_path / f"square{suffix}")
    assert np.array_equal(read.batch.reshape(order, order), square)


@pytest.mark.parametrize("suffix", [".txt", ".csv", ".tsv", ".json", ".md", ".tex", ".xlsx"])
@pytest.mark.parametrize("clue", ["1.50", "1,5", "3/2", "1½"])
def test_fractions_read_back(tmp_path, suffix, clue):
    square = np.array([[12, -9, 16], [1, 8, 0], [2**40, 21, -3]], object) * Fraction(1, 8)
    write_square(Problem(3, givens={(0, 0): clue}), square, path := tmp_path / f"square{suffix}")
    assert load(path, numbers="any", blank="?").givens.rows() == square.tolist()


def test_fractions_are_written_as_the_clues_are():
    square = np.array([[3, 4], [-1, 5]], object) * Fraction(1, 2)
    assert square_text(square, Problem(2, givens={(0, 0): "1,5"}), "csv") == b'"1,5","2,0"\n"-0,5","2,5"\n'
    assert square_json(square, Problem(2, givens={(0, 0): "1½"})) == b'[["3/2",2],["-1/2","5/2"]]'


@pytest.mark.parametrize("name", ["x.toml", "x.ods", "x.html", "x.jpg", "x.csv.zst", "x.png.gz", "x.xls.gz"])
@pytest.mark.parametrize("command", ["solve", "list"])
def test_a_format_that_is_not_written_is_refused(cli, tmp_path, command, name):
    done = cli(command, 3, "-o", tmp_path / name)
    assert done.returncode == 2 and "cannot write" in done.stderr and not (tmp_path / name).exists()


@pytest.mark.parametrize(("suffix", "start"), [(".svg", b"<?xml"), (".png", b"\x89PNG"), (".pdf", b"%PDF")])
def test_pictures_are_the_same_each_time(tmp_path, suffix, start):
    for name in "ab":
        write_square(Problem(3, givens={(0, 0): 8}), LO_SHU, tmp_path / f"{name}{suffix}")
    data = (tmp_path / f"a{suffix}").read_bytes()
    assert data.startswith(start) and data == (tmp_path / f"b{suffix}").read_bytes()
    if suffix == ".svg":
        cells = re.findall(r"<text([^>]*)>(\d)<", data.decode())
        assert [(int(text), "700" in style.split("x=")[0]) for style, text in cells] == [
            (n, n == 8) for n in LO_SHU.flat
        ]


@pytest.mark.parametrize("format", LIST_FORMATS)
def test_a_stopped_list_is_a_valid_file(tmp_path, format):
    def batches():
        yield np.tile(LO_SHU.ravel(), (2, 1))
        raise KeyboardInterrupt

    # A file that is open for appending cannot be rewritten, like a redirected standard output.
    with (tmp_path / "list").open("ab") as stream, pytest.raises(KeyboardInterrupt):
        write_squares(batches(), Problem(3), stream, format)
    assert [result.magic for result in check_all(tmp_path / "list")] == [True, True]


@given(
    st.integers(1, 4),
    st.sampled_from([0, 1, -128, -(10**9), 10**15]),
    st.sampled_from([25, 255, 10**5, 10**10]),
)
def test_lists_are_what_python_would_write(order, low, span):
    problem = Problem(order, numbers=range(low, low + span + 1))
    squares = np.random.default_rng(span).integers(low, low + span + 1, (7, order, order))
    squares[0, 0, 0], squares[1, 0, 0] = low, low + span
    flat = squares.reshape(7, -1)

    def written(format):
        stream = io.BytesIO()
        write_squares([flat[:0], flat[:3], flat[:0], flat[3:]], problem, stream, format)
        return stream.getvalue()

    assert written("csv").decode() == "".join(",".join(map(str, row)) + "\n" for row in flat.tolist())
    assert [json.loads(line) for line in written("jsonl").splitlines()] == squares.tolist()
    grids = written("grid").decode().split("\n\n")
    assert [[list(map(int, row.split())) for row in grid.splitlines()] for grid in grids] == squares.tolist()
    assert np.array_equal(np.load(io.BytesIO(written("npy"))), squares)


@pytest.mark.parametrize(("numbers", "size"), [("1..9", 1), ("-4..4", 1), ("1..255", 1), ("-1..255", 2)])
def test_npy_is_as_narrow_as_the_numbers_allow(numbers, size):
    stream = io.BytesIO()
    write_squares([], Problem(3, numbers=numbers), stream, "npy")
    array = np.load(io.BytesIO(stream.getvalue()))
    assert (array.shape, array.itemsize) == ((0, 3, 3), size)


def test_text_is_aligned():
    assert square_text(np.array([[1, -20], [0, 4]])) == b"  1 -20\n  0   4\n"


def test_bad_destinations(tmp_path):
    check_destination(tmp_path / "new.txt")
    check_destination("/dev/null")
    for path, message in ((tmp_path, "is a folder"), (tmp_path / "no" / "new.txt", "does not exist")):
        with pytest.raises(InputError, match=message):
            check_destination(path)
    assert not list(tmp_path.iterdir())
