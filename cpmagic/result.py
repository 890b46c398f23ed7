"""What searches return. Each says why it ended; completeness follows from that."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import TYPE_CHECKING, Any, Literal

from numpy.typing import NDArray

if TYPE_CHECKING:
    from cpmagic.problem import Problem

Number = int | Fraction
Square = NDArray[Any]  # shape (order, order): int64, or Fractions if the problem has any
Batch = NDArray[Any]  # the same, of shape (squares, cells)
Status = Literal["found", "impossible", "stopped"]
Ending = Literal["running", "finished", "time limit", "interrupted"]


@dataclass(frozen=True, eq=False)
class Solution:
    """One square, or why there is none."""

    status: Status
    square: Square | None = None
    strategy: str = ""
    seconds: float = 0.0
    unique: bool | None = None
    conflict: tuple[tuple[int, int, Number], ...] = ()  # clues, as 0-based (row, column, value)
    reason: str | None = None
    stats: Mapping[str, float] = field(default_factory=dict)
    method: str = ""  # which of the strategy's methods found the square, if it has several
    conflicting_conditions: tuple[str, ...] = ()  # as the user wrote them
    mend: tuple[int, int, Number] | None = None  # one clue's value that would give a square
    objective: Number | None = None  # the square's value
    bound: Number | None = None  # no square is better than this
    optimal: bool | None = None
    problem: "Problem | None" = field(default=None, repr=False)  # as the user stated it

    @property
    def order(self) -> int | None:
        return None if self.problem is None else self.problem.order

    @property
    def numbers(self) -> str | None:
        """The numbers that the answer is about."""
        return None if self.problem is None else str(self.problem.numbers)

    @property
    def sum(self) -> Number | None:
        """The square's line sum or product. Without a square, the one that the problem requires, if any."""
        if self.problem is None:
            return None
        if self.square is None:
            total = self.problem.line_sum()
        else:
            row = self.square[0].tolist()
            total = Fraction(math.prod(row) if "multiplicative" in self.problem.kinds else sum(row))
        return total if total is None or total.denominator > 1 else total.numerator


@dataclass
class Tally:
    """What some parts of a count add up to.

    `fixed` is Burnside's sum: over the squares, how many of the problem's rotations and reflections
    leave each as it is. It equals `squares` unless numbers repeat.
    """

    squares: int = 0
    fixed: int = 0
    by: Counter[int] = field(default_factory=Counter)

    def add(self, other: "Tally") -> None:
        self.squares += other.squares
        self.fixed += other.fixed
        self.by.update(other.by)


@dataclass(frozen=True)
class Projection:
    """A total extrapolated from a random sample of a count's parts, with its 95% interval."""

    squares: float
    low: float
    high: float


@dataclass(frozen=True)
class Count:
    """An exact count if `complete`; otherwise `squares`, `classes` and `by` are lower bounds."""

    ended: Ending
    squares: int
    classes: int
    symmetries: int
    strategy: str
    seconds: float
    by: Mapping[Number, int] | None = None
    resumed: int = 0
    parts: int = 0
    parts_done: int = 0
    projection: Projection | None = None
    squares_per_second: float | None = None
    seconds_left: float | None = None
    reason: str | None = None
    stats: Mapping[str, float] = field(default_factory=dict)
    cpu_seconds: float = 0.0

    @property
    def complete(self) -> bool:
        return self.ended == "finished"


@dataclass(frozen=True)
class Broken:
    """A rule that a grid breaks: its name, what it adds up to and what it should."""

    line: str
    sum: Number
    expected: Number | float


@dataclass(frozen=True)
class Check:
    """What a filled grid is. `faults` are wrong numbers and clues, in words."""

    magic: bool
    sum: Number | None
    kinds: tuple[str, ...]
    broken: tuple[Broken, ...]
    faults: tuple[str, ...] = ()
