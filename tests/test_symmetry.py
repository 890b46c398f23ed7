import numpy as np
import oracle
import pytest
from hypothesis import given, settings

from cpmagic import ExtraSum, Problem
from cpmagic.analysis.parts import Tree
from cpmagic.analysis.plan import best_order, make_plan
from cpmagic.analysis.symmetry import find_group


@pytest.mark.parametrize(
    ("problem", "size"),
    [
        (Problem(3), 8),
        (Problem(4), 64),
        (Problem(5), 64),
        (Problem(6), 384),
        (Problem(5, ["associative"]), 128),
        (Problem(5, ["pandiagonal"]), 57_600),
        (Problem(4, ["semi-magic"]), 2 * 2 * 24**2),
        (Problem(5, givens={(2, 2): 1}), 32),
        (Problem(5, givens={(2, 2): 13}), 64),
        (Problem(5, numbers="1..5,7..26"), 32),
        (Problem(3, givens={(0, 0): 8}), 2),
        (Problem(5, sums=[ExtraSum(((0, 1), (1, 2), (3, 3), (4, 0)), 9)]), 1),
    ],
    ids=str,
)
def test_group_sizes(problem, size):
    assert find_group(problem).size == size


@settings(max_examples=40)
@given(oracle.problems())
def test_every_move_takes_squares_to_squares(problem):
    group, squares = find_group(problem), oracle.all_squares(problem)
    grids = np.array(sorted(squares), np.int64).reshape(-1, problem.size)
    for move in group.moves[:50]:
        assert set(map(tuple, grids[:, move].tolist())) == squares
    if group.mirror is not None:
        assert set(map(tuple, (group.pair_sum - grids[:, group.mirror]).tolist())) == squares


@settings(max_examples=40)
@given(oracle.problems())
def test_each_square_lies_in_exactly_one_part_and_meets_the_plan(problem):
    group = find_group(problem, "none")
    plan = make_plan(problem, best_order(group))
    depth = min(2, max(len(plan.order) - 1, 0))
    split = Tree(plan, group).split(depth, 3 if plan.order else 1)
    parts = [split[part] for part in range(len(split))]
    for square in sorted(oracle.all_squares(problem))[:40]:
        assert (
            sum(all(low <= square[cell] <= high for cell, (low, high) in part.items()) for part in parts) == 1
        )
        for equation in plan.forced.values():
            assert np.dot([square[cell] for cell in equation.cells], equation.weights) == equation.total
