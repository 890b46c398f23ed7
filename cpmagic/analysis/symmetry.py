"""Finding a problem's symmetries: the moves that keep its clues, its rules and its conditions."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cpmagic.analysis import automorphisms
from cpmagic.analysis.automorphisms import Chain, GaveUpError, Graph, Matcher, Move, graph_of
from cpmagic.analysis.constraints import ITSELF, Constraint, Table
from cpmagic.analysis.elimination import eliminate
from cpmagic.analysis.families import families
from cpmagic.analysis.form import Form, form_without_clues, weights_of
from cpmagic.analysis.group import Group, Moves
from cpmagic.numbers import Numbers
from cpmagic.problem import Clues, Problem
from cpmagic.support.errors import unknown
from cpmagic.support.limits import MAX_COUNT_ORDER

LEVELS = ("none", "dihedral", "full")

_MOST_ENTRIES = 2**21  # moves × cells, in a group that is listed move by move


def _keeping_clues(problem: Problem, moves: Moves, mirrored: bool = False) -> Moves:
    clues, numbers = problem.givens, problem.numbers
    grid = np.full(problem.size, numbers.high + 1)
    grid[clues.cells] = numbers.low + numbers.high - clues.numbers if mirrored else clues.numbers
    return np.asarray(moves[(grid[moves[:, clues.cells]] == clues.numbers).all(1)])


@lru_cache(maxsize=8)
def turned_grids(problem: Problem) -> list[NDArray[Any]]:
    """Those of the eight rotations and reflections that keep the clues and the rules, as views of one grid."""
    n, clues = problem.order, problem.givens
    grid = np.arange(problem.size, dtype=np.int32).reshape(n, n)
    views = [side[::down, ::across] for side in (grid, grid.T) for down in (1, -1) for across in (1, -1)]
    blocks = list(problem.rules() if n <= MAX_COUNT_ORDER else problem.extra_rules())  # no count goes further

    def keeps_clues(view: NDArray[Any]) -> bool:
        moved = Clues(n, view[np.divmod(clues.cells, n)], clues.numbers)
        return np.array_equal(moved.cells, clues.cells) and np.array_equal(moved.numbers, clues.numbers)

    def written(view: NDArray[Any]) -> set[tuple[object, ...]]:
        found: set[tuple[object, ...]] = {(view[divmod(c, n)], own) for c, own in problem.allowed.items()}
        for rules in blocks:
            shape = rules.power, rules.relation, rules.share, rules.total
            for cells in view[np.divmod(rules.cells, n)].tolist():
                found.add((*shape, *sorted(zip(cells, weights_of(rules), strict=True))))
        return found

    def keeps_rules(view: NDArray[Any]) -> bool:
        """As written, or else as consequences: an extra sum may only restate what other rules imply."""
        if written(view) == original:
            return True
        solvable = n <= MAX_COUNT_ORDER and form_without_clues(problem).possible
        return solvable and bool(len(_keeping_rules(problem, view.reshape(1, -1))))

    original = written(grid)
    return [view for view in views if keeps_clues(view) and keeps_rules(view)]


@lru_cache(maxsize=8)
def dihedral(problem: Problem) -> Moves:
    """The same as moves, the identity first."""
    return np.array([turn.ravel() for turn in turned_grids(problem)], np.intp)


@lru_cache(maxsize=16)
def _general_solution(form: Form, table: Table) -> NDArray[Any]:
    """One solution (cells..., 1) that meets no small equation but those that all solutions meet.

    Its free coordinates are powers of a base too large for any carry, so a sum is zero only digit by digit.
    """
    problem, width = form.problem, form.problem.size + 1
    scale = (2 * problem.numbers.largest + 1) * problem.order  # what complementing can multiply a sum by
    solved = eliminate([equation.row(problem.size) for equation in form.equations(table)], range(width))
    common = math.lcm(*(row[pivot] for pivot, row in solved.items()))
    rows = [*solved.values(), *(each.row(problem.size) for each in form.constraints if each.table == table)]
    base = 8 * common * scale * max(sum(map(abs, row)) for row in rows) ** 2 + 0x9E3779B97F4A7C15
    free = {column: base**i for i, column in enumerate(c for c in range(width) if c not in solved)}
    point = {column: value * common for column, value in free.items()}
    for pivot, row in solved.items():
        point[pivot] = -sum(row[column] * value for column, value in free.items()) * common // row[pivot]
    return np.array([point[column] for column in range(width)], object)


def _complement(problem: Problem, point: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(
        np.r_[(problem.numbers.low + problem.numbers.high) * point[-1] - point[:-1], point[-1:]]
    )


def _excess(constraint: Constraint, point: NDArray[Any], moves: Moves) -> NDArray[Any]:
    """The constraint's sum less its total, at the point's image under each move. Machine words wrap round."""
    weights = np.array([*constraint.weights, -constraint.total], object)
    if point.dtype != object:
        weights = (weights % 2**64).astype(point.dtype)
    return np.asarray(point[moves[:, list(constraint.cells)]] @ weights[:-1] + point[-1:] @ weights[-1:])


def _keeping_allowed(form: Form, moves: Moves, mirrored: bool) -> Moves:
    """The moves that bring each cell a number from a cell with the same allowed ones, or their complements."""
    numbers, labels = form.problem.numbers, dict[Numbers, int]()
    own, brought = np.zeros((2, form.problem.size), int)
    for cell, allowed in form.allowed.items():
        own[cell] = labels.setdefault(allowed, len(labels) + 1)
        if mirrored:
            pair_sum = numbers.low + numbers.high
            allowed = Numbers(pair_sum - allowed.highs, pair_sum - allowed.lows)
        brought[cell] = labels.setdefault(allowed, len(labels) + 1)
    return np.asarray(moves[(brought[moves] == own).all(1)]) if labels else moves


def _keeping_rules(problem: Problem, moves: Moves, mirrored: bool = False) -> Moves:
    """The moves under which each equation follows from the equations, and each other constraint is one of them."""
    form, identity = form_without_clues(problem), np.arange(problem.size)[None]
    moves = _keeping_allowed(form, moves, mirrored)
    for table in form.tables:
        point = image = _general_solution(form, table)
        if mirrored:
            image = _complement(problem, point)
        # A first pass in machine words leaves few moves for the exact one.
        for values in ((image % 2**64).astype(np.uint64), image):
            for equation in form.equations(table):
                moves = moves[_excess(equation, values, moves) == 0]
        for relation, signs in (("<=", (1,)), ("!=", (1, -1))):
            alike = [each for each in form.constraints if (each.table, each.relation) == (table, relation)]
            stated = {sign * _excess(each, point, identity)[0] for each in alike for sign in signs}
            for each in alike:
                moves = moves[np.array([excess in stated for excess in _excess(each, image, moves)], bool)]
    return moves


def _keeping(problem: Problem, moves: Moves, mirrored: bool = False) -> Moves:
    return _keeping_rules(problem, _keeping_clues(problem, moves, mirrored), mirrored)


@lru_cache(maxsize=8)
def _graph(problem: Problem, mirrored: bool) -> Graph:
    return graph_of(form_without_clues(problem), mirrored)


def _matcher(problem: Problem, mirrored: bool = False) -> Matcher:
    def keeps(move: Move) -> bool:
        return bool(len(_keeping(problem, move[None], mirrored)))

    return Matcher(_graph(problem, mirrored), _graph(problem, False), keeps)


def _worth_searching(problem: Problem) -> bool:
    return 3 <= problem.order <= automorphisms.MAX_ORDER and form_without_clues(problem).possible


def _may_complement(problem: Problem) -> bool:
    """Whether the complement could keep the problem. Where it is a cell move already, it adds nothing."""
    form, numbers = form_without_clues(problem), problem.numbers
    if not numbers.mirrored or not set(form.tables) <= {ITSELF}:
        return False
    if not form.tables:
        return True
    point = _general_solution(form, ITSELF)
    return sorted(_complement(problem, point)[:-1]) != sorted(point[:-1])


def stabiliser_chain(problem: Problem, order: Sequence[int], fixed: Sequence[int] = ()) -> Chain:
    """Every cell move that keeps the problem and the `fixed` cells, however many, or else only the identity."""
    if _worth_searching(problem):
        with suppress(GaveUpError):
            return _matcher(problem).chain([*order, *problem.givens.cells.tolist()], fixed)
    return Chain([], [])


def _blanks(problem: Problem) -> tuple[int, ...]:
    return tuple(np.setdiff1d(np.arange(problem.size), problem.givens.cells).tolist())


def _larger(group: Group, moves: Moves, mirror: Move | None) -> Group:
    """The group of these moves, if it is the larger and has the rotations and reflections.

    It may lack one that `dihedral` saw as written, when two conditions were eliminated differently.
    """
    found = replace(group, moves=moves[np.lexsort(moves.T[::-1])], mirror=mirror)
    if found.size > group.size and all((moves == move).all(1).any() for move in group.dihedral):
        return found
    return group


def _from_families(problem: Problem) -> Group:
    best = find_group(problem, "dihedral")
    for family in families(problem.order) if _worth_searching(problem) else ():
        mirrors = _keeping(problem, family, mirrored=True) if _may_complement(problem) else family[:0]
        best = _larger(best, _keeping(problem, family), next(iter(mirrors), None))
    return best


@lru_cache(maxsize=8)
def find_group(problem: Problem, level: str = "full") -> Group:
    """The symmetries to break: none, the rotations and reflections, or the largest group that can be listed."""
    if level not in LEVELS:
        raise unknown("symmetry", level, LEVELS)
    if level != "full":
        rigid = dihedral(problem)
        moves = rigid if level == "dihedral" and problem.order > 1 else rigid[:1]
        return Group(problem, moves, rigid, None, _blanks(problem))
    chain = stabiliser_chain(problem, _blanks(problem))
    if chain.size * problem.size > _MOST_ENTRIES:
        return _from_families(problem)
    mirror = None
    if _worth_searching(problem) and _may_complement(problem):
        with suppress(GaveUpError):
            mirror = _matcher(problem, mirrored=True).any_move()
    return _larger(find_group(problem, "dihedral"), chain.moves(problem.size), mirror)


def group_as_stored(problem: Problem, level: str, order: Sequence[int], broken: object) -> Group:
    """The group under which a stored layout was split, if this release still knows it."""
    group = find_group(problem, level).along(order)
    if group.broken == broken or level != "full":
        return group
    return _from_families(problem).along(order)
