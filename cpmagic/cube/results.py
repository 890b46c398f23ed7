"""What the cube's searches return. Each says why it ended."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate
from typing import Literal, NamedTuple

# "finished": the question is answered. "effort": the search reached the point where it stops unless
# told to go on. "memory": the next layer would not have fitted.
Ending = Literal["finished", "effort", "memory", "time limit", "interrupted"]


class Level(NamedTuple):
    """One finished depth: its states, their ratio to the depth before, and what it cost."""

    depth: int
    states: int
    growth: float | None
    seconds: float
    memory: int  # bytes that the process held at the end of this depth
    stored: int  # states in this depth's layer; their images under symmetry give the rest
    stored_bytes: int
    kept: bool  # False for a last depth that was only counted: `stored` is then what its layer would hold


class Progress(NamedTuple):
    """A search under way: the finished depths, what it is doing now, and how much of that is done."""

    order: int
    levels: tuple[Level, ...]
    task: str
    fraction: float


OnProgress = Callable[[Progress], object]


@dataclass(frozen=True)
class Result:
    """`steps` are the moves that counted as one, and `order` is the number of states in the group."""

    group: str
    steps: str
    order: int
    ended: Ending
    seconds: float


@dataclass(frozen=True)
class Exploration(Result):
    """The exact number of states at each distance that the search finished."""

    levels: tuple[Level, ...]

    @property
    def depths(self) -> list[int]:
        return [level.states for level in self.levels]

    @property
    def stored(self) -> list[int]:
        return [level.stored for level in self.levels]

    @property
    def stored_bytes(self) -> list[int]:
        return [level.stored_bytes for level in self.levels]

    @property
    def totals(self) -> list[int]:
        """The states within each distance."""
        return list(accumulate(self.depths))

    @property
    def seen(self) -> int:
        return sum(self.depths)

    @property
    def share(self) -> float:
        return self.seen / self.order

    @property
    def complete(self) -> bool:
        """Whether the search has seen the whole group."""
        return self.seen == self.order


@dataclass(frozen=True)
class Doubling(Result):
    """The size of the starting set, and of the set after each finished round."""

    rounds: list[int]


@dataclass(frozen=True)
class Solved(Result):
    """A scramble's order and a shortest solution, which is None if the search ended without one.

    No solution is shorter than `at_least` steps. That is None if the moves cannot solve it at all.
    """

    element_order: int
    solution: str | None
    at_least: int | None

    @property
    def length(self) -> int | None:
        return None if self.solution is None else len(self.solution.split())
