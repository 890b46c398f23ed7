"""The numbers that the clues leave, in the form that the kernels handle fastest."""

import numpy as np
from numpy.typing import NDArray

from cpmagic.analysis.constraints import Table
from cpmagic.analysis.form import Form
from cpmagic.analysis.products import primes_and_factors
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


def make_pool(form: Form) -> Pool:
    """Numbers that the clues overdraw are left out: the caller sees to those."""
    problem = form.problem
    (lows, highs, copies), blanks = problem.spare_runs(), problem.size - len(problem.givens)
    copies = copies.clip(0)
    if any(table.prime for table in form.tables) and len(lows):  # exponents are looked up by run
        values = primes_and_factors(problem)[1]
        values = values[Numbers(lows, highs).copies_of(values) > 0]
        lows, highs, copies = values, values, copies[np.searchsorted(highs, values)]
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


def extremes(pool: Pool, table: Table, count: int) -> list[int]:
    """Entries for the pool's numbers, ascending, with at least the `count` least and greatest among them."""
    numbers = Numbers(pool.lows, pool.highs)
    if table.prime:
        return sorted(np.repeat(table.of(pool.lows.clip(1)), pool.copies).tolist())
    # The ends and, for even powers, zero. The margin of a word allows for a mask's numbers that have no copies.
    anchors = np.array([0, numbers.rank(np.array(0)), numbers.different])
    ranks = np.unique((anchors[:, None] + np.arange(-count - WORD, count + WORD)).clip(0, anchors[-1] - 1))
    values = numbers.nth(ranks)
    return sorted(np.repeat(table.of(values), pool.copies[np.searchsorted(pool.highs, values)]).tolist())
