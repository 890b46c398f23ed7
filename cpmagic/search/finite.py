"""The edge at which fractions and endless numbers end, so that no engine meets either."""

from collections.abc import Mapping
from fractions import Fraction
from itertools import count

from cpmagic.analysis.bounds import ceiling
from cpmagic.analysis.forcing import Forcing, forcing
from cpmagic.analysis.simplex import ONE
from cpmagic.numbers import Number, Numbers
from cpmagic.numbers.sets import Endless, common_scale
from cpmagic.problem import Problem
from cpmagic.result import Square
from cpmagic.search.windows import Windows, decide, own_windows
from cpmagic.support.errors import InputError
from cpmagic.support.run import Run

_WITNESS_SECONDS = 5.0  # to find the one square from which infinitely many follow


def finite(problem: Problem) -> Problem:
    """`bounded(problem)` in whole numbers."""
    return bounded(problem).scaled()


def bounded(problem: Problem) -> Problem:
    """The problem over a finite set of its numbers, with the same squares.

    If there is no such set, the error says whether the squares are known to be infinitely many.
    """
    if window := window_of_all(problem):
        return window
    witness = None
    if not free_over_rationals(problem):
        answer = decide(problem, Run(workers=1, time_limit=_WITNESS_SECONDS))
        witness = answer.square
    advice = "give `numbers` an end, as in 1..100"
    if free_over_rationals(problem) or (witness is not None and begets_infinitely_many(problem, witness)):
        raise InputError(f"there are infinitely many squares ({problem}); {advice}")
    raise InputError(
        f"nothing bounds the numbers, and it is not known whether there are infinitely many squares ({problem}); "
        + advice
    )


def window_of_all(problem: Problem) -> Problem | None:
    """As `bounded`, but None where the rules do not show a bound."""
    if not problem.endless:
        return problem
    windows, facts = own_windows(problem), forcing(problem)
    if facts and (facts.reason or not facts.free):
        return _enough(windows, windows.least or 1, (windows.least or 1) - 1)
    if windows.least is not None:
        return None if windows.top is None else _enough(windows, windows.least, windows.top)
    if facts and all(cell in problem.allowed for cell in facts.free):
        return _from_limited_cells(facts, windows)
    return None


def _enough(windows: Windows, low: Number, high: Number) -> Problem:
    """The window of a range, widened until the numbers can fill the grid. That adds no square."""
    for doublings in count():
        if window := windows.between(low, high):
            break
        high = max(low, high) + 2**doublings
    assert window
    return window


def _from_limited_cells(facts: Forcing, windows: Windows) -> Problem:
    """For `any`, where each free blank is among finitely many numbers, and the other blanks follow."""
    problem, sets = facts.problem, {cell: facts.problem.allowed[cell] for cell in facts.free}
    ends: dict[int, list[Fraction]] = {ONE: [Fraction(1)]}
    for cell, numbers in sets.items():
        if numbers is None:
            return _enough(windows, 1, 0)
        ends[cell] = [Fraction(end, numbers.scale) for end in (numbers.low, numbers.high)]
    forms = [form for cell, form in facts.forms.items() if cell not in facts.forced]
    terms = [[[factor * end for end in ends[cell]] for cell, factor in form.items()] for form in forms]
    low, high = min(sum(map(min, each)) for each in terms), max(sum(map(max, each)) for each in terms)
    denominators = common_scale(factor.denominator for form in forms for factor in form.values())
    return _enough(Windows(problem, windows.scale * denominators, None, problem.repeats), low, high)


def free_over_rationals(problem: Problem) -> bool:
    """Whether a blank can move through an interval.

    Elimination has found no rule that always fails, and each `!=` and each pair of equal cells then rules
    out only a hyperplane.
    """
    facts = forcing(problem)
    plain = problem.numbers.is_any and problem.powers == (1,) and not any(problem.memberships())
    return bool(plain and facts and facts.free and not facts.reason)


def begets_infinitely_many(problem: Problem, square: Square) -> bool:
    """Whether this square proves that there are infinitely many."""
    values = dict(enumerate(square.ravel().tolist()))
    if not (
        problem.repeats or problem.distinct
    ):  # a number that is listed twice has larger ones that are not
        return False
    if _scales(problem) and any(values.values()):
        if problem.numbers.is_any or all(v >= 0 and _goes_on(problem.numbers, v) for v in values.values()):
            return True
        if _has_long_progressions(problem.numbers) and _shifts(problem):
            return True
    if problem.powers != (1,):
        return False
    if problem.numbers.is_any:
        limited = {cell for condition, _ in problem.memberships() for cell in condition.cells}
        clues = dict(problem.givens) | {divmod(cell, problem.order): values[cell] for cell in limited}
        comparisons = [condition.text for condition in problem.conditions if condition.numbers is None]
        return free_over_rationals(problem.replace(givens=clues, where=comparisons))
    assert problem.numbers.least is not None
    ray = ceiling(problem, problem.numbers.least).ray
    return bool(ray and _can_follow(problem, values, ray))


def _can_follow(problem: Problem, values: Mapping[int, Number], ray: Mapping[int, Fraction]) -> bool:
    """Whether each cell that grows along the ray meets its numbers again and again."""
    growing = {cell for cell, rate in ray.items() if rate}
    sets = [(growing, problem.numbers)]
    sets += [(growing.intersection(condition.cells), numbers) for condition, numbers in problem.memberships()]
    return all(_goes_on(numbers, values[cell]) for cells, numbers in sets for cell in cells)


def _goes_on(numbers: Numbers, value: Number) -> bool:
    """Whether the number lies in a range that continues for ever by even steps."""
    ranges = numbers.ranges if isinstance(numbers, Endless) else ()
    stepped = [part for part in ranges if part.high is None and not part.family]
    return numbers.is_any or any(
        value >= part.low and (value - part.low) % part.step == 0 for part in stepped
    )


def _has_long_progressions(numbers: Numbers) -> bool:
    """Whether the numbers hold arithmetic progressions of every length. Green and Tao proved it of primes."""
    return isinstance(numbers, Endless) and any(
        part.high is None and part.family != "squares" for part in numbers.ranges
    )


def _scales(problem: Problem) -> bool:
    """Whether the rules still hold when every cell is multiplied by a positive number."""
    if problem.givens or problem.sum or any(problem.memberships()):
        return False
    if problem.multiplicative:
        return not problem.sums and not problem.where and problem.sum is None
    return not any(rules.total for rules in problem.rules())


def _shifts(problem: Problem) -> bool:
    """Whether the rules still hold when one number is added to every cell."""
    if problem.powers != (1,) or problem.sum is not None or "free" in problem.kinds:
        return False
    return all(
        (rules.cells.shape[1] if rules.weights is None else rules.weights.sum())
        == rules.share * problem.order
        for rules in problem.rules()
    )
