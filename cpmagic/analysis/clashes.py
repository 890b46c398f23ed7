"""Clues that cannot stand together, by the sums of single lines or of a few lines at once."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from cpmagic.analysis.blanks import Mask, clue_grid, clue_totals, target_of
from cpmagic.analysis.supply import can_make
from cpmagic.kinds import Rules
from cpmagic.numbers import Ints, Numbers
from cpmagic.problem import Problem, place

_MOST_CELLS = 100_000  # in the lines that are weighed together
_FEW_BLANKS, _FEW_SPARES = (
    3,
    200,
)  # up to both, a line's blanks are tried with every choice of the numbers left


class Clash(NamedTuple):
    """Clues, by cell, that cannot stand together. The likeliest culprits come first."""

    reason: str
    cells: tuple[int, ...]


class _Tally(NamedTuple):
    """For each rule of a block, what its clues add to and how many blanks it has."""

    rules: Rules
    target: int
    totals: Ints
    blanks: Ints


@lru_cache(maxsize=8)
def clashing_clues(problem: Problem) -> Clash | None:
    """A number given too often, or rules whose clues leave their blanks no way to reach the sums."""
    if not problem.givens:
        return None
    if clash := _overused(problem):
        return clash
    grid, is_open = clue_grid(problem)
    tallies = list(_tallies(problem, grid, is_open))
    for tally in tallies:
        if clash := _out_of_reach(problem, tally, is_open):
            return clash
    lines = [tally for tally in tallies if tally.rules.cells.shape[1] == problem.order]
    if problem.repeats or not lines or not is_open.any():
        return None
    return _unfillable(problem, lines, is_open) or _out_of_joint_reach(problem, lines, is_open)


def _overused(problem: Problem) -> Clash | None:
    clues = problem.givens
    values, uses = np.unique(clues.numbers, return_counts=True)
    overused = values[uses > problem.numbers.copies_of(values)]
    if problem.repeats or not len(overused):
        return None
    copies = int(problem.numbers.copies_of(overused)[0])
    cells = tuple(clues.cells[clues.numbers == overused[0]][: copies + 1].tolist())
    places = " and at ".join(place(cell, problem.order) for cell in cells[:6])
    often = "twice" if copies == 1 else f"more than {copies} times"
    return Clash(f"{overused[0]} is given {often}: at {places}", cells)


def _tallies(problem: Problem, grid: Ints, is_open: Mask) -> Iterator[_Tally]:
    """The plain sums whose targets are known, but for those that count a cell twice."""
    line_sum = problem.line_sum()
    for rules in problem.rules():
        if rules.power != 1 or not rules.plain or (line_sum is None and rules.share):
            continue
        if rules.cells.size <= _MOST_CELLS and not np.diff(np.sort(rules.cells)).all():
            continue
        if (target := target_of(rules, line_sum or 0)) is not None:
            yield _Tally(rules, target, *clue_totals(rules, grid, is_open))


def _out_of_reach(problem: Problem, tally: _Tally, is_open: Mask) -> Clash | None:
    (rules, target, totals, blanks), numbers = tally, problem.numbers
    spread = blanks * (blanks - 1) // 2 if problem.distinct else 0
    least, most = blanks * numbers.low + spread, blanks * numbers.high - spread
    failing = np.flatnonzero((target - totals < least) | (target - totals > most))
    if not len(failing):
        return None
    i = int(failing[0])
    rest = f"and the rest of it cannot make up {target}" if blanks[i] else f"not {target}"
    cells = tuple(rules.cells[i, ~is_open[rules.cells[i]]].tolist())
    return Clash(f"the clues in {rules.name(i, problem.order)} add to {totals[i]}, {rest}", cells)


def _unfillable(problem: Problem, lines: list[_Tally], is_open: Mask) -> Clash | None:
    """A line whose last few blanks no choice of the numbers left can fill."""
    short = [
        (int(line.blanks[i]), line, i) for line in lines for i in np.flatnonzero(line.blanks <= _FEW_BLANKS)
    ]
    clues = problem.givens
    if not short or problem.numbers.size - len(clues) > _FEW_SPARES:
        return None
    lows, highs, copies = problem.spare_runs()
    spare = Numbers(lows.repeat(copies), highs.repeat(copies)).multiset()
    for count, (rules, target, totals, _), i in sorted(short, key=lambda item: item[0]):
        lack, name = target - int(totals[i]), rules.name(int(i), problem.order)
        if can_make(lack, count, spare):
            continue
        own = rules.cells[i, ~is_open[rules.cells[i]]]
        others = ~np.isin(clues.cells, own)
        if count == 1:
            reason = f"the blank in {name} would have to be {lack}, which is not among the numbers left"
            others &= clues.numbers == lack
        else:
            reason = f"the {count} blanks in {name} need a total of {lack}, which no {count} of the numbers left make"
            others &= clues.numbers <= lack - (count - 1) * problem.numbers.low
        return Clash(reason, (*own.tolist(), *clues.cells[others].tolist()))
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


def _out_of_joint_reach(problem: Problem, tallies: list[_Tally], is_open: Mask) -> Clash | None:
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
            cells = chosen[-1][is_open[chosen[-1]]]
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
