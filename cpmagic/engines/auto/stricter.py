"""Methods that solve a stricter problem, whose squares are squares of the problem too, but easier to find.

Each hands its problems to `auto` again. The answer names the strategy that found it there.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import count

import numpy as np

from cpmagic.analysis.arithmetic import LATTICE_ORDER, contradiction, line_sums, narrowed, rows_add_up
from cpmagic.engines.construct.formulas import progression
from cpmagic.engines.turns import Entrant, Method, Search, in_turns
from cpmagic.kinds import survey
from cpmagic.problem import Clues, Problem
from cpmagic.result import Solution
from cpmagic.support.limits import MAX_MODEL_ORDER
from cpmagic.support.run import Run

Auto = Callable[[Problem, Run, bool], Search]  # the flag says to start with compiled code

_FEW_SUMS, _MOST_SUMS, _MOST_NUMBERS = 20, 3000, 5000
_STAGGER = 0.5  # nominal seconds between one stricter problem's start and the next one's
_PIN_BUDGET = 0.1  # nominal seconds for the first pinned puzzle; each later one gets that much more
_ARITHMETIC_COST = 1e-3


def _for_a_square(search: Search, remark: str, on_refuted: Callable[[], object] = lambda: None) -> Search:
    """Passes a square on. A proof of none says nothing yet about the problem, so the search just ends."""
    for step in search:
        if not isinstance(step, Solution):
            yield step
        elif step.square is None:
            on_refuted()
            return
        else:
            yield replace(step, method=f"{step.method or 'search'} {remark}")


def _bounded(search: Search, budget: float) -> Search:
    """Gives up once the search has cost more than `budget`."""
    for step in search:
        yield step
        if not isinstance(step, Solution):
            budget -= step
        if budget < 0:
            return


def _conditions_need_sum(problem: Problem) -> bool:
    differences = (comparison.difference for each in problem.conditions for comparison in each.comparisons)
    return problem.line_sum() is None and any(difference.line for difference in differences)


def _line_sum_refusal(problem: Problem) -> str | None:
    if problem.line_sum() is not None or not rows_add_up(problem):
        return "there is no line sum to choose"
    if problem.order > LATTICE_ORDER or problem.numbers.different > _MOST_NUMBERS:
        return "there are too many line sums"
    return None


def _promise(case: Problem) -> tuple[int, int, float]:
    """More usable numbers make more squares. So do more pairs round the average cell, and a middling sum."""
    values, average = case.numbers.values(), int(case.line_sum() or 0) / case.order
    return len(values), int(np.isin(round(2 * average) - values, values).sum()), -abs(average - values.mean())


def _by_line_sum(auto: Auto, problem: Problem, run: Run) -> Search:
    """Each line sum is a case, with fewer numbers to choose from. If all are refuted, so is the problem."""
    sums, cases, refuted = line_sums(problem), [], list[int]()
    length = (sums.stop - sums.start) // sums.step
    middle = (narrowed(problem, line_sum) for line_sum in sums[length // 2 :][:_FEW_SUMS])
    no_simpler = all(case and case.numbers == problem.numbers for case in middle)
    if length > _FEW_SUMS and no_simpler and not _conditions_need_sum(problem):
        return  # so many cases, none of them simpler than the problem, would only share out its time
    stride = 1 + length // _MOST_SUMS
    for line_sum in sums[::stride]:
        if case := narrowed(problem, line_sum):
            cases.append(case)
        yield _ARITHMETIC_COST

    def entrant(rank: int, case: Problem) -> Entrant:
        def search(_problem: Problem, run: Run) -> Search:
            return _for_a_square(
                auto(case, run, True), "with the line sum chosen", partial(refuted.append, rank)
            )

        return Entrant(Method("", "", lambda _: None, search), delay=rank * _STAGGER)

    ranked = sorted(cases, key=_promise, reverse=True)
    yield from in_turns([entrant(*each) for each in enumerate(ranked)], problem, run)
    if stride == 1 and len(refuted) == len(cases):
        yield Solution("impossible", strategy="auto", method="cases of the line sum")


def _shifted_refusal(problem: Problem) -> str | None:
    if problem.kinds != ("pandiagonal",) or problem.needs or problem.sums:
        return "only a pandiagonal square can be shifted, and has rules to spare"
    if problem.order % 4 == 2 or len(problem.givens) > problem.order or not progression(problem):
        return "it needs few clues, evenly spaced numbers, and an order that has ultramagic squares"
    return None


def _shifted(auto: Auto, problem: Problem, run: Run) -> Search:
    """Shift the clues round the torus, find an ultramagic square that has them, and shift it back."""
    n, clues, random = problem.order, problem.givens, np.random.default_rng(run.seed)
    numbers = progression(problem)
    assert numbers
    pool = numbers.first + numbers.step * np.arange(problem.size)
    for attempt, shift in enumerate(random.permutation(problem.size).tolist(), 1):
        moved = np.roll(np.arange(problem.size).reshape(n, n), divmod(shift, n), (0, 1)).ravel()
        case = Problem(n, ["ultramagic"], Clues(n, moved[clues.cells], clues.numbers), pool)
        yield _ARITHMETIC_COST
        if contradiction(case):
            continue
        search = _for_a_square(auto(case, run, True), "as ultramagic, shifted")
        for step in _bounded(search, attempt * _STAGGER):
            if isinstance(step, Solution) and step.square is not None:
                step = replace(step, square=step.square.ravel()[moved].reshape(n, n))
            yield step


def _pinned_refusal(problem: Problem) -> str | None:
    if problem.needs != {"conditions"} or not survey(problem.order, problem.kinds).plain:
        return "it needs conditions, on a square of plain sums"
    if 2 * len(problem.allowed) > problem.size:
        return "the conditions speak of most of the grid"
    if _conditions_need_sum(problem):
        return "it needs the line sum that the conditions speak of"
    return f"its model stops at order {MAX_MODEL_ORDER}" if problem.order > MAX_MODEL_ORDER else None


def _pinned(auto: Auto, problem: Problem, run: Run) -> Search:
    """Give the cells that conditions speak of numbers that meet them. What is left is a puzzle with clues."""
    from cpmagic.engines.cpsat.driver import Caller
    from cpmagic.engines.cpsat.relaxed import pinning

    plain = problem.replace(where=(), unknowns={}, numbers=problem.numbers, repeats=problem.repeats)
    caller = Caller(run)
    for attempt in count(1):
        pins, cells = pinning(problem, caller, run.seed + attempt)
        if pins.status == "impossible":
            yield replace(pins, strategy="cpsat", method="the conditions alone")
        yield caller.take_cost() + _ARITHMETIC_COST
        if pins.square is None:
            continue
        clues = Clues(problem.order, cells, pins.square.ravel()[cells])
        case = plain.replace(givens=clues)
        if not contradiction(case):
            search = auto(narrowed(case) or case, run, False)
            yield from _bounded(_for_a_square(search, "with the conditions met first"), attempt * _PIN_BUDGET)


def by_line_sum(auto: Auto) -> Method:
    return Method("", "", _line_sum_refusal, partial(_by_line_sum, auto))


def shifted(auto: Auto) -> Method:
    return Method("", "", _shifted_refusal, partial(_shifted, auto))


def pinned(auto: Auto) -> Method:
    return Method("", "", _pinned_refusal, partial(_pinned, auto))
