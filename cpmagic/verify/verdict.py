"""What is wrong with one grid, in the user's numbers and words."""

import math
from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from functools import cache
from itertools import chain, islice

import numpy as np
from numpy.typing import ArrayLike

from cpmagic.kinds import PRODUCT, Rules
from cpmagic.numbers import Number, simplest, whole
from cpmagic.problem import Problem, as_problem, place
from cpmagic.result import Broken, Check, Square
from cpmagic.support.errors import InputError
from cpmagic.verify.naming import kinds_of
from cpmagic.verify.squares import (
    as_square,
    in_whole_numbers,
    line_sum_of,
    line_sums_by,
    magnitude,
    meets,
    sums_of,
    uses_allowed_numbers,
)


class _Judge:
    """One grid and one problem, both multiplied by `scale` into whole numbers."""

    def __init__(self, asked: Problem, grid: Square) -> None:
        self.asked = asked
        self.problem, self.square, self.scale = in_whole_numbers(asked, grid)
        self._column, self._largest = self.square.reshape(-1, 1), magnitude(self.square)
        self.line_sum = self._commonest_line_sum()

    def _commonest_line_sum(self) -> Number | None:
        """What most rows and columns agree on, so that one wrong cell breaks only its own lines."""
        if self.problem.sum is not None or "free" in self.problem.kinds:
            return line_sum_of(self.problem, self.square)
        totals: list[int] = []
        for rules in islice(self.problem.rules(), 2):
            for _, sums in sums_of(self._column, rules, self._largest):
                totals += sums[:, 0].tolist()
        votes, mean = Counter(totals), Fraction(sum(totals), len(totals))
        return min(votes, key=lambda total: (-votes[total], abs(total - mean), total))

    def _line_sum_at(self, power: int) -> Fraction:
        if power == self.problem.sum_power:
            return Fraction(self.line_sum or 0)
        equation = self.problem.first_equation(power)
        return Fraction(line_sums_by(self._column, equation, self._largest).item() if equation else 0)

    def _unmet(self, in_words: bool) -> Iterator[tuple[Rules, int, int]]:
        """Each broken rule's block, index and sum: those that are best told `in_words`, or else the others."""
        line_sums = {power: self._line_sum_at(power) for power in self.problem.powers}
        for rules in self.problem.rules():
            is_condition = rules.name(0, self.problem.order) in self.problem.where
            if (is_condition or not rules.plain) != in_words:
                continue
            for start, sums in sums_of(self._column, rules, self._largest):
                for index in np.flatnonzero(~meets(sums, rules, line_sums[rules.power])):
                    yield rules, start + int(index), int(sums[index, 0])

    def broken(self) -> Iterator[Broken]:
        line_sum_at = cache(self._line_sum_at)
        for rules, index, found in self._unmet(in_words=False):
            line_sum, unit = line_sum_at(rules.power), self.scale**rules.power
            expected: Number | float
            if rules.power != PRODUCT:
                expected = simplest((rules.share * line_sum + rules.total) / unit)
            elif rules.share == 1:
                expected = simplest(line_sum)
            else:
                expected = round(math.exp(math.log(abs(line_sum.numerator) or 1) * rules.share), 3)
            if isinstance(expected, Fraction) and self.scale == 1:
                expected = float(expected)
            yield Broken(rules.name(index, self.problem.order), simplest(Fraction(found, unit)), expected)

    def _spell(self, numerator: int) -> str:
        return self.asked.spell(Fraction(int(numerator), self.scale))

    def missed_clues(self) -> Iterator[str]:
        clues = self.problem.givens
        held = self.square.ravel()[clues.cells]
        for i in np.flatnonzero(held != clues.numbers):
            cell = place(clues.cells[i], self.problem.order)
            yield f"{cell} holds {self._spell(held[i])}, not {self._spell(clues.numbers[i])}"

    def failed_conditions(self) -> Iterator[str]:
        problem = self.problem
        if "conditions" not in problem.needs:
            return
        names = [rules.name(index, problem.order) for rules, index, _ in self._unmet(in_words=True)]
        for condition, allowed in problem.memberships():
            if not allowed.copies_of(self._column[list(condition.cells)], 1).all():
                names.append(condition.text)
        letters = {f"the letter {letter}" for letter in problem.unknowns}
        for name in dict.fromkeys(names):
            yield f"{name} stands for different numbers" if name in letters else f"{name} does not hold"

    def wrong_numbers(self) -> Iterator[str]:
        if uses_allowed_numbers(self.problem, self._column)[0]:
            return
        values, uses = np.unique(self.square, return_counts=True)
        copies = self.problem.numbers.copies_of(values)
        for i in np.flatnonzero((copies == 0) if self.problem.repeats else (uses > copies)):
            if copies[i]:
                yield f"{self._spell(values[i])} is used {uses[i]} times, but may be used {copies[i]}"
            else:
                yield f"{self._spell(values[i])} is not in {self.asked.numbers.brief()}"


def check(grid: ArrayLike, problem: Problem | int | None = None, most: int = 10_000) -> Check:
    """Whether a filled grid is magic, and every kind that it is.

    Without a problem, any numbers will do. At most `most` broken rules are named.
    """
    square, most = as_square(grid), max(1, whole(most, "`most`"))
    asked = Problem(len(square), numbers="any") if problem is None else as_problem(problem)
    if asked.order != len(square):
        raise InputError(f"the grid has order {len(square)}, but the problem has order {asked.order}")
    judge = _Judge(asked, square)
    broken = tuple(islice(judge.broken(), most))
    faults = tuple(
        islice(chain(judge.missed_clues(), judge.failed_conditions(), judge.wrong_numbers()), most)
    )
    magic = not broken and not faults
    kinds = [name for name, holds in kinds_of(square.reshape(1, -1)).items() if holds[0]]
    if magic:  # also those that hold only together, such as semi-magic with compact
        kinds += [name for name in asked.kinds if name not in kinds]
    line_sum = None if judge.line_sum is None else simplest(Fraction(judge.line_sum, judge.scale))
    return Check(magic, line_sum, tuple(kinds), broken, faults)
