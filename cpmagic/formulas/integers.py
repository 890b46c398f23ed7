"""Integers as literals. A `Choice` has one literal a value; a `Ladder` has one for each "at least"."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cpmagic.formulas.formula import FALSE, TRUE, Formula, Literals, packed

Values = NDArray[Any]  # int64, or Python integers where a sum might not fit


class Choice(NamedTuple):
    """Exactly one literal is true, and the integer is the value beside it. Values ascend."""

    values: Values
    literals: Literals

    def literals_of(self, values: Values) -> Literals:
        """The literal of each of these values; `FALSE` for one that the integer cannot take."""
        at = np.minimum(np.searchsorted(self.values, values), len(self.values) - 1)
        return np.where(self.values[at] == values, self.literals[at], FALSE)


class Ladder(NamedTuple):
    """`rungs[i]` says that the integer is at least `values[i]`, from `TRUE` up to one last `FALSE`."""

    values: Values
    rungs: Literals

    def __neg__(self) -> "Ladder":
        return Ladder(-self.values[::-1], -self.rungs[::-1])

    def at_least(self, values: Values) -> Literals:
        return self.rungs[np.searchsorted(self.values, values)]


class Sum(NamedTuple):
    """What an encoding is given: three or more terms, each in `range(span)`, to add up to `total`.

    `different` promises that no two terms take the same value.
    """

    terms: list[Choice]
    total: int
    span: int = 1
    different: bool = False


def any_of(formula: Formula, groups: Literals) -> Literals:
    """For each row, padded with `FALSE`, a literal that is true exactly if one in the row is."""
    if groups.shape[1] == 1:
        return groups[:, 0]
    return _gates(formula, groups, formula.fresh(len(groups)))


def _gates(formula: Formula, groups: Literals, gates: Literals) -> Literals:
    formula.later(int((groups != FALSE).sum()), lambda: _implied(groups, gates))
    formula.later(len(groups), lambda: packed(np.column_stack([-gates, groups])))
    return gates


def _implied(groups: Literals, gates: Literals) -> Literals:
    rows, columns = np.nonzero(groups != FALSE)
    return packed(np.column_stack([-groups[rows, columns], gates[rows]]))


def choice_of(formula: Formula, literals: Literals, values: Values) -> Choice:
    """The integer that is `values[i]` when `literals[i]` is the true one. Values may repeat."""
    if (np.diff(values) > 0).all():
        return Choice(values, literals)
    different, labels, sizes = np.unique(values, return_inverse=True, return_counts=True)

    def define() -> Literals:
        if len(different) == 1:
            return np.array([TRUE], np.int32)
        groups = np.full((len(different), sizes.max()), FALSE, np.int32)
        groups[np.arange(sizes.max()) < sizes[:, None]] = literals[np.argsort(labels, kind="stable")]
        if len(different) == 2:  # a bit: one variable serves both values
            return _gates(formula, groups, formula.fresh(1) * np.array([-1, 1], np.int32))
        return any_of(formula, groups)

    return Choice(different, formula.shared(("choice", literals.tobytes(), labels.tobytes()), define))


def digit_of(formula: Formula, number: Choice, place: int, base: int) -> Choice:
    """The digit of a number that is worth `place`."""
    return choice_of(formula, number.literals, (number.values // place % base).astype(np.int64))


def new_ladder(formula: Formula, values: Values) -> Ladder:
    """A new integer over these ascending values."""
    inner = formula.fresh(len(values) - 1)
    formula.add(-inner[1:], inner[:-1])
    return Ladder(values, np.concatenate([[TRUE], inner, [FALSE]], dtype=np.int32))


def ladder_of(formula: Formula, choice: Choice) -> Ladder:
    """The same integer as a ladder."""

    def define() -> Literals:
        if len(choice.values) == 2:
            return np.array([TRUE, choice.literals[1], FALSE], np.int32)
        rungs = new_ladder(formula, choice.values).rungs
        formula.add(-choice.literals, rungs[:-1])
        formula.add(-choice.literals, -rungs[1:])
        formula.add(choice.literals, -rungs[:-1], rungs[1:])
        return rungs

    return Ladder(choice.values, formula.shared(("ladder", choice.literals.tobytes()), define))


def sums_of(formula: Formula, left: Values, right: Values) -> Values:
    """Every value of a left one plus a right one, ascending."""
    if all(values[-1] - values[0] + 1 == len(values) for values in (left, right)):
        return np.asarray(np.arange(len(left) + len(right) - 1).astype(left.dtype) + (left[0] + right[0]))
    formula.afford(2 * len(left) * len(right))  # listing the pairs costs as much as a clause for each
    return np.unique(left[:, None] + right)
