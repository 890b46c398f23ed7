"""Reading one number exactly, and writing it back in the user's manner."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from numbers import Integral, Real

from cpmagic.support.errors import InputError, LimitError, quoted
from cpmagic.support.limits import MAX_MAGNITUDE

Number = int | Fraction

_LOOKALIKES = str.maketrans(dict.fromkeys("−‐‑‒–—﹣", "-") | dict.fromkeys("،、", ",") | {"؛": ";"})
_VULGAR = "[¼-¾⅐-⅞]"
_MIXED = re.compile(r"(?<![\d/.])(\d{1,30}) +(\d{1,30})/(\d{1,30})")
_WRITTEN = re.compile(r"[+-]?(\d+/\d+|\d+\.\d+|\.\d+)")
_FLOAT_DIGITS = 15  # a float with more than this was computed, not typed


def plain_signs(text: str) -> str:
    """Text with other scripts' commas and minus signs, and full-width forms, as ASCII."""
    return unicodedata.normalize("NFKC", text).translate(_LOOKALIKES)


def plain_numbers(text: str) -> str:
    """As `plain_signs`, but 1½ becomes 3/2 and 10² stays apart from 102."""
    text = re.sub("[⁰¹²³⁴-⁹]+", r"^\g<0>", text)
    text = re.sub(rf"(?<!\d)\d+ ?(?={_VULGAR})(.)", lambda mixed: _improper_sign(mixed[0]), text)
    return plain_signs(text).replace("⁄", "/")


def _improper_sign(mixed: str) -> str:
    return improper(f"{mixed[:-1]} {plain_signs(mixed[-1]).replace('⁄', '/')}")


def improper(text: str) -> str:
    """Text with each mixed number, such as 1 1/2, as one fraction."""
    return _MIXED.sub(lambda parts: f"{int(parts[1]) * int(parts[3]) + int(parts[2])}/{parts[3]}", text)


def simplest(number: Number) -> Number:
    """An int if the number is whole."""
    return int(number) if number.denominator == 1 else number


def whole(value: object, what: str) -> int:
    """`value`, a number or its digits, as an integer within the limit. `what` names it in errors."""
    number = _integer(value)
    if number is None:
        raise InputError(f"{what} must be a whole number, not {quoted(value)}")
    _check_size(number, what)
    return number


def exact(value: object, what: str) -> Number:
    """As `whole`, but fractions and decimals too. A float stands for the decimal that it prints as."""
    number: Number | None = _integer(value)
    if number is None:
        number = simplest(_fraction(value, what))
    _check_size(number, what)
    return number


def _integer(value: object) -> int | None:
    if isinstance(value, str):
        digits = (value if value.isascii() else plain_numbers(value)).strip()
        if not re.fullmatch(r"[+-]?\d+", digits):
            return None
        return int(digits) if len(digits) < 100 else 10 * MAX_MAGNITUDE
    if isinstance(value, Integral | Fraction) and not isinstance(value, bool):
        return int(value) if value.denominator == 1 else None
    if isinstance(value, float) and value.is_integer() and abs(value) <= 2**53:
        return int(value)
    return None


def _fraction(value: object, what: str) -> Fraction:
    if isinstance(value, Fraction):
        return value
    if isinstance(value, Real | Decimal) and not isinstance(value, bool):
        decimal = Decimal(str(value))
        if decimal.is_finite() and abs(decimal.adjusted()) < 100:
            if not isinstance(value, Decimal) and len(decimal.as_tuple().digits) > _FLOAT_DIGITS:
                raise InputError(f"{what}, {value}, is a rounded float: give a Fraction, or text such as 1/3")
            return Fraction(decimal)
    text = improper(plain_numbers(value).strip()) if isinstance(value, str) and len(value) < 100 else ""
    if re.fullmatch(r"[+-]?[1-9]\d{0,2}(\.000|,\d{3})", text):
        thousands, small = re.sub("[.,]", "", text), f"{float(text.replace(',', '.')):g}"
        raise InputError(f"{what}, {text}, has two readings: write {thousands} or {small}")
    text = text.replace(",", ".")
    if not _WRITTEN.fullmatch(text) or int(text.partition("/")[2] or 1) == 0:
        raise InputError(f"{what} must be a number such as 12, 1.5 or 3/4, not {quoted(value)}")
    return Fraction(text)


def _check_size(number: Number, what: str) -> None:
    if abs(number.numerator) > MAX_MAGNITUDE or number.denominator > MAX_MAGNITUDE:
        raise LimitError(f"{what} is past the limit of ±{MAX_MAGNITUDE:.0e}")


@dataclass(frozen=True)
class Notation:
    """How numbers are written: as decimals with at least `places` digits after `point`, or as fractions."""

    places: int = 0
    point: str = "."
    mixed: bool = False  # 1 1/2 for 3/2

    @classmethod
    def of(cls, written: Iterable[object]) -> "Notation":
        """The notation of some numbers or their texts. One fraction among them means fractions."""
        texts = [str(value).strip() for value in written]
        if any(re.search(f"[/⁄]|{_VULGAR}", text) for text in texts):
            return cls(mixed=any(re.search(rf"\d +\d+[/⁄]|\d ?{_VULGAR}", text) for text in texts))
        tails = [tail for text in texts if (tail := re.search(r"([.,])(\d{1,17})$", plain_signs(text)))]
        return cls(max(len(tail[2]) for tail in tails), tails[0][1]) if tails else cls()

    def __bool__(self) -> bool:
        """Whether it says more than the default, which is plain fractions."""
        return self != Notation()

    def spell(self, number: Number) -> str:
        """A number in this notation, or as a fraction if no decimal is exactly that number."""
        if not isinstance(number, Fraction):
            number = int(number)
        sign = "-" if number < 0 else ""
        if self.places:
            for places in range(self.places, self.places + 20):
                if 10**places % number.denominator == 0:
                    before, after = divmod(int(abs(number) * 10**places), 10**places)
                    return f"{sign}{before}{self.point}{after:0{places}}"
        before, rest = divmod(max(number, -number), 1)
        return f"{sign}{before} {rest}" if self.mixed and before and rest else str(number)
