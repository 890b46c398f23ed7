"""A problem's symmetries: the constraints that break them, and the way back to every square.

A *move* is a permutation p of the cells; it takes the square x to x[p]. A search that obeys
`breaking` meets a *representative* of each orbit, and `tally` and `expand` account for the rest.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cpmagic.analysis.constraints import Constraint
from cpmagic.problem import Problem
from cpmagic.result import Batch, Tally
from cpmagic.support.errors import InputError

Moves = NDArray[np.intp]  # shape (moves, cells)
Pairs = tuple[tuple[int, int], ...]

LINE_SUM = -1  # in place of a cell to count by

_CHUNK = 2**21  # array entries made at a time


def _inequalities(moves: Moves, order: Sequence[int]) -> Pairs:
    """A stabiliser chain: each cell, paired with the rest of its orbit under the moves that fix the cells before."""
    pairs: list[tuple[int, int]] = []
    for cell in order:
        if len(moves) == 1:
            break
        pairs += [(cell, other) for other in np.unique(moves[:, cell]).tolist() if other != cell]
        moves = moves[moves[:, cell] == cell]
    return tuple(pairs)


def _as_tree(moves: Moves, order: Sequence[int]) -> Moves:
    """Sorted so that the moves which agree on the first cells of `order` stand together, the identity first."""
    return moves[np.lexsort([np.zeros(len(moves)), *(moves[:, cell] ^ cell for cell in reversed(order))])]


def _against_images(batch: Batch, tree: Moves, order: Sequence[int]) -> tuple[NDArray[np.bool_], Batch]:
    """For each square: is it the least of its images, read in `order`, and how many moves fix it?

    A run of moves that agree so far is followed as one, and only while it ties with the square.
    """
    least, run = np.ones(len(batch), bool), len(tree)
    square = move = np.zeros(0, np.intp)  # the ties, but for the identity's run
    for cell in order:
        if (alike := int((tree[:run, cell] == cell).sum())) < run:
            starts, run = np.arange(0, run, alike), alike
            own, images = batch[:, cell, None], batch[:, tree[starts[1:], cell]]
            least &= (images >= own).all(1)
            tied, branch = np.nonzero(images == own)
            square = np.r_[np.repeat(square, len(starts)), tied]
            move = np.r_[(move[:, None] + starts).ravel(), starts[1:][branch]]
        own, image = batch[square, cell], batch[square, tree[move, cell]]
        least[square[image < own]] = False
        square, move = square[image == own], move[image == own]
    return least, (np.bincount(square, minlength=len(batch)) + 1) * run


def _slices(batch: Batch, entries_each: int) -> Iterator[Batch]:
    step = max(1, _CHUNK // entries_each)
    return (batch[start : start + step] for start in range(0, len(batch), step))


@dataclass(frozen=True, eq=False)
class Group:
    """Cell moves that keep a problem, and perhaps one that does so once the numbers are complemented.

    `dihedral` holds the rotations and reflections that define classes; `moves` is either the identity
    alone or contains them. `order` is the sequence of blank cells in which the search will fill them.
    """

    problem: Problem
    moves: Moves
    dihedral: Moves
    mirror: NDArray[np.intp] | None
    order: tuple[int, ...]

    def along(self, order: Sequence[int]) -> "Group":
        """The same group, broken so that a search in this order is pruned early."""
        return replace(self, order=tuple(order))

    @property
    def size(self) -> int:
        return len(self.moves) * (1 if self.mirror is None else 2)

    @property
    def pair_sum(self) -> int:
        """A number plus its complement."""
        return self.problem.numbers.low + self.problem.numbers.high

    @cached_property
    def less(self) -> Pairs:
        """Cells (a, b) for which a search requires x[a] < x[b], or x[a] <= x[b] where numbers repeat."""
        return _inequalities(self.moves, self.order)

    @cached_property
    def class_less(self) -> Pairs:
        """Cells (a, b) with x[a] < x[b] in the least square of a class, where numbers are distinct."""
        return _inequalities(self.dihedral, range(self.problem.size))

    @cached_property
    def capped(self) -> Pairs:
        """Cells (a, b), perhaps the same, for which a search requires x[a] + x[b] <= `pair_sum`.

        The first cell holds the least number of its orbit. Mirroring swaps that number's distance from
        the bottom with the mirrored orbit's distance from the top, so one of the two squares passes.
        """
        if self.mirror is None or not self.order:
            return ()
        first = self.order[0]
        return tuple((first, cell) for cell in np.unique(self.mirror[self.moves[:, first]]).tolist())

    @cached_property
    def breaking(self) -> list[Constraint]:
        """`less` and `capped` as constraints."""
        gap = 1 if self.problem.distinct else 0
        less = [Constraint.of([(a, 1), (b, -1)], "<=", -gap) for a, b in self.less]
        return less + [Constraint.of([(a, 1), (b, 1)], "<=", self.pair_sum) for a, b in self.capped]

    @property
    def broken(self) -> list[Any]:
        """What a stored layout records of the group."""
        return [self.size, *map(list, (*self.less, *self.capped))]

    @cached_property
    def _tree(self) -> Moves:
        return _as_tree(self.moves, self.order)

    @cached_property
    def _dihedral_tree(self) -> Moves:
        return _as_tree(self.dihedral, range(self.problem.size))

    def _with_mirrors(self, batch: Batch) -> Batch:
        """Adds the mirror images that `capped` kept the search from. On a tie it finds both itself."""
        if self.mirror is None or not self.capped:
            return batch
        a, b = np.array(self.capped).T
        alone = (batch[:, a].astype(np.int64) + batch[:, b] < self.pair_sum).all(1)
        # Arithmetic in the batch's own narrow type may wrap round, but it ends in range.
        images = np.array(self.pair_sum).astype(batch.dtype) - batch[alone].take(self.mirror, axis=1)
        return np.concatenate([batch, images])

    def _sorted_out(self, found: Batch) -> Iterator[tuple[Batch, bool]]:
        """Yields (squares, True) for those that stand for an image under each move, all different,
        and (squares, False) for those that stand for themselves."""
        if self._acts_freely:
            yield self._with_mirrors(found), True
            return
        for batch in _slices(found, 4 * len(self.moves)):
            if len(self.moves) == 1 and len(self.dihedral) > 1:
                yield batch, False
                continue
            least, fixing = _against_images(batch, self._tree, self.order)
            yield self._with_mirrors(batch[least & (fixing == 1)]), True
            for symmetric in _slices(self._with_mirrors(batch[least & (fixing > 1)]), self.moves.size):
                yield _without_repeats(symmetric.take(self.moves, axis=1).reshape(-1, batch.shape[1])), False

    @property
    def _acts_freely(self) -> bool:
        return self.problem.distinct and self.problem.order > 1

    def tally(self, found: Batch, by: int | None = None) -> Tally:
        """What these representatives add to a count, for each number in the cell `by` or each `LINE_SUM`."""
        tally = Tally()
        for batch, whole_orbits in self._sorted_out(found):
            moves = self.moves if whole_orbits else self.moves[:1]
            squares = fixed = len(batch) * len(moves)
            if not whole_orbits:
                fixed = int(_against_images(batch, self._dihedral_tree, range(batch.shape[1]))[1].sum())
            numbers: Counter[int] = Counter()
            if by == LINE_SUM:  # every move keeps it
                sums = Counter(line_sums(self.problem, batch).tolist())
                numbers.update({line_sum: times * len(moves) for line_sum, times in sums.items()})
            elif by is not None:
                sources = np.unique(moves[:, by])
                values, times = np.unique(batch[:, sources], return_counts=True)
                weight = len(moves) // len(sources)
                numbers.update({v: t * weight for v, t in zip(values.tolist(), times.tolist(), strict=True)})
            tally.add(Tally(squares, fixed, numbers))
        return tally

    def expand(self, found: Batch, classes: bool = False) -> Iterator[Batch]:
        """Every square that these representatives stand for, or only the least of each class."""
        for batch, whole_orbits in self._sorted_out(found):
            moves = self.moves if whole_orbits else self.moves[:1]
            for some in _slices(batch, moves.size):
                images = some.take(moves, axis=1).reshape(-1, moves.shape[1])
                yield images[self._least_of_class(images)] if classes else images

    def some_images(self, found: Batch) -> Batch:
        """An image of each representative, under moves from all over the group."""
        squares = self._with_mirrors(found)
        picks = np.linspace(len(self.moves) - 1, 0, len(squares)).astype(int)
        return np.take_along_axis(squares, self.moves[picks], 1)

    def _least_of_class(self, batch: Batch) -> NDArray[np.bool_]:
        if not self._acts_freely:
            return _against_images(batch, self._dihedral_tree, range(batch.shape[1]))[0]
        least = np.ones(len(batch), bool)
        for a, b in self.class_less:
            least &= batch[:, a] < batch[:, b]
        return least


def line_sums(problem: Problem, squares: Batch) -> NDArray[Any]:
    """Each square's line sum, or line product, as its first row has it."""
    if "no lines" in problem.needs:
        raise InputError("a free square has no line sum to count by")
    row = squares[:, : problem.order]
    return np.asarray(row.astype(object).prod(1) if "products" in problem.needs else row.sum(1, np.int64))


def _without_repeats(batch: Batch) -> Batch:
    rows = np.ascontiguousarray(batch).view(f"V{batch.shape[1] * batch.itemsize}").ravel()
    return batch[np.unique(rows, return_index=True)[1]]
