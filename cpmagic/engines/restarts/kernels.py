"""One depth-first descent, up to a limit on its nodes.

Nothing is trailed. The state is what each rule lacks and which numbers are left, and every node works
the domains out afresh as bitsets over the numbers' ranks, which costs less than keeping them.
"""

import numpy as np
from numpy.typing import NDArray

from cpmagic.analysis.blanks import Blanks
from cpmagic.engines.restarts.state import Pool, State
from cpmagic.support.jit import inline, leading_zeros, lean_kernel, popcount, trailing_zeros

FOUND, EXHAUSTED, CUT_OFF = range(3)
_DEAD_END, _COMPLETE, _NONE = -1, -2, -3
_NOISE = 2.0  # in the choice of numbers, on the scale of their variance


@inline
def _rank_from(pool: Pool, value: int) -> int:
    """The rank of the first number that is `value` or more."""
    if value > pool.values[-1]:
        return len(pool.values)
    rank = pool.buckets[max(0, value - pool.values[0]) >> pool.shift]
    while pool.values[rank] < value:
        rank += 1
    return int(rank)


@inline
def _bits_below(rank: int, word: int) -> int:
    width = rank - 64 * word
    return -1 if width >= 64 else (1 << max(width, 0)) - 1


@inline
def _use(blanks: Blanks, pool: Pool, state: State, blank: int, rank: int, times: int) -> None:
    """Put a number in a blank (`times` = 1) or take it out again (-1)."""
    state.ranks[blank] = rank if times > 0 else -1
    state.copies[rank] -= times
    state.left[rank >> 6] &= ~(1 << (rank & 63))
    state.left[rank >> 6] |= int(state.copies[rank] > 0) << (rank & 63)
    for i in range(blanks.firsts[blank], blanks.firsts[blank + 1]):
        state.lacks[blanks.rules[i]] -= times * pool.values[rank]
        state.counts[blanks.rules[i]] -= times


@inline
def _sum_extremes(pool: Pool, state: State, side: int) -> None:
    sums, words, taken = state.extremes, len(state.left), 0
    for i in range(words):
        word = words - 1 - i if side else i
        bits = state.left[word]
        while bits:
            bit = 63 - leading_zeros(bits) if side else trailing_zeros(bits)
            bits ^= 1 << bit
            for _ in range(state.copies[64 * word + bit]):
                if taken + 1 == sums.shape[1]:
                    return
                sums[side, taken + 1] = sums[side, taken] + pool.values[64 * word + bit]
                taken += 1


@inline
def _with_partners(pool: Pool, state: State, lack: int, word: int, bits: int) -> int:
    """Those of `bits` that make `lack` together with another number that is left."""
    kept = 0
    while bits:
        bit = trailing_zeros(bits)
        bits &= bits - 1
        wanted = lack - pool.values[64 * word + bit]
        rank = min(_rank_from(pool, wanted), len(pool.values) - 1)
        kept |= int((pool.values[rank] == wanted) & (state.copies[rank] > (rank == 64 * word + bit))) << bit
    return kept


@inline
def _allow(pool: Pool, state: State, rule: int) -> bool:
    """Work out the numbers that a rule's blanks may take; whether there are any."""
    lack, count = state.lacks[rule], state.counts[rule]
    if not state.extremes[0, count] <= lack <= state.extremes[1, count]:
        return False
    low = _rank_from(pool, lack - state.extremes[1, count - 1])
    high = _rank_from(pool, lack - state.extremes[0, count - 1] + 1)
    some = 0
    for word in range(len(state.left)):
        bits = state.left[word] & _bits_below(high, word) & ~_bits_below(low, word)
        if count == 2:
            bits = _with_partners(pool, state, lack, word, bits)
        state.allowed[rule, word] = bits
        some |= bits
    return some != 0


@inline
def _domain(blanks: Blanks, pool: Pool, state: State, blank: int, word: int) -> int:
    bits = pool.domains[blank, word] & state.left[word]
    for i in range(blanks.firsts[blank], blanks.firsts[blank + 1]):
        bits &= state.allowed[blanks.rules[i], word]
    return int(bits)


@inline
def _tightest(blanks: Blanks, pool: Pool, state: State) -> int:
    """dom/wdeg: the blank with the fewest numbers for the weight of its rules. Fills `cover` on the way."""
    best, least = _COMPLETE, np.inf
    for blank in range(len(state.ranks)):
        if state.ranks[blank] >= 0:
            continue
        size, weight = 0, 0.0
        for word in range(len(state.left)):
            bits = _domain(blanks, pool, state, blank, word)
            size += popcount(bits)
            state.cover[1, word] |= state.cover[0, word] & bits
            state.cover[0, word] |= bits
        for i in range(blanks.firsts[blank], blanks.firsts[blank + 1]):
            state.weights[blanks.rules[i]] += size == 0
            weight += state.weights[blanks.rules[i]]
        if not size:
            return _DEAD_END
        score = size / weight if size > 1 else 0.0
        if score < least:
            best, least = blank, score
    return best


@inline
def _hidden_single(blanks: Blanks, pool: Pool, state: State, depth: int) -> int:
    """When all numbers must be used: the only blank that fits some number, _DEAD_END if none does, or _NONE."""
    for word in range(len(state.left)):
        if state.left[word] & ~state.cover[0, word]:
            return _DEAD_END
    for word in range(len(state.left)):
        lonely = state.left[word] & ~state.cover[1, word]
        if lonely:
            lowest_bit = lonely & -lonely
            state.untried[depth, word] = lowest_bit
            for home in range(len(state.ranks)):
                if state.ranks[home] < 0 and _domain(blanks, pool, state, home, word) & lowest_bit:
                    return home
    return _NONE


@inline
def _choose(blanks: Blanks, pool: Pool, state: State, depth: int) -> int:
    """The blank to fill next, with its numbers in `untried[depth]`; or _DEAD_END or _COMPLETE."""
    for side in range(2):
        _sum_extremes(pool, state, side)
    for rule in range(len(state.lacks)):
        if state.counts[rule] and not _allow(pool, state, rule):
            state.weights[rule] += 1
            return _DEAD_END
    for word in range(len(state.left)):
        state.cover[0, word] = state.cover[1, word] = state.untried[depth, word] = 0
    blank = _tightest(blanks, pool, state)
    if blank < 0:
        return blank
    home = _hidden_single(blanks, pool, state, depth) if pool.uses_all else _NONE
    if home != _NONE:
        return home
    for word in range(len(state.left)):
        state.untried[depth, word] = _domain(blanks, pool, state, blank, word)
    return blank


@inline
def _moments(pool: Pool, state: State) -> tuple[float, float, float]:
    """How many different numbers are left, their mean and their variance."""
    count = total = squares = 0.0
    for word in range(len(state.left)):
        bits = state.left[word]
        while bits:
            rank = 64 * word + trailing_zeros(bits)
            bits &= bits - 1
            value = float(pool.values[rank] - pool.values[0])
            count += 1
            total += value
            squares += value * value
    return count, pool.values[0] + total / count, max(squares / count - (total / count) ** 2, 0.1)


@inline
def _draw(blanks: Blanks, pool: Pool, state: State, depth: int) -> int:
    """Take the most promising rank out of `untried[depth]`; -1 if none is left.

    A number promises more if it leaves its rules' other blanks an ordinary average, and if it is extreme:
    the closer together the last numbers lie, the likelier they are to hit the last sums.
    """
    size = 0
    for word in range(len(state.left)):
        size += popcount(state.untried[depth, word])
    if not size:
        return -1
    blank = state.path[depth]
    count, mean, variance = _moments(pool, state) if size > 1 else (1.0, 0.0, 1.0)
    pull, curve = 0.0, 1 + len(state.lacks) / count
    for i in range(blanks.firsts[blank], blanks.firsts[blank + 1]):
        rule = blanks.rules[i]
        others = max(state.counts[rule] - 1, 1)
        pull += 2 * (state.lacks[rule] - state.counts[rule] * mean) / others
        curve -= 1 / others
    best, most = -1, -np.inf
    for word in range(len(state.left)):
        bits = state.untried[depth, word]
        while bits:
            rank = 64 * word + trailing_zeros(bits)
            bits &= bits - 1
            offset = pool.values[rank] - mean
            score = offset * (pull + curve * offset) / variance + _NOISE * np.random.random()
            if score > most:
                best, most = rank, score
    state.untried[depth, best >> 6] ^= 1 << (best & 63)
    return best


@lean_kernel
def descend(
    blanks: Blanks, pool: Pool, state: State, limit: int, seed: int, flag: NDArray[np.uint8]
) -> tuple[int, int]:
    """Search from an empty filling for about `limit` nodes. Returns how it ended and the nodes used."""
    np.random.seed(seed)
    depth = 0
    for node in range(limit):
        blank = _choose(blanks, pool, state, depth)
        if blank == _COMPLETE:
            return FOUND, node
        if flag[0]:
            return CUT_OFF, node
        state.path[depth] = blank
        rank = -1 if blank == _DEAD_END else _draw(blanks, pool, state, depth)
        while rank < 0:
            if not depth:
                return EXHAUSTED, node
            depth -= 1
            blank = state.path[depth]
            _use(blanks, pool, state, blank, state.ranks[blank], -1)
            rank = _draw(blanks, pool, state, depth)
        _use(blanks, pool, state, blank, rank, 1)
        depth += 1
    return CUT_OFF, limit
