"""A board: n² chosen numbers with their series, and the crosses that a search of them must visit."""

import itertools
import math
from typing import NamedTuple

import numpy as np

from cpmagic.engines.series.kernels import NOWHERE, Array
from cpmagic.numbers import Ints
from cpmagic.problem import Problem

# A *view* is a way to get further squares from those of a cross: 0, or a sum of these.
TRANSPOSED, COMPLEMENTED = 1, 2


def has_view(views: int, view: int) -> bool:
    """Whether a set of views, which has one bit for each, holds this one."""
    return bool(views >> view & 1)


class Lines(NamedTuple):
    """What the clues ask of the rows, or of the columns."""

    clues: Array  # a mask for each line that has any
    usable: Array  # the series that hold all the clues of one line and no others, or hold none


def selections(problem: Problem) -> Ints:
    """Each ascending choice of n² numbers that holds the clues and has the total that the line sum asks."""
    given = problem.givens.numbers
    if len(set(given.tolist())) < len(given):
        return np.empty((0, problem.size), np.int64)
    blanks, ways = problem.size - len(given), selection_count(problem)
    # A full grid is one choice, however vast the pool.
    spare = (
        np.setdiff1d(problem.numbers.nth(np.arange(*_usable(problem))), given).tolist()
        if blanks and ways
        else []
    )
    rest = np.fromiter(itertools.chain.from_iterable(itertools.combinations(spare, blanks)), np.int64)
    chosen = np.sort(np.c_[np.tile(given, (ways, 1)), rest.reshape(ways, blanks)])
    line_sums, remainders = np.divmod(chosen.sum(1), problem.order)
    return chosen.compress((remainders == 0) & (problem.sum is None or line_sums == problem.sum), axis=0)


def selection_count(problem: Problem) -> int:
    """How many choices `selections` has to look at."""
    start, stop = _usable(problem)
    ranks = problem.numbers.rank(problem.givens.numbers)
    taken = len(set(ranks[(ranks >= start) & (ranks < stop)].tolist()))
    return math.comb(max(stop - start - taken, 0), problem.size - len(ranks))


def _usable(problem: Problem) -> tuple[int, int]:
    """The range of ranks in the pool that the line sum leaves: past it, no other numbers could make the total."""
    numbers, others = problem.numbers, np.arange(problem.size - 1)
    if problem.sum is None:
        return 0, numbers.different
    total = problem.order * problem.sum
    low = total - int(numbers.nth(numbers.different - 1 - others).sum())
    high = total - int(numbers.nth(others).sum())
    start, stop = numbers.rank(np.array([low, high + 1])).tolist()
    return start, stop


def _series(order: int, powers: list[Ints]) -> Array:
    """The masks, ascending, of the sets of `order` numbers that have their share of every power's total."""
    masks, ends = np.zeros(1, np.uint32), np.zeros(1, np.intp)
    sums = [np.zeros(1, np.int64) for _ in powers]
    for _ in range(order):
        shorter, rank = np.nonzero(ends[:, None] <= np.arange(order * order))
        masks, ends = masks[shorter] | (1 << rank).astype(np.uint32), rank + 1
        sums = [partial[shorter] + power[rank] for partial, power in zip(sums, powers, strict=True)]
    fits = [total * order == power.sum() for total, power in zip(sums, powers, strict=True)]
    return np.sort(masks[np.all(fits, axis=0)])


def _lane_values(numbers: Ints, order: int) -> Array:
    """The numbers in a type so narrow that sums wrap round, but never from a wrong total to the right one."""
    steps = numbers - numbers[0]
    steps //= np.gcd.reduce(steps) or 1
    spread = steps[-order:].sum() - steps[:order].sum()
    values = np.zeros(NOWHERE + 1, np.uint8 if spread < 256 else np.uint64)
    values[: len(steps)] = steps
    return values


def _agreeing_share(order: int, clues: Array) -> float:
    """The chance that numbers dealt into lines at random keep the clues together, and apart, as given."""
    sizes = np.bitwise_count(clues).tolist()
    ways = math.perm(order, len(sizes)) * math.prod(math.perm(order, size) for size in sizes)
    return ways / math.perm(order * order, sum(sizes))


class Board:
    """`crosses` maps each first row to its columns, each with the views that its squares stand for."""

    def __init__(self, problem: Problem, numbers: Ints) -> None:
        self.order = n = problem.order
        self.numbers = numbers
        self.everything = (1 << n * n) - 1
        self.values = _lane_values(numbers, n)
        self.series = np.append(_series(n, [numbers**power for power in problem.powers]), np.uint32(0))
        self.clue_ranks = np.searchsorted(numbers, problem.givens.numbers)
        grid = np.zeros(n * n, np.uint32)
        grid[problem.givens.cells] = 1 << self.clue_ranks
        self.row_clues, self.column_clues = (grid.reshape(n, n).sum(axis, np.uint32) for axis in (1, 0))

        # Clues can prune the sets of lines, or symmetry can prune the crosses, but each spoils the other.
        mirrored = n % 2 == 1 and len(set((numbers + numbers[::-1]).tolist())) == 1
        views = 4 if mirrored else 2
        clues = [masks[masks != 0] for masks in (self.row_clues, self.column_clues)]
        self.share = _agreeing_share(n, clues[0]) * _agreeing_share(n, clues[1])
        if problem.givens and ("semi-magic" in problem.kinds or self.share < 1 / views):
            views = 1
        else:
            clues, self.share = [masks[:0] for masks in clues], 1
        self.rows, self.columns = (self._lines(masks) for masks in clues)
        # The complement must leave the anchor as it is.
        self.anchor = 1 << (n * n // 2 if views == 4 else self._rarest_rank())
        self.crosses = self._crosses(views)

    def digest(self) -> bytes:
        """All that decides which squares go with which first row."""
        crosses = [(row, *arm) for row, arms in self.crosses.items() for arm in arms]
        return self.numbers.astype("<i8").tobytes() + np.array(crosses, "<i8").tobytes()

    def _lines(self, clues: Array) -> Lines:
        held = self.series[:-1] & np.bitwise_or.reduce(clues)
        return Lines(clues, np.flatnonzero(np.isin(held, [0, *clues])).astype(np.uint16))

    def ranks_in(self, masks: Array) -> Array:
        """A table of which masks hold which ranks."""
        return np.asarray(masks[:, None] >> np.arange(len(self.numbers)) & 1)

    def _rarest_rank(self) -> int:
        """The anchor with the fewest crosses."""
        rows, columns = (
            self.ranks_in(self.series[lines.usable]).sum(0) for lines in (self.rows, self.columns)
        )
        return int(np.argmin(rows * columns))

    def _complements(self, masks: Array) -> Array:
        return np.asarray(self.ranks_in(masks) @ (1 << np.arange(len(self.numbers)))[::-1])

    def _crosses(self, views: int) -> dict[int, list[tuple[int, int]]]:
        """The greatest cross of each orbit, with a bit for each view that takes it to a new cross."""
        rows, columns = (self.series[lines.usable].astype(np.int64) for lines in (self.rows, self.columns))
        rows, columns = rows[rows & self.anchor != 0], columns[columns & self.anchor != 0]
        i, j = np.nonzero(rows[:, None] & columns == self.anchor)
        arms = [(rows[i], columns[j]), (self._complements(rows)[i], self._complements(columns)[j])]
        images = np.array([a << 32 | b for pair in arms for a, b in (pair, pair[::-1])][:views])
        greatest = images[0] == images.max(0)
        images = images[:, greatest]
        new = sum((images[view] != images[:view]).all(0) << view for view in range(views))
        crosses: dict[int, list[tuple[int, int]]] = {}
        for image, bits in zip(images[0].tolist(), np.asarray(new).tolist(), strict=True):
            crosses.setdefault(image >> 32, []).append((image & self.everything, bits))
        return crosses
