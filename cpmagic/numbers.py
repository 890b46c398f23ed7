"""The numbers that a square may use, each with how often."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cpmagic.support.errors import InputError, LimitError, quoted
from cpmagic.support.limits import MAX_MAGNITUDE, MAX_PRIME_RANGE

Ints = NDArray[np.int64]

_LOOKALIKES = str.maketrans(dict.fromkeys("−‐‑‒–—﹣", "-") | dict.fromkeys("،、", ",") | {"؛": ";"})
_ITEM = re.compile(r"(primes:)?([+-]?\d+)(?:\.\.([+-]?\d+))?")


def plain_signs(text: str) -> str:
    """Text with other scripts' commas and minus signs, and full-width forms, as ASCII."""
    return unicodedata.normalize("NFKC", text).translate(_LOOKALIKES)


def whole(value: object, what: str) -> int:
    """`value`, a number or its digits, as an integer within the limit. `what` names it in errors."""
    if isinstance(value, str) and re.fullmatch(r"[+-]?\d+", digits := plain_signs(value).strip()):
        number = int(digits) if len(digits) < 100 else 10 * MAX_MAGNITUDE
    elif (isinstance(value, Integral) and not isinstance(value, bool)) or (
        isinstance(value, float) and value.is_integer() and abs(value) <= 2**53
    ):
        number = int(value)
    else:
        raise InputError(f"{what} must be a whole number, not {quoted(value)}")
    if abs(number) > MAX_MAGNITUDE:
        raise LimitError(f"{what} is past the limit of ±{MAX_MAGNITUDE:.0e}")
    return number


class Numbers:
    """A multiset of integers, held as sorted runs so that a wide range costs no more than a narrow one.

    Every number from `lows[i]` to `highs[i]` may be used `copies[i]` times.
    """

    def __init__(self, lows: Ints, highs: Ints) -> None:
        """The sum of the ranges `lows[i]..highs[i]`, which may overlap."""
        if not len(lows):
            raise InputError("there are no numbers to choose from")
        edges, where = np.unique(np.concatenate([lows, highs + 1]), return_inverse=True)
        change = np.bincount(where[: len(lows)], minlength=len(edges))
        change -= np.bincount(where[len(lows) :], minlength=len(edges))
        edges, depth = edges[change != 0], np.cumsum(change[change != 0])[:-1]
        self.lows: Ints = edges[:-1][depth > 0]
        self.highs: Ints = edges[1:][depth > 0] - 1
        self.copies: Ints = depth[depth > 0]
        self.low, self.high = int(self.lows[0]), int(self.highs[-1])
        self.largest = max(-self.low, self.high)  # in magnitude

    @classmethod
    def of(cls, source: "Numbers | str | Iterable[int]") -> "Numbers":
        """Numbers from a specification such as `"1..5,7,primes:10..30"`, a range or any integers."""
        if isinstance(source, Numbers):
            return source
        if isinstance(source, str):
            return cls._parse(source)
        if isinstance(source, range) and source.step == 1 and source:
            return cls._parse(f"{source.start}..{source.stop - 1}")
        if isinstance(source, np.ndarray) and source.dtype.kind == "i" and source.size:
            whole(max(-int(source.min()), int(source.max())), "a number")
            ordered = np.sort(source, axis=None).astype(np.int64, copy=False)
            breaks = np.flatnonzero(np.diff(ordered) != 1)
            return cls(ordered[np.r_[0, breaks + 1]], ordered[np.r_[breaks, -1]])
        if not isinstance(source, Iterable):
            raise InputError(f"numbers must be a list or text such as 1..9, not {quoted(source)}")
        values = np.array([whole(value, "a number") for value in source], np.int64)
        return cls(values, values)

    @classmethod
    def _parse(cls, text: str) -> "Numbers":
        tidy = re.sub(r" ?(\.\.\.?|:) ?", lambda gap: gap[1][:2], " ".join(plain_signs(text).lower().split()))
        runs: list[tuple[int, int]] = []
        sieved = 0
        for item in filter(None, re.split(r"[,; ]+", tidy.strip("[](){} "))):
            match = _ITEM.fullmatch(item)
            if not match or (match[1] and not match[3]):
                raise InputError(
                    f"cannot read {quoted(item)} as numbers: write a range such as 1..9, "
                    "a list such as 5,17,29, or primes:2..200"
                )
            low, high = (whole(end, f"the number {quoted(end)}") for end in (match[2], match[3] or match[2]))
            if low > high:
                raise InputError(f"the range {low}..{high} is empty: put the smaller number first")
            if not match[1]:
                runs.append((low, high))
                continue
            sieved += high - low
            if sieved > MAX_PRIME_RANGE:
                raise LimitError(f"{item} is past the limit: primes may span {MAX_PRIME_RANGE:,} numbers")
            from sympy import primerange

            runs += [(prime, prime) for prime in primerange(low, high + 1)]
        lows, highs = np.array(runs, np.int64).reshape(-1, 2).T
        return cls(lows, highs)

    @cached_property
    def different(self) -> int:
        """How many different numbers there are."""
        return int((self.highs - self.lows + 1).sum())

    @cached_property
    def size(self) -> int:
        """How many numbers there are, counting every copy."""
        lengths = self.highs - self.lows + 1
        several = self.copies > 1
        return self.different + int((lengths[several].astype(object) * (self.copies[several] - 1)).sum())

    def nth(self, ranks: Ints) -> Ints:
        """The different numbers at these positions, counted from the smallest."""
        ends = np.cumsum(self.highs - self.lows + 1)
        runs = np.searchsorted(ends, ranks, side="right")
        return np.asarray(self.highs[runs] - (ends[runs] - 1 - ranks))

    def rank(self, values: Ints) -> Ints:
        """How many different numbers lie below each of `values`."""
        lengths = self.highs - self.lows + 1
        runs = np.maximum(np.searchsorted(self.lows, values, side="right") - 1, 0)
        return np.asarray(
            (np.cumsum(lengths) - lengths)[runs] + (values - self.lows[runs]).clip(0, lengths[runs])
        )

    def values(self) -> Ints:
        """The different numbers, ascending. Look at `different` first: a range may be vast."""
        if len(self.lows) == 1:
            return np.arange(self.low, self.high + 1)
        return self.nth(np.arange(self.different))

    def multiset(self) -> Ints:
        """Every copy of every number, ascending."""
        values = self.values()
        return values if self.size == self.different else np.repeat(values, self.copies_of(values))

    def copies_of(self, values: NDArray[Any]) -> Ints:
        """How often each of `values` may be used; 0 for a stranger."""
        runs = np.searchsorted(self.lows, values, side="right") - 1 if len(self.lows) > 1 else 0
        return np.where((values >= self.low) & (values <= self.highs[runs]), self.copies[runs], 0)

    @property
    def mirrored(self) -> bool:
        """Whether replacing each number v by low + high - v gives the same numbers."""
        return np.array_equal(self.low + self.high - self.highs[::-1], self.lows) and np.array_equal(
            self.copies[::-1], self.copies
        )

    def __contains__(self, value: int) -> bool:
        return self.low <= value <= self.high and bool(self.copies_of(np.array(value)))

    def _key(self) -> bytes:
        return np.concatenate([self.lows, self.highs, self.copies]).tobytes()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Numbers) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def __str__(self) -> str:
        """A specification that `Numbers.of` reads back."""
        runs = zip(self.lows.tolist(), self.highs.tolist(), self.copies.tolist(), strict=True)
        return ",".join(f"{a}..{b}" if a < b else str(a) for a, b, copies in runs for _ in range(copies))

    def __repr__(self) -> str:
        return f"Numbers.of({str(self)!r})"

    def brief(self) -> str:
        """The numbers as they fit in a message."""
        if self.size <= 30 or self.copies.sum() <= 6:
            return str(self)
        return f"{self.size:,} numbers from {self.low} to {self.high}"
