"""The rules of each kind of square.

Glossary. A *cell* is an index into the grid read row by row. A *line* is a row, a column or a main
diagonal. The *line sum* is what every line adds up to; squared numbers have a line sum of their own.
A *rule* says that some cells, raised to a power, add up to a share of the line sum or to a total.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from cpmagic.support.errors import InputError, unknown

Cells = NDArray[np.int32]


@dataclass(frozen=True, eq=False)
class Rules:
    """Rules of one shape: each row of `cells`, raised to `power`, adds to `share` × line sum + `total`.

    `label` names one rule. It may hold the rule's `{number}` and its first cell's `{row}` and `{column}`.
    """

    label: str
    cells: Cells
    share: Fraction = Fraction(1)
    total: int = 0
    power: int = 1

    def name(self, index: int, order: int) -> str:
        row, column = divmod(int(self.cells[index, 0]), order)
        return self.label.format(number=index + 1, row=row + 1, column=column + 1)


def _lines(grid: Cells, diagonals: bool) -> Iterator[Rules]:
    yield Rules("row {number}", grid)
    yield Rules("column {number}", grid.T)
    if diagonals:
        yield Rules("main diagonal", grid.diagonal()[None])
        yield Rules("anti-diagonal", grid[:, ::-1].diagonal()[None])


def _broken_diagonals(grid: Cells, _diagonals: bool) -> Iterator[Rules]:
    steps = np.arange(len(grid), dtype=np.int32)
    columns = (steps[1:, None] + steps) % len(grid)
    yield Rules("broken diagonal down and right from column {column}", grid[steps, columns])
    yield Rules("broken diagonal down and left from column {column}", grid[:, ::-1][steps, columns])


def _opposite_pairs(grid: Cells, _diagonals: bool) -> Iterator[Rules]:
    n, cells = len(grid), grid.ravel()
    half = len(cells) // 2
    pairs = np.stack([cells[:half], cells[::-1][:half]], axis=1)
    yield Rules("row {row}, column {column} and its opposite", pairs, Fraction(2, n))
    if n % 2:
        yield Rules("centre", cells[None, half : half + 1], Fraction(1, n))


def _blocks(grid: Cells, _diagonals: bool) -> Iterator[Rules]:
    corners = [np.roll(grid, (-down, -right), (0, 1)).ravel() for down in (0, 1) for right in (0, 1)]
    yield Rules("2 × 2 block at row {row}, column {column}", np.stack(corners, 1), Fraction(4, len(grid)))


def _diagonal_pairs(grid: Cells, _diagonals: bool) -> Iterator[Rules]:
    half = len(grid) // 2
    pairs = np.stack([grid[:half].ravel(), np.roll(grid[half:], half, 1).ravel()], axis=1)
    yield Rules("row {row}, column {column} and its diagonal partner", pairs, Fraction(2, len(grid)))


def _inner_squares(grid: Cells, _diagonals: bool) -> Iterator[Rules]:
    n = len(grid)
    for size in reversed(range(n - 2, 2, -2)):
        inner = slice((n - size) // 2, (n + size) // 2)
        for rules in _lines(grid[inner, inner], diagonals=True):
            label = f"{rules.label} of the inner {size} × {size} square"
            yield replace(rules, label=label, share=Fraction(size, n))


def _squared_lines(grid: Cells, diagonals: bool) -> Iterator[Rules]:
    for rules in _lines(grid, diagonals):
        yield replace(rules, label=f"{rules.label}, squared", power=2)


@dataclass(frozen=True)
class Kind:
    """What a kind adds to the lines, and the orders at which it means anything."""

    summary: str
    adds: tuple[Callable[[Cells, bool], Iterator[Rules]], ...] = ()
    diagonals: bool = True
    power: int = 1
    orders: str = "any order"
    defined: Callable[[int], bool] = lambda order: True


KINDS = {
    "semi-magic": Kind("rows and columns only", diagonals=False),
    "pandiagonal": Kind("broken diagonals too", (_broken_diagonals,)),
    "associative": Kind("opposite cells add up alike", (_opposite_pairs,)),
    "ultramagic": Kind("pandiagonal and associative", (_broken_diagonals, _opposite_pairs)),
    "compact": Kind("every 2 × 2 block adds up alike", (_blocks,)),
    "most-perfect": Kind(
        "compact and pandiagonal, with pairs half a diagonal apart",
        (_broken_diagonals, _blocks, _diagonal_pairs),
        orders="even orders",
        defined=lambda order: order % 2 == 0,
    ),
    "concentric": Kind(
        "every centred inner square is magic",
        (_inner_squares,),
        orders="order 5 and above",
        defined=lambda order: order >= 5,
    ),
    "bimagic": Kind("still magic when squared", (_squared_lines,), power=2),
}


def implied_kinds(*names: str) -> set[str]:
    """Every kind whose further rules are among those of these kinds, as ultramagic implies associative."""
    families = {family for name in names for family in KINDS[name].adds}
    return {name for name, kind in KINDS.items() if kind.adds and families.issuperset(kind.adds)}


WRAPPING = implied_kinds("most-perfect")  # the kinds that survive a shift round the torus


def tidy_kinds(names: Iterable[str] | str, order: int) -> tuple[str, ...]:
    """Kind names checked, without repeats and in one order."""
    wanted = set()
    for given in [names] if isinstance(names, str) else names:
        name = str(given).strip().lower().replace("_", "-")
        if name not in KINDS:
            raise unknown("kind", given, KINDS)
        if not KINDS[name].defined(order):
            raise InputError(f"{name} squares are defined for {KINDS[name].orders}, not for order {order}")
        wanted.add(name)
    return tuple(name for name in KINDS if name in wanted)


def rules_of(order: int, kinds: Iterable[str]) -> Iterator[Rules]:
    """The rules of a square of all these kinds, rows first, each made when asked for."""
    grid = np.arange(order * order, dtype=np.int32).reshape(order, order)
    chosen = [KINDS[name] for name in kinds]
    diagonals = all(kind.diagonals for kind in chosen)
    for family in dict.fromkeys([_lines, *(family for kind in chosen for family in kind.adds)]):
        yield from (rules for rules in family(grid, diagonals) if len(rules.cells))
