"""A problem as frozen data."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cpmagic.kinds import PRODUCT, Rules, Survey, rules_of, survey, tidy_kinds
from cpmagic.numbers import Ints, Notation, Number, Numbers, exact, simplest, whole
from cpmagic.numbers.sets import common_scale
from cpmagic.problem.arguments import (
    check_numbers,
    check_objective,
    check_own_rules,
    checked_order,
    normal_numbers,
    several,
    stated_numbers,
    with_product_apart,
)
from cpmagic.problem.clues import Cell, Clues, Givens, tidy_unknowns
from cpmagic.problem.conditions import Condition, ExtraSum, Objective
from cpmagic.problem.storage import as_arguments, as_data, oldest_format
from cpmagic.support.errors import InputError, quoted, unknown
from cpmagic.support.wording import plural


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

    # These follow from the arguments.
    conditions: tuple[Condition, ...] = field(init=False, compare=False, repr=False)
    objective: Objective | None = field(init=False, compare=False, repr=False)  # only `solve` looks at it
    notation: Notation = field(init=False, compare=False, repr=False)
    _stated: dict[str, Any] = field(init=False, compare=False, repr=False)  # None where a default applies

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
        order = checked_order(order)
        kinds = tidy_kinds(several(kinds, "kinds", str), order)
        clues = Clues.of(order, () if givens is None else givens, blank)
        if not isinstance(repeats, int | np.integer | np.bool_ | None):
            raise InputError(f"`repeats` must be true or false, not {quoted(repeats)}")
        stated = stated_numbers(numbers, clues)
        pool = stated or normal_numbers(order)
        may_repeat = pool.is_any if repeats is None else bool(repeats)
        conditions = [Condition.read(text, order) for text in several(where, "where", str)]
        if "multiplicative" in kinds:
            pool = Numbers.of("1..") if pool.is_any else pool
            conditions, sum = with_product_apart(conditions, sum)
        target = None if nearest is None else Clues.of_grid(order, nearest, "`nearest`")
        objective = Objective.read(order, minimize, maximize, target)
        has_constants = conditions or objective or survey(order, kinds).totals
        vars(self).update(
            order=order,
            kinds=kinds,
            givens=clues,
            numbers=pool.once_each() if may_repeat else pool,
            sum=None if sum is None else exact(sum, "the sum"),
            repeats=may_repeat,
            sums=tuple(extra.checked(order) for extra in several(sums, "sums", ExtraSum)),
            where=tuple(condition.text for condition in conditions),
            unknowns=tidy_unknowns({} if unknowns is None else unknowns, order),
            minimize=minimize,
            maximize=maximize,
            nearest=target,
            unit=whole(unit, "the unit") if has_constants else 1,
            conditions=tuple(conditions),
            objective=objective,
            notation=clues.notation or pool.notation or (target and target.notation) or Notation.of([sum]),
            _stated={"numbers": stated, "repeats": repeats},
        )
        check_numbers(self)
        check_own_rules(self)
        check_objective(self)

    # What is asked

    @property
    def size(self) -> int:
        """The number of cells."""
        return self.order * self.order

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
                sums[power] = root(math.prod(values.tolist()), self.order)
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

    def spell(self, number: Number) -> str:
        """One of the user's numbers, written in their notation."""
        return self.notation.spell(number)

    # Other problems, and this one as data

    def replace(self, **changes: Any) -> "Problem":
        """The same problem with some arguments changed. What was left to its default still is."""
        arguments = {part.name: getattr(self, part.name) for part in fields(self) if part.init} | self._stated
        for name in changes:
            if name not in arguments:
                raise unknown("argument", name, [known for known in arguments if known != "unit"])
        changed = Problem(**arguments | changes)
        if "unit" not in changes:
            vars(changed)["notation"] = changed.notation or self.notation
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
        return oldest_format(self)

    def plain(self, number: Number) -> int | str:
        """A number for JSON or TOML: itself if it is whole, and otherwise text."""
        return int(number) if number.denominator == 1 else Notation(self.notation.places).spell(number)

    def to_dict(self) -> dict[str, Any]:
        """Plain data for JSON, with 1-based cells, as stored files hold it."""
        return as_data(self)

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "Problem":
        """The inverse of `to_dict`."""
        try:
            return cls(**as_arguments(data))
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
        numbers = self.numbers.brief()
        words = [f"order {self.order}", *self.kinds]
        if self.numbers.is_any:
            words.append("any numbers" if self.repeats else "any different numbers")
        else:
            words.append(numbers if "numbers" in numbers else f"numbers {numbers}")
            if self.repeats:
                words.append("repeats")
        known = self.line_sum(self.sum_power)
        if known is not None and (known * self.scale).denominator == 1:
            line_sum = simplest(known)
        if line_sum is not None:
            words.append(f"line {'product' if self.multiplicative else 'sum'} {self.spell(line_sum)}")
        for things, name in ((self.givens, "clue"), (self.sums, "extra sum"), (self.where, "condition")):
            if things:
                words.append(plural(len(things), name))
        words += [f"one number for every {name}" for name, cells in self.unknowns.items() if len(cells) > 1]
        return ", ".join(words)


def as_problem(problem: Problem | int) -> Problem:
    """An order will do for a problem."""
    if isinstance(problem, str):
        raise InputError(f"{quoted(problem)} is not a Problem: read files with cpmagic.load")
    return problem if isinstance(problem, Problem) else Problem(problem)


def root(power: int, degree: int) -> Fraction:
    """The root if it is whole, and otherwise the half-way point near it, which no line product can be."""
    guess = 1 << -(-power.bit_length() // degree)
    while guess**degree > power:  # Newton's method from above, in whole numbers
        guess = ((degree - 1) * guess + power // guess ** (degree - 1)) // degree
    return Fraction(guess) if guess**degree == power else guess + Fraction(1, 2)
