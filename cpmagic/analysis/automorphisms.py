"""Every permutation of the cells that keeps a problem, found as the automorphisms of a coloured graph.

A permutation keeps the equations exactly if it keeps the matrix that projects onto their solutions. Its entries
colour the pairs of cells, and clues and conditions colour the cells. The search is the usual one: single a cell
out, refine the colours, and go on until each cell has its own. Colours only rule permutations out: the caller's
exact test decides on each that is left.
"""

import math
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cpmagic.analysis.constraints import Constraint
from cpmagic.analysis.form import Form
from cpmagic.analysis.group import Moves

Colours = NDArray[np.uint64]
Move = NDArray[np.intp]
Test = Callable[[Move], bool]

MAX_ORDER = 16  # the projection is cubic in the cells

_PRIME = 2**25 - 39  # arithmetic modulo it is exact, and a row of products fits a word
_MOST_REFINEMENTS = 5000


class GaveUpError(Exception):
    """The colours say too little about this problem for the search to end soon."""


class Graph(NamedTuple):
    cells: Colours
    pairs: Colours


class Chain(NamedTuple):
    """A group as a stabiliser chain. `cosets[k]` take `base[k]` to each cell of its orbit, and fix those before."""

    base: list[int]
    cosets: list[Moves]

    @property
    def size(self) -> int:
        return math.prod(map(len, self.cosets))

    @property
    def breaking(self) -> list[Constraint]:
        """Where all numbers differ, one square of each orbit meets these."""
        orbits = (
            (cell, moves[1:, cell].tolist()) for cell, moves in zip(self.base, self.cosets, strict=True)
        )
        return [
            Constraint.of([(cell, 1), (other, -1)], "<=", -1) for cell, orbit in orbits for other in orbit
        ]

    def move(self, rank: int, cells: int) -> Move:
        """The move at this rank among `size`."""
        move = np.arange(cells)
        for cosets in self.cosets:
            rank, index = divmod(rank, len(cosets))
            move = move[cosets[index]]
        return move

    def moves(self, cells: int) -> Moves:
        """The whole group. Look at `size` first."""
        moves = np.arange(cells)[None]
        for cosets in reversed(self.cosets):
            moves = cosets[:, moves].reshape(-1, cells)
        return moves


def _mixed(words: NDArray[Any]) -> Colours:
    """A hash of each word, so that sums of hashes tell multisets apart."""
    mixed = words.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    for factor in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        mixed = (mixed ^ mixed >> np.uint64(31)) * np.uint64(factor)
    return np.asarray(mixed)


def _row(constraint: Constraint, size: int, pair_sum: int | None) -> NDArray[np.int64]:
    row = constraint.row(size)
    if pair_sum is not None:
        row = [*(-weight for weight in row[:-1]), row[-1] + pair_sum * sum(constraint.weights)]
    return np.array([entry % _PRIME for entry in row], np.int64)


def _projection(rows: Iterable[NDArray[np.int64]], width: int) -> NDArray[np.int64]:
    projection = np.eye(width, dtype=np.int64)
    for row in rows:
        normal = projection @ row % _PRIME
        if length := int(normal @ normal % _PRIME):
            projection = (projection - np.outer(normal, normal * pow(length, -1, _PRIME) % _PRIME)) % _PRIME
    return projection


def graph_of(form: Form, mirrored: bool = False) -> Graph:
    """The graph of a form without clues, and its problem's clues. If `mirrored`, of their complement."""
    problem, size = form.problem, form.problem.size
    pair_sum = problem.numbers.low + problem.numbers.high if mirrored else None
    cells, pairs = np.zeros(size, np.uint64), np.zeros((size, size), np.uint64)
    clues = problem.givens.numbers
    cells[problem.givens.cells] = _mixed(clues if pair_sum is None else pair_sum - clues)
    for cell, allowed in form.allowed.items():
        cells[cell : cell + 1] += np.uint64(allowed.different)
    for table in form.tables:
        projection = _projection((_row(each, size, pair_sum) for each in form.equations(table)), size + 1)
        pairs = _mixed(pairs + projection[:size, :size].astype(np.uint64))
        cells = _mixed(cells + projection[:size, size].astype(np.uint64))
        for each in form.constraints:
            if each.table == table and each.relation != "=":
                normal = projection @ _row(each, size, pair_sum) % _PRIME
                cells += _mixed((normal if each.relation == "<=" else normal * normal % _PRIME)[:size])
    return Graph(cells + _mixed(pairs.diagonal()), pairs)


class Matcher:
    """Looks for moves p that pass `test`, and in which each cell c of `target` is like p[c] of `source`."""

    def __init__(self, source: Graph, target: Graph, test: Test) -> None:
        self._source, self._target, self._test = source, target, test
        self._refinements = 0

    def _refined(self, graph: Graph, colours: Colours, singled_out: int | None = None) -> Colours:
        self._refinements += 1
        if self._refinements > _MOST_REFINEMENTS:
            raise GaveUpError
        if singled_out is not None:
            colours = colours + (np.arange(len(colours)) == singled_out)
        before = 0
        while before < (classes := len(set(colours.tolist()))):
            before, colours = classes, _mixed(colours) + _mixed(graph.pairs + colours).sum(1)
        return colours

    def _match(self, source: Colours, target: Colours) -> Move | None:
        ranking, wanted = np.argsort(source), np.argsort(target)
        if not np.array_equal(source[ranking], target[wanted]):
            return None
        ties = np.flatnonzero(np.diff(target[wanted]) == 0)
        if not len(ties):
            move = ranking[np.argsort(wanted)]
            return move if self._test(move) else None
        cell = int(wanted[ties[0]])
        narrowed = self._refined(self._target, target, cell)
        for other in np.flatnonzero(source == target[cell]).tolist():
            if (found := self._match(self._refined(self._source, source, other), narrowed)) is not None:
                return found
        return None

    def any_move(self) -> Move | None:
        return self._match(*(self._refined(graph, graph.cells) for graph in (self._source, self._target)))

    def chain(self, order: Iterable[int], fixed: Iterable[int] = ()) -> Chain:
        """The group of the moves that keep the `fixed` cells in place, where source and target are one graph."""
        graph, chain = self._source, Chain([], [])
        colours = self._refined(graph, graph.cells)
        for cell in fixed:
            colours = self._refined(graph, colours, cell)
        for cell in order:
            alike = np.flatnonzero(colours == colours[cell]).tolist()
            if len(alike) == 1:
                continue
            narrowed, generators = self._refined(graph, colours, cell), []
            cosets = {cell: np.arange(len(colours))}
            for other in (other for other in alike if other not in cosets):
                if (move := self._match(self._refined(graph, colours, other), narrowed)) is not None:
                    generators.append(move)
                    _close(cosets, generators, cell)
            if generators:
                chain.base.append(cell)
                chain.cosets.append(np.array(list(cosets.values())))
            colours = narrowed
        return chain


def _close(cosets: dict[int, Move], generators: list[Move], cell: int) -> None:
    """Add a move for each further cell to which products of the generators take this one."""
    waiting = list(cosets.values())
    while waiting:
        known = waiting.pop()
        for move in (generator[known] for generator in generators):
            if int(move[cell]) not in cosets:
                cosets[int(move[cell])] = move
                waiting.append(move)
