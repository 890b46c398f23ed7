"""A problem as frozen data."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, fields
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from cpmagic.kinds import KINDS, Rules, rules_of, tidy_kinds
from cpmagic.numbers import Ints, Numbers, whole
from cpmagic.support.errors import InputError, LimitError, quoted
from cpmagic.support.limits import MAX_MAGNITUDE, MAX_ORDER

Cell = tuple[int, int]


def place(cell: int, order: int) -> str:
    """A cell as messages name it."""
    return f"row {cell // order + 1}, column {cell % order + 1}"


def cell_index(cell: object, order: int, what: str) -> int:
    """The index of a 0-based (row, column), checked to be on the grid."""
    if not isinstance(cell, tuple | list) or len(cell) != 2:
        raise InputError(f"{what} needs a (row, column) pair, not {quoted(cell)}")
    row, column = (whole(end, f"the row and column of {what}") for end in cell)
    if not (0 <= row < order and 0 <= column < order):
        raise InputError(f"{what} at row {row + 1}, column {column + 1} is off the {order} × {order} grid")
    return row * order + column


class Clues(Mapping[Cell, int]):
    """Given cells: a mapping from (row, column) to the number, over two arrays sorted by cell."""

    def __init__(self, order: int, cells: Ints, numbers: Ints) -> None:
        ranking = np.argsort(cells, kind="stable")
        self.order = order
        self.cells: Ints = np.asarray(cells, np.int64)[ranking]
        self.numbers: Ints = np.asarray(numbers, np.int64)[ranking]
        again = np.flatnonzero(np.diff(self.cells) == 0)
        for i in again[self.numbers[again] != self.numbers[again + 1]][:1]:
            first, second = self.numbers[i : i + 2]
            raise InputError(f"{place(self.cells[i], order)} is given as both {first} and {second}")
        self.cells, self.numbers = np.delete(self.cells, again), np.delete(self.numbers, again)
        self.cells.flags.writeable = self.numbers.flags.writeable = False

    @classmethod
    def of(cls, order: int, givens: Mapping[Cell, int] | Iterable[tuple[Cell, int]]) -> "Clues":
        if isinstance(givens, Clues) and givens.order == order:
            return givens
        try:
            pairs = [
                (cell, value) for cell, value in (givens.items() if isinstance(givens, Mapping) else givens)
            ]
        except (TypeError, ValueError):
            raise InputError("givens must map (row, column) to a number, such as {(0, 0): 1}") from None
        cells = [cell_index(cell, order, "a clue") for cell, _ in pairs]
        numbers = [whole(value, "a clue") for _, value in pairs]
        return cls(order, np.array(cells, np.int64), np.array(numbers, np.int64))

    def by_cell(self) -> dict[int, int]:
        return dict(zip(self.cells.tolist(), self.numbers.tolist(), strict=True))

    def overridden(self, other: "Clues") -> "Clues":
        """These clues and the other's, which win where both give a cell."""
        kept = ~np.isin(self.cells, other.cells)
        return Clues(
            self.order, np.r_[self.cells[kept], other.cells], np.r_[self.numbers[kept], other.numbers]
        )

    def __getitem__(self, cell: Cell) -> int:
        index = cell[0] * self.order + cell[1]
        at = int(np.searchsorted(self.cells, index))
        if not 0 <= cell[1] < self.order or at == len(self.cells) or self.cells[at] != index:
            raise KeyError(cell)
        return int(self.numbers[at])

    def __iter__(self) -> Iterator[Cell]:
        return (divmod(cell, self.order) for cell in self.cells.tolist())

    def __len__(self) -> int:
        return len(self.cells)

    def __hash__(self) -> int:
        return hash((self.cells.tobytes(), self.numbers.tobytes()))

    def __repr__(self) -> str:
        return repr(dict(self)) if len(self) <= 100 else f"<{len(self):,} clues>"


@dataclass(frozen=True)
class ExtraSum:
    """Some 0-based cells add up to `total` or, without one, to `share` of the line sum."""

    cells: tuple[Cell, ...]
    total: int | None = None
    share: Fraction = Fraction(1)
    name: str = ""


@dataclass(frozen=True, init=False)
class Problem:
    """What to look for. Cells are 0-based (row, column) pairs."""

    order: int
    kinds: tuple[str, ...]
    givens: Clues
    numbers: Numbers
    sum: int | None
    repeats: bool
    sums: tuple[ExtraSum, ...]

    def __init__(
        self,
        order: int,
        kinds: Iterable[str] = (),
        givens: Mapping[Cell, int] | Iterable[tuple[Cell, int]] | None = None,
        numbers: Numbers | str | Iterable[int] | None = None,
        sum: int | None = None,
        repeats: bool = False,
        sums: Iterable[ExtraSum] = (),
    ) -> None:
        order = whole(order, "the order")
        if order < 1:
            raise InputError(f"the order must be 1 or more, not {order}")
        if order > MAX_ORDER:
            raise LimitError(f"order {order} is past the limit of {MAX_ORDER}")
        pool = Numbers.of(range(1, order * order + 1) if numbers is None else numbers)
        vars(self).update(
            order=order,
            kinds=tidy_kinds(_several(kinds, "kinds"), order),
            givens=Clues.of(order, () if givens is None else givens),
            numbers=Numbers(pool.lows, pool.highs) if repeats else pool,
            sum=None if sum is None else whole(sum, "the sum"),
            repeats=bool(repeats),
            sums=tuple(_tidy_sum(extra, order) for extra in _several(sums, "sums")),
        )
        self._check_numbers()

    def _check_numbers(self) -> None:
        numbers, n = self.numbers, self.order
        if not self.repeats and numbers.size < self.size:
            raise InputError(
                f"order {n} needs {self.size} numbers, but {numbers.brief()} has only {numbers.size}; "
                "give more with --numbers, or allow --repeats"
            )
        largest = numbers.largest
        if self.size * largest ** max(self.powers) > MAX_MAGNITUDE:
            squared = " squared" * (max(self.powers) > 1)
            raise LimitError(
                f"{largest} is too large for order {n}: the number of cells times the largest number{squared} "
                f"is past the limit of {MAX_MAGNITUDE:.0e}"
            )
        for i in np.flatnonzero(numbers.copies_of(self.givens.numbers) == 0)[:1]:
            raise InputError(
                f"{self.givens.numbers[i]} at {place(self.givens.cells[i], n)} is not in {numbers.brief()}; "
                "say which numbers the square may use with --numbers"
            )

    @property
    def size(self) -> int:
        """The number of cells."""
        return self.order * self.order

    @property
    def powers(self) -> tuple[int, ...]:
        """The powers that rules raise numbers to."""
        return tuple(sorted({1, *(KINDS[kind].power for kind in self.kinds)}))

    @property
    def distinct(self) -> bool:
        """Whether no number can stand in two cells."""
        return not self.repeats and self.numbers.size == self.numbers.different

    @property
    def uses_all(self) -> bool:
        """Whether the numbers fill the grid with none left over."""
        return not self.repeats and self.numbers.size == self.size

    def implied_sum(self, power: int = 1) -> Fraction | None:
        """The line sum that the numbers force, if they force one."""
        return self._implied_sums.get(power)

    @cached_property
    def _implied_sums(self) -> dict[int, Fraction]:
        if not self.uses_all:
            return {}
        values = self.numbers.multiset()
        return {p: Fraction(int((values**p if p > 1 else values).sum()), self.order) for p in self.powers}

    def line_sum(self, power: int = 1) -> Fraction | None:
        """What each line adds up to, or None if any sum will do. A fraction means no square."""
        return Fraction(self.sum) if power == 1 and self.sum is not None else self.implied_sum(power)

    def spare_runs(self) -> tuple[Ints, Ints, Ints]:
        """The numbers that the clues leave: lows, highs and copies.

        Copies are at most the number of blank cells, and negative where the clues use a number too often.
        """
        numbers, clues = self.numbers, np.sort(self.givens.numbers)
        blanks = self.size - len(clues)
        edges = np.unique(np.r_[numbers.lows, numbers.highs + 1, clues, clues + 1])
        lows, highs = edges[:-1], edges[1:] - 1
        copies = numbers.copies_of(lows)
        if self.repeats:
            copies = copies * blanks
        else:
            copies = copies - (np.searchsorted(clues, lows, "right") - np.searchsorted(clues, lows))
        copies = np.minimum(copies, blanks)
        return lows[copies != 0], highs[copies != 0], copies[copies != 0]

    def rules(self) -> Iterator[Rules]:
        """Every rule, rows first, each block made when asked for."""
        yield from rules_of(self.order, self.kinds)
        yield from self.extra_rules()

    def extra_rules(self) -> Iterator[Rules]:
        for number, extra in enumerate(self.sums, 1):
            label = (extra.name or f"extra sum {number}").replace("{", "{{").replace("}", "}}")
            cells = np.array([[row * self.order + column for row, column in extra.cells]], np.int32)
            yield Rules(label, cells, extra.share if extra.total is None else Fraction(0), extra.total or 0)

    def replace(self, **changes: Any) -> "Problem":
        """The same problem with some arguments changed."""
        return Problem(**{field.name: getattr(self, field.name) for field in fields(self)} | changes)

    def to_dict(self) -> dict[str, Any]:
        """Plain data for JSON, with 1-based cells, as stored files hold it."""
        return {
            "order": self.order,
            "kinds": list(self.kinds),
            "givens": [[row + 1, column + 1, value] for (row, column), value in self.givens.items()],
            "numbers": str(self.numbers),
            "sum": self.sum,
            "repeats": self.repeats,
            "sums": [
                {
                    "cells": [[row + 1, column + 1] for row, column in extra.cells],
                    "total": extra.total,
                    "share": str(extra.share),
                    "name": extra.name,
                }
                for extra in self.sums
            ],
        }

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "Problem":
        """The inverse of `to_dict`."""
        try:
            givens = [((row - 1, column - 1), value) for row, column, value in data["givens"]]
            sums = [
                ExtraSum(**extra | {"cells": tuple((row - 1, column - 1) for row, column in extra["cells"])})
                for extra in data["sums"]
            ]
            return cls(**{**data, "givens": givens, "sums": sums})
        except InputError:
            raise
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(
                f"the stored problem is damaged ({type(error).__name__}: {quoted(error, 80)})"
            ) from error

    def __str__(self) -> str:
        words = [f"order {self.order}", *self.kinds]
        if self.numbers != Numbers.of(range(1, self.size + 1)):
            words.append(
                f"numbers {self.numbers.brief()}".replace("numbers ", "", " " in self.numbers.brief())
            )
        words += ["repeats"] * self.repeats + [f"sum {self.sum}"] * (self.sum is not None)
        for things, name in ((self.givens, "clue"), (self.sums, "extra sum")):
            words += [f"{len(things):,} {name}{'s' * (len(things) > 1)}"] * bool(things)
        return ", ".join(words)


def as_problem(problem: Problem | int) -> Problem:
    """An order will do for a problem."""
    if isinstance(problem, str):
        raise InputError(f"{quoted(problem)} is not a Problem: read files with cpmagic.load")
    return problem if isinstance(problem, Problem) else Problem(problem)


def _several(things: Any, what: str) -> Any:
    if things is not None and not isinstance(things, Iterable):
        raise InputError(f"{what} must be a list, not {quoted(things)}")
    return () if things is None else things


def _tidy_sum(extra: ExtraSum, order: int) -> ExtraSum:
    if not isinstance(extra, ExtraSum):
        raise InputError(f"each of sums must be an ExtraSum, not {quoted(extra)}")
    what = f"the extra sum {quoted(extra.name)}" if extra.name else "an extra sum"
    cells = [cell_index(cell, order, f"a cell of {what}") for cell in _several(extra.cells, what)]
    if not cells or len(set(cells)) < len(cells):
        raise InputError(f"{what} must name at least one cell, and none twice")
    top, _, bottom = str(extra.share).partition("/")
    numerator, denominator = (whole(end, f"each half of the share of {what}") for end in (top, bottom or 1))
    if not (1 <= denominator <= order * order and abs(numerator) <= order * order):
        raise InputError(
            f"the share of {what} must be a fraction of numbers up to {order * order}, such as 1/2"
        )
    total = None if extra.total is None else whole(extra.total, f"the total of {what}")
    pairs = tuple(divmod(cell, order) for cell in cells)
    return ExtraSum(pairs, total, Fraction(numerator, denominator), str(extra.name))
