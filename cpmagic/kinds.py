"""The rules of each kind of square.

Glossary. A *cell* is an index into the grid read row by row. A *line* is a row, a column or a main
diagonal. The *line sum* is what every line adds up to; each power of the numbers has a line sum of its own.
A *rule* says that some cells, raised to a power, add up to a share of the line sum or to a total.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cpmagic.numbers import Ints, Number
from cpmagic.support.errors import InputError, unknown
from cpmagic.support.limits import MAX_MODEL_ORDER
from cpmagic.support.registry import Registry

Cells = NDArray[np.int32]
Relation = Literal["=", "<=", "!="]

PRODUCT = 0  # in place of a power: the cells multiply to the line product, raised to `share`


@dataclass(frozen=True, eq=False)
class Rules:
    """Rules of one shape: each row of `cells`, raised to `power`, adds to `share` × line sum + `total`.

    `weights` multiply the columns of `cells` first, and `relation` may ask for at most that, or anything else.
    `label` names one rule. It may hold the rule's `{number}` and its first cell's `{row}` and `{column}`.
    """

    label: str
    cells: Cells
    share: Fraction = Fraction(1)
    total: Number = 0
    power: int = 1
    weights: Ints | None = None
    relation: Relation = "="

    @property
    def plain(self) -> bool:
        """Whether these are equations without weights."""
        return self.weights is None and self.relation == "="

    def terms(self, index: int) -> list[tuple[int, int]]:
        """One rule's cells, each with its weight."""
        cells = self.cells[index].tolist()
        return list(
            zip(cells, [1] * len(cells) if self.weights is None else map(int, self.weights), strict=True)
        )

    def name(self, index: int, order: int) -> str:
        first = int(self.cells[index, 0]) if self.cells.size else 0  # a condition on S alone has no cells
        row, column = divmod(first, order)
        return self.label.format(number=index + 1, row=row + 1, column=column + 1)


def literal(text: str) -> str:
    """A user's text as a label."""
    return text.replace("{", "{{").replace("}", "}}")


Family = Callable[[Cells, bool], Iterator[Rules]]  # from the grid of cells, and whether diagonals are lines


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


def _cubed_lines(grid: Cells, diagonals: bool) -> Iterator[Rules]:
    for rules in _lines(grid, diagonals):
        yield replace(rules, label=f"{rules.label}, cubed", power=3)


def _half_lines(grid: Cells, _diagonals: bool) -> Iterator[Rules]:
    half = len(grid) // 2
    yield Rules("left half of row {number}", grid[:, :half], Fraction(1, 2))
    yield Rules("right half of row {number}", grid[:, half:], Fraction(1, 2))
    yield Rules("top half of column {number}", grid.T[:, :half], Fraction(1, 2))
    yield Rules("bottom half of column {number}", grid.T[:, half:], Fraction(1, 2))


def _bent_diagonals(grid: Cells, _diagonals: bool) -> Iterator[Rules]:
    steps = np.arange(len(grid), dtype=np.int32)
    rows = (steps[:, None] + np.minimum(steps, steps[::-1])) % len(grid)  # a V, moved down a row at a time
    for way, turned in {"down": grid, "up": grid[::-1], "right": grid.T, "left": grid.T[::-1]}.items():
        yield Rules(f"diagonal bent {way} from row {{row}}, column {{column}}", turned[rows, steps])


@dataclass(frozen=True)
class Kind:
    """What a kind adds to the lines, and the orders at which it means anything."""

    summary: str
    adds: tuple[Family, ...] = ()
    diagonals: bool = True
    power: int = 1  # not read, since the rules have it; users' kinds still pass it
    orders: str = "any order"
    defined: Callable[[int], bool] = lambda order: True


KINDS = Registry(
    "kind",
    {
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
        "bimagic": Kind("still magic when squared", (_squared_lines,)),
        "trimagic": Kind("still magic when squared or cubed", (_squared_lines, _cubed_lines)),
        "franklin": Kind(
            "compact, with half lines and bent diagonals",
            (_half_lines, _blocks, _bent_diagonals),
            orders="even orders",
            defined=lambda order: order % 2 == 0,
        ),
        "multiplicative": Kind(
            "lines share a product in place of a sum",
            orders=f"orders up to {MAX_MODEL_ORDER}",
            defined=lambda order: order <= MAX_MODEL_ORDER,
        ),
        "free": Kind("no line is ruled: only extra sums and conditions hold"),
    },
)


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
    names = list(kinds)
    grid = np.arange(order * order, dtype=np.int32).reshape(order, order)
    diagonals = all(KINDS[name].diagonals for name in names)
    families: list[Family] = [] if "free" in names else [_lines]
    families += [family for name in names for family in KINDS[name].adds]
    for family in dict.fromkeys(families):
        for rules in family(grid, diagonals):
            if len(rules.cells):
                yield _multiplied(rules) if "multiplicative" in names else rules


def _multiplied(rules: Rules) -> Rules:
    if rules.power != 1 or rules.total or not rules.plain:
        name = rules.label.format(number=1, row=1, column=1)
        raise InputError(f'multiplicative does not combine with a kind that has the rule "{name}"')
    return replace(rules, power=PRODUCT)


class Survey(NamedTuple):
    """What the rules of some kinds are like."""

    powers: frozenset[int]
    row_powers: frozenset[int]  # those at which every row has the line sum
    plain: bool
    totals: bool  # whether a rule has a total, and so changes when the numbers are scaled


def survey(order: int, kinds: tuple[str, ...]) -> Survey:
    if KINDS.added().keys().isdisjoint(kinds):
        order = min(
            order, 8 + order % 2
        )  # our own kinds are alike at every order, and large rules are slow to make
    return _survey(order, kinds, tuple(tuple(KINDS[name].adds) for name in kinds))


@lru_cache(256)
def _survey(order: int, kinds: tuple[str, ...], _families: object) -> Survey:
    """`_families` is in the key because a user may define a kind again."""
    powers, row_powers, plain, totals = set(), set(), True, False
    for rules in rules_of(order, kinds):
        powers.add(rules.power)
        plain &= rules.plain
        totals |= bool(rules.total)
        if rules.power not in row_powers and _are_rows(rules, order):
            row_powers.add(rules.power)
    return Survey(frozenset(powers), frozenset(row_powers), plain, totals)


def _are_rows(rules: Rules, order: int) -> bool:
    if not rules.plain or rules.share != 1 or rules.total or rules.cells.shape != (order, order):
        return False
    return np.array_equal(rules.cells.ravel(), np.arange(order * order, dtype=np.int32))
