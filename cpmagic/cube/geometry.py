"""The cube's moves and symmetries, derived from where its stickers are in space.

A state is a permutation of the 48 stickers that move: `state[s]` is where the sticker whose home
is `s` has gone. So "x, then y" is `y[x]`. Corner c owns stickers 3c to 3c + 2, and edge e owns
24 + 2e and 25 + 2e.
"""

from collections.abc import Iterable
from functools import cache
from itertools import permutations, product
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Vector = tuple[int, ...]

FACES = {"U": (0, 1, 0), "R": (1, 0, 0), "F": (0, 0, 1), "D": (0, -1, 0), "L": (-1, 0, 0), "B": (0, 0, -1)}
OPPOSITE = dict(zip("URFDLB", "DLBURF", strict=True))

CORNERS, EDGES = 8, 12
FIRST_EDGE = 3 * CORNERS
SOLVED = np.arange(FIRST_EDGE + 2 * EDGES)


def _normals(piece: Vector) -> list[Vector]:
    """The ways that a piece's stickers face. Every corner's go round in the same sense."""
    x, y, z = piece
    normals = [(0, y, 0), (0, 0, z), (x, 0, 0)]
    return [normal for normal in normals[:: -1 if x * y * z < 0 else 1] if any(normal)]


_PIECES = [piece for zeros in (0, 1) for piece in product((1, 0, -1), repeat=3) if piece.count(0) == zeros]
_STICKERS = np.array([(piece, normal) for piece in _PIECES for normal in _normals(piece)])
_NUMBER = {sticker.tobytes(): number for number, sticker in enumerate(_STICKERS)}


def _moved_by(matrix: Array) -> Array:
    return np.array([_NUMBER[sticker.tobytes()] for sticker in _STICKERS @ matrix.T])


def on_face(face: str) -> Array:
    """Which stickers belong to the pieces of a face."""
    stickers: Array = _STICKERS[:, 0] @ FACES[face] == 1
    return stickers


@cache
def move(face: str, quarters: int) -> Array:
    """The state after so many clockwise quarter turns of a face, as seen from outside."""
    axis = np.array(FACES[face])
    clockwise = np.outer(axis, axis) + np.cross(axis, np.eye(3, dtype=int))
    return np.where(on_face(face), _moved_by(np.linalg.matrix_power(clockwise, quarters)), SOLVED)


@cache
def isometries(mirrors: bool = True) -> Array:
    """The 24 rotations of the whole cube and, with `mirrors`, the 24 reflections."""
    matrices = [
        np.diag(signs)[:, axes] for axes in permutations(range(3)) for signs in product((1, -1), repeat=3)
    ]
    return np.array([_moved_by(matrix) for matrix in matrices if mirrors or np.linalg.det(matrix) > 0])


def compose(states: Iterable[Array]) -> Array:
    """The state after doing each of `states`, one after another."""
    result = SOLVED
    for state in states:
        result = state[result]
    return result


def inverse(states: Array) -> Array:
    return np.argsort(states, axis=-1)


def corner_places(states: Array) -> Array:
    """Where each corner has gone, its twist ignored."""
    return states[..., :FIRST_EDGE:3] // 3


def without_orientation(state: Array) -> Array:
    """The same pieces in the same places, none twisted or flipped."""
    stickers_a_piece = np.where(SOLVED < FIRST_EDGE, 3, 2)
    straightened: Array = state - state % stickers_a_piece + SOLVED % stickers_a_piece
    return straightened


def without_edges(state: Array) -> Array:
    return np.where(SOLVED < FIRST_EDGE, state, SOLVED)
