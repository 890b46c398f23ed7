"""The magic squares of a cross: pairs of diagonals, then the moves that keep them diagonals."""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

import numpy as np

from cpmagic.analysis.group import Group
from cpmagic.engines.series.board import COMPLEMENTED, TRANSPOSED, Board, has_view
from cpmagic.engines.series.kernels import MAX_ORDER, NOWHERE, TRANSVERSALS, Array, Cross
from cpmagic.engines.series.kernels.complete import count_magic, lay_magic
from cpmagic.engines.series.kernels.images import choose, count_by_rank, spread
from cpmagic.result import Batch

_FEW = 4


@cache
def diagonal_pairs(n: int) -> tuple[Array, Array]:
    """The pairs of `TRANSVERSALS` that can be the two diagonals, and the order of the lines for each.

    The diagonals fit if, going from a row along one and back along the other, the rows pair off.
    """
    index = {tuple(columns): i for i, columns in enumerate(TRANSVERSALS.tolist())}
    orders = list(itertools.permutations(range(n)))
    pairings = {tuple(rows[-1 - rows.index(row)] for row in range(n)): rows for rows in orders}
    padding = tuple(range(n, MAX_ORDER))
    found = {}
    for main, (partners, rows) in itertools.product(orders, pairings.items()):
        anti = tuple(main[row] for row in partners)
        if main <= anti:
            found[index[main + padding], index[anti + padding]] = rows, [main[row] for row in rows]
    return np.array(list(found), np.uint16), np.array(list(found.values()), np.uint8)


@cache
def _moves(n: int) -> Array:
    """The reorderings of rows and columns that keep both diagonals, then the same transposed."""
    orders = [p for p in itertools.permutations(range(n)) if all(p[i] + p[-1 - i] == n - 1 for i in range(n))]
    grids = np.array([np.add.outer(np.multiply(p, n), q) for p in orders for q in sorted({p, p[::-1]})])
    return np.concatenate([grids, grids.transpose(0, 2, 1)]).reshape(-1, n * n).astype(np.uint8)


def _by_source(moves: Array, *cells: int) -> list[tuple[int, ...]]:
    """Rows (sources..., mask): the cells that these cells come from, under the moves in the mask."""
    masks: dict[tuple[int, ...], int] = defaultdict(int)
    for i, sources in enumerate(moves[:, cells].tolist()):
        masks[tuple(sources)] |= 1 << i
    return [(*sources, mask) for sources, mask in masks.items()]


def _tests(rows: list[tuple[int, ...]]) -> Array:
    return np.array(rows, np.uint32).reshape(-1, 3)


class Magic:
    """Counts or lists the squares of one board's crosses."""

    def __init__(self, board: Board, group: Group) -> None:
        self.board, self.problem = board, group.problem
        self.pairs, self.orders = diagonal_pairs(board.order)
        self.moves = moves = _moves(board.order)
        self.lays_out = bool(self.problem.givens) or self.problem.powers != (1,)  # even to count
        self.reorderings = len(moves) // 2
        clues = zip(self.problem.givens.cells.tolist(), board.clue_ranks.tolist(), strict=True)
        self.clue_tests = _tests(
            [(at, rank, mask) for cell, rank in clues for at, mask in _by_source(moves, cell)]
        )
        self.class_tests = _tests([test for a, b in group.class_less for test in _by_source(moves, a, b)])
        self.sources = [np.array(_by_source(moves, cell), np.uint32) for cell in range(self.problem.size)]

    def some_squares(self, cross: Cross, views: int) -> Batch:
        """A few squares to verify, each under its first chosen move. Asking makes the kernel lay them out."""
        found = [np.zeros((0, self.problem.size), np.uint8)]
        for squares, choices in self._images(cross, views):
            for i in np.flatnonzero(choices)[:_FEW]:
                first_move = (int(choices[i]) & -int(choices[i])).bit_length() - 1
                found.append(squares[self.moves[first_move], i][None])
        return np.asarray(self.board.numbers[np.concatenate(found)])

    def count(self, cross: Cross, views: int) -> int:
        if self.lays_out:
            return sum(int(np.bitwise_count(choices).sum()) for _, choices in self._images(cross, views))
        return count_magic(cross, self.board.values, self.pairs) * self.reorderings * views.bit_count()

    def count_by_rank(self, cross: Cross, views: int, cell: int) -> Array:
        times = np.zeros(NOWHERE, np.int64)
        for squares, choices in self._images(cross, views):
            times += count_by_rank(squares, choices, self.sources[cell])
        return times

    def squares(self, cross: Cross, views: int, numbers: Array, classes: bool) -> Iterator[Batch]:
        for squares, choices in self._images(cross, views, classes):
            yield spread(squares, choices, self.moves, numbers)

    def squares_at(self, cross: Cross, views: int, numbers: Array, places: Array) -> Batch:
        """The squares at these ascending places among the cross's, without making the others."""
        found = []
        for squares, choices in self._images(cross, views):
            sizes = np.bitwise_count(choices).astype(np.int64)
            here, places = places[places < sizes.sum()], places[places >= sizes.sum()] - sizes.sum()
            owners = np.searchsorted(sizes.cumsum(), here, "right")
            images = spread(squares.take(owners, axis=1), choices[owners], self.moves, numbers)
            # Each is as far from the end of its owner's images here as it would be among them all.
            found.append(images[sizes[owners].cumsum() - (sizes.cumsum()[owners] - here)])
        return np.concatenate(found)

    def _images(self, cross: Cross, views: int, classes: bool = False) -> Iterator[tuple[Array, Array]]:
        """The cross's squares, then their complements, each with the choice of moves that meet the clues."""
        squares = lay_magic(cross, self.board.values, self.pairs, self.orders)
        for power in self.problem.powers[1:]:
            squares = self._with_diagonals_in(power, squares)
        upright = (1 << self.reorderings) - 1  # a mask of the moves that do not transpose
        transposing = upright << self.reorderings
        for view in (0, COMPLEMENTED):
            moves = upright if has_view(views, view) else 0
            if has_view(views, view + TRANSPOSED):
                moves |= transposing
            if moves:
                ranks = self.problem.size - 1 - squares if view else squares
                below = self.class_tests if classes else self.class_tests[:0]
                yield ranks, choose(ranks, moves, self.clue_tests, below)

    def _with_diagonals_in(self, power: int, squares: Array) -> Array:
        """Rows and columns are series in every power, but the kernel adds up diagonals only in the first."""
        n = self.board.order
        grids = (self.board.numbers**power)[squares].reshape(n, n, -1)
        line_sums = grids[0].sum(0)
        return squares.compress((grids.trace() == line_sums) & (grids[::-1].trace() == line_sums), axis=1)
