"""The normal form of a problem, which is all that engines and exporters read of its rules.

The clues are substituted and an unknown line sum is eliminated, so only blank cells are left. How often a
number may be used is not part of it: that stays with the problem's numbers.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from cpmagic.analysis.constraints import FALSE, ITSELF, Constraint, Table
from cpmagic.analysis.products import primes_and_factors
from cpmagic.kinds import PRODUCT, Rules
from cpmagic.numbers import Numbers
from cpmagic.problem import Problem
from cpmagic.support.errors import InputError, LimitError
from cpmagic.support.limits import MAX_MODEL_ORDER

Bounds = Mapping[int, tuple[int, int]]  # some cells, each with the lowest and highest number that it may hold


@dataclass(frozen=True, eq=False)
class Form:
    """Constraints, and the numbers of those cells that may not hold just any of the problem's.

    A constraint without cells is `FALSE`, which stands for any contradiction met on the way here.
    """

    problem: Problem
    constraints: tuple[Constraint, ...]
    allowed: Mapping[int, Numbers]

    @cached_property
    def possible(self) -> bool:
        return all(constraint.cells for constraint in self.constraints)

    @cached_property
    def tables(self) -> list[Table]:
        """The tables that the constraints see cells through, the plain one first."""
        return sorted({constraint.table for constraint in self.constraints})

    @cached_property
    def _clues(self) -> dict[int, int]:
        return self.problem.givens.by_cell()

    def equations(self, table: Table = ITSELF) -> list[Constraint]:
        return [each for each in self.constraints if each.relation == "=" and each.table == table]

    def runs(self, cell: int) -> list[list[int]]:
        """The numbers that a cell may hold, a clue's included, as ascending pairs [low, high]."""
        if cell in self._clues:
            return [[self._clues[cell]] * 2]
        numbers = self.numbers_for(cell)
        runs: list[list[int]] = np.stack([numbers.lows, numbers.highs], 1).tolist()
        return runs

    def numbers_for(self, blank: int) -> Numbers:
        return self.allowed.get(blank, self.problem.numbers)

    def adding(self, constraints: Iterable[Constraint]) -> "Form":
        """With further constraints, such as those that break symmetry."""
        more = [constraint.given(self._clues) for constraint in constraints]
        tidy = _tidied(self.problem, more, self.allowed)
        return replace(tidy, constraints=self.constraints + tidy.constraints)

    def within(self, bounds: Bounds) -> "Form":
        """One part of the problem. A cell that it fixes leaves the constraints, as a clue does."""
        fixed = {cell: low for cell, (low, high) in bounds.items() if low == high}
        constraints = [constraint.given(fixed) for constraint in self.constraints]
        for cell, (low, high) in bounds.items():
            constraints += [Constraint((cell,), (-1,), "<=", -low), Constraint((cell,), (1,), "<=", high)]
        return _tidied(self.problem, constraints, self.allowed)


class _Rule(NamedTuple):
    """A constraint whose total still lacks `line` times its table's unknown line sum."""

    constraint: Constraint
    line: int


def _line_sums(problem: Problem, power: int) -> dict[Table, Fraction | None]:
    """The tables that rules of this power come to, each with its line sum if that is known."""
    known = problem.line_sum(power)
    if power != PRODUCT:
        return {Table(power): known}
    tables = [Table(prime=prime) for prime in primes_and_factors(problem)[0]]
    return {table: None if known is None else Fraction(table.at(int(known))) for table in tables}


def weights_of(block: Rules) -> list[int]:
    return [1] * block.cells.shape[1] if block.weights is None else list(block.weights.tolist())


def _rules_of(block: Rules, table: Table, line_sum: Fraction | None) -> Iterator[_Rule]:
    share, total = block.share, Fraction(block.total)
    if line_sum is not None:
        share, total = Fraction(0), share * line_sum + total
    if block.relation == "=" and not share and total.denominator > 1:
        yield _Rule(FALSE, 0)
        return
    scale = math.lcm(share.denominator, total.denominator)
    weights = [scale * weight for weight in weights_of(block)]
    for cells in block.cells.tolist():
        terms = zip(cells, weights, strict=True)
        yield _Rule(Constraint.of(terms, block.relation, int(total * scale), table), int(share * scale))


@lru_cache(maxsize=8)
def _stated_rules(problem: Problem) -> list[_Rule]:
    if problem.order > MAX_MODEL_ORDER:
        raise LimitError(f"order {problem.order} is past the limit of {MAX_MODEL_ORDER} for a solver's model")
    rules: dict[_Rule, None] = {}
    for block in problem.rules():
        for table, line_sum in _line_sums(problem, block.power).items():
            rules |= dict.fromkeys(_rules_of(block, table, line_sum))
    if problem.implied_sum() not in (None, problem.line_sum()):
        rules[_Rule(FALSE, 0)] = None
    return list(rules)


def _without_line_sums(rules: Sequence[_Rule], order: Sequence[int]) -> Iterator[Constraint]:
    """Each table's line sum is replaced by one rule's cells: the first to be complete, or else the fewest."""
    position = {cell: index for index, cell in enumerate(order)}

    def lateness(rule: _Rule) -> tuple[int, int]:
        cells = rule.constraint.cells
        return max((position.get(cell, 0) for cell in cells), default=-1), len(cells)

    sources: dict[Table, _Rule] = {}
    for rule in sorted(
        (rule for rule in rules if rule.line and rule.constraint.relation == "="), key=lateness
    ):
        sources.setdefault(rule.constraint.table, rule)
    for own, line in rules:
        if not line:
            yield own
            continue
        if own.table not in sources:
            raise InputError("a condition speaks of the line sum S, but no rule says what S is the sum of")
        source, source_line = sources[own.table]
        keep, take = abs(source_line), line if source_line > 0 else -line
        terms = [(cell, keep * weight) for cell, weight in own.terms]
        terms += [(cell, -take * weight) for cell, weight in source.terms]
        combined = Constraint.of(terms, own.relation, keep * own.total - take * source.total, own.table)
        yield replace(combined, derived=True).in_lowest_terms()


def _verdict(constraint: Constraint, numbers: Numbers) -> bool | None:
    """Whether the constraint always holds or never does, if the range of the numbers shows that."""
    least, most = constraint.reach(numbers)
    if least == most and not constraint.cells:
        return bool(constraint.holds_for(0))
    if constraint.relation == "<=" and most <= constraint.total:
        return True
    if not least <= constraint.total <= most:
        return constraint.relation == "!="
    return None


def _meeting(constraint: Constraint, numbers: Numbers) -> Numbers | None:
    """The numbers that meet an inequality on one cell, which is in lowest terms."""
    (weight,), total = constraint.weights, constraint.total
    if constraint.relation == "<=":
        return numbers.within(numbers.low, total) if weight > 0 else numbers.within(-total, numbers.high)
    if weight > 1 or total not in numbers:
        return numbers
    return numbers.among(
        Numbers(np.array([numbers.low - 1, total + 1]), np.array([total - 1, numbers.high + 1]))
    )


def _tidied(problem: Problem, constraints: Iterable[Constraint], allowed: Mapping[int, Numbers]) -> Form:
    """Drops what always holds, and turns an inequality on one cell into that cell's numbers."""
    kept, narrowed, possible = [], dict(allowed), True
    for constraint in constraints:
        if (verdict := _verdict(constraint, problem.numbers)) is not None:
            possible &= verdict
        elif constraint.relation == "=":
            kept.append(constraint)
        elif len(constraint.cells) > 1 or constraint.table != ITSELF:
            kept.append(constraint.in_lowest_terms())
        else:
            (cell,) = constraint.cells
            numbers = _meeting(constraint.in_lowest_terms(), narrowed.get(cell, problem.numbers))
            if numbers is None:
                possible = False
            else:
                narrowed[cell] = numbers.once_each()
    different = problem.numbers.different
    narrowed = {cell: numbers for cell, numbers in narrowed.items() if numbers.different < different}
    return Form(problem, tuple(kept) if possible else (*kept, FALSE), narrowed)


def _stated_numbers(problem: Problem) -> dict[int, Numbers | None]:
    """What conditions leave each cell, and what a product does. None stands for no number at all."""
    allowed = dict(problem.allowed)
    if PRODUCT in problem.powers:
        factors = primes_and_factors(problem)[1]
        for cell in range(problem.size):
            own = allowed.get(cell, problem.numbers)
            left = factors[:0] if own is None else factors[own.copies_of(factors) > 0]
            allowed[cell] = Numbers.of(left) if len(left) else None
    return allowed


def _form(problem: Problem, clues: Mapping[int, int], order: Sequence[int]) -> Form:
    rules = [_Rule(constraint.given(clues), line) for constraint, line in _stated_rules(problem)]
    constraints, allowed = list(_without_line_sums(rules, order)), {}
    for cell, numbers in _stated_numbers(problem).items():
        if numbers is None or (cell in clues and clues[cell] not in numbers):
            constraints.append(FALSE)
        elif cell not in clues:
            allowed[cell] = numbers.once_each()  # so that equal sets are equal
    return _tidied(problem, constraints, allowed)


@lru_cache(maxsize=8)
def normal_form(problem: Problem, order: tuple[int, ...] = ()) -> Form:
    """The form of a whole, finite problem. With the `order` of a search, it is spelled to prune that early."""
    return _form(problem, problem.givens.by_cell(), order)


@lru_cache(maxsize=8)
def form_without_clues(problem: Problem) -> Form:
    """What the rules alone say, with every cell taken for blank."""
    return _form(problem, {}, ())
