"""An objective as a cost to make least, and what arithmetic says of that cost. All is in the user's numbers."""

import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Mapping, Sequence
from fractions import Fraction

import numpy as np

from cpmagic.analysis.divisors import possible_products
from cpmagic.numbers import Number, Numbers, simplest
from cpmagic.problem import Problem
from cpmagic.problem.expressions import Linear, cell_name
from cpmagic.result import Square

_PRODUCTS_AT_A_TIME = 50_000


class Cost(ABC):
    """`problem` has no objective. The user's objective is `factor` × the cost + `offset`."""

    direction = 0  # 1 if the cost is S, and -1 if it is -S
    factor: Number = 1
    offset: Number = 0
    step: Fraction | None = None  # any two costs differ by a multiple of this; None over `any`
    origin: Number = 0  # a cost that is in step

    def __init__(self, problem: Problem) -> None:
        self.problem = problem

    @abstractmethod
    def of(self, square: Square) -> Number: ...

    @abstractmethod
    def floor(self) -> Number | None:
        """No square costs less, whatever the rules. None if the numbers alone set no bound."""

    def ceiling(self) -> Number | float:
        """For a cost that is S or -S: no square costs more."""
        numbers, n = self.problem.numbers, self.problem.order
        if numbers.endless:
            return math.inf
        return max(
            self.of(np.full((n, n), Fraction(end, numbers.scale))) for end in (numbers.low, numbers.high)
        )

    def at_most(self, limit: Number, seen: Sequence[Square]) -> list[str]:
        """Conditions that every square within the limit meets, and none of the dearer squares `seen`."""
        raise NotImplementedError

    def rounded_up(self, bound: Number) -> Number:
        """A lower bound, raised past costs that no square can have."""
        if self.step is None:
            return bound
        return simplest(bound + (self.origin - bound) % self.step)

    def objective(self, cost: Number) -> Number:
        return simplest(self.factor * cost + self.offset)


class WeightedSum(Cost):
    """Each cell times its weight."""

    def __init__(self, problem: Problem, weights: Mapping[int, Number], direction: int = 0) -> None:
        super().__init__(problem)
        self.weights, self.direction = weights, direction
        numbers = problem.numbers
        if numbers.least is not None:
            self.step = _common_divisor(list(weights.values())) * _spacing(numbers)
            self.origin = sum(weights.values()) * numbers.least

    def of(self, square: Square) -> Number:
        numbers = square.ravel().tolist()
        return simplest(sum(weight * numbers[cell] for cell, weight in self.weights.items()))

    def cheapest(self, weights: Mapping[int, Number]) -> dict[int, Number] | None:
        """Numbers for the weighted cells that cost least, rules aside: the heaviest get the most extreme."""
        problem = self.problem
        clues = {row * problem.order + column: number for (row, column), number in problem.givens.items()}
        chosen = {cell: clues[cell] for cell in weights if cell in clues}
        for sign in (1, -1):
            cells = [cell for cell, weight in weights.items() if cell not in clues and sign * weight > 0]
            cells.sort(key=weights.__getitem__, reverse=sign > 0)
            if cells and (problem.numbers.is_any or (problem.endless and sign < 0)):
                return None
            chosen |= zip(cells, _spare_numbers(problem, len(cells), largest=sign < 0), strict=True)
        return chosen

    def floor(self) -> Number | None:
        problem, forms = self.problem, [self.weights]
        if self.direction:  # S is also the mean of all the rows
            forms.append(dict.fromkeys(range(problem.size), Fraction(self.direction, problem.order)))
        floors = []
        for weights in forms:
            if (chosen := self.cheapest(weights)) is not None:
                floors.append(sum(weights[cell] * number for cell, number in chosen.items()))
        return max(floors, default=None)

    def at_most(self, limit: Number, seen: Sequence[Square]) -> list[str]:
        cost = Linear(line=self.direction) if self.direction else Linear(dict(self.weights))
        return [f"{cost.text(self.problem.order)} <= {limit}"]


class Distance(Cost):
    """The sum of the absolute differences from a grid."""

    def __init__(self, problem: Problem, target: Sequence[Number]) -> None:
        super().__init__(problem)
        self.target = target
        if not problem.numbers.is_any:
            self.step = Fraction(
                1, math.lcm(problem.numbers.scale, *(number.denominator for number in target))
            )

    def _differences(self, square: Square) -> list[Number]:
        return [number - wanted for number, wanted in zip(square.ravel().tolist(), self.target, strict=True)]

    def of(self, square: Square) -> Number:
        return simplest(sum(max(difference, -difference) for difference in self._differences(square)))

    def floor(self) -> Number:
        return 0

    def at_most(self, limit: Number, seen: Sequence[Square]) -> list[str]:
        """The distance is not linear. But with the signs of one square's differences it is, and never more."""
        n = self.problem.order
        conditions = [
            f"{wanted - limit} <= {cell_name(cell, n)} <= {wanted + limit}"
            for cell, wanted in enumerate(self.target)
        ]
        for square in seen:
            signs = [1 if difference > 0 else -1 for difference in self._differences(square)]
            constant = -sum(sign * wanted for sign, wanted in zip(signs, self.target, strict=True))
            conditions.append(f"{Linear(dict(enumerate(signs)), 0, constant).text(n)} <= {limit}")
        return conditions


class LineProduct(Cost):
    """The line product of a multiplicative square, or its negative."""

    def __init__(self, problem: Problem, direction: int) -> None:
        super().__init__(problem)
        self.direction = direction
        self.step = Fraction(math.lcm(*problem.givens.numbers.tolist()))
        self._sifted, self._possible = range(0), np.zeros(0, np.int64)

    def of(self, square: Square) -> Number:
        return self.direction * int(math.prod(square[0].tolist()))

    def floor(self) -> Number | None:
        problem = self.problem
        if self.direction < 0 and problem.endless:
            return None
        row = _spare_numbers(problem.replace(givens={}), problem.order, largest=self.direction < 0)
        return self.direction * math.prod(row)

    def rounded_up(self, bound: Number) -> Number:
        assert self.step is not None
        cost, step = int(super().rounded_up(bound)), int(self.step)
        if cost not in self._sifted:
            self._sifted = range(cost, cost + _PRODUCTS_AT_A_TIME * step, step)
            if max(-self._sifted.start, self._sifted.stop) >= 2**63:
                self._sifted = range(0)
                return cost
            products = self.direction * np.arange(cost, self._sifted.stop, step)
            self._possible = self.direction * possible_products(self.problem, products)
        later = self._possible[self._possible >= cost]
        return int(later[0]) if len(later) else self._sifted.stop


def cost_of(problem: Problem) -> Cost:
    """The cost for a problem's objective."""
    objective, plain = problem.objective, problem.replace(minimize=None, maximize=None, nearest=None)
    assert objective is not None
    if objective.target is not None:
        return Distance(plain, list(objective.target.values()))
    wanted, sign = objective.expression, -1 if objective.greatest else 1
    known = problem.line_sum(problem.sum_power)
    cost: Cost
    if wanted.line and not wanted.weights and known is None and "free" not in problem.kinds:
        direction = sign if wanted.line > 0 else -sign
        first_row = dict.fromkeys(range(problem.order), direction)
        cost = (
            LineProduct(plain, direction)
            if problem.multiplicative
            else WeightedSum(plain, first_row, direction)
        )
        cost.factor, cost.offset = wanted.line * direction, wanted.constant
        return cost
    if wanted.line:
        line_sum = _line_sum_in_cells(problem) if known is None else Linear(constant=known)
        wanted = Linear.sum([Linear(wanted.weights, 0, wanted.constant), line_sum.times(wanted.line)])
    cost = WeightedSum(plain, wanted.times(sign).weights)
    cost.factor, cost.offset = sign, wanted.constant
    return cost


def _line_sum_in_cells(problem: Problem) -> Linear:
    equation = problem.first_equation()
    assert equation is not None
    terms = [Linear({cell: weight}) for cell, weight in equation.terms(0)]
    return Linear.sum([*terms, Linear(constant=-equation.total)]).times(1 / Fraction(equation.share))


def _common_divisor(numbers: list[Number]) -> Fraction:
    denominator = math.lcm(*(number.denominator for number in numbers))
    return Fraction(math.gcd(*(int(number * denominator) for number in numbers)) or 1, denominator)


def _spacing(numbers: Numbers) -> Fraction:
    """Any two of the numbers differ by a multiple of this."""
    if numbers.endless or (numbers.lows < numbers.highs).any():
        return Fraction(1, numbers.scale)
    return Fraction(int(np.gcd.reduce(numbers.lows - numbers.low)) or 1, numbers.scale)


def _spare_numbers(problem: Problem, count: int, largest: bool) -> list[Number]:
    """The smallest or the largest numbers that the clues leave, the most extreme first."""
    if not count:
        return []
    enough = count + len(problem.givens)
    numbers = problem.numbers.first(enough)
    ranks = np.arange(min(enough, numbers.different))
    values = numbers.nth(numbers.different - 1 - ranks if largest else ranks)
    listed = [
        simplest(Fraction(value, numbers.scale))
        for value in values.repeat(numbers.copies_of(values)).tolist()
    ]
    if problem.repeats:
        return listed[:1] * count
    spare = list((Counter(listed) - Counter(problem.givens.values())).elements())
    return (spare + listed[-1:] * count)[:count]  # too few are left only if the clues cannot stand
