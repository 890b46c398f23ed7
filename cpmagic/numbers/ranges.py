"""The text that names a set of numbers, such as `1..5,7,primes:10..30`, read into ranges."""

import math
import re
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cpmagic.numbers.notation import Number, exact, improper, plain_numbers, simplest
from cpmagic.support.errors import InputError, LimitError, quoted
from cpmagic.support.limits import MAX_PRIME_RANGE

Ints = NDArray[np.int64]

MAX_LISTED = 2_000_000  # numbers with gaps between them, which are held one by one

_FIRSTS = {"primes": 2, "squares": 1, "odd": 1, "even": 2}
_NUMBER = r"[+-]?(?:\d+/\d+|\d*\.\d+|\d+)"
_RANGE = re.compile(rf"({_NUMBER})(?:(\.\.\.?)({_NUMBER})?)?")
_FAMILY = re.compile(rf"(?:(\d{{1,18}})\*)?({'|'.join(_FIRSTS)})(?::([+-]?\d+)?\.\.\.?([+-]?\d+)?)?")


class Range(NamedTuple):
    """Every `step`th number from `low` to `high`, which is None if there is no end.

    With a `family`, "primes" or "squares", they are `step` times its members between those two.
    """

    low: Number
    high: Number | None
    step: Number = 1
    family: str = ""

    @property
    def scale(self) -> int:
        """The least multiplier that makes these numbers whole."""
        return math.lcm(self.low.denominator, self.step.denominator)

    def times(self, factor: Number) -> "Range":
        if self.family:
            return self._replace(step=simplest(self.step * factor))
        high = None if self.high is None else simplest(self.high * factor)
        return Range(simplest(self.low * factor), high, simplest(self.step * factor))

    def within(self, low: Number, high: Number) -> "Range":
        """The part between two bounds, which is empty if its `low` is above its `high`."""
        first: Number
        last: Number
        if self.family:
            first, last = max(self.low, -(-low // self.step)), high // self.step
        else:
            first, last = self.low + self.step * max(0, -((self.low - low) // self.step)), high
        return self._replace(low=first, high=last if self.high is None else min(last, self.high))

    def members(self) -> Ints:
        """The numbers of a whole range that has an end."""
        assert self.high is not None
        low, high, step = int(self.low), math.floor(self.high), int(self.step)
        if self.family == "primes":
            if high - low > MAX_PRIME_RANGE:
                raise LimitError(f"{self} is past the limit: primes may span {MAX_PRIME_RANGE:,} numbers")
            return _primes(max(low, 2), high) * step
        if self.family == "squares":
            first = math.isqrt(low - 1) + 1 if low > 0 else 0
            roots = Range(first, math.isqrt(high) if high >= 0 else -1).members()
            return roots * roots * step
        if (high - low) // step >= MAX_LISTED:
            raise LimitError(f"{self} is past the limit of {MAX_LISTED:,} numbers with gaps between them")
        return low + step * np.arange(max(0, (high - low) // step + 1))

    def holds(self, values: NDArray[Any]) -> NDArray[np.bool_]:
        """Which of these whole numbers are in a whole range."""
        found = (values - (0 if self.family else self.low)) % self.step == 0
        if self.family:
            values = values // self.step
        found &= values >= self.low
        if self.high is not None:
            found &= values <= self.high
        if self.family == "primes":
            found &= _are_prime(values)
        elif self.family == "squares":
            found &= np.rint(np.sqrt(abs(values))).astype(np.int64) ** 2 == values
        return np.asarray(found)

    def __str__(self) -> str:
        end = "" if self.high is None else self.high
        if self.family:
            name = self.family if self.step == 1 else f"{self.step}*{self.family}"
            return name if (self.low, end) == (_FIRSTS[self.family], "") else f"{name}:{self.low}..{end}"
        if self.low == self.high:
            return str(self.low)
        if self.low.denominator > 1 or self.step not in (1, 2):
            return f"{self.low},{self.low + self.step}...{end}"
        if self.step == 1:
            return f"{self.low}..{end}"
        name = "odd" if self.low % 2 else "even"
        return name if (self.low, end) == (_FIRSTS[name], "") else f"{name}:{self.low}..{end}"


def _primes(low: int, high: int) -> Ints:
    """The sieve of Eratosthenes, from `low` (2 or more) to `high`."""
    if high < low:
        return np.zeros(0, np.int64)
    reach = min(math.isqrt(high), 100_000)
    prime = np.ones(high - low + 1, bool)
    for factor in _primes(2, reach).tolist():
        prime[max(factor * factor - low, -low % factor) :: factor] = False
    found = low + np.flatnonzero(prime)
    return found if reach == math.isqrt(high) else found[_are_prime(found)]


def _are_prime(values: NDArray[Any]) -> NDArray[np.bool_]:
    largest = int(values.max(initial=0))
    if largest <= MAX_PRIME_RANGE:
        return np.isin(values, _primes(2, largest))
    from sympy import isprime

    return np.asarray(np.vectorize(isprime, otypes=[bool])(values.astype(object)))


def read_ranges(text: str, lowest: int | None = None) -> list[Range]:
    """The ranges in a text. `odd`, `even` and `squares` start at `lowest`, or at their first positive one."""
    ranges: list[Range] = []
    singles: list[Number] = []  # those just before this item, which three dots continue
    for item in _items(text):
        if item == "and":  # it parts other numbers from those that three dots continue
            singles = []
            continue
        if match := _FAMILY.fullmatch(item):
            ranges.append(_family(match, lowest))
            singles = []
            continue
        match = _RANGE.fullmatch(item)
        if not match:
            raise InputError(
                f"cannot read {quoted(item)} as numbers: write a range such as 1..9, "
                "a list such as 5,17,29 or 2,4,...,18, primes, odd:1..17, or any by itself"
            )
        low, high = _number(match[1]), _number(match[3]) if match[3] else None
        if not match[2]:
            ranges.append(Range(low, low))
            singles.append(low)
            continue
        if match[2] == "..." and singles:
            ranges.pop()
            ranges.append(_stepped([*singles[-2:], low], high))
        else:
            ranges.append(_consecutive(low, high))
        singles = []
    return ranges


def _number(text: str) -> Number:
    return exact(text, f"the number {quoted(text)}")


def _items(text: str) -> list[str]:
    text = " ".join(plain_numbers(text).lower().split()).strip("[](){} ")
    if ";" in text and re.search(r"\d,\d", text) and not re.search(r",[^;]*,", text):
        text = re.sub(r"(?<=\d),(?=\d)", ".", text)  # decimal commas between semicolons
    if re.search("[,;]", text):  # then a space is not what parts the items
        text = improper(text)
    # No number is written 000, so a separator before that parts thousands.
    thousands = r"(?<!\d)(?<!\d[,.'_])[1-9]\d{0,2}(?:[, '_]\d{3})*[, '_]000(?![,.'_]?\d)"
    text = re.sub(thousands, lambda number: re.sub(r"\D", "", number[0]), text)
    if group := re.search(r"(?<!\d)\d{1,3}[, ]0\d\d(?!\d)", text):
        raise InputError(f"{quoted(group[0])} may be one number or two: write thousands with no separator")
    text = re.sub(r"[,; ]*\.\.\.[,; ]*(?=[-+.\d]|$)", "...", text)
    text = re.sub(r" ?(\.\.|:) ?", r"\1", text)
    return [item for item in re.split(r"[,; ]+", text) if item]


def _family(match: re.Match[str], lowest: int | None) -> Range:
    factor, name = int(match[1] or 1) or 1, match[2]
    high = _number(match[4]) if match[4] else None
    if match[3]:
        low = _number(match[3])
    elif lowest is not None and high is None:
        low = lowest
    else:
        low = _FIRSTS[name]
    _consecutive(low, high)
    if name in ("primes", "squares"):
        return Range(max(low, 0), high, factor, name)
    return Range(low + (low - _FIRSTS[name]) % 2, high, 2).times(factor)


def _consecutive(low: Number, high: Number | None) -> Range:
    if high is not None and low > high:
        raise InputError(f"the range {low}..{high} is empty: put the smaller number first")
    if isinstance(low, Fraction) or isinstance(high, Fraction):
        raise InputError("two dots join whole numbers: give other ranges their step, as in 0.1,0.2,...,0.9")
    return Range(low, high)


def _stepped(start: list[Number], last: Number | None) -> Range:
    """From the last two numbers of `start` on to `last`. A number before them must fit the step too."""
    first, step = start[-2], simplest(start[-1] - start[-2])
    shown = ",".join(map(str, start)) + ",..."
    if not step or start[1] - start[0] != step:
        raise InputError(
            f"{shown} has no one step to continue: list the numbers, or use two dots for a range"
        )
    if last is None:
        if step < 0:
            raise InputError(f"{shown} falls without end: give its last number")
        return Range(first, None, step)
    if (last - first) % step or (last - first) // step < 1:
        raise InputError(f"{shown} goes in steps of {step}, and so never comes to {last}")
    return Range(min(first, last), max(first, last), max(step, -step))
