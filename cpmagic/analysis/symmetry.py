"""Finding a problem's symmetries: propose whole groups of moves, and keep those that map it to itself."""

import itertools
import math
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cpmagic.analysis.constraints import ITSELF, Constraint, Table
from cpmagic.analysis.elimination import eliminate
from cpmagic.analysis.form import Form, form_without_clues, weights_of
from cpmagic.analysis.group import Group, Moves
from cpmagic.numbers import Numbers
from cpmagic.problem import Clues, Problem
from cpmagic.support.errors import unknown
from cpmagic.support.limits import MAX_COUNT_ORDER

LEVELS = ("none", "dihedral", "full")

# The orders up to which each family is small enough to try move by move. Beyond, only the dihedral group is used.
_ANY_LINES, _TORUS, _PAIRED_LINES, _TIED_LINES = 5, 7, 7, 9


def _line_moves(rows: NDArray[Any], columns: NDArray[Any]) -> Moves:
    """Each row permutation with the column permutation beside it, plain and transposed."""
    n = rows.shape[1]
    grids = rows[:, :, None] * n + columns[:, None, :]
    return np.concatenate([grids, grids.transpose(0, 2, 1)]).reshape(-1, n * n)


def _every_pairing(permutations: NDArray[Any]) -> Moves:
    first, second = np.divmod(np.arange(len(permutations) ** 2), len(permutations))
    return _line_moves(permutations[first], permutations[second])


def _paired_permutations(n: int) -> NDArray[Any]:
    """The permutations that keep opposite lines opposite."""
    found = []
    for half in itertools.permutations(range(n // 2)):
        for lines in itertools.product(*((line, n - 1 - line) for line in half)):
            found.append([*lines, *[n // 2] * (n % 2), *(n - 1 - line for line in reversed(lines))])
    return np.array(found)


def _torus_moves(n: int) -> Moves:
    """Every invertible affine map of the grid taken as a torus: shifts, shears and scalings."""
    row, column = np.divmod(np.arange(n * n), n)
    maps = np.array(
        [m for m in itertools.product(range(n), repeat=4) if math.gcd(m[0] * m[3] - m[1] * m[2], n) == 1]
    )
    linear = (maps[:, :1] * row + maps[:, 1:2] * column) % n * n + (
        maps[:, 2:3] * row + maps[:, 3:] * column
    ) % n
    shifts = (row[:, None] + row) % n * n + (column[:, None] + column) % n
    return np.asarray(shifts[:, linear].reshape(-1, n * n))


def _families(n: int) -> Iterator[Moves]:
    """Groups that contain the rotations and reflections. What a problem keeps of a group is a group."""
    if n <= _ANY_LINES:
        yield _every_pairing(np.array(list(itertools.permutations(range(n)))))
    elif n <= _PAIRED_LINES:
        yield _every_pairing(_paired_permutations(n))
    else:
        lines = _paired_permutations(n)
        yield _line_moves(np.r_[lines, lines], np.r_[lines, lines[:, ::-1]])
    if 4 <= n <= _TORUS:
        yield _torus_moves(n)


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
    blocks = list(problem.rules() if n <= MAX_COUNT_ORDER else problem.extra_rules())  # kinds have all eight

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
            image = np.r_[(problem.numbers.low + problem.numbers.high) * point[-1] - point[:-1], point[-1:]]
            if sorted(image[:-1]) == sorted(point[:-1]):
                return moves[:0]  # the complement is a cell move already, as in an associative square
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


@lru_cache(maxsize=8)
def find_group(problem: Problem, level: str = "full") -> Group:
    """The symmetries to break: none, the rotations and reflections, or the largest group in reach."""
    if level not in LEVELS:
        raise unknown("symmetry", level, LEVELS)
    rigid = dihedral(problem)
    blanks = tuple(np.setdiff1d(np.arange(problem.size), problem.givens.cells).tolist())
    best = Group(problem, rigid if level != "none" and problem.order > 1 else rigid[:1], rigid, None, blanks)
    if level != "full" or not 3 <= problem.order <= _TIED_LINES or not form_without_clues(problem).possible:
        return best
    complements = problem.numbers.mirrored and set(form_without_clues(problem).tables) <= {ITSELF}
    for family in _families(problem.order):
        moves = _keeping_rules(problem, _keeping_clues(problem, family))
        mirrors = (
            _keeping_rules(problem, _keeping_clues(problem, family, True), True) if complements else moves[:0]
        )
        found = Group(problem, moves[np.lexsort(moves.T[::-1])], rigid, next(iter(mirrors), None), blanks)
        # Two spellings of one condition may hide a rotation here that `dihedral` saw as written.
        if found.size > best.size and all((moves == move).all(1).any() for move in rigid):
            best = found
    return best
