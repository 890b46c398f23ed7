"""Drawing from a pool the n² numbers that a draft will use."""

import numpy as np

from cpmagic.engines.drafts import without
from cpmagic.engines.local.repair import settle
from cpmagic.engines.local.subsets import room_for
from cpmagic.kinds import implied_kinds
from cpmagic.numbers import Ints
from cpmagic.problem import Problem
from cpmagic.support.run import Run


def _candidates(problem: Problem, mean: int, random: np.random.Generator) -> Ints:
    """Some of a pool's numbers, ascending: from round `mean`, and as widely spread as the clues."""
    numbers, clues, wanted = problem.numbers, problem.givens.numbers, 2 * problem.size + 8
    ranks = numbers.rank(np.r_[mean, clues])
    reach = int(abs(ranks - ranks[0]).max() * 2 * random.random() ** 2)
    width = min(numbers.different, max(wanted, 2 * reach))
    first = min(max(int(ranks[0]) - width // 2, 0), numbers.different - width)
    if problem.repeats:
        return numbers.nth(first + np.sort(random.integers(width, size=2 * wanted)))
    values = numbers.nth(first + np.sort(random.choice(width, min(width, wanted), replace=False)))
    values = np.repeat(values, numbers.copies_of(values))
    values = values[without(values, clues)]
    # A few numbers of the other parity, such as 2 among primes, would set their lines apart.
    usual = values[values % 2 == (2 * (values % 2).sum() > len(values))]
    odd_ones_out = len(values) - len(usual) < problem.order and len(usual) >= problem.size - len(clues)
    return usual if odd_ones_out and random.random() < 0.9 else values


def _in_pairs(problem: Problem, random: np.random.Generator) -> Ints | None:
    """Different numbers in pairs that add up alike, round a middle one at odd orders."""
    numbers, clues, n = problem.numbers, problem.givens.numbers, problem.order
    values = numbers.nth(np.arange(min(numbers.different, 100 * problem.size)))
    ends = random.choice(values, 2)
    pair = int(ends[0] + ends[1 - n % 2]) if problem.sum is None else 2 * problem.sum // n
    below = numbers.rank(np.array([(pair + 1) // 2]))[0]
    lower = numbers.nth(np.arange(max(0, below - 100 * problem.size), below))[::-1]
    given = np.setdiff1d(np.minimum(clues, pair - clues), [pair // 2] * (n % 2))
    paired = lower[(numbers.copies_of(pair - lower) > 0) & ~np.isin(lower, given)]
    lower = np.r_[given, paired][: problem.size // 2]
    drawn = np.sort(np.r_[lower, pair - lower, np.full(n % 2, pair // 2)])
    usable = len(drawn) == problem.size and np.diff(drawn).all() and numbers.copies_of(drawn).all()
    return drawn if usable else None


def draw_numbers(problem: Problem, effort: int, random: np.random.Generator, run: Run) -> Ints | None:
    """Ascending numbers for the grid, the clues among them, that make n equal sums. A draw may find none."""
    if problem.uses_all:
        return problem.numbers.multiset()
    if problem.distinct and {"associative", "concentric"} & implied_kinds(*problem.kinds):
        return _in_pairs(problem, random)
    n, clues = problem.order, problem.givens.numbers
    blanks, given = problem.size - len(clues), int(clues.sum())
    mean = given // len(clues) if len(clues) else problem.numbers.low
    values = _candidates(problem, mean if problem.sum is None else problem.sum // n, random)
    if len(values) < blanks:
        return None
    running = np.cumsum(np.r_[0, values])
    totals = given + running[blanks:] - running[: len(running) - blanks]  # of each stretch of candidates
    line_sum = None if problem.sum is None else int(problem.sum)
    if line_sum is None:
        aim = np.clip(mean * problem.size, totals[len(totals) // 8], totals[-1 - len(totals) // 8])
        everything = np.r_[values, clues]  # if they lie a common step apart, so do the possible sums
        step = max(1, int(np.gcd.reduce(np.diff(everything))))
        line_sum = int(aim) // n + step * int(random.integers(-n, n + 1) * random.random() ** 2)
        line_sum -= (line_sum - n * int(everything[0])) % step
    if not totals[0] <= n * line_sum <= totals[-1]:
        return None
    first = int(np.searchsorted(totals, n * line_sum))
    places = np.roll(np.arange(len(values)), -first)
    swaps = room_for(min(blanks, 4096), int(np.ptp(np.r_[values, mean])))
    error = int(totals[first]) - n * line_sum
    settled = settle(
        values, places[:blanks], places[blanks:], error, swaps, effort, int(random.integers(2**32)), run.flag
    )
    run.stats["work"] += int(swaps.work[0])
    return np.sort(np.r_[values[places[:blanks]], clues]) if settled else None
