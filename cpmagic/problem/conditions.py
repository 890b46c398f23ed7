"""The user's own wishes: extra sums, conditions such as `r1c1 < r1c2`, and objectives."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal, NamedTuple

import numpy as np

from cpmagic.kinds import Relation, Rules, literal
from cpmagic.numbers import Number, Numbers, exact, simplest
from cpmagic.numbers.ranges import read_ranges
from cpmagic.problem.clues import Cell, Clues, cell_index
from cpmagic.problem.expressions import Linear, Parser, read_expression
from cpmagic.support.errors import InputError, LimitError, quoted
from cpmagic.support.limits import MAX_MAGNITUDE

_SIGNS = {"=": "=", "==": "=", "!=": "!=", "<>": "!=", "<": "<", "<=": "<=", ">": "<", ">=": "<="}


@dataclass(frozen=True)
class ExtraSum:
    """Some 0-based cells add up to `total` or, without one, to `share` of the line sum."""

    cells: tuple[Cell, ...]
    total: Number | None = None
    share: Fraction = Fraction(1)
    name: str = ""

    def checked(self, order: int) -> "ExtraSum":
        what = f"the extra sum {quoted(self.name)}" if self.name else "an extra sum"
        listed = self.cells if isinstance(self.cells, Iterable) else ()
        cells = [cell_index(cell, order, f"a cell of {what}") for cell in listed]
        if not cells or len(set(cells)) < len(cells):
            raise InputError(f"{what} must name at least one cell, and none twice")
        share = Fraction(exact(self.share, f"the share of {what}"))
        if max(abs(share.numerator), share.denominator) > order * order:
            raise InputError(
                f"the share of {what} must be a fraction of numbers up to {order * order}, such as 1/2"
            )
        total = None if self.total is None else exact(self.total, f"the total of {what}")
        return ExtraSum(tuple(divmod(cell, order) for cell in cells), total, share, str(self.name))

    def rules(self, order: int, number: int) -> Rules:
        cells = np.array([[row * order + column for row, column in self.cells]], np.int32)
        share = self.share if self.total is None else Fraction(0)
        return Rules(literal(self.name or f"extra sum {number}"), cells, share, self.total or 0)


class Comparison(NamedTuple):
    """`difference` is in this relation to zero."""

    difference: Linear
    relation: Relation | Literal["<"]

    def rules(self, label: str, unit: int, in_whole_numbers: bool) -> Iterator[Rules]:
        """With whole weights that share no factor. In the cells, `unit` stands for the number 1."""
        coefficients = self.difference.coefficients
        multiple = math.lcm(*(value.denominator for value in coefficients))
        factor = Fraction(multiple, math.gcd(*(int(value * multiple) for value in coefficients)) or 1)
        if self.relation in ("=", "!=") and coefficients[0] < 0:
            factor = -factor
        left = self.difference.times(factor)
        if sum(abs(int(value)) for value in (*left.coefficients, left.constant * unit)) > MAX_MAGNITUDE:
            raise LimitError(f"{quoted(label, 80)} has numbers past the limit of ±{MAX_MAGNITUDE:.0e}")
        cells = np.array([list(left.weights)], np.int32)
        weights = np.array([int(weight) for weight in left.weights.values()], np.int64)
        total = simplest(-left.constant * unit)
        bounds: list[tuple[Relation, Number]]
        if self.relation in ("=", "!="):
            bounds = [(self.relation, total)]
        elif in_whole_numbers:
            bounds = [("<=", math.ceil(total) - 1 if self.relation == "<" else math.floor(total))]
        else:  # between fractions there is no next smaller number
            bounds = [("<=", total), ("!=", total)] if self.relation == "<" else [("<=", total)]
        for relation, bound in bounds:
            share = Fraction(-left.line)
            yield Rules(
                literal(label), cells, share, bound, 1, None if all(weights == 1) else weights, relation
            )


@dataclass(frozen=True)
class Condition:
    """One text of `where`: a chain of `comparisons`, or else `cells` that are each among `numbers`."""

    text: str
    comparisons: tuple[Comparison, ...] = ()
    cells: tuple[int, ...] = ()
    numbers: Numbers | None = None

    @classmethod
    def read(cls, text: str, order: int) -> "Condition":
        parser = Parser(text, order, "the condition")
        text = " ".join(text.split())
        if parser.has("in"):
            cells = tuple(sorted(set(parser.cells())))
            if not parser.take("in"):
                parser.expected('a comma or "in"')
            return cls(text, cells=cells, numbers=_numbers(parser))
        comparisons: list[Comparison] = []
        left = parser.expression()
        while parser.next or not comparisons:
            sign = parser.take(*_SIGNS)
            if not sign:
                parser.expected("+, -, =, !=, <, <=, > or >=")
            right = parser.expression()
            difference = right.minus(left) if sign.startswith(">") else left.minus(right)
            comparisons.append(Comparison(difference, _SIGNS[sign]))  # type: ignore[arg-type]
            left = right
        return cls(text, tuple(comparisons))


@dataclass(frozen=True)
class Objective:
    """The least or greatest `expression`, or else the least sum of absolute differences from `target`."""

    text: str
    expression: Linear
    greatest: bool = False
    target: Clues | None = None

    @classmethod
    def read(
        cls, order: int, minimize: str | None, maximize: str | None, nearest: Clues | None
    ) -> "Objective | None":
        if sum(wish is not None for wish in (minimize, maximize, nearest)) > 1:
            raise InputError("give one objective: `minimize`, `maximize` or `nearest`")
        if nearest is not None:
            return cls("the distance", Linear(), target=nearest)
        text = minimize if maximize is None else maximize
        if text is None:
            return None
        expression = read_expression(text, order, "the objective")
        return cls(" ".join(text.split()), expression, greatest=maximize is not None)


def _numbers(parser: Parser) -> Numbers:
    """The rest of the text. Here `odd` and `even` reach below zero, as they only filter the numbers."""
    text = parser.text[parser.position :]
    try:
        if parser.next == "any":
            return Numbers.of(text)
        return Numbers.of_ranges(read_ranges(text, lowest=-MAX_MAGNITUDE))
    except LimitError:
        raise
    except InputError as error:
        parser.fail(str(error))
