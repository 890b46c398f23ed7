"""Writing squares, and checking them."""

import io
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cpmagic import InputError, Problem
from cpmagic.formats.load import load_square
from cpmagic.formats.squares import square_text
from cpmagic.formats.writing import write_square, write_squares
from cpmagic.support.files import check_destination

DURER = "16 3 2 13\n5 10 11 8\n9 6 7 12\n4 15 14 1\n"


@pytest.mark.parametrize("suffix", [".txt", ".csv", ".tsv", ".json", ".npy", ".dat"])
@pytest.mark.parametrize(("order", "largest"), [(1, 9), (2, 9), (3, 99), (5, 10**15), (300, 10**6)])
def test_a_written_square_reads_back(tmp_path, suffix, order, largest):
    square = np.random.default_rng(order).integers(-largest, largest, (order, order))
    write_square(Problem(order), square, tmp_path / f"square{suffix}")
    assert np.array_equal(load_square(tmp_path / f"square{suffix}"), square)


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


@pytest.fixture
def check(cli, tmp_path):
    def run(text, *options):
        (tmp_path / "square.txt").write_text(text)
        return cli("check", tmp_path / "square.txt", *options)

    return run


def test_check_names_every_kind(check):
    done = check(DURER, "--json")
    result = json.loads(done.stdout)
    assert (done.returncode, result["magic"], result["sum"], result["broken"]) == (0, True, 34, [])
    assert result["kinds"] == ["normal", "semi-magic", "associative"]


def test_check_names_each_broken_line(check):
    done = check(DURER.replace("3 2", "2 3"))
    assert done.returncode == 1
    assert done.stdout == "Not magic:\n  column 2 adds to 33, not 34\n  column 3 adds to 35, not 34\n"


@pytest.mark.parametrize(
    ("text", "options", "code", "said"),
    [
        ("-3 2 1\n4 0 -4\n-1 -2 3", "", 0, "Numbers: -4..4"),
        ("5 5 5\n5 5 5\n5 5 5", "", 0, "with repeats"),
        ("5 5 5\n5 5 5\n5 5 5", "--numbers 1..9", 1, "5 is used 9 times"),
        (DURER, "--sum 30", 1, "row 1 adds to 34, not 30"),
        (DURER, "--kind pandiagonal", 1, "broken diagonal"),
        (DURER, "--given 1,1=1", 1, "holds 16, not 1"),
        ("1 2\n2 1", "--kind semi-magic", 0, "Semi-magic: order 2"),
        (DURER.replace("11", "."), "", 2, "row 2, column 3 is blank"),
    ],
)
def test_check_with_options(check, text, options, code, said):
    done = check(text, *options.split())
    assert done.returncode == code and said in done.stdout + done.stderr


def test_solve_pipes_into_check(spawn):
    assert "normal" in spawn("check", "-", stdin=spawn("solve", 6).stdout).communicate()[0]
