"""Well-known groups of moves, small enough to try one move at a time.

What a problem keeps of one stands in for its whole group where that is too large to list. Checkpoints of the
first release were split under these groups, so they must stay as they are.
"""

import itertools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cpmagic.analysis.group import Moves

_ANY_LINES, _TORUS, _PAIRED_LINES, _TIED_LINES = 5, 7, 7, 9  # the order at which each family stops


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


def families(n: int) -> Iterator[Moves]:
    """Groups that contain the rotations and reflections. What a problem keeps of a group is a group."""
    if n <= _ANY_LINES:
        yield _every_pairing(np.array(list(itertools.permutations(range(n)))))
    elif n <= _PAIRED_LINES:
        yield _every_pairing(_paired_permutations(n))
    elif n <= _TIED_LINES:
        lines = _paired_permutations(n)
        yield _line_moves(np.r_[lines, lines], np.r_[lines, lines[:, ::-1]])
    if 4 <= n <= _TORUS:
        yield _torus_moves(n)
