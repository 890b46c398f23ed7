"""Which variable says that a cell holds a number, and the way back from a model to a square."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cpmagic.numbers import Ints, Number, exact
from cpmagic.problem import Problem, cell_index, place
from cpmagic.result import Square
from cpmagic.support.errors import InputError
from cpmagic.verify import valid


@dataclass(frozen=True, eq=False)
class VariableMap:
    """Variable `firsts[cell] + k` says that the cell holds `values[k]`. Together they are 1 to `count`.

    In a shuffled formula, that variable v goes by the number `renaming[v]`.
    """

    problem: Problem
    firsts: Ints
    renaming: Ints | None = None

    @cached_property
    def values(self) -> Ints:
        """The numbers, made whole by the problem's scale."""
        return self.problem.scaled().numbers.values()

    @property
    def count(self) -> int:
        return self.problem.size * self.problem.numbers.different

    @cached_property
    def table(self) -> Ints:
        """Every variable, by cell and by the rank of the number."""
        table = self.firsts[:, None] + np.arange(len(self.values))
        return table if self.renaming is None else self.renaming[table]

    def variable(self, row: int, column: int, value: Number | str) -> int:
        """The variable that is true when this 0-based cell holds this number."""
        cell = cell_index((row, column), self.problem.order, "the cell")
        if (number := exact(value, "the number")) not in self.problem.numbers:
            raise InputError(f"{value} is not in {self.problem.numbers.brief()}")
        return int(self.table[cell, np.searchsorted(self.values, int(number * self.problem.scale))])

    def decode(self, model: Iterable[int]) -> Square:
        """The square that a model's true literals spell, verified against the problem."""
        try:
            literals = np.fromiter(model, np.int64)
        except (TypeError, ValueError, OverflowError):
            raise InputError("a model is a list of literals, as a solver gives after a yes") from None
        held = np.isin(self.table, literals)
        if len(wrong := np.flatnonzero(held.sum(1) != 1)):
            cell = wrong[0]
            raise InputError(
                f"the model puts {held[cell].sum()} numbers at {place(cell, self.problem.order)}, not one"
            )
        return checked_square(self.problem, self.values[held.argmax(1)])


def checked_square(problem: Problem, cells: Ints) -> Square:
    """A solver's whole numbers as a square of the problem's, verified against it."""
    square = problem.unscaled(cells)
    if not valid(problem, square[None])[0]:
        raise InputError(f"the model's grid does not solve the problem ({problem})")
    return square.reshape(problem.order, -1)
