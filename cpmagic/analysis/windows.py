"""Finite windows on endless numbers.

A *window* is the problem over finitely many of its numbers: those that the clues and the forced cells
hold, and a range for the other blanks. A square of a window is a square of the problem. A window without
one proves nothing, unless it reaches the ceiling that the rules put on the blanks.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from cpmagic.analysis.bounds import ceiling, forced_line_sum, forced_product
from cpmagic.analysis.forcing import Forcing, forcing
from cpmagic.analysis.simplex import ONE, Affine
from cpmagic.numbers import Number, Numbers
from cpmagic.numbers.sets import common_scale, multiplied
from cpmagic.problem import Clues, Problem

_LARGEST_PRODUCT = 10**12  # whose divisors are found by trial


@dataclass(frozen=True)
class Windows:
    """The windows whose blanks hold multiples of 1/`scale`, none of them below `least`."""

    problem: Problem
    scale: int
    least: Number | None
    repeats: bool

    @cached_property
    def known(self) -> Clues:
        facts = forcing(self.problem)
        return facts.known if facts and not facts.reason else self.problem.givens

    @cached_property
    def top(self) -> Number | None:
        return None if self.least is None else ceiling(self.problem, self.least).top

    @cached_property
    def divisors(self) -> Numbers | None:
        """The numbers that divide the line product, if that is known and they could fill the grid."""
        problem, product = self.problem, forced_product(self.problem)
        if product is None or not 1 <= product <= _LARGEST_PRODUCT:
            return None
        small = np.arange(1, math.isqrt(int(product)) + 1)
        small = small[int(product) % small == 0]
        values = np.union1d(small, int(product) // small)
        values = values.repeat(problem.numbers.copies_of(values))
        return Numbers(values, values) if len(values) >= (1 if problem.repeats else problem.size) else None

    @cached_property
    def centre(self) -> Number:
        """The mean of the open blanks if the line sum tells it, else where the smallest numbers are."""
        problem, known, line_sum = self.problem, self.known, forced_line_sum(self.problem)
        if line_sum is None or "free" in problem.kinds or len(known) == problem.size:
            return self.least or 0
        left = problem.order * line_sum - Fraction(sum(known.numbers.tolist()), known.scale)
        return left / (problem.size - len(known))

    def span(self, width: int) -> tuple[Number, Number]:
        """The ends of `width` steps of 1/`scale` about the centre."""
        low = Fraction(math.ceil(self.centre * self.scale - Fraction(width, 2)), self.scale)
        if self.least is not None:
            low = max(low, Fraction(self.least))
        high = low + Fraction(width - 1, self.scale)
        return low, high if self.top is None else min(high, self.top)

    def is_last(self, width: int) -> bool:
        return self.span(width) == (self.least, self.top)

    def between(self, low: Number, high: Number) -> Problem | None:
        """The window with this range, or None if it has too few numbers."""
        problem = self.problem
        if problem.numbers.is_any:
            steps = problem.numbers.within(low * self.scale, high * self.scale)
            inside = steps and Numbers(steps.lows, steps.highs, self.scale)
        else:
            inside = (self.divisors or problem.numbers).within(low, high)
        values, uses = np.unique(
            multiplied(self.known.numbers, self.scale // self.known.scale), return_counts=True
        )
        if not problem.repeats:
            uses = np.minimum(uses, problem.numbers.copies_of(values, self.scale))
        if inside:
            outside = values.repeat(np.maximum(uses - inside.copies_of(values), 0))
            lows, highs = (np.r_[ends.repeat(inside.copies), outside] for ends in (inside.lows, inside.highs))
        else:
            lows = highs = values.repeat(uses)
        if not len(lows):
            return None
        numbers = Numbers(lows, highs, self.scale)
        if not self.repeats and numbers.size < problem.size:
            return None
        return problem.replace(numbers=numbers, repeats=self.repeats)


def own_windows(problem: Problem) -> Windows:
    """Those over the problem's own numbers. For `any`, in the coarsest steps that hold what is known."""
    scales = [problem.scale]
    if problem.numbers.is_any:
        facts = forcing(problem)
        scales += [numbers.scale for _, numbers in problem.memberships()]
        if facts and not facts.reason:
            scales.append(facts.known.scale)
        return Windows(problem, common_scale(scales), None, problem.repeats)
    return Windows(problem, problem.numbers.scale, problem.numbers.least, problem.repeats)


def window_of_all(problem: Problem) -> Problem | None:
    """A finite problem with the same squares, or None where the rules show no bound."""
    if not problem.endless:
        return problem
    windows, facts = own_windows(problem), forcing(problem)
    if facts and (facts.reason or not facts.free):
        start = windows.least or 0
        return _enough(windows, start, start - 1)  # no range is needed
    if windows.least is not None:
        return None if windows.top is None else _enough(windows, windows.least, windows.top)
    if facts and all(cell in problem.allowed for cell in facts.free):
        return _from_limited_cells(facts, windows)
    return None


def _enough(windows: Windows, low: Number, high: Number) -> Problem:
    """The window of a range, widened until the numbers can fill the grid. That adds no square."""
    more = 1
    while not (window := windows.between(low, high)):
        high, more = max(low, high) + more, 2 * more
    return window


def _from_limited_cells(facts: Forcing, windows: Windows) -> Problem:
    """For `any`, where each free blank is among finitely many numbers, and the other blanks follow."""
    problem, ends = facts.problem, {ONE: [Fraction(1)]}
    for cell in facts.free:
        numbers = problem.allowed[cell]
        assert numbers, "a cell without numbers is a reason for no square"
        ends[cell] = [Fraction(end, numbers.scale) for end in (numbers.low, numbers.high)]
    forms = [form for cell, form in facts.forms.items() if cell not in facts.forced]

    def extreme(form: Affine, pick: Callable[[Iterable[Fraction]], Fraction]) -> Number:
        return sum(pick(factor * end for end in ends[cell]) for cell, factor in form.items())

    low, high = min(extreme(form, min) for form in forms), max(extreme(form, max) for form in forms)
    denominators = common_scale(factor.denominator for form in forms for factor in form.values())
    return _enough(Windows(problem, windows.scale * denominators, None, problem.repeats), low, high)
