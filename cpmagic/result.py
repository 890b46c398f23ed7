"""What searches return. Each says why it ended; completeness follows from that."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from numpy.typing import NDArray

from cpmagic.numbers import Number, simplest
from cpmagic.support.notebook import facts_table, grid_table

if TYPE_CHECKING:
    from cpmagic.problem import Problem

Square = NDArray[Any]  # shape (order, order): int64, or Fractions if the problem has any
Batch = NDArray[Any]  # the same, of shape (squares, cells)
Status = Literal["found", "impossible", "stopped"]
Ending = Literal["running", "finished", "time limit", "interrupted"]

_MOST_RUNS = 1000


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
    given_up: tuple[str, ...] = ()  # of "whole", "different" and "positive", for `any` numbers
    remedies: tuple[str, ...] = ()  # arguments that would give a square, such as "repeats=True"
    steps: tuple[str, ...] = ()
    problem: "Problem | None" = field(default=None, repr=False)  # as the user stated it

    @property
    def order(self) -> int | None:
        return None if self.problem is None else self.problem.order

    @property
    def numbers(self) -> str | None:
        """The numbers that the answer is about, as `Problem` takes them. A very long list is summed up."""
        if self.problem is None:
            return None
        numbers = self.problem.numbers
        return str(numbers) if numbers.endless or len(numbers.lows) <= _MOST_RUNS else numbers.brief()

    @property
    def sum(self) -> Number | None:
        """The square's line sum or product. Without a square, the one that the problem requires, if any."""
        from cpmagic.verify import line_sum_of

        if self.problem is None:
            return None
        if self.square is not None:
            return line_sum_of(self.problem, self.square)
        known = self.problem.line_sum(self.problem.sum_power)
        is_real = known is not None and (known * self.problem.scale).denominator == 1
        return simplest(known) if known is not None and is_real else None

    @property
    def unknowns(self) -> dict[str, Number]:
        """The number that each letter of the puzzle stands for."""
        if self.problem is None or self.square is None:
            return {}
        return {letter: simplest(self.square[cells[0]]) for letter, cells in self.problem.unknowns.items()}

    def _repr_html_(self) -> str:
        spell = self.problem.spell if self.problem else str
        facts = {
            "problem": self.problem and self.problem.describe(self.sum),
            "status": self.status,
            "reason": self.reason,
            "conflict": ", ".join(f"r{r + 1}c{c + 1} = {spell(value)}" for r, c, value in self.conflict),
            "remedies": ", ".join(self.remedies),
            "letters": ", ".join(f"{letter} = {spell(value)}" for letter, value in self.unknowns.items()),
            "given up": ", ".join(self.given_up),
            "unique": self.unique,
            "objective": None if self.objective is None else spell(self.objective),
            "optimal": self.optimal,
            "strategy": self.strategy,
        }
        if self.square is None:
            return facts_table(facts)
        return grid_table(self.square, spell, self.problem.givens if self.problem else ()) + facts_table(
            facts
        )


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

    def _repr_html_(self) -> str:
        bound = "" if self.complete else "at least "
        facts = {
            "squares": f"{bound}{self.squares:,}",
            "classes": f"{bound}{self.classes:,}",
            "ended": self.ended,
            "reason": self.reason,
            "strategy": self.strategy,
            "seconds": f"{self.seconds:.2f}",
        }
        by = {f"with {value}": f"{bound}{squares:,}" for value, squares in (self.by or {}).items()}
        return facts_table(facts | by)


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

    def _repr_html_(self) -> str:
        broken = "; ".join(f"{each.line} is {each.sum}, not {each.expected}" for each in self.broken[:10])
        facts = {"magic": self.magic, "sum": self.sum, "kinds": ", ".join(self.kinds), "broken": broken}
        return facts_table(facts | {"faults": "; ".join(self.faults[:10])})
