"""Finding a problem's symmetries: propose whole groups of moves, and keep those that map it to itself."""

import itertools
import math
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cpmagic.analysis.equations import FALSE, eliminate, equations, matrix
from cpmagic.analysis.group import Group, Moves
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
    turns = [turned[::down, ::across] for turned in (grid, grid.T) for down in (1, -1) for across in (1, -1)]
    blocks = list(problem.rules() if n <= MAX_COUNT_ORDER else problem.extra_rules())  # kinds have all eight

    def keeps_clues(turn: NDArray[Any]) -> bool:
        moved = Clues(n, turn[np.divmod(clues.cells, n)], clues.numbers)
        return np.array_equal(moved.cells, clues.cells) and np.array_equal(moved.numbers, clues.numbers)

    def written(turn: NDArray[Any]) -> set[tuple[object, ...]]:
        moved = ((rules, cells) for rules in blocks for cells in np.sort(turn[np.divmod(rules.cells, n)]))
        return {(rules.power, rules.share, rules.total, cells.tobytes()) for rules, cells in moved}

    def keeps_rules(turn: NDArray[Any]) -> bool:
        """As written, or else as consequences: an extra sum may only restate what other rules imply."""
        if written(turn) == original:
            return True
        solvable = n <= MAX_COUNT_ORDER and FALSE not in equations(problem)
        return solvable and bool(len(_keeping_rules(problem, turn.reshape(1, -1))))

    original = written(grid)
    return [turn for turn in turns if keeps_clues(turn) and keeps_rules(turn)]


@lru_cache(maxsize=8)
def dihedral(problem: Problem) -> Moves:
    """The same as moves, the identity first."""
    return np.array([turn.ravel() for turn in turned_grids(problem)], np.intp)


@lru_cache(maxsize=4)
def _general_solution(problem: Problem, power: int) -> NDArray[Any]:
    """One solution that meets no small equation but those that all solutions meet.

    Its free coordinates are powers of a base too large for any carry, so a sum is zero only digit by digit.
    """
    rows, width = matrix(problem, power), problem.size + 2
    scale = (2 * problem.numbers.largest + 1) * problem.order  # what complementing can multiply a sum by
    solved = eliminate(rows, range(width))
    common = math.lcm(*(row[pivot] for pivot, row in solved.items()))
    sizes = [sum(map(abs, row)) for row in (*rows, *solved.values())]
    base = 8 * common * scale * max(sizes) ** 2 + 0x9E3779B97F4A7C15
    free = {column: base**i for i, column in enumerate(c for c in range(width) if c not in solved)}
    point = {column: value * common for column, value in free.items()}
    for pivot, row in solved.items():
        point[pivot] = -sum(row[column] * value for column, value in free.items()) * common // row[pivot]
    return np.array([point[column] for column in range(width)], object)


def _keeping_rules(problem: Problem, moves: Moves, mirrored: bool = False) -> Moves:
    """The moves under which every equation still follows from the equations."""
    pair_sum = problem.numbers.low + problem.numbers.high
    for power in problem.powers:
        rows, point = matrix(problem, power), _general_solution(problem, power)
        if mirrored:
            image = pair_sum * point[-1] - point
            image[-2:] = problem.order * pair_sum * point[-1] - point[-2], point[-1]
            if sorted(image[:-2]) == sorted(point[:-2]):
                return moves[:0]  # the complement is a cell move already, as in an associative square
            point = image
        # A first pass in wrapping machine words leaves few moves for the exact one.
        for values, modulus in (((point % 2**64).astype(np.uint64), 2**64), (point, 0)):
            for row in rows:
                weights = np.array([entry % modulus if modulus else entry for entry in row], values.dtype)
                cells = np.flatnonzero(weights[:-2])
                moves = moves[values[moves[:, cells]] @ weights[cells] + values[-2:] @ weights[-2:] == 0]
    return moves


@lru_cache(maxsize=8)
def find_group(problem: Problem, level: str = "full") -> Group:
    """The symmetries to break: none, the rotations and reflections, or the largest group in reach."""
    if level not in LEVELS:
        raise unknown("symmetry", level, LEVELS)
    turns = dihedral(problem)
    blanks = tuple(np.setdiff1d(np.arange(problem.size), problem.givens.cells).tolist())
    best = Group(problem, turns if level != "none" and problem.order > 1 else turns[:1], turns, None, blanks)
    if (
        level != "full"
        or not 3 <= problem.order <= _TIED_LINES
        or not all(matrix(problem, power) for power in problem.powers)
    ):
        return best
    complements = problem.numbers.mirrored and problem.powers == (1,)
    for family in _families(problem.order):
        moves = _keeping_rules(problem, _keeping_clues(problem, family))
        mirrors = (
            _keeping_rules(problem, _keeping_clues(problem, family, True), True) if complements else moves[:0]
        )
        found = Group(problem, moves[np.lexsort(moves.T[::-1])], turns, next(iter(mirrors), None), blanks)
        best = max(best, found, key=lambda group: group.size)
    return best
