"""What the linear rules still ask of the blanks, once the clues are subtracted.

The clues are added up as arrays, so any order will do, and the rest is exact over any numbers.
A variable is a blank's cell or, if the line sum is unknown, the index after the last cell.
"""

from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from cpmagic.analysis.simplex import ONE, Affine, constant
from cpmagic.kinds import Rules
from cpmagic.numbers import Ints
from cpmagic.problem import Problem

_FULL_RULES = 3  # of rules without blanks, a few different totals show whatever they can show


class Remainder(NamedTuple):
    """Rule `number` of `rules`, as a form that must stand in the rule's relation to zero."""

    rules: Rules
    number: int
    form: Affine

    def name(self, order: int) -> str:
        return self.rules.name(self.number, order)

    @property
    def broken(self) -> bool:
        """Whether no variable is left, and the rule does not hold."""
        value = constant(self.form)
        if value is None:
            return False
        return {"=": value != 0, "<=": value > 0, "!=": value == 0}[self.rules.relation]


def blank_cells(problem: Problem) -> Ints:
    blank = np.ones(problem.size, bool)
    blank[problem.givens.cells] = False
    return np.flatnonzero(blank)


def remainders(problem: Problem) -> Iterator[Remainder]:
    """The rules of the first power, in the problem's order."""
    clues, line_sum = problem.givens, problem.line_sum()
    grid, blank = np.zeros(problem.size, np.int64), np.ones(problem.size, bool)
    grid[clues.cells], blank[clues.cells] = clues.numbers, False
    largest = int(abs(clues.numbers).max(initial=0))
    for rules in problem.rules():
        if rules.power != 1:
            continue
        weights = np.ones(rules.cells.shape[1], np.int64) if rules.weights is None else rules.weights
        terms = grid[rules.cells]
        totals = (terms if largest * int(abs(weights).sum()) < 2**63 else terms.astype(object)) @ weights
        forms: dict[int, Affine] = {}
        for number, position in np.argwhere(blank[rules.cells]).tolist():
            form, cell = forms.setdefault(number, {}), int(rules.cells[number, position])
            form[cell] = form.get(cell, 0) + Fraction(int(weights[position]))
        full = np.setdiff1d(np.arange(len(totals)), list(forms))
        telling = np.sort(full[np.unique(totals[full], return_index=True)[1]])[:_FULL_RULES]
        for number in sorted([*forms, *telling.tolist()]):
            form = forms.get(number, {})
            form[ONE] = Fraction(int(totals[number]), clues.scale) - rules.total
            if line_sum is None:
                form[problem.size] = -rules.share
            else:
                form[ONE] -= rules.share * line_sum
            yield Remainder(rules, number, {variable: factor for variable, factor in form.items() if factor})
