"""Rows that are numbered from the bottom, as on a chessboard."""

import pytest

import cpmagic


@pytest.mark.parametrize(
    "text",
    [
        " a b c\n3 8 . 6\n2 . 5 .\n1 . . 2\n",
        ",a,b,c\n3,8,,6\n2,,5,\n1,,,2\n",
        ",1,2,3\n3,8,,6\n2,,5,\n1,,,2\n",
        "3,8,,6\n2,,5,\n1,,,2\n,a,b,c\n",
    ],
)
def test_they_are_labels_and_not_clues(text, tmp_path):
    path = tmp_path / "puzzle.txt"
    path.write_text(text)
    assert cpmagic.solve(cpmagic.load(path)).square.tolist() == [[8, 1, 6], [3, 5, 7], [4, 9, 2]]


def test_a_column_that_counts_down_is_clues_without_a_header(tmp_path):
    path = tmp_path / "puzzle.txt"
    path.write_text("3 . .\n2 . .\n1 . .\n")
    problem = cpmagic.load(path)
    assert (problem.order, len(problem.givens)) == (3, 3)
