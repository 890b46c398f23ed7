"""Titles that state a kind, a sum or the numbers."""

import json

import pytest

from cpmagic import InputError, Problem, load

PUZZLE = [[8, None, 6], [None, None, None], [None, 9, 2]]
DOTS = "8 . 6\n. . .\n. 9 2\n"
CLUES = {(0, 0): 8, (0, 2): 6, (2, 1): 9, (2, 2): 2}
GRIDS = {
    "plain": f"TITLE\n{DOTS}",
    "sheet": '"TITLE",,\n8,,6\n,,\n,9,2',
    "lists": f"TITLE\n{PUZZLE}",
    "json": json.dumps({"title": "TITLE", "rows": PUZZLE}),
    "csplib": "TITLE\n3 4\n1 1 8\n1 3 6\n3 2 9\n3 3 2",
    "model": f"format = 1\ngrid = '''\nTITLE\n{DOTS}'''",
}


@pytest.mark.parametrize(
    ("title", "settings"),
    [
        ("Sum = 18", {"sum": 18}),
        ("Magic constant: 18", {"sum": 18}),
        ("Each row, column and diagonal must add up to 18.", {"sum": 18}),
        ("Each row, column and diagonal equals 18", {"sum": 18}),
        ("Make 18 in every line", {"sum": 18}),
        ("The sum of each row is -3", {"sum": -3}),
        ("Puzzle 2 (sum 18)", {"sum": 18}),
        ("Total: 1,500", {"sum": 1500}),
        ("S=18", {"sum": 18}),
        ("Sum = 4.5", {"sum": "4.5"}),
        ("Sum = 5/4", {"sum": "5/4"}),
        ("Row sums are 18", {"sum": 18}),
        ("Each line = 18", {"sum": 18}),
        ("Σ = 18", {"sum": 18}),
        ("Zeilensumme 18", {"sum": 18}),
        ("numbers 0..15", {"numbers": "0..15"}),
        ("Use the numbers from 2 to 10", {"numbers": "2..10"}),
        ("Digits 1–12, sum 18", {"numbers": "1..12", "sum": 18}),
        ("Numbers: 2, 3, 4, 5, 6, 7, 8, 9, 11", {"numbers": "2..9,11"}),
        ("Pandiagonal magic square", {"kinds": ["pandiagonal"]}),
        ("A panmagic, associated 3 x 3 square", {"kinds": ["pandiagonal", "associative"]}),
        ("Semimagic (numbers may repeat)", {"kinds": ["semi-magic"], "repeats": True}),
        ("Place 2 to 10 in the grid", {"numbers": "2..10"}),
        ("Sum 18, with different whole numbers", {"sum": 18, "repeats": False}),
        ("Sum 18, not necessarily distinct numbers", {"sum": 18}),
        ("Product = 216", {"kinds": ["multiplicative"], "sum": 216}),
    ],
)
def test_a_title_is_obeyed(tmp_path, title, settings):
    numbers = {"numbers": "any"} if "sum" in settings else {}
    for form, grid in GRIDS.items():
        (path := tmp_path / "grid.txt").write_text(grid.replace("TITLE", title), encoding="utf-8")
        assert load(path) == Problem(3, givens=CLUES, **numbers | settings), form


@pytest.mark.parametrize(
    ("members", "settings"),
    [
        ('"rowTotal": 18', {"sum": 18, "numbers": "any"}),
        ('"magic_sum": 18', {"sum": 18, "numbers": "any"}),
        ('"numbers": "odd:1..7,2,6,8,9,30", "sum": null', {"numbers": "1,2,3,5..9,30"}),
        (
            '"kinds": ["semi-magic"], "repeats": true, "pandiagonal": false',
            {"kinds": ["semi-magic"], "repeats": True},
        ),
    ],
)
def test_json_members_are_obeyed(tmp_path, members, settings):
    (path := tmp_path / "grid.json").write_text(f'{{"grid": {json.dumps(PUZZLE)}, {members}}}')
    assert load(path) == Problem(3, givens=CLUES, **settings)


@pytest.mark.parametrize(
    ("title", "message"),
    [
        ("k = 45", "may state the sum"),
        ("Fill in 2-10", "may state the numbers"),
        ("Rows and columns only", "semi-magic"),
        ("Not pandiagonal", "may state the kind"),
        ("Franklin's puzzle", "may state the kind"),
        ("An antimagic square", "may state the kind"),
        ("Prime magic square", "may state the numbers"),
        ("The sum of the corners is 20", "may state the sum"),
        ("Rows must come to 18", "may state the sum"),
        ("Four by four", "gives order 4"),
        ("18", "may state the sum"),
        ("Sum = 18, total = 21", "gives the sum as 21, but the file also gives 18"),
    ],
)
def test_a_doubtful_title_is_refused(tmp_path, title, message):
    (path := tmp_path / "grid.txt").write_text(f"{title}\n{DOTS}")
    with pytest.raises(InputError, match=f"line 1, .*{message}"):
        load(path)


@pytest.mark.parametrize(
    "title",
    [
        "Melencolia I, 1514",
        "Sum = 15, numbers 1-9",
        "Sum = 3*(9+1)/2",
        "The sum of 3 cells is fixed",
        "Total: 4 clues",
        "Missing numbers: 1, 3, 4, 5, 7",
        "Puzzles 3-5",
        "Free printable puzzle",
        "1514",
        "Rows: 3",
        "Fill each row using 1 to 9",
        "15",
        "3x3 with no repeats allowed",
        "# Sum = 18",
    ],
)
def test_other_titles_load(tmp_path, title):
    (path := tmp_path / "grid.txt").write_text(f"{title}\n{DOTS}")
    assert load(path) == Problem(3, givens=CLUES)


def test_a_title_may_ask_for_odd_numbers(tmp_path):
    (path := tmp_path / "grid.txt").write_text("Use the odd numbers from 1 to 17\n. . .\n. 9 .\n. . .")
    assert load(path).line_sum() == 27


def test_options_come_before_titles(tmp_path):
    (path := tmp_path / "grid.txt").write_text(f"Not pandiagonal\n{DOTS}Sum = 18")
    assert load(path, kinds=[], sum=15) == Problem(3, givens=CLUES, sum=15)
    assert load(path, kinds=[], numbers="1..20") == Problem(3, givens=CLUES, numbers="1..20", sum=18)


def test_a_model_must_agree_with_the_title_of_its_grid(tmp_path):
    (path := tmp_path / "a.toml").write_text("sum = 21\n" + GRIDS["model"].replace("TITLE", "Sum = 18"))
    with pytest.raises(InputError, match="also gives 21"):
        load(path)


def test_totals_give_the_sum(tmp_path):
    (path := tmp_path / "grid.txt").write_text(DOTS + "18 18 18")
    assert load(path) == Problem(3, givens=CLUES, numbers="any", sum=18)
    path.write_text("A,B,C,Total\n8,,6,15\n,,,16\n,9,2,17")
    with pytest.raises(InputError, match="totals 15 and 16"):
        load(path)


def test_a_caption_below_a_large_grid_is_read(tmp_path):
    (path := tmp_path / "grid.txt").write_text((". " * 100 + "\n") * 100 + "Sum = 18")
    assert load(path).sum == 18
