"""A formula under construction: one pool of variables, and clauses that are made only when read.

Encodings say how many clauses a block will have before they make it. So a formula that is too large
is refused unbuilt, and one that fits can be written out without ever being held whole.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cached_property
from itertools import chain, pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

T = TypeVar("T")

Literals = NDArray[np.int32]
Block = NDArray[np.int32]  # clauses end to end, each closed by a 0, as in DIMACS

MAX_CLAUSES = 20_000_000

# Constants may stand wherever a literal may. They are gone from the clauses that come out.
TRUE = 2**31 - 1
FALSE = -TRUE

# Stands for the empty clause, which not every solver and proof checker reads.
_CONTRADICTION = np.array([1, 0, -1, 0], np.int32)

_SHUFFLED_AT_A_TIME = 2**18  # clauses


class TooLargeError(Exception):
    """This encoding of this problem is past a limit. The message completes "the formula ..."."""


class Survey(NamedTuple):
    clauses: int  # exactly
    contradiction: bool  # whether the translation itself saw that there is no model


class Formula:
    """`size` bounds the clauses from above: those that constants satisfy are dropped as they are made.

    `poll` is called often, and may raise an exception to end the work.
    """

    def __init__(self, limit: int, poll: Callable[[], object]) -> None:
        self.variables = 0
        self.size = 0
        self._limit, self._poll = limit, poll
        self._makers: list[Callable[[], Block]] = []
        self._shared: dict[Hashable, Any] = {}

    def fresh(self, count: int) -> Literals:
        """New variables."""
        self.afford(count)
        self.variables += int(count)
        return np.arange(self.variables - count + 1, self.variables + 1, dtype=np.int32)

    def afford(self, clauses: int) -> None:
        """Give up unless there is room for this many more clauses."""
        self._poll()
        if self.size + clauses > self._limit:
            raise TooLargeError(f"would be past the limit of {self._limit:,} clauses")

    def later(self, size: int, make: Callable[[], Block]) -> None:
        """A block of at most `size` clauses."""
        self.afford(size)
        self.size += size
        self._makers.append(make)

    def add(self, *columns: ArrayLike) -> None:
        """One clause for each element of the broadcast columns, with a literal from each column."""
        self.later(np.broadcast(*columns).size, lambda: zipped(*columns))

    def add_rows(self, rows: Literals) -> None:
        """One clause a row. Short ones are padded with `FALSE`."""
        self.later(len(rows), lambda: packed(rows))

    def embed(self, pattern: "Pattern", inputs: Literals) -> None:
        """A copy of the pattern, over these inputs and new variables of its own."""
        renamed = np.concatenate([np.zeros(1, np.int32), inputs, self.fresh(pattern.helpers)])
        self.later(pattern.size, lambda: np.sign(pattern.block) * renamed[abs(pattern.block)])

    def contradict(self) -> None:
        self.later(2, lambda: _CONTRADICTION)

    @cached_property
    def survey(self) -> Survey:
        """One pass over the finished formula."""
        clauses, contradiction = 0, False
        for block in self.blocks():
            clauses += int((block == 0).sum())
            contradiction |= block is _CONTRADICTION
        return Survey(clauses, contradiction)

    def shared(self, key: Hashable, define: Callable[[], T]) -> T:
        """What `define` returns, called once a key: a row and a column reuse their cell's variables."""
        if key not in self._shared:
            self._shared[key] = define()
        found: T = self._shared[key]
        return found

    def blocks(self) -> Iterator[Block]:
        for make in self._makers:
            self._poll()
            block = make()
            empty = (np.diff(np.flatnonzero(block == 0), prepend=-1) == 1).any()
            yield _CONTRADICTION if empty else block


class Pattern(NamedTuple):
    """Clauses from one of PySAT's encoders, over its inputs 1, 2, ... and then `helpers` more variables."""

    block: Block
    size: int
    helpers: int

    @classmethod
    def of(cls, clauses: Sequence[Sequence[int]], inputs: int) -> "Pattern":
        block = block_of(clauses)
        return cls(block, len(clauses), int(abs(block).max(initial=inputs)) - inputs)


def zipped(*columns: ArrayLike) -> Block:
    """The clauses that take one literal from each of the broadcast columns."""
    rows = np.empty((*np.broadcast(*columns).shape, len(columns)), np.int32)
    for i, column in enumerate(columns):
        rows[..., i] = column
    return packed(rows.reshape(-1, len(columns)))


def packed(rows: Literals) -> Block:
    """Rows of literals and constants as a block."""
    closed = np.zeros((len(rows), rows.shape[1] + 1), np.int32)
    closed[:, :-1] = rows
    flat = closed[~(rows == TRUE).any(1)].ravel()
    return np.asarray(flat[flat != FALSE])


def block_of(clauses: Sequence[Sequence[int]]) -> Block:
    return np.fromiter(chain.from_iterable((*clause, 0) for clause in clauses), np.int32)


def clause_starts(block: Block) -> NDArray[np.intp]:
    """Where each clause begins, in a block that has any."""
    return np.insert(np.flatnonzero(block[:-1] == 0) + 1, 0, 0)


def shuffled(block: Block, random: np.random.Generator) -> Iterator[Block]:
    """The same clauses in a random order, some at a time."""
    if not len(block):
        return
    edges = np.r_[clause_starts(block), len(block)]
    order = random.permutation(len(edges) - 1)
    for chosen in np.array_split(order, len(order) // _SHUFFLED_AT_A_TIME + 1):
        lengths = edges[chosen + 1] - edges[chosen]
        moved_by = edges[chosen + 1] - np.cumsum(lengths)
        yield block[np.arange(lengths.sum()) + np.repeat(moved_by, lengths)]


def clauses_of(block: Block) -> list[list[int]]:
    """A block as the lists of Python integers that PySAT takes."""
    ends = np.flatnonzero(block == 0)
    if len(ends) and (np.diff(ends) == ends[0] + 1).all():  # one width: NumPy builds the lists faster
        rows: list[list[int]] = block.reshape(len(ends), -1)[:, :-1].tolist()
        return rows
    flat = block.tolist()
    return [flat[start + 1 : end] for start, end in pairwise([-1, *ends.tolist()])]
