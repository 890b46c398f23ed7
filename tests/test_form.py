"""The normal form says what the problem says, and a stored layout still means the same parts."""

import json
import sqlite3
from pathlib import Path

import numpy as np
import oracle
import pytest
from hypothesis import given, settings

import cpmagic
from cpmagic import Problem, UnsupportedError, WrongAnswerError
from cpmagic.analysis.constraints import Constraint, Table
from cpmagic.analysis.form import normal_form
from cpmagic.engines import make_engine
from cpmagic.kinds import KINDS, Kind, Rules
from cpmagic.verify import valid

RELEASED = Path(__file__).parent / "data" / "released"


def meets(form, grids):
    good = np.ones(len(grids), bool)
    for each in form.constraints:
        entries = each.table.of(grids[:, list(each.cells)]).astype(object)
        good &= each.holds_for((entries * np.array(each.weights, object)).sum(1)).astype(bool)
    for cell, numbers in form.allowed.items():
        good &= numbers.copies_of(grids[:, cell]) > 0
    return good


@settings(max_examples=60)
@given(oracle.problems(conditions=True))
def test_the_form_accepts_the_squares_and_no_rearrangement_that_is_not_one(problem):
    squares = np.array(sorted(oracle.all_squares(problem))[:20], np.int64).reshape(-1, problem.size)
    blanks = np.setdiff1d(np.arange(problem.size), problem.givens.cells)
    shuffled = np.repeat(squares, 10, axis=0)
    shuffled[:, blanks] = np.random.default_rng(0).permuted(shuffled[:, blanks], axis=1)
    form = normal_form(problem)
    assert meets(form, squares).all()
    assert np.array_equal(meets(form, shuffled), valid(problem, shuffled))
    assert all(set(each.cells) <= set(blanks.tolist()) for each in form.constraints)


def test_a_part_fixes_cells_as_clues_do():
    part = normal_form(Problem(3)).within({0: (2, 2), 1: (6, 8)})
    assert part.equations()[0] == Constraint((1, 2), (1, 1), "=", 13)
    assert (part.runs(0), part.runs(1), part.runs(2)) == ([[2, 2]], [[6, 8]], [[1, 9]])
    assert not normal_form(Problem(3)).within({0: (1, 1), 1: (2, 2)}).possible


def test_a_table_of_exponents():
    assert Table(prime=2).of(np.array([1, 2, 12, 40, 7])).tolist() == [0, 1, 2, 3, 0]


@pytest.mark.parametrize("name", sorted(path.name for path in RELEASED.glob("*.sqlite")))
def test_a_released_layout_numbers_the_parts_as_it_did(name):
    database = sqlite3.connect(f"{(RELEASED / name).as_uri()}?immutable=1", uri=True)
    job, layout = map(json.loads, database.execute("SELECT job, layout FROM job").fetchone())
    database.close()
    rebuilt = make_engine(job["strategy"]).enumeration(Problem.from_dict(job["problem"]), layout).layout
    assert {key: json.loads(json.dumps(rebuilt[key])) for key in layout} == layout


@pytest.mark.parametrize("strategy", ["auto", "cpsat", "sat", "cells", "brute"])
def test_the_powers_of_a_users_kind_come_from_its_rules(strategy, monkeypatch):
    def cubed(grid, diagonals):
        yield Rules("row {number}, cubed", grid, power=3)
        yield Rules("column {number}, cubed", grid.T, power=3)

    monkeypatch.setitem(KINDS, "cubed", Kind("still magic when cubed", (cubed,)))
    problem = Problem(3, ["semi-magic", "bimagic", "cubed"], numbers="-1..1", repeats=True)
    assert cpmagic.count(problem, strategy, workers=1).squares == 51


@pytest.mark.parametrize("strategy", ["series", "lines", "cpsat-series"])
def test_a_strategy_refuses_a_rule_that_it_would_misread(strategy):
    with pytest.raises(UnsupportedError, match="conditions"):
        cpmagic.count(Problem(4, where=["r1c1 in 1,2"]), strategy)


def test_a_count_verifies_squares_of_each_part(monkeypatch):
    def wrong(self, part, run, emit):
        emit(np.arange(1, 17)[None])
        return True

    monkeypatch.setattr("cpmagic.engines.cells.enumeration.Cells.search", wrong)
    with pytest.raises(WrongAnswerError):
        cpmagic.count(4, "cells")
