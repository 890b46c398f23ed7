"""The one shape of every rule that an engine sees: a weighted sum of cells, each seen through a table."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cpmagic.kinds import Relation
from cpmagic.numbers import Numbers


class Table(NamedTuple):
    """What a sum sees in a cell: the number raised to `power` or, given a `prime`, how often that divides it."""

    power: int = 1
    prime: int = 0

    def of(self, numbers: NDArray[Any]) -> NDArray[Any]:
        if not self.prime:
            return np.asarray(numbers**self.power)
        exponents, divisor = np.zeros(numbers.shape, np.int64), self.prime
        while divisor <= numbers.max(initial=0):
            exponents += numbers % divisor == 0
            divisor *= self.prime
        return exponents

    def at(self, number: int) -> int:
        if not self.prime:
            return int(number**self.power)
        return int(self.of(np.array([number], object))[0])

    def bounds(self, numbers: Numbers) -> tuple[int, int]:
        """No entry for these numbers lies outside this range."""
        if self.prime:
            exponent = 0
            while self.prime ** (exponent + 1) <= numbers.high:
                exponent += 1
            return 0, exponent
        nearest_zero = min(max(numbers.low, 0), numbers.high)
        entries = [self.at(number) for number in (numbers.low, nearest_zero, numbers.high)]
        return min(entries), max(entries)


ITSELF = Table()


@dataclass(frozen=True)
class Constraint:
    """Σ weights[i] × table(the number in cells[i]) stands in `relation` to `total`. No weight is 0.

    It is `derived` if it was made by combining the problem's own rules.
    """

    cells: tuple[int, ...]
    weights: tuple[int, ...]
    relation: Relation
    total: int
    table: Table = ITSELF
    derived: bool = field(default=False, compare=False)

    @classmethod
    def of(
        cls, terms: Iterable[tuple[int, int]], relation: Relation, total: int, table: Table = ITSELF
    ) -> "Constraint":
        """From (cell, weight) pairs, in which a cell may stand several times."""
        weights: dict[int, int] = {}
        for cell, weight in terms:
            weights[cell] = weights.get(cell, 0) + weight
        cells = tuple(sorted(cell for cell, weight in weights.items() if weight))
        return cls(cells, tuple(weights[cell] for cell in cells), relation, total, table)

    @property
    def terms(self) -> list[tuple[int, int]]:
        return list(zip(self.cells, self.weights, strict=True))

    @property
    def is_linear_equation(self) -> bool:
        """Whether any one of its cells can be computed from the others."""
        return self.relation == "=" and self.table == ITSELF

    def holds_for(self, weighted_sum: Any) -> Any:
        """Whether a sum, or each of an array of sums, meets the constraint."""
        if self.relation == "=":
            return weighted_sum == self.total
        return weighted_sum <= self.total if self.relation == "<=" else weighted_sum != self.total

    def given(self, numbers: Mapping[int, int]) -> "Constraint":
        """What is left once these cells hold these numbers."""
        if numbers.keys().isdisjoint(self.cells):
            return self
        known = sum(weight * self.table.at(numbers[cell]) for cell, weight in self.terms if cell in numbers)
        rest = [(cell, weight) for cell, weight in self.terms if cell not in numbers]
        cells, weights = tuple(cell for cell, _ in rest), tuple(weight for _, weight in rest)
        return replace(self, cells=cells, weights=weights, total=self.total - known)

    def in_lowest_terms(self) -> "Constraint":
        """Spelled so that constraints which differ only by a factor compare equal."""
        if not self.cells:
            return self
        if self.relation == "<=":
            divisor = math.gcd(*self.weights)
        else:
            divisor = math.gcd(self.total, *self.weights) * (1 if self.weights[0] > 0 else -1)
        if divisor == 1:
            return self
        weights = tuple(weight // divisor for weight in self.weights)
        return replace(self, weights=weights, total=self.total // divisor)

    def reach(self, numbers: Numbers) -> tuple[int, int]:
        """Bounds on the sum, if each cell may hold any of these numbers."""
        low, high = self.table.bounds(numbers)
        rising = sum(weight for weight in self.weights if weight > 0)
        falling = sum(self.weights) - rising
        return rising * low + falling * high, rising * high + falling * low

    def magnitude(self, numbers: Numbers) -> int:
        """A bound on the size of every partial sum, with or without the total: what a solver must hold."""
        largest = max(1, *map(abs, self.table.bounds(numbers)))
        return abs(self.total) + sum(map(abs, self.weights)) * largest

    def row(self, size: int) -> list[int]:
        """As a row r over `size` cells and a constant, with r · (cells..., 1) the sum less the total."""
        row = [0] * size + [-self.total]
        for cell, weight in self.terms:
            row[cell] = weight
        return row


FALSE = Constraint((), (), "=", 1)
