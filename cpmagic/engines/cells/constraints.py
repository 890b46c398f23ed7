"""Rules, derived equations and symmetry breaking, all as one kind of constraint on the blank cells."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from cpmagic.analysis.equations import matrix
from cpmagic.analysis.group import Group
from cpmagic.analysis.plan import Plan

LARGEST = 2**60  # with sums and their bounds below this, no kernel overflows


class Sum(NamedTuple):
    """Σ weight × cell ** power is `total`, or if not `exact` at most that. Cells are places in the order."""

    terms: tuple[tuple[int, int], ...]  # (place, weight), ascending
    total: int
    power: int = 1
    exact: bool = True

    @property
    def last(self) -> int:
        return self.terms[-1][0] if self.terms else -1

    @property
    def forces(self) -> bool:
        """Whether the last cell can be computed from the others."""
        return self.exact and self.power == 1

    def size(self, largest: int) -> int:
        """The most that it can ever lack or be over, with numbers up to `largest`."""
        return int(abs(self.total) + sum(abs(weight) for _, weight in self.terms) * largest**self.power)


def _equation(weights: list[int], total: int, power: int) -> Sum:
    """In lowest terms with its last weight positive, so that equal equations compare equal."""
    terms = [(place, weight) for place, weight in enumerate(weights) if weight]
    divisor = (math.gcd(total, *weights) or 1) * (-1 if terms and terms[-1][1] < 0 else 1)
    return Sum(tuple((place, weight // divisor) for place, weight in terms), total // divisor, power)


def _rules(group: Group, power: int) -> Iterator[Sum]:
    """One power's rules. An unknown line sum is replaced by the line that is complete first."""
    clues = group.problem.givens.by_cell()
    rows = [
        [
            *(row[cell] for cell in group.order),
            row[-2],
            row[-1] + sum(row[c] * clues[c] ** power for c in clues),
        ]
        for row in matrix(group.problem, power)
    ]
    first = min(
        (row for row in rows if row[-2]), key=lambda row: _equation(row[:-2], 0, power).last, default=None
    )
    for row in rows:
        if first and row[-2]:
            row = [a * first[-2] - b * row[-2] for a, b in zip(row, first, strict=True)]
        yield _equation(row[:-2], -row[-1], power)


def _comparisons(group: Group) -> Iterator[Sum]:
    clues, place = group.problem.givens.by_cell(), {cell: i for i, cell in enumerate(group.order)}
    limits = [(((a, 1), (b, -1)), -group.gap) for a, b in group.less]
    limits += [(((a, 1), (b, 1)), group.pair_sum) for a, b in group.capped]
    for terms, total in limits:
        weights: Counter[int] = Counter()
        for cell, weight in terms:
            if cell in clues:
                total -= weight * clues[cell]
            else:
                weights[place[cell]] += weight
        yield Sum(tuple(sorted(weights.items())), total, exact=False)


def worth_tracking(sums: Iterable[Sum]) -> list[Sum]:
    """Those that force a cell come first, the simplest in front.

    One for each forced cell implies all the others. A second still prunes enough to pay for itself.
    """
    kept, forcing = [], Counter[int]()
    for s in sorted(sums, key=lambda s: (not s.forces, abs(s.terms[-1][1]), len(s.terms))):
        forcing[s.last] += s.forces
        if not s.forces or forcing[s.last] <= 2:
            kept.append(s)
    return kept


def constraints(plan: Plan, group: Group) -> list[Sum]:
    """What a representative must meet. The rules alone would do, but derived equations force more cells."""
    found = [rule for power in group.problem.powers for rule in _rules(group, power)]
    for equation in plan.forced.values():
        weights = dict(zip(equation.cells, equation.weights, strict=True))
        found.append(_equation([weights.get(cell, 0) for cell in plan.order], equation.total, 1))
    return list(dict.fromkeys([*found, *_comparisons(group)]))
