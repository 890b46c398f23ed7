"""Solving over endless numbers, by searching ever wider windows of them."""

import logging
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import count

import numpy as np

from cpmagic.analysis.forcing import Forcing, forcing
from cpmagic.analysis.windows import Windows, own_windows, window_of_all
from cpmagic.engines import AUTO, parse_strategy
from cpmagic.numbers.sets import common_scale
from cpmagic.problem import Problem
from cpmagic.result import Solution, Square
from cpmagic.search.choice import ARITHMETIC
from cpmagic.search.deciding import Report, by_elimination, decide_finite, rest_for_solver
from cpmagic.support.errors import LimitError
from cpmagic.support.run import Run

log = logging.getLogger("cpmagic")

_CELLS_A_SECOND = 25  # a window's time limit is its patience times a second for so many cells, or one second
_EFFORT = 0.1  # or, where CP-SAT counts its own work, its patience times this much deterministic time
_MORE_PATIENCE = 4  # the factor for each further try
_TRIAL_PATIENCE = 0.25  # for each window in the search for smaller numbers
_FEW_BLANKS = 36  # with more, that search costs more than it gives
_FREE_WITH_GAPS, _FREE_WITHOUT = 4, 50  # free blanks, up to which CP-SAT on them alone is quickest
_MOST_DOUBTS = 6  # windows in a row left undecided, after which wider ones are no easier


def _preferences(plain: Windows) -> Iterator[Windows]:
    """For `any`, the nicest first. Different numbers count for more than positive ones, while they can be had."""
    facts, known = forcing(plain.problem), plain.known
    choices = [(False, True), (False, False), (True, True), (True, False)]  # repeats, and only positive
    if not plain.problem.repeats:
        choices = choices[:2]
    elif facts and facts.twins and facts.twins[0] not in known.cells:  # two open blanks are equal
        choices = choices[2:]
    elif len(np.unique(known.numbers)) < len(known):
        choices.sort(key=lambda choice: not choice[1])
    # Once whole numbers are lost, finer fractions are a small price for either.
    scales = [1] if plain.scale == 1 else [plain.scale, _finer(plain).scale, _finer(_finer(plain)).scale]
    for repeats, positive in choices:
        for scale in scales:
            yield Windows(plain.problem, scale, Fraction(1, scale) if positive else None, repeats)


def _finer(windows: Windows) -> Windows:
    """With the fractions that the equations and conditions can call for, and at least halves."""
    facts = forcing(windows.problem)
    forms = [*facts.forms.values(), *facts.slacks()] if facts else []
    needed = common_scale(
        [windows.scale, *(factor.denominator for form in forms for factor in form.values())]
    )
    return replace(windows, scale=common_scale([max(needed, 2 * windows.scale)]))


def _widths(windows: Windows) -> Iterator[int]:
    """From one number a cell. They grow ever faster, since the clues may be of any size."""
    width = windows.problem.size
    for attempt in count():
        yield width
        width *= 2 ** (1 + attempt // 3)


@dataclass
class _Search:
    run: Run
    strategy: str
    so_far: Report | None
    doubts: int = 0  # the windows that ran out of time, and that no wider one has settled since

    def at(self, windows: Windows, width: int, patience: float) -> Solution:
        window = windows.between(*windows.span(width))
        if window is None:
            return Solution("impossible", strategy=ARITHMETIC, reason="that leaves too few numbers")
        if patience <= 1 and (rest := self.rest_of(windows, window)):
            from cpmagic.engines.cpsat.eliminated import complete

            answer, out_of_time = complete(rest, self.run, effort=patience * _EFFORT), True
            if answer.square is not None:
                answer = replace(answer, square=window.unscaled(answer.square))
        else:
            with self.run.limited(patience * max(1, window.size / _CELLS_A_SECOND)) as turn:
                answer = decide_finite(window, turn, self.strategy, self.so_far)
            out_of_time = not turn.remaining
        if answer.status == "impossible":
            self.doubts = 0
        elif answer.status == "stopped" and out_of_time:
            self.doubts += 1
        return answer

    def rest_of(self, windows: Windows, window: Problem) -> Forcing | None:
        """What elimination leaves. It is the best first try if the numbers have no gaps, or few blanks are free."""
        if parse_strategy(self.strategy)[0] != AUTO or window.uses_all:
            return None
        has_gaps = len(window.numbers.lows) > len(windows.known) + 1
        rest = rest_for_solver(window.scaled())
        return rest if rest and len(rest.free) <= (_FREE_WITH_GAPS if has_gaps else _FREE_WITHOUT) else None

    def widening(self, windows: Windows, patience: float, last_patience: float) -> Solution:
        """A square, or a proof of none in the last window, which has a patience of its own."""
        answer, failed, self.doubts = Solution("stopped"), 0, 0
        for width in _widths(windows):
            last = windows.is_last(width)
            try:
                answer = self.at(windows, width, last_patience if last else patience)
            except LimitError:
                if not failed:
                    raise
                low, high = (windows.problem.spell(end) for end in windows.span(failed))
                reason = f"none was found with blanks from {low} to {high}, and more is past the limits"
                return Solution("stopped", strategy=answer.strategy, reason=reason)
            if answer.square is not None:
                return self.narrowed(windows, failed, width, answer)
            if last:
                return _for_all_numbers(windows, answer)
            if self.run.stopped or self.doubts == _MOST_DOUBTS:
                break
            failed = width
        return Solution("stopped", strategy=answer.strategy)

    def narrowed(self, windows: Windows, failed: int, width: int, answer: Solution) -> Solution:
        """The square of the narrowest window that has one, to within an eighth, by bisection."""
        if not failed or windows.problem.size - len(windows.known) > _FEW_BLANKS:
            return answer
        while width - failed > 1 + width // 8:
            middle = max(failed + 1, math.isqrt(failed * width))
            trial = self.at(windows, middle, _TRIAL_PATIENCE)
            if trial.status == "stopped":
                break
            if trial.square is None:
                failed = middle
            else:
                width, answer = middle, trial
        return answer

    def stepped(self, windows: Windows) -> Solution:
        """Over numbers that have a least one. Windows that ran out of time are tried again with more."""
        patience = 1
        while True:
            answer = self.widening(windows, patience, math.inf)
            if answer.status != "stopped" or not self.doubts or self.run.stopped:
                return answer
            patience *= _MORE_PATIENCE

    def nicest(self, plain: Windows) -> Solution:
        """Over `any`, which turns to fractions only when whole numbers have no square."""
        patience = _MORE_PATIENCE
        while True:
            in_doubt = False
            for windows in _preferences(plain):
                answer = self.widening(windows, 1, 1)
                if answer.square is None and self.doubts:
                    answer = self.widening(windows, patience, patience)
                if answer.square is not None:
                    if in_doubt:
                        log.info("The search for nicer numbers was cut short, so a square of them may exist.")
                    return answer
                if self.run.stopped:
                    return Solution("stopped", strategy=answer.strategy)
                in_doubt |= self.doubts > 0
            if window := window_of_all(plain.problem):  # finer fractions would be tried for ever
                return decide_finite(window, self.run, self.strategy, self.so_far)
            if in_doubt:
                patience *= _MORE_PATIENCE
            else:
                plain = _finer(plain)


def _for_all_numbers(windows: Windows, answer: Solution) -> Solution:
    """The answer for the last window, with the ceiling that makes it hold for the problem."""
    if answer.status != "impossible":
        return answer
    assert windows.top is not None and windows.least is not None
    spell = windows.problem.spell
    if windows.top < windows.least:
        return replace(answer, reason=f"the rules leave some blank less than {spell(windows.least)}")
    top = spell(Fraction(math.floor(windows.top * windows.scale), windows.scale))
    cause = answer.reason or "a complete search up to there found no square"
    return replace(answer, reason=f"no blank can be above {top}, and {cause}")


def decide(problem: Problem, run: Run, strategy: str = AUTO, so_far: Report | None = None) -> Solution:
    """One square of any problem, not yet verified, or a proof of none. Over endless numbers it may never end."""
    if not problem.endless:
        return decide_finite(problem, run, strategy, so_far)
    forced = by_elimination(problem)
    if forced and (forced.square is None or parse_strategy(strategy)[0] == AUTO):
        return forced
    search = _Search(run, strategy, so_far)
    windows = own_windows(problem)
    if problem.numbers.is_any:
        return search.nicest(windows)
    if problem.multiplicative and problem.repeats and not problem.where:  # what `any` means for products
        different = search.widening(replace(windows, repeats=False), 1, 1)
        if different.square is not None:
            return different
    return search.stepped(windows)


def given_up(square: Square) -> tuple[str, ...]:
    """Which of the preferences for `any` this square does not meet."""
    numbers = np.sort(square, axis=None)
    lost = {
        "whole": square.dtype == object and any(number.denominator > 1 for number in numbers),
        "different": (numbers[1:] == numbers[:-1]).any(),
        "positive": numbers[0] <= 0,
    }
    return tuple(word for word, is_lost in lost.items() if is_lost)
