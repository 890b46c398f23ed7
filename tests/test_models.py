"""TOML models, and the ready ones."""

import json
from fractions import Fraction

import pytest

import cpmagic
from cpmagic import ExtraSum, InputError, Problem
from cpmagic.formats.load import load_model, ready_models
from cpmagic.formats.model import model_text

FRANKLIN = """
52 61  4 13 20 29 36 45
14  3 62 51 46 35 30 19
53 60  5 12 21 28 37 44
11  6 59 54 43 38 27 22
55 58  7 10 23 26 39 42
 9  8 57 56 41 40 25 24
50 63  2 15 18 31 34 47
16  1 64 49 48 33 32 17
"""


@pytest.fixture
def model(tmp_path):
    def read(text, name="model.toml", **overrides):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return load_model(tmp_path / name, **overrides)

    return read


@pytest.mark.parametrize("name", ready_models())
def test_ready_models_give_what_they_expect(name):
    ready = load_model(name)
    assert ready.title and ready.expected.source
    if ready.problem.objective:
        best = cpmagic.solve(ready.problem, workers=1)
        assert (best.objective, best.optimal) == (ready.expected.objective, True)
        return
    computed = ready.expected.source.startswith("computed")
    for strategy in ("cpsat", "cells") if computed else ("cells",):
        count = cpmagic.count(ready.problem, strategy, workers=1)
        assert count.squares == ready.expected.squares and ready.expected.classes in (None, count.classes)


def test_franklins_own_square_fits_the_model(cli, tmp_path):
    (tmp_path / "franklin.txt").write_text(FRANKLIN)
    assert cli("check", tmp_path / "franklin.txt", "--problem", "franklin8").returncode == 0
    plain = cli("check", tmp_path / "franklin.txt", "--json")
    assert plain.returncode == 1 and json.loads(plain.stdout)["kinds"] == ["semi-magic", "franklin"]


def test_models_command(cli, model):
    listed = json.loads(cli("models", "--json").stdout)["models"]
    assert [entry["name"] for entry in listed] == list(ready_models()) and len(listed) >= 12
    assert "Dürer" in cli("models").stdout
    assert model(cli("models", "durer").stdout, name="copy") == load_model("durer")
    assert cli("models", "nothing").returncode == 2


def test_every_key(model):
    read = model("""
        format = 1
        title = "All"
        kind = "semi-magic"
        numbers = ["0..7", 20]
        sum = 16
        repeats = true
        grid = [[0, ".", ""], [".", ".", "."], [".", ".", 20]]
        given = ["1,2=3", [2, 1, 4]]
        [[sums]]
        name = "pair"
        cells = [[1, 1], [3, 3]]
        total = 20
        [[sums]]
        cells = [[2, 2]]
        share = "1/3"
        [expected]
        squares = "17753889197660635632"
    """)
    sums = [ExtraSum(((0, 0), (2, 2)), 20, name="pair"), ExtraSum(((1, 1),), share=Fraction(1, 3))]
    givens = {(0, 0): 0, (2, 2): 20, (0, 1): 3, (1, 0): 4}
    assert read.problem == Problem(3, ["semi-magic"], givens, "0..7,20", 16, True, sums)
    assert (read.title, read.expected.status, read.expected.squares) == ("All", "found", 17753889197660635632)


def test_the_later_keys(model):
    read = model("""
        grid = "-1 0.5 a / -1 -1 -1 / a -1 -1"
        blank = -1
        givens = [[2, 2, 0.1], "3,3=1/3"]
        sum = 0.3
        where = "r1c1 < r1c2"
        minimize = "r2c1"
    """)
    givens = {(0, 1): "1/2", (1, 1): "1/10", (2, 2): "1/3"}
    letters = {"a": [(0, 2), (2, 0)]}
    assert read.problem == Problem(
        3, (), givens, "any", "3/10", None, (), "r1c1 < r1c2", letters, minimize="r2c1"
    )
    nearest = model("grid = [[0, 1], [2, 3]]\nnearest = true").problem
    assert nearest == Problem(2, nearest=[[0, 1], [2, 3]])


@pytest.mark.parametrize("name", ready_models())
def test_ready_models_are_written_back_and_state_their_format(name, model):
    ready = load_model(name)
    assert model(model_text(ready)) == ready
    assert f"format = {ready.problem.format}\n" in ready_models()[name].read_text(encoding="utf-8")


def test_the_expected_result_goes_with_a_change_of_problem():
    assert load_model("durer", numbers="1..16", givens={(0, 0): 16}).expected.squares == 1
    assert load_model("durer", givens={(1, 1): 5}).expected is None
    assert load_model("pandiagonal5", kinds=["associative"]).problem.kinds == ("associative",)


def test_a_model_pasted_from_a_web_page(model):
    assert model("```toml\norder =\xa03\n```\n").problem == Problem(3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("format = 3\nnovelty = 1", "format 3.*upgrade"),
        ("order = 3\nnumber = 5", "did you mean numbers"),
        ("title = 'x'", "order or a grid"),
        ("order = 3\nnumbers = 1..9", 'line 2.*"numbers = 1..9"'),
        ("order = 3\nrepeats = 'no'", "true or false"),
        ("order = 4\ngrid = '1'", "grid has order 1"),
        ("grid = '''1 2 3\n4 ZZ 6\n7 8 9'''", 'in the grid, line 2, column 2: "ZZ"'),
        ("grid = '1'\ngivens = ['1,1=2']\nnumbers = '1..2'", "both 1 and 2"),
        ("order = 3\n[expected]\nsum = 15", "sum must stand above"),
        ("order = 3\n[expected]\nsquares = 8\nstatus = 'impossible'", "contradict"),
        ("order = 3\nsums = [{cells = [[4, 1]]}]", "off the 3 × 3 grid"),
        ("order = 3\nsums = [{cells = [[1, 1]], total = 1, share = 1}]", "not both"),
        pytest.param("order = " + "[" * 5000, "nest", id="deep list"),
        pytest.param("a." * 5000 + "a = 1", "nest", id="deep key"),
    ],
)
def test_bad_models(model, text, message):
    with pytest.raises(InputError, match=message):
        model(text)
