"""Linear programming in exact fractions. Its bounds limit exact counts, so rounding is not an option."""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import NamedTuple

ONE = -1  # the key of an affine form's constant

Affine = dict[int, Fraction]  # each variable's coefficient; none is zero


def combined(terms: Iterable[tuple[Fraction | int, Affine]]) -> Affine:
    """The sum of some forms, each times its factor."""
    total: Affine = {}
    for factor, form in terms:
        for variable, coefficient in form.items():
            total[variable] = total.get(variable, 0) + factor * coefficient
    return {variable: coefficient for variable, coefficient in total.items() if coefficient}


def substituted(form: Mapping[int, Fraction | int], forms: Mapping[int, Affine]) -> Affine:
    """`form`, with each variable that `forms` holds replaced by what it stands for."""
    return combined(
        (factor, forms.get(variable, {variable: Fraction(1)})) for variable, factor in form.items()
    )


def constant(form: Affine) -> Fraction | None:
    """The form's value, if no variable changes it."""
    return form.get(ONE, Fraction(0)) if form.keys() <= {ONE} else None


class Maximum(NamedTuple):
    """The greatest value or, if there is none, a direction in which the objective grows for ever."""

    value: Fraction | None
    ray: Mapping[int, Fraction] = {}


class Polyhedron:
    """The points at which each of some forms is at least zero. Variables are numbered from 0.

    This is the simplex method on a dictionary. Each form has a slack variable, numbered below `ONE`.
    Every choice goes to the least variable, which is Bland's rule against cycling.
    """

    def __init__(self, forms: Iterable[Affine]) -> None:
        self._basic = {ONE - 1 - number: form for number, form in enumerate(forms)}
        # A variable of either sign enters the basis once, and never leaves it.
        for variable in sorted({variable for form in self._basic.values() for variable in form} - {ONE}):
            if holders := [slack for slack in self._slacks() if variable in self._basic[slack]]:
                self._pivot(min(holders, key=lambda slack: len(self._basic[slack])), variable)
        self.empty = not self._reach_a_vertex()

    def _slacks(self) -> list[int]:
        return sorted(variable for variable in self._basic if variable < ONE)

    def _pivot(self, leaving: int, entering: int) -> None:
        row = self._basic.pop(leaving) | {leaving: Fraction(-1)}
        divisor = -row.pop(entering)
        solved = {variable: coefficient / divisor for variable, coefficient in row.items()}
        for variable, form in self._basic.items():
            if entering in form:
                rest = {other: coefficient for other, coefficient in form.items() if other != entering}
                self._basic[variable] = combined([(1, rest), (form[entering], solved)])
        self._basic[entering] = solved

    def _reach_a_vertex(self) -> bool:
        """The dual simplex method, without an objective."""
        while negative := [slack for slack in self._slacks() if self._basic[slack].get(ONE, 0) < 0]:
            helpful = [variable for variable, gain in self._basic[negative[0]].items() if gain > 0]
            if not helpful:
                return False
            self._pivot(negative[0], min(helpful))
        return True

    def maximum(self, objective: Affine) -> Maximum:
        """The polyhedron must not be empty."""
        while True:
            gains = substituted(objective, self._basic)
            value = gains.pop(ONE, Fraction(0))
            helpful = [variable for variable, gain in gains.items() if gain > 0 or variable > ONE]
            if not helpful:
                return Maximum(value)
            entering = min(helpful)
            limits = [
                (self._basic[slack].get(ONE, 0) / -self._basic[slack][entering], slack)
                for slack in self._slacks()
                if self._basic[slack].get(entering, 0) < 0
            ]
            if not limits:
                return Maximum(None, self._ray(entering, 1 if gains[entering] > 0 else -1))
            self._pivot(min(limits)[1], entering)

    def value(self, form: Affine) -> Fraction:
        """The form at the vertex that was reached last."""
        return substituted(form, self._basic).get(ONE, Fraction(0))

    def _ray(self, entering: int, sign: int) -> dict[int, Fraction]:
        rates = {variable: form.get(entering, Fraction(0)) for variable, form in self._basic.items()}
        rates[entering] = Fraction(1)
        return {variable: sign * rate for variable, rate in rates.items() if variable > ONE}
