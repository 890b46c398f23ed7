"""What a supply of numbers can add up to."""

import numpy as np

from cpmagic.numbers import Ints, Numbers

_MOST_STEPS, _MOST_BITS = 5_000, 100_000  # for an exact subset sum: shifts of a bitset, and its length


def common_step(numbers: Numbers) -> int:
    """The largest step such that any two of the numbers are whole steps apart."""
    if (numbers.highs > numbers.lows).any():
        return 1
    return int(np.gcd.reduce(np.diff(numbers.lows))) or 1


def extremes(numbers: Numbers, count: int, repeats: bool) -> tuple[Ints, Ints]:
    """The `count` smallest numbers, ascending, and the `count` largest, descending, each as often as allowed."""
    if repeats:
        return np.full(count, numbers.low), np.full(count, numbers.high)
    ranks = np.arange(min(count, numbers.different))
    smallest, largest = numbers.nth(ranks), numbers.nth(numbers.different - 1 - ranks)
    return smallest.repeat(numbers.copies_of(smallest))[:count], largest.repeat(numbers.copies_of(largest))[
        :count
    ]


def count_of_parity(numbers: Numbers, parity: int, most: int) -> int:
    """How many of the numbers are even (0) or odd (1), counted up to `most`."""
    in_each_run = (numbers.highs - parity) // 2 - (numbers.lows - 1 - parity) // 2
    return min(int(np.minimum(in_each_run, most) @ numbers.copies), most)


def can_make(total: int, count: int, values: Ints) -> bool:
    """Whether `count` of these ascending values add up to `total`. Where that is costly to tell, it says yes."""
    if count > len(values):
        return False
    if 2 * count > len(values):  # choosing those to leave out is less work
        total, count = sum(values.tolist()) - total, len(values) - count
    if not count:
        return not total
    total -= count * int(values[0])
    if total < 0:
        return False
    if count * len(values) > _MOST_STEPS or total > _MOST_BITS:
        return True
    sums = [1] + [0] * count  # bit t of sums[k] is set if k of the values so far exceed the least by t in all
    for excess in (values - values[0]).tolist():
        if excess > total:
            break
        for taken in range(count, 0, -1):
            sums[taken] |= sums[taken - 1] << excess
    return bool(sums[count] >> total & 1)
