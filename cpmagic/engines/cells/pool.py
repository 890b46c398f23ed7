"""The numbers that the clues leave, in the form that the kernels handle fastest."""

import numpy as np
from numpy.typing import NDArray

from cpmagic.engines.cells.kernels.layout import WORD, Pool
from cpmagic.numbers import Ints, Numbers

_FINDER_SPAN = 2**21  # up to here a table finds a number's run; beyond, a binary search
_PARTNER_SLOTS = 2**13  # sums and differences are taken modulo this


def mask_of(members: NDArray[np.bool_]) -> int:
    """The signed word with bit i set where `members[i]` is."""
    return int(np.bitwise_or.reduce(np.int64(1) << np.flatnonzero(members)))


def _finder(lows: Ints, highs: Ints) -> NDArray[np.int32]:
    if len(lows) == 1 or highs[-1] - lows[0] > _FINDER_SPAN:
        return np.zeros(0, np.int32)
    numbers = np.arange(lows[0], highs[-1] + 1)
    runs = np.searchsorted(highs, numbers)
    return (2 * runs + (lows[runs] <= numbers)).astype(np.int32)


def _partners(values: Ints) -> Ints:
    partners, bits = np.zeros((2, _PARTNER_SLOTS), np.int64), np.int64(1) << np.arange(len(values))
    for masks, results in zip(partners, (values + values[:, None], values - values[:, None]), strict=True):
        np.bitwise_or.at(masks, results.ravel() % _PARTNER_SLOTS, np.tile(bits, len(values)))
    return partners


def make_pool(lows: Ints, highs: Ints, copies: Ints, blanks: int) -> Pool:
    if not len(lows):  # a grid of clues alone
        lows = highs = copies = np.zeros(1, np.int64)
    numbers = Numbers(lows, highs)
    span, masked = numbers.high - numbers.low + 1, numbers.different <= WORD
    if masked:
        values = np.arange(numbers.low, numbers.high + 1) if span <= WORD else numbers.values()
        copies = copies[np.searchsorted(highs, values)] * numbers.copies_of(values)
        lows = highs = values
    return Pool(
        lows,
        highs,
        copies,
        finder=_finder(lows, highs),
        partners=_partners(lows if masked else lows[:0]),
        masked=masked,
        dense=span <= WORD,
        layers=int(copies[copies < blanks].max(initial=1)) if masked else 0,
        endless=mask_of(copies >= blanks) if masked else 0,
        scarce=bool(copies.min() < blanks),
    )


def extremes(pool: Pool, power: int, count: int) -> list[int]:
    """Powers of the pool's numbers, ascending, with at least the `count` least and greatest among them."""
    numbers = Numbers(pool.lows, pool.highs)
    # The ends and, for squares, zero. The margin of a word allows for a mask's numbers that have no copies.
    anchors = np.array([0, numbers.rank(np.array(0)), numbers.different])
    ranks = np.unique((anchors[:, None] + np.arange(-count - WORD, count + WORD)).clip(0, anchors[-1] - 1))
    values = numbers.nth(ranks)
    return sorted(np.repeat(values**power, pool.copies[np.searchsorted(pool.highs, values)]).tolist())
