"""All solutions of the linear equations in whole numbers, whatever the numbers' range.

They form a lattice: one solution, plus any whole multiples of some basis vectors. It shows what elimination
over fractions cannot, such as that the line sum must be even, because it holds every argument modulo m at once.
"""

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cpmagic.analysis.form import weights_of
from cpmagic.analysis.supply import common_step
from cpmagic.problem import Problem

LINE_SUM = -1  # the unknown that comes after the cells

Freedom = tuple[
    int, tuple[int, ...]
]  # a cell's value at one solution, and its change along each basis vector


class Equation(NamedTuple):
    unknowns: tuple[int, ...]
    weights: tuple[int, ...]
    total: int


class Lattice(NamedTuple):
    """`point` plus whole multiples of the rows of `basis`. Both hold Python integers, which cannot overflow."""

    point: NDArray[Any]
    basis: NDArray[Any]

    def residue(self, unknown: int) -> tuple[int, int]:
        """(r, m), where the unknown takes just the values r + km. It is forced to be r if m is 0."""
        modulus = math.gcd(*self.basis[:, unknown])
        return self.point[unknown] % modulus if modulus else self.point[unknown], modulus

    def meeting(self, equation: Equation) -> "Lattice | None":
        """The solutions that also meet this equation; None if none does."""
        unknowns, weights = list(equation.unknowns), np.array(equation.weights, object)
        basis, lack = self.basis.copy(), equation.total - self.point[unknowns] @ weights
        gains = basis[:, unknowns] @ weights
        # Euclid's algorithm on the gains, until only one vector changes the equation's sum.
        while len(moving := np.flatnonzero(gains)) > 1:
            least = moving[np.argmin(abs(gains[moving]))]
            others = moving[moving != least]
            times = gains[others] // gains[least]
            gains[others] -= times * gains[least]
            basis[others] -= np.outer(times, basis[least])
        if not len(moving):
            return None if lack else self
        (last,) = moving
        steps, rest = divmod(lack, gains[last])
        return None if rest else Lattice(self.point + steps * basis[last], np.delete(basis, last, axis=0))

    def with_value(self, unknown: int, value: int) -> "Lattice | None":
        return self.meeting(Equation((unknown,), (1,), value))

    def cells(self) -> list[Freedom]:
        changes = map(tuple, self.basis.T[:LINE_SUM].tolist())
        return list(zip(self.point[:LINE_SUM].tolist(), changes, strict=True))

    def odd_cells(self, first: int, step: int) -> tuple[int, int]:
        """(r, m), where r + km cells hold `first` plus an odd number of steps, and m is 1, 2 or 4.

        Adding a vector flips some cells. That changes the count by the cells flipped less twice those that
        were odd, so modulo 4 it is enough to try each vector at `point`, and to see that any two overlap evenly.
        """
        odd = ((self.point[:LINE_SUM] - first) // step % 2).astype(int)
        flips = (self.basis[:, :LINE_SUM] // step % 2).astype(int)
        changes = flips.sum(1) - 2 * flips @ odd
        modulus = math.gcd(4, *changes.tolist(), *(2 * flips @ flips.T).ravel().tolist())
        return int(odd.sum()) % modulus, modulus


def _equations(problem: Problem, whole_sum: bool) -> Iterator[Equation]:
    for rules in problem.rules():
        if rules.power != 1 or rules.relation != "=" or (rules.share and not whole_sum):
            continue
        scale = math.lcm(rules.share.denominator, rules.total.denominator)
        weights = (*(scale * weight for weight in weights_of(rules)), int(-scale * rules.share))
        total = int(scale * rules.total)
        yield from (Equation((*cells, LINE_SUM), weights, total) for cells in rules.cells.tolist())


@lru_cache(maxsize=16)
def _solved(
    equations: tuple[Equation, ...], residues: tuple[int, ...], steps: tuple[int, ...]
) -> Lattice | None:
    lattice: Lattice | None = Lattice(np.array([*residues, 0], object), np.diag([*steps, 1]).astype(object))
    for equation in sorted(
        equations, key=lambda each: len(each.unknowns)
    ):  # short ones keep the basis sparse
        lattice = lattice and lattice.meeting(equation)
    return lattice


def lattice_of(problem: Problem, first: int, step: int) -> Lattice | None:
    """The solutions of the rules in which each cell is `first` plus some steps. Clues and `sum` are left out.

    A cell whose allowed numbers lie further apart, such as the odd ones, takes their step.
    """
    residues, steps = [first % step] * problem.size, [step] * problem.size
    for cell, numbers in problem.allowed.items():
        if (
            numbers is not None
            and (own := common_step(numbers)) % step == 0
            and numbers.low % step == first % step
        ):
            residues[cell], steps[cell] = numbers.low % own, own
    whole_sum = "no lines" not in problem.needs or problem.sum is not None
    return _solved(tuple(_equations(problem, whole_sum)), tuple(residues), tuple(steps))
