"""A problem as frozen data."""

import logging
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cpmagic.clues import Cell, Clues, Givens, cell_index, place, tidy_unknowns
from cpmagic.conditions import Condition, ExtraSum, Objective
from cpmagic.kinds import PRODUCT, Rules, Survey, rules_of, survey, tidy_kinds
from cpmagic.numbers import Ints, Notation, Number, Numbers, exact, simplest, whole
from cpmagic.numbers.sets import common_scale
from cpmagic.support.errors import InputError, LimitError, quoted, unknown
from cpmagic.support.limits import MAX_MAGNITUDE, MAX_ORDER

__all__ = ["Cell", "Clues", "ExtraSum", "Problem", "as_problem", "cell_index", "place"]

log = logging.getLogger("cpmagic")

_FIRST_KINDS = {
    "semi-magic", "pandiagonal", "associative", "ultramagic", "compact", "most-perfect", "concentric", "bimagic"
}  # fmt: skip


@dataclass(frozen=True, init=False)
class Problem:
    """What to look for. Cells are 0-based (row, column) pairs, except in the texts of `where`.

    `unit` is set by `scaled`: it is what stands in the cells for the number 1 of the conditions.
    """

    order: int
    kinds: tuple[str, ...]
    givens: Clues
    numbers: Numbers
    sum: Number | None
    repeats: bool
    sums: tuple[ExtraSum, ...]
    where: tuple[str, ...]
    unknowns: Mapping[str, tuple[Cell, ...]] = field(hash=False)
    minimize: str | None
    maximize: str | None
    nearest: Clues | None
    unit: int = field(repr=False)

    def __init__(
        self,
        order: int,
        kinds: Iterable[str] = (),
        givens: Givens | None = None,
        numbers: Numbers | str | Iterable[Any] | None = None,
        sum: Number | float | str | None = None,
        repeats: bool | None = None,
        sums: Iterable[ExtraSum] = (),
        where: Iterable[str] | str = (),
        unknowns: Mapping[str, Iterable[Cell]] | None = None,
        *,
        minimize: str | None = None,
        maximize: str | None = None,
        nearest: Clues | ArrayLike | None = None,
        blank: Number | str | None = None,
        unit: int = 1,
    ) -> None:
        order = _checked_order(order)
        kinds = tidy_kinds(_several(kinds, "kinds", str), order)
        clues = Clues.of(order, () if givens is None else givens, blank)
        if repeats not in (None, True, False):
            raise InputError(f"`repeats` must be true or false, not {quoted(repeats)}")
        stated = _stated_numbers(numbers, clues)
        pool = stated or Numbers.of(range(1, order * order + 1))
        may_repeat = pool.is_any if repeats is None else bool(repeats)
        if pool.is_any and "multiplicative" in kinds:
            pool = Numbers.of("1..")
        conditions = tuple(Condition.read(text, order) for text in _several(where, "where", str))
        target = None if nearest is None else Clues.of_grid(order, nearest, "`nearest`")
        objective = Objective.read(order, minimize, maximize, target)
        vars(self).update(
            order=order,
            kinds=kinds,
            givens=clues,
            numbers=pool.once_each() if may_repeat else pool,
            sum=None if sum is None else exact(sum, "the sum"),
            repeats=may_repeat,
            sums=tuple(extra.checked(order) for extra in _several(sums, "sums", ExtraSum)),
            where=tuple(condition.text for condition in conditions),
            unknowns=tidy_unknowns({} if unknowns is None else unknowns, order),
            minimize=minimize,
            maximize=maximize,
            nearest=target,
            _objective=objective,
            unit=whole(unit, "the unit") if conditions or objective or survey(order, kinds).totals else 1,
            _conditions=conditions,
            _stated={"numbers": stated, "repeats": repeats},
        )
        vars(self)["_notation"] = _notation(self, numbers, sum)
        self._check_numbers()
        self._check_rules()

    def _check_numbers(self) -> None:
        numbers, clues, n = self.numbers, self.givens, self.order
        if self.multiplicative and (self.scale > 1 or (numbers.least or 0) < 1):
            raise InputError("a multiplicative square needs positive whole numbers, and a whole product")
        if not self.endless:
            if not self.repeats and numbers.size < self.size:
                raise InputError(
                    f"order {n} needs {self.size} numbers, but {numbers.brief()} has only {numbers.size}; "
                    "give more with `numbers`, or allow `repeats`"
                )
            power = max(1, *self.powers)
            raised = {1: "", 2: " squared", 3: " cubed"}.get(power, f" to the power {power}")
            if self.size * numbers.largest**power > MAX_MAGNITUDE:
                raise LimitError(
                    f"{numbers.largest} is too large for order {n}: the number of cells times the largest "
                    f"number{raised} is past the limit of {MAX_MAGNITUDE:.0e}"
                )
        strangers = np.flatnonzero(numbers.copies_of(clues.numbers, clues.scale) == 0)
        if len(strangers):
            at = strangers[0]
            raise InputError(
                f"{self.spell(clues.number(at))} at {place(clues.cells[at], n)} is not in {numbers.brief()}; "
                "say which numbers the square may use with `numbers`"
            )

    def _check_rules(self) -> None:
        if self.objective and self.objective.expression.line:
            if not self.has_line_sum:
                raise InputError("the objective uses S, but no line of a free square is ruled")
            if self.multiplicative and self.objective.expression.weights:
                raise InputError("the objective is not linear: in a multiplicative square S is a product")
        for rules in self.extra_rules():
            name = quoted(rules.name(0, self.order), 80)
            if rules.share and self.multiplicative:
                raise InputError(
                    f"{name} is not linear, as S is a product in a multiplicative square; `sum` sets the product"
                )
            if rules.share and not self.has_line_sum:
                raise InputError(
                    f"{name} uses S, but no line of a free square is ruled; set S by an equation or with `sum`"
                )
            weight = abs(rules.share) * self.order + (
                0 if rules.weights is None else int(abs(rules.weights).sum())
            )
            if not rules.plain and not self.endless and weight * self.numbers.largest > MAX_MAGNITUDE:
                raise LimitError(
                    f"over these numbers, {name} can add up past the limit of {MAX_MAGNITUDE:.0e}"
                )

    # What is asked

    @property
    def size(self) -> int:
        """The number of cells."""
        return self.order * self.order

    @property
    def conditions(self) -> tuple[Condition, ...]:
        """The texts of `where`, parsed."""
        return vars(self)["_conditions"]  # type: ignore[no-any-return]

    @property
    def objective(self) -> Objective | None:
        """What makes one square better than another. Only `solve` looks at it."""
        return vars(self)["_objective"]  # type: ignore[no-any-return]

    @property
    def multiplicative(self) -> bool:
        return "multiplicative" in self.kinds

    @property
    def endless(self) -> bool:
        return self.numbers.endless

    @property
    def distinct(self) -> bool:
        """Whether no number can stand in two cells."""
        return not self.repeats and self.numbers.distinct

    @property
    def uses_all(self) -> bool:
        """Whether the numbers fill the grid with none left over."""
        return not self.repeats and not self.endless and self.numbers.size == self.size

    @cached_property
    def _survey(self) -> Survey:
        return survey(self.order, self.kinds)

    @cached_property
    def powers(self) -> tuple[int, ...]:
        """The powers that rules raise numbers to, with `PRODUCT` for products."""
        return tuple(sorted(self._survey.powers | {rules.power for rules in self.extra_rules()})) or (1,)

    @cached_property
    def needs(self) -> frozenset[str]:
        """What an engine must understand beyond plain sums over a square with ruled rows and columns."""
        letters = any(len(cells) > 1 for cells in self.unknowns.values())
        needed = {
            "squares": 2 in self.powers,
            "higher powers": max(self.powers) > 2,
            "products": PRODUCT in self.powers,
            "conditions": bool(self.where) or letters or not self._survey.plain,
            "no lines": "free" in self.kinds,
        }
        return frozenset(word for word, is_needed in needed.items() if is_needed)

    # Rules

    def rules(self) -> Iterator[Rules]:
        """Every rule, rows first, each block made when asked for. See also `allowed`."""
        for rules in rules_of(self.order, self.kinds):
            yield rules if self.unit == 1 else replace(rules, total=rules.total * self.unit**rules.power)
        yield from self.extra_rules()

    def extra_rules(self) -> Iterator[Rules]:
        """Extra sums, then letters that stand in several cells, then conditions, each named by its text."""
        for number, extra in enumerate(self.sums, 1):
            yield extra.rules(self.order, number)
        for letter, cells in self.unknowns.items():
            first, *others = (row * self.order + column for row, column in cells)
            if others:
                pairs = np.array([(first, other) for other in others], np.int32)
                yield Rules(f"the letter {letter}", pairs, Fraction(0), weights=np.array([1, -1]))
        cells_are_whole = self.scale == 1 and not self.numbers.is_any
        sum_is_whole = self.sum is not None or "free" not in self.kinds
        for condition in self.conditions:
            for comparison in condition.comparisons:
                is_whole = cells_are_whole and (sum_is_whole or not comparison.difference.line)
                yield from comparison.rules(condition.text, self.unit, is_whole)

    def memberships(self) -> Iterator[tuple[Condition, Numbers]]:
        """Each `in` condition, with the numbers that it lets its cells hold."""
        for condition in self.conditions:
            if (numbers := condition.numbers) is not None:
                yield condition, numbers if self.unit == 1 else numbers.times(self.unit)

    @cached_property
    def allowed(self) -> dict[int, Numbers | None]:
        """The numbers that `in` conditions leave a cell, or None for none, wherever they are finitely many."""
        sets: dict[int, tuple[Numbers, ...]] = {}
        for condition, numbers in self.memberships():
            for cell in condition.cells:
                sets[cell] = (*sets.get(cell, ()), numbers)
        finite = {cell: own for cell, own in sets.items() if not all(x.endless for x in (self.numbers, *own))}
        common = {own: self.numbers.among(*own) for own in set(finite.values())}
        return {cell: common[own] for cell, own in sorted(finite.items())}

    def first_equation(self, power: int = 1) -> Rules | None:
        """The rule that gives the line sum of a filled square: row 1, or the first equation with a share."""
        for rules in self.rules():
            if rules.power == power and rules.share and rules.relation == "=":
                return replace(rules, cells=rules.cells[:1])
        return None

    @cached_property
    def has_line_sum(self) -> bool:
        """Whether S means anything: in a free square, only if it is given or an equation sets it."""
        return "free" not in self.kinds or self.sum is not None or bool(self.first_equation(self.sum_power))

    @property
    def sum_power(self) -> int:
        """The power whose line sum is S."""
        return PRODUCT if self.multiplicative else 1

    def implied_sum(self, power: int = 1) -> Fraction | None:
        """The line sum that the numbers force, if they force one."""
        return self._implied_sums.get(power)

    @cached_property
    def _implied_sums(self) -> dict[int, Fraction]:
        if not self.uses_all:
            return {}
        values, sums = self.numbers.multiset(), {}
        for power in self._survey.row_powers:
            if power == PRODUCT:
                sums[power] = _root(math.prod(values.tolist()), self.order)
            else:
                total = int((values**power if power > 1 else values).sum())
                sums[power] = Fraction(total, self.order * self.numbers.scale**power)
        return sums

    def line_sum(self, power: int = 1) -> Fraction | None:
        """What each line adds up to, or None if any sum will do. In whole numbers, a fraction means no square."""
        if power == self.sum_power and self.sum is not None:
            return Fraction(self.sum)
        return self.implied_sum(power)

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

    # Fractions

    @cached_property
    def scale(self) -> int:
        """The least multiplier that makes the numbers, the clues and the sums whole."""
        totals = [total for total in (self.sum, *(extra.total for extra in self.sums)) if total is not None]
        return common_scale([self.numbers.scale, self.givens.scale, *(total.denominator for total in totals)])

    def scaled(self, scale: int | None = None) -> "Problem":
        """The same problem in whole numbers: every number times `self.scale`, or a multiple of that."""
        scale = scale or self.scale
        if scale == 1:
            return self
        return self.replace(
            givens=self.givens.times(scale),
            numbers=self.numbers.times(scale),
            sum=None if self.sum is None else self.sum * scale,
            sums=[
                extra if extra.total is None else replace(extra, total=extra.total * scale)
                for extra in self.sums
            ],
            unit=self.unit * scale,
        )

    def unscaled(self, array: NDArray[Any]) -> NDArray[Any]:
        """Numbers of the scaled problem as the user's: the array itself, or one of Fractions."""
        return array if self.scale == 1 else array.astype(object) * Fraction(1, self.scale)

    @property
    def notation(self) -> Notation:
        """How the user wrote the clues or, if they are whole, the numbers or the sum."""
        return vars(self)["_notation"]  # type: ignore[no-any-return]

    def spell(self, number: Number) -> str:
        """One of the user's numbers, written in their notation."""
        return self.notation.spell(number)

    # Other problems, and this one as data

    def replace(self, **changes: Any) -> "Problem":
        """The same problem with some arguments changed. What was left to its default still is."""
        arguments = {part.name: getattr(self, part.name) for part in fields(self)} | vars(self)["_stated"]
        for name in changes:
            if name not in arguments:
                raise unknown("argument", name, [known for known in arguments if known != "unit"])
        changed = Problem(**arguments | changes)
        if self.notation != Notation() and "unit" not in changes:
            vars(changed)["_notation"] = self.notation
        return changed

    def within(self, low: Number, high: Number) -> "Problem | None":
        """The problem over its numbers from `low` to `high`, or None if those miss a clue or are too few."""
        numbers = self.numbers.within(low, high)
        if numbers is None or (not self.repeats and numbers.size < self.size):
            return None
        if not numbers.copies_of(self.givens.numbers, self.givens.scale).all():
            return None
        return self.replace(numbers=numbers, repeats=self.repeats)

    @property
    def format(self) -> int:
        """The oldest format of models and exported formulas that can hold this problem."""
        is_new = (
            self.where or self.objective or self.unknowns or self.endless or self.scale > 1 or self.unit > 1
        )
        return 2 if is_new or not _FIRST_KINDS.issuperset(self.kinds) else 1

    def plain(self, number: Number) -> int | str:
        """A number for JSON or TOML: itself if it is whole, and otherwise text."""
        return int(number) if number.denominator == 1 else Notation(self.notation.places).spell(number)

    def to_dict(self) -> dict[str, Any]:
        """Plain data for JSON, with 1-based cells, as stored files hold it.

        The later keys appear only when used, so that a stored problem without them keeps its digest.
        """
        later = {
            "where": list(self.where),
            "unknowns": {letter: _from_one(cells) for letter, cells in self.unknowns.items()},
            "minimize": self.minimize,
            "maximize": self.maximize,
            "nearest": self.nearest and [[self.plain(x) for x in row] for row in self.nearest.rows()],
            "unit": self.unit if self.unit > 1 else None,
        }
        return {
            "order": self.order,
            "kinds": list(self.kinds),
            "givens": [
                [row + 1, column + 1, self.plain(value)] for (row, column), value in self.givens.items()
            ],
            "numbers": str(self.numbers),
            "sum": None if self.sum is None else self.plain(self.sum),
            "repeats": self.repeats,
            "sums": [
                {
                    "cells": _from_one(extra.cells),
                    "total": None if extra.total is None else self.plain(extra.total),
                    "share": str(extra.share),
                    "name": extra.name,
                }
                for extra in self.sums
            ],
        } | {key: value for key, value in later.items() if value}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "Problem":
        """The inverse of `to_dict`."""
        try:
            givens = [((row - 1, column - 1), value) for row, column, value in data["givens"]]
            sums = [ExtraSum(**extra | {"cells": _from_zero(extra["cells"])}) for extra in data["sums"]]
            unknowns = {letter: _from_zero(cells) for letter, cells in data.get("unknowns", {}).items()}
            return cls(**{**data, "givens": givens, "sums": sums, "unknowns": unknowns})
        except InputError:
            raise
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise InputError(
                f"the stored problem is damaged ({type(error).__name__}: {quoted(error, 80)})"
            ) from error

    def __str__(self) -> str:
        return self.describe()

    def describe(self, line_sum: Number | None = None) -> str:
        """The problem in a line, with the `line_sum` that was found if the problem leaves it open."""
        numbers = self.numbers.brief(self.notation)
        words = [f"order {self.order}", *self.kinds]
        if self.numbers.is_any:
            words.append("any numbers" if self.repeats else "any different numbers")
        else:
            words.append(numbers if "numbers" in numbers else f"numbers {numbers}")
            if self.repeats:
                words.append("repeats")
        known = self.line_sum(self.sum_power)
        if known is not None and (self.sum is not None or (known * self.scale).denominator == 1):
            line_sum = simplest(known)
        if line_sum is not None:
            words.append(f"line {'product' if self.multiplicative else 'sum'} {self.spell(line_sum)}")
        for things, name in ((self.givens, "clue"), (self.sums, "extra sum"), (self.where, "condition")):
            if things:
                words.append(f"1 {name}" if len(things) == 1 else f"{len(things):,} {name}s")
        return ", ".join(words)


def as_problem(problem: Problem | int) -> Problem:
    """An order will do for a problem."""
    if isinstance(problem, str):
        raise InputError(f"{quoted(problem)} is not a Problem: read files with cpmagic.load")
    return problem if isinstance(problem, Problem) else Problem(problem)


def _checked_order(order: object) -> int:
    n = whole(order, "the order")
    if n < 1:
        raise InputError(f"the order must be 1 or more, not {n}")
    if n > MAX_ORDER:
        raise LimitError(f"order {n} is past the limit of {MAX_ORDER}")
    return n


def _several(things: Any, what: str, kind: type) -> list[Any]:
    """A list of things of one type. One alone, or None, will do for a list."""
    if things is None or isinstance(things, kind):
        return [] if things is None else [things]
    listed = list(things) if isinstance(things, Iterable) else [things]
    for thing in listed:
        if not isinstance(thing, kind):
            raise InputError(
                f"each of {what} must be {'text' if kind is str else 'an ExtraSum'}, not {quoted(thing)}"
            )
    return listed


def _stated_numbers(numbers: Any, clues: Clues) -> Numbers | None:
    """None stands for 1..n². A clue outside those states that any numbers will do."""
    if numbers is not None:
        return Numbers.of(numbers)
    size = clues.order**2
    outside = np.flatnonzero(
        (clues.numbers % clues.scale != 0) | (clues.numbers < 1) | (clues.numbers // clues.scale > size)
    )
    if not len(outside):
        return None
    clue = clues.notation.spell(clues.number(outside[0]))
    log.info("The clue %s is not in 1..%d, so any numbers may be used; `numbers` says which.", clue, size)
    return Numbers.of("any")


def _notation(problem: Problem, numbers: object, line_sum: object) -> Notation:
    if problem.givens.scale > 1 or problem.scale == 1:
        return problem.givens.notation
    if isinstance(numbers, str):
        numbers = re.findall(r"[\d/]*\.?[\d/]+", numbers.replace("..", " "))
    return Notation.of([line_sum, *(numbers if isinstance(numbers, list | tuple) else ())])


def _root(product: int, order: int) -> Fraction:
    """The line product. If it is not whole, and so there is no square, the half-way point near it."""
    root = 1 << -(-product.bit_length() // order)
    while root**order > product:  # Newton's method from above, in whole numbers
        root = ((order - 1) * root + product // root ** (order - 1)) // order
    return Fraction(root) if root**order == product else root + Fraction(1, 2)


def _from_one(cells: Iterable[Cell]) -> list[list[int]]:
    return [[row + 1, column + 1] for row, column in cells]


def _from_zero(cells: Iterable[list[int]]) -> tuple[Cell, ...]:
    return tuple((row - 1, column - 1) for row, column in cells)
