"""Squares drawn uniformly: count every part, draw ranks at random, and fetch the squares at those ranks.

A square's *rank* is its place, from 0, in some fixed order of all the squares. Any order will do, since
the ranks are drawn without regard to it.
"""

import logging
import math
import random
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Protocol, TypeVar, runtime_checkable

import numpy as np

from cpmagic.analysis.plan import best_order
from cpmagic.analysis.symmetry import find_group
from cpmagic.engines.enumeration import Enumeration
from cpmagic.numbers import Ints
from cpmagic.problem import Problem
from cpmagic.result import Batch, Count
from cpmagic.search.counting import Counting
from cpmagic.search.processes import parallel
from cpmagic.support.errors import WrongAnswerError
from cpmagic.support.run import Run, Stopped

K = TypeVar("K")

log = logging.getLogger("cpmagic")

MAX_SAMPLE = 1_000_000
_LONGEST_WALK = 10**7  # squares to pass on the way to each one wanted; past this, more counting is quicker
_CHUNK = 4096  # representatives expanded at a time


@runtime_checkable
class _Skipping(Protocol):
    """An enumeration that can pass over squares without making them."""

    def blocks(self, part: int, run: Run) -> Iterator[tuple[int, Callable[[Ints], Batch]]]:
        """For each run of the part's squares: its size, and a function from ranks within it to squares."""


@runtime_checkable
class _Unranking(Protocol):
    """An enumeration that counts without visiting, and finds the square at a rank by going back over its counts."""

    def squares_at(self, ranks: Sequence[int], run: Run) -> Batch: ...


class Sampler:
    """Draws from a whole, finite problem. Raises `Stopped` once the run is."""

    def __init__(self, problem: Problem, strategy: str, run: Run) -> None:
        self.problem, self.strategy, self.run = problem, strategy, run
        self.counting = Counting(problem, strategy, run)
        self.population = 0  # the squares or classes that there are to draw from

    def draw(self, size: int, classes: bool) -> Batch:
        """Different squares in random order, or the least of as many classes. All, if there are no more."""
        count = _finish(self.counting)
        self.population = count.classes if classes else count.squares
        if size > self.population > 0:
            what = "classes" if classes else "squares"
            log.warning(
                "The sample holds all the %s that there are: %d, not %d.", what, self.population, size
            )
        if not (size := min(size, self.population)):
            return np.empty((0, self.problem.size), np.int64)
        chance = random.Random(self.run.seed)
        if not classes:
            return self._squares(size, count.squares, chance)
        # Each class has one least square, so the least among uniform squares are uniform classes.
        tries = (size + 3 * math.isqrt(size)) * count.squares // count.classes
        no_symmetry = find_group(self.problem, "none")  # under which a square stands only for itself
        while True:
            squares = self._squares(min(tries, count.squares), count.squares, chance)
            least = np.concatenate([squares[:0], *no_symmetry.expand(squares, classes=True)])
            if len(least) >= size:
                return least[:size]
            tries *= 2

    def _squares(self, size: int, total: int, chance: random.Random) -> Batch:
        ranks = _different_ranks(size, total, chance)
        squares = self._at_ranks(self.counting, sorted(ranks))
        return squares[np.random.default_rng(chance.getrandbits(64)).permutation(size)]

    def _at_ranks(self, counted: Counting, ranks: list[int]) -> Batch:
        if counted.only_square is not None:
            return counted.only_square.reshape(1, -1)
        assert counted.enumeration and counted.ledger
        if isinstance(counted.enumeration, _Unranking):
            return counted.enumeration.squares_at(ranks, self.run)
        problem, wanted = counted.problem, _deal(ranks, counted.ledger.sizes)
        walk = sum(within[-1] for within in wanted.values())
        if walk > _LONGEST_WALK * len(ranks) and not isinstance(counted.enumeration, _Skipping):
            return self._by_one_more_clue(problem, ranks)
        with (
            parallel(counted.enumeration, counted.strategy, "list", self.run.workers) as enumeration,
            ThreadPoolExecutor(self.run.workers) as threads,
        ):
            found = threads.map(lambda part: _fetch(enumeration, part, wanted[part], self.run), wanted)
            return np.concatenate(list(found))

    def _by_one_more_clue(self, problem: Problem, ranks: list[int]) -> Batch:
        """For squares too many to walk through: order them by the number in the cell that a search fills first."""
        cell = divmod(best_order(find_group(problem))[0], problem.order)
        sizes = _finish(Counting(problem, self.strategy, self.run, by=cell)).by or {}
        found = []
        for number, within in _deal(ranks, sizes).items():
            narrower = problem.replace(givens={**problem.givens, cell: number})
            _finish(counted := Counting(narrower, self.strategy, self.run))
            found.append(self._at_ranks(counted, within))
        return np.concatenate(found)


def _finish(counting: Counting) -> Count:
    if choice := counting.plan():
        if counting.hopeless:
            advice = "`limit` for some squares that are not uniform: a `sample` needs the exact count"
            counting.refuse_unless_none(choice, advice)
        else:
            counting.run_parts()
    if not counting.complete:
        raise Stopped
    return counting.snapshot("finished")


def _different_ranks(size: int, total: int, chance: random.Random) -> set[int]:
    """Floyd's algorithm, since `random.sample` takes no range past 64 bits."""
    ranks: set[int] = set()
    for top in range(total - size, total):
        rank = chance.randint(0, top)
        ranks.add(top if rank in ranks else rank)
    return ranks


def _deal(ranks: list[int], sizes: Mapping[K, int]) -> dict[K, list[int]]:
    """Ascending ranks among all the squares, as ranks within each share that gets any."""
    dealt, start = {}, 0
    for key, size in sorted(sizes.items()):
        if within := ranks[bisect_left(ranks, start) : bisect_left(ranks, start + size)]:
            dealt[key] = [rank - start for rank in within]
        start += size
    return dealt


def _fetch(enumeration: Enumeration, part: int, ranks: list[int], run: Run) -> Batch:
    """The squares at these ascending ranks within a part."""
    wanted, passed = np.array(ranks), 0
    found: list[Batch] = []

    def offer(size: int, at: Callable[[Ints], Batch]) -> None:
        nonlocal passed
        first, last = np.searchsorted(wanted, [passed, passed + size])
        if first < last:
            found.append(at(wanted[first:last] - passed))
        passed += size
        if passed > ranks[-1]:
            inner.stop()

    with run.limited(math.inf, workers=1) as inner:
        if isinstance(enumeration, _Skipping):
            for block in enumeration.blocks(part, inner):
                offer(*block)
        else:
            _walk(enumeration, part, inner, lambda batch: offer(len(batch), batch.__getitem__))
    if run.stopped:
        raise Stopped
    if passed <= ranks[-1]:
        raise WrongAnswerError(f"part {part} has fewer squares when it is listed than when it is counted")
    return np.concatenate(found)


def _walk(enumeration: Enumeration, part: int, run: Run, emit: Callable[[Batch], object]) -> None:
    """Every square of a part, in an order that does not depend on where the clock cuts a solver's batches."""
    held = np.empty((0, enumeration.problem.size), np.int8)

    def expand(found: Batch) -> None:
        for batch in enumeration.group.expand(found):
            if run.stopped:
                return
            emit(batch)

    def gather(found: Batch) -> None:
        nonlocal held
        held = np.concatenate([held, found])
        while len(held) >= _CHUNK:
            expand(held[:_CHUNK])
            held = held[_CHUNK:]

    if enumeration.search(part, run, gather) and len(held):
        expand(held)
