"""What is particular to `cp` and to the choice of order. test_crossing.py checks its answers at large."""

import itertools

import oracle
import pytest
from test_crossing import assert_agrees, cross

import cpmagic
from cpmagic import Problem, UnsupportedError
from cpmagic.analysis.form import normal_form
from cpmagic.analysis.gaussian import Gaussian
from cpmagic.analysis.plan import best_order, make_plan
from cpmagic.analysis.rivals import best_tree, favourite_tree, tree_along
from cpmagic.analysis.symmetry import find_group
from cpmagic.engines import enumeration, make_engine
from cpmagic.engines.cp import first
from cpmagic.support.run import Run

VAST = 10**12
FIVE_CLUES = {(2, 0): 3, (0, 4): 18, (2, 2): 4, (4, 0): 12, (0, 1): 19}


def squares(problem, strategy="cp"):
    return {tuple(square.ravel().tolist()) for square in cpmagic.squares(problem, strategy, workers=1)}


def test_a_part_that_fixes_cells_keeps_every_rule(monkeypatch):
    monkeypatch.setattr(enumeration, "PART_SECONDS", 1e-12)
    monkeypatch.setattr("cpmagic.analysis.parts.MAX_PARTS", 12)
    cross("cp", oracle.problems(conditions=True), 25)


@pytest.mark.parametrize(
    "problem",
    [
        Problem(3, numbers=[VAST * k - 7 for k in range(-4, 7)]),
        Problem(3, ["semi-magic"], numbers=[0, 0, 0, 5, 5, 5, VAST, VAST, VAST, VAST]),
        Problem(3, ["semi-magic", "bimagic"], numbers=[-5000, 0, 5000], repeats=True),
        Problem(3, ["multiplicative"], numbers=[5**a * 7**b for a in range(3) for b in range(4)]),
        Problem(3, numbers=range(0, 22_000, 2000), where=["r1c1 != r1c2 + 10000", "r2c2 in 8000,12000"]),
    ],
    ids=str,
)
def test_numbers_far_apart(problem):
    assert oracle.all_squares(problem)
    assert_agrees(problem, "cp")


@pytest.mark.parametrize("numbers", [f"1..{VAST}", f"1..11,13..{VAST}"])
@pytest.mark.parametrize("where", [[], ["r1c1 != 7"], [f"r1c2 in 3,9,{VAST}"]])
def test_a_vast_range_is_never_listed(numbers, where):
    problem = Problem(3, numbers=numbers, sum=24, where=where)
    small = squares(problem.replace(numbers=numbers.replace(str(VAST), "22")), "cpsat")
    assert small and squares(problem) == small
    assert tuple(make_engine("cp").solve(problem, Run()).square.ravel().tolist()) in small


@pytest.mark.parametrize(
    ("problem", "cause"),
    [
        (Problem(3, ["bimagic", "semi-magic"], numbers="1..100000"), "powers and products"),
        (Problem(4, numbers="1..100000,5"), "copies"),
    ],
)
def test_refusals(problem, cause):
    with pytest.raises(UnsupportedError, match=cause):
        cpmagic.count(problem, "cp")


def test_a_stop_in_mid_search_is_not_a_finished_part():
    parts, run, found = make_engine("cp").enumeration(Problem(5, numbers="1..4", repeats=True)), Run(), []

    def keep(batch):
        found.append(batch)
        run.stop()

    assert parts.search(0, run, keep) is False
    assert found and 0 < run.stats["decisions"] < 2000


def test_a_seed_decides_the_square():
    found = [cpmagic.solve(6, "cp", seed=seed).square.tobytes() for seed in (0, 1, 2, 0)]
    assert found[0] == found[3] and len(set(found)) == 3


def test_a_spent_budget_is_no_proof(monkeypatch):
    monkeypatch.setattr(first, "_FIRST_FAILURES", 1)
    engine = make_engine("cp")
    assert engine.solve(Problem(5, givens=FIVE_CLUES), Run()).status == "found"
    assert engine.solve(Problem(4, givens={(0, 0): 1, (0, 1): 2, (1, 0): 3}), Run()).status == "impossible"


def test_the_planned_order_finds_what_first_fail_does_not():
    answer = cpmagic.solve(Problem(5, ["pandiagonal"]), "cp")
    assert (answer.status, answer.method) == ("found", "planned order")


def test_the_empty_order_5_needs_no_implied_equation():
    assert make_plan(Problem(5), best_order(find_group(Problem(5)))).implied == []


def test_the_order_starts_where_conditions_bind():
    problem = Problem(5, where=["r1c1 < r1c2 < r1c3 < r1c4 < r1c5"])
    assert set(best_order(find_group(problem))[:5]) == {0, 1, 2, 3, 4}


def test_large_numbers_do_not_blur_the_order():
    shifted = Problem(5, numbers=range(10**15 + 1, 10**15 + 26))
    assert best_order(find_group(shifted)) == best_order(find_group(Problem(5)))


@pytest.mark.parametrize("weight", [10**power for power in range(3, 10)])
def test_unequal_weights_lose_no_cell(weight):
    group = find_group(Problem(4, where=[f"{weight}*r1c1 + r2c3 = {weight}*r3c2 + r4c4 + {weight}"]))
    assert tuple(sorted(best_order(group))) == group.order


def test_every_rival_is_an_order_of_the_blanks():
    group = find_group(Problem(5, givens=FIVE_CLUES))
    rivals = set(itertools.islice(Gaussian(normal_form(group.problem), group.order).rivals(), 6))
    assert len(rivals) > 1 and {tuple(sorted(order)) for order in rivals} == {group.order}


def test_only_a_long_search_samples_rivals():
    group = find_group(Problem(5, givens={(1, 2): 7, (2, 1): 23, (2, 2): 2, (0, 4): 3}))
    assert best_tree(group, 1e-9) is favourite_tree(group)
    chosen = tree_along(group, best_tree(group, 1e-5).plan.order)
    assert sum(chosen.sampled(5000)) < 0.7 * sum(favourite_tree(group).sampled(5000))


def test_a_stored_layout_keeps_its_order():
    problem, engine = Problem(5, givens=FIVE_CLUES), make_engine("cp")
    stored = type(engine.enumeration(problem))(problem, "full", None, find_group(problem).order).layout
    assert stored != engine.enumeration(problem).layout
    assert engine.enumeration(problem, stored).layout == stored
