"""Reasons for which a problem has no square, and that take no search to see."""

from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cpmagic.analysis.equations import eliminate, matrix
from cpmagic.kinds import Rules, implied_kinds
from cpmagic.numbers import Ints, Numbers
from cpmagic.problem import Problem, place

_ELIMINATION_ORDER = 12
_MOST_CELLS = 100_000  # in the lines that are weighed together


class Clash(NamedTuple):
    """Clues, by cell, that cannot stand together."""

    reason: str
    cells: tuple[int, ...]


class _Tally(NamedTuple):
    """For each rule of a block, what its clues add to and how many blanks it has."""

    rules: Rules
    target: int
    totals: Ints
    blanks: Ints


def contradiction(problem: Problem) -> str | None:
    """Why there is no square, if arithmetic shows it."""
    clash = clashing_clues(problem)
    return contradiction_without_clues(problem) or (clash.reason if clash else None)


@lru_cache(maxsize=8)
def contradiction_without_clues(problem: Problem) -> str | None:
    tests = (_totals, _residues, _scarce_parity, _shares, _equal_cells)
    return next(filter(None, (test(problem) for test in tests)), None)


def _totals(problem: Problem) -> str | None:
    """The rows together hold every cell."""
    n, numbers, line_sum = problem.order, problem.numbers, problem.line_sum()
    for power in problem.powers:
        implied = problem.implied_sum(power)
        if implied is not None:
            subject = (
                f"{problem.size} numbers {'whose squares' if power > 1 else 'that'} add to {implied * n}"
            )
            if problem.line_sum(power) != implied:
                return f"{subject} cannot make {n} rows of {line_sum}, which need {n * (problem.sum or 0)}"
            if implied.denominator > 1:
                return f"{subject} cannot make {n} rows with the same sum: {n} does not divide {implied * n}"
    if line_sum is None or problem.uses_all:
        return None
    least, most = n * n * numbers.low, n * n * numbers.high
    if not problem.repeats:
        ranks = np.arange(min(problem.size, numbers.different))
        ends = numbers.nth(ranks), numbers.nth(numbers.different - 1 - ranks)
        least, most = (int(np.repeat(v, numbers.copies_of(v))[: problem.size].sum()) for v in ends)
    if not least <= n * line_sum <= most:
        return f"{n} rows of {line_sum} need a total of {n * line_sum}, but the cells can add to only {least}..{most}"
    return None


def _residues(problem: Problem) -> str | None:
    """Numbers a common step apart, and the parity theorem for orders 2, 6, 10, ..."""
    n, numbers, line_sum = problem.order, problem.numbers, problem.line_sum()
    if line_sum is None or numbers.different == 1:
        return None
    step = 1 if (numbers.highs > numbers.lows).any() else int(np.gcd.reduce(np.diff(numbers.lows)))
    steps = (line_sum - n * numbers.low) / step
    if steps.denominator > 1:
        return f"every number is {numbers.low % step} more than a multiple of {step}, so no {n} add to {line_sum}"
    halving = {"pandiagonal", "associative"}
    if "semi-magic" not in problem.kinds:
        halving.add("compact")  # with the main diagonals, its blocks make the broken ones add up too
    for kind in problem.kinds:
        if implied_kinds(kind) & halving and n % 4 == 2 and steps % 2:
            return (
                f"by parity, no square of order {n} with line sum {line_sum} is {kind}: "
                "the rules would make a quarter of the cells add to a total that they cannot have"
            )
    return None


def _scarce_parity(problem: Problem) -> str | None:
    """With fewer even numbers than rows, as among primes, some row is all odd; and the other way round."""
    n, numbers, line_sum = problem.order, problem.numbers, problem.line_sum()
    if line_sum is None or problem.repeats:
        return None
    for scarce, name in enumerate(("even", "odd")):
        in_each_run = (numbers.highs - scarce) // 2 - (numbers.lows - 1 - scarce) // 2
        supply = int(np.minimum(in_each_run, n) @ numbers.copies)
        if supply < n and (line_sum - n * (1 - scarce)) % 2:
            return (
                f"each of the {n} rows needs an {name} number to add to {line_sum}, "
                f"but the numbers include only {supply}"
            )
    return None


def _shares(problem: Problem) -> str | None:
    line_sum = problem.line_sum()
    if line_sum is None or not (problem.kinds or problem.sums):
        return None
    for rules in problem.rules():
        target, width = rules.share * line_sum + rules.total, rules.cells.shape[1]
        if rules.power == 1 and (target.denominator > 1 or not _within(problem, target, width)):
            return f"{rules.name(0, problem.order)} would have to add to {target}, which these numbers cannot"
    return None


def _within(problem: Problem, total: Fraction, cells: int) -> bool:
    return cells * problem.numbers.low <= total <= cells * problem.numbers.high


def _equal_cells(problem: Problem) -> str | None:
    """Rules so tight that they contradict each other, or make two cells equal."""
    n = problem.order
    if problem.distinct and n > 1 and n % 2 and "compact" in problem.kinds:
        return "at an odd order the 2 × 2 blocks make all cells equal, but the numbers must differ"
    if n > _ELIMINATION_ORDER or not (problem.kinds or problem.sums or n == 2):
        return None
    width = problem.size + 2
    solved = eliminate(matrix(problem), range(width))
    if width - 1 in solved:
        return "the required sums contradict each other"
    if not problem.distinct:
        return None
    seen: dict[tuple[int, ...], int] = {}
    for cell in range(problem.size):
        # The cell as a combination of the free columns: its divisor, then the weights.
        if row := solved.get(cell):
            form = (row[cell], *(0 if column == cell else -weight for column, weight in enumerate(row)))
        else:
            form = (1, *(int(column == cell) for column in range(width)))
        twin = seen.setdefault(form, cell)
        if twin != cell:
            return f"the sums make {place(twin, n)} equal to {place(cell, n)}, but the numbers must differ"
    return None


@lru_cache(maxsize=8)
def clashing_clues(problem: Problem) -> Clash | None:
    """A number given too often, or rules whose clues leave their blanks no way to reach the sums."""
    if not problem.givens:
        return None
    if clash := _overused(problem):
        return clash
    given, lines = np.zeros(problem.size, bool), []
    given[problem.givens.cells] = True
    for tally in _tallies(problem, given):
        if clash := _out_of_reach(problem, tally):
            return clash
        if tally.rules.cells.shape[1] == problem.order:
            lines.append(tally)
    if problem.repeats or not lines or given.all():
        return None
    return _out_of_joint_reach(problem, lines, given)


def _overused(problem: Problem) -> Clash | None:
    clues = problem.givens
    values, uses = np.unique(clues.numbers, return_counts=True)
    allowed = problem.numbers.copies_of(values)
    for i in [] if problem.repeats else np.flatnonzero(uses > allowed):
        cells = tuple(clues.cells[clues.numbers == values[i]][: allowed[i] + 1].tolist())
        places = " and at ".join(place(cell, problem.order) for cell in cells[:6])
        often = "twice" if allowed[i] == 1 else f"more than {allowed[i]} times"
        return Clash(f"{values[i]} is given {often}: at {places}", cells)
    return None


def _tallies(problem: Problem, given: NDArray[np.bool_]) -> Iterator[_Tally]:
    """The plain sums whose targets are known."""
    clues, line_sum = problem.givens, problem.line_sum()
    for rules in problem.rules():
        if rules.power > 1 or (line_sum is None and rules.share):
            continue
        target = rules.share * (line_sum or 0) + rules.total
        if target.denominator > 1 or not _within(problem, target, rules.cells.shape[1]):
            continue
        which, where = np.nonzero(given[rules.cells])
        totals = np.zeros(len(rules.cells), np.int64)
        np.add.at(totals, which, clues.numbers[np.searchsorted(clues.cells, rules.cells[which, where])])
        blanks = rules.cells.shape[1] - np.bincount(which, minlength=len(totals))
        yield _Tally(rules, int(target), totals, blanks)


def _out_of_reach(problem: Problem, tally: _Tally) -> Clash | None:
    (rules, target, totals, blanks), numbers = tally, problem.numbers
    spread = blanks * (blanks - 1) // 2 * (problem.distinct and problem.order > 1)
    least, most = blanks * numbers.low + spread, blanks * numbers.high - spread
    for i in np.flatnonzero((target - totals < least) | (target - totals > most)):
        rest = f"and the rest of it cannot make up {target}" if blanks[i] else f"not {target}"
        cells = tuple(rules.cells[i, np.isin(rules.cells[i], problem.givens.cells)].tolist())
        return Clash(f"the clues in {rules.name(int(i), problem.order)} add to {totals[i]}, {rest}", cells)
    return None


def _extreme_spares(problem: Problem, count: int) -> dict[int, Ints]:
    """Up to `count` of the numbers that the clues leave: for 1 the largest, for -1 the smallest."""
    lows, highs, copies = problem.spare_runs()
    spare, extremes = Numbers(lows, highs), {}
    ranks = np.arange(min(count, spare.different))
    for sign, values in ((1, spare.nth(spare.different - 1 - ranks)), (-1, spare.nth(ranks))):
        ends = np.minimum(np.cumsum(copies[np.searchsorted(highs, values)]), count)
        extremes[sign] = np.repeat(values, np.diff(ends, prepend=0))
    return extremes


def _out_of_joint_reach(problem: Problem, tallies: list[_Tally], given: NDArray[np.bool_]) -> Clash | None:
    """The k lines that need most for each blank cannot all have the largest numbers; nor the fullest the least.

    A blank counts once for each of the lines that it lies in. So the lines get most when the largest
    number goes to the blank that lies in most of them, the next largest to the next, and so on.
    """
    n, clues = problem.order, problem.givens
    lines = [(tally.rules, i) for tally in tallies for i in range(len(tally.totals))]
    needs = np.concatenate([tally.target - tally.totals for tally in tallies])
    blanks = np.concatenate([tally.blanks for tally in tallies])
    unfinished, most_lines = np.flatnonzero(blanks), min(len(lines), _MOST_CELLS // n)
    for sign, spare in _extreme_spares(problem, most_lines * n).items():
        ranking = unfinished[np.argsort(-sign * needs[unfinished] / blanks[unfinished])][:most_lines]
        best = np.cumsum(np.r_[0, spare])  # what that many blanks can add to
        crossings, layers = np.zeros(problem.size, np.int32), np.zeros(most_lines, np.int64)
        chosen, need = [], 0
        for line in ranking.tolist():
            rules, i = lines[line]
            chosen.append(rules.cells[i])
            cells = chosen[-1][~given[chosen[-1]]]
            layers += np.bincount(crossings[cells], minlength=most_lines)  # [d]: blanks in more than d lines
            crossings[cells] += 1
            need, reach = need + int(needs[line]), sum(best[layers[layers > 0]].tolist())
            if sign * need > sign * reach:
                names = [rules.name(i, n) for rules, i in (lines[k] for k in sorted(ranking[: len(chosen)]))]
                listed = (
                    ", ".join(names) if len(names) <= 8 else f"{names[0]} and {len(names) - 1} more lines"
                )
                # Clues elsewhere have a part in it if they hold numbers that these blanks could have used.
                guilty = np.isin(clues.cells, chosen) | (sign * clues.numbers >= sign * spare[layers[0] - 1])
                return Clash(
                    f"the blanks of {listed} need a total of {need}, but the "
                    f"{'largest' if sign > 0 else 'smallest'} numbers left give them {reach}",
                    tuple(clues.cells[guilty].tolist()),
                )
    return None
