"""The numbers that a square may use, each with how often."""

import math
import re
from collections.abc import Iterable
from fractions import Fraction
from functools import cached_property
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from cpmagic.numbers.notation import Notation, Number, exact, plain_signs, simplest, whole
from cpmagic.numbers.ranges import MAX_LISTED, Ints, Range, read_ranges
from cpmagic.support.errors import InputError, LimitError, quoted
from cpmagic.support.limits import MAX_MAGNITUDE


class Numbers:
    """A multiset of numbers, held as sorted runs so that a wide range costs no more than a narrow one.

    Every whole number from `lows[i]` to `highs[i]` may be used `copies[i]` times. Fractions are held as
    their numerators over `scale`: arrays, `low` and `high` are numerators, and all else is as the user sees it.
    """

    endless = False
    is_any = False
    notation = Notation()  # how the user wrote them

    def __init__(self, lows: Ints, highs: Ints, scale: int = 1) -> None:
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
        self.scale = scale

    @classmethod
    def of(cls, source: "Numbers | str | Iterable[Any]") -> "Numbers":
        """Numbers from a text such as `"1..5,7,primes:10..30"`, a range or any numbers."""
        if isinstance(source, Numbers):
            return source
        if isinstance(source, str):
            if plain_signs(source).strip().lower() == "any":
                return Endless(())
            numbers = cls.of_ranges(read_ranges(source))
            return numbers._written_as(re.findall(r"[\d/]*\.?[\d/]+", source.replace("..", " ")))
        if isinstance(source, range) and source:
            low, high = sorted(whole(end, "a number") for end in (source[0], source[-1]))
            return cls.of_ranges([Range(low, high, abs(source.step))])
        if isinstance(source, np.ndarray) and source.dtype.kind == "i" and source.size:
            whole(max(-int(source.min()), int(source.max())), "a number")
            ordered = np.sort(np.asarray(source), axis=None).astype(np.int64, copy=False)
            breaks = np.flatnonzero(np.diff(ordered) != 1)
            return cls(ordered[np.r_[0, breaks + 1]], ordered[np.r_[breaks, -1]])
        if not isinstance(source, Iterable) or isinstance(source, bytes):
            raise InputError(f"numbers must be a list or text such as 1..9, not {quoted(source)}")
        listed = list(source.flat if isinstance(source, np.ndarray) else source)
        values, scale = over_one_scale([exact(value, "a number") for value in listed])
        return cls(values, values, scale)._written_as(listed)

    def _written_as(self, written: Iterable[object]) -> "Numbers":
        if self.scale > 1:
            self.notation = Notation.of(written)
        return self

    @classmethod
    def of_ranges(cls, ranges: list[Range]) -> "Numbers":
        if any(part.high is None for part in ranges):
            return Endless(tuple(ranges))
        return cls(*_runs(ranges))

    @property
    def least(self) -> Number | None:
        """The smallest number, or None for `any`."""
        return simplest(Fraction(self.low, self.scale))

    @property
    def distinct(self) -> bool:
        """Whether no number is listed twice."""
        return self.size == self.different

    def once_each(self) -> "Numbers":
        once = Numbers(self.lows, self.highs, self.scale)
        once.notation = self.notation
        return once

    def times(self, factor: int) -> "Numbers":
        """Each number multiplied by `factor`."""
        common = math.gcd(factor, self.scale)
        if factor == common:
            return Numbers(
                self.lows.repeat(self.copies), self.highs.repeat(self.copies), self.scale // common
            )
        if self.size > MAX_LISTED:
            raise LimitError(f"with fractions there may be {MAX_LISTED:,} numbers, not {self.brief()}")
        values = multiplied(self.multiset(), factor // common)
        return Numbers(values, values, self.scale // common)

    def within(self, low: Number, high: Number) -> "Numbers | None":
        """The numbers from `low` to `high`, or None if there are none."""
        first = max(self.low, math.ceil(low * self.scale))
        last = min(self.high, math.floor(high * self.scale))
        if first > last:
            return None
        return self._overlap(np.array([first]), np.array([last]))

    def first(self, count: int) -> "Numbers":
        """A finite set that starts with the `count` smallest different numbers: these, if they are finite."""
        return self

    def among(self, *others: "Numbers") -> "Numbers | None":
        """Those of these numbers that all the others have too, or None. One of the sets must be finite."""
        first, *rest = sorted((self, *others), key=lambda numbers: numbers.endless)
        common: Numbers | None = first
        for other in rest:
            common = common and common._among(other)
        return common

    def _among(self, other: "Numbers") -> "Numbers | None":
        if other.is_any:
            return self
        if self.different <= MAX_LISTED:
            values = self.values()
            values = values[other.copies_of(values, self.scale) > 0]
            return self._overlap(values, values)
        # So many numbers are a few wide runs of whole ones, which are cut without being listed.
        near = other.within(self.low, self.high)
        if near is not None and near.scale > 1:
            values = near.values()[near.values() % near.scale == 0] // near.scale
            return self._overlap(values, values)
        return near and self._overlap(near.lows, near.highs)

    def _overlap(self, lows: Ints, highs: Ints) -> "Numbers | None":
        """The numbers that lie in some sorted runs of numerators."""
        edges = np.unique(np.r_[self.lows, self.highs + 1, lows, highs + 1])
        starts, ends = edges[:-1], edges[1:] - 1
        inside = np.searchsorted(lows, starts, "right") > np.searchsorted(highs, starts)
        copies = self.copies_of(starts) * inside
        return _lowest_terms(starts.repeat(copies), ends.repeat(copies), self.scale)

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

    def copies_of(self, values: NDArray[Any], scale: int | None = None) -> Ints:
        """How often each of `values` may be used; 0 for a stranger. They may be over another `scale`."""
        if scale is None or scale == self.scale:
            return self._copies_of(values)
        ratio = Fraction(self.scale, scale)
        own = multiplied(values // ratio.denominator, ratio.numerator)
        return np.where(values % ratio.denominator == 0, self._copies_of(own), 0)

    def _copies_of(self, values: NDArray[Any]) -> Ints:
        runs = np.searchsorted(self.lows, values, side="right") - 1 if len(self.lows) > 1 else 0
        return np.where((values >= self.low) & (values <= self.highs[runs]), self.copies[runs], 0)

    @property
    def mirrored(self) -> bool:
        """Whether replacing each number v by low + high - v gives the same numbers."""
        return np.array_equal(self.low + self.high - self.highs[::-1], self.lows) and np.array_equal(
            self.copies[::-1], self.copies
        )

    def __contains__(self, value: Number) -> bool:
        own = value * self.scale
        return (
            own % 1 == 0 and abs(int(own)) <= MAX_MAGNITUDE and bool(self._copies_of(np.array([int(own)]))[0])
        )

    def _key(self) -> object:
        return np.concatenate([self.lows, self.highs, self.copies]).tobytes(), self.scale

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Numbers) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def __str__(self) -> str:
        """A text that `Numbers.of` reads back."""
        if self.scale > 1:
            return ",".join(str(Fraction(value, self.scale)) for value in self.multiset().tolist())
        runs = zip(self.lows.tolist(), self.highs.tolist(), self.copies.tolist(), strict=True)
        return ",".join(f"{a}..{b}" if a < b else str(a) for a, b, copies in runs for _ in range(copies))

    def __repr__(self) -> str:
        return f"Numbers.of({str(self)!r})"

    def brief(self, notation: Notation | None = None) -> str:
        """The numbers as they fit in a message."""
        if self.scale == 1 and (self.size <= 30 or self.copies.sum() <= 6):
            # The space keeps 1..12,500 from looking like one range.
            return re.sub(r"^(-?\d+\.\.\d{1,3}),(\d{3})$", r"\1, \2", str(self))
        spell = Notation((notation or self.notation).places).spell
        if self.size <= 16:
            return ",".join(spell(Fraction(value, self.scale)) for value in self.multiset().tolist())
        low, high = (Fraction(end, self.scale) for end in (self.low, self.high))
        return f"{self.size:,} numbers from {spell(low)} to {spell(high)}"


class Endless(Numbers):
    """Numbers without an upper end: some `ranges`, or with none, any numbers at all, fractions included.

    Whatever only a finite set has, such as `size` or `values()`, raises an error. `within` cuts one out.
    """

    endless = True

    def __init__(self, ranges: tuple[Range, ...]) -> None:
        self.ranges = ranges
        self.is_any = not ranges
        self.scale = math.lcm(*(part.scale for part in ranges))

    def _needs_an_end(self) -> NoReturn:
        raise InputError(f"this needs a finite set of numbers, and {quoted(self)} has no end")

    lows = highs = copies = low = high = largest = property(_needs_an_end)

    def _firsts(self, count: int) -> list[Range]:
        """The start of each range, long enough to hold `count` numbers or many primes and squares."""
        starts = []
        for part in self.ranges:
            if part.family == "squares":
                last: Number = (math.isqrt(int(part.low)) + count) ** 2
            else:
                last = part.low + (1000 + count if part.family else count * part.step)
            starts.append(part._replace(high=last if part.high is None else min(last, part.high)))
        return starts

    @property
    def least(self) -> Number | None:
        return None if self.is_any else Numbers.of_ranges(self._firsts(1)).least

    @cached_property
    def distinct(self) -> bool:
        if len(self.ranges) < 2:
            return True
        starts = Numbers.of_ranges(self._firsts(1000))  # ranges that meet at all do so early
        return bool(self.copies_of(starts.values(), starts.scale).max() == 1)

    def once_each(self) -> "Numbers":
        return self

    def times(self, factor: int) -> "Numbers":
        return Endless(tuple(part.times(factor) for part in self.ranges))

    def within(self, low: Number, high: Number) -> Numbers | None:
        """The numbers from `low` to `high`, or None if there are none. Of `any`, the whole ones."""
        ranges = self.ranges or [Range(math.ceil(low), None)]
        for end in (low, high):
            _check_scaled(max(end, -end))
        return _lowest_terms(*_runs([part.within(low, high) for part in ranges]))

    def _copies_of(self, values: NDArray[Any]) -> Ints:
        copies = np.full(np.shape(values), int(self.is_any))
        for part in self.ranges:
            copies += part.times(self.scale).holds(values.astype(np.int64, copy=False))
        return copies

    def first(self, count: int) -> Numbers:
        least, width = self.least, Fraction(count, self.scale)
        assert least is not None
        while (numbers := self.within(least, least + width)) is None or numbers.different < count:
            width *= 2
        return numbers

    def copies_of(self, values: NDArray[Any], scale: int | None = None) -> Ints:
        return super().copies_of(values, None if self.is_any else scale)

    def __contains__(self, value: Number) -> bool:
        return self.is_any or super().__contains__(value)

    def _key(self) -> object:
        return str(self)

    def __str__(self) -> str:
        texts = [str(part) for part in self.ranges]
        return (" and " if "..." in "".join(texts) else ",").join(texts) or "any"

    def brief(self, notation: Notation | None = None) -> str:
        return quoted(self, 60)[1:-1]


def multiplied(values: NDArray[Any], factor: int) -> Ints:
    """Numerators over a larger scale, checked to stay within the limit."""
    largest = max(-int(values.min(initial=0)), int(values.max(initial=0)))
    _check_scaled(max(largest, 1) * factor)
    return values.astype(np.int64, copy=False) * factor


def over_one_scale(numbers: list[Number]) -> tuple[Ints, int]:
    """Numbers as numerators over their least common denominator."""
    scale = common_scale({number.denominator for number in numbers})
    numerators = [number.numerator * (scale // number.denominator) for number in numbers]
    _check_scaled(max(map(abs, numerators), default=0))
    return np.array(numerators, np.int64), scale


def common_scale(denominators: Iterable[int]) -> int:
    scale = 1
    for denominator in denominators:
        scale = math.lcm(scale, denominator)
        _check_scaled(scale)
    return scale


def _check_scaled(largest: Number) -> None:
    if largest > MAX_MAGNITUDE:
        raise LimitError(f"over one denominator, the numbers are past the limit of ±{MAX_MAGNITUDE:.0e}")


def _lowest_terms(lows: Ints, highs: Ints, scale: int) -> Numbers | None:
    """The numbers of these runs over their least scale, or None if there are none."""
    if not len(lows):
        return None
    common = math.gcd(scale, int(np.gcd.reduce(lows))) if np.array_equal(lows, highs) else 1
    return Numbers(lows // common, highs // common, scale // common)


def _runs(ranges: list[Range]) -> tuple[Ints, Ints, int]:
    """The lows and highs of ranges that have an end, and their scale."""
    scale = common_scale({part.scale for part in ranges})
    runs, listed, count = [], [], 0
    for part in ranges if scale == 1 else [part.times(scale) for part in ranges]:
        assert part.high is not None
        _check_scaled(max(-part.low, part.high) * (part.step if part.family else 1))
        if part.family or (max(part.step, scale) > 1 and part.low < part.high):
            listed.append(part.members())
            count += len(listed[-1])
            if count > MAX_LISTED:
                raise LimitError(f"the numbers are past the limit of {MAX_LISTED:,} with gaps between them")
        elif part.low <= part.high:
            runs.append((part.low, math.floor(part.high)))
    lows, highs = np.array(runs, np.int64).reshape(-1, 2).T
    return np.concatenate([lows, *listed]), np.concatenate([highs, *listed]), scale
