"""Products as sums: lines share a product exactly if they share each prime's exponent."""

from collections import Counter
from functools import lru_cache

import numpy as np

from cpmagic.kinds import PRODUCT
from cpmagic.numbers import Ints
from cpmagic.problem import Problem
from cpmagic.support.errors import LimitError

MAX_FACTORED = 100_000  # different numbers, where the product is not given
MAX_PRIMES = 500


@lru_cache(maxsize=8)
def primes_and_factors(problem: Problem) -> tuple[list[int], Ints]:
    """The primes that can divide the line product, and the numbers that are made of them alone."""
    from sympy import divisors, factorint

    numbers, product = problem.numbers, problem.line_sum(PRODUCT)
    if product is not None:
        if product < 1 or product.denominator > 1:
            return [], np.zeros(0, np.int64)
        factors = [int(d) for d in divisors(int(product)) if d <= numbers.high]
        candidates = np.array(factors, np.int64)
        return sorted(map(int, factorint(int(product)))), candidates[numbers.copies_of(candidates) > 0]
    if numbers.different > MAX_FACTORED:
        raise LimitError(
            f"without the line product, a multiplicative square is limited to {MAX_FACTORED:,} different numbers"
        )
    values = numbers.values()
    primes_of = [set(map(int, factorint(value))) for value in values.tolist()]
    multiples: Counter[int] = Counter()
    for primes, copies in zip(primes_of, numbers.copies_of(values).tolist(), strict=True):
        multiples.update(dict.fromkeys(primes, copies))
    # A prime that stands in one row stands in every row.
    usable = {prime for prime, count in multiples.items() if problem.repeats or count >= problem.order}
    if len(usable) > MAX_PRIMES:
        raise LimitError(
            f"these numbers have {len(usable):,} prime factors, past the limit of {MAX_PRIMES} for a "
            "multiplicative square; give the line product, or fewer numbers"
        )
    return sorted(usable), values[[primes <= usable for primes in primes_of]]
