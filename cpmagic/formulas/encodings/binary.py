"""Each term as bits, added up by PySAT's network of full and half adders."""

from functools import lru_cache

import numpy as np

from cpmagic.formulas.formula import Formula, Pattern, TooLargeError
from cpmagic.formulas.integers import Sum, digit_of

_CLAUSES_A_BIT = 14  # one full adder


def encode(formula: Formula, wanted: Sum) -> None:
    if wanted.span * len(wanted.terms) >= 2**61:
        raise TooLargeError("would need sums of more than 61 bits")
    bits, weights, total = [], [], wanted.total
    for term in wanted.terms:
        for weight in (1 << shift for shift in range(int(term.values[-1]).bit_length())):
            bit = digit_of(formula, term, weight, 2)
            if len(bit.values) == 2:
                bits.append(bit.literals[1])
                weights.append(weight)
            else:
                total -= weight * int(bit.values[0])
    formula.afford(_CLAUSES_A_BIT * len(bits))
    if 0 <= total <= sum(weights):
        formula.embed(_adders(tuple(weights), total), np.array(bits, np.int32))
    else:
        formula.contradict()


@lru_cache(maxsize=64)
def _adders(weights: tuple[int, ...], total: int) -> Pattern:
    from pysat.pb import EncType, PBEnc

    made = PBEnc.equals(list(range(1, len(weights) + 1)), list(weights), total, encoding=EncType.adder)
    return Pattern.of(made.clauses, len(weights))
