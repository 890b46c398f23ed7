"""The least cost if cells could hold any fractions that the linear rules allow. It bounds endless numbers."""

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from cpmagic.analysis.bounds import limits
from cpmagic.analysis.costs import Cost, Distance, WeightedSum
from cpmagic.analysis.forcing import forcing
from cpmagic.analysis.simplex import ONE, Affine, Polyhedron, combined
from cpmagic.result import Square


class Relaxation(NamedTuple):
    """The least cost, which is None if there is no least, and a grid that has it. It need not be a square."""

    floor: Fraction | None
    grid: Square | None = None


def relaxation(cost: Cost) -> Relaxation | None:
    """None if there is nothing to learn: the problem is too large or not linear, or its rules contradict."""
    problem = cost.problem
    facts = forcing(problem)
    if not facts or facts.reason or not isinstance(cost, WeightedSum | Distance):
        return None
    forms = {
        row * problem.order + column: _constant(number) for (row, column), number in problem.givens.items()
    }
    forms |= facts.forms
    slacks = limits(facts, problem.numbers.least)
    if isinstance(cost, WeightedSum):
        gain = combined((-weight, forms[cell]) for cell, weight in cost.weights.items())
    else:  # a further variable for each cell is at least its difference, either way round
        gain = {problem.size + 1 + cell: Fraction(-1) for cell in forms}
        for variable, cell in zip(gain, forms, strict=True):
            difference = combined([(1, forms[cell]), (-1, _constant(cost.target[cell]))])
            slacks += [combined([(1, {variable: Fraction(1)}), (sign, difference)]) for sign in (1, -1)]
    room = Polyhedron(slacks)
    if room.empty:
        return None
    most = room.maximum(gain).value
    if most is None:
        return Relaxation(None)
    grid = np.array([room.value(forms[cell]) for cell in range(problem.size)], object)
    return Relaxation(-most, grid.reshape(problem.order, -1))


def _constant(number: int | Fraction) -> Affine:
    return {ONE: Fraction(number)} if number else {}
