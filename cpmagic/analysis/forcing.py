"""What the sums force, by exact elimination: at any order, and whatever the numbers."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache

import numpy as np

from cpmagic.analysis.elimination import reduced
from cpmagic.analysis.remainders import Remainder, blank_cells, remainders
from cpmagic.analysis.simplex import ONE, Affine, Polyhedron, combined, constant, substituted
from cpmagic.numbers import Number, simplest
from cpmagic.numbers.sets import over_one_scale
from cpmagic.problem import Clues, Problem, place
from cpmagic.support.errors import quoted

MOST_BLANKS = 20_000  # each is a Python object

# Elimination fills the equations with the blanks that stay free. This many cost little.
_FEW_FREE = 50
_FEW_FREE_IF_ENDLESS = 400  # there, nothing else can prove a "no"


@dataclass(frozen=True, eq=False)
class Forcing:
    """Each blank as a form in the free blanks, and the rules that are not equations in the same terms.

    The free blanks are those that `in` conditions limit, as far as the equations allow.
    """

    problem: Problem
    forms: dict[int, Affine]
    line_sum: Affine
    inequalities: list[Remainder]
    consistent: bool = True

    @cached_property
    def free(self) -> list[int]:
        return [cell for cell, form in self.forms.items() if cell in form]

    @cached_property
    def forced(self) -> dict[int, Number]:
        """The blanks that can hold only one number."""
        values = {cell: constant(form) for cell, form in self.forms.items()}
        return {cell: simplest(value) for cell, value in values.items() if value is not None}

    @cached_property
    def known(self) -> Clues:
        """The clues and the forced numbers."""
        cells = np.array(list(self.forced), np.int64)
        forced = Clues(self.problem.order, cells, *over_one_scale(list(self.forced.values())))
        return self.problem.givens.joined(forced)

    @cached_property
    def twins(self) -> tuple[int, int] | None:
        """Two cells that are equal in every square, if there are such."""
        numbers = np.sort(self.known.numbers)
        if len(repeated := numbers[1:][numbers[1:] == numbers[:-1]]):
            first, second = self.known.cells[self.known.numbers == repeated[0]][:2].tolist()
            return first, second
        seen: dict[frozenset[tuple[int, Fraction]], int] = {}
        for cell, form in self.forms.items():
            if (twin := seen.setdefault(frozenset(form.items()), cell)) != cell:
                return twin, cell
        return None

    def slacks(self) -> list[Affine]:
        """The forms that the inequalities keep at zero or above."""
        return [combined([(-1, each.form)]) for each in self.inequalities if each.rules.relation == "<="]

    @cached_property
    def reason(self) -> str | None:
        """Why there is no square, if that shows without a search."""
        problem, n = self.problem, self.problem.order
        if not self.consistent:
            return f"the {'sums and conditions' if problem.where else 'sums'} contradict each other"
        for each in self.inequalities:
            if each.broken:
                return f"the other rules leave no way to meet {quoted(each.name(n), 80)}"
        known = self.known
        strangers = known.cells[problem.numbers.copies_of(known.numbers, known.scale) == 0]
        if len(strangers):
            return f"{self._forces(int(strangers[0]))}, which is not in {problem.numbers.brief(problem.notation)}"
        for condition, numbers in problem.memberships():
            for cell in condition.cells:
                if divmod(cell, n) in known and known[divmod(cell, n)] not in numbers:
                    return f"{self._forces(cell)}, which breaks {quoted(condition.text, 80)}"
        for cell, allowed in problem.allowed.items():
            if allowed is None:
                return f"the conditions leave no number for {place(cell, n)}"
        if problem.distinct and self.twins:
            first, second = (place(cell, n) for cell in self.twins)
            return f"{first} has to equal {second}, but the numbers must differ"
        return None

    def _forces(self, cell: int) -> str:
        n = self.problem.order
        number = self.problem.spell(self.known[divmod(cell, n)])
        return f"{'the sums force' if cell in self.forced else 'the clue is'} {number} at {place(cell, n)}"


def whole_row(form: Affine) -> dict[int, int]:
    """The form times the least positive number that makes it whole."""
    multiple = math.lcm(*(factor.denominator for factor in form.values()))
    return {variable: int(factor * multiple) for variable, factor in form.items()}


def solved(equations: Iterable[Affine], variables: Iterable[int]) -> dict[int, Affine]:
    """As many of the variables as possible, the first ones first, as forms in the others.

    `ONE` is among the keys if the equations contradict each other.
    """
    rows = reduced([whole_row(form) for form in equations if form], variables)
    return {
        pivot: {
            variable: Fraction(-entry, row[pivot]) for variable, entry in row.items() if variable != pivot
        }
        for pivot, row in rows.items()
    }


def _eliminated(
    problem: Problem, blanks: list[int], equations: list[Affine], rest: list[Remainder]
) -> Forcing:
    line = problem.size
    pivots = solved(equations, [line, *sorted(blanks, key=lambda cell: cell in problem.allowed), ONE])
    if ONE in pivots:
        return Forcing(problem, {}, {}, [], consistent=False)
    forms = {cell: pivots.get(cell, {cell: Fraction(1)}) for cell in blanks}
    known = problem.line_sum()
    line_sum = substituted({line: 1} if known is None else {ONE: known}, pivots)
    return Forcing(
        problem, forms, line_sum, [each._replace(form=substituted(each.form, pivots)) for each in rest]
    )


@lru_cache(maxsize=8)
def forcing(problem: Problem, most_free: int = _FEW_FREE) -> Forcing | None:
    """None if the blanks outnumber the equations by more than `most_free`: that is slow, and forces little."""
    count = problem.size - len(problem.givens)
    if problem.endless:
        most_free = _FEW_FREE_IF_ENDLESS
    if count > min(MOST_BLANKS, most_free + len(problem.givens)):
        return None
    rules = list(remainders(problem))
    equations = [each.form for each in rules if each.rules.relation == "="]
    if count > most_free + len(equations):
        return None
    blanks, rest = blank_cells(problem).tolist(), [each for each in rules if each.rules.relation != "="]
    found = _eliminated(problem, blanks, equations, rest)
    if not problem.endless or not found.slacks():
        return found
    # Inequalities that leave no room are equations too, as in r1c1 <= r1c2 <= r1c1.
    room = Polyhedron(found.slacks())
    if room.empty:
        return Forcing(problem, {}, {}, [], consistent=False)
    tight = [slack for slack in found.slacks() if room.maximum(slack).value == 0]
    return _eliminated(problem, blanks, equations + tight, rest) if tight else found
