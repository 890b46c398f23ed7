"""One walk, compiled. Weights, promises and masses are all held as logarithms."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cpmagic.engines.sampling.guide import Guide
from cpmagic.engines.sampling.tables import AT_MOST, BLANK, EQUAL, Floats, Levels, Supply, Tests
from cpmagic.numbers import Ints
from cpmagic.support.jit import inline, lean_kernel

NEVER = -math.inf
_ROUNDING = 1e-7  # relative error allowed for before a node's energy counts against it
_UNLIKELY = -12.0  # added to such a node's promise. Floats may be wrong, so they never rule a node out
_FLOOR = 0.3  # added to squared radii, so that no node that may have a completion has next to no promise
_CAUTION = 2.0  # widens a pool's bell curve: too narrow a one starves some squares, too wide costs little

# The columns of `Path.sums`.
_WEIGHT, _LEAST, _TOTAL, _ENERGY, _BONUS = range(5)
SUMS = 5

# The entries of `Walk.counts`.
WORK, SQUARES, FIXED = range(3)


class Path(NamedTuple):
    """The way from the root to the current node. Row k of a table describes the node before level k."""

    grid: Ints
    left: NDArray[np.int32]
    partial: Ints  # each forced cell's sum so far
    means: Floats
    sums: Floats
    unused: Ints  # the listed numbers with a copy left
    unused_count: Ints
    children: Ints  # the numbers still to try
    children_count: Ints
    weights: Floats  # of the children
    masses: Floats  # of the newest children, before they are thinned


class Walk(NamedTuple):
    """A walk's orders and findings. Level k keeps a node for every `steps[k]` of mass.

    The step grows once the level has met more than `caps[k]` steps of mass, which bounds the work.
    """

    steps: Floats
    caps: Floats
    credit: Floats  # the part of a step that each level has gone since it last kept a node
    mass: Floats  # met at each level
    nodes: Floats  # the weight met at each level; at the last, that of the squares
    fixed: Floats  # one entry: the squares' weight, each times the rotations and reflections that leave it as it is
    counts: Ints
    square: Ints  # the last one met


@inline
def _copies_left(supply: Supply, path: Path, number: int) -> int:
    if len(path.left):
        return int(path.left[min(np.uint64(number - supply.low), np.uint64(len(path.left) - 1))])
    return _copies_left_by_search(supply.lows, supply.highs, supply.copies, path.grid, number)


@lean_kernel
def _copies_left_by_search(lows: Ints, highs: Ints, copies: Ints, grid: Ints, number: int) -> int:
    run = np.searchsorted(lows, number + 1) - 1
    if run < 0 or number > highs[run]:
        return 0
    left: int = copies[run]
    for held in grid:
        left -= held == number
    return left


@inline
def _put(supply: Supply, path: Path, cell: int, number: int) -> None:
    path.grid[cell] = number
    if len(path.left):
        path.left[number - supply.low] -= 1


@inline
def _take(supply: Supply, path: Path, cell: int) -> None:
    if len(path.left):
        path.left[path.grid[cell] - supply.low] += 1
    path.grid[cell] = BLANK


@inline
def _forced_number(levels: Levels, path: Path, level: int, f: int, number: int) -> int:
    total: int = path.partial[level, f] + levels.weights[level, f] * number
    if levels.divisors[f] == 1:
        return total
    return BLANK if total % levels.divisors[f] else int(total // levels.divisors[f])


@inline
def _lay(levels: Levels, supply: Supply, path: Path, level: int, number: int) -> int:
    """Fill a level's cells while their numbers last. Returns the first forced cell that is not filled."""
    _put(supply, path, levels.free[level], number)
    f: int = levels.ends[level]
    while f < levels.ends[level + 1]:
        forced = _forced_number(levels, path, level, f, number)
        if _copies_left(supply, path, forced) <= 0:
            break
        _put(supply, path, levels.forced[f], forced)
        f += 1
    return f


@inline
def _lift(levels: Levels, supply: Supply, path: Path, level: int, end: int) -> None:
    _take(supply, path, levels.free[level])
    for f in range(levels.ends[level], end):
        _take(supply, path, levels.forced[f])


@inline
def _entry(number: int, power: int, prime: int) -> int:
    """The number as a table sees it."""
    entry = 0 if prime else number
    while prime and number > 0 and number % prime == 0:
        entry, number = entry + 1, number // prime
    for _ in range(1, power):
        entry *= number
    return entry


@inline
def _allowed(tests: Tests, cell: int, number: int) -> bool:
    run, length = tests.allowed_ends[cell], tests.allowed_ends[cell + 1] - tests.allowed_ends[cell]
    if not length:
        return True
    while length > 1:
        half = length >> 1
        run += half if tests.allowed[run + half, 0] <= number else 0
        length -= half
    return bool(tests.allowed[run, 0] <= number <= tests.allowed[run, 1])


@inline
def _holds(relation: int, excess: int) -> bool:
    if relation == AT_MOST:
        return excess <= 0
    return excess == 0 if relation == EQUAL else excess != 0


@inline
def _passes_tests(levels: Levels, grid: Ints, level: int) -> bool:
    tests = levels.tests
    for f in range(levels.ends[level] - 1, levels.ends[level + 1]):
        cell = levels.forced[f] if f >= levels.ends[level] else levels.free[level]
        if not _allowed(tests, cell, grid[cell]):
            return False
    for index in range(tests.ends[level], tests.ends[level + 1]):
        test = tests.constraints[index]
        excess = -test.total
        for term in range(test.terms, test.terms_end):
            excess += tests.terms[term, 1] * _entry(grid[tests.terms[term, 0]], test.power, test.prime)
        if not _holds(test.relation, excess):
            return False
    return True


@inline
def _standard(guide: Guide, number: int) -> float:
    return (number - guide.centre - guide.fraction) / guide.unit


@inline
def _surprise(guide: Guide, path: Path, level: int, number: int) -> float:
    """How many standard deviations a free cell's number is from what the levels above led one to expect."""
    return float((_standard(guide, number) - path.means[level, level]) / guide.pulls[level, level])


@inline
def _add_sums(levels: Levels, supply: Supply, guide: Guide, path: Path, level: int) -> None:
    """Work out the next row of sums, but for the weight, from the cells that this level has filled."""
    total, energy, bonus = path.sums[level, _TOTAL], path.sums[level, _ENERGY], path.sums[level, _BONUS]
    for f in range(levels.ends[level] - 1, levels.ends[level + 1]):
        number = path.grid[levels.forced[f] if f >= levels.ends[level] else levels.free[level]]
        u = _standard(guide, number)
        total += u
        energy += u * u
        if guide.duplicates:  # using a common number leaves more arrangements of the rest
            bonus += math.log(_copies_left(supply, path, number) + 1)
        elif guide.slope:
            bonus -= np.logaddexp(0.0, guide.offset + guide.slope * u)
    surprise = _surprise(guide, path, level, path.grid[levels.free[level]])
    path.sums[level + 1, _LEAST] = path.sums[level, _LEAST] + surprise * surprise
    path.sums[level + 1, _TOTAL] = total
    path.sums[level + 1, _ENERGY] = energy
    path.sums[level + 1, _BONUS] = bonus


@inline
def _promise(guide: Guide, path: Path, level: int) -> float:
    """The promise of the node that this level has made, up to a factor that the whole level shares."""
    least, energy = path.sums[level + 1, _LEAST], path.sums[level + 1, _ENERGY]
    bonus: float = path.sums[level + 1, _BONUS]
    free, untied = len(guide.means) - 1 - level, guide.untied[level]
    if not free:
        return 0.0
    if not guide.on_sphere:
        tail = 2 * untied + 4  # Student's curve, since a lopsided pool has longer tails than Gauss's
        spread = _CAUTION * tail * guide.blanks[level] / untied
        return float(bonus - (tail + untied - free) / 2 * math.log1p(max(least - energy, 0.0) / spread))
    if least > guide.energy + _ROUNDING * (guide.energy + 1):
        bonus += _UNLIKELY
    total = guide.total - path.sums[level + 1, _TOTAL]
    inner = max(guide.energy - least, 0.0) + _FLOOR
    outer = max(guide.energy - energy - total * total / guide.blanks[level], 0.0) + _FLOOR
    return float(bonus + (max(free - 2, 0) * math.log(inner) - max(untied - 3, 0) * math.log(outer)) / 2)


@inline
def _list_unused(supply: Supply, path: Path, level: int) -> int:
    count = 0
    for i in range(path.unused_count[level]):
        number = path.unused[level, i]
        path.unused[level + 1, count] = path.children[level, count] = number
        count += _copies_left(supply, path, number) > 0
    path.unused_count[level + 1] = count
    return count


@inline
def _sample_unused(supply: Supply, path: Path, level: int, random: np.random.Generator) -> int:
    count, end, stride = 0, supply.ranges[level, 1], supply.strides[level]
    for first in range(supply.ranges[level, 0], end, stride):
        rank = first + int(random.random() * stride)
        run = np.searchsorted(supply.ranks, rank + 1) - 1
        number = supply.lows[run] + rank - supply.ranks[run]
        path.children[level, count] = number
        count += rank < end and _copies_left(supply, path, number) > 0
    return count


@inline
def _sift(levels: Levels, supply: Supply, path: Path, level: int, count: int) -> int:
    """Drop the children that force a spent number. Most go here, so no branch depends on which."""
    for f in range(levels.ends[level], levels.ends[level + 1]):
        kept = 0
        for i in range(count):
            number = path.children[level, i]
            path.children[level, kept] = number
            kept += _copies_left(supply, path, _forced_number(levels, path, level, f, number)) > 0
        count = kept
        if not count:
            break
    return count


@inline
def _appraise(levels: Levels, supply: Supply, guide: Guide, path: Path, level: int, count: int) -> int:
    """Keep the children that break no rule, and put their promises in `masses`."""
    kept = 0
    for i in range(count):
        number = path.children[level, i]
        end = _lay(levels, supply, path, level, number)
        if end == levels.ends[level + 1] and _passes_tests(levels, path.grid, level):
            _add_sums(levels, supply, guide, path, level)
            promise = _promise(guide, path, level)
            path.children[level, kept], path.masses[kept] = number, promise if math.isfinite(promise) else 0.0
            kept += 1
        _lift(levels, supply, path, level, end)
    return kept


@inline
def _weigh(path: Path, walk: Walk, level: int, count: int, weight: float) -> None:
    """Add the children to the level's totals, and turn `masses` from promises into numbers of steps."""
    best, total = NEVER, 0.0
    for i in range(count):
        best = max(best, path.masses[i])
    for i in range(count):
        path.masses[i] = math.exp(max(path.masses[i] - best, -30.0))
        total += path.masses[i]
    walk.nodes[level] = np.logaddexp(walk.nodes[level], weight + math.log(count))
    walk.mass[level] = np.logaddexp(walk.mass[level], weight + best + math.log(total))
    step = max(walk.steps[level], walk.mass[level] - walk.caps[level])
    scale = math.exp(min(max(weight + best - step, -30.0), 60.0))
    for i in range(count):
        path.masses[i] *= scale


@inline
def _thin(path: Path, walk: Walk, level: int, count: int, weight: float, random: np.random.Generator) -> int:
    """Keep each child with its mass as the chance, by systematic sampling along the whole level.

    Starting from a random child keeps the steps from falling in with the children's order.
    """
    first = int(random.random() * count)
    for place in range(first, first + count):
        i = place - count if place >= count else place
        if path.masses[i] < 1:
            walk.credit[level] += path.masses[i]
            if walk.credit[level] < 1:
                path.masses[i] = 0
            else:
                walk.credit[level] -= 1
    kept = 0
    for i in range(count):
        if path.masses[i]:
            path.children[level, kept] = path.children[level, i]
            path.weights[level, kept] = weight - math.log(path.masses[i]) if path.masses[i] < 1 else weight
            kept += 1
    return kept


@inline
def _descend(levels: Levels, guide: Guide, path: Path, level: int, number: int) -> None:
    for f in range(levels.ends[level + 1], len(levels.forced)):
        path.partial[level + 1, f] = path.partial[level, f] + levels.weights[level, f] * number
    surprise = _surprise(guide, path, level, number)
    for later in range(level + 1, len(levels.free)):
        path.means[level + 1, later] = path.means[level, later] + guide.pulls[level, later] * surprise


@inline
def _record(levels: Levels, path: Path, walk: Walk, weight: float) -> None:
    """Count a square and, for Burnside's lemma, the rotations and reflections that leave it as it is."""
    fixed = 0 if len(levels.dihedral) else 1
    for move in range(len(levels.dihedral)):
        same = True
        for cell in range(len(path.grid)):
            same &= path.grid[cell] == path.grid[levels.dihedral[move, cell]]
        fixed += same
    for cell in range(len(path.grid)):
        walk.square[cell] = path.grid[cell]
    walk.counts[SQUARES] += 1
    walk.counts[FIXED] += fixed
    walk.fixed[0] = np.logaddexp(walk.fixed[0], weight + math.log(fixed))


@lean_kernel
def run_walk(
    levels: Levels,
    supply: Supply,
    guide: Guide,
    path: Path,
    walk: Walk,
    random: np.random.Generator,
    flag: NDArray[np.uint8],
) -> bool:
    """Walk the tree from the root. Returns False if stopped first."""
    level, last = int(np.int64(0)), len(levels.free) - 1  # a literal 0 would compile each helper twice
    path.sums[0, _LEAST] = guide.least
    while not flag[0]:
        weight = path.sums[level, _WEIGHT]
        if len(supply.listed):
            tried = _list_unused(supply, path, level)
        else:
            tried = _sample_unused(supply, path, level, random)
            weight += math.log(supply.strides[level])
        sifted = _sift(levels, supply, path, level, tried)
        walk.counts[WORK] += (20 + tried + 15 * sifted) * (1 if len(path.left) else 6)  # a few ns each
        count = _appraise(levels, supply, guide, path, level, sifted)
        if count:
            _weigh(path, walk, level, count, weight)
            count = _thin(path, walk, level, count, weight, random)
        path.children_count[level] = count

        while True:  # find the next node to expand
            if not path.children_count[level]:
                if not level:
                    return True
                level -= 1
            else:
                path.children_count[level] -= 1
                child = path.children_count[level]
                _lay(levels, supply, path, level, path.children[level, child])
                path.sums[level + 1, _WEIGHT] = path.weights[level, child]
                if level < last:
                    break
                _record(levels, path, walk, path.weights[level, child])
            _lift(levels, supply, path, level, levels.ends[level + 1])
        _add_sums(levels, supply, guide, path, level)
        _descend(levels, guide, path, level, path.grid[levels.free[level]])
        level += 1
    return False
