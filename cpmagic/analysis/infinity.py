"""Proofs that a problem has infinitely many squares. docs/internals/endless.md states each."""

from collections.abc import Mapping
from fractions import Fraction

from cpmagic.analysis.bounds import ceiling
from cpmagic.analysis.forcing import forcing
from cpmagic.numbers import Endless, Number, Numbers
from cpmagic.problem import Problem
from cpmagic.result import Square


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
    if not (problem.repeats or problem.distinct):
        return False  # the square may use a number twice, where its multiples cannot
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
