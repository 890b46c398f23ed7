"""Cells, and the numbers and letters that are given in them."""

import math
from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cpmagic.numbers import Ints, Notation, Number, exact, simplest, whole
from cpmagic.numbers.sets import common_scale, multiplied, over_one_scale
from cpmagic.support.errors import InputError, quoted

Cell = tuple[int, int]
Givens = Mapping[Cell, Any] | Iterable[tuple[Cell, Any]]


def place(cell: int, order: int) -> str:
    """A cell as messages name it."""
    return f"row {cell // order + 1}, column {cell % order + 1}"


def cell_index(cell: object, order: int, what: str) -> int:
    """The index of a 0-based (row, column), checked to be on the grid."""
    if not isinstance(cell, tuple | list) or len(cell) != 2:
        raise InputError(f"{what} needs a (row, column) pair, not {quoted(cell)}")
    row, column = (whole(end, f"the row and column of {what}") for end in cell)
    if not (0 <= row < order and 0 <= column < order):
        raise InputError(f"{what} at row {row + 1}, column {column + 1} is off the {order} × {order} grid")
    return row * order + column


class Clues(Mapping[Cell, Number]):
    """Given cells: a mapping from (row, column) to the number, over two arrays sorted by cell.

    `numbers` holds numerators over `scale`, and `notation` says how the user wrote them.
    """

    def __init__(
        self, order: int, cells: Ints, numbers: Ints, scale: int = 1, notation: Notation | None = None
    ) -> None:
        ranking = np.argsort(cells, kind="stable")
        cells, numbers = np.asarray(cells, np.int64)[ranking], np.asarray(numbers, np.int64)[ranking]
        self.order = order
        self.notation = notation or Notation()
        again = np.flatnonzero(np.diff(cells) == 0)
        clashes = again[numbers[again] != numbers[again + 1]]
        if len(clashes):
            at = clashes[0]
            first, second = (self.notation.spell(Fraction(int(top), scale)) for top in numbers[at : at + 2])
            raise InputError(f"{place(cells[at], order)} is given as both {first} and {second}")
        common = 1 if scale == 1 else math.gcd(scale, int(np.gcd.reduce(numbers, initial=0)))
        self.cells: Ints = np.delete(cells, again)
        self.numbers: Ints = np.delete(numbers if common == 1 else numbers // common, again)
        self.scale = scale // common
        self.cells.flags.writeable = self.numbers.flags.writeable = False

    @classmethod
    def of(cls, order: int, givens: Givens, blank: Number | str | None = None) -> "Clues":
        """From pairs of a cell and a number or its text. Those that hold `blank` are left out."""
        if isinstance(givens, Clues) and givens.order == order and blank is None:
            return givens
        try:
            pairs = [
                (cell, value) for cell, value in (givens.items() if isinstance(givens, Mapping) else givens)
            ]
        except (TypeError, ValueError):
            raise InputError("givens must map (row, column) to a number, such as {(0, 0): 1}") from None
        if blank is not None:
            pairs = [(cell, value) for cell, value in pairs if str(value).strip() != str(blank).strip()]
        cells = np.array([cell_index(cell, order, "a clue") for cell, _ in pairs], np.int64)
        numbers, scale = over_one_scale([exact(value, "a clue") for _, value in pairs])
        notation = Notation.of(value for _, value in pairs) if scale > 1 else None
        return cls(order, cells, numbers, scale, givens.notation if isinstance(givens, Clues) else notation)

    @classmethod
    def of_grid(cls, order: int, grid: "Clues | ArrayLike", what: str) -> "Clues":
        """Every cell of a filled grid."""
        rows = np.array(grid.rows() if isinstance(grid, Clues) else grid, object)
        if rows.shape != (order, order):
            raise InputError(f"{what} must be a filled grid of order {order}")
        return cls.of(order, np.ndenumerate(rows))

    def rows(self) -> list[list[Number]]:
        """The clues of a filled grid, row by row."""
        numbers = [self.number(index) for index in range(len(self))]
        return [numbers[start : start + self.order] for start in range(0, len(numbers), self.order)]

    def by_cell(self) -> dict[int, int]:
        """The clues of a whole problem, by flat index."""
        return dict(zip(self.cells.tolist(), self.numbers.tolist(), strict=True))

    def number(self, index: int) -> Number:
        """The clue at this index of the arrays."""
        return simplest(Fraction(int(self.numbers[index]), self.scale))

    def times(self, factor: int) -> "Clues":
        """Each clue multiplied by a multiple of `scale`, and so whole."""
        return Clues(self.order, self.cells, multiplied(self.numbers, factor // self.scale))

    def joined(self, other: "Clues") -> "Clues":
        """These clues and the other's, which must agree where both give a cell."""
        scale = common_scale([self.scale, other.scale])
        numbers = [multiplied(clues.numbers, scale // clues.scale) for clues in (self, other)]
        notation = self.notation or other.notation
        return Clues(self.order, np.r_[self.cells, other.cells], np.concatenate(numbers), scale, notation)

    def overridden(self, other: "Clues") -> "Clues":
        """These clues and the other's, which win where both give a cell."""
        kept = ~np.isin(self.cells, other.cells)
        return Clues(self.order, self.cells[kept], self.numbers[kept], self.scale, self.notation).joined(
            other
        )

    def __getitem__(self, cell: Cell) -> Number:
        index = cell[0] * self.order + cell[1]
        at = int(np.searchsorted(self.cells, index))
        if not 0 <= cell[1] < self.order or at == len(self.cells) or self.cells[at] != index:
            raise KeyError(cell)
        return int(self.numbers[at]) if self.scale == 1 else self.number(at)

    def __iter__(self) -> Iterator[Cell]:
        return (divmod(cell, self.order) for cell in self.cells.tolist())

    def __len__(self) -> int:
        return len(self.cells)

    def _key(self) -> tuple[bytes, bytes, int]:
        return self.cells.tobytes(), self.numbers.tobytes(), self.scale

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Clues) and other.order == self.order:
            return self._key() == other._key()
        return super().__eq__(other)

    def __hash__(self) -> int:
        return hash(self._key())

    def __repr__(self) -> str:
        return repr(dict(self)) if len(self) <= 100 else f"<{len(self):,} clues>"


def tidy_unknowns(unknowns: Mapping[str, Iterable[Cell]], order: int) -> dict[str, tuple[Cell, ...]]:
    """Each letter with its cells, checked and in reading order."""
    if not isinstance(unknowns, Mapping) or not all(isinstance(c, Iterable) for c in unknowns.values()):
        raise InputError('unknowns must map a letter to its cells, such as {"a": [(0, 0)]}')
    tidy = {}
    for letter, cells in unknowns.items():
        if not isinstance(letter, str) or not letter.isalnum() or not letter[0].isalpha():
            raise InputError(f"an unknown must be named by a letter, not {quoted(letter)}")
        indices = sorted({cell_index(cell, order, f"the letter {letter}") for cell in cells})
        if not indices:
            raise InputError(f"the letter {letter} stands in no cell")
        tidy[letter] = tuple(divmod(index, order) for index in indices)
    return dict(sorted(tidy.items()))
