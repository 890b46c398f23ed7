"""Linear expressions over cells and the line sum. Their text is parsed, and never evaluated."""

import re
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NoReturn

from cpmagic.numbers import Number, exact
from cpmagic.numbers.notation import plain_numbers
from cpmagic.support.errors import InputError, LimitError, quoted
from cpmagic.support.limits import MAX_MAGNITUDE, MAX_MODEL_ORDER

MAX_TEXT = 100_000
MAX_BRACKETS = 50

_SIGNS = str.maketrans({"≤": "<=", "≥": ">=", "≠": "!=", "×": "*", "·": "*", "÷": "/", "∈": " in "})
_TOKEN = re.compile(r"r\d+c\d+|\d*\.\d+|\d+|[a-z_]\w*|[<>=!]+|\S")
_CELL = re.compile(r"r(\d{1,9})c(\d{1,9})")


def cell_name(cell: int, order: int) -> str:
    return f"r{cell // order + 1}c{cell % order + 1}"


@dataclass(frozen=True)
class Linear:
    """The sum of `weights[cell]` × that cell, `line` × the line sum S, and `constant`."""

    weights: dict[int, Number] = field(default_factory=dict)
    line: Number = 0
    constant: Number = 0

    @classmethod
    def sum(cls, terms: list["Linear"]) -> "Linear":
        weights: dict[int, Number] = {}
        for term in terms:
            for cell, weight in term.weights.items():
                weights[cell] = weights.get(cell, 0) + weight
        kept = {cell: weight for cell, weight in sorted(weights.items()) if weight}
        return cls(kept, sum(term.line for term in terms), sum(term.constant for term in terms))

    def times(self, factor: Number) -> "Linear":
        weights = {cell: weight * factor for cell, weight in self.weights.items() if factor}
        return Linear(weights, self.line * factor, self.constant * factor)

    def minus(self, other: "Linear") -> "Linear":
        return Linear.sum([self, other.times(-1)])

    def text(self, order: int) -> str:
        """As `read_expression` reads it."""
        terms = [f"{weight}*{cell_name(cell, order)}" for cell, weight in self.weights.items()]
        if self.line:
            terms.append(f"{self.line}*S")
        return " + ".join([*terms, str(self.constant)])

    @property
    def is_constant(self) -> bool:
        return not self.weights and not self.line

    @property
    def coefficients(self) -> list[Number]:
        """The cells' weights, then that of S."""
        return [*self.weights.values(), self.line]


class Parser:
    """Recursive descent over one text. `what` names it in errors, such as "the condition"."""

    def __init__(self, text: str, order: int, what: str) -> None:
        if not isinstance(text, str):
            raise InputError(f'{what} must be text such as "r1c1 + r1c2", not {quoted(text)}')
        if len(text) > MAX_TEXT:
            raise LimitError(f"{what} is past the limit of {MAX_TEXT:,} characters")
        self.order, self.what = order, what
        self.text = plain_numbers(text).translate(_SIGNS)
        self._tokens = list(_TOKEN.finditer(self.text.lower()))
        self._at = self._depth = 0

    @property
    def next(self) -> str:
        """The token that comes next, or nothing at the end."""
        return self._tokens[self._at][0] if self._at < len(self._tokens) else ""

    @property
    def position(self) -> int:
        return self._tokens[self._at].start() if self.next else len(self.text)

    def has(self, token: str) -> bool:
        return any(match[0] == token for match in self._tokens)

    def take(self, *tokens: str) -> str:
        """The next token if it is one of these, and otherwise nothing."""
        token = self.next
        if token not in tokens:
            return ""
        self._at += 1
        return token

    def fail(self, cause: str, position: int | None = None) -> NoReturn:
        at = self.position if position is None else position
        place = f"at character {at + 1}" if at < len(self.text) else "at its end"
        raise InputError(f"in {self.what} {quoted(self.text, 80)}, {place}: {cause}")

    def expected(self, wanted: str) -> NoReturn:
        self.fail(f"expected {wanted}, not {quoted(self.next)}" if self.next else f"expected {wanted}")

    def expression(self) -> Linear:
        terms = [self._term()]
        while self.next in ("+", "-"):
            terms.append(self._term())
        return Linear.sum(terms)

    def _term(self) -> Linear:
        after_number = self._number_next()
        term = self._factor()
        while True:
            start = self.position
            operator = self.take("*", "/")
            implied = after_number and (self.next in ("s", "(", "sum") or _CELL.fullmatch(self.next))  # 2S
            if not operator and not implied:
                return term
            after_number = self._number_next()
            factor = self._factor()
            if not factor.is_constant and (operator == "/" or not term.is_constant):
                self.fail(
                    "this is not linear: cells and S can be multiplied or divided only by numbers", start
                )
            if operator == "/":
                if not factor.constant:
                    self.fail("this divides by zero", start)
                term = term.times(1 / Fraction(factor.constant))
            else:
                term = term.times(factor.constant) if factor.is_constant else factor.times(term.constant)
            if any(
                max(abs(x.numerator), x.denominator) > MAX_MAGNITUDE
                for x in (*term.coefficients, term.constant)
            ):
                self.fail(f"this product is past the limit of ±{MAX_MAGNITUDE:.0e}", start)

    def _number_next(self) -> bool:
        """Whether a number comes next, after any signs."""
        at = self._at
        while at < len(self._tokens) and self._tokens[at][0] in ("+", "-"):
            at += 1
        return at < len(self._tokens) and bool(re.match(r"\.?\d", self._tokens[at][0]))

    def _factor(self) -> Linear:
        sign = 1
        while operator := self.take("+", "-"):
            sign = -sign if operator == "-" else sign
        return self._value().times(sign)

    def _value(self) -> Linear:
        if self.take("s"):
            return Linear(line=1)
        if _CELL.fullmatch(self.next):
            return Linear({self._cell(): 1})
        if self._number_next():
            return Linear(constant=exact(self.take(self.next), f"a number in {self.what}"))
        adds_cells = self.take("sum")
        if not self.take("("):
            self.expected("( and some cells" if adds_cells else "a number, S or a cell such as r1c2")
        self._depth += 1
        if self._depth > MAX_BRACKETS:
            self.fail(f"brackets are past the limit of {MAX_BRACKETS} deep")
        inside = Linear.sum([Linear({cell: 1}) for cell in self.cells()]) if adds_cells else self.expression()
        if not self.take(")"):
            self.expected(")")
        self._depth -= 1
        return inside

    def cells(self) -> list[int]:
        """Cells and blocks between commas, such as `r1c1,r2c2:r4c4`."""
        n, found = self.order, list[int]()
        while not found or self.take(","):
            first = self._cell()
            last = self._cell() if self.take(":") else first
            (top, bottom), (left, right) = sorted((first // n, last // n)), sorted((first % n, last % n))
            if len(found) + (bottom - top + 1) * (right - left + 1) > MAX_MODEL_ORDER**2:
                self.fail(f"these cells are past the limit of {MAX_MODEL_ORDER**2:,}")
            found += [row * n + column for row in range(top, bottom + 1) for column in range(left, right + 1)]
        return found

    def _cell(self) -> int:
        match = _CELL.fullmatch(self.next)
        if not match:
            self.expected("a cell such as r1c2")
        n, row, column = self.order, int(match[1]), int(match[2])
        if not (1 <= row <= n and 1 <= column <= n):
            self.fail(f"{self.next} is off the grid, whose cells run from r1c1 to r{n}c{n}")
        self._at += 1
        return (row - 1) * n + column - 1


def read_expression(text: str, order: int, what: str) -> Linear:
    parser = Parser(text, order, what)
    expression = parser.expression()
    if parser.next:
        parser.expected("+, - or the end")
    return expression
