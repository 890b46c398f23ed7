"""The groups: which pieces count, which moves make them, and what a metric takes as one step."""

import logging
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

import numpy as np

from cpmagic.cube import geometry
from cpmagic.cube.geometry import OPPOSITE, Array
from cpmagic.cube.notation import Move, parse_moves, spell
from cpmagic.support.errors import InputError, unknown

log = logging.getLogger("cpmagic")

# Each group is the full cube's, seen with something left out.
VIEWS: dict[str, Callable[[Array], Array]] = {
    "3x3x3": lambda state: state,
    "2x2x2": geometry.without_edges,
    "corners": geometry.without_edges,
    "positions": geometry.without_orientation,
}

# What one listed move lets a search do in one step.
METRICS: dict[str, Callable[[Move], list[Move]]] = {
    "htm": lambda move: move.powers,
    "qtm": lambda move: [move, move.inverse],
}


def _distinct(moves: Iterable[Move]) -> list[Move]:
    return list(dict.fromkeys(moves))


class Group:
    """The states that some moves can reach. Without `moves`, every face may move."""

    def __init__(self, name: str = "3x3x3", moves: str | None = None) -> None:
        if not isinstance(name, str) or name not in VIEWS:
            raise unknown("group", name, VIEWS)
        self.name = name
        self.view = VIEWS[name]
        self.has_edges = self.view is not geometry.without_edges
        self.has_centres = name != "2x2x2"
        if moves is None:
            moves = "U R F D L B" if self.has_centres else "U R F"
        self.moves = _distinct(parse_moves(moves))
        if not self.moves:
            raise InputError('there are no moves: list at least one, as in "U R"')
        if not self.has_centres:
            self._fix_a_corner()

    def _fix_a_corner(self) -> None:
        """Without centres a move of a face is also one of its opposite, so one face an axis will do."""
        listed = {move.face for move in self.moves}
        still = [face if face not in listed or OPPOSITE[face] in listed else OPPOSITE[face] for face in "DLB"]
        self._fixed_sticker = np.logical_and.reduce([geometry.on_face(face) for face in still]).argmax()
        if clashing := [move for move in self.moves if move.face in still]:
            opposite = {move: move._replace(face=OPPOSITE[move.face]) for move in clashing}
            log.info("With one corner fixed, %s is read as %s.", spell(opposite), spell(opposite.values()))
            self.moves = _distinct(opposite.get(move, move) for move in self.moves)

    def steps(self, metric: str) -> list[Move]:
        """The moves that count as one step."""
        if not isinstance(metric, str) or metric not in METRICS:
            raise unknown("metric", metric, METRICS)
        return _distinct(step for move in self.moves for step in METRICS[metric](move))

    def state(self, *moves: Move) -> Array:
        """What `moves` do to a solved cube."""
        return self.view(geometry.compose(geometry.move(*move) for move in moves))

    @cached_property
    def _solved_states(self) -> Array:
        """A cube without centres is solved whichever way up it is."""
        ways_up = [geometry.SOLVED] if self.has_centres else geometry.isometries(mirrors=False)
        return np.array([self.view(rotation) for rotation in ways_up])

    def is_solved(self, state: Array) -> bool:
        return bool((self._solved_states == state).all(axis=1).any())

    def as_held(self, state: Array) -> Array:
        """`state` with its stickers renamed so that the piece in the fixed corner's place is at home."""
        if self.has_centres:
            return state
        renamed: Array = state[self._solved_states]
        return renamed[(renamed[:, self._fixed_sticker] == self._fixed_sticker).argmax(), :]

    def element_order(self, state: Array) -> int:
        """How many times `state` must be done to a solved cube until it is solved again."""
        power, times = state, 1
        while not self.is_solved(power):
            power, times = state[power], times + 1
        return times

    @cached_property
    def _permutation_group(self) -> Any:
        from sympy.combinatorics import Permutation, PermutationGroup

        return PermutationGroup([Permutation(self.state(move).tolist()) for move in self.moves])

    @cached_property
    def order(self) -> int:
        """The number of states, by Schreier–Sims."""
        return int(self._permutation_group.order())

    def __contains__(self, state: Array) -> bool:
        from sympy.combinatorics import Permutation

        return bool(self._permutation_group.contains(Permutation(state.tolist())))
